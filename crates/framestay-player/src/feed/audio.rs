//! A track's audio, mixed for two loudspeakers.

use super::Media;
use crate::CancelToken;
use framestay::{Result, Speed};
use framestay_core::audio::Stretcher;
use framestay_engine::source::Samples;
use std::sync::Arc;
use std::time::Duration;

/// Reads one track, with a reader of its own so that slow pictures never hold it up.
pub struct Audio {
    samples: Samples,
    speed: Speed,
    /// At another speed than the file's, from a seek until the last samples.
    stretcher: Option<Stretcher>,
}

impl Audio {
    /// `track` must be one of its audio tracks.
    pub fn open(media: &Arc<Media>, track: usize) -> Result<Self> {
        Ok(Self {
            samples: Samples::open(&media.seeker, track)?,
            speed: media.settings.speed,
            stretcher: None,
        })
    }

    /// Makes the next samples those from `start` on, at `rate` a second.
    pub fn seek(&mut self, start: Duration, rate: u32, cancel: &CancelToken) -> Result<()> {
        let channels =
            self.samples.seek(self.speed.in_source(start), rate, Some("stereo"), cancel)?;
        self.stretcher =
            (self.speed != Speed::NORMAL).then(|| Stretcher::new(self.speed, channels, rate));
        Ok(())
    }

    /// The next samples, left and right, or `None` after the last.
    pub fn read(&mut self) -> Option<Vec<[f32; 2]>> {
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
