//! HLS (RFC 8216).

use super::{Media, TrackPlaylist, in_uri, longest_segment};
use std::ffi::OsStr;

fn head(tracks: &[TrackPlaylist]) -> String {
    let mut text = String::from("#EXTM3U\n#EXT-X-VERSION:7\n");
    if tracks.iter().all(|track| track.is_independent) {
        text += "#EXT-X-INDEPENDENT-SEGMENTS\n";
    }
    text
}

/// The playlist of one `track` among these `tracks`.
pub fn hls_media(track: &TrackPlaylist, tracks: &[TrackPlaylist]) -> String {
    let longest = if track.is_subtitles() { track.end() } else { longest_segment(tracks) };
    let target = longest.round().max(1.0);
    let mut text =
        head(tracks) + &format!("#EXT-X-PLAYLIST-TYPE:VOD\n#EXT-X-TARGETDURATION:{target}\n");
    if !track.is_subtitles() {
        text += &format!("#EXT-X-MAP:URI=\"{}\"\n", track.header_name());
    }
    for (index, segment) in track.segments.iter().enumerate() {
        text += &format!("#EXTINF:{:.6},\n{}\n", track.seconds(segment), track.segment_name(index));
    }
    text + "#EXT-X-ENDLIST\n"
}

/// The master playlist of `tracks`, whose files are in a `folder` beside it.
pub fn hls_master(tracks: &[TrackPlaylist], folder: &OsStr) -> String {
    let folder = in_uri(folder);
    let audio: Vec<_> = tracks.iter().filter(|track| track.is_audio()).collect();
    let subtitles: Vec<_> = tracks.iter().filter(|track| track.is_subtitles()).collect();
    let mut text =
        [head(tracks), group("AUDIO", &audio, &folder), group("SUBTITLES", &subtitles, &folder)]
            .concat();

    for video in tracks {
        let Media::Video { size, rate, range } = video.media else { continue };
        // A player takes one track of each group along.
        let with_others = |bitrate: fn(&TrackPlaylist) -> f64| {
            let most = |group: &[&TrackPlaylist]| {
                group.iter().map(|track| bitrate(track)).fold(0.0, f64::max)
            };
            (bitrate(video) + most(&audio) + most(&subtitles)).ceil()
        };
        let codecs: Vec<_> =
            [video].iter().chain(audio.first()).map(|track| &*track.codec).collect();
        let mut attributes = vec![
            format!("BANDWIDTH={}", with_others(TrackPlaylist::peak_bitrate)),
            format!("AVERAGE-BANDWIDTH={}", with_others(TrackPlaylist::mean_bitrate)),
            format!("CODECS=\"{}\"", codecs.join(",")),
            format!("RESOLUTION={size}"),
            format!("VIDEO-RANGE={range}"),
        ];
        if let Some((codec, brand)) = &video.supplemental_codec {
            attributes.push(format!("SUPPLEMENTAL-CODECS=\"{codec}/{brand}\""));
        }
        attributes.extend(rate.map(|rate| format!("FRAME-RATE={:.3}", rate.value())));
        for (kind, group) in [("AUDIO", &audio), ("SUBTITLES", &subtitles)] {
            attributes
                .extend((!group.is_empty()).then(|| format!("{kind}=\"{}\"", kind.to_lowercase())));
        }
        text += &format!(
            "#EXT-X-STREAM-INF:{}\n{folder}/{}\n",
            attributes.join(","),
            video.playlist_name()
        );
    }
    text
}

/// The lines for tracks of one `kind`, among which the viewer chooses.
fn group(kind: &str, tracks: &[&TrackPlaylist], folder: &str) -> String {
    let marked = tracks.iter().position(|track| track.is_default);
    let default = if kind == "AUDIO" { marked.or(Some(0)) } else { marked };
    let mut names = Vec::new();
    let mut text = String::new();
    for (index, track) in tracks.iter().enumerate() {
        let name = quoted(track.title.as_ref().or(track.language.as_ref()).unwrap_or(&track.name));
        let name = if names.contains(&name) { track.name.clone() } else { name };
        let mut attributes = vec![
            format!("TYPE={kind},GROUP-ID=\"{}\",NAME=\"{name}\"", kind.to_lowercase()),
            format!("DEFAULT={},AUTOSELECT=YES", if default == Some(index) { "YES" } else { "NO" }),
        ];
        attributes
            .extend(track.language.as_ref().map(|code| format!("LANGUAGE=\"{}\"", quoted(code))));
        if let Media::Audio { channels } = track.media {
            attributes.push(format!("CHANNELS=\"{channels}\""));
        }
        text += &format!(
            "#EXT-X-MEDIA:{},URI=\"{folder}/{}\"\n",
            attributes.join(","),
            track.playlist_name()
        );
        names.push(name);
    }
    text
}

/// Text for between quotes, which has no way to escape those or a line break.
fn quoted(text: &str) -> String {
    text.replace('"', "'").replace(char::is_control, " ")
}
