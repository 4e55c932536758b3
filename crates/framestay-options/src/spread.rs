//! The options that say how much of the machine a job takes.

use crate::{Defaults, fill, set};
use clap::Args;
use framestay::{Load, Settings, parse_time};
use std::time::Duration;

/// How a job's work is spread.
#[derive(Args)]
#[command(next_help_heading = "Load")]
pub struct Spread {
    /// How much of the machine to take; the keys l, b and f change it while the job runs [default: balanced]
    #[arg(long, value_name = "LEVEL", value_parser = one_of!(Load))]
    load: Option<Load>,

    /// Use only these GPUs, by the numbers that devices gives them: 0,1
    #[arg(long, value_name = "N", value_delimiter = ',')]
    gpus: Vec<usize>,

    /// How many segments run at once [default: by the load and the machine]
    #[arg(long, value_name = "N")]
    lanes: Option<usize>,

    /// About how long a segment is [default: up to a minute]
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    segment_seconds: Option<Duration>,
}

impl Spread {
    pub fn apply_defaults(&self, settings: &mut Settings, defaults: &Defaults) {
        fill(&mut settings.load, defaults.load);
        fill(&mut settings.gpus, Some(defaults.gpus.clone()));
        fill(&mut settings.segment_length, defaults.segment_seconds);
        if self.load.is_none() {
            fill(&mut settings.lanes, defaults.lanes);
        }
    }

    pub fn apply(&self, settings: &mut Settings) {
        set(&mut settings.load, self.load);
        set(&mut settings.lanes, self.lanes);
        set(&mut settings.segment_length, self.segment_seconds);
        if !self.gpus.is_empty() {
            settings.gpus.clone_from(&self.gpus);
        }
    }
}
