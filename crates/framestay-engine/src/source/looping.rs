//! A video that starts again when it ends, and is read by time.

use super::{Sampler, VideoInput, find_video};
use crate::demux::{Reader, TrimRange};
use crate::runtime::{CancelToken, Result};
use framestay_av as av;
use framestay_core::dynamic_hdr::DynamicHdr;
use framestay_core::layout::Plane;
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::SourceInfo;
use std::path::Path;
use std::time::Duration;

/// Matroska rounds times to this.
const ROUNDING: Duration = Duration::from_millis(1);
/// A picture that lies further ahead is sought.
const FAR: Duration = Duration::from_secs(2);

pub struct LoopingVideo {
    file: Reader,
    video: VideoInput,
    cancel: CancelToken,
    length: Duration,
    sampler: Sampler,
    /// The picture on screen, and the one after it.
    shown: Option<Decoded>,
    next: Option<Decoded>,
    /// The time within the video that it has been moved to.
    position: Duration,
}

struct Decoded {
    time: Duration,
    pixels: av::Frame,
    format: PictureFormat,
}

pub struct ShownPicture<'a> {
    /// When it begins within the video.
    pub time: Duration,
    pub planes: Vec<Plane<'a>>,
    pub format: PictureFormat,
    pub dynamic_hdr: &'a DynamicHdr,
}

fn start(file: &Reader, video: &VideoInput, cancel: &CancelToken) -> Result<Sampler> {
    let whole = TrimRange::new(video.origin(file), Duration::ZERO, None);
    Sampler::new(file, video, whole, cancel)?
        .ok_or_else(|| file.error("it cannot be read more than once"))
}

impl LoopingVideo {
    pub fn open(path: &Path, cancel: &CancelToken) -> Result<Self> {
        let (file, video) = find_video(path, None, cancel)?;
        let length = video.measure_length(&file, cancel)?.max(ROUNDING);
        let sampler = start(&file, &video, cancel)?;
        Ok(Self {
            file,
            video,
            cancel: cancel.clone(),
            length,
            sampler,
            shown: None,
            next: None,
            position: Duration::ZERO,
        })
    }

    pub fn source(&self) -> &SourceInfo {
        &self.video.source
    }

    /// Goes to the picture that is on screen at `time`, and says whether that is another than before.
    pub fn move_to(&mut self, time: Duration) -> Result<bool> {
        let position =
            Duration::from_nanos(((time + ROUNDING).as_nanos() % self.length.as_nanos()) as u64);
        let before = self.shown.as_ref().map(|shown| shown.time);
        if position < self.position {
            self.sampler = start(&self.file, &self.video, &self.cancel)?;
            self.position = Duration::ZERO;
            self.shown = None;
        }
        if position > self.position + FAR && self.sampler.skip_towards(position)? {
            self.shown = None;
        }
        self.position = position;

        if self.shown.is_none() {
            self.shown = self.decode()?;
            self.next = self.decode()?;
        }
        while self.next.as_ref().is_some_and(|next| next.time <= position) {
            self.shown = self.next.take();
            self.next = self.decode()?;
        }
        Ok(before.is_none() || before != self.shown.as_ref().map(|shown| shown.time))
    }

    fn decode(&mut self) -> Result<Option<Decoded>> {
        let picture = self.sampler.next_picture()?;
        Ok(picture.map(|(pixels, format)| Decoded { time: self.sampler.time(), pixels, format }))
    }

    pub fn picture(&self) -> Result<ShownPicture<'_>> {
        let shown = self.shown.as_ref().and_then(|Decoded { time, pixels, format }| {
            Some(ShownPicture {
                time: *time,
                planes: pixels.planes()?,
                format: *format,
                dynamic_hdr: &pixels.dynamic_hdr,
            })
        });
        shown.ok_or_else(|| self.file.error("none of its pictures decodes"))
    }
}
