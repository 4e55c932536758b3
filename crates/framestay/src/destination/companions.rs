//! The further files of an output that has many: the segments of HLS and DASH, and the later pictures of a sequence.

use super::{Destination, Inputs, Readers, file_system, folder_of};
use crate::{Container, Error, ErrorKind, Result};
use framestay_core::manifest::TrackPlaylist;
use framestay_core::numbered::NumberedName;
use framestay_engine::runtime::{Warning, name_of};
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

pub enum Companions {
    /// The media segments of HLS or DASH, in this folder beside the output.
    MediaSegments(PathBuf),
    Pictures(NumberedName),
}

/// The name of a sequence's first picture, which `output` gives either as it is or as a pattern.
pub fn first_picture(output: &Path) -> Result<PathBuf> {
    NumberedName::of(output).map(|names| names.first()).ok_or_else(|| {
        let remedy =
            "name the first picture, as in shot_0001.png; `framestay stills` takes single pictures";
        let message = format!(
            "{} has no number to count an image sequence on from; {remedy}",
            name_of(output)
        );
        Error::new(ErrorKind::Usage, message)
    })
}

/// What the user should know of a `picture` that remains of an earlier sequence.
pub fn stale_picture(picture: &Path) -> Warning {
    let name = name_of(picture);
    Warning::Advice(format!("{name} and any pictures after it are of an earlier, longer sequence"))
}

/// The files in a folder, if there is one.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

impl Companions {
    /// `None` for an `output` that is one file.
    pub fn of(output: &Path) -> Option<Self> {
        let suffix = match Container::of(output)? {
            Container::Hls => "-hls",
            Container::Dash => "-dash",
            container if container.is_sequence() => {
                return NumberedName::of(output).map(Self::Pictures);
            }
            _ => return None,
        };
        let mut name = output.file_stem()?.to_owned();
        name.push(suffix);
        Some(Self::MediaSegments(output.with_file_name(name)))
    }

    /// The files that are there already under such names as theirs.
    pub fn existing(&self) -> Vec<PathBuf> {
        match self {
            Self::MediaSegments(folder) => {
                let is_segment = |file: &PathBuf| {
                    file.file_name()
                        .and_then(|name| name.to_str())
                        .is_some_and(TrackPlaylist::could_have)
                };
                files_in(folder).into_iter().filter(is_segment).collect()
            }
            Self::Pictures(names) => {
                let later = names.existing().unwrap_or_default().into_iter();
                later
                    .filter(|&number| number > names.number.into())
                    .map(|number| names.with(number))
                    .collect()
            }
        }
    }

    /// Fails if they may not be written.
    pub fn check(&self, inputs: &Inputs, overwrite: bool) -> Result<()> {
        if let Self::MediaSegments(folder) = self
            && folder.metadata().is_ok_and(|existing| !existing.is_dir())
        {
            return Err(Error::output(folder, "it exists and is not a folder"));
        }
        self.existing().iter().try_for_each(|file| Destination::check(inputs, file, overwrite))
    }

    /// Moves the `finished` files to their places. It removes the segments of an earlier output that remain, and returns
    /// the first picture that remains of an earlier sequence.
    pub fn commit(
        &self,
        finished: &[PathBuf],
        overwrite: bool,
        readers: Readers,
    ) -> Result<Option<PathBuf>> {
        let folder = match self {
            Self::MediaSegments(folder) => folder.clone(),
            Self::Pictures(names) => folder_of(&names.first()).to_owned(),
        };
        if !folder.is_dir() {
            readers.create_folder(&folder).map_err(|error| Error::output(&folder, error))?;
        }
        let mut earlier = self.existing();
        let mut names = HashSet::new();
        for file in finished {
            let name = file.file_name().unwrap_or_default();
            super::commit(file, &folder.join(name), overwrite, readers)?;
            names.insert(name);
        }
        file_system::sync_folder(&folder);

        earlier.retain(|file| !names.contains(file.file_name().unwrap_or_default()));
        if let Self::Pictures(_) = self {
            return Ok(earlier.into_iter().next());
        }
        for file in earlier {
            fs::remove_file(&file).map_err(|error| Error::output(&file, error))?;
        }
        Ok(None)
    }
}
