//! Frames in memory, and one way to run each route on them. The benchmark uses it too.

#![allow(dead_code, reason = "each test program uses its own part")]

use fearless_simd::Level;
use framestay_core::color::Color;
use framestay_core::fields::{Arrival, Cadence, FieldOrder, FieldRule, OutputPicture, Sequencer};
use framestay_core::layout::{FrameLayout, Plane, PlaneMut};
use framestay_core::pixel::{Chroma, PictureFormat, PixelFormat};
use framestay_core::render_params::RenderParams;
use framestay_core::size::Size;
use framestay_core::time::{Fraction, Timestamp};
use framestay_picture::{Stamp, cpu, gpu, read_sample, reference, write_sample};
use std::sync::LazyLock;
use std::time::{Duration, Instant};
use wgpu::BufferUsages as Usage;

pub fn format(width: u32, height: u32, chroma: Chroma, depth: u8, color: Color) -> PictureFormat {
    PictureFormat {
        size: Size::new(width, height),
        pixel: PixelFormat::planar(chroma, depth),
        color,
    }
}

pub fn whole(picture: &Picture, time: Timestamp) -> OutputPicture<&Picture> {
    OutputPicture::whole(picture, time, Timestamp::ZERO)
}

/// What a sequencer makes of interlaced frames that come 30 a second.
pub fn sequence(
    rule: FieldRule,
    order: FieldOrder,
    frames: &[Picture],
) -> Vec<OutputPicture<&Picture>> {
    let mut sequencer = Sequencer::new(rule, None);
    let mut output_pictures = Vec::new();
    for (number, frame) in (0..).zip(frames) {
        let [time, duration] =
            [4 * number, 4].map(|ticks| Timestamp::new(ticks, Fraction::new(1, 120).unwrap()));
        output_pictures.extend(
            sequencer
                .push(frame, Arrival { format: frame.format, fields: Some(order), time, duration }),
        );
    }
    [output_pictures, sequencer.finish()].concat()
}

pub fn detelecine() -> FieldRule {
    FieldRule::Detelecine(Cadence::new(Fraction::new(30, 1), None, Timestamp::ZERO))
}

