//! The queue's file: a line of JSON with its version, and then one for each change.
//!
//! Changes are appended, so saving one takes no longer in a long queue. A crash can tear only the last line, which is then
//! left out. The file is written afresh when it is opened, and after a write has failed.

use crate::list::{Change, List};
use crate::worker::write_line;
use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Header {
    version: u32,
}

pub struct Journal {
    path: PathBuf,
    /// Absent while the file is not known to end in a whole line.
    file: Option<File>,
}

impl Journal {
    /// Returns the journal and the list that it holds. A file that is not there holds an empty one.
    pub fn open(path: PathBuf) -> Result<(Self, List)> {
        let read = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(List::default()),
            Err(error) => Err(error.into()),
            Ok(bytes) => parse(&bytes),
        };
        let list = read.with_context(|| format!("cannot use the queue in {}", path.display()))?;
        Ok((Self { path, file: None }, list))
    }

    /// Whether the next save must be given all of the list, and not only its last changes.
    pub fn needs_everything(&self) -> bool {
        self.file.is_none()
    }

    /// Returns once the `changes` would outlast a power cut.
    pub fn save(&mut self, changes: &[Change]) -> Result<()> {
        let saved = match self.file.take() {
            Some(file) => append(&file, changes).map(|()| file),
            None => write_afresh(&self.path, changes),
        };
        self.file = Some(
            saved.with_context(|| format!("cannot save the queue in {}", self.path.display()))?,
        );
        Ok(())
    }
}

fn append(mut file: &File, changes: &[Change]) -> io::Result<()> {
    let mut bytes = Vec::new();
    for change in changes {
        write_line(&mut bytes, change)?;
    }
    file.write_all(&bytes)?;
    file.sync_data()
}

/// The new file is the user's alone, since a link may have a password in it.
fn write_afresh(path: &Path, changes: &[Change]) -> io::Result<File> {
    let folder = path.parent().unwrap_or(path);
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    write_line(&mut draft, &Header { version: VERSION })?;
    append(draft.as_file(), changes)?;
    let file = draft.persist(path).map_err(|failed| failed.error)?;
    // Not every system can open a folder.
    _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(file)
}

fn parse(bytes: &[u8]) -> Result<List> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    let lines = (1..).zip(bytes.split_inclusive(|&byte| byte == b'\n'));
    let mut lines = lines.filter(|(_, line)| !line.trim_ascii().is_empty());
    let damaged = |number: usize| {
        format!(
            "its line {number} is damaged; mend that, or remove the file to begin an empty queue"
        )
    };

    let mut list = List::default();
    let Some((number, header)) = lines.next() else { return Ok(list) };
    let Header { version } = serde_json::from_slice(header).with_context(|| damaged(number))?;
    if version > VERSION {
        bail!("it is for a later version of Framestay");
    }
    for (number, line) in lines {
        match serde_json::from_slice(line) {
            Err(_) if !line.ends_with(b"\n") => {}
            change => list.apply(change.with_context(|| damaged(number))?),
        }
    }
    Ok(list)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{FailureKind, State};

    const FIRST_VERSION: &str = include_str!("../tests/queue-1.jsonl");

    fn commands(list: &List) -> Vec<String> {
        list.entries().map(|entry| entry.job.command()).collect()
    }

    #[test]
    #[cfg(unix)]
    fn a_file_of_the_first_version_opens_whole_and_is_written_again_the_same() {
        let list = parse(FIRST_VERSION.as_bytes()).unwrap();
        let expected = [
            "framestay fetch https://example.com/a.m3u8 /downloads",
            "framestay convert /in/a.mov /in/a-small.mp4 --crf 26 --repair '--text=-1 $x' --overwrite",
            r"framestay recover $'/in/\351.mp4' /in/whole.mp4 --like /in/good.mp4",
        ];
        assert_eq!(commands(&list), expected);
        let states: Vec<_> = list.entries().map(|entry| &entry.state).collect();
        assert!(list.is_paused && *states[0] == State::Paused);
        assert!(
            matches!(states[1], State::Finished(done) if done.output_bytes == 400 && done.warnings == ["w"])
        );
        assert!(
            matches!(states[2], State::Failed(failure) if failure.kind == FailureKind::Missing)
        );

        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("queue.jsonl");
        Journal::open(path.clone()).unwrap().0.save(&list.as_changes()).unwrap();
        let again = Journal::open(path).unwrap().1;
        assert!(again.is_paused && again.entries().eq(list.entries()));
    }

    #[test]
    #[cfg(unix)]
    fn a_crash_anywhere_loses_only_the_line_that_was_being_written() {
        let header = FIRST_VERSION.find('\n').unwrap();
        for length in header..FIRST_VERSION.len() {
            let torn = &FIRST_VERSION[..length];
            let whole_lines = &FIRST_VERSION[..=FIRST_VERSION[..=length].rfind('\n').unwrap()];
            assert!(
                parse(torn.as_bytes())
                    .unwrap()
                    .entries()
                    .eq(parse(whole_lines.as_bytes()).unwrap().entries())
            );
        }
        let from_notepad = format!("\u{feff}{}\r\n", FIRST_VERSION.replace('\n', "\r\n"));
        assert_eq!(commands(&parse(from_notepad.as_bytes()).unwrap()).len(), 3);
    }

    #[test]
    fn damage_and_a_later_version_are_refused_by_name() {
        for (text, named) in [
            ("{\"version\":2}\n", "later version"),
            ("{\"version\":1}\n{\"put\n{\"pause\":true}\n", "line 2"),
        ] {
            assert!(parse(text.as_bytes()).err().unwrap().to_string().contains(named));
        }
    }
}
