//! The numbers that the kernels and their reference decide by. All were tuned by BD-rate.

/// Declares the constants, and the same in WGSL.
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
    /// How much the QP falls when a macroblock's worth doubles, in sixteenths.
    TREE_STRENGTH = 32;
    /// A macroblock keeps the QP on its left unless it wants one further away than this, in 256ths.
    QP_HYSTERESIS = 300;

    // Motion, in eighths of a bit.

    /// One part of a vector that is as predicted.
    SAME_VECTOR_BITS = 5;
    /// One part that is a quarter of a pixel off.
    VECTOR_BITS = 24;
    /// What each doubling of that adds.
    VECTOR_OCTAVE_BITS = 14;
    /// What using both references adds to a partition.
    BOTH_LISTS_BITS = 8;
    /// The type of an undivided macroblock in a P picture, beyond that of a skipped one.
    P_WHOLE_BITS = 24;
    /// The type of one with two partitions in a P picture.
    P_HALVES_BITS = 44;
    /// The type of one with four partitions in a P picture.
    P_QUADRANTS_BITS = 56;
    /// The type of an undivided macroblock in a B picture, beyond that of a skipped one.
    B_WHOLE_BITS = 30;
    /// The type of one with two partitions in a B picture.
    B_HALVES_BITS = 66;
    /// The type of one with four partitions in a B picture.
    B_QUADRANTS_BITS = 120;

    // Levels, in eighths of a bit.

    /// The squared error that an eighth of a bit is worth, where a quantiser's step is 64.
    LEVEL_LAMBDA = 66;
    /// A zero before the last level of a quadrant.
    ZERO_BITS_8X8 = 3;
    /// A level of one in a quadrant.
    ONE_BITS_8X8 = 30;
    /// A quadrant's having levels.
    BLOCK_BITS_8X8 = 16;
    /// A zero before the last level of a block.
    ZERO_BITS_4X4 = 4;
    /// A level of one in a block.
    ONE_BITS_4X4 = 28;
    /// A block's having levels.
    BLOCK_BITS_4X4 = 16;
    /// A zero before the last of a chroma plane's DCs.
    ZERO_BITS_2X2 = 6;
    /// A level of one among a chroma plane's DCs.
    ONE_BITS_2X2 = 24;
    /// Having any level among a chroma plane's DCs.
    BLOCK_BITS_2X2 = 8;
    /// What each doubling of a level adds.
    LEVEL_OCTAVE_BITS = 16;
    /// Having levels in any of a quadrant's four blocks.
    QUADRANT_BITS = 20;
    /// Having levels beyond the DCs in a 16x16 intra macroblock.
    LUMA_AC_BITS = 48;
    /// Having levels beyond the DCs in chroma.
    CHROMA_AC_BITS = 24;
    /// Having any level in chroma.
    CHROMA_BITS = 12;
    /// By how much the 8x8 transform is favoured.
    LARGE_TRANSFORM_BITS = 16;
    /// Having any level in an inter macroblock.
    CODED_HEADER_BITS = 24;
    /// Having any level in a macroblock that could be skipped.
    UNSKIPPED_HEADER_BITS = 76;

    // Macroblocks that are not transformed at all, in sixteenths of a `knee`.

    /// The part of a Hadamard coefficient that hardly adds to any level.
    QUIET_COEFFICIENT = 16;
    /// A macroblock whose coefficients pass that by less than this in all gets no levels.
    QUIET_MACROBLOCK = 24;

    // Intra macroblocks, in eighths of a bit.

    /// Intra coding is tried where the lookahead finds it to cost less than so many sixteenths of inter coding.
    INTRA_CHANCE = 24;
    /// What an intra macroblock among inter ones adds to its own type and to its neighbours' vectors.
    INTRA_PENALTY_BITS = 24;
    /// The type, mode and QP of a 16x16 macroblock.
    INTRA_16X16_BITS = 56;
    /// The type, pattern and QP of a macroblock with four modes.
    INTRA_8X8_BITS = 48;
    /// The type, pattern and QP of a macroblock with sixteen modes.
    INTRA_4X4_BITS = 64;
    /// The mode that the decoder expects.
    PREDICTED_MODE_BITS = 8;
    /// A mode that the decoder does not expect.
    OTHER_MODE_BITS = 32;
    /// Chroma's DC mode.
    CHROMA_DC_MODE_BITS = 6;
    /// Any other mode of chroma.
    OTHER_CHROMA_MODE_BITS = 24;
    /// Sixteen modes are not tried where fewer already cost less than this.
    FEWEST_BITS_FOR_4X4 = 400;
    /// Sixteen modes are not tried where so many sixteenths of the cost of fewer are more than inter coding's.
    HOPELESS_SHARE = 13;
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
