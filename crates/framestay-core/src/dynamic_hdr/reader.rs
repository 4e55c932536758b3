//! Finding the dynamic metadata in a stream's coded frames.
//!
//! Nothing is remembered across a keyframe, so a frame's metadata does not depend on where decoding began.

use super::emdf::{self, DOLBY_VISION_CODES};
use super::hdr10_plus::HDR10_PLUS_CODES;
use super::rpu::{HEVC_RPU_HEADER, RpuReader};
use super::{DynamicHdr, Hdr10Plus};
use crate::bitstream::{
    H264_SEI_HEADER, HEVC_PREFIX_SEI_HEADER, METADATA_REGISTERED, OBU_METADATA, SEI_AMBIENT_LIGHT,
    SEI_REGISTERED,
};
use crate::color::reshaping::Reshaping;
use crate::units::{Framing, obus, sei_messages, unescape, without_padding};
use std::collections::VecDeque;
use std::sync::Arc;

/// How many frames' reshaping is at hand for a frame that lacks its own. No codec reorders further.
const REMEMBERED: usize = 16;

/// A packet of video.
#[derive(Clone, Copy)]
pub struct CodedFrame<'a> {
    /// FFmpeg's name for the codec.
    pub codec: &'a str,
    /// The extradata of the frame's stream.
    pub extradata: &'a [u8],
    /// The frame's bytes.
    pub data: &'a [u8],
    /// The HDR10+ message that the container has beside the frame, or no bytes.
    pub hdr10_plus: &'a [u8],
    /// Whether decoding can start at the frame.
    pub is_keyframe: bool,
    /// When the frame is shown, if the file says.
    pub pts: Option<i64>,
}

/// What has been read of a coded frame.
#[derive(Default)]
pub struct Reading {
    /// The frame's metadata.
    pub metadata: DynamicHdr,
    /// The frame without its damaged metadata, where a decoder would give up the picture for that.
    pub mended: Option<Vec<u8>>,
}

/// Reads a stream's coded frames, in decoding order.
#[derive(Default)]
pub struct MetadataReader {
    /// Whether the frames must be reshaped.
    reshapes: bool,
    rpus: RpuReader,
    /// The messages of H.264 and HEVC that hold until the next of their kind.
    hdr10_plus: Option<Arc<Hdr10Plus>>,
    ambient_light: Option<[u8; 8]>,
    /// The last frames' times and reshaping, the latest first.
    reshapings: VecDeque<(Option<i64>, Arc<Reshaping>)>,
}

impl MetadataReader {
    /// A reader that also gives each frame its reshaping, if the video is one that a job `reshapes`.
    pub fn new(reshapes: bool) -> Self {
        Self { reshapes, ..Self::default() }
    }

    /// Forgets all frames so far.
    pub fn reset(&mut self) {
        *self = Self::new(self.reshapes);
    }

    /// Reads the next frame.
    pub fn read(&mut self, frame: CodedFrame) -> Reading {
        if frame.is_keyframe {
            self.reset();
        }
        let mut reading = Reading::default();
        let metadata = &mut reading.metadata;
        match frame.codec {
            "h264" => self.read_h264(frame, metadata),
            "hevc" => self.read_hevc(frame, metadata),
            "av1" => reading.mended = self.read_av1(frame.data, metadata),
            _ => {}
        }
        if !frame.hdr10_plus.is_empty() {
            read_hdr10_plus(frame.hdr10_plus, metadata);
        }
        if self.reshapes {
            self.find_reshaping(frame.pts, metadata);
        }
        reading
    }

    fn read_h264(&mut self, frame: CodedFrame, metadata: &mut DynamicHdr) {
        // SEI comes before the first slice, whose type is up to 5.
        let units = Framing::of_h264(frame.extradata).units(frame.data);
        let before_slices =
            units.take_while(|unit| unit.first().is_some_and(|first| first & 0x1f > 5));
        for payload in before_slices.filter_map(|unit| unit.strip_prefix(H264_SEI_HEADER)) {
            self.read_sei(payload, metadata);
        }
        self.apply_sei(metadata);
    }

