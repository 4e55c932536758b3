//! The drivers of `to_tensor.wgsl` and `from_tensor.wgsl`.

use super::builder::{Builder, Plane, Step};
use super::kernels::Kernel;
use super::{GpuError, Kernels};
use framestay_core::size::Size;
use framestay_core::tensor::{Arrangement, DataType, GREY_WEIGHTS, Layout, Packing, planes_for};

/// The invocations across that a tensor's words are folded into.
const WORDS_ACROSS: u32 = 4096;

/// `Parameters` in `tensor.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Parameters {
    plane: Plane,
    shape: [u32; 3],
    kind: u32,
    strides: [i32; 3],
    first: i32,
    bits: u32,
    channels_last: u32,
    words_across: u32,
    is_flipped: u32,
    grey_weights: [u32; 4],
    mean: [f32; 4],
    gain: [f32; 4],
}

impl Parameters {
    fn new(
        builder: &Builder,
        arrangement: &Arrangement,
        packing: &Packing,
    ) -> Result<Self, GpuError> {
        let Arrangement { size, data_type, strides } = *arrangement;
        builder.check_size("a tensor", arrangement.bytes() as u64)?;
        // The kernels count in 31 bits.
        if i32::try_from(arrangement.reach().len()).is_err() {
            let bytes = arrangement.bytes() as u64;
            let limit = i32::MAX as u64;
            return Err(GpuError::TooLarge { what: "a tensor", bytes, limit });
        }

        Ok(Self {
            plane: Plane::all(size, planes_for(data_type))[0],
            shape: packing.shape(size).map(|side| side as u32),
            kind: match data_type {
                DataType::U8 | DataType::U16 => 0,
                DataType::F16 => 1,
                DataType::Bf16 => 2,
                _ => 3,
            },
            strides: strides.map(|stride| stride as i32),
            first: -arrangement.reach().start as i32,
            bits: data_type.bytes() as u32 * 8,
            channels_last: (packing.layout == Layout::Hwc).into(),
            words_across: WORDS_ACROSS,
            is_flipped: packing.is_flipped.into(),
            grey_weights: padded(GREY_WEIGHTS),
            mean: padded(packing.mean),
            gain: padded(packing.std.map(f32::recip)),
        })
    }
}

fn padded<T: Default>([red, green, blue]: [T; 3]) -> [T; 4] {
    [red, green, blue, T::default()]
}

/// Rearranges one picture between a tensor and the planes that its numbers [are made of](planes_for).
pub struct TensorStep(Step);

impl TensorStep {
    /// From the planes to a dense tensor, whose buffer is padded to whole words.
    pub fn to_tensor(kernels: &Kernels, size: Size, packing: &Packing) -> Result<Self, GpuError> {
        let builder = Builder::new(kernels);
        let dense = packing.arrangement(size);
        let rows = (dense.bytes().div_ceil(4) as u32).div_ceil(WORDS_ACROSS);
        let parameters = Parameters::new(&builder, &dense, packing)?;
        builder.step(Kernel::ToTensor).with(parameters, &[], [WORDS_ACROSS, rows]).map(Self)
    }

    /// From a buffer that holds the arrangement's whole reach to the planes.
    pub fn from_tensor(kernels: &Kernels, arrangement: &Arrangement) -> Result<Self, GpuError> {
        let builder = Builder::new(kernels);
        let packing = Packing::plain(arrangement.data_type, Layout::Chw);
        let parameters = Parameters::new(&builder, arrangement, &packing)?;
        builder.step(Kernel::FromTensor).with(parameters, &[], parameters.plane.words()).map(Self)
    }

    /// Records the work on one picture.
    pub fn record(&self, pass: &mut wgpu::ComputePass, from: &wgpu::Buffer, to: &wgpu::Buffer) {
        self.0.record(pass, &[from, to], &[]);
    }
}
