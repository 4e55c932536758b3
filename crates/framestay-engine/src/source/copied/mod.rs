//! Video that is copied: the times of its packets, and which of them the output needs.

mod clock;
mod continuous;
mod edited;
mod range;

pub use range::CopiedRange;

use super::Input;
use crate::demux::Reader;
use crate::runtime::{Done, Result};
use continuous::ContinuousCopier;
use edited::EditedCopier;
use framestay_av::Packet;
use framestay_core::boxes::{self, Edit};

/// Turns the video's packets into the output's.
pub trait VideoCopier: Send {
    /// Takes the video's next packet, and gives those that are due. `None` means that no later one is needed.
    fn push(&mut self, packet: Packet) -> Result<Option<Vec<Packet>>>;

    /// The packets that are still due after the last.
    fn finish(&mut self) -> Vec<Packet>;

    /// How much of the output its packets make so far.
    fn done(&self) -> Done;

    /// The edit list of the finished output, where the packets' own times do not say what is shown.
    fn edits(&self) -> Vec<Edit> {
        Vec::new()
    }
}

/// The copier for a `range` of the input. `reader` is at the place to start from.
pub fn video_copier(
    input: &Input,
    range: CopiedRange,
    reader: &mut Reader,
) -> Result<Box<dyn VideoCopier>> {
    let track = input.video.stream.boxes.as_deref();
    if range.has_edit_lists && track.is_some_and(boxes::has_several_edits) {
        return Ok(Box::new(EditedCopier::new(input, reader)?));
    }
    Ok(Box::new(ContinuousCopier::new(input, range, reader)?))
}
