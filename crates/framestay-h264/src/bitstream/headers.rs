//! Parameter sets and slice headers (H.264, 7.3.2, 7.3.3 and E.1.1).

use crate::level::Level;
use crate::tables::CHROMA_QP_OFFSET;
use crate::{H264, MOST_REFERENCES};
use framestay_encoding::bitstream::{Bits, append_unit};
use framestay_encoding::picture::{Numbering, Picture, SliceType};
use framestay_encoding::weight::{WEIGHT_BITS, Weight};
use framestay_encoding::{Format, Standard};

const HIGH_PROFILE: u32 = 100;
const FRAME_NUM_BITS: u32 = 6;
const ORDER_COUNT_BITS: u32 = 7;
/// The QP that a slice's header states a difference from.
const USUAL_QP: i32 = 26;

/// `nal_unit_type`.
#[derive(Clone, Copy)]
pub enum Unit {
    Slice = 1,
    IdrSlice = 5,
    SequenceParameters = 7,
    PictureParameters = 8,
}

impl Unit {
    /// The header of such a NAL unit.
    pub fn header(self, is_reference: bool) -> [u8; 1] {
        let priority = if is_reference { 3 } else { 0 };
        [priority << 5 | self as u8]
    }
}

/// The sequence and picture parameter sets, with their start codes.
pub fn parameter_sets(format: &Format, level: &Level) -> Vec<u8> {
    let mut stream = Vec::new();
    append_unit(
        &mut stream,
        &Unit::SequenceParameters.header(true),
        &sequence_parameters(format, level),
    );
    append_unit(&mut stream, &Unit::PictureParameters.header(true), &picture_parameters());
    stream
}

fn sequence_parameters(format: &Format, level: &Level) -> Vec<u8> {
    let grid = H264::grid(format);
    let mut bits = Bits::default();
    bits.fixed(HIGH_PROFILE, 8);
    bits.fixed(0, 8); // constraint flags
    bits.fixed(level.number.into(), 8);
    bits.unsigned(0); // seq_parameter_set_id
    bits.unsigned(1); // chroma_format_idc: 4:2:0
    bits.unsigned(0); // bit_depth_luma_minus8
    bits.unsigned(0); // bit_depth_chroma_minus8
    bits.flag(false); // qpprime_y_zero_transform_bypass_flag
    bits.flag(false); // seq_scaling_matrix_present_flag
    bits.unsigned(FRAME_NUM_BITS - 4);
    bits.unsigned(0); // pic_order_cnt_type
    bits.unsigned(ORDER_COUNT_BITS - 4);
    bits.unsigned(MOST_REFERENCES);
    bits.flag(false); // gaps_in_frame_num_value_allowed_flag
    bits.unsigned(grid.across as u32 - 1);
    bits.unsigned(grid.down as u32 - 1);
    bits.flag(true); // frame_mbs_only_flag
    bits.flag(true); // direct_8x8_inference_flag

    bits.cropping(
        [grid.across, grid.down].map(|macroblocks| 16 * macroblocks as u32),
        format.picture.size,
    );

    bits.flag(true); // vui_parameters_present_flag
    write_usability(&mut bits, format, level);
    bits.with_trailing_bits()
}

fn write_usability(bits: &mut Bits, format: &Format, level: &Level) {
    bits.appearance(format.picture.color);

    // A tick is a field's time. The container has each frame's own time, so the rate is not promised to be fixed.
    let (frames, seconds) = format.frame_rate.parts();
    bits.flag(true); // timing_info_present_flag
    bits.fixed(seconds as u32, 32);
    bits.fixed(2 * frames as u32, 32);
    bits.flag(false); // fixed_frame_rate_flag
    bits.flag(false); // nal_hrd_parameters_present_flag
    bits.flag(false); // vcl_hrd_parameters_present_flag
    bits.flag(false); // pic_struct_present_flag

    bits.flag(true); // bitstream_restriction_flag
    bits.flag(true); // motion_vectors_over_pic_boundaries_flag
    bits.unsigned(0); // max_bytes_per_pic_denom
    bits.unsigned(0); // max_bits_per_mb_denom
    for reach in level.vector_reach() {
        bits.unsigned(reach.ilog2());
    }
    bits.unsigned(H264::REORDERING);
    bits.unsigned(MOST_REFERENCES); // max_dec_frame_buffering
}

