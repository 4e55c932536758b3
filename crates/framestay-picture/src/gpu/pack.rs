//! The driver of `pack.wgsl`, with `subsample.wgsl` or `direct.wgsl` before it.

use super::GpuError;
use super::builder::{Builder, Plane, Step};
use super::kernels::Kernel;
use super::weights::{Filter, FilterPair, Filters};
use crate::render_tables::{ColorStep, Resampling};
use crate::{RenderTables, dither};

/// `Parameters` in `pack.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Parameters {
    plane: Plane,
    across: Filter,
    down: Filter,
    dither_spread: [u32; 2],
    corner: [u32; 2],
    extent: [u32; 2],
    first_eye: [u32; 2],
    gap: [u32; 2],
    black: u32,
    component: u32,
    input_pitch: u32,
    transposed: u32,
}

impl Parameters {
    fn new(
        render_tables: &RenderTables,
        index: usize,
        plane: Plane,
        pair: FilterPair,
        input_pitch: u32,
    ) -> Self {
        let spans = render_tables.bars.spans_of(index);
        Self {
            plane,
            across: pair.across,
            down: pair.down,
            dither_spread: dither::SPREAD,
            corner: spans.map(|span| span.start),
            extent: spans.map(|span| span.length),
            first_eye: spans.map(|span| span.first_eye),
            gap: spans.map(|span| span.gap),
            black: render_tables.bars.black[index],
            component: index as u32,
            input_pitch,
            transposed: render_tables.params.orientation.transpose.into(),
        }
    }
}

/// `Component` in `direct.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Component {
    plane: Plane,
    place: u32,
    scale: f32,
    gain: f32,
    offset: f32,
}

/// Up to so many taps for each pixel, filtering both ways at once costs less than the trips through memory.
const MOST_DIRECT_TAPS: u64 = 8;

/// The target's planes that are to be made.
fn planes(render_tables: &RenderTables) -> impl Iterator<Item = (usize, Plane)> {
    let target = render_tables.bars.frame;
    Plane::all(target.size, target.pixel)
        .into_iter()
        .enumerate()
        .skip(render_tables.skips_luma().into())
}

/// One dispatch for each of the target's planes.
pub fn prepare(
    builder: &Builder,
    render_tables: &RenderTables,
    filters: &Filters,
    inputs: &[wgpu::Buffer; 3],
) -> Result<Step, GpuError> {
    planes(render_tables).try_fold(builder.step(Kernel::Pack), |step, (index, plane)| {
        let pitch = if index == 0 { filters.luma } else { filters.chroma }.across.outputs;
        let parameters = Parameters::new(render_tables, index, plane, filters.subsample, pitch);
        let [first, second] =
            [index, index + plane.components as usize - 1].map(|index| &inputs[index]);
        step.with(
            parameters,
            &[&filters.buffer, &builder.kernels.noise, first, second],
            plane.words(),
        )
    })
}

/// One step that scales and packs in place of all others, if the render tables are simple enough for that.
pub fn prepare_direct(
    builder: &Builder,
    render_tables: &RenderTables,
    filters: &Filters,
) -> Result<Option<Step>, GpuError> {
    let taps =
        |pair: &Resampling| (pair.across.taps() * pair.down.taps()) as u64 * pair.output().area();
    let work = taps(&render_tables.luma) + 2 * taps(&render_tables.chroma);
    let is_simple = render_tables.polar.is_none()
        && work <= MOST_DIRECT_TAPS * render_tables.luma.output().area();
    let (ColorStep::Levels { gain, offset }, true) = (&render_tables.color, is_simple) else {
        return Ok(None);
    };

    let pixel = render_tables.scaled_pixel();
    let sources = Plane::all(render_tables.params.source.size, pixel);
    let components = [0, 1, 2].map(|component| Component {
        plane: sources[component.min(sources.len() - 1)],
        place: (component == sources.len()).into(),
        scale: render_tables.word_scale() * (1u32 << pixel.shift()) as f32,
        gain: gain[component],
        offset: offset[component],
    });
    let components = builder.table("the source's components", &[&components])?;

    let step =
        planes(render_tables).try_fold(builder.step(Kernel::Direct), |step, (index, plane)| {
            let parameters = Parameters::new(
                render_tables,
                index,
                plane,
                if index == 0 { filters.luma } else { filters.chroma },
                0,
            );
            step.with(
                parameters,
                &[&filters.buffer, &builder.kernels.noise, &components],
                plane.words(),
            )
        });
    step.map(Some)
}
