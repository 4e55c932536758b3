//! Framestay beside FFmpeg on the same machine, as whole processes: `scripts/benchmark`.
//!
//! The two take turns, so that a busy machine slows both, and the median run counts.

mod chart;
mod everyday;
mod masters;
mod short;
mod spherical;
mod transcoding;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Instant;

const QUIETLY: &str = "-v error -y";

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// With an NVIDIA GPU
    Gpu,
    /// HDR to HEVC, with an NVIDIA GPU
    Hevc,
    /// ProRes, with an NVIDIA GPU
    Editing,
    /// Reading 4K ProRes HQ, with a GPU
    Masters,
    /// The default lanes against one, behind each software decoder
    Lanes,
    /// A batch of 200 short files, and a job of one frame, with an NVIDIA GPU, from a second of 1080p
    Short,
    /// A flat view of 8K 360 video, with an NVIDIA GPU, from a second of 4K
    Spherical,
    /// With no GPU, or none in use
    Cpu,
    /// HLS of three renditions, with an NVIDIA GPU, from any short 4K clip
    Ladder,
    /// Changing the container, of any short clip
    Copy,
}

#[derive(Parser)]
struct Arguments {
    suite: Suite,

    /// A short 4K HDR10 HEVC clip
    hdr: PathBuf,

    /// A short 1080p H.264 clip, for the plain transcode
    sdr: Option<PathBuf>,

    /// How often each clip is repeated [default: 5 for cpu and short, 17 for lanes, 60 for masters, 120 for ladder, 2 GB for copy, else 300]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    loops: Option<u32>,

    /// How often each job runs
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,

    /// Where to draw the first job's rates, as SVG
    #[arg(long)]
    chart: Option<PathBuf>,

    /// The FFmpeg to compare with
    #[arg(long, default_value = "ffmpeg")]
    ffmpeg: PathBuf,

    #[arg(long, env = "FRAMESTAY", default_value = env!("CARGO_BIN_EXE_framestay"))]
    framestay: PathBuf,

    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// One job of ours, and what to hold it against.
struct Contest {
    name: &'static str,
    ours: String,
    rivals: Vec<Rival>,
}

struct Rival {
    name: String,
    program: PathBuf,
    /// One for each process.
    commands: Vec<String>,
    /// Whether they run one after the other, and not at once.
    is_in_turn: bool,
    /// The frames of them all, as a multiple of our job's.
    work: f64,
}

impl Rival {
    fn doing(self, work: f64) -> Self {
        Self { work, ..self }
    }

    fn times(self, processes: usize) -> Self {
        let commands = vec![self.commands[0].clone(); processes];
        Self { commands, work: self.work * processes as f64, ..self }
    }
}

struct Bench {
    arguments: Arguments,
    folder: tempfile::TempDir,
}

fn main() -> Result<()> {
    let bench = Bench { arguments: Arguments::parse(), folder: tempfile::tempdir()? };
    let contests = match bench.arguments.suite {
        Suite::Gpu => bench.gpu_contests()?,
        Suite::Hevc => bench.hevc_contests()?,
        Suite::Editing => bench.editing_contests()?,
        Suite::Masters => bench.master_contests()?,
        Suite::Lanes => bench.lane_contests()?,
        Suite::Short => bench.short_contests()?,
        Suite::Spherical => bench.spherical_contests()?,
        Suite::Cpu => bench.cpu_contests()?,
        Suite::Ladder => bench.ladder_contests()?,
        Suite::Copy => bench.copy_contests()?,
    };
    for (index, contest) in contests.iter().enumerate() {
        let rates = bench.hold(contest)?;
        if let Some(path) = bench.arguments.chart.as_ref().filter(|_| index == 0) {
            std::fs::write(path, chart::draw(contest.name, &rates))?;
        }
    }
    Ok(())
}

impl Bench {
    fn rival(&self, name: &str, arguments: String) -> Rival {
        let program = self.arguments.ffmpeg.clone();
        let command = format!("{QUIETLY} {arguments}");
        Rival {
            name: format!("FFmpeg: {name}"),
            program,
            commands: vec![command],
            work: 1.0,
            is_in_turn: false,
        }
    }

    /// A rival that is Framestay itself, on this `job`.
    fn ourselves(&self, name: &str, job: &str) -> Rival {
        Rival {
            name: format!("Framestay {name}"),
            program: self.arguments.framestay.clone(),
            commands: vec![format!("convert {job} --overwrite")],
            work: 1.0,
            is_in_turn: false,
        }
    }

