//! Where a foot can stand, and how high it must go on its way there.

use super::world::{Hit, Tag, World};
use crate::geometry::{flat, raised};
use glam::Vec2;

/// In metres: how far a foot is moved to find room, and by how much at a time.
const SEARCH: f32 = 0.24;
const SEARCH_STEP: f32 = 0.015;
/// How far a step is stretched or cut short in order to land on a volume, for an adult.
const LURE: f32 = 0.36;
/// The room that is left before the toes and behind the heel, and how uneven the ground under a foot may be.
const ROOM: f32 = 0.012;
const EVEN: f32 = 0.008;
/// A foot rises to an edge by this much for each metre that it nears it, and passes this far above.
const CLIMB: f32 = 0.8;
const LOOK_AHEAD: [f32; 6] = [0.03, 0.08, 0.14, 0.21, 0.29, 0.38];
const CLEARANCE: f32 = 0.03;

/// A place for the ball of a foot.
#[derive(Clone, Copy, Debug)]
pub struct Foothold {
    pub ball: Vec2,
    pub ground: Hit,
}

/// The ground as one foot finds it.
pub struct Footing<'a> {
    pub world: &'a World<'a>,
    /// The height that the character is at.
    pub level: f32,
    /// From the ball, when the foot is flat.
    pub heel: Vec2,
    pub tip: Vec2,
    pub scale: f32,
}

impl Footing<'_> {
    /// `None` over a drop.
    pub fn ground(&self, point: Vec2) -> Option<Hit> {
        self.world
            .under(point, self.level)
            .filter(|hit| hit.height >= self.level - World::STEP_HEIGHT)
    }

    /// The nearest place along the foot where all of it lies on one plane, as on one tread of a stair.
    pub fn hold_near(&self, wanted: Vec2) -> Foothold {
        let along = (self.tip - self.heel).normalize_or(Vec2::Y);
        let fit = |ball: Vec2| {
            let ground = self.ground(ball)?;
            let is_even = |way: Vec2| {
                self.ground(ball + way)
                    .is_some_and(|end| (end.height - ground.height - ground.rise(way)).abs() < EVEN)
            };
            (is_even(self.heel - along * ROOM) && is_even(self.tip + along * ROOM))
                .then_some(Foothold { ball, ground })
        };
        let shifts = (1..=(2.0 * SEARCH / SEARCH_STEP) as i32)
            .map(|n| (n / 2 * if n % 2 == 0 { 1 } else { -1 }) as f32);
        let found =
            shifts.into_iter().find_map(|shift| fit(wanted + along * (shift * SEARCH_STEP)));
        found.unwrap_or_else(|| {
            let under = [self.heel, Vec2::ZERO, self.tip]
                .into_iter()
                .filter_map(|way| self.ground(wanted + way));
            let height = under.map(|hit| hit.height).reduce(f32::max).unwrap_or(self.level);
            Foothold { ball: wanted, ground: Hit::level(height) }
        })
    }

    /// The place on a volume that a step from `ball` to `landing` should go to instead, if it comes by one.
    pub fn lure(&self, ball: Vec2, landing: Vec2, other_ball: Vec2) -> Option<Vec2> {
        let (middle, length) = (self.heel.midpoint(self.tip), self.heel.distance(self.tip));
        self.world.tagged(Tag::Foot).find_map(|volume| {
            let above = |ball: Vec2| raised(ball + middle, volume.top);
            let is_on = |ball: Vec2| volume.approach(above(ball), Vec2::ZERO, 0.0).is_some();
            volume.approach(above(ball), landing - ball, length / 2.0)?;
            let place = flat(volume.touch(above(landing), length / 2.0 + ROOM).0) - middle;
            let is_free =
                !is_on(other_ball) && (!is_on(ball) || (place - ball).dot(landing - ball) >= 0.0);
            let is_near = place.distance(landing) < LURE * self.scale
                && (volume.top - self.level).abs() < World::STEP_HEIGHT;
            (is_free && is_near).then_some(place)
        })
    }

    /// How far the ground stands above the plane that a foot is carried on: under it now, less the height of
    /// its heel, and on its way to `goal`, less what it can still climb.
    pub fn obstruction(&self, at: Foothold, heel_height: f32, goal: Vec2) -> (f32, f32) {
        let above = |way: Vec2| {
            self.ground(at.ball + way)
                .map_or(0.0, |hit| hit.height - at.ground.height - at.ground.rise(way))
        };
        let under = (above(self.heel) - heel_height).max(above(Vec2::ZERO)).max(above(self.tip));

        let (along, left) = (goal - at.ball).normalize_and_length();
        let front = if along.dot(self.tip) < 0.0 { self.heel } else { self.tip };
        let ahead = LOOK_AHEAD.into_iter().filter(|&far| far < left).map(|far| {
            match above(front + along * far) {
                height if height > EVEN => height + CLEARANCE.min(left / 4.0) - CLIMB * far,
                _ => 0.0,
            }
        });
        (under.max(0.0), ahead.fold(0.0, f32::max))
    }
}
