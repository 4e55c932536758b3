//! The CPU route: the recipe on all cores, with the widest vector instructions that they have.

mod band;
mod cadence;
mod color;
mod deband;
mod fields;
mod filter;
mod quantise;
mod rearrange;
mod samples;
mod scale;
mod tensor;

pub use tensor::{from_tensor, to_tensor};

use crate::Recipe;
use crate::color_table::Mixer;
use crate::peak::Tracker;
use fearless_simd::Level;
use framestay_core::fields::{Shot, Subject};
use framestay_core::layout::{FrameLayout, Plane, PlaneMut};
use framestay_core::look::Scaler;
use framestay_core::treatment::Treatment;

/// The scaler that this route takes for `scaler`. A round kernel cannot be split into two passes, and
/// would cost several times all the rest.
pub fn scaler_for(scaler: Scaler) -> Scaler {
    if scaler == Scaler::EwaLanczos { Scaler::Lanczos } else { scaler }
}

/// Runs one treatment on frames in system memory.
pub struct Processor {
    treatment: Treatment,
    /// `None` where samples only move.
    recipe: Option<Recipe>,
    level: Level,
    fields: fields::Fields,
    tracker: Tracker,
    mixer: Mixer,
    deband: deband::Buffers,
    scale: scale::Buffers,
    /// The picture, where it does not fill the target.
    inside_bars: Vec<u16>,
}

impl Processor {
    /// A processor for one stream, which uses the best instructions of this machine.
    pub fn new(treatment: &Treatment) -> Self {
        Self::with_level(treatment, Level::new())
    }

    /// A processor that uses the instructions of `level`.
    pub fn with_level(treatment: &Treatment, level: Level) -> Self {
        let mut cheaper = treatment.clone();
        cheaper.look.upscaler = scaler_for(treatment.look.upscaler);
        cheaper.look.downscaler = scaler_for(treatment.look.downscaler);
        Self {
            treatment: treatment.clone(),
            recipe: (!treatment.keeps_samples()).then(|| Recipe::new(&cheaper)),
            level,
            fields: fields::Fields::new(treatment.source, level),
            tracker: Tracker::default(),
            mixer: Mixer::default(),
            deband: deband::Buffers::default(),
            scale: scale::Buffers::new(),
            inside_bars: Vec::new(),
        }
    }

    /// What the processor does.
    pub fn treatment(&self) -> &Treatment {
        &self.treatment
    }

    /// Takes the next shot, and makes its picture if there is a `target`.
    ///
    /// # Panics
    /// If the planes do not have the treatment's formats, or 16-bit rows start at odd addresses.
    pub fn run(&mut self, shot: &Shot<Vec<Plane>>, target: Option<&mut [PlaneMut]>) {
        let format = self.treatment.source;
        let source = match &shot.subject {
            Subject::Whole(planes) => planes.clone(),
            Subject::Field { frames, second } => self.fields.complete(frames, *second, None),
            Subject::Film { cycle, place } => self.fields.film(cycle, *place),
        };

        let meter = self.recipe.as_ref().and_then(|recipe| recipe.meter.as_ref());
        let height = meter.map(|meter| self.tracker.follow(meter, &source, shot.time));
        let Some(target) = target else { return };
        let Some(recipe) = &self.recipe else {
            return rearrange::repack(&source, format.pixel, target, self.treatment.target.pixel);
        };

        let source = match &recipe.deband {
            Some(deband) => self.deband.run(self.level, deband, format, &source),
            None => source,
        };
        let color = recipe.color.at(&mut self.mixer, height);
        if !self.treatment.has_bars() {
            return self.scale.run(self.level, (recipe, color), &source, target, shot.time);
        }

        let layout = FrameLayout::new(self.treatment.place.size, self.treatment.target.pixel);
        self.inside_bars.resize(layout.bytes() / 2, 0);
        let picture = bytemuck::cast_slice_mut(&mut self.inside_bars);
        self.scale.run(
            self.level,
            (recipe, color),
            &source,
            &mut layout.view_mut(picture),
            shot.time,
        );
        rearrange::surround(&recipe.bars, &layout.view(picture), target);
    }
}
