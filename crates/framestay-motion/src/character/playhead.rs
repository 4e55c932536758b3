//! Playing a database: when to search, how fast to play, and hiding each jump by inertialisation,
//! which lets the difference between the old motion and the new die away.
//! Bollo, "Inertialization: High-Performance Animation Transitions in Gears of War", GDC 2018.

use crate::matching::{AHEAD, Database, Footfall, Frame};
use crate::spring::{Decay, Spring};
use crate::{Pilot, Place, RATE, STEP};
use glam::{Quat, Vec3};

/// The steps between searches.
const SEARCH_INTERVAL: u32 = 10;
/// Another frame must be better by this share, and this much, to be worth a transition.
const BETTER_BY: (f32, f32) = (0.8, 0.05);
/// A match within so many frames is the motion that is playing already.
const SAME_MOTION: usize = 20;
/// The half-life of a transition between poses, in seconds.
const TRANSITION_HALF_LIFE: f32 = 0.08;
/// How far the pace of steps and their length may stray from the capture's.
const PACES: (f32, f32) = (0.65, 1.4);
const STRIDES: (f32, f32) = (0.2, 1.3);
/// The speed below which a character stands still, in metres a second.
const STILL: f32 = 0.06;

#[derive(Clone, Debug)]
pub struct Playhead {
    pub frame: usize,
    fraction: f32,
    /// Frames for each step.
    pub pace: f32,
    /// What the capture's steps are lengthened by.
    pub stride: Spring<f32>,
    /// How many times as quick, and as short, steps are to be as the speed alone would have them.
    pub quickening: f32,
    until_search: u32,
    pub rotations: Vec<Quat>,
    pub hips: Vec3,
    /// The rotations and the hips' position, one step earlier.
    before: (Vec<Quat>, Vec3),
    /// Each joint's, and then that of the hips' position.
    offsets: Vec<Spring<Vec3>>,
}

impl Playhead {
    pub fn new(database: &Database) -> Self {
        let rotations = database.rotations(Database::STANDING).to_vec();
        let hips = database.frames[Database::STANDING].hips;
        Self {
            frame: Database::STANDING,
            fraction: 0.0,
            pace: 1.0,
            stride: Spring { value: 1.0, rate: 0.0 },
            quickening: 1.0,
            until_search: 0,
            offsets: vec![Spring::default(); rotations.len() + 1],
            before: (rotations.clone(), hips),
            rotations,
            hips,
        }
    }

    pub fn is_standing(&self) -> bool {
        self.frame == Database::STANDING
    }

