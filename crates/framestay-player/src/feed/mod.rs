//! What the player takes from the engine: pictures on the screen's GPU, audio and subtitles, each from any time.
//!
//! The player's times are at the speed that it plays at, and the engine's at the file's own. They are converted here.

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

pub use audio::Audio;
pub use handle::{Delivered, Feed, Picture, Status};
pub use media::{Media, Track, TrackKind};
pub use screen::Screen;
pub use subtitles::Subtitles;

/// Tells the player, from any thread, that there is something new to look at.
pub type Waker = std::sync::Arc<dyn Fn() + Send + Sync>;
