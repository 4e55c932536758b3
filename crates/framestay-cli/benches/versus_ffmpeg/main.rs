//! Framestay beside FFmpeg on the same machine, as whole processes: `scripts/benchmark`.
//!
//! The two take turns, so that a busy machine slows both, and the median run counts.

mod chart;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Instant;

const QUIETLY: &str = "-v error -y";
const X264: &str = "-c:v libx264 -preset veryfast -crf 23";
const TO_SDR: &str = "hdr.mp4 --size 1080p --color sdr";

const ZSCALE_TO_LINEAR: &str =
    "zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt709,tonemap=hable:desat=0";
const ZSCALE_SHRINK: &str = "zscale=w=1920:h=1080:f=lanczos";
const ZSCALE_TO_SDR: &str = "zscale=t=bt709:m=bt709:r=tv,format=yuv420p";
const VULKAN: &str = "-init_hw_device vulkan=v -filter_hw_device v";
const LIBPLACEBO: &str = "libplacebo=w=1920:h=1080:tonemapping=bt.2390:\
    colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv";
const CUDA_SHRINK: &str = "scale_cuda=1920:1080:interp_algo=lanczos,hwdownload,format=p010le";
const ON_CUDA: &str = "-hwaccel cuda -hwaccel_output_format cuda";

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// With an NVIDIA GPU
    Gpu,
    /// ProRes, with an NVIDIA GPU
    Editing,
    /// With no GPU, or none in use
    Cpu,
}

#[derive(Parser)]
struct Arguments {
    suite: Suite,

    /// A short 4K HDR10 HEVC clip
    hdr: PathBuf,

    /// A short 1080p H.264 clip, for the plain transcode
    sdr: Option<PathBuf>,

    /// How often each clip is repeated [default: 5 for cpu, else 300]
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
    /// One for each process, all run at once.
    commands: Vec<String>,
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
        Suite::Editing => bench.editing_contests()?,
        Suite::Cpu => bench.cpu_contests()?,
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
    /// Drivers take seconds to compile each side's kernels the first time, and keep them.
    fn warm_up(&self) -> Result<()> {
        self.repeat(&self.arguments.hdr, 1, "once.mp4")?;
        self.convert("once.mp4 out.mov --size 1080p --color sdr --profile lt")?;
        self.convert("once.mp4 out.mp4 --size 1080p --color sdr --encoder h264-gpu")?;
        for graph in [
            format!("-hwaccel cuda -i once.mp4 -vf {LIBPLACEBO}:format=yuv420p"),
            format!("{ON_CUDA} -i once.mp4 -vf {CUDA_SHRINK},{LIBPLACEBO}:format=yuv422p10"),
        ] {
            // A build that lacks a filter is told of with its figures.
            _ = self.ffmpeg(&format!("{VULKAN} {graph} -f null -"));
        }
        Ok(())
    }

    fn gpu_contests(&self) -> Result<Vec<Contest>> {
        let clip = &self.arguments.hdr;
        let loops = self.arguments.loops.unwrap_or(300);
        self.warm_up()?;
        self.repeat(clip, loops, "hdr.mp4")?;
        let lanes = self.convert(&format!("{TO_SDR} --discard"))?.1["segments"]["lanes"].as_u64();
        let lanes = lanes.context("the report has no lanes")? as usize;

        // FFmpeg gets a part where it would take minutes over the whole.
        let [part, short] = [lanes as u32, 20].map(|parts| loops.div_ceil(parts));
        self.repeat(clip, part, "part.mp4")?;
        self.repeat(clip, short, "short.mp4")?;
        let share = |repeats: u32| f64::from(repeats) / f64::from(loops);

        // x264 alone gets the very pictures that it gets from us.
        self.convert("once.mp4 once.mkv --size 1080p --color sdr --codec ffv1 --depth 8")?;
        self.ffmpeg("-i once.mkv -an once.y4m")?;
        let x264 = format!("-stream_loop {} -i once.y4m {X264} -f null -", 2 * short - 1);

        let input = format!("{ON_CUDA} -hwaccel_device g -i part.mp4 ");
        let outputs: String =
            (0..lanes).map(|index| format!("-map {index}:v -f null - ")).collect();
        let decoders = format!("-init_hw_device cuda=g {}{outputs}", input.repeat(lanes));
        let graph = |name: &str, encoder| {
            let graph = format!("-hwaccel cuda -i short.mp4 -vf {LIBPLACEBO}:format=yuv420p");
            self.rival(name, format!("{VULKAN} {graph} {encoder} -f null -")).doing(share(short))
        };
        let mut contests = self.plain_contest(loops)?;
        contests.extend([
            Contest {
                name: "decode, scale and tone-map",
                ours: format!("{TO_SDR} --discard"),
                rivals: vec![
                    self.rival(&format!("NVDEC alone, {lanes} streams"), decoders)
                        .doing(share(part) * lanes as f64),
                    graph("libplacebo", ""),
                ],
            },
            Contest {
                name: "4K HDR to 1080p SDR H.264",
                ours: format!("{TO_SDR} out.mp4"),
                rivals: vec![
                    self.rival("x264 alone, 4 processes", x264).doing(share(2 * short)).times(4),
                    graph("libplacebo and x264", X264),
                    graph(&format!("the same, {lanes} processes"), X264).times(lanes),
                ],
            },
        ]);
        Ok(contests)
    }

