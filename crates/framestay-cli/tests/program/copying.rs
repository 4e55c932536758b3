//! Changing the container and cutting, without encoding.

use crate::folder::{Folder, fields, number, pattern};
use crate::mp4::place_of;

/// Four seconds with B-frames and a keyframe each second.
fn clip() -> Folder {
    let tone = "-f lavfi -i sine=d=4:r=48000";
    Folder::with(&format!(
        "{} {tone} -g 25 -sc_threshold 0 -timecode 01:00:00:00 in.mp4",
        pattern("96x64", 4.0)
    ))
}

#[test]
fn packets_come_through_every_container_as_they_are() {
    let folder = clip();
    for name in ["out.mkv", "out.mov", "out.mp4"] {
        let report =
            folder.convert(&format!("in.mp4 {name} --codec copy --audio-codec copy --strict"));
        assert_eq!(fields(&report, "frames decoder encoder"), "100 none copy");
        for kind in ["v", "a"] {
            assert_eq!(folder.packets(name, kind), folder.packets("in.mp4", kind), "{name}");
        }
    }
    folder.convert("in.mp4 out.ts --codec copy");
    folder.convert("out.ts back.mp4 --codec copy --strict");
    assert_eq!(folder.checksums("back.mp4"), folder.checksums("in.mp4"));
}

#[test]
fn video_without_times_of_showing_gets_them_from_its_headers() {
    let folder = clip();
    for name in ["in.h264", "in.avi"] {
        folder.ffmpeg(&format!("-i in.mp4 -an -c copy -bsf:v h264_mp4toannexb {name}"));
        folder.convert(&format!("{name} out.mp4 --codec copy"));
        assert_eq!(folder.checksums("out.mp4"), folder.checksums("in.mp4"), "{name}");
        assert_eq!(folder.times("out.mp4"), folder.times("in.mp4"), "{name}");
    }
}

#[test]
fn frames_that_are_shown_before_their_decoding_times_are_copied_in_order() {
    let folder = clip();
    folder.ffmpeg("-i in.mp4 -c copy -movflags negative_cts_offsets early.mov");
    folder.convert("early.mov out.mp4 --codec copy");
    assert_eq!(folder.checksums("out.mp4"), folder.checksums("in.mp4"));
}

#[test]
fn a_cut_is_exact_with_edit_lists_and_otherwise_names_its_keyframe() {
    let folder = clip();
    let all = folder.checksums("in.mp4");
    for end in 60..64 {
        let range = format!("--start 01:00:01:10 --end 01:00:02:{}", end - 50);
        let report = folder.convert(&format!("in.mp4 cut.mov --codec copy {range}"));
        assert_eq!(folder.checksums("cut.mov"), all[35..end]);
        assert_eq!(report["frames"], end - 35);
    }
    assert_eq!(folder.stream("cut.mov", "v")["tags"]["timecode"], "01:00:01:10");
    assert!((number(&folder.stream("cut.mov", "a")["duration"]) - 1.12).abs() < 0.03);

    let report = folder.convert("in.mp4 cut.mkv --codec copy --start 1.4 --end 2.4");
    assert!(report["warnings"][0].as_str().unwrap().contains("keyframe at 1.000 s"), "{report}");
    let frames = folder.checksums("cut.mkv");
    assert!(frames.len() >= 35 && all[25..].starts_with(&frames));
}

#[test]
fn an_edit_list_of_several_parts_is_kept_where_the_container_has_those() {
    for (gop, first) in [("", 3), ("", 0), ("-x264-params open-gop=1", 0)] {
        let video = format!(
            "-g 25 -sc_threshold 0 {gop} -video_track_timescale 1000 -movie_timescale 1000"
        );
        let folder = Folder::with(&format!("{} {video} in.mov", pattern("96x64", 6.0)));
        let all = folder.checksums("in.mov");
        // The first frame is shown two frames after it is decoded.
        let edit = |frames: std::ops::Range<u32>| {
            [40 * frames.len() as u32, 40 * (frames.start + 2), 1 << 16]
                .map(u32::to_be_bytes)
                .concat()
        };
        let mut bytes = folder.read("in.mov");
        let list = place_of(&bytes, b"elst");
        bytes[list.start + 15] = 3;
        bytes[list.start + 16..list.end].copy_from_slice(&edit(first..first + 32));
        let header = place_of(&bytes, b"tkhd");
        bytes[header.start + 28..][..4].copy_from_slice(&(40u32 * 80).to_be_bytes());
        let header = place_of(&bytes, b"mvhd");
        bytes[header.start + 24..][..4].copy_from_slice(&(40u32 * 80).to_be_bytes());
        folder.write("in.mov", bytes);
        folder.add_box("in.mov", "moov/trak/edts/elst", &[edit(110..138), edit(50..70)].concat());
        let shown = [&all[first as usize..][..32], &all[110..138], &all[50..70]].concat();
        assert_eq!(folder.checksums("in.mov"), shown);

        // FFmpeg's times are right only where the first part begins at a keyframe.
        let ranges = [("", 0..80), ("--start 0.4 --end 1.6", 10..40), ("--start 2", 50..80)];
        for (range, frames) in &ranges[..if first == 0 { 3 } else { 1 }] {
            let report = folder.convert(&format!("in.mov out.mp4 --codec copy --strict {range}"));
            assert_eq!(folder.checksums("out.mp4"), shown[frames.clone()], "{gop} {range}");
            let seconds = number(&folder.stream("out.mp4", "v")["duration"]);
            assert_eq!((seconds * 25.0).round() as usize, frames.len());
            assert_eq!(report["frames"], frames.len());
        }
        assert!(
            folder.fail("convert in.mov out.mkv --codec copy", 1).contains("only .mp4 and .mov")
        );
    }
}

#[test]
fn what_a_copy_cannot_do_is_refused_with_the_remedy() {
    let folder = clip();
    for (arguments, remedy) in [
        ("out.webm --codec copy", "use .mp4, .mov, .mkv"),
        ("out.mp4 --codec copy --size 50%", "cannot go with size"),
        ("out.mp4 --codec copy --crf 20", "leave out one"),
        ("out.webm --audio-codec copy", "leave out --audio-codec copy"),
        ("out.mp4 --audio-codec copy --loudness -16", "cannot go with loudness"),
        ("out.mp4 --start 02:00:00:00", "it runs from 01:00:00:00"),
        ("out.mkv --codec copy --start 100", "no frame in the range"),
        ("out.mkv --codec copy --hwaccel on", "uses no hardware"),
        ("out.m4a --codec copy", "--audio-codec copy"),
        ("out.mp4 --codec copy --preset web", "--preset web stands for --max-size"),
        ("out.gif --fps 60", "at most 50"),
        ("out.mp4 --start 2 --end 1", "--end must come after"),
    ] {
        let said = folder.fail(&format!("convert in.mp4 {arguments}"), 2);
        assert!(said.contains(remedy), "{arguments}: {said}");
    }
    assert_eq!(folder.names(), ["in.mp4"]);
}
