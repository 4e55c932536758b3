//! The driver of `pack.wgsl`.

use super::weights::Filter;
use super::{Builder, Dispatch, GpuError};
use crate::dither;
use framestay_core::layout::PlaneLayout;
use framestay_core::time::Timestamp;

/// Words from one phase's seeds to the next: the largest alignment that a device may ask of a binding.
const SEED_STRIDE: usize = 64;

/// `Parameters` in `pack.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Parameters {
    across: Filter,
    down: Filter,
    offset: u32,
    pitch: u32,
    samples: u32,
    rows: u32,
    component: u32,
    components: u32,
    sample_bits: u32,
    shift: u32,
    top: f32,
    transposed: u32,
    dither_step: [u32; 2],
    dither_scale: f32,
    padding: [u32; 3],
}

/// One dispatch for each of the target's planes.
pub fn prepare(builder: &Builder, inputs: &[wgpu::Buffer; 3]) -> Result<Vec<Dispatch>, GpuError> {
    let treatment = builder.recipe.treatment;
    let pixel = treatment.target.pixel;

    let of_plane = |(index, plane): (usize, &PlaneLayout)| {
        let filters =
            if index == 0 { builder.filters.copy_luma } else { builder.filters.subsample };
        let components = if index > 0 && pixel.is_interleaved() { 2 } else { 1 };
        let parameters = Parameters {
            across: filters.across,
            down: filters.down,
            offset: (plane.offset / 4) as u32,
            pitch: (plane.pitch / 4) as u32,
            samples: (plane.row_bytes / pixel.sample_bytes()) as u32,
            rows: plane.rows as u32,
            component: index as u32,
            components: components as u32,
            sample_bits: pixel.sample_bytes() as u32 * 8,
            shift: pixel.shift(),
            top: pixel.max_value() as f32,
            transposed: treatment.orientation.transpose.into(),
            dither_step: [dither::STEP_X, dither::STEP_Y],
            dither_scale: dither::SCALE,
            padding: [0; 3],
        };

        let size = [plane.row_bytes.div_ceil(4) as u32, plane.rows as u32];
        builder.dispatch(
            &builder.kernels.pack,
            &parameters,
            &[&inputs[index], &inputs[index + components - 1]],
            size,
        )
    };
    builder.target.planes().iter().enumerate().map(of_plane).collect()
}

/// The dither seeds of every phase. A frame binds its own, so nothing is uploaded for it.
#[derive(Clone)]
pub struct Seeds(wgpu::Buffer);

impl Seeds {
    pub fn new(device: &wgpu::Device) -> Result<Self, GpuError> {
        let of_phase = |phase| {
            std::array::from_fn::<_, SEED_STRIDE, _>(|component| {
                dither::seed(phase, component as u32)
            })
        };
        let seeds: Vec<_> = (0..dither::PHASES).flat_map(of_phase).collect();
        super::constant(device, "dither seeds", &seeds, wgpu::BufferUsages::UNIFORM).map(Self)
    }

    pub fn at(&self, time: Timestamp) -> wgpu::BindingResource<'_> {
        wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &self.0,
            offset: u64::from(dither::phase(time)) * SEED_STRIDE as u64 * 4,
            size: wgpu::BufferSize::new(16),
        })
    }
}
