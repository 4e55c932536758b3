//! The driver of `across.wgsl`.

use super::GpuError;
use super::builder::{Builder, Step};
use super::down::Filtered;
use super::kernels::Kernel;
use super::weights::{Filter, FilterPair, Filters};
use crate::Recipe;
use crate::recipe::ColorStep;
use glam::Mat4;

/// `Parameters` in `across.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Parameters {
    luma: Filter,
    chroma: Filter,
    matrix: [f32; 16],
    luma_rows: u32,
    chroma_rows: u32,
    luma_pitch: u32,
    chroma_pitch: u32,
    chroma_step: u32,
    table_side: u32,
    table_limit: f32,
}

/// The step, and the Y', Cb and Cr that it makes, in the target's sample values.
pub fn prepare(
    builder: &Builder,
    recipe: &Recipe,
    filters: &Filters,
    nodes: &wgpu::Buffer,
    inputs: &[Filtered],
) -> Result<(Step, [wgpu::Buffer; 3]), GpuError> {
    let (luma, chroma) = (filters.luma, filters.chroma);
    let (matrix, table_side, table_limit) = match &recipe.color {
        ColorStep::Table(tables) => {
            (Mat4::from(tables.to_coordinates), tables.side as u32, tables.limit())
        }
        &ColorStep::Levels { gain, offset } => {
            (Mat4::from_translation(offset) * Mat4::from_scale(gain), 0, 0.0)
        }
    };
    let parameters = Parameters {
        luma: luma.across,
        chroma: chroma.across,
        matrix: matrix.to_cols_array(),
        luma_rows: luma.down.outputs,
        chroma_rows: chroma.down.outputs,
        luma_pitch: inputs[0].pitch,
        chroma_pitch: inputs[1].pitch,
        chroma_step: if recipe.scaled_pixel().is_interleaved() { 2 } else { 1 },
        table_side,
        table_limit,
    };

    let output =
        |pair: FilterPair| builder.floats("a scaled plane", pair.across.outputs, pair.down.outputs);
    let outputs = [output(luma)?, output(chroma)?, output(chroma)?];
    let [luma_in, blue_in, red_in] = [0, 1, inputs.len() - 1].map(|plane| &inputs[plane].buffer);

    let buffers =
        [&filters.buffer, nodes, luma_in, blue_in, red_in, &outputs[0], &outputs[1], &outputs[2]];
    let larger = if recipe.skips_luma() { chroma } else { luma };
    let size = [larger.across.outputs, larger.down.outputs];
    Ok((builder.step(Kernel::Across).with(parameters, &buffers, size)?, outputs))
}
