//! Each frame of an output has the metadata of the frame that it shows.

use super::clips::{FRAMES, both, clip, numbers};
use super::messages::{Rpu, ambient_light, hdr10_plus};
use crate::folder::{Folder, NO_HARDWARE, fields, pattern};
use crate::mp4::holds;

#[test]
fn hevc_keeps_both_kinds_in_each_container_with_a_record() {
    let folder = clip(both);
    for (input, output) in [("in.hevc", "out.mp4"), ("out.mp4", "out.mkv"), ("out.mkv", "out.mov")]
    {
        assert_eq!(folder.warnings_in_software(&format!("{input} {output}")), "");
        folder.assert_both(output, 0..FRAMES);
        assert_eq!(folder.record(output), Some([8, 1, 1]), "{output}");
    }
    let stream = folder.stream("out.mp4", "v");
    assert_eq!(stream["codec_tag_string"], "hvc1");
    assert_ne!(stream["has_b_frames"], 0, "the later inputs are to be reordered");

    folder.convert("out.mkv copy.mov --codec copy");
    assert_eq!(folder.record("copy.mov"), Some([8, 1, 1]));

    assert!(folder.warnings_in_software("in.mp4 out.ts").contains("a .ts file does not say so"));
    folder.assert_both("out.ts", 0..FRAMES);
}

#[test]
fn hevc_gpu_keeps_both_kinds_in_lanes() {
    let folder = clip(both);
    let report = folder.convert(
        "in.mp4 out.mp4 --encoder hevc-gpu --decoder software --lanes 2 --segment-seconds 0.4",
    );
    assert_eq!(fields(&report, "encoder warnings"), "hevc-gpu []");
    assert_eq!(report["segments"]["lanes"], 2);
    folder.assert_both("out.mp4", 0..FRAMES);
    assert_eq!(folder.record("out.mp4"), Some([8, 1, 1]));
}

#[test]
fn hlg_is_profile_8_4() {
    let coding =
        "log-level=error:bframes=0:colorprim=bt2020:transfer=arib-std-b67:colormatrix=bt2020nc";
    let source = pattern("64x64", 0.12);
    let folder =
        Folder::with(&format!("{source} -pix_fmt yuv420p10le -x265-params {coding} plain.hevc"));
    folder.add_metadata("in", |number| (Vec::new(), both(number).1));
    assert_eq!(folder.warnings_in_software("in.mp4 out.mp4"), "");
    assert_eq!(folder.record("out.mp4"), Some([8, 1, 4]));
}

/// Older versions of `ffprobe` read neither kind from AV1 or H.264, so those go back to HEVC.
#[test]
fn av1_keeps_both_kinds_and_h264_keeps_hdr10_plus() {
    let folder = clip(both);
    assert_eq!(folder.warnings_in_software("in.mp4 av1.mp4 --codec av1"), "");
    assert_eq!(folder.record("av1.mp4"), Some([10, 1, 1]));
    assert_eq!(folder.warnings_in_software("av1.mp4 back.mp4"), "");
    folder.assert_both("back.mp4", 0..FRAMES);

    let said = folder.warnings_in_software("in.mp4 h264.mp4 --codec h264 --depth 10");
    assert_eq!(
        said,
        "Dolby Vision (profile 8) is left out: h264 has no place for it, as hevc and av1 have"
    );
    folder.warnings_in_software("h264.mp4 back.mp4");
    assert_eq!(folder.hdr10_plus_numbers("back.mp4"), numbers(0..FRAMES));
}

#[test]
fn vp9_has_hdr10_plus_beside_it_if_ffmpeg_can_write_that() {
    let folder = clip(|number| (vec![hdr10_plus(number, 1000)], None));
    let said =
        folder.warnings_in_software("in.mp4 out.webm --codec vp9 --lanes 2 --segment-seconds 0.4");
    let version = fields(&folder.ffprobe("-show_program_version")["program_version"], "version");
    if version.starts_with("5.") || version.starts_with("6.0") {
        assert_eq!(
            said,
            "HDR10+ metadata is left out: FFmpeg before 6.1 cannot write it beside vp9"
        );
    } else {
        assert_eq!(said, "");
        assert_eq!(folder.hdr10_plus_numbers("out.webm"), numbers(0..FRAMES));
        folder.warnings_in_software("out.webm back.mp4");
        assert_eq!(folder.hdr10_plus_numbers("back.mp4"), numbers(0..FRAMES));
    }
}

