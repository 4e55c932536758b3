//! The `framestay` program, which the Python package has too. The `framestay` crate is the stable interface.

#[cfg(feature = "app")]
mod app;
mod arguments;
mod jobs;
#[cfg(unix)]
mod keys;
mod manual;
#[cfg(feature = "player")]
mod play;
mod print;
mod progress;
mod report_file;
mod segment;
mod self_test;
mod signals;
mod test_results;

use anyhow::Result;
use arguments::{Arguments, Command};
use framestay::ErrorKind;
use framestay_options::{Defaults, WrongUsage};
use std::ffi::OsString;
use std::io::{self, Write};
use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

const FAILED: i32 = 1;
const WRONG_USAGE: i32 = 2;
const INTERRUPTED: i32 = 130;

/// Runs the program with these `arguments`, and ends the process. `launcher` is the command that starts it again.
pub fn main(launcher: &[OsString], arguments: Vec<OsString>) -> ! {
    framestay::quiet_libraries();
    framestay::return_freed_memory();
    let arguments = Arguments::read(&arguments);
    if arguments.verbose {
        let ours = Targets::new()
            .with_target("framestay", Level::DEBUG)
            .with_target("ffmpeg", Level::DEBUG);
        let log = fmt::layer()
            .with_writer(|| print::Log)
            .with_timer(fmt::time::uptime())
            .with_level(false);
        tracing_subscriber::registry().with(log).with(ours).init();
    }

    let status = run(arguments, launcher).map_or_else(|error| explain(&error), |()| 0);
    exit_at_once(status)
}

/// A thread that hangs in a driver is abandoned, and would crash or hang the libraries' exit handlers. All that
/// matters is already flushed.
fn exit_at_once(status: i32) -> ! {
    #[cfg(windows)]
    #[allow(unsafe_code, reason = "every other way out runs each DLL's own code")]
    {
        unsafe extern "system" {
            fn TerminateProcess(process: isize, status: u32) -> i32;
        }
        const THIS_PROCESS: isize = -1;
        // SAFETY: that handle is always valid.
        unsafe { TerminateProcess(THIS_PROCESS, status as u32) };
    }
    signal_hook::low_level::exit(status)
}

fn run(arguments: Arguments, launcher: &[OsString]) -> Result<()> {
    match arguments.command {
        Command::Convert(convert) => jobs::convert(&convert, arguments.quiet),
        #[cfg(feature = "player")]
        Command::Play(play) => play::play(&play, arguments.quiet),
        #[cfg(feature = "app")]
        Command::App { files } => app::open(files, launcher),
        #[cfg(feature = "app")]
        Command::QueueWorker => Ok(framestay_queue::serve(&signals::listen()?)?),
        Command::Preview(preview) => jobs::preview(&preview, arguments.quiet),
        Command::Stills(stills) => jobs::stills(&stills, arguments.quiet),
        Command::Animate(animate) => jobs::animate(&animate, arguments.quiet),
        Command::Join(join) => jobs::join(&join, arguments.quiet),
        Command::Recover(recover) => jobs::recover(&recover, arguments.quiet),
        Command::Fetch(fetch) => jobs::fetch(&fetch, arguments.quiet),
        Command::Presets => to_stdout(print::presets(&Defaults::read()?).as_bytes()),
        Command::Plan(plan) => show(&plan.job.conversion()?.plan()?, plan.json, print::plan),
        Command::Probe { input, json } => show(&framestay::probe(input)?, json, print::probe),
        Command::Devices(devices) => match devices.test {
            Some(names) => self_test::run(launcher, &names, devices.timeout, devices.json),
            None => show(&framestay::devices(), devices.json, print::devices),
        },
        Command::Plugins { json } => show(&framestay::plugins(), json, print::plugins),
        Command::SelfTest(step) => self_test::step(&step),
        Command::Segment(step) => segment::step(&step, arguments.quiet),
        Command::Completions { shell } => to_stdout(&manual::completions(shell)),
        Command::Manual { folder } => manual::write_pages(&folder),
    }
}

/// Writes an answer to standard output, as JSON or as text.
fn show<T: serde::Serialize>(answer: &T, json: bool, as_text: fn(&T) -> String) -> Result<()> {
    let text = if json { print::json(answer)? } else { as_text(answer) };
    to_stdout(text.as_bytes())
}

fn to_stdout(bytes: &[u8]) -> Result<()> {
    match io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()) {
        // The reader has all that it wanted, as `head` does.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

/// Prints an error, and returns its exit status.
fn explain(error: &anyhow::Error) -> i32 {
    let ours = error.downcast_ref::<framestay::Error>();
    let (status, message) = match ours.map(framestay::Error::kind) {
        Some(ErrorKind::Cancelled) => (INTERRUPTED, "interrupted".into()),
        Some(ErrorKind::Usage) => (WRONG_USAGE, format!("error: {error:#}")),
        _ if error.is::<WrongUsage>() => (WRONG_USAGE, format!("error: {error:#}")),
        _ => (FAILED, format!("error: {error:#}")),
    };
    let message =
        print::message(message.trim_end()) + &ours.map(print::kept_work).unwrap_or_default();
    print::to_stderr(&(message + "\n"));
    status
}
