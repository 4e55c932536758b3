//! The window's queue: steering it, failures, and going on after a stop or a crash.

use crate::app::App;
use crate::desktop::wait_for;
use crate::folder::{Folder, pattern};

/// `long.mp4` takes seconds, in 40 segments, and `short.mp4` no time.
fn with_long_and_short() -> Folder {
    let folder =
        Folder::with(&format!("{} -g 25 -preset ultrafast long.mp4", pattern("640x360", 40.0)));
    folder.ffmpeg(&format!("{} short.mp4", pattern("64x64", 0.2)));
    std::fs::create_dir_all(folder.path("config/framestay")).unwrap();
    folder
        .write("config/framestay/config.toml", "segment-seconds = 1 # short ones\nload = 'full'\n");
    folder
}

/// The segments that `long.mp4`'s job has finished.
fn segments(app: &App) -> usize {
    let files = std::fs::read_dir(app.folder().path("long-converted.mp4.framestay"))
        .into_iter()
        .flatten()
        .flatten();
    files.filter(|file| file.path().extension() == Some("segment".as_ref())).count()
}

/// Freezes the worker once it has so many segments, so that its job cannot end before the test has acted.
fn freeze_at(app: &App, count: usize) -> String {
    wait_for(true, || segments(app) >= count);
    let mut workers = Vec::new();
    wait_for(1, || {
        workers = app.workers();
        workers.len()
    });
    app.shell(&format!("kill -STOP {}", workers[0]));
    workers.remove(0)
}

fn thaw(app: &App, worker: &str) {
    app.shell(&format!("kill -CONT {worker}"));
}

/// One of the fields that the kernel reports of the `worker`, counted from zero.
fn stat_field(worker: &str, index: usize) -> String {
    let stat = std::fs::read_to_string(format!("/proc/{worker}/stat")).unwrap();
    stat.split(' ').nth(index).unwrap().to_owned()
}

fn assert_whole_and_reused(app: &App, segments: usize) {
    app.see("2 finished");
    app.click("long.mp4");
    let reused: usize =
        app.see("from an earlier run").split(' ').rev().nth(5).unwrap().parse().unwrap();
    assert!(reused >= segments, "{reused}");
    assert_eq!(app.folder().times("long-converted.mp4"), app.folder().times("long.mp4"));
    app.folder().assert_decodes_quietly("long-converted.mp4");
    assert!(!app.folder().path("long-converted.mp4.framestay").exists());
}

#[test]
fn the_queue_goes_on_from_its_segments_after_the_window_is_killed_and_after_all_is() {
    let mut app = App::open(with_long_and_short(), "long.mp4 short.mp4");
    app.click("Start 2 files");
    let worker = freeze_at(&app, 3);
    app.shell(&format!("kill -KILL {} {worker}", app.pid()));
    app.process = None;

    app.open_again("");
    app.see("2 to do");
    wait_for(true, || segments(&app) >= 12);
    app.process = None;
    app.open_again("");
    assert_whole_and_reused(&app, 12);
    assert_eq!(app.folder().frames("short-converted.mp4").len(), 5);
}

#[test]
fn a_lower_load_acts_at_once_and_a_paused_job_outlasts_closing() {
    let mut app = App::open(with_long_and_short(), "long.mp4 short.mp4");
    app.click("Start 2 files");
    let worker = freeze_at(&app, 2);
    app.keys("ctrl+comma");
    app.click("Load: Low");
    let settings = || String::from_utf8(app.folder().read("config/framestay/config.toml")).unwrap();
    wait_for("segment-seconds = 1 # short ones\nload = \"low\"\n".to_owned(), settings);
    app.click("Queue");
    app.area("Pause long.mp4");
    thaw(&app, &worker);
    let niceness = || stat_field(&worker, 18);
    wait_for("19".to_owned(), niceness);

    app.click("Pause long.mp4");
    app.see("1 finished");
    app.keys("ctrl+comma");
    app.click("Load: Balanced");
    app.quit();
    let kept = segments(&app);
    assert!(kept >= 2);
    app.open_again("");
    app.click("Resume long.mp4");
    assert_whole_and_reused(&app, kept);
}

