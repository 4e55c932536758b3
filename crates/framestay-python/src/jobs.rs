//! Converting a file, whole or in the steps of a split job, and describing a file or the machine.

use crate::errors::{json, raise, seconds};
use crate::options::{Keyword, luts, settings};
use crate::waiting::{News, attend};
use framestay::{CancelToken, Conversion, Progress};
use pyo3::exceptions::PyFileExistsError;
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::mpsc::Sender;

/// Has the methods `progress`, `count` and `warning`.
pub type Listener = Py<PyAny>;

/// Runs a job whose news goes to the `listener`, and returns its report as JSON.
pub fn run_job<T: serde::Serialize + Send>(
    py: Python,
    listener: Listener,
    work: impl FnOnce(&CancelToken, &Teller) -> framestay::Result<T> + Send,
) -> PyResult<String> {
    let hear = move |py: Python, news| {
        let heard = match news {
            News::Warning(warning) => listener.call_method1(py, "warning", (warning,)),
            News::Progress(Progress { frames, position, length, elapsed, .. }) => {
                let length = length.map(seconds);
                listener.call_method1(
                    py,
                    "progress",
                    (frames, seconds(position), length, seconds(elapsed)),
                )
            }
            News::Count(done, share) => listener.call_method1(py, "count", (done, share)),
        };
        heard.map(drop)
    };
    json(&attend(py, |cancel, news| work(cancel, &Teller(news)), hear)?)
}

/// Passes a job's news on to the thread that called it.
pub struct Teller(Sender<News>);

impl Teller {
    pub fn progress(&self, progress: &Progress) {
        _ = self.0.send(News::Progress(*progress));
    }

    pub fn warning(&self, warning: &str) {
        _ = self.0.send(News::Warning(warning.to_owned()));
    }

    pub fn warnings(&self, warnings: &[String]) {
        for warning in warnings {
            self.warning(warning);
        }
    }

    pub fn count(&self, done: u64, share: Option<f64>) {
        _ = self.0.send(News::Count(done, share));
    }
}

/// Returns what `step` does, as JSON.
fn run<T: serde::Serialize + Send>(
    py: Python,
    job: Conversion,
    listener: Listener,
    step: impl FnOnce(Conversion) -> framestay::Result<T> + Send,
) -> PyResult<String> {
    run_job(py, listener, |cancel, teller| {
        let job = job.cancel_with(cancel).on_progress(|progress| teller.progress(progress));
        step(job.on_warning(|warning| teller.warning(warning)))
    })
}

/// The input and the output, whether to overwrite and whether to restart, and the options.
#[derive(FromPyObject)]
pub struct Job(PathBuf, PathBuf, bool, bool, Vec<Keyword>);

impl Job {
    fn conversion<'a>(self) -> PyResult<Conversion<'a>> {
        let Self(input, output, overwrite, restart, options) = self;
        let luts = luts(&options);
        let job = Conversion::new(input, output, settings(options)?);
        Ok(job.protect(luts).overwrite(overwrite).restart(restart))
    }
}

#[pyfunction]
pub fn convert(py: Python, job: Job, listener: Listener) -> PyResult<String> {
    run(py, job.conversion()?, listener, |job| job.run())
}

#[pyfunction]
pub fn split(py: Python, job: Job, listener: Listener) -> PyResult<String> {
    run(py, job.conversion()?, listener, |job| job.split())
}

#[pyfunction]
pub fn run_segment(
    py: Python,
    output: PathBuf,
    segment: usize,
    listener: Listener,
) -> PyResult<Option<String>> {
    let job = Conversion::from_split(output).map_err(raise);
    unless_joined(py, job.and_then(|job| run(py, job, listener, |job| job.run_segment(segment))))
}

#[pyfunction]
pub fn join(py: Python, output: PathBuf, listener: Listener) -> PyResult<Option<String>> {
    let job = unless_joined(py, Conversion::from_split(output).map_err(raise))?;
    job.map(|job| run(py, job, listener, |job| job.join())).transpose()
}

/// A scheduler may run a step again when all is over, and that is no failure.
fn unless_joined<T>(py: Python, outcome: PyResult<T>) -> PyResult<Option<T>> {
    match outcome {
        Err(error) if error.is_instance_of::<PyFileExistsError>(py) => Ok(None),
        outcome => outcome.map(Some),
    }
}

#[pyfunction]
pub fn probe(py: Python, path: PathBuf) -> PyResult<String> {
    json(&py.detach(|| framestay::probe(path)).map_err(raise)?)
}

#[pyfunction]
pub fn devices(py: Python) -> PyResult<String> {
    json(&py.detach(framestay::devices))
}

#[pyfunction]
pub fn plugins(py: Python) -> PyResult<String> {
    json(&py.detach(framestay::plugins))
}
