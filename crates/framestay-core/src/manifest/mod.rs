//! The playlists of HLS and the manifest of DASH, written from what each track has come to.

mod dash;
mod hls;

pub use dash::dash;
pub use hls::{hls_master, hls_media};

use crate::size::Size;
use crate::time::Fraction;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use std::ffi::OsStr;

/// What a name keeps as it is in a URI (RFC 3986, 2.3).
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// What a track holds.
#[derive(Clone, Debug)]
pub enum Media {
    /// A rendition of the video.
    Video {
        /// The rendition's picture size.
        size: Size,
        /// The rendition's nominal frame rate.
        rate: Option<Fraction>,
        /// `SDR`, `PQ` or `HLG`.
        range: &'static str,
    },
    /// Audio.
    Audio {
        /// The number of audio channels.
        channels: usize,
    },
    /// One file of WebVTT.
    Subtitles,
}

/// A piece of a track, which is a file. Its times are in the track's ticks.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    /// The time of the piece's first frame.
    pub start: i64,
    /// The time at which the piece's last frame ends.
    pub end: i64,
    /// The size of the piece's file.
    pub bytes: u64,
}

/// A finished track.
#[derive(Clone, Debug)]
pub struct Listing {
    /// The prefix of the track's file names, which has only letters, digits and hyphens.
    pub name: String,
    /// Whether the track is video, audio or subtitles, with its format.
    pub media: Media,
    /// The track's codec string (RFC 6381), such as `avc1.64001f`.
    pub codec: String,
    /// The track's language tag.
    pub language: Option<String>,
    /// The track's name in a player's menu.
    pub title: Option<String>,
    /// Whether players choose this track by default.
    pub is_default: bool,
    /// The time base of the track's pieces.
    pub time_base: Fraction,
    /// The track's media segments, in order.
    pub pieces: Vec<Piece>,
}

impl Listing {
    /// The name of the file that a player needs before any piece.
    pub fn header_name(&self) -> String {
        format!("{}-init.m4s", self.name)
    }

    /// The name of the piece at this `index`.
    pub fn piece_name(&self, index: usize) -> String {
        match self.media {
            Media::Subtitles => format!("{}.vtt", self.name),
            _ => format!("{}-{:05}.m4s", self.name, index + 1),
        }
    }

    /// The name of its own playlist, in HLS.
    pub fn playlist_name(&self) -> String {
        format!("{}.m3u8", self.name)
    }

    /// Whether a file's `name` is of the kind that a track has.
    pub fn could_have(name: &str) -> bool {
        let is_of_a_track =
            ["video-", "audio-", "subtitles-"].iter().any(|kind| name.starts_with(kind));
        is_of_a_track && [".m4s", ".m3u8", ".vtt"].iter().any(|extension| name.ends_with(extension))
    }

    fn seconds(&self, piece: &Piece) -> f64 {
        (piece.end - piece.start).max(1) as f64 * self.time_base.value()
    }

    /// When its last piece ends, in seconds.
    fn end(&self) -> f64 {
        self.pieces.last().map_or(0.0, |last| last.end as f64 * self.time_base.value())
    }

    /// The bits a second of its densest piece.
    fn peak_bitrate(&self) -> f64 {
        self.pieces
            .iter()
            .map(|piece| 8.0 * piece.bytes as f64 / self.seconds(piece))
            .fold(0.0, f64::max)
    }

    fn mean_bitrate(&self) -> f64 {
        let bytes: u64 = self.pieces.iter().map(|piece| piece.bytes).sum();
        let seconds: f64 = self.pieces.iter().map(|piece| self.seconds(piece)).sum();
        8.0 * bytes as f64 / seconds.max(f64::MIN_POSITIVE)
    }

    fn is_video(&self) -> bool {
        matches!(self.media, Media::Video { .. })
    }

    fn is_audio(&self) -> bool {
        matches!(self.media, Media::Audio { .. })
    }

    fn is_subtitles(&self) -> bool {
        matches!(self.media, Media::Subtitles)
    }
}

/// The seconds of the longest piece of video or audio.
fn longest_piece(tracks: &[Listing]) -> f64 {
    let timed = tracks.iter().filter(|track| !track.is_subtitles());
    timed
        .flat_map(|track| track.pieces.iter().map(|piece| track.seconds(piece)))
        .fold(0.0, f64::max)
}

fn in_uri(name: &OsStr) -> String {
    percent_encode(name.as_encoded_bytes(), ESCAPED).to_string()
}
