//! An animation's keyframes, which go to their places in a .glb file a block of frames at a time.

use crate::error::refuse;
use crate::{Error, Result, Skeleton, Transform};
use glam::{Quat, Vec3};
use std::io::{Seek, SeekFrom, Write};

/// The frames that are gathered before they are written.
const BLOCK: usize = 2048;

/// What must be known of an animation before its first frame is written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recording {
    /// Frames a second, from 1 to 10,000.
    pub rate: f64,
    /// The number of frames, which is at least 1.
    pub frames: usize,
    /// The joints that leave the places which they have at rest. All others only turn.
    pub translated: Vec<usize>,
}

impl Recording {
    /// A recording with this rate, length and translated joints.
    pub fn new(rate: f64, frames: usize, translated: Vec<usize>) -> Self {
        Self { rate, frames, translated }
    }

    /// The time of a frame, in seconds.
    pub(super) fn time(&self, frame: usize) -> f32 {
        (frame as f64 / self.rate) as f32
    }
}

/// What a track holds for each frame.
#[derive(Clone, Copy)]
pub(super) enum Property {
    Time,
    Rotation(usize),
    Translation(usize),
}

/// One accessor's numbers.
pub(super) struct Track {
    pub property: Property,
    /// Where the track's next block goes, in bytes from the start of the binary chunk.
    pub offset: u64,
    pub block: Vec<f32>,
}

/// The tracks of one animation, while they are filled.
pub(super) struct Tracks {
    recording: Recording,
    tracks: Vec<Track>,
    /// Each joint's last rotation, whose sign the next one keeps.
    rotations: Vec<Quat>,
    /// The joints that have no track of translations, with their places.
    fixed: Vec<(usize, Vec3)>,
    pushed: usize,
}

impl Tracks {
    pub fn new(skeleton: &Skeleton, recording: Recording, tracks: Vec<Track>) -> Self {
        let places = skeleton.joints().iter().map(|joint| joint.rest.translation).enumerate();
        let fixed = places.filter(|(joint, _)| !recording.translated.contains(joint)).collect();
        let rotations = vec![Quat::IDENTITY; skeleton.len()];
        Self { recording, tracks, rotations, fixed, pushed: 0 }
    }

    pub fn is_full(&self) -> bool {
        self.pushed == self.recording.frames
    }

    /// Adds a frame. The binary chunk begins at `start` in `out`.
    pub fn push(
        &mut self,
        local: &[Transform],
        out: &mut (impl Write + Seek),
        start: u64,
    ) -> Result<()> {
        self.check(local)?;
        for (last, transform) in self.rotations.iter_mut().zip(local) {
            let rotation = transform.rotation.normalize();
            *last = if rotation.dot(*last) < 0.0 { -rotation } else { rotation };
        }
        for Track { property, block, .. } in &mut self.tracks {
            match *property {
                Property::Time => block.push(self.recording.time(self.pushed)),
                Property::Rotation(joint) => block.extend(self.rotations[joint].to_array()),
                Property::Translation(joint) => block.extend(local[joint].translation.to_array()),
            }
        }
        self.pushed += 1;

        if self.is_full() || self.pushed.is_multiple_of(BLOCK) {
            for track in &mut self.tracks {
                let bytes: &[u8] = bytemuck::cast_slice(&track.block);
                out.seek(SeekFrom::Start(start + track.offset)).map_err(Error::new)?;
                out.write_all(bytes).map_err(Error::new)?;
                track.offset += bytes.len() as u64;
                track.block.clear();
            }
        }
        Ok(())
    }

    fn check(&self, local: &[Transform]) -> Result<()> {
        let frame = self.pushed + 1;
        let is_sound =
            |one: &Transform| one.rotation.is_normalized() && one.translation.is_finite();
        if self.is_full() {
            refuse!("the recording ends before frame {frame}");
        } else if local.len() != self.rotations.len() || !local.iter().all(is_sound) {
            refuse!("frame {frame} is not a pose of the model's joints");
        }
        for &(joint, place) in &self.fixed {
            if !local[joint].translation.abs_diff_eq(place, 1e-5) {
                refuse!("joint {joint} moves in frame {frame}; list it as translated");
            }
        }
        Ok(())
    }
}
