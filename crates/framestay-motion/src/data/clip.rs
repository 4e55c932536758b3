//! Poses at even times.

use crate::error::refuse;
use crate::{Pose, Result, Skeleton, Transform};
use std::sync::Arc;

/// A skeleton's motion, with at least one frame.
#[derive(Clone, Debug)]
pub struct Clip {
    skeleton: Arc<Skeleton>,
    rate: f64,
    transforms: Vec<Transform>,
}

impl Clip {
    /// `transforms` has each joint's local transform for the first frame, then for the next, and so on.
    /// `rate` is in frames a second, from 1 to 10,000.
    pub fn new(skeleton: &Arc<Skeleton>, rate: f64, transforms: Vec<Transform>) -> Result<Self> {
        let is_sound =
            |each: &Transform| each.rotation.is_normalized() && each.translation.is_finite();
        if !(1.0..=10_000.0).contains(&rate) {
            refuse!("a clip has 1 to 10,000 frames a second, not {rate}");
        } else if transforms.is_empty() || !transforms.len().is_multiple_of(skeleton.len()) {
            refuse!("{} transforms are not frames of {} joints", transforms.len(), skeleton.len());
        } else if let Some(index) = transforms.iter().position(|each| !is_sound(each)) {
            refuse!("frame {} of the clip is not a pose", index / skeleton.len() + 1);
        }
        Ok(Self::of(skeleton, rate, transforms))
    }

    /// A clip of transforms that are known to be valid.
    pub(crate) fn of(skeleton: &Arc<Skeleton>, rate: f64, transforms: Vec<Transform>) -> Self {
        Self { skeleton: Arc::clone(skeleton), rate, transforms }
    }

    /// Whose it is.
    pub fn skeleton(&self) -> &Arc<Skeleton> {
        &self.skeleton
    }

    /// Frames a second.
    pub fn rate(&self) -> f64 {
        self.rate
    }

    /// Each frame's local transforms.
    pub fn frames(&self) -> std::slice::ChunksExact<'_, Transform> {
        self.transforms.chunks_exact(self.skeleton.len())
    }

    /// Each frame as a pose.
    pub fn poses(&self) -> impl ExactSizeIterator<Item = Pose> {
        let rest = Pose::new(&self.skeleton);
        self.frames().map(move |frame| {
            let mut pose = rest.clone();
            pose.edit(|local| local.copy_from_slice(frame));
            pose
        })
    }

    /// The seconds from the first frame to the last.
    pub fn duration(&self) -> f64 {
        (self.frames().len() - 1) as f64 / self.rate
    }

    /// Fills `local` with the pose at this time, which is held before the start and after the end.
    pub fn sample(&self, seconds: f64, local: &mut [Transform]) {
        let joints = self.skeleton.len();
        let last = self.frames().len() - 1;
        let place = (seconds * self.rate).clamp(0.0, last as f64);
        let [before, after] = [place as usize, (place as usize + 1).min(last)]
            .map(|frame| &self.transforms[frame * joints..][..joints]);
        for (out, (before, after)) in local.iter_mut().zip(before.iter().zip(after)) {
            *out = before.lerp(*after, place.fract() as f32);
        }
    }

    /// The same motion at another rate, which is brought into the range that [`new`](Self::new) takes.
    pub fn resampled(&self, rate: f64) -> Self {
        let rate = if rate.is_nan() { self.rate } else { rate.clamp(1.0, 10_000.0) };
        let joints = self.skeleton.len();
        let frames = (self.duration() * rate + 1e-3) as usize + 1;
        let mut transforms = vec![Transform::IDENTITY; frames * joints];
        for (frame, local) in transforms.chunks_exact_mut(joints).enumerate() {
            self.sample(frame as f64 / rate, local);
        }
        Self::of(&self.skeleton, rate, transforms)
    }

    /// Whether a joint ever leaves the place that it has at rest.
    pub(crate) fn translates(&self, joint: usize) -> bool {
        self.translates_from(&self.skeleton, joint)
    }

    /// Whether a joint ever leaves the place that it has at rest in a `skeleton` of the same joints.
    pub(crate) fn translates_from(&self, skeleton: &Skeleton, joint: usize) -> bool {
        let rest = skeleton.joints()[joint].rest.translation;
        self.frames().any(|frame| !frame[joint].translation.abs_diff_eq(rest, 1e-5))
    }

    /// Drops a first frame that is no part of the motion, as the T-pose which many tools put there.
    pub(crate) fn drop_calibration(&mut self) {
        /// In radians, of the joint that turns most.
        const LEAST_LEAP: f32 = 0.3;
        let frames: Vec<_> = self.frames().take(4).collect();
        let leap = |pair: &[&[Transform]]| {
            let turns =
                pair[0].iter().zip(pair[1]).map(|(a, b)| a.rotation.angle_between(b.rotation));
            turns.fold((0.0, 0.0), |(most, sum), turn| (turn.max(most), sum + turn))
        };
        if let [(most, first), rest @ ..] = &frames.windows(2).map(leap).collect::<Vec<_>>()[..]
            && !rest.is_empty()
            && *most > LEAST_LEAP
            && rest.iter().all(|(_, later)| *first > 3.0 * later)
        {
            self.transforms.drain(..self.skeleton.len());
        }
    }
}
