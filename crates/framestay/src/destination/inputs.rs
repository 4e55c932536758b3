//! The files that a job reads, none of which it may replace.

use super::Readers;
use crate::{Model, Settings, SubtitleSource};
use framestay_av::Location;
use framestay_core::background::Background;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Clones are cheap.
#[derive(Clone, Default)]
pub struct Inputs {
    /// By their sizes, since only files of one size need opening to see whether they are one.
    files: Arc<HashMap<u64, Vec<PathBuf>>>,
    readers: Readers,
}

impl Inputs {
    /// The inputs of a job on `input`, with the files that its settings name.
    pub fn of_job(input: impl Into<Location>, settings: &Settings) -> Self {
        let mut inputs = Self::default();
        inputs.add_content(input.into().as_set(settings));
        inputs.with_settings(settings)
    }

    pub fn with_settings(mut self, settings: &Settings) -> Self {
        if let Some(SubtitleSource::File(path)) = &settings.burn_subtitles {
            self.add_content(path);
        }
        for path in &settings.subtitle_files {
            self.add_content(path);
        }
        if let Some(Background::File(path)) = &settings.background {
            self.add_content(path);
        }
        let models = settings.models.iter().chain(&settings.mask).filter_map(Model::path);
        for path in models.chain(&settings.interpolation_model).chain(&settings.watermark) {
            self.add_tool(path);
        }
        self
    }

    pub fn with_tools(mut self, paths: &[PathBuf]) -> Self {
        for path in paths {
            self.add_tool(path);
        }
        self
    }

    /// Adds a file whose content goes into the output, and the files that it names if it is a playlist.
    pub fn add_content(&mut self, location: impl Into<Location>) {
        let location = location.into();
        // A playlist that is refused fails its job when it is opened.
        let members = location.members().unwrap_or_default();
        let own = location.is_named().then(|| location.name());
        for file in members.iter().map(PathBuf::as_path).chain(own) {
            self.readers = self.readers.and(Readers::of(file));
            self.add_tool(file);
        }
    }

    /// Adds a file that is read, but has no say in who may read the output.
    fn add_tool(&mut self, path: &Path) {
        if let Ok(metadata) = path.metadata() {
            Arc::make_mut(&mut self.files).entry(metadata.len()).or_default().push(path.to_owned());
        }
    }

    /// Whether `path` is one of them, under any name and through any link.
    pub fn contains(&self, path: &Path) -> bool {
        let Ok(metadata) = path.metadata() else { return false };
        let alike = self.files.get(&metadata.len()).into_iter().flatten();
        // Opening a pipe would wait for its writer.
        let mut alike = alike.filter(|file| metadata.is_file() && file.is_file());
        alike.any(|file| same_file::is_same_file(file, path).unwrap_or(false))
    }

    /// Who may read all of their content.
    pub fn readers(&self) -> Readers {
        self.readers
    }
}

impl<P: AsRef<Path> + ?Sized> From<&P> for Inputs {
    fn from(path: &P) -> Self {
        Self::from_iter([path])
    }
}

impl From<&Inputs> for Inputs {
    fn from(inputs: &Self) -> Self {
        inputs.clone()
    }
}

impl<P: AsRef<Path>> FromIterator<P> for Inputs {
    fn from_iter<Paths: IntoIterator<Item = P>>(paths: Paths) -> Self {
        let mut inputs = Self::default();
        for path in paths {
            inputs.add_content(path.as_ref());
        }
        inputs
    }
}
