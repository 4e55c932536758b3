//! The numbers that HEVC's kernels and their reference decide by. Those that name no source were tuned by BD-rate.

framestay_encoding::shared_with_kernels! {
    // The parameter sets.

    /// Chroma's QP less luma's, with any transfer but PQ.
    CHROMA_QP_OFFSET = -1;
    /// Chroma's QP less luma's in PQ, whose colours take a small part of chroma's range (ITU-T H-series Supplement 15).
    PQ_CHROMA_QP_OFFSET = -4;
    /// `pps_beta_offset_div2`.
    BETA_OFFSET = 2;
    /// `pps_tc_offset_div2`.
    TC_OFFSET = 0;
    /// `MaxNumMergeCand`.
    MERGE_CANDIDATES = 5;

    // Each unit's QP.

    /// How much finer a unit can be than its noisiest macroblock could be in H.264, whose limit on bits is lower.
    NOISE_ALLOWANCE = 6;

    // Motion, in eighths of a bit.

    /// What a bit is worth in searching and in choosing modes, in sixteenths of what it is in H.264.
    LAMBDA_SHARE = 17;
    /// The knee of the distortion in searching and in choosing modes, in sixteenths of H.264's.
    KNEE_SHARE = 12;
    /// A unit's best motion is refined if its error is worth more than this.
    REFINING_BITS = 800;
    /// A coding unit is not split unless the best motion for each of its squares would gain more than this.
    PROMISING_BITS = 200;
    /// What the search's four quadrants must gain on a whole macroblock.
    QUADRANTS_BITS = 16;
    /// Merging with the first candidate.
    MERGE_BITS = 20;
    /// What each later merge candidate adds to the price of merging.
    MERGE_STEP_BITS = 12;
    /// The flags of a coding unit that gives its own vectors.
    EXPLICIT_BITS = 56;
    /// Splitting a coding unit.
    SPLIT_BITS = 16;

    // Levels, in eighths of a bit.

    /// The squared error that an eighth of a bit is worth, where a quantiser's step is 64.
    LEVEL_LAMBDA = 56;
    /// The squared error that an eighth of a bit is worth in an intra block, where a quantiser's step is 64.
    INTRA_LEVEL_LAMBDA = 44;
    /// A coefficient of this size is likely to get a level. A block's *density* is how many it has, up to eight.
    LIKELY_SIZE = 44;
    /// A zero in an empty block.
    ZERO_BITS = 3;
    /// What each step of a block's density adds to the price of a zero, in quarters.
    ZERO_SLOPE = 1;
    /// A level of one in an empty block.
    ONE_BITS = 35;
    /// What each step of a block's density takes from the price of a one, in quarters.
    ONE_SLOPE = 8;
    /// What each doubling of a level adds.
    LEVEL_OCTAVE_BITS = 16;
    /// The flag of a block that has levels, before its transform's last.
    BLOCK_BITS = 10;
    /// The flag of a block that has no levels, before its transform's last.
    EMPTY_BLOCK_BITS = 3;
    /// Having any level in a transform, when the last level stands at the scan's first position.
    LAST_BITS = 8;
    /// What each doubling of the last level's position adds.
    LAST_OCTAVE_BITS = 7;
    /// What a new level of one adds, where it makes a hidden sign right.
    HIDING_ONE_BITS = 24;
    /// What raising an existing level by one adds, where that makes a hidden sign right.
    HIDING_STEP_BITS = 8;

    // The tree of a unit, in eighths of a bit.

    /// Splitting a transform.
    TRANSFORM_SPLIT_BITS = 24;
    /// Having any level in an inter coding unit.
    CODED_HEADER_BITS = 40;
    /// Smaller transforms are tried if a block's squared error is more than so many sixteenths of a squared step.
    LOUD_BLOCK = 200;
    /// Intra blocks are tried if any inter transform gains more than this.
    INTRA_WORTH_BITS = 200;
    /// The flags and the mode of an intra coding unit.
    INTRA_BITS = 56;
    /// The flags and the four modes of an intra coding unit that is predicted a block at a time.
    INTRA_4X4_BITS = 160;
    /// What an intra coding unit among inter ones adds to its own flags and to its neighbours' vectors.
    INTRA_PENALTY_BITS = 40;
    /// A further penalty for an intra coding unit of 16x16 among inter ones, which doubles with each halving. A turn
    /// takes as long as the unit that has the most intra blocks.
    SMALL_INTRA_BITS = 48;
    /// What decoded neighbours add to an intra cost that was found with the source's, in 256ths for each halving of the side.
    OPEN_LOOP_SHARE = 6;

    // Intra modes, in eighths of a bit.

    /// How often four intra modes are tried for a guess in a keyframe.
    KEYFRAME_GUESSES = 3;
    /// How often four intra modes are tried for a guess in a P or B picture.
    OTHER_GUESSES = 2;
    /// By how much the planar and flat modes are favoured, while the neighbours' modes are not known.
    SMOOTH_MODE_BITS = 16;
    /// The mode that the decoder expects most.
    FIRST_MODE_BITS = 14;
    /// The second or third of the three modes that the decoder expects.
    LIKELY_MODE_BITS = 24;
    /// An intra mode that the decoder does not expect.
    OTHER_MODE_BITS = 62;

    // SAO, in eighths of a bit.

    /// Having offsets in luma, or in chroma.
    OFFSETS_BITS = 100;
    /// What each step of an offset adds.
    OFFSET_STEP_BITS = 8;
}
