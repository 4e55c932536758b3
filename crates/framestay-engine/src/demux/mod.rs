//! A file's packets, their times on the output's timeline, and the ways to get to one.

mod chain;
mod damage;
mod entry;
mod integrity;
mod keyframe;
mod keyframe_index;
pub mod long_cues;
mod named_track;
mod reader;
mod seek;
mod span;
mod spare_readers;
mod timeline;
mod timestamp_fixer;
mod timing;
mod trimmer;
mod window;

pub use damage::Damage;
pub use entry::{EntryPoint, LEADING_FRAMES};
pub use integrity::{Integrity, is_cut_off};
pub use keyframe::Keyframe;
pub use keyframe_index::KeyframeIndex;
pub use named_track::named_track;
pub use reader::Reader;
pub use seek::seek_before;
pub use span::Span;
pub use spare_readers::SpareReaders;
pub use timeline::{Timeline, TrimRange, TrimTicks};
pub use timing::{HIGHEST_RATE, Timing};
pub use trimmer::{Placed, Trimmer};
pub use window::Window;
