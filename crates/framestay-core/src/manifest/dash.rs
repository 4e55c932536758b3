//! MPEG-DASH (ISO/IEC 23009-1), in its profile for separate files.

use super::{Media, TrackPlaylist, in_uri, longest_segment};
use std::ffi::OsStr;

const NAMES: &str =
    r#"xmlns="urn:mpeg:dash:schema:mpd:2011" profiles="urn:mpeg:dash:profile:isoff-live:2011""#;
const SCTE_214: &str = r#"xmlns:scte214="urn:scte:dash:scte214-extensions""#;
const CHANNEL_SCHEME: &str = "urn:mpeg:dash:23003:3:audio_channel_configuration:2011";

/// The manifest of `tracks`, whose files are in a `folder` beside it.
pub fn dash(tracks: &[TrackPlaylist], folder: &OsStr) -> String {
    let folder = in_uri(folder);
    let length = tracks.iter().map(TrackPlaylist::end).fold(0.0, f64::max);
    let buffer = longest_segment(tracks);
    let (videos, others): (Vec<_>, Vec<_>) = tracks.iter().partition(|track| track.is_video());
    let sets = [&videos[..]].into_iter().chain(others.chunks(1));
    let sets: String = sets.map(|set| adaptation_set(set, &folder)).collect();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <MPD {NAMES} type=\"static\" mediaPresentationDuration=\"PT{length:.3}S\" minBufferTime=\"PT{buffer:.3}S\">\n\
         <Period start=\"PT0S\">\n{sets}</Period>\n</MPD>\n"
    )
}

fn adaptation_set(tracks: &[&TrackPlaylist], folder: &str) -> String {
    let Some(first) = tracks.first() else { return String::new() };
    let kind = match first.media {
        Media::Video { .. } => {
            r#"contentType="video" mimeType="video/mp4" segmentAlignment="true""#
        }
        Media::Audio { .. } => r#"contentType="audio" mimeType="audio/mp4""#,
        Media::Subtitles => r#"contentType="text" mimeType="text/vtt""#,
    };
    let is_tag =
        |code: &&String| code.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '-');
    let language = first.language.as_ref().filter(is_tag).map(|code| format!(" lang=\"{code}\""));
    let representations: String =
        tracks.iter().map(|track| representation(track, folder)).collect();
    format!(
        "<AdaptationSet {kind}{}>\n{representations}</AdaptationSet>\n",
        language.unwrap_or_default()
    )
}

fn representation(track: &TrackPlaylist, folder: &str) -> String {
    let TrackPlaylist { name, codec, .. } = track;
    let (mut attributes, content) = match track.media {
        Media::Video { size, .. } => (
            format!(" codecs=\"{codec}\" width=\"{}\" height=\"{}\"", size.width, size.height),
            template(track, folder),
        ),
        Media::Audio { channels } => (
            format!(" codecs=\"{codec}\""),
            format!(
                "<AudioChannelConfiguration schemeIdUri=\"{CHANNEL_SCHEME}\" value=\"{channels}\"/>\n"
            ) + &template(track, folder),
        ),
        Media::Subtitles => {
            (String::new(), format!("<BaseURL>{folder}/{}</BaseURL>\n", track.segment_name(0)))
        }
    };
    if let Some((codec, brand)) = &track.supplemental_codec {
        attributes += &format!(
            " {SCTE_214} scte214:supplementalCodecs=\"{codec}\" scte214:supplementalProfiles=\"{brand}\""
        );
    }
    let bandwidth = track.peak_bitrate().ceil();
    format!(
        "<Representation id=\"{name}\" bandwidth=\"{bandwidth}\"{attributes}>\n{content}</Representation>\n"
    )
}

fn template(track: &TrackPlaylist, folder: &str) -> String {
    let (tick, timescale) = track.time_base.parts();
    let entry = |segment: &super::MediaSegment| {
        let [start, length] =
            [segment.start, segment.end - segment.start].map(|ticks| ticks * i64::from(tick));
        format!("<S t=\"{start}\" d=\"{length}\"/>\n")
    };
    let timeline: String = track.segments.iter().map(entry).collect();
    format!(
        "<SegmentTemplate timescale=\"{timescale}\" startNumber=\"1\" initialization=\"{folder}/{}\" \
         media=\"{folder}/{}-$Number%05d$.m4s\">\n<SegmentTimeline>\n{timeline}</SegmentTimeline>\n</SegmentTemplate>\n",
        track.header_name(),
        track.name,
    )
}
