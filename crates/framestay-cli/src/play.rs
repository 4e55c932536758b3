//! The command `play`.

use crate::arguments::Play;
use crate::{print, report_file, signals};
use anyhow::Result;
use framestay::{CancelToken, Error, ErrorKind};
use framestay_player::Options;

pub fn play(play: &Play, quiet: bool) -> Result<()> {
    if let Some(path) = &play.report {
        report_file::check_against(path, play.files(), play.overwrite)?;
    }
    let cancel = signals::listen()?;
    let warn: fn(&str) =
        |warning| print::to_stderr(&format!("warning: {}\n", print::line(warning)));
    let options =
        Options { cancel: cancel.clone(), on_warning: (!quiet).then_some(warn), ..play.options()? };

    #[cfg(target_os = "linux")]
    if let Some(screen) = play.display.console()? {
        return finish(play, &framestay_player::console::play(options, &screen)?, &cancel);
    }
    finish(play, &framestay_player::play(options)?, &cancel)
}

fn finish(play: &Play, report: &impl serde::Serialize, cancel: &CancelToken) -> Result<()> {
    play.report.as_deref().map_or(Ok(()), |path| report_file::write(path, report, play.files()))?;
    if cancel.is_cancelled() {
        Err(Error::new(ErrorKind::Cancelled, "playing was interrupted").into())
    } else {
        Ok(())
    }
}
