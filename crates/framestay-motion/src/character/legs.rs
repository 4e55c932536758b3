//! Both legs: the feet are placed, the pelvis drops until they can be reached, and the knees follow.

use super::foot::{Animated, Foot};
use super::playhead::Playhead;
use super::world::World;
use crate::geometry::{arc, flat, raised, smooth_step};
use crate::spring::{Decay, Spring};
use crate::{Database, Pilot, Place, Pose, RATE, Rig, STEP, Transform, ik};
use glam::{Quat, Vec2, Vec3};

/// For an adult, in metres: how far from the animation's place a planted foot may be left when it stands, when it
/// goes, and while its other foot is in the air.
const SLACK: [f32; 3] = [0.1, 0.3, 0.45];
/// How far the pelvis drops at most, and how high the left and the right foot are drawn up in the air.
const DEEPEST: f32 = 0.3;
const TUCK: [f32; 2] = [0.22, 0.1];
/// A leg is stretched to this share of its length, unless the animation has it straighter.
const STRAIGHT: f32 = 0.99;
/// In radians: the most that a trailing heel is lifted in order to spare the pelvis.
const HEEL_LIFT: f32 = 0.7;
/// In radians a second: how fast it moves otherwise. If it fell as the foot rose, the knee would snap straight.
const HEEL_SPEED: f32 = 5.0;
/// In seconds before a foot lands: when the pelvis begins to drop for it.
const NOTICE: f32 = 0.2;
const DROP_HALF_LIFE: f32 = 0.06;
/// The share of the way down to the lower foot's ground that the pelvis goes.
const BELOW_SHARE: f32 = 0.9;
/// For an adult on a descent of 1 in 1, in metres: how far the feet are set back under the body, and how much
/// higher the pelvis stays, since the leading leg then reaches further down.
const SET_BACK: f32 = 0.3;
const HELD_UP: f32 = 0.2;
/// For an adult, in metres: how far short of a planted foot its leg may fall.
const GIVE: f32 = 0.008;

/// What the body does in this step.
pub struct Stride<'a> {
    pub database: &'a Database,
    pub playhead: &'a Playhead,
    pub pilot: &'a dyn Pilot,
    pub world: &'a World<'a>,
    pub place: Place,
    pub level: f32,
    /// The height of the ground straight under it.
    pub track: f32,
    /// The radians that it has turned by.
    pub turned: f32,
    /// How far its soles are above the ground, if it is in the air.
    pub altitude: Option<f32>,
    /// How far the pelvis gives way after a landing.
    pub crouch: f32,
    /// How far the ground falls for each metre ahead, or 0 if it does not.
    pub descent: f32,
}

#[derive(Clone, Debug)]
pub struct Legs {
    pub feet: [Foot; 2],
    drop: Spring<f32>,
    /// How far each heel is lifted, in radians.
    heel_lifts: [f32; 2],
}

impl Legs {
    pub fn new(level: f32) -> Self {
        Self { feet: [Foot::new(level); 2], drop: Spring::default(), heel_lifts: [0.0; 2] }
    }

    /// The height of the ground that the feet are carried on.
    pub fn level(&self) -> f32 {
        self.feet[0].at.ground.height.midpoint(self.feet[1].at.ground.height)
    }

    /// The body has come down on ground at this height.
    pub fn land(&mut self, level: f32) {
        for foot in &mut self.feet {
            foot.at.ground.height = level;
        }
    }

