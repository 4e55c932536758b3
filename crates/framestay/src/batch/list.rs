//! The list of a batch's files: each with its output, and with its end if that is known beforehand.

use super::inputs::{self, Found, Source, real};
use super::names::Naming;
use super::{BatchFile, FileStatus, Terms};
use crate::destination::Inputs;
use crate::store::{Keys, Mismatch, Receipt};
use crate::{Error, ErrorKind, Result};
use framestay_av::Location;
use framestay_engine::demux::Reader;
use framestay_engine::runtime::name_of;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

pub struct Item {
    pub input: PathBuf,
    pub output: PathBuf,
    /// Absent until it has ended.
    pub status: Option<FileStatus>,
}

impl Item {
    pub fn file(&self) -> Option<BatchFile> {
        let input = self.input.clone();
        let output = self.output.clone();
        Some(BatchFile { input, output, status: self.status.clone()? })
    }
}

/// With the files that are left alone.
pub fn list(
    inputs: &[PathBuf],
    out_dir: &Path,
    naming: Naming,
    terms: &Terms,
) -> Result<(Vec<Item>, Vec<PathBuf>)> {
    let Found { sources, mut others, unreadable, .. } =
        inputs::find(inputs, out_dir, &terms.excluded)?;
    let earlier = earlier_outputs(&sources, out_dir, naming, terms);
    let (earlier, sources): (Vec<_>, Vec<_>) =
        sources.into_iter().partition(|source| earlier.contains(&source.real));

    let protected = Inputs::from_iter(sources.iter().map(|source| &source.path));
    let protected = protected.with_settings(&terms.settings).with_tools(&terms.tools);
    let options = Receipt::options(&terms.settings, &terms.models)?;

    let mut items = Vec::new();
    for (source, name) in sources.iter().zip(naming.outputs(&sources)) {
        terms.cancel.check()?;
        // A longer name is no way around an input, which may be the result of an earlier run.
        let wanted = [naming.plain(source), name].map(|name| out_dir.join(name));
        let taken = wanted.iter().find(|output| protected.contains(output));
        let output = taken.unwrap_or(&wanted[1]).clone();
        let outcome = if taken.is_some() {
            Some(Err(refuse_input(&output)))
        } else if terms.overwrite || !output.is_file() {
            None
        } else if terms.skip_existing {
            Some(check_readable(&output))
        } else {
            Some(check_current(&source.path, &output, &options, terms))
        };
        let status = outcome.map(|outcome| match outcome {
            Ok(()) => FileStatus::Skipped,
            Err(error) => FileStatus::Failed { error },
        });
        items.push(Item { input: source.path.clone(), output, status });
    }
    terms.cancel.check()?;

    // A file that is only assumed to be an output, and is none of this run's, is at least named.
    let outputs: HashSet<_> = items.iter().map(|item| real(&item.output)).collect();
    let unclaimed = earlier.into_iter().filter(|file| !outputs.contains(&file.real));
    others.extend(unclaimed.map(|file| file.path).filter(|path| Receipt::read(path).is_err()));

    items.extend(unreadable.into_iter().map(|(input, error)| Item {
        input,
        output: out_dir.to_owned(),
        status: Some(FileStatus::Failed { error }),
    }));
    Ok((items, others))
}

/// The real paths of the files in the input folders that earlier runs have put there. All others are footage.
///
/// Only a receipt shows that, unless existing outputs are skipped anyway and so none can be replaced.
fn earlier_outputs(
    sources: &[Source],
    out_dir: &Path,
    naming: Naming,
    terms: &Terms,
) -> HashSet<PathBuf> {
    let mut earlier = HashSet::new();
    let mut footage = Vec::new();
    for source in sources {
        if source.is_in_out_dir && (terms.skip_existing || Receipt::read(&source.path).is_ok()) {
            earlier.insert(source.real.clone());
        } else {
            footage.push(source.clone());
        }
    }

    // Outputs may also lie beside their inputs. One of another input may be the only copy of that.
    let found: HashMap<_, _> = footage.iter().map(|source| (&source.real, source)).collect();
    for (source, name) in footage.iter().zip(naming.outputs(&footage)) {
        for name in [naming.plain(source), name] {
            let Some(&file) = found.get(&real(&out_dir.join(name))) else { continue };
            let is_assumed = terms.skip_existing && !naming.suffix.is_empty();
            let is_proven = || {
                let receipt = Receipt::read(&file.path);
                receipt.is_ok_and(|receipt| {
                    receipt.is_for(&Location::from(&source.path), &terms.cancel).unwrap_or(false)
                })
            };
            if !file.is_named && !earlier.contains(&file.real) && (is_assumed || is_proven()) {
                earlier.insert(file.real.clone());
            }
        }
    }
    earlier
}

fn refuse_input(output: &Path) -> Error {
    let name = name_of(output);
    let message =
        format!("{name} is one of the inputs; choose another folder, or a suffix (--suffix)");
    Error::new(ErrorKind::Usage, message)
}

/// Fails unless `output` is whole, and was made from this input with these options.
fn check_current(input: &Path, output: &Path, options: &Keys, terms: &Terms) -> Result<()> {
    const ELSEWHERE: &str = "choose another folder or a suffix (--suffix)";
    let Some(mismatch) = Receipt::check(
        output,
        &Location::from(input).as_set(&terms.settings),
        options,
        &terms.cancel,
    )?
    else {
        return Ok(());
    };
    let cause = match mismatch {
        Mismatch::NoReceipt => {
            check_readable(output)?;
            format!(
                "nothing shows that it was made from this file; {ELSEWHERE}, or keep it as this file's output (--skip-existing)"
            )
        }
        Mismatch::Output => {
            "has been cut off or changed since it was written; remove it to convert this file again"
                .into()
        }
        Mismatch::Input => {
            format!(
                "was made from another file, or from this one before it changed; {ELSEWHERE} to keep both, or remove it"
            )
        }
        Mismatch::Option(name) => {
            format!(
                "was made with another setting of '{name}'; {ELSEWHERE}, keep it (--skip-existing) or replace it (--overwrite)"
            )
        }
    };
    let message = format!("{} exists, but {cause}", name_of(output));
    Err(Error::new(ErrorKind::OutputExists, message))
}

/// An output gets its name only when it is whole, so one that does not open is something else.
fn check_readable(output: &Path) -> Result<()> {
    if Reader::open(output).is_ok() {
        return Ok(());
    }
    let name = name_of(output);
    let message = format!(
        "{name} exists, and is not a finished video; remove it, or allow overwriting (--overwrite)"
    );
    Err(Error::new(ErrorKind::OutputExists, message))
}
