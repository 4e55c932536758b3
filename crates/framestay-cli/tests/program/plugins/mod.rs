//! Plug-ins: the example and a stand-in, built from the C header alone, and the one that is shipped.

use crate::folder::{Folder, fields, number, pattern, psnr, succeed};
use serde_json::Value;
use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

const CRATES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Raw video whose tags and pixels are not the usual ones, since a decoder need not pass those on.
const RAW: &str =
    "-vf setsar=2 -colorspace bt709 -color_range pc -c:v rawvideo -pix_fmt yuv420p in.mkv";

/// A folder of plug-ins, outside the repository.
pub struct Plugins(Folder);

impl Plugins {
    fn new() -> Self {
        let folder = Folder::new();
        folder.write(
            "framestay_plugin.h",
            include_str!("../../../../framestay-plugin/include/framestay_plugin.h"),
        );
        folder.write("pcm.c", include_str!("../../../../framestay-plugin/example/pcm.c"));
        folder.write("stand_in.c", include_str!("stand_in.c"));
        Self(folder)
    }

    fn build(self, source: &str, flags: &str) -> Self {
        let arguments =
            format!("-shared -fPIC -Wall -Werror -I . {source}.c -o lib{source}.so -ldl {flags}");
        succeed(&mut self.0.command("cc", &arguments));
        self
    }

    /// The example, as its first lines say to build it.
    pub fn example() -> Self {
        let plugins = Self::new().build("pcm", "");
        fs::copy(format!("{CRATES}/framestay-plugin/example/pcm.toml"), plugins.0.path("pcm.toml"))
            .unwrap();
        plugins
    }

    /// The stand-in, whose codecs have this `score` and this kind of `memory`.
    pub fn stand_in(score: i32, memory: &str) -> Self {
        let plugins = Self::new().build("stand_in", "");
        plugins.0.write("mine.toml", manifest(score, memory));
        plugins
    }

    pub fn path(&self) -> PathBuf {
        self.0.path("")
    }
}

fn manifest(score: i32, memory: &str) -> String {
    let role = |role, codec| {
        format!(
            "[{role}]\nmemory = '{memory}'\nscore = {score}\n\
             [{role}.codecs.{codec}]\nmax_depth = 8\nchroma = ['420']\nmin_side = 2\nmax_side = 4096\n"
        )
    };
    format!(
        "abi = 1\nversion = '0.1'\nvendor = 'Test'\nlibrary = 'stand_in'\n{}{}",
        role("decoder", "rawvideo"),
        role("encoder", "h264")
    )
}

fn command(folder: &Folder, arguments: &str, path: impl AsRef<OsStr>, fault: &str) -> Command {
    let mut command = folder.framestay(arguments);
    command.env("FRAMESTAY_PLUGIN_PATH", path).env("FAULT", fault);
    command
}

fn convert(folder: &Folder, arguments: &str, plugins: &Plugins, fault: &str) -> Value {
    let arguments = format!("convert {arguments} --overwrite --report report.json");
    succeed(&mut command(folder, &arguments, plugins.path(), fault));
    serde_json::from_slice(&folder.read("report.json")).unwrap()
}

fn json(folder: &Folder, arguments: &str, path: impl AsRef<OsStr>, fault: &str) -> Value {
    serde_json::from_slice(
        &succeed(&mut command(folder, &format!("{arguments} --json"), path, fault)).stdout,
    )
    .unwrap()
}

#[test]
fn the_example_is_lossless_and_used_only_when_it_is_named() {
    let plugins = Plugins::example();
    let folder = Folder::with(&format!("{} -g 5 in.mp4", pattern("100x50", 0.8)));
    let report = convert(
        &folder,
        "in.mp4 out.mkv --encoder plugin:pcm --lanes 2 --segment-seconds 0.2",
        &plugins,
        "",
    );
    assert_eq!(
        (fields(&report, "encoder fallbacks warnings"), number(&report["segments"]["total"])),
        ("plugin:pcm [] []".into(), 4.0)
    );
    assert_eq!(folder.checksums("out.mkv"), folder.checksums("in.mp4"));
    assert_eq!(convert(&folder, "in.mp4 out.mp4 --hwaccel off", &plugins, "")["encoder"], "x264");

    assert!(
        folder
            .fail("convert in.mp4 new.mp4 --encoder plugin:pcm", 1)
            .contains("`framestay plugins`")
    );
    let webm = command(&folder, "convert in.mp4 new.webm --encoder plugin:pcm", plugins.path(), "")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&webm.stderr).contains("cannot hold h264"));
}

