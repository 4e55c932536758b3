//! `--speed`.

use crate::folder::{Folder, NO_HARDWARE, fields, number};

/// Two seconds of numbered frames, with a tone, a cue and a chapter in the second of them.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("cue.srt", "1\n00:00:01,000 --> 00:00:01,600\nHello\n");
    let chapter = |start: u32| {
        format!("[CHAPTER]\nTIMEBASE=1/1\nSTART={start}\nEND={}\ntitle=At {start}\n", start + 1)
    };
    folder.write("chapters.txt", format!(";FFMETADATA1\n{}{}", chapter(0), chapter(1)));
    let pictures = "-f lavfi -i color=s=64x48:d=2,geq=20+4*N:128:128";
    let tone = r"-f lavfi -i aevalsrc=gte(t\,1)*sin(880*PI*t)/2:s=48000:d=2";
    folder.ffmpeg(&format!(
        "{pictures} {tone} -i cue.srt -i chapters.txt -map_chapters 3 -c:v ffv1 -c:a flac in.mkv"
    ));
    folder
}

fn numbers(folder: &Folder, name: &str) -> Vec<u8> {
    folder.pixels(name, "extractplanes=y,crop=1:1").iter().map(|luma| (luma - 18) / 4).collect()
}

#[test]
fn pictures_audio_subtitles_and_chapters_all_move_alike() {
    let folder = folder();
    for (options, times, first) in [
        ("--speed 0.25", 4.0, 0.0),
        ("--speed 2", 0.5, 0.0),
        ("--speed 1/2 --start 0.4 --end 2", 2.0, 0.4),
    ] {
        let report = folder.convert(&format!(
            "in.mkv out.mkv --codec ffv1 --subtitles cue.srt --strict {options}"
        ));
        assert_eq!(report["warnings"].to_string(), "[]");
        let played = |seconds: f64| (seconds - first) * times;

        assert_eq!(folder.stream("out.mkv", "v")["r_frame_rate"], "25/1");
        let expected = (0..(played(2.0) * 25.0).round() as u32)
            .map(|frame| (f64::from(frame) / times + first * 25.0) as u8);
        assert_eq!(numbers(&folder, "out.mkv"), Vec::from_iter(expected), "{options}");

        let samples = folder.samples("out.mkv", "");
        assert_eq!(samples.len(), (played(2.0) * 48_000.0).round() as usize, "{options}");
        let onset =
            samples.iter().position(|sample| sample.abs() > 0.25).unwrap() as f64 / 48_000.0;
        assert!((onset - played(1.0)).abs() < 0.04 * times.max(1.0), "{options}: {onset}");
        let tone = &samples[(played(1.3) * 48_000.0) as usize..][..12_000];
        let rises = tone.windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
        assert!(rises.abs_diff(110) <= 1, "{options}: {rises}");

        let found = folder.ffprobe("-select_streams s -show_packets -show_chapters out.mkv");
        assert_eq!(found["packets"].as_array().unwrap().len(), 2);
        for cue in found["packets"].as_array().unwrap() {
            assert_eq!(
                fields(cue, "pts duration"),
                format!("{:.0} {:.0}", played(1.0) * 1e3, 600.0 * times)
            );
        }
        assert!(
            (number(&found["chapters"][1]["start_time"]) - played(1.0)).abs() < 0.002,
            "{options}"
        );
    }
}

#[test]
fn keyframes_and_a_target_size_count_the_outputs_time() {
    let folder = folder();
    folder.convert(&format!(
        "in.mkv out.mp4 --speed 0.5 --fps 30 --keyframe-interval 1 {NO_HARDWARE}"
    ));
    let frames = folder.frames("out.mp4");
    let keyframes = (0..frames.len()).filter(|&place| frames[place]["key_frame"] == 1);
    assert_eq!((frames.len(), Vec::from_iter(keyframes)), (120, vec![0, 30, 60, 90]));

    folder.ffmpeg(
        "-f lavfi -i testsrc2=s=160x96:d=2,noise=alls=30:allf=t -f lavfi -i sine=d=2 busy.mp4",
    );
    folder.convert(&format!("busy.mp4 out.mp4 --speed 0.5 --target-size 120kB {NO_HARDWARE}"));
    assert!(
        (100_000..=120_000).contains(&folder.read("out.mp4").len()),
        "{}",
        folder.read("out.mp4").len()
    );
}

#[test]
fn audio_alone_changes_its_speed_and_a_copy_cannot() {
    let folder = folder();
    folder.convert("in.mkv out.wav --speed 1.25");
    assert_eq!(folder.samples("out.wav", "").len(), 76_800);

    for (arguments, words) in [
        ("convert in.mkv no.mkv --speed 2 --codec copy", "--speed makes"),
        ("convert in.mkv no.mkv --speed 2 --audio-codec copy", "--speed makes"),
        ("convert in.mkv no.mkv --speed 0", "from 0.01 to 100"),
        ("join in.mkv in.mkv --output no.mkv --speed 2", "takes no --speed"),
    ] {
        let said = folder.fail(arguments, 2);
        assert!(said.contains(words), "{arguments}: {said}");
    }
}

#[test]
fn the_times_within_styled_cues_move_too() {
    let folder = folder();
    let events = r"Dialogue: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,{\k50}A";
    folder.write("song.ass", format!("[Script Info]\nScriptType: v4.00+\n\n[Events]\nFormat: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n{events}\n"));
    folder.convert("in.mkv slow.mkv --codec ffv1 --subtitles song.ass --speed 0.5");
    folder.convert("slow.mkv fast.mkv --codec ffv1 --speed 4");
    for (name, tag) in [("slow.mkv", r"{\k100}A"), ("fast.mkv", r"{\k25}A")] {
        let script = folder.ffmpeg(&format!("-i {name} -map 0:s:1 -c copy -f ass -"));
        assert!(String::from_utf8(script).unwrap().contains(tag), "{name}");
    }
}
