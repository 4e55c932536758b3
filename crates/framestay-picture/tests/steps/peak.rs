//! Tone mapping from a measured peak, over time.

use crate::harness::{Picture, Route, format, whole};
use framestay_core::color::transfer::nits_to_pq;
use framestay_core::color::{Color, Nits, ToneCurve};
use framestay_core::dynamic_hdr::{DynamicHdr, HDR10_PLUS_CODES, Hdr10Plus};
use framestay_core::fields::OutputPicture;
use framestay_core::pixel::Chroma::Yuv420;
use framestay_core::pixel::PictureFormat;
use framestay_core::render_params::RenderParams;
use framestay_core::time::{Fraction, Timestamp};

const RATE: i32 = 10;

fn source() -> PictureFormat {
    format(64, 36, Yuv420, 10, Color::HDR10)
}

/// A grey of `background` nits, with a square of `highlight` nits in its corner.
fn scene(background: f64, highlight: f64, side: usize) -> Picture {
    let [background, highlight] =
        [background, highlight].map(|nits| (64.0 + 876.0 * nits_to_pq(nits)).round() as u32);
    Picture::new(source(), |component, x, y| match component {
        0 if x < side && y < side => highlight,
        0 => background,
        _ => 512,
    })
}

fn params(curve: ToneCurve) -> RenderParams {
    let mut params = RenderParams::plain(source(), format(64, 36, Yuv420, 10, Color::BT709));
    params.look.tone_curve = curve;
    params.frame_rate = RATE.into();
    params
}

/// Plays frames from number `start`, and shows them from number `shown`.
fn play(
    route: Route,
    params: &RenderParams,
    frames: &[Picture],
    start: usize,
    shown: usize,
) -> Vec<Picture> {
    let time = |number| Timestamp::new(number, Fraction::new(1, RATE).unwrap());
    let output_pictures: Vec<_> =
        (0..).zip(frames).map(|(number, frame)| whole(frame, time(number))).collect();
    route.play(params, &output_pictures[start..], shown - start)
}

/// The background's 10-bit luma in each frame, under the curve that follows the peak most.
fn backgrounds(route: Route, frames: &[Picture]) -> Vec<u32> {
    let pictures = play(route, &params(ToneCurve::Hable), frames, 0, 0);
    pictures.iter().map(|picture| picture.at(0, 50, 30)).collect()
}

#[test]
fn the_pictures_own_peak_lands_on_white_whatever_the_file_says() {
    // Between two layers of the stack, a curve that does not end flat falls a little short of 940.
    for (curve, white) in [(ToneCurve::Bt2390, 932), (ToneCurve::Reinhard, 905)] {
        for (route, peak) in
            Route::all().into_iter().zip([250.0, 900.0, 5_000.0].into_iter().cycle())
        {
            let frame = [scene(20.0, peak, 8)];
            let measuring = RenderParams { stated_peak: Nits(10_000.0), ..params(curve) };
            let mut told = RenderParams { stated_peak: Nits(peak), ..measuring.clone() };
            told.look.measure_peak = false;

            let [measured, told] =
                [measuring, told].map(|params| play(route, &params, &frame, 0, 0).remove(0));
            assert!(
                measured.at(0, 2, 2) >= white,
                "{route:?}, {curve}, {peak}: {}",
                measured.at(0, 2, 2)
            );
            assert!(
                measured.at(0, 50, 30).abs_diff(told.at(0, 50, 30)) <= 2,
                "{route:?}, {curve}, {peak}"
            );
        }
    }
}

#[test]
fn a_hot_pixel_dims_nothing() {
    for route in Route::all() {
        let [clean, hot, lamp] =
            [0, 1, 3].map(|side| backgrounds(route, &[scene(100.0, 10_000.0, side)])[0]);
        assert!(hot == clean && lamp < clean - 100, "{route:?}: {clean}, {hot}, {lamp}");
    }
}

