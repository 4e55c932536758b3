//! The driver of the matte's kernels.

use super::heap::{CELLS, Dispatch, Heap, Moment, Needs, SAMPLES, Step, Steps};
use super::kernels::{Kernel, Kernels};
use crate::geometry::{Geometry, background_blur};
use crate::tuning::{EARLIER_MASKS, FIT_BLUR};
use framestay_core::pixel::PictureFormat;
use framestay_core::size::Size;
use framestay_gpu::Result;

/// The grids of cells, as `cells.wgsl` numbers them. One holds a blur's first half, and the rest the last masks.
const FITTED: u32 = 1;
const BACKGROUND: u32 = 2;
const HALF_BLURRED: u32 = 3;
const FIRST_MASK: u32 = 4;
const MASKS: usize = EARLIER_MASKS + 1;

/// Makes a model's masks into the opacity of each sample, for frames of one format.
pub struct Matte {
    heap: Heap,
    unpacking: Dispatch,
    fitting: [Dispatch; 6],
    blurring: [Dispatch; 2],
    composing: Dispatch,
    packing: Dispatch,
    packing_alpha: Dispatch,
    fitted: usize,
    has_background: bool,
}

/// The words from row to row in the first plane of a frame of 16 bits.
fn pitch(size: Size) -> u32 {
    PictureFormat::alpha(size).layout().planes()[0].pitch as u32 / 4
}

impl Matte {
    /// A matte for frames of `format`, whose masks have the size `mask`.
    pub fn new(kernels: &Kernels, format: PictureFormat, mask: Size) -> Result<Self> {
        let size = format.size;
        let plain =
            Step { mask_size: [mask.width, mask.height], pitch: pitch(mask), ..Step::default() };
        let mut steps = Steps::new(Geometry::of_frame(format));
        let mut blur = |grid: u32, [across, down]: [f32; 2]| {
            let first = Step {
                source: grid,
                target: HALF_BLURRED,
                deviation: across,
                direction: [1, 0],
                ..plain
            };
            let second = Step {
                source: HALF_BLURRED,
                target: grid,
                deviation: down,
                direction: [0, 1],
                ..plain
            };
            [first, second].map(|step| steps.add(Kernel::Blur, step, mask, CELLS, 1))
        };
        let blurring = blur(BACKGROUND, background_blur(size, mask));
        let [across, down] = blur(FITTED, [FIT_BLUR; 2]);
        let [guide, steady, fit] = [Kernel::Guide, Kernel::Steady, Kernel::Fit]
            .map(|kernel| steps.add(kernel, plain, mask, CELLS, 1));
        let opacity = steps.add(Kernel::Opacity, plain, size, SAMPLES, 1);
        let words = Size::new(size.width.div_ceil(2), size.height);

        let grids = u64::from(FIRST_MASK) + MASKS as u64;
        let needs = Needs {
            pictures: 2,
            flows: 0,
            floats: size.area() + 4 * grids * mask.area(),
            counters: 1,
        };
        Ok(Self {
            unpacking: steps.unpacking(),
            fitting: [guide, steady, fit, across, down, opacity],
            blurring,
            composing: steps.add(Kernel::Compose, plain, size, SAMPLES, 3),
            packing: steps.packing(),
            packing_alpha: steps.add(
                Kernel::PackAlpha,
                Step { pitch: pitch(size), ..plain },
                words,
                SAMPLES,
                1,
            ),
            heap: Heap::new(kernels, steps, needs)?,
            fitted: 0,
            has_background: false,
        })
    }

    /// Records taking in the next frame.
    pub fn load(&mut self, pass: &mut wgpu::ComputePass, frame: &wgpu::Buffer) -> Result<()> {
        self.heap.record(pass, &[self.unpacking], &Moment::default(), frame)
    }

    /// Records taking in the frame that goes behind the subject from now on.
    pub fn load_background(
        &mut self,
        pass: &mut wgpu::ComputePass,
        frame: &wgpu::Buffer,
    ) -> Result<()> {
        self.has_background = true;
        let moment = Moment { picture: self.heap.picture(1), ..Moment::default() };
        self.heap.record(pass, &[self.unpacking], &moment, frame)
    }

    /// Records fitting the frame's `mask`, which is a first plane of 16 bits, steadied by so many `earlier` ones.
    pub fn fit(
        &mut self,
        pass: &mut wgpu::ComputePass,
        mask: &wgpu::Buffer,
        earlier: usize,
    ) -> Result<()> {
        let mut moment = Moment { count: earlier as u32 + 1, ..Moment::default() };
        for back in 0..=earlier {
            moment.pairs[back][0] = FIRST_MASK + ((self.fitted - back) % MASKS) as u32;
        }
        self.fitted += 1;
        self.heap.record(pass, &self.fitting, &moment, mask)
    }

    /// Records writing the subject over the background, or over a blur if none has been loaded.
    pub fn compose(&mut self, pass: &mut wgpu::ComputePass, target: &wgpu::Buffer) -> Result<()> {
        let mut moment = Moment { picture: self.heap.result, ..Moment::default() };
        if self.has_background {
            moment.pairs[0][1] = self.heap.picture(1);
            moment.count = 1;
        } else {
            self.heap.record(pass, &self.blurring, &moment, target)?;
        }
        self.heap.record(pass, &[self.composing, self.packing], &moment, target)
    }

    /// Records writing the frame as it is.
    pub fn write_picture(
        &mut self,
        pass: &mut wgpu::ComputePass,
        target: &wgpu::Buffer,
    ) -> Result<()> {
        self.heap.record(pass, &[self.packing], &Moment::default(), target)
    }

    /// Records writing its opacities to a frame of [`PictureFormat::alpha`].
    pub fn write_alpha(
        &mut self,
        pass: &mut wgpu::ComputePass,
        target: &wgpu::Buffer,
    ) -> Result<()> {
        self.heap.record(pass, &[self.packing_alpha], &Moment::default(), target)
    }
}
