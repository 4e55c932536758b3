//! Where a picture's samples are in its frame, and the sizes of all that is worked out about it.

use crate::tuning::{BACKGROUND_BLUR, BLUR_REACH, CELL, FINEST, TILE};
use framestay_core::pixel::{PictureFormat, subsampling};
use framestay_core::size::Size;

/// The coarsest level has about so many samples on its longer side, and so follows motion of a tenth of that.
const COARSEST_SIDE: u32 = 40;

/// All rows of a frame, or those of one field. A field is treated as a picture of its own.
#[derive(Clone, Copy, Debug)]
pub struct Rows {
    pub first: u32,
    pub step: u32,
}

/// Luma, Cb or Cr of one picture.
#[derive(Clone, Copy, Debug)]
pub struct Component {
    pub plane: usize,
    /// The place of its first sample in a row, and the samples from one to the next.
    pub first: u32,
    pub step: u32,
    pub size: Size,
    /// The samples of luma, across and down, for each of its own.
    pub subsampling: Size,
}

/// One picture of a frame.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub format: PictureFormat,
    pub rows: Rows,
}

impl Geometry {
    pub fn of_frame(format: PictureFormat) -> Self {
        Self { format, rows: Rows { first: 0, step: 1 } }
    }

    /// The pictures in a frame of `format`. Each field needs a row of chroma.
    pub fn all(format: PictureFormat, has_fields: bool) -> Vec<Self> {
        if has_fields && format.pixel.chroma_size(format.size).height > 1 {
            [0, 1].map(|first| Self { format, rows: Rows { first, step: 2 } }).into()
        } else {
            vec![Self::of_frame(format)]
        }
    }

    pub fn components(self) -> [Component; 3] {
        let PictureFormat { size, pixel, .. } = self.format;
        let own = |size: Size| {
            Size::new(size.width, (size.height - self.rows.first).div_ceil(self.rows.step))
        };
        let luma = Component {
            plane: 0,
            first: 0,
            step: 1,
            size: own(size),
            subsampling: Size::new(1, 1),
        };
        let cb = Component {
            plane: 1,
            size: own(pixel.chroma_size(size)),
            subsampling: subsampling(pixel.chroma),
            ..luma
        };
        if pixel.is_interleaved() {
            [luma, Component { step: 2, ..cb }, Component { first: 1, step: 2, ..cb }]
        } else {
            [luma, cb, Component { plane: 2, ..cb }]
        }
    }

    /// The stored steps in one step of 8-bit video. All filters count in the latter.
    pub fn unit(self) -> f32 {
        (1 << (self.format.pixel.depth - 8)) as f32
    }

    /// The sizes of luma's pyramid, from the picture itself on. There are at least two.
    pub fn levels(self) -> Vec<Size> {
        let mut levels = vec![self.components()[0].size];
        while let Some(&last) = levels.last()
            && (levels.len() < 2 || last.width.max(last.height) > COARSEST_SIDE)
        {
            levels.push(Size::new(last.width.div_ceil(2), last.height.div_ceil(2)));
        }
        levels
    }
}

/// The cells across and down a level of this `size`.
pub fn cells(size: Size) -> Size {
    Size::new(size.width.div_ceil(CELL as u32), size.height.div_ceil(CELL as u32))
}

/// The deviations, in the cells of a `mask` across and down, of the blur of a `picture`'s background.
pub fn background_blur(picture: Size, mask: Size) -> [f32; 2] {
    let samples = BACKGROUND_BLUR * picture.width.max(picture.height) as f32;
    let in_cells =
        |cells: u32, side: u32| (samples * cells as f32 / side as f32).min(BLUR_REACH as f32 / 3.0);
    [in_cells(mask.width, picture.width), in_cells(mask.height, picture.height)]
}

/// The level of each pass of the search in a pyramid of so many `levels`, if each has `repeats` passes.
pub fn search_passes(levels: usize, repeats: usize) -> impl Iterator<Item = usize> {
    (FINEST as usize..levels).rev().flat_map(move |level| std::iter::repeat_n(level, repeats))
}

/// The tiles from each one whose noise is measured to the next, in a component of this `size`.
pub fn measuring_step(size: Size) -> u32 {
    const MEASURED_TILES: u64 = 1000;
    (size.area() / (TILE * TILE) as u64 / MEASURED_TILES).isqrt().max(1) as u32
}
