//! The profile, level and tier that the parameter sets state.

use crate::HARNESS;
use framestay_core::time::Fraction;
use framestay_encoding::{Cap, Options, Rate, Standard};
use framestay_encoding_check::clips::{Clip, Content, format};
use framestay_hevc::Hevc;

#[test]
fn the_profile_follows_the_depth() {
    for (depth, profile) in [(8, "Main"), (10, "Main 10")] {
        let mut format = format(64, 48);
        format.picture.pixel.depth = depth;
        let stream =
            HARNESS.by_reference(&Clip::new(format, Content::Scene, 6), &Options::default());
        let printed = stream.through("ffprobe -show_entries stream=profile -of csv=p=0 IN");
        assert_eq!(String::from_utf8(printed).unwrap().trim(), profile);
    }
}

#[test]
fn the_level_is_the_lowest_that_takes_the_video_and_the_tier_is_high_only_for_its_bitrate() {
    let usual = Options::default();
    let at = |bitrate| Options { rate: Rate::Bitrate(bitrate), ..usual };
    let capped = Options { cap: Some(Cap { bitrate: 10e6, buffer: 20e6 }), ..usual };
    for (width, height, rate, options, expected) in [
        (176, 144, 15, usual, "1 main"),
        (720, 576, 25, usual, "3 main"),
        (1280, 720, 30, usual, "3.1 main"),
        (1280, 720, 30, at(11e6), "4 main"),
        (1920, 1080, 30, usual, "4 main"),
        (1920, 1080, 30, capped, "4 high"),
        (1920, 1080, 30, at(40e6), "4.1 high"),
        (1080, 1920, 60, usual, "4.1 main"),
        (3840, 2160, 30, usual, "5 main"),
        (4096, 2160, 60, usual, "5.1 main"),
        (3840, 2160, 60, at(60e6), "5.1 high"),
        (3840, 2160, 120, usual, "5.2 main"),
        (8192, 16, 30, usual, "5 main"),
        (7680, 4320, 30, usual, "6 main"),
        (8192, 4320, 120, usual, "6.2 main"),
    ] {
        let mut format = format(width, height);
        format.frame_rate = Fraction::new(rate, 1).unwrap();
        // The video parameter set's, after its start code and two headers, and after three bytes that escape zeros.
        let sets = Hevc::parameter_sets(&format, &options);
        let tier = if sets[10] & 0x20 == 0 { "main" } else { "high" };
        let level = f64::from(sets[24]) / 30.0;
        assert_eq!(format!("{level} {tier}"), expected, "{width}x{height} at {rate}");
    }
}
