//! The numbers by which a decoder knows each picture, and which references it may forget.

use crate::picture::{Numbering, Picture, SliceType, StoredReference};

/// Follows a decoder's store of references through the pictures, in the order of coding.
#[derive(Default)]
pub struct Numberer {
    keyframe: u64,
    references: u32,
    stored: Vec<StoredReference>,
}

impl Numberer {
    /// The numbers of the next `picture`, which is shown at `pts`.
    pub fn number(&mut self, picture: &Picture, pts: i64) -> Numbering {
        if picture.slice_type() == SliceType::I {
            *self = Self { keyframe: picture.frame, ..Self::default() };
        }
        let numbering = Numbering {
            earlier_references: self.references,
            since_keyframe: (picture.frame - self.keyframe) as u32,
            // Keyframes that follow each other must differ in this, also where two segments meet. The divisor is a prime.
            idr_id: pts.rem_euclid(65521) as u16,
            stored: self.stored.clone(),
        };

        if picture.is_reference {
            let past = picture.references[0].unwrap_or(0);
            self.stored.retain(|stored| stored.frame >= past);
            self.stored.push(StoredReference {
                frame: picture.frame,
                earlier_references: self.references,
            });
            self.references += 1;
        }
        numbering
    }
}
