//! What is to be downloaded.

use crate::{Result, refuse};
use std::ops::Range;
use url::Url;

/// No track has more pieces than this, which is over a week of pieces of two seconds.
pub(crate) const MOST_PIECES: usize = 500_000;

/// The video behind a link.
pub struct Source {
    /// A name for its file that is safe on every system, without an extension.
    pub stem: String,
    /// The extension of a file that is whole as the server has it. Without one, its tracks need a container.
    pub extension: Option<String>,
    /// What the user should know.
    pub warnings: Vec<String>,
    /// The video, and then any audio that it lacks.
    pub(crate) tracks: Vec<Track>,
}

/// The pieces whose bytes make one file.
pub(crate) struct Track {
    pub pieces: Vec<Piece>,
    /// What each request must carry.
    pub headers: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Piece {
    pub url: Url,
    pub range: Option<Range<u64>>,
    /// For AES-128, where the key is and the initialisation vector.
    pub key: Option<(Url, [u8; 16])>,
}

impl Piece {
    pub fn whole(url: Url) -> Self {
        Self { url, range: None, key: None }
    }
}

/// The address that a `link` in the document at `base` means. It can only be on the web.
pub(crate) fn link_from(base: Option<&Url>, link: &str) -> Result<Url> {
    match Url::options().base_url(base).parse(link.trim()) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        _ => refuse(format_args!("'{link}' is no link that begins with http:// or https://")),
    }
}

pub(crate) const LIVE: &str = "it is a live stream, which has no end to download to";
pub(crate) const PROTECTED: &str = "it is protected against copying (DRM)";
pub(crate) const SEVERAL_PARTS: &str =
    "it is made of several streams with headers of their own, as around advertisements";
pub(crate) const OTHER_TRACKS: &str =
    "the stream's subtitles and further audio tracks are left out";
