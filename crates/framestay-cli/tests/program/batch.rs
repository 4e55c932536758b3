//! Many files into one folder.

use crate::folder::{Folder, fields, pattern};
use serde_json::Value;
use std::fs;
use std::path::Path;

/// A folder with a clip under each name, of 5, 10, 15 and so on frames.
fn with_clips(names: &[&str]) -> Folder {
    let folder = Folder::new();
    for (index, name) in names.iter().enumerate() {
        fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
        folder.ffmpeg(&format!("{} -g 5 {name}", pattern("64x64", 0.2 * (index + 1) as f64)));
    }
    folder
}

/// Runs a batch that must end with `status`, and returns its report and what it said.
fn run(folder: &Folder, arguments: &str, status: i32) -> (Value, String) {
    let said =
        folder.fail(&format!("convert {arguments} --hwaccel off --report report.json"), status);
    (serde_json::from_slice(&folder.read("report.json")).unwrap(), said)
}

/// All that is below a folder, with each file's number of frames.
fn tree(folder: &Folder, name: &str) -> Vec<String> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder.path(name)).unwrap() {
        let path = Path::new(name).join(entry.unwrap().file_name()).display().to_string();
        match folder.path(&path).is_dir() {
            true => found.extend([format!("{path}/")].into_iter().chain(tree(folder, &path))),
            false => found.push(format!("{path} {}", folder.times(&path).len())),
        }
    }
    found.sort();
    found
}

#[test]
fn folders_are_mirrored_past_a_bad_file_and_a_second_run_skips_what_is_finished() {
    let folder = with_clips(&["in/a.MOV", "in/day/b.ts", "in/.hidden.mp4", "c.mkv"]);
    fs::create_dir(folder.path("in/bad")).unwrap();
    folder.write("in/bad/broken.mp4", "not a video");
    folder.write("in/notes.txt", "nor this");
    let job = "in c.mkv in/a.MOV --out-dir out/new --container mkv --suffix -small --lanes 3";

    let (report, said) = run(&folder, job, 1);
    assert_eq!(fields(&report, "converted skipped failed ignored"), "3 0 1 [\"in/notes.txt\"]");
    assert!(
        said.contains("3 converted, 0 skipped, 1 failed")
            && said.contains("failed: in/bad/broken.mp4"),
        "{said}"
    );
    assert_eq!(
        fields(&report["files"][0], "input output status"),
        "in/a.MOV out/new/a-small.mkv converted"
    );
    let made = [
        "out/new/a-small.mkv 5",
        "out/new/c-small.mkv 20",
        "out/new/day/",
        "out/new/day/b-small.mkv 10",
    ];
    assert_eq!(tree(&folder, "out/new"), made);

    fs::copy(folder.path("c.mkv"), folder.path("in/bad/broken.mp4")).unwrap();
    assert_eq!(fields(&run(&folder, job, 0).0, "converted skipped"), "1 3");
    assert_eq!(
        fields(&run(&folder, &format!("{job} --overwrite"), 0).0, "converted skipped"),
        "4 0"
    );
}

#[test]
fn inputs_that_want_one_name_each_get_their_own() {
    let folder = with_clips(&["one/clip.mov", "two/clip.mov", "two/take.mov", "two/take.mkv"]);
    run(&folder, "one two --out-dir out", 0);
    let made = [
        "out/one/",
        "out/one/clip.mp4 5",
        "out/take.mkv.mp4 20",
        "out/take.mov.mp4 15",
        "out/two/",
        "out/two/clip.mp4 10",
    ];
    assert_eq!(tree(&folder, "out"), made);
}

#[test]
fn outputs_are_not_taken_for_inputs_and_inputs_are_never_replaced() {
    let folder = with_clips(&["in/a.mov", "in/b.mp4", "in/b.mkv"]);
    let before = tree(&folder, "in");
    let (report, said) = run(&folder, "in --out-dir in --overwrite", 1);
    assert!(report["failed"] == 2 && said.contains("in/b.mp4 is one of the inputs"), "{said}");
    fs::remove_file(folder.path("in/a.mp4")).unwrap();
    assert_eq!(tree(&folder, "in"), before);

    for job in ["in --out-dir in --suffix _s", "in --out-dir in/out"] {
        let converted = run(&folder, job, 0).0["converted"].take();
        assert_eq!(fields(&run(&folder, job, 0).0, "converted skipped"), format!("0 {converted}"));
    }
}

#[test]
fn something_else_under_an_output_s_name_is_neither_replaced_nor_taken_for_finished() {
    let folder = with_clips(&["a.mov"]);
    folder.write("a.mp4", "mine");
    assert!(run(&folder, "a.mov --out-dir .", 1).1.contains("is not a finished video"));
    assert_eq!(folder.read("a.mp4"), b"mine");
}

#[test]
fn the_container_follows_the_codec() {
    let folder = with_clips(&["a.mp4"]);
    run(&folder, "a.mp4 --out-dir out --codec prores", 0);
    run(&folder, "a.mp4 --out-dir out --codec ffv1", 0);
    assert_eq!(tree(&folder, "out"), ["out/a.mkv 5", "out/a.mov 5"]);
}

#[test]
fn what_would_fail_every_file_is_refused_at_once() {
    let folder = with_clips(&["in/a.mp4"]);
    fs::create_dir(folder.path("empty")).unwrap();
    for (job, status, cause) in [
        ("in out.mp4", 1, "--out-dir"),
        ("in/a.mp4 b.mp4 c.mp4", 2, "--out-dir"),
        ("in/a.mp4 b.mp4 --suffix x", 2, "--out-dir"),
        ("in --out-dir out --suffix /x", 2, "suffix"),
        ("in --out-dir out --container webm --codec h264", 2, "cannot hold"),
        ("empty --out-dir out", 1, "no video file in empty"),
        ("in --out-dir in/a.mp4", 1, "not a folder"),
        ("in --out-dir out --overwrite --report in/a.mp4", 1, "an input or the output"),
    ] {
        let said = folder.fail(&format!("convert {job}"), status);
        assert!(said.contains(cause), "{job}: {said}");
        assert_eq!(folder.names(), ["empty", "in"]);
    }
}
