//! ONNX Runtime on frames in system memory.

use super::{Binding, Provider, is_fed_anew};
use crate::inference::{OVERVIEW_LEAD, Signal, overview_weights};
use crate::network::Feed;
use crate::onnx_runtime::Tensor;
use crate::tiles::Tile;
use crate::{Error, Inference, MustStop, Result, Sources};
use framestay_core::layout::{Plane, PlaneMut};
use glam::Vec3;
use rayon::prelude::*;

/// Runs one inference on the CPU.
pub struct OnHost {
    inference: Inference,
    binding: Binding,
    inputs: Vec<Tensor>,
    result: Tensor,
}

impl OnHost {
    /// It takes all cores. `is_background` says that this thread has low priority, and so will the model's.
    pub fn new(inference: &Inference, is_background: bool) -> Result<Self> {
        let binding = Binding::new(inference, Provider::Cpu { is_background })?;
        Ok(Self {
            inference: inference.clone(),
            inputs: binding.inputs.iter().map(|&(_, layout)| Tensor::new(layout)).collect(),
            result: Tensor::new(binding.result),
            binding,
        })
    }

    /// Makes one frame.
    ///
    /// # Panics
    /// If the planes do not have the pass's formats.
    pub fn run(
        &mut self,
        sources: &Sources<[Plane]>,
        target: &mut [PlaneMut],
        must_stop: MustStop,
    ) -> Result<()> {
        let Self { inference, binding, inputs, result } = self;
        let exit = inference.exit();
        for (index, tile) in binding.tiling.tiles.iter().enumerate() {
            for (tensor, &(feed, _)) in inputs.iter_mut().zip(&binding.inputs) {
                if is_fed_anew(feed, index) {
                    fill(tensor, inference, feed, sources, tile);
                }
            }
            let addresses: Vec<_> = inputs.iter_mut().map(Tensor::address).collect();
            // SAFETY: the tensors were made for the binding's layouts, and are borrowed for the call.
            unsafe { binding.run(&addresses, result.address()) }?;
            store(result, &exit, tile, inference.model.scale as usize, &mut target[..exit.planes]);
            if must_stop() {
                return Err(Error::Stopped);
            }
        }
        Ok(())
    }
}

fn fill(
    tensor: &mut Tensor,
    inference: &Inference,
    feed: Feed,
    sources: &Sources<[Plane]>,
    tile: &Tile,
) {
    let signal = inference.entrance();
    let planes = &sources.frame(feed)[..signal.planes];
    let [height, width] = inference.sides();
    let to_model = signal.matrix.as_affine3a();
    let [low, high] = signal.bounds.map(Vec3::splat);
    let pixel = |y: usize, x: usize| {
        let y = y.min(height - 1);
        let x = x.min(width - 1);
        let mut samples = Vec3::ZERO;
        for (channel, plane) in planes.iter().enumerate() {
            samples[channel] = u16::from_le_bytes(plane.row(y).as_chunks().0[x]).into();
        }
        to_model.transform_point3(samples).clamp(low, high)
    };
    match feed {
        Feed::Picture | Feed::Later => {
            tensor.fill(|y, x| pixel(tile.origin[0] + y, tile.origin[1] + x))
        }
        Feed::Overview => shrink(tensor, height, pixel),
        Feed::Phase => tensor.fill(|_, _| Vec3::splat(sources.phase)),
    }
}

/// Fills the overview of a picture of so many rows.
fn shrink(overview: &mut Tensor, height: usize, pixel: impl Fn(usize, usize) -> Vec3 + Sync) {
    let weights = overview_weights();
    let width = overview.layout.shape.width;
    let filter = |at: usize, value: &dyn Fn(usize) -> Vec3| -> Vec3 {
        let place = |tap: usize| (at * 4 + tap).saturating_sub(OVERVIEW_LEAD as usize);
        weights.iter().enumerate().map(|(tap, &weight)| value(place(tap)) * weight).sum()
    };
    let narrow = (0..height * width)
        .into_par_iter()
        .map(|index| filter(index % width, &|x| pixel(index / width, x)));
    let narrow: Vec<_> = narrow.collect();
    overview.fill(|y, x| filter(y, &|y| narrow[y.min(height - 1) * width + x]));
}

fn store(result: &Tensor, signal: &Signal, tile: &Tile, scale: usize, target: &mut [PlaneMut]) {
    let from_model = signal.matrix.as_affine3a();
    let [low, high] = signal.bounds;
    let [rows, columns] = tile.kept.clone().map(|kept| kept.start * scale..kept.end * scale);
    let channels = target.len();
    let [top, left] = tile.origin.map(|place| place * scale);

    for (component, plane) in target.iter_mut().enumerate() {
        let lines =
            plane.data.par_chunks_mut(plane.pitch).enumerate().skip(rows.start).take(rows.len());
        lines.for_each(|(y, line)| {
            for x in columns.clone() {
                // Unlike `clamp`, this makes black of what is not a number.
                let mut values = Vec3::ZERO;
                (0..channels).for_each(|channel| {
                    values[channel] = result.at(channel, y - top, x - left).max(low).min(high)
                });
                line.as_chunks_mut().0[x] =
                    ((from_model.transform_point3(values)[component] + 0.5) as u16).to_le_bytes();
            }
        });
    }
}
