//! What a container is told of a video track.

use crate::codec_context::CodecContext;
use crate::{Original, Result, compat, ff, pixel_format, tags};
use framestay_core::color::HdrMetadata;
use framestay_core::fields::FieldOrder;
use framestay_core::plan::Target;
use framestay_core::time::Fraction;

/// The video that an encoder makes.
#[derive(Clone, Copy)]
pub struct VideoFacts {
    /// Its codec and its frames, which have square pixels.
    pub target: Target,
    /// In place of the target's pixels, colour and square pixels, for frames that come as they were decoded.
    pub original: Option<Original>,
    /// The clock of frames and packets.
    pub tick: Fraction,
    /// The usual number of frames a second, which guides rate control.
    pub frame_rate: Fraction,
}

impl VideoFacts {
    pub(crate) fn tags(&self) -> tags::Fields {
        self.original.map_or_else(|| tags::write(self.target.format.color.into()), |kept| kept.tags)
    }

    /// That of frames which are not the original's.
    pub(crate) fn pixel_format(&self) -> Result<ff::AVPixelFormat> {
        match self.target.alpha {
            true => Ok(crate::alpha::WITH_ALPHA),
            false => pixel_format::to_ffmpeg(self.target.format.pixel),
        }
    }
}

/// A video track that is about to be written.
pub struct Description {
    pub(crate) context: CodecContext,
    pub(crate) hdr: HdrMetadata,
}

impl Description {
    pub(crate) fn new(mut context: CodecContext, facts: &VideoFacts) -> Self {
        let (raw, Target { format, fields, hdr, .. }) = (&mut *context, facts.target);
        (raw.width, raw.height) = (format.size.width as i32, format.size.height as i32);
        (
            raw.color_primaries,
            raw.color_trc,
            raw.colorspace,
            raw.color_range,
            raw.chroma_sample_location,
        ) = facts.tags();
        (raw.time_base, raw.framerate) =
            (tags::rational(facts.tick), tags::rational(facts.frame_rate));
        let pixel_aspect = facts.original.map_or(Some(Fraction::ONE), |kept| kept.pixel_aspect);
        raw.sample_aspect_ratio = pixel_aspect.map_or(raw.sample_aspect_ratio, tags::rational);
        raw.field_order = match fields {
            Some(FieldOrder::TopFirst) => ff::AVFieldOrder::TT,
            Some(FieldOrder::BottomFirst) => ff::AVFieldOrder::BB,
            None => ff::AVFieldOrder::PROGRESSIVE,
        };
        Self { context, hdr }
    }

    /// A track of ProRes that is not FFmpeg's work, with the `tag` of its profile.
    pub fn prores(facts: &VideoFacts, tag: [u8; 4]) -> Result<Self> {
        let mut description = Self::new(CodecContext::bare()?, facts);
        let raw = &mut *description.context;
        (raw.codec_type, raw.codec_id) = (ff::AVMediaType::VIDEO, ff::AVCodecID::PRORES);
        (raw.codec_tag, raw.pix_fmt) = (u32::from_le_bytes(tag), facts.pixel_format()?);
        // QuickTime's depth is how editors learn that there is alpha.
        raw.bits_per_coded_sample = if facts.target.alpha { 32 } else { 24 };
        Ok(description)
    }

    /// The codec's headers. A track has one set of them for all its frames.
    pub fn headers(&self) -> &[u8] {
        // SAFETY: the context owns this many bytes.
        unsafe { compat::array(self.context.extradata, self.context.extradata_size as usize) }
    }
}
