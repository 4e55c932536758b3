//! The fast routes against the reference, on seeded formats, sizes and content.

use crate::harness::{Picture, Route, detelecine, sequence, whole};
use crate::spheres::{WHOLE, reframing};
use fastrand::Rng;
use framestay_core::color::reshaping::{
    HIGHEST_ORDER, MOST_PIECES, Piece, Reshaping, ReshapingCurve,
};
use framestay_core::color::{
    ChromaLocation, Color, Lut, Matrix, Nits, Primaries, Range, ToneCurve,
};
use framestay_core::crop::Area;
use framestay_core::fields::{Deinterlace, FieldOrder, FieldRule, OutputPicture};
use framestay_core::look::Scaler;
use framestay_core::orientation::Orientation;
use framestay_core::panes::Panes;
use framestay_core::pixel::{Chroma, Packing, PictureFormat, PixelFormat};
use framestay_core::render_params::{RenderParams, letterbox};
use framestay_core::size::Size;
use framestay_core::spatial::{Mapping, Projection, Stereo, StereoChoice};
use framestay_core::sphere::{Sphere, View};
use framestay_core::time::{Fraction, Timestamp};
use framestay_picture::cpu;

fn pick<T: Copy>(rng: &mut Rng, values: &[T]) -> T {
    values[rng.usize(..values.len())]
}

fn any_format(rng: &mut Rng, color: Color) -> PictureFormat {
    let mut side = || if rng.u8(..5) == 0 { rng.u32(1..5) } else { rng.u32(5..200) };
    PictureFormat {
        size: Size::new(side(), side()),
        pixel: PixelFormat {
            chroma: pick(rng, Chroma::ALL),
            depth: pick(rng, &[8, 10, 12]),
            packing: pick(rng, &[Packing::Planar, Packing::PlanarHigh, Packing::SemiPlanar]),
        },
        color: Color {
            range: pick(rng, Range::ALL),
            chroma_location: pick(rng, ChromaLocation::ALL),
            ..color
        },
    }
}

/// Noise, noise of the two extremes, or a checkerboard of them.
fn any_picture(rng: &mut Rng, format: PictureFormat) -> Picture {
    let kind = rng.u8(..3);
    let top = format.pixel.max_value();
    Picture::new(format, |component, x, y| match kind {
        0 => rng.u32(..=top),
        1 => top * rng.u32(..2),
        _ => top * ((x + y + component) as u32 % 2),
    })
}

/// Any geometry and scaler between these colours.
fn any_params(rng: &mut Rng, source: Color, target: Color) -> RenderParams {
    let mut params = RenderParams::plain(any_format(rng, source), any_format(rng, target));
    params.orientation =
        Orientation { flip_x: rng.bool(), flip_y: rng.bool(), transpose: rng.bool() };
    params.look.upscaler = pick(rng, Scaler::ALL);
    params.look.downscaler = pick(rng, Scaler::ALL);
    params.look.anti_ringing = rng.bool();
    params.look.measure_peak = false;

    let size = params.source.size;
    let margins =
        [size.width, size.height, size.width, size.height].map(|side| rng.u32(..=side / 3));
    params.crop = Area::inside(size, margins).filter(|_| rng.bool()).unwrap_or(params.crop);
    if rng.u8(..4) == 0 {
        params.place = letterbox(params.target.size, Panes::ONE, 0.3 + 2.0 * rng.f64());
    }
    params
}

fn any_time(rng: &mut Rng) -> Timestamp {
    Timestamp::new(rng.i64(..1 << 40), Fraction::MICROSECOND)
}

fn check_agreement(seed: u64, params: &RenderParams, output_pictures: &[OutputPicture<&Picture>]) {
    let samples = |route: Route, params: &RenderParams| -> Vec<_> {
        route.play(params, output_pictures, 0).iter().flat_map(Picture::samples).collect()
    };
    let mut cheaper = params.clone();
    cheaper.look.upscaler = cpu::scaler_for(cheaper.look.upscaler);
    cheaper.look.downscaler = cpu::scaler_for(cheaper.look.downscaler);
    let [on_gpu, on_cpu] = [params, &cheaper].map(|params| samples(Route::Reference, params));

    for route in Route::fast() {
        let actual = samples(route, params);
        let expected = if let Route::Gpu = route { &on_gpu } else { &on_cpu };
        let errors = || actual.iter().zip(expected).map(|(a, b)| a.abs_diff(*b));
        // Floats summed in another order can round the other way, but only by one and rarely.
        let worst = errors().max().unwrap();
        let wrong = errors().filter(|&error| error > 0).count();
        assert!(
            worst <= 1 && wrong <= 2 + expected.len() / 100,
            "seed {seed}, {route:?}: {wrong} off, by up to {worst}"
        );
    }
}

fn check_one_picture(seed: u64, rng: &mut Rng, params: &RenderParams) {
    check_agreement(seed, params, &[whole(&any_picture(rng, params.source), any_time(rng))]);
}

