//! The command line.

/// A parser for one of the library's enums, which lists its values in the help.
macro_rules! one_of {
    ($enum:ty) => {
        clap::builder::TypedValueParser::try_map(
            clap::builder::PossibleValuesParser::new(<$enum>::ALL.iter().map(|value| value.name())),
            |name| name.parse::<$enum>(),
        )
    };
}

mod options;

use anyhow::Result;
use clap::{ArgGroup, Args, Parser, Subcommand};
use framestay::{Conversion, Moments, StillFormat, parse_time};
use options::{Encoding, Processing, Tracks};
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

#[derive(Subcommand)]
pub enum Command {
    /// Convert a file
    #[command(
        after_help = "Example:\n  framestay convert holiday.mov holiday.mp4 --size 1080p --color sdr"
    )]
    Convert(Convert),

    /// Show the route that convert would take, and every candidate's score
    Plan(Plan),

    /// Write frames as PNG or JPEG files, or as one contact sheet
    #[command(
        after_help = "Example:\n  framestay stills holiday.mov pictures --every 10 --size 720p"
    )]
    Stills(Stills),

    /// Describe a file
    Probe {
        #[arg(value_name = "IN")]
        input: PathBuf,

        /// Print JSON
        #[arg(long)]
        json: bool,
    },

    /// List GPUs, decoders, bridges and encoders, and say why any are missing
    Devices {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
pub struct Convert {
    /// Write a report of the job, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,

    #[command(flatten)]
    pub job: Job,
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
pub struct Job {
    /// The file to read
    #[arg(value_name = "IN")]
    pub input: PathBuf,

    /// The file to write: .mp4, .mov, .mkv or .webm
    #[arg(value_name = "OUT", required_unless_present = "discard")]
    pub output: Option<PathBuf>,

    /// In place of OUT: decode and process, but encode nothing; for measuring
    #[arg(long, conflicts_with_all = ["output", "crf", "bitrate", "effort", "encoder"])]
    discard: bool,

    /// Replace OUT if it exists
    #[arg(long)]
    pub overwrite: bool,

    #[command(flatten)]
    pub processing: Processing,

    #[command(flatten)]
    encoding: Encoding,

    #[command(flatten)]
    tracks: Tracks,
}

impl Job {
    pub fn conversion<'a>(&self) -> Result<Conversion<'a>> {
        let mut settings = self.processing.settings()?;
        self.encoding.apply(&mut settings);
        self.tracks.apply(&mut settings);
        Ok(match &self.output {
            Some(output) => {
                Conversion::new(&self.input, output, settings).overwrite(self.overwrite)
            }
            None => Conversion::discarding(&self.input, settings),
        })
    }
}

#[derive(Args)]
#[command(group = ArgGroup::new("when").required(true))]
pub struct Stills {
    /// The file to read
    #[arg(value_name = "IN")]
    input: PathBuf,

    /// The folder to write into, which is made if need be
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// The picture at this time; repeat it, or put commas between several
    #[arg(long, value_name = "TIME", value_parser = parse_time, value_delimiter = ',', group = "when", conflicts_with_all = ["start", "duration"])]
    at: Vec<Duration>,

    /// A picture at this interval
    #[arg(long, value_name = "TIME", value_parser = parse_time, group = "when")]
    every: Option<Duration>,

    /// One contact sheet of so many tiles across and down; --size is then a tile's [default: 480x480]
    #[arg(long, value_name = "COLUMNSxROWS", value_parser = parse_sheet, group = "when")]
    sheet: Option<Moments>,

    /// The kind of file
    #[arg(long, value_parser = one_of!(StillFormat), default_value_t)]
    format: StillFormat,

    /// Replace files that exist
    #[arg(long)]
    overwrite: bool,

    #[command(flatten)]
    processing: Processing,
}

fn parse_sheet(text: &str) -> Result<Moments, &'static str> {
    let numbers = text
        .split_once(['x', 'X'])
        .and_then(|(columns, rows)| columns.parse().ok().zip(rows.parse().ok()));
    numbers
        .map(|(columns, rows)| Moments::Sheet { columns, rows })
        .ok_or("expected COLUMNSxROWS, like 4x4")
}

impl Stills {
    pub fn job<'a>(&self) -> Result<framestay::Stills<'a>> {
        let moments = self.sheet.clone().or(self.every.map(Moments::Every));
        let moments = moments.unwrap_or_else(|| Moments::At(self.at.clone()));
        let job =
            framestay::Stills::new(&self.input, &self.folder, moments, self.processing.settings()?);
        Ok(job.format(self.format).overwrite(self.overwrite))
    }
}
