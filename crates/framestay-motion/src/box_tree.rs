//! A bounding volume hierarchy: finds those of many things that are near a point or a line.
//!
//! It knows only the things' boxes, so it serves solids, triangles and bodies alike. Its nodes lie in one array in
//! depth-first order, so a search needs no stack and allocates nothing.

use crate::geometry::flat;
use glam::{Vec2, Vec3};

/// A box along the world's axes.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    pub min: Vec3,
    pub max: Vec3,
}

impl Bounds {
    /// The smallest box that holds these points.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        let empty = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };
        points
            .into_iter()
            .fold(empty, |all, point| Self { min: all.min.min(point), max: all.max.max(point) })
    }

    pub fn grown(self, margin: f32) -> Self {
        Self { min: self.min - margin, max: self.max + margin }
    }

    /// The box's corners as seen from above.
    pub fn footprint(self) -> [Vec2; 4] {
        let [min, max] = [self.min, self.max].map(flat);
        [min, min.with_x(max.x), max, max.with_x(min.x)]
    }

    /// The distance from a point to the box, as seen from above.
    pub fn distance(self, point: Vec2) -> f32 {
        point.distance(point.clamp(flat(self.min), flat(self.max)))
    }

    /// Whether the line between two points meets the box, as seen from above.
    pub fn meets(self, from: Vec2, to: Vec2) -> bool {
        let [min, max] = [self.min, self.max].map(flat);
        let across = (to - from).perp();
        let overlaps = from.min(to).cmple(max).all() && from.max(to).cmpge(min).all();
        overlaps && across.dot(min.midpoint(max) - from).abs() <= across.abs().dot(max - min) / 2.0
    }
}

#[derive(Clone, Copy, Debug)]
struct Node {
    bounds: Bounds,
    /// The index of the first node after this one's branch.
    end: usize,
    /// The index of the thing, in a leaf.
    item: Option<usize>,
}

/// The boxes of some things, which are known by their places in the order that they were given in.
#[derive(Clone, Debug, Default)]
pub struct BoxTree {
    nodes: Vec<Node>,
}

impl BoxTree {
    pub fn new(boxes: impl IntoIterator<Item = Bounds>) -> Self {
        let mut items: Vec<_> = boxes.into_iter().enumerate().collect();
        let mut tree = Self::default();
        if !items.is_empty() {
            tree.add_branch(&mut items);
        }
        tree
    }

    /// Halves the items along the axis that their middles spread furthest on.
    fn add_branch(&mut self, items: &mut [(usize, Bounds)]) {
        let index = self.nodes.len();
        let bounds = Bounds::around(items.iter().flat_map(|(_, own)| [own.min, own.max]));
        let item = (items.len() == 1).then_some(items[0].0);
        self.nodes.push(Node { bounds, end: 0, item });

        if item.is_none() {
            let middle = |(_, own): &(usize, Bounds)| own.min.midpoint(own.max);
            let spread = Bounds::around(items.iter().map(middle));
            let axis = (spread.max - spread.min).max_position();
            let half = items.len() / 2;
            items.select_nth_unstable_by(half, |one, other| {
                middle(one)[axis].total_cmp(&middle(other)[axis])
            });
            self.add_branch(&mut items[..half]);
            self.add_branch(&mut items[half..]);
        }
        self.nodes[index].end = self.nodes.len();
    }

    /// The things whose boxes are wanted, in no order. A box that holds a wanted one must be wanted too.
    pub fn search(&self, mut is_wanted: impl FnMut(Bounds) -> bool) -> impl Iterator<Item = usize> {
        let mut next = 0;
        std::iter::from_fn(move || {
            loop {
                let node = self.nodes.get(next)?;
                if !is_wanted(node.bounds) {
                    next = node.end;
                    continue;
                }
                next += 1;
                if node.item.is_some() {
                    return node.item;
                }
            }
        })
    }

    /// The things whose boxes come within `margin` of a line, as seen from above.
    pub fn along(&self, from: Vec2, to: Vec2, margin: f32) -> impl Iterator<Item = usize> {
        self.search(move |bounds| bounds.grown(margin).meets(from, to))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_finds_what_a_scan_does() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut point = || Vec3::from([(); 3].map(|()| 50.0 * random.f32()));
        for count in [0, 1, 2, 333] {
            let boxes: Vec<_> = (0..count).map(|_| Bounds::around([point()]).grown(1.0)).collect();
            let tree = BoxTree::new(boxes.iter().copied());
            for _ in 0..50 {
                let [from, to] = [point(), point()].map(flat);
                let mut found: Vec<_> = tree.along(from, to, 0.5).collect();
                found.sort_unstable();
                let scanned = (0..count).filter(|&item| boxes[item].grown(0.5).meets(from, to));
                assert_eq!(found, Vec::from_iter(scanned));
            }
        }
    }
}
