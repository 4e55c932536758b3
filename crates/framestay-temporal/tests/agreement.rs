//! The kernels against the CPU, in every kind of frame. What the filters do for a picture is tested on the program.

use framestay_core::color::Color;
use framestay_core::pixel::{Chroma, PictureFormat, PixelFormat};
use framestay_core::settings::Bridge;
use framestay_core::size::Size;
use framestay_gpu::{Direction, Gpu, GpuPixels, Result, Scope, survey};
use framestay_temporal::{EARLIER_MASKS, REACH, cpu, gpu};
use std::sync::LazyLock;

static DEVICE: LazyLock<(Gpu, gpu::Kernels)> = LazyLock::new(|| {
    let cards = survey(Scope { cuda: false, kernels: true });
    let gpu = cards.first().expect("the tests need an adapter, such as lavapipe").shared().unwrap();
    let kernels = gpu::Kernels::new(&gpu);
    (gpu, kernels)
});

fn formats() -> [PictureFormat; 5] {
    let format = |width, height, pixel| PictureFormat {
        size: Size::new(width, height),
        pixel,
        color: Color::BT709,
    };
    [
        format(96, 64, PixelFormat::planar(Chroma::Yuv420, 8).for_hardware()),
        format(70, 52, PixelFormat::planar(Chroma::Yuv420, 10).for_hardware()),
        format(83, 45, PixelFormat::planar(Chroma::Yuv422, 10)),
        format(41, 59, PixelFormat::planar(Chroma::Yuv444, 8)),
        format(2, 2, PixelFormat::planar(Chroma::Yuv420, 8)),
    ]
}

/// The frame of this `number` of waves that drift, with noise of this `height` in the steps of 8-bit video.
fn frame(format: PictureFormat, number: usize, height: f32) -> Vec<u8> {
    let pixel = format.pixel;
    let layout = format.layout();
    let mut random = fastrand::Rng::with_seed(number as u64);
    let mut bytes = vec![0; layout.bytes()];
    for plane in &mut layout.view_mut(&mut bytes) {
        for (y, row) in plane.rows().enumerate() {
            for (x, sample) in row.chunks_mut(pixel.sample_bytes()).enumerate() {
                let across = x as f32 + 1.5 * number as f32;
                let wave = (across / 5.0).sin() * (y as f32 / 4.0 + across / 23.0).cos();
                let value = 128.0 + 70.0 * wave + height * (random.f32() - 0.5);
                let stored = ((value * (1 << (pixel.depth - 8)) as f32) as u16) << pixel.shift();
                sample.copy_from_slice(&stored.to_le_bytes()[..sample.len()]);
            }
        }
    }
    bytes
}

/// Lets kernels work on a frame, and gives it back.
fn on_gpu(
    format: PictureFormat,
    mut bytes: Vec<u8>,
    record: impl FnOnce(&mut wgpu::ComputePass, &wgpu::Buffer) -> Result<()>,
) -> Vec<u8> {
    let gpu = &DEVICE.0;
    let layout = format.layout();
    let pixels = GpuPixels::single(gpu, Bridge::Copy, Direction::Out, &layout).unwrap();
    pixels.write(&layout.view(&bytes)).unwrap();
    let mut commands = gpu.encoder();
    record(&mut commands.begin_compute_pass(&Default::default()), pixels.buffer()).unwrap();
    gpu.submit(commands, &[&pixels]).unwrap();
    pixels.read(&mut bytes).unwrap();
    bytes
}

/// The root of the mean squared difference of two frames, in the steps of 8-bit video.
fn distance(format: PictureFormat, one: &[u8], other: &[u8]) -> f32 {
    let samples = |bytes: &[u8]| -> Vec<f32> {
        let rows = format.layout().view(bytes).into_iter().flat_map(|plane| plane.rows());
        let stored = rows.flat_map(|row| row.chunks(format.pixel.sample_bytes()));
        let unit = (1u32 << (u32::from(format.pixel.depth) - 8 + format.pixel.shift())) as f32;
        stored
            .map(|sample| {
                sample.iter().rfold(0.0, |sum, &byte| 256.0 * sum + f32::from(byte)) / unit
            })
            .collect()
    };
    let one = samples(one);
    let squares: f32 =
        one.iter().zip(samples(other)).map(|(one, other)| (one - other).powi(2)).sum();
    (squares / one.len() as f32).sqrt()
}

