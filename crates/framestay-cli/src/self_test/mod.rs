//! `devices --test`. Each round trip has a process of its own, so that one which hangs or crashes stops no other.

mod pattern;
mod round_trip;
mod trips;

use crate::arguments::SelfTest;
use crate::test_results::{Outcome, Results, Row, VERSION, Verdict};
use crate::{print, show, to_stdout};
use anyhow::{Context, Result, bail};
use framestay_options::WrongUsage;
use round_trip::RoundTrip;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(10);

/// What is to be tested.
#[derive(Serialize, Deserialize)]
struct Listing {
    /// Lines about the program and the machine.
    machine: Vec<String>,
    round_trips: Vec<RoundTrip>,
}

/// Starts the program again, each time in a new folder below this one.
struct Children<'a> {
    launcher: &'a [OsString],
    folder: &'a Path,
    timeout: Duration,
}

/// Tests the parts of these `names`, or all.
pub fn run(launcher: &[OsString], names: &[String], timeout: Duration, json: bool) -> Result<()> {
    let cancel = crate::signals::listen()?;
    let folder = tempfile::Builder::new()
        .prefix("framestay-")
        .tempdir()
        .context("cannot make a temporary folder")?;
    let children = Children { launcher, folder: folder.path(), timeout };

    let mut tests = Vec::new();
    let Listing { machine, mut round_trips } = match children.ask(&["list"])? {
        Ok(listing) => listing,
        Err(verdict) => {
            let [role, name, case] = ["drivers", "all", "starting"].map(String::from);
            tests.push(Row { role, name, case, verdict, seconds: 0.0 });
            children
                .ask(&["list", "--without-drivers"])?
                .map_err(|verdict| anyhow::anyhow!(verdict.detail))?
        }
    };
    let is_named = |trip: &RoundTrip, name: &String| [&trip.name, &trip.role].contains(&name);
    if let Some(name) =
        names.iter().find(|name| !round_trips.iter().any(|trip| is_named(trip, name)))
    {
        bail!(WrongUsage(format!(
            "this machine offers no '{name}' to test; `framestay devices` says why"
        )));
    }
    round_trips.retain(|trip| names.is_empty() || names.iter().any(|name| is_named(trip, name)));

    let bar = crate::progress::Bar::new(json);
    for trip in round_trips {
        cancel.check()?;
        bar.say(&format!("testing {} {}: {}", trip.role, trip.name, trip.case));
        let started = Instant::now();
        let (Ok(verdict) | Err(verdict)) =
            children.ask(&["run", &serde_json::to_string(&trip)?])?;
        let RoundTrip { role, name, case, .. } = trip;
        tests.push(Row { role, name, case, verdict, seconds: started.elapsed().as_secs_f64() });
    }
    cancel.check()?;

    let faults = tests
        .iter()
        .filter(|row| !matches!(row.verdict.outcome, Outcome::Passed | Outcome::Refused))
        .count();
    let count = tests.len();
    show(&Results { version: VERSION, machine, tests }, json, print::self_test)?;
    if faults > 0 {
        bail!("{faults} of {count} tests have failed");
    }
    Ok(())
}

impl Children<'_> {
    /// The answer of a step in another process, or the verdict on that process if it gives none.
    fn ask<T: DeserializeOwned>(&self, step: &[&str]) -> Result<Result<T, Verdict>> {
        // One that hangs keeps its files. Its answer is one too, since a driver's helper could keep a pipe open.
        let folder = tempfile::tempdir_in(self.folder)?;
        let answer = folder.path().join("answer.json");
        let mut command = Command::new(&self.launcher[0]);
        command.args(&self.launcher[1..]).arg("self-test").args(step).current_dir(folder.path());
        command.stdin(Stdio::null()).stdout(File::create(&answer)?).stderr(Stdio::null());
        let mut child = command.spawn().context("cannot start the program again")?;

        let started = Instant::now();
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            if started.elapsed() > self.timeout {
                // One that is stuck in the kernel does not end even now, so it is not waited for.
                _ = child.kill();
                let detail =
                    format!("it has not ended after {} seconds", self.timeout.as_secs_f64());
                return Ok(Err(Verdict { outcome: Outcome::Hung, detail }));
            }
            thread::sleep(POLL);
        };

        // A driver may have printed something before it.
        let printed = fs::read(&answer)?;
        let last_line =
            printed.trim_ascii_end().rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        Ok(serde_json::from_slice(last_line)
            .map_err(|_| Verdict { outcome: Outcome::Crashed, detail: status.to_string() }))
    }
}

/// Does the work of one such process.
pub fn step(step: &SelfTest) -> Result<()> {
    let answer = match step {
        SelfTest::List { without_drivers } => {
            let devices = framestay::untried_devices(!without_drivers);
            serde_json::to_string(&Listing {
                machine: trips::describe(&devices),
                round_trips: trips::of(&devices),
            })?
        }
        SelfTest::Run { round_trip } => {
            serde_json::to_string(&serde_json::from_str::<RoundTrip>(round_trip)?.run())?
        }
    };
    to_stdout(format!("\n{answer}\n").as_bytes())
}
