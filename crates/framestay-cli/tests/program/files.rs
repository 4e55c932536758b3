//! What happens to the user's files, also when things go wrong.

use crate::folder::{Folder, NO_HARDWARE, find, pattern};
use std::fs;
use std::net::TcpListener;
use std::sync::mpsc;

fn folder() -> Folder {
    Folder::with(&format!("{} in.mp4", pattern("64x64", 0.2)))
}

#[test]
fn an_existing_output_needs_overwrite_and_survives_a_failure() {
    let folder = folder();
    folder.write("out.mp4", "precious");
    folder.write("text.mp4", "not a video");

    assert!(folder.fail("convert in.mp4 out.mp4", 1).contains("--overwrite"));
    assert!(
        folder.fail("convert text.mp4 out.mp4 --overwrite", 1).contains("cannot read text.mp4")
    );
    assert_eq!(folder.read("out.mp4"), b"precious");

    folder.text("convert in.mp4 out.mp4 --overwrite");
    assert_eq!(folder.frames("out.mp4").len(), 5);
    assert_eq!(folder.names(), ["in.mp4", "out.mp4", "text.mp4"]);
}

#[test]
fn the_input_is_never_the_output_under_any_name() {
    let folder = folder();
    let before = folder.read("in.mp4");
    let mut names = vec!["in.mp4", "./in.mp4", "hard.mp4"];
    fs::hard_link(folder.path("in.mp4"), folder.path("hard.mp4")).unwrap();
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("in.mp4", folder.path("soft.mp4")).unwrap();
        names.push("soft.mp4");
    }

    for name in names {
        assert!(
            folder.fail(&format!("convert in.mp4 {name} --overwrite"), 2).contains("is the input")
        );
        folder.fail(&format!("convert in.mp4 out.mp4 --overwrite --report {name}"), 1);
    }
    assert_eq!(folder.read("in.mp4"), before);
}

