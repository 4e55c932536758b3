//! What an MP4 or MOV output gets beyond what FFmpeg writes: the input's own boxes, and tags of any name.

use super::left_out::Cause;
use super::{Choice, tags};
use crate::source::inventory::{TrackBoxes, XMP, track_name};
use framestay_av::{Stream, StreamKind, Tags};
use framestay_core::boxes::keys::{self, Key};
use framestay_core::boxes::{Amendments, Mp4Box, TrackAmendments};
use framestay_core::codec::Container;

pub const BOUND: &str = "it is valid only in the original file";

/// The number of the video's track, which is the first.
const VIDEO_TRACK: u32 = 1;

/// The key that FFmpeg reads as a cover.
const ARTWORK_KEY: &str = "com.apple.quicktime.artwork";

/// The code for English, which cameras give their places in.
const ENGLISH: [u8; 2] = [0x15, 0xc7];

fn text_keys(tags: &Tags) -> impl Iterator<Item = Key> {
    tags.iter().map(|(name, value)| Key::text(name, value))
}

/// FFmpeg writes such a box only into MP4, and only for some roles.
fn role_box(role: &str) -> Mp4Box {
    Mp4Box::new(b"kind", format!("\0\0\0\0urn:mpeg:dash:role:2011\0{role}\0"))
}

impl Choice<'_> {
    /// The amendments for a file with these `tags`.
    pub(super) fn file_amendments(&self, tags: &Tags) -> Amendments {
        let boxes = &self.inventory.boxes;
        let mut amendments = Amendments {
            file: boxes.file.clone(),
            movie: boxes.movie.clone(),
            user_data: boxes.user_data.clone(),
            itunes_tags: boxes.itunes_tags.clone(),
            ..Amendments::default()
        };
        amendments.movie.extend(keys::write(&self.keys(tags)));

        // GoPro's highlights are times of the whole clip. They are chapters too, which follow a trimmed range.
        if self.trim.skips() || self.trim.length().is_some() || self.settings.changes_speed() {
            amendments.user_data.retain(|each| each.name != *b"HMMT");
        }
        // FFmpeg gives MP4 its place only in 3GPP's form, which few programs read.
        let has_place = boxes.user_data.iter().any(|each| each.name == *b"\xa9xyz");
        if let Some(place) = self.inventory.place().filter(|_| !has_place)
            && let Ok(length) = u16::try_from(place.len())
        {
            let text = [&length.to_be_bytes(), &ENGLISH, place.as_bytes()].concat();
            amendments.user_data.push(Mp4Box::new(b"\xa9xyz", text));
        }

        // XMP Specification part 3, 1.2.7.
        match (&self.inventory.xmp, self.container) {
            (Some(xmp), Container::Mov) => {
                amendments.user_data.push(Mp4Box::new(b"XMP_", &xmp[..]))
            }
            (Some(xmp), _) => {
                amendments.file.push(Mp4Box::new(b"uuid", [&XMP.to_be_bytes(), &xmp[..]].concat()));
            }
            (None, _) => {}
        }
        amendments
    }

    /// The input's own keys, with their types, and a key for each other tag that the usual list has no place for.
    fn keys(&self, tags: &Tags) -> Vec<Key> {
        let is_unusual = |name: &str| !tags::is_usual(tags, name, self.container);
        let is_wanted = |key: &&Key| {
            let name = String::from_utf8_lossy(&key.name).to_lowercase();
            tags::is_lasting(&name) && is_unusual(&name) && name != ARTWORK_KEY
        };
        let own: Vec<_> = self.inventory.boxes.keys.iter().filter(is_wanted).cloned().collect();
        let unusual = tags.filtered(is_unusual);
        let others =
            text_keys(&unusual).filter(|key| own.iter().all(|known| known.name != key.name));
        own.iter().cloned().chain(others).collect()
    }

    /// The amendments for the track that is made of `stream` and has these `tags`. Matroska takes none, and what it
    /// then lacks is told of.
    pub(super) fn track_amendments(&mut self, stream: &Stream, tags: &Tags) -> TrackAmendments {
        let own = TrackBoxes::of(stream.boxes.as_deref().filter(|_| !self.settings.strip_metadata));
        let owner = format!("{}'s", track_name(stream));
        self.left_out.add_boxes(&owner, &own.bound, BOUND);
        if !self.is_quicktime() {
            self.left_out.add_boxes(&owner, &own.names(), Cause::NoPlace);
            let is_beyond_webm =
                |role: &&str| self.container == Container::Webm && *role != "forced-subtitle";
            for role in stream.roles().filter(is_beyond_webm) {
                self.left_out.add(format_args!("{owner} role ({role})"), Cause::NoPlace);
            }
            return TrackAmendments::default();
        }

        let mut track = own.track;
        if track.iter().all(|each| each.name != *b"meta") {
            let unusual = tags.filtered(|name| !tags::is_usual_for_track(name));
            track.extend(keys::write(&text_keys(&unusual).collect::<Vec<_>>()));
        }
        let original = if stream.kind == StreamKind::Data { stream.boxes.clone() } else { None };
        if original.as_ref().is_some_and(|track| track.find(&[b"tref", b"cdsc"]).is_some()) {
            track.push(Mp4Box::parent(b"tref", [Mp4Box::new(b"cdsc", VIDEO_TRACK.to_be_bytes())]));
        }

        let is_subtitle = stream.kind == StreamKind::Subtitle;
        TrackAmendments {
            track,
            user_data: own.user_data.into_iter().chain(stream.roles().map(role_box)).collect(),
            sample_entry: Vec::new(),
            entry_name: None,
            language: tags.get("language").and_then(|code| code.as_bytes().try_into().ok()),
            extended_language: stream.language.clone().filter(|language| language.contains('-')),
            is_off: is_subtitle && !stream.is_default(),
            is_forced: is_subtitle && stream.is_forced(),
            original,
        }
    }
}
