//! Making a file of each track in a folder, in a way that a later run goes on from.

use crate::client::{Response, Retries, hold};
use crate::source::{Piece, Track};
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
    /// A checksum of the user's link and of the pieces' paths. A link may be a secret, and queries often expire.
    identity: u32,
    /// The pieces that are finished, and their bytes.
    pieces: usize,
    bytes: u64,
    /// The bytes of the next piece that follow those.
    partial: u64,
    /// What the server said that piece's version and length are.
    validator: Option<String>,
    length: Option<u64>,
}

fn files_of(folder: &Path, track: usize) -> [PathBuf; 3] {
    ["part", "json", "draft"].map(|extension| folder.join(format!("track-{track}.{extension}")))
}

/// Removes the files that [`download`] makes in a `folder`.
pub fn remove_work(folder: &Path) {
    for file in (0..MOST_TRACKS).flat_map(|track| files_of(folder, track)) {
        _ = fs::remove_file(file);
    }
}

/// Downloads each track of the `source` that `link` led to, and returns their files. `tell` stops it with `false`.
pub fn download(
    client: &Client,
    link: &str,
    source: &Source,
    folder: &Path,
    tell: &mut dyn FnMut(Downloaded) -> bool,
) -> Result<Vec<PathBuf>> {
    let open = |(place, track)| Transfer::open(client, link, track, files_of(folder, place));
    let mut transfers: Vec<_> =
        source.tracks.iter().take(MOST_TRACKS).enumerate().map(open).collect::<Result<_>>()?;
    let mut shares: Vec<_> = transfers.iter().map(Transfer::progress).collect();
    for (place, transfer) in transfers.iter_mut().enumerate() {
        let outcome = transfer.run(&mut |progress| {
            shares[place] = progress;
            tell(Downloaded {
                bytes: shares.iter().map(|track| track.bytes).sum(),
                reused_bytes: shares.iter().map(|track| track.reused_bytes).sum(),
                // Audio is a small part of the bytes.
                share: shares[0].share,
            })
        });
        let saved = transfer.save();
        outcome.and(Ok(saved?))?;
    }
    Ok(transfers.into_iter().map(|transfer| transfer.paths[0].clone()).collect())
}

struct Transfer<'a> {
    client: &'a Client,
    track: &'a Track,
    paths: [PathBuf; 3],
    file: File,
    state: State,
    reused_bytes: u64,
    saved: Instant,
    /// The last key, and where it came from.
    key: Option<(Url, [u8; 16])>,
}

type Tell<'a> = dyn FnMut(Downloaded) -> bool + 'a;

impl<'a> Transfer<'a> {
    fn open(client: &'a Client, link: &str, track: &'a Track, paths: [PathBuf; 3]) -> Result<Self> {
        let mut identity = crc32fast::Hasher::new();
        identity.update(link.as_bytes());
        for piece in &track.pieces {
            identity.update(format!("{} {:?}", piece.url.path(), piece.range).as_bytes());
        }
        let identity = identity.finalize();

        let file = File::options().create(true).append(true).open(&paths[0])?;
        let length = file.metadata()?.len();
        let earlier =
            fs::read(&paths[1]).ok().and_then(|json| serde_json::from_slice::<State>(&json).ok());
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
        File::options().write(true).open(&paths[0])?.set_len(reused_bytes)?;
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
        let State { pieces, bytes, partial, length, .. } = self.state;
        let within = length.map(|length| (partial as f64 / length.max(1) as f64).min(1.0));
        let count = self.track.pieces.len();
        let is_known = count > 1 || pieces == count || within.is_some();
        let share = is_known.then(|| (pieces as f64 + within.unwrap_or(0.0)) / count.max(1) as f64);
        Downloaded { bytes: bytes + partial, reused_bytes: self.reused_bytes, share }
    }

    fn save(&mut self) -> io::Result<()> {
        let [_, path, draft] = &self.paths;
        self.file.sync_data()?;
        fs::write(draft, serde_json::to_vec(&self.state)?)?;
        self.saved = Instant::now();
        fs::rename(draft, path)
    }

    fn run(&mut self, tell: &mut Tell) -> Result<()> {
        while let Some(piece) = self.track.pieces.get(self.state.pieces) {
            let mut retries = Retries::default();
            let mut furthest = self.state.partial;
            while let Err(error) = self.fetch(piece, tell) {
                if self.state.partial > furthest {
                    furthest = self.state.partial;
                    retries = Retries::default();
                }
                retries.after(error, &mut || tell(self.progress()))?;
            }
            let State { version, identity, pieces, bytes, partial, .. } = self.state;
            self.state = State {
                version,
                identity,
                pieces: pieces + 1,
                bytes: bytes + partial,
                ..State::default()
            };
        }
        if tell(self.progress()) { Ok(()) } else { Err(Error::Cancelled) }
    }

