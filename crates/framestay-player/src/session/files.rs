//! Changing what is played: another file, another video track, or the same on another display.

use super::tracks::{self, Captions};
use super::{Pictures, Playlist, Programme, Section, Session};
use crate::Choice;
use crate::feed::TrackKind;
use framestay::{Error, Result, SubtitleSource, TimecodeRange};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

impl Session {
    /// At the end of a loop or a file, begins what follows, and says whether anything does.
    pub(super) fn go_on(&mut self) -> Result<bool> {
        if self.repeat_section() {
            return Ok(true);
        }
        if !self.transport.is_finished() || self.has_sought_next {
            return Ok(false);
        }
        self.has_sought_next = true;
        let media = self.media();
        if self.options.loops && self.playlist.files.len() == 1 {
            // A range with nothing in it would be over again at once.
            let has_length = !media.range.is_empty();
            if has_length {
                self.seek_to(media.range.start);
                self.set_paused(false);
            }
            return Ok(has_length);
        }
        self.skip_files(true)
    }

    /// Goes on to the next file after the current one has failed with this `error`, which ends the playback if there is none.
    pub(super) fn pass_over(&mut self, error: Error) -> Result<()> {
        self.playlist.give_up_current();
        if !self.skip_files(true)? {
            return Err(error);
        }
        self.warn(error.to_string());
        Ok(())
    }

    /// Plays the next file of the list or the one before, and says whether there is one that opens.
    pub fn skip_files(&mut self, is_forward: bool) -> Result<bool> {
        let (opened, passed) = self.playlist.open_next(is_forward, &self.options);
        for error in passed {
            self.warn(error.to_string());
        }
        opened.map_or(Ok(false), |programme| self.begin(programme).map(|()| true))
    }

    /// Plays all of another file or folder with the same processing, in place of the list. If that does not open, this
    /// one goes on.
    pub fn open(&mut self, path: &Path) -> Result<()> {
        let mut settings = self.options.settings.clone();
        settings.start = Duration::ZERO;
        settings.duration = None;
        settings.end = None;
        settings.timecodes = TimecodeRange::default();
        settings.video_track = None;
        let playlist = Playlist::of(&[path.to_owned()])?;
        self.begin(Programme::open(
            &playlist.files[0],
            &settings,
            self.options.comparison.as_ref(),
        )?)?;
        self.options.settings = settings;
        self.playlist = playlist;
        Ok(())
    }

    pub fn append(&mut self, path: &Path) -> Result<()> {
        self.playlist.files.extend(Playlist::of(&[path.to_owned()])?.files);
        Ok(())
    }

    fn begin(&mut self, programme: Programme) -> Result<()> {
        let audio = tracks::audio(&programme.main, &self.options.audio.for_another_file())?;
        let captions = Captions::new(&programme.main, &self.options.subtitles.for_another_file())?;
        self.show(programme)?;
        self.audio = audio;
        self.captions = captions;
        self.section = Section::None;
        self.shown = None;
        self.seek_to(self.media().range.start);
        self.restart_audio();
        self.set_paused(false);
        if let Err(error) = self.load_subtitles() {
            self.warn(error.to_string());
        }
        Ok(())
    }

    pub fn open_subtitles(&mut self, path: &Path) -> Result<()> {
        self.captions.choose(SubtitleSource::File(path.to_owned()));
        self.load_subtitles()
    }

    /// Plays the next video track, and returns its description.
    pub fn next_video(&mut self) -> Result<String> {
        let media = Arc::clone(self.media());
        let current = media.needed_video()?.track();
        let mut videos = tracks::select(&media, TrackKind::Video, Some(current));
        videos.chosen = videos.chosen.map(|place| (place + 1) % videos.all.len());
        if let Some(&track) = videos.current().filter(|&&track| track != current) {
            let mut settings = self.options.settings.clone();
            settings.video_track = Some(track);
            self.show(Programme::open(&media.path, &settings, self.options.comparison.as_ref())?)?;
            self.go_to(self.position());
        }
        Ok(videos.describe())
    }

    /// For a window that has moved to another display.
    pub fn set_hdr(&mut self, is_hdr: bool) -> Result<()> {
        if std::mem::replace(&mut self.is_hdr, is_hdr) != is_hdr {
            self.show(self.programme.clone())?;
            self.go_to(self.position());
        }
        Ok(())
    }

    /// A seek must follow.
    fn show(&mut self, programme: Programme) -> Result<()> {
        self.pictures = Pictures::open(&programme, &self.screen, self.is_hdr, &self.wake)?;
        self.programme = programme;
        Ok(())
    }
}

impl<T> Choice<T> {
    /// A track that was named is one file's own.
    fn for_another_file(&self) -> Self {
        match self {
            Self::Off => Self::Off,
            _ => Self::Usual,
        }
    }
}
