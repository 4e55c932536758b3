//! The settings file.

use crate::folder::{Folder, HDR10, fields, pattern};

fn with_settings(text: &str) -> Folder {
    let folder = Folder::with(&format!("{} -g 5 in.mp4", pattern("64x64", 2.0)));
    std::fs::create_dir_all(folder.path("config/framestay")).unwrap();
    folder.write("config/framestay/config.toml", text);
    folder
}

#[test]
fn its_values_hold_unless_a_flag_says_otherwise() {
    let folder =
        with_settings("filters = 'gpu'\nhwaccel = 'off'\nlanes = 3\nsegment-seconds = 0.4\n");
    let facts = |flags: &str| {
        let report = folder.convert(&format!("in.mp4 out.mp4 --size 32x32 {flags}"));
        format!("{} {}", fields(&report, "filters"), fields(&report["segments"], "total lanes"))
    };
    assert_eq!(facts(""), "gpu 5 3");
    assert_eq!(facts("--filters cpu --lanes 2 --segment-seconds 0.6"), "cpu 4 2");
    assert_eq!(facts("--load low"), "gpu 5 1");
}

#[test]
fn a_flag_wins_over_a_default_that_contradicts_it() {
    let folder = with_settings("hwaccel = 'on'\npicture = 'fast'\ntonemap = 'hable'\n");
    folder.convert("in.mp4 out.mkv --preserve --codec ffv1");

    folder.ffmpeg(&format!("{} {HDR10} hdr.mp4", pattern("64x64", 0.2)));
    let steps = |flags: &str| {
        folder.json(&format!("plan hdr.mp4 out.mp4 --color sdr {flags}"))["picture"].to_string()
    };
    assert!(steps("--decoder software").contains("hable"));
    assert!(steps("--hwaccel off --tonemap spline").contains("spline"));
}

#[test]
fn an_unknown_key_is_named_with_its_file() {
    let folder = with_settings("load = 'low'\nhwacel = 'off'\n");
    let said = folder.fail("convert in.mp4 out.mp4", 2);
    assert!(said.contains("config.toml") && said.contains("`hwacel`"), "{said}");
    assert_eq!(folder.names(), ["config", "in.mp4"]);
}

#[test]
fn a_preset_of_one_s_own_is_listed_and_flags_win_over_it() {
    let folder = with_settings(
        "effort = 'best'\n[presets.mail]\npreset = 'phone'\nmax-size = '32x32'\nend = 1\n[presets.tagged]\npreset = 'web'\nstrip-metadata = false\n[presets.odd]\nsizes = 1\n",
    );
    assert!(folder.text("presets").contains("--max-size 32x32"));
    let facts = |flags: &str| {
        let report = folder.convert(&format!("in.mp4 out.mp4 {flags}"));
        format!("{} {}", report["frames"], report["output"]["width"])
    };
    assert_eq!(facts("--preset mail"), "25 32");
    assert_eq!(facts("--preset mail --size 48x48 --duration 0.2"), "5 48");
    assert_eq!(facts("--codec copy"), "50 64");
    folder.ffmpeg("-i in.mp4 -c copy -metadata title=Dusk titled.mp4");
    folder.convert("titled.mp4 out.mp4 --preset tagged");
    assert_eq!(folder.ffprobe("-show_format out.mp4")["format"]["tags"]["title"], "Dusk");
    assert!(folder.fail("convert in.mp4 a.mp4 --preset odd", 2).contains("'sizes'"));
    assert!(folder.fail("convert in.mp4 a.mp4 --preset none", 2).contains("framestay presets"));
}
