//! The progress bar. It shows only on a terminal.

use crate::print;
use framestay::Progress;
use indicatif::{ProgressBar, ProgressStyle};
use std::time::Duration;

/// The bar's steps.
const STEPS: u64 = 1000;

pub struct Bar {
    bar: ProgressBar,
    quiet: bool,
}

impl Bar {
    pub fn new(quiet: bool) -> Self {
        Self { bar: if quiet { ProgressBar::hidden() } else { ProgressBar::new(STEPS) }, quiet }
    }

    pub fn update(&self, progress: &Progress) {
        let share = share(progress);
        let template =
            if share.is_some() { "{percent:>3}% {wide_bar} {msg}" } else { "{spinner} {msg}" };
        self.bar
            .set_style(ProgressStyle::with_template(template).expect("both templates are valid"));
        self.bar.set_message(status(progress));
        self.bar.set_position((share.unwrap_or(0.0) * STEPS as f64) as u64);
    }

    pub fn warn(&self, warning: &str) {
        if !self.quiet {
            self.bar.suspend(|| print::to_stderr(&format!("warning: {warning}\n")));
        }
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

/// How much of the job is done, if its length is known and has not proved wrong.
fn share(progress: &Progress) -> Option<f64> {
    let length = progress.length.filter(|length| {
        !length.is_zero() && progress.position <= *length + Duration::from_secs(1)
    })?;
    Some(progress.position.div_duration_f64(length).min(1.0))
}

fn status(progress: &Progress) -> String {
    let elapsed = progress.elapsed.as_secs_f64();
    let rate = format!(
        "{} frames, {:.0} fps",
        progress.frames,
        progress.frames as f64 / elapsed.max(1e-3)
    );
    match share(progress).filter(|&share| share > 0.0) {
        Some(share) => format!("{rate}, {} left", print::clock(elapsed * (1.0 - share) / share)),
        None => rate,
    }
}
