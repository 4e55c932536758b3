//! The page of settings, which are those of the settings file.

use crate::background::Background;
use crate::{theme, widgets, words};
use egui::{CentralPanel, Context, Ui};
use framestay::{AiDevice, Hwaccel, Load};
use framestay_options::{Defaults, Preferences, Theme};
use framestay_queue::Queue;
use std::time::Duration;

const HARDWARE: [(&str, Hwaccel); 3] =
    [("Automatic", Hwaccel::Auto), ("On", Hwaccel::On), ("Off", Hwaccel::Off)];
const AI_DEVICES: [(&str, AiDevice); 3] =
    [("Automatic", AiDevice::Auto), ("GPU", AiDevice::Gpu), ("CPU", AiDevice::Cpu)];
const THEMES: [(&str, Theme); 3] =
    [("As the system", Theme::System), ("Light", Theme::Light), ("Dark", Theme::Dark)];

/// `None` stands for GPUs and lanes of the user's own choice.
const LOADS: [(&str, Option<Load>); 4] = [
    ("Low", Some(Load::Low)),
    ("Balanced", Some(Load::Balanced)),
    ("Full", Some(Load::Full)),
    ("Chosen", None),
];

const MOST_LANES: usize = 64;

const KEYS: [(&str, &str); 7] = [
    (
        "Tab, Shift+Tab",
        "Go from control to control; Space or Enter works it, and arrows move a handle",
    ),
    ("Ctrl+1 to Ctrl+8", "The tasks"),
    ("Ctrl+J, Ctrl+comma", "The queue, the settings"),
    ("Ctrl+O, Ctrl+Shift+O", "Add files, add a folder"),
    ("Ctrl+Enter", "Start"),
    ("Ctrl+plus, Ctrl+minus", "Larger and smaller letters"),
    ("Ctrl+Q", "Quit; the queue goes on the next time"),
];

pub struct SettingsPage {
    pub preferences: Preferences,
    pub save_error: Option<String>,
    /// The preferences as the settings file has them.
    saved: Preferences,
    /// The preferences that the page last tried to save, whether or not that worked.
    attempted: Preferences,
    saving: Background<anyhow::Result<()>>,
    /// The names of the machine's GPUs, once they have been asked for and have come.
    gpus: Option<Vec<String>>,
    finding_gpus: Background<Vec<String>>,
}

impl SettingsPage {
    pub fn new(defaults: &Defaults) -> Self {
        let preferences = Preferences::of(defaults);
        Self {
            saved: preferences.clone(),
            attempted: preferences.clone(),
            preferences,
            save_error: None,
            saving: Background::default(),
            gpus: None,
            finding_gpus: Background::default(),
        }
    }

    /// Writes each change into the file, and then lets the running job follow it.
    pub fn keep_saved(&mut self, context: &Context, queue: &Queue) {
        if let Some(outcome) = self.saving.take() {
            self.save_error = outcome.err().map(words::explain);
            queue.follow(&self.saved, &self.attempted);
            if self.save_error.is_none() {
                self.saved = self.attempted.clone();
            }
        }
        if self.preferences != self.attempted && !self.saving.is_pending() {
            self.attempted = self.preferences.clone();
            let new = self.preferences.clone();
            let old = self.saved.clone();
            self.saving = Background::start(context, move || new.save(&old));
        }
    }

    /// Waits for a change that was made just before the window closed.
    pub fn finish_saving(mut self) {
        while self.saving.is_pending() && self.saving.take().is_none() {
            std::thread::sleep(Duration::from_millis(10));
        }
        if self.preferences != self.attempted {
            _ = self.preferences.save(&self.attempted);
        }
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let frame = widgets::panel(ui.visuals().extreme_bg_color).inner_margin(20);
        CentralPanel::default().frame(frame).show_inside(ui, |ui| {
            widgets::scrolling(ui, "settings", |ui| {
                ui.set_max_width(680.0);
                ui.heading("Settings");
                widgets::note(ui, "The framestay command uses these too.");
                self.performance(ui);
                question(ui, "Theme", &THEMES, &mut self.preferences.theme, "");
                keys(ui);
            });
        });
        theme::choose(ui.ctx(), self.preferences.theme);
        if self.preferences != self.attempted {
            ui.ctx().request_repaint();
        }
    }

