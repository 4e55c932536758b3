//! The arguments of `recover`.

use clap::Args;
use framestay::{FrameRate, Recovery};
use std::path::PathBuf;

#[derive(Args)]
pub struct Recover {
    /// The file that was cut off; it is only read
    #[arg(value_name = "IN")]
    input: PathBuf,

    /// The file to write: .mp4 or .mov
    #[arg(value_name = "OUT")]
    pub output: PathBuf,

    /// A good file that the same camera recorded with the same settings
    #[arg(long, value_name = "GOOD_FILE")]
    like: Option<PathBuf>,

    /// The recording's frame rate [default: the good file's]
    #[arg(long, value_name = "RATE")]
    input_fps: Option<FrameRate>,

    /// Replace an output that exists
    #[arg(long)]
    overwrite: bool,
}

impl Recover {
    pub fn job<'a>(&self) -> Recovery<'a> {
        let mut job = Recovery::new(&self.input, &self.output).overwrite(self.overwrite);
        if let Some(good_file) = &self.like {
            job = job.like(good_file);
        }
        if let Some(rate) = self.input_fps {
            job = job.input_fps(rate);
        }
        job
    }
}
