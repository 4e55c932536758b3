//! Framestay beside FFmpeg on the same machine, as whole processes: `scripts/benchmark`.
//!
//! The two take turns, so that a busy machine slows both, and the median run counts.

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

const X264: &str = "-c:v libx264 -preset veryfast -crf 23";
const TO_SDR: &str = "hdr.mp4 --size 1080p --color sdr";

const ZSCALE_TO_LINEAR: &str =
    "zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,tonemap=hable:desat=0";
const ZSCALE_SHRINK: &str = "zscale=w=1920:h=1080:f=lanczos";
const ZSCALE_TO_SDR: &str = "zscale=t=bt709:m=bt709:r=tv,format=yuv420p";
const LIBPLACEBO: &str = "-init_hw_device vulkan=v -filter_hw_device v -hwaccel cuda -i hdr.mp4 -vf libplacebo=w=1920:h=1080:\
    tonemapping=bt.2390:colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv:format=yuv420p";

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// With an NVIDIA GPU
    Gpu,
    /// With no GPU, or none in use
    Cpu,
}

#[derive(Parser)]
struct Arguments {
    suite: Suite,

    /// A short 4K HDR10 HEVC clip
    hdr: PathBuf,

    /// A short 1080p H.264 clip, for the cpu suite's plain transcode
    sdr: Option<PathBuf>,

    /// How often each clip is repeated [default: 30 for gpu, 5 for cpu]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    loops: Option<u32>,

    /// How often each job runs
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,

    /// The FFmpeg to compare with
    #[arg(long, default_value = "ffmpeg")]
    ffmpeg: PathBuf,

    #[arg(long, env = "FRAMESTAY", default_value = env!("CARGO_BIN_EXE_framestay"))]
    framestay: PathBuf,

    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

/// One job of ours, and the FFmpeg commands to hold it against.
struct Contest {
    name: &'static str,
    ours: String,
    theirs: Vec<(&'static str, String)>,
}

struct Bench {
    arguments: Arguments,
    folder: tempfile::TempDir,
}

fn main() -> Result<()> {
    let bench = Bench { arguments: Arguments::parse(), folder: tempfile::tempdir()? };
    let contests = match bench.arguments.suite {
        Suite::Gpu => bench.gpu_contests()?,
        Suite::Cpu => bench.cpu_contests()?,
    };
    contests.iter().try_for_each(|contest| bench.hold(contest))
}

impl Bench {
    fn gpu_contests(&self) -> Result<Vec<Contest>> {
        let loops = self.arguments.loops.unwrap_or(30);
        self.repeat(&self.arguments.hdr, loops, "hdr.mp4")?;

        // x264 alone gets the very pictures that it gets from us.
        self.repeat(&self.arguments.hdr, 1, "once.mp4")?;
        self.time(
            &self.arguments.framestay,
            "convert once.mp4 once.mkv --size 1080p --color sdr --codec ffv1 --depth 8",
        )?;
        self.ffmpeg("-i once.mkv -an once.y4m")?;

        Ok(vec![
            Contest {
                name: "decode, scale and tone-map",
                ours: format!("{TO_SDR} --discard"),
                theirs: vec![
                    (
                        "NVDEC alone",
                        "-hwaccel cuda -hwaccel_output_format cuda -i hdr.mp4 -f null -".into(),
                    ),
                    ("libplacebo", format!("{LIBPLACEBO} -f null -")),
                ],
            },
            Contest {
                name: "4K HDR to 1080p SDR H.264",
                ours: format!("{TO_SDR} out.mp4 --effort fast"),
                theirs: vec![
                    (
                        "x264 alone",
                        format!("-stream_loop {} -i once.y4m {X264} -f null -", loops - 1),
                    ),
                    ("libplacebo and x264", format!("{LIBPLACEBO} {X264} out.mp4")),
                ],
            },
        ])
    }

    fn cpu_contests(&self) -> Result<Vec<Contest>> {
        let loops = self.arguments.loops.unwrap_or(5);
        self.repeat(&self.arguments.hdr, loops, "hdr.mp4")?;
        let chain = |first, second| {
            format!("-i hdr.mp4 -vf {first},{second},{ZSCALE_TO_SDR} {X264} out.mp4")
        };

        let mut contests = vec![Contest {
            name: "4K HDR to 1080p SDR H.264",
            ours: format!("{TO_SDR} out.mp4 --effort fast --hwaccel off --filters cpu"),
            theirs: vec![
                ("zscale, tonemap", chain(ZSCALE_TO_LINEAR, ZSCALE_SHRINK)),
                ("the same, shrinking first", chain(ZSCALE_SHRINK, ZSCALE_TO_LINEAR)),
            ],
        }];
        if let Some(sdr) = &self.arguments.sdr {
            self.repeat(sdr, 2 * loops, "sdr.mp4")?;
            contests.push(Contest {
                name: "plain H.264 transcode",
                ours: "sdr.mp4 out.mp4 --effort fast --hwaccel off".into(),
                theirs: vec![("x264", format!("-i sdr.mp4 {X264} out.mp4"))],
            });
        }
        Ok(contests)
    }

    fn hold(&self, contest: &Contest) -> Result<()> {
        let mut ours = Vec::new();
        let mut theirs: Vec<_> = contest.theirs.iter().map(|_| Vec::new()).collect();
        for _ in 0..self.arguments.runs {
            ours.push(self.time(
                &self.arguments.framestay,
                &format!("convert {} --overwrite --report report.json", contest.ours),
            )?);
            for ((_, command), times) in contest.theirs.iter().zip(&mut theirs) {
                times.push(self.ffmpeg(command));
            }
        }

        let report: Value =
            serde_json::from_slice(&std::fs::read(self.folder.path().join("report.json"))?)?;
        let frames = report["frames"].as_f64().context("the report has no frames")?;
        let facts = ["decoder", "bridge", "filters", "encoder", "bottleneck", "pixel_bytes"]
            .map(|key| format!("{key} {}", report[key]));
        println!("\n{}: {frames} frames\n  {}", contest.name, facts.join(", ").replace('"', ""));

        let our_rate = print_rate("Framestay", frames, ours);
        println!();
        for ((name, _), times) in contest.theirs.iter().zip(theirs) {
            match times.into_iter().collect() {
                Ok(times) => println!(
                    "   Framestay runs at {:.2} times this",
                    our_rate / print_rate(&format!("FFmpeg: {name}"), frames, times)
                ),
                // Builds differ in their filters, and one missing is no reason to lose the other figures.
                Err::<_, anyhow::Error>(error) => println!("  FFmpeg: {name}: {error}"),
            }
        }
        Ok(())
    }

    fn repeat(&self, clip: &Path, times: u32, name: &str) -> Result<()> {
        std::fs::copy(clip, self.folder.path().join("clip"))
            .with_context(|| format!("cannot read {}", clip.display()))?;
        self.ffmpeg(&format!("-stream_loop {} -i clip -map 0:v:0 -c copy {name}", times - 1))?;
        Ok(std::fs::remove_file(self.folder.path().join("clip"))?)
    }

    fn ffmpeg(&self, arguments: &str) -> Result<f64> {
        self.time(&self.arguments.ffmpeg, &format!("-v error -y {arguments}"))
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
    print!("  {name:34}{median:7.1} fps ({:.1} to {:.1})", rates[0], rates[rates.len() - 1]);
    median
}
