//! Telling an SDR-to-HDR model from any other by what it makes of greys. No graph says so itself.

use super::Model;
use crate::lower::{self, overview_side};
use crate::network::Shape;
use crate::pass::extremes;
use crate::reference::{self, Planes};
use crate::runtime::Provider;
use crate::{Error, Result};
use std::ops::Range;

/// Upright bars, as shares of white.
const BARS: [f32; 4] = [0.0, 0.3, 0.6, 1.0];
const SIDE: usize = 64;

/// In PQ, from about 70 to 3,300 nits. Any other model leaves white near 1.
const WHITE_IN_PQ: Range<f32> = 0.47..0.88;

/// A second or two of plain loops. SDR-to-HDR models are far smaller.
const MOST_WORK: u64 = 1_000_000_000;

pub fn come_out_as_pq(model: &Model) -> Result<bool> {
    if model.scale != 1 {
        return Ok(false);
    }
    let geometry = model.for_executor.as_ref().unwrap_or(&model.for_runtime);
    let sides = geometry.fixed.map(|fixed| fixed.unwrap_or(SIDE.next_multiple_of(geometry.unit)));
    let [black, white] = extremes(model.range);
    let bars = |width: usize, x: usize| black + (white - black) * BARS[x * BARS.len() / width];

    let result = if model.for_executor.is_ok() {
        let (all, result) =
            lower::lower(&model.graph, model.ports, sides).map_err(Error::Engine)?;
        let network = all.pruned(result);
        if network.work() > MOST_WORK {
            return Ok(false);
        }
        reference::run(&network, |_, shape| Planes::new(shape, |_, _, x| bars(shape.width, x)))
    } else {
        let session = model.sessions.get(
            &model.graph,
            model.path.as_deref(),
            Provider::Cpu { is_background: false },
        )?;
        let widths = [sides[1], overview_side(sides[1])];
        let shape = Shape::new(model.ports.channels, sides);
        session.try_on(model.ports, shape, |is_overview, _, x| {
            bars(widths[usize::from(is_overview)], x)
        })?
    };

    let level = |bar: usize| {
        let green = result.at(1, sides[0] / 2, (2 * bar + 1) * sides[1] / (2 * BARS.len()));
        (green - black) / (white - black)
    };
    let levels: Vec<_> = (0..BARS.len()).map(level).collect();
    Ok(levels.is_sorted() && levels[0] < 0.15 && WHITE_IN_PQ.contains(&levels[BARS.len() - 1]))
}
