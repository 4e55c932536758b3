//! The driver of `across.wgsl`.

use super::down::Filtered;
use super::weights::{Filter, FilterPair};
use super::{Builder, Dispatch, GpuError};
use crate::color_table::{LIMIT, Node, SIDE};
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
    padding: u32,
}

/// The dispatch, and the Y', Cb and Cr that it makes, in the target's sample values.
pub fn prepare(
    builder: &Builder,
    inputs: &[Filtered],
) -> Result<(Dispatch, [wgpu::Buffer; 3]), GpuError> {
    let (luma, chroma) = (builder.filters.luma, builder.filters.chroma);
    let (matrix, table_side, nodes) = match &builder.recipe.color {
        ColorStep::Table(table) => {
            (Mat4::from(table.to_coordinates), SIDE as u32, &table.nodes[..])
        }
        &ColorStep::Levels { gain, offset } => {
            (Mat4::from_translation(offset) * Mat4::from_scale(gain), 0, &[Node([0.0; 4])][..])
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
        chroma_step: if builder.recipe.treatment.source.pixel.is_interleaved() { 2 } else { 1 },
        table_side,
        table_limit: LIMIT,
        padding: 0,
    };

    let nodes =
        super::constant(builder.device, "the colour table", nodes, wgpu::BufferUsages::STORAGE)?;
    let output =
        |pair: FilterPair| builder.floats("a scaled plane", pair.across.outputs, pair.down.outputs);
    let outputs = [output(luma)?, output(chroma)?, output(chroma)?];
    let [luma_in, blue_in, red_in] = [0, 1, inputs.len() - 1].map(|plane| &inputs[plane].buffer);

    let buffers = [&nodes, luma_in, blue_in, red_in, &outputs[0], &outputs[1], &outputs[2]];
    let size = [luma.across.outputs, luma.down.outputs];
    Ok((builder.dispatch(&builder.kernels.across, &parameters, &buffers, size)?, outputs))
}