    fn performance(&mut self, ui: &mut Ui) {
        let preferences = &mut self.preferences;
        let hint = "Also for hardware encoders. With On, a job fails rather than do without. \
            A change holds from the next job on, and makes a paused job begin again.";
        question(ui, "Hardware decoding", &HARDWARE, &mut preferences.hwaccel, hint);
        let hint = "Where models run. Automatic takes a GPU if there is one. It holds from the next job on.";
        question(ui, "AI processor", &AI_DEVICES, &mut preferences.ai_device, hint);

        let is_chosen = preferences.lanes.is_some() || !preferences.gpus.is_empty();
        let before = if is_chosen { None } else { Some(preferences.load) };
        let mut load = before;
        let hint = "How much of the machine a job takes. It acts at once, and no finished segment is lost. \
            Jobs always give way while a video plays.";
        question(ui, "Load", &LOADS, &mut load, hint);
        if load != before {
            preferences.load = load.unwrap_or_default();
            preferences.lanes = if load.is_none() { Some(1) } else { None };
            preferences.gpus.clear();
        }
        if load.is_none() {
            self.own_share(ui);
        }
    }

    fn own_share(&mut self, ui: &mut Ui) {
        let lanes = &mut self.preferences.lanes;
        ui.scope(|ui| {
            ui.set_max_width(240.0);
            let counts: Vec<_> = (1..=MOST_LANES).map(|count| count.to_string()).collect();
            let current = lanes.map_or("By the GPUs".into(), |lanes| lanes.to_string());
            if let (_, Some(place)) =
                widgets::choice(ui, "Lanes", &current, counts.iter().map(String::as_str))
            {
                *lanes = Some(place + 1);
            }
        });
        widgets::note(ui, "A lane works on one segment of the video at a time.");

        self.gpus = self.gpus.take().or_else(|| self.finding_gpus.take());
        let Some(names) = &self.gpus else {
            if !self.finding_gpus.is_pending() {
                let names = || {
                    framestay::untried_devices(true).gpus.into_iter().map(|gpu| gpu.name).collect()
                };
                self.finding_gpus = Background::start(ui.ctx(), names);
            }
            return;
        };
        let all: Vec<_> = (0..names.len()).collect();
        let allowed = if self.preferences.gpus.is_empty() {
            all.clone()
        } else {
            self.preferences.gpus.clone()
        };
        for (number, name) in names.iter().enumerate() {
            let mut is_used = allowed.contains(&number);
            let is_last = is_used && allowed.len() == 1;
            let tick_box =
                |ui: &mut Ui| widgets::tick_box(ui, &mut is_used, &format!("GPU {number}: {name}"));
            if ui.add_enabled_ui(!is_last, tick_box).inner.changed() {
                let is_allowed = |other: &usize| {
                    if *other == number { is_used } else { allowed.contains(other) }
                };
                self.preferences.gpus = all.iter().copied().filter(is_allowed).collect();
            }
        }
    }
}

/// A heading, and the `answers` side by side.
fn question<T: Copy + PartialEq>(
    ui: &mut Ui,
    title: &str,
    answers: &[(&str, T)],
    value: &mut T,
    hint: &str,
) {
    ui.add_space(10.0);
    ui.label(title);
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        for &(text, answer) in answers {
            let is_chosen = *value == answer;
            let response = ui
                .add(egui::Button::new(text).selected(is_chosen).min_size(egui::vec2(96.0, 28.0)));
            let label = format!("{title}: {text}");
            response.widget_info(|| {
                egui::WidgetInfo::selected(egui::WidgetType::RadioButton, true, is_chosen, &label)
            });
            widgets::outline_if_focused(ui, &response);
            if response.clicked() {
                *value = answer;
            }
        }
    });
    if !hint.is_empty() {
        widgets::note(ui, hint);
    }
}

fn keys(ui: &mut Ui) {
    ui.add_space(10.0);
    ui.label("Keys");
    egui::Grid::new("keys").min_row_height(16.0).spacing([24.0, 4.0]).show(ui, |ui| {
        for (keys, meaning) in KEYS {
            let keys =
                if cfg!(target_os = "macos") { keys.replace("Ctrl", "Cmd") } else { keys.into() };
            ui.small(keys);
            ui.label(egui::RichText::new(meaning).small().weak());
            ui.end_row();
        }
    });
}
