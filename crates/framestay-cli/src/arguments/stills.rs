//! The arguments of `stills`.

use anyhow::Result;
use clap::{ArgGroup, Args};
use framestay::{Moments, StillFormat, parse_time};
use framestay_options::{Defaults, Processing, one_of};
use std::path::PathBuf;
use std::time::Duration;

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
    #[arg(long, value_name = "TIME", value_parser = parse_time, value_delimiter = ',', group = "when", conflicts_with_all = ["start", "duration", "end"])]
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
        let defaults = Defaults::read()?;
        let mut settings = self.processing.settings(&defaults)?;
        settings.gpus = defaults.gpus;
        let job = framestay::Stills::new(&self.input, &self.folder, moments, settings);
        Ok(job.format(self.format).protect(self.processing.files()).overwrite(self.overwrite))
    }
}
