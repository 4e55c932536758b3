//! A gain, and a limiter that looks ahead so that the true peak stays under a ceiling (ITU-R BS.1770, annex 2).

use std::collections::VecDeque;
use std::f32::consts::PI;

/// The wave between two samples is looked at in so many places, each made of so many samples on either side.
const OVERSAMPLING: usize = 4;
const REACH: usize = 12;

/// The gain falls over this time before a peak, and recovers with this time constant, in seconds.
const ATTACK: f32 = 0.005;
const RELEASE: f32 = 0.08;

/// Between samples below this share of the ceiling, the wave is not looked at.
const QUIET: f32 = 0.4;

/// A gain and a true-peak limiter. Once finished, its output has the length and the timing of its input.
pub struct Limiter {
    channels: usize,
    gain: f32,
    ceiling: f32,
    /// The weights that give the wave at each place between two samples.
    phases: [[f32; 2 * REACH]; OVERSAMPLING - 1],
    attack: usize,
    recovery: f32,
    /// The amplified samples that have not been given, after silence that stands for the time before the first.
    waiting: VecDeque<f32>,
    /// The samples that have been taken.
    taken: usize,
    /// The gains that the samples within the attack allow, rising, each with its sample's number.
    allowed: VecDeque<(usize, f32)>,
    /// The last gains before they are smoothed, and their sum.
    recent: VecDeque<f32>,
    sum: f64,
}

impl Limiter {
    /// Multiplies by `gain`, and keeps the result under `ceiling`.
    pub fn new(channels: usize, rate: u32, gain: f32, ceiling: f32) -> Self {
        let attack = ((ATTACK * rate as f32) as usize).max(REACH);
        let weight = |phase: usize, tap: usize| {
            let distance =
                tap as f32 + 1.0 - REACH as f32 - (phase + 1) as f32 / OVERSAMPLING as f32;
            let window = 0.5 + 0.5 * (PI * distance / REACH as f32).cos();
            window * (PI * distance).sin() / (PI * distance)
        };
        Self {
            channels,
            gain,
            ceiling,
            phases: std::array::from_fn(|phase| std::array::from_fn(|tap| weight(phase, tap))),
            attack,
            recovery: 1.0 - (-1.0 / (RELEASE * rate as f32)).exp(),
            waiting: vec![0.0; (attack + REACH) * channels].into(),
            taken: 0,
            allowed: VecDeque::new(),
            recent: vec![1.0; attack].into(),
            sum: attack as f64,
        }
    }

    fn delay(&self) -> usize {
        self.attack + REACH
    }

    /// Takes `samples`, and gives those that are ready.
    pub fn push(&mut self, samples: &[f32]) -> Vec<f32> {
        let mut ready = Vec::with_capacity(samples.len());
        for frame in samples.chunks_exact(self.channels) {
            let amplified = frame.iter().map(|sample| sample * self.gain);
            self.waiting
                .extend(amplified.map(|sample| if sample.is_finite() { sample } else { 0.0 }));
            let gain = self.next_gain();
            let oldest = self.waiting.drain(..self.channels).map(|sample| sample * gain);
            self.taken += 1;
            if self.taken > self.attack + REACH {
                ready.extend(oldest);
            }
        }
        ready
    }

    /// Gives the samples that it still holds.
    pub fn finish(&mut self) -> Vec<f32> {
        self.push(&vec![0.0; self.delay() * self.channels])
    }

    /// The gain for the oldest sample. It is a mean of gains none of which is too high for that.
    fn next_gain(&mut self) -> f32 {
        let allowed = (self.ceiling / self.peak()).min(1.0);
        while self.allowed.back().is_some_and(|&(_, gain)| gain >= allowed) {
            self.allowed.pop_back();
        }
        self.allowed.push_back((self.taken, allowed));
        while self.allowed[0].0 + self.attack + 1 < self.taken {
            self.allowed.pop_front();
        }

        let last = self.recent[self.attack - 1];
        let gain = (last + self.recovery * (1.0 - last)).min(self.allowed[0].1);
        self.sum += f64::from(gain) - f64::from(self.recent.pop_front().unwrap_or(1.0));
        self.recent.push_back(gain);
        (self.sum / self.attack as f64) as f32
    }

    /// The highest point of any channel between the two samples in the middle of the newest.
    fn peak(&self) -> f32 {
        let first = self.waiting.len() - 2 * REACH * self.channels;
        let mut peak = 0_f32;
        for channel in 0..self.channels {
            let sample = |tap: usize| self.waiting[first + tap * self.channels + channel];
            let own = sample(REACH - 1).abs().max(sample(REACH).abs());
            peak = peak.max(own);
            if own > QUIET * self.ceiling {
                let samples: [f32; 2 * REACH] = std::array::from_fn(sample);
                for phase in &self.phases {
                    let between: f32 =
                        phase.iter().zip(samples).map(|(weight, sample)| weight * sample).sum();
                    peak = peak.max(between.abs());
                }
            }
        }
        peak
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limited(samples: &[f32], gain: f32) -> Vec<f32> {
        let mut limiter = Limiter::new(1, 48_000, gain, 0.5);
        let mut all: Vec<_> = samples.chunks(100).flat_map(|piece| limiter.push(piece)).collect();
        all.extend(limiter.finish());
        all
    }

    #[test]
    fn quiet_audio_is_only_amplified_and_keeps_its_time() {
        let samples: Vec<_> = (0..1000).map(|time| 0.1 * (time as f32 / 7.0).sin()).collect();
        let doubled: Vec<_> = samples.iter().map(|sample| 2.0 * sample).collect();
        assert_eq!(limited(&samples, 2.0), doubled);
        assert_eq!(limited(&samples[..3], 2.0), doubled[..3]);
    }

    #[test]
    fn a_peak_between_the_samples_counts() {
        // A quarter of the rate, sampled half way up: each sample is 3 dB below the wave's peak.
        let wave: Vec<_> =
            (0..9600).map(|time| (PI * ((time % 4) as f32 / 2.0 + 0.25)).sin()).collect();
        let highest = limited(&wave, 1.0)[4800..9000]
            .iter()
            .fold(0_f32, |peak, sample| peak.max(sample.abs()));
        assert!((highest * 2_f32.sqrt() - 0.5).abs() < 0.01, "{highest}");
    }

    #[test]
    fn no_sudden_sample_gets_through() {
        let mut random = fastrand::Rng::with_seed(1);
        let clicks: Vec<_> = (0..20_000).map(|_| random.f32().powi(200)).collect();
        assert!(limited(&clicks, 30.0).iter().all(|sample| sample.abs() <= 0.5001));
    }
}
