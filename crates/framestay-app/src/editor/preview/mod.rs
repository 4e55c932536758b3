//! The picture of the selected file as the settings make it, with the controls under it.

mod encoded;
mod slot;

use super::{Draft, Services, crop, timeline};
use crate::theme::palette;
use crate::{widgets, words};
use egui::{Align, Button, Layout, Rect, Sense, Ui, UiBuilder, vec2};
use encoded::Encoded;
use framestay::{ProjectionChoice, Rotation, Settings};
use framestay_player::{Comparison, Options, Viewer, picture_settings};
use framestay_queue::{Clip, JobKind};
use slot::Slot;
use std::path::PathBuf;
use std::time::Duration;

/// The height of the timeline and the two rows of buttons.
const CONTROLS_HEIGHT: f32 = 106.0;
const SAMPLE_SECONDS: [u64; 3] = [1, 3, 5];

/// All that the live picture depends on.
#[derive(PartialEq)]
struct Subject {
    path: PathBuf,
    settings: Settings,
    is_compared: bool,
}

#[derive(Default)]
pub struct Preview {
    live: Slot,
    subject: Option<Subject>,
    encoded: Option<Encoded>,
    is_cropping: bool,
    /// Where the live picture last was, for the viewer that comes next.
    position: Duration,
}

impl Preview {
    /// The encoded sample takes the live picture's place once it has opened.
    fn is_live(&self) -> bool {
        self.encoded.as_ref().is_none_or(|encoded| encoded.slot.viewer.is_none())
    }

    fn slot_mut(&mut self) -> &mut Slot {
        match (self.is_live(), &mut self.encoded) {
            (false, Some(encoded)) => &mut encoded.slot,
            _ => &mut self.live,
        }
    }

    /// The viewer that is on show.
    pub fn viewer(&self) -> Option<&Viewer> {
        let encoded = self.encoded.as_ref().and_then(|encoded| encoded.slot.viewer.as_ref());
        encoded.or(self.live.viewer.as_ref())
    }

    pub fn is_opening(&self) -> bool {
        self.live.is_opening()
    }

    /// The length of the file, once it is open.
    pub fn length(&self) -> Option<Duration> {
        self.live.viewer.as_ref().map(Viewer::length)
    }

    pub fn close(&mut self) {
        *self = Self::default();
    }

    pub fn leave_encoded(&mut self) {
        self.encoded = None;
    }

    /// Opens another viewer if the `draft` makes another picture.
    pub(super) fn follow(&mut self, services: &Services, draft: &Draft) {
        let path = &draft.clip.path;
        if self.subject.as_ref().is_none_or(|subject| subject.path != *path) {
            self.close();
            self.position = draft.clip.start;
        }
        let mut settings = draft
            .job
            .as_ref()
            .map_or_else(|_| Settings::default(), |(_, settings)| picture_settings(settings));
        if self.is_cropping {
            settings.crop = None;
            settings.rotate = Rotation::default();
            settings.view = None;
            settings.projection = Some(ProjectionChoice::Flat);
        }
        let is_compared = !self.is_cropping && draft.recipe.task.kind() == JobKind::Convert;
        let subject = Subject { path: path.clone(), settings, is_compared };
        if self.subject.as_ref() != Some(&subject) {
            let options = Options {
                paths: vec![path.clone()],
                settings: subject.settings.clone(),
                comparison: is_compared.then_some(Comparison::Source),
                paused: self.live.viewer.as_ref().is_none_or(Viewer::is_paused),
                ..Options::default()
            };
            self.live.open(services, options, self.position);
            self.subject = Some(subject);
        }
        self.live.update();
    }

    pub(super) fn show(
        &mut self,
        ui: &mut Ui,
        services: &Services,
        draft: &Draft,
        clip: &mut Clip,
    ) {
        if let Some(encoded) = &mut self.encoded {
            encoded.update(services);
        }
        let size = ui.available_size() - vec2(0.0, CONTROLS_HEIGHT);
        let (area, _) = ui.allocate_exact_size(size.max(vec2(1.0, 1.0)), Sense::hover());
        let mut inside = ui.new_child(UiBuilder::new().max_rect(area));
        inside.set_clip_rect(area);
        let Some(picture) = self.slot_mut().show(&inside, area) else {
            return self.show_absence(&mut inside, draft);
        };

        // Until the viewer for cropping has opened, the picture is not the whole one.
        if let Some(viewer) = &self.live.viewer {
            self.position = viewer.position();
            if self.is_cropping
                && !self.live.is_opening()
                && self.subject.as_ref().is_some_and(|subject| !subject.is_compared)
            {
                crop::show(&inside, picture, viewer.stored_size(), &mut clip.crop);
            }
        }
        let is_conversion = draft.recipe.task.kind() == JobKind::Convert;
        let is_live = self.is_live();
        let Some(viewer) = &mut self.slot_mut().viewer else { return };
        timeline::show(ui, viewer, (is_live && is_conversion).then_some(&mut *clip));
        ui.horizontal(|ui| transport(ui, viewer));
        if is_conversion {
            ui.horizontal(|ui| self.editing(ui, services, draft, clip));
        }
    }

