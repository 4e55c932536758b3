//! The video, sequence and picture parameter sets (H.265, 7.3.2, 7.3.3 and E.2.1).

use super::NalUnit;
use crate::Hevc;
use crate::level::Level;
use crate::tables::chroma_qp_offset;
use crate::tuning::{BETA_OFFSET, TC_OFFSET};
use crate::unit::{BLOCK_LOG, SQUARE_LOG, UNIT_LOG, units_of};
use framestay_encoding::bitstream::Bits;
use framestay_encoding::{Format, Standard};

/// The bits of `slice_pic_order_cnt_lsb`.
pub const ORDER_COUNT_BITS: u32 = 7;
/// The QP that a slice's header states a difference from.
pub const USUAL_QP: i32 = 26;

/// All three, with their start codes.
pub fn parameter_sets(format: &Format, level: Level) -> Vec<u8> {
    let mut stream = Vec::new();
    NalUnit::VideoParameters.append(&mut stream, &video_parameters(format, level));
    NalUnit::SequenceParameters.append(&mut stream, &sequence_parameters(format, level));
    NalUnit::PictureParameters.append(&mut stream, &picture_parameters(format));
    stream
}

fn write_profile(bits: &mut Bits, format: &Format, level: Level) {
    const MAIN: u32 = 1;
    const MAIN_10: u32 = 2;
    let profile = if format.depth() > 8 { MAIN_10 } else { MAIN };
    bits.fixed(0, 2); // general_profile_space
    bits.flag(level.is_high_tier);
    bits.fixed(profile, 5);
    for other in 0..32 {
        bits.flag(other == profile || other == MAIN_10); // general_profile_compatibility_flag
    }
    bits.flag(true); // general_progressive_source_flag
    bits.flag(false); // general_interlaced_source_flag
    bits.flag(false); // general_non_packed_constraint_flag
    bits.flag(true); // general_frame_only_constraint_flag
    for reserved in [32, 12] {
        bits.fixed(0, reserved);
    }
    bits.fixed(level.number.into(), 8);
}

fn write_ordering(bits: &mut Bits) {
    bits.flag(true); // sub_layer_ordering_info_present_flag
    bits.unsigned(Hevc::REORDERING + 1); // max_dec_pic_buffering_minus1
    bits.unsigned(Hevc::REORDERING);
    bits.unsigned(0); // max_latency_increase_plus1
}

fn video_parameters(format: &Format, level: Level) -> Vec<u8> {
    let mut bits = Bits::default();
    bits.fixed(0, 4); // vps_video_parameter_set_id
    bits.flag(true); // vps_base_layer_internal_flag
    bits.flag(true); // vps_base_layer_available_flag
    bits.fixed(0, 6); // vps_max_layers_minus1
    bits.fixed(0, 3); // vps_max_sub_layers_minus1
    bits.flag(true); // vps_temporal_id_nesting_flag
    bits.fixed(0xffff, 16); // vps_reserved_0xffff_16bits
    write_profile(&mut bits, format, level);
    write_ordering(&mut bits);
    bits.fixed(0, 6); // vps_max_layer_id
    bits.unsigned(0); // vps_num_layer_sets_minus1
    bits.flag(false); // vps_timing_info_present_flag
    bits.flag(false); // vps_extension_flag
    bits.with_trailing_bits()
}

