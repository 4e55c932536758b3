//! Bringing pixel formats that the kernels do not read (RGB, grey, packed, 4:1:1) to one that they do.

use crate::error::{allocated, call};
use crate::{Error, Frame, Result, ff, pixel_format};
use framestay_core::color::{ChromaLocation, ColorTags, Matrix, Primaries, Range, Transfer};
use framestay_core::pixel::{Chroma, PixelFormat};
use framestay_core::size::Size;
use std::ptr::{self, NonNull};

/// `SWS_BICUBIC | SWS_FULL_CHR_H_INP | SWS_ACCURATE_RND`. The bindings' names change between versions.
const FLAGS: i32 = 1 << 2 | 1 << 14 | 1 << 18;
/// 1 in libswscale's 16.16 fixed point.
const UNITY: i32 = 1 << 16;

/// The format of Y'CbCr that tells all colours of RGB apart.
pub const EXACT_RGB: PixelFormat = PixelFormat::planar(Chroma::Yuv444, 16);

/// What a scaler was made for.
#[derive(Clone, Copy, PartialEq)]
struct Key {
    size: Size,
    format: ff::AVPixelFormat,
    tags: ColorTags,
    is_exact: bool,
    /// The format to rearrange the samples into. Without one, they become planar Y'CbCr.
    repacked: Option<ff::AVPixelFormat>,
}

/// Converts frames in system memory with libswscale, keeping their depth and detail.
#[derive(Default)]
pub struct Reformatter {
    scaler: Option<Scaler>,
    /// Whether the colours under transparency are left as they are, for a job that keeps it.
    pub keeps_hidden_colours: bool,
    /// Whether RGB takes 16 bits, from which its own numbers can be had again.
    pub is_exact: bool,
}

impl Reformatter {
    /// The frame as planar Y'CbCr, laid over black, and the tags that then apply. `tags` are those of `source`.
    pub fn convert(&mut self, source: &Frame, tags: ColorTags) -> Result<(Frame, ColorTags)> {
        let straight = source.unpremultiplied()?;
        let source = straight.as_ref().unwrap_or(source);
        let (mut frame, tags) = self.run(source, tags, None)?;
        if !self.keeps_hidden_colours {
            // SAFETY: the frame is new.
            unsafe { frame.lay_over_black(source, tags.range.unwrap_or(Range::Limited))? };
        }
        Ok((frame, tags))
    }

    /// The frame in a format that has the same samples in other places.
    pub(crate) fn repack(&mut self, source: &Frame, format: ff::AVPixelFormat) -> Result<Frame> {
        Ok(self.run(source, ColorTags::default(), Some(format))?.0)
    }

    fn run(
        &mut self,
        source: &Frame,
        tags: ColorTags,
        repacked: Option<ff::AVPixelFormat>,
    ) -> Result<(Frame, ColorTags)> {
        if source.is_surface() {
            return Err(Error::new(format!("surfaces of {} cannot be read", source.format_name())));
        }

        let key = Key {
            size: source.size(),
            format: source.sample_format(),
            tags,
            is_exact: self.is_exact,
            repacked,
        };
        let scaler = match self.scaler.take().filter(|scaler| scaler.key == key) {
            Some(scaler) => self.scaler.insert(scaler),
            None => self.scaler.insert(Scaler::new(key)?),
        };

        let mut frame = Frame::empty()?;
        let from = source.raw();
        let to = frame.raw_mut();
        to.width = from.width;
        to.height = from.height;
        to.format = scaler.target.0;
        // SAFETY: the scaler was made for the size and the formats of these two frames.
        unsafe {
            call("allocating a frame", || ff::av_frame_get_buffer(to, 0))?;
            call("copying a frame's properties", || ff::av_frame_copy_props(to, from))?;
            let input = from.data.as_ptr().cast();
            let output = to.data.as_ptr();
            call("converting a pixel format", || {
                ff::sws_scale(
                    scaler.raw.as_ptr(),
                    input,
                    from.linesize.as_ptr(),
                    0,
                    from.height,
                    output,
                    to.linesize.as_ptr(),
                )
            })?;
        }
        Ok((frame, scaler.tags))
    }
}

