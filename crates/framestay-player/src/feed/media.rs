//! A file that is open for playing.

use super::Video;
use crate::{CancelToken, Settings};
use framestay::{Error, Result, Speed};
use framestay_av::{Stream, StreamKind};
use framestay_core::plan::{Request, SinkKind, check_settings};
use framestay_core::sync::Mutex;
use framestay_core::time::Timestamp;
use framestay_engine::demux::{Reader, TrimRange, named_track};
use framestay_engine::source::{Samples, settle, timeline_of_audio};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

/// A named part of a file.
#[derive(Clone, Debug)]
pub struct Chapter {
    /// When the chapter begins.
    pub start: Duration,
    /// The chapter's title, or its number.
    pub title: String,
}

/// What a track holds.
pub type TrackKind = StreamKind;

/// A track that can be played.
#[derive(Clone, Debug)]
pub struct Track {
    /// Its place among all the file's tracks.
    pub index: usize,
    /// What the track holds.
    pub kind: TrackKind,
    /// The track's title, language and codec.
    pub name: String,
    /// Whether the file marks it as the one to play.
    pub is_default: bool,
}

/// A file with video, audio or both.
pub struct Media {
    pub path: PathBuf,
    /// The title that it gives itself, or its name.
    pub title: String,
    /// Where playing begins, and how long the file says that it is, or where its settings end it.
    pub range: Range<Duration>,
    /// The chapters, in order.
    pub chapters: Vec<Chapter>,
    /// The tracks, in the file's order.
    pub tracks: Vec<Track>,
    pub video: Option<Arc<Video>>,
    pub(super) trim: TrimRange,
    /// For its streams and its timeline, not for reading.
    pub(super) file: Mutex<Reader>,
}

impl Media {
    /// Reads as much as tells whether it can be played.
    pub fn open(path: &Path, settings: &Settings) -> Result<Arc<Self>> {
        check_settings(Request { settings, sink: SinkKind::Screen { is_hdr: false } })?;
        if path.exists() && !path.is_file() && !path.is_dir() {
            return Err(Error::input(
                path,
                "the player needs a file that can be read more than once",
            ));
        }
        let cancel = CancelToken::new();
        let mut file = Reader::open(path)?;
        let has_video = file.streams().iter().any(|stream| stream.kind == StreamKind::Video);
        let mut settings = settings.clone();
        if !has_video {
            // Only pictures need a frame rate for it.
            settings.speed = Speed::NORMAL;
        }
        settle(&mut settings, &path.into(), None, &cancel)?;
        let start = settings.start;
        let end = settings.duration.map(|duration| start.saturating_add(duration));

        let mut video = None;
        let trim = if has_video {
            let opened;
            (opened, file) = Video::open(path, settings, end)?;
            video.insert(Arc::new(opened)).input.trim
        } else {
            let trim = timeline_of_audio(&mut file, Duration::ZERO, end, &cancel)?;
            trim.ok_or_else(|| Error::input(path, "it has no video and no audio"))?
        };

        let length = length(&file, video.as_deref())?;
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let title = file.container().tags().get("title").filter(|title| !title.is_empty());
        let media = Arc::new(Self {
            path: path.to_owned(),
            title: title.unwrap_or(name),
            range: start..length.min(end.unwrap_or(Duration::MAX)),
            chapters: chapters(&file, trim.zero()),
            tracks: tracks(&file, video.as_ref().map(|video| &*video.input.video.stream)),
            video,
            trim,
            file: Mutex::new(file),
        });
        if !has_video && !media.has_sound(&cancel) {
            return Err(Error::input(path, "it has no video, and no audio that can be decoded"));
        }
        Ok(media)
    }

    /// FFmpeg takes any file with a name like `.mp3` or `.flac` for audio.
    fn has_sound(&self, cancel: &CancelToken) -> bool {
        const ANY_RATE: u32 = 48_000;
        let first_samples = |track: &Track| {
            let mut samples =
                Samples::without_video(&self.path.as_path().into(), self.trim, track.index).ok()?;
            samples.seek(Duration::ZERO, ANY_RATE, None, cancel).ok()?;
            samples.read()
        };
        self.tracks
            .iter()
            .filter(|track| track.kind == StreamKind::Audio)
            .any(|track| first_samples(track).is_some())
    }

    /// The file's video track, or an error if the file has none.
    pub fn needed_video(&self) -> Result<&Arc<Video>> {
        self.video.as_ref().ok_or_else(|| Error::input(&self.path, "it has no video"))
    }

    /// Fails unless it has such a track, and says which it has.
    pub fn check_track(&self, kind: TrackKind, index: usize) -> Result<()> {
        named_track(self.file.lock().streams(), kind, index).map(drop)
    }
}

fn length(file: &Reader, video: Option<&Video>) -> Result<Duration> {
    let of_container = file.container().duration().map(Timestamp::to_duration);
    let Some(video) = video.map(|video| &video.input.video) else {
        return Ok(of_container.unwrap_or_default());
    };
    match video.length(file).max(of_container) {
        Some(length) => Ok(length),
        None => video.measure_length(file, &CancelToken::new()),
    }
}

fn chapters(file: &Reader, origin: Timestamp) -> Vec<Chapter> {
    let mut chapters: Vec<_> = (1..)
        .zip(file.container().chapters())
        .map(|(number, chapter)| Chapter {
            start: chapter.start.to_duration().saturating_sub(origin.to_duration()),
            title: chapter.tags.get("title").unwrap_or_else(|| format!("Chapter {number}")),
        })
        .collect();
    chapters.sort_by_key(|chapter| chapter.start);
    chapters
}

/// Audio and subtitles are those of the program that `video` is in.
fn tracks(file: &Reader, video: Option<&Stream>) -> Vec<Track> {
    let streams = file.streams().iter().filter(|stream| stream.can_be_decoded());
    streams
        .filter(|stream| {
            matches!(stream.kind, StreamKind::Video | StreamKind::Audio | StreamKind::Subtitle)
        })
        .filter(|stream| {
            stream.kind == StreamKind::Video
                || video.is_none_or(|video| stream.shares_program_with(video))
        })
        .map(|stream| {
            let words =
                [stream.tags.get("title"), stream.language.clone(), Some(stream.codec.clone())];
            let name = words.into_iter().flatten().collect::<Vec<_>>().join(", ");
            Track { index: stream.index, kind: stream.kind, name, is_default: stream.is_default() }
        })
        .collect()
}