    pub fn step(&mut self, pose: &mut Pose, stride: &Stride) {
        let rig = stride.database.rig();
        let mut ankles = [0, 1].map(|side| self.place_foot(side, pose, stride));
        let reaches = rig
            .body
            .legs
            .map(|leg| (STRAIGHT * leg.length(pose)).max(pose.bone(leg.upper, leg.end).length()));

        if stride.altitude.is_none() {
            ankles =
                [0, 1].map(|side| self.lift_heel(side, ankles[side], reaches[side], pose, stride));
            self.lower_pelvis(pose, stride, ankles.map(|ankle| ankle.translation), reaches);
        } else {
            self.heel_lifts = [0.0; 2];
            self.drop.follow(0.0, Decay::new(DROP_HALF_LIFE, STEP));
        }
        pose.shift(rig.hips(), Vec3::NEG_Y * self.drop.value.max(stride.crouch));

        for (side, ankle) in ankles.into_iter().enumerate() {
            let leg = rig.body.legs[side];
            let hip = pose.position(leg.upper);
            let knee = rig.carried(pose, leg.upper, Vec3::Z);
            let target = hip + (ankle.translation - hip).clamp_length_max(reaches[side]);
            ik::two_bone(pose, leg.joints(), target, knee);
            pose.orient(leg.end, ankle.rotation);
            raise_toes(pose, rig, side, &self.feet[side]);
        }
    }

    /// Rolls a foot over its ball, where it trails out of reach or has nothing under its heel. Returns its ankle.
    fn lift_heel(
        &mut self,
        side: usize,
        ankle: Transform,
        reach: f32,
        pose: &Pose,
        stride: &Stride,
    ) -> Transform {
        let rig = stride.database.rig();
        let foot = &self.feet[side];
        let lift = &mut self.heel_lifts[side];
        let hip = pose.position(rig.body.legs[side].upper) - Vec3::Y * self.drop.value;
        let sole = &rig.soles[side];
        let normal = foot.at.ground.normal;
        let pivot = ankle * sole.ball;
        let heel = ankle * sole.heel;
        let toes_up =
            if foot.lacks_heel { normal.dot((pivot - heel).normalize_or_zero()) } else { 0.0 };
        let most = if foot.is_planted() { f32::INFINITY } else { *lift + HEEL_SPEED * STEP };
        *lift = toes_up.clamp(*lift - HEEL_SPEED * STEP, most).max(trailing_lift(
            ankle.translation,
            pivot,
            hip,
            reach,
            stride.place,
        ));
        if *lift == 0.0 {
            return ankle;
        }

        let roll = Quat::from_axis_angle(raised(-stride.place.forward().perp(), 0.0), *lift);
        // A foot that stood on its heel comes down on its ball.
        let low = |heel: Vec3| normal.dot(heel - pivot).min(0.0);
        let sunk = normal * (low(heel) - low(pivot + roll * (heel - pivot)));
        Transform::new(roll * ankle.rotation, pivot + roll * (ankle.translation - pivot) + sunk)
    }

    /// It sinks in good time towards the lower foot's ground. A foot that is left behind lets go rather than
    /// pull it down, if the other is about to take the weight.
    fn lower_pelvis(&mut self, pose: &Pose, stride: &Stride, ankles: [Vec3; 2], reaches: [f32; 2]) {
        let rig = stride.database.rig();
        let deepest = DEEPEST * rig.scale();
        let give = GIVE * rig.scale();
        let held_up = HELD_UP * rig.scale() * stride.descent;
        let mut wanted = 0f32;
        let mut least = 0f32;
        for side in [0, 1] {
            let hip = pose.position(rig.body.legs[side].upper);
            let other = self.feet[1 - side];
            let foot = &mut self.feet[side];
            let short = shortfall(hip, ankles[side], reaches[side]);
            let is_behind =
                stride.place.forward().dot(flat(hip - ankles[side])) > 0.2 * reaches[side];
            let may_lift = is_behind && other.seconds_left < NOTICE;
            if short > if may_lift { self.drop.value + 3.0 * give } else { deepest } {
                foot.release();
            }
            if foot.is_planted() {
                least = least.max(short - give);
            }
            let nearness = smooth_step(1.0 - foot.seconds_left / NOTICE);
            let below = BELOW_SHARE * (stride.level - foot.coming_ground()) - held_up;
            wanted = wanted.max(below).max(short * nearness);
        }
        let before = self.drop.value;
        if self.drop.follow(wanted.min(deepest), Decay::new(DROP_HALF_LIFE, STEP)) < least {
            self.drop = Spring { value: least, rate: (least - before) * RATE / 2.0 };
        }
    }

