//! What the player says about a playback on a screen with no desktop.

use super::Scanout;
use crate::Report;
use serde::Serialize;
use std::collections::BTreeMap;

/// The player's report, with one more key for the screen.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ConsoleReport {
    /// What a playback in a window reports too.
    #[serde(flatten)]
    pub player: Report,
    /// How the screen was driven.
    pub display: DisplayReport,
}

/// How a screen was driven.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct DisplayReport {
    /// The card's device file.
    pub card: String,
    /// The kernel's driver of the card.
    pub driver: Option<String>,
    /// The connector's name.
    pub connector: String,
    /// The modes that were set, as in `1920x1080@23.976`, with one entry for each change.
    pub modes: Vec<String>,
    /// The memory that the screen read last. Absent if no picture reached it.
    pub scanout: Option<Scanout>,
    /// The DRM format of that memory, as in `XR24`.
    pub format: Option<String>,
    /// The DRM format modifier of that memory, in hexadecimal.
    pub modifier: Option<String>,
    /// Each kind of memory that was tried and given up.
    pub fallbacks: Vec<ScanoutFallback>,
    /// The page flips that took effect.
    pub flips: u64,
    /// For each number of refreshes, how many pictures stayed for that long while the video played.
    pub refreshes_per_picture: BTreeMap<u32, u64>,
}

/// A kind of memory that could not be scanned out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ScanoutFallback {
    /// The kind that was given up.
    pub scanout: Scanout,
    /// The reason.
    pub why: String,
}