#[test]
fn a_report_replaces_only_a_report() {
    let folder = folder();
    folder.write("notes.json", r#"{"mine": true}"#);
    assert!(
        folder.fail("convert in.mp4 --discard --report notes.json", 1).contains("not a report")
    );
    assert!(folder.fail("convert in.mp4 out.mp4 --report ./out.mp4", 1).contains("the output"));
    assert!(
        folder
            .fail("convert in.mp4 out.mp4 --report nowhere/report.json", 1)
            .contains("does not exist")
    );

    for _ in 0..2 {
        folder.text("convert in.mp4 --discard --report report.json");
    }
    assert_eq!(folder.names(), ["in.mp4", "notes.json", "report.json"]);
}

#[cfg(unix)]
#[test]
fn names_are_only_names() {
    let folder = folder();
    for name in ["a b.MP4", "pipe:1.mp4", "100%d.mp4", "-dash.mp4", "видео.mp4"] {
        assert!(
            folder
                .framestay("convert --quiet --")
                .args(["in.mp4", name])
                .status()
                .unwrap()
                .success(),
            "{name}"
        );
        assert!(
            folder.framestay("convert --quiet --discard --").arg(name).status().unwrap().success(),
            "{name}"
        );
    }
    assert_eq!(folder.names().len(), 6);
}

#[test]
fn bad_requests_and_bad_inputs_are_explained_and_leave_nothing() {
    let folder = folder();
    folder.ffmpeg("-f lavfi -i sine=d=0.1 tone.wav");
    folder.write("empty.mp4", "");
    folder.write("notes.txt", "Some words.\n".repeat(500));
    folder.write("text.mp4", "not a video");
    folder.write("stump.mp4", &folder.read("in.mp4")[..1000]);
    let cases = [
        ("in.mp4 out.avi", 2, ".mp4, .mov, .mkv or .webm"),
        ("in.mp4 out.mp4 --codec prores", 2, "cannot hold prores"),
        ("in.mp4 out.mkv --codec ffv1 --crf 5", 2, "takes neither"),
        ("in.mp4 out.mp4 --size 0x0", 2, "WxH"),
        ("in.mp4 out.mp4 --duration 0", 2, "more than zero"),
        ("in.mp4 out.mp4 --crf 20 --bitrate 1M", 2, "cannot be used with"),
        ("in.mp4 out.mp4 --discard", 2, "cannot be used with"),
        ("in.mp4", 2, "<OUT>"),
        ("missing.mp4 out.mp4", 1, "cannot read missing.mp4"),
        ("empty.mp4 out.mp4", 1, "empty.mp4: it is empty"),
        ("text.mp4 out.mp4", 1, "it is not a media file"),
        ("notes.txt out.mp4", 1, "it is not a media file"),
        ("stump.mp4 out.mp4", 1, "moov atom not found"),
        (". out.mp4", 1, "it is a folder"),
        ("tone.wav out.mp4", 1, "it has no video"),
        ("in.mp4 nowhere/out.mp4", 1, "there is no folder nowhere"),
    ];

    for (arguments, status, cause) in cases {
        let said = folder.fail(&format!("convert {arguments}"), status);
        assert!(said.contains(cause), "{arguments}: {said}");
    }
    assert_eq!(
        folder.names(),
        ["empty.mp4", "in.mp4", "notes.txt", "stump.mp4", "text.mp4", "tone.wav"]
    );
}

#[test]
fn a_playlist_may_name_files_but_no_address() {
    let folder = Folder::with(&format!("{} part.ts", pattern("64x64", 0.2)));
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/part.ts", server.local_addr().unwrap());
    // A caller is counted and hung up on, so that it does not wait for an answer.
    let (called, calls) = mpsc::channel();
    std::thread::spawn(move || server.incoming().try_for_each(|_caller| called.send(())));

    let hls = |part: &str| {
        format!("#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:0.2,\n{part}\n#EXT-X-ENDLIST\n")
    };
    folder.write("local.m3u8", hls("part.ts"));
    assert_eq!(folder.convert("local.m3u8 local.mp4")["frames"], 5);

    folder.write("remote.m3u8", hls(&address));
    folder.write("remote.ffconcat", format!("ffconcat version 1.0\nfile {address}\n"));
    for name in ["remote.m3u8", "remote.ffconcat", &address] {
        assert!(folder.fail(&format!("convert {name} out.mp4"), 1).contains("cannot read"));
        folder.fail(&format!("probe {name}"), 1);
    }
    assert_eq!(calls.try_iter().count(), 0);
}

#[test]
fn the_index_of_mp4_and_mov_comes_before_the_pictures() {
    let folder = folder();
    for name in ["out.mp4", "out.mov"] {
        folder.convert(&format!("in.mp4 {name}"));
        let bytes = folder.read(name);
        assert!(find(&bytes, b"moov") < find(&bytes, b"mdat"), "{name}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn memory_does_not_grow_with_the_length_of_the_file() {
    let folder = Folder::with(&format!(
        "{} -f lavfi -i sine=d=8 -preset ultrafast short.mp4",
        pattern("320x180", 8.0)
    ));
    folder.ffmpeg("-stream_loop 9 -i short.mp4 -c copy long.mp4");

    let [short, long] = ["short.mp4", "long.mp4"].map(|name| {
        let mut job = folder
            .framestay(&format!(
                "convert {name} out.mkv --size 256x256 --effort fast --overwrite -q {NO_HARDWARE}"
            ))
            .spawn()
            .unwrap();
        let mut peak = 0.0;
        while job.try_wait().unwrap().is_none() {
            let status = fs::read_to_string(format!("/proc/{}/status", job.id())).unwrap();
            let kilobytes = status.lines().find_map(|line| {
                line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse().ok()
            });
            peak = kilobytes.unwrap_or(peak);
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        assert!(job.wait().unwrap().success());
        peak
    });
    assert!(long < 1.1 * short, "{short} kB, then {long} kB");
}
