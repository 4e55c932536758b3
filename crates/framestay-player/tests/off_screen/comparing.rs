//! Two pictures with a divider between them, and looking closely.

use crate::clips::{Folder, SDR, act, digit, number, numbered, open, pixel, seek};
use framestay::{Denoise, Lut, Model, Speed};
use framestay_player::{Action, Comparison, OffScreen, Options};
use std::path::Path;
use std::time::Duration;

#[test]
fn the_source_is_left_of_the_divider_and_the_processed_picture_right_of_it() {
    let folder = Folder::new();
    folder.ffmpeg("-f lavfi -i color=0x404040:s=128x72:d=1 in.mp4");
    let mut options = Options { comparison: Some(Comparison::Source), ..folder.options("in.mp4") };
    options.settings.lut = Lut::from_cube(b"LUT_1D_SIZE 2\n1 1 1\n0 0 0\n").ok();

    let mut player = open(options, SDR);
    let levels = |player: &OffScreen| [20, 100, 150].map(|x| (pixel(player, x, 4)[1] + 4) / 8 * 8);
    assert_eq!(levels(&player), [64, 64, 192]);
    act(&mut player, Action::MoveDivider(-0.25));
    assert_eq!(levels(&player), [64, 192, 192]);
}

#[test]
fn two_files_of_other_rates_and_lengths_show_one_moment() {
    let folder = Folder::new();
    folder.ffmpeg(&format!("{} -g 10 main.mp4", numbered(25, 100)));
    folder.ffmpeg(&format!("{},scale=64:36 -g 33 other.mkv", numbered(50, 150)));
    let other = Some(Comparison::File(folder.path("other.mkv")));
    let mut player = open(Options { comparison: other, ..folder.options("main.mp4") }, SDR);

    // Each side shows one digit: the other's sixteens, and the rest of the main one's.
    let digits = |player: &OffScreen| [digit(player, 40), digit(player, 216)];
    for (time, other, main) in [(1280, 64, 32), (1240, 62, 31), (3900, 149, 97)] {
        seek(&mut player, time);
        assert_eq!(digits(&player), [other / 16, main % 16], "{time} ms");
    }

    act(&mut player, Action::MoveDivider(1.0));
    seek(&mut player, 0);
    player.act(Action::TogglePause);
    player.play_for(Duration::from_millis(700)).unwrap();
    act(&mut player, Action::TogglePause);
    assert_eq!(f64::from(number(&player)), (player.report().position * 50.0).round());
}

#[test]
fn each_side_is_tone_mapped_by_its_own_brightness() {
    let folder = Folder::new();
    for (name, highlight) in [("dim.mkv", 520), ("bright.mkv", 900)] {
        let tags = "-color_trc smpte2084 -color_primaries bt2020 -colorspace bt2020nc";
        let picture = format!(r"format=yuv420p10le,geq=if(gt(Y\,40)\,{highlight}\,500):512:512");
        folder.ffmpeg(&format!("-f lavfi -i color=s=128x72:d=1,{picture} {tags} -c:v ffv1 {name}"));
    }
    let alone =
        ["bright.mkv", "dim.mkv"].map(|name| pixel(&open(folder.options(name), SDR), 40, 4)[1]);
    assert!(alone[0] + 10 < alone[1], "{alone:?}");

    let other = Some(Comparison::File(folder.path("bright.mkv")));
    let mut player = open(Options { comparison: other, ..folder.options("dim.mkv") }, SDR);
    act(&mut player, Action::Step(5));
    let together = [40, 216].map(|x| pixel(&player, x, 4)[1]);
    assert!(
        (0..2).all(|side| together[side].abs_diff(alone[side]) <= 1),
        "{together:?}, {alone:?}"
    );
}

