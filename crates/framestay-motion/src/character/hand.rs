//! One hand: put on a volume in time and kept there while the body passes, or raised to a rope.

use super::world::{Tag, World};
use crate::geometry::{arc, flat, raised, smooth_step};
use crate::ik::{Fabrik, Limit};
use crate::rig::collar;
use crate::{Pose, Rig, STEP};
use glam::{Quat, Vec2, Vec3};

/// In seconds: how long a hand takes to get to its place, and to come back.
const REACHING: f32 = 0.4;
/// In radians: how far the collar bone moves, and how far the elbow bends.
const SHRUG: f32 = 0.35;
const ELBOW: [f32; 2] = [0.05, 2.5];
/// For an adult, in metres: from the wrist to the palm's skin, from the shoulder down to where it touches a wall,
/// and from the edges of a volume.
const PALM: f32 = 0.025;
const BELOW_SHOULDER: f32 = 0.15;
const INSET: f32 = 0.05;
/// In radians a second: how fast an arm goes over to another rope.
const CHANGING: f32 = 6.0;

#[derive(Clone, Copy, Debug)]
struct Grip {
    wrist: Vec3,
    /// The normal of the surface, and where the fingers point along it. A rope has none.
    surface: Option<(Vec3, Vec3)>,
    /// Whether the wrist has been within reach.
    was_near: bool,
    is_over: bool,
}

#[derive(Clone, Debug)]
pub struct Hand {
    side: usize,
    solver: Fabrik,
    /// The joints that the solver turns, and the wrist.
    joints: Vec<usize>,
    grip: Option<Grip>,
    /// From 0 where the animation has it to 1 at its place.
    progress: f32,
    /// From the shoulder to the last step's grip.
    way: Vec3,
}

impl Hand {
    pub fn new(rig: &Rig, side: usize) -> Self {
        let arm = rig.body.arms[side];
        let stance = &rig.stance;
        let in_parent = |joint: usize, way: Vec3| {
            (stance.parent_of(joint).rotation.conjugate() * way).normalize_or(Vec3::X)
        };
        let shrug = collar(rig, side).map(|joint| {
            (
                joint,
                Limit::Cone { axis: in_parent(joint, stance.bone(joint, arm.upper)), angle: SHRUG },
            )
        });
        // An elbow that is straight in the stance is taken to bend forward.
        let upper = stance.bone(arm.upper, arm.lower);
        let lower = stance.bone(arm.lower, arm.end);
        let axis = in_parent(arm.lower, upper.cross(lower + Vec3::Z * (0.2 * lower.length())));
        let elbow = Limit::Hinge { axis, zero: in_parent(arm.lower, upper), range: ELBOW };

        let links: Vec<_> =
            shrug.into_iter().chain([(arm.upper, Limit::Free), (arm.lower, elbow)]).collect();
        let joints = links.iter().map(|(joint, _)| *joint).chain([arm.end]).collect();
        Self {
            side,
            solver: Fabrik::new(links, arm.end),
            joints,
            grip: None,
            progress: 0.0,
            way: Vec3::Y,
        }
    }

    pub fn step(
        &mut self,
        pose: &mut Pose,
        rig: &Rig,
        world: &World,
        forward: Vec2,
        velocity: Vec2,
        anchor: Option<Vec3>,
    ) {
        let arm = rig.body.arms[self.side];
        let shoulder = pose.position(arm.upper);
        let length = arm.length(&rig.stance);
        match (anchor, &mut self.grip) {
            (Some(anchor), grip) => {
                let way = (anchor - shoulder).normalize_or(Vec3::Y);
                let way = grip.map_or(way, |_| self.way.rotate_towards(way, CHANGING * STEP));
                let wrist = shoulder + way * (0.93 * length);
                *grip = Some(Grip { wrist, surface: None, was_near: true, is_over: false });
            }
            (None, Some(grip)) if grip.surface.is_none() => {
                grip.is_over = true;
                grip.wrist = shoulder + self.way * (0.93 * length);
            }
            (None, Some(grip)) => {
                let is_near = grip.wrist.distance(shoulder) < length;
                grip.is_over |=
                    !is_near && (grip.was_near || flat(grip.wrist - shoulder).dot(velocity) <= 0.0);
                grip.was_near |= is_near;
            }
            (None, None) => self.grip = self.find_grip(pose, rig, world, forward, velocity),
        }

        let Some(grip) = self.grip else { return };
        self.way = (grip.wrist - shoulder).normalize_or(Vec3::Y);
        self.progress =
            (self.progress + if grip.is_over { -STEP } else { STEP } / REACHING).clamp(0.0, 1.0);
        self.grip.take_if(|_| self.progress == 0.0);
        self.reach(pose, rig, grip);
    }

