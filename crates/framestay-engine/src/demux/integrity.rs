//! Noticing from its packets that a file is damaged or cut off.

use super::damage::Damage;
use super::{Reader, TrimRange};
use crate::runtime::{Result, Warning, Worker};
use framestay_av::{Packet, Stream, StreamKind};
use framestay_core::clock::Break;
use framestay_core::time::{Fraction, Timestamp};
use std::collections::BTreeMap;
use std::sync::Arc;

const TIME_BASE: Fraction = Fraction::MICROSECOND;
/// A file whose packets end this many ticks before it says is cut off. Less may be the last one's length.
const SHORTFALL: i64 = 500_000;
/// An input that claims this many times what it has is whole, and only states its length wrongly.
const ABSURD: i64 = 1_000;
/// Where two recordings are joined, the packets within this many ticks look damaged and are not.
const JOIN: i64 = 1_000_000;
/// The second recording's clock shows within this many packets of them.
const JOIN_PACKETS: usize = 64;

/// Audio that ends this many ticks before the video may have changed to a codec that was not noticed.
const EARLY_END: i64 = 2_000_000;

/// Whether a file that has been read to its end lacks the rest. Its packets have `reached` that time.
pub fn is_cut_off(reader: &Reader, reached: Option<Timestamp>, last_was_whole: bool) -> bool {
    let file = reader.container();
    // The length of a stream whose clock may jump is only FFmpeg's guess.
    let claimed = if file.clock_may_jump() { None } else { file.duration() };
    let falls_short = |(claimed, reached): (Timestamp, Timestamp)| {
        let [claimed, reached] = [claimed, reached].map(|time| time.ticks_of(TIME_BASE));
        claimed.saturating_sub(reached) > SHORTFALL && claimed / ABSURD < reached
    };
    !last_was_whole || file.is_in_damage() || claimed.zip(reached).is_some_and(falls_short)
}

/// Times here are the file's.
pub struct Integrity {
    damage: Damage,
    video: Arc<Stream>,
    /// The other streams that go into the output.
    side_streams: Vec<usize>,
    /// How many of the breaks in the clock have been looked at.
    breaks: usize,
    /// Where the output begins, and where the packets so far end.
    zero: i64,
    reached: Option<i64>,
    /// Where each stream's last packet ends.
    ends: BTreeMap<usize, i64>,
    last_was_whole: bool,
    /// Damage that is told of once it has turned out to be neither a join nor the end.
    suspected: Option<i64>,
}

impl Integrity {
    pub fn new(
        damage: Damage,
        video: &Arc<Stream>,
        side_streams: &[usize],
        trim: TrimRange,
    ) -> Self {
        let zero = trim.zero().ticks_of(TIME_BASE);
        Self {
            damage,
            video: Arc::clone(video),
            side_streams: side_streams.to_vec(),
            breaks: 0,
            zero,
            reached: None,
            ends: BTreeMap::new(),
            last_was_whole: true,
            suspected: None,
        }
    }

    /// Takes note of the next packet. Its own damage counts only if it `is_used`.
    pub fn note(
        &mut self,
        worker: &Worker,
        reader: &Reader,
        packet: &Packet,
        is_used: bool,
    ) -> Result<()> {
        self.last_was_whole = !packet.is_damaged();
        let stream = &reader.streams()[packet.stream()];
        if !stream.shares_program_with(&self.video) {
            return Ok(());
        }
        if packet.is_damaged() && is_used {
            // The other streams may already be past the gap. Subtitles are too far apart to place it.
            let own = self.ends.get(&stream.index).filter(|_| stream.kind != StreamKind::Subtitle);
            self.suspected.get_or_insert(own.copied().or(self.reached).unwrap_or(self.zero));
        }

        if let Some(time) = packet.time() {
            let end = Timestamp::new(
                time.saturating_add(packet.duration().unwrap_or(0)),
                stream.time_base,
            )
            .ticks_of(TIME_BASE);
            self.ends.insert(stream.index, end);
            self.reached = self.reached.max(Some(end));
        }
        self.tell_of_leaps(worker, reader)?;
        if self.suspected.is_some_and(|time| self.reached > Some(time.saturating_add(JOIN))) {
            self.settle(worker, reader)
        } else {
            Ok(())
        }
    }

    /// A clock that leaps ahead has passed over something, which no packet shows.
    fn tell_of_leaps(&mut self, worker: &Worker, reader: &Reader) -> Result<()> {
        for Break { time, leap } in reader.breaks_of(&self.video).skip(self.breaks) {
            self.breaks += 1;
            if let Some(leap) = leap {
                let fault = format!("the input lacks {:.1} s", leap.as_secs_f64());
                let just_before = time.ticks_of(TIME_BASE).saturating_sub(1_000);
                self.tell(worker, &fault, just_before, "the gap is closed")?;
            }
        }
        Ok(())
    }

    fn tell_of_early_ends(&self, worker: &Worker, reader: &Reader) {
        let is_audio = |index: &&usize| reader.streams()[**index].kind == StreamKind::Audio;
        for index in self.side_streams.iter().filter(is_audio) {
            let end = self.ends.get(index).map(|end| end.saturating_add(EARLY_END));
            if end < self.reached {
                worker.stats().warn(Warning::AudioEndsEarly { index: *index });
            }
        }
    }

    /// The rest of the file is not wanted.
    pub fn stop(&mut self, worker: &Worker, reader: &mut Reader) -> Result<()> {
        if self.suspected.is_some() {
            _ = reader.peek(JOIN_PACKETS);
        }
        self.settle(worker, reader)
    }

    /// Tells of what is suspected, as nothing more will be learnt about it.
    fn settle(&mut self, worker: &Worker, reader: &Reader) -> Result<()> {
        let is_join = |time: &i64| {
            reader
                .breaks_of(&self.video)
                .rev()
                .any(|join| join.time.ticks_of(TIME_BASE).abs_diff(*time) < JOIN as u64)
        };
        self.suspected.take().filter(|time| !is_join(time)).map_or(Ok(()), |time| {
            self.tell(worker, "the input is damaged", time, "what cannot be read is left out")
        })
    }

    /// The file has no more packets, or `is_unreadable` from here on.
    pub fn end(&mut self, worker: &Worker, reader: &Reader, is_unreadable: bool) -> Result<()> {
        if reader.container().hides_codec_changes() {
            self.tell_of_early_ends(worker, reader);
        }
        let fault = if is_unreadable {
            "the input is damaged or cut off"
        } else if is_cut_off(
            reader,
            self.reached.map(|end| Timestamp::new(end, TIME_BASE)),
            self.last_was_whole,
        ) {
            "the input is cut off"
        } else {
            return self.settle(worker, reader);
        };
        let time = self.suspected.take().or(self.reached).unwrap_or(self.zero);
        self.tell(worker, fault, time, "it is used as far as it can be read")
    }

    /// The time in the input up to which it has been read, in seconds.
    pub fn seconds(&self) -> f64 {
        self.damage.seconds(self.in_output(self.reached.unwrap_or(self.zero)))
    }

    fn in_output(&self, time: i64) -> Timestamp {
        Timestamp::new(time.saturating_sub(self.zero), TIME_BASE)
    }

    fn tell(&self, worker: &Worker, fault: &str, time: i64, outcome: &str) -> Result<()> {
        self.damage.found(worker, fault, self.in_output(time), outcome)
    }
}
