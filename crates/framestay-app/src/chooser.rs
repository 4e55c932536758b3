//! The system's own dialogs for choosing files and folders.

use crate::background::Background;
use rfd::{AsyncFileDialog, FileHandle};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// Nobody closes a dialog this soon. One that has ended by then never opened, which `rfd` does not tell from a refusal.
const SOONEST_ANSWER: Duration = Duration::from_millis(300);

/// What a dialog asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    Videos,
    FolderOfVideos,
    OutputFolder,
    /// The file that this flag names.
    Flag(String),
}

/// The dialog that is open, if one is.
#[derive(Default)]
pub struct Chooser(Background<(Purpose, Result<Vec<PathBuf>, &'static str>)>);

impl Chooser {
    /// macOS makes a dialog only on the main thread, but any thread can wait for it.
    pub fn ask(&mut self, context: &egui::Context, purpose: Purpose) {
        if self.0.is_pending() {
            return;
        }
        let dialog = AsyncFileDialog::new();
        match &purpose {
            Purpose::Videos => {
                self.wait_for(context, purpose, dialog.set_title("Add videos").pick_files())
            }
            Purpose::FolderOfVideos => {
                self.wait_for(context, purpose, dialog.set_title("Add a folder").pick_folders())
            }
            Purpose::OutputFolder => {
                self.wait_for(context, purpose, as_list(dialog.set_title("Save in").pick_folder()))
            }
            Purpose::Flag(_) => self.wait_for(
                context,
                purpose,
                as_list(dialog.set_title("Choose a file").pick_file()),
            ),
        }
    }

    fn wait_for(
        &mut self,
        context: &egui::Context,
        purpose: Purpose,
        answer: impl Future<Output = Option<Vec<FileHandle>>> + Send + 'static,
    ) {
        let asked = Instant::now();
        self.0 = Background::start(context, move || {
            let files = pollster::block_on(answer).unwrap_or_default();
            if files.is_empty() && asked.elapsed() < SOONEST_ANSWER {
                return (
                    purpose,
                    Err(
                        "No file dialog opens here. Install xdg-desktop-portal or zenity, or drop or paste files.",
                    ),
                );
            }
            (purpose, Ok(files.into_iter().map(PathBuf::from).collect()))
        });
    }

    /// What was chosen, which may be nothing.
    pub fn answer(&mut self) -> Option<(Purpose, Result<Vec<PathBuf>, &'static str>)> {
        self.0.take()
    }
}

async fn as_list(answer: impl Future<Output = Option<FileHandle>>) -> Option<Vec<FileHandle>> {
    answer.await.map(|file| vec![file])
}
