//! The fast routes against the reference, on seeded formats, sizes and content.

mod harness;

use fastrand::Rng;
use framestay_core::color::{ChromaLocation, Color, Matrix, Nits, Range, Transfer};
use framestay_core::orientation::Orientation;
use framestay_core::pixel::{Chroma, Packing, PictureFormat, PixelFormat};
use framestay_core::size::Size;
use framestay_core::time::{Fraction, Timestamp};
use framestay_picture::Treatment;
use harness::{Picture, Route};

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
    let (kind, top) = (rng.u8(..3), format.pixel.max_value());
    Picture::new(format, |component, x, y| match kind {
        0 => rng.u32(..=top),
        1 => top * rng.u32(..2),
        _ => top * ((x + y + component) as u32 % 2),
    })
}

fn check_agreement(seeds: std::ops::Range<u64>, sources: &[Color], target: Color) {
    for seed in seeds {
        let rng = &mut Rng::with_seed(seed);
        let color = pick(rng, sources);
        let treatment = Treatment {
            source: any_format(rng, color),
            target: any_format(rng, target),
            orientation: Orientation {
                flip_x: rng.bool(),
                flip_y: rng.bool(),
                transpose: rng.bool(),
            },
            peak: Nits(pick(rng, &[400.0, 1000.0, 10_000.0])),
        };
        let source = any_picture(rng, treatment.source);
        let time = Timestamp::new(rng.i64(..1 << 40), Fraction::MICROSECOND);
        let expected = Route::Reference.run(treatment, &source, time).samples();

        for route in Route::fast() {
            let actual = route.run(treatment, &source, time).samples();
            let errors = || actual.iter().zip(&expected).map(|(a, b)| a.abs_diff(*b));
            // Floats summed in another order can round the other way, but only by one and rarely.
            let (worst, wrong) =
                (errors().max().unwrap(), errors().filter(|&error| error > 0).count());
            assert!(
                worst <= 1 && wrong <= 2 + expected.len() / 100,
                "seed {seed}, {route:?}: {wrong} off, by up to {worst}"
            );
        }
    }
}

#[test]
fn scaling_turning_and_levels_agree() {
    check_agreement(0..200, &[Color::BT709], Color::BT709);
}

#[test]
fn tone_mapping_and_other_changes_of_colour_agree() {
    let hlg = Color { transfer: Transfer::Hlg, ..Color::HDR10 };
    let bt601 = Color { matrix: Matrix::Smpte170M, ..Color::BT709 };
    check_agreement(1000..1040, &[Color::HDR10, hlg, bt601], Color::BT709);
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
                harness::upright(source, PictureFormat { pixel, ..source }),
                &picture,
                Timestamp::ZERO,
            );
            assert!(result.samples() == picture.samples(), "seed {seed}, {route:?}");
        }
    }
}
