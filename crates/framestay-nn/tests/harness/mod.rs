//! Model frames in memory, and one way to run each engine on them. The benchmark uses it too.

#![allow(dead_code, reason = "each test program uses its own part")]

use framestay_core::color::Color;
use framestay_core::layout::FrameLayout;
use framestay_core::models;
use framestay_core::pixel::{Chroma, PictureFormat, PixelFormat};
use framestay_core::pool::CancelScope;
use framestay_core::settings::Bridge;
use framestay_core::size::Size;
use framestay_gpu::{Card, Direction, Gpu, GpuPixels, GpuPool, Scope, survey};
use framestay_nn::runtime::OnHost;
use framestay_nn::{Device, Executor, Inference, Model, Result, Sources};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

/// The best adapter, which is lavapipe where there is no GPU.
pub static CARD: LazyLock<Card> = LazyLock::new(|| {
    let cards = survey(Scope { cuda: true, kernels: true });
    cards
        .into_iter()
        .find(|card| card.facts.kernels.is_ok())
        .expect("a GPU, or lavapipe, is installed")
});
pub static GPU: LazyLock<Gpu> = LazyLock::new(|| CARD.shared().unwrap());
pub static DEVICE: LazyLock<Device> = LazyLock::new(|| Device::new(&GPU));

pub fn fixture_path(name: &str) -> PathBuf {
    // Relative to the crate, where cargo runs the tests, so that they can be taken to another machine.
    Path::new("tests/models").join(format!("{name}.onnx"))
}

pub fn fixture(name: &str) -> models::Model {
    models::Model::file(fixture_path(name))
}

pub fn inference(choice: &models::Model, width: u32, height: u32) -> Inference {
    let model = Model::open(choice, false).unwrap_or_else(|error| panic!("{choice:?}: {error}"));
    inference_of(model, Size::new(width, height))
}

pub fn inference_of(model: Model, size: Size) -> Inference {
    let model = Arc::new(model);
    let pixel = PixelFormat::planar(Chroma::Yuv444, 16);
    Inference { model, from: PictureFormat { size, pixel, color: Color::BT709 }, tile: None }
}

#[derive(Clone)]
pub struct ModelFrame {
    pub format: PictureFormat,
    bytes: Vec<u8>,
}

impl ModelFrame {
    fn layout(&self) -> FrameLayout {
        FrameLayout::new(self.format.size, self.format.pixel)
    }

    /// With `level(plane, x, y)` at each sample, in 8-bit codes.
    pub fn new(format: PictureFormat, mut level: impl FnMut(usize, usize, usize) -> f64) -> Self {
        let layout = FrameLayout::new(format.size, format.pixel);
        let mut bytes = vec![0; layout.bytes()];
        for (index, mut plane) in layout.view_mut(&mut bytes).into_iter().enumerate() {
            for (y, row) in plane.rows().enumerate() {
                for (x, sample) in row.as_chunks_mut().0.iter_mut().enumerate() {
                    *sample = ((level(index, x, y) * 256.0).round() as u16).to_le_bytes();
                }
            }
        }
        Self { format, bytes }
    }

    /// Waves, hard edges and a little noise, growing brighter to the right so that no part has the mean of the whole.
    pub fn scene(format: PictureFormat) -> Self {
        Self::moved_scene(format, 0)
    }

    /// The same, so many `pixels` further left.
    pub fn moved_scene(format: PictureFormat, pixels: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(7);
        Self::new(format, |plane, x, y| {
            let x = x + pixels;
            let wave = (x as f64 * 0.31 + plane as f64).sin()
                * (y as f64 * 0.17 + (x * y) as f64 * 0.002).cos();
            let edge = ((x / 13 + y / 9) % 2) as f64;
            let across = x as f64 / f64::from(format.size.width);
            match plane {
                0 => 55.0 + 80.0 * across + 25.0 * wave + 40.0 * edge + 5.0 * random.f64(),
                _ => 122.0 + 12.0 * wave + 10.0 * edge,
            }
        })
    }

    /// The samples of the first so many planes, in 8-bit codes.
    pub fn levels(&self, planes: usize) -> Vec<f64> {
        let rows =
            self.layout().view(&self.bytes).into_iter().take(planes).flat_map(|plane| plane.rows());
        rows.flat_map(|row| row.as_chunks().0)
            .map(|&sample| f64::from(u16::from_le_bytes(sample)) / 256.0)
            .collect()
    }

    pub fn upload(&self) -> GpuPixels {
        let job = CancelScope::default();
        let pool = GpuPool::new(&GPU, Bridge::Copy, Direction::In, self.layout(), 1, &job);
        let pixels = pool.unwrap().take().unwrap();
        pixels.write(&self.layout().view(&self.bytes)).unwrap();
        pixels
    }

    /// What `run` makes of it on the GPU.
    pub fn on_gpu(
        &self,
        inference: &Inference,
        run: impl FnOnce(&GpuPixels, &GpuPixels) -> Result<()>,
    ) -> Self {
        let mut result = Self::new(inference.to(), |_, _, _| 0.0);
        let mut target = result.upload();
        run(&mut self.upload(), &mut target).unwrap();
        target.read(&mut result.bytes).unwrap();
        result
    }

    /// The executor's result, and the number of its tiles.
    pub fn by_executor(&self, device: &Device, inference: &Inference) -> (Self, usize) {
        let mut executor = Executor::new(device, inference).unwrap();
        (
            self.on_gpu(inference, |source, target| {
                executor.run(&Sources::of(source), target, &|| false)
            }),
            executor.tiles(),
        )
    }

    pub fn by_runtime(&self, inference: &Inference) -> Self {
        self.by_runtime_towards(self, 0.0, inference)
    }

    /// What ONNX Runtime makes at a `phase` on the way to a `later` frame.
    pub fn by_runtime_towards(&self, later: &Self, phase: f32, inference: &Inference) -> Self {
        let mut made = Self::new(inference.to(), |_, _, _| 0.0);
        let [picture, later] = [self, later].map(|frame| frame.layout().view(&frame.bytes));
        let sources = Sources { picture: &picture[..], later: &later[..], phase };
        let mut target = made.layout().view_mut(&mut made.bytes);
        OnHost::new(inference, false).unwrap().run(&sources, &mut target, &|| false).unwrap();
        made
    }
}

/// The peak signal-to-noise ratio of the planes that the pass writes, in decibels.
pub fn psnr(inference: &Inference, first: &ModelFrame, second: &ModelFrame) -> f64 {
    let planes = if inference.model.input == models::ModelInput::Luma { 1 } else { 3 };
    psnr_of_planes(planes, first, second)
}

pub fn psnr_of_planes(planes: usize, first: &ModelFrame, second: &ModelFrame) -> f64 {
    let first = first.levels(planes);
    let second = second.levels(planes);
    let squares: f64 = first.iter().zip(&second).map(|(a, b)| (a - b).powi(2)).sum();
    10.0 * (219.0 * 219.0 * first.len() as f64 / squares).log10()
}
