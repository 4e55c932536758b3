//! What the player takes from the engine: pictures on the screen's GPU, audio and subtitles, each from any time.
//!
//! Times are the file's own, whatever the speed that it plays at.

mod audio;
#[cfg(test)]
mod faults;
mod handle;
mod media;
mod producer;
mod screen;
mod subtitles;
#[cfg(test)]
mod tests;
mod video;

pub use audio::{Audio, Cue};
pub use handle::{Delivered, Feed, Picture, Status};
pub use media::{Media, Track, TrackKind};
pub use screen::Screen;
pub use subtitles::Subtitles;
pub use video::Video;

/// Tells the player, from any thread, that there is something new to look at.
pub type Waker = std::sync::Arc<dyn Fn() + Send + Sync>;
