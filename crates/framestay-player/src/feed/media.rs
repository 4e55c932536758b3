//! A file that is open for playing.

use crate::{CancelToken, Settings};
use framestay::{Error, Result, Size, Speed};
use framestay_av::{Stream, StreamKind};
use framestay_core::plan::{Request, SinkKind, Target, check_settings};
use framestay_core::sync::Mutex;
use framestay_core::time::Timestamp;
use framestay_engine::demux::{Reader, named_track};
use framestay_engine::filter::Models;
use framestay_engine::pipeline::{Backends, JobSpec};
use framestay_engine::source::{Input, Seeker, settle_crop_in};
use std::path::Path;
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

/// A file, with the settings that it is played with.
pub struct Media {
    /// They have no start: times count from the file's.
    pub settings: Settings,
    /// The title that it gives itself, or its name.
    pub title: String,
    /// The size of its pictures, once they are processed.
    pub size: Size,
    /// How long it says that it is.
    pub length: Duration,
    /// The chapters, in order.
    pub chapters: Vec<Chapter>,
    /// The tracks, in the file's order.
    pub tracks: Vec<Track>,
    pub(super) models: Models,
    pub(super) input: Input,
    /// For its streams and its timeline, not for reading.
    pub(super) file: Mutex<Reader>,
    pub(super) seeker: Arc<Seeker>,
}

impl Media {
    /// Reads as much as tells whether it can be played.
    pub fn open(path: &Path, settings: &Settings) -> Result<Arc<Self>> {
        let mut settings = settings.clone();
        let cancel = CancelToken::new();
        let sink = SinkKind::Screen { is_hdr: false };
        check_settings(Request { settings: &settings, sink })?;
        if path.exists() && !path.is_file() && !path.is_dir() {
            return Err(Error::input(
                path,
                "the player needs a file that can be read more than once",
            ));
        }
        let survey = settle_crop_in(&path.into(), &mut settings, &cancel)?;
        let start = std::mem::take(&mut settings.start);
        settings.duration = settings.duration.map(|duration| start.saturating_add(duration));

        let request = Request { settings: &settings, sink };
        let models = Models::open(&settings)?;
        let job = JobSpec::new(&settings, sink, &Backends::default()).with_models(&models);
        let (input, file) = job.open_input(&path.into(), survey.as_ref(), &cancel)?;
        let video = &input.video;
        let container = file.container();
        let size = Target::new(&video.source, request)?.format.size;
        let stated = [video.length(&file), container.duration().map(Timestamp::to_duration)];
        let length = match stated.into_iter().flatten().max() {
            Some(length) => length,
            None => video.measure_length(&file, &cancel)?,
        };

        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Ok(Arc::new(Self {
            title: container.tags().get("title").filter(|title| !title.is_empty()).unwrap_or(name),
            size,
            length: settings.speed.played(length.min(settings.duration.unwrap_or(Duration::MAX))),
            chapters: chapters(&file, video.origin(&file), settings.speed),
            tracks: tracks(&file, &video.stream),
            seeker: Arc::new(Seeker::open(&input)?),
            file: Mutex::new(file),
            settings,
            models,
            input,
        }))
    }

    /// The file's path.
    pub fn path(&self) -> &Path {
        &self.input.path
    }

    /// The track whose pictures are shown.
    pub fn video_track(&self) -> usize {
        self.input.video.stream.index
    }

    /// Fails unless it has such a track, and says which it has.
    pub fn check_track(&self, kind: TrackKind, index: usize) -> Result<()> {
        named_track(self.file.lock().streams(), kind, index).map(drop)
    }

    /// The codec, the size, the samples and the rate of that track.
    pub fn description(&self) -> String {
        let source = &self.input.video.source;
        let rate = self.input.picture_timing().rate.value();
        let format = source.format;
        let rate = (rate * 1000.0).round() / 1000.0;
        let codec = &source.codec;
        let transfer = format.color.transfer;
        format!("{codec} {}, {} {transfer}, {rate} fps", format.size, format.pixel)
    }
}

fn chapters(file: &Reader, origin: Timestamp, speed: Speed) -> Vec<Chapter> {
    let mut chapters: Vec<_> = (1..)
        .zip(file.container().chapters())
        .map(|(number, chapter)| Chapter {
            start: speed.played(chapter.start.to_duration().saturating_sub(origin.to_duration())),
            title: chapter.tags.get("title").unwrap_or_else(|| format!("Chapter {number}")),
        })
        .collect();
    chapters.sort_by_key(|chapter| chapter.start);
    chapters
}

/// Audio and subtitles are those of the program that `video` is in.
fn tracks(file: &Reader, video: &Stream) -> Vec<Track> {
    use StreamKind::{Audio, Subtitle, Video};
    let streams = file.streams().iter().filter(|stream| stream.can_be_decoded());
    streams
        .filter(|stream| matches!(stream.kind, Video | Audio | Subtitle))
        .filter(|stream| stream.kind == Video || stream.shares_program_with(video))
        .map(|stream| {
            let words =
                [stream.tags.get("title"), stream.language.clone(), Some(stream.codec.clone())];
            let name = words.into_iter().flatten().collect::<Vec<_>>().join(", ");
            Track { index: stream.index, kind: stream.kind, name, is_default: stream.is_default() }
        })
        .collect()
}