fn picture_parameters() -> Vec<u8> {
    let mut bits = Bits::default();
    bits.unsigned(0); // pic_parameter_set_id
    bits.unsigned(0); // seq_parameter_set_id
    bits.flag(true); // entropy_coding_mode_flag: CABAC
    bits.flag(false); // bottom_field_pic_order_in_frame_present_flag
    bits.unsigned(0); // num_slice_groups_minus1
    bits.unsigned(0); // num_ref_idx_l0_default_active_minus1
    bits.unsigned(0); // num_ref_idx_l1_default_active_minus1
    bits.flag(true); // weighted_pred_flag
    bits.fixed(0, 2); // weighted_bipred_idc
    bits.signed(USUAL_QP - 26);
    bits.signed(0); // pic_init_qs_minus26
    bits.signed(CHROMA_QP_OFFSET.into()); // chroma_qp_index_offset
    bits.flag(false); // deblocking_filter_control_present_flag
    bits.flag(false); // constrained_intra_pred_flag
    bits.flag(false); // redundant_pic_cnt_present_flag
    bits.flag(true); // transform_8x8_mode_flag
    bits.flag(false); // pic_scaling_matrix_present_flag
    bits.signed(CHROMA_QP_OFFSET.into()); // second_chroma_qp_index_offset
    bits.with_trailing_bits()
}

/// The header of the one slice of a `picture`, whose first macroblock has this `qp`.
pub fn slice_header(picture: &Picture, numbering: &Numbering, qp: u8) -> Vec<u8> {
    let slice_type = picture.slice_type();
    let mut bits = Bits::default();
    bits.unsigned(0); // first_mb_in_slice
    bits.unsigned(slice_type as u32);
    bits.unsigned(0); // pic_parameter_set_id
    bits.fixed(numbering.earlier_references, FRAME_NUM_BITS);
    if slice_type == SliceType::I {
        bits.unsigned(numbering.idr_id.into());
    }
    bits.fixed(2 * numbering.since_keyframe, ORDER_COUNT_BITS);

    if slice_type == SliceType::B {
        bits.flag(true); // direct_spatial_mv_pred_flag
    }
    if slice_type != SliceType::I {
        bits.flag(false); // num_ref_idx_active_override_flag
        write_list_changes(&mut bits, picture, numbering);
    }
    if slice_type == SliceType::P {
        write_weights(&mut bits, picture.weight);
    }
    if picture.is_reference {
        write_marking(&mut bits, picture, numbering);
    }
    if slice_type != SliceType::I {
        bits.unsigned(0); // cabac_init_idc
    }
    bits.signed(i32::from(qp) - USUAL_QP);
    bits.aligned_for_cabac()
}

/// The differences of `frame_num` from the stored references whose frames are `wanted`.
fn ages(numbering: &Numbering, wanted: impl Fn(u64) -> bool) -> Vec<u32> {
    let stored = numbering.stored.iter().filter(|stored| wanted(stored.frame));
    stored.map(|stored| numbering.earlier_references - stored.earlier_references).collect()
}

/// A B picture's lists begin with the nearest pictures, as they should. A P picture's begins with the last that
/// was coded, which may be a B picture.
fn write_list_changes(bits: &mut Bits, picture: &Picture, numbering: &Numbering) {
    const EARLIER_PICTURE: u32 = 0;
    const END: u32 = 3;
    let slice_type = picture.slice_type();
    let past_age = ages(numbering, |frame| Some(frame) == picture.references[0])[0];
    let is_changed = slice_type == SliceType::P && past_age > 1;
    bits.flag(is_changed);
    if is_changed {
        bits.unsigned(EARLIER_PICTURE);
        bits.unsigned(past_age - 1);
        bits.unsigned(END);
    }
    if slice_type == SliceType::B {
        bits.flag(false);
    }
}

fn write_weights(bits: &mut Bits, luma: Weight) {
    let is_weighted = luma != Weight::NONE;
    let fraction_bits = if is_weighted { WEIGHT_BITS } else { 0 };
    bits.unsigned(fraction_bits); // luma_log2_weight_denom
    bits.unsigned(fraction_bits); // chroma_log2_weight_denom
    for weights in [&[luma][..], &[luma.for_chroma(); 2]] {
        bits.flag(is_weighted);
        if is_weighted {
            for weight in weights {
                bits.signed(weight.scale);
                bits.signed(weight.offset);
            }
        }
    }
}

fn write_marking(bits: &mut Bits, picture: &Picture, numbering: &Numbering) {
    const DROP_SHORT_TERM: u32 = 1;
    const END: u32 = 0;
    if picture.slice_type() == SliceType::I {
        bits.flag(false); // no_output_of_prior_pics_flag
        bits.flag(false); // long_term_reference_flag
        return;
    }
    let dropped_ages = ages(numbering, |frame| Some(frame) < picture.references[0]);
    let drops_any = !dropped_ages.is_empty();
    bits.flag(drops_any);
    if drops_any {
        for age in dropped_ages {
            bits.unsigned(DROP_SHORT_TERM);
            bits.unsigned(age - 1);
        }
        bits.unsigned(END);
    }
}
