//! A scan through memory in order, with boxes of two sizes to skip by.

use super::{BLOCK, Best, Blocks, Bounds, Features};

/// The small boxes in a large one.
const GROUP: usize = 16;

#[derive(Clone, Debug)]
pub struct Scan {
    large: Vec<Bounds>,
    small: Vec<Bounds>,
}

impl Scan {
    pub fn over(points: &[Features]) -> Self {
        let boxes = |size| points.chunks(size).map(|chunk| Bounds::of(chunk.iter())).collect();
        Self { large: boxes(GROUP * BLOCK), small: boxes(BLOCK) }
    }

    pub fn search(&self, blocks: &Blocks, query: &Features, best: &mut Best) {
        let costs = || self.large.iter().map(|bounds| bounds.cost(query)).enumerate();
        let search_group = |group: usize, best: &mut Best| {
            for (block, bounds) in self.small.iter().enumerate().skip(group * GROUP).take(GROUP) {
                if best.allows(bounds.cost(query)) {
                    blocks.search(block, query, best);
                }
            }
        };

        // The nearest box goes first, so that the others have a low cost to beat.
        let Some((nearest, _)) = costs().min_by(|one, other| one.1.total_cmp(&other.1)) else {
            return;
        };
        search_group(nearest, best);
        for (group, cost) in costs() {
            if group != nearest && best.allows(cost) {
                search_group(group, best);
            }
        }
    }
}
