//! Decoding both layers of MV-HEVC, whose pictures become the two halves of one frame.

use crate::{Frame, Result};
use framestay_core::spatial::Stereo;

/// Whether FFmpeg decodes the second layer of MV-HEVC.
pub const DECODES_SECOND_EYE: bool = cfg!(ffmpeg_7_1);

/// The option of FFmpeg's HEVC decoder that has it give every view.
pub(super) const ALL_VIEWS: (&str, &str) = ("view_ids", "-1");

/// Pairs a decoder's pictures. The two of one time come one after the other, the base layer's first.
pub(super) struct Eyes {
    layout: Stereo,
    /// A picture that is in no frame yet.
    held: Option<Frame>,
    pub has_ended: bool,
}

impl Eyes {
    pub fn new(layout: Stereo) -> Self {
        Self { layout, held: None, has_ended: false }
    }

    pub fn reset(&mut self) {
        *self = Self::new(self.layout);
    }

    /// The next frame, of the pictures that `receive` gives. One whose partner is lost stands for both eyes.
    pub fn next(
        &mut self,
        mut receive: impl FnMut() -> Result<Option<Frame>>,
    ) -> Result<Option<Frame>> {
        if self.held.is_none() {
            self.held = receive()?;
        }
        let Some(first) = &self.held else { return Ok(None) };
        let next = receive()?;
        if next.is_none() && !self.has_ended {
            return Ok(None);
        }

        let partner = next.as_ref().filter(|next| next.is_other_view_of(first));
        let mut frame = first.beside(partner.unwrap_or(first), self.layout)?;
        if partner.is_some() {
            self.held = None;
        } else {
            frame.set_damaged(true);
            self.held = next;
        }
        Ok(Some(frame))
    }
}