/// The peak signal-to-noise ratio of two runs of 8-bit samples, in decibels.
pub fn psnr(first: &[u32], second: &[u32]) -> f64 {
    assert_eq!(first.len(), second.len());
    let squares: u64 =
        first.iter().zip(second).map(|(a, b)| u64::from(a.abs_diff(*b).pow(2))).sum();
    10.0 * (255.0 * 255.0 * first.len() as f64 / squares as f64).log10()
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
            write_sample(&mut planes, format.pixel, component, [x, y], value(component, x, y));
        }
        picture
    }

    pub fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words)
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.words)
    }

    pub fn planes(&self) -> Vec<Plane<'_>> {
        self.layout.view(self.bytes())
    }

    pub fn planes_mut(&mut self) -> Vec<PlaneMut<'_>> {
        self.layout.view_mut(bytemuck::cast_slice_mut(&mut self.words))
    }

    pub fn at(&self, component: usize, x: usize, y: usize) -> u32 {
        read_sample(&self.planes(), self.format.pixel, component, x, y)
    }

    pub fn luma(&self) -> Vec<u32> {
        self.samples()[..self.format.size.area() as usize].to_vec()
    }

    /// Luma, then Cb, then Cr.
    pub fn samples(&self) -> Vec<u32> {
        let planes = self.planes();
        positions(self.format)
            .map(|(component, x, y)| read_sample(&planes, self.format.pixel, component, x, y))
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
    /// The CPU route at each vector width that this machine has, and the GPU route unless
    /// `FRAMESTAY_TEST_CPU_ONLY` is set, as it is under an emulator.
    pub fn fast() -> Vec<Self> {
        let levels = [Level::new(), Level::baseline()].into_iter();
        #[cfg(target_arch = "x86_64")]
        let levels = levels.chain(Level::new().as_avx2().map(Level::Avx2));
        #[cfg(target_arch = "aarch64")]
        assert!(Level::new().as_neon().is_some());
        let has_gpu = std::env::var_os("FRAMESTAY_TEST_CPU_ONLY").is_none();
        levels.map(Self::Cpu).chain(has_gpu.then_some(Self::Gpu)).collect()
    }

    pub fn all() -> Vec<Self> {
        [Self::fast(), vec![Self::Reference]].concat()
    }

    /// The picture that it makes of one progressive frame.
    pub fn run(self, params: &RenderParams, source: &Picture, time: Timestamp) -> Picture {
        self.play(params, &[whole(source, time)], 0).remove(0)
    }

    /// The pictures that it makes of `output_pictures`, of which the first `unshown` are only looked at.
    pub fn play(
        self,
        params: &RenderParams,
        output_pictures: &[OutputPicture<&Picture>],
        unshown: usize,
    ) -> Vec<Picture> {
        type Process = Box<dyn FnMut(&OutputPicture<&Picture>, Option<&mut Picture>)>;
        let mut process: Process = match self {
            Self::Reference => {
                let mut processor = reference::Processor::new(params);
                Box::new(move |output_picture, target| {
                    processor.run(
                        &output_picture.map(|frame| frame.planes()),
                        target.map(Picture::planes_mut).as_deref_mut(),
                    )
                })
            }
            Self::Cpu(level) => {
                let mut processor = cpu::Processor::with_level(params, level);
                Box::new(move |output_picture, target| {
                    processor.run(
                        &output_picture.map(|frame| frame.planes()),
                        target.map(Picture::planes_mut).as_deref_mut(),
                    )
                })
            }
            Self::Gpu => {
                let mut job = GpuJob::new(params);
                Box::new(move |output_picture, target| {
                    job.run(&[output_picture.map(|frame| upload(frame))], target.is_some());
                    if let Some(target) = target {
                        read(&job.target, target.bytes_mut());
                    }
                })
            }
        };

        let make = |(index, output_picture)| {
            let mut target = (index >= unshown).then(|| Picture::blank(params.target));
            process(output_picture, target.as_mut());
            target
        };
        output_pictures.iter().enumerate().filter_map(make).collect()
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

pub fn upload(picture: &Picture) -> wgpu::Buffer {
    let frame = buffer(picture.layout.bytes(), Usage::STORAGE | Usage::COPY_DST | Usage::COPY_SRC);
    GPU.queue.write_buffer(&frame, 0, bytemuck::cast_slice(&picture.words));
    frame
}

/// A processor, and a frame in GPU memory for its results.
pub struct GpuJob {
    processor: gpu::Processor,
    target: wgpu::Buffer,
}

impl GpuJob {
    pub fn new(params: &RenderParams) -> Self {
        let layout = FrameLayout::new(params.target.size, params.target.pixel);
        Self {
            processor: gpu::Processor::new(&GPU.kernels, params).unwrap(),
            target: buffer(layout.bytes(), Usage::STORAGE | Usage::COPY_SRC),
        }
    }

    /// Returns the time from the submission to the end of the work.
    pub fn run(
        &mut self,
        output_pictures: &[OutputPicture<wgpu::Buffer>],
        shown: bool,
    ) -> Duration {
        submit(|encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            for output_picture in output_pictures {
                self.processor
                    .record(&mut pass, output_picture, shown.then_some(&self.target))
                    .unwrap();
            }
        })
    }
}

pub fn stamp_on_gpu(stamp: &Stamp, picture: &Picture) -> Picture {
    let frame = upload(picture);
    let mut result = Picture::blank(picture.format);
    let overlay_pass = gpu::OverlayPass::new(&GPU.kernels, stamp).unwrap();
    submit(|encoder| {
        overlay_pass.record(&mut encoder.begin_compute_pass(&Default::default()), &frame)
    });
    read(&frame, result.bytes_mut());
    result
}

/// The first `len` bytes that a step makes of `input`.
pub fn rearrange_on_gpu(step: &gpu::TensorStep, input: &[u8], len: usize) -> Vec<u8> {
    let words: Vec<u32> = bytemuck::pod_collect_to_vec(input);
    let from = buffer(4 * words.len(), Usage::STORAGE | Usage::COPY_DST);
    GPU.queue.write_buffer(&from, 0, bytemuck::cast_slice(&words));

    let mut result = vec![0; len.next_multiple_of(4)];
    let to = buffer(result.len(), Usage::STORAGE | Usage::COPY_SRC);
    submit(|encoder| step.record(&mut encoder.begin_compute_pass(&Default::default()), &from, &to));
    read(&to, &mut result);
    result[..len].to_vec()
}

fn read(frame: &wgpu::Buffer, bytes: &mut [u8]) {
    let mapped = buffer(bytes.len(), Usage::MAP_READ | Usage::COPY_DST);
    let (done, mapping) = std::sync::mpsc::channel();
    submit(|encoder| {
        encoder.copy_buffer_to_buffer(frame, 0, &mapped, 0, None);
        encoder.map_buffer_on_submit(&mapped, wgpu::MapMode::Read, .., move |result| {
            done.send(result).unwrap()
        });
    });
    mapping.recv().unwrap().unwrap();
    bytes.copy_from_slice(&mapped.get_mapped_range(..).unwrap());
}

fn buffer(size: usize, usage: Usage) -> wgpu::Buffer {
    GPU.device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: size as u64,
        usage,
        mapped_at_creation: false,
    })
}

fn submit(record: impl FnOnce(&mut wgpu::CommandEncoder)) -> Duration {
    let mut encoder = GPU.device.create_command_encoder(&Default::default());
    record(&mut encoder);
    let commands = encoder.finish();
    let started = Instant::now();
    let submission_index = GPU.queue.submit([commands]);
    GPU.device
        .poll(wgpu::PollType::Wait { submission_index, timeout: Some(Duration::from_secs(120)) })
        .unwrap();
    started.elapsed()
}
