//! `framestay play --vr` where there is no headset. `scripts/test-headset` runs it with one.

use crate::desktop::{Desktop, Process};
use crate::folder::{Folder, pattern};
use std::process::Command;

/// Whatever OpenXR runtime the machine has is not found.
fn play_without_a_runtime(folder: &Folder, arguments: &str) -> Command {
    let mut play = folder.framestay(&format!("play in.mkv --vr {arguments}"));
    play.env("XR_RUNTIME_JSON", folder.path("no-runtime.json"));
    play
}

fn clip() -> Folder {
    Folder::with(&format!("{} in.mkv", pattern("160x90", 0.2)))
}

#[test]
fn with_no_runtime_it_says_so_and_plays_in_a_window() {
    let desktop = Desktop::new(clip());
    let play =
        play_without_a_runtime(&desktop.folder, "--foveation --exit-at-end --report report.json");
    let (status, report) = desktop.wait_for_exit(Process(desktop.prepared(play).spawn().unwrap()));

    assert!(status.success() && report["headset"].is_null());
    assert!(report["frames_shown"].as_u64() > Some(0));
    let warning = report["warnings"][0].as_str().unwrap();
    assert!(warning.contains("OpenXR") && warning.ends_with("Playing in a window"), "{warning}");
}

#[test]
fn with_neither_a_runtime_nor_a_desktop_it_fails_and_names_both() {
    let folder = clip();
    let mut play = play_without_a_runtime(&folder, "");
    let output = play.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        !output.status.success() && said.contains("OpenXR") && said.contains("no desktop"),
        "{said}"
    );
}