#[test]
fn metadata_follows_cuts_lanes_rates_and_filters() {
    let folder = clip(both);
    let in_lanes = "--lanes 2 --segment-seconds 0.4";
    folder.convert("in.mp4 slow.mkv --fps 7 --codec ffv1");
    let pictures = folder.checksums("in.mp4");
    let place = |sum: &String| pictures.iter().position(|picture| picture == sum).unwrap() as u64;
    let shown_at_7 = folder.checksums("slow.mkv").iter().map(place).collect();
    let twice = || (0..2 * FRAMES).map(|frame| frame / 2).collect();
    let cases: [(&str, Vec<u64>); 5] = [
        ("--start 0.28 --end 1", (7..25).collect()),
        ("--fps 50", twice()),
        ("--fps 7", shown_at_7),
        ("--denoise --deband --text x", (0..FRAMES).collect()),
        // A frame between two pictures has the nearer one's.
        (
            "--fps 75 --interpolate",
            (0..3 * FRAMES).map(|frame| ((frame + 1) / 3).min(FRAMES - 1)).collect(),
        ),
    ];
    for (options, expected) in cases {
        let report = folder
            .convert(&format!("in.mp4 out.mp4 {options} {in_lanes} {NO_HARDWARE} --effort fast"));
        assert_ne!(report["segments"]["total"], 1, "{options}");
        folder.assert_both("out.mp4", expected);
    }
    folder.convert(
        "in.mp4 out.mp4 --hwaccel off --filters gpu --duration 0.2 --upscale 2 --effort fast",
    );
    folder.assert_both("out.mp4", 0..5);
}

#[test]
fn the_first_frame_of_each_scene_is_marked_and_no_other() {
    const CUTS: [u64; 4] = [0, 6, 10, 23];
    let rpu = |number| Rpu { starts_scene: CUTS.contains(&number), ..Rpu::new(8, number) };
    let folder = clip(|number| (Vec::new(), Some(rpu(number).unit())));
    let scene_of = |number: &Option<u64>| CUTS.iter().rfind(|&&cut| Some(cut) <= *number);
    for options in [
        "",
        "--fps 7",
        "--fps 50",
        "--speed 3",
        "--fps 60 --interpolate",
        "--fps 7 --lanes 2 --segment-seconds 0.4",
    ] {
        folder.warnings_in_software(&format!("in.mp4 out.mp4 {options}"));
        let scenes: Vec<_> = folder.rpu_numbers("out.mp4").iter().map(scene_of).collect();
        let is_first = |&frame: &usize| frame == 0 || scenes[frame] != scenes[frame - 1];
        let expected: Vec<_> = (0..scenes.len()).filter(is_first).collect();
        assert_eq!(folder.scene_starts("out.mp4"), expected, "{options}");
    }

    folder.warnings_in_software("in.mp4 out.mp4 --start 0.32");
    assert_eq!(folder.scene_starts("out.mp4"), [2, 15]);
}

#[test]
fn the_active_area_follows_the_picture() {
    let rpu = |bars| Rpu { bars, ..Rpu::new(8, 0) }.unit();
    let folder = clip(|_| (Vec::new(), Some(rpu([0, 8, 12, 20]))));
    for (options, bars) in [
        ("", [0, 8, 12, 20]),
        ("--crop 120x64+0+12", [0; 4]),
        ("--crop 124x88+0+4", [0, 4, 8, 16]),
        ("--size 256x256", [0, 16, 24, 40]),
        ("--rotate 90", [20, 12, 0, 8]),
    ] {
        folder.warnings_in_software(&format!("in.mp4 out.mp4 --duration 0.04 {options}"));
        assert!(holds(&folder.read("out.mp4"), &rpu(bars)), "{options}");
    }

    // A join gives the narrower clip bars.
    folder.warnings_in_software("in.mp4 narrow.mp4 --duration 0.04 --crop 64x96+0+0");
    folder.text(&format!("join narrow.mp4 in.mp4 --output joined.mp4 --effort fast {NO_HARDWARE}"));
    assert!(holds(&folder.read("joined.mp4"), &rpu([32, 32, 12, 20])));
    assert!(folder.record("joined.mp4").is_some());
}

