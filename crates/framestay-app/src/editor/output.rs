//! Where the outputs go, and what is known of them beforehand.

use super::sample::Sampling;
use super::{Draft, Services};
use crate::chooser::{Chooser, Purpose};
use crate::theme::palette;
use crate::{widgets, words};
use egui::Ui;
use framestay_queue::{Clip, JobKind, Recipe, Sampled, Task};
use std::time::Duration;

const SAMPLE_LENGTH: Duration = Duration::from_secs(2);
const BESIDE: &str = "Beside the original";
const ANOTHER: &str = "Another folder…";

pub fn folder(ui: &mut Ui, recipe: &mut Recipe, chooser: &mut Chooser) {
    let current = recipe.folder.as_deref().map_or(BESIDE.into(), words::file_name);
    let answers: &[&str] = if recipe.task == Task::Fetch { &[ANOTHER] } else { &[BESIDE, ANOTHER] };
    let (response, chosen) = widgets::choice(ui, "Save in", &current, answers.iter().copied());
    if let Some(folder) = &recipe.folder {
        response.on_hover_text(folder.to_string_lossy());
    }
    match chosen.map(|place| answers[place]) {
        Some(BESIDE) => recipe.folder = None,
        Some(_) => chooser.ask(ui.ctx(), Purpose::OutputFolder),
        None => {}
    }
}

/// The size and the time of the selected file's job, from a sample of it.
#[derive(Default)]
pub enum Estimate {
    #[default]
    NotBegun,
    Sampling(Sampling),
    Known(Result<Sampled, String>),
}

impl Estimate {
    /// Samples the middle of what is kept, if the file's `length` is known.
    pub(super) fn follow(&mut self, services: &Services, draft: &Draft, length: Option<Duration>) {
        match (&mut *self, &draft.job) {
            (Self::NotBegun, Ok((job, _))) if job.kind == JobKind::Convert => {
                let start = draft.clip.start;
                let kept = draft.clip.end.or(length).unwrap_or_default().saturating_sub(start);
                let middle = start + kept.saturating_sub(SAMPLE_LENGTH) / 2;
                *self = Self::Sampling(Sampling::start(services, job, middle, SAMPLE_LENGTH));
            }
            (Self::Sampling(sampling), _) => {
                if let Some(result) = sampling.take() {
                    *self = Self::Known(result.map(|sample| sample.facts));
                }
            }
            _ => {}
        }
    }

    pub(super) fn show(&self, ui: &mut Ui, draft: &Draft, all: &[Clip]) {
        let job = match &draft.job {
            Ok((job, _)) => job,
            Err(why) => return drop(widgets::message(ui, why, palette(ui).bad)),
        };
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            widgets::name(ui, &words::file_name(&job.output));
            let (format, figures) = match self {
                _ if job.kind == JobKind::Recover => (
                    "The frames are copied".into(),
                    format!("Up to {}", words::size(draft.clip.bytes)),
                ),
                Self::Known(Err(why)) => return drop(widgets::message(ui, why, palette(ui).bad)),
                Self::Known(Ok(facts)) => (
                    facts.video.clone().unwrap_or("Audio alone".into()),
                    figures(facts, &draft.clip, all),
                ),
                _ => (String::new(), "Estimating…".into()),
            };
            widgets::note(ui, &format);
            widgets::message(ui, &figures, palette(ui).text);
        });
    }
}

fn figures(of_selected: &Sampled, selected: &Clip, all: &[Clip]) -> String {
    let whole = of_selected.for_all(selected, all);
    let size = words::size(whole.bytes);
    let time = words::span(whole.seconds);
    match all.len() {
        1 => format!("About {size}, in {time} or less"),
        count => format!("About {size} and {time} for {count} files like this"),
    }
}
