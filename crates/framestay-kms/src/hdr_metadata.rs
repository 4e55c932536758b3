//! The kernel's `struct hdr_output_metadata`, of which a driver makes the Dynamic Range and Mastering InfoFrame.

use framestay_core::color::HdrMetadata;

/// CTA-861-G, 6.9: the code of SMPTE ST 2084, and that of Static Metadata Type 1.
const PQ: u8 = 2;
const TYPE_1: u8 = 0;

/// The InfoFrame's units: so many in a chromaticity of 1, and in a nit of the mastering display's black.
const CHROMATICITY_UNITS: f64 = 50_000.0;
const BLACK_UNITS: f64 = 10_000.0;

/// The size of the structure, whose last two bytes are padding.
const SIZE: usize = 32;

/// The value of `HDR_OUTPUT_METADATA` for PQ video. What the video does not state is 0, which stands for unknown.
pub fn hdr_output_metadata(metadata: &HdrMetadata) -> [u8; SIZE] {
    let mut words = [0.0; 12];
    if let Some(display) = metadata.mastering {
        let coordinates = display.primaries.into_iter().chain([display.white]).flatten();
        for (word, coordinate) in words.iter_mut().zip(coordinates) {
            *word = coordinate * CHROMATICITY_UNITS;
        }
        words[8] = display.max.0;
        words[9] = display.min.0 * BLACK_UNITS;
    }
    if let Some(light) = metadata.light {
        words[10] = light.max_content.0;
        words[11] = light.max_average.0;
    }

    let mut bytes = [0; SIZE];
    bytes[..4].copy_from_slice(&u32::from(TYPE_1).to_ne_bytes());
    bytes[4] = PQ;
    bytes[5] = TYPE_1;
    for (place, word) in bytes[6..].chunks_mut(2).zip(words) {
        place.copy_from_slice(&(word.round() as u16).to_ne_bytes());
    }
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;
    use framestay_core::color::{LightLevels, MasteringDisplay, Nits};

    /// The bytes as the kernel's own declaration reads them.
    fn as_the_kernel_reads(metadata: &HdrMetadata) -> drm_ffi::hdr_metadata_infoframe {
        // SAFETY: the structure is of integers alone, and its union has one member. Sizes are checked by the compiler.
        unsafe {
            let whole: drm_ffi::hdr_output_metadata =
                std::mem::transmute(hdr_output_metadata(metadata));
            assert_eq!(whole.metadata_type, 0);
            whole.__bindgen_anon_1.hdmi_metadata_type1
        }
    }

    #[test]
    fn a_p3_master_has_the_published_code_values() {
        let mastering = MasteringDisplay {
            primaries: [[0.68, 0.32], [0.265, 0.69], [0.15, 0.06]],
            white: [0.3127, 0.329],
            min: Nits(0.005),
            max: Nits(4000.0),
        };
        let light = LightLevels { max_content: Nits(1234.0), max_average: Nits(400.0) };
        let frame =
            as_the_kernel_reads(&HdrMetadata { mastering: Some(mastering), light: Some(light) });

        assert_eq!((frame.eotf, frame.metadata_type), (2, 0));
        let primaries = frame.display_primaries.map(|primary| (primary.x, primary.y));
        assert_eq!(primaries, [(34_000, 16_000), (13_250, 34_500), (7500, 3000)]);
        assert_eq!((frame.white_point.x, frame.white_point.y), (15_635, 16_450));
        assert_eq!(frame.max_display_mastering_luminance, 4000);
        assert_eq!(frame.min_display_mastering_luminance, 50);
        assert_eq!((frame.max_cll, frame.max_fall), (1234, 400));
    }

    #[test]
    fn what_is_not_stated_is_unknown_and_what_is_too_large_does_not_wrap() {
        let light = LightLevels { max_content: Nits(10_000_000.0), max_average: Nits(0.0) };
        let frame = as_the_kernel_reads(&HdrMetadata { mastering: None, light: Some(light) });
        assert_eq!(frame.eotf, 2);
        assert_eq!((frame.white_point.x, frame.max_display_mastering_luminance), (0, 0));
        assert_eq!((frame.max_cll, frame.max_fall), (u16::MAX, 0));
    }
}
