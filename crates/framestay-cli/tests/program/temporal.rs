//! `--denoise` and `--interpolate`.

use crate::folder::{Folder, NO_HARDWARE, psnr};
use crate::models::with_models;

const WIDTH: usize = 128;
const HEIGHT: usize = 96;

/// A textured scene at `rate`, which drifts left by 50 pixels a second. Each `seed` gives another.
fn scene(seed: u32, rate: u32, seconds: f64) -> String {
    let texture = format!(
        "color=gray:s=64x24:r={rate}:d={seconds},noise=alls=90:all_seed={seed},scale=256:{HEIGHT}:flags=lanczos"
    );
    format!("{texture},format=yuv444p,crop={WIDTH}:{HEIGHT}:n*50/{rate}:0,format=yuv420p")
}

fn lumas(folder: &Folder, name: &str) -> Vec<Vec<u8>> {
    let samples = folder.pixels(name, "format=yuv420p,extractplanes=y");
    samples.chunks(WIDTH * HEIGHT).map(<[u8]>::to_vec).collect()
}

fn decibels(folder: &Folder, name: &str, truth: &str) -> Vec<f64> {
    let truth = lumas(folder, truth);
    let frames = lumas(folder, name);
    assert_eq!(frames.len(), truth.len());
    frames.iter().zip(truth).map(|(frame, truth)| psnr(frame, &truth)).collect()
}

fn least(figures: &[f64]) -> f64 {
    figures.iter().copied().fold(f64::INFINITY, f64::min)
}

/// Two scenes with a cut between them after 0.32 s, in `clean.mkv`.
fn with_cut(rate: u32) -> Folder {
    let [first, second] = [1, 2].map(|seed| scene(seed, rate, 0.32));
    Folder::with(&format!(
        "-f lavfi -i {first} -f lavfi -i {second} -filter_complex concat -r {rate} -c:v ffv1 clean.mkv"
    ))
}

#[test]
fn denoising_helps_every_frame_even_at_a_cut_and_leaves_clean_video_alone() {
    let folder = with_cut(25);
    folder.ffmpeg("-i clean.mkv -vf noise=alls=16:allf=t -c:v ffv1 noisy.mkv");
    let before = least(&decibels(&folder, "noisy.mkv", "clean.mkv"));
    for filters in ["cpu", "gpu"] {
        let report = folder
            .convert(&format!("noisy.mkv out.mkv --codec ffv1 --denoise --filters {filters}"));
        assert_eq!(report["picture"][0], "denoise medium");
        let after = decibels(&folder, "out.mkv", "clean.mkv");
        assert!(least(&after) > before + 6.0, "{filters}: {before} to {after:?}");
    }

    let changes = ["light", "medium", "strong"].map(|strength| {
        folder.convert(&format!("noisy.mkv out.mkv --codec ffv1 --denoise {strength}"));
        decibels(&folder, "out.mkv", "noisy.mkv")[3]
    });
    assert!(changes[0] > changes[1] && changes[1] > changes[2], "{changes:?}");

    folder.convert("clean.mkv out.mkv --codec ffv1 --denoise");
    assert!(least(&decibels(&folder, "out.mkv", "clean.mkv")) > 48.0);
}

#[test]
fn fields_are_denoised_apart_and_ten_bits_of_hdr_stay() {
    let tags = "-color_primaries bt2020 -color_trc smpte2084 -colorspace bt2020nc";
    let folder = Folder::with(&format!(
        "-f lavfi -i {},interlace=lowpass=off -c:v ffv1 clean.mkv",
        scene(1, 50, 0.4)
    ));
    let noisy = "noise=alls=16:allf=t,format=yuv420p10le,setparams=color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc";
    folder.ffmpeg(&format!("-i clean.mkv -vf {noisy} {tags} -field_order tt -c:v ffv1 noisy.mkv"));
    folder.convert("noisy.mkv out.mkv --codec ffv1 --denoise --deinterlace off");

    let stream = folder.stream("out.mkv", "v");
    assert_eq!([&stream["pix_fmt"], &stream["color_transfer"]], ["yuv420p10le", "smpte2084"]);
    let [before, after] =
        ["noisy.mkv", "out.mkv"].map(|name| least(&decibels(&folder, name, "clean.mkv")));
    assert!(after > before + 5.0, "{before} to {after}");
}

#[test]
fn new_frames_are_where_the_motion_is_and_a_cut_repeats_a_frame() {
    let folder = with_cut(50);
    folder.ffmpeg(r"-i clean.mkv -vf select=not(mod(n\,4)) -r 12.5 -c:v ffv1 few.mkv");
    let kept = folder.checksums("few.mkv");
    for filters in ["cpu", "gpu"] {
        folder.convert(&format!(
            "few.mkv out.mkv --codec ffv1 --fps 50 --interpolate --filters {filters}"
        ));
        let made = folder.checksums("out.mkv");
        assert_eq!(Vec::from_iter(made.iter().step_by(4).cloned()), kept);
        assert_eq!([&made[13], &made[15], &made[31]], [&kept[3], &kept[4], &kept[7]]);
        let figures = decibels(&folder, "out.mkv", "clean.mkv");
        assert!(
            least(&figures[..13]).min(least(&figures[16..29])) > 35.0,
            "{filters}: {figures:?}"
        );
    }
}

