//! One piece of work, as the program's command for it.

use crate::{Flags, shell};
use framestay::{Codec, Container, Settings};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::path::PathBuf;

/// The command that a job stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JobKind {
    /// `framestay convert`.
    Convert,
    /// `framestay recover`.
    Recover,
    /// `framestay fetch`.
    Fetch,
}

/// One command of the program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// The command that the job runs.
    pub kind: JobKind,
    /// The file to read, from the root, or the link to fetch.
    #[serde(with = "any_name")]
    pub input: PathBuf,
    /// The file to write, from the root, or the folder of a download.
    #[serde(with = "any_name")]
    pub output: PathBuf,
    /// The options that the command is given.
    pub flags: Flags,
    /// Whether an output that exists is replaced.
    pub overwrite: bool,
}

impl Job {
    /// What a list calls it: its input's name, or its link.
    pub fn name(&self) -> String {
        let name = match self.kind {
            JobKind::Fetch => self.input.as_os_str(),
            _ => self.input.file_name().unwrap_or_default(),
        };
        name.to_string_lossy().into_owned()
    }

    /// Whether the conversion makes new pictures with these `settings`, rather than copy them or keep only audio.
    pub fn encodes_video(&self, settings: &Settings) -> bool {
        settings.codec != Some(Codec::Copy)
            && !Container::of(&self.output).is_some_and(Container::is_audio_only)
    }

    /// The command that does the same, for PowerShell on Windows and else for a POSIX shell.
    pub fn command(&self) -> String {
        let verb = match self.kind {
            JobKind::Convert => "convert",
            JobKind::Recover => "recover",
            JobKind::Fetch => "fetch",
        };
        let mut words: Vec<OsString> = vec![
            "framestay".into(),
            verb.into(),
            self.input.clone().into(),
            self.output.clone().into(),
        ];
        words.extend(self.flags.words().map(OsString::from));
        words.extend(self.overwrite.then(|| "--overwrite".into()));
        words.iter().map(|word| shell::quote(word)).collect::<Vec<_>>().join(" ")
    }
}

/// A path as JSON: text where it is Unicode, and else the system's own units.
pub(crate) mod any_name {
    use super::*;
    use serde::{Deserializer, Serializer};
    use std::path::Path;

    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Stored {
        Text(String),
        Units(OsString),
    }

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        match path.to_str() {
            Some(text) => text.serialize(serializer),
            None => path.as_os_str().serialize(serializer),
        }
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        Ok(match Stored::deserialize(deserializer)? {
            Stored::Text(text) => text.into(),
            Stored::Units(units) => units.into(),
        })
    }
}

/// A path that is stored by itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredPath(#[serde(with = "any_name")] pub PathBuf);
