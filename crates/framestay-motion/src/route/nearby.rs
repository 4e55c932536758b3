//! The tagged volumes that a character may touch soon, out of all of a route's.

use crate::box_tree::{Bounds, BoxTree};
use crate::geometry::{flat, raised};
use crate::{Pilot, Rig, Volume};
use std::time::Duration;

/// How long one choice of volumes holds.
pub const VALID_FOR: Duration = Duration::from_millis(250);
/// The times ahead, in seconds, that a character's steps and hands may be planned for meanwhile.
const AHEAD: [f32; 7] = [0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5];
/// For an adult, in metres: further than any limb reaches from the way.
const REACH: f32 = 3.0;

/// An index of volumes, with room for any choice of them, so that choosing allocates nothing.
#[derive(Clone, Debug)]
pub struct Nearby {
    tree: BoxTree,
    indices: Vec<usize>,
    chosen: Vec<Volume>,
}

impl Nearby {
    pub fn new(all: &[Volume]) -> Self {
        let bounds = |volume: &Volume| {
            Bounds::around([raised(volume.place.position, 0.0)]).grown(volume.size.length() / 2.0)
        };
        let tree = BoxTree::new(all.iter().map(bounds));
        Self { tree, indices: vec![0; all.len()], chosen: all.to_vec() }
    }

    /// Those of `all` that lie near the pilot's way, in their own order.
    pub fn choose(&mut self, all: &[Volume], pilot: &dyn Pilot, rig: &Rig) -> &[Volume] {
        let way = Bounds::around(AHEAD.map(|seconds| raised(pilot.ahead(seconds).position, 0.0)));
        let middle = flat(way.min.midpoint(way.max));
        let radius = way.min.distance(way.max) + REACH * rig.scale().max(1.0);

        let mut count = 0;
        for index in self.tree.search(|bounds| bounds.distance(middle) <= radius) {
            self.indices[count] = index;
            count += 1;
        }
        self.indices[..count].sort_unstable();
        for (chosen, &index) in self.chosen.iter_mut().zip(&self.indices[..count]) {
            *chosen = all[index];
        }
        &self.chosen[..count]
    }
}
