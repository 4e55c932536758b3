//! The options for a constant frame rate.

use crate::set;
use clap::Args;
use framestay::{FrameRate, Settings};

/// What both a job that makes video and the player take.
#[derive(Args)]
pub struct ConstantRate {
    /// Make the frame rate constant, by repeating and dropping frames: 25, 29.97 or 30000/1001
    #[arg(long, value_name = "RATE", help_heading = "Picture")]
    fps: Option<FrameRate>,

    /// Make new frames for --fps by following the motion, rather than repeat them
    #[arg(long, help_heading = "Picture")]
    interpolate: bool,
}

impl ConstantRate {
    /// Changes the `settings` whose options are given.
    pub fn apply(&self, settings: &mut Settings) {
        set(&mut settings.fps, self.fps);
        settings.interpolate |= self.interpolate;
    }
}
