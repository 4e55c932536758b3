//! `framestay._native`, the compiled part of the Python package. What users call is in `python/framestay`.

mod errors;
mod jobs;
mod loader;
mod many;
mod obtain;
mod options;
mod reader;
mod reading;
mod tensor;
mod waiting;
mod writer;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use pyo3::prelude::*;
    use std::ffi::OsString;

    #[pymodule_export]
    use super::jobs::{convert, devices, join, plugins, probe, run_segment, split};
    #[pymodule_export]
    use super::loader::{Epoch, Loader};
    #[pymodule_export]
    use super::many::{batch, join_clips};
    #[pymodule_export]
    use super::obtain::{fetch, recover};
    #[pymodule_export]
    use super::reader::{Batches, Reader};
    #[pymodule_export]
    use super::tensor::Tensor;
    #[pymodule_export]
    use super::writer::Writer;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `framestay` program, and ends the process.
    #[pyfunction]
    fn main(python: Python, launcher: Vec<OsString>, arguments: Vec<OsString>) {
        python.detach(|| framestay_cli::main(&launcher, arguments))
    }

    /// A message of the program's, with keywords in place of its flags.
    #[pyfunction]
    fn reword(message: &str) -> String {
        framestay_options::with_keywords(message)
    }

    #[pymodule_init]
    fn init(_module: &Bound<PyModule>) -> PyResult<()> {
        framestay::quiet_libraries();
        Ok(())
    }
}
