//! A character: motion matching, and everything that fits its result to the world.

mod climb;
mod foot;
mod foothold;
mod grapple;
mod hand;
mod legs;
mod look_at;
mod pilot;
mod playhead;
mod ragdoll;
mod world;

pub use grapple::Grapple;
pub use look_at::LookAt;
pub use pilot::{Cue, Pilot, Stick};
pub use ragdoll::Stiffness;
pub(crate) use world::crossing;
pub use world::{Approach, Ground, Hit, Tag, Volume, World};

use crate::geometry::{raised, wrapped};
use crate::spring::{Decay, Spring};
use crate::{Database, Pose, RATE, STEP, Transform};
use climb::Climb;
use glam::Vec3;
use hand::Hand;
use legs::{Legs, Stride};
use playhead::Playhead;
pub(crate) use ragdoll::GRAVITY;
use ragdoll::Ragdoll;
use std::sync::Arc;
use std::time::Duration;

/// In metres a second: how fast it springs up as it goes over an edge, which takes its feet clear.
pub(crate) const HOP: f32 = 1.5;
/// For an adult, in metres: the most that a landing lowers the pelvis.
const DEEPEST_CROUCH: f32 = 0.45;

/// A biped that walks and runs where a [`Pilot`] takes it.
///
/// It moves in steps of a sixtieth of a second, and its pose lies between the last two. So its motion is the same
/// at any frame rate. Updating it allocates nothing.
#[derive(Clone, Debug)]
pub struct Character {
    /// How its body takes a flight and a landing.
    pub stiffness: Stiffness,
    database: Arc<Database>,
    playhead: Playhead,
    climb: Climb,
    legs: Legs,
    hands: [Hand; 2],
    look_at: LookAt,
    ragdoll: Ragdoll,
    cue: Cue,
    /// The height of the ground that it is on, or of its soles in the air.
    level: Spring<f32>,
    /// The height of the ground straight under the character's place, with no lag. Rays are cast from above this, so no
    /// climb loses the ground.
    track: f32,
    is_flying: bool,
    clock: Duration,
    steps: u128,
    /// At the last step, at the one before, and now.
    latest: Pose,
    earlier: Vec<Transform>,
    shown: Pose,
}

impl Character {
    /// A character that is where `pilot` has it, on the ground at about `height`, and in its stride if the pilot is
    /// moving.
    pub fn new(database: &Arc<Database>, pilot: &dyn Pilot, world: &World, height: f32) -> Self {
        Self::aiming(database, pilot, world, height, None)
    }

    /// A new character whose arm is already raised towards `aim`, for a swing that comes too soon to raise it in.
    pub(crate) fn aiming(
        database: &Arc<Database>,
        pilot: &dyn Pilot,
        world: &World,
        height: f32,
        aim: Option<Vec3>,
    ) -> Self {
        let rig = database.rig();
        let place = pilot.ahead(0.0);
        let level = world.under(place.position, height).map_or(height, |hit| hit.height);
        let mut character = Self {
            stiffness: Stiffness::default(),
            database: Arc::clone(database),
            playhead: Playhead::new(database),
            climb: Climb::default(),
            legs: Legs::new(level),
            hands: [0, 1].map(|side| Hand::new(rig, side)),
            look_at: LookAt::new(rig),
            ragdoll: Ragdoll::new(rig),
            cue: Cue { place, aim, ..Cue::default() },
            level: Spring { value: level, rate: 0.0 },
            track: level,
            is_flying: false,
            clock: Duration::ZERO,
            steps: 0,
            latest: rig.stance.clone(),
            earlier: rig.stance.local().to_vec(),
            shown: rig.stance.clone(),
        };
        character.playhead.start(database, pilot);
        if aim.is_some() {
            character.hands[1].skip_reaching();
        }
        // The feet find the ground before anything is shown.
        (0..10).for_each(|_| character.pose_body(pilot, world, 0.0, Vec3::ZERO));
        character.shown = character.latest.clone();
        character
    }

    /// Lets time pass.
    pub fn update(&mut self, elapsed: Duration, pilot: &mut dyn Pilot, world: &World) {
        const NANOSECONDS: u128 = 1_000_000_000;
        self.clock += elapsed;
        let due = self.clock.as_nanos() * RATE as u128;
        while self.steps * NANOSECONDS < due {
            self.step(pilot, world);
        }

        let share = 1.0 - (self.steps * NANOSECONDS - due) as f32 / NANOSECONDS as f32;
        let steps = self.earlier.iter().zip(self.latest.local());
        self.shown.edit(|local| {
            local.iter_mut().zip(steps).for_each(|(now, (one, next))| *now = one.lerp(*next, share))
        });
    }

    /// The character's joints, in the world.
    pub fn pose(&self) -> &Pose {
        &self.shown
    }

    /// What its pilot said at the last step.
    pub fn cue(&self) -> &Cue {
        &self.cue
    }

