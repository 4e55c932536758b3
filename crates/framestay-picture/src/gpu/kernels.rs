//! A device's compiled kernels, and the constants that all processors share.

use super::GpuError;
use super::builder::upload;
use crate::dither;
use framestay_core::sphere;
use framestay_gpu::{KernelSource, checks_without_loop_guard};
use std::sync::{Arc, OnceLock};

/// A kernel can be handed any number below this.
const NUMBERS: u32 = 256;
/// Bytes from one of them to the next: the largest alignment that a device may ask of a binding.
const NUMBER_STRIDE: u32 = 256;

/// Declares the kernels, each with the files that make its source, and any text of another crate's after a `+`.
macro_rules! kernels {
    ($($kernel:ident = $($file:literal)+ $(+ $text:path)?,)+) => {
        #[derive(Clone, Copy, Debug)]
        pub(super) enum Kernel { $($kernel,)+ }

        const SOURCES: &[&[&str]] = &[$(&[$(include_str!($file),)+ $($text)?]),+];
    };
}

kernels! {
    Compare = "plane.wgsl" "compare.wgsl",
    Choose = "choose.wgsl",
    Fields = "plane.wgsl" "fields.wgsl",
    Reshape = "plane.wgsl" "reshape.wgsl",
    Reframe = "plane.wgsl" "reframe.wgsl" + sphere::WGSL,
    Measure = "plane.wgsl" "measure.wgsl",
    Smooth = "smooth.wgsl",
    Mix = "mix.wgsl",
    Deband = "plane.wgsl" "deband.wgsl",
    Polar = "plane.wgsl" "weights.wgsl" "polar.wgsl",
    Down = "plane.wgsl" "weights.wgsl" "down.wgsl",
    Across = "plane.wgsl" "weights.wgsl" "across.wgsl" "floats.wgsl",
    AcrossToWords = "plane.wgsl" "weights.wgsl" "across.wgsl" "words.wgsl",
    Pack = "plane.wgsl" "weights.wgsl" "pack.wgsl" "subsample.wgsl",
    Direct = "plane.wgsl" "weights.wgsl" "pack.wgsl" "direct.wgsl",
    Stamp = "plane.wgsl" "stamp.wgsl",
    ToTensor = "plane.wgsl" "tensor.wgsl" "to_tensor.wgsl",
    FromTensor = "plane.wgsl" "tensor.wgsl" "from_tensor.wgsl",
}

/// The kernels of one device, each compiled when it is first needed. They serve every processor.
#[derive(Clone)]
pub struct Kernels {
    pub(super) device: wgpu::Device,
    pipelines: Arc<[OnceLock<wgpu::ComputePipeline>; SOURCES.len()]>,
    numbers: wgpu::Buffer,
    pub(super) noise: wgpu::Buffer,
}

impl Kernels {
    /// Compiles the kernels that every processor needs, side by side.
    pub fn new(device: &wgpu::Device) -> Result<Self, GpuError> {
        let numbers: Vec<_> =
            (0..NUMBERS).map(|number| [number; NUMBER_STRIDE as usize / 4]).collect();
        let kernels = Self {
            device: device.clone(),
            pipelines: Arc::default(),
            numbers: upload(
                device,
                "numbers",
                &[numbers.as_flattened()],
                wgpu::BufferUsages::UNIFORM,
            )?,
            noise: upload(device, "dither", &[&dither::TILE], wgpu::BufferUsages::STORAGE)?,
        };

        std::thread::scope(|threads| {
            for kernel in [Kernel::Down, Kernel::Across, Kernel::Pack] {
                let kernels = &kernels;
                threads.spawn(move || kernels.pipeline(kernel));
            }
        });
        Ok(kernels)
    }

    pub(super) fn pipeline(&self, kernel: Kernel) -> &wgpu::ComputePipeline {
        self.pipelines[kernel as usize].get_or_init(|| {
            let label = format!("{kernel:?}");
            let text = SOURCES[kernel as usize].concat();
            let source = KernelSource::new(&label, &text);
            #[allow(unsafe_code, reason = "wgpu's guard against endless loops slows every tap")]
            // SAFETY: every loop in the kernels counts up to a bound that does not change within it.
            unsafe {
                source.compile_trusted(&self.device, checks_without_loop_guard())
            }
        })
    }

    /// A uniform that holds `number`. Binding the right one saves an upload for each frame.
    pub(super) fn number(&self, number: u32) -> wgpu::BindingResource<'_> {
        wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &self.numbers,
            offset: u64::from(number * NUMBER_STRIDE),
            size: wgpu::BufferSize::new(16),
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn shaders_translate_to_hlsl_and_msl() {
        let sources: Vec<_> = super::SOURCES.iter().map(|parts| parts.concat()).collect();
        framestay_shader_check::check_all("src", &sources, &[]);
    }
}
