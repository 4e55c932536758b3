//! Where a frame's planes lie in memory, and borrowed views of them.

use crate::pixel::{PictureFormat, PixelFormat};
use crate::size::Size;

/// Rows of our own buffers start on a cache line, which also suits every vector width.
const ROW_ALIGNMENT: usize = 64;

/// What Direct3D 12 and wgpu demand of rows, and what every GPU takes in a linear image.
const TEXTURE_ROW_ALIGNMENT: usize = 256;

/// One plane's place in a buffer. All lengths are in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PlaneLayout {
    /// From the start of the buffer to the first row.
    pub offset: usize,
    /// The bytes from one row to the next.
    pub pitch: usize,
    /// The part of a row that holds samples.
    pub row_bytes: usize,
    /// The number of rows.
    pub rows: usize,
}

/// A whole frame in one linear buffer: luma, then chroma in one or two planes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FrameLayout {
    planes: Vec<PlaneLayout>,
}

impl PictureFormat {
    /// How a frame of this format lies in our own buffers.
    pub fn layout(self) -> FrameLayout {
        FrameLayout::new(self.size, self.pixel)
    }
}

impl FrameLayout {
    /// The layout that Framestay's own buffers use, on the host and on the GPU.
    pub fn new(size: Size, pixel: PixelFormat) -> Self {
        Self::with_chroma_size(size, pixel.chroma_size(size), pixel)
    }

    /// As [`new`](Self::new), where chroma does not follow from the format, as in 4:2:2 lying on its side.
    pub fn with_chroma_size(luma: Size, chroma: Size, pixel: PixelFormat) -> Self {
        let sizes = if pixel.is_interleaved() {
            vec![luma, Size::new(chroma.width * 2, chroma.height)]
        } else {
            vec![luma, chroma, chroma]
        };

        let mut offset = 0;
        let place = |size: Size| {
            let row_bytes = size.width as usize * pixel.sample_bytes();
            let pitch = row_bytes.next_multiple_of(ROW_ALIGNMENT);
            let plane = PlaneLayout { offset, pitch, row_bytes, rows: size.height as usize };
            offset += pitch * plane.rows;
            plane
        };
        Self { planes: sizes.into_iter().map(place).collect() }
    }

    /// So many bytes that are no picture, as one row.
    pub fn flat(bytes: usize) -> Self {
        Self { planes: vec![PlaneLayout { offset: 0, pitch: bytes, row_bytes: bytes, rows: 1 }] }
    }

    /// One plane of so many `rows`.
    pub fn rows(row_bytes: usize, rows: usize) -> Self {
        let pitch = row_bytes.next_multiple_of(ROW_ALIGNMENT);
        Self { planes: vec![PlaneLayout { offset: 0, pitch, row_bytes, rows }] }
    }

    /// The same planes as graphics APIs copy them to and from textures: with rows at multiples of 256 bytes, and with
    /// room for an even number of those.
    pub fn padded(&self) -> Self {
        let mut offset = 0;
        let place = |plane: &PlaneLayout| {
            let pitch = plane.row_bytes.next_multiple_of(TEXTURE_ROW_ALIGNMENT);
            let padded = PlaneLayout { offset, pitch, ..*plane };
            offset += pitch * plane.rows.next_multiple_of(2);
            padded
        };
        Self { planes: self.planes.iter().map(place).collect() }
    }

    /// The two or three planes.
    pub fn planes(&self) -> &[PlaneLayout] {
        &self.planes
    }

    /// The length of the buffer.
    pub fn bytes(&self) -> usize {
        self.planes.last().map_or(0, |last| last.offset + last.pitch * last.rows)
    }

    /// The bytes that hold samples, without row padding.
    pub fn pixel_bytes(&self) -> usize {
        self.planes.iter().map(|plane| plane.row_bytes * plane.rows).sum()
    }

    /// Whether `planes` have the rows of this layout, at whatever pitch.
    pub fn is_layout_of(&self, planes: &[Plane]) -> bool {
        let fits = |(plane, layout): (&Plane, &PlaneLayout)| {
            plane.row_bytes == layout.row_bytes
                && plane.pitch >= plane.row_bytes.max(1)
                && plane.data.len().checked_sub(plane.row_bytes).map(|rest| rest / plane.pitch + 1)
                    == Some(layout.rows)
        };
        planes.len() == self.planes.len() && planes.iter().zip(&self.planes).all(fits)
    }

    /// The planes of `buffer`, which must be at least [`bytes`](Self::bytes) long.
    pub fn view<'a>(&self, buffer: &'a [u8]) -> Vec<Plane<'a>> {
        let view = |plane: &PlaneLayout| Plane {
            data: &buffer[plane.offset..][..plane.pitch * plane.rows],
            pitch: plane.pitch,
            row_bytes: plane.row_bytes,
        };
        self.planes.iter().map(view).collect()
    }

    /// Whether two buffers of this layout differ at most in their padding.
    pub fn has_same_samples(&self, one: &[u8], other: &[u8]) -> bool {
        self.view(one)
            .into_iter()
            .zip(self.view(other))
            .all(|(one, other)| one.rows().eq(other.rows()))
    }

    /// The planes of `buffer`, for writing.
    pub fn view_mut<'a>(&self, mut buffer: &'a mut [u8]) -> Vec<PlaneMut<'a>> {
        let mut passed = 0;
        let view = |plane: &PlaneLayout| {
            let length = plane.pitch * plane.rows;
            let (data, rest) =
                std::mem::take(&mut buffer)[plane.offset - passed..].split_at_mut(length);
            buffer = rest;
            passed = plane.offset + length;
            PlaneMut { data, pitch: plane.pitch, row_bytes: plane.row_bytes }
        };
        self.planes.iter().map(view).collect()
    }
}

/// A plane in system memory.
#[derive(Clone, Copy)]
pub struct Plane<'a> {
    /// From the first row's first byte. The last row's padding may be missing.
    pub data: &'a [u8],
    /// Bytes from one row to the next.
    pub pitch: usize,
    /// The bytes of a row that hold samples.
    pub row_bytes: usize,
}

impl<'a> Plane<'a> {
    /// The samples of row `y`.
    #[inline]
    pub fn row(self, y: usize) -> &'a [u8] {
        &self.data[y * self.pitch..][..self.row_bytes]
    }

    /// The samples of each row, from the top.
    pub fn rows(self) -> impl Iterator<Item = &'a [u8]> {
        self.data.chunks(self.pitch).map(move |row| &row[..self.row_bytes])
    }
}

/// A plane in system memory, for writing.
pub struct PlaneMut<'a> {
    /// Whole rows, each with its padding.
    pub data: &'a mut [u8],
    /// Bytes from one row to the next.
    pub pitch: usize,
    /// The bytes of a row that hold samples.
    pub row_bytes: usize,
}

impl PlaneMut<'_> {
    /// The samples of each row, from the top.
    pub fn rows(&mut self) -> impl Iterator<Item = &mut [u8]> {
        let row_bytes = self.row_bytes;
        self.data.chunks_mut(self.pitch).map(move |row| &mut row[..row_bytes])
    }
}
