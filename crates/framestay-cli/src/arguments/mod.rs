//! The command line.

mod animate;
mod devices;
#[cfg(all(feature = "player", target_os = "linux"))]
mod display;
mod fetch;
mod join;
#[cfg(feature = "player")]
mod play;
mod recover;
mod segment;
mod stills;
mod tips;

pub use animate::Animate;
pub use devices::{Devices, SelfTest};
pub use fetch::Fetch;
pub use join::Join;
#[cfg(feature = "player")]
pub use play::Play;
pub use recover::Recover;
pub use segment::Segment;
pub use stills::Stills;

use crate::print;
use anyhow::{Result, anyhow};
use clap::{Arg, Args, Parser, Subcommand};
use framestay::{Batch, Container, Conversion, Denoise, parse_time};
use framestay_options::{Options, WrongUsage, one_of};
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

/// Converts video with the frames kept on the GPU, and says which way they went.
#[derive(Parser)]
#[command(name = "framestay", version, max_term_width = 100)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,

    /// Print nothing but errors
    #[arg(short, long, global = true, help_heading = "Messages")]
    pub quiet: bool,

    /// Log each step, and FFmpeg's own warnings
    #[arg(short, long, global = true, conflicts_with = "quiet", help_heading = "Messages")]
    pub verbose: bool,
}

impl Arguments {
    /// Reads those after the program's name. On a mistake, or a request for help, it says so and exits.
    pub fn read(arguments: &[OsString]) -> Self {
        let name = OsString::from("framestay");
        let words = [name].into_iter().chain(join_denoise_strength(arguments));
        Self::try_parse_from(words).unwrap_or_else(|mut error| {
            tips::correct(&mut error);
            // The message may repeat an argument, whose line breaks cannot be told from its own.
            if error.use_stderr()
                && arguments
                    .iter()
                    .any(|argument| !print::is_printable(&argument.to_string_lossy()))
            {
                print::to_stderr(&(print::line(&error.to_string().replace('\n', " ")) + "\n"));
                std::process::exit(error.exit_code());
            }
            error.exit()
        })
    }
}

/// Makes `--denoise=strong` of `--denoise strong`. Any other word after that option is a file's name.
fn join_denoise_strength(arguments: &[OsString]) -> Vec<OsString> {
    let mut words: Vec<OsString> = Vec::new();
    for word in arguments {
        let is_strength = Denoise::ALL.iter().any(|strength| word == strength.name());
        match words.last_mut() {
            Some(option) if is_strength && option == "--denoise" => {
                option.push("=");
                option.push(word);
            }
            _ => words.push(word.clone()),
        }
    }
    words
}

/// The options that most people need, which are all that `-h` shows.
const COMMON_OPTIONS: &str = "output out-dir overwrite preset dry-run start end size max-size color codec crf target-size \
    ladder audio-channels loudness no-audio subtitles burn-timecode text watermark denoise upscale repair";

fn shorten_help(option: Arg) -> Arg {
    let is_rare = option
        .get_long()
        .is_some_and(|name| !COMMON_OPTIONS.split_whitespace().any(|common| common == name));
    option.hide_short_help(is_rare)
}

