//! The job of converting many files into one folder.

mod inputs;
mod list;
mod names;
mod report;
mod run;

pub use inputs::find_files;
pub use report::{BatchFile, BatchProgress, BatchReport, FileStatus};

use crate::conversion::check_request;
use crate::{CancelToken, Container, Error, ErrorKind, LoadControl, Result, Settings};
use framestay_core::plan::{Request, SinkKind};
use framestay_engine::filter::Models;
use framestay_engine::pipeline::Backends;
use names::Naming;
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Files and folders to convert into one folder, sharing the machine's lanes among them.
///
/// Subfolders are mirrored. Inputs that would have one output name all get a longer one, with their own
/// extension or with the folders above them. Hidden files are left alone.
///
/// A file is skipped only if its output is whole and was made from that input with these settings, which a receipt
/// in a hidden folder beside the output shows. Where another file has the output's name, the input fails.
///
/// ```no_run
/// # use framestay::{Batch, Settings};
/// let report = Batch::new(["card-1", "card-2"], "proxies", Settings::default()).run()?;
/// println!("{} converted, {} failed", report.converted, report.failed);
/// # Ok::<(), framestay::Error>(())
/// ```
#[must_use = "a batch does nothing until it is run"]
pub struct Batch<'a> {
    inputs: Vec<PathBuf>,
    folder: PathBuf,
    container: Option<Container>,
    suffix: String,
    is_flat: bool,
    is_dry_run: bool,
    pub(crate) terms: Terms,
    listener: Listener<'a>,
}

/// What each of its conversions is given.
pub(crate) struct Terms {
    settings: Settings,
    /// Read once, when the batch starts.
    models: Models,
    /// Files that went into the settings, and that no output may replace.
    tools: Vec<PathBuf>,
    /// The patterns of the files to leave alone.
    excluded: Vec<String>,
    overwrite: bool,
    skip_existing: bool,
    restart: bool,
    cancel: CancelToken,
    control: LoadControl,
    pub backends: Backends,
}

type OnWarning<'a> = Box<dyn FnMut(&Path, &str) + Send + 'a>;

struct Listener<'a> {
    progress: Box<dyn FnMut(&BatchProgress) + Send + 'a>,
    warning: OnWarning<'a>,
    file: Box<dyn FnMut(&BatchFile) + Send + 'a>,
}

impl<'a> Batch<'a> {
    /// A batch of `inputs`, which are files or folders, whose outputs go into `folder`. That is made if need be.
    pub fn new(
        inputs: impl IntoIterator<Item = impl Into<PathBuf>>,
        folder: impl Into<PathBuf>,
        settings: Settings,
    ) -> Self {
        Self {
            inputs: inputs.into_iter().map(Into::into).collect(),
            folder: folder.into(),
            container: None,
            suffix: String::new(),
            is_flat: false,
            is_dry_run: false,
            terms: Terms {
                settings,
                models: Models::default(),
                tools: Vec::new(),
                excluded: Vec::new(),
                overwrite: false,
                skip_existing: false,
                restart: false,
                cancel: CancelToken::new(),
                control: LoadControl::new(),
                backends: Backends::default(),
            },
            listener: Listener {
                progress: Box::new(|_| ()),
                warning: Box::new(|_, _| ()),
                file: Box::new(|_| ()),
            },
        }
    }

    /// The kind of file to write. By default MP4, or MOV for ProRes and Matroska for FFV1.
    pub fn container(self, container: Container) -> Self {
        Self { container: Some(container), ..self }
    }

    /// Text that each output's name has before its extension.
    pub fn suffix(self, suffix: impl Into<String>) -> Self {
        Self { suffix: suffix.into(), ..self }
    }

    /// Puts all outputs straight into the folder, rather than mirror the inputs' subfolders.
    pub fn flat(self, is_flat: bool) -> Self {
        Self { is_flat, ..self }
    }

    /// Leaves alone each file that has a name or a folder like one of these, as in `*.LRV`, `Proxy` or `XDROOT/Sub`.
    /// Case does not count.
    pub fn exclude(mut self, patterns: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.terms.excluded.extend(patterns.into_iter().map(Into::into));
        self
    }

    /// Only says what would become of each file, and writes nothing.
    pub fn dry_run(self, is_dry_run: bool) -> Self {
        Self { is_dry_run, ..self }
    }

