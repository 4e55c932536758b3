//! The shapes that a route's ground is made of.

use super::{FARTHEST, Point, Route, within};
use crate::box_tree::{Bounds, BoxTree};
use crate::character::crossing;
use crate::error::refuse;
use crate::geometry::{flat, raised, yaw_of};
use crate::{Ground, Hit, Place, Result, Tag, Volume};
use glam::{Vec2, Vec3};
use serde::Deserialize;
use std::f32::consts::PI;

/// In metres: more than rounding, and the overlap of blocks, can put a solid outside its box.
const ROUNDING: f32 = 0.01;

/// A solid that rises from the floor. Where several overlap, the highest counts.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", deny_unknown_fields)]
#[non_exhaustive]
pub enum Terrain {
    /// A ramp, or with both ends at one height a platform.
    Slope {
        /// The middle of one end.
        from: Point,
        /// The middle of the other.
        to: Point,
        /// The width, in metres.
        width: f32,
    },
    /// A flight of stairs. Its first riser is at the lower end, and its last tread is level with the higher.
    Steps {
        /// The middle of one end.
        from: Point,
        /// The middle of the other.
        to: Point,
        /// The width, in metres.
        width: f32,
        /// The number of treads.
        #[serde(deserialize_with = "whole")]
        count: u32,
    },
    /// A smooth, round hill.
    Hill {
        /// The hill's summit.
        top: Point,
        /// In metres from there to where it meets the floor.
        radius: f32,
    },
}

/// Some tools write every number with a point.
fn whole<'de, D: serde::Deserializer<'de>>(from: D) -> std::result::Result<u32, D::Error> {
    match f64::deserialize(from)? {
        number if f64::from(number as u32) == number => Ok(number as u32),
        number => Err(serde::de::Error::custom(format_args!("{number} is not a count"))),
    }
}

/// A box. One that is too high to step on is walked around.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Obstacle {
    /// The middle of the obstacle along x, in metres.
    pub x: f32,
    /// The middle of the obstacle along z, in metres.
    pub z: f32,
    /// Along x, before it is turned.
    pub width: f32,
    /// Along z, before it is turned.
    pub depth: f32,
    /// Above the terrain at its middle.
    pub height: f32,
    /// In degrees, counter-clockwise as seen from above.
    #[serde(default)]
    pub yaw: f32,
    /// What the character puts on the obstacle.
    #[serde(default, deserialize_with = "super::any_case::optional")]
    pub tag: Option<Tag>,
}

impl Terrain {
    pub(super) fn check(&self) -> Result<()> {
        match *self {
            Self::Hill { top, radius } => top.check().and(within("radius", radius, 0.1..=FARTHEST)),
            Self::Slope { from, to, width } | Self::Steps { from, to, width, .. } => {
                from.check().and(to.check()).and(within("width", width, 0.01..=FARTHEST))?;
                if flat(Vec3::from(to) - Vec3::from(from)).length() < 0.01 {
                    refuse!("from and to must differ in x or z");
                }
                let Self::Steps { count, .. } = self else { return Ok(()) };
                within("count", *count as f32, 1.0..=1000.0)
            }
        }
    }
}

impl Obstacle {
    pub(super) fn check(&self) -> Result<()> {
        Point { x: self.x, y: 0.0, z: self.z }.check().and(within(
            "yaw",
            self.yaw,
            -360.0..=360.0,
        ))?;
        let sizes = [("width", self.width), ("depth", self.depth), ("height", self.height)];
        sizes.into_iter().try_for_each(|(name, size)| within(name, size, 0.01..=FARTHEST))
    }
}

/// A box whose top may slope along its depth.
#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub place: Place,
    pub half: Vec2,
    /// The heights of its top, at the back and at the front.
    pub heights: [f32; 2],
    /// The way that it faces, which is kept to spare the sine.
    forward: Vec2,
}

impl Block {
    fn new(place: Place, half: Vec2, heights: [f32; 2]) -> Self {
        Self { place, half, heights, forward: place.forward() }
    }

    fn between(from: Vec3, to: Vec3, width: f32) -> Self {
        let way = flat(to - from);
        let place = Place { position: flat(from.midpoint(to)), yaw: yaw_of(way) };
        Self::new(place, Vec2::new(width, way.length()) / 2.0, [from.y, to.y])
    }

    fn top(&self, point: Vec2) -> Option<Hit> {
        /// So that no ray slips between two blocks that meet.
        const OVERLAP: f32 = 1e-4;
        let way = point - self.place.position;
        let own = Vec2::new(way.perp_dot(self.forward), way.dot(self.forward));
        own.abs().cmple(self.half + OVERLAP).all().then(|| {
            let slope = (self.heights[1] - self.heights[0]) / (2.0 * self.half.y);
            let height = self.heights[0].midpoint(self.heights[1]) + slope * own.y;
            Hit { height, normal: raised(self.forward * -slope, 1.0).normalize() }
        })
    }

    /// The box around the block, from the floor to its top.
    pub fn bounds(&self) -> Bounds {
        let top = self.heights[0].max(self.heights[1]);
        Bounds::around(
            self.corners(0.0).into_iter().flat_map(|at| [0.0, top].map(|y| raised(at, y))),
        )
    }

