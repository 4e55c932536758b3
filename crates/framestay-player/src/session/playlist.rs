//! The files that are played one after the other.

use super::Programme;
use crate::Options;
use framestay::{Error, Result, find_files};
use std::path::{Path, PathBuf};

pub struct Playlist {
    /// There is at least one.
    pub files: Vec<PathBuf>,
    /// The place of the one that is playing.
    pub place: usize,
    /// The places of those that have failed while they played.
    failed: Vec<usize>,
}

impl Playlist {
    /// The list of these files, and of those in these folders.
    pub fn of(paths: &[PathBuf]) -> Result<Self> {
        Ok(Self { files: find_files(paths, true)?, place: 0, failed: Vec::new() })
    }

    /// Opens the nearest file that can be played after the current one, or before it unless `is_forward`. A list that
    /// loops goes round, as far as the current file itself. It also says why those on the way cannot be played.
    pub fn open_next(
        &mut self,
        is_forward: bool,
        options: &Options,
    ) -> (Option<Programme>, Vec<Error>) {
        let count = self.files.len();
        let until_end = if is_forward { count - 1 - self.place } else { self.place };
        let step = if is_forward { 1 } else { count - 1 };
        let distances = 1..=if options.loops { count } else { until_end };
        let places = distances.map(|distance| (self.place + distance * step) % count);
        let places = places.filter(|place| !self.failed.contains(place)).collect();
        // A loop of files with nothing to play would open one after the other without rest.
        self.open_one_of(places, |path| {
            let programme = Programme::with_options(path, options)?;
            if programme.main.range.is_empty() {
                return Err(Error::no_frame_in_range(path));
            }
            Ok(programme)
        })
    }

    /// Passes over the current file from now on, since it has failed while it played.
    pub fn give_up_current(&mut self) {
        self.failed.push(self.place);
    }

    fn open_one_of(
        &mut self,
        places: Vec<usize>,
        open: impl Fn(&Path) -> Result<Programme>,
    ) -> (Option<Programme>, Vec<Error>) {
        let mut passed = Vec::new();
        for place in places {
            match open(&self.files[place]) {
                Ok(programme) => {
                    self.place = place;
                    return (Some(programme), passed);
                }
                Err(error) => passed.push(error),
            }
        }
        (None, passed)
    }
}

/// What a playback begins with.
pub struct Opening {
    pub playlist: Playlist,
    pub programme: Programme,
    /// Why each file before that one cannot be played.
    pub passed: Vec<Error>,
}

impl Opening {
    pub fn of(options: &Options) -> Result<Self> {
        let mut playlist = Playlist::of(&options.paths)?;
        let (opened, mut passed) = playlist
            .open_one_of((0..playlist.files.len()).collect(), |path| {
                Programme::with_options(path, options)
            });
        let programme = opened.ok_or_else(|| passed.swap_remove(0))?;
        Ok(Self { playlist, programme, passed })
    }
}
