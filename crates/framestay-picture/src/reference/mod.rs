//! The plainest way to follow a recipe, one sample at a time. It defines what the fast routes must give.

mod deband;
mod fields;
mod scale;

use crate::bars::Bars;
use crate::color_table::Mixer;
use crate::peak::Tracker;
use crate::{Recipe, read_sample, write_sample};
use framestay_core::crop::Area;
use framestay_core::fields::{Shot, Subject};
use framestay_core::layout::{FrameLayout, Plane, PlaneMut};
use framestay_core::pixel::{PictureFormat, PixelFormat};
use framestay_core::size::Size;
use framestay_core::treatment::Treatment;

/// Runs one treatment on frames in system memory.
pub struct Processor {
    recipe: Recipe,
    tracker: Tracker,
}

impl Processor {
    /// A processor for one stream.
    pub fn new(treatment: &Treatment) -> Self {
        Self { recipe: Recipe::new(treatment), tracker: Tracker::default() }
    }

    /// Takes the next shot, and makes its picture if there is a `target`.
    pub fn run(&mut self, shot: &Shot<Vec<Plane>>, target: Option<&mut [PlaneMut]>) {
        let (recipe, format) = (&self.recipe, self.recipe.treatment.source);
        let progressive;
        let source = match &shot.subject {
            Subject::Whole(planes) => planes.clone(),
            Subject::Field { frames, second } => {
                progressive = fields::complete(format, frames, *second, None);
                progressive.planes()
            }
            Subject::Film { cycle, place } => {
                progressive = fields::film(format, cycle, *place);
                progressive.planes()
            }
        };

        let height =
            recipe.meter.as_ref().map(|meter| self.tracker.follow(meter, &source, shot.time));
        let Some(target) = target else { return };
        let debanded = recipe.deband.as_ref().map(|deband| deband::run(deband, format, &source));
        let source = debanded.as_ref().map_or(source, Frame::planes);

        let mut mixer = Mixer::default();
        let Treatment { target: PictureFormat { size, pixel, .. }, .. } = recipe.treatment;
        let Frame(layout, mut bytes) = Frame::new(size, pixel, |_, _, _, _| 0);
        let color = recipe.color.at(&mut mixer, height);
        scale::run(recipe, color, &source, &mut layout.view_mut(&mut bytes), shot.time);
        surround(&recipe.bars, &layout.view(&bytes), target);
    }
}

/// Puts the picture in its place, with black around it.
fn surround(bars: &Bars, picture: &[Plane], target: &mut [PlaneMut]) {
    let PictureFormat { size, pixel, .. } = bars.frame;
    fill(target, size, pixel, |component, _, x, y| {
        let Area { left, top, size } = bars.place_of(component);
        let inside = |at: usize, start: u32, length: u32| {
            at.checked_sub(start as usize).filter(|&at| at < length as usize)
        };
        match inside(x, left, size.width).zip(inside(y, top, size.height)) {
            Some((x, y)) => read_sample(picture, pixel, component, x, y),
            None => bars.black[component],
        }
    });
}

/// Sets each sample to `value(component, the component's size, x, y)`.
fn fill(
    planes: &mut [PlaneMut],
    size: Size,
    pixel: PixelFormat,
    value: impl Fn(usize, Size, usize, usize) -> u32,
) {
    let chroma = pixel.chroma_size(size);
    for (component, size) in [size, chroma, chroma].into_iter().enumerate() {
        for y in 0..size.height as usize {
            for x in 0..size.width as usize {
                write_sample(planes, pixel, component, [x, y], value(component, size, x, y));
            }
        }
    }
}

/// A frame between two steps.
struct Frame(FrameLayout, Vec<u8>);

impl Frame {
    /// A frame whose samples are set as by [`fill`].
    fn new(
        size: Size,
        pixel: PixelFormat,
        value: impl Fn(usize, Size, usize, usize) -> u32,
    ) -> Self {
        let layout = FrameLayout::new(size, pixel);
        let mut bytes = vec![0; layout.bytes()];
        fill(&mut layout.view_mut(&mut bytes), size, pixel, value);
        Self(layout, bytes)
    }

    fn planes(&self) -> Vec<Plane<'_>> {
        self.0.view(&self.1)
    }
}