#[test]
fn fine_stripes_shrink_to_grey_and_zoom_into_single_pixels() {
    let folder = Folder::new();
    folder.ffmpeg(
        r"-f lavfi -i color=s=1280x720:d=0.04,geq=16+219*mod(X\,2):128:128 -c:v ffv1 in.mkv",
    );
    let mut player = open(folder.options("in.mkv"), SDR);
    let row = |player: &OffScreen| (64..80).map(|x| pixel(player, x, 70)[1]).collect::<Vec<_>>();
    assert!(row(&player).iter().all(|level| level.abs_diff(128) <= 3), "{:?}", row(&player));

    act(&mut player, Action::ActualSize);
    assert_eq!(row(&player), [0, 255].repeat(8));
    act(&mut player, Action::Zoom(4.0));
    assert_eq!(row(&player), [[0; 4], [255; 4]].concat().repeat(2));
    act(&mut player, Action::Pan(4.0 / 256.0, 0.0));
    assert_eq!(row(&player), [[255; 4], [0; 4]].concat().repeat(2));
}

#[test]
fn a_picture_too_large_to_bind_at_once_is_drawn_whole() {
    let folder = Folder::new();
    // At this size the chroma planes do not begin where a binding can.
    let stripes = r"geq=40+4*Y:100+Y:160-Y+X/4";
    let source = format!("-f lavfi -i color=s=64x36:d=0.04,format=yuv444p,{stripes}");
    for (name, size) in [("small.mkv", "256:144"), ("large.mkv", "7700:4331")] {
        folder.ffmpeg(&format!(
            "{source},scale={size} -colorspace bt709 -color_primaries bt709 -c:v ffv1 {name}"
        ));
    }
    let [small, large] =
        ["small.mkv", "large.mkv"].map(|name| open(folder.options(name), SDR).pixels().unwrap());
    let worst = small.iter().zip(&large).map(|(small, large)| small.abs_diff(*large)).max();
    assert!(worst <= Some(4), "{worst:?}");
}

#[test]
fn slow_motion_has_repeated_frames_on_the_left_and_new_ones_on_the_right() {
    let folder = Folder::new();
    folder.ffmpeg("-f lavfi -i color=s=128x72:r=10:d=2,geq=60+8*N:128:128 -c:v ffv1 in.mkv");
    let models = Path::new(env!("CARGO_MANIFEST_DIR")).join("../framestay-nn/tests/models");
    for model in [None, Some(models.join("fading.onnx"))] {
        let mut options =
            Options { comparison: Some(Comparison::Source), ..folder.options("in.mkv") };
        options.settings.speed = Speed::new(1, 4).unwrap();
        options.settings.denoise = Some(Denoise::Light);
        options.settings.interpolate = true;
        options.settings.interpolation_model = model;

        let mut player = open(options, SDR);
        for (time, lumas) in
            [(1050, [140, 144]), (100, [68, 68]), (1975, [212, 212]), (175, [68, 74])]
        {
            seek(&mut player, time);
            let shown = [40, 216]
                .map(|x| (f64::from(pixel(&player, x, 4)[1]) * 219.0 / 255.0 + 16.0).round() as u8);
            assert!(
                (0..2).all(|side| shown[side].abs_diff(lumas[side]) <= 1),
                "{time} ms: {shown:?}"
            );
        }
    }
}

#[test]
fn a_masks_subject_is_shown_on_green() {
    let folder = Folder::new();
    folder.ffmpeg(r"-f lavfi -i color=s=128x72:d=1,geq=if(gt(X\,96)\,235\,16):128:128 in.mp4");
    let mut options = Options { comparison: Some(Comparison::Source), ..folder.options("in.mp4") };
    let model =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../framestay-nn/tests/models/bright.onnx");
    options.settings.mask = Some(Model::file(model));

    let player = open(options, SDR);
    assert_eq!(
        [40, 150, 240].map(|x| (u32::from(pixel(&player, x, 4)[1]) + 4) / 8 * 8),
        [0, 176, 256]
    );
}
