//! Lists of files, loops, and speed.

use crate::clips::{Folder, SDR, act, number, numbered, open, seek, wait_until};
use framestay_player::{Action, OffScreen, Options};
use std::collections::BTreeSet;
use std::time::Duration;

/// Files of five frames, whose numbers begin at 0 and at 100, and a broken one between them.
fn with_three_files() -> Folder {
    let folder = Folder::new();
    folder.ffmpeg(&format!("{} a.mp4", numbered(25, 5)));
    folder.write("b.mp4", "no video");
    folder.ffmpeg(&format!("{},trim=start_frame=100,setpts=PTS-STARTPTS c.mp4", numbered(25, 105)));
    folder
}

#[test]
fn a_folder_plays_to_its_end_past_a_broken_file_and_next_and_previous_stop_at_the_ends() {
    let folder = with_three_files();
    let mut player = open(folder.options(""), SDR);
    act(&mut player, Action::TogglePause);
    wait_until(&mut player, |player| number(player) == 104);
    assert!(player.report().warnings[0].contains("b.mp4"));

    for (action, file) in [
        (Action::NextFile, "c.mp4"),
        (Action::PreviousFile, "a.mp4"),
        (Action::PreviousFile, "a.mp4"),
    ] {
        player.act(action);
        assert!(player.report().file.ends_with(file));
    }
}

#[test]
fn a_loop_begins_the_list_or_the_only_file_again() {
    let folder = with_three_files();
    for (name, last) in [("", 100..105), ("a.mp4", 3..5)] {
        let mut player = open(Options { loops: true, paused: false, ..folder.options(name) }, SDR);
        for _ in 0..2 {
            wait_until(&mut player, |player| last.contains(&number(player)));
            wait_until(&mut player, |player| number(player) < 3);
        }
    }
}

#[test]
fn an_a_b_loop_shows_its_marked_frames_and_no_others_until_it_is_ended() {
    let folder = Folder::new();
    folder.ffmpeg(&format!("{} in.mp4", numbered(10, 30)));
    let mut player = open(folder.options("in.mp4"), SDR);
    for time in [1250, 1020] {
        seek(&mut player, time);
        act(&mut player, Action::MarkSection);
    }
    act(&mut player, Action::TogglePause);
    let mut seen = BTreeSet::new();
    while seen.len() < 3 || player.report().seek_ms.len() < 7 {
        player.play_for(Duration::from_millis(5)).unwrap();
        seen.insert(number(&player));
    }
    assert_eq!(Vec::from_iter(seen), [10, 11, 12]);

    act(&mut player, Action::MarkSection);
    wait_until(&mut player, |player| number(player) == 29);
}

#[test]
fn another_speed_keeps_the_frame_and_the_files_own_times() {
    let folder = Folder::new();
    folder.ffmpeg(&format!("{} in.mp4", numbered(1, 200)));
    let mut player = open(folder.options("in.mp4"), SDR);
    seek(&mut player, 7000);
    let after = |player: &mut OffScreen, action| {
        act(player, action);
        number(player)
    };
    let actions = [
        Action::SpeedBy(-2),
        Action::Step(-1),
        Action::SpeedBy(20),
        Action::SeekBy(5),
        Action::Step(1),
    ];
    assert_eq!(actions.map(|action| after(&mut player, action)), [7, 6, 6, 11, 12]);
    assert_eq!(player.report().position, 12.0);
}
