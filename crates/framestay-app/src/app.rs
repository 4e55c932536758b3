//! The whole window: the side bar, the page that it leads to, and the keys that work everywhere.

use crate::editor::{Editor, Services};
use crate::queue_page::{self, QueuePage};
use crate::settings_page::SettingsPage;
use crate::theme::{self, palette};
use crate::{widgets, words};
use anyhow::Result;
use egui::{Align, Context, Key, Layout, Modifiers, Panel, Ui};
use framestay_options::Defaults;
use framestay_player::{Screen, Viewer, Waker};
use framestay_queue::{Launcher, Queue, Task};
use std::path::PathBuf;

const TASK_KEYS: [Key; 8] =
    [Key::Num1, Key::Num2, Key::Num3, Key::Num4, Key::Num5, Key::Num6, Key::Num7, Key::Num8];

#[derive(Clone, Copy, PartialEq)]
enum Page {
    Task(Task),
    Queue,
    Settings,
}

pub struct App {
    page: Page,
    queue: Queue,
    editor: Editor,
    queue_page: QueuePage,
    settings_page: SettingsPage,
    /// The folder of the previews' files.
    samples: PathBuf,
}

impl App {
    pub fn open(
        context: &Context,
        defaults: &Defaults,
        launcher: Launcher,
        screen: &Screen,
        wake: Waker,
        files: Vec<PathBuf>,
    ) -> Result<Self> {
        let folder = Queue::usual_folder()?;
        let on_change = wake.clone();
        let queue = Queue::open(&folder, launcher.clone(), move || on_change())?;
        // Only the process that has the queue uses it, so whatever is there was left by a crash.
        let samples = folder.join("samples");
        _ = std::fs::remove_dir_all(&samples);

        let settings_page = SettingsPage::new(defaults);
        theme::choose(context, settings_page.preferences.theme);
        let services = Services {
            context: context.clone(),
            launcher,
            screen: screen.clone(),
            wake,
            samples: samples.clone(),
        };
        let mut editor = Editor::new(services, defaults);
        let has_open_jobs = queue.read(|list| list.entries().any(|entry| entry.state.is_open()));
        let page =
            if has_open_jobs && files.is_empty() { Page::Queue } else { Page::Task(Task::Convert) };
        editor.add(files);
        Ok(Self { page, queue, editor, queue_page: QueuePage::default(), settings_page, samples })
    }

    /// Returns once the running job has stopped, and all is saved.
    pub fn close(self) {
        self.settings_page.finish_saving();
        drop(self.editor);
        drop(self.queue);
        _ = std::fs::remove_dir_all(self.samples);
    }

    /// The picture that the last pass may have shown.
    pub fn viewer(&self) -> Option<&Viewer> {
        self.editor.viewer()
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let context = &ui.ctx().clone();
        self.take_keys(context);
        if self.editor.take_input(context)
            && !matches!(self.page, Page::Task(task) if task != Task::Fetch)
        {
            self.page = Page::Task(self.editor.task_for_files());
        }
        self.settings_page.keep_saved(context, &self.queue);

        let frame = widgets::panel(ui.visuals().panel_fill).inner_margin(10);
        Panel::left("pages")
            .exact_size(196.0)
            .resizable(false)
            .frame(frame)
            .show_inside(ui, |ui| self.side_bar(ui));
        self.show_trouble(ui);
        match self.page {
            Page::Task(task) => {
                if let Some(first) = self.editor.show(ui, task, &self.queue) {
                    self.queue_page.select(first);
                    self.page = Page::Queue;
                    context.request_repaint();
                }
                return;
            }
            Page::Queue => self.queue_page.show(ui, &self.queue),
            Page::Settings => self.settings_page.show(ui),
        }
        self.editor.rest();
    }

    fn take_keys(&mut self, context: &Context) {
        let tasks = TASK_KEYS.into_iter().zip(Task::ALL.map(Page::Task));
        for (key, page) in tasks.chain([(Key::J, Page::Queue), (Key::Comma, Page::Settings)]) {
            if context.input_mut(|input| input.consume_key(Modifiers::COMMAND, key)) {
                self.page = page;
            }
        }
    }

    fn side_bar(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.y = 2.0;
        for task in Task::ALL {
            self.page_button(ui, Page::Task(task), task.title(), "");
        }
        ui.add_space(6.0);
        ui.separator();
        ui.add_space(6.0);
        let open_jobs =
            self.queue.read(|list| list.entries().filter(|entry| entry.state.is_open()).count());
        let note = if open_jobs > 0 { open_jobs.to_string() } else { String::new() };
        self.page_button(ui, Page::Queue, "Queue", &note);
        self.page_button(ui, Page::Settings, "Settings", "");

        ui.with_layout(Layout::bottom_up(Align::Min), |ui| {
            ui.spacing_mut().item_spacing.y = 6.0;
            self.queue.read(|list| {
                let Some((entry, progress)) =
                    list.running.and_then(|(id, progress)| Some((list.get(id)?, progress)))
                else {
                    return;
                };
                widgets::progress(ui, progress.share.unwrap_or(0.0), "Progress of the running job");
                widgets::note(ui, &queue_page::share_and_time(progress));
                widgets::name(ui, &entry.job.name());
            });
        });
    }

    fn page_button(&mut self, ui: &mut Ui, page: Page, title: &str, note: &str) {
        if widgets::navigation(ui, title, note, self.page == page).clicked() {
            self.page = page;
        }
    }

    /// What keeps the queue or the settings from being saved stays in view on every page.
    fn show_trouble(&self, ui: &mut Ui) {
        let of_queue = self.queue.read(|list| list.save_error.as_deref().map(words::sentence));
        let Some(trouble) = of_queue.or_else(|| self.settings_page.save_error.clone()) else {
            return;
        };
        let frame = widgets::panel(ui.visuals().panel_fill);
        Panel::top("trouble")
            .frame(frame)
            .show_inside(ui, |ui| widgets::message(ui, &trouble, palette(ui).bad));
    }
}
