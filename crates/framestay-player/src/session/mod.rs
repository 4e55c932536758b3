//! One playback: the transport, joined to real pictures, audio and time.

mod pictures;
mod programme;
mod tracks;

pub use programme::Programme;
pub use tracks::is_subtitle_file;

use crate::audio::{Event, Loudspeaker};
use crate::feed::{Media, Picture, Screen, Status, TrackKind, Waker};
use crate::timing::{Command, Decision, Heard, Pair, Transport};
use crate::{Choice, Options};
use framestay::{Error, ErrorKind, Result, SubtitleSource};
use framestay_engine::runtime::Claim;
use pictures::Pictures;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tracks::{Captions, Selection};

/// A millisecond clock has rounded its frames' times, so a frame this much later is the one that is meant.
const ROUNDING: Duration = Duration::from_micros(500);

/// So soon after a chapter's start, going back means the one before it.
const CHAPTER_GRACE: Duration = Duration::from_secs(3);

pub struct Session {
    pub options: Options,
    pub programme: Programme,
    pub transport: Transport<Pair<Picture>>,
    pub audio: Selection<usize>,
    pub captions: Captions,
    pub screen: Screen,
    /// The volume, from 0 to 100.
    pub volume: i32,
    pub is_muted: bool,
    pub warnings: Vec<String>,
    pictures: Pictures,
    is_hdr: bool,
    loudspeaker: Loudspeaker,
    /// Held while it plays. The inner one is absent where there is no way to make a claim.
    claim: Option<Option<Claim>>,
    wake: Waker,
    started: Instant,
}

impl Session {
    pub fn new(
        options: Options,
        programme: Programme,
        screen: Screen,
        is_hdr: bool,
        wake: Waker,
    ) -> Result<Self> {
        let media = &programme.main;
        let started = Instant::now();
        let audio = tracks::audio(media, &options.audio)?;
        let loudspeaker =
            Loudspeaker::new().map_err(|error| Error::new(ErrorKind::Failed, error))?;
        let mut session = Self {
            pictures: Pictures::open(&programme, &screen, is_hdr, &wake)?,
            transport: Transport::new(media.length, audio.chosen.is_some(), options.paused),
            captions: Captions::new(media, &options.subtitles)?,
            options,
            programme,
            audio,
            screen,
            volume: 100,
            is_muted: false,
            warnings: Vec::new(),
            is_hdr,
            loudspeaker,
            claim: None,
            wake,
            started,
        };
        match session.load_subtitles() {
            Err(error) if session.options.subtitles == Choice::Usual => {
                session.warn(error.to_string())
            }
            loaded => loaded?,
        }
        let settings = &session.options.settings;
        session
            .transport
            .seek(Duration::ZERO, settings.speed.played(settings.start.saturating_add(ROUNDING)));
        Ok(session)
    }

