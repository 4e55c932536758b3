//! How far a graph looks that the executor cannot read: one end of a strip is changed, and the change is followed.

use crate::Result;
use crate::lower::Ports;
use crate::network::{Feed, Shape};
use crate::onnx_runtime::Session;
use crate::tiles::WIDEST_HALO;

/// A multiple of every unit, as is the part that is changed.
const LENGTH: usize = 256;
const CHANGED: usize = 64;

/// A fifth of a ten-bit step.
const NOTICEABLE: f32 = 2e-4;
/// For a reach that depends on the place, as it does where attention has windows.
const MARGIN: usize = 8;

/// The overlap that tiles need, or `None` if the model must see the whole frame.
pub fn halo(session: &Session, ports: Ports, scale: usize) -> Result<Option<usize>> {
    let mut reach = 0;
    for axis in [0, 1] {
        let sides = if axis == 0 { [LENGTH, CHANGED] } else { [CHANGED, LENGTH] };
        let run = |change: f32| {
            session.try_on(ports, sides, |feed, y, x| {
                let texture = 0.3 + 0.2 * ((x * x + 3 * y * y + x * y) as f32).sin();
                if feed == Feed::Picture && [y, x][axis] < CHANGED {
                    texture + change
                } else {
                    texture
                }
            })
        };
        let before = run(0.0)?;
        let after = run(0.5)?;

        let Shape { height, width, .. } = before.shape;
        let changes = before.values.iter().zip(&after.values).enumerate();
        let noticed = changes.filter(|(_, (before, after))| (*before - *after).abs() > NOTICEABLE);
        let furthest =
            noticed.map(|(index, _)| [index / width % height, index % width][axis] / scale).max();
        reach = reach.max((furthest.unwrap_or(0) + 1).saturating_sub(CHANGED));
    }
    Ok(Some(reach + MARGIN).filter(|&halo| halo <= WIDEST_HALO))
}
