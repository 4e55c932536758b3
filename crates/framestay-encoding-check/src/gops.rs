//! Keyframes and the order of pictures.

use crate::clips::{Clip, Content, format};
use crate::harness::{Harness, Tested, at_crf};
use crate::stream::Stream;
use framestay_encoding::Options;

fn clip(content: Content, length: u32) -> Clip {
    Clip::new(format(256, 128), content, length)
}

pub fn a_cut_begins_a_gop_and_a_flash_a_fade_a_pan_scrolling_or_noise_does_not<S: Tested>(
    harness: &Harness<S>,
) {
    assert_eq!(
        harness.by_reference(&clip(Content::Cuts(13), 30), &at_crf(30.0)).keyframes(),
        [0, 13, 26]
    );
    for content in [
        Content::Flashes,
        Content::Fade,
        Content::Pan,
        Content::Text,
        Content::Noise,
        Content::Black,
    ] {
        assert_eq!(
            harness.by_reference(&clip(content, 25), &at_crf(30.0)).keyframes(),
            [0],
            "{content:?}"
        );
    }
}

pub fn forced_keyframes_come_where_they_are_asked_for_and_the_interval_counts_from_them<
    S: Tested,
>(
    harness: &Harness<S>,
) {
    let mut clip = Clip::new(format(48, 48), Content::Scene, 50);
    for frame in [5, 6, 19, 49] {
        clip.frames[frame].1.is_keyframe = true;
    }
    let stream =
        harness.by_reference(&clip, &Options { keyframe_interval: 17, ..Options::default() });
    assert_eq!(stream.keyframes(), [0, 5, 6, 19, 36, 49]);
}

pub fn a_decoder_can_start_at_every_keyframe<S: Tested>(harness: &Harness<S>) {
    let clip = Clip::new(format(48, 48), Content::Scene, 40);
    let stream =
        harness.by_reference(&clip, &Options { keyframe_interval: 15, ..Options::default() });
    for first in [15, 30] {
        let rest = Stream {
            headers: stream.headers.clone(),
            packets: stream.packets[first..].to_vec(),
            ..stream
        };
        assert!(rest.decoded_by("ffmpeg -xerror IN -f rawvideo -") == rest.decoded());
    }
}

pub fn pictures_are_reordered_as_far_as_is_stated_and_no_further<S: Tested>(harness: &Harness<S>) {
    let stream =
        harness.by_reference(&Clip::new(format(48, 48), Content::Black, 70), &at_crf(23.0));
    let early = (0..).zip(&stream.packets).map(|(place, packet)| place - packet.pts).max();
    assert_eq!(early, Some(S::REORDERING.into()));
}
