//! What happens to the user's files, also when things go wrong.

use crate::folder::{Folder, NO_HARDWARE, find, pattern, program, succeed};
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
        ("in.mp4 out.avi", 2, "writes no .avi files; end its name in .mp4, .mov, .mkv, .webm"),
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
        ("stump.mp4 out.mp4", 1, "the recording was cut off"),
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

#[test]
fn two_clips_from_a_pattern_point_to_a_batch() {
    let folder = folder();
    for extension in ["MP4", "MTS"] {
        for name in ["C1", "C2"] {
            folder.ffmpeg(&format!("-i in.mp4 -c copy {name}.{extension}"));
        }
        let said = folder.fail(&format!("convert C1.{extension} C2.{extension}"), 1);
        assert!(said.contains("--out-dir") && !said.contains("--overwrite"), "{said}");
    }
}

#[cfg(unix)]
#[test]
fn no_command_replaces_a_file_that_an_option_or_a_playlist_names() {
    let folder = folder();
    folder.write("list.ffconcat", "ffconcat version 1.0\nfile in.mp4\n");
    folder.write("dim.cube", "LUT_1D_SIZE 2\n0 0 0\n0.7 0.8 0.9\n");
    folder.write("in.srt", "1\n00:00:00,000 --> 00:00:01,000\nWords\n");
    let link = |name: &str, target: &str| {
        _ = fs::remove_file(folder.path(name));
        std::os::unix::fs::symlink(target, folder.path(name)).unwrap();
    };

    for (input, options, read) in [
        ("list.ffconcat", "", "in.mp4"),
        ("in.mp4", "--lut dim.cube", "dim.cube"),
        ("in.mp4", "--burn-subtitles --subtitles in.srt", "in.srt"),
    ] {
        let before = folder.read(read);
        link("out.mp4", read);
        link(&format!("{}_sheet.png", input.split('.').next().unwrap()), read);
        let mut jobs = ["convert", "preview", "segment split"]
            .map(|command| format!("{command} {input} out.mp4"))
            .to_vec();
        if read != "in.srt" {
            jobs.push(format!("stills {input} . --sheet 1x1"));
        }
        for job in jobs {
            let said = folder.fail(&format!("{job} {options} --overwrite"), 2);
            assert!(said.contains("is read with it"), "{job}: {said}");
        }
        folder.fail(&format!("convert {input} new.mp4 {options} --overwrite --report {read}"), 1);
        assert!(folder.read(read) == before, "{read}");
    }
}

#[test]
fn a_users_folder_with_the_name_of_the_work_folder_loses_nothing() {
    let folder = folder();
    fs::create_dir(folder.path("out.mp4.framestay")).unwrap();
    for name in ["output.part", "journal.json", "lock"] {
        let mine = format!("out.mp4.framestay/{name}");
        folder.write(&mine, folder.read("in.mp4"));
        for input in ["in.mp4", &mine] {
            assert!(folder.fail(&format!("convert {input} out.mp4"), 1).contains("is in the way"));
        }
        assert!(folder.read(&mine) == folder.read("in.mp4"));
        fs::remove_file(folder.path(&mine)).unwrap();
    }

    // What a killed job has left may be an input too.
    folder.write("out.mp4.framestay/lock", "");
    folder.write("out.mp4.framestay/output.part", folder.read("in.mp4"));
    folder.fail("convert out.mp4.framestay/output.part out.mp4", 1);
    assert!(folder.read("out.mp4.framestay/output.part") == folder.read("in.mp4"));
}

#[test]
fn a_name_that_is_too_long_fails_before_the_input_is_opened() {
    let folder = Folder::new();
    let long = "n".repeat(252);
    for job in [
        format!("convert missing.mp4 {long}.mp4"),
        format!("preview missing.mp4 {long}.png"),
        format!("segment split missing.mp4 {long}.mp4"),
        format!("convert missing.mp4 out.mp4 --report {long}.json"),
    ] {
        assert!(folder.fail(&job, 1).contains("cannot write"), "{job}");
    }
    assert_eq!(folder.names(), [""; 0]);
}

