//! Many files into one folder.

use crate::folder::{Folder, fields, pattern, succeed};
use serde_json::Value;
use std::fs;
use std::path::Path;

const RECEIPTS: &str = ".framestay-receipts";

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

/// All that is below a folder but the receipts, with each file's number of frames.
fn tree(folder: &Folder, name: &str) -> Vec<String> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder.path(name)).unwrap() {
        let path = Path::new(name).join(entry.unwrap().file_name()).display().to_string();
        if path.ends_with(RECEIPTS) {
            continue;
        }
        if folder.path(&path).is_dir() {
            found.extend([format!("{path}/")].into_iter().chain(tree(folder, &path)))
        } else {
            found.push(format!("{path} {}", folder.times(&path).len()))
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
        ("in --out-dir out --skip-existing --overwrite", 2, "cannot be used with"),
        ("in --out-dir out --subtitle-encoding klingon", 2, "knows no 'klingon'"),
        ("empty --out-dir out", 1, "no video file in empty"),
        ("in --out-dir in/a.mp4", 1, "not a folder"),
        ("in --out-dir out --overwrite --report in/a.mp4", 1, "an input or the output"),
    ] {
        let said = folder.fail(&format!("convert {job}"), status);
        assert!(said.contains(cause), "{job}: {said}");
        assert_eq!(folder.names(), ["empty", "in"]);
    }
}

/// Runs a quiet batch whose one file must fail for `cause`, and leave `out/a.mp4` as it is.
fn assert_not_skipped(folder: &Folder, options: &str, cause: &str) {
    let before = folder.read("out/a.mp4");
    let (report, said) = run(folder, &format!("in --out-dir out -q {options}"), 1);
    assert!(report["failed"] == 1 && said.contains(cause), "{options}: {said}");
    assert!(folder.read("out/a.mp4") == before);
}

#[test]
fn another_file_of_the_same_name_is_not_skipped_and_replaces_nothing() {
    let folder = with_clips(&["in/a.mkv", "next.mkv"]);
    run(&folder, "in --out-dir out", 0);
    fs::rename(folder.path("next.mkv"), folder.path("in/a.mkv")).unwrap();
    assert_not_skipped(&folder, "", "was made from another file");
    assert_eq!(run(&folder, "in --out-dir out --skip-existing", 0).0["skipped"], 1);

    run(&folder, "in --out-dir out --overwrite", 0);
    assert_eq!(tree(&folder, "out"), ["out/a.mp4 10"]);
    assert_eq!(run(&folder, "in --out-dir out", 0).0["skipped"], 1);
}

#[test]
fn one_changed_byte_of_a_large_input_is_noticed_though_its_size_and_date_are_the_same() {
    let folder = Folder::new();
    fs::create_dir(folder.path("in")).unwrap();
    folder.ffmpeg(&format!("{} in/a.y4m", pattern("640x360", 1.0)));
    run(&folder, "in --out-dir out --size 64x64", 0);

    let file = fs::File::options().write(true).open(folder.path("in/a.y4m")).unwrap();
    let date = file.metadata().unwrap().modified().unwrap();
    let mut bytes = folder.read("in/a.y4m");
    bytes[100_000] ^= 1;
    folder.write("in/a.y4m", bytes);
    file.set_modified(date).unwrap();
    assert_not_skipped(&folder, "--size 64x64", "before it changed");
}

#[test]
fn an_output_that_is_cut_off_or_has_other_options_is_not_skipped() {
    let folder = with_clips(&["in/a.mkv"]);
    run(&folder, "in --out-dir out --crf 30", 0);
    for (options, name) in [
        ("", "rate"),
        ("--crf 30 --size 32x32", "size"),
        ("--crf 30 --deband", "deband"),
        ("--crf 30 --no-audio", "audio-tracks"),
        ("--crf 30 --strip-metadata", "strip-metadata"),
    ] {
        assert_not_skipped(&folder, options, &format!("another setting of '{name}'"));
    }
    assert_eq!(run(&folder, "in --out-dir out --crf 30 --load low", 0).0["skipped"], 1);

    let whole = folder.read("out/a.mp4");
    folder.write("out/a.mp4", &whole[..whole.len() - 100]);
    assert_not_skipped(&folder, "--crf 30", "cut off or changed");
}

#[test]
fn copies_of_both_folders_are_still_known_by_a_receipt_that_names_nothing() {
    let folder = with_clips(&["card/day/holiday.mkv"]);
    run(&folder, "card --out-dir out --suffix _small --strip-metadata", 0);
    let receipt = folder.read(&format!("out/day/{RECEIPTS}/holiday_small.mp4.json"));
    assert!(!String::from_utf8(receipt).unwrap().contains("holiday"));

    succeed(&mut folder.command("cp", "-R card disk"));
    succeed(&mut folder.command("cp", "-R out archive"));
    let again = run(&folder, "disk --out-dir archive --suffix _small --strip-metadata", 0).0;
    assert_eq!(fields(&again, "converted skipped"), "0 1");
}

