//! One job's line in the queue.

use super::JobView;
use crate::theme::palette;
use crate::{widgets, words};
use egui::{Align, Color32, Label, Layout, Response, RichText, Ui};
use framestay_queue::{Finished, JobProgress, Queue, State};

pub const HEIGHT: f32 = 62.0;

pub fn show(
    ui: &mut Ui,
    job: &JobView,
    is_selected: bool,
    is_queue_paused: bool,
    queue: &Queue,
) -> Response {
    let name = job.entry.job.name();
    let (response, mut inside) = widgets::list_row(ui, job.entry.id, &name, HEIGHT, is_selected);
    inside.spacing_mut().item_spacing = egui::vec2(4.0, 3.0);
    buttons(&mut inside, job, &name, queue);
    inside.add_space(10.0);

    inside.with_layout(Layout::top_down(Align::Min), |ui| {
        ui.add_space(if job.progress.is_some() { 7.0 } else { 12.0 });
        widgets::name(ui, &name);
        let (status, color) = status(ui, job, is_queue_paused);
        ui.add(Label::new(RichText::new(status).small().color(color)).truncate());
        if let Some(progress) = job.progress {
            ui.add_space(2.0);
            widgets::progress(ui, progress.share.unwrap_or(0.0), &format!("Progress of {name}"));
        }
    });
    response
}

/// Adds the job's buttons, from right to left.
fn buttons(ui: &mut Ui, job: &JobView, name: &str, queue: &Queue) {
    let id = job.entry.id;
    let mut pressed = |sign: egui::RichText, verb: &str, is_enabled: bool| {
        let button = |ui: &mut Ui| widgets::sign_button(ui, sign, &format!("{verb} {name}"));
        ui.add_enabled_ui(is_enabled, button).inner.clicked()
    };
    let state = &job.entry.state;
    if !state.is_open() {
        if pressed("🗑".into(), "Remove", true) {
            queue.remove(vec![id]);
        }
        if !matches!(state, State::Finished(_)) && pressed("⟲".into(), "Retry", true) {
            queue.retry(id, false);
        }
        return;
    }

    if pressed(widgets::cross(), "Cancel", true) {
        queue.cancel(&[id]);
    }
    if *state == State::Paused {
        if pressed("⏵".into(), "Resume", true) {
            queue.resume(id);
        }
    } else if pressed("⏸".into(), "Pause", true) {
        queue.pause(id);
    }
    if pressed("⏷".into(), "Move down", !job.is_last) {
        queue.move_to(id, job.place + 1);
    }
    if pressed("⏶".into(), "Move up", job.place > 0) {
        queue.move_to(id, job.place - 1);
    }
}

fn status(ui: &Ui, job: &JobView, is_queue_paused: bool) -> (String, Color32) {
    let colors = palette(ui);
    match (&job.entry.state, job.progress) {
        (State::Waiting, Some(progress)) if !is_queue_paused => {
            let speed = progress.fps.map(|fps| format!(", {fps:.0} fps"));
            (share_and_time(progress) + &speed.unwrap_or_default(), colors.weak)
        }
        (_, Some(_)) => ("Stopping".into(), colors.weak),
        (State::Waiting, _) => ("Waiting".into(), colors.weak),
        (State::Paused, _) => ("Paused".into(), colors.weak),
        (State::Cancelled, _) => ("Cancelled".into(), colors.weak),
        (State::Finished(finished), _) if finished.warnings.is_empty() => {
            (format!("Done: {}", sizes(finished)), colors.good)
        }
        (State::Finished(finished), _) => {
            let warnings = words::count(finished.warnings.len(), "warning");
            (format!("Done, with {warnings}: {}", sizes(finished)), colors.mark)
        }
        (State::Failed(failure), _) => (format!("Failed: {}", failure.message), colors.bad),
    }
}

/// As in `42%, 3 min left`.
pub fn share_and_time(progress: JobProgress) -> String {
    let Some(share) = progress.share else { return "Working".into() };
    let left = progress.time_left.map(|left| format!(", {} left", words::span(left.as_secs_f64())));
    format!("{}%{}", (100.0 * share).floor(), left.unwrap_or_default())
}

/// As in `1.2 GB to 85.0 MB`.
pub fn sizes(finished: &Finished) -> String {
    let before = finished.input_bytes.map(|bytes| format!("{} to ", words::size(bytes)));
    before.unwrap_or_default() + &words::size(finished.output_bytes)
}
