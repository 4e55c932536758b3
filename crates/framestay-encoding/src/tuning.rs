//! The numbers that the shared kernels and their reference decide by. Those that name no source were tuned by BD-rate.

use bytemuck::{Pod, Zeroable};
use framestay_core::color::Transfer;

/// Declares constants, and the same in WGSL.
#[macro_export]
macro_rules! shared_with_kernels {
    ($($(#[$detail:meta])* $name:ident = $value:literal;)+) => {
        $($(#[$detail])* pub const $name: i32 = $value;)+

        /// The constants, for the start of a kernel.
        pub const WGSL: &str = concat!($("const ", stringify!($name), " = ", $value, ";\n"),+);
    };
}

shared_with_kernels! {
    // The lookahead.

    /// What each sample of a thumbnail's vector adds to its squared error.
    COARSE_STEP_COST = 8;
    /// The SATD at half size that two bits of a vector are worth.
    LOOKAHEAD_LAMBDA = 12;
    /// What is added to an intra SATD at half size, so that flat areas still pass their worth on.
    INTRA_OVERHEAD = 18;
    /// What is added to an inter SATD at half size.
    INTER_OVERHEAD = 8;
    /// The most that a macroblock adds to its picture's complexity, so that the sum fits 32 bits.
    MOST_COMPLEXITY = 30000;

    // Each macroblock's QP.

    /// What is added to a macroblock's energy, so that flat ones get no finer QP than nearly flat ones.
    LEAST_ENERGY = 64;
    /// The logarithm of the energy at which a macroblock has its picture's QP, in 256ths.
    USUAL_ENERGY = 3693;
    /// How much the QP rises when the energy doubles, in 256ths.
    MASKING_STRENGTH = 266;
    /// Noise fits a macroblock's 3200 bits at three times its energy's logarithm, less this QP.
    NOISE_HEADROOM = 32;
    /// Intra coding is tried where the lookahead finds it to cost less than so many sixteenths of inter coding.
    INTRA_CHANCE = 24;

    // Where HDR shows bands. Luma is in eight bits.

    /// The logarithm of the energy below which a macroblock is smooth, in 256ths.
    SMOOTH_ENERGY = 2816;
    /// The luma below which it is dark.
    LAST_SHADOW = 64;
    /// The luma above which it is bright.
    FIRST_HIGHLIGHT = 117;

    // Motion, in eighths of a bit.

    /// One part of a vector that is as predicted.
    SAME_VECTOR_BITS = 5;
    /// One part that is a quarter of a pixel off.
    VECTOR_BITS = 24;
    /// What each doubling of that adds.
    VECTOR_OCTAVE_BITS = 14;
    /// What using both references adds to a partition.
    BOTH_LISTS_BITS = 8;
}

/// How much finer a macroblock is quantised where errors show more than they would in SDR, which the QP is made for.
/// All are in 256ths of a QP. `visibility` in `setup.wgsl`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Visibility {
    /// For each halving of its energy below [`SMOOTH_ENERGY`].
    pub smooth: i32,
    /// For each step of its luma below [`LAST_SHADOW`].
    pub shadow: i32,
    /// For each step of its luma above [`FIRST_HIGHLIGHT`].
    pub highlight: i32,
}

impl Visibility {
    /// The values for a `transfer` curve. Those for smooth and dark areas were chosen by looking at ramps and at dark
    /// scenes, and that for PQ's highlights is the slope of ITU-T H-series Supplement 15.
    pub fn of(transfer: Transfer) -> Self {
        match transfer {
            Transfer::Pq => Self { smooth: 256, shadow: 24, highlight: 15 },
            Transfer::Hlg => Self { smooth: 256, shadow: 12, highlight: 0 },
            _ => Self::default(),
        }
    }
}

/// What error and bits are weighed by at one QP. Costs are sixteen times a sum of squared errors.
#[derive(Clone, Copy)]
pub struct Weights {
    /// A Hadamard coefficient below this stays as error, and costs its square. One above it will be coded, and
    /// costs in proportion to its size.
    pub knee: u32,
    /// The cost of an eighth of a bit.
    pub lambda: u32,
}

impl Weights {
    /// The weights that suit the quantiser `qp`.
    pub fn at(qp: u8) -> Self {
        /// A coefficient is four times its share of the error, so this is three quarters of a step.
        const KNEE: f64 = 3.0;
        /// A bit is worth a tenth of a squared step.
        const LAMBDA: f64 = 16.0 * 0.1 / 8.0;
        let step = ((f64::from(qp) - 4.0) / 6.0).exp2();
        Self { knee: (step * KNEE).ceil() as u32, lambda: (step * step * LAMBDA).ceil() as u32 }
    }
}
