//! Opening the route's encoder.

use super::blame;
use framestay_av::{self as av, EncoderConfig, Stream, SurfacePool};
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::{EncoderInput, EncoderSetup, Failure, Part, Route};
use framestay_core::time::{Fraction, Timestamp};
use framestay_interop::{Accepts, Card};
use std::sync::Arc;

/// What FFmpeg assumes of video that gives no rate.
const USUAL_RATE: Fraction = Fraction::new(25, 1).unwrap();
/// A higher rate than this is a clock's, which some files give for want of a frame rate.
const HIGHEST_RATE: f64 = 999.0;

/// A video's clock and its usual rate.
#[derive(Clone, Copy)]
pub struct Timing {
    pub tick: Fraction,
    rate: Fraction,
}

impl Timing {
    pub fn new(tick: Fraction, rate: Option<Fraction>) -> Self {
        Self { tick, rate: rate.filter(|rate| rate.value() <= HIGHEST_RATE).unwrap_or(USUAL_RATE) }
    }

    pub fn of(stream: &Stream) -> Self {
        Self::new(stream.tick, stream.frame_rate)
    }

    /// The ticks of a frame that does not say how long it lasts.
    pub fn usual_duration(self) -> i64 {
        Timestamp::new(1, self.rate.inverse()).ticks_of(self.tick).max(1)
    }
}

pub struct OpenEncoder {
    opened_for: (EncoderSetup, PictureFormat),
    pub encoder: av::Encoder,
    /// The memory that it takes frames in.
    pub accepts: Accepts,
}

impl OpenEncoder {
    /// `None` for a route without one.
    pub fn open(route: &Route, cards: &[Card], timing: Timing) -> Result<Option<Self>, Failure> {
        let Some(setup) = &route.encoder else { return Ok(None) };
        let (part, target) = (Part::Encoder(setup.encoder, setup.gpu), route.target);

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
            codec: target.codec,
            options: &setup.options,
            format: target.format,
            hdr: target.hdr,
            tick: timing.tick,
            frame_rate: timing.rate,
            device: device.as_ref(),
            surfaces: surfaces.as_ref(),
        };
        let encoder = av::Encoder::open(&config).map_err(blame(part))?;
        tracing::debug!("{} is open, with {:?}", setup.name, setup.options);

        let accepts = match (surfaces, setup.input) {
            (Some(surfaces), _) => Accepts::Surfaces(Arc::new(surfaces)),
            (None, EncoderInput::Host) => Accepts::System,
            (None, _) => Accepts::SystemThenGpu,
        };
        Ok(Some(Self { opened_for: (setup.clone(), target.format), encoder, accepts }))
    }

    pub fn serves(&self, route: &Route) -> bool {
        (Some(&self.opened_for.0), self.opened_for.1)
            == (route.encoder.as_ref(), route.target.format)
    }
}