#[derive(Subcommand)]
pub enum Command {
    /// Convert a file, or many; run it again to go on after a stop
    #[command(
        override_usage = "framestay convert IN OUT [OPTIONS]\n       framestay convert IN... --out-dir DIR [OPTIONS]",
        after_help = "Examples:\n  framestay convert holiday.mov holiday.mp4 --size 1080p --color sdr\n  \
            framestay convert card-1 card-2 --out-dir proxies --size 720p",
        mut_arg("output", |output| output.required_unless_present("out_dir")),
        mut_args(shorten_help)
    )]
    Convert(Convert),

    /// Join clips into one file: by copying where they match, and else by encoding
    #[command(
        after_help = "Example:\n  framestay join GH010042.MP4 GH020042.MP4 --output whole.mp4",
        mut_args(shorten_help)
    )]
    Join(Join),

    /// Rebuild an MP4 or MOV file whose recording was cut off
    #[command(after_help = "Example:\n  framestay recover broken.mp4 whole.mp4 --like good.mp4")]
    Recover(Recover),

    /// Download a video; run it again to go on after a stop
    #[command(
        after_help = "Example:\n  framestay fetch https://example.com/talk/master.m3u8 talk.mp4"
    )]
    Fetch(Fetch),

    /// List the presets, your own among them
    Presets,

    /// Show the route that convert would take, and every candidate's score
    Plan(Plan),

    /// Try a conversion on a few seconds: the source on the left, the result on the right
    #[command(
        after_help = "Example:\n  framestay preview tape.mkv look.mp4 --at 12:30 --repair --upscale 2",
        mut_arg("output", |output| output.help("The clip to write, or a .png file")),
        mut_arg("discard", |discard| discard.hide(true))
    )]
    Preview(Preview),

    /// Play files in a window, with convert's picture options and models; ? lists the keys
    #[cfg(feature = "player")]
    #[command(after_help = "Example:\n  framestay play tape.mkv --repair --upscale 2 --compare")]
    Play(Play),

    /// Open the window, with tasks, a preview and a queue
    #[cfg(feature = "app")]
    App {
        /// Videos, or folders of them, to begin with
        #[arg(value_name = "FILE")]
        files: Vec<PathBuf>,
    },

    /// The process in which a queue runs one job
    #[cfg(feature = "app")]
    #[command(hide = true)]
    QueueWorker,

    /// Write frames as PNG or JPEG files, or as one contact sheet
    #[command(
        after_help = "Example:\n  framestay stills holiday.mov pictures --every 10 --size 720p"
    )]
    Stills(Stills),

    /// Make a character go a route, from motion capture: as a video, a .bvh or a .glb file
    #[command(
        after_help = "Example:\n  framestay animate --clips mocap/*.bvh --unit 0.01 --route route.json --output walk.mp4",
        mut_arg("fps", |fps| fps.help("Frames a second [default: 30 for video, 60 otherwise]")),
        mut_arg("color", |color| color.help("The kind of colour to render; keep is sdr")),
        mut_arg("preserve", |preserve| preserve.hide(true))
    )]
    Animate(Animate),

    /// Convert a file in steps that other machines can share: split, run each segment, join
    #[command(subcommand)]
    Segment(Segment),

    /// Describe a file
    Probe {
        #[arg(value_name = "IN")]
        input: PathBuf,

        /// Print JSON
        #[arg(long)]
        json: bool,
    },

    /// List GPUs, decoders, bridges and encoders, and say why any are missing
    Devices(Devices),

    /// List the plug-ins and the folders that they come from, and say why any is refused
    Plugins {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },

    /// One process of `devices --test`
    #[command(subcommand, hide = true)]
    SelfTest(SelfTest),

    /// Print the script that completes commands in a shell
    #[command(
        after_help = "Example:\n  framestay completions bash > ~/.local/share/bash-completion/completions/framestay"
    )]
    Completions { shell: clap_complete::Shell },

    /// Write the manual pages into a folder
    #[command(hide = true)]
    Manual { folder: PathBuf },
}

#[derive(Args)]
pub struct Convert {
    /// Write a report of the job, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,

    /// Start afresh, rather than go on from the segments of an earlier run
    #[arg(long, conflicts_with = "discard")]
    pub restart: bool,

    #[arg(index = 3, value_name = "IN", hide = true)]
    more_inputs: Vec<PathBuf>,

    /// Take every name as an input, a file or a folder, and write the outputs into this folder
    #[arg(long, value_name = "DIR", conflicts_with = "discard", help_heading = "Batches")]
    pub out_dir: Option<PathBuf>,

    /// The kind of file for a batch, or for - as OUT [default: mp4; mov for prores, mkv for ffv1]
    #[arg(long, value_parser = one_of!(Container), conflicts_with = "discard", help_heading = "Batches")]
    container: Option<Container>,

    /// Leave alone the files with a name or a folder like this, such as '*.LRV' or Sub; repeat it for several
    #[arg(long, value_name = "PATTERN", requires = "out_dir", help_heading = "Batches")]
    exclude: Vec<String>,

    /// Put all outputs straight into the folder, with no subfolders
    #[arg(long, requires = "out_dir", help_heading = "Batches")]
    flat: bool,

    /// Say what would be done, and write nothing
    #[arg(long, conflicts_with = "report", help_heading = "Batches")]
    pub dry_run: bool,

