//! The pixel formats that a plane reads, and in which layouts.

use drm::buffer::DrmFourcc;

/// `DRM_FORMAT_MOD_LINEAR`: row after row, which is what a dumb buffer has.
pub const LINEAR: u64 = 0;

/// The size of a `struct drm_format_modifier`.
const ENTRY_BYTES: usize = 24;

/// Each format of a plane, with each DRM format modifier that it is read in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlaneFormats(Vec<(u32, u64)>);

impl PlaneFormats {
    /// The formats of a plane whose driver knows no modifiers.
    pub fn linear(formats: &[u32]) -> Self {
        Self(formats.iter().map(|&format| (format, LINEAR)).collect())
    }

    /// Reads the property `IN_FORMATS`, which is a `struct drm_format_modifier_blob` and the two tables that it points to.
    pub(crate) fn parse(blob: &[u8]) -> Option<Self> {
        let word = |at: usize| Some(u32::from_ne_bytes(*blob.get(at..)?.first_chunk()?));
        let long = |at: usize| Some(u64::from_ne_bytes(*blob.get(at..)?.first_chunk()?));
        let formats_at = word(12)? as usize;
        let entry_count = word(16)? as usize;
        let entries_at = word(20)? as usize;

        let mut pairs = Vec::new();
        for entry in (0..entry_count).map(|index| entries_at + index * ENTRY_BYTES) {
            // An entry has a bit for each of 64 formats, from the one that it names on.
            let mask = long(entry)?;
            let first = word(entry + 8)? as usize;
            let modifier = long(entry + 16)?;
            for bit in (0..64).filter(|bit| mask >> bit & 1 == 1) {
                pairs.push((word(formats_at + 4 * (first + bit))?, modifier));
            }
        }
        (!pairs.is_empty()).then_some(Self(pairs))
    }

    /// The modifiers of a format. One that the plane does not read has none.
    pub fn modifiers(&self, format: DrmFourcc) -> Vec<u64> {
        let of_format = self.0.iter().filter(|&&(other, _)| other == format as u32);
        of_format.map(|&(_, modifier)| modifier).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use DrmFourcc::{Nv12, Xbgr2101010, Xrgb8888};

    const X_TILED: u64 = 1 << 56 | 1;

    /// 66 formats, so that the last two need an entry that does not begin at the first.
    fn blob() -> Vec<u8> {
        let mut formats = [DrmFourcc::C8 as u32; 66];
        formats[1] = Xrgb8888 as u32;
        formats[65] = Xbgr2101010 as u32;
        let header = [1, 0, 66, 24, 3, 24 + 66 * 4];
        let mut blob: Vec<_> =
            header.into_iter().chain(formats).flat_map(u32::to_ne_bytes).collect();
        for (mask, first, modifier) in
            [(0b11_u64, 0_u32, LINEAR), (0b10, 0, X_TILED), (0b10, 64, X_TILED)]
        {
            blob.extend(mask.to_ne_bytes());
            blob.extend(first.to_ne_bytes());
            blob.extend([0; 4]);
            blob.extend(modifier.to_ne_bytes());
        }
        blob
    }

    #[test]
    fn each_format_gets_the_modifiers_whose_masks_have_it() {
        let formats = PlaneFormats::parse(&blob()).unwrap();
        assert_eq!(formats.modifiers(Xrgb8888), [LINEAR, X_TILED]);
        assert_eq!(formats.modifiers(Xbgr2101010), [X_TILED]);
        assert!(formats.modifiers(Nv12).is_empty());
    }

    #[test]
    fn a_blob_that_is_cut_short_is_not_read() {
        let blob = blob();
        assert!((0..blob.len()).all(|length| PlaneFormats::parse(&blob[..length]).is_none()));
    }
}
