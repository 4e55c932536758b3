//! The driver of `reframe.wgsl`.

use super::GpuError;
use super::builder::{Builder, Plane, Renewed, Step};
use super::kernels::Kernel;
use crate::reframe::Reframer;
use framestay_core::sphere::{Lattice, Ray};
use framestay_core::time::Timestamp;

/// `Parameters` in `reframe.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Parameters {
    inputs: [Plane; 2],
    outputs: [Plane; 2],
    gain: [f32; 2],
    offset: [f32; 2],
    black: [f32; 2],
    is_chroma: u32,
    kernel: f32,
    lattice: [[f32; 2]; 3],
}

/// `Ray` in `sphere.wgsl`.
type RayWords = [[f32; 4]; 3];

pub struct Reframe {
    step: Step,
    first_rays: Renewed<[RayWords; 2]>,
    result: wgpu::Buffer,
}

impl Reframe {
    pub fn new(builder: &Builder, reframer: &Reframer) -> Result<Self, GpuError> {
        let Reframer { source, result: format, kernel, gain, offset, black, .. } = *reframer;
        let result = builder.buffer("a view", format.layout().bytes() as u64)?;
        let sphere = builder.table("a projection", &[&reframer.reframing.sphere.table()])?;
        let [inputs, outputs] =
            [source, format].map(|format| Plane::of_components(format.size, format.pixel));

        let mut step = builder.step(Kernel::Reframe);
        for (components, lattice) in [[0, 0], [1, 2]].into_iter().zip(reframer.lattices) {
            let Lattice { corner, size, siting } = lattice;
            let parameters = Parameters {
                inputs: components.map(|component| inputs[component]),
                outputs: components.map(|component| outputs[component]),
                gain: components.map(|component| gain[component]),
                offset: components.map(|component| offset[component]),
                black: components.map(|component| black[component]),
                is_chroma: components[0] as u32,
                kernel: (kernel as u8).into(),
                lattice: [corner, size, siting].map(Into::into),
            };
            step = step.with(parameters, &[&sphere, &result], parameters.outputs[0].words())?;
        }
        Ok(Self { step, first_rays: Renewed::new("a view's rays"), result })
    }

    /// Records the work on a `frame` that is shown at `time`, and returns the buffer that gets the result.
    pub fn record(
        &mut self,
        builder: &Builder,
        pass: &mut wgpu::ComputePass,
        reframer: &Reframer,
        frame: &wgpu::Buffer,
        time: Timestamp,
    ) -> Result<wgpu::Buffer, GpuError> {
        let rays = reframer.first_rays(reframer.reframing.view_at(time)).map(Ray::to_words);
        self.step.record(pass, &[frame, self.first_rays.holding(builder, rays)?], &[]);
        Ok(self.result.clone())
    }
}
