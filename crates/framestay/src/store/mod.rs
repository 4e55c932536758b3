//! What a job keeps beside its output until that is whole, so that it can go on after any stop.
//! `docs/architecture.md` describes the files.

mod flusher;
mod identity;
mod journal;
mod record;
mod shelf;
mod space;
mod workspace;
mod writer;

pub use identity::Identity;
pub use journal::{Cut, Journal, Pins};
pub use record::{Packets, Record, Stored};
pub use shelf::Shelf;
pub use workspace::{WORKSPACE_EXTENSION, Workspace};
pub use writer::SegmentWriter;

/// The version of the journal and of the segments' records.
const FORMAT_VERSION: u32 = 1;
