//! Asking yt-dlp where a web page's video is. It downloads nothing itself, so it needs no FFmpeg.

use crate::source::{self, Segment, Track, link_from};
use crate::{Client, Error, Heartbeat, Result, Source, hls, names, refuse};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::io::{ErrorKind, Read};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;
use url::Url;

const HEARTBEAT: Duration = Duration::from_millis(50);

/// The best video with the best audio, or else the best file that has both.
const ARGUMENTS: [&str; 7] = [
    "--dump-json",
    "--no-playlist",
    "--playlist-items",
    "1",
    "--format",
    "bestvideo*+bestaudio/best",
    "--",
];

#[derive(Deserialize)]
struct Video {
    title: Option<String>,
    is_live: Option<bool>,
    requested_formats: Option<Vec<Format>>,
    #[serde(flatten)]
    format: Format,
}

#[derive(Deserialize)]
struct Format {
    url: Option<String>,
    ext: Option<String>,
    protocol: Option<String>,
    #[serde(default)]
    http_headers: BTreeMap<String, String>,
    fragment_base_url: Option<String>,
    fragments: Option<Vec<Fragment>>,
}

#[derive(Deserialize)]
struct Fragment {
    url: Option<String>,
    path: Option<String>,
}

pub(crate) fn resolve(client: &Client, page: &Url, beat: &mut Heartbeat) -> Result<Source> {
    let video: Video = serde_json::from_slice(&ask(page, beat)?)
        .or_else(|error| refuse(format_args!("yt-dlp's answer cannot be read: {error}")))?;
    if video.is_live == Some(true) {
        return refuse(source::LIVE);
    }
    let stem = names::safe_stem(video.title.as_deref().unwrap_or_default());
    let mut source =
        Source { stem, extension: None, length: None, warnings: Vec::new(), tracks: Vec::new() };
    let formats = video.requested_formats.unwrap_or(vec![video.format]);
    let is_alone = formats.len() == 1;

    for format in formats {
        let is_ours = |(name, _): &(String, String)| name.eq_ignore_ascii_case("accept-encoding");
        let headers: Vec<_> =
            format.http_headers.into_iter().filter(|header| !is_ours(header)).collect();
        let url = link_from(None, format.url.as_deref().unwrap_or_default());
        let segments = match (format.protocol.as_deref().unwrap_or("https"), format.fragments) {
            (_, Some(fragments)) => {
                let base =
                    format.fragment_base_url.map(|base| link_from(None, &base)).transpose()?;
                let segment = |fragment: Fragment| {
                    link_from(base.as_ref(), &fragment.url.or(fragment.path).unwrap_or_default())
                };
                fragments
                    .into_iter()
                    .map(|fragment| segment(fragment).map(Segment::whole))
                    .collect::<Result<_>>()?
            }
            ("m3u8" | "m3u8_native", _) => {
                hls::add_tracks(client, &url?, &headers, &mut source, beat)?;
                continue;
            }
            ("http" | "https", _) => {
                source.extension =
                    format.ext.filter(|extension| is_alone && names::is_of_media(extension));
                vec![Segment::whole(url?)]
            }
            (other, _) => {
                return refuse(format_args!(
                    "its video comes by {other}, which only yt-dlp itself downloads"
                ));
            }
        };
        source.tracks.push(Track { segments, headers });
    }
    Ok(source)
}

/// What yt-dlp prints about a page.
fn ask(page: &Url, beat: &mut Heartbeat) -> Result<Vec<u8>> {
    let mut command = Command::new("yt-dlp");
    command
        .args(ARGUMENTS)
        .arg(page.as_str())
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = match command.spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return refuse(
                "it is a web page; install yt-dlp, which finds the video in one, or give the video's own link",
            );
        }
        child => child.or_else(|error| refuse(format_args!("yt-dlp does not start: {error}")))?,
    };
    let answer = read_aside(child.stdout.take());
    let complaints = read_aside(child.stderr.take());
    let status = loop {
        if let Some(status) = child.try_wait()? {
            break status;
        }
        if !beat() {
            _ = child.kill().and_then(|()| child.wait());
            return Err(Error::Cancelled);
        }
        thread::sleep(HEARTBEAT);
    };
    if status.success() {
        return Ok(answer.join().unwrap_or_default());
    }
    let complaints = complaints.join().unwrap_or_default();
    let complaints = String::from_utf8_lossy(&complaints);
    refuse(format_args!(
        "yt-dlp finds no video there: {}",
        complaints.lines().last().unwrap_or("it gives no reason")
    ))
}

fn read_aside(pipe: Option<impl Read + Send + 'static>) -> thread::JoinHandle<Vec<u8>> {
    thread::spawn(move || {
        let mut bytes = Vec::new();
        _ = pipe.map(|mut pipe| pipe.read_to_end(&mut bytes));
        bytes
    })
}
