//! `framestay preview`.

use crate::folder::{Folder, HDR10, NO_HARDWARE, fields, number, pattern, psnr, succeed};
use crate::models::with_models;
use serde_json::Value;

const INVERT: &str = "--model invert-bytes.onnx --model-range byte";

fn preview(folder: &Folder, arguments: &str) -> (Value, String) {
    let output = succeed(
        &mut folder.framestay(&format!("preview {arguments} --overwrite --report report.json")),
    );
    (
        serde_json::from_slice(&folder.read("report.json")).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn clip() -> Folder {
    with_models(&format!("{} -f lavfi -i sine=d=12 -crf 10 in.mp4", pattern("160x96", 12.0)))
}

#[test]
fn a_clip_has_the_source_on_the_left_and_the_same_frames_converted_on_the_right() {
    let folder = clip();
    for (options, timing, frames) in [("", "null", 25), ("--fps 50", "fps=50", 50)] {
        let (_, said) = preview(
            &folder,
            &format!("in.mp4 look.mp4 --at 4 --seconds 1 --crf 12 {INVERT} {options}"),
        );
        assert!(said.contains("before on the left") && said.contains("estimate"), "{said}");
        assert_eq!(
            (
                folder.frames("look.mp4").len(),
                fields(&folder.stream("look.mp4", "a"), "codec_name")
            ),
            (frames, "aac".into())
        );

        for (left, change) in [(0, "null"), (80, "format=gbrp,negate,format=yuv420p")] {
            // Both halves are of the middle. Their labels are in the top rows.
            let middle = format!("trim=4:5,{timing},{change},crop=76:76:40:20,extractplanes=y");
            let half = folder.pixels("look.mp4", &format!("crop=76:76:{left}:20,extractplanes=y"));
            let decibels = psnr(&half, &folder.pixels("in.mp4", &middle));
            assert!(decibels > 36.0, "{options} {left}: {decibels}");
        }
    }
    assert!(!folder.names().iter().any(|name| name.starts_with('.')));
}

#[test]
fn a_picture_has_the_jobs_size_and_is_sdr_on_both_sides() {
    let folder = with_models(&format!("-f lavfi -i color=gray:s=128x64:d=2 {HDR10} in.mp4"));
    let (report, _) = preview(&folder, "in.mp4 look.png --at 1.5 --model double.onnx");
    assert_eq!(fields(&report["output"], "width height transfer"), "256 128 pq");
    assert_eq!(fields(&folder.stream("look.png", "v"), "codec_name width height"), "png 256 128");

    let row = &folder.pixels("look.png", "format=gray")[..256];
    assert!(row[60] > 100 && row[60].abs_diff(row[200]) <= 2 && row[127] != row[60], "{row:?}");
    assert_eq!(report["frames"], 1);

    let labels =
        [0, 128].map(|left| folder.pixels("look.png", &format!("crop=60:18:{left}:0,format=gray")));
    assert!(labels[0] != labels[1] && labels.iter().all(|label| label.iter().min() < Some(&60)));
}

#[test]
fn a_picture_of_interpolation_shows_a_new_frame() {
    let folder =
        with_models("-f lavfi -i color=s=128x64:d=0.4,geq=60+8*N:128:128 -c:v ffv1 in.mkv");
    preview(&folder, "in.mkv look.png --at 0.2 --speed 0.5 --interpolate --codec ffv1");
    let row = folder.pixels("look.png", "format=gray,crop=128:1:0:60");
    assert!((3..=6).contains(&row[100].abs_diff(row[20])), "{row:?}");
}

#[test]
fn a_picture_too_small_for_labels_is_previewed() {
    let folder = Folder::with("-f lavfi -i color=s=2x2:d=0.2 -c:v ffv1 in.mkv");
    preview(&folder, "in.mkv look.png --codec ffv1");
    assert_eq!(fields(&folder.stream("look.png", "v"), "width height"), "2 2");
}

#[test]
fn the_estimate_is_of_the_whole_job_as_its_options_have_it() {
    let folder = clip();
    for (output, options) in [
        ("out.mp4", "--upscale 2 --effort fast"),
        ("out.mov", "--codec prores --start 2 --duration 8"),
    ] {
        let job = format!("in.mp4 {output} {options} {NO_HARDWARE}");
        let estimate = preview(&folder, &format!("{job} --at 3")).0["estimate"].take();
        assert_eq!(estimate["frames"], folder.convert(&job)["frames"]);

        let ratio = number(&estimate["bytes"]) / folder.read(output).len() as f64;
        assert!(
            (0.8..1.25).contains(&ratio) && number(&estimate["seconds"]) > 0.0,
            "{options}: {ratio}"
        );
    }
}

#[test]
fn an_odd_size_stays_and_a_sample_at_the_very_end_is_called_rough() {
    let folder = with_models("-f lavfi -i testsrc=s=33x21:d=2 -pix_fmt yuv420p -c:v ffv1 in.mkv");
    let (report, said) =
        preview(&folder, "in.mkv look.mkv --codec ffv1 --model dim.onnx --at 1.95");
    assert_eq!(fields(&folder.stream("look.mkv", "v"), "width height"), "33 21");
    assert!(report["estimate"]["frames"] == 50 && said.contains("the estimate is rough"), "{said}");
}

#[test]
fn what_cannot_be_previewed_is_refused_and_nothing_is_lost() {
    let folder = clip();
    folder.write("taken.png", "mine");
    let before = folder.names();
    for (arguments, status, words) in [
        ("look.mp4 --at 13", 2, "has ended by 13 s"),
        ("look.mp4 --seconds some", 2, "some"),
        ("look.gif", 2, ".png"),
        ("look.mp4 --preserve", 2, "nothing to compare"),
        ("in.mp4 --overwrite", 2, "is the input"),
        ("taken.png", 1, "--overwrite"),
        ("look.mp4 --model missing.onnx", 1, "missing.onnx"),
    ] {
        let said = folder.fail(&format!("preview in.mp4 {arguments}"), status);
        assert!(said.contains(words), "{arguments}: {said}");
    }
    assert_eq!((folder.names(), folder.read("taken.png")), (before, b"mine".into()));
}