    /// Gives up what it has of the piece that is under way.
    fn begin_anew(&mut self) -> io::Result<()> {
        self.state.partial = 0;
        self.reused_bytes = self.reused_bytes.min(self.state.bytes);
        self.save()?;
        File::options().write(true).open(&self.paths[0])?.set_len(self.state.bytes)
    }

    /// Asks for the rest of a piece. Returns the answer, and how many of its first bytes are not wanted.
    fn request(&mut self, piece: &Piece, tell: &mut Tell) -> Result<(Response, u64)> {
        if self.state.partial > 0 && piece.key.is_some() {
            self.begin_anew()?;
        }
        let start = piece.range.as_ref().map_or(0, |range| range.start);
        let wanted = start + self.state.partial;
        let mut headers = self.track.headers.clone();
        if wanted > 0 || piece.range.is_some() {
            let last = piece
                .range
                .as_ref()
                .map_or(String::new(), |range| range.end.saturating_sub(1).to_string());
            headers.push(("range".into(), format!("bytes={wanted}-{last}")));
        }
        let response = self.client.get(&piece.url, &headers, &mut || tell(self.progress()))?;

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
        let length = piece.range.as_ref().map(|range| range.end - range.start).or(length);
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

    fn fetch(&mut self, piece: &Piece, tell: &mut Tell) -> Result<()> {
        let is_whole = |state: &State| state.partial > 0 && Some(state.partial) == state.length;
        if piece.range.is_some() && is_whole(&self.state) {
            return Ok(());
        }
        let (mut response, mut unwanted) = match self.request(piece, tell) {
            Err(Error::PastTheEnd) if is_whole(&self.state) => return Ok(()),
            requested => requested?,
        };
        let mut wanted = piece
            .range
            .as_ref()
            .map_or(u64::MAX, |range| range.end - range.start - self.state.partial);
        let mut encrypted = Vec::new();
        while wanted > 0
            && let Some(chunk) = response.next(&mut || tell(self.progress()))?
        {
            let skipped = unwanted.min(chunk.len() as u64);
            let chunk = &chunk[skipped as usize..];
            let chunk = &chunk[..wanted.min(chunk.len() as u64) as usize];
            unwanted -= skipped;
            wanted -= chunk.len() as u64;
            if piece.key.is_some() { hold(&mut encrypted, chunk)? } else { self.write(chunk)? }
        }

        let received = self.state.partial + encrypted.len() as u64;
        if self.state.length.is_some_and(|length| received < length) {
            return Err(Error::Passing("the server sends less than it promises".into()));
        }
        match &piece.key {
            Some((place, vector)) => self.decrypt(encrypted, place, *vector, tell),
            None if response.status == 200 && self.track.pieces.len() == 1 => {
                self.look_past_the_end(piece, &response, tell)
            }
            None => Ok(()),
        }
    }

    /// A server that states too small a length may still give the rest when it is asked for that.
    fn look_past_the_end(
        &mut self,
        piece: &Piece,
        whole: &Response,
        tell: &mut Tell,
    ) -> Result<()> {
        if whole.header("accept-ranges").as_deref() != Some("bytes") || piece.range.is_some() {
            return Ok(());
        }
        let mut headers = self.track.headers.clone();
        headers.push(("range".into(), format!("bytes={}-", self.state.partial)));
        let has_more = match self.client.get(&piece.url, &headers, &mut || tell(self.progress())) {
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
        vector: [u8; 16],
        tell: &mut Tell,
    ) -> Result<()> {
        let key = match &self.key {
            Some((known, key)) if known == place => *key,
            _ => {
                let (key, _) =
                    self.client.read(place, &self.track.headers, &mut || tell(self.progress()))?;
                key.try_into().or_else(|_| refuse("its key is none of 16 bytes"))?
            }
        };
        self.key = Some((place.clone(), key));
        let decryptor = cbc::Decryptor::<aes::Aes128>::new(&key.into(), &vector.into());
        let plain = decryptor
            .decrypt_padded::<Pkcs7>(&mut bytes)
            .or_else(|_| refuse("its key does not fit its pieces"))?;
        Ok(self.write(plain)?)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.state.partial += bytes.len() as u64;
        if self.saved.elapsed() > SAVE_INTERVAL { self.save() } else { Ok(()) }
    }
}