    /// The ends of the character's rope: its right wrist, and the anchor. There is no rope until the arm is raised.
    pub fn rope(&self) -> Option<[Vec3; 2]> {
        let anchor = self.cue.anchor.filter(|_| self.hands[1].is_raised())?;
        Some([self.shown.position(self.database.rig().body.arms[1].end), anchor])
    }

    /// Whether its left and its right foot were planted at the last step, as for the sound of footsteps.
    pub fn contacts(&self) -> [bool; 2] {
        self.legs.feet.map(|foot| foot.is_planted())
    }

    /// How far through its stride it is, as in [`Gait::phases`](crate::Gait::phases).
    pub fn phase(&self) -> f32 {
        self.playhead.now(&self.database).phase
    }

    /// The frame of its database that it is playing.
    pub fn frame(&self) -> usize {
        self.playhead.frame
    }

    fn step(&mut self, pilot: &mut dyn Pilot, world: &World) {
        self.steps += 1;
        self.earlier.copy_from_slice(self.latest.local());
        let before = std::mem::replace(&mut self.cue, pilot.step()).place;
        let level = self.level.value;
        let place = self.cue.place;
        let velocity = (self.cue.place.position - before.position) * RATE;
        let speed = velocity.length();

        self.rise_or_fall(world, speed);
        let speed_on_foot = if self.is_flying { 0.0 } else { speed };
        self.climb.step(world, self.database.rig(), place, self.track, speed_on_foot);
        self.playhead.quickening = self.climb.quickening();
        self.playhead.step(&self.database, pilot, place, speed, self.is_flying);
        self.pose_body(
            pilot,
            world,
            wrapped(place.yaw - before.yaw),
            raised(velocity, (self.level.value - level) * RATE),
        );
    }

    fn rise_or_fall(&mut self, world: &World, speed: f32) {
        let Spring { value: level, rate } = self.level;
        let place = self.cue.place;
        let ground =
            world.under(place.position, self.track).map_or(f32::NEG_INFINITY, |hit| hit.height);
        if let Some(height) = self.cue.height {
            let value = height + 0.8 * (level - self.track);
            self.level = Spring { value, rate: (value - level) * RATE };
            self.is_flying = true;
            self.track = height;
        } else if self.is_flying {
            let rate = rate - GRAVITY * STEP;
            self.level = Spring { value: level + rate * STEP, rate };
            if self.level.value <= ground {
                self.ragdoll.land(
                    -rate.min(0.0),
                    (level - ground).max(0.0),
                    raised(place.forward(), 0.0),
                );
                self.level = Spring { value: ground, rate: 0.0 };
                self.is_flying = false;
                self.legs.land(ground);
            }
            self.track = self.level.value;
        } else if ground < self.track - World::STEP_HEIGHT {
            self.level.rate = HOP;
            self.is_flying = true;
        } else {
            let feet =
                self.legs.level().clamp(ground - World::STEP_HEIGHT, ground + World::STEP_HEIGHT);
            self.level.follow(feet + self.climb.lead(speed), Decay::new(0.07, STEP));
            self.track = ground;
        }
    }

    fn pose_body(&mut self, pilot: &dyn Pilot, world: &World, turned: f32, velocity: Vec3) {
        let Self {
            database,
            playhead,
            latest: pose,
            cue: Cue { place, anchor, aim, look_at, .. },
            ..
        } = self;
        let rig = database.rig();
        let level = self.level.value;
        let hips = Transform::new(playhead.rotations[rig.hips()], playhead.hips);
        let hips = pose.parent_of(rig.hips()).inverse() * place.at_height(level) * hips;
        pose.edit(|local| {
            rig.skeleton()
                .branch(rig.hips())
                .for_each(|joint| local[joint].rotation = playhead.rotations[joint]);
            local[rig.hips()] = hips;
        });

        let altitude = || {
            world
                .under(place.position, level)
                .map_or(f32::INFINITY, |hit| (level - hit.height).max(0.0))
        };
        let altitude = self.is_flying.then(altitude);
        let place = *place;
        let track = self.track;
        let crouch = self.ragdoll.crouch(self.stiffness, DEEPEST_CROUCH * rig.scale());
        self.legs.step(
            pose,
            &Stride {
                database,
                playhead,
                pilot,
                world,
                place,
                level,
                track,
                turned,
                altitude,
                crouch,
                descent: (-self.climb.gradient()).max(0.0),
            },
        );
        self.climb.lean(pose, rig, place);
        self.ragdoll.step(pose, self.stiffness, self.is_flying, velocity);
        self.look_at.apply(pose, rig, place.yaw, *look_at, STEP);
        for (hand, anchor) in self.hands.iter_mut().zip([None, anchor.or(*aim)]) {
            hand.step(pose, rig, world, place.forward(), crate::geometry::flat(velocity), anchor);
        }
    }
}
