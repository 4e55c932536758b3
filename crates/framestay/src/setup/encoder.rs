//! Opening the route's encoder.

use super::blame;
use crate::input::Timing;
use framestay_av::{self as av, Description, EncoderConfig, Original, SurfacePool, VideoFacts};
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::{EncoderInput, EncoderSetup, Failure, Part, Route};
use framestay_interop::{Card, Intake};
use std::sync::Arc;

pub struct OpenEncoder {
    opened_for: (EncoderSetup, PictureFormat),
    pub engine: Engine,
}

pub enum Engine {
    /// With the memory that it takes frames in.
    Ffmpeg(Box<av::Encoder>, Intake),
    /// Kernels keep nothing from frame to frame, so each leg has its own, and only the track is known here.
    Kernels(Description),
}

impl OpenEncoder {
    /// `None` for a route without one. `original` is given for a job that preserves it.
    pub fn open(
        route: &Route,
        cards: &[Card],
        timing: Timing,
        original: Option<Original>,
    ) -> Result<Option<Self>, Failure> {
        let Some(setup) = &route.encoder else { return Ok(None) };
        let (part, target) = (Part::Encoder(setup.encoder, setup.gpu), route.target);
        let opened_for = (setup.clone(), target.format);
        let mut options = setup.options_for(route.cores);
        let frame_rate = setup.rate_to_tell(timing.rate, &mut options);
        let facts = VideoFacts { target, original, tick: timing.tick, frame_rate };
        if let Some(format) = super::coding::format(route) {
            let description = Description::prores(&facts, format.tag()).map_err(blame(part))?;
            return Ok(Some(Self { opened_for, engine: Engine::Kernels(description) }));
        }

        let device = match (setup.input, setup.gpu) {
            (EncoderInput::Surface(api) | EncoderInput::Uploaded(Some(api)), Some(gpu)) => {
                Some(cards[gpu].open_for_codec(api).map_err(blame(part))?)
            }
            _ => None,
        };
        let surfaces = device.as_ref().filter(|_| matches!(setup.input, EncoderInput::Surface(_)));
        let surfaces = surfaces
            .map(|device| SurfacePool::new(device, target.format.size, target.format.pixel));
        let surfaces = surfaces.transpose().map_err(blame(part))?;

        let config = EncoderConfig {
            name: setup.name,
            options: &options,
            facts,
            device: device.as_ref(),
            surfaces: surfaces.as_ref(),
        };
        let encoder = av::Encoder::open(&config).map_err(blame(part))?;
        tracing::debug!("{} is open, with {options:?}", setup.name);

        let intake = match (surfaces, setup.input) {
            (Some(surfaces), _) => Intake::Surfaces(Arc::new(surfaces)),
            (None, EncoderInput::Host) => Intake::System,
            (None, _) => Intake::SystemThenGpu,
        };
        Ok(Some(Self { opened_for, engine: Engine::Ffmpeg(Box::new(encoder), intake) }))
    }

    pub fn description(&self) -> &Description {
        match &self.engine {
            Engine::Ffmpeg(encoder, _) => encoder.description(),
            Engine::Kernels(description) => description,
        }
    }

    pub fn serves(&self, route: &Route) -> bool {
        (Some(&self.opened_for.0), self.opened_for.1)
            == (route.encoder.as_ref(), route.target.format)
    }
}
