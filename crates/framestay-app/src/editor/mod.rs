//! The page of a task: its files, their picture, its settings, and the button that queues them.

mod crop;
mod files;
mod output;
mod preview;
mod sample;
mod settings;
mod start;
mod timeline;

use crate::chooser::{Chooser, Purpose};
use crate::theme::palette;
use crate::{widgets, words};
use egui::{CentralPanel, Context, Event, Key, Modifiers, Panel, Ui};
use files::Files;
use framestay::Settings;
use framestay_options::Defaults;
use framestay_player::{Screen, Viewer, Waker};
use framestay_queue::{Clip, Job, JobId, JobKind, Launcher, Queue, Recipe, Task};
use output::Estimate;
use preview::Preview;
use settings::SettingsPanel;
use start::Start;
use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// The picture and the estimate wait this long after a change, in case another follows, as in typing.
const SETTLING: Duration = Duration::from_millis(200);

/// What the page's parts need of the window.
#[derive(Clone)]
pub struct Services {
    pub context: Context,
    pub launcher: Launcher,
    pub screen: Screen,
    pub wake: Waker,
    /// The folder for the previews' files.
    pub samples: PathBuf,
}

/// What the selected file's job would be.
struct Draft {
    recipe: Recipe,
    clip: Clip,
    /// The job with its settings, or why there is none.
    job: Result<(Job, Settings), String>,
    /// When the picture and the estimate are to follow it, unless they have.
    due: Option<Instant>,
}

impl Draft {
    fn of(recipe: &Recipe, clip: &Clip, wait: Duration) -> Self {
        let job = || {
            let settings = if recipe.task.kind() == JobKind::Convert {
                recipe.settings(clip)?
            } else {
                Settings::default()
            };
            let mut jobs = recipe.jobs(std::slice::from_ref(clip), &[], None)?;
            anyhow::Ok((jobs.remove(0), settings))
        };
        Self {
            recipe: recipe.clone(),
            clip: clip.clone(),
            job: job().map_err(words::explain),
            due: Some(Instant::now() + wait),
        }
    }
}

pub struct Editor {
    services: Services,
    recipe: Recipe,
    /// The settings of the other tasks, as they were left.
    other_recipes: HashMap<Task, Recipe>,
    files: Files,
    link: String,
    chooser: Chooser,
    settings: SettingsPanel,
    draft: Option<Draft>,
    preview: Preview,
    estimate: Estimate,
    start: Start,
    /// What has gone wrong with the last thing that the user did.
    notice: Option<String>,
}

impl Editor {
    pub fn new(services: Services, defaults: &Defaults) -> Self {
        Self {
            services,
            recipe: Recipe::new(Task::Convert),
            other_recipes: HashMap::new(),
            files: Files::default(),
            link: String::new(),
            chooser: Chooser::default(),
            settings: SettingsPanel::new(defaults),
            draft: None,
            preview: Preview::default(),
            estimate: Estimate::default(),
            start: Start::default(),
            notice: None,
        }
    }

    pub fn viewer(&self) -> Option<&Viewer> {
        self.preview.viewer()
    }

    /// Adds videos, and those of folders.
    pub fn add(&mut self, paths: Vec<PathBuf>) {
        self.notice = None;
        self.files.add(&self.services.context, paths);
    }

    /// The task whose page shows the files.
    pub fn task_for_files(&self) -> Task {
        if self.recipe.task == Task::Fetch { Task::Convert } else { self.recipe.task }
    }

