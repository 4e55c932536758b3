//! The driver of the interpolator's kernels.

use super::heap::{CELLS, Dispatch, Heap, Moment, Needs, SAMPLES, Step, Steps};
use super::kernels::{Kernel, Kernels};
use crate::geometry::{Geometry, cells};
use crate::tuning::{FINEST, INTERPOLATING_PASSES};
use framestay_core::pixel::PictureFormat;
use framestay_gpu::Result;

/// The floats for each cell: whether it is lost, and its path.
const CELL_FLOATS: u64 = 6;

/// Makes frames between the last two that it has been given, which have one format.
pub struct Interpolator {
    heap: Heap,
    loading: Vec<Dispatch>,
    searching: Vec<Dispatch>,
    mixing: [Dispatch; 2],
    adopting: [Dispatch; 2],
    packing: Dispatch,
    loaded: usize,
    /// Whether the motion between the two has been searched for.
    has_searched: bool,
}

impl Interpolator {
    /// An interpolator for frames of `format`.
    pub fn new(kernels: &Kernels, format: PictureFormat) -> Result<Self> {
        let geometry = Geometry::of_frame(format);
        let cells = cells(geometry.levels()[FINEST as usize]);
        let plain = Step::default();
        let mut steps = Steps::new(geometry);
        let loading = steps.loading();
        let mut searching = steps.searching(INTERPOLATING_PASSES, 2);
        searching.push(steps.add(Kernel::Titles, plain, format.size, SAMPLES, 1));
        searching.push(steps.add(Kernel::Lost, plain, cells, CELLS, 1));
        let packing = steps.packing();
        let mixing = [
            steps.add(Kernel::Paths, plain, cells, CELLS, 1),
            steps.add(Kernel::Mix, plain, format.size, SAMPLES, 3),
        ];
        let adopting =
            [steps.unpacking(), steps.add(Kernel::Adopt, plain, format.size, SAMPLES, 3)];

        let needs = Needs {
            pictures: 2,
            flows: 2,
            floats: format.size.area() + CELL_FLOATS * cells.area(),
            counters: 1,
        };
        Ok(Self {
            heap: Heap::new(kernels, steps, needs)?,
            loading,
            searching,
            mixing,
            adopting,
            packing,
            loaded: 0,
            has_searched: false,
        })
    }

    /// Records taking in the next frame.
    pub fn load(&mut self, pass: &mut wgpu::ComputePass, frame: &wgpu::Buffer) -> Result<()> {
        let moment = Moment { picture: self.heap.picture(self.loaded % 2), ..Moment::default() };
        self.loaded += 1;
        self.has_searched = false;
        self.heap.record(pass, &self.loading, &moment, frame)
    }

    /// Records writing the frame at a `phase` from 0, which is the last frame but one, to 1, which is the last. If a
    /// model has `made` that frame, only a cut or a title changes it.
    pub fn make(
        &mut self,
        pass: &mut wgpu::ComputePass,
        phase: f32,
        made: Option<&wgpu::Buffer>,
        target: &wgpu::Buffer,
    ) -> Result<()> {
        let [earlier, later] =
            [2, 1].map(|back| self.heap.picture(self.loaded.saturating_sub(back) % 2));
        if phase <= 0.0 || phase >= 1.0 {
            let moment =
                Moment { picture: if phase <= 0.0 { earlier } else { later }, ..Moment::default() };
            return self.heap.record(pass, &[self.packing], &moment, target);
        }

        let mut moment = Moment { picture: self.heap.result, count: 2, phase, ..Moment::default() };
        moment.pairs[0] = [earlier, later, 0, 0];
        moment.pairs[1] = [later, earlier, 0, 0];
        if !self.has_searched {
            self.heap.record(pass, &self.searching, &moment, target)?;
            self.has_searched = true;
        }
        match made {
            Some(made) => self.heap.record(pass, &self.adopting, &moment, made)?,
            None => self.heap.record(pass, &self.mixing, &moment, target)?,
        }
        self.heap.record(pass, &[self.packing], &moment, target)
    }
}
