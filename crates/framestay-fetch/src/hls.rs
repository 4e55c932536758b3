//! The segments of an HLS stream's best rendition (RFC 8216).

use crate::source::{self, Segment, Track, link_from};
use crate::{Client, Heartbeat, Result, Source, refuse};
use m3u8_rs::{
    AlternativeMediaType, ByteRange, KeyMethod, MasterPlaylist, MediaPlaylist, MediaSegment,
    Playlist, VariantStream,
};
use std::time::Duration;
use url::Url;

/// Adds the tracks of the playlist at `url` to a `source`.
pub(crate) fn add_tracks(
    client: &Client,
    url: &Url,
    headers: &[(String, String)],
    source: &mut Source,
    beat: &mut Heartbeat,
) -> Result<()> {
    let mut read = |url: &Url| {
        let (bytes, base) = client.read(url, headers, beat)?;
        let text = String::from_utf8_lossy(&bytes);
        let playlist = m3u8_rs::parse_playlist_res(
            text.trim_start_matches('\u{feff}').trim_start().as_bytes(),
        );
        playlist.map(|playlist| (playlist, base)).or_else(|_| refuse("its playlist cannot be read"))
    };
    let mut add = |playlist: &MediaPlaylist, base: &Url| {
        let seconds = playlist.segments.iter().map(|segment| f64::from(segment.duration)).sum();
        source.length = source.length.or(Duration::try_from_secs_f64(seconds).ok());
        source
            .tracks
            .push(Track { segments: segments(playlist, base)?, headers: headers.to_vec() });
        Ok(())
    };

    let (master, base) = match read(url)? {
        (Playlist::MediaPlaylist(playlist), base) => return add(&playlist, &base),
        (Playlist::MasterPlaylist(master), base) => (master, base),
    };
    for link in choose(&master, &mut source.warnings)? {
        match read(&link_from(Some(&base), link)?)? {
            (Playlist::MediaPlaylist(playlist), base) => add(&playlist, &base)?,
            _ => return refuse("its master playlist names another"),
        }
    }
    Ok(())
}

/// The playlists of the largest video, and of its usual audio where that is apart.
fn choose<'a>(master: &'a MasterPlaylist, warnings: &mut Vec<String>) -> Result<Vec<&'a str>> {
    let worth = |variant: &&VariantStream| {
        (variant.resolution.map(|size| size.width.saturating_mul(size.height)), variant.bandwidth)
    };
    let variants = master.variants.iter().filter(|variant| !variant.is_i_frame);
    let Some(best) = variants.max_by_key(worth) else { return refuse("its playlist is empty") };

    let group =
        master.alternatives.iter().filter(|other| Some(&other.group_id) == best.audio.as_ref());
    let audio: Vec<_> =
        group.filter(|other| other.media_type == AlternativeMediaType::Audio).collect();
    let usual = audio.iter().find(|other| other.default).or(audio.first());
    if audio.len() > 1 || best.subtitles.is_some() {
        warnings.push(source::OTHER_TRACKS.into());
    }
    Ok([&*best.uri].into_iter().chain(usual.and_then(|audio| audio.uri.as_deref())).collect())
}

fn segments(playlist: &MediaPlaylist, base: &Url) -> Result<Vec<Segment>> {
    if !playlist.end_list {
        return refuse(source::LIVE);
    }
    let mut headers = playlist.segments.iter().filter_map(|segment| segment.map.as_ref());
    let header = headers.next();
    if headers.any(|other| Some(other) != header) {
        return refuse(source::SEVERAL_PARTS);
    }
    // Each link, with its range and the place of the segment whose key it has.
    let header = header.map(|header| (&header.uri, &header.byte_range, 0));
    let listed = playlist.segments.iter().zip(0..);
    let media = listed.map(|(segment, place)| (&segment.uri, &segment.byte_range, place));

    let mut key = None;
    let mut last_end = 0;
    source::collect(header.into_iter().chain(media).map(|(link, range, place)| {
        let listed = &playlist.segments[place];
        key = if ends_encryption(listed) { None } else { listed.key.as_ref().or(key) };
        let range = range.as_ref().map(|&ByteRange { length, offset }| {
            let start = offset.unwrap_or(last_end);
            start..start.saturating_add(length)
        });
        last_end = range.as_ref().map_or(0, |range| range.end);

        let number = u128::from(playlist.media_sequence) + place as u128;
        let key = key.map(|key| decryption(key, number, base)).transpose()?.flatten();
        Ok(Segment { url: link_from(Some(base), link)?, range, key })
    }))
}

/// The parser takes `#EXT-X-KEY:METHOD=NONE` for an unknown tag.
fn ends_encryption(segment: &MediaSegment) -> bool {
    let is_none = |rest: &str| rest.trim() == "METHOD=NONE";
    let mut keys = segment.unknown_tags.iter().filter(|tag| tag.tag == "X-KEY");
    keys.any(|tag| tag.rest.as_deref().is_some_and(is_none))
}

/// Where the key of the segment with this `number` is, and its initialisation vector, if it is encrypted.
fn decryption(key: &m3u8_rs::Key, number: u128, base: &Url) -> Result<Option<(Url, [u8; 16])>> {
    let is_open = key.keyformat.as_deref().is_none_or(|format| format == "identity");
    match (&key.method, &key.uri) {
        (KeyMethod::None, _) => Ok(None),
        (KeyMethod::AES128, Some(link)) if is_open => {
            let stated = key
                .iv
                .as_deref()
                .map(|hex| u128::from_str_radix(hex.get(2..).unwrap_or_default(), 16));
            let iv = stated
                .unwrap_or(Ok(number))
                .or_else(|_| refuse("its playlist has a damaged IV"))?;
            Ok(Some((link_from(Some(base), link)?, iv.to_be_bytes())))
        }
        _ => refuse(source::PROTECTED),
    }
}
