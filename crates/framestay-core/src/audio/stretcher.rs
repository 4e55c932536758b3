//! Changing the speed of audio and not its pitch, by waveform-similarity overlap-add (Verhelst and Roelands, 1993).
//!
//! The output is made in blocks. Each fades from the input that would follow the last block to the input near its own
//! time, which is moved a little to where the two are most alike.

use crate::speed::Speed;
use std::f32::consts::FRAC_PI_2;

/// A block's length, and how far its input may be moved either way, in seconds. That finds the period of a tone of
/// 42 Hz, and is too little to be seen against the picture.
const BLOCK: f64 = 0.025;
const REACH: f64 = 0.012;
/// Places are first tried about so many times a second, and then all around the best.
const COARSE_RATE: u32 = 12_000;

/// Plays audio at a speed. Once finished, its output is as long as that makes its input, to the sample.
pub struct Stretcher {
    speed: Speed,
    channels: usize,
    /// In samples of each channel, as are all places.
    block: usize,
    reach: usize,
    coarse_step: usize,
    /// The input from the place `first` on.
    input: Vec<f32>,
    first: usize,
    /// The place in the input that would follow the last block.
    following: usize,
    made: usize,
}

impl Stretcher {
    /// For so many `channels` of `rate` samples a second.
    pub fn new(speed: Speed, channels: usize, rate: u32) -> Self {
        let samples = |seconds: f64| ((seconds * f64::from(rate)) as usize).max(1);
        Self {
            speed,
            channels,
            block: samples(BLOCK),
            reach: samples(REACH),
            coarse_step: rate.div_ceil(COARSE_RATE) as usize,
            input: Vec::new(),
            first: 0,
            following: 0,
            made: 0,
        }
    }

    /// Takes the next `samples`, and gives those that are ready.
    pub fn push(&mut self, samples: &[f32]) -> Vec<f32> {
        self.input.extend(samples);
        let mut output = Vec::new();
        while self.end_of_needed() <= self.end() {
            self.make_block(&mut output);
        }

        let needed = self.following.min(self.ideal().saturating_sub(self.reach)).min(self.end());
        self.input.drain(..(needed - self.first) * self.channels);
        self.first = needed;
        output
    }

    /// Gives the rest.
    pub fn finish(&mut self) -> Vec<f32> {
        let owed = (self.speed.played_ticks(self.end() as i64) as usize).saturating_sub(self.made);
        let mut output = Vec::new();
        while output.len() < owed * self.channels {
            let end = self.end().max(self.end_of_needed());
            self.input.resize((end - self.first) * self.channels, 0.0);
            self.make_block(&mut output);
        }
        output.truncate(owed * self.channels);
        output
    }

    fn end(&self) -> usize {
        self.first + self.input.len() / self.channels
    }

    /// Where the next block's input would begin, for it to be on time once it has faded in.
    fn ideal(&self) -> usize {
        let end = (self.made + self.block) as f64 * self.speed.fraction().value();
        (end as usize).saturating_sub(self.block)
    }

    fn end_of_needed(&self) -> usize {
        self.following.max(self.ideal() + self.reach) + self.block
    }

    fn block_at(&self, place: usize) -> &[f32] {
        &self.input[(place - self.first) * self.channels..][..self.block * self.channels]
    }

    fn make_block(&mut self, output: &mut Vec<f32>) {
        let ideal = self.ideal();
        let earliest = ideal.saturating_sub(self.reach);
        let latest = ideal + self.reach;
        let coarse = self.most_alike(ideal, (earliest..=latest).step_by(self.coarse_step));
        let around = coarse.saturating_sub(self.coarse_step).max(earliest)
            ..=latest.min(coarse + self.coarse_step);
        let chosen = self.most_alike(coarse, around);

        let leaving = self.block_at(self.following).chunks(self.channels);
        for (index, (leaving, coming)) in
            leaving.zip(self.block_at(chosen).chunks(self.channels)).enumerate()
        {
            let share = (FRAC_PI_2 * index as f32 / self.block as f32).sin().powi(2);
            output.extend(
                leaving
                    .iter()
                    .zip(coming)
                    .map(|(leaving, coming)| leaving + share * (coming - leaving)),
            );
        }
        self.following = chosen + self.block;
        self.made += self.block;
    }

    /// Of the `usual` place and the `others`, the first whose block is most like the one that would follow.
    fn most_alike(&self, usual: usize, others: impl Iterator<Item = usize>) -> usize {
        let following = self.block_at(self.following);
        let with_likeness = |place: usize| {
            let block = self.block_at(place);
            (place, dot(following, block) / dot(block, block).max(f32::MIN_POSITIVE).sqrt())
        };
        let better =
            |best: (usize, f32), other: (usize, f32)| if other.1 > best.1 { other } else { best };
        others.map(with_likeness).fold(with_likeness(usual), better).0
    }
}

/// The sum of the products, in an order that lets the compiler use vectors. Up to 15 samples at the end do not count.
fn dot(one: &[f32], other: &[f32]) -> f32 {
    let mut sums = [0.0; 16];
    for (one, other) in one.as_chunks::<16>().0.iter().zip(other.as_chunks::<16>().0) {
        for lane in 0..16 {
            sums[lane] += one[lane] * other[lane];
        }
    }
    sums.iter().sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::f32::consts::TAU;

    const RATE: u32 = 8_000;

    fn stretched(speed: &str, samples: &[f32], piece: usize) -> Vec<f32> {
        let mut stretcher = Stretcher::new(speed.parse().unwrap(), 2, RATE);
        let mut output: Vec<_> =
            samples.chunks(2 * piece).flat_map(|piece| stretcher.push(piece)).collect();
        output.extend(stretcher.finish());
        output
    }

    /// Two seconds, of which the second has a tone of 220 Hz, in opposite phases on both channels.
    fn tone() -> Vec<f32> {
        let sample = |index: u32| {
            if index < RATE { 0.0 } else { 0.5 * (TAU * 220.0 * index as f32 / RATE as f32).sin() }
        };
        (0..2 * RATE).flat_map(|index| [sample(index), -sample(index)]).collect()
    }

    #[test]
    fn a_tone_keeps_its_pitch_its_level_and_its_place() {
        for (speed, length) in [("0.25", 64_000), ("1/3", 48_000), ("1.25", 12_800), ("4", 4_000)] {
            let left: Vec<_> = stretched(speed, &tone(), 1024).into_iter().step_by(2).collect();
            assert_eq!(left.len(), length);
            let onset = left.iter().position(|sample| sample.abs() > 0.25).unwrap();
            assert!(onset.abs_diff(length / 2) < length / 25, "{speed}: {onset}");

            let steady = &left[length * 6 / 10..length * 9 / 10];
            let rises = steady.windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
            let pitch = rises as f32 * RATE as f32 / steady.len() as f32;
            assert!((pitch - 220.0).abs() < 7.0, "{speed}: {pitch}");
            for period in steady.chunks_exact(40) {
                assert!(period.iter().any(|sample| sample.abs() > 0.48), "{speed}");
            }
        }
    }

    #[test]
    fn the_pieces_that_it_is_given_have_no_bearing_and_any_length_works() {
        assert_eq!(stretched("0.7", &tone(), 7), stretched("0.7", &tone(), 100_000));
        for (speed, samples, length) in
            [("0.01", 3, 300), ("100", 16_000, 160), ("100", 10, 0), ("2", 0, 0)]
        {
            assert_eq!(stretched(speed, &tone()[..2 * samples], 64).len(), 2 * length);
        }
    }
}
