//! The numbers that the kernels and their reference decide by. All were tuned by BD-rate.

framestay_encoding::shared_with_kernels! {
    // Each macroblock's QP.

    /// A macroblock keeps the QP on its left unless it wants one further away than this, in 256ths.
    QP_HYSTERESIS = 300;

    // Motion, in eighths of a bit.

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
