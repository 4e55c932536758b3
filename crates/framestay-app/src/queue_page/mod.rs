//! The page of the queue. Only the rows in view are laid out, so its length costs nothing.

mod details;
mod row;

pub use row::share_and_time;

use crate::{widgets, words};
use egui::{Align, CentralPanel, Layout, Panel, Ui};
use framestay_queue::{Entry, JobId, JobProgress, List, Queue, State};

/// What a row or the details show of a job. It is a copy, so that their buttons can call the queue.
struct JobView {
    entry: Entry,
    place: usize,
    is_last: bool,
    /// How far it has come, if it is running.
    progress: Option<JobProgress>,
}

impl JobView {
    fn at(list: &List, place: usize) -> Option<Self> {
        let id = *list.order().get(place)?;
        Some(Self {
            entry: list.get(id)?.clone(),
            place,
            is_last: place + 1 == list.order().len(),
            progress: list
                .running
                .filter(|(running, _)| *running == id)
                .map(|(_, progress)| progress),
        })
    }
}

fn place_of(list: &List, id: JobId) -> Option<usize> {
    list.order().iter().position(|&other| other == id)
}

#[derive(Default)]
pub struct QueuePage {
    selected: Option<JobId>,
    /// Whether the list is still to scroll to that job.
    reveals_selected: bool,
}

impl QueuePage {
    pub fn select(&mut self, id: JobId) {
        self.selected = Some(id);
        self.reveals_selected = true;
    }

    pub fn show(&mut self, ui: &mut Ui, queue: &Queue) {
        let selected = queue.read(|list| {
            let chosen = self.selected.or(list.running.map(|(id, _)| id));
            JobView::at(list, chosen.and_then(|id| place_of(list, id)).unwrap_or(0))
        });
        self.selected = selected.as_ref().map(|job| job.entry.id);
        let visuals = &ui.ctx().global_style().visuals;
        if let Some(job) = &selected {
            let panel = Panel::right("details").exact_size(340.0).resizable(false);
            panel
                .frame(widgets::panel(visuals.panel_fill))
                .show_inside(ui, |ui| details::show(ui, job, queue));
        }
        CentralPanel::default().frame(widgets::panel(visuals.extreme_bg_color)).show_inside(
            ui,
            |ui| {
                header(ui, queue);
                match selected {
                    Some(job) => self.rows(ui, queue, job.place),
                    None => {
                        let text = "Choose a task on the left, add files and press Start. \
                        Jobs wait here, and go on after the window was closed.";
                        widgets::placeholder(ui, ui.max_rect(), "The queue is empty", text, |_| ());
                    }
                }
            },
        );
    }

    fn rows(&mut self, ui: &mut Ui, queue: &Queue, selected_place: usize) {
        ui.spacing_mut().item_spacing.y = 2.0;
        let (count, is_paused) = queue.read(|list| (list.order().len(), list.is_paused));
        let mut area = widgets::scroll_area().auto_shrink(false);
        if std::mem::take(&mut self.reveals_selected) {
            let pitch = row::HEIGHT + ui.spacing().item_spacing.y;
            let furthest = (count as f32 * pitch - ui.available_height()).max(0.0);
            area = area.vertical_scroll_offset((selected_place as f32 * pitch).min(furthest));
        }
        let shown = area.show_rows(ui, row::HEIGHT, count, |ui, places| {
            let jobs: Vec<_> =
                queue.read(|list| places.filter_map(|place| JobView::at(list, place)).collect());
            for job in &jobs {
                if row::show(ui, job, self.selected == Some(job.entry.id), is_paused, queue)
                    .clicked()
                {
                    self.selected = Some(job.entry.id);
                    ui.ctx().request_discard("another job is selected");
                }
            }
        });
        widgets::name_scroll_bar(ui, shown);
    }
}

fn header(ui: &mut Ui, queue: &Queue) {
    let count = |is: fn(&State) -> bool| {
        queue.read(|list| list.entries().filter(|entry| is(&entry.state)).count())
    };
    let open = count(State::is_open);
    let finished = count(|state| matches!(state, State::Finished(_)));
    let failed = count(|state| matches!(state, State::Failed(_)));
    let is_paused = queue.read(|list| list.is_paused);

    ui.horizontal(|ui| {
        ui.heading("Queue");
        let counts = [(open, "to do"), (finished, "finished"), (failed, "failed")];
        let said = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, state)| format!("{count} {state}"));
        ui.weak(said.collect::<Vec<_>>().join(", "));

        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui.add_enabled(finished > 0, egui::Button::new("Clear finished")).clicked() {
                let is_finished = |entry: &&Entry| matches!(entry.state, State::Finished(_));
                queue.remove(queue.read(|list| {
                    list.entries().filter(is_finished).map(|entry| entry.id).collect()
                }));
            }
            let title = format!("Cancel {}", words::count(open, "job"));
            if is_paused && open > 1 && ui.button(title).clicked() {
                let ids: Vec<_> = queue.read(|list| list.order().into());
                queue.cancel(&ids);
            }
            if ui.button(if is_paused { "Resume queue" } else { "Pause queue" }).clicked() {
                queue.set_paused(!is_paused);
            }
        });
    });
}