#[test]
fn outputs_without_receipts_are_skipped_only_on_request() {
    let folder = with_clips(&["in/a.mkv"]);
    run(&folder, "in --out-dir out", 0);
    fs::remove_dir_all(folder.path(&format!("out/{RECEIPTS}"))).unwrap();
    assert_not_skipped(&folder, "", "--skip-existing");

    for (job, receipts) in
        [("in --out-dir in --suffix _s", "in"), ("in --out-dir in/out", "in/out")]
    {
        let converted = run(&folder, job, 0).0["converted"].take();
        fs::remove_dir_all(folder.path(&format!("{receipts}/{RECEIPTS}"))).unwrap();
        let again = run(&folder, &format!("{job} --skip-existing"), 0).0;
        assert_eq!(fields(&again, "converted skipped"), format!("0 {converted}"));
    }
}

#[test]
fn footage_in_the_output_folder_is_converted_and_never_replaced() {
    for (original, job, made) in [
        ("in/day2/clip.mp4", "in --out-dir in/day2", "in/day2/day2/clip.mp4"),
        ("in/clip_2.mp4", "in --out-dir in --suffix _2", "in/clip_2_2.mp4"),
    ] {
        let folder = with_clips(&["in/clip.mp4", original]);
        let before = folder.read(original);
        let (report, said) = run(&folder, &format!("{job} --overwrite"), 1);
        assert!(said.contains(&format!("{original} is one of the inputs")), "{said}");
        assert!(report["converted"] == 1 && folder.read(original) == before);
        assert_eq!(folder.times(made).len(), 10);
    }
}

#[test]
fn an_output_of_another_card_among_the_inputs_is_an_input() {
    let folder = with_clips(&["card/a.mov", "in/a.mov"]);
    run(&folder, "card --out-dir in --suffix _s", 0);
    run(&folder, "in --out-dir in --suffix _s --overwrite", 1);
    assert_eq!(folder.times("in/a_s.mp4").len(), 5);
}

#[cfg(unix)]
#[test]
fn a_link_in_the_output_folder_does_not_lead_a_batch_onto_a_later_input() {
    let folder = with_clips(&["in/a.mov", "in/z.mts"]);
    let before = folder.read("in/z.mts");
    fs::create_dir(folder.path("out")).unwrap();
    std::os::unix::fs::symlink("../in/z.mts", folder.path("out/a.mp4")).unwrap();
    assert_eq!(
        fields(&run(&folder, "in --out-dir out --overwrite", 1).0, "converted failed"),
        "1 1"
    );
    let said = folder.fail("convert in --out-dir other --overwrite --report in/z.mts", 1);
    assert!(said.contains("may be an input") && folder.read("in/z.mts") == before, "{said}");
}

#[test]
fn a_dry_run_writes_nothing_and_the_real_one_excludes_keeps_dates_and_counts_the_room() {
    let folder = Folder::new();
    for name in ["card/Clip/a.mp4", "card/Clip/b.LRV.mp4", "card/XDROOT/Sub/c.mp4"] {
        fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
        folder.ffmpeg(&format!("{} -qp 0 {name}", pattern("128x72", 0.4)));
    }
    let date = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000_000);
    fs::File::options()
        .write(true)
        .open(folder.path("card/Clip/a.mp4"))
        .unwrap()
        .set_modified(date)
        .unwrap();
    let run = |more: &str| {
        let arguments = format!(
            "convert card --out-dir small --exclude xdroot/sub --exclude *.lrv.* --flat --keep-dates {more}"
        );
        String::from_utf8(succeed(&mut folder.framestay(&arguments)).stderr).unwrap()
    };

    assert!(run("--dry-run").contains("1 would be converted"));
    assert_eq!(folder.names(), ["card"]);
    assert!(run("").contains("which saves"));
    assert_eq!(folder.path("small/a.mp4").metadata().unwrap().modified().unwrap(), date);
    assert!(run("--dry-run").contains("1 skipped") && !folder.path("small/c.mp4").exists());
    for container in ["m3u8", "jpg", "gif"] {
        assert!(run(&format!("--container {container}")).contains("1 converted"));
        assert!(run(&format!("--container {container}")).contains("1 skipped"));
    }

    fs::remove_file(folder.path("small/a-hls/video-128x72-00001.m4s")).unwrap();
    for options in ["--container m3u8", "--codec copy --container webm"] {
        let arguments = format!(
            "convert card --out-dir small --flat --exclude ./card/XDROOT --exclude b.* --dry-run {options}"
        );
        assert!(folder.fail(&arguments, 1).contains("1 of 1 files"), "{options}");
    }
}
