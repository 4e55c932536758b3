//! What is added to a movie's index after FFmpeg has written it.

use super::{Edit, HANDLER_AT, Mp4Box, Name, SAMPLE_DESCRIPTIONS, edit_list};
use crate::time::Timestamp;
use std::sync::Arc;

/// The flag of a track's header that makes players choose it.
const ENABLED: u8 = 1;

/// The flags of timed text that say that all its cues are forced (3GPP TS 26.245, with Apple's additions).
const ALL_FORCED: u8 = 0xc0;
const DISPLAY_FLAGS_AT: usize = 8;

/// QuickTime's code for a language that it has no number for.
const NO_LANGUAGE: [u8; 2] = [0x7f, 0xff];

/// The bytes of a timecode's sample entry before the name of its reel.
const TIMECODE_ENTRY_BYTES: usize = 26;

/// The changes to a whole file.
#[derive(Clone, Debug, Default)]
pub struct Amendments {
    /// Boxes for the top level.
    pub file: Vec<Mp4Box>,
    /// Boxes for `moov`.
    pub movie: Vec<Mp4Box>,
    /// Boxes for its `udta`, each unless that has one of the name.
    pub user_data: Vec<Mp4Box>,
    /// The entries to add to the file's list of iTunes tags, if it has that.
    pub itunes_tags: Vec<Mp4Box>,
    /// The name of the reel, for its timecode.
    pub reel: Option<String>,
    /// The changes to each track, by its number.
    pub tracks: Vec<(u32, TrackAmendments)>,
    /// The tracks, by their numbers, whose edit lists are to hide all from some time on.
    pub ends: Vec<(u32, Timestamp)>,
    /// The tracks, by their numbers, that get edit lists of our own.
    pub edits: Vec<(u32, Vec<Edit>)>,
}

/// The changes to one track.
#[derive(Clone, Debug, Default)]
pub struct TrackAmendments {
    /// Boxes for `trak`.
    pub track: Vec<Mp4Box>,
    /// Boxes for its `udta`, each unless that has one of the name.
    pub user_data: Vec<Mp4Box>,
    /// Boxes for its sample entry.
    pub sample_entry: Vec<Mp4Box>,
    /// The name of its sample entry, where FFmpeg would not write that.
    pub entry_name: Option<[u8; 4]>,
    /// Its language's three letters, in case FFmpeg has no QuickTime code for them.
    pub language: Option<[u8; 3]>,
    /// Its language with a script or a region, as in `pt-BR`.
    pub extended_language: Option<String>,
    /// Whether players are to leave it off, where FFmpeg turns on one track of each kind.
    pub is_off: bool,
    /// Whether it is timed text that is always shown.
    pub is_forced: bool,
    /// The `trak` box whose samples these are, where FFmpeg was told that they are another kind.
    pub original: Option<Arc<Mp4Box>>,
}

impl Amendments {
    /// Makes all but those of the top level.
    pub(super) fn apply(&self, movie: &mut Mp4Box) {
        for track in movie.children.iter_mut().filter(|child| child.name == *b"trak") {
            let id = track.track_id();
            if let Some((_, amendments)) = self.tracks.iter().find(|(known, _)| Some(*known) == id)
            {
                amendments.apply(track);
            }
            if let Some(reel) = &self.reel {
                name_reel(track, reel);
            }
        }

        for (track, edits) in &self.edits {
            edit_list::replace(movie, *track, edits);
        }
        for &(track, end) in &self.ends {
            edit_list::end_track(movie, track, end);
        }
        if let Some(list) = movie.find_mut(&[b"udta", b"meta", b"ilst"]) {
            add_missing(list, &self.itunes_tags);
        }
        add_user_data(movie, &self.user_data);
        movie.children.extend_from_slice(&self.movie);
    }
}

impl TrackAmendments {
    fn apply(&self, track: &mut Mp4Box) {
        if let Some(original) = &self.original {
            restore_kind(track, original);
        }
        let flags = track.find_mut(&[b"tkhd"]).and_then(|header| header.data.get_mut(3));
        if let Some(flags) = flags
            && self.is_off
        {
            *flags &= !ENABLED;
        }
        if let Some(media) = track.find_mut(&[b"mdia"]) {
            self.set_language(media);
        }
        if let Some(entry) = sample_entry(track) {
            self.amend_entry(entry);
        }
        add_user_data(track, &self.user_data);
        track.children.extend_from_slice(&self.track);
    }

