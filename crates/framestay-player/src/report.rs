//! What the player says about a playback.

use crate::{ClockSource, Encoding};
use framestay::{Fallback, PixelBytes, Route, Size};
use framestay_foveation::Method;
use framestay_gpu::Priority;
use framestay_xr::Timings;
use serde::Serialize;
use std::time::Duration;

/// New keys may appear without it changing.
pub(crate) const VERSION: u32 = 1;

/// How a playback went. It is serialised to the JSON that `--report` writes.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this format.
    pub version: u32,
    /// What kept the time when it last played.
    pub clock: ClockSource,
    /// The pictures that were drawn.
    pub frames_shown: u64,
    /// The frames that came too late, or were not made because they would have.
    pub frames_dropped: u64,
    /// How far the clock was from a picture's time once that had been drawn. Absent if it never played.
    pub sync_error_ms: Option<SyncError>,
    /// From the start until the first picture was drawn.
    pub first_picture_ms: Option<f64>,
    /// The milliseconds until its picture was drawn, for each seek that no later one overtook.
    pub seek_ms: Vec<f64>,
    /// The time of the picture that was last on screen, in seconds.
    pub position: f64,
    /// The file that was played last.
    pub file: String,
    /// The kinds of surface that were drawn on, with one entry for each change.
    pub surfaces: Vec<Encoding>,
    /// How it went in the headset, if one opened.
    pub headset: Option<HeadsetReport>,
    /// The way that the pictures took.
    #[serde(flatten)]
    pub route: Option<Route>,
    /// The GPU that drew them.
    pub screen: String,
    /// What was done to the pictures, in order.
    pub picture: Vec<String>,
    /// What crossed between host and GPU on their way.
    pub pixel_bytes: PixelBytes,
    /// Each step down.
    pub fallbacks: Vec<Fallback>,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// How a headset was drawn for.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct HeadsetReport {
    /// The names of the headset and of its runtime.
    pub name: String,
    /// The pixels of each eye.
    pub eye_size: Size,
    /// How the views were shaded.
    pub shading: Method,
    /// The priority that the driver gave the views' queue.
    pub view_priority: Priority,
    /// The priority of the queue of the player's filters and models.
    pub work_priority: Priority,
    /// How fresh the views were, and how long they took.
    #[serde(flatten)]
    pub timings: Timings,
}

/// How far from their times the pictures were drawn, early or late, in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SyncError {
    /// Half of the pictures were nearer.
    pub median: f64,
    /// The error that all but one picture in a hundred stayed within.
    pub p99: f64,
}

pub(crate) fn milliseconds(time: &Duration) -> f64 {
    time.as_micros() as f64 / 1000.0
}

impl SyncError {
    pub(crate) fn of(errors: &[Duration]) -> Option<Self> {
        let last = errors.len().checked_sub(1)?;
        let mut errors = errors.to_vec();
        let mut at = |share: f64| {
            milliseconds(errors.select_nth_unstable((last as f64 * share).round() as usize).1)
        };
        Some(Self { median: at(0.5), p99: at(0.99) })
    }
}
