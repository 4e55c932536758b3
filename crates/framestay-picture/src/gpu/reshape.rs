//! The driver of `reshape.wgsl`.

use super::GpuError;
use super::builder::{Builder, Plane, Renewed, Step};
use super::kernels::Kernel;
use crate::reshape::{FlatReshaping, PQ_TABLES, Reshaper, Rows};
use framestay_core::color::reshaping::Reshaping;

/// `Parameters` in `reshape.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Parameters {
    planes: [Plane; 3],
    output: Plane,
    to_samples: Rows,
    chroma_step: [f32; 2],
    chroma_start: [f32; 2],
    gain: f32,
}

pub struct Reshape {
    step: Step,
    reshaping: Renewed<FlatReshaping>,
    result: wgpu::Buffer,
}

impl Reshape {
    pub fn new(builder: &Builder, reshaper: &Reshaper) -> Result<Self, GpuError> {
        let Reshaper { source, result: format, chroma_step, chroma_start, gain, to_samples } =
            *reshaper;
        let result = builder.buffer("a reshaped frame", format.layout().bytes() as u64)?;
        let tables = builder.table("the curves of PQ", &[PQ_TABLES.as_flattened()])?;

        let planes = Plane::of_components(source.size, source.pixel);
        let output = Plane::all(format.size, format.pixel)[0];
        let parameters = Parameters { planes, output, to_samples, chroma_step, chroma_start, gain };
        Ok(Self {
            step: builder.step(Kernel::Reshape).with(
                parameters,
                &[&tables, &result],
                output.words(),
            )?,
            reshaping: Renewed::new("a frame's reshaping"),
            result,
        })
    }

    /// Records the work on a `frame`, and returns the buffer that gets the result.
    pub fn record(
        &mut self,
        builder: &Builder,
        pass: &mut wgpu::ComputePass,
        frame: &wgpu::Buffer,
        reshaping: &Reshaping,
    ) -> Result<wgpu::Buffer, GpuError> {
        let numbers = self.reshaping.holding(builder, FlatReshaping::new(reshaping))?;
        self.step.record(pass, &[frame, numbers], &[]);
        Ok(self.result.clone())
    }
}
