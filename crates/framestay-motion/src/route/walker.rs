//! A point that goes from goal to goal as a body can: it takes time to change its speed, turns no
//! faster than a walker, and slows for corners and climbs.

use super::detour::CLIMBABLE;
use super::terrain::Landscape;
use crate::character::{GRAVITY, HOP};
use crate::geometry::{flat, raised, wrapped, yaw_of};
use crate::{Cue, Grapple, Place, RATE, STEP, World};
use glam::{Vec2, Vec3};

/// In metres a second squared: along the way, and across it.
const ACCELERATION: f32 = 2.0;
const SIDEWAYS: f32 = 4.5;
/// In radians a second, and how much of a wrong heading it means to turn off in each.
const FASTEST_TURN: f32 = 2.4;
const STEERING: f32 = 6.0;
/// In metres: how far it cuts a corner, and the tightest circle that it walks.
const CUT: f32 = 0.22;
const TIGHTEST: f32 = 0.22;
/// In metres a second: how fast it gains or loses height, and the least that a climb slows it to.
const CLIMB: f32 = 0.42;
const SLOWEST_CLIMB: f32 = 0.6;
/// The steps before a swing in which the arm is raised.
const AIMING_STEPS: usize = 30;
/// Four hours.
const MOST_STEPS: usize = 4 * 3600 * RATE as usize;

#[derive(Clone, Copy, Debug)]
pub struct Goal {
    pub position: Vec2,
    /// The paces at the two ends of the way to it.
    pub paces: [f32; 2],
    /// The fastest that it can be passed at, which is 0 for a stop.
    pub limit: f32,
    /// From how far before it the turn to the next begins. `None` if it is to be reached exactly.
    pub lead: Option<f32>,
}

/// Why a way cannot be gone.
pub enum Hindrance {
    Wall(Vec2),
    InSwing(Vec2),
    TooLong,
}

/// The fastest that a corner of `angle` can be taken at, and how far before it the turn begins.
pub fn corner(angle: f32, pace: f32) -> (f32, f32) {
    let radius = (CUT / (1.0 / (angle / 2.0).cos().max(1e-3) - 1.0).max(1e-6)).max(TIGHTEST);
    let limit = (FASTEST_TURN * radius).min((SIDEWAYS * radius).sqrt());
    let speed = limit.min(pace);
    let lead =
        if radius > TIGHTEST { speed / fastest_turn(speed) * (angle / 2.0).tan() } else { 0.0 };
    (limit, lead.max(CUT))
}

/// The fastest from which it can slow to `speed` within `distance`.
pub fn braking(speed: f32, distance: f32) -> f32 {
    (speed * speed + 2.0 * ACCELERATION * distance.max(0.0)).sqrt()
}

fn fastest_turn(speed: f32) -> f32 {
    FASTEST_TURN.min(SIDEWAYS / speed)
}

pub struct Walker<'a> {
    pub land: &'a Landscape,
    /// A cue for each step so far, and never empty.
    pub cues: Vec<Cue>,
    pub speed: f32,
    turn: f32,
    /// The height of the walker's soles.
    height: f32,
    /// How fast they rise, while it falls.
    fall: Option<f32>,
}

impl<'a> Walker<'a> {
    pub fn new(land: &'a Landscape, place: Place, speed: f32) -> Self {
        let cues = vec![Cue { place, ..Cue::default() }];
        let height = land.height(place.position);
        let mut walker = Self { land, cues, speed, turn: 0.0, height, fall: None };
        walker.speed = speed.min(walker.climbing_limit(place));
        walker
    }

    pub fn place(&self) -> Place {
        self.cues[self.cues.len() - 1].place
    }

    pub fn is_in_air(&self) -> bool {
        self.cues[self.cues.len() - 1].height.is_some()
    }

    /// The seconds count from when it is on the ground.
    pub fn wait(&mut self, seconds: f32) -> Result<(), Hindrance> {
        self.speed = 0.0;
        self.turn = 0.0;
        while self.fall.is_some() {
            self.step_to(self.place())?;
        }
        (0..(seconds * RATE).round() as usize).try_for_each(|_| self.step_to(self.place()))
    }

