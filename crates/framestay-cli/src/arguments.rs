//! The command line.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use framestay::{
    Bitrate, Bridge, Chroma, Codec, ColorTarget, Conversion, Decoder, Effort, Encoder,
    FilterChoice, Hwaccel, Rate, Settings, SizeLimit, parse_time,
};
use std::path::PathBuf;
use std::time::Duration;

/// A parser for one of the library's enums, which lists its values in the help.
macro_rules! one_of {
    ($enum:ty) => {
        PossibleValuesParser::new(<$enum>::ALL.iter().map(|value| value.name()))
            .try_map(|name| name.parse::<$enum>())
    };
}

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

    /// Where to begin: 90, 1.5, 1:30 or 00:01:30.500
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    start: Option<Duration>,

    /// How much to convert
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    duration: Option<Duration>,

    /// The box to fit the picture into: WxH, or 720p, 1080p, 2160p, which turn for portrait video
    #[arg(long, help_heading = "Picture")]
    size: Option<SizeLimit>,

    /// Keep HDR, or tone-map it to SDR
    #[arg(long, value_parser = one_of!(ColorTarget), default_value_t, help_heading = "Picture")]
    color: ColorTarget,

    /// [default: h264, or hevc for HDR; vp9 in WebM]
    #[arg(long, value_parser = one_of!(Codec), help_heading = "Encoding")]
    codec: Option<Codec>,

    /// Bits per sample: 8, 10 or 12 [default: by codec and source]
    #[arg(long, value_name = "BITS", help_heading = "Encoding")]
    depth: Option<u8>,

    /// Chroma subsampling [default: 420; by the source for prores and ffv1]
    #[arg(long, value_parser = one_of!(Chroma), help_heading = "Encoding")]
    chroma: Option<Chroma>,

    /// Constant quality; lower is better [default: 23 for h264, 24 for hevc, 31 for vp9 and av1]
    #[arg(long, value_name = "N", help_heading = "Encoding")]
    crf: Option<f32>,

    /// Average bits per second, such as 8M, in place of constant quality
    #[arg(long, value_name = "RATE", conflicts_with = "crf", help_heading = "Encoding")]
    bitrate: Option<Bitrate>,

    /// Time spent on a smaller file
    #[arg(long, value_parser = one_of!(Effort), default_value_t, help_heading = "Encoding")]
    effort: Effort,

    /// Hardware decoders and encoders; 'on' fails if the job would use neither
    #[arg(long, value_parser = one_of!(Hwaccel), default_value_t, help_heading = "Route")]
    hwaccel: Hwaccel,

    /// Where pictures are processed; 'gpu' takes a software adapter too
    #[arg(long, value_parser = one_of!(FilterChoice), default_value_t, help_heading = "Route")]
    filters: FilterChoice,

    /// Force a decoder
    #[arg(long, value_parser = one_of!(Decoder), help_heading = "Route")]
    decoder: Option<Decoder>,

    /// Force an encoder
    #[arg(long, value_parser = one_of!(Encoder), help_heading = "Route")]
    encoder: Option<Encoder>,

    /// Force a bridge
    #[arg(long, value_parser = one_of!(Bridge), help_heading = "Route")]
    bridge: Option<Bridge>,
}

impl Job {
    pub fn conversion<'a>(&self) -> Conversion<'a> {
        let mut settings = Settings::default();
        settings.size = self.size;
        settings.color = self.color;
        settings.codec = self.codec;
        settings.depth = self.depth;
        settings.chroma = self.chroma;
        settings.rate = self.crf.map(Rate::Crf).or(self.bitrate.map(Rate::Bitrate));
        settings.effort = self.effort;
        settings.start = self.start.unwrap_or_default();
        settings.duration = self.duration;
        settings.hwaccel = self.hwaccel;
        settings.filters = self.filters;
        settings.decoder = self.decoder;
        settings.encoder = self.encoder;
        settings.bridge = self.bridge;

        match &self.output {
            Some(output) => {
                Conversion::new(&self.input, output, settings).overwrite(self.overwrite)
            }
            None => Conversion::discarding(&self.input, settings),
        }
    }
}