    /// The command with no options, if there is a clip for it. FFmpeg gets a part of the video.
    fn plain_contest(&self, loops: u32) -> Result<Vec<Contest>> {
        let Some(clip) = &self.arguments.sdr else { return Ok(Vec::new()) };
        let part = loops.div_ceil(20);
        self.repeat(clip, loops, "sdr.mp4")?;
        self.repeat(clip, part, "sdr-part.mp4")?;
        let x264 = |name, preset| {
            let command = format!(
                "-hwaccel cuda -i sdr-part.mp4 -c:v libx264 -preset {preset} -crf 23 -f null -"
            );
            self.rival(name, command).doing(f64::from(part) / f64::from(loops))
        };
        let rivals = vec![
            x264("x264 medium", "medium"),
            x264("x264 veryfast", "veryfast"),
            x264("veryfast in 4 processes", "veryfast").times(4),
        ];
        Ok(vec![Contest {
            name: "1080p H.264 with no options",
            ours: "sdr.mp4 out.mp4".into(),
            rivals,
        }])
    }

    /// FFmpeg gets a part of the video, has its fastest ProRes encoder, and writes no file.
    fn editing_contests(&self) -> Result<Vec<Contest>> {
        let clip = &self.arguments.hdr;
        let loops = self.arguments.loops.unwrap_or(300);
        self.warm_up()?;
        let [part, short] = [10, 20].map(|parts| loops.div_ceil(parts));
        for (times, name) in [(loops, "hdr.mp4"), (part, "part.mp4"), (short, "short.mp4")] {
            self.repeat(clip, times, name)?;
        }

        let proxies = |name, input, repeats: u32| {
            let graph = format!("-i {input} -vf {CUDA_SHRINK},{LIBPLACEBO}:format=yuv422p10");
            self.rival(
                name,
                format!("{VULKAN} {ON_CUDA} {graph} -c:v prores_aw -profile:v 1 -f null -"),
            )
            .doing(f64::from(repeats) / f64::from(loops))
        };
        let masters =
            "-hwaccel cuda -i short.mp4 -pix_fmt yuv422p10 -c:v prores_aw -profile:v 3 -f null -";
        Ok(vec![
            Contest {
                name: "4K HDR to 1080p SDR ProRes LT",
                ours: format!("{TO_SDR} out.mov --profile lt"),
                rivals: vec![
                    proxies("one process", "part.mp4", part),
                    proxies("cut into 7 processes", "short.mp4", short).times(7),
                ],
            },
            Contest {
                name: "4K HDR to ProRes HQ",
                ours: "part.mp4 out.mov --profile hq".into(),
                rivals: vec![
                    self.rival("one process", masters.into())
                        .doing(f64::from(short) / f64::from(part)),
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
            rivals: vec![
                self.rival("zscale, tonemap", chain(ZSCALE_TO_LINEAR, ZSCALE_SHRINK)),
                self.rival("the same, shrinking first", chain(ZSCALE_SHRINK, ZSCALE_TO_LINEAR)),
            ],
        }];
        if let Some(sdr) = &self.arguments.sdr {
            self.repeat(sdr, 2 * loops, "sdr.mp4")?;
            let ours = "sdr.mp4 out.mp4 --effort fast --hwaccel off";
            let in_one_piece = Rival {
                name: "Framestay in one segment".into(),
                program: self.arguments.framestay.clone(),
                commands: vec![format!(
                    "convert {ours} --overwrite --lanes 1 --segment-seconds 86400"
                )],
                work: 1.0,
            };
            contests.push(Contest {
                name: "plain H.264 transcode",
                ours: ours.into(),
                rivals: vec![
                    self.rival("x264", format!("-i sdr.mp4 {X264} out.mp4")),
                    in_one_piece,
                ],
            });
        }
        Ok(contests)
    }

    fn rival(&self, name: &str, arguments: String) -> Rival {
        let program = self.arguments.ffmpeg.clone();
        let command = format!("{QUIETLY} {arguments}");
        Rival { name: format!("FFmpeg: {name}"), program, commands: vec![command], work: 1.0 }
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
            }
        }

        let frames = report["frames"].as_f64().context("the report has no frames")?;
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
        // Gigabytes take a while to delete, which is no part of the next run.
        _ = std::fs::remove_file(self.folder.path().join("out.mov"));
        let report = std::fs::read(self.folder.path().join("report.json"))?;
        Ok((seconds, serde_json::from_slice(&report)?))
    }

    /// The seconds until the last of a rival's processes has ended.
    fn race(&self, rival: &Rival) -> Result<f64> {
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
    print!("  {name:36}{median:7.1} fps ({:.1} to {:.1})", rates[0], rates[rates.len() - 1]);
    median
}
