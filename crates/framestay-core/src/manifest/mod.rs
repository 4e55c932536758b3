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

/// A segment of a track, which is a file. Its times are in the track's ticks.
#[derive(Clone, Copy, Debug)]
pub struct MediaSegment {
    /// The time of the segment's first frame.
    pub start: i64,
    /// The time at which the segment's last frame ends.
    pub end: i64,
    /// The size of the segment's file.
    pub bytes: u64,
}

/// A finished track.
#[derive(Clone, Debug)]
pub struct TrackPlaylist {
    /// The prefix of the track's file names, which has only letters, digits and hyphens.
    pub name: String,
    /// Whether the track is video, audio or subtitles, with its format.
    pub media: Media,
    /// The track's codec string (RFC 6381), such as `avc1.64001f`.
    pub codec: String,
    /// The codec string and the brand of the track's Dolby Vision, which a player may use or leave.
    pub supplemental_codec: Option<(String, &'static str)>,
    /// The track's language tag.
    pub language: Option<String>,
    /// The track's name in a player's menu.
    pub title: Option<String>,
    /// Whether players choose this track by default.
    pub is_default: bool,
    /// Whether each segment can be decoded alone. Copied video may have open GOPs.
    pub is_independent: bool,
    /// The time base of the track's segments.
    pub time_base: Fraction,
    /// The track's media segments, in order.
    pub segments: Vec<MediaSegment>,
}

impl TrackPlaylist {
    /// The name of the file that a player needs before any segment.
    pub fn header_name(&self) -> String {
        format!("{}-init.m4s", self.name)
    }

    /// The name of the segment at this `index`.
    pub fn segment_name(&self, index: usize) -> String {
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
        let is_number = |text: &str| text.parse::<u32>().is_ok();
        let Some((stem, extension)) = name.rsplit_once('.') else { return false };
        let (kind, number, segment) = match stem.split('-').collect::<Vec<_>>()[..] {
            [kind, number] => (kind, number, None),
            [kind, number, segment] => (kind, number, Some(segment)),
            _ => return false,
        };
        let is_track =
            matches!(kind, "video" | "audio" | "subtitles") && number.split('x').all(is_number);
        let is_file = match segment {
            Some(segment) => extension == "m4s" && (segment == "init" || is_number(segment)),
            None => matches!(extension, "m3u8" | "vtt"),
        };
        is_track && is_file
    }

    fn seconds(&self, segment: &MediaSegment) -> f64 {
        (segment.end - segment.start).max(1) as f64 * self.time_base.value()
    }

    /// When its last segment ends, in seconds.
    fn end(&self) -> f64 {
        self.segments.last().map_or(0.0, |last| last.end as f64 * self.time_base.value())
    }

    /// The bits a second of its densest segment.
    fn peak_bitrate(&self) -> f64 {
        self.segments
            .iter()
            .map(|segment| 8.0 * segment.bytes as f64 / self.seconds(segment))
            .fold(0.0, f64::max)
    }

    fn mean_bitrate(&self) -> f64 {
        let bytes: u64 = self.segments.iter().map(|segment| segment.bytes).sum();
        let seconds: f64 = self.segments.iter().map(|segment| self.seconds(segment)).sum();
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

/// The seconds of the longest segment of video or audio.
fn longest_segment(tracks: &[TrackPlaylist]) -> f64 {
    let timed = tracks.iter().filter(|track| !track.is_subtitles());
    timed
        .flat_map(|track| track.segments.iter().map(|segment| track.seconds(segment)))
        .fold(0.0, f64::max)
}

fn in_uri(name: &OsStr) -> String {
    percent_encode(name.as_encoded_bytes(), ESCAPED).to_string()
}