    fn show_absence(&self, ui: &mut Ui, draft: &Draft) {
        let area: Rect = ui.max_rect();
        ui.painter().rect_filled(area, crate::theme::RADIUS, palette(ui).panel);
        let (title, text) = match &self.live.failure {
            None => ("Opening…", ""),
            Some(_) if draft.recipe.task.kind() == JobKind::Recover => {
                ("This file does not play yet", "Press Start to rebuild it.")
            }
            Some(why) => ("There is no picture", why.as_str()),
        };
        widgets::placeholder(ui, area, title, text, |_| ());
    }

    /// The row that crops, and that encodes a sample.
    fn editing(&mut self, ui: &mut Ui, services: &Services, draft: &Draft, clip: &mut Clip) {
        if ui.add(Button::new("Crop").selected(self.is_cropping)).clicked() {
            self.is_cropping ^= true;
            self.encoded = None;
            ui.ctx().request_repaint();
        }
        let uncut = Clip { path: clip.path.clone(), bytes: clip.bytes, ..Clip::default() };
        if *clip != uncut && widgets::sign_button(ui, "⟲", "Undo trim and crop").clicked() {
            *clip = uncut;
        }

        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            for seconds in SAMPLE_SECONDS.into_iter().rev() {
                self.sample_button(ui, services, draft, seconds);
            }
            ui.weak("Try it on");
            ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                let (text, color) = match self.encoded.as_ref().map(|encoded| &encoded.slot) {
                    Some(Slot { failure: Some(why), .. }) => (why.clone(), palette(ui).bad),
                    Some(Slot { viewer: None, .. }) => ("Encoding…".into(), palette(ui).mark),
                    Some(_) => {
                        (format!("Encoded from {}", words::moment(self.position)), palette(ui).weak)
                    }
                    None => (kept_part(clip, self.length().unwrap_or_default()), palette(ui).weak),
                };
                ui.add(egui::Label::new(egui::RichText::new(text).color(color)).truncate());
            });
        });
    }

    /// Pressed again, it leads back to the live picture.
    fn sample_button(&mut self, ui: &mut Ui, services: &Services, draft: &Draft, seconds: u64) {
        let is_shown = self.encoded.as_ref().is_some_and(|encoded| encoded.seconds == seconds);
        let is_enabled =
            draft.job.as_ref().is_ok_and(|(job, settings)| job.encodes_video(settings));
        let response =
            ui.add_enabled(is_enabled, Button::new(format!("{seconds} s")).selected(is_shown));
        let meaning = format!("Preview {} encoded", words::count(seconds as usize, "second"));
        response.widget_info(|| {
            egui::WidgetInfo::selected(egui::WidgetType::Button, is_enabled, is_shown, &meaning)
        });
        if !response.on_hover_text(&meaning).clicked() {
            return;
        }
        ui.ctx().request_repaint();
        self.encoded = None;
        if let (Ok((job, settings)), Some(viewer), false) =
            (&draft.job, &mut self.live.viewer, is_shown)
        {
            viewer.set_paused(true);
            self.is_cropping = false;
            self.encoded =
                Some(Encoded::start(services, job, settings, viewer.shown().start, seconds));
        }
    }
}

/// The row that plays and zooms.
fn transport(ui: &mut Ui, viewer: &mut Viewer) {
    let (sign, meaning) = if viewer.is_paused() { ("⏵", "Play") } else { ("⏸", "Pause") };
    let is_space = ui.memory(|memory| memory.focused().is_none())
        && ui.input(|input| input.key_pressed(egui::Key::Space));
    if widgets::sign_button(ui, sign, meaning).clicked() || is_space {
        viewer.set_paused(!viewer.is_paused());
        ui.ctx().request_repaint();
    }
    ui.label(format!(
        "{} / {}",
        words::moment(viewer.position().min(viewer.length())),
        words::moment(viewer.length())
    ));

    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        if ui.add_enabled(viewer.is_zoomed(), Button::new("Fit")).clicked() {
            viewer.fit();
        }
        for (sign, meaning, factor) in [("+", "Zoom in", 2.0), ("−", "Zoom out", 0.5)] {
            if widgets::sign_button(ui, sign, meaning).clicked() {
                viewer.zoom_by(factor);
            }
        }
        if let Some(look) = viewer.look()
            && ui
                .button("Copy view")
                .on_hover_text("For the setting 'view', which makes flat video of it")
                .clicked()
        {
            ui.ctx().copy_text(format!("{look:.1}"));
        }
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.add(
                egui::Label::new(egui::RichText::new(viewer.description()).small().weak())
                    .truncate(),
            );
        });
    });
}

/// What the trim and the crop keep, in words.
fn kept_part(clip: &Clip, length: Duration) -> String {
    let is_trimmed = !clip.start.is_zero() || clip.end.is_some();
    let times = is_trimmed.then(|| {
        format!("{} to {}", words::moment(clip.start), words::moment(clip.end.unwrap_or(length)))
    });
    let parts: Vec<_> =
        times.into_iter().chain(clip.crop.map(|area| area.size.to_string())).collect();
    if parts.is_empty() {
        "Drag the bar's ends to trim".into()
    } else {
        format!("Keeps {}", parts.join(", "))
    }
}