    fn amend_entry(&self, entry: &mut Mp4Box) {
        if self.is_forced
            && entry.name == *b"tx3g"
            && let Some(flags) = entry.data.get_mut(DISPLAY_FLAGS_AT)
        {
            *flags |= ALL_FORCED;
        }

        // Of two descriptions of colour, readers take the first that they understand.
        let place = entry.children.iter().position(|child| child.name == *b"colr");
        let place = place.unwrap_or(entry.children.len());
        let is_missing =
            |each: &&Mp4Box| each.name == *b"colr" || entry.child(&each.name).is_none();
        let missing: Vec<_> = self.sample_entry.iter().filter(is_missing).cloned().collect();
        entry.children.splice(place..place, missing);
        entry.name = self.entry_name.unwrap_or(entry.name);
    }

    fn set_language(&self, media: &mut Mp4Box) {
        if let Some(letters) = self.language
            && let Some(header) = media.find_mut(&[b"mdhd"])
        {
            let at = if header.has_wide_times() { 32 } else { 20 };
            let packed =
                letters.iter().fold(0, |code, letter| code << 5 | u16::from(letter & 0x1f));
            if let Some(code) = header.data.get_mut(at..at + 2).filter(|code| **code == NO_LANGUAGE)
            {
                code.copy_from_slice(&packed.to_be_bytes());
            }
        }

        if let Some(language) = &self.extended_language {
            let tag = Mp4Box::new(b"elng", [&[0; 4], language.as_bytes(), &[0]].concat());
            media.children.insert(media.children.len().saturating_sub(1), tag);
        }
    }
}

fn sample_entry(track: &mut Mp4Box) -> Option<&mut Mp4Box> {
    track.find_mut(SAMPLE_DESCRIPTIONS)?.children.first_mut()
}

/// Gives a data track the handler, the media header and the sample entry of its `original`.
fn restore_kind(track: &mut Mp4Box, original: &Mp4Box) {
    const INFORMATION: &[&Name] = &[b"mdia", b"minf"];
    let handler = track.find_mut(&[b"mdia", b"hdlr"]);
    let kind = handler.and_then(|handler| handler.data.get_mut(HANDLER_AT..HANDLER_AT + 4));
    if let Some((kind, original)) = kind.zip(original.handler()) {
        kind.copy_from_slice(&original);
    }

    let own_header = original.find(INFORMATION).and_then(|information| {
        [b"gmhd", b"nmhd", b"sthd"].into_iter().find_map(|name| information.child(name))
    });
    if let Some(header) = track.find_mut(&[b"mdia", b"minf", b"gmhd"]) {
        *header = own_header.cloned().unwrap_or(Mp4Box::new(b"nmhd", [0; 4]));
    }

    if let Some((entry, original)) = sample_entry(track).zip(original.sample_entry()) {
        *entry = original.clone();
    }
}

/// FFmpeg writes the name into MOV, but not into MP4.
fn name_reel(track: &mut Mp4Box, reel: &str) {
    let Some(entry) = sample_entry(track).filter(|entry| entry.name == *b"tmcd") else { return };
    let Ok(length) = u16::try_from(reel.len()) else { return };
    entry.data.truncate(TIMECODE_ENTRY_BYTES);
    let text = [&length.to_be_bytes(), &[0, 0], reel.as_bytes()].concat();
    entry.children.push(Mp4Box::new(b"name", text));
}

fn add_user_data(parent: &mut Mp4Box, boxes: &[Mp4Box]) {
    if parent.child(b"udta").is_none() && !boxes.is_empty() {
        parent.children.push(Mp4Box::parent(b"udta", []));
    }
    if let Some(user_data) = parent.find_mut(&[b"udta"]) {
        add_missing(user_data, boxes);
    }
}

fn add_missing(parent: &mut Mp4Box, boxes: &[Mp4Box]) {
    let missing: Vec<_> =
        boxes.iter().filter(|each| parent.child(&each.name).is_none()).cloned().collect();
    parent.children.extend(missing);
}
