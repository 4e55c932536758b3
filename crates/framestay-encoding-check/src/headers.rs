//! What the parameter sets say of the pictures.

use crate::clips::{Clip, Content, format};
use crate::harness::{Harness, Tested};
use framestay_core::color::{ChromaLocation, Color, Range};
use framestay_core::time::Fraction;
use framestay_encoding::Options;

pub fn ffprobe_finds_the_size_colour_and_rate<S: Tested>(harness: &Harness<S>) {
    let mut format = format(70, 38);
    format.picture.color =
        Color { range: Range::Full, chroma_location: ChromaLocation::TopLeft, ..Color::HDR10 };
    format.frame_rate = Fraction::new(24_000, 1001).unwrap();
    let stream = harness.by_reference(&Clip::new(format, Content::Scene, 12), &Options::default());

    let printed = String::from_utf8(stream.through("ffprobe -show_streams IN")).unwrap();
    let expected = "width=70 height=38 sample_aspect_ratio=1:1 color_range=pc color_space=bt2020nc \
        color_transfer=smpte2084 color_primaries=bt2020 chroma_location=topleft r_frame_rate=24000/1001";
    let reordering = format!("has_b_frames={}", S::REORDERING);
    for fact in expected.split_whitespace().chain([&*reordering]) {
        assert!(printed.lines().any(|line| line == fact), "{fact} is not in {printed}");
    }
}
