//! Weighted prediction, with which a P picture follows a fade or a change of exposure (H.264, 8.4.2.3; H.265, 8.5.3.3.4.3).

/// The bits of a weight's fraction.
pub const WEIGHT_BITS: u32 = 6;
/// The scale that changes nothing.
pub const UNIT_WEIGHT: i32 = 1 << WEIGHT_BITS;

/// What is done to a plane's samples once they are fetched from the reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Weight {
    /// In 64ths.
    pub scale: i32,
    /// Added after scaling, to a sample of eight bits.
    pub offset: i32,
}

impl Weight {
    /// The weight of an unweighted prediction.
    pub const NONE: Self = Self { scale: UNIT_WEIGHT, offset: 0 };

    /// The weighted `sample`.
    pub fn apply(self, sample: u8) -> u8 {
        (((i32::from(sample) * self.scale + UNIT_WEIGHT / 2) >> WEIGHT_BITS) + self.offset)
            .clamp(0, 255) as u8
    }

    /// The weight of chroma where this is that of luma: colours fade towards grey by the same share.
    pub fn for_chroma(self) -> Self {
        Self { scale: self.scale, offset: (128 - 128 * self.scale / UNIT_WEIGHT).min(127) }
    }
}
