//! The motion that a decoder expects of a coding unit (H.265, 8.5.3.2), for one reference picture in each list.

use crate::tuning::MERGE_CANDIDATES;
use crate::unit::{Node, Unit};
use framestay_encoding::grid::Grid;
use framestay_encoding::motion::{Motion, NO_MOTION, Vector};

/// A `vector` that spans so many frames, `from`, scaled to span so many others, `to`.
pub fn scaled(vector: Vector, from: i32, to: i32) -> Vector {
    let inverse = (16384 + from.abs() / 2) / from;
    let factor = ((to * inverse + 32) >> 6).clamp(-4096, 4095);
    let [x, y] =
        vector.parts().map(|part| (factor * part).signum() * (((factor * part).abs() + 127) >> 8));
    Vector::new(x, y)
}

/// The motions that a coding unit can merge with, in order.
#[derive(Default)]
pub struct MergeList {
    motions: [Motion; 5],
    count: usize,
}

impl MergeList {
    fn push(&mut self, motion: Motion) {
        if motion != NO_MOTION && self.count < MERGE_CANDIDATES as usize {
            self.motions[self.count] = motion;
            self.count += 1;
        }
    }

    /// Adds a B picture's pairs of one candidate's past vector and another's future one.
    pub fn add_combinations(&mut self) {
        let earlier = self.motions;
        for second in 1..self.count {
            for first in 0..second {
                for [past, future] in [[first, second], [second, first]] {
                    let motion = [earlier[past][0], earlier[future][1]];
                    if motion.iter().all(|vector| vector.is_used()) {
                        self.push(motion);
                    }
                }
            }
        }
    }

    /// `merge_idx` of a `motion`, if the list or the `still` motion that ends it has that.
    pub fn index_of(mut self, motion: Motion, still: Motion) -> Option<usize> {
        self.push(still);
        self.motions[..self.count].iter().position(|&candidate| candidate == motion)
    }
}

/// The motion of no displacement, in a picture with these `distances` from its references.
pub fn still_motion(distances: [i32; 2]) -> Motion {
    distances.map(|distance| if distance == 0 { Vector::NONE } else { Vector::ZERO })
}

/// The motion around a coding unit. Where there is none, or it is intra, it is `NO_MOTION`.
pub struct Neighbours {
    /// A0 and A1: below the left side, and at its end.
    left: [Motion; 2],
    /// B0, B1 and B2: beyond the upper side, at its end, and before it.
    above: [Motion; 3],
    temporal: Motion,
}

impl Neighbours {
    /// The neighbours of a `node` in the unit at `place`.
    pub fn of(units: &[Unit], grid: Grid, place: [usize; 2], node: Node) -> Self {
        let motion_at = |block| match node.neighbour(grid, place, block) {
            Some((unit, block)) => units[unit].motion[block / 4],
            None => NO_MOTION,
        };
        let [x, y] = node.corner();
        let side = node.side();
        Self {
            left: [[x - 1, y + side], [x - 1, y + side - 1]].map(motion_at),
            above: [[x + side, y - 1], [x + side - 1, y - 1], [x - 1, y - 1]].map(motion_at),
            temporal: temporal_motion(units, grid, place, node),
        }
    }

    /// The spatial and temporal candidates for merging.
    pub fn merge_list(&self) -> MergeList {
        let [a0, a1] = self.left;
        let [b0, b1, b2] = self.above;
        let mut list = MergeList::default();
        list.push(a1);
        for (motion, rival) in [(b1, a1), (b0, b1), (a0, a1)] {
            if motion != rival {
                list.push(motion);
            }
        }
        if list.count < 4 && b2 != a1 && b2 != b1 {
            list.push(b2);
        }
        list.push(self.temporal);
        list
    }

    /// The two predictions of a vector into one `list`, in a picture with these `distances` from its references.
    pub fn predictions(&self, list: usize, distances: [i32; 2]) -> [Vector; 2] {
        let same = |motions: &[Motion]| {
            motions.iter().map(|motion| motion[list]).fold(Vector::NONE, Vector::or)
        };
        let any = |motions: &[Motion]| match motions.iter().find(|&&motion| motion != NO_MOTION) {
            None => Vector::NONE,
            Some(motion) if motion[list].is_used() => motion[list],
            Some(motion) => scaled(motion[1 - list], distances[1 - list], distances[list]),
        };
        let [first, second] = if self.left == [NO_MOTION; 2] {
            [same(&self.above), any(&self.above)]
        } else {
            [same(&self.left).or(any(&self.left)), same(&self.above)]
        };

        let second = if second == first { Vector::NONE } else { second };
        let mut found =
            [first, second, self.temporal[list]].into_iter().filter(|vector| vector.is_used());
        [(); 2].map(|()| found.next().unwrap_or(Vector::ZERO))
    }
}

/// What the collocated picture predicts for a `node`: from beyond its lower right corner, or else from its middle.
pub fn temporal_motion(units: &[Unit], grid: Grid, place: [usize; 2], node: Node) -> Motion {
    let motion_at = |blocks: isize| {
        let [x, y] = node.corner().map(|first| (first + blocks) / 4);
        let is_below_unit = y >= 2;
        if is_below_unit {
            return NO_MOTION;
        }
        let unit = grid.neighbour(place, [x / 2, 0]);
        unit.map_or(NO_MOTION, |unit| units[unit].temporal[(2 * y + x % 2) as usize])
    };
    match motion_at(node.side()) {
        NO_MOTION => motion_at(node.side() / 2),
        motion => motion,
    }
}
