//! A picture's place in its GOP.

use crate::weight::Weight;

/// What a picture is predicted from. Every I picture is an IDR picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SliceType {
    /// Predicted from the past.
    P = 0,
    /// Predicted from the past and the future.
    B = 1,
    /// A keyframe.
    I = 2,
}

/// A frame, and the frames that it is predicted from. Frames are numbered from 0, in the order of showing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Picture {
    /// The frame that the picture shows.
    pub frame: u64,
    /// The past reference and the future one.
    pub references: [Option<u64>; 2],
    /// Whether later pictures may be predicted from it.
    pub is_reference: bool,
    /// The weight of its prediction's luma. Only a P picture has one.
    pub weight: Weight,
}

impl Picture {
    /// The type that follows from its references.
    pub fn slice_type(&self) -> SliceType {
        match self.references {
            [None, _] => SliceType::I,
            [Some(_), None] => SliceType::P,
            [Some(_), Some(_)] => SliceType::B,
        }
    }

    /// By how many frames it is shown after each reference, or zero where it has none.
    pub fn distances(&self) -> [i32; 2] {
        self.references
            .map(|reference| self.frame.wrapping_sub(reference.unwrap_or(self.frame)) as i32)
    }

    /// How many lists of references it has.
    pub fn lists(&self) -> usize {
        self.references.iter().flatten().count()
    }
}

/// The numbers by which a decoder knows a picture and its references.
#[derive(Clone, Debug, Default)]
pub struct Numbering {
    /// The reference pictures that were coded before it, from its keyframe on.
    pub earlier_references: u32,
    /// The frames that are shown before it, from its keyframe on.
    pub since_keyframe: u32,
    /// What tells a keyframe from one just before it.
    pub idr_id: u16,
    /// The references that a decoder has when the picture comes, in the order of coding. No picture from this one on
    /// needs any that is shown before this one's past reference.
    pub stored: Vec<StoredReference>,
}

/// A reference picture that a decoder keeps.
#[derive(Clone, Copy, Debug)]
pub struct StoredReference {
    /// The frame that the picture shows.
    pub frame: u64,
    /// The picture's own [`Numbering::earlier_references`].
    pub earlier_references: u32,
}