    /// Takes files that are dropped, pasted or chosen, on any page, and says whether the user has given or asked for any.
    pub fn take_input(&mut self, context: &Context) -> bool {
        let mut paths: Vec<_> = context.input(|input| {
            input.raw.dropped_files.iter().filter_map(|file| file.path.clone()).collect()
        });
        if !context.egui_wants_keyboard_input() {
            paths.extend(pasted_paths(context));
        }
        let mut has_asked = false;
        for (modifiers, purpose) in [
            (Modifiers::COMMAND | Modifiers::SHIFT, Purpose::FolderOfVideos),
            (Modifiers::COMMAND, Purpose::Videos),
        ] {
            if context.input_mut(|input| input.consume_key(modifiers, Key::O)) {
                self.chooser.ask(context, purpose);
                has_asked = true;
            }
        }
        match self.chooser.answer() {
            Some((_, Err(why))) => self.notice = Some(why.into()),
            Some((Purpose::Videos | Purpose::FolderOfVideos, Ok(chosen))) => paths.extend(chosen),
            Some((Purpose::OutputFolder, Ok(mut chosen))) => {
                self.recipe.folder = chosen.pop().or(self.recipe.folder.take())
            }
            Some((Purpose::Flag(flag), Ok(chosen))) if !chosen.is_empty() => {
                self.recipe.flags.set(&flag, &chosen[0].to_string_lossy())
            }
            _ => {}
        }
        let has_paths = !paths.is_empty();
        if has_paths {
            self.add(paths);
        }
        has_paths || has_asked
    }

    /// Lets go of the picture and stops any sample, while another page is shown.
    pub fn rest(&mut self) {
        if self.draft.take().is_some() {
            self.preview.close();
            self.estimate = Estimate::default();
        }
    }

    /// Returns the first of the jobs that it has just queued, if it has.
    pub fn show(&mut self, ui: &mut Ui, task: Task, queue: &Queue) -> Option<JobId> {
        let context = &ui.ctx().clone();
        self.switch_to(task);
        if let Err(error) = self.files.take_found() {
            self.notice = Some(words::explain(error));
        }
        self.follow_changes();

        let visuals = &context.global_style().visuals;
        let panel = Panel::right("settings").exact_size(356.0).resizable(false);
        panel
            .frame(egui::Frame::new().fill(visuals.panel_fill))
            .show_inside(ui, |ui| self.side_panel(ui, queue));
        CentralPanel::default()
            .frame(widgets::panel(visuals.extreme_bg_color))
            .show_inside(ui, |ui| self.middle(ui));

        let is_stale =
            self.draft.as_ref().map(|draft| (&draft.recipe, &draft.clip)) != self.subject();
        if is_stale {
            context.request_repaint();
        }
        match self.start.show(context, queue)? {
            Ok(first) if task == Task::Fetch => {
                self.link.clear();
                Some(first)
            }
            Ok(first) => {
                self.files = Files::default();
                Some(first)
            }
            Err(error) => {
                self.notice = Some(words::explain(error));
                context.request_repaint();
                None
            }
        }
    }

    fn switch_to(&mut self, task: Task) {
        if task != self.recipe.task {
            let recipe = self.other_recipes.remove(&task).unwrap_or_else(|| Recipe::new(task));
            let left = std::mem::replace(&mut self.recipe, recipe);
            self.other_recipes.insert(left.task, left);
            self.notice = None;
        }
    }

    /// What the draft should be of.
    fn subject(&self) -> Option<(&Recipe, &Clip)> {
        if self.recipe.task == Task::Fetch {
            return None;
        }
        Some((&self.recipe, self.files.selected()?))
    }

    fn follow_changes(&mut self) {
        let Some((recipe, clip)) = self.subject() else { return self.rest() };
        match &self.draft {
            Some(draft) if draft.recipe == *recipe && draft.clip == *clip => {}
            known => {
                let is_same_file = known.as_ref().is_some_and(|draft| draft.clip.path == clip.path);
                self.draft = Some(Draft::of(
                    recipe,
                    clip,
                    if is_same_file { SETTLING } else { Duration::ZERO },
                ));
                self.estimate = Estimate::default();
                self.preview.leave_encoded();
            }
        }
        let Some(draft) = &mut self.draft else { return };
        if let Some(wait) = draft.due.and_then(|due| due.checked_duration_since(Instant::now())) {
            return self.services.context.request_repaint_after(wait);
        }
        draft.due = None;
        self.preview.follow(&self.services, draft);
        if !self.preview.is_opening() {
            self.estimate.follow(&self.services, draft, self.preview.length());
        }
    }

