//! Writing a .glb file whose animation need not fit in memory.

use super::tracks::{Recording, Tracks};
use super::{Gltf, write};
use crate::error::refuse;
use crate::{Error, Result, Transform};
use std::io::{Seek, Write};

/// Writes a .glb file frame by frame, in memory that does not grow with the animation's length.
pub struct GlbWriter<W> {
    out: W,
    /// Where the binary chunk begins in `out`.
    start: u64,
    tracks: Tracks,
}

impl<W: Write + Seek> GlbWriter<W> {
    /// Writes all of `gltf`, and makes room for one more animation. A file that would pass 4 GiB is refused here.
    pub fn new(mut out: W, gltf: &Gltf, recording: Recording) -> Result<Self> {
        if !(1.0..=10_000.0).contains(&recording.rate) {
            refuse!("a clip has 1 to 10,000 frames a second, not {}", recording.rate);
        } else if !(1..=u32::MAX as usize).contains(&recording.frames) {
            refuse!("a recording cannot have {} frames", recording.frames);
        }
        let (start, tracks) = write::glb(&mut out, gltf, Some(recording))?;
        Ok(Self { out, start, tracks: tracks.expect("a recording has tracks") })
    }

    /// Adds the next frame, which is each joint's local transform.
    pub fn push(&mut self, local: &[Transform]) -> Result<()> {
        self.tracks.push(local, &mut self.out, self.start)
    }

    /// Flushes the file, and gives it back. This fails unless every frame has been pushed.
    pub fn finish(mut self) -> Result<W> {
        if !self.tracks.is_full() {
            refuse!("the recording lacks some of its frames");
        }
        self.out.flush().map_err(Error::new)?;
        Ok(self.out)
    }
}
