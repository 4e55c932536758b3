//! How a body takes stairs and slopes: with shorter, quicker steps, and leaning into a climb.

use super::world::World;
use crate::geometry::raised;
use crate::spring::{Decay, Spring};
use crate::{Place, Pose, Rig, STEP};
use glam::Quat;

/// For an adult, in metres: how far ahead and behind the ground is measured.
const REACH: f32 = 0.5;
/// In metres a second: below this speed a gradient matters ever less, and not at all to one who stands.
const SLOW: f32 = 0.5;
/// The steepest gradient that changes the gait any further.
const STEEPEST: f32 = 0.6;
/// For a gradient of 1: the share by which steps quicken, and the radians that the spine leans by.
const QUICKENING: f32 = 0.9;
const LEAN: f32 = 0.5;
/// In seconds: how early the body rises on a way up and sinks on a way down, which makes up for the lag of its spring.
const LEAD_UP: f32 = 0.1;
const LEAD_DOWN: f32 = 0.04;
const HALF_LIFE: f32 = 0.12;

/// The gradient that a character is going up or down.
#[derive(Clone, Copy, Debug, Default)]
pub struct Climb {
    /// The rise for each metre ahead. It is negative on a way down, and exactly 0 on level ground.
    gradient: Spring<f32>,
}

impl Climb {
    /// Measures the ground around a character that walks at `speed` on ground of this `height`.
    pub fn step(&mut self, world: &World, rig: &Rig, place: Place, height: f32, speed: f32) {
        let reach = REACH * rig.scale();
        let [behind, ahead] = [-reach, reach].map(|along| {
            world.height_after([place.position, place.position + place.forward() * along], height)
        });
        let gradient = ((ahead - behind) / (2.0 * reach)).clamp(-STEEPEST, STEEPEST);
        self.gradient.follow(gradient * (speed / SLOW).min(1.0), Decay::new(HALF_LIFE, STEP));
    }

    /// The rise for each metre ahead, which is negative on a way down.
    pub fn gradient(&self) -> f32 {
        self.gradient.value
    }

    /// How many times as quick, and as short, steps are as on level ground.
    pub fn quickening(&self) -> f32 {
        1.0 + QUICKENING * self.gradient().abs()
    }

    /// How far above its feet's ground a body aims that goes at `speed`, in metres. On a way down it is negative.
    pub fn lead(&self, speed: f32) -> f32 {
        let seconds = if self.gradient() > 0.0 { LEAD_UP } else { LEAD_DOWN };
        seconds * self.gradient() * speed
    }

    /// Bends the spine forward on a way up, which brings the weight over the upper foot.
    pub fn lean(&self, pose: &mut Pose, rig: &Rig, place: Place) {
        let angle = LEAN * self.gradient();
        if let Some(&waist) = rig.body.spine.first().filter(|_| angle > 1e-4) {
            let left = raised(-place.forward().perp(), 0.0);
            pose.turn(waist, Quat::from_axis_angle(left, angle));
            pose.turn(rig.head(), Quat::from_axis_angle(left, -angle / 2.0));
        }
    }
}
