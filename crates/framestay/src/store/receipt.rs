//! Receipts, which say what a finished output was made from, so that a later run can tell whether it is the one
//! that it would make.
//!
//! They lie in a hidden folder beside the outputs, and so move with those. They hold sizes, checksums and
//! options, but no path, no date and no tag. Nothing is written into the output.

use super::checksum;
use super::identity::{Keys, file_key, first_difference, keys_of_video};
use crate::destination::{self, Companions, Readers, file_system};
use crate::{CancelToken, Error, Result, Settings};
use framestay_av::Location;
use framestay_engine::filter::Models;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const FOLDER: &str = ".framestay-receipts";
const VERSION: u32 = 1;

/// Settings that only decide where and when the work is done.
const ROUTE_SETTINGS: &str = "ai_device tile decoder bridge load gpus lanes segment_length";
/// Settings that the keys of the video have under other names or in other forms.
const RENAMED_SETTINGS: &str = "look lut models burn_subtitles";

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    version: u32,
    input: Content,
    options: Keys,
    /// The output's size, and a checksum of samples that reach its last byte.
    output: (u64, u32),
    /// The sizes of the further files of an output that has many, by their names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    companions: BTreeMap<String, u64>,
    /// Whether it was made of a split job's segments.
    pub is_joined: bool,
}

/// What tells an input from any other.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Content {
    bytes: u64,
    /// A checksum of its dates and of samples. While that stays the same, the file need not be read again.
    stamp: u32,
    /// The checksum of all its bytes, by which a copy is known. Without it the stamp decides.
    checksum: Option<u32>,
}

/// Why an output is not the one that a job would make.
pub enum Mismatch {
    NoReceipt,
    /// The output is not what was written.
    Output,
    Input,
    /// The name of an option that differs.
    Option(String),
}

impl Content {
    /// Reads only samples, so it is known by its date, which a copy must keep.
    pub fn sampled(input: &Location) -> Result<Self> {
        Self::stamped(input, false)
    }

    /// Reads all of it.
    pub fn whole(input: &Location, cancel: &CancelToken) -> Result<Self> {
        let stamped = Self::stamped(input, true)?;
        let mut sum = crc32fast::Hasher::new();
        for file in with_members(input)? {
            let part = checksum::of_range(&file, 0..u64::MAX, || cancel.is_cancelled());
            cancel.check()?;
            sum.update(&part.map_err(|error| Error::input(&file, error))?.to_le_bytes());
        }
        Ok(Self { checksum: Some(sum.finalize()), ..stamped })
    }

    /// A `strict` stamp also changes when the file is renamed, or its date is set back.
    fn stamped(input: &Location, strict: bool) -> Result<Self> {
        let (_, samples) = checksum::of_samples(input.name())
            .map_err(|error| Error::input(input.name(), error))?;
        let mut stamp = crc32fast::Hasher::new_with_initial(samples);
        let mut bytes = 0;
        for file in with_members(input)? {
            let metadata = file.metadata().map_err(|error| Error::input(&file, error))?;
            let modified = metadata
                .modified()
                .ok()
                .and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
            stamp.update(&modified.unwrap_or_default().as_nanos().to_le_bytes());
            if strict {
                stamp.update(&status_change(&metadata).to_le_bytes());
            }
            bytes += metadata.len();
        }
        Ok(Self { bytes, stamp: stamp.finalize(), checksum: None })
    }

    fn is_of(&self, input: &Location, cancel: &CancelToken) -> Result<bool> {
        // Samples must not be taken from a pipe.
        if !input.can_be_read_again() {
            return Ok(false);
        }
        let now = Self::stamped(input, self.checksum.is_some())?;
        if now.bytes != self.bytes {
            return Ok(false);
        }
        if now.stamp == self.stamp {
            return Ok(true);
        }
        Ok(self.checksum.is_some() && Self::whole(input, cancel)?.checksum == self.checksum)
    }
}

fn with_members(input: &Location) -> Result<Vec<PathBuf>> {
    let mut files = input.members().map_err(|error| Error::input(input.name(), error))?;
    files.push(input.name().to_owned());
    Ok(files)
}

