//! Waiting for long work without the GIL, so that other threads run, and with an ear for Ctrl-C.

use crate::errors::raise;
use framestay::{CancelToken, Progress};
use pyo3::prelude::*;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

/// How soon a signal's handler runs.
pub const SIGNAL_CHECK: Duration = Duration::from_millis(50);

/// What work has to tell its caller.
pub enum News {
    Progress(Progress),
    /// The files or the bytes that are done, and their share of all.
    Count(u64, Option<f64>),
    Warning(String),
}

/// Runs `work` on another thread, and `hear` on this one. An exception from that, or from a signal's handler, cancels
/// the work and is raised once that has stopped.
pub fn attend<T: Send>(
    py: Python,
    work: impl FnOnce(&CancelToken, Sender<News>) -> framestay::Result<T> + Send,
    hear: impl Fn(Python, News) -> PyResult<()> + Send,
) -> PyResult<T> {
    py.detach(move || {
        let cancel = CancelToken::new();
        let (sender, news) = mpsc::channel();
        thread::scope(|threads| {
            let worker = threads.spawn(|| work(&cancel, sender));
            let mut exception = None;
            while exception.is_none() {
                let item = match news.recv_timeout(SIGNAL_CHECK) {
                    Err(RecvTimeoutError::Disconnected) => break,
                    item => item.ok(),
                };
                let listen = |py: Python| {
                    py.check_signals().and_then(|()| item.map_or(Ok(()), |item| hear(py, item)))
                };
                exception = Python::attach(listen).err().inspect(|_| cancel.cancel());
            }
            let outcome = worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            exception.map_or_else(|| outcome.map_err(raise), Err)
        })
    })
}

/// Waits for work that sends no news.
pub fn wait<T: Send>(
    py: Python,
    work: impl FnOnce(&CancelToken) -> framestay::Result<T> + Send,
) -> PyResult<T> {
    attend(py, |cancel, _open| work(cancel), |_, _| Ok(()))
}
