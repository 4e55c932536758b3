//! A place for one viewer, which keeps showing the old one until the next has its first picture.

use crate::background::{Background, drop_elsewhere};
use crate::editor::Services;
use crate::words;
use egui::{Rect, Ui};
use framestay::CancelToken;
use framestay_player::{Options, Viewer};
use std::time::Duration;

#[derive(Default)]
pub struct Slot {
    pub viewer: Option<Viewer>,
    /// Why the last one did not open, or has stopped.
    pub failure: Option<String>,
    opening: Background<framestay::Result<Viewer>>,
    cancel: CancelToken,
}

impl Slot {
    /// Begins to open a viewer at this `time`, in place of any other that is being opened.
    pub fn open(&mut self, services: &Services, mut options: Options, time: Duration) {
        std::mem::take(&mut self.cancel).cancel();
        options.cancel = self.cancel.clone();
        let Services { screen, wake, .. } = services.clone();
        self.opening = Background::start(&services.context, move || {
            Viewer::open(options, time, &screen, &wake)
        });
    }

    pub fn is_opening(&self) -> bool {
        self.opening.is_pending()
    }

    /// Takes the viewer that has opened, if one has.
    pub fn update(&mut self) {
        match self.opening.take() {
            Some(Ok(mut new)) => {
                if let Some(old) = &self.viewer {
                    new.look_like(old);
                }
                drop_elsewhere(self.viewer.replace(new));
                self.failure = None;
            }
            Some(Err(error)) => self.fail(error),
            None => {}
        }
    }

    /// Returns where the whole picture lies, if there is one.
    pub fn show(&mut self, ui: &Ui, area: Rect) -> Option<Rect> {
        let shown = self.viewer.as_mut()?.show(ui, area);
        shown.map_err(|error| self.fail(error)).ok()
    }

    fn fail(&mut self, error: framestay::Error) {
        drop_elsewhere(self.viewer.take());
        self.failure = Some(words::explain(error));
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.cancel.cancel();
        drop_elsewhere(self.viewer.take());
    }
}
