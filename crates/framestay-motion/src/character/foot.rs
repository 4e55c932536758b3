//! One foot: locked while it is planted, and steered through the air to where it can land.

use super::foothold::{Foothold, Footing};
use super::world::{Hit, World};
use crate::geometry::{arc, flat, raised, smooth_step};
use crate::rig::Sole;
use crate::{STEP, Transform};
use glam::{Quat, Vec2, Vec3};
use std::f32::consts::PI;

/// In metres a second: the fastest that a correction moves a foot sideways, up and down.
const FASTEST: f32 = 2.4;
/// In metres a second, each second: how sharply that speed changes.
const SHARPEST: f32 = 45.0;
/// A foot is no higher than it can come down from at this speed.
const DESCENT: f32 = 0.9;
/// An extra step, which brings back a foot that has been left behind: its seconds, and its height for an adult.
const EXTRA_STEP: (f32, f32) = (0.28, 0.05);
/// In seconds before a foot lands on lower ground: when the body begins to sink towards that.
const STEPPING_DOWN: f32 = 0.25;
/// In metres: an edge that a foot is put over at once.
const BUMP: f32 = 0.02;
/// In radians: the most that a planted foot is turned against the body.
const MOST_TWIST: f32 = 0.7;

/// What the animation does with a foot in this step.
pub struct Animated {
    /// In the world, as if the ground were level with the character.
    pub ankle: Transform,
    /// In how many seconds it comes down, and where its ball is then. `None` while it is down.
    pub footfall: Option<(f32, Vec2)>,
    /// The lowest and the highest ground that the body and this step pass over.
    pub heights: [f32; 2],
    /// The radians that the body has turned by, beyond what the animation did.
    pub steering: f32,
    /// How far from the animation's place a planted foot may be left, in metres.
    pub slack: f32,
    pub other_ball: Vec2,
}

#[derive(Clone, Copy, Debug)]
pub struct Foot {
    /// Where its ball is, and the plane that it is carried on.
    pub at: Foothold,
    /// Where it is planted, or about to be.
    hold: Option<Foothold>,
    /// Where the foot last meant to land.
    goal: Option<Vec2>,
    /// How far the ball of the foot is from where the animation has it.
    offset: Vec2,
    /// What the last step added to `offset`.
    drift: Vec2,
    /// The height of the ground where it is to land.
    landing_height: f32,
    /// The height of the foot's lowest point above the plane.
    height: f32,
    /// What the animation's height was when the foot was last down, which dies away.
    sink: f32,
    twist: f32,
    /// Where it points, while it is planted.
    along: Vec2,
    /// The seconds that are left of an extra step.
    extra: f32,
    /// Until it lands.
    pub seconds_left: f32,
    /// Whether its heel hangs over an edge where it stands, or is to.
    pub lacks_heel: bool,
}

/// The rest of a foot's way through the air.
struct Swing {
    /// The time until it lands.
    seconds: f32,
    /// Where the animation puts it down.
    landing: Vec2,
    /// The foothold that draws it there instead, if one does.
    lured: Option<Vec2>,
}

impl Foot {
    pub fn new(level: f32) -> Self {
        let at = Foothold { ball: Vec2::ZERO, ground: Hit::level(level) };
        Self {
            at,
            hold: None,
            goal: None,
            offset: Vec2::ZERO,
            drift: Vec2::ZERO,
            landing_height: level,
            height: 0.0,
            sink: 0.0,
            twist: 0.0,
            along: Vec2::Y,
            extra: 0.0,
            seconds_left: 0.0,
            lacks_heel: false,
        }
    }

    pub fn is_planted(&self) -> bool {
        let is_there = |hold: Foothold| {
            hold.ball == self.at.ball && hold.ground.height == self.at.ground.height
        };
        self.hold.is_some_and(is_there) && self.height == 0.0
    }