struct Scaler {
    raw: NonNull<ff::SwsContext>,
    key: Key,
    target: ff::AVPixelFormat,
    tags: ColorTags,
}

// SAFETY: a scaler may move between threads; only `&mut` lets it be used.
unsafe impl Send for Scaler {}

impl Scaler {
    fn new(key: Key) -> Result<Self> {
        let unsupported = || {
            Error::new(format!(
                "the pixel format '{}' is not supported",
                pixel_format::name(key.format)
            ))
        };
        let source = pixel_format::describe(key.format).ok_or_else(unsupported)?;
        let is_rgb =
            pixel_format::has_flag(source, ff::AV_PIX_FMT_FLAG_RGB | ff::AV_PIX_FMT_FLAG_PAL);
        let planar = if is_rgb && key.is_exact { EXACT_RGB } else { nearest(source, is_rgb) };
        let target = key.repacked.map_or_else(|| pixel_format::to_ffmpeg(planar), Ok)?;

        // Grey with no tag is full range, as in pictures and scans.
        let full = key.tags.range.map_or(source.nb_components < 3, |range| range == Range::Full);
        let range = if full && !is_rgb { Range::Full } else { Range::Limited };
        let tags = if is_rgb {
            tags_for_rgb(source, key.tags)
        } else {
            ColorTags { range: Some(range), ..key.tags }
        };

        let width = key.size.width as i32;
        let height = key.size.height as i32;
        // SAFETY: null is allowed for the filters and their parameters, and coefficients are static.
        unsafe {
            let none = ptr::null_mut();
            let raw = ff::sws_getContext(
                width,
                height,
                key.format,
                width,
                height,
                target,
                FLAGS,
                none,
                none,
                ptr::null(),
            );
            let scaler =
                Self { raw: allocated(raw).map_err(|_| unsupported())?, key, target, tags };
            if key.repacked.is_some() {
                return Ok(scaler);
            }

            // libswscale numbers its matrices as H.273 does. Between two Y'CbCr formats it reports
            // failure after taking the ranges, so the result says nothing.
            let matrix =
                ff::sws_getCoefficients(tags.matrix.unwrap_or(Matrix::Bt709).code() as i32);
            ff::sws_setColorspaceDetails(
                raw,
                matrix,
                full.into(),
                matrix,
                (range == Range::Full).into(),
                0,
                UNITY,
                UNITY,
            );
            Ok(scaler)
        }
    }
}

impl Drop for Scaler {
    fn drop(&mut self) {
        // SAFETY: we own it.
        unsafe { ff::sws_freeContext(self.raw.as_ptr()) };
    }
}

/// The smallest of our formats that loses nothing of `source` but its alpha.
fn nearest(source: &ff::AVPixFmtDescriptor, is_rgb: bool) -> PixelFormat {
    let chroma = match (source.log2_chroma_w, source.log2_chroma_h) {
        _ if source.nb_components < 3 && !is_rgb => Chroma::Yuv420,
        (0, _) => Chroma::Yuv444,
        (_, 0) => Chroma::Yuv422,
        _ => Chroma::Yuv420,
    };
    let depth = [8, 10, 12].into_iter().find(|&depth| source.comp[0].depth <= depth.into());
    PixelFormat::planar(chroma, depth.unwrap_or(16))
}

/// RGB with no tags comes from a computer, whatever its size.
fn tags_for_rgb(source: &ff::AVPixFmtDescriptor, tags: ColorTags) -> ColorTags {
    let primaries = tags.primaries.unwrap_or(Primaries::Bt709);
    // libswscale takes pixels of a byte or less through a palette, and every palette through BT.601.
    let paletted =
        pixel_format::has_flag(source, ff::AV_PIX_FMT_FLAG_PAL) || source.comp[0].depth <= 3;
    let matrix = match primaries {
        _ if paletted => Matrix::Smpte170M,
        Primaries::Bt2020 => Matrix::Bt2020,
        _ => Matrix::Bt709,
    };

    ColorTags {
        primaries: Some(primaries),
        transfer: tags.transfer.or(Some(Transfer::Bt709)),
        matrix: Some(matrix),
        range: Some(Range::Limited),
        chroma_location: Some(ChromaLocation::Left),
    }
}
