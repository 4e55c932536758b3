//! Input that is damaged or cut off.

use crate::folder::{Folder, fields, find, number, pattern};
use crate::mp4::place_of;
use serde_json::Value;

/// The time in the first warning that has `words`.
fn seconds(report: &Value, words: &str) -> f64 {
    let mut warnings =
        report["warnings"].as_array().unwrap().iter().map(|warning| warning.as_str().unwrap());
    let warning =
        warnings.find(|warning| warning.contains(words)).unwrap_or_else(|| panic!("{report}"));
    warning.split("near ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap()
}

/// Overwrites bytes all through the middle tenth of a file.
fn spoil(folder: &Folder, name: &str) {
    let mut bytes = folder.read(name);
    let middle = bytes.len() * 45 / 100..bytes.len() * 55 / 100;
    for at in middle.step_by(97) {
        bytes[at] ^= 0x5a;
    }
    folder.write(name, bytes);
}

#[test]
fn a_file_that_is_cut_off_converts_as_far_as_it_goes_unless_strict() {
    for name in ["in.mkv", "in.mp4", "in.flv", "in.avi"] {
        let folder = Folder::with(&format!(
            "{} -c:v libx264 -g 5 -movflags faststart {name}",
            pattern("128x96", 4.0)
        ));
        assert_eq!(
            fields(&folder.convert(&format!("{name} out.mp4 --strict")), "frames warnings"),
            "100 []"
        );

        let bytes = folder.read(name);
        folder.write(name, &bytes[..bytes.len() / 2]);
        let report = folder.convert(&format!("{name} out.mp4"));
        assert!((1.6..2.4).contains(&seconds(&report, "cut off")), "{name}: {report}");
        assert!((40..60).contains(&report["frames"].as_u64().unwrap()), "{name}");

        assert!(
            folder.fail(&format!("convert {name} strict.mp4 --strict"), 1).contains("--strict")
        );
        assert!(!folder.path("strict.mp4").exists());
        assert_eq!(
            folder.convert(&format!("{name} out.mp4 --strict --duration 1.4"))["frames"],
            35
        );
    }
}

#[test]
fn a_hole_that_the_container_reads_past_is_told_of_with_its_time() {
    for options in ["-c:v libvpx in.webm", "-c:v libx264 in.flv", "-c:v libx264 in.ts"] {
        let name = options.rsplit(' ').next().unwrap();
        let folder = Folder::with(&format!("{} -g 10 {options}", pattern("128x96", 8.0)));
        let mut bytes = folder.read(name);
        let middle = bytes.len() / 2;
        bytes[middle..][..4000].fill(0);
        folder.write(name, bytes);

        let report = folder.convert(&format!("{name} out.mp4 --effort fast"));
        assert!((3.3..4.7).contains(&seconds(&report, "the input is damaged")), "{name}: {report}");
        assert!((170..200).contains(&report["frames"].as_u64().unwrap()), "{name}");
        folder.fail(&format!("convert {name} strict.mp4 --strict"), 1);
        assert_eq!(
            folder.convert(&format!("{name} out.mp4 --strict --start 6"))["frames"],
            50,
            "{name}"
        );
    }
}

#[test]
fn what_follows_a_long_run_of_zeros_is_converted() {
    for name in ["in.ts", "in.mpg", "in.mkv"] {
        let folder =
            Folder::with(&format!("{} -c:v mpeg2video -g 5 {name}", pattern("160x120", 4.0)));
        let bytes = folder.read(name);
        let (before, after) = bytes.split_at(bytes.len() / 2);
        folder.write(name, [before, &[0; 500_000], after].concat());

        let report = folder.convert(&format!("{name} out.mp4 --effort fast"));
        let is_warned_of = report["warnings"][0].is_string();
        let least = if is_warned_of { 90.0 } else { 100.0 };
        assert!(number(&report["frames"]) >= least, "{name}: {report}");
    }
}

#[test]
fn an_absurd_duration_is_not_taken_for_a_cut() {
    let folder = Folder::with(&format!("{} in.mkv", pattern("64x48", 1.0)));
    let mut bytes = folder.read("in.mkv");
    let duration = find(&bytes, &[0x44, 0x89, 0x88]) + 3;
    bytes[duration..][..8].copy_from_slice(&1e11f64.to_be_bytes());
    folder.write("in.mkv", bytes);

    assert_eq!(folder.json("probe in.mkv")["seconds"], 1e8);
    let report = folder.convert("in.mkv out.mp4 --strict");
    assert_eq!(report["frames"], 25);
    // So long a video would need 29 GB, which this machine may lack.
    let mut warnings = report["warnings"].as_array().unwrap().iter();
    assert!(
        warnings.all(|warning| warning.as_str().unwrap().starts_with("the disk may be too small")),
        "{report}"
    );
}

#[test]
fn damaged_pictures_are_told_of_with_their_time_in_the_input() {
    let folder =
        Folder::with(&format!("{} -c:v mpeg2video -q:v 2 -g 5 in.mov", pattern("320x240", 4.0)));
    spoil(&folder, "in.mov");

    let report = folder.convert("in.mov out.mp4 --start 1 --effort fast");
    assert!((1.5..2.3).contains(&seconds(&report, "the video is damaged")), "{report}");
    assert!(report["frames"].as_u64().unwrap() > 65);
    folder.fail("convert in.mov strict.mp4 --strict", 1);
    assert_eq!(folder.convert("in.mov out.mp4 --start 3 --strict")["frames"], 25);
}

#[test]
fn one_damaged_picture_among_reordered_ones_is_told_of() {
    for codec in ["libx264 -qp 5 -sc_threshold 0 -b_strategy 0", "mpeg4 -q:v 1"] {
        let folder =
            Folder::with(&format!("{} -c:v {codec} -g 12 -bf 2 in.mp4", pattern("320x240", 2.0)));
        let packets = folder.ffprobe("-select_streams v -show_packets in.mp4");
        let packets = packets["packets"].as_array().unwrap();
        let keyframes = packets.iter().filter(|packet| packet["flags"].to_string().contains('K'));

        for keyframe in keyframes.skip(1) {
            let middle = number(&keyframe["pos"]) + number(&keyframe["size"]) / 2.0;
            let mut bytes = folder.read("in.mp4");
            bytes[middle as usize..][..400].fill(0xff);
            folder.write("bad.mp4", bytes);

            let report = folder.convert("bad.mp4 out.mp4 --effort fast --decoder software");
            let told = seconds(&report, "the video is damaged");
            assert!((told - number(&keyframe["pts_time"])).abs() < 0.1, "{codec}: {report}");
        }
    }
}

#[test]
fn damaged_audio_becomes_silence_and_keeps_its_length() {
    for codec in ["ac3", "aac", "mp3"] {
        let audio = format!("-f lavfi -i anoisesrc=d=4:r=48000:seed=1 -c:a {codec} -b:a 192k");
        let folder = Folder::with(&format!("-f lavfi -i color=s=16x16:d=4 {audio} in.mkv"));
        folder.ffmpeg(
            r"-i in.mkv -c copy -bsf:a noise=amount=if(between(pts*tb\,2\,2.3)\,3\,0) bad.mkv",
        );

        let report = folder.convert("bad.mkv out.mkv --audio-codec flac");
        assert!((1.9..2.4).contains(&seconds(&report, "audio track 1 is damaged")), "{codec}");
        let length =
            folder.ffmpeg("-i out.mkv -map 0:a -ac 1 -ar 8000 -f u8 -").len() as f64 / 8000.0;
        assert!((length - 4.0).abs() < 0.1, "{codec}: {length} s");
    }
}

#[test]
fn a_file_that_ends_between_two_packets_falls_short_of_its_index() {
    let folder = Folder::with(&format!(
        r"{} -c:v libx264 -bf 0 -movflags faststart -bsf:v setts=ts=TS+gte(N\,99)*128000000 in.mp4",
        pattern("64x48", 4.0)
    ));
    let position = number(&folder.ffprobe("-show_packets in.mp4")["packets"][60]["pos"]);
    folder.write("in.mp4", &folder.read("in.mp4")[..position as usize]);

    for options in ["", "--segment-seconds 1"] {
        let warnings = folder.warnings(&format!("in.mp4 out.mp4 {options}"));
        assert!(warnings.contains("the video has 60 of the 100 frames"), "{warnings}");
    }
    folder.fail("convert in.mp4 strict.mp4 --strict", 1);
}

#[test]
fn audio_that_ends_before_it_should_is_told_of() {
    let audio = |seconds| {
        format!(
            "{} -f lavfi -i sine=d={seconds} -c:a flac -write_crc32 0 in.mkv",
            pattern("64x48", 4.0)
        )
    };
    let folder = Folder::with(&audio(1));
    assert_eq!(folder.warnings("in.mkv out.mp4 --strict"), "");

    folder.replace("in.mkv", b"00:00:01.", b"00:00:04.");
    for options in ["", "--segment-seconds 1"] {
        let warnings = folder.warnings(&format!("in.mkv out.mp4 {options}"));
        assert!(warnings.contains("audio track 1 (flac) has 1.00 s of the 4.00 s"), "{warnings}");
        folder.fail(&format!("convert in.mkv strict.mp4 --strict --restart {options}"), 1);
    }
}

#[test]
fn an_index_whose_times_push_samples_out_of_the_edit_is_told_of() {
    let folder = Folder::with(&format!("{} -f lavfi -i sine=d=2 in.mp4", pattern("64x48", 2.0)));
    let mut bytes = folder.read("in.mp4");
    let first_duration = place_of(&bytes, b"stts").start + 20;
    bytes[first_duration + 1] ^= 2;
    folder.write("in.mp4", bytes);
    assert!(folder.fail("convert in.mp4 out.mp4 --strict", 1).contains("index of audio track 1"));
}

#[test]
fn asf_and_ogg_that_are_cut_off_are_told_of() {
    for options in ["-c:v wmv2 in.wmv", "-c:v libvpx in.ogv"] {
        let name = options.rsplit(' ').next().unwrap();
        let folder = Folder::with(&format!("{} -g 10 {options}", pattern("128x96", 4.0)));
        assert_eq!(folder.warnings(&format!("{name} out.mp4 --strict")), "");

        let bytes = folder.read(name);
        folder.write(name, &bytes[..bytes.len() * 6 / 10]);
        assert!(folder.warnings(&format!("{name} out.mp4")).contains("cut off"), "{name}");
    }
}
