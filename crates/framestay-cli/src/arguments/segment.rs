//! The steps of `segment`.

use super::Job;
use clap::Subcommand;
use std::path::PathBuf;

#[derive(Subcommand)]
pub enum Segment {
    /// Plan a conversion beside OUT, and print how many segments it has
    #[command(
        after_help = "Example:\n  count=$(framestay segment split film.mkv film.mp4 --size 1080p)\n  \
            seq 0 $((count - 1)) | xargs -n 1 -P 4 framestay segment run film.mp4\n  \
            framestay segment join film.mp4",
        mut_arg("discard", |discard| discard.hide(true))
    )]
    Split {
        /// Give up the segments of an earlier run, rather than keep those of the same job
        #[arg(long)]
        restart: bool,

        /// Print JSON, which also lists the segments that are still to be made
        #[arg(long)]
        json: bool,

        #[command(flatten)]
        job: Box<Job>,
    },

    /// Make one segment, unless it is finished; they can run anywhere, in any order, and twice
    Run {
        /// The output that was split
        #[arg(value_name = "OUT")]
        output: PathBuf,

        /// The segment, from 0
        #[arg(value_name = "N")]
        segment: usize,
    },

    /// Make OUT of its finished segments, and remove them
    Join {
        /// The output that was split
        #[arg(value_name = "OUT")]
        output: PathBuf,

        /// Write a report of the job, as JSON
        #[arg(long, value_name = "FILE")]
        report: Option<PathBuf>,
    },
}
