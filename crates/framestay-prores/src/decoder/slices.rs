//! A picture's header, its table of slices, and their headers.

use super::BadFrame;
use crate::format::{ENTRY_BYTES, Slice};
use framestay_core::size::Size;
use std::ops::Range;

const SHORTEST_PICTURE_HEADER: usize = 8;
const COARSEST_QUANTISER: u8 = 224;

const CUT_OFF: BadFrame = BadFrame("ends within a picture");

/// A slice whose header has been read.
pub struct CodedSlice {
    /// The slice's place in its picture.
    pub place: Slice,
    /// The row of the frame that the slice begins on.
    pub first_row: u32,
    /// What the frame's weights are multiplied by.
    pub scale: u32,
    /// The bytes of the frame at which Y', Cb, Cr and alpha begin, and at which alpha ends.
    pub bounds: [u32; 5],
    /// Whether the header makes no sense. Every component is then empty.
    pub is_damaged: bool,
}

impl CodedSlice {
    /// The bytes of the frame that code Y', Cb, Cr or alpha.
    pub fn component(&self, index: usize) -> Range<usize> {
        self.bounds[index] as usize..self.bounds[index + 1] as usize
    }
}

/// A progressive frame, or one field.
pub struct Picture {
    pub frame_size: Size,
    /// The row of the frame that the picture begins on.
    pub first_row: u32,
    /// How far apart two of the picture's rows are in the frame.
    pub row_step: u32,
    pub has_alpha: bool,
}

impl Picture {
    /// Adds the slices of the picture at the byte `start` of a `frame`, and returns the byte after the picture.
    pub fn read_slices(
        &self,
        frame: &[u8],
        start: usize,
        slices: &mut Vec<CodedSlice>,
    ) -> Result<usize, BadFrame> {
        let header: &[u8; SHORTEST_PICTURE_HEADER] = frame[start..].first_chunk().ok_or(CUT_OFF)?;
        let header_bytes = usize::from(header[0] >> 3);
        let picture_bytes = u32::from_be_bytes([header[1], header[2], header[3], header[4]]);
        let stated_slices = usize::from(u16::from_be_bytes([header[5], header[6]]));
        let widest = 1 << (header[7] >> 4 & 3);
        if header_bytes < SHORTEST_PICTURE_HEADER {
            return Err(BadFrame("has a damaged picture header"));
        }
        let picture = frame[start..].get(..picture_bytes as usize).ok_or(CUT_OFF)?;

        let across = self.frame_size.width.div_ceil(16);
        let entries = self.entries(Slice::row(0, across, widest).count(), stated_slices);
        let table_end = header_bytes + entries * ENTRY_BYTES as usize;
        let table = picture.get(header_bytes..table_end).ok_or(CUT_OFF)?;

        let end = start + picture.len();
        let rows = 0..self.macroblocks_down(self.first_row);
        let places = rows.flat_map(|top| Slice::row(top, across, widest));
        let mut slice_start = start + table_end;
        for (place, &entry) in places.zip(table.as_chunks().0) {
            let slice_end = slice_start + usize::from(u16::from_be_bytes(entry));
            if slice_end > end {
                return Err(CUT_OFF);
            }
            slices.push(self.slice(place, frame, slice_start..slice_end));
            slice_start = slice_end;
        }
        Ok(end)
    }

    /// The rows of macroblocks in a picture that begins on this row of the frame.
    fn macroblocks_down(&self, first_row: u32) -> u32 {
        (self.frame_size.height - first_row).div_ceil(16 * self.row_step)
    }

    /// The length of the table of slices. Where the bottom field needs a row of macroblocks fewer than the top one,
    /// some encoders give it that row all the same, which only the `stated` number of slices shows.
    fn entries(&self, slices_across: usize, stated: usize) -> usize {
        let of_top_field = slices_across * self.macroblocks_down(0) as usize;
        if stated == of_top_field {
            return stated;
        }
        slices_across * self.macroblocks_down(self.first_row) as usize
    }

    fn slice(&self, place: Slice, frame: &[u8], bytes: Range<usize>) -> CodedSlice {
        let first_row = self.first_row + place.top * 16 * self.row_step;
        match self.slice_header(&frame[bytes.clone()]) {
            Some((scale, bounds)) => {
                let bounds = bounds.map(|bound| bytes.start as u32 + bound);
                CodedSlice { place, first_row, scale, bounds, is_damaged: false }
            }
            None => CodedSlice { place, first_row, scale: 1, bounds: [0; 5], is_damaged: true },
        }
    }

    /// The scale of a `slice`, and the bounds of its components from its start. The header states the size of every
    /// component but the last.
    fn slice_header(&self, slice: &[u8]) -> Option<(u32, [u32; 5])> {
        let header = slice.get(..usize::from(*slice.first()? >> 3))?;
        let stated_sizes = if self.has_alpha { 3 } else { 2 };
        let sizes = header.get(2..2 + 2 * stated_sizes)?;

        let mut bounds = [slice.len() as u32; 5];
        bounds[0] = header.len() as u32;
        for (index, &size) in sizes.as_chunks().0.iter().enumerate() {
            bounds[index + 1] = bounds[index] + u32::from(u16::from_be_bytes(size));
        }
        let has_luma = bounds[1] > bounds[0];
        if !has_luma || !bounds.is_sorted() {
            return None;
        }

        let scale = match header[1] {
            index @ 1..=128 => u32::from(index),
            index @ 129..=COARSEST_QUANTISER => 128 + 4 * u32::from(index - 128),
            _ => return None,
        };
        Some((scale, bounds))
    }
}