#[test]
fn jobs_are_reordered_and_one_that_is_cancelled_leaves_nothing() {
    let app = App::open(with_long_and_short(), "");
    app.keys("ctrl+j");
    app.click("Pause queue");
    app.answer_dialog(".");
    app.keys("ctrl+shift+o");
    app.click("Start 2 files");
    app.click("Move up short.mp4");
    app.click("Resume queue");
    let worker = freeze_at(&app, 2);
    assert!(app.folder().path("short-converted.mp4").exists());

    app.click("Cancel long.mp4");
    app.see("Stopping");
    thaw(&app, &worker);
    wait_for(false, || app.folder().names().iter().any(|name| name.starts_with("long-converted")));
    app.click("Clear finished");
    app.click("Remove long.mp4");
    app.see("The queue is empty");
}

#[test]
fn a_broken_file_a_full_disk_a_vanished_input_and_a_crash_each_fail_their_job_alone() {
    let folder = with_long_and_short();
    folder.write("broken.mp4", "no video");
    let app = App::open(folder, "");
    app.shell("mkdir in; cp long.mp4 in/a-crash.mp4; mv broken.mp4 in/b-broken.mp4; mv long.mp4 in/c-full.mp4");
    app.shell("cp short.mp4 in/d-gone.mp4; cp short.mp4 in/e-good.mp4");
    app.answer_dialog("in");
    app.click("Add a folder…");
    app.click("Start 5 files");
    wait_for(true, || app.folder().path("in/a-crash-converted.mp4.framestay").exists());
    // Later workers inherit the limit, past which a write fails as one to a full disk does.
    let workers = app.workers().join(" ");
    app.shell(&format!(
        "prlimit --pid {} --fsize=50000:; mv in/d-gone.mp4 .; kill -KILL {workers} || true",
        app.pid()
    ));
    app.see("1 finished, 4 failed");
    app.shell(&format!("prlimit --pid {} --fsize=unlimited:", app.pid()));

    for (name, why, remedy) in [
        ("a-crash.mp4", "ended without warning", "If it fails again"),
        ("b-broken.mp4", "Cannot read", "Check that the file plays"),
        ("c-full.mp4", "Cannot write", "Make room on the disk"),
        ("d-gone.mp4", "Cannot read", "Put the file back"),
    ] {
        app.click(name);
        app.see(remedy);
        app.see(why);
    }
    app.shell("mv d-gone.mp4 in");
    app.click("Retry d-gone.mp4");
    app.see("2 finished, 3 failed");
    assert_eq!(
        app.folder().checksums("in/d-gone-converted.mp4"),
        app.folder().checksums("in/e-good-converted.mp4")
    );
}

#[test]
fn a_second_window_leaves_the_queue_to_the_first_and_the_theme_is_kept() {
    let mut app = App::open(Folder::new(), "");
    let is_light = |app: &App| app.desktop.levels([20, 600, 2, 2])[0] > 200;
    wait_for(false, || is_light(&app));
    app.click("Settings");
    app.click("Theme: Light");
    wait_for(true, || is_light(&app));
    app.quit();
    app.open_again("");
    wait_for(true, || is_light(&app));

    let _second = app.spawn("");
    app.see("already open in another window");
}

#[test]
fn a_job_that_ends_while_its_window_dies_counts_as_finished() {
    let mut app = App::open(with_long_and_short(), "long.mp4");
    app.click("Start");
    let worker = freeze_at(&app, 1);
    app.shell(&format!("kill -STOP {}", app.pid()));
    thaw(&app, &worker);
    let state = || stat_field(&worker, 2);
    wait_for("Z".to_owned(), state);
    app.process = None;
    app.open_again("");
    app.see("1 finished");
}

#[test]
fn removing_a_failed_job_leaves_the_segments_of_a_later_one_with_its_output() {
    let app = App::open(with_long_and_short(), "long.mp4");
    app.click("Start");
    app.shell(&format!("kill -KILL {}", freeze_at(&app, 1)));
    app.see("1 failed");
    app.answer_dialog("long.mp4");
    app.keys("ctrl+o");
    app.area("Position");
    app.click("Start");
    let worker = freeze_at(&app, segments(&app) + 1);
    app.click("Pause queue");
    app.see("Stopping");
    thaw(&app, &worker);
    wait_for(0, || app.workers().len());
    app.click("Remove long.mp4");
    app.click("Resume queue");
    app.see("from an earlier run");
}
