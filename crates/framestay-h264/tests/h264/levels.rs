//! The profile and the level that the parameter sets state.

use framestay_core::time::Fraction;
use framestay_encoding::{Cap, Options, Rate, Standard};
use framestay_encoding_check::clips::format;
use framestay_h264::H264;

#[test]
fn the_profile_is_high() {
    // After the start code and the unit's type.
    assert_eq!(H264::parameter_sets(&format(64, 64), &Options::default())[5], 100);
}

#[test]
fn the_level_is_the_lowest_that_takes_the_size_the_frame_rate_and_the_bitrate() {
    let usual = Options::default();
    let at = |bitrate| Options { rate: Rate::Bitrate(bitrate), ..usual };
    let capped = Options { cap: Some(Cap { bitrate: 10e6, buffer: 40e6 }), ..usual };
    for (width, height, rate, options, level) in [
        (176, 144, 15, usual, 10),
        (720, 576, 25, usual, 30),
        (1280, 720, 30, usual, 31),
        (1280, 720, 60, usual, 32),
        (1280, 720, 240, usual, 60),
        (1920, 1080, 30, usual, 40),
        (1920, 1080, 30, at(30e6), 41),
        (1920, 1080, 30, capped, 41),
        (1920, 1080, 60, usual, 42),
        (3840, 2160, 30, usual, 51),
        (3840, 2160, 60, usual, 52),
        (8192, 16, 30, usual, 51),
        (8192, 4320, 30, usual, 60),
        (8192, 4320, 240, usual, 62),
    ] {
        let mut format = format(width, height);
        format.frame_rate = Fraction::new(rate, 1).unwrap();
        // After the start code, the unit's type, the profile and its constraints.
        assert_eq!(H264::parameter_sets(&format, &options)[7], level, "{width}x{height} at {rate}");
    }
}
