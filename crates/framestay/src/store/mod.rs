//! What a job keeps beside its output until that is whole, so that it can go on after any stop.
//! `docs/architecture.md` describes the files.

mod checksum;
mod flusher;
mod format;
mod identity;
mod journal;
mod receipt;
mod record;
mod segment_store;
mod split_plan;
mod workspace;
mod writer;

pub use flusher::Flusher;
pub use identity::{Identity, Keys};
pub use journal::{Journal, Pins, SegmentBoundary};
pub use receipt::{Content, Mismatch, Receipt};
pub use record::{PacketEntry, Packets, Record};
pub use segment_store::SegmentStore;
pub use split_plan::SplitPlan;
pub use workspace::Workspace;
pub use writer::SegmentWriter;

use crate::{Error, ErrorKind, Result};

/// Fails for JSON that a later release has written.
fn check_version(json: &[u8], workspace: &Workspace) -> Result<()> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        version: u32,
    }

    if serde_json::from_slice(json).is_ok_and(|Versioned { version }| version > format::VERSION) {
        let name = workspace.name.display();
        let message = format!(
            "a later version of Framestay began {name}; go on with that, or start afresh (--restart)"
        );
        return Err(Error::new(ErrorKind::Unavailable, message));
    }
    Ok(())
}