#[test]
fn a_model_makes_the_frames_at_any_phase_and_a_cut_still_repeats_one() {
    let folder = with_models(&format!(
        "-f lavfi -i color=s={WIDTH}x{HEIGHT}:r=10:d=0.4,geq=100+4*N:128:128 -c:v ffv1 in.mkv"
    ));
    folder.write("cut.mkv", with_cut(25).read("clean.mkv"));
    for place in [
        "--filters cpu --ai-device cpu",
        "--filters gpu --ai-device gpu",
        "--filters gpu --ai-device cpu",
    ] {
        for model in ["fading.onnx", "halfway.onnx"] {
            let job = format!("--codec ffv1 --interpolation-model {model} {place}");
            let report = folder.convert(&format!("in.mkv out.mkv --depth 10 --fps 25 {job}"));
            assert_eq!(report["picture"][0], format!("interpolate {model}"));
            let samples = folder.pixels("out.mkv", "extractplanes=y,crop=1:1");
            let levels =
                samples.as_chunks().0.iter().map(|&bytes| f64::from(u16::from_le_bytes(bytes)));
            for (number, level) in levels.take(8).enumerate() {
                assert!(
                    (level - 400.0 - 6.4 * number as f64).abs() < 1.3,
                    "{job}, {number}: {level}"
                );
            }
        }
        folder.convert(&format!(
            "cut.mkv out.mkv --codec ffv1 --fps 50 --interpolation-model halfway.onnx {place}"
        ));
        let made = folder.checksums("out.mkv");
        assert!(made[15] == made[14] && made[13] != made[12], "{place}");
    }
}

#[test]
fn a_title_stands_still_over_a_moving_picture() {
    let title = "drawbox=40:40:48:3:white:fill,drawbox=62:40:3:24:white:fill";
    let folder =
        Folder::with(&format!("-f lavfi -i {},{title} -c:v ffv1 in.mkv", scene(1, 10, 0.4)));
    folder.convert("in.mkv out.mkv --codec ffv1 --fps 30 --interpolate");
    for frame in lumas(&folder, "out.mkv") {
        let stem = (44..63).flat_map(|y| &frame[y * WIDTH + 62..][..3]);
        assert!(stem.min() > Some(&225));
    }
}

#[test]
fn a_picture_that_stays_for_long_is_held() {
    let pause = r"setpts=PTS+gte(N\,3)/TB";
    let folder = Folder::with(&format!(
        "-f lavfi -i {},{pause} -fps_mode vfr -c:v ffv1 in.mkv",
        scene(1, 25, 2.0)
    ));
    folder.convert("in.mkv out.mkv --codec ffv1 --fps 50 --interpolate --duration 1.2");
    let made = folder.checksums("out.mkv");
    assert_eq!(made.len(), 60);
    assert!(made[4..56].iter().all(|frame| *frame == made[4]));
    assert!(made[3] != made[2] && made[57] != made[56]);
}

#[test]
fn each_gives_the_same_frames_however_a_job_is_cut() {
    let folder = with_models(&format!(
        "-f lavfi -i {},noise=alls=10:allf=t -g 5 -preset ultrafast in.mp4",
        scene(1, 25, 2.4)
    ));
    for options in [
        "--denoise",
        "--denoise --interpolate --fps 59.94",
        "--interpolate --fps 10",
        "--interpolate --speed 0.4",
        "--interpolation-model halfway.onnx --fps 60",
        "--mask bright.onnx --background blur",
        "--mask bright.onnx --background in.mp4 --interpolate --speed 0.5",
        "--mask bright.onnx --background red --fps 10",
    ] {
        let job = format!("--codec ffv1 {options} {NO_HARDWARE}");
        folder.convert(&format!("in.mp4 whole.mkv {job} --lanes 1"));
        let report =
            folder.convert(&format!("in.mp4 cut.mkv {job} --lanes 2 --segment-seconds 0.7"));
        assert!(report["segments"]["total"].as_u64() > Some(1), "{report}");
        assert_eq!(folder.listing("cut.mkv"), folder.listing("whole.mkv"), "{options}");
    }

    folder.convert("in.mp4 whole.mkv --codec ffv1 --denoise --interpolate --fps 50");
    folder.convert(
        "in.mp4 part.mkv --codec ffv1 --denoise --interpolate --fps 50 --start 1 --duration 0.4",
    );
    assert_eq!(folder.checksums("part.mkv"), folder.checksums("whole.mkv")[50..70]);
}

#[test]
fn a_preview_shows_new_frames_beside_repeated_ones() {
    let folder = Folder::with(&format!("-f lavfi -i {} -c:v ffv1 in.mkv", scene(1, 10, 0.4)));
    folder.text("preview in.mkv look.mkv --codec ffv1 --fps 20 --interpolate");
    let frames = lumas(&folder, "look.mkv");
    let [first, second] = [0, 1].map(|number| frames[number][..WIDTH].split_at(WIDTH / 2));
    assert!(first.0 == second.0 && first.1 != second.1);
}

#[test]
fn what_cannot_be_done_is_refused_by_name() {
    let folder = Folder::with(&format!(
        "-f lavfi -i {},format=yuva444p10le -c:v prores_ks in.mov",
        scene(1, 25, 0.08)
    ));
    for (options, words) in [
        ("--interpolate", "--fps 60"),
        ("--denoise --codec copy", "cannot go with denoise"),
        ("--denoise=more", "light, medium, strong"),
        ("--fps 50 --interpolate --field-order top --deinterlace off", "whole pictures"),
        ("--fps 50 --interpolate --profile 4444", "transparency"),
    ] {
        let said = folder.fail(&format!("convert in.mov out.mov {options}"), 2);
        assert!(said.contains(words), "{options}: {said}");
    }
}
