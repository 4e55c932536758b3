//! What makes two runs the same job.

use super::checksum;
use crate::{Error, Result, Settings, SubtitleSource};
use framestay_av::Location;
use framestay_core::background::Background;
use framestay_core::settings_keys::video_keys;
use framestay_engine::filter::Models;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

/// The coarsest clock that a file's date may have been rounded to, which is FAT's. That of exFAT has 10 ms,
/// and that of SMB 100 ns.
const DATE_PRECISION: Duration = Duration::from_secs(2);

/// It has no path, so that input and output can be moved.
///
/// Reading all of an input would hold up the start, so samples stand for it. Each segment's record has a
/// checksum of the very bytes that it was made from.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Fingerprint {
    bytes: u64,
    modified: Option<Duration>,
    checksum: u32,
    /// The sizes and dates of a playlist's members. Journals of the first release lack them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    members: Vec<(u64, Option<Duration>)>,
}

impl Fingerprint {
    fn of(input: &Location) -> io::Result<Self> {
        let path = input.name();
        let (bytes, checksum) = checksum::of_samples(path)?;
        let members = input.members().map_err(io::Error::other)?;
        let members = members.iter().map(|member| size_and_date(member));
        let members = members.collect::<io::Result<_>>()?;
        Ok(Self { bytes, modified: size_and_date(path)?.1, checksum, members })
    }

    fn matches(&self, earlier: &Self) -> bool {
        let is_same_date = |one: Option<Duration>, other: Option<Duration>| {
            one.zip(other).is_none_or(|(one, other)| one.abs_diff(other) <= DATE_PRECISION)
        };
        let mut members = self.members.iter().zip(&earlier.members);
        (self.bytes, self.checksum) == (earlier.bytes, earlier.checksum)
            && is_same_date(self.modified, earlier.modified)
            && members.all(|(now, then)| now.0 == then.0 && is_same_date(now.1, then.1))
    }
}

fn size_and_date(path: &Path) -> io::Result<(u64, Option<Duration>)> {
    let metadata = path.metadata()?;
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    Ok((metadata.len(), modified))
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    input: Fingerprint,
    settings: Keys,
}

/// The values of settings, by the names of their options.
pub type Keys = BTreeMap<String, String>;

/// The settings that bear on the video. Files count by their content.
pub fn keys_of_video(settings: &Settings, models: &Models) -> Result<Keys> {
    let mut keys = video_keys(settings);
    if let Some(source) = &settings.burn_subtitles {
        keys.insert("burn-subtitles".into(), subtitle_key(source)?);
        keys.extend(
            settings.subtitle_encoding.clone().map(|name| ("subtitle-encoding".into(), name)),
        );
    }
    if let Some(path) = &settings.watermark {
        keys.insert("watermark".into(), file_key(path)?);
    }
    if let Some(Background::File(path)) = &settings.background {
        keys.insert("background".into(), file_key(path)?);
    }
    keys.extend(models.keys().map(|(name, key)| (name.into(), key)));
    Ok(keys)
}

/// The name of a setting in which they differ.
pub fn first_difference<'a>(one: &'a Keys, other: &'a Keys) -> Option<&'a String> {
    one.keys().chain(other.keys()).find(|&name| one.get(name) != other.get(name))
}

/// What stands for a file's content among the keys.
pub fn file_key(path: &Path) -> Result<String> {
    let (bytes, sum) = checksum::of_samples(path).map_err(|error| Error::input(path, error))?;
    Ok(format!("file {bytes} {sum:08x}"))
}

fn subtitle_key(source: &SubtitleSource) -> Result<String> {
    Ok(match source {
        SubtitleSource::File(path) => file_key(path)?,
        SubtitleSource::Track(index) => format!("track {index}"),
        _ => "usual".into(),
    })
}

impl Identity {
    pub fn of(location: &Location, settings: &Settings, models: &Models) -> Result<Self> {
        let input =
            Fingerprint::of(location).map_err(|error| Error::input(location.name(), error))?;
        Ok(Self { input, settings: keys_of_video(settings, models)? })
    }

    /// How this job differs from an `earlier` one, if it does.
    pub fn difference(&self, earlier: &Self) -> Option<String> {
        if !self.input.matches(&earlier.input) {
            return Some("the input has changed".into());
        }
        let name = first_difference(&self.settings, &earlier.settings)?;
        Some(format!("the setting '{name}' has changed"))
    }

    /// Whether the job sets the option of this name.
    pub(super) fn sets(&self, name: &str) -> bool {
        self.settings.contains_key(name)
    }
}
