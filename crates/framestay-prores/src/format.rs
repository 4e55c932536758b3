//! What all frames of a track have in common: their slices, their size and their headers.

use crate::quantisers;
use framestay_core::layout::FrameLayout;
use framestay_core::pixel::{Chroma, PictureFormat};
use framestay_core::profile::{Profile, ProfileInfo, usual_tags};

/// A slice is this many macroblocks wide, or a smaller power of two at the end of a row.
const WIDEST_SLICE: u32 = 8;

/// The frame's size and mark, its header with both matrices, and the picture's header.
pub(crate) const HEADER_BYTES: usize = 8 + FRAME_HEADER_BYTES + 8;
const FRAME_HEADER_BYTES: usize = 20 + 2 * 64;
/// Where the picture begins, whose size counts from there and stands in its next four bytes.
pub(crate) const PICTURE_START: usize = 8 + FRAME_HEADER_BYTES;

/// A slice's entry in the table of sizes.
pub(crate) const ENTRY_BYTES: u32 = 2;
/// More than a block's mean takes at the last qscale.
const MEAN_BYTES: u32 = 2;
/// A value of alpha that differs from the last in full, and the run of one before it.
const MOST_ALPHA_BITS: u32 = 18;

/// The frames of one track.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// The pictures, which have the profile's samples in three planes.
    pub picture: PictureFormat,
    /// One of ProRes's profiles.
    pub profile_info: ProfileInfo,
    /// Whether each picture comes with its transparency, as the first plane of a frame of
    /// [`PictureFormat::alpha`].
    pub alpha: bool,
}

/// A slice's place, in macroblocks.
#[derive(Clone, Copy)]
pub(crate) struct Slice {
    pub left: u32,
    pub top: u32,
    pub width: u32,
}

impl Slice {
    /// The slices of the row at `top`, which has so many macroblocks `across`. `widest` is a power of two.
    pub fn row(top: u32, across: u32, widest: u32) -> impl Iterator<Item = Self> {
        let from = move |left: u32| {
            let width = (across - left).min(widest).checked_ilog2()?;
            Some(Self { left, top, width: 1 << width })
        };
        std::iter::successors(from(0), move |slice| from(slice.left + slice.width))
    }

    /// The column and the row, in blocks, of the block that has this `index` in its slice. In a macroblock, luma goes
    /// row by row and chroma column by column.
    pub fn place_of_block(component: usize, index: u32) -> (u32, u32) {
        match component {
            0 => (index / 4 * 2 + index % 2, index / 2 % 2),
            _ => (index / 2, index % 2),
        }
    }
}

impl Format {
    /// The four letters by which containers know it.
    pub fn tag(&self) -> [u8; 4] {
        *match self.profile_info.profile {
            Profile::Proxy => b"apco",
            Profile::Lt => b"apcs",
            Profile::Hq => b"apch",
            Profile::Prores4444 => b"ap4h",
            _ => b"apcn",
        }
    }

    /// The most bytes that a frame has, whatever its picture. It is a multiple of four.
    pub fn capacity(&self) -> usize {
        let most = |slice: Slice| {
            let blocks = (0..3).map(|component| self.blocks(slice, component)).sum::<u32>();
            let colour = self.share(slice).max(self.overhead() + blocks * MEAN_BYTES);
            colour + u32::from(self.alpha) * (slice.width * 256 * MOST_ALPHA_BITS / 8 + 2)
        };
        let row: u32 = self.row(0).map(most).sum();
        (HEADER_BYTES + row as usize * self.macroblocks()[1] as usize).next_multiple_of(4)
    }

    pub(crate) fn layout(&self) -> FrameLayout {
        FrameLayout::new(self.picture.size, self.picture.pixel)
    }

    /// Across and down.
    pub(crate) fn macroblocks(&self) -> [u32; 2] {
        [self.picture.size.width, self.picture.size.height].map(|side| side.div_ceil(16))
    }

    pub(crate) fn row(&self, top: u32) -> impl Iterator<Item = Slice> {
        Slice::row(top, self.macroblocks()[0], WIDEST_SLICE)
    }

    /// Slices across and down.
    pub(crate) fn slices(&self) -> [u32; 2] {
        [self.row(0).count() as u32, self.macroblocks()[1]]
    }

    pub(crate) fn has_full_chroma(&self) -> bool {
        self.picture.pixel.chroma == Chroma::Yuv444
    }

    /// The blocks of 8 by 8 samples that a slice has of Y', Cb or Cr.
    pub(crate) fn blocks(&self, slice: Slice, component: usize) -> u32 {
        slice.width * if component == 0 || self.has_full_chroma() { 4 } else { 2 }
    }

    /// The bytes of a slice's header, which states the size of every component but the last.
    pub(crate) fn slice_header_bytes(&self) -> u32 {
        if self.alpha { 8 } else { 6 }
    }

    /// The bytes that a slice takes beside its components.
    pub(crate) fn overhead(&self) -> u32 {
        ENTRY_BYTES + self.slice_header_bytes()
    }

    /// The bytes that the profile's rate gives a slice. Alpha is lossless, and comes on top.
    pub(crate) fn share(&self, slice: Slice) -> u32 {
        slice.width * self.profile_info.bits_per_macroblock(self.picture.size) / 8
    }

    /// How every frame begins, with zeros for its own size and its picture's.
    pub(crate) fn header(&self) -> Vec<u8> {
        let PictureFormat { size, color, .. } = self.picture;
        let [across, down] = self.slices();
        let is_full = self.has_full_chroma();
        let square_pixels = 1 << 4;
        let both_matrices = 0b11;
        let color = usual_tags(color.into()).resolve(size);
        let tags = [color.primaries.code(), color.transfer.code(), color.matrix.code()];
        let weights = quantisers::weights(self.profile_info.profile);

        let parts: [&[u8]; _] = [
            b"\0\0\0\0icpf",
            &(FRAME_HEADER_BYTES as u16).to_be_bytes(),
            // Version 0 knows only 4:2:2 without alpha.
            &[0, u8::from(is_full || self.alpha)],
            b"fsty",
            &(size.width as u16).to_be_bytes(),
            &(size.height as u16).to_be_bytes(),
            &[(2 + u8::from(is_full)) << 6, square_pixels],
            &tags.map(|code| code as u8),
            &[2 * u8::from(self.alpha), 0, both_matrices],
            weights,
            weights,
            &[8 << 3, 0, 0, 0, 0],
            // Decoders count the slices themselves, and a number that does not fit is written as zero.
            &u16::try_from(across * down).unwrap_or(0).to_be_bytes(),
            &[(WIDEST_SLICE.ilog2() as u8) << 4],
        ];
        parts.concat()
    }
}

/// The frame that a buffer begins with, if it holds one.
pub fn frame_in(buffer: &[u8]) -> Option<&[u8]> {
    let frame = buffer.get(..u32::from_be_bytes(*buffer.first_chunk()?) as usize)?;
    (frame.len() > HEADER_BYTES && frame[4..].starts_with(b"icpf")).then_some(frame)
}