#[test]
fn a_decoder_makes_what_ffmpegs_does_also_in_segments_and_after_a_seek() {
    let plugins = Plugins::stand_in(100, "system");
    let folder = Folder::with(&format!("{} {RAW}", pattern("96x64", 1.2)));
    for more in ["", "--start 0.6", "--lanes 2 --segment-seconds 0.3"] {
        folder.convert(&format!("in.mkv plain.mkv --codec ffv1 {more}"));
        let report = convert(&folder, &format!("in.mkv out.mkv --codec ffv1 {more}"), &plugins, "");
        assert_eq!(fields(&report, "decoder fallbacks warnings"), "plugin:mine [] []");
        assert_eq!(folder.listing("out.mkv"), folder.listing("plain.mkv"));
        assert_eq!(folder.stream("out.mkv", "v"), folder.stream("plain.mkv", "v"));
    }
}

#[test]
fn a_decoder_adds_a_codec_that_ffmpeg_does_not_know() {
    let plugins = Plugins::stand_in(10, "system");
    plugins.0.write("mine.toml", manifest(10, "system").replace("rawvideo", "MINE"));
    let folder = Folder::with(&format!(
        "{} -c:v rawvideo -pix_fmt yuv420p -tag:v I420 raw.avi",
        pattern("96x64", 1.2)
    ));
    let mut bytes = folder.read("raw.avi");
    while let Some(place) = bytes.windows(4).position(|tag| tag == b"I420") {
        bytes[place..][..4].copy_from_slice(b"MINE");
    }
    folder.write("in.avi", bytes);
    assert!(folder.fail("convert in.avi out.mkv", 1).contains("MINE"));

    let report = convert(
        &folder,
        "in.avi out.mkv --codec ffv1 --strict --lanes 2 --segment-seconds 0.3",
        &plugins,
        "",
    );
    assert_eq!(fields(&report, "decoder fallbacks warnings"), "plugin:mine [] []");
    assert_eq!(folder.checksums("out.mkv"), folder.checksums("raw.avi"));
}

#[test]
fn a_plan_loads_no_plugin_that_loses_and_shows_its_score() {
    let folder = Folder::with(&format!("{} {RAW}", pattern("96x64", 0.2)));
    for (score, is_chosen) in [(1, false), (100, true)] {
        let plan = json(
            &folder,
            "plan in.mkv out.mp4 --hwaccel off",
            Plugins::stand_in(score, "system").path(),
            "",
        );
        let candidates = plan["candidates"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|candidate| candidate["name"] == "plugin:mine");
        let found: Vec<_> = candidates
            .map(|candidate| {
                format!("{} {}", fields(candidate, "role chosen"), candidate["terms"][0]["points"])
            })
            .collect();
        assert_eq!(found, ["decoder", "encoder"].map(|role| format!("{role} {is_chosen} {score}")));
        assert_eq!(folder.path("loaded").exists(), is_chosen);
    }
}

/// Converts with a plug-in that would win, checks that the job is as without it, and returns all that was said.
fn finishes(folder: &Folder, plugins: &Plugins, fault: &str) -> String {
    let report = convert(folder, "in.mkv out.mp4 --hwaccel off --effort fast", plugins, fault);
    assert_eq!(report["encoder"], "x264", "{fault}: {report}");
    assert_eq!(folder.checksums("out.mp4"), folder.checksums("plain.mp4"), "{fault}");
    fields(&report, "fallbacks warnings")
}

fn clip_and_plain_result() -> Folder {
    let folder = Folder::with(&format!("{} {RAW}", pattern("96x64", 0.8)));
    folder.convert("in.mkv plain.mp4 --hwaccel off --effort fast");
    folder
}