    pub fn now(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn media(&self) -> &Arc<Media> {
        &self.programme.main
    }

    pub fn position(&self) -> Duration {
        self.transport.position(self.now())
    }

    /// A stream whose clock starts again is longer than it says.
    pub fn length(&self) -> Duration {
        self.media().length.max(self.transport.shown().map_or(Duration::ZERO, |shown| shown.end))
    }

    pub fn status(&self) -> Status {
        self.pictures.status()
    }

    pub fn warn(&mut self, warning: String) {
        if !self.warnings.contains(&warning) {
            if let Some(tell) = &self.options.on_warning {
                tell(&warning);
            }
            self.warnings.push(warning);
        }
    }

    /// Does what is due, and says whether to draw or how long to wait. It never says to ask again.
    pub fn advance(&mut self) -> Result<Decision<Pair<Picture>>> {
        self.listen();
        let decision = loop {
            self.obey();
            let now = self.now();
            self.pictures.supply(&mut self.transport, now)?;
            match self.transport.decide(now) {
                Decision::Again => {}
                decision => break decision,
            }
        };
        self.obey();
        Ok(decision)
    }

    fn listen(&mut self) {
        while let Ok(event) = self.loudspeaker.events.try_recv() {
            match event {
                Event::Played(taken, at) => {
                    let heard =
                        Heard { time: taken.time, at: at - self.started, length: taken.length };
                    self.transport.hear(self.now(), taken.take, heard, taken.is_padding);
                }
                Event::Lost(why) => {
                    self.transport.lose_audio(self.now());
                    self.warn(format!("{why}, so system time keeps the clock"));
                }
            }
        }
    }

    fn obey(&mut self) {
        for command in self.transport.take_commands() {
            match (command, self.audio.current()) {
                (Command::Seek { generation, time }, _) => self.pictures.seek(generation, time),
                (Command::Audio { take, from }, Some(&track)) => {
                    self.loudspeaker.play(&self.programme.main, track, take, from);
                }
                _ => self.loudspeaker.silence(),
            }
        }
        // Loudness grows about as the cube root of amplitude.
        self.loudspeaker.set_gain(if self.is_muted {
            0.0
        } else {
            (self.volume as f32 / 100.0).powi(3)
        });
        let is_playing = !self.transport.is_paused();
        self.claim = is_playing.then(|| self.claim.take().unwrap_or_else(Claim::take));
    }

    pub fn seek_to(&mut self, time: Duration) {
        self.transport.seek(self.now(), time.saturating_add(ROUNDING));
    }

    pub fn seek_by(&mut self, seconds: i32) {
        let position = self.position();
        let distance = Duration::from_secs(seconds.unsigned_abs().into());
        let time = if seconds < 0 {
            position.saturating_sub(distance)
        } else {
            position.saturating_add(distance)
        };
        self.transport.seek(self.now(), time);
    }

    /// The place of the chapter that `time` lies in.
    pub fn chapter_at(&self, time: Duration) -> Option<usize> {
        self.media().chapters.partition_point(|chapter| chapter.start <= time).checked_sub(1)
    }

    /// Returns the title of the one that it goes to, if there is one.
    pub fn skip_chapters(&mut self, by: i32) -> Option<String> {
        let position = self.position();
        let chapters = &self.media().chapters;
        let current = self.chapter_at(position);
        let restarts =
            by < 0 && current.is_some_and(|place| position > chapters[place].start + CHAPTER_GRACE);
        let place = current.map_or(-1, |place| place as i32) + by + i32::from(restarts);
        let chapter = chapters.get(place.max(0) as usize)?.clone();
        self.seek_to(if place < 0 { Duration::ZERO } else { chapter.start });
        Some(chapter.title)
    }

    pub fn next_audio(&mut self) {
        self.audio.cycle(1);
        self.transport.set_audio(self.now(), self.audio.chosen.is_some());
    }

    pub fn load_subtitles(&mut self) -> Result<()> {
        self.captions.load(&self.programme.main, &self.wake)
    }

    /// Says which it now is.
    pub fn next_video(&mut self) -> Result<String> {
        let media = Arc::clone(self.media());
        let mut videos = tracks::select(&media, TrackKind::Video, Some(media.video_track()));
        videos.chosen = videos.chosen.map(|place| (place + 1) % videos.all.len());
        if let Some(&track) = videos.current().filter(|&&track| track != media.video_track()) {
            let mut settings = self.options.settings.clone();
            settings.video_track = Some(track);
            let programme =
                Programme::open(media.path(), &settings, self.options.comparison.as_ref())?;
            self.show(programme, self.position())?;
        }
        Ok(videos.describe())
    }

    /// For a window that has moved to another display.
    pub fn set_hdr(&mut self, is_hdr: bool) -> Result<()> {
        if std::mem::replace(&mut self.is_hdr, is_hdr) == is_hdr {
            Ok(())
        } else {
            self.show(self.programme.clone(), self.position())
        }
    }

    /// Plays another file with the same processing. If it does not open, this one goes on.
    pub fn open(&mut self, path: &Path) -> Result<()> {
        let mut settings = self.options.settings.clone();
        settings.start = Duration::ZERO;
        settings.duration = None;
        settings.video_track = None;
        let programme = Programme::open(path, &settings, self.options.comparison.as_ref())?;
        let audio = tracks::audio(&programme.main, &Choice::Usual)?;
        let captions = Captions::new(&programme.main, &Choice::Usual)?;

        self.show(programme, Duration::ZERO)?;
        self.options.settings = settings;
        self.audio = audio;
        self.captions = captions;
        self.transport.set_audio(self.now(), self.audio.chosen.is_some());
        self.transport.set_paused(self.now(), false);
        self.load_subtitles()
    }

    pub fn open_subtitles(&mut self, path: &Path) -> Result<()> {
        self.captions.choose(SubtitleSource::File(path.to_owned()));
        self.load_subtitles()
    }

    fn show(&mut self, programme: Programme, time: Duration) -> Result<()> {
        self.pictures = Pictures::open(&programme, &self.screen, self.is_hdr, &self.wake)?;
        self.transport.length = programme.main.length;
        self.programme = programme;
        self.transport.seek(self.now(), time);
        Ok(())
    }
}
