//! Leaving undecoded the frames that a reader does not want and no other frame needs. That is about half of those on
//! the way to a clip, in video with B-frames.

use super::{FrameRequests, Input};
use crate::demux::{Timeline, Window};
use framestay_av::Packet;
use framestay_core::fields::{Deinterlace, FieldRule};
use framestay_core::references::Disposability;
use framestay_core::time::{Fraction, Timestamp};

/// Tells which packets one run can do without.
#[derive(Clone)]
pub struct Skipping {
    requests: FrameRequests,
    disposability: Disposability,
    timeline: Timeline,
    time_base: Fraction,
    /// The wanted frames whose packets have yet to come, in a run that ends with the last of them.
    missing: Option<usize>,
}

impl Skipping {
    /// The rule for a video whose packets each have their frame's time, unless its pictures depend on their neighbours.
    pub fn new(input: &Input, requests: &FrameRequests) -> Option<Self> {
        let video = &input.video;
        let carries_metadata_on = video.source.needs_reshaping || video.source.has_scene_peaks;
        let stand_alone = input.window == Window::default()
            && input.field_rule == FieldRule::Deinterlace(Deinterlace::Off);
        // Another codec or other headers may come in a broadcast.
        if carries_metadata_on || !stand_alone || video.is_mpeg_ts_or_ps {
            return None;
        }

        let time_base = video.stream.time_base;
        Some(Self {
            requests: requests.clone(),
            disposability: Disposability::of(&video.stream.codec, video.stream.extradata())?,
            timeline: Timeline::new(input.trim, time_base),
            time_base,
            missing: None,
        })
    }

    /// Ends the stream after the last wanted packet, so that a software decoder is drained and decodes nothing more.
    /// A hardware decoder should go without this, as draining costs it more than a few further packets do.
    pub fn ending_early(self) -> Self {
        Self { missing: self.requests.count(), ..self }
    }

    /// The next of the `packets` that is needed.
    pub fn next(&mut self, mut packets: impl Iterator<Item = Packet>) -> Option<Packet> {
        if self.missing == Some(0) {
            return None;
        }
        packets.find(|packet| self.needs(packet))
    }

    fn needs(&mut self, packet: &Packet) -> bool {
        let Some(pts) = packet.pts() else { return true };
        let time = Timestamp::new(self.timeline.clone().place(Some(pts), 0), self.time_base);
        if self.requests.includes(time) {
            self.missing = self.missing.map(|count| count - 1);
            return true;
        }
        packet.new_extradata().is_some() || !self.disposability.allows(packet.data())
    }
}
