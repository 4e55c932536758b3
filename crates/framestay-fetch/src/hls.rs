//! The pieces of an HLS stream's best rendition (RFC 8216).

use crate::source::{MOST_PIECES, Piece, Track, link_from};
use crate::{Client, Heartbeat, Result, refuse};
use m3u8_rs::{
    AlternativeMediaType, ByteRange, KeyMethod, MasterPlaylist, MediaPlaylist, Playlist,
    VariantStream,
};
use url::Url;

pub(crate) fn tracks(
    client: &Client,
    url: &Url,
    headers: &[(String, String)],
    warnings: &mut Vec<String>,
    beat: &mut Heartbeat,
) -> Result<Vec<Track>> {
    let mut read = |url: &Url| {
        let (bytes, base) = client.read(url, headers, beat)?;
        let text = String::from_utf8_lossy(&bytes);
        let playlist = m3u8_rs::parse_playlist_res(
            text.trim_start_matches('\u{feff}').trim_start().as_bytes(),
        );
        playlist.map(|playlist| (playlist, base)).or_else(|_| refuse("its playlist cannot be read"))
    };
    let track = |playlist: &MediaPlaylist, base: &Url| {
        pieces(playlist, base).map(|pieces| Track { pieces, headers: headers.to_vec() })
    };

    let (master, base) = match read(url)? {
        (Playlist::MediaPlaylist(playlist), base) => return Ok(vec![track(&playlist, &base)?]),
        (Playlist::MasterPlaylist(master), base) => (master, base),
    };
    let mut tracks = Vec::new();
    for link in choose(&master, warnings)? {
        match read(&link_from(Some(&base), link)?)? {
            (Playlist::MediaPlaylist(playlist), base) => tracks.push(track(&playlist, &base)?),
            _ => return refuse("its master playlist names another"),
        }
    }
    Ok(tracks)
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
        warnings.push(crate::source::OTHER_TRACKS.into());
    }
    Ok([&*best.uri].into_iter().chain(usual.and_then(|audio| audio.uri.as_deref())).collect())
}

fn pieces(playlist: &MediaPlaylist, base: &Url) -> Result<Vec<Piece>> {
    if !playlist.end_list {
        return refuse(crate::source::LIVE);
    }
    if playlist.segments.len() > MOST_PIECES {
        return refuse(format_args!("it has more than {MOST_PIECES} pieces"));
    }
    let mut pieces = Vec::<Piece>::new();
    let mut key = None;
    let mut header = None;
    for (place, segment) in playlist.segments.iter().enumerate() {
        key = segment.key.as_ref().or(key);
        let number = u128::from(playlist.media_sequence) + place as u128;
        let key = key.map(|key| decryption(key, number, base)).transpose()?.flatten();
        let piece = |link: &str, range: Option<&ByteRange>, follows: u64| {
            let range = range.map(|range| {
                let start = range.offset.unwrap_or(follows);
                start..start.saturating_add(range.length)
            });
            Ok::<_, crate::Error>(Piece {
                url: link_from(Some(base), link)?,
                range,
                key: key.clone(),
            })
        };

        match (&segment.map, header) {
            (Some(map), None) => pieces.push(piece(&map.uri, map.byte_range.as_ref(), 0)?),
            (Some(map), Some(first)) if map != first => {
                return refuse(crate::source::SEVERAL_PARTS);
            }
            _ => {}
        }
        header = header.or(segment.map.as_ref());
        let follows =
            pieces.last().and_then(|last| last.range.as_ref()).map_or(0, |range| range.end);
        pieces.push(piece(&segment.uri, segment.byte_range.as_ref(), follows)?);
    }
    Ok(pieces)
}

/// Where the key of the piece with this `number` is, and its initialisation vector, if it is encrypted.
fn decryption(key: &m3u8_rs::Key, number: u128, base: &Url) -> Result<Option<(Url, [u8; 16])>> {
    let is_open = key.keyformat.as_deref().is_none_or(|format| format == "identity");
    match (&key.method, &key.uri) {
        (KeyMethod::None, _) => Ok(None),
        (KeyMethod::AES128, Some(link)) if is_open => {
            let stated = key
                .iv
                .as_deref()
                .map(|hex| u128::from_str_radix(hex.get(2..).unwrap_or_default(), 16));
            let vector = stated
                .unwrap_or(Ok(number))
                .or_else(|_| refuse("its playlist has a damaged IV"))?;
            Ok(Some((link_from(Some(base), link)?, vector.to_be_bytes())))
        }
        _ => refuse(crate::source::PROTECTED),
    }
}
