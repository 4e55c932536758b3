//! A task's few settings, and behind one click every option of a conversion.

use crate::chooser::{Chooser, Purpose};
use crate::{widgets, words};
use egui::{Align, CollapsingHeader, Layout, Response, Ui, WidgetInfo, WidgetType};
use framestay::Preset;
use framestay_options::{Defaults, OptionInfo, Takes, catalogue};
use framestay_queue::{Choices, Flags, JobKind, Recipe, Setting};

const NO_PRESET: &str = "None";
const BY_PRESET: &str = "As the preset says";
const NOT_GIVEN: &str = "Default";

pub struct SettingsPanel {
    /// The built-in presets' names, and those of the user's own.
    presets: Vec<String>,
    options: Vec<OptionInfo>,
}

impl SettingsPanel {
    pub fn new(defaults: &Defaults) -> Self {
        let built_in = Preset::ALL.iter().map(Preset::to_string);
        Self {
            presets: built_in.chain(defaults.presets.keys().cloned()).collect(),
            options: catalogue(),
        }
    }

    pub fn show(&self, ui: &mut Ui, recipe: &mut Recipe, chooser: &mut Chooser) {
        for setting in recipe.task.settings() {
            match *setting {
                Setting::Choice(label, choices) => {
                    question(ui, label, choices, None, recipe, chooser)
                }
                Setting::ChoiceOrFile(label, choices, flag) => {
                    question(ui, label, choices, Some(flag), recipe, chooser)
                }
                Setting::Preset => self.preset(ui, recipe),
                Setting::File { label, flag, hint } => {
                    file(ui, label, flag, &mut recipe.flags, chooser);
                    widgets::note(ui, hint);
                }
            }
        }
        if recipe.task.kind() == JobKind::Convert {
            ui.add_space(4.0);
            CollapsingHeader::new("More settings")
                .show_unindented(ui, |ui| self.all_options(ui, recipe, chooser));
        }
    }

    fn preset(&self, ui: &mut Ui, recipe: &mut Recipe) {
        let current = recipe.flags.value("preset").unwrap_or(NO_PRESET);
        let names = [NO_PRESET].into_iter().chain(self.presets.iter().map(String::as_str));
        if let (_, Some(place)) = widgets::choice(ui, "Preset", current, names) {
            recipe.set_preset(place.checked_sub(1).map_or("", |place| &self.presets[place]));
        }
    }

    fn all_options(&self, ui: &mut Ui, recipe: &mut Recipe, chooser: &mut Chooser) {
        widgets::note(
            ui,
            "These are the options of the framestay command. Point at one to see what it does.",
        );
        for group in self.options.chunk_by(|one, next| one.heading == next.heading) {
            ui.separator();
            ui.weak(&group[0].heading);
            for option in group {
                let response = control(ui, option, &mut recipe.flags, chooser);
                ui.ctx().accesskit_node_builder(response.id, |node| {
                    node.set_description(&*option.help)
                });
                response.on_hover_text(words::sentence(&option.help));
            }
        }
    }
}

/// Shows a question with its choices. With a `file_flag`, choosing a file is one more answer.
fn question(
    ui: &mut Ui,
    label: &str,
    choices: Choices,
    file_flag: Option<&str>,
    recipe: &mut Recipe,
    chooser: &mut Chooser,
) {
    let flags = &recipe.flags;
    // A preset has its say wherever no flag is given.
    let has_preset = flags.has("preset");
    let title = |place: usize| {
        if has_preset && choices[place].1.is_empty() { BY_PRESET } else { choices[place].0 }
    };
    let current = match (flags.chosen(choices), file_flag.and_then(|flag| flags.value(flag))) {
        (Some(place), _) => title(place).into(),
        (None, Some(file)) => words::file_name(file.as_ref()),
        _ if has_preset && flags.part_of(choices) == Flags::default() => BY_PRESET.into(),
        _ => "Your own".to_owned(),
    };
    let answers = (0..choices.len()).map(|place| (title(place), recipe.allows(choices, place)));
    let answers = answers.chain(file_flag.map(|_| ("A picture or a video…", true)));
    match (widgets::limited_choice(ui, label, &current, answers).1, file_flag) {
        (Some(place), _) if place < choices.len() => recipe.choose(choices, place),
        (Some(_), Some(flag)) => chooser.ask(ui.ctx(), Purpose::Flag(flag.into())),
        _ => {}
    }
}

fn control(ui: &mut Ui, option: &OptionInfo, flags: &mut Flags, chooser: &mut Chooser) -> Response {
    let name = option.name.as_str();
    match &option.takes {
        Takes::Nothing => {
            let mut is_on = flags.has(name);
            let response = widgets::field(ui, name, |ui| widgets::tick_box(ui, &mut is_on, ""));
            response.widget_info(|| WidgetInfo::selected(WidgetType::Checkbox, true, is_on, name));
            flags.switch(name, is_on);
            response
        }
        Takes::OneOf(words) => {
            let answers = [NOT_GIVEN].into_iter().chain(words.iter().map(String::as_str));
            let (response, chosen) =
                widgets::choice(ui, name, flags.value(name).unwrap_or(NOT_GIVEN), answers);
            if let Some(place) = chosen {
                flags.set(name, place.checked_sub(1).map_or("", |place| &words[place]));
            }
            response
        }
        Takes::File => file(ui, name, name, flags, chooser),
        Takes::Text(form) => {
            widgets::field(ui, name, |ui| text(ui, name, &form.to_lowercase(), flags))
        }
    }
}

fn text(ui: &mut Ui, flag: &str, hint: &str, flags: &mut Flags) -> Response {
    let mut value = flags.value(flag).unwrap_or_default().to_owned();
    let response = widgets::text_line(ui, &mut value, hint);
    if response.changed() {
        flags.set(flag, &value);
    }
    response
}

/// A path to type, and a button that asks for it.
fn file(
    ui: &mut Ui,
    label: &str,
    flag: &str,
    flags: &mut Flags,
    chooser: &mut Chooser,
) -> Response {
    const BUTTON_WIDTH: f32 = 42.0;
    widgets::field(ui, label, |ui| {
        let size = egui::vec2(ui.available_width() - BUTTON_WIDTH, ui.spacing().interact_size.y);
        let line = ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            text(ui, flag, "", flags)
        });
        if widgets::sign_button(ui, "…", &format!("Choose: {label}")).clicked() {
            chooser.ask(ui.ctx(), Purpose::Flag(flag.into()));
        }
        line.inner
    })
}