fn sequence_parameters(format: &Format, level: Level) -> Vec<u8> {
    let mut bits = Bits::default();
    bits.fixed(0, 4); // sps_video_parameter_set_id
    bits.fixed(0, 3); // sps_max_sub_layers_minus1
    bits.flag(true); // sps_temporal_id_nesting_flag
    write_profile(&mut bits, format, level);
    bits.unsigned(0); // sps_seq_parameter_set_id
    bits.unsigned(1); // chroma_format_idc: 4:2:0

    let units = units_of(format);
    let coded = [units.across, units.down].map(|units| (units << UNIT_LOG) as u32);
    bits.unsigned(coded[0]);
    bits.unsigned(coded[1]);
    bits.cropping(coded, format.picture.size);
    bits.unsigned(format.depth() - 8); // bit_depth_luma_minus8
    bits.unsigned(format.depth() - 8); // bit_depth_chroma_minus8
    bits.unsigned(ORDER_COUNT_BITS - 4);
    write_ordering(&mut bits);

    bits.unsigned(0); // log2_min_luma_coding_block_size_minus3
    bits.unsigned((UNIT_LOG - SQUARE_LOG) as u32);
    bits.unsigned(0); // log2_min_luma_transform_block_size_minus2
    bits.unsigned((UNIT_LOG - BLOCK_LOG) as u32);
    bits.unsigned((UNIT_LOG - BLOCK_LOG) as u32); // max_transform_hierarchy_depth_inter
    bits.unsigned(0); // max_transform_hierarchy_depth_intra
    bits.flag(false); // scaling_list_enabled_flag
    bits.flag(false); // amp_enabled_flag
    bits.flag(true); // sample_adaptive_offset_enabled_flag
    bits.flag(false); // pcm_enabled_flag
    bits.unsigned(0); // num_short_term_ref_pic_sets
    bits.flag(false); // long_term_ref_pics_present_flag
    bits.flag(true); // sps_temporal_mvp_enabled_flag
    bits.flag(true); // strong_intra_smoothing_enabled_flag
    bits.flag(true); // vui_parameters_present_flag
    write_usability(&mut bits, format);
    bits.flag(false); // sps_extension_present_flag
    bits.with_trailing_bits()
}

fn write_usability(bits: &mut Bits, format: &Format) {
    bits.appearance(format.picture.color);
    bits.flag(false); // neutral_chroma_indication_flag
    bits.flag(false); // field_seq_flag
    bits.flag(false); // frame_field_info_present_flag
    bits.flag(false); // default_display_window_flag

    let (frames, seconds) = format.frame_rate.parts();
    bits.flag(true); // vui_timing_info_present_flag
    bits.fixed(seconds as u32, 32);
    bits.fixed(frames as u32, 32);
    bits.flag(false); // vui_poc_proportional_to_timing_flag
    bits.flag(false); // vui_hrd_parameters_present_flag
    bits.flag(false); // bitstream_restriction_flag
}

fn picture_parameters(format: &Format) -> Vec<u8> {
    let mut bits = Bits::default();
    bits.unsigned(0); // pps_pic_parameter_set_id
    bits.unsigned(0); // pps_seq_parameter_set_id
    bits.flag(false); // dependent_slice_segments_enabled_flag
    bits.flag(false); // output_flag_present_flag
    bits.fixed(0, 3); // num_extra_slice_header_bits
    bits.flag(true); // sign_data_hiding_enabled_flag
    bits.flag(false); // cabac_init_present_flag
    bits.unsigned(0); // num_ref_idx_l0_default_active_minus1
    bits.unsigned(0); // num_ref_idx_l1_default_active_minus1
    bits.signed(USUAL_QP - 26);
    bits.flag(false); // constrained_intra_pred_flag
    bits.flag(false); // transform_skip_enabled_flag
    bits.flag(true); // cu_qp_delta_enabled_flag
    bits.unsigned(0); // diff_cu_qp_delta_depth
    bits.signed(chroma_qp_offset(format)); // pps_cb_qp_offset
    bits.signed(chroma_qp_offset(format)); // pps_cr_qp_offset
    bits.flag(false); // pps_slice_chroma_qp_offsets_present_flag
    bits.flag(true); // weighted_pred_flag
    bits.flag(false); // weighted_bipred_flag
    bits.flag(false); // transquant_bypass_enabled_flag
    bits.flag(false); // tiles_enabled_flag
    bits.flag(false); // entropy_coding_sync_enabled_flag
    bits.flag(false); // pps_loop_filter_across_slices_enabled_flag
    bits.flag(true); // deblocking_filter_control_present_flag
    bits.flag(false); // deblocking_filter_override_enabled_flag
    bits.flag(false); // pps_deblocking_filter_disabled_flag
    bits.signed(BETA_OFFSET);
    bits.signed(TC_OFFSET);
    bits.flag(false); // pps_scaling_list_data_present_flag
    bits.flag(false); // lists_modification_present_flag
    bits.unsigned(0); // log2_parallel_merge_level_minus2
    bits.flag(false); // slice_segment_header_extension_present_flag
    bits.flag(false); // pps_extension_present_flag
    bits.with_trailing_bits()
}
