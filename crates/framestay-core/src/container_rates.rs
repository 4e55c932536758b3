//! The frame rates of the containers that do not have them all.

use crate::cfr::FrameRate;
use crate::codec::Container;
use crate::time::Fraction;

/// The rates that MXF has codes for (SMPTE ST 326), as frames in so many seconds.
const MXF_RATES: [(u32, u32); 8] =
    [(24_000, 1001), (24, 1), (25, 1), (30_000, 1001), (30, 1), (50, 1), (60_000, 1001), (60, 1)];

/// Browsers slow down a GIF whose frames last less than two hundredths of a second.
const FASTEST_GIF: f64 = 50.0;

impl Container {
    /// Whether there are frame rates that it lacks.
    #[doc(hidden)]
    pub fn limits_frame_rate(self) -> bool {
        matches!(self, Self::Mxf | Self::Gif)
    }

    /// The constant rate that video of this `rate` must be given, if any.
    #[doc(hidden)]
    pub fn frame_rate_for(self, rate: Fraction) -> Option<FrameRate> {
        match self {
            Self::Mxf => {
                let distance =
                    |other: &FrameRate| (other.fraction().value() / rate.value()).ln().abs();
                let rates = MXF_RATES
                    .into_iter()
                    .filter_map(|(frames, seconds)| FrameRate::new(frames, seconds));
                rates.min_by(|one, other| distance(one).total_cmp(&distance(other)))
            }
            // Every nth frame keeps the motion even.
            Self::Gif if rate.value() > FASTEST_GIF => {
                let (frames, seconds) = rate.parts();
                let step = (rate.value() / FASTEST_GIF).ceil() as u32;
                FrameRate::new(frames as u32, (seconds as u32).checked_mul(step)?)
            }
            _ => None,
        }
    }

    /// Says why it cannot have a rate that the user asks for.
    #[doc(hidden)]
    pub fn check_frame_rate(self, fps: FrameRate) -> Result<(), String> {
        match self.frame_rate_for(fps.fraction()) {
            Some(other) if other != fps && self == Self::Mxf => Err(format!(
                "MXF has 23.976, 24, 25, 29.97, 30, 50, 59.94 or 60 frames a second, not {fps}"
            )),
            Some(other) if other != fps => {
                Err(format!("a GIF has at most 50 frames a second, not {fps}"))
            }
            _ => Ok(()),
        }
    }
}
