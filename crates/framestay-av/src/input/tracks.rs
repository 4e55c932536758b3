//! A file's tracks, which keep their numbers while demuxers find new streams or replace each other.

use crate::{Packet, Result, Stream, StreamKind, ff};
use framestay_core::boxes::{self, Mp4Box};
use framestay_core::ebml::{self, Element};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The kinds of Matroska track that FFmpeg makes a stream of: video, audio, subtitles and metadata.
const MATROSKA_KINDS: [u64; 4] = [1, 2, 17, 33];

/// The headers of a container, as we read them ourselves.
#[derive(Clone, Default)]
pub(super) struct Headers {
    pub boxes: Option<Mp4Box>,
    pub track_entries: Vec<Element>,
    /// Whether they show that the end of the file is missing.
    pub is_cut_off: bool,
}

impl Headers {
    fn describe(&self, stream: &mut Stream) {
        let movie = self.boxes.as_ref().and_then(|file| file.child(b"moov"));
        let is_its = |track: &&Mp4Box| track.track_id() == Some(stream.id as u32);
        let track = movie.and_then(|movie| movie.children.iter().find(is_its));
        stream.boxes = track.filter(|_| stream.kind != StreamKind::Cover).cloned().map(Arc::new);
        if let Some((movie, track)) = movie.zip(track) {
            let ticks = |seconds: f64| (seconds / stream.time_base.value()).round() as i64;
            let pauses = boxes::pauses(movie, track).into_iter();
            stream.pauses = pauses.map(|pause| ticks(pause.start)..ticks(pause.end)).collect();
        }

        let has_stream = |entry: &&Element| {
            let kind = entry.child(ebml::TRACK_TYPE);
            kind.is_some_and(|kind| MATROSKA_KINDS.contains(&kind.number()))
        };
        let entry = self.track_entries.iter().filter(has_stream).nth(stream.index);
        stream.track_entry = entry.cloned().map(Arc::new);
        stream.read_headers();
    }
}

/// The track that a demuxer's stream is part of.
#[derive(Clone)]
struct Place {
    track: usize,
    /// The stream itself, if it has another codec than the track began with.
    description: Option<Arc<Stream>>,
}

#[derive(Clone, Default)]
pub(super) struct Tracks {
    pub all: Vec<Arc<Stream>>,
    /// By the present demuxer's numbers.
    places: BTreeMap<usize, Place>,
    /// Whether that has none of the programs that the file began with, as in recordings that were joined.
    is_foreign: bool,
}

impl Tracks {
    /// Takes on the streams of a demuxer that has just been opened.
    pub fn follow(&mut self, demuxer: &ff::AVFormatContext, headers: &Headers) -> Result<()> {
        let copy = |index| Stream::copy(demuxer, index);
        let mut streams = (0..demuxer.nb_streams as usize).map(copy).collect::<Result<Vec<_>>>()?;
        for stream in &mut streams {
            headers.describe(stream);
            // A later part has a clock of its own.
            stream.start = stream.start.filter(|_| self.all.is_empty());
        }

        let is_known =
            |stream: &Stream| self.all.iter().any(|track| track.shares_program_with(stream));
        self.is_foreign = !self.all.is_empty() && !streams.iter().any(is_known);
        self.places.clear();
        // Those that keep their numbers choose first.
        streams.sort_by_key(|stream| self.all.iter().all(|track| track.id != stream.id));
        for stream in streams {
            self.place(stream);
        }
        Ok(())
    }

    /// Makes a packet of `demuxer` one of its track.
    pub fn address(&mut self, demuxer: &ff::AVFormatContext, packet: &mut Packet) -> Result<()> {
        if !self.places.contains_key(&packet.stream()) {
            self.place(Stream::copy(demuxer, packet.stream())?);
        }
        let place = &self.places[&packet.stream()];
        packet.raw_mut().stream_index = place.track as i32;
        packet.description = place.description.clone();

        let pauses = &self.all[place.track].pauses;
        let time = packet.time().unwrap_or(i64::MIN);
        let next = pauses.get(pauses.partition_point(|pause| pause.end <= time));
        if next.is_some_and(|pause| pause.contains(&time)) {
            packet.raw_mut().flags |= ff::AV_PKT_FLAG_DISCARD;
        }
        Ok(())
    }

    /// The demuxer's number for a track.
    pub fn stream_of(&self, track: usize) -> Option<usize> {
        self.places.iter().find(|(_, place)| place.track == track).map(|(&stream, _)| stream)
    }

    fn place(&mut self, mut stream: Stream) {
        if self.is_foreign {
            stream.programs.clear();
        }
        let could_go_on = |track: &&Arc<Stream>| {
            track.kind == stream.kind
                && track.shares_program_with(&stream)
                && self.stream_of(track.index).is_none()
        };
        let unlikeness =
            |track: &&Arc<Stream>| (track.id != stream.id, track.language != stream.language);
        let track = self.all.iter().filter(could_go_on).min_by_key(unlikeness).cloned();

        let own_number = stream.index;
        stream.index = track.as_ref().map_or(self.all.len(), |track| track.index);
        let mut place = Place { track: stream.index, description: None };
        match track {
            None => self.all.push(Arc::new(stream)),
            Some(track) if track.codec != stream.codec => {
                place.description = Some(Arc::new(stream))
            }
            Some(_) => {}
        }
        self.places.insert(own_number, place);
    }
}
