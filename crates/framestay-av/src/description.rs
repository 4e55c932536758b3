//! What a container is told of a video track.

use crate::codec_context::CodecContext;
use crate::error::call;
use crate::{Error, Original, Result, Stream, alpha, compat, dolby_vision, ff, pixel_format, tags};
use framestay_core::codec::Codec;
use framestay_core::color::{HdrMetadata, Transfer};
use framestay_core::dynamic_hdr::DolbyVisionRecord;
use framestay_core::fields::FieldOrder;
use framestay_core::plan::Target;
use framestay_core::profile::usual_tags;
use framestay_core::size::Size;
use framestay_core::time::Fraction;
use std::sync::Arc;

/// The video that an encoder makes.
#[derive(Clone, Copy)]
pub struct VideoFacts {
    /// Its codec and its frames, which have square pixels.
    pub target: Target,
    /// In place of the target's pixels, colour and square pixels, for frames that come as they were decoded.
    pub original: Option<Original>,
    /// The clock of frames and packets.
    pub time_base: Fraction,
    /// The usual number of frames a second, which guides rate control.
    pub frame_rate: Fraction,
}

/// Colour as the code points of ITU-T H.273, which FFmpeg's own numbers are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColorCodes {
    /// The code of the primaries.
    pub primaries: u32,
    /// The code of the transfer function.
    pub transfer: u32,
    /// The code of the matrix.
    pub matrix: u32,
    /// Whether samples take the full range.
    pub is_full_range: bool,
}

impl VideoFacts {
    /// The colour that the stream is to state.
    pub fn color_codes(&self) -> ColorCodes {
        let (primaries, transfer, matrix, range, _) = self.tags();
        ColorCodes {
            primaries: (primaries.0 as u8).into(),
            transfer: (transfer.0 as u8).into(),
            matrix: (matrix.0 as u8).into(),
            is_full_range: range == ff::AVColorRange::JPEG,
        }
    }

    pub(crate) fn tags(&self) -> tags::Fields {
        let fields = match self.original {
            Some(original) => original.tags,
            None => tags::write(self.target.format.color.into()),
        };
        match tags::read(fields) {
            Ok(tags) if self.target.codec == Codec::Prores => tags::write(usual_tags(tags)),
            _ => fields,
        }
    }

    /// The pixel format of frames which are not the original's.
    pub(crate) fn pixel_format(&self) -> Result<ff::AVPixelFormat> {
        if self.target.alpha {
            alpha::format_with_alpha(self.target.format.pixel)
        } else {
            pixel_format::to_ffmpeg(self.target.format.pixel)
        }
    }

    /// Tells a context all but the format of the samples.
    pub(crate) fn describe(&self, raw: &mut ff::AVCodecContext) {
        let size = self.target.format.size;
        raw.width = size.width as i32;
        raw.height = size.height as i32;
        (
            raw.color_primaries,
            raw.color_trc,
            raw.colorspace,
            raw.color_range,
            raw.chroma_sample_location,
        ) = self.tags();
        raw.time_base = tags::rational(self.time_base);
        raw.framerate = tags::rational(self.frame_rate);
        let pixel_aspect = self.original.map_or(Some(Fraction::ONE), |kept| kept.pixel_aspect);
        raw.sample_aspect_ratio = pixel_aspect.map_or(raw.sample_aspect_ratio, tags::rational);
        raw.field_order = match self.target.fields {
            Some(FieldOrder::TopFirst) => ff::AVFieldOrder::TT,
            Some(FieldOrder::BottomFirst) => ff::AVFieldOrder::BB,
            None => ff::AVFieldOrder::PROGRESSIVE,
        };
    }
}

/// A video track that is about to be written.
pub struct Description {
    pub(crate) context: CodecContext,
    pub(crate) hdr: HdrMetadata,
    /// FFmpeg's record of the Dolby Vision in frames that are copied.
    pub(crate) dolby_vision: Option<Arc<[u8]>>,
    /// The extradata that its encoder had on opening.
    stated: Vec<u8>,
    /// Whether stored segments know it by that, rather than by the extradata that it has now.
    is_known_as_stated: bool,
    /// Whether its packets are an input's, as they are.
    pub(crate) is_copy: bool,
}

impl Description {
    fn new(mut context: CodecContext, facts: &VideoFacts) -> Self {
        facts.describe(&mut context);
        Self::of_context(context, facts.target.hdr)
    }

    fn of_context(context: CodecContext, hdr: HdrMetadata) -> Self {
        Self {
            context,
            hdr,
            is_copy: false,
            dolby_vision: None,
            stated: Vec::new(),
            is_known_as_stated: false,
        }
    }

