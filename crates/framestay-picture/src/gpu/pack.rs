//! The driver of `pack.wgsl`, with `subsample.wgsl` or `direct.wgsl` before it.

use super::GpuError;
use super::builder::{Builder, Plane, Step};
use super::kernels::Kernel;
use super::weights::{Filter, FilterPair, Filters};
use crate::recipe::{ColorStep, Resampling};
use crate::{Recipe, dither};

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
    black: u32,
    component: u32,
    input_pitch: u32,
    transposed: u32,
}

impl Parameters {
    fn new(
        recipe: &Recipe,
        (index, plane): (usize, Plane),
        pair: FilterPair,
        input_pitch: u32,
    ) -> Self {
        let place = recipe.bars.place_of(index);
        Self {
            plane,
            across: pair.across,
            down: pair.down,
            dither_spread: dither::SPREAD,
            corner: [place.left, place.top],
            extent: [place.size.width, place.size.height],
            black: recipe.bars.black[index],
            component: index as u32,
            input_pitch,
            transposed: recipe.treatment.orientation.transpose.into(),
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
fn planes(recipe: &Recipe) -> impl Iterator<Item = (usize, Plane)> {
    let target = recipe.bars.frame;
    Plane::all(target.size, target.pixel).into_iter().enumerate().skip(recipe.skips_luma().into())
}

/// One dispatch for each of the target's planes.
pub fn prepare(
    builder: &Builder,
    recipe: &Recipe,
    filters: &Filters,
    inputs: &[wgpu::Buffer; 3],
) -> Result<Step, GpuError> {
    planes(recipe).try_fold(builder.step(Kernel::Pack), |step, (index, plane)| {
        let pitch = if index == 0 { filters.luma } else { filters.chroma }.across.outputs;
        let parameters = Parameters::new(recipe, (index, plane), filters.subsample, pitch);
        let [first, second] =
            [index, index + plane.components as usize - 1].map(|index| &inputs[index]);
        step.with(
            parameters,
            &[&filters.buffer, &builder.kernels.noise, first, second],
            plane.words(),
        )
    })
}

/// The same in place of all other steps, if the recipe is simple enough for that.
pub fn prepare_direct(
    builder: &Builder,
    recipe: &Recipe,
    filters: &Filters,
) -> Result<Option<Step>, GpuError> {
    let taps =
        |pair: &Resampling| (pair.across.taps() * pair.down.taps()) as u64 * pair.output().area();
    let work = taps(&recipe.luma) + 2 * taps(&recipe.chroma);
    let is_simple =
        recipe.polar.is_none() && work <= MOST_DIRECT_TAPS * recipe.luma.output().area();
    let (ColorStep::Levels { gain, offset }, true) = (&recipe.color, is_simple) else {
        return Ok(None);
    };

    let pixel = recipe.scaled_pixel();
    let sources = Plane::all(recipe.treatment.source.size, pixel);
    let components = [0, 1, 2].map(|component| Component {
        plane: sources[component.min(sources.len() - 1)],
        place: (component == sources.len()).into(),
        scale: recipe.word_scale() * (1u32 << pixel.shift()) as f32,
        gain: gain[component],
        offset: offset[component],
    });
    let components = builder.table("the source's components", &[&components])?;

    let step = planes(recipe).try_fold(builder.step(Kernel::Direct), |step, (index, plane)| {
        let parameters = Parameters::new(
            recipe,
            (index, plane),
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