#[test]
fn each_kind_of_broken_library_leaves_the_job_finished_and_says_why() {
    let folder = clip_and_plain_result();
    let mut plugins = Plugins::stand_in(100, "system");
    for (fault, reasons) in [
        ("is newer", &["made for ABI 2"][..]),
        ("declines", &["declines to run"]),
        ("lacks a function", &["lacks functions of the encoder"]),
        ("refuses", &["the licence has"]),
        ("swaps colours", &["not the one that FFmpeg decodes", "other colours"]),
        ("fails later", &["it is tired"]),
        ("invents times", &["of no packet", "of no frame"]),
        ("drops a frame", &["no frame of a packet", "encoder plugin:mine"]),
    ] {
        let said = finishes(&folder, &plugins, fault);
        assert!(reasons.iter().all(|reason| said.contains(reason)), "{fault}: {said}");
    }
    for (fault, reason) in [
        ("has huge frames", "no known format"),
        ("stops", "no frame of a packet"),
        ("makes no keyframes", "no keyframe where"),
    ] {
        let report = convert(&folder, "in.mkv out.mp4 --keyframe-interval 0.2", &plugins, fault);
        assert!(
            report["frames"] == 20 && report["fallbacks"].to_string().contains(reason),
            "{report}"
        );
    }

    for (flags, reason) in [
        ("-DNO_ENTRY -Wno-unused", "no symbol framestay_plugin"),
        ("-DNEEDS_MORE", "missing_function"),
    ] {
        plugins = plugins.build("stand_in", flags);
        assert!(finishes(&folder, &plugins, "").contains(reason));
        assert!(
            json(&folder, "plugins", plugins.path(), "")["plugins"][0]["refused"]
                .as_str()
                .unwrap()
                .contains(reason)
        );
    }
    let library = plugins.0.read("libstand_in.so");
    for length in [0, 5000] {
        plugins.0.write("libstand_in.so", &library[..length]);
        assert!(finishes(&folder, &plugins, "").contains("it is cut off"));
    }
}

#[test]
fn each_kind_of_broken_manifest_is_refused_with_its_cause_and_loads_nothing() {
    let folder = clip_and_plain_result();
    let plugins = Plugins::stand_in(100, "system");
    let sound = manifest(100, "system");
    let cases = [
        (sound.replace("abi = 1", "abi = 2\nnews = 1").into_bytes(), "made for ABI 2"),
        (sound.replace("vendor = 'Test'", "vendor = Test").into_bytes(), "line 3"),
        (sound.replace("vendor = 'Test'", "").into_bytes(), "missing field `vendor`"),
        (sound.replace("max_side", "maxside").into_bytes(), "unknown field `maxside`"),
        (sound.replace("'stand_in'", "'../stand_in'").into_bytes(), "without a folder"),
        (sound.replace("score = 100", "score = 2000000000").into_bytes(), "from 0 to 100"),
        (sound.replace("max_side = 4096", "max_side = 1").into_bytes(), "no picture is within"),
        (
            sound.replace("score = 100", "score = 100\ngpus = ['NVIDIA']").into_bytes(),
            "'gpus' needs",
        ),
        (sound.replace("codecs.h264", "codecs.prores").into_bytes(), "and not prores"),
        (
            [0xff, 0xfe].into_iter().chain(sound.bytes().flat_map(|byte| [byte, 0])).collect(),
            "UTF-8",
        ),
        (vec![b'#'; 1 << 20], "size of a manifest"),
    ];
    fs::remove_file(plugins.0.path("mine.toml")).unwrap();
    for (number, (bytes, _)) in cases.iter().enumerate() {
        plugins.0.write(&format!("{number:02}.toml"), bytes);
    }
    let said = finishes(&folder, &plugins, "");
    let listed = json(&folder, "plugins", plugins.path(), "");
    for (number, (_, reason)) in cases.iter().enumerate() {
        assert!(
            listed["plugins"][number]["refused"].as_str().unwrap().contains(reason)
                && said.contains(reason),
            "{reason}: {listed}"
        );
    }
    assert!(!folder.path("loaded").exists());

    plugins.0.write("00.toml", format!("\u{feff}{}", sound.replace('\n', "\r\n")));
    let listed = json(&folder, "plugins", plugins.path(), "");
    assert_eq!(
        fields(&listed["plugins"][0], "name vendor decodes refused"),
        r#"plugin:00 Test ["rawvideo"] null"#
    );
}

