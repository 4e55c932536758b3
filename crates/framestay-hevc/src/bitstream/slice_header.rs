//! The header of a picture's one slice (H.265, 7.3.6 and 7.3.7).

use super::parameter_sets::{ORDER_COUNT_BITS, USUAL_QP};
use crate::tuning::MERGE_CANDIDATES;
use framestay_encoding::bitstream::Bits;
use framestay_encoding::picture::{Numbering, Picture, SliceType};
use framestay_encoding::weight::{UNIT_WEIGHT, WEIGHT_BITS, Weight};

/// The header of a `picture` whose first unit has this `qp`.
pub fn slice_header(
    picture: &Picture,
    numbering: &Numbering,
    qp: i32,
    planes_with_offsets: [bool; 2],
) -> Vec<u8> {
    let slice_type = picture.slice_type();
    let mut bits = Bits::default();
    bits.flag(true); // first_slice_segment_in_pic_flag
    if slice_type == SliceType::I {
        bits.flag(false); // no_output_of_prior_pics_flag
    }
    bits.unsigned(0); // slice_pic_parameter_set_id
    bits.unsigned(2 - picture.lists() as u32); // slice_type
    if slice_type != SliceType::I {
        bits.fixed(numbering.since_keyframe, ORDER_COUNT_BITS);
        bits.flag(false); // short_term_ref_pic_set_sps_flag
        write_references(&mut bits, picture, numbering);
        bits.flag(true); // slice_temporal_mvp_enabled_flag
    }
    for has_offsets in planes_with_offsets {
        bits.flag(has_offsets);
    }

    if slice_type != SliceType::I {
        bits.flag(false); // num_ref_idx_active_override_flag
        if slice_type == SliceType::B {
            bits.flag(false); // mvd_l1_zero_flag
            bits.flag(false); // collocated_from_l0_flag
        } else {
            write_weights(&mut bits, picture.weight);
        }
        bits.unsigned(5 - MERGE_CANDIDATES as u32);
    }
    bits.signed(qp - USUAL_QP);
    bits.with_trailing_bits()
}

/// The pictures that a decoder is to keep: the past reference, and all that are shown after this picture.
fn write_references(bits: &mut Bits, picture: &Picture, numbering: &Numbering) {
    let stored = numbering.stored.iter().map(|stored| stored.frame);
    let mut later: Vec<_> = stored.filter(|&frame| frame > picture.frame).collect();
    later.sort_unstable();

    bits.unsigned(1); // num_negative_pics
    bits.unsigned(later.len() as u32);
    bits.unsigned(picture.distances()[0] as u32 - 1);
    bits.flag(true); // used_by_curr_pic_s0_flag
    let mut before = picture.frame;
    for frame in later {
        bits.unsigned((frame - before - 1) as u32);
        bits.flag(picture.references[1] == Some(frame));
        before = frame;
    }
}

fn write_weights(bits: &mut Bits, luma: Weight) {
    let is_weighted = luma != Weight::NONE;
    bits.unsigned(if is_weighted { WEIGHT_BITS } else { 0 }); // luma_log2_weight_denom
    bits.signed(0); // delta_chroma_log2_weight_denom
    bits.flag(is_weighted); // luma_weight_l0_flag
    bits.flag(is_weighted); // chroma_weight_l0_flag
    if !is_weighted {
        return;
    }
    bits.signed(luma.scale - UNIT_WEIGHT);
    bits.signed(luma.offset);
    for chroma in [luma.for_chroma(); 2] {
        let expected_offset = 128 - ((128 * chroma.scale) >> WEIGHT_BITS);
        bits.signed(chroma.scale - UNIT_WEIGHT);
        bits.signed(chroma.offset - expected_offset);
    }
}