#[test]
fn both_denoisers_give_the_same_frames_and_fields() {
    for (format, has_fields) in formats().into_iter().zip([false, true, true, false, true]) {
        let layout = format.layout();
        let mut kernels = gpu::Denoiser::new(&DEVICE.1, format, has_fields, 1.0).unwrap();
        let mut host = cpu::Denoiser::new(format, has_fields, 1.0);
        let loaded = 2 * REACH + 3;
        for number in 0..loaded {
            let bytes = frame(format, number, 24.0);
            host.load(&layout.view(&bytes));
            on_gpu(format, bytes, |pass, buffer| kernels.load(pass, buffer));
        }

        for (number, window) in [(REACH + 2, 2..loaded), (loaded - 1, loaded - 2..loaded)] {
            let mut expected = vec![0; layout.bytes()];
            let made = on_gpu(format, expected.clone(), |pass, buffer| {
                kernels.make(pass, number, window.clone(), buffer)
            });
            host.make(number, window, &mut layout.view_mut(&mut expected));
            let apart = distance(format, &made, &expected);
            assert!(apart < 0.3, "{format:?}, frame {number}: {apart}");

            let clean = frame(format, number, 0.0);
            let share = distance(format, &made, &clean)
                / distance(format, &frame(format, number, 24.0), &clean);
            assert!(share < 0.7 || format.size.width < 8, "{format:?}, frame {number}: {share}");
        }
    }
}

#[test]
fn both_interpolators_give_the_same_frames_and_keep_the_ends() {
    for format in formats() {
        let layout = format.layout();
        let mut kernels = gpu::Interpolator::new(&DEVICE.1, format).unwrap();
        let mut host = cpu::Interpolator::new(format);
        let frames = [0, 3, 6].map(|number| frame(format, number, 2.0));
        for bytes in &frames {
            host.load(&layout.view(bytes));
            on_gpu(format, bytes.clone(), |pass, buffer| kernels.load(pass, buffer));
        }

        for (phase, end) in [(0.0, Some(1)), (0.33, None), (0.8, None), (1.0, Some(2))] {
            let mut expected = vec![0; layout.bytes()];
            let made = on_gpu(format, expected.clone(), |pass, buffer| {
                kernels.make(pass, phase, None, buffer)
            });
            host.make(phase, None, &mut layout.view_mut(&mut expected));
            let apart = distance(format, &made, &expected);
            assert!(apart < 0.3, "{format:?} at {phase}: {apart}");
            assert!(
                end.is_none_or(|end| layout.has_same_samples(&made, &frames[end])),
                "{format:?} at {phase}"
            );
        }
    }
}

#[test]
fn both_mattes_give_the_same_opacities_and_the_same_backgrounds() {
    let mask_format = PictureFormat::alpha(Size::new(24, 20));
    for format in formats() {
        let layout = format.layout();
        let mut kernels = gpu::Matte::new(&DEVICE.1, format, mask_format.size).unwrap();
        let mut host = cpu::Matte::new(format, mask_format.size);
        for number in 0..EARLIER_MASKS + 3 {
            let picture = frame(format, number / 4, 2.0);
            host.load(&layout.view(&picture));
            on_gpu(format, picture, |pass, buffer| kernels.load(pass, buffer));
            let mask = frame(mask_format, number, 60.0);
            let earlier = number.min(EARLIER_MASKS);
            host.fit(&mask_format.layout().view(&mask), earlier);
            on_gpu(mask_format, mask, |pass, buffer| kernels.fit(pass, buffer, earlier));
        }

        let alpha = PictureFormat::alpha(format.size);
        let mut expected = vec![0; alpha.layout().bytes()];
        let made =
            on_gpu(alpha, expected.clone(), |pass, buffer| kernels.write_alpha(pass, buffer));
        host.write_alpha(&mut alpha.layout().view_mut(&mut expected));
        assert!(distance(alpha, &made, &expected) < 0.5, "{format:?}");

        for has_background in [false, true] {
            if has_background {
                let background = frame(format, 9, 0.0);
                host.load_background(&layout.view(&background));
                on_gpu(format, background, |pass, buffer| kernels.load_background(pass, buffer));
            }
            let mut expected = vec![0; layout.bytes()];
            let made =
                on_gpu(format, expected.clone(), |pass, buffer| kernels.compose(pass, buffer));
            host.compose(&mut layout.view_mut(&mut expected));
            assert!(distance(format, &made, &expected) < 0.3, "{format:?}, {has_background}");
        }
    }
}