    pub fn now<'a>(&self, database: &'a Database) -> &'a Frame {
        &database.frames[self.frame]
    }

    /// A foot's next landing, with the seconds until then.
    pub fn footfall(&self, database: &Database, side: usize) -> Option<(f32, Footfall)> {
        let footfall = self.now(database).footfalls[side]?;
        Some(((footfall.frames - self.fraction) / self.pace * STEP, footfall))
    }

    /// Falls into step with a pilot that is moving already, with no transition.
    pub fn start(&mut self, database: &Database, pilot: &dyn Pilot) {
        let place = pilot.ahead(0.0);
        if pilot.ahead(STEP).position.distance(place.position) * RATE < STILL {
            return;
        }
        // The first search compares with standing feet, and each later one with better ones.
        for _ in 0..3 {
            let query =
                database.query(self.frame, AHEAD.map(|seconds| place.see(pilot.ahead(seconds))));
            self.frame = database.nearest(&query, f32::INFINITY, false).unwrap_or(self.frame);
        }
        self.frame -= 1;
        self.show(database);
        self.frame += 1;
        self.show(database);
    }

    /// The character has just come to `place` at `speed`. `must_stand` holds its legs still whatever the pilot does.
    pub fn step(
        &mut self,
        database: &Database,
        pilot: &dyn Pilot,
        place: Place,
        speed: f32,
        must_stand: bool,
    ) {
        let stays = || pilot.ahead(0.25).position.distance(place.position) < STILL * 0.25;
        if must_stand || (speed < STILL && stays()) {
            self.jump(database, Database::STANDING);
        } else {
            self.search(database, pilot, place);
        }

        // A difference in speed is shared between the pace of the steps and their length.
        let slack = 0.1 * database.rig().scale();
        let ratio = (speed + slack) / (self.now(database).velocity.length() + slack);
        let ratio = if self.is_standing() { 1.0 } else { ratio };
        self.pace = (ratio.sqrt() * self.quickening).clamp(PACES.0, PACES.1);
        self.stride.follow((ratio / self.pace).clamp(STRIDES.0, STRIDES.1), Decay::new(0.1, STEP));
        if !self.is_standing() {
            let ahead = self.fraction + self.pace;
            self.frame = (self.frame + ahead as usize).min(self.now(database).last - 1);
            self.fraction = ahead.fract();
        }

        let decay = Decay::new(TRANSITION_HALF_LIFE, STEP);
        for offset in &mut self.offsets {
            _ = offset.follow(Vec3::ZERO, decay);
        }
        self.show(database);
    }

    fn search(&mut self, database: &Database, pilot: &dyn Pilot, place: Place) {
        let now = self.now(database);
        let has_run_out = self.frame + 3 > now.last;
        self.until_search = self.until_search.saturating_sub(1);
        if self.until_search > 0 && !has_run_out {
            return;
        }
        self.until_search = SEARCH_INTERVAL;

        let trajectory = AHEAD.map(|seconds| place.see(pilot.ahead(seconds)));
        let may_stop = pilot.ahead(1.2).position.distance(pilot.ahead(1.3).position) < STILL * 0.1
            && !self.is_standing();
        let must_leave = has_run_out || !now.is_upright || (now.is_stopping && !may_stop);
        let query = database.query(self.frame, trajectory);
        let limit = if must_leave {
            f32::INFINITY
        } else {
            database.features()[self.frame].cost(&query) * BETTER_BY.0 - BETTER_BY.1
        };
        if let Some(best) = database.nearest(&query, limit, may_stop)
            && (must_leave || best.abs_diff(self.frame) > SAME_MOTION)
        {
            self.jump(database, best);
        }
    }

    /// The offsets become whatever keeps the pose and its velocity as they were.
    fn jump(&mut self, database: &Database, frame: usize) {
        if frame == self.frame {
            return;
        }
        let between = |now: Vec3, before: Vec3| Spring { value: now, rate: (now - before) * RATE };
        let new = database.rotations(frame);
        let earlier = database.rotations(frame - 1);
        for (joint, offset) in self.offsets.iter_mut().enumerate().take(new.len()) {
            let now = flattened(self.rotations[joint] * new[joint].conjugate());
            *offset = between(now, flattened(self.before.0[joint] * earlier[joint].conjugate()));
        }
        let hips = |frame: usize| database.frames[frame].hips;
        self.offsets[new.len()] = between(self.hips - hips(frame), self.before.1 - hips(frame - 1));
        self.frame = frame;
        self.fraction = 0.0;
    }

    fn show(&mut self, database: &Database) {
        std::mem::swap(&mut self.rotations, &mut self.before.0);
        let frames = database.rotations(self.frame).iter().zip(database.rotations(self.frame + 1));
        for ((shown, offset), (one, next)) in
            self.rotations.iter_mut().zip(&self.offsets).zip(frames)
        {
            *shown = unflattened(offset.value) * one.lerp(*next, self.fraction);
        }
        let hips =
            self.now(database).hips.lerp(database.frames[self.frame + 1].hips, self.fraction);
        self.before.1 =
            std::mem::replace(&mut self.hips, hips + self.offsets[self.rotations.len()].value);
    }
}

/// A rotation's stereographic projection: its axis times the tangent of a quarter of its angle.
/// It is as good as the logarithm to decay, and needs no trigonometry.
fn flattened(rotation: Quat) -> Vec3 {
    rotation.xyz() * (1f32.copysign(rotation.w) / (1.0 + rotation.w.abs()))
}

#[inline]
fn unflattened(point: Vec3) -> Quat {
    let square = point.length_squared();
    Quat::from_vec4((2.0 * point).extend(1.0 - square) / (1.0 + square))
}