#[test]
fn a_blinking_highlight_dims_the_rest_once_and_gently() {
    let blink = |number: usize| {
        scene(100.0, 4_000.0, if number < 45 && number / 5 % 2 == 1 { 16 } else { 0 })
    };
    let frames: Vec<_> = (0..65).map(blink).collect();

    for route in Route::all() {
        let levels = backgrounds(route, &frames);
        let bright = levels[0];
        let dim = levels[20];
        assert!(
            bright > dim + 100 && levels[14..49].iter().all(|level| level.abs_diff(dim) <= 1),
            "{levels:?}"
        );
        assert!(
            levels.windows(2).all(|pair| pair[0].abs_diff(pair[1]) < (bright - dim) / 3),
            "{levels:?}"
        );
        assert!(levels[59].abs_diff(bright) <= 1, "the window is not bounded: {levels:?}");
    }
}

#[test]
fn under_the_default_curve_a_flash_leaves_mid_tones_alone() {
    let frames: Vec<_> =
        (0..30).map(|number| scene(26.0, 4_000.0, 8 * (number / 10 % 2))).collect();
    for route in Route::all() {
        let pictures = play(route, &params(ToneCurve::default()), &frames, 0, 0);
        assert!(
            pictures
                .iter()
                .all(|picture| picture.at(0, 50, 30).abs_diff(pictures[0].at(0, 50, 30)) <= 1)
        );
    }
}

#[test]
fn a_new_scene_owes_nothing_to_the_one_before() {
    let frames: Vec<_> = (0..8)
        .map(|number| if number < 5 { scene(200.0, 4_000.0, 16) } else { scene(30.0, 0.0, 0) })
        .collect();
    for route in Route::all() {
        assert!(
            backgrounds(route, &frames)[5].abs_diff(backgrounds(route, &frames[5..])[0]) <= 1,
            "{route:?}"
        );
    }
}

#[test]
fn a_window_of_lead_gives_the_pixels_of_the_whole_stream() {
    let rng = &mut fastrand::Rng::with_seed(7);
    let frames: Vec<_> =
        (0..40).map(|_| scene(100.0, 200.0 * 40f64.powf(rng.f64().powi(3)), 8)).collect();
    for route in Route::all() {
        let from = |start| -> Vec<_> {
            play(route, &params(ToneCurve::Hable), &frames, start, 30)
                .iter()
                .map(Picture::samples)
                .collect()
        };
        assert!(from(10) == from(0) && from(29) != from(0), "{route:?}");
    }
}

/// HDR10+ whose only level is this `peak`, in red.
fn stating(peak: u32) -> DynamicHdr {
    // One window, and 28 bits of zeros before the level's 17.
    let fields = 1 << 62 | u64::from(10 * peak) << 17;
    let message = [HDR10_PLUS_CODES, &[1], &fields.to_be_bytes(), &[0; 9]].concat();
    DynamicHdr { hdr10_plus: Hdr10Plus::parse(&message).map(Into::into), ..DynamicHdr::default() }
}

#[test]
fn a_peak_that_is_not_measured_is_the_scenes_or_else_the_whole_videos() {
    let frame = scene(20.0, 900.0, 8);
    let told = |peak: u32| {
        let mut params =
            RenderParams { stated_peak: Nits(peak.into()), ..params(ToneCurve::Hable) };
        params.look.measure_peak = false;
        params
    };
    let frames = [stating(400), stating(5_000), DynamicHdr::default()]
        .map(|dynamic_hdr| OutputPicture { dynamic_hdr, ..whole(&frame, Timestamp::ZERO) });
    for route in Route::all() {
        let background = |picture: &Picture| picture.at(0, 50, 30);
        let following = RenderParams { has_scene_peaks: true, ..told(1_500) };
        let found: Vec<_> = route.play(&following, &frames, 0).iter().map(background).collect();
        assert!(found[0] > found[2] + 10 && found[2] > found[1] + 2, "{route:?}: {found:?}");
        for (found, peak) in found.into_iter().zip([400, 5_000, 1_500]) {
            let expected = background(&route.run(&told(peak), &frame, Timestamp::ZERO));
            assert!(found.abs_diff(expected) <= 2, "{route:?}, {peak}: {found}, {expected}");
        }
    }
}