    /// Converts files whose outputs exist too, and replaces those. No input is ever replaced.
    pub fn overwrite(mut self, overwrite: bool) -> Self {
        self.terms.overwrite = overwrite;
        self
    }

    /// Skips each file whose output exists and can be read, whatever that was made from. It excludes
    /// [`overwrite`](Self::overwrite).
    pub fn skip_existing(mut self, skip_existing: bool) -> Self {
        self.terms.skip_existing = skip_existing;
        self
    }

    /// Names further files that no output may replace, such as the one that a LUT was read from.
    pub fn protect(mut self, files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.terms.tools.extend(files.into_iter().map(Into::into));
        self
    }

    /// Gives up the segments of files that an earlier run left unfinished.
    pub fn restart(mut self, restart: bool) -> Self {
        self.terms.restart = restart;
        self
    }

    /// Lets `control` change how much of the machine the batch takes.
    pub fn control_load_with(mut self, control: &LoadControl) -> Self {
        self.terms.control = control.clone();
        self
    }

    /// Lets `token` stop the batch.
    pub fn cancel_with(mut self, token: &CancelToken) -> Self {
        self.terms.cancel = token.clone();
        self
    }

    /// Calls `callback` whenever a file has come further. All callbacks run on the thread that runs the batch.
    pub fn on_progress(mut self, callback: impl FnMut(&BatchProgress) + Send + 'a) -> Self {
        self.listener.progress = Box::new(callback);
        self
    }

    /// Calls `callback` with each warning as it arises, and the input that it is about.
    pub fn on_warning(mut self, callback: impl FnMut(&Path, &str) + Send + 'a) -> Self {
        self.listener.warning = Box::new(callback);
        self
    }

    /// Calls `callback` as each file is converted, is skipped or fails.
    pub fn on_file(mut self, callback: impl FnMut(&BatchFile) + Send + 'a) -> Self {
        self.listener.file = Box::new(callback);
        self
    }

    /// Converts every file that it can. One that fails is told of in the report, and is no error of the batch.
    pub fn run(mut self) -> Result<BatchReport> {
        let started = Instant::now();
        self.terms.models = Models::open(&self.terms.settings)?;
        let naming = self.naming()?;
        let (mut items, ignored) = list::list(&self.inputs, &self.folder, naming, &self.terms)?;
        if self.is_dry_run {
            for item in &mut items {
                self.terms.cancel.check()?;
                item.status.get_or_insert_with(|| self.terms.try_out(&item.input, &item.output));
                item.file().iter().for_each(&mut self.listener.file);
            }
        } else {
            run::run(&mut items, &self.folder, &self.terms, &mut self.listener)?;
        }

        let files: Vec<_> = items.iter().filter_map(list::Item::file).collect();
        let sizes = files.iter().filter_map(|file| match &file.status {
            FileStatus::Converted { report } => report.input_bytes.zip(report.output_bytes),
            _ => None,
        });
        let count =
            |is: fn(&FileStatus) -> bool| files.iter().filter(|file| is(&file.status)).count();
        Ok(BatchReport {
            version: crate::FORMAT_VERSION,
            seconds: started.elapsed().as_secs_f64(),
            converted: count(|status| matches!(status, FileStatus::Converted { .. })),
            skipped: count(|status| matches!(status, FileStatus::Skipped)),
            failed: count(|status| matches!(status, FileStatus::Failed { .. })),
            planned: count(|status| matches!(status, FileStatus::Planned)),
            input_bytes: sizes.clone().map(|(input, _)| input).sum(),
            output_bytes: sizes.map(|(_, output)| output).sum(),
            files,
            ignored,
        })
    }

    /// Refuses at once what would fail every file.
    fn naming(&self) -> Result<Naming<'_>> {
        if self.suffix.contains(std::path::is_separator) {
            return Err(Error::new(ErrorKind::Usage, "a suffix cannot name a folder"));
        }
        if self.terms.overwrite && self.terms.skip_existing {
            return Err(Error::new(
                ErrorKind::Usage,
                "existing outputs cannot be both skipped and overwritten",
            ));
        }
        let settings = &self.terms.settings;
        let container = self.container.unwrap_or(settings.usual_container());
        check_request(Request { settings, sink: SinkKind::File(container) })?;
        Ok(Naming { suffix: &self.suffix, container, is_flat: self.is_flat })
    }
}