    fn read_hevc(&mut self, frame: CodedFrame, metadata: &mut DynamicHdr) {
        for unit in Framing::of_hevc(frame.extradata).units(frame.data) {
            // The second byte has the layer, which must be the first, and then three bits for the temporal layer.
            let [kind, ..8, payload @ ..] = unit else { continue };
            if *kind == HEVC_PREFIX_SEI_HEADER[0] {
                self.read_sei(payload, metadata);
            } else if *kind == HEVC_RPU_HEADER[0] {
                self.read_rpu(Some(unescape(payload)), metadata);
            }
        }
        self.apply_sei(metadata);
    }

    fn read_sei(&mut self, payload: &[u8], metadata: &mut DynamicHdr) {
        let payload = unescape(payload);
        for (kind, message) in sei_messages(without_padding(&payload)) {
            if kind == SEI_REGISTERED.into() && message.starts_with(HDR10_PLUS_CODES) {
                read_hdr10_plus(message, metadata);
                self.hdr10_plus = metadata.hdr10_plus.clone();
            } else if kind == SEI_AMBIENT_LIGHT.into() {
                self.ambient_light = message.first_chunk().copied();
            }
        }
    }

    fn apply_sei(&self, metadata: &mut DynamicHdr) {
        metadata.hdr10_plus = self.hdr10_plus.clone();
        metadata.ambient_light = self.ambient_light;
    }

    /// Reads a temporal unit. If its HDR10+ is damaged, returns the unit without that, as FFmpeg would drop the picture.
    fn read_av1(&mut self, data: &[u8], metadata: &mut DynamicHdr) -> Option<Vec<u8>> {
        let mut mended = None;
        for obu in obus(data).filter(|obu| obu.kind == OBU_METADATA) {
            // The message lies between its type and a last byte that is not zero.
            let [METADATA_REGISTERED, message @ .., _] = without_padding(obu.payload) else {
                continue;
            };
            if message.starts_with(DOLBY_VISION_CODES) {
                self.read_rpu(emdf::unwrap(message), metadata);
            } else if message.starts_with(HDR10_PLUS_CODES) {
                read_hdr10_plus(message, metadata);
                if metadata.has_damaged_hdr10_plus {
                    mended = Some(obu.place);
                }
            }
        }
        mended.map(|place| [&data[..place.start], &data[place.end..]].concat())
    }

    fn read_rpu(&mut self, bytes: Option<Vec<u8>>, metadata: &mut DynamicHdr) {
        metadata.rpu = bytes.and_then(|bytes| self.rpus.read(&bytes)).map(Arc::new);
        metadata.has_damaged_rpu = metadata.rpu.is_none();
    }

    /// Gives a frame its reshaping. One without an RPU would be purple and green, so it takes the nearest frame's.
    fn find_reshaping(&mut self, pts: Option<i64>, metadata: &mut DynamicHdr) {
        metadata.reshaping = metadata.rpu.as_ref().and_then(|rpu| rpu.reshaping()).map(Arc::new);
        if let Some(own) = &metadata.reshaping {
            self.reshapings.push_front((pts, Arc::clone(own)));
            self.reshapings.truncate(REMEMBERED);
            return;
        }
        let distance = |other: Option<i64>| Some(other?.abs_diff(pts?));
        let nearest = self.reshapings.iter().min_by_key(|(other, _)| distance(*other));
        metadata.reshaping = nearest.map(|(_, reshaping)| Arc::clone(reshaping));
        metadata.rpu = None;
        metadata.has_damaged_rpu = true;
    }
}

fn read_hdr10_plus(message: &[u8], metadata: &mut DynamicHdr) {
    metadata.hdr10_plus = Hdr10Plus::parse(message).map(Arc::new);
    metadata.has_damaged_hdr10_plus = metadata.hdr10_plus.is_none();
}
