//! One playback: the transport, joined to real pictures, audio and time.
//!
//! The transport counts time as it is played. All else counts the file's own, whatever the speed.

mod files;
mod pictures;
mod playlist;
mod programme;
mod seeking;
mod tracks;

pub use pictures::Shown;
pub use playlist::Opening;
pub use programme::{Programme, picture_settings};
pub use seeking::Section;
pub use tracks::is_subtitle_file;

use crate::audio::{Event, Loudspeaker};
use crate::feed::{Cue, Media, Screen, Status, Waker};
use crate::timing::{Command, Decision, Heard, Timed, Transport};
use crate::{Choice, Options};
use framestay::{Error, ErrorKind, Result, Speed};
use framestay_engine::runtime::Claim;
use pictures::Pictures;
use playlist::Playlist;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};
use tracks::{Captions, Selection};

pub struct Session {
    /// What was asked for, as the user has changed it since.
    pub options: Options,
    pub playlist: Playlist,
    pub programme: Programme,
    pub transport: Transport<Shown>,
    pub audio: Selection<usize>,
    pub captions: Captions,
    pub screen: Screen,
    pub speed: Speed,
    /// The part that is played again and again.
    pub section: Section,
    pub is_muted: bool,
    pub warnings: Vec<String>,
    pub wake: Waker,
    pictures: Option<Pictures>,
    shown: Option<Range<Duration>>,
    /// Whether what follows the file's end has been looked for since the last seek.
    has_sought_next: bool,
    is_hdr: bool,
    loudspeaker: Loudspeaker,
    /// Held while it plays. The inner one is absent where there is no way to make a claim.
    claim: Option<Option<Claim>>,
    started: Instant,
}

impl Session {
    pub fn new(
        options: Options,
        Opening { playlist, programme, passed }: Opening,
        screen: Screen,
        is_hdr: bool,
        wake: Waker,
    ) -> Result<Self> {
        let media = &programme.main;
        let speed = options.settings.speed;
        let audio = tracks::audio(media, &options.audio)?;
        let loudspeaker =
            Loudspeaker::new().map_err(|error| Error::new(ErrorKind::Failed, error))?;
        let mut session = Self {
            started: Instant::now(),
            pictures: Pictures::open(&programme, &screen, is_hdr, &wake)?,
            transport: Transport::new(
                speed.played(media.range.end),
                audio.chosen.is_some(),
                options.paused,
            ),
            captions: Captions::new(media, &options.subtitles)?,
            options,
            playlist,
            programme,
            audio,
            screen,
            speed,
            section: Section::None,
            is_muted: false,
            warnings: Vec::new(),
            shown: None,
            has_sought_next: false,
            is_hdr,
            loudspeaker,
            claim: None,
            wake,
        };
        for error in passed {
            session.warn(error.to_string());
        }
        match session.load_subtitles() {
            Err(error) if session.options.subtitles == Choice::Usual => {
                session.warn(error.to_string())
            }
            loaded => loaded?,
        }
        session.seek_to(session.media().range.start);
        Ok(session)
    }

    pub fn now(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn media(&self) -> &Arc<Media> {
        &self.programme.main
    }

    pub fn position(&self) -> Duration {
        self.speed.in_source(self.transport.position(self.now()))
    }

    /// The times of the picture that is on screen.
    pub fn shown(&self) -> Option<Range<Duration>> {
        self.shown.clone()
    }

    /// A stream whose clock starts again is longer than it says.
    pub fn length(&self) -> Duration {
        self.media().range.end.max(self.shown().unwrap_or_default().end)
    }

    pub fn status(&self) -> Status {
        self.pictures.as_ref().map(Pictures::status).unwrap_or_default()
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
    pub fn advance(&mut self) -> Result<Decision<Shown>> {
        self.listen();
        let decision = loop {
            self.obey();
            let now = self.now();
            if let Some(pictures) = &mut self.pictures
                && let Err(error) =
                    pictures.supply(&mut self.transport, now, self.speed, self.section.end())
            {
                self.pass_over(error)?;
                continue;
            }
            match self.transport.decide(now) {
                Decision::Again => {}
                Decision::Wait(_) if self.go_on()? => {}
                decision => break decision,
            }
        };
        if let Decision::Draw(shown) = &decision {
            self.shown = shown.as_ref().map(|(picture, _)| picture.time..picture.end);
        }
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
                (Command::Seek { generation, time }, _) => self.order_pictures(generation, time),
                (Command::Audio { take, from }, Some(&track)) => {
                    let from = self.speed.in_source(from);
                    let cue = Cue { from, delay: self.options.audio_delay, speed: self.speed };
                    self.loudspeaker.play(&self.programme.main, track, take, cue);
                }
                _ => self.loudspeaker.silence(),
            }
        }
        // Loudness grows about as the cube root of amplitude.
        let volume = if self.is_muted { 0.0 } else { self.options.volume.0 as f32 / 100.0 };
        self.loudspeaker.set_gain(volume.powi(3));
        let needs_precedence = !self.transport.is_paused() && self.pictures.is_some();
        self.claim = needs_precedence.then(|| self.claim.take().unwrap_or_else(Claim::take));
    }

    fn order_pictures(&mut self, generation: u64, played: Duration) {
        self.has_sought_next = false;
        if let Some(pictures) = &mut self.pictures {
            return pictures.seek(generation, self.speed.in_source(played));
        }
        let whole = Timed { time: Duration::ZERO, end: self.transport.length, content: None };
        self.transport.offer(self.now(), generation, Some(whole));
        self.transport.offer(self.now(), generation, None);
    }

    pub fn set_paused(&mut self, is_paused: bool) {
        self.transport.set_paused(self.now(), is_paused);
        self.obey();
    }

    /// Audio keeps its pitch.
    pub fn set_speed(&mut self, speed: Speed) {
        let position = self.position();
        self.speed = speed;
        self.go_to(position);
    }

    pub fn delay_audio(&mut self, milliseconds: i32) {
        self.options.audio_delay = self.options.audio_delay.saturating_add(milliseconds);
        self.restart_audio();
    }

    pub fn next_audio(&mut self) {
        self.audio.cycle(1);
        self.restart_audio();
    }

    fn restart_audio(&mut self) {
        self.transport.set_audio(self.now(), self.audio.chosen.is_some());
    }

    pub fn load_subtitles(&mut self) -> Result<()> {
        self.captions.load(&self.programme.main, &self.wake)
    }

    /// The time in the subtitles that goes with what is on screen, unless none is to be shown.
    pub fn subtitle_time(&self) -> Option<Duration> {
        if self.captions.are_hidden {
            return None;
        }
        let shown = self.shown()?;
        let time = if self.transport.is_seeking() {
            shown.start
        } else {
            self.position().max(shown.start)
        };
        let delay = self.options.subtitle_delay;
        let distance = Duration::from_millis(delay.unsigned_abs().into());
        if delay < 0 { time.checked_add(distance) } else { time.checked_sub(distance) }
    }
}
