//! What the encoder predicts from is what a decoder makes, to the bit.

use crate::clips::{Clip, Content, format};
use crate::harness::{Stream, at_crf, on_gpu, seeded};
use framestay_h264::Options;

const SOFTWARE: &str = "ffmpeg -xerror -err_detect +bitstream+buffer+explode -probesize 500M -f h264 -i IN -f rawvideo -";
/// The filter fails on frames that are not the GPU's.
const NVDEC: &str = "ffmpeg -xerror -hwaccel cuda -hwaccel_output_format cuda -f h264 -i IN \
    -vf hwdownload,format=nv12,format=yuv420p -f rawvideo -";

fn assert_decodes_alike(decoder: &str, clip: &Clip, stream: &Stream, what: impl std::fmt::Debug) {
    let ours = stream.decoded(&clip.format);
    let theirs = stream.through(decoder);
    assert_eq!(ours.len(), theirs.len(), "{what:?}");
    let first_difference = ours.iter().zip(&theirs).position(|(one, other)| one != other);
    assert_eq!(first_difference, None, "{what:?}");
}

#[test]
fn ffmpeg_makes_the_same_frames_for_any_size_content_and_options() {
    for seed in 0..120 {
        let (clip, options) = seeded(seed, 2);
        assert_decodes_alike(SOFTWARE, &clip, &on_gpu(&clip, &options), (seed, options));
    }
}

#[test]
fn so_it_does_at_the_longest_sides() {
    for (width, height) in [(8192, 18), (18, 4320)] {
        let clip = Clip::new(format(width, height), Content::Pan, 4);
        assert_decodes_alike(SOFTWARE, &clip, &on_gpu(&clip, &at_crf(23.0)), (width, height));
    }
}

#[test]
fn so_it_does_once_the_numbers_of_pictures_have_wrapped_around() {
    let clip = Clip::new(format(32, 32), Content::Scene, 300);
    let stream = on_gpu(&clip, &Options { keyframe_interval: 1000, ..Options::default() });
    assert_eq!(stream.keyframes(), [0]);
    assert_decodes_alike(SOFTWARE, &clip, &stream, "300 frames");
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn nvdec_makes_the_same_frames() {
    for seed in 0..30 {
        let (clip, options) = seeded(seed, 64);
        assert_decodes_alike(NVDEC, &clip, &on_gpu(&clip, &options), (seed, options));
    }
    for content in [Content::Pan, Content::Fade] {
        let clip = Clip::new(format(1920, 1080), content, 18);
        assert_decodes_alike(NVDEC, &clip, &on_gpu(&clip, &at_crf(23.0)), content);
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn the_largest_picture_decodes_alike_even_when_it_is_noise() {
    for (content, crf) in [(Content::Pan, 23.0), (Content::Extremes, 1.0)] {
        let clip = Clip::new(format(8192, 4320), content, 3);
        assert_decodes_alike(SOFTWARE, &clip, &on_gpu(&clip, &at_crf(crf)), content);
    }
}
