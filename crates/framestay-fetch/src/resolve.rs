//! Finding out what a link leads to, by the first bytes of its answer.

use crate::client::Retries;
use crate::source::{Segment, Track, link_from};
use crate::{Client, Heartbeat, Result, Source, dash, hls, names, yt_dlp};
use url::Url;

/// So many bytes show the root element of a manifest or a page.
const ENOUGH_TO_TELL: usize = 2048;

/// The first bytes of Matroska and WebM (RFC 8794, 8.1).
const EBML_MAGIC: [u8; 4] = [0x1a, 0x45, 0xdf, 0xa3];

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
        length: None,
        warnings: Vec::new(),
        tracks: Vec::new(),
    };
    let is_matroska = start.starts_with(&EBML_MAGIC);
    let start = String::from_utf8_lossy(&start);
    let start = start.trim_start_matches('\u{feff}').trim_start();
    if start.starts_with("#EXTM3U") {
        hls::add_tracks(client, &link, &[], &mut source, beat)?;
    } else if start.starts_with('<') && (start.contains("<MPD") || start.contains(":MPD")) {
        let (manifest, base) = client.read(&link, &[], beat)?;
        source.tracks =
            dash::tracks(&String::from_utf8_lossy(&manifest), &base, &mut source.warnings)?;
    } else if start.starts_with('<') {
        return yt_dlp::resolve(client, &link, beat);
    } else {
        // What Matroska holds may not fit into MP4, which a file gets whose name says nothing.
        let by_content =
            is_matroska.then(|| if start.contains("webm") { "webm" } else { "mkv" }.into());
        source.extension =
            extension.filter(|extension| names::is_of_media(extension)).or(by_content);
        source.tracks = vec![Track { segments: vec![Segment::whole(link)], headers: Vec::new() }];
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
