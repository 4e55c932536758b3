//! Target sizes, caps, keyframes and limits to the picture's size.

use crate::folder::{Folder, NO_HARDWARE, fields, number, pattern};

fn noisy(seconds: f64) -> Folder {
    let audio = format!("-f lavfi -i anoisesrc=d={seconds}:seed=1");
    Folder::with(&format!(
        "{} {audio} -vf noise=alls=12:allf=t -crf 16 -preset ultrafast -g 25 in.mp4",
        pattern("320x180", seconds)
    ))
}

#[test]
fn a_target_size_is_never_passed_and_nearly_filled() {
    let folder = noisy(5.0);
    for (arguments, target, width) in [
        ("out.mp4 --target-size 900kB", 900e3, 320),
        ("out.mkv --target-size 0.3MB --segment-seconds 2", 300e3, 256),
        ("out.mp4 --target-size 45kB", 45e3, 256),
        ("out.mp4 --target-size 45kB --size 320x180", 45e3, 320),
    ] {
        let report = folder.convert(&format!("in.mp4 {arguments} {NO_HARDWARE} --effort fast"));
        let bytes = folder.read(&arguments[..7]).len() as f64;
        assert!((0.95 * target..=target).contains(&bytes), "{arguments}: {bytes}");
        assert_eq!(report["output"]["width"], width, "{arguments}");
    }
    assert!(
        folder
            .fail("convert in.mp4 a.gif --target-size 1MB", 2)
            .contains("cannot meet --target-size")
    );
    let said = folder.fail("convert in.mp4 tiny.mp4 --target-size 9kB", 2);
    assert!(
        said.contains("would take about")
            && !folder.names().iter().any(|name| name.starts_with("tiny")),
        "{said}"
    );
}

#[test]
fn a_cap_holds_and_keyframes_come_on_time_across_segments() {
    let folder = noisy(6.0);
    let report = folder.convert(&format!(
        "in.mp4 out.mp4 --crf 10 --max-bitrate 300k --keyframe-interval 1.2 --segment-seconds 2 {NO_HARDWARE}"
    ));
    assert_eq!(report["segments"]["total"], 3);
    let frames = folder.frames("out.mp4");
    let keyframes: Vec<_> =
        (0..frames.len()).filter(|&place| frames[place]["key_frame"] == 1).collect();
    assert_eq!(keyframes, [0, 30, 60, 90, 120]);
    assert!((200e3..350e3).contains(&number(&folder.stream("out.mp4", "v")["bit_rate"])));
}

#[test]
fn an_encoder_s_own_options_reach_it_and_a_wrong_one_is_named() {
    let folder = Folder::with(&format!("{} in.mp4", pattern("64x48", 0.2)));
    folder.convert("in.mp4 out.mp4 --encoder-option profile=main --encoder-option level=3.1");
    assert_eq!(fields(&folder.stream("out.mp4", "v"), "profile level"), "Main 31");
    let said = folder.fail("convert in.mp4 bad.mp4 --encoder-option colour=red", 2);
    assert!(said.contains("no option 'colour'"), "{said}");
}

#[test]
fn only_size_enlarges_and_it_says_so() {
    let folder = Folder::with(&format!("{} in.mp4", pattern("128x72", 0.04)));
    for (option, size, warns) in [
        ("--size 50%", "64 36", false),
        ("--max-size 36p", "64 36", false),
        ("--max-size 720p", "128 72", false),
        ("--size 144p", "256 144", true),
    ] {
        let report = folder.convert(&format!("in.mp4 out.mp4 {option}"));
        assert_eq!(fields(&report["output"], "width height"), size);
        assert_eq!(report["warnings"].to_string().contains("--max-size"), warns, "{option}");
    }
}

#[test]
fn audio_that_makes_room_is_told_of_and_keeps_its_tracks() {
    let noise = "-f lavfi -i anoisesrc=d=2:seed=1";
    let folder =
        Folder::with(&format!("{} {noise} -map 0 -map 1 -map 1 in.mp4", pattern("64x48", 2.0)));
    let report = folder.convert("in.mp4 out.mp4 --target-size 40kB");
    assert!(report["warnings"].to_string().contains("the audio gets 16 kb/s in mono"), "{report}");
    assert_eq!(folder.ffprobe("-show_streams out.mp4")["streams"].as_array().unwrap().len(), 3);
}
