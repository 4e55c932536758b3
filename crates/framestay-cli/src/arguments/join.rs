//! The arguments of `join`.

use anyhow::Result;
use clap::Args;
use framestay_options::{Defaults, Options};
use std::path::PathBuf;

#[derive(Args)]
pub struct Join {
    /// The clips, in order
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,

    /// The file to write
    #[arg(long, value_name = "OUT")]
    pub output: PathBuf,

    /// Replace an output that exists
    #[arg(long)]
    pub overwrite: bool,

    /// Start afresh, rather than go on from the clips that an earlier run encoded
    #[arg(long)]
    restart: bool,

    /// Write a report of the job, as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,

    #[command(flatten)]
    options: Options,
}

impl Join {
    /// Every file that it names.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.inputs.iter().chain([&self.output]).chain(self.options.files())
    }

    pub fn job<'a>(&self) -> Result<framestay::Join<'a>> {
        let mut defaults = Defaults::read()?;
        // They would ask for clips to be encoded that can be copied.
        defaults.drop_picture_options();
        let job =
            framestay::Join::new(&self.inputs, &self.output, self.options.settings(defaults)?);
        Ok(job.overwrite(self.overwrite).restart(self.restart).protect(self.options.files()))
    }
}