    /// The track for the packets of `source` as they are, with this `hdr` metadata. Its frames bring new headers if
    /// it `changes_size`.
    pub fn of_copy(source: &Stream, hdr: HdrMetadata, changes_size: bool) -> Result<Self> {
        let mut context = CodecContext::bare()?;
        // SAFETY: both are live.
        call("describing a track", || unsafe {
            ff::avcodec_parameters_to_context(&mut *context, source.parameters())
        })?;
        compat::forget_side_data(&mut context);
        context.time_base = tags::rational(source.time_base);
        context.framerate = source.frame_rate.map_or(context.framerate, tags::rational);
        context.sample_aspect_ratio =
            source.pixel_aspect.map_or(context.sample_aspect_ratio, tags::rational);

        // Each container has its own tag for a codec, unless that also says which kind of it this is.
        context.codec_tag = match &*source.codec {
            "prores" | "utvideo" | "magicyuv" => context.codec_tag,
            "hevc" if changes_size => u32::from_le_bytes(*b"hev1"),
            _ => 0,
        };
        let dolby_vision = source.dolby_vision_record.clone();
        Ok(Self { dolby_vision, is_copy: true, ..Self::of_context(context, hdr) })
    }

    /// The record of the Dolby Vision in frames that are copied.
    pub fn copied_dolby_vision(&self) -> Option<DolbyVisionRecord> {
        dolby_vision::read_record(self.dolby_vision.as_deref()?)
    }

    /// A track of picture files, for which FFmpeg writes no container.
    pub fn pictures(facts: &VideoFacts) -> Result<Self> {
        Ok(Self::new(CodecContext::bare()?, facts))
    }

    /// The clock of the track's packets.
    pub fn time_base(&self) -> Fraction {
        tags::fraction(self.context.time_base).unwrap_or(Fraction::MICROSECOND)
    }

    /// The usual number of frames a second, if that is known.
    pub fn frame_rate(&self) -> Option<Fraction> {
        tags::fraction(self.context.framerate)
    }

    /// The size of its pictures.
    pub fn size(&self) -> Size {
        Size::new(self.context.width as u32, self.context.height as u32)
    }

    /// The transfer function that it is tagged with.
    pub fn transfer(&self) -> Option<Transfer> {
        let raw = &self.context;
        let fields = (
            raw.color_primaries,
            raw.color_trc,
            raw.colorspace,
            raw.color_range,
            raw.chroma_sample_location,
        );
        tags::read(fields).ok()?.transfer
    }

    /// The track of an `encoder` that is open.
    pub(crate) fn of_encoder(encoder: &CodecContext, facts: &VideoFacts) -> Result<Self> {
        Ok(Self::new(encoder.bare_copy()?, facts))
    }

    /// A track of ProRes that is not FFmpeg's work, with the `tag` of its profile.
    pub fn prores(facts: &VideoFacts, tag: [u8; 4]) -> Result<Self> {
        let mut description = Self::new(CodecContext::bare()?, facts);
        let raw = &mut *description.context;
        raw.codec_type = ff::AVMediaType::VIDEO;
        raw.codec_id = ff::AVCodecID::PRORES;
        (raw.codec_tag, raw.pix_fmt) = (u32::from_le_bytes(tag), facts.pixel_format()?);
        // QuickTime's depth is how editors learn that there is alpha.
        raw.bits_per_coded_sample = if facts.target.alpha { 32 } else { 24 };
        Ok(description)
    }

    /// A track of H.264, HEVC, VP9 or AV1 that is not FFmpeg's work. Parameter sets among its `headers` have start codes.
    pub fn coded(facts: &VideoFacts, headers: &[u8], reordering: u32) -> Result<Self> {
        let mut description = Self::new(CodecContext::bare()?, facts);
        description.replace_extradata(headers)?;
        let raw = &mut *description.context;
        raw.codec_type = ff::AVMediaType::VIDEO;
        raw.codec_id = match facts.target.codec {
            Codec::H264 => ff::AVCodecID::H264,
            Codec::Hevc => ff::AVCodecID::HEVC,
            Codec::Vp9 => ff::AVCodecID::VP9,
            Codec::Av1 => ff::AVCodecID::AV1,
            other => {
                return Err(Error::new(format!("a track of {other} needs more than its headers")));
            }
        };
        raw.pix_fmt = facts.pixel_format()?;
        raw.has_b_frames = reordering as i32;
        Ok(description)
    }

    /// The codec's headers, by which its segments are known. A track has one set of them for all its frames.
    pub fn headers(&self) -> &[u8] {
        if self.is_known_as_stated { &self.stated } else { self.extradata() }
    }

    /// The headers that the container gets.
    pub fn extradata(&self) -> &[u8] {
        self.context.extradata()
    }

    /// Takes its extradata for what the encoder stated.
    pub(crate) fn note_stated_extradata(&mut self) {
        self.stated = self.extradata().to_vec();
    }

    /// Gives the container other headers.
    pub fn replace_extradata(&mut self, extradata: &[u8]) -> Result<()> {
        self.context.set_extradata(extradata)
    }

    /// Has [`headers`](Self::headers) give what the encoder stated on opening, if that is what a journal
    /// `knows`. Journals that were written before encoders had a trial know no others.
    pub fn answer_to(&mut self, knows: impl FnOnce(&[u8]) -> bool) {
        self.is_known_as_stated = knows(&self.stated);
    }
}
