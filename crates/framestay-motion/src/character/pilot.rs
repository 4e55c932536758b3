//! What tells a character where to go.

use super::Grapple;
use crate::geometry::{flat, wrapped, yaw_of};
use crate::spring::{Decay, Spring};
use crate::{Place, STEP};
use glam::{Vec2, Vec3};

/// What a character is to do at one step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Cue {
    /// Where the character is.
    pub place: Place,
    /// The height of its soles while it is carried through the air. Otherwise it walks, or falls.
    pub height: Option<f32>,
    /// What its right hand holds a rope to.
    pub anchor: Option<Vec3>,
    /// The anchor of a swing to come, which its right hand is raised towards beforehand.
    pub aim: Option<Vec3>,
    /// The point that the character looks at.
    pub look_at: Option<Vec3>,
}

/// Decides a character's way. The character follows it exactly, and finds the steps to suit.
pub trait Pilot {
    /// Goes on by a sixtieth of a second.
    fn step(&mut self) -> Cue;

    /// Where the character is expected to be this long after the last step, for up to 1.5 seconds.
    /// At 0 it is where the character is.
    fn ahead(&self, seconds: f32) -> Place;
}

/// A pilot for a player's stick, or for steering: it eases towards the velocity that is asked for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stick {
    /// In metres a second along the world's x and z. The character turns to face it.
    pub velocity: Vec2,
    /// What to look at.
    pub look_at: Option<Vec3>,
    /// The seconds, above 0, in which half of a change is made.
    pub half_life: f32,
    position: Vec2,
    speed: Spring<f32>,
    yaw: Spring<f32>,
    /// With the seconds that it has lasted.
    flight: Option<(Grapple, f32)>,
}

impl Stick {
    /// Standing here.
    pub fn new(place: Place) -> Self {
        let speed = Spring::default();
        let yaw = Spring { value: place.yaw, rate: 0.0 };
        Self {
            velocity: Vec2::ZERO,
            look_at: None,
            half_life: 0.3,
            position: place.position,
            speed,
            yaw,
            flight: None,
        }
    }

    /// Swings along an arc, which should start where the character is.
    pub fn grapple(&mut self, grapple: Grapple) {
        self.flight = Some((grapple, 0.0));
    }

    fn advance(&mut self, seconds: f32) -> Place {
        let way = self.flight.map_or(self.velocity, |(grapple, _)| grapple.direction());
        let way = if way.is_finite() { way } else { Vec2::ZERO };
        let turn = if way == Vec2::ZERO { 0.0 } else { wrapped(yaw_of(way) - self.yaw.value) };
        let decay = Decay::new(self.half_life.max(1e-3), seconds);
        let before = (self.speed.value, self.yaw.value);
        // It slows down for a sharp turn.
        let speed = self.speed.follow(way.length() * (0.65 + 0.35 * turn.cos()), decay);
        let yaw = self.yaw.follow(self.yaw.value + turn, decay);
        match &mut self.flight {
            Some((grapple, time)) => {
                *time += seconds;
                self.position = flat(grapple.at(*time));
            }
            None => {
                self.position += crate::geometry::heading(yaw.midpoint(before.1))
                    * (speed.midpoint(before.0) * seconds)
            }
        }
        Place { position: self.position, yaw }
    }
}

impl Pilot for Stick {
    fn step(&mut self) -> Cue {
        self.flight.take_if(|(grapple, time)| *time >= grapple.duration());
        let place = self.advance(STEP);
        let height = self.flight.map(|(grapple, time)| grapple.at(time).y);
        Cue {
            place,
            height,
            anchor: self.flight.map(|(grapple, _)| grapple.anchor()),
            aim: None,
            look_at: self.look_at,
        }
    }

    fn ahead(&self, seconds: f32) -> Place {
        const LONGEST_PART: f32 = 0.25;
        let mut copy = self.clone();
        let parts = (seconds / LONGEST_PART).ceil().clamp(1.0, 16.0);
        (1..parts as usize).for_each(|_| _ = copy.advance(seconds / parts));
        copy.advance(seconds / parts)
    }
}
