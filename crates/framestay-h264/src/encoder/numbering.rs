//! The numbers by which a decoder knows each picture, and which references it may forget.

use crate::picture::{Numbering, Picture, SliceType};

/// Follows a decoder's store of references through the pictures, in the order of coding.
#[derive(Default)]
pub struct Numberer {
    keyframe: u64,
    frame_num: u32,
    /// The frames that the decoder keeps, each with its `frame_num`.
    kept: Vec<(u64, u32)>,
}

impl Numberer {
    /// The numbers of the next `picture`, which is shown at `pts`.
    pub fn number(&mut self, picture: &Picture, pts: i64) -> Numbering {
        if picture.slice_type() == SliceType::I {
            *self = Self { keyframe: picture.frame, ..Self::default() };
        }
        let mut numbering = Numbering {
            frame_num: self.frame_num,
            since_keyframe: (picture.frame - self.keyframe) as u32,
            // Keyframes that follow each other must differ in this, also where two segments meet. The divisor is a prime.
            idr_id: pts.rem_euclid(65521) as u16,
            ..Numbering::default()
        };

        // No picture after a reference picture needs any frame from before its past reference.
        let past = picture.references[0].unwrap_or(0);
        for &(frame, frame_num) in &self.kept {
            if frame == past {
                numbering.past_age = self.frame_num - frame_num;
            } else if frame < past && picture.is_reference {
                numbering.dropped_ages.push(self.frame_num - frame_num);
            }
        }
        if picture.is_reference {
            self.kept.retain(|&(frame, _)| frame >= past);
            self.kept.push((picture.frame, self.frame_num));
            self.frame_num += 1;
        }
        numbering
    }
}
