//! Motion matching: finding, several times a second, the captured frame that best carries on from the
//! present pose towards where the character is to go.

mod database;
mod features;
mod playhead;
pub mod search;

pub use database::{Database, DatabaseOptions};
pub use features::Weights;
pub(crate) use playhead::Playhead;
