//! The plainest way to follow a recipe, one sample at a time. It defines what the fast routes must give.

mod deband;
mod fields;
mod scale;

use crate::color_table::Mixer;
use crate::peak::Tracker;
use crate::{Recipe, write_sample};
use framestay_core::fields::{Shot, Subject};
use framestay_core::layout::{FrameLayout, Plane, PlaneMut};
use framestay_core::pixel::PixelFormat;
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
        scale::run(recipe, recipe.color.at(&mut mixer, height), &source, target, shot.time);
    }
}

/// A frame between two steps.
struct Frame(FrameLayout, Vec<u8>);

impl Frame {
    /// A frame with `value(component, the component's size, x, y)` at each sample.
    fn new(
        size: Size,
        pixel: PixelFormat,
        value: impl Fn(usize, Size, usize, usize) -> u32,
    ) -> Self {
        let layout = FrameLayout::new(size, pixel);
        let mut bytes = vec![0; layout.bytes()];
        let mut planes = layout.view_mut(&mut bytes);

        let chroma = pixel.chroma_size(size);
        for (component, size) in [size, chroma, chroma].into_iter().enumerate() {
            for y in 0..size.height as usize {
                for x in 0..size.width as usize {
                    write_sample(
                        &mut planes,
                        pixel,
                        component,
                        [x, y],
                        value(component, size, x, y),
                    );
                }
            }
        }
        Self(layout, bytes)
    }

    fn planes(&self) -> Vec<Plane<'_>> {
        self.0.view(&self.1)
    }
}
