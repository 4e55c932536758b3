//! Reading the files of an animation, none of which may be its output.

use crate::destination::Destination;
use crate::pipeline::Tally;
use crate::{CancelToken, Error, Result};
use framestay_motion::Gltf;
use std::fs;
use std::io;
use std::path::Path;

pub struct Sources<'a> {
    pub output: &'a Path,
    pub cancel: &'a CancelToken,
    pub tally: &'a Tally,
}

impl Sources<'_> {
    pub fn read(&self, path: &Path) -> Result<Vec<u8>> {
        self.cancel.check()?;
        Destination::check(path, self.output, true)?;
        fs::read(path).map_err(|error| Error::input(path, error))
    }

    pub fn parse<T>(
        &self,
        path: &Path,
        parse: impl FnOnce(&[u8]) -> framestay_motion::Result<T>,
    ) -> Result<T> {
        parse(&self.read(path)?).map_err(|error| Error::input(path, error))
    }

    pub fn gltf(&self, path: &Path) -> Result<Gltf> {
        let mut beside = |name: &str| {
            let part = path.with_file_name(name);
            // A model must not make us read a device or wait for a pipe.
            if !fs::metadata(&part)?.is_file() {
                return Err(io::Error::other("it is not an ordinary file"));
            }
            self.read(&part).map_err(io::Error::other)
        };
        self.parse(path, |bytes| Gltf::read(bytes, &mut beside))
    }

    /// Each warning is given once.
    pub fn warn(&self, warning: String) {
        self.tally.warn(&warning, &warning);
    }
}
