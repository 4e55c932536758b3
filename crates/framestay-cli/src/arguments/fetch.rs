//! The arguments of `fetch`.

use clap::Args;
use framestay::parse_time;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
pub struct Fetch {
    /// A video file, an .m3u8 or .mpd stream, or with yt-dlp a web page
    #[arg(value_name = "URL")]
    link: String,

    /// The file to write, or a folder [default: the server's name for it, in this folder]
    #[arg(value_name = "OUT")]
    output: Option<PathBuf>,

    /// Ask again once the server has sent nothing for this long [default: 20]
    #[arg(long, value_name = "SECONDS", value_parser = parse_time)]
    timeout: Option<Duration>,

    /// Replace an output that exists
    #[arg(long)]
    overwrite: bool,
}

impl Fetch {
    pub fn job<'a>(&self) -> framestay::Fetch<'a> {
        let job = framestay::Fetch::new(&self.link).to(self.output.clone().unwrap_or_default());
        match self.timeout {
            Some(patience) => job.overwrite(self.overwrite).timeout(patience),
            None => job.overwrite(self.overwrite),
        }
    }
}
