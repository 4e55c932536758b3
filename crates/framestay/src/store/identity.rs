//! What makes two runs the same job.

use crate::setup::Models;
use crate::{Error, Result, Settings, SubtitleSource};
use framestay_core::settings_keys::video_keys;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

/// Reading all of an input would take as long as much of the job, so pieces stand for it.
const SAMPLES: u64 = 64;
const SAMPLE_BYTES: u64 = 64 << 10;

/// It has no path, so that input and output can be moved.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Fingerprint {
    bytes: u64,
    modified: Option<Duration>,
    /// Of evenly spaced pieces, from its first byte to its last.
    checksum: u32,
}

impl Fingerprint {
    fn of(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let (metadata, mut sum) = (file.metadata()?, crc32fast::Hasher::new());
        let mut piece = vec![0; SAMPLE_BYTES.min(metadata.len()) as usize];
        for sample in 0..SAMPLES {
            file.seek(SeekFrom::Start(
                (metadata.len() - piece.len() as u64) * sample / (SAMPLES - 1),
            ))?;
            file.read_exact(&mut piece)?;
            sum.update(&piece);
        }
        let modified =
            metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        Ok(Self { bytes: metadata.len(), modified, checksum: sum.finalize() })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    input: Fingerprint,
    settings: BTreeMap<String, String>,
}

fn subtitle_key(source: &SubtitleSource) -> Result<String> {
    Ok(match source {
        SubtitleSource::File(path) => {
            let file = Fingerprint::of(path).map_err(|error| Error::input(path, error))?;
            format!("file {} {:08x}", file.bytes, file.checksum)
        }
        SubtitleSource::Track(index) => format!("track {index}"),
        _ => "usual".into(),
    })
}

impl Identity {
    pub fn of(path: &Path, settings: &Settings, models: &Models) -> Result<Self> {
        let input = Fingerprint::of(path).map_err(|error| Error::input(path, error))?;
        let subtitles = settings.burn_subtitles.as_ref().map(subtitle_key).transpose()?;
        let mut settings = video_keys(settings);
        settings.extend(subtitles.map(|key| ("burn-subtitles".into(), key)));
        settings.extend(models.key().map(|key| ("model".into(), key)));
        Ok(Self { input, settings })
    }

    /// How this job differs from an `earlier` one, if it does.
    pub fn difference(&self, earlier: &Self) -> Option<String> {
        let (now, then) = (&self.settings, &earlier.settings);
        match now.keys().chain(then.keys()).find(|&name| now.get(name) != then.get(name)) {
            _ if self.input != earlier.input => Some("the input has changed".into()),
            name => Some(format!("the setting '{}' has changed", name?)),
        }
    }
}