    /// Prints the rates, and returns them with their names.
    fn hold(&self, contest: &Contest) -> Result<Vec<(String, f64)>> {
        let mut ours = Vec::new();
        let mut report = Value::Null;
        let mut theirs: Vec<_> = contest.rivals.iter().map(|_| Vec::new()).collect();
        for _ in 0..self.arguments.runs {
            let seconds;
            (seconds, report) = self.convert(&contest.ours)?;
            ours.push(seconds);
            for (rival, times) in contest.rivals.iter().zip(&mut theirs) {
                times.push(self.race(rival));
                self.remove_outputs();
            }
        }

        // The files of a batch are all alike.
        let files = report["converted"].as_f64();
        let report = if files.is_some() { &report["files"][0]["report"] } else { &report };
        let frames =
            report["frames"].as_f64().context("the report has no frames")? * files.unwrap_or(1.0);
        let facts =
            ["decoder", "bridge", "filters", "encoder", "segments", "bottleneck", "pixel_bytes"]
                .map(|key| format!("{key} {}", report[key]));
        println!("\n{}: {frames} frames\n  {}", contest.name, facts.join(", ").replace('"', ""));

        let our_rate = print_rate("Framestay", frames, ours);
        let mut rates = vec![("Framestay".into(), our_rate)];
        println!();
        for (Rival { name, work, .. }, times) in contest.rivals.iter().zip(theirs) {
            match times.into_iter().collect() {
                Ok(times) => {
                    let rate = print_rate(name, frames * work, times);
                    println!("   Framestay runs at {:.2} times this", our_rate / rate);
                    rates.push((name.clone(), rate));
                }
                // Builds differ in their filters, and one missing is no reason to lose the other figures.
                Err::<_, anyhow::Error>(error) => println!("  {name}: {error}"),
            }
        }
        Ok(rates)
    }

    /// The seconds that a job of ours takes, and its report.
    fn convert(&self, job: &str) -> Result<(f64, Value)> {
        let arguments = format!("convert {job} --overwrite --report report.json");
        let seconds = self.time(&self.arguments.framestay, &arguments)?;
        self.remove_outputs();
        let report = std::fs::read(self.folder.path().join("report.json"))?;
        Ok((seconds, serde_json::from_slice(&report)?))
    }

    /// Gigabytes take a while to delete, which is no part of the next run.
    fn remove_outputs(&self) {
        for name in ["out.mov", "out.mkv"] {
            _ = std::fs::remove_file(self.folder.path().join(name));
        }
        _ = std::fs::remove_dir_all(self.folder.path().join("out"));
    }

    /// The seconds until the last of a rival's processes has ended.
    fn race(&self, rival: &Rival) -> Result<f64> {
        if rival.is_in_turn {
            return rival.commands.iter().map(|command| self.time(&rival.program, command)).sum();
        }
        let started = Instant::now();
        thread::scope(|threads| {
            let start = |command| threads.spawn(move || self.time(&rival.program, command));
            let processes: Vec<_> = rival.commands.iter().map(String::as_str).map(start).collect();
            processes
                .into_iter()
                .try_for_each(|process| process.join().expect("timing does not panic").map(drop))
        })?;
        Ok(started.elapsed().as_secs_f64())
    }

    fn repeat(&self, clip: &Path, times: u32, name: &str) -> Result<()> {
        std::fs::copy(clip, self.folder.path().join("clip"))
            .with_context(|| format!("cannot read {}", clip.display()))?;
        self.ffmpeg(&format!("-stream_loop {} -i clip -map 0:v:0 -c copy {name}", times - 1))?;
        Ok(std::fs::remove_file(self.folder.path().join("clip"))?)
    }

    fn ffmpeg(&self, arguments: &str) -> Result<f64> {
        self.time(&self.arguments.ffmpeg, &format!("{QUIETLY} {arguments}"))
    }

    /// Runs a program in the scratch folder, and returns its seconds.
    fn time(&self, program: &Path, arguments: &str) -> Result<f64> {
        let mut command =
            Command::new(program.canonicalize().unwrap_or_else(|_| program.to_owned()));
        command
            .args(arguments.split_whitespace())
            .current_dir(self.folder.path())
            .stdin(Stdio::null());

        let started = Instant::now();
        let output =
            command.output().with_context(|| format!("cannot run {}", program.display()))?;
        ensure!(
            output.status.success(),
            "it failed: {}",
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(started.elapsed().as_secs_f64())
    }
}

/// Prints the median rate and the range, without ending the line, and returns the median.
fn print_rate(name: &str, frames: f64, times: Vec<f64>) -> f64 {
    let mut rates: Vec<_> = times.into_iter().map(|seconds| frames / seconds).collect();
    rates.sort_by(f64::total_cmp);
    let median = (rates[(rates.len() - 1) / 2] + rates[rates.len() / 2]) / 2.0;
    print!("  {name:36}{median:8.2} fps ({:.2} to {:.2})", rates[0], rates[rates.len() - 1]);
    median
}
