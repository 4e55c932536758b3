//! Chapters, other tracks, and files that are dropped on the window.

use crate::clips::{DISPLAY, Folder, SDR, act, number, numbered, open, seek, wait_until};
use framestay_player::{Action, OffScreen};

/// Whether there is red or green in the top right corner, where these tests' subtitles are.
fn colors(player: &OffScreen) -> [bool; 2] {
    let pixels = player.pixels().unwrap();
    let rows = pixels.chunks(4 * DISPLAY.width as usize).take(50);
    let corner: Vec<_> = rows.flat_map(|row| row[4 * 200..].chunks(4)).collect();
    [0, 1].map(|channel| corner.iter().any(|pixel| pixel[channel] > 200 && pixel[1 - channel] < 60))
}

fn script(color: &str) -> String {
    format!(
        "1\n00:00:01,000 --> 00:00:03,000\n{{\\an9}}<font size=\"60\" color=\"{color}\">H</font>\n"
    )
}

#[test]
fn subtitles_keep_their_times_and_can_be_switched_hidden_and_dropped_in() {
    let folder = Folder::new();
    let green = folder.write("green.srt", script("#00ff00"));
    folder.write("red.srt", script("#ff0000"));
    folder.ffmpeg(&format!(
        "{} -i red.srt -disposition:s default -output_ts_offset 7 in.mkv",
        numbered(25, 100)
    ));

    let mut player = open(folder.options("in.mkv"), SDR);
    seek(&mut player, 2500);
    wait_until(&mut player, |player| colors(player) == [true, false]);
    for (time, is_shown) in [(960, false), (1000, true), (3000, false), (2960, true)] {
        seek(&mut player, time);
        assert_eq!(colors(&player), [is_shown, false], "{time} ms");
    }

    for (delay, is_shown) in [(2000, false), (-100, true), (-1950, false), (50, true)] {
        act(&mut player, Action::DelaySubtitles(delay));
        assert_eq!(colors(&player), [is_shown, false], "{delay} ms more");
    }

    for (action, expected) in [
        (Action::ToggleSubtitles, [false, false]),
        (Action::Open(green), [false, true]),
        (Action::NextSubtitles(-1), [true, false]),
        (Action::NextSubtitles(-1), [false, false]),
    ] {
        act(&mut player, action);
        wait_until(&mut player, |player| colors(player) == expected);
    }
}

#[test]
fn chapters_are_skipped_both_ways() {
    let folder = Folder::new();
    let chapter = |start| format!("[CHAPTER]\nTIMEBASE=1/1\nSTART={start}\nEND={}\n", start + 5);
    folder.write("chapters.txt", format!(";FFMETADATA1\n{}", [0, 5, 10].map(chapter).concat()));
    folder.ffmpeg(&format!("{} -i chapters.txt -map_chapters 1 in.mkv", numbered(5, 75)));

    let mut player = open(folder.options("in.mkv"), SDR);
    let actions = [
        Action::Chapter(1),
        Action::Chapter(1),
        Action::Chapter(1),
        Action::SeekBy(4),
        Action::Chapter(-1),
        Action::Chapter(-1),
    ];
    let seen = actions.map(|action| {
        act(&mut player, action);
        number(&player)
    });
    assert_eq!(seen, [25, 50, 50, 70, 50, 25]);
}

#[test]
fn another_video_track_goes_on_from_the_same_time() {
    let folder = Folder::new();
    folder.ffmpeg(&format!("{} {} -map 0 -map 1 in.mkv", numbered(10, 40), numbered(20, 80)));
    let mut player = open(folder.options("in.mkv"), SDR);
    seek(&mut player, 2000);
    for expected in [40, 20] {
        act(&mut player, Action::NextVideo);
        assert_eq!(number(&player), expected);
    }
}

#[test]
fn a_dropped_file_is_played_and_one_that_is_no_video_changes_nothing() {
    let folder = Folder::new();
    folder.ffmpeg(&format!("{} first.mp4", numbered(25, 50)));
    folder.ffmpeg(&format!("{},trim=start_frame=99,setpts=0 second.mp4", numbered(25, 100)));
    let mut player = open(folder.options("first.mp4"), SDR);
    seek(&mut player, 1000);

    for name in ["notes.txt", "notes.srt"] {
        act(&mut player, Action::Open(folder.write(name, "nothing to see")));
        assert!(player.report().warnings.last().unwrap().contains(name));
    }
    act(&mut player, Action::Step(1));
    assert_eq!(number(&player), 26);
    act(&mut player, Action::Open(folder.path("second.mp4")));
    assert_eq!(number(&player), 99);
}
