//! From a few seconds of a job to the time and the size of all of it.

use crate::file_bytes::FileBytes;
use crate::{CancelToken, Rate, Report, Result, Settings};
use serde::Serialize;
use std::path::PathBuf;
use std::time::Duration;

/// What the whole job would come to, if all of it were like the sample.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// The output's frames.
    pub frames: u64,
    /// The time in one lane. A job that runs in several can be that many times as fast.
    pub seconds: f64,
    /// The output's size.
    pub bytes: u64,
}

/// A part of the job, converted as the whole would be.
pub struct Sample {
    pub file: PathBuf,
    pub length: Duration,
    pub report: Report,
    /// The time from its first frame to its last.
    pub flow: Duration,
}

/// The extent of the whole job.
#[derive(Clone, Copy)]
pub struct Extent {
    /// How much of the input it takes.
    pub length: Duration,
    /// The output's frames for each second of that, on average.
    pub rate: f64,
}

impl Estimate {
    pub(super) fn new(
        sample: &Sample,
        Extent { length, rate }: Extent,
        settings: &Settings,
        cancel: &CancelToken,
    ) -> Result<Self> {
        if sample.report.frames == 0 {
            // The output is audio alone.
            let times = length.div_duration_f64(sample.length);
            let bytes = sample.report.output_bytes.unwrap_or(0) as f64 * times;
            return Ok(Self {
                frames: 0,
                seconds: sample.report.seconds * times,
                bytes: bytes as u64,
            });
        }
        let frames = (length.as_secs_f64() * rate).max(1.0);
        let taken = sample.report.frames as f64;
        let times = length.as_secs_f64() / sample.length.as_secs_f64().max(1.0 / rate);

        // Starting, seeking and filling the pipeline happen once.
        let flow = sample.flow.as_secs_f64();
        let each = if taken > 1.0 { flow / (taken - 1.0) } else { sample.report.seconds };
        let seconds = (sample.report.seconds + each * (frames - taken)).max(each * frames);

        let bytes = FileBytes::of(&sample.file, cancel)?;
        let video = match settings.rate {
            Some(Rate::Bitrate(rate)) => {
                rate.0 as f64 / 8.0 * settings.speed.played(length).as_secs_f64()
            }
            _ => bytes.video_of(taken, frames),
        };
        Ok(Self {
            frames: frames.round() as u64,
            seconds,
            bytes: (video + (bytes.audio + bytes.other_tracks) * times + bytes.once) as u64,
        })
    }
}
