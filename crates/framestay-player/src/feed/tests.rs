//! Audio and subtitles from any time.

use super::{Audio, Cue, Media, Subtitles, Waker};
use crate::{CancelToken, Settings, SubtitleSource};
use framestay::Size;
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

const RATE: u32 = 48_000;
const PICTURES: &str = "-f lavfi -i color=s=64x64:r=5:d=40";

fn media(arguments: &str) -> (tempfile::TempDir, Arc<Media>) {
    media_with(arguments, &Settings::default())
}

/// `arguments` end in the file's name. Subtitles that count the tens of seconds lie beside it.
pub fn media_with(arguments: &str, settings: &Settings) -> (tempfile::TempDir, Arc<Media>) {
    let folder = tempfile::tempdir().unwrap();
    let cue = |tens: usize| {
        format!("{tens}\n00:00:{tens}1,000 --> 00:00:{tens}5,000\n{}\n\n", "H".repeat(tens + 1))
    };
    std::fs::write(folder.path().join("in.srt"), [0, 1, 2, 3].map(cue).concat()).unwrap();
    let mut ffmpeg = Command::new("ffmpeg");
    assert!(
        ffmpeg
            .args(["-v", "error"])
            .args(arguments.split(' '))
            .current_dir(&folder)
            .status()
            .unwrap()
            .success()
    );
    let path = folder.path().join(arguments.rsplit(' ').next().unwrap());
    (folder, Media::open(&path, settings).unwrap())
}

/// The milliseconds at which a tone begins and ends, from `start` to the track's end, and then that end.
fn edges(audio: &mut Audio, start: u64, delay: i32) -> Vec<u64> {
    let cue = Cue { from: Duration::from_millis(start), delay, ..Cue::default() };
    audio.seek(cue, RATE, &CancelToken::new()).unwrap();
    let samples: Vec<_> = std::iter::from_fn(|| audio.read()).flatten().collect();
    let milliseconds = samples.chunks(RATE as usize / 1000);
    let loud: Vec<_> =
        milliseconds.map(|samples| samples.iter().any(|[left, _]| left.abs() > 0.2)).collect();
    let changes = (0..loud.len()).filter(|&at| loud[at] != (at > 0 && loud[at - 1]));
    changes.chain([loud.len()]).map(|at| start + at as u64).collect()
}

#[test]
fn audio_lies_on_the_pictures_timeline_from_wherever_it_starts() {
    // A beep from 23 s to 24 s, in a track that lasts from 20 s to 25 s.
    let beep = r"-itsoffset 20 -f lavfi -i aevalsrc=0.8*sin(6283*t)*between(t\,3\,4):s=44100:d=5";
    for kind in ["-c:a aac in.mp4", "-c:a flac in.mkv", "-c:a pcm_s16le in.mov"] {
        let (_folder, media) = media(&format!("{PICTURES} {beep} -g 10 {kind}"));
        let mut audio = Audio::open(&media, 1).unwrap();
        for (start, expected) in
            [(22_345, [23_000, 24_000]), (0, [23_000, 24_000]), (23_500, [23_500, 24_000])]
        {
            let found = edges(&mut audio, start, 0);
            let is_near =
                found.len() == 3 && (0..2).all(|at| found[at].abs_diff(expected[at]) <= 2);
            assert!(
                is_near && (24_990..30_100).contains(&found[2]),
                "{kind} from {start}: {found:?}"
            );
        }
    }
}

#[test]
fn a_file_of_audio_alone_is_read_from_any_time_and_with_any_delay() {
    let beep = r"-f lavfi -i aevalsrc=0.8*sin(6283*t)*between(t\,3\,4):s=44100:d=5";
    for name in ["in.mp3", "in.m4a", "in.flac", "in.wav", "in.opus"] {
        let (_folder, media) = media(&format!("{beep} {name}"));
        let mut audio = Audio::open(&media, 0).unwrap();
        for (start, delay, expected) in [
            (2345, 0, [3000, 4000]),
            (0, 0, [3000, 4000]),
            (100, 700, [3700, 4700]),
            (2000, -300, [2700, 3700]),
        ] {
            let found = edges(&mut audio, start, delay);
            let is_near =
                found.len() == 3 && (0..2).all(|at| found[at].abs_diff(expected[at]) <= 2);
            assert!(is_near, "{name} from {start}, {delay} later: {found:?}");
        }
    }
}

#[test]
fn at_another_speed_audio_takes_the_time_that_its_pictures_do() {
    let (_folder, media) =
        media(r"-f lavfi -i aevalsrc=0.8*sin(6283*t)*between(t\,3\,4):d=5 in.wav");
    let mut audio = Audio::open(&media, 0).unwrap();
    let cue = Cue { from: Duration::from_secs(1), delay: 2000, speed: "2".parse().unwrap() };
    audio.seek(cue, RATE, &CancelToken::new()).unwrap();
    let mut samples = std::iter::from_fn(|| audio.read()).flatten();
    let beep = samples.position(|[left, _]| left.abs() > 0.2).unwrap();
    assert!((beep as f64 / f64::from(RATE) - 2.0).abs() < 0.05, "{beep}");
}

#[test]
fn a_large_file_is_read_for_subtitles_only_around_the_picture() {
    let (_folder, media) = media(&format!("{PICTURES} -i in.srt -g 10 in.mkv"));
    let (ring, wakeup) = crossbeam_channel::unbounded();
    let wake: Waker = Arc::new(move || _ = ring.send(()));
    let mut subtitles =
        Subtitles::open_to_read(&media, &SubtitleSource::Usual, true, &wake).unwrap();
    let mut width_at = |second| loop {
        match subtitles.render(Duration::from_secs(second), Size::new(640, 360)).first() {
            Some(patch) => return (patch.area.size.width, patch.area.size.height),
            None => wakeup.recv_timeout(Duration::from_secs(60)).expect("the subtitle never came"),
        }
    };

    let seen = [34, 2, 23, 12, 34].map(&mut width_at);
    assert!(seen[1].0 < seen[3].0 && seen[3].0 < seen[2].0 && seen[2].0 < seen[0].0, "{seen:?}");
    assert!(
        seen[4] == seen[0] && seen.iter().all(|size| size.1 == seen[0].1),
        "one is doubled: {seen:?}"
    );
}

#[test]
fn frames_are_counted_at_a_variable_rate_and_labelled_with_the_files_timecode() {
    let uneven =
        r"-f lavfi -i color=s=64x64:r=25:d=4,select=lt(t\,1)+gte(t\,3) -fps_mode passthrough";
    let (_folder, media) = media(&format!("{uneven} -timecode 10:00:00:20 in.mov"));
    let video = media.needed_video().unwrap();
    let (ring, wakeup) = crossbeam_channel::unbounded();
    let wake: Waker = Arc::new(move || _ = ring.send(()));
    let time = Duration::from_millis(3200);
    video.frame_at(time, &wake);
    wakeup.recv_timeout(Duration::from_secs(60)).expect("the frames were never counted");
    assert_eq!(video.frame_at(time, &wake).unwrap().unwrap(), 30);
    assert_eq!(video.timecode_at(time).to_string(), "10:00:04:00");
}
