//! From the button to the queue, by way of a question if a file would be replaced.

use crate::background::Background;
use crate::{widgets, words};
use anyhow::{Context as _, Result};
use egui::{Context, Modal};
use framestay_queue::{Clip, Existing, Job, JobId, Queue, Recipe};
use std::path::PathBuf;
use std::sync::Arc;

/// What the user has asked to start.
struct Request {
    recipe: Recipe,
    clips: Vec<Clip>,
    /// The files of the jobs that have yet to finish.
    reserved: Vec<PathBuf>,
}

/// The jobs of a request, and those of their outputs that exist and have not been asked about.
#[derive(Default)]
struct Plan {
    jobs: Vec<Job>,
    clashes: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Start {
    request: Option<Arc<Request>>,
    planning: Background<Result<Plan>>,
    /// The outputs that the user is being asked about.
    clashes: Vec<PathBuf>,
}

impl Start {
    pub fn is_busy(&self) -> bool {
        self.planning.is_pending() || !self.clashes.is_empty()
    }

    pub fn with_job(&mut self, context: &Context, job: Job) {
        self.planning =
            Background::start(context, || Ok(Plan { jobs: vec![job], ..Plan::default() }));
    }

    pub fn with_clips(
        &mut self,
        context: &Context,
        recipe: &Recipe,
        clips: &[Clip],
        queue: &Queue,
    ) {
        let reserved = queue.read(|list| list.files_in_use());
        self.request =
            Some(Arc::new(Request { recipe: recipe.clone(), clips: clips.into(), reserved }));
        self.plan(context, None);
    }

    fn plan(&mut self, context: &Context, existing: Option<Existing>) {
        let Some(request) = self.request.clone() else { return };
        self.planning = Background::start(context, move || {
            let jobs = request.recipe.jobs(&request.clips, &request.reserved, existing)?;
            let outputs = jobs.iter().filter(|job| !job.overwrite).map(|job| job.output.clone());
            Ok(Plan { clashes: outputs.filter(|output| output.exists()).collect(), jobs })
        });
    }

    /// Asks its question, if it has one. Once the jobs are queued it returns the first, or why there is none.
    pub fn show(&mut self, context: &Context, queue: &Queue) -> Option<Result<JobId>> {
        match self.planning.take() {
            Some(Ok(plan)) if !plan.clashes.is_empty() => self.clashes = plan.clashes,
            Some(planned) => {
                self.request = None;
                let first = planned.map(|plan| queue.add(plan.jobs));
                return Some(first.and_then(|first| {
                    first.context("every output exists, so nothing was started")
                }));
            }
            None => {}
        }
        if !self.clashes.is_empty() {
            self.ask(context);
        }
        None
    }

    fn ask(&mut self, context: &Context) {
        let mut answer = None;
        let frame = egui::Frame::popup(&context.global_style()).inner_margin(20);
        let dialog = Modal::new("replace".into()).frame(frame).show(context, |ui| {
            ui.set_width(440.0);
            ui.heading(match self.clashes.len() {
                1 => "A file of this name exists".into(),
                count => format!("{count} files of these names exist"),
            });
            for clash in self.clashes.iter().take(4) {
                widgets::name(ui, &words::file_name(clash));
            }
            widgets::note(ui, "A file is replaced only once the new one is whole.");
            ui.add_space(6.0);
            ui.horizontal(|ui| {
                let safest = widgets::primary(ui, "Keep both", true);
                if ui.memory(|memory| memory.focused().is_none()) {
                    safest.request_focus();
                }
                answer = safest.clicked().then_some(Existing::KeepBoth);
                for (title, existing) in [("Replace", Existing::Replace), ("Skip", Existing::Skip)]
                {
                    if ui.button(title).clicked() {
                        answer = Some(existing);
                    }
                }
                if ui.button("Cancel").clicked() {
                    ui.close();
                }
            });
        });
        if answer.is_some() || dialog.should_close() {
            self.clashes.clear();
            context.request_repaint();
        }
        if answer.is_some() {
            self.plan(context, answer);
        }
    }
}
