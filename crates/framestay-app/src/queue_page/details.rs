//! All that is known of the job that is selected.

use super::{JobView, row};
use crate::theme::palette;
use crate::{widgets, words};
use egui::{Label, RichText, Ui};
use framestay_queue::{Failure, FailureKind, Finished, JobId, Queue, State};

pub fn show(ui: &mut Ui, job: &JobView, queue: &Queue) {
    let entry = &job.entry;
    widgets::scrolling(ui, entry.id, |ui| {
        ui.heading(match entry.state {
            State::Waiting if job.progress.is_some() => "Running",
            State::Waiting => "Waiting",
            State::Paused => "Paused",
            State::Cancelled => "Cancelled",
            State::Finished(_) => "Done",
            State::Failed(_) => "Failed",
        });
        widgets::name(ui, &entry.job.name());
        let mut output = &entry.job.output;
        match &entry.state {
            State::Finished(finished) => {
                show_finished(ui, finished);
                output = &finished.output;
            }
            State::Failed(failure) => show_failure(ui, failure, entry.id, queue),
            _ => {}
        }
        let can_rise = entry.state.is_open() && job.progress.is_none() && job.place > 0;
        if can_rise && ui.button("Move to the top").clicked() {
            queue.move_to(entry.id, 0);
        }

        fact(ui, "Output", &output.to_string_lossy());
        if matches!(entry.state, State::Finished(_))
            && ui.button("Open its folder").clicked()
            && let Some(folder) = output.parent()
        {
            let folder = folder.to_owned();
            std::thread::spawn(move || open::that(folder));
        }
        let command = entry.job.command();
        title(ui, "The same as a command");
        ui.add(Label::new(RichText::new(&command).monospace()).wrap());
        if ui.button("Copy command").clicked() {
            ui.ctx().copy_text(command);
        }
    });
}

fn title(ui: &mut Ui, text: &str) {
    ui.add_space(4.0);
    widgets::note(ui, text);
    ui.add_space(-6.0);
}

fn fact(ui: &mut Ui, name: &str, text: &str) {
    title(ui, name);
    widgets::message(ui, text, palette(ui).text);
}

fn show_finished(ui: &mut Ui, finished: &Finished) {
    let share = finished
        .input_bytes
        .filter(|&before| before > 0)
        .map(|before| format!(" ({:.0}%)", 100.0 * finished.output_bytes as f64 / before as f64));
    fact(ui, "Size", &(row::sizes(finished) + &share.unwrap_or_default()));
    let reused = match finished.reused_segments {
        0 => String::new(),
        count => format!(", after {} from an earlier run", words::count(count as usize, "segment")),
    };
    fact(ui, "Time", &(words::span(finished.seconds) + &reused));
    if let Some(route) = &finished.route {
        let verdict = match finished {
            Finished { stayed_on_gpu: true, .. } => "The frames stayed on the GPU.",
            Finished { used_gpu: true, .. } => "The frames left the GPU for a part of the way.",
            _ => "No GPU took part.",
        };
        fact(ui, "Route", verdict);
        ui.add_space(-6.0);
        widgets::note(ui, &route.replace("->", "›"));
    }
    for fallback in &finished.fallbacks {
        widgets::note(ui, &format!("Stepped down: {}", fallback.replace("->", "›")));
    }
    if !finished.warnings.is_empty() {
        title(ui, "Warnings");
    }
    for warning in &finished.warnings {
        widgets::message(ui, &words::sentence(warning), palette(ui).mark);
    }
}

fn show_failure(ui: &mut Ui, failure: &Failure, id: JobId, queue: &Queue) {
    title(ui, "Why");
    widgets::message(ui, &words::sentence(&failure.message), palette(ui).bad);
    fact(ui, "What to do", failure.kind.advice());
    ui.horizontal(|ui| {
        if widgets::primary(ui, "Retry", true).clicked() {
            queue.retry(id, false);
        }
        if failure.kind == FailureKind::Exists && ui.button("Replace the file").clicked() {
            queue.retry(id, true);
        }
    });
}
