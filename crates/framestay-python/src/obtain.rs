//! The jobs that get a video which cannot be opened yet: a recovery, and a download.

use crate::jobs::{Listener, run_job};
use framestay::{Fetch, Recovery};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::path::PathBuf;
use std::time::Duration;

#[pyfunction]
pub fn recover(
    py: Python,
    input: PathBuf,
    output: PathBuf,
    like: Option<PathBuf>,
    input_fps: Option<String>,
    overwrite: bool,
    listener: Listener,
) -> PyResult<String> {
    let mut job = Recovery::new(input, output).overwrite(overwrite);
    if let Some(good_file) = like {
        job = job.like(good_file);
    }
    if let Some(rate) = input_fps {
        job = job.input_fps(
            rate.parse().map_err(|error| PyValueError::new_err(format!("input_fps: {error}")))?,
        );
    }
    run_job(py, listener, |cancel, teller| {
        let report = job.cancel_with(cancel).run()?;
        teller.warnings(&report.warnings);
        Ok(report)
    })
}

#[pyfunction]
pub fn fetch(
    py: Python,
    link: String,
    output: PathBuf,
    timeout: f64,
    overwrite: bool,
    listener: Listener,
) -> PyResult<String> {
    let patience = Duration::try_from_secs_f64(timeout)
        .map_err(|error| PyValueError::new_err(format!("timeout: {error}")))?;
    let job = Fetch::new(link).to(output).timeout(patience).overwrite(overwrite);
    run_job(py, listener, |cancel, teller| {
        let report = job
            .cancel_with(cancel)
            .on_progress(|progress| teller.count(progress.bytes, progress.share))
            .run()?;
        teller.warnings(&report.warnings);
        Ok(report)
    })
}
