//! Where an output's audio and subtitles come from.

use crate::demux::{Damage, Reader, Span, TrimRange};
use crate::runtime::{CancelToken, Result, Shared, Worker, shared};
use crate::source::Input;
use framestay_av::Packet;
use framestay_core::time::{Fraction, Timestamp};
use std::sync::Arc;
use std::time::Duration;

const TIME_BASE: Fraction = Fraction::MICROSECOND;

/// No container stores one track this far behind another, so the file is not read further past the trimmed range.
const PAST_THE_END: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct SideSource {
    pub(super) trim: TrimRange,
    pub(super) damage: Damage,
    /// Whether the video's demuxer passes the packets on.
    pub comes_with_video: bool,
    /// Whether they end where the video does, rather than where the range does.
    pub ends_with_video: bool,
    /// A reader that is open already, and the way to another. Both are at the start of the trimmed range, or before.
    reader: Shared<Option<Reader>>,
    reopen: Arc<dyn Fn() -> Result<Reader> + Send + Sync>,
}

impl SideSource {
    /// The demuxer that reads the video, as it must be for a pipe.
    pub fn with_video(input: &Input, cancel: &CancelToken) -> Self {
        Self { comes_with_video: true, ..Self::apart(input, cancel) }
    }

    /// The input, read once more from start to end, beside the lanes of a job in segments.
    pub fn apart(input: &Input, cancel: &CancelToken) -> Self {
        let file = input.clone();
        let cancel = cancel.clone();
        Self {
            trim: input.trim,
            damage: input.damage(),
            comes_with_video: false,
            ends_with_video: false,
            reader: Shared::default(),
            reopen: Arc::new(move || Ok(file.read_again(Span::default(), &cancel)?.0)),
        }
    }

    /// A file that only audio is taken from. The reader is at the start of the trimmed range, or before.
    pub fn other_file(reader: Reader, trim: TrimRange, strict: bool) -> Self {
        let location = reader.location().clone();
        Self {
            trim,
            damage: Damage::new(reader.path(), trim, strict),
            comes_with_video: false,
            ends_with_video: true,
            reader: shared(Some(reader)),
            reopen: Arc::new(move || Reader::open(&location)),
        }
    }

    pub(super) fn open(&self) -> Result<Reader> {
        let reader = self.reader.lock().take();
        reader.map_or_else(|| self.open_again(), Ok)
    }

    pub(super) fn open_again(&self) -> Result<Reader> {
        (self.reopen)()
    }

    /// Gives the packets of `streams` to `take` for as long as that wants them. Whoever reads the video tells of any
    /// damage, as that reads the same bytes.
    pub(super) fn read(
        &self,
        mut reader: Reader,
        streams: &[usize],
        worker: &Worker,
        mut take: impl FnMut(Packet) -> Result<bool>,
    ) -> Result<()> {
        reader.read_only(streams);
        let in_ticks = |length: Duration| {
            Timestamp::from(length.saturating_add(PAST_THE_END)).ticks_of(TIME_BASE)
        };
        let zero = self.trim.zero().ticks_of(TIME_BASE);
        let last =
            self.trim.length().map_or(i64::MAX, |length| in_ticks(length).saturating_add(zero));

        while !worker.must_stop() {
            let packet = match worker.step(|| Ok(reader.read()))? {
                Ok(Some(packet)) => packet,
                Err(error) if !error.is_damage() => return Err(reader.error(error)),
                _ => break,
            };
            if !streams.contains(&packet.stream()) && reader.has_several_clocks() {
                continue;
            }
            let stream = &reader.streams()[packet.stream()];
            let is_past = packet.time().is_some_and(|time| {
                Timestamp::new(time, stream.time_base).ticks_of(TIME_BASE) > last
            });
            if is_past || (streams.contains(&stream.index) && !take(packet)?) {
                break;
            }
        }
        Ok(())
    }
}
