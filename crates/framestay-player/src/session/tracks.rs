//! Which audio and which subtitles are played.

use crate::Choice;
use crate::feed::{Media, Subtitles, Track, TrackKind, Waker};
use framestay::{Result, SubtitleSource};
use std::path::Path;
use std::sync::Arc;

const SUBTITLE_EXTENSIONS: [&str; 7] = ["ass", "ssa", "srt", "vtt", "sup", "idx", "smi"];

pub fn is_subtitle_file(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    SUBTITLE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// Things of which one or none is chosen.
pub struct Selection<T> {
    /// Each track with its name.
    pub all: Vec<(T, String)>,
    pub chosen: Option<usize>,
}

impl<T> Selection<T> {
    pub fn current(&self) -> Option<&T> {
        self.chosen.map(|place| &self.all[place].0)
    }

    /// Moves on or back. None comes between the last and the first.
    pub fn cycle(&mut self, by: i32) {
        let count = self.all.len();
        let next = (self.chosen.unwrap_or(count) as i32 + by).rem_euclid(count as i32 + 1) as usize;
        self.chosen = (next < count).then_some(next);
    }

    pub fn describe(&self) -> String {
        match self.chosen {
            Some(place) => format!("{} of {}: {}", place + 1, self.all.len(), self.all[place].1),
            None => if self.all.is_empty() { "none" } else { "off" }.into(),
        }
    }
}

fn of_kind(media: &Media, kind: TrackKind) -> impl Iterator<Item = &Track> {
    media.tracks.iter().filter(move |track| track.kind == kind)
}

/// The tracks of a kind, with the one at `index` chosen, or else the one that the file marks.
pub fn select(media: &Media, kind: TrackKind, index: Option<usize>) -> Selection<usize> {
    let is_meant = |track: &Track| index.map_or(track.is_default, |index| track.index == index);
    Selection {
        all: of_kind(media, kind).map(|track| (track.index, track.name.clone())).collect(),
        chosen: of_kind(media, kind).position(is_meant),
    }
}

pub fn audio(media: &Media, choice: &Choice<usize>) -> Result<Selection<usize>> {
    let usual = select(media, TrackKind::Audio, None);
    Ok(match *choice {
        Choice::Usual => {
            Selection { chosen: usual.chosen.or(usual.all.first().map(|_| 0)), ..usual }
        }
        Choice::Only(index) => {
            media.check_track(TrackKind::Audio, index)?;
            select(media, TrackKind::Audio, Some(index))
        }
        Choice::Off => Selection { chosen: None, ..usual },
    })
}

/// The subtitles that can be had, and those that are open.
pub struct Captions {
    pub selection: Selection<SubtitleSource>,
    pub open: Option<Subtitles>,
    pub are_hidden: bool,
}

impl Captions {
    /// The usual ones are a file of the video's name beside it, or else the track that the video marks.
    pub fn new(media: &Media, choice: &Choice<SubtitleSource>) -> Result<Self> {
        let own = select(media, TrackKind::Subtitle, None);
        let all = own.all.into_iter().map(|(index, name)| (SubtitleSource::Track(index), name));
        let selection = Selection { all: all.collect(), chosen: own.chosen };
        let mut captions = Self { selection, open: None, are_hidden: false };

        let mut beside =
            SUBTITLE_EXTENSIONS.iter().map(|extension| media.path.with_extension(extension));
        if media.video.is_some()
            && let Some(path) = beside.find(|path| path.is_file())
        {
            captions.choose(SubtitleSource::File(path));
        }
        match choice {
            Choice::Usual => {}
            Choice::Only(source) => {
                if let SubtitleSource::Track(index) = source {
                    media.check_track(TrackKind::Subtitle, *index)?;
                }
                captions.choose(source.clone());
            }
            Choice::Off => captions.selection.chosen = None,
        }
        Ok(captions)
    }

    /// Adds it to the selection if it is new.
    pub fn choose(&mut self, source: SubtitleSource) {
        let Selection { all, chosen } = &mut self.selection;
        *chosen = all.iter().position(|(known, _)| *known == source).or(Some(all.len()));
        if *chosen == Some(all.len()) {
            let file =
                if let SubtitleSource::File(path) = &source { path.file_name() } else { None };
            let name = file.unwrap_or_default().to_string_lossy().into_owned();
            all.push((source, name));
        }
    }

    /// Opens those that are chosen. If that fails, none are shown.
    pub fn load(&mut self, media: &Arc<Media>, wake: &Waker) -> Result<()> {
        self.open = None;
        self.are_hidden = false;
        let opened = self.selection.current().map(|source| Subtitles::open(media, source, wake));
        self.open = opened.transpose()?;
        Ok(())
    }
}
