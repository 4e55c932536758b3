//! What the index of an MP4 or MOV file says of a track's packets, none of which has to be read for it.

use super::{Input, QUICKTIME};
use crate::stream::raw_streams;
use crate::{Location, Stream, ff};
use framestay_core::boxes::{self, SAMPLE_DESCRIPTIONS};

/// One packet of a track, as the index lists it.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// The byte of the file at which the packet begins.
    pub position: u64,
    /// The packet's length in bytes.
    pub size: u64,
    /// How long the packet's frame lasts.
    pub duration: i64,
    /// When the packet's frame is shown, give or take a shift that is the same for the whole track.
    pub unshifted_pts: i64,
    /// Whether decoding can start at the packet.
    pub is_keyframe: bool,
    /// Whether the edit list hides the packet's frame.
    pub is_hidden: bool,
}

impl Input {
    /// How many frames of a video track the index of an MP4 or MOV file shows. Those of fragments that
    /// have not been read are missing.
    pub fn indexed_frames(&self, track: &Stream) -> Option<u64> {
        let entries = self.index_entries(track)?;
        Some(entries.iter().filter(|entry| !entry.is_hidden && entry.size > 0).count() as u64)
    }

    /// All packets of a video `track` in the order of decoding, if the file at `location` has a plain index of them.
    pub fn samples(&self, track: &Stream, location: &Location) -> Option<Vec<Sample>> {
        let boxes = track.boxes.as_ref()?;
        let tables = boxes.find(&[b"mdia", b"minf", b"stbl"])?;
        // Without a table of keyframes all samples claim to be one, which only parsing H.264 corrects.
        let lists_keyframes = tables.child(b"stss").is_some() || track.codec != "h264";
        let is_plain = !self.is_fragmented()
            && !boxes::has_several_edits(boxes)
            && boxes.find(SAMPLE_DESCRIPTIONS)?.children.len() == 1;
        if !is_plain || !lists_keyframes {
            return None;
        }

        // FFmpeg leaves out samples that an edit list has no use for, and then the offsets do not match.
        let mut samples = self.index_entries(track)?;
        if track.frames != Some(samples.len() as u64) {
            return None;
        }
        let times = boxes::sample_times(location.open().ok()?, track.id as u32, samples.len())?;
        for (sample, time) in samples.iter_mut().zip(times) {
            sample.duration = time.duration.into();
            sample.unshifted_pts = sample.unshifted_pts.checked_add(time.offset.into())?;
        }
        Some(samples)
    }

    /// FFmpeg's own list of a track's samples, which lacks their durations and composition offsets.
    fn index_entries(&self, track: &Stream) -> Option<Vec<Sample>> {
        if self.format_name() != QUICKTIME || !track.pauses.is_empty() {
            return None;
        }
        let stream = raw_streams(self.raw())[self.tracks.stream_of(track.index)?];
        let sample = |index| {
            // SAFETY: the stream is live, and has an entry at each index below its count.
            let entry = unsafe { &*ff::avformat_index_get_entry(stream, index) };
            Sample {
                position: entry.pos as u64,
                size: entry.size() as u64,
                duration: 0,
                unshifted_pts: entry.timestamp,
                is_keyframe: entry.flags() & ff::AVINDEX_KEYFRAME != 0,
                is_hidden: entry.flags() & ff::AVINDEX_DISCARD_FRAME != 0,
            }
        };
        // SAFETY: the stream is live.
        Some((0..unsafe { ff::avformat_index_get_entries_count(stream) }).map(sample).collect())
    }
}