#[test]
fn each_rendition_of_a_ladder_has_its_own_active_area_and_is_offered_in_the_playlist() {
    let rpu = |number, bar| Rpu { bars: [0, 0, bar, bar], ..Rpu::new(8, number) }.unit();
    let folder = clip(|number| (both(number).0, Some(rpu(number, 12))));
    folder.warnings_in_software("in.mp4 out.m3u8 --ladder 128x96,96x72");
    let master = String::from_utf8(folder.read("out.m3u8")).unwrap();
    assert_eq!(master.matches("SUPPLEMENTAL-CODECS=\"dvh1.08.01/db1p\"").count(), 2, "{master}");
    for (playlist, bar) in master.lines().filter(|line| !line.starts_with('#')).zip([12, 9]) {
        folder.assert_both(playlist, 0..FRAMES);
        assert!(holds(&folder.ffmpeg(&format!("-i {playlist} -c copy -f hevc -")), &rpu(7, bar)));
    }

    folder.warnings_in_software("in.mp4 out.mpd --duration 0.08");
    assert!(holds(&folder.read("out.mpd"), b"scte214:supplementalCodecs=\"dvh1.08.01\""));
}

#[test]
fn profile_7_becomes_8_1() {
    let enhancement = vec![63 << 1, 1, 2, 1, 0xaf, 0x80];
    let folder = clip(|number| (vec![enhancement.clone()], Some(Rpu::new(7, number).unit())));
    folder.add_record(7, 6);
    let said = folder.warnings_in_software("in.mp4 out.mp4");
    assert!(said.starts_with("Dolby Vision's enhancement layer is left out"), "{said}");
    assert_eq!(folder.record("out.mp4"), Some([8, 1, 1]));
    let output = folder.read("out.mp4");
    assert!((0..FRAMES).all(|number| holds(&output, &Rpu::new(8, number).unit())));
}

#[test]
fn ambient_light_is_kept_from_the_frames_alone_and_as_it_changes() {
    let folder = clip(|number| (vec![ambient_light(if number < 10 { 314 } else { 5 })], None));
    assert_eq!(folder.warnings_in_software("in.hevc out.mkv"), "");
    assert!([314, 5].iter().all(|&lux| holds(&folder.read("out.mkv"), &ambient_light(lux))));

    let said = folder.warnings_in_software("in.hevc out.mkv --color sdr --codec hevc");
    assert!(
        said.starts_with("the ambient viewing environment is left out: the picture is tone-mapped"),
        "{said}"
    );
    assert!(!holds(&folder.read("out.mkv"), &ambient_light(314)));
}

#[test]
fn a_job_that_goes_on_keeps_metadata_only_if_its_first_segments_have_it() {
    let folder = clip(both);
    let split = |output: &str| {
        let options = format!("--segment-seconds 0.4 --effort fast {NO_HARDWARE}");
        assert_eq!(folder.text(&format!("segment split in.mp4 {output} {options}")), "3\n");
    };
    let finish = |output: &str| {
        for segment in 0..3 {
            folder.text(&format!("segment run {output} {segment}"));
        }
        folder.text(&format!("segment join {output} --report {output}.json"));
        String::from_utf8(folder.read(&format!("{output}.json"))).unwrap()
    };
    split("new.mp4");
    finish("new.mp4");
    folder.assert_both("new.mp4", 0..FRAMES);
    assert!(folder.record("new.mp4").is_some());

    // The journal of a release that kept none differs only by this key.
    split("old.mp4");
    let journal = String::from_utf8(folder.read("old.mp4.framestay/journal.json")).unwrap();
    folder.write("old.mp4.framestay/journal.json", journal.replace(",\"dynamic_hdr\":true", ""));
    let report = finish("old.mp4");
    assert!(report.contains("are left out: the finished segments were made"), "{report}");
    assert_eq!(folder.record("old.mp4"), None);
    assert_eq!(folder.rpu_numbers("old.mp4"), [None; FRAMES as usize]);
    assert_eq!(folder.hdr10_plus_numbers("old.mp4"), [None; FRAMES as usize]);
}
