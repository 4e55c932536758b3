//! What the encoder predicts from is what a decoder makes, to the bit.

use crate::clips::{Clip, Content, format, pixel_names};
use crate::harness::{Harness, Tested, at_crf, seeded};
use crate::stream::Stream;
use framestay_encoding::Options;

const SOFTWARE: &str = "ffmpeg -xerror -err_detect +bitstream+buffer+explode -probesize 500M IN -fps_mode passthrough -f rawvideo -";

/// The command that decodes a `stream` with NVDEC. Its filter fails on frames that are not the GPU's.
fn nvdec(stream: &Stream) -> String {
    let [planar, on_card] = pixel_names(&stream.format);
    format!(
        "ffmpeg -xerror -hwaccel cuda -hwaccel_output_format cuda IN -vf hwdownload,format={on_card},format={planar} -fps_mode passthrough -f rawvideo -"
    )
}

fn assert_decodes_alike(decoder: &str, stream: &Stream, what: impl std::fmt::Debug) {
    let ours = stream.decoded();
    let theirs = stream.decoded_by(decoder);
    assert_eq!(ours.len(), theirs.len(), "{what:?}");
    let first_difference = ours.iter().zip(&theirs).position(|(one, other)| one != other);
    assert_eq!(first_difference, None, "{what:?}");
}

pub fn ffmpeg_makes_the_same_frames_for_any_size_content_and_options<S: Tested>(
    harness: &Harness<S>,
) {
    for seed in 0..120 {
        let (clip, options) = seeded::<S>(seed, 2);
        assert_decodes_alike(SOFTWARE, &harness.on_gpu(&clip, &options), (seed, options));
    }
}

pub fn so_it_does_at_the_longest_sides<S: Tested>(harness: &Harness<S>) {
    for (width, height) in [(8192, 18), (18, 4320)] {
        let clip = Clip::new(format(width, height), Content::Pan, 4);
        assert_decodes_alike(SOFTWARE, &harness.on_gpu(&clip, &at_crf(23.0)), (width, height));
    }
}

pub fn so_it_does_once_the_numbers_of_pictures_have_wrapped_around<S: Tested>(
    harness: &Harness<S>,
) {
    let clip = Clip::new(format(32, 32), Content::Scene, 300);
    let stream = harness.on_gpu(&clip, &Options { keyframe_interval: 1000, ..Options::default() });
    assert_eq!(stream.keyframes(), [0]);
    assert_decodes_alike(SOFTWARE, &stream, "300 frames");
}

pub fn nvdec_makes_the_same_frames<S: Tested>(harness: &Harness<S>) {
    for seed in 0..30 {
        let (clip, options) = seeded::<S>(seed, 144);
        let stream = harness.on_gpu(&clip, &options);
        assert_decodes_alike(&nvdec(&stream), &stream, (seed, options));
    }
    for content in [Content::Pan, Content::Fade] {
        let clip = Clip::new(format(1920, 1080), content, 18);
        let stream = harness.on_gpu(&clip, &at_crf(23.0));
        assert_decodes_alike(&nvdec(&stream), &stream, content);
    }
}

pub fn the_largest_picture_decodes_alike_even_when_it_is_noise<S: Tested>(harness: &Harness<S>) {
    for (content, crf) in [(Content::Pan, 23.0), (Content::Extremes, 1.0)] {
        let clip = Clip::new(format(8192, 4320), content, 3);
        assert_decodes_alike(SOFTWARE, &harness.on_gpu(&clip, &at_crf(crf)), content);
    }
}
