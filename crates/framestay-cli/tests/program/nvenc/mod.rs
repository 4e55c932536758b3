//! NVENC through FFmpeg's own wrapper, on stand-ins for NVIDIA's libraries.

use crate::folder::{Folder, HDR10, fields, pattern, psnr, succeed};
use serde_json::Value;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

/// The search path for libraries, with the stand-ins first.
static LIBRARY_PATH: LazyLock<std::ffi::OsString> = LazyLock::new(|| {
    let folder = PathBuf::from(concat!(env!("CARGO_TARGET_TMPDIR"), "/nvenc"));
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/build-nvenc-stand-in");
    succeed(Command::new(script).arg(&folder));
    let usual = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    std::env::join_paths([folder].into_iter().chain(std::env::split_paths(&usual))).unwrap()
});

fn with_stand_ins(folder: &Folder, arguments: &str, variables: &[(&str, &str)]) -> Command {
    let mut command = folder.framestay(arguments);
    command.env("LD_LIBRARY_PATH", &*LIBRARY_PATH).envs(variables.iter().copied());
    command
}

fn convert(folder: &Folder, arguments: &str, variables: &[(&str, &str)]) -> Value {
    let arguments =
        format!("convert {arguments} --decoder software --overwrite --report report.json");
    succeed(&mut with_stand_ins(folder, &arguments, variables));
    serde_json::from_slice(&folder.read("report.json")).unwrap()
}

fn assert_like_the_input(folder: &Folder) {
    folder.assert_decodes_quietly("out.mp4");
    assert_eq!(folder.times("out.mp4"), folder.times("in.mp4"));
    let [made, source] = ["out.mp4", "in.mp4"].map(|name| folder.pixels(name, "format=yuv420p"));
    assert!(psnr(&made, &source) > 38.0);
}

#[test]
fn it_is_the_default_and_its_b_frames_keep_their_times() {
    let uneven = r"-vf select=lt(mod(n\,9)\,6) -fps_mode passthrough";
    let folder = Folder::with(&format!("{} {uneven} in.mp4", pattern("322x182", 1.6)));
    let report = convert(&folder, "in.mp4 out.mp4", &[]);
    assert_eq!(fields(&report, "encoder fallbacks warnings"), "nvenc [] []");
    assert_like_the_input(&folder);
    let types: String =
        folder.frames("out.mp4").iter().map(|frame| fields(frame, "pict_type")).collect();
    assert!(types.starts_with("IBBBPBBBP"), "{types}");
}

#[test]
fn hdr_keeps_its_depth_its_tags_and_its_mastering_display() {
    let folder = Folder::with(&format!("{} {HDR10} in.mp4", pattern("256x144", 0.8)));
    let report = convert(&folder, "in.mp4 out.mp4 --keyframe-interval 0.4", &[]);
    assert_eq!(fields(&report, "encoder fallbacks"), "nvenc []");
    assert_like_the_input(&folder);
    assert_eq!(
        fields(&folder.stream("out.mp4", "v"), "profile color_transfer codec_tag_string"),
        "Main 10 smpte2084 hvc1"
    );
    let frames = folder.frames("out.mp4");
    assert!(
        frames[10]["key_frame"] == 1 && frames[10].to_string().contains("40000000/10000"),
        "{}",
        frames[10]
    );
}

#[test]
fn lanes_make_do_with_the_sessions_that_there_are() {
    let folder = Folder::with(&format!("{} -g 10 in.mp4", pattern("256x160", 2.4)));
    let arguments = "in.mp4 out.mp4 --lanes 4 --segment-seconds 0.4";
    for (sessions, encoder) in [("1", "nvenc"), ("0", "x264")] {
        let report = convert(&folder, arguments, &[("NVENC_SESSIONS", sessions)]);
        assert_eq!(
            (fields(&report, "encoder"), fields(&report["segments"], "total")),
            (encoder.into(), "6".into())
        );
        assert_like_the_input(&folder);
    }
}

#[test]
fn the_self_test_goes_on_past_an_encoder_that_crashes_or_hangs() {
    let folder = Folder::new();
    let outcomes = |options: &str, variables: &[(&str, &str)]| {
        let arguments = format!("devices --json --test nvenc ffv1 {options}");
        let output = with_stand_ins(&folder, &arguments, variables).output().unwrap();
        let results: Value = serde_json::from_slice(&output.stdout).unwrap();
        let rows = results["tests"].as_array().unwrap().iter();
        let rows = rows.filter(|row| row["case"] != "av1").map(|row| fields(row, "outcome"));
        (output.status.code().unwrap(), rows.collect::<Vec<_>>().join(" "))
    };
    assert_eq!(outcomes("", &[]), (0, "passed passed passed passed".into()));
    assert_eq!(
        outcomes("", &[("NVENC_CRASH_AT", "0")]),
        (1, "crashed crashed crashed passed".into())
    );
    let (status, all) = outcomes("--timeout 2", &[("NVENC_HANG_AT", "0")]);
    assert!(status == 1 && all.starts_with("hung hung hung "), "{all}");
}

#[test]
fn plugins_give_and_take_frames_in_cudas_memory() {
    crate::plugins::check_frames_in_cuda(|folder, arguments| {
        with_stand_ins(folder, arguments, &[])
    });
}
