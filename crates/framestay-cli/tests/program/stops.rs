//! Jobs that a signal or the disk stops.

use crate::folder::{Folder, pattern, program, succeed};
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};

const NOBODY: u32 = 65_534;

/// A job whose input goes on until its source is ended, once it has written something.
fn start_endless(folder: &Folder, launcher: &str) -> [Child; 2] {
    let mut source = folder
        .command("ffmpeg", "-v quiet -f lavfi -i testsrc2=s=320x180 -f yuv4mpegpipe -")
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut job = folder
        .command("env", launcher)
        .arg(program())
        .args("convert /dev/stdin out.mkv --codec ffv1 -q".split(' '))
        .stdin(source.stdout.take().unwrap())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();

    while !fs::metadata(folder.path("out.mkv.framestay/output.part"))
        .is_ok_and(|part| part.len() > 0)
    {
        assert!(job.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    assert_eq!(folder.names(), ["out.mkv.framestay"], "it has its name too early");
    [source, job]
}

fn send(folder: &Folder, signal: &str, process: &Child) {
    succeed(folder.command("sh", "-c").arg(format!("kill -{signal} {}", process.id())));
}

fn assert_ended_by(signal: &str, launcher: &str) {
    let folder = Folder::new();
    let [mut source, mut job] = start_endless(&folder, launcher);
    send(&folder, signal, &job);
    assert_eq!(job.wait().unwrap().code(), Some(130), "{signal}");
    assert_eq!(folder.names(), [""; 0], "{signal}");
    source.wait().unwrap();
}

#[test]
fn ctrl_c_or_kill_ends_the_job_and_leaves_nothing() {
    assert_ended_by("INT", "");
    assert_ended_by("TERM", "");
}

#[cfg(target_os = "linux")]
#[test]
fn a_closed_terminal_does_too_except_under_nohup() {
    assert_ended_by("HUP", "--default-signal=HUP");

    let folder = Folder::new();
    let [mut source, mut job] = start_endless(&folder, "--ignore-signal=HUP");
    send(&folder, "HUP", &job);
    source.kill().unwrap();
    assert!(job.wait().unwrap().success());
    assert_eq!(folder.names(), ["out.mkv"]);
    source.wait().unwrap();
}

#[test]
fn a_disk_that_fills_at_any_point_leaves_the_old_output_and_nothing_else() {
    for name in ["out.mp4", "out.mkv", "out.mov"] {
        let folder =
            Folder::with(&format!("{} -f lavfi -i sine=d=4 in.mp4", pattern("320x180", 4.0)));
        let convert =
            format!("convert in.mp4 {name} --effort fast --crf 5 --hwaccel off --overwrite");
        folder.text(&convert);
        let whole = folder.read(name);

        // The limit is in blocks of 512 bytes. The last is reached only while the file is finished.
        for blocks in [0, whole.len() / 1024, (whole.len() - 1) / 512] {
            let limited = format!("ulimit -f {blocks} && exec \"$0\" {convert}");
            let output = folder.command("sh", "-c").arg(limited).arg(program()).output().unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert_eq!(output.status.code(), Some(1), "{name}, {blocks}: {said}");
            assert!(
                said.contains(&format!("cannot write {name}")) && said.contains("too large"),
                "{said}"
            );
            assert_eq!(folder.names(), ["in.mp4", name]);
            assert!(folder.read(name) == whole);
        }
    }
}

#[test]
fn a_read_only_folder_is_named() {
    let folder = Folder::with(&format!("{} in.mp4", pattern("64x64", 0.2)));
    // Root may write anywhere, so another user runs a copy of the program that is in its reach.
    fs::copy(program(), folder.path("framestay")).unwrap();
    let mut job = folder.command("sh", "-c");
    job.arg("./framestay convert in.mp4 out.mp4");
    if folder.path("in.mp4").metadata().unwrap().uid() == 0 {
        job.uid(NOBODY);
    }

    let set_mode =
        |mode| fs::set_permissions(folder.path("."), Permissions::from_mode(mode)).unwrap();
    set_mode(0o555);
    let output = job.output().unwrap();
    set_mode(0o700);

    let said = String::from_utf8_lossy(&output.stderr);
    assert!(said.contains("cannot write out.mp4: Permission denied"), "{said}");
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(folder.names(), ["framestay", "in.mp4"]);
}