    /// Text for each name, before its extension
    #[arg(
        long,
        value_name = "TEXT",
        requires = "out_dir",
        allow_hyphen_values = true,
        help_heading = "Batches"
    )]
    suffix: Option<String>,

    /// Skip each file whose output exists, whatever that was made from
    #[arg(long, requires = "out_dir", conflicts_with = "overwrite", help_heading = "Batches")]
    skip_existing: bool,

    #[command(flatten)]
    pub job: Job,
}

impl Convert {
    /// Every file and folder that it names.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.job.paths().chain(&self.more_inputs)
    }

    /// The conversion of its one file.
    pub fn conversion<'a>(&self) -> Result<Conversion<'a>> {
        let container = self.container.or(self.job.container());
        let job = self.job.conversion_to(container)?.restart(self.restart);
        Ok(match self.container {
            Some(container) => job.to_container(container),
            None => job,
        })
    }

    /// `None` if it is about one file.
    pub fn batch<'a>(&self) -> Result<Option<Batch<'a>>> {
        let Some(folder) = &self.out_dir else {
            let remedy =
                WrongUsage("several inputs need a folder for their outputs (--out-dir)".into());
            return if self.more_inputs.is_empty() { Ok(None) } else { Err(anyhow!(remedy)) };
        };
        let batch =
            Batch::new(self.paths(), folder, self.job.options.settings_for(self.container)?)
                .exclude(&self.exclude)
                .flat(self.flat)
                .dry_run(self.dry_run)
                .suffix(self.suffix.clone().unwrap_or_default())
                .overwrite(self.job.overwrite)
                .skip_existing(self.skip_existing)
                .protect(self.job.other_files())
                .restart(self.restart);
        Ok(Some(match self.container {
            Some(container) => batch.container(container),
            None => batch,
        }))
    }
}

#[derive(Args)]
pub struct Plan {
    /// Print JSON
    #[arg(long)]
    pub json: bool,

    #[command(flatten)]
    pub job: Job,
}

#[derive(Args)]
pub struct Preview {
    /// Where the sample begins [default: where the job does]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    at: Option<Duration>,

    /// How long it is [default: 3, and for a PNG its one frame]
    #[arg(long, value_parser = parse_time)]
    seconds: Option<Duration>,

    /// Write the estimate and the route, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,

    #[command(flatten)]
    pub job: Job,
}

impl Preview {
    pub fn job<'a>(&self) -> Result<framestay::Preview<'a>> {
        let Job { input, output, overwrite, .. } = &self.job;
        let output =
            output.as_ref().ok_or_else(|| anyhow!(WrongUsage("a preview needs OUT".into())))?;
        let mut job = framestay::Preview::new(input, output, self.job.options.settings_for(None)?)
            .protect(self.job.other_files())
            .overwrite(*overwrite);
        if let Some(length) = self.seconds {
            job = job.length(length);
        }
        Ok(match self.at {
            Some(time) => job.at(time),
            None => job,
        })
    }
}

#[derive(Args)]
pub struct Job {
    /// The file to read, or - for standard input
    #[arg(index = 1, value_name = "IN")]
    pub input: PathBuf,

    /// The file to write: .mp4, .mov, .mkv, .webm, .ts, .mxf, .m3u8, .gif, .mp3, .wav, shot_0001.png and more, or -
    #[arg(index = 2, value_name = "OUT", required_unless_present = "discard")]
    pub output: Option<PathBuf>,

    /// In place of OUT: decode and process, but encode nothing; for measuring
    #[arg(long, conflicts_with_all = ["output", "crf", "bitrate", "effort", "encoder"])]
    discard: bool,

    /// Replace an output that exists
    #[arg(long)]
    pub overwrite: bool,

    #[command(flatten)]
    pub options: Options,
}

impl Job {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.input].into_iter().chain(&self.output)
    }

    /// The files that its options name.
    pub fn other_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.options.files()
    }

    fn container(&self) -> Option<Container> {
        Container::of(self.output.as_ref()?)
    }

    pub fn conversion<'a>(&self) -> Result<Conversion<'a>> {
        self.conversion_to(self.container())
    }

    fn conversion_to<'a>(&self, container: Option<Container>) -> Result<Conversion<'a>> {
        let settings = self.options.settings_for(container)?;
        Ok(match &self.output {
            Some(output) => Conversion::new(&self.input, output, settings)
                .protect(self.other_files())
                .overwrite(self.overwrite),
            None => Conversion::discarding(&self.input, settings),
        })
    }
}
