//! The commands that run a job: `convert`, `join`, `recover`, `fetch`, `preview`, `stills` and `animate`.

use crate::arguments::{Animate, Convert, Fetch, Job, Join, Preview, Recover, Stills};
use crate::progress::Bar;
use crate::{print, report_file, signals};
use anyhow::{Result, anyhow, bail};
use framestay::{Batch, CancelToken, Container, ErrorKind, FileStatus, LoadControl};
use framestay_options::{Options, WrongUsage};
use std::io::{self, IsTerminal};
use std::path::Path;

pub fn convert(convert: &Convert, quiet: bool) -> Result<()> {
    if let Some(path) = &convert.report {
        report_file::check(path, &convert.job, Some(convert))?;
    }

    let cancel = signals::listen()?;
    let control = LoadControl::new();
    let outcome = match convert.batch()? {
        Some(batch) => {
            let bar = Bar::new(quiet).with_load_keys(&control, &cancel);
            convert_many(batch.cancel_with(&cancel).control_load_with(&control), convert, bar)
        }
        None => convert_one(convert, quiet, &control, &cancel),
    };
    outcome.map_err(|error| with_preset(error, &convert.job.options))
}

/// A conflict may name a flag that the user has given only through a preset.
fn with_preset(error: anyhow::Error, options: &Options) -> anyhow::Error {
    let is_usage = error
        .downcast_ref::<framestay::Error>()
        .is_some_and(|ours| ours.kind() == ErrorKind::Usage);
    match options.explain_preset() {
        Some(preset) if is_usage => anyhow!(WrongUsage(format!("{error} ({preset})"))),
        _ => error,
    }
}

fn convert_one(
    convert: &Convert,
    quiet: bool,
    control: &LoadControl,
    cancel: &CancelToken,
) -> Result<()> {
    if convert.job.input.is_dir() {
        let name = convert.job.input.display();
        bail!("cannot read {name}: it is a folder, whose outputs need one too (--out-dir)");
    }

    let job = convert.conversion()?;
    if convert.dry_run {
        Bar::new(quiet).finish(&print::dry_run(&job.plan()?));
        return Ok(());
    }
    if convert.job.output.as_deref() == Some(Path::new("-")) && io::stdout().is_terminal() {
        bail!(WrongUsage("standard output is a terminal; send it into a pipe or a file".into()));
    }

    let bar = Bar::new(quiet);
    let bar =
        if convert.job.input == Path::new("-") { bar } else { bar.with_load_keys(control, cancel) };
    let job = job.cancel_with(cancel).control_load_with(control);
    let report = job
        .on_progress(|progress| bar.update(progress))
        .on_warning(|warning| bar.warn(warning))
        .run()
        .map_err(|error| explain_two_clips(error, &convert.job))?;

    bar.finish(&print::report(&report, convert.job.output.as_deref()));
    convert
        .report
        .as_deref()
        .map_or(Ok(()), |path| report_file::write(path, &report, convert.paths()))
}

/// A pattern like `*.MP4` that matches two clips makes the second the output. Advice to overwrite it would cost footage.
fn explain_two_clips(error: framestay::Error, job: &Job) -> anyhow::Error {
    let Some(output) = job.output.as_deref() else { return error.into() };
    let extension = |path: &Path| path.extension().map(|extension| extension.to_ascii_lowercase());
    let is_about_the_name = error.kind() == ErrorKind::OutputExists
        || (error.kind() == ErrorKind::Usage && Container::of(output).is_none());
    let is_like_the_input = extension(output) == extension(&job.input) && output.is_file();
    if !is_about_the_name || !is_like_the_input || framestay::probe(output).is_err() {
        return error.into();
    }
    anyhow!(
        "{} exists, and is a video too. To convert both files, give a folder for their outputs (--out-dir DIR). \
        If it is meant as the output, remove it or choose another name",
        print::name(output)
    )
}

