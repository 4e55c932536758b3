//! Keyword arguments, which are the program's options under Python's names.

use clap::{Args, Command, FromArgMatches};
use framestay::Settings;
use framestay_options::{Defaults, Options};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use std::ffi::OsString;

/// A keyword with one of its values. A switch has none.
pub type Keyword = (String, Option<OsString>);

/// The user's settings file has no say, since a script should do the same for whoever runs it.
pub fn settings(keywords: Vec<Keyword>) -> PyResult<Settings> {
    let mut command = Options::augment_args(
        Command::new("framestay").no_binary_name(true).disable_help_flag(true),
    );
    command.build();
    let flag = |(keyword, value): Keyword| {
        let name = keyword.replace('_', "-");
        let known = command.get_arguments().find(|known| known.get_long() == Some(&name));
        let known = known.ok_or_else(|| {
            PyTypeError::new_err(format!("unexpected keyword argument '{keyword}'"))
        })?;
        let mut flag = OsString::from(format!("--{name}"));
        match (known.get_action().takes_values(), value) {
            // Joined to its flag, no value can pass for another flag.
            (true, Some(value)) => flag.extend(["=".into(), value]),
            (false, None) => {}
            (true, None) => {
                return Err(PyTypeError::new_err(format!("{keyword} needs a value, not True")));
            }
            (false, Some(_)) => {
                return Err(PyTypeError::new_err(format!("{keyword} must be True or False")));
            }
        }
        Ok(flag)
    };
    let flags: Vec<_> = keywords.into_iter().map(flag).collect::<PyResult<_>>()?;

    let options =
        command.try_get_matches_from(flags).and_then(|matches| Options::from_arg_matches(&matches));
    let options = options.map_err(|error| {
        let text = error.to_string();
        let complaint = text.split("\n\n").next().unwrap_or_default();
        PyValueError::new_err(complaint.trim_start_matches("error: ").trim_end().to_owned())
    })?;
    options.settings(Defaults::default()).map_err(|error| {
        match error.downcast_ref::<std::io::Error>() {
            Some(cause) => std::io::Error::new(cause.kind(), format!("{error:#}")).into(),
            _ => PyValueError::new_err(format!("{error:#}")),
        }
    })
}
