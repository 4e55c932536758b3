//! Frames in memory, and one way to run each route on them. The benchmark uses it too.

#![allow(dead_code, reason = "each test program uses its own part")]

use fearless_simd::Level;
use framestay_core::color::{Color, Nits};
use framestay_core::layout::{FrameLayout, Plane, PlaneMut};
use framestay_core::orientation::Orientation;
use framestay_core::pixel::{Chroma, PictureFormat, PixelFormat};
use framestay_core::size::Size;
use framestay_core::time::Timestamp;
use framestay_picture::{Recipe, Treatment, cpu, gpu, reference};
use std::sync::LazyLock;
use std::time::Duration;
use wgpu::BufferUsages as Usage;

pub fn format(width: u32, height: u32, chroma: Chroma, depth: u8, color: Color) -> PictureFormat {
    PictureFormat {
        size: Size::new(width, height),
        pixel: PixelFormat::planar(chroma, depth),
        color,
    }
}

pub fn upright(source: PictureFormat, target: PictureFormat) -> Treatment {
    Treatment { source, target, orientation: Orientation::UPRIGHT, peak: Nits::NOMINAL_PEAK }
}

/// A frame whose rows are padded with ones, which would show if a route read them.
pub struct Picture {
    pub format: PictureFormat,
    layout: FrameLayout,
    words: Vec<u16>,
}

impl Picture {
    pub fn blank(format: PictureFormat) -> Self {
        let layout = FrameLayout::new(format.size, format.pixel);
        Self { format, words: vec![u16::MAX; layout.bytes() / 2], layout }
    }

    /// A frame with `value(component, x, y)` at each sample.
    pub fn new(format: PictureFormat, mut value: impl FnMut(usize, usize, usize) -> u32) -> Self {
        let mut picture = Self::blank(format);
        let mut planes = picture.planes_mut();
        for (component, x, y) in positions(format) {
            reference::write_sample(
                &mut planes,
                format.pixel,
                component,
                [x, y],
                value(component, x, y),
            );
        }
        picture
    }

    pub fn planes(&self) -> Vec<Plane<'_>> {
        self.layout.view(bytemuck::cast_slice(&self.words))
    }

    pub fn planes_mut(&mut self) -> Vec<PlaneMut<'_>> {
        self.layout.view_mut(bytemuck::cast_slice_mut(&mut self.words))
    }

    pub fn at(&self, component: usize, x: usize, y: usize) -> u32 {
        reference::read_sample(&self.planes(), self.format.pixel, component, x, y)
    }

    /// Luma, then Cb, then Cr.
    pub fn samples(&self) -> Vec<u32> {
        let planes = self.planes();
        positions(self.format)
            .map(|(component, x, y)| {
                reference::read_sample(&planes, self.format.pixel, component, x, y)
            })
            .collect()
    }
}

fn positions(format: PictureFormat) -> impl Iterator<Item = (usize, usize, usize)> {
    let chroma = format.pixel.chroma_size(format.size);
    [format.size, chroma, chroma].into_iter().enumerate().flat_map(|(component, size)| {
        (0..size.height as usize)
            .flat_map(move |y| (0..size.width as usize).map(move |x| (component, x, y)))
    })
}

#[derive(Clone, Copy, Debug)]
pub enum Route {
    Reference,
    Cpu(Level),
    Gpu,
}

impl Route {
    /// The CPU route at each vector width that this machine has, and the GPU route.
    pub fn fast() -> Vec<Self> {
        let mut levels = vec![Level::new(), Level::baseline()];
        #[cfg(target_arch = "x86_64")]
        levels.extend(Level::new().as_avx2().map(Level::Avx2));
        levels.into_iter().map(Self::Cpu).chain([Self::Gpu]).collect()
    }

    pub fn all() -> Vec<Self> {
        [Self::fast(), vec![Self::Reference]].concat()
    }

    pub fn run(self, treatment: Treatment, source: &Picture, time: Timestamp) -> Picture {
        let mut target = Picture::blank(treatment.target);
        match self {
            Self::Reference => reference::run(
                &Recipe::new(treatment),
                &source.planes(),
                &mut target.planes_mut(),
                time,
            ),
            Self::Cpu(level) => cpu::Processor::with_level(treatment, level).run(
                &source.planes(),
                &mut target.planes_mut(),
                time,
            ),
            Self::Gpu => {
                let job = GpuJob::new(treatment, source);
                job.run(time, 1);
                job.read(&mut target);
            }
        }
        target
    }
}

pub struct Gpu {
    pub device: wgpu::Device,
    queue: wgpu::Queue,
    pub kernels: gpu::Kernels,
}

/// The best adapter, held to WebGPU's default limits. Without a GPU that is lavapipe.
pub static GPU: LazyLock<Gpu> = LazyLock::new(|| {
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..Default::default()
    };
    let adapter = pollster::block_on(instance.request_adapter(&options))
        .expect("a GPU or lavapipe is installed");
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    Gpu { kernels: gpu::Kernels::new(&device).unwrap(), device, queue }
});

/// A source frame in GPU memory, and a processor for it.
pub struct GpuJob {
    processor: gpu::Processor,
    source: wgpu::Buffer,
    target: wgpu::Buffer,
}

impl GpuJob {
    pub fn new(treatment: Treatment, picture: &Picture) -> Self {
        let source = buffer(picture.layout.bytes(), Usage::STORAGE | Usage::COPY_DST);
        GPU.queue.write_buffer(&source, 0, bytemuck::cast_slice(&picture.words));
        let layout = FrameLayout::new(treatment.target.size, treatment.target.pixel);
        Self {
            processor: gpu::Processor::new(&GPU.kernels, &Recipe::new(treatment)).unwrap(),
            source,
            target: buffer(layout.bytes(), Usage::STORAGE | Usage::COPY_SRC),
        }
    }

    pub fn run(&self, time: Timestamp, frames: u64) {
        submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            (0..frames)
                .for_each(|_| self.processor.record(&mut pass, &self.source, &self.target, time));
        });
    }

    fn read(&self, picture: &mut Picture) {
        let mapped = buffer(picture.layout.bytes(), Usage::MAP_READ | Usage::COPY_DST);
        let (done, mapping) = std::sync::mpsc::channel();
        submit(|encoder| {
            encoder.copy_buffer_to_buffer(&self.target, 0, &mapped, 0, None);
            encoder.map_buffer_on_submit(&mapped, wgpu::MapMode::Read, .., move |result| {
                done.send(result).unwrap()
            });
        });
        mapping.recv().unwrap().unwrap();
        bytemuck::cast_slice_mut(&mut picture.words)
            .copy_from_slice(&mapped.get_mapped_range(..).unwrap());
    }
}

fn buffer(size: usize, usage: Usage) -> wgpu::Buffer {
    GPU.device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: size as u64,
        usage,
        mapped_at_creation: false,
    })
}

fn submit(record: impl FnOnce(&mut wgpu::CommandEncoder)) {
    let mut encoder = GPU.device.create_command_encoder(&Default::default());
    record(&mut encoder);
    let submission_index = GPU.queue.submit([encoder.finish()]);
    GPU.device
        .poll(wgpu::PollType::Wait { submission_index, timeout: Some(Duration::from_secs(120)) })
        .unwrap();
}
