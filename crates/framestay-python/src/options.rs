//! Keyword arguments, which are the program's options under Python's names.

use framestay::Settings;
pub use framestay_options::Keyword;
use framestay_options::{Defaults, KeywordError, Options, parse_keywords, with_keywords};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use std::path::PathBuf;

/// The files that LUTs are read from, which no output may replace.
pub fn luts(keywords: &[Keyword]) -> Vec<PathBuf> {
    let luts = keywords.iter().filter(|(name, _)| name == "lut");
    luts.filter_map(|(_, path)| path.clone().map(PathBuf::from)).collect()
}

/// The user's settings file has no say but in a preset that is named, since a script should do the same for whoever
/// runs it.
pub fn settings(keywords: Vec<Keyword>) -> PyResult<Settings> {
    let options: Options = parse_keywords(keywords).map_err(|error| match error {
        KeywordError::Unknown(name) => {
            PyTypeError::new_err(format!("unexpected keyword argument '{name}'"))
        }
        KeywordError::Kind(message) => PyTypeError::new_err(message),
        KeywordError::Value(message) => PyValueError::new_err(with_keywords(&message)),
    })?;
    options.settings(Defaults::default()).map_err(|error| {
        match error.downcast_ref::<std::io::Error>() {
            Some(cause) => std::io::Error::new(cause.kind(), format!("{error:#}")).into(),
            _ => PyValueError::new_err(with_keywords(&format!("{error:#}"))),
        }
    })
}
