//! What a running job shows. The bar appears only on a terminal, and goes when it is dropped.

use crate::print;
use framestay::{BatchProgress, CancelToken, FetchProgress, LoadControl, Progress};
use indicatif::{DecimalBytes, ProgressBar, ProgressFinish, ProgressStyle};

/// The bar's steps.
const STEPS: u64 = 1000;

pub struct Bar {
    bar: ProgressBar,
    quiet: bool,
    /// What listens to the keys, and what it sets.
    keys: Option<(Box<dyn Send + Sync>, LoadControl)>,
}

impl Bar {
    pub fn new(quiet: bool) -> Self {
        let bar = if quiet { ProgressBar::hidden() } else { ProgressBar::new(STEPS) };
        Self { bar: bar.with_finish(ProgressFinish::AndClear), quiet, keys: None }
    }

    /// Lets keys set the load, for as long as the bar shows.
    pub fn with_load_keys(self, control: &LoadControl, cancel: &CancelToken) -> Self {
        let keys = (!self.bar.is_hidden()).then(|| listen(control, cancel)).flatten();
        Self { keys: keys.map(|keys| (keys, control.clone())), ..self }
    }

    pub fn update(&self, progress: &Progress) {
        let mut status = format!("{} frames, {:.0} fps", progress.frames, progress.fps());
        if let Some(left) = progress.time_left() {
            status += &format!(", {} left", print::clock(left.as_secs_f64()));
        }
        self.draw(progress.share(), status, progress.lanes);
    }

    pub fn update_batch(&self, BatchProgress { files, finished, running, .. }: &BatchProgress) {
        let running = || running.iter().map(|(_, progress)| progress);
        let under_way: f64 = running().filter_map(Progress::share).sum();
        let fps = running().map(Progress::fps).fold(0.0, |sum, rate| sum + rate);
        let status = format!("{finished} of {files} files, {fps:.0} fps");
        let lanes = running().map(|one| one.lanes.max(1)).sum();
        self.draw(Some((*finished as f64 + under_way) / *files as f64), status, lanes);
    }

    pub fn update_fetch(
        &self,
        &FetchProgress { bytes, reused_bytes, share, elapsed, .. }: &FetchProgress,
    ) {
        let speed = (bytes - reused_bytes) as f64 / elapsed.as_secs_f64().max(1e-3);
        self.draw(share, format!("{}, {}/s", DecimalBytes(bytes), DecimalBytes(speed as u64)), 1);
    }

    fn draw(&self, share: Option<f64>, mut status: String, lanes: usize) {
        if lanes > 1 {
            status += &format!(", {lanes} lanes");
        }
        match self.keys.as_ref().map(|(_, control)| control.get()) {
            Some(Some(load)) => status += &format!(" (load: {load})"),
            Some(None) => status += " (load: l, b, f)",
            None => {}
        }

        let template =
            if share.is_some() { "{percent:>3}% {wide_bar} {msg}" } else { "{spinner} {msg}" };
        self.bar
            .set_style(ProgressStyle::with_template(template).expect("both templates are valid"));
        self.bar.set_message(status);
        self.bar.set_position((share.unwrap_or(0.0) * STEPS as f64) as u64);
    }

    pub fn warn(&self, warning: &str) {
        self.say(&format!("warning: {}\n", print::line(warning)));
    }

    /// Prints lines above the bar, unless it is to be quiet.
    pub fn say(&self, lines: &str) {
        if !self.quiet {
            self.insist(lines);
        }
    }

    pub fn insist(&self, lines: &str) {
        self.bar.suspend(|| print::to_stderr(lines));
    }

    /// Puts these lines in its place.
    pub fn finish(self, lines: &str) {
        self.bar.finish_and_clear();
        self.say(lines);
    }
}

#[cfg(unix)]
fn listen(control: &LoadControl, cancel: &CancelToken) -> Option<Box<dyn Send + Sync>> {
    Some(Box::new(crate::keys::Keys::listen(control, cancel)?))
}

#[cfg(not(unix))]
fn listen(_: &LoadControl, _: &CancelToken) -> Option<Box<dyn Send + Sync>> {
    None
}
