//! The shortest way around obstacles, by their corners.

use super::terrain::{Block, Landscape};
use crate::box_tree::{Bounds, BoxTree};
use crate::geometry::raised;
use glam::Vec2;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// In metres: what is higher is not climbed.
pub const CLIMBABLE: f32 = 0.45;
/// How near the middle of a body may come to an obstacle, and how wide it takes a corner, which it then cuts.
pub const CLEARANCE: f32 = 0.28;
const CORNER: f32 = 0.5;
/// In metres: how far round it would rather go than meet one edge of the terrain.
const WORTH_AN_EDGE: f32 = 1000.0;

/// In metres: how much longer than the straight line a way may be in the first search.
const FIRST_SLACK: f32 = 1.0;
/// The start and the goal come before the corners among a search's points.
const START: usize = 0;
const GOAL: usize = 1;
const FIRST_CORNER: usize = 2;

/// The obstacles that cannot be stepped on, and the corners that they are passed by.
pub struct Walls<'a> {
    land: &'a Landscape,
    /// Each wall with its obstacle's number, counting from 1.
    walls: Vec<(usize, &'a Block)>,
    wall_tree: BoxTree,
    corners: Vec<Vec2>,
    corner_tree: BoxTree,
}

impl<'a> Walls<'a> {
    pub fn of(land: &'a Landscape) -> Self {
        let numbered = land.obstacles.iter().zip(1..);
        let walls: Vec<_> = numbered
            .filter(|((_, obstacle), _)| obstacle.height > CLIMBABLE)
            .map(|((block, _), number)| (number, block))
            .collect();
        let corners: Vec<_> = walls.iter().flat_map(|(_, wall)| wall.corners(CORNER)).collect();
        let wall_tree = BoxTree::new(walls.iter().map(|(_, wall)| wall.bounds()));
        let corner_tree = BoxTree::new(corners.iter().map(|&at| Bounds::around([raised(at, 0.0)])));
        Self { land, walls, wall_tree, corners, corner_tree }
    }

    /// The number of the first obstacle that leaves no room for a body at `point`.
    pub fn at(&self, point: Vec2) -> Option<usize> {
        self.barring(point, point).map(|(number, _)| number).min()
    }

    /// The corners to pass between two points, or `None` if there is no way.
    ///
    /// Only ways up to some length are tried, and then longer ones, so far obstacles cost nothing.
    pub fn detour(&self, from: Vec2, to: Vec2) -> Option<Vec<Vec2>> {
        if self.barring(from, to).next().is_none() {
            return Some(Vec::new());
        }
        let mut slack = FIRST_SLACK;
        loop {
            let mut search = Search::new(self, [from, to], from.distance(to) + slack);
            let corners = search.run();
            if corners.is_some() || !search.has_met_limit {
                return corners;
            }
            slack *= 4.0;
        }
    }

    fn barring(&self, from: Vec2, to: Vec2) -> impl Iterator<Item = (usize, &'a Block)> {
        // The clearance around a turned wall reaches further at its corners.
        let near = self.wall_tree.along(from, to, 1.5 * CLEARANCE);
        near.map(|wall| self.walls[wall]).filter(move |(_, wall)| wall.bars(from, to, CLEARANCE))
    }

    /// Whether one wall hides all of a box. A wall's shadow is convex, so the box's corners tell.
    fn hides(&self, from: Vec2, bounds: Bounds) -> bool {
        let corners = bounds.footprint();
        let way = corners[0].midpoint(corners[2]) - from;
        // A near wall has the widest shadow.
        let first = [2.0, 8.0, f32::INFINITY]
            .into_iter()
            .find_map(|reach| self.barring(from, from + way.clamp_length_max(reach)).next());
        first.is_some_and(|(_, wall)| corners.iter().all(|&at| wall.bars(from, at, CLEARANCE)))
    }
}

