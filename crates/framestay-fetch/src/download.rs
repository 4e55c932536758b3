//! Making a file of each track in a folder, in a way that a later run goes on from.

use crate::client::{Response, Retries, hold};
use crate::source::{Segment, Track};
use crate::{Client, Error, Result, Source, refuse};
use aes::cipher::block_padding::Pkcs7;
use aes::cipher::{BlockModeDecrypt, KeyIvInit};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use url::Url;

const VERSION: u32 = 1;
const SAVE_INTERVAL: Duration = Duration::from_secs(2);

/// A source has its video, and maybe its audio.
const MOST_TRACKS: usize = 2;

/// How far a download has come.
#[derive(Clone, Copy, Debug, Default)]
pub struct Downloaded {
    /// The bytes that its files have.
    pub bytes: u64,
    /// How many of them an earlier run fetched.
    pub reused_bytes: u64,
    /// The share of the download that is done, from 0 to 1, if that is known.
    pub share: Option<f64>,
}

/// What `track-N.json` says of `track-N`. It is written only once those bytes are on the disk.
#[derive(Clone, Default, Serialize, Deserialize)]
struct State {
    version: u32,
    /// A checksum of the user's link and of the segments' paths. A link may be a secret, and queries often expire.
    identity: u32,
    /// The segments that are finished, and their bytes.
    segments: usize,
    bytes: u64,
    /// The bytes of the next segment that follow those.
    partial: u64,
    /// What the server said that segment's version and length are.
    validator: Option<String>,
    length: Option<u64>,
}

/// The files of one track's download.
struct Paths {
    media: PathBuf,
    state: PathBuf,
    /// The next state, until it is whole.
    draft: PathBuf,
}

impl Paths {
    fn of(folder: &Path, track: usize) -> Self {
        let with = |extension| folder.join(format!("track-{track}.{extension}"));
        Self { media: with("part"), state: with("json"), draft: with("draft") }
    }
}

/// Removes the files that [`download`] makes in a `folder`.
pub fn remove_work(folder: &Path) {
    for track in 0..MOST_TRACKS {
        let Paths { media, state, draft } = Paths::of(folder, track);
        for file in [media, state, draft] {
            _ = fs::remove_file(file);
        }
    }
}

/// Downloads each track of the `source` that `link` led to, and returns their files. `report` stops it with `false`.
pub fn download(
    client: &Client,
    link: &str,
    source: &Source,
    folder: &Path,
    report: &mut dyn FnMut(Downloaded) -> bool,
) -> Result<Vec<PathBuf>> {
    let open = |(place, track)| Transfer::open(client, link, track, Paths::of(folder, place));
    let mut transfers: Vec<_> =
        source.tracks.iter().take(MOST_TRACKS).enumerate().map(open).collect::<Result<_>>()?;
    let mut shares: Vec<_> = transfers.iter().map(Transfer::progress).collect();
    for (place, transfer) in transfers.iter_mut().enumerate() {
        let outcome = transfer.run(&mut |progress| {
            shares[place] = progress;
            report(Downloaded {
                bytes: shares.iter().map(|track| track.bytes).sum(),
                reused_bytes: shares.iter().map(|track| track.reused_bytes).sum(),
                // Audio is a small part of the bytes.
                share: shares[0].share,
            })
        });
        let saved = transfer.save();
        outcome.and(Ok(saved?))?;
    }
    Ok(transfers.into_iter().map(|transfer| transfer.paths.media).collect())
}

struct Transfer<'a> {
    client: &'a Client,
    track: &'a Track,
    paths: Paths,
    file: File,
    state: State,
    reused_bytes: u64,
    saved: Instant,
    /// The last key, and where it came from.
    key: Option<(Url, [u8; 16])>,
}

type Report<'a> = dyn FnMut(Downloaded) -> bool + 'a;

