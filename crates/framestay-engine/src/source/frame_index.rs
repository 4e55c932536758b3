//! Every picture of a video with its time, and the places from which each can be decoded.

use super::listing::Listing;
use super::{FrameRequests, Input, Seeker, Skipping};
use crate::demux::{KeyframeIndex, Reader};
use crate::runtime::{CancelToken, Error, Result};
use framestay_core::fields::{Arrival, Sequencer};
use framestay_core::time::{Fraction, Timestamp};
use std::sync::Arc;
use std::time::Duration;

pub struct FrameIndex {
    time_base: Fraction,
    /// They rise, and there is at least one.
    times: Vec<i64>,
    end: i64,
    /// A seeker whose index has every keyframe.
    pub seeker: Arc<Seeker>,
    preroll: Duration,
    /// Whether each packet is one frame, and has that frame's time.
    follows_packets: bool,
}

impl FrameIndex {
    /// The frame index that the container has, if that can be trusted. `reader` is at the file's start, and stays there.
    pub fn of_container(input: &Input, reader: &mut Reader) -> Option<Self> {
        Self::new(input, Listing::of_index(input, reader)?).ok()
    }

    /// Reads through the file. Where its packets cannot tell what the frames will be, it decodes them.
    pub fn of(input: &Input, cancel: &CancelToken) -> Result<Self> {
        match Listing::of_packets(input, cancel)? {
            Some(listing) => Self::new(input, listing),
            None => Self::by_decoding(input, cancel),
        }
    }

    pub fn by_decoding(input: &Input, cancel: &CancelToken) -> Result<Self> {
        tracing::debug!("the video is decoded to count its frames");
        Self::new(input, Listing::of_frames(input, cancel)?)
    }

    fn new(input: &Input, listing: Listing) -> Result<Self> {
        let Listing { frames, keyframes, follows_packets } = listing;
        let time_base = input.picture_timing().time_base;
        let format = input.video.source.format;
        let on_clock = |ticks| Timestamp::new(ticks, input.video.stream.time_base).on(time_base);
        let mut sequencer = Sequencer::new(input.field_rule, None);
        let mut times = Vec::new();
        let mut end = 0;
        for frame in frames.into_iter().map(Some).chain([None]) {
            let output_pictures =
                match frame.map(|(time, duration)| (on_clock(time), on_clock(duration))) {
                    Some((time, duration)) => {
                        sequencer.push((), Arrival { format, fields: None, time, duration })
                    }
                    None => sequencer.finish(),
                };
            for output_picture in output_pictures {
                times.push(output_picture.time.ticks);
                end = output_picture.time.ticks.saturating_add(output_picture.duration.ticks);
            }
        }
        if times.is_empty() {
            return Err(Error::input(&input.path, "its video has no picture that can be decoded"));
        }

        let video = &input.video;
        let index = KeyframeIndex::listed(keyframes, &video.stream, input.trim, video.first_pts());
        let seeker = Arc::new(Seeker::with_index(input, index));
        Ok(Self { time_base, times, end, seeker, preroll: input.window.preroll, follows_packets })
    }

    #[expect(clippy::len_without_is_empty, reason = "it never is")]
    pub fn len(&self) -> usize {
        self.times.len()
    }

    pub fn time(&self, picture: usize) -> Timestamp {
        Timestamp::new(self.times[picture], self.time_base)
    }

    /// When the last picture ends.
    pub fn end(&self) -> Duration {
        Timestamp::new(self.end, self.time_base).to_duration()
    }

    /// The picture that is on screen at `time`, or the first.
    pub fn at(&self, time: Duration) -> usize {
        let has_begun = |&ticks: &i64| Timestamp::new(ticks, self.time_base).to_duration() <= time;
        self.times.partition_point(has_begun).saturating_sub(1)
    }

    /// What a run for these `requests` need not decode.
    pub fn skipping(&self, input: &Input, requests: &FrameRequests) -> Option<Skipping> {
        if self.follows_packets { Skipping::new(input, requests) } else { None }
    }

    /// The number of the first picture that is decoded on the way to `picture`.
    pub fn decoded_from(&self, picture: usize) -> usize {
        let early = self.time(picture).to_duration().saturating_sub(self.preroll);
        let Some(keyframe) = self.seeker.index.listed_time_by(early) else { return 0 };
        let keyframe = keyframe.on(self.time_base);
        self.times.partition_point(|&time| time < keyframe.ticks)
    }
}
