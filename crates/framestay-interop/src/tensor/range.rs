//! Finding a float that is far outside 0 to 1, or NaN, in a picture's tensor.
//!
//! Of several, the CPU and the kernel both give the one whose bits are the largest number.

use crate::Result;
use framestay_core::tensor::{Arrangement, DataType};
use framestay_gpu::{Commands, Gpu, KernelSource, bind_buffers, failed};
use half::{bf16, f16};
use rayon::prelude::*;
use std::ops::RangeInclusive;
use wgpu::BufferUsages as Usage;

/// Models and sharp filters overshoot black and white, but by less than this. A picture from -1 to 1 reaches further.
const ACCEPTED: RangeInclusive<f32> = -0.5..=1.5;

/// `@workgroup_size` in `range.wgsl`.
const WORKGROUP: [u32; 2] = [32, 8];

/// Searches on the CPU. `tensor` holds the arrangement's whole reach, and is aligned for its numbers.
pub fn find_outlier(tensor: &[u8], arrangement: &Arrangement) -> Option<f32> {
    match arrangement.data_type {
        DataType::F16 => search::<f16>(tensor, arrangement),
        DataType::Bf16 => search::<bf16>(tensor, arrangement),
        DataType::F32 => search::<f32>(tensor, arrangement),
        _ => None,
    }
}

fn search<N>(tensor: &[u8], arrangement: &Arrangement) -> Option<f32>
where
    N: bytemuck::Pod + Into<f32> + Sync,
{
    let numbers: &[N] = bytemuck::cast_slice(&tensor[..arrangement.bytes()]);
    let first = -arrangement.reach().start;
    let [to_channel, down, across] = arrangement.strides;

    let in_row = |y: isize| {
        let mut outlier = 0;
        for channel in 0..3 {
            let start = first + channel * to_channel + y * down;
            for x in 0..arrangement.size.width as isize {
                let value: f32 = numbers[(start + x * across) as usize].into();
                if !ACCEPTED.contains(&value) {
                    outlier = value.to_bits().max(outlier);
                }
            }
        }
        outlier
    };
    let rows = 0..arrangement.size.height as isize;
    rows.into_par_iter().map(in_row).max().and_then(as_outlier)
}

/// Zero is accepted, so its bits can stand for no outlier.
fn as_outlier(bits: u32) -> Option<f32> {
    (bits != 0).then(|| f32::from_bits(bits))
}

/// `Parameters` in `range.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Parameters {
    strides: [i32; 3],
    first: i32,
    size: [u32; 2],
    kind: u32,
    most_positive: u32,
    most_negative: u32,
}

/// Searches on a GPU, in tensors of one arrangement.
pub struct OutlierSearch {
    gpu: Gpu,
    pipeline: wgpu::ComputePipeline,
    groups: [u32; 2],
    parameters: wgpu::Buffer,
    outlier: wgpu::Buffer,
    readable: wgpu::Buffer,
}

impl OutlierSearch {
    /// `None` for whole numbers, which have no outliers. The arrangement must reach over fewer than 2^31 numbers.
    pub fn new(gpu: &Gpu, arrangement: &Arrangement) -> Result<Option<Self>> {
        let Arrangement { size, data_type, strides } = *arrangement;
        let kind = match data_type {
            DataType::F32 => 0,
            DataType::F16 => 1,
            DataType::Bf16 => 2,
            _ => return Ok(None),
        };
        let parameters = Parameters {
            strides: strides.map(|stride| stride as i32),
            first: -arrangement.reach().start as i32,
            size: [size.width, size.height],
            kind,
            most_positive: ACCEPTED.end().to_bits(),
            most_negative: ACCEPTED.start().abs().to_bits(),
        };

        let source = KernelSource::new("checking a tensor's range", include_str!("range.wgsl"));
        let pipeline = source.compile(gpu.device());
        let word = |usage| gpu.buffer("an outlier", size_of::<u32>(), usage | Usage::COPY_DST);
        Ok(Some(Self {
            gpu: gpu.clone(),
            pipeline,
            groups: [size.width.div_ceil(WORKGROUP[0]), size.height.div_ceil(WORKGROUP[1])],
            parameters: gpu.upload("a range", bytemuck::bytes_of(&parameters), Usage::UNIFORM)?,
            outlier: word(Usage::STORAGE | Usage::COPY_SRC)?,
            readable: word(Usage::MAP_READ)?,
        }))
    }

    /// Records the search of a buffer that holds the arrangement's whole reach.
    pub fn record(&self, commands: &mut Commands, tensor: &wgpu::Buffer) {
        let buffers = [&self.parameters, tensor, &self.outlier];
        let bindings = bind_buffers(self.gpu.device(), &self.pipeline, 0, &buffers);

        let mut pass = commands.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &bindings, &[]);
        pass.dispatch_workgroups(self.groups[0], self.groups[1], 1);
        drop(pass);

        commands.copy_buffer_to_buffer(&self.outlier, 0, &self.readable, 0, None);
        commands.clear_buffer(&self.outlier, 0, None);
    }

    /// What the last search found. Its submission must be over.
    pub fn outlier(&self) -> Result<Option<f32>> {
        self.gpu.map(&self.readable, wgpu::MapMode::Read)?;
        let mapped = self.readable.get_mapped_range(..);
        let bits = mapped.map(|bytes| bytemuck::pod_read_unaligned(&bytes));
        self.readable.unmap();
        Ok(bits.map(as_outlier).map_err(failed("reading the check of a tensor"))?)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn shaders_translate_to_hlsl_and_msl() {
        framestay_shader_check::check_all("src", &[include_str!("range.wgsl")], &[]);
    }
}
