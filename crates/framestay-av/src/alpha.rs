//! Transparency, which travels beside a picture as the luma of a frame of its own. Where it is not kept, the
//! picture is laid over black.

use crate::dictionary::c_string;
use crate::error::call;
use crate::{Error, Frame, Packet, Reformatter, Result, compat, ff, pixel_format};
use framestay_core::color::Range;
use framestay_core::pixel::{PictureFormat, PixelFormat, subsampling};
use std::ffi::CStr;
use std::ptr;

const OPAQUE: u16 = u16::MAX;

/// The entry of a frame's metadata which says that its alpha means nothing. Its pixels stay as they were decoded.
const PADDING_MARK: &CStr = c"framestay.alpha_is_padding";

/// FFmpeg's name for the coded alpha that goes with a packet of VP8 or VP9.
const CODED_ALPHA: ff::AVPacketSideDataType = ff::AVPacketSideDataType::MATROSKA_BLOCKADDITIONAL;

/// The format that has the planes of `pixel`, and one of alpha.
pub(crate) fn format_with_alpha(pixel: PixelFormat) -> Result<ff::AVPixelFormat> {
    let name = c_string(pixel.name_with_alpha())?;
    // SAFETY: the name is terminated.
    match unsafe { ff::av_get_pix_fmt(name.as_ptr()) } {
        ff::AVPixelFormat::NONE => Err(Error::new(format!("FFmpeg has no {pixel} with alpha"))),
        format => Ok(format),
    }
}

/// Reads the transparency of a frame in system memory, row by row and at 16 bits.
struct AlphaRows {
    frame: Frame,
    format: &'static ff::AVPixFmtDescriptor,
    /// The opacity of each value that the frame's last component can have.
    opacities: Vec<u16>,
}

impl AlphaRows {
    /// The frame's alpha, or `None` if it has none.
    fn of(frame: &Frame) -> Result<Option<Self>> {
        let is_readable = !frame.is_surface() && (frame.has_alpha() || frame.has_clear_palette());
        let is_readable = is_readable && !frame.has_padding_for_alpha();
        let format = pixel_format::describe(frame.sample_format());
        let Some(format) = format.filter(|_| is_readable) else { return Ok(None) };

        let depth = format.comp[usize::from(format.nb_components) - 1].depth;
        if depth > 16 || pixel_format::has_flag(format, ff::AV_PIX_FMT_FLAG_FLOAT) {
            let whole = Reformatter::default().repack(frame, ff::AVPixelFormat::GBRAP16LE)?;
            return Self::of(&whole);
        }

        // Repeating the bits keeps opaque opaque, and loses none.
        let widened = |value: u32| {
            let shifts = (0..16).step_by(depth as usize);
            shifts.fold(0, |wide, down| wide | (value << (16 - depth) >> down) as u16)
        };
        let opacities = match frame.palette() {
            Some(palette) => palette.iter().map(|colour| widened(colour >> 24)).collect(),
            None => (0..1 << depth).map(widened).collect(),
        };
        Ok(Some(Self { frame: frame.share()?, format, opacities }))
    }

    fn read(&self, y: usize, row: &mut [u16]) {
        let raw = self.frame.raw();
        let size = self.frame.size();
        assert!(y < size.height as usize && row.len() == size.width as usize);
        let mut planes = raw.data.map(<*mut u8>::cast_const);
        // SAFETY: the frame is in system memory, has this format, and has such a row.
        unsafe {
            ff::av_read_image_line2(
                row.as_mut_ptr().cast(),
                planes.as_mut_ptr().cast(),
                raw.linesize.as_ptr().cast(),
                self.format,
                0,
                y as i32,
                i32::from(self.format.nb_components) - 1,
                row.len() as i32,
                0,
                size_of::<u16>() as i32,
            );
        }
        for value in row {
            *value = self.opacities[usize::from(*value)];
        }
    }
}

