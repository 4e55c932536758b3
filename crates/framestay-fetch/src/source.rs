//! What is to be downloaded.

use crate::{Result, refuse};
use std::ops::Range;
use std::time::Duration;
use url::Url;

/// No track has more segments than this, which is over a week of segments of two seconds.
const MOST_SEGMENTS: usize = 500_000;
/// The most bytes that the links of one track have together.
const MOST_LINK_BYTES: usize = 64 << 20;

/// The video behind a link.
pub struct Source {
    /// A name for its file that is safe on every system, without an extension.
    pub stem: String,
    /// The extension of a file that is whole as the server has it. Without one, its tracks need a container.
    pub extension: Option<String>,
    /// How long a stream's playlist says that it is.
    pub length: Option<Duration>,
    /// What the user should know.
    pub warnings: Vec<String>,
    /// The video, and then any audio that it lacks.
    pub(crate) tracks: Vec<Track>,
}

/// The segments whose bytes make one file.
pub(crate) struct Track {
    pub segments: Vec<Segment>,
    /// What each request must carry.
    pub headers: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Segment {
    pub url: Url,
    pub range: Option<Range<u64>>,
    /// For AES-128, where the key is and the initialisation vector.
    pub key: Option<(Url, [u8; 16])>,
}

impl Segment {
    pub fn whole(url: Url) -> Self {
        Self { url, range: None, key: None }
    }
}

/// The segments of a track. A short manifest can name any number of them, with links of any length.
pub(crate) fn collect(named: impl Iterator<Item = Result<Segment>>) -> Result<Vec<Segment>> {
    let mut segments = Vec::new();
    let mut link_bytes = 0;
    for segment in named {
        let segment = segment?;
        link_bytes += segment.url.as_str().len();
        link_bytes += segment.key.as_ref().map_or(0, |(url, _)| url.as_str().len());
        if segments.len() == MOST_SEGMENTS || link_bytes > MOST_LINK_BYTES {
            return refuse(format_args!(
                "it has more than {MOST_SEGMENTS} segments, or more than {} MiB of links",
                MOST_LINK_BYTES >> 20
            ));
        }
        segments.push(segment);
    }
    Ok(segments)
}

/// The address that a `link` in the document at `base` means. It can only be on the web.
pub(crate) fn link_from(base: Option<&Url>, link: &str) -> Result<Url> {
    match Url::options().base_url(base).parse(link.trim()) {
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        // The link itself may hold a password or a token.
        _ if base.is_some() => {
            refuse("its playlist has no link that begins with http:// or https://")
        }
        _ => refuse("that is no link that begins with http:// or https://"),
    }
}

pub(crate) const LIVE: &str = "it is a live stream, which has no end to download to";
pub(crate) const PROTECTED: &str = "it is protected against copying (DRM)";
pub(crate) const SEVERAL_PARTS: &str =
    "it is made of several streams with headers of their own, as around advertisements";
pub(crate) const OTHER_TRACKS: &str =
    "the stream's subtitles and further audio tracks are left out";