/// The time of a file's last change, which no program can set.
#[cfg(unix)]
fn status_change(metadata: &Metadata) -> i128 {
    use std::os::unix::fs::MetadataExt;
    i128::from(metadata.ctime()) * 1_000_000_000 + i128::from(metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn status_change(_: &Metadata) -> i128 {
    0
}

impl Receipt {
    /// Every option that bears on the output and is not at its default. So a setting that a later release adds
    /// leaves older receipts good.
    pub fn options(settings: &Settings, models: &Models) -> Result<Keys> {
        let mut options = keys_of_video(settings, models)?;
        // The table is large, and paths may not be Unicode.
        let mut rest = settings.clone();
        rest.lut = None;
        rest.models.clear();
        rest.interpolation_model = None;
        rest.mask = None;
        rest.background = None;
        rest.burn_subtitles = None;
        rest.watermark = None;
        for (place, file) in std::mem::take(&mut rest.subtitle_files).iter().enumerate() {
            options.insert(format!("subtitles {}", place + 1), file_key(file)?);
        }
        let rest = serde_json::to_value(rest).map_err(Error::failed)?;
        let defaults = serde_json::to_value(Settings::default()).map_err(Error::failed)?;

        for (name, value) in rest.as_object().into_iter().flatten() {
            let mut left_out = ROUTE_SETTINGS.split(' ').chain(RENAMED_SETTINGS.split(' '));
            if *value != defaults[name] && !left_out.any(|other| other == name) {
                options.entry(name.replace('_', "-")).or_insert_with(|| value.to_string());
            }
        }
        Ok(options)
    }

    /// For the `finished` files, the output's own first, which are not yet in their places.
    pub fn new(
        input: Content,
        options: Keys,
        finished: &[PathBuf],
        is_joined: bool,
    ) -> io::Result<Self> {
        let output = checksum::of_samples(&finished[0])?;
        let companions = sizes_of(&finished[1..]);
        Ok(Self { version: VERSION, input, options, output, companions, is_joined })
    }

    /// The receipt of the file which now has the name `output`.
    pub fn read(output: &Path) -> std::result::Result<Self, Mismatch> {
        let json = fs::read(path_for(output)).or(Err(Mismatch::NoReceipt))?;
        let receipt: Self = serde_json::from_slice(&json).or(Err(Mismatch::NoReceipt))?;
        if receipt.version != VERSION {
            return Err(Mismatch::NoReceipt);
        }
        if !output.is_file() || checksum::of_samples(output).ok() != Some(receipt.output) {
            return Err(Mismatch::Output);
        }
        let existing =
            sizes_of(&Companions::of(output).map(|files| files.existing()).unwrap_or_default());
        if receipt.companions.iter().any(|(name, size)| existing.get(name) != Some(size)) {
            return Err(Mismatch::Output);
        }
        Ok(receipt)
    }

    /// Fails only if the input cannot be read.
    pub fn is_for(&self, input: &Location, cancel: &CancelToken) -> Result<bool> {
        self.input.is_of(input, cancel)
    }

    /// `None` if `output` is whole, and was made from this input with these options.
    pub fn check(
        output: &Path,
        input: &Location,
        options: &Keys,
        cancel: &CancelToken,
    ) -> Result<Option<Mismatch>> {
        let receipt = match Self::read(output) {
            Ok(receipt) => receipt,
            Err(mismatch) => return Ok(Some(mismatch)),
        };
        if !receipt.is_for(input, cancel)? {
            return Ok(Some(Mismatch::Input));
        }
        Ok(first_difference(options, &receipt.options).cloned().map(Mismatch::Option))
    }

    /// It is written before the output gets its name, and counts only from then on.
    pub fn write(&self, output: &Path, readers: Readers) -> io::Result<()> {
        let path = path_for(output);
        let folder = destination::folder_of(&path);
        fs::create_dir_all(folder)?;
        _ = fs::remove_file(&path);
        let mut file = readers.open(File::options().write(true).create_new(true), &path)?;
        file.write_all(&serde_json::to_vec(self)?)?;
        file_system::sync(&file)?;
        file_system::sync_folder(folder);
        Ok(())
    }

    pub fn remove(output: &Path) {
        let path = path_for(output);
        if fs::remove_file(&path).is_ok() {
            _ = fs::remove_dir(destination::folder_of(&path));
        }
    }
}

fn sizes_of(files: &[PathBuf]) -> BTreeMap<String, u64> {
    let sized = |file: &PathBuf| {
        Some((file.file_name()?.to_string_lossy().into(), file.metadata().ok()?.len()))
    };
    files.iter().filter_map(sized).collect()
}

fn path_for(output: &Path) -> PathBuf {
    let output = destination::resolve(output);
    let name = output.file_name().unwrap_or_default();
    destination::with_added_extension(&output.with_file_name(FOLDER).join(name), "json")
}