impl Frame {
    /// The frame's transparency, as a frame of [`PictureFormat::alpha`]. A frame that has none is opaque.
    pub fn alpha(&self) -> Result<Self> {
        if let Some(alpha) = self.foreign.as_ref().and_then(|foreign| foreign.alpha.as_ref()) {
            return alpha.share();
        }
        let size = self.size();
        let pixel = pixel_format::to_ffmpeg(PictureFormat::alpha(size).pixel)?;
        let mut alpha = Self::zeroed(size, pixel)?;
        let source = AlphaRows::of(self)?;
        for y in 0..size.height as usize {
            // SAFETY: the frame is new, and its first plane has 16-bit samples.
            let row = unsafe { alpha.row_mut(0, y, size.width as usize) };
            match &source {
                Some(source) => source.read(y, row),
                None => row.fill(OPAQUE),
            }
        }
        Ok(alpha)
    }

    /// Whether it has a palette in which some colours are opaque and some are not.
    pub fn has_clear_palette(&self) -> bool {
        let Some(mut palette) = self.palette() else { return false };
        // Decoders leave the unused end of a palette zero. One such entry alone is clear black.
        let used = palette.iter().rposition(|&colour| colour != 0).map_or(0, |last| last + 1);
        if used + 1 < palette.len() {
            palette = &palette[..used];
        }
        palette.iter().any(|colour| colour >> 24 > 0)
            && palette.iter().any(|colour| colour >> 24 < 0xff)
    }

    /// For a frame of BGRA whose fourth bytes may be mere padding: takes it for opaque if all those are zero
    /// under a picture that is not black.
    pub(crate) fn disregard_padding(&mut self) -> Result<()> {
        let raw = self.raw_mut();
        if raw.format != ff::AVPixelFormat::BGRA.0 {
            return Ok(());
        }
        // SAFETY: a frame of this format is in system memory, with four bytes for each pixel. Rows may run upwards.
        let mut bytes = (0..raw.height as isize).flat_map(|y| unsafe {
            compat::array(raw.data[0].offset(y * raw.linesize[0] as isize), 4 * raw.width as usize)
        });
        if bytes.clone().skip(3).step_by(4).all(|&byte| byte == 0) && bytes.any(|&byte| byte > 0) {
            // SAFETY: both strings are copied.
            call("marking a frame", || unsafe {
                ff::av_dict_set(&mut raw.metadata, PADDING_MARK.as_ptr(), c"1".as_ptr(), 0)
            })?;
        }
        Ok(())
    }

    fn has_padding_for_alpha(&self) -> bool {
        // SAFETY: the dictionary is null or live.
        unsafe {
            !ff::av_dict_get(self.raw().metadata, PADDING_MARK.as_ptr(), ptr::null(), 0).is_null()
        }
    }

    /// The palette's colours, each with the opacity in its highest byte.
    fn palette(&self) -> Option<&[u32]> {
        // SAFETY: the second plane of this format is 256 aligned words.
        (self.sample_format() == ff::AVPixelFormat::PAL8)
            .then(|| unsafe { compat::array(self.raw().data[1].cast(), 256) })
    }

    /// Darkens this planar copy of `source` as far as that is transparent.
    ///
    /// # Safety
    /// The pixels must be this frame's alone, and in system memory.
    pub(crate) unsafe fn lay_over_black(&mut self, source: &Self, range: Range) -> Result<()> {
        let Some(alpha) = AlphaRows::of(source)? else { return Ok(()) };
        let pixel =
            self.pixel().filter(|pixel| !pixel.is_interleaved() && self.size() == source.size());
        let pixel = pixel.ok_or_else(|| Error::new("a frame does not fit its alpha"))?;
        let black = if range == Range::Full { 0 } else { 16 << (pixel.depth - 8) };
        let grey = 1 << (pixel.depth - 1);

        let width = self.size().width as usize;
        let height = self.size().height as usize;
        let step = subsampling(pixel.chroma);
        let across = step.width as usize;
        let down = step.height as usize;
        let mut rows = vec![vec![0; width]; down];
        let mut shared = Vec::new();
        for top in (0..height).step_by(down) {
            let rows = &mut rows[..down.min(height - top)];
            for (y, row) in (top..).zip(rows.iter_mut()) {
                alpha.read(y, row);
            }
            if rows.iter().flatten().all(|&opacity| opacity == OPAQUE) {
                continue;
            }

            shared.clear();
            shared.extend((0..width).step_by(across).map(|left| {
                let block = rows.iter().flat_map(|row| &row[left..width.min(left + across)]);
                let sum: usize = block.clone().map(|&opacity| usize::from(opacity)).sum();
                (sum / block.count()) as u16
            }));
            // SAFETY: the caller's contract. These rows of the three planes have so many samples.
            unsafe {
                for (y, row) in (top..).zip(rows.iter()) {
                    self.fade_row(pixel, 0, y, row, black);
                }
                self.fade_row(pixel, 1, top / down, &shared, grey);
                self.fade_row(pixel, 2, top / down, &shared, grey);
            }
        }
        Ok(())
    }

