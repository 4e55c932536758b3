//! The time that a frame takes on the CPU route and on the best GPU: `cargo bench -p framestay-picture`.

#[path = "../tests/harness/mod.rs"]
mod harness;

use criterion::Criterion;
use framestay_core::color::Color;
use framestay_core::pixel::Chroma::Yuv420;
use framestay_core::pixel::PictureFormat;
use framestay_core::time::Timestamp;
use framestay_picture::{Recipe, cpu};
use harness::{GpuJob, Picture, format, upright};
use std::time::Instant;

/// Slow waves with a little noise, which reach about as much of the colour table as a photograph.
fn scene(format: PictureFormat) -> Picture {
    let mut rng = fastrand::Rng::with_seed(0);
    Picture::new(format, |component, x, y| {
        let wave = (x as f32 / (90 + 40 * component) as f32).sin() * (y as f32 / 70.0).cos();
        let level = if component == 0 { 0.4 + 0.3 * wave } else { 0.5 + 0.04 * wave };
        ((level + 0.01 * rng.f32()) * format.pixel.max_value() as f32) as u32
    })
}

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    let target = format(1920, 1080, Yuv420, 8, Color::BT709);

    for (name, color) in [("4k-hdr-to-1080p-sdr", Color::HDR10), ("4k-to-1080p", Color::BT709)] {
        let source = scene(format(3840, 2160, Yuv420, 10, color));
        let treatment = upright(source.format, target);
        criterion.bench_function(&format!("tables/{name}"), |bencher| {
            bencher.iter(|| Recipe::new(treatment))
        });

        let (mut processor, mut result) = (cpu::Processor::new(treatment), Picture::blank(target));
        criterion.bench_function(&format!("cpu/{name}"), |bencher| {
            bencher.iter(|| {
                processor.run(&source.planes(), &mut result.planes_mut(), Timestamp::ZERO)
            });
        });

        let job = GpuJob::new(treatment, &source);
        criterion.bench_function(&format!("gpu/{name}"), |bencher| {
            bencher.iter_custom(|frames| {
                let start = Instant::now();
                job.run(Timestamp::ZERO, frames);
                start.elapsed()
            });
        });
    }
    criterion.final_summary();
}
