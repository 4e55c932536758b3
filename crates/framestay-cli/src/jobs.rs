//! The commands that run a job: `convert` and `stills`.

use crate::arguments::{Convert, Stills};
use crate::progress::Bar;
use crate::{print, report_file, signals};
use anyhow::Result;

pub fn convert(convert: &Convert, quiet: bool) -> Result<()> {
    let job = &convert.job;
    if let Some(path) = &convert.report {
        report_file::check(path, job)?;
    }

    let (cancel, bar) = (signals::listen()?, Bar::new(quiet));
    let conversion =
        job.conversion()?.cancel_with(&cancel).on_progress(|progress| bar.update(progress));
    let outcome = conversion.on_warning(|warning| bar.warn(warning)).run();
    bar.clear();

    let report = outcome?;
    if !quiet {
        print::to_stderr(&print::report(&report, job.output.as_deref()));
    }
    convert.report.as_deref().map_or(Ok(()), |path| report_file::write(path, &report))
}

pub fn stills(stills: &Stills, quiet: bool) -> Result<()> {
    let (cancel, bar) = (signals::listen()?, Bar::new(quiet));
    let outcome =
        stills.job()?.cancel_with(&cancel).on_progress(|progress| bar.update(progress)).run();
    bar.clear();

    let report = outcome?;
    report.warnings.iter().for_each(|warning| bar.warn(warning));
    if !quiet {
        print::to_stderr(&print::stills(&report));
    }
    Ok(())
}
