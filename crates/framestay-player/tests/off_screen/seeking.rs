//! Seeks, steps and the ends of a file.

use crate::clips::{Folder, SDR, act, number, numbered, open, seek, wait_until};
use framestay::{Decoder, Deinterlace, FieldOrder, FilterChoice};
use framestay_player::{Action, ClockSource};
use std::time::Duration;

#[test]
fn seeks_and_steps_are_exact_in_every_kind_of_file() {
    let folder = Folder::new();
    let open_gop = "-c:v libx264 -x264-params keyint=12:scenecut=0:open-gop=1:b-adapt=0";
    for (name, codec) in [
        ("in.mp4", open_gop),
        ("in.mkv", open_gop),
        ("in.ts", open_gop),
        ("in.avi", open_gop),
        ("in.h264", open_gop),
        ("in.mov", "-c:v libx265 -x265-params log-level=error:keyint=10:scenecut=0"),
        ("in.webm", "-c:v libvpx-vp9 -g 20 -deadline realtime"),
        // Padded, since FFmpeg gives frames wrong times where many share a pack.
        ("in.vob", "-g 12 -bf 2 -b:v 1M -minrate 1M -maxrate 1M -bufsize 200k"),
        ("refresh.mkv", "-c:v libx264 -x264-params keyint=12:scenecut=0:intra-refresh=1"),
    ] {
        folder.ffmpeg(&format!("{} {codec} {name}", numbered(25, 100)));
        let mut player = open(folder.options(name), SDR);
        let mut random = fastrand::Rng::with_seed(1);
        assert_eq!(number(&player), 0, "{name}");
        // A machine's hardware may refuse so small a picture.
        let at_opening = player.report().fallbacks;

        let others = [(); 12].map(|()| random.u64(0..4000));
        for time in [3960, 0, 480, 479].into_iter().chain(others) {
            for _ in 0..random.u8(0..3) {
                player.act(Action::SeekTo(Duration::from_millis(random.u64(0..4000))));
                player.play_for(Duration::from_millis(random.u64(0..8))).unwrap();
            }
            seek(&mut player, time);
            let frame = time as u32 / 40;
            assert_eq!(number(&player), frame, "{name} at {time} ms");
            assert_eq!((player.report().position * 25.0).round(), f64::from(frame), "{name}");

            let by = [-1, 1, 2][random.usize(..3)];
            act(&mut player, Action::Step(by));
            assert_eq!(
                number(&player),
                frame.saturating_add_signed(by).min(99),
                "{name}, {by} from {frame}"
            );
        }
        seek(&mut player, 60_000);
        assert_eq!(number(&player), 99, "{name}");
        assert_eq!(player.report().fallbacks, at_opening, "{name}");
    }
}

#[test]
fn a_held_picture_is_found_from_any_of_its_times() {
    let folder = Folder::new();
    folder.ffmpeg(&format!(
        "{},settb=1/1000,setpts=N*N*100 -fps_mode passthrough -enc_time_base 1:1000 in.mkv",
        numbered(25, 10)
    ));
    let mut player = open(folder.options("in.mkv"), SDR);
    for (time, frame) in [(4899, 6), (4900, 7), (150, 1), (8000, 8)] {
        seek(&mut player, time);
        assert_eq!(number(&player), frame, "{time} ms");
    }
}

#[test]
fn a_stream_whose_clock_starts_again_is_one_timeline() {
    let folder = Folder::new();
    let part = |from| {
        folder.ffmpeg(&format!(
            "{},trim=start_frame={from}:end_frame={},setpts=N -c:v libx264 -g 10 -f mpegts -",
            numbered(25, 100),
            from + 50
        ))
    };
    folder.write("in.ts", [part(0), part(50)].concat());
    let mut player = open(folder.options("in.ts"), SDR);
    for time in [3500, 700, 2020] {
        seek(&mut player, time);
        assert_eq!(number(&player), time as u32 / 40);
    }
}

#[test]
fn fields_and_a_constant_rate_are_stepped_through_as_they_would_be_exported() {
    let folder = Folder::new();
    folder.ffmpeg(&format!(
        "{},interlace=lowpass=off -flags +ildct -qp 1 -g 8 fields.mkv",
        numbered(50, 100)
    ));
    folder.ffmpeg(&format!("{} -g 8 plain.mp4", numbered(25, 100)));
    let mut fields = folder.options("fields.mkv");
    let mut doubled = folder.options("plain.mp4");
    fields.settings.deinterlace = Deinterlace::Field;
    doubled.settings.fps = "50".parse().ok();

    fields.settings.field_order = Some(FieldOrder::TopFirst);

    for (options, expected) in [(fields, [51, 52, 53, 52]), (doubled, [25, 26, 26, 26])] {
        let mut player = open(options, SDR);
        seek(&mut player, 1030);
        let seen = [0, 1, 1, -1].map(|by| {
            act(&mut player, Action::Step(by));
            (number(&player), (player.report().position * 50.0).round())
        });
        assert_eq!(
            (seen.map(|seen| seen.0), seen.map(|seen| seen.1)),
            (expected, [51.0, 52.0, 53.0, 52.0])
        );
    }
}

#[test]
fn a_cut_is_played_to_its_end_and_the_gpus_pictures_never_leave_it() {
    let folder = Folder::new();
    folder.ffmpeg(&format!("{} -g 8 in.mp4", numbered(25, 100)));
    let mut options = folder.options("in.mp4");
    options.settings.filters = FilterChoice::Gpu;
    options.settings.start = Duration::from_secs(2);
    options.settings.duration = Some(Duration::from_millis(400));

    let mut player = open(options, SDR);
    assert_eq!(number(&player), 50);
    player.act(Action::TogglePause);
    player.play_for(Duration::from_secs(60)).unwrap();
    let report = player.report();
    assert_eq!((number(&player), report.frames_shown + report.frames_dropped), (59, 10));
    assert_eq!((report.clock, report.pixel_bytes.to_host), (ClockSource::System, 0));

    seek(&mut player, 3000);
    assert_eq!(number(&player), 59);
}

#[test]
fn prores_is_played_and_sought_through_the_kernels() {
    let folder = Folder::new();
    folder.ffmpeg(&format!("{} -c:v prores_ks in.mov", numbered(25, 60)));
    for filters in [FilterChoice::Gpu, FilterChoice::Cpu] {
        let mut options = folder.options("in.mov");
        options.settings.decoder = Some(Decoder::ProresGpu);
        options.settings.filters = filters;
        let mut player = open(options, SDR);
        for time in [2360, 0, 1000, 999] {
            seek(&mut player, time);
            assert_eq!(number(&player), time as u32 / 40, "{filters} at {time} ms");
        }
        act(&mut player, Action::TogglePause);
        wait_until(&mut player, |player| number(player) == 59);
    }
}
