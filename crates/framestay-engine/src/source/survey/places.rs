//! Which packets a survey reads: all of a small file, and a keyframe at each of many places in a large one.

use super::ending::LastTimes;
use super::pictures::Pictures;
use crate::demux::Reader;
use crate::runtime::{CancelToken, Result};
use crate::source::VideoInput;
use framestay_core::time::Timestamp;

/// So many bytes are read in order, in a fraction of a second.
const READ_WHOLE: u64 = 128 << 20;

/// The places in a larger file. Without an index each takes the reading of half a GOP.
const INDEXED_PLACES: u64 = 256;
const UNINDEXED_PLACES: u64 = 64;

/// The most of the video's packets that are read from one place on.
const LONGEST_GOP: usize = 600;

/// Shows `pictures` the video's packets, and returns its last times. `reader` is at the file's start.
pub fn visit(
    mut reader: Reader,
    video: &VideoInput,
    pictures: &mut Pictures,
    cancel: &CancelToken,
) -> Result<LastTimes> {
    reader.read_only(&[video.stream.index]);
    let bytes = reader.location().length();
    let mut walk = Walk { reader, video, pictures, cancel, last_times: LastTimes::default() };

    // A playlist is small, and may name any amount of video.
    let has_ended = bytes <= READ_WHOLE && walk.in_order()?;
    if !has_ended {
        walk.by_seeking(bytes)?;
    }
    Ok(walk.last_times)
}

struct Walk<'a, 'b> {
    reader: Reader,
    video: &'a VideoInput,
    pictures: &'a mut Pictures<'b>,
    cancel: &'a CancelToken,
    last_times: LastTimes,
}

/// What is known of the video's next packet before it is taken.
struct Next {
    is_keyframe: bool,
    bytes: u64,
    time: Option<i64>,
}

impl Walk<'_, '_> {
    /// Passes over other streams. Damage ends the video.
    fn peek(&mut self) -> Result<Option<Next>> {
        while let Ok(Some(packet)) = self.reader.peek(0) {
            self.cancel.check()?;
            if packet.stream() == self.video.stream.index {
                let is_keyframe = packet.is_keyframe();
                let time = packet.time();
                return Ok(Some(Next { is_keyframe, bytes: packet.data().len() as u64, time }));
            }
            _ = self.reader.read();
        }
        Ok(None)
    }

    fn take(&mut self) -> Result<()> {
        self.pictures.note_header(&mut self.reader)?;
        if let Ok(Some(packet)) = self.reader.read() {
            self.last_times.note(&packet);
        }
        Ok(())
    }

    /// Reads from the start, and says whether it has come to the end.
    fn in_order(&mut self) -> Result<bool> {
        let wanted = self.pictures.wanted_samples();
        let mut spacing = self.pictures.expected_frames() / wanted;
        let mut bytes = 0;
        let mut packets = 0;
        let mut samples = 0;
        let mut due = 0;

        while let Some(next) = self.peek()? {
            if packets == 0 || (next.is_keyframe && packets >= due) {
                self.pictures.sample(&mut self.reader)?;
                samples += 1;
                // A file that is longer than it claims gets fewer and fewer.
                if samples > wanted && samples % wanted.div_ceil(2) == 0 {
                    spacing = 2 * spacing.max(1);
                }
                due = packets + spacing;
            }
            self.take()?;
            packets += 1;
            bytes += next.bytes;
            if bytes > READ_WHOLE {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn by_seeking(&mut self, bytes: u64) -> Result<()> {
        let stream = &self.video.stream;
        let goes_by_bytes = self.video.is_mpeg_ts_or_ps || self.reader.container().is_raw_video();
        let origin = self.video.origin(&self.reader).ticks;
        let length = self.video.length(&self.reader).unwrap_or_default();
        let length = Timestamp::from(length).ticks_of(stream.time_base);

        let wanted = self.pictures.wanted_samples();
        let places = match self.pictures.reads_headers() {
            false => wanted,
            true if goes_by_bytes => UNINDEXED_PLACES,
            true => INDEXED_PLACES,
        };
        let mut last_keyframe = None;
        for place in 0..=places {
            let has_moved = match place {
                0 => true,
                _ if goes_by_bytes => {
                    self.reader.seek_to_byte(bytes / (places + 1) * place).is_ok()
                }
                _ => {
                    let time = (length / places as i64).saturating_mul(place as i64);
                    length > 0 && self.reader.seek(stream, origin.saturating_add(time))
                }
            };
            let keyframe = if has_moved { self.next_keyframe()? } else { None };
            let Some(keyframe) = keyframe else { continue };
            last_keyframe = keyframe.time;
            if place * wanted % places < wanted {
                self.pictures.sample(&mut self.reader)?;
            }
            self.take()?;
        }

        // Only times of frames in a row say anything, and the last frame may be a keyframe.
        self.last_times = LastTimes::default();
        let end = if !goes_by_bytes && length > 0 { last_keyframe } else { None };
        if end.is_some_and(|time| self.seek_to_frames_before(time)) {
            self.read_to_the_end()?;
        }
        Ok(())
    }

    fn next_keyframe(&mut self) -> Result<Option<Next>> {
        for _ in 0..LONGEST_GOP {
            match self.peek()? {
                Some(next) if !next.is_keyframe => self.take()?,
                found => return Ok(found),
            }
        }
        Ok(None)
    }

    /// Goes back two keyframes from the one at `time`, as far as there are any.
    fn seek_to_frames_before(&mut self, time: i64) -> bool {
        let stream = &self.video.stream;
        if !self.reader.seek(stream, time.saturating_sub(1)) {
            return false;
        }
        let earlier = self.peek().ok().flatten().and_then(|next| next.time);
        earlier.is_some_and(|time| self.reader.seek(stream, time.saturating_sub(1)))
    }

    fn read_to_the_end(&mut self) -> Result<()> {
        for _ in 0..3 * LONGEST_GOP {
            if self.peek()?.is_none() {
                return Ok(());
            }
            self.take()?;
        }
        self.last_times = LastTimes::default();
        Ok(())
    }
}
