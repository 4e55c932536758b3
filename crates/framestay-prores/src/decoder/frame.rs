//! A frame's header, and the pictures that follow it.

use super::BadFrame;
use super::slices::{CodedSlice, Picture};
use crate::transform::{FIELD_SCAN, SCAN};
use framestay_core::fields::FieldOrder;
use framestay_core::pixel::Chroma;
use framestay_core::size::Size;

/// The frame's size and its mark come before its header.
const HEADER_START: usize = 8;
/// The length of the header up to its matrices.
const FIXED_HEADER_BYTES: usize = 20;
const NEWEST_VERSION: u8 = 1;
/// The weights of a frame that brings none.
const DEFAULT_WEIGHTS: [u8; 64] = [4; 64];

const CUT_OFF: BadFrame = BadFrame("ends within its header");

/// A frame whose headers have been read. All its slices lie within its bytes.
pub struct CodedFrame<'a> {
    /// The size of the whole frame, with both its fields if it has two.
    pub size: Size,
    /// 4:2:2 or 4:4:4.
    pub chroma: Chroma,
    /// The order of the frame's fields, if it is interlaced.
    pub fields: Option<FieldOrder>,
    /// The codes of the primaries, the transfer and the matrix, as in ITU-T H.273.
    pub color_codes: [u8; 3],
    /// The bits of a value of alpha, 8 or 16, if the frame has transparency.
    pub alpha_bits: Option<u32>,
    pub(super) bytes: &'a [u8],
    /// The weights of luma and of chroma, in the order of a block's rows.
    pub(super) weights: [[u8; 64]; 2],
    /// The slices of the frame, or of one field and then the other. They cover each macroblock once.
    pub(super) slices: Vec<CodedSlice>,
}

impl<'a> CodedFrame<'a> {
    /// Reads the headers of the frame that a packet's `bytes` hold.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, BadFrame> {
        if bytes.get(4..HEADER_START) != Some(b"icpf") {
            return Err(BadFrame("lacks its mark"));
        }
        // Kernels count bits in 32 bits.
        if bytes.len() > (u32::MAX / 16) as usize {
            return Err(BadFrame("is longer than any picture needs"));
        }
        let rest = &bytes[HEADER_START..];
        let header_bytes = u16::from_be_bytes(*rest.first_chunk().ok_or(CUT_OFF)?);
        let header = rest.get(..usize::from(header_bytes)).ok_or(CUT_OFF)?;

        let mut frame = Self::of_header(bytes, header)?;
        let mut start = HEADER_START + header.len();
        for picture in frame.pictures() {
            start = picture.read_slices(bytes, start, &mut frame.slices)?;
        }
        Ok(frame)
    }

    fn of_header(bytes: &'a [u8], header: &[u8]) -> Result<Self, BadFrame> {
        let (fixed, matrices) = header.split_first_chunk::<FIXED_HEADER_BYTES>().ok_or(CUT_OFF)?;
        if fixed[3] > NEWEST_VERSION {
            return Err(BadFrame("is of an unknown version"));
        }

        let side = |at: usize| u32::from(u16::from_be_bytes([fixed[at], fixed[at + 1]]));
        let size = Size::new(side(8), side(10));
        if size.area() == 0 || size.within_limits().is_err() {
            return Err(BadFrame("has an impossible size"));
        }
        let chroma = match fixed[12] >> 6 {
            2 => Chroma::Yuv422,
            3 => Chroma::Yuv444,
            _ => return Err(BadFrame("has an unknown chroma format")),
        };
        let fields = match fixed[12] >> 2 & 3 {
            0 => None,
            1 => Some(FieldOrder::TopFirst),
            2 => Some(FieldOrder::BottomFirst),
            _ => return Err(BadFrame("has an unknown kind of interlacing")),
        };
        let alpha_bits = match fixed[17] & 0xf {
            0 => None,
            1 => Some(8),
            2 => Some(16),
            _ => return Err(BadFrame("has an unknown kind of alpha")),
        };

        Ok(Self {
            size,
            chroma,
            fields,
            color_codes: [fixed[14], fixed[15], fixed[16]],
            alpha_bits,
            bytes,
            weights: weights(fixed[19], matrices)?,
            slices: Vec::new(),
        })
    }

    /// The frame's one picture, or its two fields in the order in which they are coded.
    fn pictures(&self) -> Vec<Picture> {
        let first_rows: &[u32] = match self.fields {
            None => &[0],
            Some(FieldOrder::TopFirst) => &[0, 1],
            Some(FieldOrder::BottomFirst) => &[1, 0],
        };
        let picture = |&first_row| Picture {
            frame_size: self.size,
            first_row,
            row_step: self.row_step(),
            has_alpha: self.alpha_bits.is_some(),
        };
        first_rows.iter().map(picture).collect()
    }

    /// How far apart two rows of one picture are in the frame.
    pub(super) fn row_step(&self) -> u32 {
        if self.fields.is_some() { 2 } else { 1 }
    }

    /// The place in its block, row by row, of each coefficient in turn.
    pub(super) fn scan(&self) -> &'static [u8; 64] {
        if self.fields.is_some() { &FIELD_SCAN } else { &SCAN }
    }

    /// The blocks of 8 by 8 samples that a macroblock has of Y', Cb or Cr.
    pub(super) fn blocks_per_macroblock(&self, component: usize) -> u32 {
        if component == 0 || self.chroma == Chroma::Yuv444 { 4 } else { 2 }
    }

    /// Whether the header of any slice is damaged.
    pub(super) fn has_damaged_slice(&self) -> bool {
        self.slices.iter().any(|slice| slice.is_damaged)
    }
}

/// The weights of luma and of chroma. The header's `flags` say which of them are among its `matrices`.
fn weights(flags: u8, mut matrices: &[u8]) -> Result<[[u8; 64]; 2], BadFrame> {
    const HAS_LUMA: u8 = 0b10;
    const HAS_CHROMA: u8 = 0b01;

    let mut luma = &DEFAULT_WEIGHTS;
    if flags & HAS_LUMA != 0 {
        (luma, matrices) = matrices.split_first_chunk().ok_or(CUT_OFF)?;
    }
    let mut chroma = luma;
    if flags & HAS_CHROMA != 0 {
        chroma = matrices.first_chunk().ok_or(CUT_OFF)?;
    }
    Ok([*luma, *chroma])
}