impl<'a> Transfer<'a> {
    fn open(client: &'a Client, link: &str, track: &'a Track, paths: Paths) -> Result<Self> {
        let mut identity = crc32fast::Hasher::new();
        identity.update(link.as_bytes());
        for segment in &track.segments {
            identity.update(format!("{} {:?}", segment.url.path(), segment.range).as_bytes());
        }
        let identity = identity.finalize();

        let file = File::options().create(true).append(true).open(&paths.media)?;
        let length = file.metadata()?.len();
        let earlier = fs::read(&paths.state)
            .ok()
            .and_then(|json| serde_json::from_slice::<State>(&json).ok());
        let is_ours = |state: &State| {
            (state.version, state.identity) == (VERSION, identity)
                && state.bytes.saturating_add(state.partial) <= length
        };
        let state = earlier.filter(is_ours).unwrap_or(State {
            version: VERSION,
            identity,
            ..State::default()
        });
        let reused_bytes = state.bytes + state.partial;
        File::options().write(true).open(&paths.media)?.set_len(reused_bytes)?;
        Ok(Self {
            client,
            track,
            paths,
            file,
            state,
            reused_bytes,
            saved: Instant::now(),
            key: None,
        })
    }

    fn progress(&self) -> Downloaded {
        let State { segments, bytes, partial, length, .. } = self.state;
        let within = length.map(|length| (partial as f64 / length.max(1) as f64).min(1.0));
        let count = self.track.segments.len();
        let is_known = count > 1 || segments == count || within.is_some();
        let share =
            is_known.then(|| (segments as f64 + within.unwrap_or(0.0)) / count.max(1) as f64);
        Downloaded { bytes: bytes + partial, reused_bytes: self.reused_bytes, share }
    }

    fn save(&mut self) -> io::Result<()> {
        let Paths { state: path, draft, .. } = &self.paths;
        self.file.sync_data()?;
        fs::write(draft, serde_json::to_vec(&self.state)?)?;
        self.saved = Instant::now();
        fs::rename(draft, path)
    }

    fn run(&mut self, report: &mut Report) -> Result<()> {
        while let Some(segment) = self.track.segments.get(self.state.segments) {
            let mut retries = Retries::default();
            let mut furthest = self.state.partial;
            while let Err(error) = self.fetch(segment, report) {
                if self.state.partial > furthest {
                    furthest = self.state.partial;
                    retries = Retries::default();
                }
                retries
                    .after(error, &mut || report(self.progress()))
                    .map_err(|error| self.locate(error))?;
            }
            let State { version, identity, segments, bytes, partial, .. } = self.state;
            self.state = State {
                version,
                identity,
                segments: segments + 1,
                bytes: bytes + partial,
                ..State::default()
            };
        }
        if report(self.progress()) { Ok(()) } else { Err(Error::Cancelled) }
    }

    /// Says which segment of a stream an error is about.
    fn locate(&self, error: Error) -> Error {
        let count = self.track.segments.len();
        match error {
            Error::Passing(cause) | Error::Lasting(cause) if count > 1 => {
                Error::Lasting(format!("segment {} of {count}: {cause}", self.state.segments + 1))
            }
            other => other,
        }
    }

    /// Gives up what it has of the segment that is under way.
    fn begin_anew(&mut self) -> io::Result<()> {
        self.state.partial = 0;
        self.reused_bytes = self.reused_bytes.min(self.state.bytes);
        self.save()?;
        File::options().write(true).open(&self.paths.media)?.set_len(self.state.bytes)
    }

    /// Asks for the rest of a segment. Returns the answer, and how many of its first bytes are not wanted.
    fn request(&mut self, segment: &Segment, report: &mut Report) -> Result<(Response, u64)> {
        if self.state.partial > 0 && segment.key.is_some() {
            self.begin_anew()?;
        }
        let start = segment.range.as_ref().map_or(0, |range| range.start);
        let wanted = start + self.state.partial;
        let mut headers = self.track.headers.clone();
        if wanted > 0 || segment.range.is_some() {
            let last = segment
                .range
                .as_ref()
                .map_or(String::new(), |range| range.end.saturating_sub(1).to_string());
            headers.push(("range".into(), format!("bytes={wanted}-{last}")));
        }
        let response = self.client.get(&segment.url, &headers, &mut || report(self.progress()))?;

        let stated = if response.status == 206 { response.header("content-range") } else { None };
        let (first, length) =
            match stated.as_deref().and_then(|range| range.strip_prefix("bytes ")?.split_once('-'))
            {
                Some((first, rest)) => {
                    (first.parse().ok(), rest.split_once('/').and_then(|(_, all)| all.parse().ok()))
                }
                None => (
                    (response.status == 200).then_some(0),
                    response.header("content-length").and_then(|all| all.parse().ok()),
                ),
            };
        let Some(first) = first.filter(|&first: &u64| first <= wanted) else {
            return refuse("the server sends another part of the file than it was asked for");
        };
        let validator = response.header("etag").or(response.header("last-modified"));
        let length = segment.range.as_ref().map(|range| range.end - range.start).or(length);
        // A server may state the whole length only once, and `*` after that.
        let length = if stated.is_some() { length.or(self.state.length) } else { length };
        let has_changed = validator != self.state.validator
            || (validator.is_none() && length != self.state.length);
        self.state.validator = validator;
        self.state.length = length;

        if self.state.partial > 0 && (has_changed || first == 0) {
            self.begin_anew()?;
        }
        match (start + self.state.partial).checked_sub(first) {
            Some(unwanted) => Ok((response, unwanted)),
            None => Err(Error::Passing("the file keeps changing on the server".into())),
        }
    }

