//! The driver of `down.wgsl`.

use super::weights::Filter;
use super::{Builder, Dispatch, GpuError};

/// `Parameters` in `down.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Parameters {
    down: Filter,
    offset: u32,
    pitch: u32,
    sample_bytes: u32,
    scale: f32,
    quads: u32,
    padding: [u32; 3],
}

/// A source plane after filtering downwards.
pub struct Filtered {
    pub buffer: wgpu::Buffer,
    /// Floats from one row to the next.
    pub pitch: u32,
}

/// One dispatch for each of the source's planes, and what it makes.
pub fn prepare(builder: &Builder) -> Result<(Vec<Dispatch>, Vec<Filtered>), GpuError> {
    let sample_bytes = builder.recipe.treatment.source.pixel.sample_bytes();
    let mut prepared = (Vec::new(), Vec::new());

    for (index, plane) in builder.source.planes().iter().enumerate() {
        let down = if index == 0 { builder.filters.luma.down } else { builder.filters.chroma.down };
        let quads = (plane.row_bytes / sample_bytes).div_ceil(4) as u32;
        let parameters = Parameters {
            down,
            offset: (plane.offset / 4) as u32,
            pitch: (plane.pitch / 4) as u32,
            sample_bytes: sample_bytes as u32,
            scale: builder.recipe.source_scale(),
            quads,
            padding: [0; 3],
        };

        let buffer = builder.floats("a plane filtered downwards", quads * 4, down.outputs)?;
        prepared.0.push(builder.dispatch(
            &builder.kernels.down,
            &parameters,
            &[&buffer],
            [quads, down.outputs],
        )?);
        prepared.1.push(Filtered { buffer, pitch: quads * 4 });
    }
    Ok(prepared)
}
