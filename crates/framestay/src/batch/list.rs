//! The list of a batch's files: each with its output, and with its end if that is known beforehand.

use super::inputs::{self, Found, Source, real};
use super::names::Naming;
use super::{BatchFile, FileStatus};
use crate::input::Reader;
use crate::{Error, ErrorKind, Result};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

pub struct Item {
    pub input: PathBuf,
    pub output: PathBuf,
    /// Absent until it has ended.
    pub status: Option<FileStatus>,
}

impl Item {
    pub fn file(&self) -> Option<BatchFile> {
        let (input, output) = (self.input.clone(), self.output.clone());
        Some(BatchFile { input, output, status: self.status.clone()? })
    }
}

/// With the files that are left alone.
pub fn list(
    inputs: &[PathBuf],
    out_dir: &Path,
    naming: Naming,
    overwrite: bool,
) -> Result<(Vec<Item>, Vec<PathBuf>)> {
    let Found { mut sources, others, unreadable } = inputs::find(inputs, out_dir)?;
    // Only a suffix tells the output of an earlier run, beside its input, from a file of the user's.
    if !naming.suffix.is_empty() {
        let outputs = naming.outputs(&sources).into_iter();
        let outputs: HashSet<_> = outputs.map(|name| real(&out_dir.join(name))).collect();
        sources.retain(|source| source.is_named || !outputs.contains(&source.real));
    }

    let reals: HashSet<_> = sources.iter().map(|source| &source.real).collect();
    let item = |(source, name): (&Source, PathBuf)| {
        let wanted = [naming.plain(source), name].map(|name| out_dir.join(name));
        let taken = wanted.iter().find(|output| reals.contains(&real(output)));
        let status = match (taken, &wanted[1]) {
            (Some(output), _) => Some(refuse_input(output)),
            (None, output) => (!overwrite && output.is_file()).then(|| judge_existing(output)),
        };
        Item { input: source.path.clone(), output: taken.unwrap_or(&wanted[1]).clone(), status }
    };
    let mut items: Vec<_> = sources.iter().zip(naming.outputs(&sources)).map(item).collect();

    items.extend(unreadable.into_iter().map(|(input, error)| Item {
        input,
        output: out_dir.to_owned(),
        status: Some(FileStatus::Failed { error }),
    }));
    Ok((items, others))
}

fn refuse_input(output: &Path) -> FileStatus {
    let message = format!(
        "{} is one of the inputs; choose another folder, or a suffix (--suffix)",
        output.display()
    );
    FileStatus::Failed { error: Error::new(ErrorKind::Usage, message) }
}

/// An output gets its name only when it is whole, so one that does not open is something else.
fn judge_existing(output: &Path) -> FileStatus {
    if Reader::open(output).is_ok() {
        return FileStatus::Skipped;
    }
    let message = format!(
        "{} exists, and is not a finished video; remove it, or allow overwriting (--overwrite)",
        output.display()
    );
    FileStatus::Failed { error: Error::new(ErrorKind::OutputExists, message) }
}