/// Curves of any number of pieces and of either kind, which stay near the diagonal as real ones do.
fn any_reshaping(rng: &mut Rng) -> Reshaping {
    let curves = std::array::from_fn(|component| {
        let count = rng.usize(1..=MOST_PIECES);
        let mut pivots: Vec<_> = (0..=count).map(|_| f64::from(rng.u32(..1024)) / 1024.0).collect();
        pivots.sort_by(f64::total_cmp);
        let order = rng.usize(..=HIGHEST_ORDER);
        let mut small = || 0.1 * (rng.f64() - 0.5);
        let mut piece = || {
            if order == 0 {
                return Piece::Polynomial([small(), 1.0 + small(), small()]);
            }
            let mut orders: Vec<_> = (0..order).map(|_| std::array::from_fn(|_| small())).collect();
            orders[0][component] += 1.0;
            Piece::Mmr { constant: small(), orders }
        };
        ReshapingCurve { pivots, pieces: (0..count).map(|_| piece()).collect() }
    });
    Reshaping { curves, ..Reshaping::default() }
}

#[test]
fn reshaping_agrees_with_other_numbers_for_each_frame() {
    for seed in 5000..5040 {
        let rng = &mut Rng::with_seed(seed);
        let target = pick(rng, &[Color::HDR10, Color::HDR10, Color::BT709]);
        let mut params = any_params(rng, Color::HDR10, target);
        params.reshapes = true;
        params.target.pixel.depth = params.target.pixel.depth.min(10);
        let picture = any_picture(rng, params.source);
        let frames = [true, true, false].map(|has_reshaping| {
            let mut frame = whole(&picture, any_time(rng));
            frame.dynamic_hdr.reshaping = has_reshaping.then(|| any_reshaping(rng).into());
            frame
        });
        check_agreement(seed, &params, &frames);
    }
}

/// The copy that turns a frame or gives it margins rounds any colour sample that it must move by half a sample, and a
/// tie may go either way.
const DEPTH_THAT_HIDES_TIES: u8 = 12;

fn any_layout(rng: &mut Rng) -> (Projection, Option<Stereo>) {
    let mappings = [WHOLE.mapping, WHOLE.mapping, Mapping::HALF, Mapping::Cubemap { padding: 0 }];
    let mapping = mappings[rng.usize(..mappings.len())].clone();
    let pose = [(); 3].map(|()| rng.i32(-90 << 16..90 << 16));
    let stereo = pick(rng, StereoChoice::ALL).overrule(None);
    (Projection { mapping, pose }, stereo)
}

#[test]
fn views_of_every_projection_agree() {
    for seed in 6000..6060 {
        let rng = &mut Rng::with_seed(seed);
        let target = pick(rng, &[Color::BT709, Color::BT709, Color::RGB]);
        let mut params = any_params(rng, Color::BT709, target);
        // Rounding moves a ray by a millionth of the picture, which shows in noise of more bits.
        params.target.pixel.depth = 8;
        if rng.bool() {
            params.orientation = Orientation::UPRIGHT;
        } else {
            params.source.pixel.depth = DEPTH_THAT_HIDES_TIES;
        }
        let (projection, stereo) = any_layout(rng);
        let sphere = Sphere::new(&projection, stereo, params.orientation.turn(params.crop.size));
        let view = View::new(rng.f64() * 360.0, rng.f64() * 180.0 - 90.0, 10.0 + rng.f64() * 160.0);
        params.reframing = Some(reframing(sphere.unwrap(), view.unwrap()));

        let top = f64::from(params.source.pixel.max_value());
        let picture = Picture::new(params.source, |component, x, y| {
            (top * (0.5 + 0.2 * (x as f64 / 2.0 + component as f64).sin() * (y as f64 / 3.0).cos()))
                as u32
        });
        check_agreement(seed, &params, &[whole(&picture, any_time(rng))]);
    }
}

#[test]
fn scaling_and_debanding_pane_by_pane_agree() {
    for seed in 7000..7060 {
        let rng = &mut Rng::with_seed(seed);
        let mut params = any_params(rng, Color::BT709, Color::BT709);
        let (projection, stereo) = any_layout(rng);
        params.source_panes = Panes::new(Some(&projection), stereo);
        params.target_panes = params.source_panes;
        params.place =
            letterbox(params.target.size, params.target_panes, pick(rng, &[1.0, 0.6, 1.7]));
        params.source.pixel.depth = DEPTH_THAT_HIDES_TIES;
        params.target.pixel.depth = 8;
        params.look.deband = rng.u8(..4) == 0;
        check_one_picture(seed, rng, &params);
    }
}

#[test]
fn undithered_rgb_agrees() {
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let source = pick(rng, &[Color::BT709, Color::HDR10]);
        let mut params = any_params(rng, source, Color::RGB);
        params.dithers = false;
        params.target.pixel.chroma = Chroma::Yuv444;
        check_one_picture(seed, rng, &params);
    }
}

#[test]
fn cropping_scaling_turning_and_levels_agree() {
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let params = any_params(rng, Color::BT709, Color::BT709);
        check_one_picture(seed, rng, &params);
    }
}

