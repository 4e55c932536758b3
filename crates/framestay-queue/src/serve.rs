//! The inside of a worker's process.

use crate::job::StoredPath;
use crate::worker::write_line;
use crate::{
    Failure, FailureKind, Finished, Job, JobId, JobKind, JobProgress, Message, Order, Outcome,
    Sampled,
};
use anyhow::Result;
use framestay::{
    CancelToken, Container, Conversion, Fetch, Load, LoadControl, Preview, Rate, Recovery,
};
use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

/// How often progress is told. Each message draws a window again, which takes from the job where there is no GPU.
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

/// A job that has not stopped after this long hangs in a driver.
const STOP_PATIENCE: Duration = Duration::from_secs(10);

/// Niceness, where the system has that. A job gives way to its window, and at a low load to everything.
const BEHIND_THE_WINDOW: i32 = 10;
const BEHIND_EVERYTHING: i32 = 19;

/// Does what a [`Worker`](crate::Worker) says on standard input, and answers on standard output. `cancel` stops it too.
pub fn serve(cancel: &CancelToken) -> io::Result<()> {
    let mut first_line = String::new();
    io::stdin().read_line(&mut first_line)?;
    let order = serde_json::from_str(&first_line)?;
    lower_priority(BEHIND_THE_WINDOW);
    let control = listen(cancel.clone());

    let (job, outcome) = match &order {
        Order::Run { id, job, lock } => {
            (job, run_once(*id, job, lock, &control, cancel).map(Outcome::Finished))
        }
        Order::Sample { job, start, length } => {
            (job, sample(job, *start, *length, cancel).map(Outcome::Sampled))
        }
    };
    // A parent that no longer listens has been killed, and has no use for a complaint.
    _ = say(&Message::End(outcome.unwrap_or_else(|error| explain(job, &error))));
    Ok(())
}

/// The line break ends any line that a library has left open.
fn say(message: &Message) -> io::Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(b"\n")?;
    write_line(&mut output, message)
}

/// Follows the parent's changes of load, and stops the job when the parent has no more to say.
fn listen(cancel: CancelToken) -> LoadControl {
    let control = LoadControl::new();
    let shared = control.clone();
    thread::spawn(move || {
        let lines = io::stdin().lines().map_while(Result::ok);
        for load in lines.filter_map(|line| serde_json::from_str(&line).ok()) {
            shared.set(load);
            // This reaches a job of one segment too, which the control does not.
            if load == Load::Low {
                lower_priority(BEHIND_EVERYTHING);
            }
        }
        cancel.cancel();
        thread::sleep(STOP_PATIENCE);
        std::process::abort();
    });
    control
}

/// Acts on every thread, and only if the process leads its group, as one that a `Worker` started does.
#[cfg(unix)]
fn lower_priority(niceness: i32) {
    _ = rustix::process::setpriority_pgrp(Some(rustix::process::getpid()), niceness);
}

/// There the process is started below the window's priority.
#[cfg(not(unix))]
fn lower_priority(_: i32) {}

/// Runs a job unless an earlier worker has finished it, whose parent was killed before it could note that. The file that
/// workers take turns by holds the last one's result.
fn run_once(
    id: JobId,
    job: &Job,
    lock: &Path,
    control: &LoadControl,
    cancel: &CancelToken,
) -> Result<Finished> {
    let file = File::options().create(true).truncate(false).write(true).read(true).open(lock);
    let Ok(mut file) = file.and_then(|file| file.lock().map(|()| file)) else {
        return run(job, control, cancel);
    };
    if let Ok((last, finished)) =
        serde_json::from_reader::<_, (JobId, Finished)>(io::BufReader::new(&file))
        && last == id
    {
        return Ok(finished);
    }
    let finished = run(job, control, cancel)?;
    _ = file
        .set_len(0)
        .and_then(|()| file.rewind())
        .and_then(|()| write_line(&mut file, &(id, &finished)));
    Ok(finished)
}

fn run(job: &Job, control: &LoadControl, cancel: &CancelToken) -> Result<Finished> {
    let started = Instant::now();
    let mut last_told: Option<Instant> = None;
    let mut tell = |progress: JobProgress| {
        if last_told.is_none_or(|told| told.elapsed() >= PROGRESS_INTERVAL) {
            last_told = Some(Instant::now());
            _ = say(&Message::Progress(progress));
        }
    };
    let (output, warnings) = match job.kind {
        JobKind::Convert => {
            let options = job.flags.options()?;
            let settings = options.settings_for(Container::of(&job.output))?;
            let report = Conversion::new(&job.input, &job.output, settings)
                .protect(options.files())
                .overwrite(job.overwrite)
                .control_load_with(control)
                .cancel_with(cancel)
                .on_progress(|progress| tell(progress.into()))
                .run()?;
            return Ok(Finished::of_conversion(job.output.clone(), report));
        }
        JobKind::Recover => {
            let mut recovery = Recovery::new(&job.input, &job.output).overwrite(job.overwrite);
            if let Some(good_file) = job.flags.value("like") {
                recovery = recovery.like(good_file);
            }
            let report =
                recovery.cancel_with(cancel).on_progress(|progress| tell(progress.into())).run()?;
            (job.output.clone(), report.warnings)
        }
        JobKind::Fetch => {
            let fetch =
                Fetch::new(job.input.to_string_lossy()).to(&job.output).overwrite(job.overwrite);
            let report =
                fetch.cancel_with(cancel).on_progress(|progress| tell(progress.into())).run()?;
            (report.output, report.warnings)
        }
    };
    let size_of = |file: &Path| file.metadata().ok().map(|facts| facts.len());
    Ok(Finished {
        input_bytes: size_of(&job.input),
        output_bytes: size_of(&output).unwrap_or(0),
        seconds: started.elapsed().as_secs_f64(),
        output,
        warnings,
        ..Finished::default()
    })
}

fn sample(job: &Job, start: Duration, length: Duration, cancel: &CancelToken) -> Result<Sampled> {
    let settings = job.flags.options()?.settings_for(Container::of(&job.output))?;
    let most_bytes =
        if let Some(Rate::TargetSize(size)) = settings.rate { Some(size.0) } else { None };
    let preview = Preview::new(&job.input, &job.output, settings).at(start).length(length);
    let report = preview.cancel_with(cancel).run_sample()?;
    let video = (report.frames > 0).then(|| report.output.to_string());
    Ok(Sampled {
        bytes: report.estimate.bytes,
        seconds: report.estimate.seconds,
        most_bytes,
        video,
    })
}

fn explain(job: &Job, error: &anyhow::Error) -> Outcome {
    let ours = error.downcast_ref::<framestay::Error>();
    let kind = match ours.map_or(FailureKind::Settings, |ours| ours.kind().into()) {
        FailureKind::Input | FailureKind::Unavailable if job.kind == JobKind::Fetch => {
            FailureKind::Link
        }
        FailureKind::Input if !job.input.exists() => FailureKind::Missing,
        kind => kind,
    };
    // The folder has the output's name, and an extension of its own.
    let kept_for =
        ours.and_then(|ours| ours.kept_work()).map(|folder| StoredPath(folder.with_extension("")));
    Outcome::Failed { failure: Failure { kind, message: format!("{error:#}") }, kept_for }
}
