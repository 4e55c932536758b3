//! Finding out what a link leads to, by the first bytes of its answer.

use crate::client::Retries;
use crate::source::{Piece, Track, link_from};
use crate::{Client, Heartbeat, Result, Source, dash, hls, names, yt_dlp};
use url::Url;

/// So many bytes show the root element of a manifest or a page.
const ENOUGH_TO_TELL: usize = 2048;

/// The video that `link` leads to.
pub fn resolve(client: &Client, link: &str, beat: &mut Heartbeat) -> Result<Source> {
    let link = link_from(None, link)?;
    let mut retries = Retries::default();
    let (start, name) = loop {
        match first_bytes(client, &link, beat) {
            Ok(found) => break found,
            Err(error) => retries.after(error, beat)?,
        }
    };

    let (stem, extension) = names::split(&name);
    let mut source = Source {
        stem: names::safe_stem(stem),
        extension: None,
        warnings: Vec::new(),
        tracks: Vec::new(),
    };
    let start = String::from_utf8_lossy(&start);
    let start = start.trim_start_matches('\u{feff}').trim_start();
    if start.starts_with("#EXTM3U") {
        source.tracks = hls::tracks(client, &link, &[], &mut source.warnings, beat)?;
    } else if start.starts_with('<') && (start.contains("<MPD") || start.contains(":MPD")) {
        let (manifest, base) = client.read(&link, &[], beat)?;
        source.tracks =
            dash::tracks(&String::from_utf8_lossy(&manifest), &base, &mut source.warnings)?;
    } else if start.starts_with('<') {
        return yt_dlp::resolve(client, &link, beat);
    } else {
        source.extension = extension.filter(|extension| names::is_of_media(extension));
        source.tracks = vec![Track { pieces: vec![Piece::whole(link)], headers: Vec::new() }];
    }
    Ok(source)
}

/// The start of what `link` leads to, and the name that its server suggests.
fn first_bytes(client: &Client, link: &Url, beat: &mut Heartbeat) -> Result<(Vec<u8>, String)> {
    let mut response = client.get(link, &[], beat)?;
    let mut start = Vec::new();
    while start.len() < ENOUGH_TO_TELL
        && let Some(chunk) = response.next(beat)?
    {
        start.extend(chunk);
    }
    Ok((start, names::suggested(response.header("content-disposition").as_deref(), &response.url)))
}