    /// Has the hand at its next grip at once.
    pub fn skip_reaching(&mut self) {
        self.progress = 1.0;
    }

    /// Whether the hand is all the way up to a rope.
    pub fn is_raised(&self) -> bool {
        self.progress == 1.0 && self.grip.is_some_and(|grip| grip.surface.is_none())
    }

    /// A volume on this hand's side that will be within reach by the time the hand can be there.
    fn find_grip(
        &self,
        pose: &Pose,
        rig: &Rig,
        world: &World,
        forward: Vec2,
        velocity: Vec2,
    ) -> Option<Grip> {
        let arm = rig.body.arms[self.side];
        let scale = rig.scale();
        let shoulder = pose.position(arm.upper);
        let length = arm.length(&rig.stance);
        let outward = forward.perp() * if self.side == 0 { -1.0 } else { 1.0 };
        world.tagged(Tag::Hand).find_map(|volume| {
            let from = shoulder - Vec3::Y * (BELOW_SHOULDER * scale);
            let below = shoulder.y - (volume.top + PALM * scale).min(from.y);
            let reach = (length * length - below * below).max(0.0).sqrt();
            volume
                .approach(from, velocity, reach)
                .filter(|approach| approach.seconds <= REACHING)?;

            // It goes a little ahead of where the shoulder is by then, so that it can stay for a while.
            let then = from + raised(velocity * REACHING, 0.0);
            let (point, normal) = volume.touch(
                then + raised(velocity.clamp_length_max(1.0) * (0.4 * reach), 0.0),
                INSET * scale,
            );
            let wrist = point + normal * (PALM * scale);
            let way = flat(point - then);
            let is_fit = way.length() < 0.95 * reach
                && way.dot(outward) > -0.05 * scale
                && way.dot(forward) > -0.3 * reach;
            let fingers = if normal == Vec3::Y { raised(forward, 0.0) } else { Vec3::Y };
            is_fit.then_some(Grip {
                wrist,
                surface: Some((normal, fingers)),
                was_near: false,
                is_over: false,
            })
        })
    }

    fn reach(&mut self, pose: &mut Pose, rig: &Rig, grip: Grip) {
        let arm = rig.body.arms[self.side];
        let weight = smooth_step(self.progress);
        let mut animated = [Quat::IDENTITY; 4];
        animated
            .iter_mut()
            .zip(&self.joints)
            .for_each(|(kept, &joint)| *kept = pose.local()[joint].rotation);

        self.solver.solve(pose, grip.wrist);
        if let Some((normal, fingers)) = grip.surface {
            // In the stance the fingers carry on from the forearm, and the palm faces the thigh or the ground.
            let along = rig.stance.bone(arm.lower, arm.end);
            let palm =
                Vec3::new(if self.side == 0 { -1.0 } else { 1.0 }, -1.0, 0.0).reject_from(along);
            pose.turn(arm.end, arc(rig.carried(pose, arm.end, along), fingers));
            let palm = rig.carried(pose, arm.end, palm);
            pose.turn(
                arm.end,
                Quat::from_axis_angle(
                    fingers,
                    palm.cross(-normal).dot(fingers).atan2(-palm.dot(normal)),
                ),
            );
        }
        for (&joint, animated) in self.joints.iter().zip(animated) {
            pose.set_rotation(joint, animated.slerp(pose.local()[joint].rotation, weight));
        }
    }
}