    pub fn go(&mut self, goal: Goal) -> Result<(), Hindrance> {
        let length = self.place().position.distance(goal.position);
        let entry = self.speed.max(FASTEST_TURN * TIGHTEST);
        loop {
            let place = self.place();
            let way = goal.position - place.position;
            let distance = way.length();
            let along = way.dot(place.forward());
            // Close to a goal, its direction swings wildly and says nothing.
            let is_close = distance < 0.12;
            if goal.lead.map_or(is_close && along <= (self.speed * STEP / 2.0).max(0.003), |lead| {
                distance <= lead
            }) {
                return Ok(());
            }

            let wrong = if is_close { 0.0 } else { wrapped(yaw_of(way) - place.yaw) };
            let pace =
                goal.paces[1] + (goal.paces[0] - goal.paces[1]) * (distance / length).min(1.0);
            let left =
                if is_close { along } else { distance } - goal.lead.unwrap_or(self.speed * STEP);
            let mut wanted =
                pace.min(braking(goal.limit, left)).min(self.climbing_limit(place)).max(0.04);
            if wrong.abs() > 0.25 {
                // It gathers no speed in a turn, and keeps to a circle that reaches the goal.
                let radius =
                    0.8 * distance / (2.0 * wrong.abs().min(std::f32::consts::FRAC_PI_2).sin());
                wanted =
                    wanted.min(entry).min(FASTEST_TURN * radius).min((SIDEWAYS * radius).sqrt());
            }
            self.speed +=
                (wanted - self.speed).clamp(-2.0 * ACCELERATION * STEP, ACCELERATION * STEP);
            self.steer(wrong);

            let place = Place { yaw: place.yaw + self.turn * STEP, ..place };
            let position = place.position + place.forward() * (self.speed * STEP);
            self.step_to(Place { position, ..place })?;
        }
    }

    /// Along the ground, or through the air once it has gone over an edge.
    fn step_to(&mut self, place: Place) -> Result<(), Hindrance> {
        let ground = self.land.height(place.position);
        if ground - self.height > CLIMBABLE.min(self.steepest_rise(place.position)) {
            return Err(Hindrance::Wall(place.position));
        }
        let edge = (ground < self.height - World::STEP_HEIGHT).then_some(HOP);
        let rate = self.fall.or(edge).map(|rate| rate - GRAVITY * STEP);
        self.fall = rate.filter(|rate| self.height + rate * STEP > ground);
        self.height = self.fall.map_or(ground, |rate| self.height + rate * STEP);
        self.record(Cue { place, height: self.fall.map(|_| self.height), ..Cue::default() })
    }

    pub fn swing(&mut self, to: Vec2, anchor: Vec3) -> Result<(), Hindrance> {
        let from = raised(self.place().position, self.height);
        let to = raised(to, self.land.height(to));
        let grapple = Grapple::new(from, to, anchor);
        for cue in self.cues.iter_mut().rev().take(AIMING_STEPS) {
            cue.aim.get_or_insert(anchor);
        }
        for step in 1..=(grapple.duration() * RATE).ceil() as usize {
            let at = grapple.at(step as f32 * STEP);
            let yaw = self.place().yaw;
            if at.y < self.land.height(flat(at)) - 0.1 {
                return Err(Hindrance::InSwing(flat(at)));
            }
            self.steer(if flat(from) == flat(to) {
                0.0
            } else {
                wrapped(yaw_of(grapple.direction()) - yaw)
            });
            self.speed = flat(at).distance(self.place().position) * RATE;
            let place = Place { position: flat(at), yaw: yaw + self.turn * STEP };
            self.record(Cue { place, height: Some(at.y), anchor: Some(anchor), ..Cue::default() })?;
        }
        // The landing takes most of its speed.
        self.speed = self.speed.min(0.5);
        self.height = to.y;
        self.fall = None;
        Ok(())
    }

    fn steer(&mut self, wrong: f32) {
        let most = fastest_turn(self.speed);
        self.turn += ((wrong * STEERING).clamp(-most, most) - self.turn) * 0.3;
    }

    fn record(&mut self, cue: Cue) -> Result<(), Hindrance> {
        self.cues.push(cue);
        if self.cues.len() > MOST_STEPS { Err(Hindrance::TooLong) } else { Ok(()) }
    }

    /// Nothing can be gained on ground that is steeper than 45 degrees.
    fn steepest_rise(&self, point: Vec2) -> f32 {
        let ground = crate::Ground::cast_down(self.land, raised(point, f32::INFINITY));
        if ground.is_some_and(|hit| hit.normal.y < 0.7) { 0.0 } else { f32::INFINITY }
    }

    /// By the gradient over a stride, from just behind it to as far ahead as it needs to brake.
    fn climbing_limit(&self, place: Place) -> f32 {
        const PART: f32 = 0.3;
        let height =
            |part: i32| self.land.height(place.position + place.forward() * (part as f32 * PART));
        let limit = |part: i32| {
            let rises = [0, 1, 2].map(|next| height(part + next + 1) - height(part + next));
            // A wall is not climbed, and a drop is jumped.
            let rise: f32 = rises.into_iter().filter(|rise| rise.abs() <= CLIMBABLE).sum();
            braking((CLIMB * 3.0 * PART / rise.abs()).max(SLOWEST_CLIMB), part as f32 * PART)
        };
        (-2..=(self.speed * self.speed / (2.0 * ACCELERATION * PART)) as i32)
            .map(limit)
            .fold(f32::INFINITY, f32::min)
    }
}
