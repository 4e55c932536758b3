//! A process that runs one job, as its parent sees it.
//!
//! A crash or a leak there ends with the job, and its GPU work has a queue apart from a window's. The two speak in lines of
//! JSON: first the [`Order`] and then any new load, and back come [`Message`]s. The end of its input tells it to stop, so it
//! does not outlive a parent that is killed.

use crate::job::any_name;
use crate::{Job, JobId, JobProgress, Outcome};
use framestay::Load;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::thread;
use std::time::Duration;

/// The program and the arguments of a process that calls [`serve`](crate::serve).
#[derive(Clone)]
pub struct Launcher(pub Vec<OsString>);

/// What a worker is to do.
#[derive(Serialize, Deserialize)]
pub enum Order {
    /// Run a job.
    Run {
        /// The job's number in its queue.
        id: JobId,
        /// The job.
        job: Job,
        /// A file that it locks first. The worker of a parent that was killed may still be stopping.
        #[serde(with = "any_name")]
        lock: PathBuf,
    },
    /// Write a short part of a conversion as its output, and estimate the whole.
    Sample {
        /// The conversion.
        job: Job,
        /// Where the part begins in the input.
        start: Duration,
        /// How long it plays.
        length: Duration,
    },
}

/// What a worker says.
#[derive(Serialize, Deserialize)]
pub enum Message {
    /// How far the job has come.
    Progress(JobProgress),
    /// How the job ended. This is the worker's last message, and always comes.
    End(Outcome),
}

/// A worker at work. Dropping it tells it to stop.
pub struct Worker(Option<ChildStdin>);

impl Worker {
    /// Starts the process, and calls `listen` with each of its messages on a thread of its own.
    pub fn start(
        launcher: &Launcher,
        order: &Order,
        mut listen: impl FnMut(Message) + Send + 'static,
    ) -> Self {
        match spawn(launcher) {
            Ok(mut child) => {
                let mut worker = Self(child.stdin.take());
                worker.send(order);
                thread::spawn(move || follow(child, listen));
                worker
            }
            Err(error) => {
                listen(Message::End(Outcome::fault(format!(
                    "its process does not start: {error}"
                ))));
                Self(None)
            }
        }
    }

    /// Makes its job go on at this `load`.
    pub fn set_load(&mut self, load: Load) {
        self.send(&load);
    }

    /// Tells it to stop, and to keep its finished segments.
    pub fn stop(&mut self) {
        self.0 = None;
    }

    /// A worker that does not listen has ended, which its reader tells of.
    fn send(&mut self, line: &impl Serialize) {
        if let Some(input) = &mut self.0 {
            _ = write_line(input, line);
        }
    }
}

pub(crate) fn write_line(writer: &mut impl Write, line: &impl Serialize) -> io::Result<()> {
    let mut bytes = serde_json::to_vec(line)?;
    bytes.push(b'\n');
    writer.write_all(&bytes)
}

fn spawn(Launcher(words): &Launcher) -> io::Result<Child> {
    let (program, arguments) = words.split_first().ok_or(io::ErrorKind::NotFound)?;
    let mut command = Command::new(program);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
    // A group of its own lets it lower the priority of all its threads at once.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        const BELOW_NORMAL_PRIORITY_CLASS: u32 = 0x4000;
        std::os::windows::process::CommandExt::creation_flags(
            &mut command,
            CREATE_NO_WINDOW | BELOW_NORMAL_PRIORITY_CLASS,
        );
    }
    command.spawn()
}

/// Passes the worker's messages to `listen`. The outcome is held back until the process has gone,
/// and has let go of its files and its GPU.
fn follow(mut child: Child, mut listen: impl FnMut(Message)) {
    let mut outcome = None;
    let lines =
        child.stdout.take().into_iter().flat_map(|output| BufReader::new(output).split(b'\n'));
    // A driver or a plug-in may print lines of its own.
    for message in lines.map_while(Result::ok).filter_map(|line| serde_json::from_slice(&line).ok())
    {
        match message {
            Message::End(end) => outcome = Some(end),
            progress => listen(progress),
        }
    }
    let status = child.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
    let crashed = || Outcome::fault(format!("its process ended without warning ({status})"));
    listen(Message::End(outcome.unwrap_or_else(crashed)));
}