    fn fetch(&mut self, segment: &Segment, report: &mut Report) -> Result<()> {
        let is_whole = |state: &State| state.partial > 0 && Some(state.partial) == state.length;
        if segment.range.is_some() && is_whole(&self.state) {
            return Ok(());
        }
        let (mut response, mut unwanted) = match self.request(segment, report) {
            Err(Error::PastTheEnd) if is_whole(&self.state) => return Ok(()),
            requested => requested?,
        };
        let mut wanted = segment
            .range
            .as_ref()
            .map_or(u64::MAX, |range| range.end - range.start - self.state.partial);
        let mut encrypted = Vec::new();
        while wanted > 0
            && let Some(chunk) = response.next(&mut || report(self.progress()))?
        {
            let skipped = unwanted.min(chunk.len() as u64);
            let chunk = &chunk[skipped as usize..];
            let chunk = &chunk[..wanted.min(chunk.len() as u64) as usize];
            unwanted -= skipped;
            wanted -= chunk.len() as u64;
            if segment.key.is_some() { hold(&mut encrypted, chunk)? } else { self.write(chunk)? }
        }

        let received = self.state.partial + encrypted.len() as u64;
        if self.state.length.is_some_and(|length| received < length) {
            return Err(Error::Passing("the server sends less than it promises".into()));
        }
        let may_have_more = if response.status == 206 {
            self.state.length.is_none()
        } else {
            self.track.segments.len() == 1
                && response.header("accept-ranges").as_deref() == Some("bytes")
        };
        match &segment.key {
            Some((place, iv)) => self.decrypt(encrypted, place, *iv, report),
            None if may_have_more => self.look_past_the_end(segment, report),
            None => Ok(()),
        }
    }

    /// A server that states too small a length, or none, may still give the rest when it is asked for that.
    fn look_past_the_end(&mut self, segment: &Segment, report: &mut Report) -> Result<()> {
        if segment.range.is_some() {
            return Ok(());
        }
        let mut headers = self.track.headers.clone();
        headers.push(("range".into(), format!("bytes={}-", self.state.partial)));
        let has_more = match self
            .client
            .get(&segment.url, &headers, &mut || report(self.progress()))
        {
            Err(Error::Cancelled) => return Err(Error::Cancelled),
            answer => answer.is_ok_and(|rest| {
                let start = format!("bytes {}-", self.state.partial);
                rest.status == 206
                    && rest.header("content-range").is_some_and(|range| range.starts_with(&start))
            }),
        };
        if has_more {
            Err(Error::Passing("the server has more than it promises".into()))
        } else {
            Ok(())
        }
    }

    fn decrypt(
        &mut self,
        mut bytes: Vec<u8>,
        place: &Url,
        iv: [u8; 16],
        report: &mut Report,
    ) -> Result<()> {
        let key = match &self.key {
            Some((known, key)) if known == place => *key,
            _ => {
                let (key, _) = self
                    .client
                    .read(place, &self.track.headers, &mut || report(self.progress()))?;
                key.try_into().or_else(|_| refuse("its key is none of 16 bytes"))?
            }
        };
        self.key = Some((place.clone(), key));
        let decryptor = cbc::Decryptor::<aes::Aes128>::new(&key.into(), &iv.into());
        let plain = decryptor
            .decrypt_padded::<Pkcs7>(&mut bytes)
            .or_else(|_| refuse("its key does not fit its segments"))?;
        Ok(self.write(plain)?)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.state.partial += bytes.len() as u64;
        // If another program holds the state for a moment, the last one still stands.
        if self.saved.elapsed() > SAVE_INTERVAL {
            _ = self.save();
        }
        Ok(())
    }
}
