//! Video exactly as its file has it, for an encoder that is to change nothing.

use crate::{Error, Frame, Result, Stream, compat, ff, pixel_format, tags};
use framestay_core::time::Fraction;
use std::ffi::CString;

/// Formats that differ only in where their samples lie, under the name that encoders take. libswscale
/// has a plain copy for each.
const REPACKINGS: [(&str, &[&str]); 5] = [
    ("bgr0", &["rgb24", "bgr24", "gbrp", "0rgb", "0bgr", "rgb0"]),
    ("bgra", &["rgba", "argb", "abgr", "gbrap", "pal8"]),
    ("yuv422p", &["yuyv422", "uyvy422"]),
    ("yuv420p", &["nv12", "nv21"]),
    ("rgb48le", &["bgr48le", "bgr48be"]),
];

/// A video's pixel format, tags and pixel aspect, with nothing guessed.
#[derive(Clone, Copy)]
pub struct Original {
    pub(crate) format: ff::AVPixelFormat,
    pub(crate) tags: tags::Fields,
    pub(crate) pixel_aspect: Option<Fraction>,
}

impl Original {
    /// From a stream and its first frame. A matrix that [`Frame::color`] refuses counts as no tags.
    pub fn of(stream: &Stream, frame: &Frame) -> Self {
        let format = frame.sample_format();
        let mut fields = tags::write(frame.color().unwrap_or_default().or(stream.color()));
        let is_rgb = |format| {
            pixel_format::has_flag(format, ff::AV_PIX_FMT_FLAG_RGB | ff::AV_PIX_FMT_FLAG_PAL)
        };
        if pixel_format::describe(format).is_some_and(is_rgb) {
            fields.2 = ff::AVColorSpace::RGB;
        }
        Self { format, tags: fields, pixel_aspect: stream.pixel_aspect.or(frame.pixel_aspect()) }
    }

    /// Whether its pixels are RGB, or come from a palette.
    pub fn is_rgb(&self) -> bool {
        self.tags.2 == ff::AVColorSpace::RGB
    }

    /// The format in which `encoder` can be given the same samples, and whether they must move for it.
    pub(crate) fn format_for(
        &self,
        encoder: &'static ff::AVCodec,
    ) -> Result<(ff::AVPixelFormat, bool)> {
        let name = pixel_format::name(self.format);
        let repacked = REPACKINGS.iter().find(|(_, names)| names.contains(&name.as_str()));
        let candidates = [
            // The range that the j stands for is in the tags.
            Some((name.replace("yuvj", "yuv"), false)),
            repacked.map(|(name, _)| (name.to_string(), true)),
            name.strip_suffix("be").map(|stem| (format!("{stem}le"), true)),
        ];

        let taken = |(name, moves): (String, bool)| {
            // SAFETY: the name is terminated.
            let format = unsafe { ff::av_get_pix_fmt(CString::new(name).ok()?.as_ptr()) };
            compat::pixel_formats(encoder).contains(&format).then_some((format, moves))
        };
        let found = candidates.into_iter().flatten().find_map(taken);
        found.ok_or_else(|| Error::new(format!("it cannot keep {name} pixels as they are")))
    }
}
