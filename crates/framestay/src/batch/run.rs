//! Running a batch's files, each on a thread of its own, as the machine has room for them.

use super::list::Item;
use super::{BatchProgress, FileStatus, Listener, Terms};
use crate::capacity::{Capacity, Permit};
use crate::destination::folder_of;
use crate::{Conversion, Error, Progress, Report, Result};
use crossbeam_channel::{Sender, select, unbounded};
use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::{fs, thread};

enum News {
    Progress(Progress),
    Warning(String),
    End(Box<Result<Report>>),
}

/// Gives a status to each item that has none.
pub fn run(
    items: &mut [Item],
    out_dir: &Path,
    terms: &Terms,
    listener: &mut Listener,
) -> Result<()> {
    let mut folders = Folders::default();
    folders.make(out_dir)?;
    for file in items.iter().filter_map(Item::file) {
        (listener.file)(&file);
    }

    let mut waiting: VecDeque<_> =
        (0..items.len()).filter(|&index| items[index].status.is_none()).collect();
    let files = waiting.len();
    let capacity = Capacity::default();
    let (sender, news) = unbounded();
    let room = capacity.wakeup();
    let mut running = BTreeMap::new();

    thread::scope(|threads| {
        loop {
            while !terms.cancel.is_cancelled()
                && capacity.has_room()
                && let Some(index) = waiting.pop_front()
            {
                let Item { input, output, .. } = &items[index];
                let permit = capacity.permit(index, waiting.len() + running.len());
                let job = terms.conversion(input, output, permit, index, &sender);
                let sender = &sender;
                let made = folders.make(folder_of(output));
                threads.spawn(move || {
                    let outcome = made.and_then(|()| {
                        catch_unwind(AssertUnwindSafe(|| job.run()))
                            .unwrap_or_else(|_| Err(Error::failed("the conversion crashed")))
                    });
                    _ = sender.send((index, News::End(Box::new(outcome))));
                });
                running.insert(index, None);
            }
            if running.is_empty() {
                return terms.cancel.check();
            }

            let Some((index, news)) = (select! {
                recv(news) -> news => news.ok(),
                recv(room) -> _ => None,
            }) else {
                continue;
            };
            match news {
                News::Progress(progress) => _ = running.insert(index, Some(progress)),
                News::Warning(warning) => (listener.warning)(&items[index].input, &warning),
                News::End(outcome) => {
                    running.remove(&index);
                    items[index].status = status(*outcome);
                    items[index].file().iter().for_each(&mut listener.file);
                }
            }

            let under_way = running
                .iter()
                .filter_map(|(&index, &progress)| Some((items[index].input.clone(), progress?)));
            let finished = files - waiting.len() - running.len();
            (listener.progress)(&BatchProgress { files, finished, running: under_way.collect() });
        }
    })
}

/// The status of a file whose job has ended. A job that was cancelled has none.
fn status(outcome: Result<Report>) -> Option<FileStatus> {
    match outcome {
        Ok(report) => Some(FileStatus::Converted { report: Box::new(report) }),
        Err(error) if error.kind() == crate::ErrorKind::Cancelled => None,
        Err(error) => Some(FileStatus::Failed { error }),
    }
}

impl Terms {
    /// Whether a conversion would start, as its plan shows.
    pub(super) fn try_out(&self, input: &Path, output: &Path) -> FileStatus {
        let mut job =
            Conversion::new(input, output, self.settings.clone()).cancel_with(&self.cancel);
        job.models = Some(self.models.clone());
        match job.plan() {
            Ok(_) => FileStatus::Planned,
            Err(error) => FileStatus::Failed { error },
        }
    }

    fn conversion<'a>(
        &self,
        input: &Path,
        output: &Path,
        permit: Permit,
        index: usize,
        sender: &'a Sender<(usize, News)>,
    ) -> Conversion<'a> {
        let mut job = Conversion::new(input, output, self.settings.clone())
            .overwrite(self.overwrite)
            .restart(self.restart)
            .cancel_with(&self.cancel)
            .control_load_with(&self.control)
            .on_progress(move |progress| _ = sender.send((index, News::Progress(*progress))))
            .on_warning(move |warning| _ = sender.send((index, News::Warning(warning.into()))));
        job.permit = permit;
        job.backends = self.backends.clone();
        job.models = Some(self.models.clone());
        job.is_in_batch = true;
        job
    }
}

/// The folders that a batch has made. Dropping it removes those that nothing came into.
#[derive(Default)]
struct Folders(Vec<PathBuf>);

impl Folders {
    fn make(&mut self, folder: &Path) -> Result<()> {
        let missing: Vec<_> = folder.ancestors().take_while(|folder| !folder.exists()).collect();
        self.0.extend(missing.into_iter().rev().map(Path::to_owned));
        fs::create_dir_all(folder).map_err(|error| {
            if folder.is_file() {
                Error::output(folder, "it exists and is not a folder")
            } else {
                Error::output(folder, error)
            }
        })
    }
}

impl Drop for Folders {
    fn drop(&mut self) {
        for folder in self.0.iter().rev() {
            _ = fs::remove_dir(folder);
        }
    }
}
