//! The driver of the denoiser's kernels.

use super::heap::{Dispatch, Heap, Moment, Needs, Step, Steps};
use super::kernels::{Kernel, Kernels};
use crate::geometry::{Geometry, measuring_step};
use crate::tuning::{BINS, DENOISING_PASSES, REACH, TILE};
use framestay_core::pixel::PictureFormat;
use framestay_core::size::Size;
use framestay_gpu::Result;
use std::ops::Range;

const SLOTS: usize = 2 * REACH + 1;

/// The tiles across and down that a workgroup takes.
const TILES: [u32; 2] = [8, 1];

/// Denoises frames of one format.
pub struct Denoiser {
    /// The frame, or each of its fields.
    pictures: Vec<Part>,
    strength: f32,
    loaded: usize,
}

struct Part {
    heap: Heap,
    loading: Vec<Dispatch>,
    making: Vec<Dispatch>,
}

impl Denoiser {
    /// A denoiser that takes the noise for `strength` times what it measures.
    pub fn new(
        kernels: &Kernels,
        format: PictureFormat,
        has_fields: bool,
        strength: f32,
    ) -> Result<Self> {
        let pictures = Geometry::all(format, has_fields)
            .into_iter()
            .map(|geometry| Part::new(kernels, geometry));
        Ok(Self { pictures: pictures.collect::<Result<_>>()?, strength, loaded: 0 })
    }

    /// Records taking in the next frame. They are numbered from zero, and the last `2 * REACH + 1` are kept.
    pub fn load(&mut self, pass: &mut wgpu::ComputePass, frame: &wgpu::Buffer) -> Result<()> {
        for Part { heap, loading, .. } in &self.pictures {
            let moment = Moment { picture: heap.picture(self.loaded % SLOTS), ..Moment::default() };
            heap.record(pass, loading, &moment, frame)?;
        }
        self.loaded += 1;
        Ok(())
    }

    /// Records writing the frame of this `number`, with the help of those in the `window` around it.
    pub fn make(
        &self,
        pass: &mut wgpu::ComputePass,
        number: usize,
        window: Range<usize>,
        target: &wgpu::Buffer,
    ) -> Result<()> {
        for Part { heap, making, .. } in &self.pictures {
            let own = heap.picture(number % SLOTS);
            let mut moment = Moment {
                picture: heap.result,
                strength: self.strength,
                pairs: [[own; 4]; 2 * REACH],
                ..Moment::default()
            };
            for other in window.clone().filter(|&other| other != number) {
                moment.pairs[moment.count as usize][1] = heap.picture(other % SLOTS);
                moment.count += 1;
            }
            heap.record(pass, making, &moment, target)?;
        }
        Ok(())
    }
}

impl Part {
    fn new(kernels: &Kernels, geometry: Geometry) -> Result<Self> {
        let tiles = |size: Size, step: u32| {
            Size::new(size.width.div_ceil(step), size.height.div_ceil(step))
        };
        let [luma, chroma, _] = geometry.components().map(|component| component.size);
        let [of_luma, of_chroma] =
            [luma, chroma].map(|size| tiles(size, TILE as u32 * measuring_step(size)));
        let measured =
            Size::new(of_luma.width.max(of_chroma.width), of_luma.height.max(of_chroma.height));

        let mut steps = Steps::new(geometry);
        let loading = steps.loading();
        let mut making = steps.searching(DENOISING_PASSES, 2 * REACH as u32);
        making.push(steps.add(Kernel::Count, Step::default(), measured, TILES, 3));
        making.push(steps.add(Kernel::Noise, Step::default(), Size::new(2, 1), [1, 1], 1));
        // The tiles of one dispatch do not overlap, so they add to the result in turn.
        let half = TILE / 2;
        for corner in [[0, 0], [-half, 0], [0, -half], [-half, -half]] {
            let covered = Size::new(luma.width + half as u32, luma.height + half as u32);
            let step = Step { corner, is_first: (corner == [0, 0]).into(), ..Step::default() };
            making.push(steps.add(Kernel::Merge, step, tiles(covered, TILE as u32), TILES, 3));
        }
        making.push(steps.packing());

        // `histograms.wgsl` lays out both.
        let needs = Needs {
            pictures: SLOTS as u32,
            flows: 2 * REACH as u32,
            floats: 2 * 64,
            counters: 4 * (64 * BINS + 2),
        };
        Ok(Self { heap: Heap::new(kernels, steps, needs)?, loading, making })
    }
}