fn convert_many(batch: Batch, convert: &Convert, bar: Bar) -> Result<()> {
    let report = batch
        .on_progress(|progress| bar.update_batch(progress))
        .on_warning(|input, warning| bar.warn(&format!("{}: {warning}", input.display())))
        .on_file(|file| match file.status {
            FileStatus::Failed { .. } => bar.insist(&print::batch_file(file)),
            _ => bar.say(&print::batch_file(file)),
        })
        .run()?;

    bar.finish(&print::batch(&report));
    if let Some(path) = &convert.report {
        report_file::write(path, &report, report.files.iter().map(|file| &file.input))?;
    }
    if report.failed > 0 {
        bail!("{} of {} files could not be converted", report.failed, report.files.len());
    }
    Ok(())
}

pub fn join(join: &Join, quiet: bool) -> Result<()> {
    if let Some(path) = &join.report {
        report_file::check_against(path, join.paths(), join.overwrite)?;
    }
    let cancel = signals::listen()?;
    let control = LoadControl::new();
    let bar = Bar::new(quiet).with_load_keys(&control, &cancel);
    let job = join.job()?.cancel_with(&cancel).control_load_with(&control);
    let report = job
        .on_progress(|progress| bar.update(progress))
        .on_warning(|warning| bar.warn(warning))
        .run()?;

    bar.finish(&print::report(&report, Some(&join.output)));
    join.report.as_deref().map_or(Ok(()), |path| report_file::write(path, &report, join.paths()))
}

pub fn recover(recover: &Recover, quiet: bool) -> Result<()> {
    let cancel = signals::listen()?;
    let bar = Bar::new(quiet);
    let report =
        recover.job().cancel_with(&cancel).on_progress(|progress| bar.update(progress)).run()?;
    for warning in &report.warnings {
        bar.warn(warning);
    }
    bar.finish(&print::recovery(&report, &recover.output));
    Ok(())
}

pub fn fetch(fetch: &Fetch, quiet: bool) -> Result<()> {
    let cancel = signals::listen()?;
    let bar = Bar::new(quiet);
    let report = fetch
        .job()
        .cancel_with(&cancel)
        .on_progress(|progress| bar.update_fetch(progress))
        .run()?;
    for warning in &report.warnings {
        bar.warn(warning);
    }
    bar.finish(&print::download(&report));
    Ok(())
}

pub fn preview(preview: &Preview, quiet: bool) -> Result<()> {
    if let Some(path) = &preview.report {
        report_file::check(path, &preview.job, None)?;
    }
    let cancel = signals::listen()?;
    let bar = Bar::new(quiet);
    let job = preview.job()?.cancel_with(&cancel);
    let report = job
        .on_progress(|progress| bar.update(progress))
        .on_warning(|warning| bar.warn(warning))
        .run()?;

    bar.finish(&print::preview(
        &report,
        preview.job.output.as_deref().unwrap_or(&preview.job.input),
    ));
    preview
        .report
        .as_deref()
        .map_or(Ok(()), |path| report_file::write(path, &report, preview.job.paths()))
}

pub fn stills(stills: &Stills, quiet: bool) -> Result<()> {
    let cancel = signals::listen()?;
    let bar = Bar::new(quiet);
    let report =
        stills.job()?.cancel_with(&cancel).on_progress(|progress| bar.update(progress)).run()?;
    for warning in &report.warnings {
        bar.warn(warning);
    }
    bar.finish(&print::stills(&report));
    Ok(())
}

pub fn animate(animate: &Animate, quiet: bool) -> Result<()> {
    if let Some(path) = &animate.report {
        report_file::check_against(path, animate.paths(), animate.overwrite)?;
    }
    let cancel = signals::listen()?;
    let bar = Bar::new(quiet);
    let job = animate.job()?.cancel_with(&cancel);
    let report = job
        .on_progress(|progress| bar.update(progress))
        .on_warning(|warning| bar.warn(warning))
        .run()?;

    bar.finish(&print::animation(&report, &animate.output));
    animate
        .report
        .as_deref()
        .map_or(Ok(()), |path| report_file::write(path, &report, animate.paths()))
}
