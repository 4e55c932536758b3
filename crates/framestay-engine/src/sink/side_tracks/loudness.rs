//! Finding the gain that brings a mix to a loudness (EBU R 128). One gain for the whole keeps its dynamics.

use super::mixing::Mixing;
use crate::runtime::{Error, Result, Warning, Worker};
use crate::sink::{Mix, SideSource};
use crate::source::inventory::track_name;
use ebur128::{Channel, EbuR128, Mode};
use framestay_av::Speaker;
use framestay_core::audio::Limiter;

/// The limiter's ceilings, in dBTP. A lossy codec adds to the peaks that it is given.
const LOSSLESS_CEILING: f64 = -1.1;
const LOSSY_CEILING: f64 = -2.0;

/// The limiter takes loudness away, so the gain is corrected by so many measurements at most, until one is so near.
const MOST_PASSES: usize = 6;
const NEAR_ENOUGH: f64 = 0.1;
/// A miss of more than this many LU is told of.
const TOLERANCE: f64 = 0.5;
/// Peaks are pressed down by no more decibels than this.
const MOST_LIMITING: f64 = 24.0;
/// Below this loudness, the measure's absolute gate may leave out what the gain will bring above it.
const CLEAR_OF_THE_GATE: f64 = -55.0;

/// Integrated loudness in LUFS, and the highest sample in dBFS.
struct Measurement {
    loudness: f64,
    peak: f64,
}

/// The limiter that gives the `mix` its loudness, if it is to have one.
pub fn limiter_for(mix: &Mix, source: &SideSource, worker: &Worker) -> Result<Option<Limiter>> {
    let Some(target) = mix.loudness.map(f64::from) else { return Ok(None) };
    let ceiling = if mix.is_lossless { LOSSLESS_CEILING } else { LOSSY_CEILING };
    let linear = |decibels: f64| 10_f64.powf(decibels / 20.0) as f32;
    let limiter =
        |gain| Limiter::new(mix.matrix.channels(), mix.rate, linear(gain), linear(ceiling));
    let warn = |fault: String| {
        worker.stats().warn(Warning::Advice(format!("{} {fault}", track_name(&mix.sources[0]))));
    };

    let plain = measure(mix, None, source, worker)?;
    if !plain.loudness.is_finite() {
        warn("is too quiet or too short to have a loudness, and keeps its level".into());
        return Ok(Some(limiter(0.0)));
    }
    let mut gain = target - plain.loudness;
    if plain.peak + gain <= ceiling && plain.loudness > CLEAR_OF_THE_GATE {
        return Ok(Some(limiter(gain)));
    }

    let most_gain = gain.max(ceiling + MOST_LIMITING - plain.peak);
    let mut reached = measure(mix, Some(limiter(gain)), source, worker)?.loudness;
    let mut slope = 1.0;
    for _ in 1..MOST_PASSES {
        let step = ((target - reached) / slope).min(most_gain - gain);
        if (target - reached).abs() < NEAR_ENOUGH || step == 0.0 || worker.must_stop() {
            break;
        }
        gain += step;
        let next = measure(mix, Some(limiter(gain)), source, worker)?.loudness;
        slope = ((next - reached) / step).clamp(0.1, 1.0);
        reached = next;
    }
    if (target - reached).abs() > TOLERANCE {
        warn(format!("reaches only {reached:.1} LUFS without passing its peak limit"));
    }
    Ok(Some(limiter(gain)))
}

/// Reads the whole range, and measures the mix as it leaves the `limiter`.
fn measure(
    mix: &Mix,
    mut limiter: Option<Limiter>,
    source: &SideSource,
    worker: &Worker,
) -> Result<Measurement> {
    let channels = mix.speakers.len() as u32;
    let mut meter =
        EbuR128::new(channels, mix.rate, Mode::I | Mode::HISTOGRAM).map_err(Error::failed)?;
    let weight = |speaker: &Speaker| match speaker {
        Speaker::Front => Channel::Center,
        Speaker::Surround => Channel::LeftSurround,
        Speaker::Bass => Channel::Unused,
    };
    meter
        .set_channel_map(&mix.speakers.iter().map(weight).collect::<Vec<_>>())
        .map_err(Error::failed)?;

    let mut peak = 0_f32;
    let mut add = |mut samples: Vec<f32>| {
        if let Some(limiter) = &mut limiter {
            samples = limiter.push(&samples);
        }
        peak = samples.iter().fold(peak, |peak, sample| peak.max(sample.abs()));
        meter.add_frames_f32(&samples).map(|()| true).map_err(Error::failed)
    };
    let mut mixing = Mixing::open(mix, source, None)?;
    let streams: Vec<_> = mix.sources.iter().map(|stream| stream.index).collect();
    source.read(source.open_again()?, &streams, worker, |packet| {
        Ok(mixing.take(worker, Some(&packet), &mut add)? && !mixing.is_past_end())
    })?;
    mixing.take(worker, None, &mut add)?;
    Ok(Measurement {
        loudness: meter.loudness_global().map_err(Error::failed)?,
        peak: 20.0 * f64::from(peak).log10(),
    })
}
