//! Choosing a macroblock's partitions from what the motion search finds.

use super::{ReferencePicture, Scene};
use crate::macroblock::{MOVES_AS_SKIP, Macroblock, STILL_QUADRANTS};
use crate::tuning::{
    B_HALVES_BITS, B_QUADRANTS_BITS, B_WHOLE_BITS, P_HALVES_BITS, P_QUADRANTS_BITS, P_WHOLE_BITS,
};
use crate::vector_prediction::Neighbours;
use framestay_encoding::motion::{Motion, Shape};
use framestay_encoding::reference::search::{Expected, Search, motion_bits};
use framestay_encoding::search_program::Step;
use framestay_encoding::tuning::Weights;

/// The macroblock at `place` with the best motion that `steps` find, and the eighths of a bit that this takes.
pub fn search(
    scene: &Scene,
    macroblocks: &[Macroblock],
    place: [usize; 2],
    steps: &[Step],
) -> (Macroblock, u32) {
    let macroblock = macroblocks[scene.grid.index(place)];
    let neighbours = Neighbours::of(macroblocks, scene.grid, place);
    let skip = if scene.is_b() {
        neighbours.b_skip(macroblock.flags & STILL_QUADRANTS)
    } else {
        neighbours.p_skip()
    };
    if steps[0] == Step::StopIfSkipped && macroblock.motion == skip {
        return (Macroblock { flags: macroblock.flags | MOVES_AS_SKIP, ..macroblock }, 0);
    }

    let weights = Weights::at(macroblock.qp);
    let expected = Expected { predicted: [0, 1].map(|list| neighbours.predict_whole(list)), skip };
    let mut search =
        Search::new(scene, place, |index| macroblocks[index].motion, weights, expected);
    search.run(steps);

    let mut chosen = (skip, 0);
    let mut least = search.skip_distortion;
    for shape in Shape::ALL {
        let (motion, distortion, vector_bits) = price(&search, &neighbours, shape);
        let bits = vector_bits + shape_bits(shape, scene.is_b());
        let cost = distortion + weights.lambda * bits;
        if cost < least {
            chosen = (motion, bits);
            least = cost;
        }
    }

    let (motion, bits) = chosen;
    let hint = if motion == skip { MOVES_AS_SKIP } else { 0 };
    (Macroblock { motion, flags: macroblock.flags & !MOVES_AS_SKIP | hint, ..macroblock }, bits)
}

/// The best motion of a `shape`, its distortion, and its bits against the vectors that the decoder will really predict.
fn price(
    search: &Search<ReferencePicture>,
    neighbours: &Neighbours,
    shape: Shape,
) -> ([Motion; 4], u32, u32) {
    let motion = [0, 1, 2, 3].map(|quadrant| search.best_of(shape, quadrant).motion);
    let mut distortion = 0;
    let mut bits = 0;
    for &first in shape.partitions() {
        distortion += search.best_of(shape, first).distortion;
        bits += motion_bits(motion[first], |list| neighbours.predict(&motion, shape, first, list));
    }
    (motion, distortion, bits)
}

/// The eighths of a bit that the type of a macroblock of this shape takes.
fn shape_bits(shape: Shape, is_b: bool) -> u32 {
    (match (shape, is_b) {
        (Shape::Whole, false) => P_WHOLE_BITS,
        (Shape::Quadrants, false) => P_QUADRANTS_BITS,
        (_, false) => P_HALVES_BITS,
        (Shape::Whole, true) => B_WHOLE_BITS,
        (Shape::Quadrants, true) => B_QUADRANTS_BITS,
        (_, true) => B_HALVES_BITS,
    }) as u32
}
