//! `framestay play` in a real window, driven by real keys and a real pointer.

use crate::desktop::{Desktop, wait_for};
use crate::folder::{Folder, fields, pattern, succeed};

/// 50 seconds at 5 frames a second, with two audio tracks. The left half of a frame says the sixteens of its
/// number, and the right half the rest.
fn numbered() -> Desktop {
    let level = r"32+12*if(lt(X\,W/2)\,floor(N/16)\,mod(N\,16))";
    Desktop::new(Folder::with(&format!(
        "-f lavfi -i color=s=16x16:r=5:d=50,geq={level}:128:128,scale=640:360:flags=neighbor,setsar=1 \
         -f lavfi -i sine=400:d=50 -f lavfi -i sine=900:d=50 -map 0 -map 1 -map 2 -g 12 -c:a flac in.mkv"
    )))
}

fn digit(screenshot: &[u8], x: usize) -> i32 {
    ((f64::from(screenshot[180 * 640 + x]) * 219.0 / 255.0 - 16.0) / 12.0).round() as i32
}

fn number(desktop: &Desktop) -> i32 {
    let screenshot = desktop.screenshot();
    16 * digit(&screenshot, 10) + digit(&screenshot, 630)
}

#[test]
fn keys_and_the_seek_bar_lead_to_the_right_frame() {
    let desktop = numbered();
    let player = desktop.play("in.mkv --pause --start 7");
    wait_for(35, || number(&desktop));
    for (input, frame) in [
        ("key Right", 60),
        ("key period period", 62),
        ("key comma", 61),
        ("key --delay 1 Right Right Left Right Right shift+Left", 131),
        ("key Up", 249),
        ("key Home", 0),
        // The bar runs from 14 to 626.
        ("mousemove 321 308 click 1", 125),
        ("mousedown 1 mousemove 300 308 mousemove 168 200 mouseup 1", 62),
    ] {
        desktop.xdotool(input);
        wait_for(frame, || number(&desktop));
    }

    desktop.xdotool("key s ctrl+s");
    let report = desktop.quit(player);
    assert_eq!(fields(&report, "position surfaces warnings"), r#"12.4 ["srgb"] []"#);
    assert!(report["seek_ms"].as_array().unwrap().len() >= 7);
    for name in ["in_00-00-12.400.png", "in_window1.png"] {
        let saved = desktop.folder.pixels(name, "format=gray");
        assert_eq!([digit(&saved, 10), digit(&saved, 630)], [3, 14], "{name}");
    }
}

#[test]
fn audio_keeps_the_clock_and_obeys_its_keys() {
    let desktop = numbered();
    let player = desktop.play("in.mkv");
    wait_for(400, || desktop.pitch());
    for (key, pitch) in
        [("m", 0), ("m", 400), ("numbersign", 900), ("space", 0), ("Home space", 900)]
    {
        desktop.xdotool(&format!("key {key}"));
        wait_for(pitch, || desktop.pitch());
    }
    wait_for(true, || number(&desktop) > 5);
    let report = desktop.quit(player);
    assert_eq!(report["clock"], "audio");
    assert!(report["sync_error_ms"]["median"].as_f64() <= report["sync_error_ms"]["p99"].as_f64());
}

#[test]
fn a_folder_of_audio_plays_file_after_file_at_its_own_pitch_whatever_the_speed() {
    let desktop = Desktop::new(Folder::new());
    std::fs::create_dir(desktop.folder.path("album")).unwrap();
    desktop.folder.ffmpeg("-f lavfi -i sine=400:d=600 -ar 8000 album/1.mp3");
    desktop.folder.write("album/2.flac", "no audio");
    desktop.folder.ffmpeg("-f lavfi -i sine=900:d=600 -ar 8000 album/3.flac");
    let player = desktop.play("album --volume 0");
    assert_eq!(desktop.pitch(), 0);
    for (input, pitch) in [
        ("--repeat 50 0", 400),
        ("greater", 900),
        ("--repeat 6 bracketright", 900),
        ("shift+comma", 400),
    ] {
        desktop.xdotool(&format!("key {input}"));
        wait_for(pitch, || desktop.pitch());
    }
    desktop.xdotool("key --repeat 10 Up");
    wait_for(900, || desktop.pitch());
    let report = desktop.quit(player);
    assert_eq!(fields(&report, "file clock"), "album/3.flac audio");
    assert!(report["warnings"][0].as_str().unwrap().contains("2.flac"));
}

#[test]
fn system_time_takes_over_when_the_audio_device_goes_or_was_never_there() {
    let mut desktop = numbered();
    let player = desktop.play("in.mkv --exit-at-end");
    wait_for(400, || desktop.pitch());
    desktop.audio_server = None;
    let last = number(&desktop);
    wait_for(true, || number(&desktop) > last + 8);
    assert_eq!(desktop.quit(player)["clock"], "system");

    let (status, report) = desktop.wait_for_exit(desktop.play("in.mkv --exit-at-end --start 47"));
    assert!(
        status.success() && report["warnings"][0].as_str().unwrap().contains("no audio device")
    );
    assert_eq!(fields(&report, "clock position"), "system 49.8");
}

#[test]
fn the_divider_is_dragged_and_the_overlays_come_and_go() {
    let desktop = numbered();
    desktop.folder.ffmpeg("-f lavfi -i color=white:s=640x360:d=1 white.mp4");
    let player = desktop.play("in.mkv --pause --compare-with white.mp4");
    let white = || {
        desktop.screenshot()[100 * 640..][..640].iter().filter(|&&level| level > 140).count() / 10
    };
    wait_for(32, white);
    desktop.xdotool(
        "mousemove 320 100 sleep 0.3 mousedown 1 sleep 0.3 mousemove 100 100 sleep 0.3 mouseup 1",
    );
    wait_for(10, white);

    desktop.xdotool("key --repeat 20 bracketright");
    for key in ["question", "i"] {
        wait_for(true, || white() >= 63);
        desktop.xdotool(&format!("key {key}"));
        wait_for(true, || white() < 45);
        desktop.xdotool("key Escape");
    }
    desktop.quit(player);
}

#[test]
fn exports_give_way_only_while_it_plays_and_not_to_a_player_that_has_crashed() {
    let desktop = numbered();
    let gives_way = || {
        let report = desktop.folder.convert("in.mkv --discard --duration 1");
        report["warnings"].to_string().contains("while a video is being played")
    };
    let player = desktop.play("in.mkv --pause");
    assert!(!gives_way());
    for is_playing in [true, false, true] {
        desktop.xdotool("key space");
        wait_for(is_playing, gives_way);
    }
    drop(player);
    assert!(!gives_way());
}

#[test]
fn a_paused_player_sleeps() {
    let desktop = numbered();
    let player = desktop.play("in.mkv --pause --start 1 --filters gpu");
    wait_for(5, || number(&desktop));
    let wakings = || {
        let count = |thread: std::io::Result<std::fs::DirEntry>| {
            let status = std::fs::read_to_string(thread.ok()?.path().join("status")).ok()?;
            let line =
                status.lines().find_map(|line| line.strip_prefix("voluntary_ctxt_switches:"));
            line?.trim().parse::<i64>().ok()
        };
        let threads = std::fs::read_dir(format!("/proc/{}/task", player.0.id())).unwrap();
        threads.filter_map(count).sum::<i64>()
    };
    // One stage that kept looking at its queue or its pool would wake 50 times a second or more.
    wait_for(true, || {
        let before = wakings();
        std::thread::sleep(std::time::Duration::from_secs(1));
        (0..40).contains(&(wakings() - before))
    });

    desktop.xdotool("key Right");
    wait_for(30, || number(&desktop));
    assert_eq!(desktop.quit(player)["fallbacks"].to_string(), "[]");
}

#[test]
fn a_signal_ends_it_with_its_report() {
    let desktop = numbered();
    let player = desktop.play("in.mkv --pause --start 1");
    wait_for(5, || number(&desktop));
    succeed(desktop.folder.command("sh", "-c").arg(format!("kill -INT {}", player.0.id())));
    let (status, report) = desktop.wait_for_exit(player);
    assert_eq!((status.code(), report["position"].as_f64()), (Some(130), Some(1.0)));
}

#[test]
fn without_a_display_or_a_video_it_says_so() {
    let folder = Folder::with(&format!("{} in.mp4", pattern("64x64", 0.2)));
    for (arguments, status, named) in [
        ("in.mp4", 1, "there is no display"),
        ("missing.mp4", 1, "missing.mp4"),
        ("in.mp4 --compare-with missing.mp4", 1, "missing.mp4"),
        ("in.mp4 --report in.mp4 --overwrite", 1, "that is an input"),
        ("in.mp4 --crop 900x900", 2, "does not lie inside"),
    ] {
        let mut play = folder.framestay(&format!("play {arguments}"));
        let output = play.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(status) && said.contains(named),
            "{arguments}: {said}"
        );
    }
}

#[test]
#[ignore = "a benchmark, which needs two cores to itself"]
fn benchmark_360p_drops_under_one_frame_in_twenty() {
    let clip = "-f lavfi -i testsrc2=s=640x360:r=30:d=20 -f lavfi -i sine=d=20 in.mp4";
    let desktop = Desktop::new(Folder::with(clip));
    let (status, report) = desktop.wait_for_exit(desktop.play("in.mp4 --exit-at-end"));
    println!("{}", fields(&report, "frames_shown frames_dropped sync_error_ms"));

    let [shown, dropped] =
        ["frames_shown", "frames_dropped"].map(|key| report[key].as_u64().unwrap());
    assert!(status.success() && report["clock"] == "audio" && shown + dropped == 600, "{report}");
    assert!(dropped < 30, "{report}");
}
