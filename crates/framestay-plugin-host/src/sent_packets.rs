//! The packets that a plug-in's decoder has been sent, by which a frame that it loses is noticed.

use framestay_av::{Error, Packet, Result};
use std::collections::BTreeMap;

/// So many packets are remembered for their frames. No decoder holds more, and some packets never get a frame.
const PACKETS_KEPT: usize = 256;

#[derive(Default)]
pub struct SentPackets {
    /// The packets whose frames may still come, without their bytes.
    waiting: BTreeMap<i64, Packet>,
    next_id: i64,
    /// The time from which each packet must give a frame: that of the first keyframe, and then of the last frame.
    due_from: Option<i64>,
}

impl SentPackets {
    /// Remembers a packet, and gives its `id`.
    pub fn add(&mut self, packet: &Packet) -> Result<i64> {
        if packet.pts().is_none() {
            return Err(Error::new(
                "the file does not state when each frame is shown, as a plug-in needs",
            ));
        }
        if self.due_from.is_none() && packet.is_keyframe() {
            self.due_from = packet.pts();
        }
        let id = self.next_id;
        self.next_id += 1;
        self.waiting.insert(id, packet.with_data(&[])?);
        if self.waiting.len() > PACKETS_KEPT {
            self.waiting.pop_first();
        }
        Ok(id)
    }

    /// The packet of the next frame. It fails if a frame that is shown earlier has not come.
    pub fn take(&mut self, id: i64, is_interlaced: bool) -> Result<Packet> {
        let packet = self.waiting.remove(&id);
        let packet =
            packet.ok_or_else(|| Error::new("it made a frame of no packet that it has"))?;
        let time = packet.pts().unwrap_or_default();
        self.check_until(time)?;
        // The next packet may have had only this frame's second field.
        let is_second_field = |next: &Packet| {
            let gap = next.pts().unwrap_or_default().saturating_sub(time);
            is_interlaced && gap > 0 && Some(gap) <= packet.duration()
        };
        let second_field = self.waiting.get(&(id + 1)).filter(|next| is_second_field(next));
        let last = second_field.and_then(Packet::pts).unwrap_or(time);
        self.due_from = Some(last.saturating_add(1));
        Ok(packet)
    }

    /// Fails if the decoder has ended with a frame still to come.
    pub fn check_end(&self) -> Result<()> {
        self.check_until(i64::MAX)
    }

    pub fn clear(&mut self) {
        self.waiting.clear();
        self.due_from = None;
    }

    fn check_until(&self, end: i64) -> Result<()> {
        let due = self.due_from.unwrap_or(end)..end;
        let is_lost = |packet: &Packet| {
            !packet.is_hidden() && packet.pts().is_some_and(|time| due.contains(&time))
        };
        if self.waiting.values().any(is_lost) {
            return Err(Error::new("it has made no frame of a packet"));
        }
        Ok(())
    }
}
