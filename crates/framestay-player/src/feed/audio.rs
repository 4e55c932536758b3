//! A track's audio, mixed for two loudspeakers.

use super::Media;
use crate::CancelToken;
use framestay::{Result, Speed};
use framestay_core::audio::Stretcher;
use framestay_engine::source::Samples;
use std::sync::Arc;
use std::time::Duration;

/// The most samples of silence that are given at once.
const SILENT_BLOCK: usize = 1024;

/// Where and how a track is played.
#[derive(Clone, Copy, Default)]
pub struct Cue {
    /// The time of the picture that the first sample goes with.
    pub from: Duration,
    /// How many milliseconds later than the file has it the audio sounds, or earlier if negative.
    pub delay: i32,
    pub speed: Speed,
}

/// Reads one track, with a reader of its own so that slow pictures never hold it up.
pub struct Audio {
    samples: Samples,
    /// The samples of silence that are still to come before a delayed track begins.
    silence: usize,
    /// At another speed than the file's, from a seek until the last samples.
    stretcher: Option<Stretcher>,
}

impl Audio {
    /// `track` must be one of its audio tracks.
    pub fn open(media: &Arc<Media>, track: usize) -> Result<Self> {
        let samples = match &media.video {
            Some(video) => Samples::open(&video.seeker, track)?,
            None => Samples::without_video(&media.path.as_path().into(), media.trim, track)?,
        };
        Ok(Self { samples, silence: 0, stretcher: None })
    }

    /// Makes the next samples those of the `cue`, at `rate` a second.
    pub fn seek(&mut self, cue: Cue, rate: u32, cancel: &CancelToken) -> Result<()> {
        let seconds = cue.from.as_secs_f64() - f64::from(cue.delay) / 1000.0;
        let start = Duration::from_secs_f64(seconds.max(0.0));
        let wait = cue.speed.played(Duration::from_secs_f64((-seconds).max(0.0)));
        let channels = self.samples.seek(start, rate, Some("stereo"), cancel)?;
        self.silence = (wait * rate).as_secs() as usize;
        self.stretcher =
            (cue.speed != Speed::NORMAL).then(|| Stretcher::new(cue.speed, channels, rate));
        Ok(())
    }

    /// The next samples, left and right, or `None` after the last.
    pub fn read(&mut self) -> Option<Vec<[f32; 2]>> {
        if self.silence > 0 {
            let count = self.silence.min(SILENT_BLOCK);
            self.silence -= count;
            return Some(vec![[0.0; 2]; count]);
        }
        loop {
            let samples = match (self.samples.read(), &mut self.stretcher) {
                (samples, None) => samples?,
                (Some(samples), Some(stretcher)) => stretcher.push(&samples),
                (None, stretcher) => stretcher.take()?.finish(),
            };
            if !samples.is_empty() {
                return Some(samples.as_chunks().0.to_vec());
            }
        }
    }
}
