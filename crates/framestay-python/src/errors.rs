//! Our errors and answers as Python's.

use framestay::ErrorKind;
use framestay_options::with_keywords;
use pyo3::exceptions::{PyFileExistsError, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

pub fn raise(error: framestay::Error) -> PyErr {
    let kept = error.kept_work().map(|folder| {
        format!(
            "\nfinished segments are kept in {}; the same call goes on from there",
            folder.display()
        )
    });
    let message = with_keywords(&error.to_string()) + &kept.unwrap_or_default();
    match error.kind() {
        ErrorKind::Usage => PyValueError::new_err(message),
        ErrorKind::Input | ErrorKind::Output => PyOSError::new_err(message),
        ErrorKind::OutputExists => PyFileExistsError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}

/// The value of the argument that has this `name`.
pub fn parse<T: FromStr<Err: Display>>(name: &str, text: &str) -> PyResult<T> {
    text.parse().map_err(|error| PyValueError::new_err(format!("{name}: {error}")))
}

pub fn time(seconds: f64) -> PyResult<Duration> {
    match Duration::try_from_secs_f64(seconds) {
        Err(_) if seconds > 0.0 => Ok(Duration::MAX),
        time => time.map_err(|_| {
            PyValueError::new_err(format!("a time must be 0 or more seconds, not {seconds}"))
        }),
    }
}

/// The nearest float, so that 1.36 seconds are `1.36`. Adding whole seconds and their fraction would round twice.
pub fn seconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e9
}

/// The JSON that the program would write.
pub fn json(answer: &impl serde::Serialize) -> PyResult<String> {
    serde_json::to_string(answer).map_err(|error| PyRuntimeError::new_err(error.to_string()))
}
