//! The times of packets that are copied.

use crate::demux::{Reader, Timing};
use crate::runtime::Result;
use crate::source::VideoInput;
use framestay_av::{Packet, Parser};
use framestay_core::copy_times::{CopyTimes, Stated};
use framestay_core::decode_times::Times;

/// No frame is shown more than so many packets before or after its place in the file.
const REORDERING: usize = 32;

/// Gives the packets of one video all their times, on the file's timeline.
pub struct PacketClock {
    times: CopyTimes<Packet>,
    /// For a container that does not state when each frame is shown.
    parser: Option<Parser>,
    ignores_times: bool,
    has_stated_times: bool,
    usual_duration: i64,
    last_order: i128,
}

impl PacketClock {
    /// The clock of a video that is reordered by so many frames at least.
    pub fn new(video: &VideoInput, reordering: usize, reader: &mut Reader) -> Result<Self> {
        let stream = &video.stream;
        let mut lacks_times = !video.has_stated_times;
        for place in 0..2 * REORDERING {
            let Ok(Some(packet)) = reader.peek(place) else { break };
            lacks_times |= packet.stream() == stream.index && packet.pts().is_none();
        }
        let parser = if lacks_times { Parser::open(stream) } else { Ok(None) };
        Ok(Self {
            times: CopyTimes::new(reordering),
            parser: parser.map_err(|error| reader.error(error))?,
            ignores_times: video.ignores_times() || reader.container().is_raw_video(),
            has_stated_times: video.has_stated_times,
            usual_duration: Timing::of(stream).usual_duration(),
            last_order: 0,
        })
    }

    /// Takes the next packet, or `None` after the last, and gives one that has its times.
    pub fn next(&mut self, packet: Option<Packet>) -> Option<(Packet, Times)> {
        let Some(packet) = packet else { return self.times.drain() };
        let is_stated = self.has_stated_times && !self.ignores_times;
        let is_counted = !self.has_stated_times && !self.ignores_times;
        let pts = if is_stated { packet.pts() } else { None };
        let dts = if is_counted { packet.dts() } else { None };
        let is_own_clock = self.usual_duration == 1 && self.ignores_times;
        let duration = if is_own_clock { None } else { packet.duration() };

        self.last_order = match &mut self.parser {
            Some(parser) => parser.read(&packet).0,
            None => pts.map_or(self.last_order + 1, i128::from),
        };
        let duration = duration.unwrap_or(self.usual_duration);
        self.times.push(packet, Stated { order: self.last_order, pts, dts, duration })
    }
}