    fn side_panel(&mut self, ui: &mut Ui, queue: &Queue) {
        let frame = widgets::panel(egui::Color32::TRANSPARENT);
        Panel::bottom("output").frame(frame).show_inside(ui, |ui| self.output(ui, queue));
        CentralPanel::default().frame(frame).show_inside(ui, |ui| {
            widgets::scrolling(ui, self.recipe.task, |ui| {
                ui.heading(self.recipe.task.title());
                widgets::note(ui, self.recipe.task.purpose());
                ui.add_space(4.0);
                self.settings.show(ui, &mut self.recipe, &mut self.chooser);
            });
        });
    }

    fn output(&mut self, ui: &mut Ui, queue: &Queue) {
        output::folder(ui, &mut self.recipe, &mut self.chooser);
        let job = match &self.draft {
            _ if self.recipe.task == Task::Fetch => self.recipe.download(&self.link).ok(),
            Some(draft) => {
                self.estimate.show(ui, draft, &self.files.clips);
                draft.job.as_ref().ok().map(|(job, _)| job.clone())
            }
            None => None,
        };
        ui.horizontal(|ui| {
            let title = match self.files.clips.len() {
                count @ 2.. if self.recipe.task != Task::Fetch => format!("Start {count} files"),
                _ => "Start".into(),
            };
            let is_ready = job.is_some() && !self.start.is_busy();
            let is_pressed = widgets::primary(ui, &title, is_ready).clicked()
                || (is_ready
                    && ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Enter)));
            let is_copied = ui
                .add_enabled(
                    job.is_some(),
                    egui::Button::new("Copy command").min_size(egui::vec2(0.0, 32.0)),
                )
                .clicked();
            match job {
                Some(job) if is_copied => ui.ctx().copy_text(job.command()),
                Some(job) if is_pressed && job.kind == JobKind::Fetch => {
                    self.start.with_job(ui.ctx(), job)
                }
                Some(_) if is_pressed => {
                    self.start.with_clips(ui.ctx(), &self.recipe, &self.files.clips, queue)
                }
                _ => {}
            }
        });
    }

    fn middle(&mut self, ui: &mut Ui) {
        if let Some(notice) = &self.notice {
            widgets::message(ui, notice, palette(ui).bad);
        }
        if self.recipe.task == Task::Fetch {
            return self.link_field(ui);
        }
        self.files.show(ui, &mut self.chooser);
        if let (Some(draft), Some(clip)) = (&self.draft, self.files.selected_mut()) {
            self.preview.show(ui, &self.services, draft, clip);
        }
    }

    fn link_field(&mut self, ui: &mut Ui) {
        let text =
            "A video file, or an HLS or DASH stream. With yt-dlp installed, also a web page.";
        widgets::placeholder(ui, ui.max_rect(), "Paste a link", text, |ui| {
            let field = widgets::text_line(ui, &mut self.link, "https://");
            ui.ctx().accesskit_node_builder(field.id, |node| node.set_label("Link"));
            if ui.memory(|memory| memory.focused().is_none()) && self.link.is_empty() {
                field.request_focus();
            }
            if let Err(error) = self.recipe.download(&self.link)
                && !self.link.is_empty()
            {
                widgets::note(ui, &words::explain(error));
            }
        });
    }
}

/// A file manager copies files as their paths, one to a line.
fn pasted_paths(context: &Context) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    context.input(|input| {
        for event in &input.events {
            if let Event::Paste(text) = event {
                paths.extend(
                    text.lines()
                        .map(|line| PathBuf::from(line.trim_matches('"')))
                        .filter(|path| path.is_absolute()),
                );
            }
        }
    });
    paths
}
