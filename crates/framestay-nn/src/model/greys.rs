//! What a model makes of greys: whether its numbers are sound, and whether it makes HDR. No graph says so itself.

use super::Model;
use crate::Result;
use crate::lower;
use crate::network::Shape;
use crate::onnx_runtime::Provider;
use crate::reference::{self, Planes};
use std::ops::Range;

/// Upright bars, as shares of white.
const BARS: [f32; 4] = [0.0, 0.3, 0.6, 1.0];
const SIDE_FOR_HDR: usize = 64;
const SIDE_FOR_SOUNDNESS: usize = 16;

/// In PQ, from about 70 to 3,300 nits.
const WHITE_IN_PQ: Range<f32> = 0.47..0.88;
/// PQ gives the darker bar 0.43 to 0.55 of white's value, where mere dimming leaves it 0.3.
const LEAST_SHADOW_IN_PQ: f32 = 0.35;
/// Far enough beyond black and white to be no overshoot.
const PLAUSIBLE: Range<f32> = -2.0..3.0;

/// The multiplications for each of the plain loops' pixels. SDR-to-HDR models have far fewer.
const MOST_WORK: u64 = 250_000;
const MOST_PIXELS: usize = 1 << 16;

/// What became of each bar, as a share of white.
pub struct Greys([f32; BARS.len()]);

impl Greys {
    /// `None` if it would take more than a moment. Telling HDR takes wider bars.
    pub fn through(model: &Model, for_hdr: bool) -> Result<Option<Self>> {
        let geometry = model.for_executor.as_ref().unwrap_or(&model.for_runtime);
        let side =
            if for_hdr { SIDE_FOR_HDR } else { SIDE_FOR_SOUNDNESS }.next_multiple_of(geometry.unit);
        let black = model.black.x as f32;
        let white = model.white.x as f32;
        let bars = |width: usize, x: usize| black + (white - black) * BARS[x * BARS.len() / width];

        let result = if model.for_executor.is_ok() {
            let sides = geometry.fixed.map(|fixed| fixed.unwrap_or(side));
            let Ok((all, result)) = lower::lower(&model.graph, model.ports, sides) else {
                return Ok(None);
            };
            let network = all.pruned(result);
            if network.work() > MOST_WORK * (side * side) as u64
                || sides[0] * sides[1] > MOST_PIXELS
            {
                return Ok(None);
            }
            reference::run(&network, |_, shape| Planes::new(shape, |_, _, x| bars(shape.width, x)))
        } else {
            let sides = geometry.fixed.map(|fixed| fixed.unwrap_or(SIDE_FOR_HDR + geometry.unit));
            let provider = Provider::Cpu { is_background: false };
            let session = model.sessions.get(&model.graph, model.path.as_deref(), provider)?;
            session.try_on(model.ports, sides, |feed, _, x| {
                bars(model.ports.shape(feed, sides).width, x)
            })?
        };

        let Shape { height, width, .. } = result.shape;
        let green = |bar: usize| result.at(1, height / 2, (2 * bar + 1) * width / (2 * BARS.len()));
        Ok(Some(Self(std::array::from_fn(|bar| (green(bar) - black) / (white - black)))))
    }

    /// A model with an overview is most likely one that makes HDR, so less is asked of it.
    pub fn are_pq(&self, has_overview: bool) -> bool {
        let [black, shadow, _, white] = self.0;
        let is_bowed = has_overview || shadow > LEAST_SHADOW_IN_PQ * white;
        self.0.is_sorted() && black < 0.15 && WHITE_IN_PQ.contains(&white) && is_bowed
    }

    /// Why its pictures will be wrong, if that shows.
    pub fn doubt(&self) -> Option<String> {
        let odd = self.0.into_iter().find(|level| !PLAUSIBLE.contains(level))?;
        Some(if odd.is_finite() {
            format!(
                "makes {odd:.0} times white of a grey; its range may be another (--model-range)"
            )
        } else {
            "makes values that are not numbers of a grey, which come out black".into()
        })
    }
}
