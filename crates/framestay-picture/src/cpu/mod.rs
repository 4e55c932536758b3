//! The CPU route: the picture steps on all cores, with the widest vector instructions that they have.

mod band;
mod cadence;
mod color;
mod deband;
mod fields;
mod filter;
mod quantise;
mod rearrange;
mod reframe;
mod reshape;
mod samples;
mod scale;
mod tensor;

pub use tensor::{from_tensor, to_tensor};

use crate::RenderTables;
use crate::color_table::Mixer;
use crate::peak::Tracker;
use crate::reshape::reshaping_of;
use fearless_simd::Level;
use framestay_core::fields::{OutputPicture, Subject};
use framestay_core::layout::{FrameLayout, Plane, PlaneMut};
use framestay_core::look::Scaler;
use framestay_core::render_params::RenderParams;
use samples::FrameBuffer;

/// The scaler that this route takes for `scaler`. A round kernel cannot be split into two passes, and
/// would cost several times all the rest.
pub fn scaler_for(scaler: Scaler) -> Scaler {
    if scaler == Scaler::EwaLanczos { Scaler::Lanczos } else { scaler }
}

/// Renders frames in system memory, with one set of [`RenderParams`].
pub struct Processor {
    params: RenderParams,
    /// The tables, or `None` where samples only move.
    render_tables: Option<RenderTables>,
    level: Level,
    fields: fields::Fields,
    reshape: reshape::Buffers,
    /// The processor that turns each frame upright for a view or gives its panes margins, and the buffer for its result.
    arranging: Option<(Box<Self>, FrameBuffer)>,
    reframe: reframe::Buffers,
    tracker: Tracker,
    mixer: Mixer,
    deband: deband::Buffers,
    scale: scale::Buffers,
    /// The picture, where it does not fill the target.
    inside_bars: Vec<u16>,
}

impl Processor {
    /// A processor for one stream, which uses the best instructions of this machine.
    pub fn new(params: &RenderParams) -> Self {
        Self::with_level(params, Level::new())
    }

    /// A processor that uses the instructions of `level`.
    pub fn with_level(params: &RenderParams, level: Level) -> Self {
        let mut cheaper = params.clone();
        cheaper.look.upscaler = scaler_for(params.look.upscaler);
        cheaper.look.downscaler = scaler_for(params.look.downscaler);
        let render_tables = (!params.keeps_samples()).then(|| RenderTables::new(&cheaper));
        let arranging = render_tables.as_ref().and_then(|tables| tables.arranging.as_ref());
        Self {
            params: params.clone(),
            arranging: arranging
                .map(|copy| (Self::with_level(copy, level).into(), FrameBuffer::default())),
            reframe: reframe::Buffers::default(),
            render_tables,
            level,
            fields: fields::Fields::new(params.source, level),
            reshape: reshape::Buffers::default(),
            tracker: Tracker::default(),
            mixer: Mixer::default(),
            deband: deband::Buffers::default(),
            scale: scale::Buffers::new(),
            inside_bars: Vec::new(),
        }
    }

    /// What the processor does.
    pub fn params(&self) -> &RenderParams {
        &self.params
    }

    /// Takes the next output picture, and makes its picture if there is a `target`.
    ///
    /// # Panics
    /// If the planes do not have the formats of its parameters, or 16-bit rows start at odd addresses.
    pub fn run(
        &mut self,
        output_picture: &OutputPicture<Vec<Plane>>,
        target: Option<&mut [PlaneMut]>,
    ) {
        let format = self.params.source;
        let source = match &output_picture.subject {
            Subject::Whole(planes) => planes.clone(),
            Subject::Field { frames, second } => self.fields.complete(frames, *second, None),
            Subject::Film { cycle, place } => self.fields.film(cycle, *place),
        };

        let Some(render_tables) = &self.render_tables else {
            if let Some(target) = target {
                rearrange::repack(&source, format.pixel, target, self.params.target.pixel);
            }
            return;
        };
        if target.is_none() && render_tables.meter.is_none() {
            return;
        }

        let metadata = &output_picture.dynamic_hdr;
        let source = match &render_tables.reshaper {
            Some(reshaper) => {
                self.reshape.run(self.level, reshaper, reshaping_of(metadata), &source)
            }
            None => source,
        };
        let time = output_picture.time;
        let source = match &mut self.arranging {
            Some((processor, copy)) => {
                let picture = OutputPicture::whole(source, time, output_picture.duration);
                let layout = processor.params.target.layout();
                copy.fill_together(&layout, |planes| processor.run(&picture, Some(planes)))
            }
            None => source,
        };
        let source = match &render_tables.reframer {
            Some(reframer) => {
                self.reframe.run(self.level, reframer, reframer.reframing.view_at(time), &source)
            }
            None => source,
        };
        let height = match &render_tables.meter {
            Some(meter) => Some(self.tracker.follow(meter, &source, time)),
            None => render_tables.stated_height(metadata),
        };
        let Some(target) = target else { return };

        let source = match &render_tables.deband {
            Some(deband) => {
                self.deband.run(self.level, deband, render_tables.params.source, &source)
            }
            None => source,
        };
        let color = render_tables.color.at(&mut self.mixer, height);
        if !self.params.has_bars() {
            return self.scale.run(self.level, render_tables, color, &source, target, time);
        }

        let layout = FrameLayout::new(self.params.place.size, self.params.target.pixel);
        self.inside_bars.resize(layout.bytes() / 2, 0);
        let picture = bytemuck::cast_slice_mut(&mut self.inside_bars);
        self.scale.run(
            self.level,
            render_tables,
            color,
            &source,
            &mut layout.view_mut(picture),
            time,
        );
        rearrange::surround(&render_tables.bars, &layout.view(picture), target);
    }
}
