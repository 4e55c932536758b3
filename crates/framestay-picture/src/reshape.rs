//! Making HDR10 of Dolby Vision profile 5: the numbers that `gpu/reshape.wgsl` and the CPU route read.
//!
//! Each pixel gets its own chroma, by linear interpolation, and then goes through its frame's [`Reshaping`]. The result
//! is a frame of 16-bit 4:4:4. Both ways through PQ are tables, since a GPU's powers are too coarse for the matrix
//! between them, whose terms nearly cancel in pure colours.

use framestay_core::color::reshaping::{HIGHEST_ORDER, MOST_PIECES, Piece, Reshaping, TERMS};
use framestay_core::color::transfer::{nits_to_pq, pq_to_nits};
use framestay_core::color::{Nits, rgb_to_samples};
use framestay_core::dynamic_hdr::DynamicHdr;
use framestay_core::pixel::{PictureFormat, subsampling};
use framestay_core::render_params::RenderParams;
use glam::{DAffine3, DMat4};
use std::sync::LazyLock;

/// The steps of each table, from 0 to 1.
pub(crate) const PQ_STEPS: usize = 4096;

/// A function from 0 to 1, with its last value once more, so that each place has a next one.
pub(crate) type PqTable = [f32; PQ_STEPS + 2];

/// The light of a PQ signal as a share of PQ's limit, and the signal of such light by its fourth root.
pub(crate) static PQ_TABLES: LazyLock<[PqTable; 2]> = LazyLock::new(|| {
    let table = |function: fn(f64) -> f64| {
        std::array::from_fn(|step| function(step as f64 / PQ_STEPS as f64) as f32)
    };
    [
        table(|signal| pq_to_nits(signal) / Nits::PQ_LIMIT.0),
        table(|root| nits_to_pq(root.powi(4) * Nits::PQ_LIMIT.0)),
    ]
});

/// A frame's reshaping. One that has none is still in profile 5's colour space.
pub(crate) fn reshaping_of(metadata: &DynamicHdr) -> &Reshaping {
    static USUAL: LazyLock<Reshaping> = LazyLock::new(Reshaping::default);
    metadata.reshaping.as_deref().unwrap_or(&USUAL)
}

/// For each result, what the three inputs and 1 are multiplied by.
pub(crate) type Rows = [[f32; 4]; 3];

fn rows(map: DAffine3) -> Rows {
    let matrix = DMat4::from(map);
    [0, 1, 2].map(|row| matrix.row(row).as_vec4().into())
}

/// What is the same for all frames of a format.
#[derive(Clone, Copy)]
pub(crate) struct Reshaper {
    pub source: PictureFormat,
    pub result: PictureFormat,
    /// Pixel `x` lies at `x * chroma_step + chroma_start` among the chroma samples, across and down.
    pub chroma_step: [f32; 2],
    pub chroma_start: [f32; 2],
    /// From a sample value to the curves' input.
    pub gain: f32,
    /// From R'G'B' to the result's sample values.
    pub to_samples: Rows,
}

impl Reshaper {
    /// `None` unless the frames are reshaped.
    pub fn new(params: &RenderParams) -> Option<Self> {
        let source = params.source;
        let result = params.reshaped();
        let shared = subsampling(source.pixel.chroma);
        let chroma_step = [shared.width, shared.height].map(|pixels| 1.0 / pixels as f32);
        let position = source.color.chroma_location.position();
        params.reshapes.then(|| Self {
            source,
            result,
            chroma_step,
            chroma_start: [0, 1].map(|axis| position[axis] as f32 * (chroma_step[axis] - 1.0)),
            gain: 1.0 / (source.pixel.max_value() + 1) as f32,
            to_samples: rows(rgb_to_samples(result.color, result.pixel.depth)),
        })
    }

    /// The two chroma samples around a `pixel` along an `axis`, and the share of the second.
    pub fn chroma_around(&self, axis: usize, pixel: usize) -> ([usize; 2], f32) {
        let size = self.source.pixel.chroma_size(self.source.size);
        let last = [size.width, size.height][axis] as usize - 1;
        let place = (pixel as f32 * self.chroma_step[axis] + self.chroma_start[axis]).max(0.0);
        ([place as usize, last.min(place as usize + 1)], place.fract())
    }
}

/// `Piece` in `reshape.wgsl`.
#[derive(Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct FlatPiece {
    /// The lowest input that the piece is for.
    pub start: f32,
    /// The order of the piece's regression, or 0 for a polynomial, whose two factors come first.
    pub order: u32,
    pub constant: f32,
    pub factors: [[f32; TERMS]; HIGHEST_ORDER],
}

/// `Curve` in `reshape.wgsl`.
#[derive(Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct FlatCurve {
    pub low: f32,
    pub high: f32,
    pub count: u32,
    padding: u32,
    pub pieces: [FlatPiece; MOST_PIECES],
}

/// One frame's reshaping: `Reshaping` in `reshape.wgsl`.
#[derive(Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct FlatReshaping {
    pub to_signals: Rows,
    pub to_rgb: Rows,
    pub curves: [FlatCurve; 3],
}

impl FlatPiece {
    fn new(piece: &Piece, start: f64) -> Self {
        let mut flat = Self { start: start as f32, ..Self::default() };
        match piece {
            &Piece::Polynomial([constant, linear, square]) => {
                flat.constant = constant as f32;
                flat.factors[0][..2].copy_from_slice(&[linear as f32, square as f32]);
            }
            Piece::Mmr { constant, orders } => {
                flat.order = orders.len() as u32;
                flat.constant = *constant as f32;
                for (flat, factors) in flat.factors.iter_mut().zip(orders) {
                    *flat = factors.map(|factor| factor as f32);
                }
            }
        }
        flat
    }
}

impl FlatReshaping {
    pub fn new(reshaping: &Reshaping) -> Self {
        let curves = reshaping.curves.each_ref().map(|curve| {
            let [low, high] = curve.domain().map(|pivot| pivot as f32);
            let count = curve.pieces.len() as u32;
            let mut flat = FlatCurve { low, high, count, ..FlatCurve::default() };
            for (index, piece) in curve.pieces.iter().enumerate() {
                flat.pieces[index] = FlatPiece::new(piece, curve.pivots[index]);
            }
            flat
        });
        let from_black = DAffine3::from_translation(-reshaping.black);
        Self {
            to_signals: rows(DAffine3::from_mat3(reshaping.to_signals) * from_black),
            to_rgb: rows(DAffine3::from_mat3(reshaping.to_rgb)),
            curves,
        }
    }
}
