//! Sample adaptive offsets (H.265, 8.7.3). Two by two units share theirs, which then take few bits.

use super::picture::Draft;
use super::planes::{Area, Planes};
use crate::tuning::{OFFSET_STEP_BITS, OFFSETS_BITS};
use crate::unit::{Node, Offsets};

/// The step to one of a sample's two neighbours, in each direction.
const DIRECTIONS: [[i32; 2]; 4] = [[1, 0], [0, 1], [1, 1], [-1, 1]];
/// No error counts as more, so that a sum and a count fit a word.
const LARGEST_ERROR: i32 = 63;

/// The offset that a sample gets: that of a valley, a hollow corner, a raised corner or a peak.
fn category(picture: &Planes, plane: usize, place: [i32; 2], direction: usize) -> Option<usize> {
    let size = picture.size(plane);
    let mut shape = 0;
    for way in [-1, 1] {
        let other = [0, 1].map(|axis| place[axis] + way * DIRECTIONS[direction][axis]);
        if (0..2).any(|axis| !(0..size[axis]).contains(&other[axis])) {
            return None;
        }
        shape += (picture.sample(plane, place) - picture.sample(plane, other)).signum();
    }
    [-2, -1, 1, 2].iter().position(|&other| other == shape)
}

/// Valleys and hollows can only be raised, and the others only lowered.
fn sign_of(category: usize) -> i32 {
    if category < 2 { 1 } else { -1 }
}

impl Draft<'_> {
    /// Chooses the offsets of the deblocked picture, and adds them.
    pub fn add_offsets(&mut self) {
        let deblocked = self.decoded.clone();
        for region in self.grid.in_squares_of(2).places() {
            let members = (0..4).map(|member| Self::macroblock_place(region, member));
            let places: Vec<_> =
                members.filter(|&[x, y]| x < self.grid.across && y < self.grid.down).collect();
            for planes in [&[0][..], &[1, 2]] {
                let Some(direction) = self.best_direction(&deblocked, &places, planes) else {
                    continue;
                };
                for &plane in planes {
                    let (_, sizes) = self.best_sizes(&deblocked, &places, plane, direction);
                    for &place in &places {
                        self.add_to_unit(&deblocked, place, plane, Offsets::new(direction, sizes));
                    }
                }
            }
        }
    }

    fn best_direction(
        &self,
        deblocked: &Planes,
        places: &[[usize; 2]],
        planes: &[usize],
    ) -> Option<usize> {
        let mut best = None;
        let mut most = self.facts(places[0]).lambda as i32 * OFFSETS_BITS;
        for direction in 0..DIRECTIONS.len() {
            let gain = planes
                .iter()
                .map(|&plane| self.best_sizes(deblocked, places, plane, direction).0)
                .sum();
            if gain > most {
                best = Some(direction);
                most = gain;
            }
        }
        best
    }

    /// What the best offsets in one `direction` gain in the units at these `places`, and their sizes.
    fn best_sizes(
        &self,
        deblocked: &Planes,
        places: &[[usize; 2]],
        plane: usize,
        direction: usize,
    ) -> (i32, [u32; 4]) {
        let mut counts = [0; 4];
        let mut sums = [0; 4];
        for place in places.iter().flat_map(|&place| Area::of(place, Node::ROOT, plane).places()) {
            if let Some(category) = category(deblocked, plane, place, direction) {
                let error = self.source.sample(plane, place) - deblocked.sample(plane, place);
                counts[category] += 1;
                sums[category] += sign_of(category) * error.clamp(-LARGEST_ERROR, LARGEST_ERROR);
            }
        }

        let depth = self.scene.format.depth();
        let step_cost = self.facts(places[0]).lambda as i32 * OFFSET_STEP_BITS;
        let best = [0, 1, 2, 3].map(|category| {
            let mut best = (0, 0);
            for size in 1..1 << (depth - 5) {
                let saved = size * (2 * sums[category] - size * counts[category]);
                let gain = saved * (16 >> (2 * (depth - 8))) - size * step_cost;
                if gain > best.0 {
                    best = (gain, size as u32);
                }
            }
            best
        });
        (best.iter().map(|best| best.0).sum(), best.map(|best| best.1))
    }

    fn add_to_unit(
        &mut self,
        deblocked: &Planes,
        place: [usize; 2],
        plane: usize,
        offsets: Offsets,
    ) {
        self.units[self.grid.index(place)].offsets[plane] = offsets;
        for place in Area::of(place, Node::ROOT, plane).places() {
            if let Some(category) = offsets
                .direction()
                .and_then(|direction| category(deblocked, plane, place, direction))
            {
                let offset = sign_of(category) * offsets.sizes()[category] as i32;
                self.decoded.set(plane, place, deblocked.sample(plane, place) + offset);
            }
        }
    }
}
