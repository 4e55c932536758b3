//! Framestay's player.
//!
//! ```text
//! feeds -> pairing -> transport -> renderer -> window, headset, or off screen
//!            audio -> clock -^         ^- subtitles and controls
//! ```
//!
//! This crate serves the `framestay` program, whose options and report are the stable interface.

mod action;
mod audio;
#[cfg(target_os = "linux")]
pub mod console;
mod controls;
mod feed;
mod fonts;
mod headset;
mod keys;
mod monitors;
mod off_screen;
mod player;
mod render;
mod report;
mod screenshot;
mod session;
mod surface;
mod timing;
mod view;
mod viewer;
mod window;

pub use action::Action;
pub use controls::clock;
pub use feed::{Screen, Waker};
pub use headset::Shading;
pub use off_screen::{OffScreen, Simulation};
pub use report::{HeadsetReport, Report, SyncError};
pub use session::picture_settings;
pub use surface::{Encoding, Offer, Surface};
pub use timing::ClockSource;
pub use viewer::Viewer;
pub use window::{UiWindow, play};

use framestay::{CancelToken, Settings, SubtitleSource};
use std::path::PathBuf;
use std::time::Duration;

/// What the picture is shown beside.
#[derive(Clone, Debug, PartialEq)]
pub enum Comparison {
    /// The picture's own source, unprocessed.
    Source,
    /// Another file, unprocessed.
    File(PathBuf),
    /// The file that this one was converted from.
    Original {
        /// The conversion's input.
        path: PathBuf,
        /// The conversion's settings.
        settings: Box<Settings>,
        /// The time in it at which this one begins.
        start: Duration,
    },
}

/// How loud it is, from 0 to 100.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Volume(pub i32);

impl Default for Volume {
    fn default() -> Self {
        Self(100)
    }
}

/// Which track of a kind is played.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Choice<T> {
    /// The one that the file suggests, if any.
    #[default]
    Usual,
    /// This track.
    Only(T),
    /// None.
    Off,
}

/// How to play in a headset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HeadsetOptions {
    /// Whether only what lies around the gaze gets full detail.
    pub foveation: bool,
}

/// What to play, and how.
#[derive(Default)]
pub struct Options {
    /// The files, and folders of files.
    pub paths: Vec<PathBuf>,
    /// What becomes of their pictures, and which part of each is played.
    pub settings: Settings,
    /// What is shown left of the divider.
    pub comparison: Option<Comparison>,
    /// The audio, by its track's place in the file.
    pub audio: Choice<usize>,
    /// The subtitles.
    pub subtitles: Choice<SubtitleSource>,
    /// How loud the audio is.
    pub volume: Volume,
    /// How many milliseconds later than the file has it the audio sounds, or earlier if negative.
    pub audio_delay: i32,
    /// How many milliseconds later than the file has them the subtitles show, or earlier if negative.
    pub subtitle_delay: i32,
    /// Whether the first file follows the last.
    pub loops: bool,
    /// Whether it waits on the first picture.
    pub paused: bool,
    /// Whether the window fills the screen.
    pub full_screen: bool,
    /// Asks [`play`] for a headset. That shows no comparison.
    pub headset: Option<HeadsetOptions>,
    /// Whether it ends with the last file, rather than pause on its last picture.
    pub exit_at_end: bool,
    /// Ends it from outside.
    pub cancel: CancelToken,
    /// Is told each thing that the user should know, once.
    pub on_warning: Option<fn(&str)>,
}
