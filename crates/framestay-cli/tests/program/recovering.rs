//! Rebuilding a recording that has no index.

use crate::folder::{Folder, find, number, pattern, succeed};

/// A folder with `good.mov`, and `broken.mov`, which is another recording cut off at four fifths of its media.
fn recordings(options: &str) -> Folder {
    let record = |seconds, name| {
        let audio = format!("-f lavfi -i anoisesrc=d={seconds}:r=48000:a=0.1:seed={seconds} -ac 2");
        format!("{} {audio} -g 20 {options} {name}", pattern("160x96", seconds))
    };
    let folder = Folder::with(&record(1.0, "good.mov"));
    folder.ffmpeg(&record(3.0, "whole.mov"));
    let mut bytes = folder.read("whole.mov");
    bytes.truncate(find(&bytes, b"moov") * 4 / 5);
    let media = find(&bytes, b"mdat");
    bytes[media - 4..media].fill(0);
    folder.write("broken.mov", bytes);
    folder
}

/// How many packets of a kind lie wholly in the broken file.
fn whole_packets(folder: &Folder, kind: &str) -> usize {
    let packets = folder.ffprobe(&format!("-select_streams {kind} -show_packets whole.mov"));
    let end = |packet: &&serde_json::Value| number(&packet["pos"]) + number(&packet["size"]);
    let length = folder.read("broken.mov").len() as f64;
    packets["packets"].as_array().unwrap().iter().filter(|packet| end(packet) <= length).count()
}

fn assert_recovered(folder: &Folder) {
    let frames = folder.checksums("out.mov");
    let all = folder.checksums("whole.mov");
    assert_eq!(frames.len(), whole_packets(folder, "v"));
    let places: Vec<_> =
        frames.iter().map(|frame| all.iter().position(|other| other == frame).unwrap()).collect();
    assert!(
        places.is_sorted() && places[..frames.len() - 4].iter().copied().eq(0..frames.len() - 4),
        "{places:?}"
    );
    assert_eq!(folder.times("out.mov")[..40], folder.times("whole.mov")[..40]);
}

#[test]
fn every_whole_frame_comes_back_in_order_with_its_audio() {
    for options in [
        "-c:v libx264 -slices 2 -c:a aac",
        "-c:v libx265 -x265-params log-level=none -c:a pcm_s16le",
    ] {
        let folder = recordings(options);
        let before = folder.read("broken.mov");
        assert!(folder.fail("convert broken.mov out.mov", 1).contains("framestay recover"));
        succeed(&mut folder.framestay("recover broken.mov out.mov --like good.mov"));
        assert_recovered(&folder);

        let samples = folder.samples("out.mov", "");
        assert!(samples.len() > 2 * 96_000, "{options}: {}", samples.len());
        assert!(folder.samples("whole.mov", "").starts_with(&samples), "{options}");
        assert_eq!(folder.read("broken.mov"), before);
    }
}

#[test]
fn zeros_and_stale_bytes_after_a_power_cut_add_nothing() {
    let folder = recordings("-c:v libx264 -c:a aac -ac 1");
    let whole = folder.read("whole.mov");
    let mut bytes = whole[..find(&whole, b"moov") - 4].to_vec();
    bytes.extend(vec![0; 100_000]);
    bytes.extend([0, 0, 0, 2, 9, 0xf0].repeat(10_000));
    folder.write("broken.mov", bytes);
    succeed(&mut folder.framestay("recover broken.mov out.mov --like good.mov"));
    assert_eq!(folder.checksums("out.mov"), folder.checksums("whole.mov"));
    assert_eq!(folder.packets("out.mov", "a"), folder.packets("whole.mov", "a"));
}

#[test]
fn audio_tracks_that_cannot_be_told_apart_are_left_out() {
    let folder = recordings("-c:v libx264 -c:a pcm_s16le -map 0 -map 1 -map 1");
    let said = succeed(&mut folder.framestay("recover broken.mov out.mov --like good.mov")).stderr;
    assert!(String::from_utf8_lossy(&said).contains("is not recovered"));
    assert_recovered(&folder);
    assert!(folder.ffprobe("-show_streams out.mov")["streams"].get(1).is_none());
}

#[test]
fn headers_among_the_frames_do_without_a_good_file() {
    let folder = recordings("-c:v libx264 -x264-params repeat-headers=1 -c:a aac");
    succeed(&mut folder.framestay("recover broken.mov out.mov"));
    assert_recovered(&folder);
    assert_eq!(
        folder.packets("out.mov", "a"),
        folder.packets("whole.mov", "a")[..whole_packets(&folder, "a")]
    );
}

#[test]
fn what_cannot_be_recovered_is_refused_and_leaves_nothing() {
    let folder = recordings("-c:v libx264");
    folder.ffmpeg(&format!("{} -profile:v baseline other.mp4", pattern("320x240", 0.2)));
    for (arguments, status, cause) in [
        ("broken.mov out.mov", 1, "--like"),
        ("broken.mov out.mov --like other.mp4", 1, "same camera"),
        ("good.mov out.mov", 2, "has its index"),
        ("broken.mov broken.mov --like good.mov --overwrite", 2, "is the input"),
        ("broken.mov good.mov --like good.mov --overwrite", 2, "is the input"),
    ] {
        let said = folder.fail(&format!("recover {arguments}"), status);
        assert!(said.contains(cause), "{arguments}: {said}");
    }
    assert_eq!(folder.names(), ["broken.mov", "good.mov", "other.mp4", "whole.mov"]);
}
