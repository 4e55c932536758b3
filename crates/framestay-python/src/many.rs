//! The jobs that take several files: a batch, and a join.

use crate::jobs::{Listener, run_job};
use crate::options::{Keyword, luts, settings};
use framestay::{Batch, Join};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::path::PathBuf;

/// What the keywords of `batch` say beside a conversion's options.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct BatchOptions {
    container: Option<String>,
    suffix: String,
    exclude: Vec<String>,
    flat: bool,
    dry_run: bool,
    overwrite: bool,
    skip_existing: bool,
    restart: bool,
}

#[pyfunction]
pub fn batch(
    py: Python,
    inputs: Vec<PathBuf>,
    folder: PathBuf,
    own: BatchOptions,
    options: Vec<Keyword>,
    listener: Listener,
) -> PyResult<String> {
    let luts = luts(&options);
    let mut job = Batch::new(inputs, folder, settings(options)?)
        .suffix(own.suffix)
        .exclude(own.exclude)
        .flat(own.flat)
        .dry_run(own.dry_run)
        .overwrite(own.overwrite)
        .skip_existing(own.skip_existing)
        .restart(own.restart)
        .protect(luts);
    if let Some(name) = own.container {
        job = job.container(
            name.parse().map_err(|error| PyValueError::new_err(format!("container: {error}")))?,
        );
    }
    run_job(py, listener, |cancel, teller| {
        job.cancel_with(cancel)
            .on_progress(|progress| {
                teller.count(
                    progress.finished as u64,
                    Some(progress.finished as f64 / progress.files as f64),
                )
            })
            .on_warning(|input, warning| teller.warning(&format!("{}: {warning}", input.display())))
            .run()
    })
}

#[pyfunction]
pub fn join_clips(
    py: Python,
    inputs: Vec<PathBuf>,
    output: PathBuf,
    overwrite: bool,
    restart: bool,
    options: Vec<Keyword>,
    listener: Listener,
) -> PyResult<String> {
    let luts = luts(&options);
    let job = Join::new(inputs, output, settings(options)?)
        .overwrite(overwrite)
        .restart(restart)
        .protect(luts);
    run_job(py, listener, |cancel, teller| {
        let job = job.cancel_with(cancel).on_progress(|progress| teller.progress(progress));
        job.on_warning(|warning| teller.warning(warning)).run()
    })
}
