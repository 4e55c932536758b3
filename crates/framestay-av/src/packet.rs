//! A piece of compressed data, with its times in ticks of its stream's clock.

use crate::error::{allocated, call};
use crate::tags::{self, known};
use crate::{Result, Stream, compat, ff};
use framestay_core::decode_times::Times;
use std::ptr::NonNull;
use std::sync::Arc;

const NEW_EXTRADATA: ff::AVPacketSideDataType = ff::AVPacketSideDataType::NEW_EXTRADATA;

/// What a decoder passes on from a packet to its frame. Zero says nothing.
#[derive(Clone, Copy)]
pub(crate) struct Mark(pub u64);

impl Mark {
    fn new(number: u64, is_keyframe: bool) -> Self {
        Self((number + 1) << 1 | u64::from(!is_keyframe))
    }

    pub fn number(self) -> Option<u64> {
        (self.0 >> 1).checked_sub(1)
    }

    /// Whether the file says that the packet is no keyframe.
    pub fn is_dependent(self) -> bool {
        self.0 & 1 == 1
    }
}

/// One coded frame, or a block of coded audio.
pub struct Packet {
    raw: NonNull<ff::AVPacket>,
    pub(crate) description: Option<Arc<Stream>>,
}

// SAFETY: a packet's data is reference-counted atomically, and nothing in it is tied to a thread.
unsafe impl Send for Packet {}
// SAFETY: nothing is changed through a shared reference.
unsafe impl Sync for Packet {}

/// What a container is told of a coded frame, beside its bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PacketTiming {
    /// When the frame is presented.
    pub pts: i64,
    /// When the frame is decoded, if the encoder says.
    pub dts: Option<i64>,
    /// How long it lasts.
    pub duration: i64,
    /// Whether decoding can start there.
    pub is_keyframe: bool,
}

impl Packet {
    /// A frame that an encoder made earlier.
    pub fn new(data: &[u8], timing: PacketTiming) -> Result<Self> {
        let mut packet = Self::empty()?.with_data(data)?;
        packet.set_timing(timing);
        Ok(packet)
    }

    /// Another packet with the same bytes, which are not copied.
    pub fn repeat(&self) -> Result<Self> {
        // SAFETY: it is live.
        let mut packet = unsafe { Self::share(self.raw()) }?;
        packet.description = self.description.clone();
        Ok(packet)
    }

    /// What describes an encoder's packet.
    pub fn timing(&self) -> PacketTiming {
        let raw = self.raw();
        PacketTiming {
            pts: raw.pts,
            dts: known(raw.dts),
            duration: raw.duration,
            is_keyframe: self.is_keyframe(),
        }
    }

    /// Gives it other times, and says whether it is a keyframe.
    pub fn set_timing(&mut self, timing: PacketTiming) {
        let raw = self.raw_mut();
        raw.pts = timing.pts;
        raw.dts = timing.dts.unwrap_or(ff::AV_NOPTS_VALUE);
        raw.duration = timing.duration;
        raw.flags = i32::from(timing.is_keyframe) * ff::AV_PKT_FLAG_KEY;
    }

    /// Gives it other times, and leaves its flags as they are.
    pub fn set_times(&mut self, Times { pts, dts, duration }: Times) {
        let raw = self.raw_mut();
        raw.pts = pts;
        raw.dts = dts;
        raw.duration = duration;
    }

    pub(crate) fn empty() -> Result<Self> {
        // SAFETY: no preconditions.
        let raw = allocated(unsafe { ff::av_packet_alloc() })?;
        Ok(Self { raw, description: None })
    }

    pub(crate) fn raw(&self) -> &ff::AVPacket {
        // SAFETY: we own it.
        unsafe { self.raw.as_ref() }
    }

    pub(crate) fn raw_mut(&mut self) -> &mut ff::AVPacket {
        // SAFETY: we own it.
        unsafe { self.raw.as_mut() }
    }

    /// The index of the input stream that it came from.
    pub fn stream(&self) -> usize {
        self.raw().stream_index as usize
    }

    /// The stream to decode it as, where its track has changed to another codec than it began with.
    pub fn description(&self) -> Option<&Arc<Stream>> {
        self.description.as_ref()
    }

    /// The number that its reader gave it, which a decoder passes on to its frame.
    pub fn number(&self) -> Option<u64> {
        Mark(self.raw().opaque.addr() as u64).number()
    }

    /// Gives it a number. Its frame also learns whether it is a keyframe's packet.
    pub fn set_number(&mut self, number: u64) {
        let Mark(mark) = Mark::new(number, self.is_keyframe());
        self.raw_mut().opaque = std::ptr::without_provenance_mut(mark as usize);
    }

    /// When it is presented, or else when it is decoded.
    pub fn time(&self) -> Option<i64> {
        known(self.raw().pts).or(known(self.raw().dts))
    }

    /// When it is presented, if the file states that.
    pub fn pts(&self) -> Option<i64> {
        known(self.raw().pts)
    }

    /// The byte of the file at which it, or the piece that holds it, begins.
    pub fn position(&self) -> Option<u64> {
        self.raw().pos.try_into().ok()
    }

    /// Whether the file stores it in one piece with the packet before, whose time its own was worked out from.
    pub fn is_continuation(&self) -> bool {
        self.raw().pos < 0
    }

    /// How long it lasts, if that is known.
    pub fn duration(&self) -> Option<i64> {
        Some(self.raw().duration).filter(|&ticks| ticks > 0)
    }

