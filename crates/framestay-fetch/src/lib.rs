//! Downloading video: a direct link, HLS, DASH, or a web page by way of yt-dlp.
//!
//! [`resolve`] finds the [`Source`] behind a link, and [`download`] makes a file of each of its tracks. This is the
//! only crate that uses the network. It serves the `framestay` crate, which is the stable interface.

mod client;
mod dash;
mod download;
mod hls;
mod names;
mod packed_audio;
mod resolve;
mod source;
mod yt_dlp;

pub use client::{Client, Heartbeat};
pub use download::{Downloaded, download, remove_work};
pub use packed_audio::packed_audio_start;
pub use resolve::resolve;
pub use source::Source;

/// Why a download has failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A failure that another try may not meet.
    #[error("{0}")]
    Passing(String),
    /// A failure that would only come again.
    #[error("{0}")]
    Lasting(String),
    /// The server has no bytes in the range that was asked for.
    #[error("the server has less than it promised")]
    PastTheEnd,
    /// The files of the download cannot be written.
    #[error(transparent)]
    Disk(#[from] std::io::Error),
    /// The caller has stopped it.
    #[error("it was cancelled")]
    Cancelled,
}

/// The outcome of a step of a download.
pub type Result<T> = std::result::Result<T, Error>;

fn refuse<T>(cause: impl std::fmt::Display) -> Result<T> {
    Err(Error::Lasting(cause.to_string()))
}