    fn place_foot(&mut self, side: usize, pose: &Pose, stride: &Stride) -> Transform {
        let Stride { database, playhead, place, level, .. } = *stride;
        let rig = database.rig();
        let other = self.feet[1 - side];
        let sole = &rig.soles[side];
        let mut ankle = pose.world()[rig.body.legs[side].end];
        if let Some(altitude) = stride.altitude {
            return self.feet[side].fly(
                ankle,
                sole,
                level,
                (TUCK[side] * rig.scale()).min(altitude),
            );
        }

        // Steps are lengthened or shortened along the way that the capture goes.
        let frame = playhead.now(database);
        let stretch = playhead.stride.value - 1.0;
        let way = (frame.velocity + Vec2::Y * 0.2).normalize_or(Vec2::Y);
        let back = Vec2::NEG_Y * (SET_BACK * rig.scale() * stride.descent);
        let warped = |ball: Vec2| ball + way * (ball.dot(way) * stretch) + back;
        let ball = flat(ankle * sole.ball);
        ankle.translation += raised(
            place.carry(warped(place.see(Place { position: ball, yaw: 0.0 }).position)) - ball,
            0.0,
        );

        let footfall = playhead.footfall(database, side);
        let slack = if other.is_planted() { usize::from(!playhead.is_standing()) } else { 2 };
        let footfall = footfall
            .map(|(seconds, fall)| (seconds, stride.pilot.ahead(seconds).carry(warped(fall.ball))));
        let ahead = footfall.map_or(stride.track, |(_, landing)| {
            stride.world.height_after([place.position, landing], stride.track)
        });
        // A foot that trails on a way down is higher than both, but must not lead itself up a wall.
        let own = self.feet[side].at.ground.height;
        let [low, high] = [f32::min, f32::max].map(|pick| pick(stride.track, ahead));
        let animated = Animated {
            ankle,
            footfall,
            heights: [low.min(own), high.max(own - World::STEP_HEIGHT / 2.0)],
            steering: stride.turned - frame.turn * playhead.pace * STEP,
            slack: SLACK[slack] * rig.scale(),
            other_ball: other.at.ball,
        };
        self.feet[side].step(&animated, sole, stride.world, level, rig.scale())
    }
}

/// How far a hip must come down for its leg to reach.
fn shortfall(hip: Vec3, ankle: Vec3, reach: f32) -> f32 {
    hip.y - ankle.y - (reach * reach - flat(hip - ankle).length_squared()).max(0.0).sqrt()
}

/// The radians that a foot which is behind the body and out of its reach rolls over its ball, the `pivot`.
fn trailing_lift(ankle: Vec3, pivot: Vec3, hip: Vec3, reach: f32, place: Place) -> f32 {
    let lever = ankle - pivot;
    let beyond = hip.distance(ankle) - reach;
    if beyond <= 0.0 {
        return 0.0;
    }
    let behind = smooth_step(place.forward().dot(flat(hip - pivot)) / (0.15 * reach) + 0.5);
    let angle =
        (1.3 * beyond / lever.length()).min(HEEL_LIFT).min(lever.angle_between(hip - pivot) / 2.0);
    angle * behind
}

/// Bends the toes up where they would go through the ground.
fn raise_toes(pose: &mut Pose, rig: &Rig, side: usize, foot: &Foot) {
    let (Some(toe), sole, ground) = (rig.body.toes[side], &rig.soles[side], foot.at.ground) else {
        return;
    };
    let flat_toes = rig.stance.world()[rig.body.legs[side].end].rotation * sole.toes;
    let toes = rig.carried(pose, toe, flat_toes);
    let room = ((pose.position(toe).y - ground.height) * ground.normal.y - sole.radius).max(0.0);
    let depth = -toes.dot(ground.normal) - room;
    if depth > 0.0 {
        let along = toes.reject_from_normalized(ground.normal).normalize_or_zero();
        pose.turn(
            toe,
            arc(
                toes,
                along * (toes.length_squared() - room * room).max(0.0).sqrt()
                    - ground.normal * room,
            ),
        );
    }
}