    /// Moves a packet of a stream that is not reordered, such as audio.
    pub fn set_time(&mut self, ticks: i64) {
        self.raw_mut().pts = ticks;
        self.raw_mut().dts = ticks;
    }

    /// Takes its times away, so that they are worked out from its neighbours'.
    pub fn forget_time(&mut self) {
        self.set_time(ff::AV_NOPTS_VALUE);
    }

    /// Sets how long it lasts.
    pub fn set_duration(&mut self, ticks: i64) {
        self.raw_mut().duration = ticks;
    }

    /// When it is decoded, or else when it is presented.
    pub fn dts(&self) -> Option<i64> {
        known(self.raw().dts).or(known(self.raw().pts))
    }

    /// Moves both of its times.
    pub fn shift(&mut self, ticks: i64) {
        let raw = self.raw_mut();
        for time in [&mut raw.pts, &mut raw.dts].into_iter().filter(|time| known(**time).is_some())
        {
            *time = time.saturating_add(ticks);
        }
    }

    /// Whether the container had only part of it, or lost something just before it.
    pub fn is_damaged(&self) -> bool {
        self.raw().flags & ff::AV_PKT_FLAG_CORRUPT != 0
    }

    /// Whether it is decoded only for the sake of others, as before the start of an edit list.
    pub fn is_hidden(&self) -> bool {
        self.raw().flags & ff::AV_PKT_FLAG_DISCARD != 0
    }

    /// Says whether it [is hidden](Self::is_hidden).
    pub fn set_hidden(&mut self, is_hidden: bool) {
        let flags = &mut self.raw_mut().flags;
        *flags =
            *flags & !ff::AV_PKT_FLAG_DISCARD | (i32::from(is_hidden) * ff::AV_PKT_FLAG_DISCARD);
    }

    /// Makes it a packet of `track`, which is decoded as its own stream, `description`, says.
    pub fn move_to(&mut self, track: &Stream, description: &Arc<Stream>) {
        let raw = self.raw_mut();
        raw.stream_index = track.index as i32;
        let [from, to] = [description, track].map(|stream| tags::rational(stream.time_base));
        // SAFETY: we own it.
        unsafe { ff::av_packet_rescale_ts(raw, from, to) };
        self.description = Some(Arc::clone(description));
    }

    /// Has a decoder leave out so many samples at the start of this audio, and at its end.
    pub fn set_skipped_samples(&mut self, start: u32, end: u32) -> Result<()> {
        let record = [&start.to_le_bytes()[..], &end.to_le_bytes(), &[0; 2]].concat();
        self.set_side_data(ff::AVPacketSideDataType::SKIP_SAMPLES, &record)
    }

    /// Whether decoding can start here.
    pub fn is_keyframe(&self) -> bool {
        self.raw().flags & ff::AV_PKT_FLAG_KEY != 0
    }

    /// The codec headers that apply from here on, if the container changes them.
    pub fn new_extradata(&self) -> Option<&[u8]> {
        Some(self.side_data(NEW_EXTRADATA)).filter(|headers| !headers.is_empty())
    }

    /// The side data of a `kind`, or no bytes.
    pub(crate) fn side_data(&self, kind: ff::AVPacketSideDataType) -> &[u8] {
        let mut size = 0;
        // SAFETY: side data has `size` bytes, and lives as long as the packet.
        unsafe {
            let data = ff::av_packet_get_side_data(self.raw(), kind, &mut size);
            compat::array(data, size)
        }
    }

    /// Makes `headers` apply from here on.
    pub fn set_new_extradata(&mut self, headers: &[u8]) -> Result<()> {
        self.set_side_data(NEW_EXTRADATA, headers)
    }

    pub(crate) fn set_side_data(
        &mut self,
        kind: ff::AVPacketSideDataType,
        bytes: &[u8],
    ) -> Result<()> {
        // SAFETY: the new side data has room for them.
        unsafe {
            let data = ff::av_packet_new_side_data(self.raw_mut(), kind, bytes.len());
            allocated(data)?.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
        Ok(())
    }

    /// The compressed bytes.
    pub fn data(&self) -> &[u8] {
        // SAFETY: a packet has `size` bytes, which nobody changes while they are shared.
        unsafe { compat::array(self.raw().data, self.raw().size as usize) }
    }

    /// # Safety
    /// `source` must be a live packet.
    pub(crate) unsafe fn share(source: &ff::AVPacket) -> Result<Self> {
        let mut packet = Self::empty()?;
        // SAFETY: both are live.
        call("copying a packet", || unsafe { ff::av_packet_ref(packet.raw_mut(), source) })?;
        Ok(packet)
    }

    /// A packet like this one, with other bytes.
    pub fn with_data(&self, data: &[u8]) -> Result<Self> {
        let mut packet = Self::empty()?;
        packet.description = self.description.clone();
        let size = data.len().try_into().unwrap_or(-1);
        // SAFETY: the new packet has room for `data` once it is allocated.
        unsafe {
            call("allocating a packet", || ff::av_new_packet(packet.raw_mut(), size))?;
            call("copying a packet", || ff::av_packet_copy_props(packet.raw_mut(), self.raw()))?;
            packet.raw().data.copy_from_nonoverlapping(data.as_ptr(), data.len());
        }
        Ok(packet)
    }
}

impl Drop for Packet {
    fn drop(&mut self) {
        // SAFETY: we own it.
        unsafe { ff::av_packet_free(&mut self.raw.as_ptr()) };
    }
}
