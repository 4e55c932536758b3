//! What the parameter sets say.

use crate::HARNESS;
use framestay_core::color::{ChromaLocation, Color, Range};
use framestay_core::time::Fraction;
use framestay_encoding::{Cap, Options, Rate, Standard};
use framestay_encoding_check::clips::{Clip, Content, format};
use framestay_h264::H264;

#[test]
fn ffprobe_finds_the_profile_size_colour_and_rate() {
    let mut format = format(70, 38);
    format.picture.color =
        Color { range: Range::Full, chroma_location: ChromaLocation::TopLeft, ..Color::HDR10 };
    format.frame_rate = Fraction::new(24_000, 1001).unwrap();
    let stream = HARNESS.by_reference(&Clip::new(format, Content::Scene, 12), &Options::default());

    let printed = String::from_utf8(stream.through("ffprobe -show_streams IN")).unwrap();
    let expected = "profile=High width=70 height=38 sample_aspect_ratio=1:1 color_range=pc color_space=bt2020nc \
        color_transfer=smpte2084 color_primaries=bt2020 chroma_location=topleft r_frame_rate=24000/1001 has_b_frames=3";
    for fact in expected.split_whitespace() {
        assert!(printed.lines().any(|line| line == fact), "{fact} is not in {printed}");
    }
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
