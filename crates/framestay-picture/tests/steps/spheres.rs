//! Views of spherical video, and the steps that must respect its seam and its eyes.

use crate::harness::{Picture, Route, format};
use framestay_core::color::Color;
use framestay_core::orientation::Orientation;
use framestay_core::panes::Panes;
use framestay_core::pixel::{Chroma, PictureFormat};
use framestay_core::render_params::{Reframing, RenderParams};
use framestay_core::spatial::{Mapping, Projection, StereoChoice};
use framestay_core::sphere::{Sphere, View};
use framestay_core::time::Timestamp;
use std::time::Duration;

pub const WHOLE: Projection =
    Projection { mapping: Mapping::Equirectangular { bounds: [0; 4] }, pose: [0; 3] };

pub fn reframing(sphere: Sphere, view: View) -> Reframing {
    Reframing { sphere: sphere.into(), camera: view.into(), start: Duration::ZERO }
}

fn sdr(width: u32, height: u32) -> PictureFormat {
    format(width, height, Chroma::Yuv420, 8, Color::BT709)
}

fn undithered(source: PictureFormat, target: PictureFormat) -> RenderParams {
    RenderParams { dithers: false, ..RenderParams::plain(source, target) }
}

fn noise(x: usize, y: usize) -> u32 {
    16 + fastrand::Rng::with_seed((x * 1000 + y) as u64).u32(..220)
}

#[test]
fn a_view_removes_detail_that_is_too_fine_for_it_everywhere() {
    let source = sdr(2048, 1024);
    let board = Picture::new(source, |_, x, y| if (x + y) % 2 == 0 { 28 } else { 228 });
    for view in ["0,0,90", "180,0,120", "20,90,90", "-70,-50,60"] {
        let mut params = undithered(source, sdr(96, 54));
        params.reframing =
            Some(reframing(Sphere::new(&WHOLE, None, source.size).unwrap(), view.parse().unwrap()));
        for route in Route::fast() {
            let luma = route.run(&params, &board, Timestamp::ZERO).luma();
            let worst = luma.iter().map(|value| value.abs_diff(128)).max().unwrap();
            assert!(worst <= 2, "{view}, {route:?}: {worst}");
        }
    }
}

#[test]
fn a_picture_that_is_stored_on_its_side_gives_the_same_view() {
    let [upright, stored] = [[80, 40], [40, 80]]
        .map(|[width, height]| format(width, height, Chroma::Yuv444, 8, Color::BT709));
    let mut params = undithered(upright, sdr(32, 18));
    params.reframing = Some(reframing(
        Sphere::new(&WHOLE, None, upright.size).unwrap(),
        "150,20,90".parse().unwrap(),
    ));
    let orientation = Orientation { transpose: true, ..Orientation::UPRIGHT };
    let turned = RenderParams {
        orientation,
        reframing: params.reframing.clone(),
        ..undithered(stored, params.target)
    };
    for route in Route::all() {
        let expected =
            route.run(&params, &Picture::new(upright, |_, x, y| noise(x, y)), Timestamp::ZERO);
        let found =
            route.run(&turned, &Picture::new(stored, |_, x, y| noise(y, x)), Timestamp::ZERO);
        assert_eq!(found.samples(), expected.samples(), "{route:?}");
    }
}

#[test]
fn the_seam_is_scaled_as_the_middle_of_the_picture_is() {
    let source = sdr(96, 48);
    let panes = Panes::new(Some(&WHOLE), None);
    for target in [sdr(32, 16), sdr(192, 96)] {
        let params =
            RenderParams { source_panes: panes, target_panes: panes, ..undithered(source, target) };
        let half_turn = |component: usize, width: u32| width as usize >> (1 + component.min(1));
        let turned = |component, x, width| {
            (x + half_turn(component, width)) % (2 * half_turn(component, width))
        };
        for route in Route::all() {
            let plain =
                route.run(&params, &Picture::new(source, |_, x, y| noise(x, y)), Timestamp::ZERO);
            let shifted =
                Picture::new(source, |component, x, y| noise(turned(component, x, 96), y));
            let shifted = route.run(&params, &shifted, Timestamp::ZERO);
            let back = Picture::new(target, |component, x, y| {
                shifted.at(component, turned(component, x, target.size.width), y)
            });
            let worst =
                plain.samples().into_iter().zip(back.samples()).map(|(a, b)| a.abs_diff(b)).max();
            assert!(worst <= Some(1), "{route:?}, {}: {worst:?}", target.size);
        }
    }
}

#[test]
fn nothing_of_one_eye_reaches_the_other() {
    let source = sdr(96, 48);
    for (choice, deband) in [
        (StereoChoice::SideBySide, false),
        (StereoChoice::TopBottom, false),
        (StereoChoice::SideBySide, true),
    ] {
        let panes = Panes::new(Some(&WHOLE), choice.overrule(None));
        let is_second = |format: PictureFormat, component: usize, x: usize, y: usize| {
            let (place, side) = if panes.across.eyes == 2 {
                (x, format.size.width)
            } else {
                (y, format.size.height)
            };
            place << component.min(1) >= side as usize / 2
        };
        // Debanding would blend eyes that differ by a level or two, which 10 bits can show.
        let step = if deband { 2 } else { 120 };
        let eyes = Picture::new(source, |component, x, y| {
            60 + step * u32::from(is_second(source, component, x, y))
        });
        for [width, height] in [[40, 20], [200, 100]] {
            let target = format(width, height, Chroma::Yuv420, 10, Color::BT709);
            let mut params = RenderParams {
                source_panes: panes,
                target_panes: panes,
                ..undithered(source, target)
            };
            params.look.deband = deband;
            let expected = Picture::new(target, |component, x, y| {
                4 * (60 + step * u32::from(is_second(target, component, x, y)))
            });
            for route in Route::all() {
                assert!(
                    route.run(&params, &eyes, Timestamp::ZERO).samples() == expected.samples(),
                    "{choice}, {route:?}"
                );
            }
        }
    }
}

#[test]
fn margins_continue_each_pane_and_come_off_without_a_trace() {
    let source = sdr(42, 22);
    let bare = Panes::new(Some(&WHOLE), StereoChoice::TopBottom.overrule(None));
    let adding = RenderParams::with_margins(source, bare, bare.with_margin(4));
    let removing = RenderParams::with_margins(adding.target, bare.with_margin(4), bare);
    let picture = Picture::new(source, |component, x, y| noise(x + component, y));
    for route in Route::all() {
        let wide = route.run(&adding, &picture, Timestamp::ZERO);
        assert_eq!(wide.at(0, 3, 4), picture.at(0, 41, 0), "the seam wraps");
        assert_eq!(wide.at(0, 4, 18), picture.at(0, 0, 10), "the upper eye's last row is repeated");
        assert!(
            route.run(&removing, &wide, Timestamp::ZERO).samples() == picture.samples(),
            "{route:?}"
        );
    }
}
