//! CABAC's contexts: where those of each syntax element begin, and their first states (H.265, 9.3.2.2).

use framestay_encoding::picture::SliceType;

/// `sao_merge_left_flag` and `sao_merge_up_flag`.
pub const SAO_MERGE: usize = 0;
/// `sao_type_idx`.
pub const SAO_TYPE: usize = SAO_MERGE + 1;
/// `split_cu_flag`.
pub const SPLIT: usize = SAO_TYPE + 1;
/// `cu_skip_flag`.
pub const SKIP: usize = SPLIT + 3;
/// `pred_mode_flag`.
pub const IS_INTRA: usize = SKIP + 3;
/// `part_mode`.
pub const PART_MODE: usize = IS_INTRA + 1;
/// `prev_intra_luma_pred_flag`.
pub const LIKELY_MODE: usize = PART_MODE + 1;
/// `intra_chroma_pred_mode`.
pub const CHROMA_MODE: usize = LIKELY_MODE + 1;
/// `merge_flag`.
pub const MERGE: usize = CHROMA_MODE + 1;
/// `merge_idx`.
pub const MERGE_INDEX: usize = MERGE + 1;
/// `inter_pred_idc`.
pub const DIRECTION: usize = MERGE_INDEX + 1;
/// `abs_mvd_greater0_flag` and `abs_mvd_greater1_flag`.
pub const VECTOR_ABOVE: usize = DIRECTION + 5;
/// `mvp_l0_flag` and `mvp_l1_flag`.
pub const PREDICTION: usize = VECTOR_ABOVE + 2;
/// `rqt_root_cbf`.
pub const HAS_LEVELS: usize = PREDICTION + 1;
/// `split_transform_flag`.
pub const TRANSFORM_SPLIT: usize = HAS_LEVELS + 1;
/// `cbf_luma`.
pub const CODED_LUMA: usize = TRANSFORM_SPLIT + 3;
/// `cbf_cb` and `cbf_cr`.
pub const CODED_CHROMA: usize = CODED_LUMA + 2;
/// `cu_qp_delta_abs`.
pub const QP_DELTA: usize = CODED_CHROMA + 3;
/// `last_sig_coeff_x_prefix`.
pub const LAST_X: usize = QP_DELTA + 2;
/// `last_sig_coeff_y_prefix`.
pub const LAST_Y: usize = LAST_X + 18;
/// `coded_sub_block_flag`.
pub const CODED_BLOCK: usize = LAST_Y + 18;
/// `sig_coeff_flag`.
pub const SIGNIFICANT: usize = CODED_BLOCK + 4;
/// `coeff_abs_level_greater1_flag`.
pub const ABOVE_ONE: usize = SIGNIFICANT + 42;
/// `coeff_abs_level_greater2_flag`.
pub const ABOVE_TWO: usize = ABOVE_ONE + 24;
/// How many contexts there are.
pub const COUNT: usize = ABOVE_TWO + 6;

/// `initValue` in P, B and I slices. A line begins with each of the elements above.
#[rustfmt::skip]
const VALUES: [[u8; COUNT]; 3] = [
    [
        153,
        185,
        107, 139, 126,
        197, 185, 201,
        149,
        154,
        154,
        152,
        110,
        122,
        95, 79, 63, 31, 31,
        140, 198,
        168,
        79,
        124, 138, 94,
        153, 111,
        149, 107, 167,
        154, 154,
        125, 110, 94, 110, 95, 79, 125, 111, 110, 78, 110, 111, 111, 95, 94, 108, 123, 108,
        125, 110, 94, 110, 95, 79, 125, 111, 110, 78, 110, 111, 111, 95, 94, 108, 123, 108,
        121, 140, 61, 154,
        155, 154, 139, 153, 139, 123, 123, 63, 153, 166, 183, 140, 136, 153, 154, 166, 183, 140, 136, 153, 154,
            166, 183, 140, 136, 153, 154, 170, 153, 123, 123, 107, 121, 107, 121, 167, 151, 183, 140, 151, 183, 140,
        154, 196, 196, 167, 154, 152, 167, 182, 182, 134, 149, 136, 153, 121, 136, 137, 169, 194, 166, 167, 154,
            167, 137, 182,
        107, 167, 91, 122, 107, 167,
    ],
    [
        153,
        160,
        107, 139, 126,
        197, 185, 201,
        134,
        154,
        183,
        152,
        154,
        137,
        95, 79, 63, 31, 31,
        169, 198,
        168,
        79,
        224, 167, 122,
        153, 111,
        149, 92, 167,
        154, 154,
        125, 110, 124, 110, 95, 94, 125, 111, 111, 79, 125, 126, 111, 111, 79, 108, 123, 93,
        125, 110, 124, 110, 95, 94, 125, 111, 111, 79, 125, 126, 111, 111, 79, 108, 123, 93,
        121, 140, 61, 154,
        170, 154, 139, 153, 139, 123, 123, 63, 124, 166, 183, 140, 136, 153, 154, 166, 183, 140, 136, 153, 154,
            166, 183, 140, 136, 153, 154, 170, 153, 138, 138, 122, 121, 122, 121, 167, 151, 183, 140, 151, 183, 140,
        154, 196, 167, 167, 154, 152, 167, 182, 182, 134, 149, 136, 153, 121, 136, 122, 169, 208, 166, 167, 154,
            152, 167, 182,
        107, 167, 91, 107, 107, 167,
    ],
    [
        153,
        200,
        139, 141, 157,
        154, 154, 154,
        154,
        184,
        184,
        63,
        154,
        154,
        154, 154, 154, 154, 154,
        154, 154,
        154,
        154,
        153, 138, 138,
        111, 141,
        94, 138, 182,
        154, 154,
        110, 110, 124, 125, 140, 153, 125, 127, 140, 109, 111, 143, 127, 111, 79, 108, 123, 63,
        110, 110, 124, 125, 140, 153, 125, 127, 140, 109, 111, 143, 127, 111, 79, 108, 123, 63,
        91, 171, 134, 141,
        111, 111, 125, 110, 110, 94, 124, 108, 124, 107, 125, 141, 179, 153, 125, 107, 125, 141, 179, 153, 125,
            107, 125, 141, 179, 153, 125, 140, 139, 182, 182, 152, 136, 152, 136, 153, 136, 139, 111, 136, 139, 111,
        140, 92, 137, 138, 140, 152, 138, 139, 153, 74, 149, 92, 139, 107, 122, 152, 140, 179, 166, 182, 140,
            227, 122, 197,
        138, 153, 136, 167, 152, 152,
    ],
];

/// The slope and the offset that give each context its first state.
pub fn starts(slice_type: SliceType) -> [(i8, i8); COUNT] {
    VALUES[slice_type as usize]
        .map(|value| (5 * (value >> 4) as i8 - 45, 8 * (value & 15) as i8 - 16))
}
