//! The driver of `pack.wgsl`.

use super::GpuError;
use super::builder::{Builder, Plane, Step};
use super::kernels::Kernel;
use super::weights::{Filter, Filters};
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

/// One dispatch for each of the target's planes.
pub fn prepare(
    builder: &Builder,
    recipe: &Recipe,
    filters: &Filters,
    inputs: &[wgpu::Buffer; 3],
) -> Result<Step, GpuError> {
    let target = recipe.bars.frame;
    let mut planes = Plane::all(target.size, target.pixel).into_iter().enumerate();

    planes.try_fold(builder.step(Kernel::Pack), |step, (index, plane)| {
        let place = recipe.bars.place_of(index);
        let parameters = Parameters {
            plane,
            across: filters.subsample.across,
            down: filters.subsample.down,
            dither_spread: dither::SPREAD,
            corner: [place.left, place.top],
            extent: [place.size.width, place.size.height],
            black: recipe.bars.black[index],
            component: index as u32,
            input_pitch: if index == 0 { filters.luma } else { filters.chroma }.across.outputs,
            transposed: recipe.treatment.orientation.transpose.into(),
        };
        let [first, second] =
            [index, index + plane.components as usize - 1].map(|index| &inputs[index]);
        step.with(
            parameters,
            &[&filters.buffer, &builder.kernels.noise, first, second],
            plane.words(),
        )
    })
}