    /// Whether the line between two points comes within `margin` of it.
    pub fn bars(&self, from: Vec2, to: Vec2, margin: f32) -> bool {
        crossing(self.place, self.half + margin, from, to - from)
            .is_some_and(|[enters, _]| enters <= 1.0)
    }

    /// Counter-clockwise as seen from above, starting at the back.
    pub fn corners(&self, margin: f32) -> [Vec2; 4] {
        [[1.0, -1.0], [-1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]]
            .map(|sign| self.place.carry((self.half + margin) * Vec2::from(sign)))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Hill {
    pub top: Vec3,
    pub radius: f32,
}

impl Hill {
    fn bounds(&self) -> Bounds {
        let out = raised(Vec2::splat(self.radius), 0.0);
        Bounds::around([self.top.with_y(0.0) - out, self.top + out])
    }

    /// A raised cosine.
    pub fn top(&self, point: Vec2) -> Option<Hit> {
        let (out, distance) = (point - flat(self.top)).normalize_and_length();
        (distance < self.radius).then(|| {
            let (sine, cosine) = (PI * distance / self.radius).sin_cos();
            let fall = self.top.y * PI / (2.0 * self.radius) * sine;
            Hit {
                height: self.top.y * (1.0 + cosine) / 2.0,
                normal: raised(out * fall, 1.0).normalize(),
            }
        })
    }
}

/// A route's terrain and obstacles as solids.
#[derive(Clone, Debug, Default)]
pub struct Landscape {
    pub blocks: Vec<Block>,
    pub hills: Vec<Hill>,
    pub obstacles: Vec<(Block, Obstacle)>,
    pub volumes: Vec<Volume>,
    /// The boxes of the blocks, then of the obstacles, then of the hills.
    solids: BoxTree,
}

impl Landscape {
    pub fn of(route: &Route) -> Self {
        let mut land = Self::default();
        for terrain in &route.terrain {
            match *terrain {
                Terrain::Hill { top, radius } => land.hills.push(Hill { top: top.into(), radius }),
                Terrain::Slope { from, to, width } => {
                    land.blocks.push(Block::between(from.into(), to.into(), width))
                }
                Terrain::Steps { from, to, width, count } => {
                    let [low, high]: [Vec3; 2] =
                        if from.y <= to.y { [from, to] } else { [to, from] }.map(Into::into);
                    land.blocks.extend((0..count).map(|tread| {
                        let [near, far] = [tread, tread + 1]
                            .map(|edge| low.lerp(high, edge as f32 / count as f32));
                        Block::between(near.with_y(far.y), far, width)
                    }));
                }
            }
        }
        land.index();

        let stand = |obstacle: &Obstacle| {
            let place = Place {
                position: Vec2::new(obstacle.x, obstacle.z),
                yaw: obstacle.yaw.to_radians(),
            };
            let top = land.height(place.position) + obstacle.height;
            (
                Block::new(place, Vec2::new(obstacle.width, obstacle.depth) / 2.0, [top; 2]),
                *obstacle,
            )
        };
        land.obstacles = route.obstacles.iter().map(stand).collect();
        let volume = |(block, obstacle): &(Block, Obstacle)| {
            Some(Volume::new(block.place, block.half * 2.0, block.heights[0], obstacle.tag?))
        };
        land.volumes = land.obstacles.iter().filter_map(volume).collect();
        land.index();
        land
    }

    fn index(&mut self) {
        let blocks = self.blocks.iter().chain(self.obstacles.iter().map(|(block, _)| block));
        let hills = self.hills.iter().map(Hill::bounds);
        self.solids = BoxTree::new(blocks.map(Block::bounds).chain(hills));
    }

    /// The top of a solid at `point`, by the solid's index.
    fn top(&self, solid: usize, point: Vec2) -> Option<Hit> {
        let first_obstacle = self.blocks.len();
        let first_hill = first_obstacle + self.obstacles.len();
        if solid < first_obstacle {
            self.blocks[solid].top(point)
        } else if solid < first_hill {
            self.obstacles[solid - first_obstacle].0.top(point)
        } else {
            self.hills[solid - first_hill].top(point)
        }
    }

    /// The height of the highest thing at `point`.
    pub fn height(&self, point: Vec2) -> f32 {
        self.cast_down(raised(point, f32::INFINITY)).map_or(0.0, |hit| hit.height)
    }
}

impl Ground for Landscape {
    fn cast_down(&self, from: Vec3) -> Option<Hit> {
        let point = flat(from);
        let solids = self.solids.along(point, point, ROUNDING);
        let tops = solids.filter_map(|solid| Some((self.top(solid, point)?, solid)));
        // Of tops at one height, the first solid's counts.
        let highest = tops
            .filter(|(hit, _)| hit.height > 0.0 && hit.height <= from.y)
            .max_by(|one, other| one.0.height.total_cmp(&other.0.height).then(other.1.cmp(&one.1)));
        Some(highest.map_or(Hit::level(0.0), |(hit, _)| hit))
    }
}
