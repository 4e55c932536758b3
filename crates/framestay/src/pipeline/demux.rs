//! The stage that reads the file and sorts its packets.

use super::crew::Worker;
use super::damage::Damage;
use crate::Result;
use crate::input::Reader;
use crate::setup::Input;
use crossbeam_channel::Sender;
use framestay_av::Packet;
use framestay_core::time::{Fraction, Timestamp};

/// Once the video is past the cut, sound or subtitles that are still owed are looked for through this many more
/// video packets. A track that ended early would otherwise have the whole file read.
const SOUND_SEARCH: usize = 2_000;

const TICK: Fraction = Fraction::MICROSECOND;
/// A file whose packets end this many ticks before it says is cut off. Less may be the last one's length.
const SHORTFALL: i64 = 500_000;
/// One that claims this many times what it has is whole, and only states its length wrongly.
const ABSURD: i64 = 1_000;

pub struct Demux {
    reader: Reader,
    video: usize,
    /// The reader's packets that the decoder went through while it was being opened.
    already_decoded: usize,
    sound: Vec<usize>,
    damage: Damage,
    /// In the file: where the output begins, where the packets so far end, and whether the last was whole.
    zero: i64,
    reached: Option<i64>,
    last_was_whole: bool,
}

impl Demux {
    pub fn new(input: &Input, reader: Reader, already_decoded: usize, sound: Vec<usize>) -> Self {
        let (damage, zero) = (Damage::new(input), input.cut.zero().ticks_of(TICK));
        let video = input.video.stream.index;
        Self {
            reader,
            video,
            already_decoded,
            sound,
            damage,
            zero,
            reached: None,
            last_was_whole: true,
        }
    }

    /// Reads until the file ends, or both stages have closed their queues because they have enough.
    pub fn run(
        &mut self,
        worker: &Worker,
        to_decode: &Sender<Packet>,
        to_sound: &Sender<Packet>,
    ) -> Result<()> {
        let (mut unwanted_video, mut sound_wanted) = (0, !self.sound.is_empty());

        while !worker.must_stop()
            && (unwanted_video == 0 || (sound_wanted && unwanted_video < SOUND_SEARCH))
        {
            let packet = match worker.step(|| Ok(self.reader.read()))? {
                Ok(Some(packet)) => packet,
                // The pictures that were wanted are all there.
                Ok(None) | Err(_) if unwanted_video > 0 => break,
                Ok(None) if self.is_cut_off() => {
                    return self.end_early(worker, "the input is cut off");
                }
                Ok(None) => break,
                Err(error) if error.is_damage() => {
                    return self.end_early(worker, "the input is damaged or cut off");
                }
                Err(error) => return Err(self.reader.error(error)),
            };

            self.note(&packet);
            let is_decoded = self.already_decoded > 0;
            self.already_decoded -= usize::from(is_decoded);
            if packet.stream() == self.video {
                unwanted_video += usize::from(!is_decoded && !worker.send(to_decode, packet));
            } else if self.sound.contains(&packet.stream()) {
                sound_wanted = worker.send(to_sound, packet);
            }
        }
        Ok(())
    }

    fn note(&mut self, packet: &Packet) {
        self.last_was_whole = !packet.is_damaged();
        if let Some((stream, time)) = self.reader.streams().get(packet.stream()).zip(packet.time())
        {
            let end =
                Timestamp::new(time.saturating_add(packet.duration().unwrap_or(0)), stream.tick);
            self.reached = self.reached.max(Some(end.ticks_of(TICK)));
        }
    }

    fn is_cut_off(&self) -> bool {
        let file = self.reader.container();
        // The length of a stream whose clock may jump is only FFmpeg's guess.
        let claimed =
            file.duration().filter(|_| !file.clock_may_jump()).map(|length| length.ticks_of(TICK));
        let falls_short = |(claimed, reached): (i64, i64)| {
            claimed.saturating_sub(reached) > SHORTFALL && claimed / ABSURD < reached
        };
        !self.last_was_whole || claimed.zip(self.reached).is_some_and(falls_short)
    }

    fn end_early(&self, worker: &Worker, fault: &str) -> Result<()> {
        let time = Timestamp::new(
            self.reached.map_or(0, |reached| reached.saturating_sub(self.zero)),
            TICK,
        );
        self.damage.found(worker, fault, time, "it is converted as far as it can be read")
    }
}
