//! What frames carry beside their pixels, for codecs that are not FFmpeg's.

use crate::error::call;
use crate::{ColorCodes, Frame, Original, Packet, Result, compat, ff, tags};
use framestay_core::fields::FieldOrder;

/// What a decoder says of a frame.
#[derive(Clone, Copy, Debug)]
pub struct Decoded {
    /// The frame's colour, unless it is that of the stream's first.
    pub color: Option<ColorCodes>,
    /// The order of its fields, if it is interlaced.
    pub fields: Option<FieldOrder>,
    /// Whether decoding can start there.
    pub is_keyframe: bool,
    /// Whether part of it had to be made up.
    pub is_damaged: bool,
}

impl Frame {
    /// Sets all that one of FFmpeg's decoders would have, had that made the frame of `packet` in a video like `first`.
    pub fn describe(&mut self, packet: &Packet, first: Option<Original>, decoded: Decoded) {
        self.set_damaged(decoded.is_damaged);
        let raw = self.raw_mut();
        raw.pts = packet.raw().pts;
        raw.best_effort_timestamp = raw.pts;
        if let Some(first) = first {
            raw.sample_aspect_ratio =
                first.pixel_aspect.map_or(raw.sample_aspect_ratio, tags::rational);
            (
                raw.color_primaries,
                raw.color_trc,
                raw.colorspace,
                raw.color_range,
                raw.chroma_location,
            ) = first.tags;
        }
        if let Some(ColorCodes { primaries, transfer, matrix, is_full_range }) = decoded.color {
            // Each code has eight bits.
            raw.color_primaries.0 = (primaries as u8).into();
            raw.color_trc.0 = (transfer as u8).into();
            raw.colorspace.0 = (matrix as u8).into();
            raw.color_range =
                if is_full_range { ff::AVColorRange::JPEG } else { ff::AVColorRange::MPEG };
        }

        compat::set_frame_duration(raw, packet.duration().unwrap_or(0));
        compat::set_coding_flags(raw, decoded.fields);
        compat::set_origin(raw, packet.raw(), decoded.is_keyframe);
        raw.pict_type =
            if decoded.is_keyframe { ff::AVPictureType::I } else { ff::AVPictureType::P };
    }

    /// Copies the times, the tags and the side data of `other`.
    pub fn take_properties(&mut self, other: &Self) -> Result<()> {
        // SAFETY: both are live.
        call("describing a frame", || unsafe {
            ff::av_frame_copy_props(self.raw_mut(), other.raw())
        })
        .map(drop)
    }

    /// The time of a frame that is on its way into an encoder.
    pub fn pts(&self) -> i64 {
        self.raw().pts
    }

    /// Whether the encoder is to make it a keyframe.
    pub fn is_forced_keyframe(&self) -> bool {
        self.raw().pict_type == ff::AVPictureType::I
    }
}
