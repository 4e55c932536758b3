//! Routes: where a character is to go, and what is around it.

mod any_case;
mod detour;
mod itinerary;
mod nearby;
mod performance;
mod scenery;
mod terrain;
mod walker;

pub use performance::Performance;
pub use terrain::{Obstacle, Terrain};

use crate::error::refuse;
use crate::{Error, Result, Stiffness};
use glam::{Vec2, Vec3};
use serde::Deserialize;

/// The version of the file's format, which a file need not state.
const VERSION: u32 = 1;
/// In metres from the origin. Beyond it, 32-bit numbers are too coarse to keep a foot still.
const FARTHEST: f32 = 2000.0;
/// The speeds that a route may have, in metres a second.
const SPEEDS: std::ops::RangeInclusive<f32> = 0.05..=12.0;

/// A place that a [`Route`] passes.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Waypoint {
    /// The position along x, in metres.
    pub x: f32,
    /// The position along z, in metres.
    pub z: f32,
    /// The pace here in metres a second, which changes evenly on the way to the next. 0 is a stop.
    /// Without one it keeps the last pace, or walks.
    pub speed: Option<f32>,
    /// The seconds to stand here. A stop has 1 unless this says otherwise.
    pub wait: Option<f32>,
    /// An anchor to swing on from here to the next waypoint.
    pub grapple: Option<Point>,
}

impl Waypoint {
    /// A waypoint that is passed at `speed`.
    pub fn new(x: f32, z: f32, speed: f32) -> Self {
        Self { x, z, speed: Some(speed), wait: None, grapple: None }
    }

    fn position(&self) -> Vec2 {
        Vec2::new(self.x, self.z)
    }
}

/// A point in the world, in metres.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub struct Point {
    /// To the left of a character that faces +z.
    pub x: f32,
    /// Up from the floor. It is 0 unless it is given.
    #[serde(default)]
    pub y: f32,
    /// Ahead of that character.
    pub z: f32,
}

impl From<Point> for Vec3 {
    fn from(Point { x, y, z }: Point) -> Self {
        Self::new(x, y, z)
    }
}

/// Something to look at in passing.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Sight {
    /// Where the thing to look at is.
    #[serde(flatten)]
    pub point: Point,
    /// From how many metres away it is looked at. The default is 5.
    pub within: Option<f32>,
}

/// A way for a character to go. It starts at the first waypoint.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[non_exhaustive]
pub struct Route {
    /// The waypoints in order, of which there is at least one.
    pub waypoints: Vec<Waypoint>,
    /// What rises from the floor, which is at y = 0.
    #[serde(default, deserialize_with = "any_case::list")]
    pub terrain: Vec<Terrain>,
    /// The obstacles that stand on the terrain.
    #[serde(default)]
    pub obstacles: Vec<Obstacle>,
    /// What the character looks at.
    #[serde(default)]
    pub look_at: Vec<Sight>,
    /// How it takes a landing.
    #[serde(default)]
    pub stiffness: Stiffness,
    /// The keys of its file that mean nothing, which may be misspelt.
    #[serde(skip)]
    pub unknown_keys: Vec<String>,
}

impl Route {
    /// A route on a bare floor.
    pub fn new(waypoints: Vec<Waypoint>) -> Self {
        Self { waypoints, ..Self::default() }
    }

    /// Reads a route's file.
    pub fn from_json(bytes: &[u8]) -> Result<Self> {
        let text = crate::text::settings_text_of(bytes);
        let all: serde_json::Value = serde_json::from_str(&text).map_err(Error::json)?;
        if !all.is_object() {
            refuse!(
                r#"a route is an object, such as {{"waypoints": [{{"x": 0, "z": 0, "speed": 1.3}}]}}"#
            );
        } else if all.get("version").is_some_and(|version| version.as_f64() != Some(VERSION.into()))
        {
            refuse!("its version is not {VERSION}, so it may be for a later release");
        }

        let mut json = serde_json::Deserializer::from_str(&text);
        let mut unknown = Vec::new();
        let route: Self =
            serde_ignored::deserialize(&mut json, |key| unknown.push(key.to_string()))
                .map_err(Error::json)?;
        unknown.retain(|key| key != "version");
        route.check().map(|()| Self { unknown_keys: unknown, ..route })
    }

    fn check(&self) -> Result<()> {
        fn each<T>(name: &str, all: &[T], check: impl Fn(&T) -> Result<()>) -> Result<()> {
            all.iter().enumerate().try_for_each(|(index, one)| {
                check(one)
                    .map_err(|error| Error::new(format_args!("{name} {}: {error}", index + 1)))
            })
        }
        let Some(last) = self.waypoints.last() else { refuse!("it has no waypoint") };
        if last.grapple.is_some() {
            refuse!("its last waypoint has a grapple, but no waypoint to land on");
        }
        each("waypoint", &self.waypoints, |waypoint| {
            within("x", waypoint.x, -FARTHEST..=FARTHEST)?;
            within("z", waypoint.z, -FARTHEST..=FARTHEST)?;
            within(
                "speed, unless it is 0,",
                waypoint.speed.filter(|speed| *speed != 0.0).unwrap_or(1.0),
                SPEEDS,
            )?;
            within("wait", waypoint.wait.unwrap_or(0.0), 0.0..=3600.0)?;
            waypoint.grapple.map_or(Ok(()), Point::check)
        })?;
        each("terrain", &self.terrain, Terrain::check)?;
        each("obstacle", &self.obstacles, Obstacle::check)?;
        each("look_at", &self.look_at, |sight| {
            sight.point.check().and(within("within", sight.within.unwrap_or(0.0), 0.0..=FARTHEST))
        })?;
        let Stiffness { spine, arms, legs } = self.stiffness;
        [spine, arms, legs]
            .into_iter()
            .try_for_each(|value| within("a stiffness", value, 0.0..=1.0))
    }
}

impl Point {
    fn check(self) -> Result<()> {
        within("x", self.x, -FARTHEST..=FARTHEST)?;
        within("y", self.y, 0.0..=FARTHEST)?;
        within("z", self.z, -FARTHEST..=FARTHEST)
    }
}

fn within(name: &str, value: f32, range: std::ops::RangeInclusive<f32>) -> Result<()> {
    if !range.contains(&value) {
        refuse!("{name} must be from {} to {}, and is {value}", range.start(), range.end());
    }
    Ok(())
}