#[test]
fn none_comes_from_the_working_folder_or_from_beside_a_video() {
    let plugins = Plugins::stand_in(100, "system");
    let folder = &plugins.0;
    folder.ffmpeg(&format!("{} {RAW}", pattern("96x64", 0.2)));
    for path in ["", ":", ".", "/nowhere::."] {
        let plan = json(folder, "plan in.mkv out.mp4", path, "");
        assert!(!plan["candidates"].to_string().contains("plugin:"), "{path}");
        assert_eq!(plan["warnings"].to_string().contains("full path"), path.contains('.'));
    }
    assert!(!folder.path("loaded").exists());

    let own = folder.path("data/framestay/plugins");
    fs::create_dir_all(&own).unwrap();
    for file in ["mine.toml", "libstand_in.so"] {
        fs::copy(folder.path(file), own.join(file)).unwrap();
    }
    assert_eq!(folder.json("plan in.mkv out.mp4")["decoder"], "plugin:mine");
}

#[test]
fn openh264_follows_the_quality_the_bitrate_and_the_keyframes_that_are_asked_for() {
    let plugins = Plugins::new();
    let built = std::env::current_exe().unwrap().with_file_name("libframestay_openh264.so");
    std::os::unix::fs::symlink(built, plugins.0.path("libframestay_openh264.so")).unwrap();
    fs::copy(format!("{CRATES}/framestay-openh264/openh264.toml"), plugins.0.path("openh264.toml"))
        .unwrap();

    let folder =
        Folder::with(&format!("{} -colorspace bt470bg -crf 10 in.mp4", pattern("162x94", 2.0)));
    let source = folder.pixels("in.mp4", "null");
    let run = |more: &str| {
        let report = convert(
            &folder,
            &format!("in.mp4 out.mp4 --encoder plugin:openh264 {more}"),
            &plugins,
            "",
        );
        assert_eq!(fields(&report, "frames encoder fallbacks"), "50 plugin:openh264 []");
        (psnr(&folder.pixels("out.mp4", "null"), &source), number(&report["output_bytes"]))
    };
    let [(fine, large), (coarse, small)] = ["--crf 15", "--crf 33"].map(run);
    assert!(
        fine > 40.0 && coarse < fine - 8.0 && small < large / 2.0,
        "{fine} {coarse} {large} {small}"
    );
    let (_, bytes) = run("--bitrate 200k --keyframe-interval 0.8");
    assert!((35_000.0..65_000.0).contains(&bytes), "{bytes}");

    let frames = folder.frames("out.mp4");
    assert_eq!(
        (0..50).filter(|&frame| frames[frame]["key_frame"] == 1).collect::<Vec<_>>(),
        [0, 20, 40]
    );
    assert_eq!(
        fields(&folder.stream("out.mp4", "v"), "profile color_space"),
        "Constrained Baseline bt470bg"
    );
}

/// Checks a job whose decoder and encoder are the stand-in's in CUDA's memory. `start` makes its command.
pub fn check_frames_in_cuda(start: impl Fn(&Folder, &str) -> Command) {
    let plugins = Plugins::stand_in(100, "cuda");
    let folder =
        Folder::with(&format!("{} -c:v rawvideo -pix_fmt yuv420p in.mkv", pattern("96x64", 0.4)));
    succeed(
        start(&folder, "convert in.mkv out.mkv --report report.json")
            .env("FRAMESTAY_PLUGIN_PATH", plugins.path()),
    );
    let report: Value = serde_json::from_slice(&folder.read("report.json")).unwrap();
    assert_eq!(
        fields(&report, "decoder encoder bridge"),
        "plugin:mine plugin:mine none",
        "{report}"
    );
    assert_eq!(fields(&report["pixel_bytes"], "to_host to_gpu"), "0 0");
    assert_eq!(folder.checksums("out.mkv"), folder.checksums("in.mkv"));
}