    /// The height of the ground that the pelvis must allow for. A foot on its way up bears no weight, so the place
    /// where it lands counts at once. On its way down, that place counts ever more.
    pub fn coming_ground(&self) -> f32 {
        let nearness = smooth_step(1.0 - self.seconds_left / STEPPING_DOWN);
        let height = self.at.ground.height;
        let rise = self.landing_height - height;
        height + rise.min(0.0) * nearness + rise.max(0.0)
    }

    /// Makes a planted foot take an extra step.
    pub fn release(&mut self) {
        if self.hold.take().is_some() {
            self.extra = EXTRA_STEP.0;
            self.seconds_left = EXTRA_STEP.0;
        }
    }

    /// Carries it along with a body that is in the air at `level`, and returns its ankle.
    pub fn fly(&mut self, ankle: Transform, sole: &Sole, level: f32, tuck: f32) -> Transform {
        self.hold = None;
        self.goal = None;
        self.extra = 0.0;
        self.sink = 0.0;
        self.offset *= 0.88;
        self.twist *= 0.88;
        self.drift = Vec2::ZERO;
        self.landing_height = level;
        self.height += (tuck - self.height) * 0.2;
        let normal = self.at.ground.normal.lerp(Vec3::Y, 0.2).normalize();
        self.at = Foothold {
            ball: flat(ankle * sole.ball) + self.offset,
            ground: Hit { height: level, normal },
        };
        self.ankle(ankle, sole)
    }

    /// Returns where its ankle must be, for a character at `level`.
    pub fn step(
        &mut self,
        animated: &Animated,
        sole: &Sole,
        world: &World,
        level: f32,
        scale: f32,
    ) -> Transform {
        let ankle = animated.ankle;
        let ball = ankle * sole.ball;
        let heel = ankle * sole.heel;
        // The foot's sideways axis says where it points, however steeply it is pitched.
        let sideways = ankle.rotation * (sole.ball - sole.heel).cross(sole.up);
        let along = Vec2::from_angle(-self.twist)
            .rotate(flat(Vec3::Y.cross(sideways)).normalize_or(Vec2::Y));
        let to_heel = -along * sole.heel.distance(sole.ball);
        let tip = along * sole.toes.length();
        let footing =
            Footing { world, level, heights: animated.heights, heel: to_heel, tip, scale };
        let (ball, heel_height, height) =
            (flat(ball), (heel.y - ball.y).max(0.0), sole.bottom(ankle) - level);

        let is_far = |from: Vec2| self.at.ball.distance(from) > animated.slack;
        let is_left_behind = || is_far(ball) && is_far(footing.hold_near(ball).ball);
        if animated.footfall.is_some() {
            self.hold = None;
        } else if self.is_planted() && (is_left_behind() || self.twist.abs() >= MOST_TWIST) {
            self.release();
        }
        self.extra = (self.extra - STEP).max(0.0);
        match animated.footfall.or((self.extra > 0.0).then_some((self.extra, ball))) {
            Some((seconds, landing)) => {
                let lured = footing.lure(ball + self.offset, landing, animated.other_ball);
                let swing = Swing { seconds, landing, lured };
                self.swing(ball, swing, height, heel_height, &footing);
            }
            None => {
                let hold = *self.hold.get_or_insert_with(|| footing.hold_near(ball + self.offset));
                // It pivots on its ball as the animation's does, but not into a riser.
                let is_stuck = self.is_planted() && footing.is_blocked(hold, animated.steering);
                let turn = if is_stuck { along.angle_to(self.along) } else { animated.steering };
                self.twist = (self.twist - turn).clamp(-MOST_TWIST, MOST_TWIST);
                self.along = Vec2::from_angle(turn).rotate(along);
                self.plant(hold, ball, height, heel_height, &footing);
            }
        }
        self.ankle(ankle, sole)
    }