/// An A* search from corner to corner, among the ways that are no longer than a limit.
struct Search<'a> {
    walls: &'a Walls<'a>,
    ends: [Vec2; 2],
    limit: f32,
    has_met_limit: bool,
    /// For each point, the length of the best way to it so far, and the point before it.
    best: Vec<(f32, usize)>,
    /// The points whose ways are not settled. Their order decides between ways of equal length.
    open: Vec<usize>,
    /// Each point's place in `open`.
    places: Vec<Option<usize>>,
    /// The bits of a way's least length to the goal, its point's place, and that point.
    queue: BinaryHeap<Reverse<(u32, usize, usize)>>,
}

impl<'a> Search<'a> {
    fn new(walls: &'a Walls<'a>, ends: [Vec2; 2], limit: f32) -> Self {
        let count = FIRST_CORNER + walls.corners.len();
        Self {
            walls,
            ends,
            limit,
            has_met_limit: false,
            best: vec![(f32::INFINITY, START); count],
            open: (0..count).collect(),
            places: (0..count).map(Some).collect(),
            queue: BinaryHeap::new(),
        }
    }

    fn run(&mut self) -> Option<Vec<Vec2>> {
        self.best[START].0 = 0.0;
        self.enqueue(START);
        loop {
            match self.settle_next()? {
                GOAL => break,
                point => self.go_on_from(point),
            }
        }
        let back =
            std::iter::successors(Some(self.best[GOAL].1), |&point| Some(self.best[point].1));
        let mut corners: Vec<_> =
            back.take_while(|&point| point != START).map(|point| self.position(point)).collect();
        corners.reverse();
        Some(corners)
    }

    fn position(&self, point: usize) -> Vec2 {
        match point {
            START | GOAL => self.ends[point],
            _ => self.walls.corners[point - FIRST_CORNER],
        }
    }

    fn enqueue(&mut self, point: usize) {
        let least = self.best[point].0 + self.position(point).distance(self.ends[GOAL]);
        if let Some(place) = self.places[point].filter(|_| least.is_finite()) {
            self.queue.push(Reverse((least.to_bits(), place, point)));
        }
    }

    /// Takes the most promising point out of the open ones.
    fn settle_next(&mut self) -> Option<usize> {
        loop {
            let Reverse((least, _, point)) = self.queue.pop()?;
            let Some(place) = self.places[point].take() else { continue };
            if f32::from_bits(least) > self.limit {
                self.has_met_limit = true;
                return None;
            }
            self.open.swap_remove(place);
            if let Some(&moved) = self.open.get(place) {
                self.places[moved] = Some(place);
                self.enqueue(moved);
            }
            return Some(point);
        }
    }

    /// Tries the straight way from `point` to each one that it may see.
    fn go_on_from(&mut self, point: usize) {
        let walls = self.walls;
        let from = self.position(point);
        let gone = self.best[point].0;
        let is_wanted = |bounds: Bounds| {
            let least = gone + bounds.distance(from) + bounds.distance(self.ends[GOAL]);
            self.has_met_limit |= least > self.limit;
            least <= self.limit && !walls.hides(from, bounds)
        };
        let corners: Vec<_> = walls.corner_tree.search(is_wanted).collect();

        for next in corners.into_iter().map(|corner| FIRST_CORNER + corner).chain([GOAL]) {
            let to = self.position(next);
            let length = gone + from.distance(to);
            let may_gain = self.places[next].is_some() && length < self.best[next].0;
            if !may_gain || walls.barring(from, to).next().is_some() {
                continue;
            }
            let length = length + WORTH_AN_EDGE * edges(walls.land, from, to) as f32;
            if length < self.best[next].0 {
                self.best[next] = (length, point);
                self.enqueue(next);
            }
        }
    }
}

/// How often the middle of a body and its two sides meet a wall or a drop on a straight way.
fn edges(land: &Landscape, from: Vec2, to: Vec2) -> usize {
    const PART: f32 = 0.1;
    let (along, length) = (to - from).normalize_and_length();
    let count = |aside: f32| {
        let height = |part: usize| {
            land.height(from + along * length.min(part as f32 * PART) + along.perp() * aside)
        };
        let is_edge = |part: &usize| (height(part + 1) - height(*part)).abs() > CLIMBABLE;
        (0..=(length / PART) as usize).filter(is_edge).count()
    };
    [-0.7, 0.0, 0.7].map(|share| count(share * CLEARANCE)).into_iter().sum()
}
