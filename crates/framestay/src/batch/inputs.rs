//! Finding a batch's files.

use crate::store::Workspace;
use crate::{Error, ErrorKind, Result};
use framestay_engine::runtime::name_of;
use glob::{MatchOptions, Pattern};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// What counts as video inside a folder. Looking into each file would take photographs too.
const VIDEO_EXTENSIONS: &str = "264 265 3g2 3gp asf avi divx dv f4v flv h264 h265 hevc ivf m1v m2t \
    m2ts m2v m4v mkv mod mov mp4 mpeg mpg mts mxf nut obu ogv qt rm rmvb tod trp ts vob webm wmv wtv y4m";

const AUDIO_EXTENSIONS: &str =
    "aac ac3 aif aifc aiff ape caf eac3 flac m4a m4b mka mp2 mp3 oga ogg opus w64 wav wma wv";

#[derive(Clone, Debug)]
pub struct Source {
    pub path: PathBuf,
    /// The path without links, and from the root.
    pub real: PathBuf,
    /// Its path below the folder that it was found in, or else its name.
    pub relative: PathBuf,
    /// Whether the user named it, rather than a folder that has it.
    pub is_named: bool,
    /// Whether the search of an input folder led through the output folder to it.
    pub is_in_out_dir: bool,
}

#[derive(Default)]
pub struct Found {
    /// Each once, in the order given, and by name within a folder.
    pub sources: Vec<Source>,
    /// Files in folders whose names are not those of videos.
    pub others: Vec<PathBuf>,
    /// Folders and links that could not be followed.
    pub unreadable: Vec<(PathBuf, Error)>,
    /// Whether a folder's audio files count too.
    with_audio: bool,
}

/// The videos that these files and folders stand for, as a [`Batch`](crate::Batch) finds them: each once, in the order
/// given, and by name within a folder.
///
/// A folder or a link that cannot be read comes last, so that whoever opens it tells of it.
/// `with_audio` also takes the audio files of folders. It is an error if there is no file at all.
pub fn find_files(inputs: &[PathBuf], with_audio: bool) -> Result<Vec<PathBuf>> {
    let found = find_into(Found { with_audio, ..Found::default() }, inputs, Path::new(""), &[])?;
    let unreadable = found.unreadable.into_iter().map(|(path, _)| path);
    Ok(found.sources.into_iter().map(|source| source.path).chain(unreadable).collect())
}

pub fn find(inputs: &[PathBuf], out_dir: &Path, excluded: &[String]) -> Result<Found> {
    find_into(Found::default(), inputs, out_dir, excluded)
}

fn find_into(
    mut found: Found,
    inputs: &[PathBuf],
    out_dir: &Path,
    excluded: &[String],
) -> Result<Found> {
    let out_dir = real(out_dir);
    for input in inputs {
        if input.is_dir() {
            found.walk(input, &out_dir);
        } else {
            let relative = input.file_name().unwrap_or_default().into();
            let path = input.clone();
            let real = real(input);
            found.sources.push(Source {
                path,
                real,
                relative,
                is_named: true,
                is_in_out_dir: false,
            });
        }
    }

    // A file that is named is an input, even if the search of a folder has found it first.
    let named = found.sources.iter().filter(|source| source.is_named);
    let named: HashSet<_> = named.map(|source| source.real.clone()).collect();
    let mut seen = HashSet::new();
    found.sources.retain(|source| seen.insert(source.real.clone()));
    for source in found.sources.iter_mut().filter(|source| named.contains(&source.real)) {
        source.is_named = true;
        source.is_in_out_dir = false;
    }
    let has_videos = !found.sources.is_empty();
    found.exclude(excluded)?;
    if has_videos && found.sources.is_empty() {
        return Err(Error::usage("--exclude leaves no file to convert"));
    }
    if found.sources.is_empty() && found.unreadable.is_empty() {
        let names: Vec<_> = inputs.iter().map(|input| name_of(input)).collect();
        let message = format!("there is no video file in {}", names.join(", "));
        return Err(Error::new(ErrorKind::Input, message));
    }
    Ok(found)
}

