//! A unit's sample adaptive offsets (H.265, 7.3.8.3).

use super::Cabac;
use super::contexts::{SAO_MERGE, SAO_TYPE};
use crate::unit::Unit;

/// Whether any of the `units` has offsets in luma, and in chroma.
pub fn planes_with_offsets(units: &[Unit]) -> [bool; 2] {
    [0, 1].map(|plane| units.iter().any(|unit| unit.offsets[plane].direction().is_some()))
}

/// Writes the offsets of a `unit`, which may be those of its `neighbours` on the left and above.
pub fn write(
    cabac: &mut Cabac,
    unit: &Unit,
    neighbours: [Option<&Unit>; 2],
    planes_with_offsets: [bool; 2],
    depth: u32,
) {
    if planes_with_offsets == [false; 2] {
        return;
    }
    for neighbour in neighbours.into_iter().flatten() {
        let is_same = neighbour.offsets == unit.offsets;
        cabac.bin(SAO_MERGE, is_same);
        if is_same {
            return;
        }
    }

    for (plane, offsets) in unit.offsets.into_iter().enumerate() {
        // Cr has the kind and the direction of Cb.
        let has_own_kind = plane < 2;
        if has_own_kind && planes_with_offsets[plane] {
            cabac.bin(SAO_TYPE, offsets.direction().is_some());
        }
        let Some(direction) = offsets.direction() else { continue };
        if has_own_kind {
            cabac.bypass(true); // Edges, not bands.
        }
        for size in offsets.sizes() {
            cabac.unary(size, (1 << (depth - 5)) - 1);
        }
        if has_own_kind {
            cabac.fixed(direction as u32, 2);
        }
    }
}