#[test]
fn tone_mapping_and_other_changes_of_colour_agree() {
    let bt601 = Color { matrix: Matrix::Smpte170M, primaries: Primaries::Bt470Bg, ..Color::BT709 };
    for seed in 1000..1040 {
        let rng = &mut Rng::with_seed(seed);
        let source = pick(rng, &[Color::HDR10, Color::HLG, bt601]);
        let target = pick(rng, &[Color::BT709, Color::BT709, Color::RGB, Color::HDR10, Color::HLG]);
        let mut params = any_params(rng, source, target);
        params.stated_peak = Nits(pick(rng, &[400.0, 1000.0, 10_000.0]));
        params.look.tone_curve = pick(rng, ToneCurve::ALL);
        check_one_picture(seed, rng, &params);
    }
}

#[test]
fn users_tables_agree() {
    for seed in 2000..2008 {
        let rng = &mut Rng::with_seed(seed);
        let side = rng.usize(2..12);
        let rows: String = (0..side.pow(3))
            .map(|_| format!("{} {} {}\n", rng.f32(), rng.f32(), rng.f32()))
            .collect();
        let file = format!("LUT_3D_SIZE {side}\nDOMAIN_MIN -0.1 0 0.1\n{rows}");
        let mut params = any_params(rng, Color::BT709, Color::BT709);
        params.lut = Some(Lut::from_cube(file.as_bytes()).unwrap());
        check_one_picture(seed, rng, &params);
    }
}

#[test]
fn measured_peaks_agree_through_scenes_and_gaps() {
    for seed in 3000..3006 {
        let rng = &mut Rng::with_seed(seed);
        let source = pick(rng, &[Color::HDR10, Color::HLG]);
        let mut params = any_params(rng, source, Color::BT709);
        params.look.measure_peak = true;
        params.frame_rate = pick(rng, &[3.0, 5.0, 500.0]);

        let top = params.source.pixel.max_value();
        let mut level = 0;
        let mut time = 0;
        let mut next = |index| {
            level = if index % 7 == 0 { rng.u32(..top / 2) } else { level };
            time += if rng.u8(..8) == 0 { 1500 } else { 250 };
            let highlight = rng.u32(top / 2..=top);
            let picture = Picture::new(params.source, |component, _, _| match component {
                0 if rng.u8(..20) == 0 => highlight,
                0 => level + rng.u32(..top / 8),
                _ => top / 2 + rng.u32(..top / 50),
            });
            (picture, Timestamp::new(time, Fraction::new(1, 1000).unwrap()))
        };
        let frames: Vec<_> = (0..16).map(&mut next).collect();
        let output_pictures: Vec<_> =
            frames.iter().map(|(picture, time)| whole(picture, *time)).collect();
        check_agreement(seed, &params, &output_pictures);
    }
}

#[test]
fn debanding_agrees() {
    for seed in 4000..4040 {
        let rng = &mut Rng::with_seed(seed);
        let mut params = any_params(rng, Color::BT709, Color::BT709);
        params.look.deband = true;

        // Bands from black or up to white, with specks that end a spiral.
        let top = params.source.pixel.max_value();
        let width = rng.usize(3..60);
        let from_white = rng.bool();
        let picture = Picture::new(params.source, |component, x, y| {
            let level =
                ((x + component * y) / width) as u32 + if rng.u8(..50) == 0 { 20 } else { 0 };
            if from_white { top - level } else { level }
        });
        check_agreement(seed, &params, &[whole(&picture, any_time(rng))]);
    }
}

#[test]
fn deinterlacing_and_field_matching_agree() {
    for seed in 5000..5060 {
        let rng = &mut Rng::with_seed(seed);
        let format = any_format(rng, Color::BT709);
        // Faint noise leaves fields that fit each other, and the rest leaves none.
        let faint = rng.bool().then(|| 12 << (format.pixel.depth - 8));
        let mut frame = |_| match faint {
            Some(range) => Picture::new(format, |_, _, _| rng.u32(..range)),
            None => any_picture(rng, format),
        };
        let frames: Vec<_> = (0..[1, 2, 3, 6, 11][seed as usize % 5]).map(&mut frame).collect();

        let each_field = FieldRule::Deinterlace(Deinterlace::Field);
        let rule = pick(rng, &[each_field, detelecine(), FieldRule::WhereCombed]);
        let output_pictures = sequence(rule, pick(rng, FieldOrder::ALL), &frames);
        check_agreement(seed, &RenderParams::plain(format, format), &output_pictures);
    }
}

#[test]
fn a_change_of_packing_alone_keeps_every_sample() {
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let source = any_format(rng, Color::HDR10);
        let pixel =
            PixelFormat { packing: any_format(rng, Color::HDR10).pixel.packing, ..source.pixel };
        let picture = any_picture(rng, source);

        for route in Route::all() {
            let result = route.run(
                &RenderParams::plain(source, PictureFormat { pixel, ..source }),
                &picture,
                Timestamp::ZERO,
            );
            assert!(result.samples() == picture.samples(), "seed {seed}, {route:?}");
        }
    }
}