    fn plant(
        &mut self,
        hold: Foothold,
        ball: Vec2,
        height: f32,
        heel_height: f32,
        footing: &Footing,
    ) {
        if !self.is_planted() {
            self.lacks_heel = footing.lacks_heel(hold);
            let from = if self.goal.is_some() { self.at.ball } else { ball + self.offset };
            self.at.ball = from.move_towards(hold.ball, FASTEST * STEP);
            self.at.ground.height = towards(self.at.ground.height, hold.ground.height);
            let (under, _) = if self.at.ball == hold.ball {
                (0.0, 0.0)
            } else {
                footing.obstruction(self.at, heel_height, hold.ball)
            };
            self.height = towards(self.height, 0.0).max(under);
        }
        self.at.ground.normal = self.at.ground.normal.lerp(hold.ground.normal, 0.5).normalize();
        self.drift = (self.at.ball - ball - self.offset).clamp_length_max(FASTEST * STEP);
        self.landing_height = hold.ground.height;
        self.offset = self.at.ball - ball;
        self.sink = height;
        self.seconds_left = 0.0;
        self.goal = (!self.is_planted()).then_some(hold.ball);
    }

    /// Each correction covers the share of its way that gets it there just as the foot lands.
    fn swing(
        &mut self,
        ball: Vec2,
        Swing { seconds, landing, lured }: Swing,
        height: f32,
        heel_height: f32,
        footing: &Footing,
    ) {
        // It keeps to a tread that it has chosen, while that is still near.
        let free = footing.hold_near(lured.unwrap_or(landing));
        let kept = self.goal.filter(|goal| {
            goal.distance(landing) < free.ball.distance(landing) + 0.1 && free.ball != landing
        });
        let goal = kept
            .map(|goal| footing.hold_near(goal))
            .filter(|kept| kept.ground.height != free.ground.height)
            .unwrap_or(free);

        self.lacks_heel = footing.lacks_heel(goal);

        let share = STEP / seconds.max(STEP);
        let drift = ((goal.ball - landing - self.offset) * share).clamp_length_max(FASTEST * STEP);
        self.drift = self.drift.move_towards(drift, SHARPEST * STEP * STEP);
        self.offset += self.drift;
        self.landing_height = goal.ground.height;
        let moved = ball + self.offset - self.at.ball;
        let left = goal.ball.distance(ball + self.offset);
        // The plane rises as the foot advances, so on a slope it is the slope.
        let progress = share.max(moved.length() / (moved.length() + left).max(1e-6));
        let ground = &mut self.at.ground;
        ground.height =
            towards(ground.height, ground.height + (goal.ground.height - ground.height) * progress);
        ground.normal = ground.normal.lerp(goal.ground.normal, share).normalize();
        let before = std::mem::replace(&mut self.at.ball, ball + self.offset);
        self.goal = Some(goal.ball);
        self.seconds_left = seconds;
        self.twist *= 1.0 - share;
        self.sink *= 0.85;

        let extra = EXTRA_STEP.1 * footing.scale * (PI * self.extra / EXTRA_STEP.0).sin();
        let wanted = (height - self.sink).min(DESCENT * seconds).max(extra);
        let (under, ahead) = footing.obstruction(self.at, heel_height, goal.ball);
        self.height = towards(self.height, wanted.max(ahead).max(under));
        if under > self.height + BUMP {
            // It has met an edge, and waits there while it rises.
            self.at.ball = before;
            self.offset = before - ball;
            let (under, _) = footing.obstruction(self.at, heel_height, goal.ball);
            self.height = self.height.max(under);
        } else {
            self.height = self.height.max(under);
        }
    }

    fn ankle(&self, animated: Transform, sole: &Sole) -> Transform {
        let Foothold { ball, ground } = self.at;
        let rotation =
            arc(Vec3::Y, ground.normal) * Quat::from_rotation_y(self.twist) * animated.rotation;
        let over_plane = (animated * sole.ball).y - sole.bottom(animated) + self.height;
        Transform::new(
            rotation,
            raised(ball, ground.height + over_plane / ground.normal.y.max(0.1))
                - rotation * sole.ball,
        )
    }
}

fn towards(from: f32, to: f32) -> f32 {
    to.clamp(from - FASTEST * STEP, from + FASTEST * STEP)
}
