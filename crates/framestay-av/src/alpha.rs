//! Transparency, which travels beside a picture as the luma of a frame of its own.

use crate::{Error, Frame, Result, ff, pixel_format};
use framestay_core::pixel::PictureFormat;

/// The one format with alpha that is encoded.
pub(crate) const WITH_ALPHA: ff::AVPixelFormat = ff::AVPixelFormat::YUVA444P10LE;

impl Frame {
    /// Its transparency, as a frame of [`PictureFormat::alpha`]. A frame that has none is opaque.
    pub fn alpha(&self) -> Result<Self> {
        let size = self.size();
        let pixel = pixel_format::to_ffmpeg(PictureFormat::alpha(size).pixel)?;
        let mut alpha = Self::zeroed(size, pixel)?;
        let source = pixel_format::describe(self.sample_format())
            .filter(|_| self.has_alpha() && !self.is_surface());

        let (mut data, pitches) = (self.raw().data.map(<*mut u8>::cast_const), self.raw().linesize);
        for y in 0..size.height as usize {
            // SAFETY: the frame is new, and its first plane has 16-bit samples.
            let row = unsafe { alpha.row_mut(0, y) };
            let Some(source) = source else {
                row.fill(u16::MAX);
                continue;
            };

            let last = i32::from(source.nb_components) - 1;
            let depth = source.comp[last as usize].depth;
            if depth > 16 || pixel_format::has_flag(source, ff::AV_PIX_FMT_FLAG_FLOAT) {
                let name = self.format_name();
                return Err(Error::new(format!("the transparency of {name} cannot be read")));
            }
            // SAFETY: the source is in system memory, has this format, and is as wide as the row.
            unsafe {
                let (to, from) = (row.as_mut_ptr().cast(), data.as_mut_ptr().cast());
                let (y, width) = (y as i32, row.len() as i32);
                ff::av_read_image_line2(
                    to,
                    from,
                    pitches.as_ptr().cast(),
                    source,
                    0,
                    y,
                    last,
                    width,
                    0,
                    2,
                );
            }
            // Repeating the bits keeps opaque opaque, and loses none.
            let widened = |value: u16| {
                (0..16)
                    .step_by(depth as usize)
                    .fold(0, |wide, down| wide | value << (16 - depth) >> down)
            };
            row.iter_mut().for_each(|value| *value = widened(*value));
        }
        Ok(alpha)
    }

    /// This frame of 10-bit 4:4:4 and its `alpha` as one.
    pub(crate) fn with_alpha(&self, alpha: &Self) -> Result<Self> {
        let (mut both, size) = (Self::zeroed(self.size(), WITH_ALPHA)?, self.size());
        let planes = self.planes().zip(alpha.planes()).filter(|_| alpha.size() == size);
        let (colours, alpha) =
            planes.ok_or_else(|| Error::new("a frame does not fit its alpha"))?;

        let shifted = colours.into_iter().map(|plane| (plane, 0)).chain([(alpha[0], 16 - 10)]);
        for (index, (plane, shift)) in shifted.enumerate() {
            for (y, row) in plane.rows().take(size.height as usize).enumerate() {
                // SAFETY: the frame is new, and its four planes are whole and have 16-bit samples.
                let samples = unsafe { both.row_mut(index, y) };
                for (to, &from) in samples.iter_mut().zip(row.as_chunks().0) {
                    *to = u16::from_le_bytes(from) >> shift;
                }
            }
        }
        Ok(both)
    }

    /// # Safety
    /// The pixels must be this frame's alone, and the plane must have the row, with a 16-bit sample for each pixel.
    unsafe fn row_mut(&mut self, plane: usize, y: usize) -> &mut [u16] {
        let raw = self.raw_mut();
        // SAFETY: the caller's contract.
        unsafe {
            let start = raw.data[plane].add(y * raw.linesize[plane] as usize);
            std::slice::from_raw_parts_mut(start.cast(), raw.width as usize)
        }
    }
}