#[cfg(unix)]
#[test]
fn all_that_is_made_of_a_file_is_as_private_as_it() {
    use std::os::unix::fs::PermissionsExt;
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;

    for (given, file_mode, folder_mode) in
        [(0o400, 0o600, 0o700), (0o640, 0o640, 0o750), (0o664, 0o644, 0o755)]
    {
        let folder = folder();
        let run = |job: &str| {
            let script = format!("umask 022 && exec \"$0\" {job} {NO_HARDWARE}");
            let script =
                if job.contains("in.mp4") { &script } else { script.trim_end_matches(NO_HARDWARE) };
            succeed(folder.command("sh", "-c").arg(script).arg(program()));
        };
        fs::set_permissions(folder.path("in.mp4"), fs::Permissions::from_mode(given)).unwrap();
        folder.write("old.mp4", "");
        fs::set_permissions(folder.path("old.mp4"), fs::Permissions::from_mode(0o644)).unwrap();
        run("convert in.mp4 old.mp4 --overwrite --report report.json");
        run("convert in.mp4 --out-dir batch");
        run("stills in.mp4 . --sheet 1x1");
        run("preview in.mp4 look.png");
        run("segment split in.mp4 out.mp4");
        run("segment run out.mp4 0");

        let work = folder.path("out.mp4.framestay");
        assert_eq!(mode(&work), folder_mode);
        for file in fs::read_dir(work).unwrap().map(|entry| entry.unwrap().path()) {
            assert!(file.ends_with("lock") || mode(&file) == file_mode, "{file:?}");
        }
        run("segment join out.mp4");
        for name in ["old.mp4", "batch/in.mp4", "in_sheet.png", "look.png", "out.mp4"] {
            assert_eq!(mode(&folder.path(name)), file_mode, "{name} of {given:o}");
        }
        assert_eq!(mode(&folder.path("report.json")) & !file_mode, 0);
    }
}

#[cfg(unix)]
#[test]
fn the_next_run_clears_up_after_a_preview_that_was_killed() {
    let folder = folder();
    // It waits at a pipe without a writer, with its temporary file made.
    succeed(&mut folder.command("mkfifo", "pipe.mp4"));
    let mut waiting = folder.framestay("preview pipe.mp4 look.png").spawn().unwrap();
    while !folder.names().iter().any(|name| name.ends_with(".part")) {
        assert!(waiting.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(5));
    }
    let in_use = folder.names();
    folder.text("preview in.mp4 look.png");
    assert!(in_use.iter().all(|name| folder.names().contains(name)));

    waiting.kill().unwrap();
    waiting.wait().unwrap();
    folder.text("preview in.mp4 look.png --overwrite");
    assert_eq!(folder.names(), ["in.mp4", "look.png", "pipe.mp4"]);
}

#[cfg(unix)]
#[test]
fn names_and_tags_cannot_command_the_terminal() {
    let folder = folder();
    let odd = "a\x1b[2J\u{9b}\u{202e}\u{2066}\nforged";
    let [video, missing, gif] = ["mkv", "mov", "gif"].map(|extension| format!("{odd}.{extension}"));
    let language = format!("language={odd}");
    let mut make =
        folder.command("ffmpeg", "-v error -i in.mp4 -f lavfi -i sine=d=0.2 -metadata:s:a");
    succeed(make.args([&language, "-metadata", &format!("title={odd}"), &video]));

    for arguments in [
        &["convert", &video, "--out-dir", "out", "--verbose"][..],
        &["convert", ".", "--out-dir", "out"],
        &["convert", &missing, "out.mp4"],
        &["convert", "in.mp4", &gif],
        &["convert", "in.mp4", "out.mp4", "--size", odd],
        &["convert", &video, "out.mp4", "--start", "9"],
        &["stills", &video, "stills", "--at", "0"],
        &["probe", &video],
        &["probe", &video, "--json"],
    ] {
        let output = folder.framestay("").args(arguments).output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let is_raw =
            said.contains(['\x1b', '\u{9b}', '\u{202e}', '\u{2066}']) || said.contains("\nforged");
        assert!(said.contains("forged") && !is_raw, "{arguments:?}: {said:?}");
    }
}

#[test]
fn an_unknown_option_gets_a_tip_only_if_that_is_likely_to_be_meant() {
    let folder = Folder::new();
    for (given, tip) in [
        ("--hqdn3d", Some("--denoise")),
        ("--to", Some("--end")),
        ("--overwirte", Some("--overwrite")),
        ("--strip-meta", Some("--strip-metadata")),
        ("--cropping", None),
        ("--copy", Some("--codec")),
        ("--gop", None),
    ] {
        let said = folder.fail(&format!("convert in.mp4 out.mp4 {given}"), 2);
        let options = said.split(['\'', ' ', '\n']).filter(|word| word.starts_with("--"));
        let mut others = options.filter(|option| ![given, "--help"].contains(option));
        assert_eq!(others.next(), tip, "{said}");
    }
}
