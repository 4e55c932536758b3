//! The options for a constant frame rate and another speed.

use crate::set;
use clap::Args;
use framestay::{FrameRate, Settings, Speed};
use std::path::PathBuf;

/// What both a job that makes video and the player take.
#[derive(Args)]
pub struct ConstantRate {
    /// Make the frame rate constant, by repeating and dropping frames: 25, 29.97 or 30000/1001
    #[arg(long, value_name = "RATE", help_heading = "Picture")]
    fps: Option<FrameRate>,

    /// Play slower or faster, with audio at its own pitch: 0.25, 2 or 1/3
    #[arg(long, value_name = "FACTOR", help_heading = "Picture")]
    speed: Option<Speed>,

    /// Make new frames for --fps and --speed by following the motion, rather than repeat them
    #[arg(long, help_heading = "Picture")]
    interpolate: bool,

    /// Make those frames with an ONNX model, such as RIFE
    #[arg(long, value_name = "FILE", group = "any_model", help_heading = "Picture")]
    interpolation_model: Option<PathBuf>,
}

impl ConstantRate {
    /// The file that it names.
    pub fn file(&self) -> Option<&PathBuf> {
        self.interpolation_model.as_ref()
    }

    /// Changes the `settings` whose options are given.
    pub fn apply(&self, settings: &mut Settings) {
        set(&mut settings.fps, self.fps);
        set(&mut settings.speed, self.speed);
        settings.interpolate |= self.interpolate;
        set(&mut settings.interpolation_model, self.interpolation_model.clone());
    }
}