impl Found {
    /// Takes out each file in whose path some names, one after the other, fit a pattern.
    fn exclude(&mut self, patterns: &[String]) -> Result<()> {
        let options = MatchOptions {
            case_sensitive: false,
            require_literal_separator: true,
            ..MatchOptions::new()
        };
        for text in patterns {
            let pattern =
                Pattern::new(text.trim_end_matches(std::path::is_separator)).map_err(|error| {
                    Error::new(
                        ErrorKind::Usage,
                        format_args!("'{text}' is no pattern: {}", error.msg),
                    )
                })?;
            let fits = |path: &Path| {
                let names: Vec<_> = path.iter().collect();
                let mut runs = (1..=names.len()).flat_map(|length| names.windows(length));
                runs.any(|run| {
                    pattern
                        .matches_with(&run.iter().collect::<PathBuf>().to_string_lossy(), options)
                })
            };
            // A shell completes a name to a path.
            let is_path =
                text.trim_end_matches(std::path::is_separator).contains(std::path::is_separator);
            let named = is_path.then(|| real(Path::new(text)));
            let is_excluded = |source: &mut Source| {
                fits(&source.relative)
                    || source
                        .path
                        .ancestors()
                        .any(|path| is_path && pattern.matches_path_with(path, options))
                    || named.as_ref().is_some_and(|named| source.real.starts_with(named))
            };
            self.others.extend(self.sources.extract_if(.., is_excluded).map(|source| source.path));
        }
        Ok(())
    }

    fn walk(&mut self, folder: &Path, out_dir: &Path) {
        let is_wanted = |entry: &DirEntry| {
            let is_ours = entry.file_type().is_dir() && Workspace::is_one(entry.path());
            let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
            entry.depth() == 0 || !(is_hidden || is_ours)
        };

        let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
        let mut out_dir_as_found: Option<PathBuf> = None;
        for entry in entries.filter_entry(is_wanted) {
            let is_in_out_dir = |path: &Path| {
                out_dir_as_found.as_ref().is_some_and(|found| path.starts_with(found))
            };
            match entry {
                Ok(entry)
                    if entry.depth() > 0
                        && entry.file_type().is_dir()
                        && real(entry.path()) == out_dir =>
                {
                    out_dir_as_found = Some(entry.into_path());
                }
                Ok(entry) if !entry.file_type().is_file() => {}
                Ok(entry) if self.takes(entry.path()) => {
                    let path = entry.into_path();
                    let relative = path.strip_prefix(folder).unwrap_or(&path).to_owned();
                    let real = real(&path);
                    let is_in_out_dir = is_in_out_dir(&path);
                    self.sources.push(Source {
                        path,
                        real,
                        relative,
                        is_named: false,
                        is_in_out_dir,
                    });
                }
                Ok(entry) if is_in_out_dir(entry.path()) => {}
                Ok(entry) => self.others.push(entry.into_path()),
                // An error without a cause is a link to a folder above, whose files are taken anyway.
                Err(error) => {
                    let path = error.path().unwrap_or(folder);
                    let matters = path.is_dir() || self.takes(path);
                    if let Some(cause) = error.io_error()
                        && matters
                    {
                        self.unreadable.push((path.to_owned(), Error::input(path, cause)));
                    }
                }
            }
        }
    }

    fn takes(&self, path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default();
        let is_among =
            |list: &str| list.split(' ').any(|known| extension.eq_ignore_ascii_case(known));
        is_among(VIDEO_EXTENSIONS) || (self.with_audio && is_among(AUDIO_EXTENSIONS))
    }
}

/// The one true name of a file, or a full one if it does not exist.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().or_else(|_| std::path::absolute(path)).unwrap_or_else(|_| path.to_owned())
}