    /// Moves each sample of a row towards `level`, as far as it is transparent.
    ///
    /// # Safety
    /// As for [`row_mut`](Self::row_mut), with a sample of `pixel` for each opacity.
    unsafe fn fade_row(
        &mut self,
        pixel: PixelFormat,
        plane: usize,
        y: usize,
        opacities: &[u16],
        level: u32,
    ) {
        let fade = |sample: u32, opacity: u16| {
            let kept = u32::from(opacity);
            let whole = u32::from(OPAQUE);
            (sample * kept + level * (whole - kept) + whole / 2) / whole
        };
        if pixel.sample_bytes() == 1 {
            // SAFETY: the caller's contract.
            let row: &mut [u8] = unsafe { self.row_mut(plane, y, opacities.len()) };
            for (sample, &opacity) in row.iter_mut().zip(opacities) {
                *sample = fade((*sample).into(), opacity) as u8;
            }
        } else {
            // SAFETY: the caller's contract.
            let row: &mut [u16] = unsafe { self.row_mut(plane, y, opacities.len()) };
            for (sample, &opacity) in row.iter_mut().zip(opacities) {
                *sample = fade((*sample).into(), opacity) as u16;
            }
        }
    }

    /// This planar frame and its `alpha` as one of `format`.
    pub(crate) fn with_alpha(&self, alpha: &Self, format: ff::AVPixelFormat) -> Result<Self> {
        let misfit = || Error::new("a frame does not fit its alpha");
        let size = self.size();
        let pixel = self.pixel().filter(|pixel| !pixel.is_interleaved()).ok_or_else(misfit)?;
        if alpha.size() != size || format != format_with_alpha(pixel)? {
            return Err(misfit());
        }
        let (colours, alpha) = self.planes().zip(alpha.planes()).ok_or_else(misfit)?;

        let mut both = Self::zeroed(size, format)?;
        for (index, plane) in colours.into_iter().enumerate() {
            for (y, row) in plane.rows().enumerate() {
                // SAFETY: the frame is new, and its first three planes are like this frame's.
                unsafe { both.row_mut(index, y, row.len()) }.copy_from_slice(row);
            }
        }
        let bytes = pixel.sample_bytes();
        let shift = 16 - pixel.depth;
        for (y, row) in alpha[0].rows().enumerate() {
            // SAFETY: the frame is new, and its fourth plane has a sample for each pixel.
            let samples: &mut [u8] = unsafe { both.row_mut(3, y, size.width as usize * bytes) };
            for (to, &from) in samples.chunks_exact_mut(bytes).zip(row.as_chunks().0) {
                to.copy_from_slice(&(u16::from_le_bytes(from) >> shift).to_le_bytes()[..bytes]);
            }
        }
        Ok(both)
    }

    /// # Safety
    /// The pixels must be this frame's alone, and the plane must have the row, with `length` numbers of this type.
    pub(crate) unsafe fn row_mut<T>(&mut self, plane: usize, y: usize, length: usize) -> &mut [T] {
        let raw = self.raw_mut();
        // SAFETY: the caller's contract.
        unsafe {
            let start = raw.data[plane].add(y * raw.linesize[plane] as usize);
            std::slice::from_raw_parts_mut(start.cast(), length)
        }
    }
}

impl Packet {
    /// The coded transparency that goes beside a frame of VP8 or VP9; empty if there is none.
    pub fn coded_alpha(&self) -> &[u8] {
        self.side_data(CODED_ALPHA)
    }

    /// The packet with the [`coded_alpha`](Self::coded_alpha) that it had.
    pub fn with_coded_alpha(mut self, alpha: &[u8]) -> Result<Self> {
        if !alpha.is_empty() {
            self.set_side_data(CODED_ALPHA, alpha)?;
        }
        Ok(self)
    }
}
