//! What the kernels' drivers make their buffers and dispatches with.
//!
//! Bind group 0 holds what is the same for every frame: a dispatch's parameters, and then its buffers.
//! Group 1 holds a frame's own buffers, and then its numbers.

use super::kernels::Kernel;
use super::{GpuError, Kernels};
use framestay_core::layout::FrameLayout;
use framestay_core::pixel::PixelFormat;
use framestay_core::size::Size;

/// Every kernel's `@workgroup_size`.
const WORKGROUP: [u32; 2] = [32, 8];

/// `Plane` in `plane.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Plane {
    offset: u32,
    pitch: u32,
    pub samples: u32,
    pub rows: u32,
    bits: u32,
    shift: u32,
    pub components: u32,
    top: u32,
}

impl Plane {
    /// The planes of a frame.
    pub fn all(size: Size, pixel: PixelFormat) -> Vec<Self> {
        let describe = |(index, plane): (usize, &framestay_core::layout::PlaneLayout)| Self {
            offset: (plane.offset / 4) as u32,
            pitch: (plane.pitch / 4) as u32,
            samples: (plane.row_bytes / pixel.sample_bytes()) as u32,
            rows: plane.rows as u32,
            bits: pixel.sample_bytes() as u32 * 8,
            shift: pixel.shift(),
            components: if index > 0 && pixel.is_interleaved() { 2 } else { 1 },
            top: pixel.max_value(),
        };
        FrameLayout::new(size, pixel).planes().iter().enumerate().map(describe).collect()
    }

    /// The planes that hold a frame's Y', Cb and Cr. The last two may be the same.
    pub fn of_components(size: Size, pixel: PixelFormat) -> [Self; 3] {
        let planes = Self::all(size, pixel);
        [0, 1, planes.len() - 1].map(|index| planes[index])
    }

    /// One invocation for each word.
    pub fn words(self) -> [u32; 2] {
        [(self.samples * self.bits).div_ceil(32), self.rows]
    }
}

pub struct Builder {
    pub kernels: Kernels,
}

impl Builder {
    pub fn new(kernels: &Kernels) -> Self {
        Self { kernels: kernels.clone() }
    }

    pub fn check_size(&self, what: &'static str, bytes: u64) -> Result<(), GpuError> {
        let limits = self.kernels.device.limits();
        let limit = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        if bytes > limit { Err(GpuError::TooLarge { what, bytes, limit }) } else { Ok(()) }
    }

    /// A buffer of zeros.
    pub fn buffer(&self, what: &'static str, size: u64) -> Result<wgpu::Buffer, GpuError> {
        self.check_size(what, size)?;
        Ok(self.kernels.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(what),
            size,
            usage: wgpu::BufferUsages::STORAGE,
            mapped_at_creation: false,
        }))
    }

    pub fn floats(
        &self,
        what: &'static str,
        width: u32,
        height: u32,
    ) -> Result<wgpu::Buffer, GpuError> {
        self.buffer(what, u64::from(width) * u64::from(height) * 4)
    }

    /// A buffer that holds `parts`, one after another.
    pub fn table<T: bytemuck::Pod>(
        &self,
        what: &'static str,
        parts: &[&[T]],
    ) -> Result<wgpu::Buffer, GpuError> {
        upload(&self.kernels.device, what, parts, wgpu::BufferUsages::STORAGE)
    }

    /// A step with no dispatch yet.
    pub fn step(&self, kernel: Kernel) -> Step {
        let pipeline = self.kernels.pipeline(kernel).clone();
        Step { kernels: self.kernels.clone(), pipeline, dispatches: Vec::new() }
    }
}

/// Numbers that come with each frame. They get a new buffer when they change, as the frames of one submission cannot
/// take turns with one.
pub struct Renewed<T> {
    what: &'static str,
    last: Option<(T, wgpu::Buffer)>,
}

impl<T: bytemuck::Pod + PartialEq> Renewed<T> {
    pub fn new(what: &'static str) -> Self {
        Self { what, last: None }
    }

    /// A buffer that holds `numbers`.
    pub fn holding(&mut self, builder: &Builder, numbers: T) -> Result<&wgpu::Buffer, GpuError> {
        let buffer = match self.last.take() {
            Some((last, buffer)) if last == numbers => buffer,
            _ => builder.table(self.what, &[&[numbers]])?,
        };
        Ok(&self.last.insert((numbers, buffer)).1)
    }
}

/// wgpu's own helper for this panics when memory has run out.
pub fn upload<T: bytemuck::Pod>(
    device: &wgpu::Device,
    what: &'static str,
    parts: &[&[T]],
    usage: wgpu::BufferUsages,
) -> Result<wgpu::Buffer, GpuError> {
    let size = parts.iter().map(|&part| size_of_val(part) as u64).sum();
    let descriptor =
        wgpu::BufferDescriptor { label: Some(what), size, usage, mapped_at_creation: true };
    let buffer = device.create_buffer(&descriptor);

    let mut bytes = buffer.get_mapped_range_mut(..).map_err(|_| GpuError::NoMemory(what))?;
    let mut start = 0;
    for &part in parts {
        bytes.slice(start..start + size_of_val(part)).copy_from_slice(bytemuck::cast_slice(part));
        start += size_of_val(part);
    }
    drop(bytes);
    buffer.unmap();
    Ok(buffer)
}

/// One kernel's dispatches for a frame: usually one, or one for each plane.
pub struct Step {
    kernels: Kernels,
    pipeline: wgpu::ComputePipeline,
    dispatches: Vec<(wgpu::BindGroup, [u32; 2])>,
}

impl Step {
    /// Adds a dispatch of at least so many `invocations` across and down.
    pub fn with(
        mut self,
        parameters: impl bytemuck::Pod,
        buffers: &[&wgpu::Buffer],
        invocations: [u32; 2],
    ) -> Result<Self, GpuError> {
        // A uniform's size is rounded up to 16 bytes.
        let bytes = bytemuck::bytes_of(&parameters);
        let parts = [bytes, &[0; 16][..bytes.len().next_multiple_of(16) - bytes.len()]];
        let parameters =
            upload(&self.kernels.device, "kernel parameters", &parts, wgpu::BufferUsages::UNIFORM)?;

        let buffers = [&parameters].into_iter().chain(buffers.iter().copied());
        let bindings = self.bind(0, buffers.map(wgpu::Buffer::as_entire_binding));
        self.dispatches
            .push((bindings, [0, 1].map(|axis| invocations[axis].div_ceil(WORKGROUP[axis]))));
        Ok(self)
    }

    pub fn record(&self, pass: &mut wgpu::ComputePass, buffers: &[&wgpu::Buffer], numbers: &[u32]) {
        pass.set_pipeline(&self.pipeline);
        if buffers.len() + numbers.len() > 0 {
            let buffers = buffers.iter().map(|buffer| buffer.as_entire_binding());
            let numbers = numbers.iter().map(|&number| self.kernels.number(number));
            pass.set_bind_group(1, &self.bind(1, buffers.chain(numbers)), &[]);
        }
        for (bindings, [x, y]) in &self.dispatches {
            pass.set_bind_group(0, bindings, &[]);
            pass.dispatch_workgroups(*x, *y, 1);
        }
    }

    fn bind<'a>(
        &self,
        group: u32,
        resources: impl Iterator<Item = wgpu::BindingResource<'a>>,
    ) -> wgpu::BindGroup {
        let layout = self.pipeline.get_bind_group_layout(group);
        framestay_gpu::bind(&self.kernels.device, &layout, resources)
    }
}
