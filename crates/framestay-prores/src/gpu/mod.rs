//! The encoder as compute kernels over storage buffers.
//!
//! | Kernel | A workgroup for each | Work |
//! |---|---|---|
//! | `measure` | component of a slice | transforms it, and counts its bytes at every qscale |
//! | `plan` | frame | chooses each slice's qscale and place, and writes the headers |
//! | `write` | component of a slice | transforms it again, and writes its codes to their place |
//!
//! Transforming twice costs less than keeping the coefficients would. No optional feature is needed.

mod setup;

use crate::Format;
use framestay_gpu::{KernelSource, bind_buffers, checks_without_loop_guard};

macro_rules! source {
    ($($file:literal)+) => { concat!($(include_str!($file)),+) };
}

/// The kernels in the order in which they run, each with its name and its source.
const SOURCES: [(&str, &str); 3] = [
    ("measure", source!("setup.wgsl" "cells.wgsl" "codes.wgsl" "measure.wgsl")),
    ("plan", source!("setup.wgsl" "plan.wgsl")),
    ("write", source!("setup.wgsl" "cells.wgsl" "codes.wgsl" "write.wgsl")),
];
const PLAN: usize = 1;

/// Why a device cannot encode a format.
#[derive(Debug, thiserror::Error)]
pub enum GpuError {
    /// A buffer would pass the device's limit.
    #[error("a frame takes {} MiB, and the adapter binds at most {}", bytes.div_ceil(1 << 20), limit >> 20)]
    TooLarge {
        /// The buffer's size.
        bytes: u64,
        /// The device's limit.
        limit: u64,
    },
    /// The tables could not be written.
    #[error("there is no GPU memory for the encoder's tables")]
    NoMemory,
}

/// The kernels of one device. They serve every format.
#[derive(Clone)]
pub struct Kernels {
    device: wgpu::Device,
    pipelines: [wgpu::ComputePipeline; SOURCES.len()],
}

impl Kernels {
    /// Their names, in the order in which they run.
    pub const NAMES: [&str; SOURCES.len()] = [SOURCES[0].0, SOURCES[1].0, SOURCES[2].0];

    /// Compiles them side by side. One that does not compile is an error of the device when it is used.
    pub fn new(device: &wgpu::Device) -> Self {
        let pipelines = std::thread::scope(|threads| {
            let compiling =
                SOURCES.map(|(name, wgsl)| threads.spawn(move || compile(device, name, wgsl)));
            compiling.map(|one| one.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        Self { device: device.clone(), pipelines }
    }

    fn bind(&self, kernel: usize, group: u32, buffers: &[&wgpu::Buffer]) -> wgpu::BindGroup {
        bind_buffers(&self.device, &self.pipelines[kernel], group, buffers)
    }
}

/// Compiles one of the encoder's kernels, or of the decoder's. Every access to an array keeps wgpu's check.
pub(crate) fn compile(device: &wgpu::Device, name: &str, wgsl: &str) -> wgpu::ComputePipeline {
    // Each kernel writes what it reads.
    let source = KernelSource { zeroes_workgroup_memory: false, ..KernelSource::new(name, wgsl) };
    #[allow(unsafe_code, reason = "wgpu's guard against endless loops slows every code")]
    // SAFETY: every loop in the kernels counts towards a bound that the host has set, or clears one bit of a word each time.
    unsafe {
        source.compile_trusted(device, checks_without_loop_guard())
    }
}

/// The buffers of one frame.
pub struct Task<'a> {
    /// The picture's planes, in our own `FrameLayout`.
    pub picture: &'a wgpu::Buffer,
    /// The picture's transparency, if the format has that.
    pub alpha: Option<&'a wgpu::Buffer>,
    /// Room for [`Format::capacity`] bytes, which the frame is written to the start of.
    pub coded: &'a wgpu::Buffer,
}

/// Encodes the frames of one format.
pub struct Encoder {
    kernels: Kernels,
    /// Slices across and down, and their components.
    workgroups: [u32; 3],
    /// For each frame of a batch, each kernel's bindings of the tables and the slices' statistics.
    bindings: Vec<[wgpu::BindGroup; SOURCES.len()]>,
}

impl Encoder {
    /// Uploads the format's tables, and makes room for `batch` frames to be in work at once.
    pub fn new(kernels: &Kernels, format: &Format, batch: usize) -> Result<Self, GpuError> {
        let device = &kernels.device;
        let [across, down] = format.slices();
        let limit = device.limits().max_storage_buffer_binding_size;
        let bytes = format.layout().bytes().max(format.capacity()) as u64;
        if bytes > limit {
            return Err(GpuError::TooLarge { bytes, limit });
        }

        let buffer = |label, size, mapped_at_creation| {
            let label = Some(label);
            let usage = wgpu::BufferUsages::STORAGE;
            device.create_buffer(&wgpu::BufferDescriptor { label, size, usage, mapped_at_creation })
        };
        let words = setup::words(format);
        let setup = buffer("the encoder's tables", size_of_val(&words[..]) as u64, true);
        let mapped = setup.get_mapped_range_mut(..);
        mapped.map_err(|_| GpuError::NoMemory)?.copy_from_slice(bytemuck::cast_slice(&words));
        setup.unmap();

        let bindings = (0..batch.max(1)).map(|_| {
            let slice_stats =
                buffer("slices", u64::from(across * down) * setup::SLICE_STATS_BYTES, false);
            std::array::from_fn(|kernel| kernels.bind(kernel, 0, &[&setup, &slice_stats]))
        });
        Ok(Self {
            kernels: kernels.clone(),
            workgroups: [across, down, 3 + u32::from(format.alpha)],
            bindings: bindings.collect(),
        })
    }

    /// Records the work on `tasks`. Each kernel takes a whole batch, whose frames need not wait for each other.
    pub fn record(&self, pass: &mut wgpu::ComputePass, tasks: &[Task]) {
        for batch in tasks.chunks(self.bindings.len()) {
            for kernel in 0..SOURCES.len() {
                self.record_kernel(pass, kernel, batch);
            }
        }
    }

    /// Records only the kernel with this place among [`Kernels::NAMES`], for one batch, so that it can be timed.
    pub fn record_kernel(&self, pass: &mut wgpu::ComputePass, kernel: usize, batch: &[Task]) {
        pass.set_pipeline(&self.kernels.pipelines[kernel]);
        for (task, bindings) in batch.iter().zip(&self.bindings) {
            let all = [task.picture, task.alpha.unwrap_or(task.picture), task.coded];
            let (buffers, [x, y, z]) =
                if kernel == PLAN { (&all[2..], [1; 3]) } else { (&all[..], self.workgroups) };
            pass.set_bind_group(0, &bindings[kernel], &[]);
            pass.set_bind_group(1, &self.kernels.bind(kernel, 1, buffers), &[]);
            pass.dispatch_workgroups(x, y, z);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn shaders_translate_to_hlsl_and_msl() {
        framestay_shader_check::check_all("src/gpu", &super::SOURCES.map(|(_, wgsl)| wgsl), &[]);
    }
}
