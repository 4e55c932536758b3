//! How much the input says that it holds, for the output to be compared with.

use super::SideTrack;
use crate::demux::{Reader, Timing, TrimRange};
use crate::source::Input;
use crate::source::inventory::track_name;
use framestay_av::Stream;
use framestay_core::boxes::TrackIndex;
use framestay_core::settings::Settings;
use framestay_core::time::Timestamp;

/// The codecs that have one picture in each packet. Others may have packets that repeat the last picture.
const ONE_PICTURE_A_PACKET: [&str; 10] =
    ["h264", "hevc", "av1", "vp9", "mpeg2video", "mjpeg", "dvvideo", "prores", "dnxhd", "ffv1"];

#[derive(Clone, Default)]
pub struct DeclaredVideo {
    /// The frames that the output must have, if it has one for each of the input's.
    pub frames: Option<u64>,
    /// When it must end, on the output's timeline.
    pub end: Option<Timestamp>,
    /// The names of the tracks that are used, and whose index hides more than their headers say.
    pub contradictions: Vec<String>,
}

/// The declared length of the video. Each of the other `tracks` gets its own.
pub fn of(
    input: &Input,
    reader: &Reader,
    settings: &Settings,
    tracks: &mut [SideTrack],
) -> DeclaredVideo {
    give_ends(tracks, reader, input.trim);
    let video = &input.video.stream;
    let movie = reader.container().boxes().and_then(|file| file.child(b"moov"));
    let is_contradictory = |stream: &&Stream| {
        let index = movie
            .zip(stream.boxes.as_deref())
            .and_then(|(movie, track)| TrackIndex::of(movie, track));
        index.is_some_and(TrackIndex::contradicts_itself)
    };
    let used = tracks.iter().map(|track| &*track.stream).chain([&**video]);

    let zero = input.trim.zero().ticks_of(video.time_base);
    // Where we have had to correct its times, the file says nothing true of its length.
    let is_trusted = !input.video.is_corrected();
    let end = if is_trusted { end_in_range(video, reader, input.trim) } else { None };
    DeclaredVideo {
        frames: if is_trusted { frames(input, reader, settings) } else { None },
        end: end.map(|end| {
            Timestamp::new(
                input.trim.speed.played_ticks(end.ticks.saturating_sub(zero)),
                end.time_base,
            )
        }),
        contradictions: used.filter(is_contradictory).map(track_name).collect(),
    }
}

/// Gives each track the end that the input declares for it.
pub fn give_ends(tracks: &mut [SideTrack], reader: &Reader, trim: TrimRange) {
    for track in tracks.iter_mut().filter(|track| track.captions.is_none()) {
        track.declared_end = end_in_range(&track.stream, reader, trim);
    }
}

/// A track that is to go on past the trimmed range may have a gap there, so nothing is expected of it.
fn end_in_range(track: &Stream, reader: &Reader, trim: TrimRange) -> Option<Timestamp> {
    let end = reader.container().declared_end(track)?;
    let in_output = end.ticks.saturating_sub(trim.zero().ticks_of(end.time_base));
    (in_output <= trim.range(end.time_base).end).then_some(end)
}

fn frames(input: &Input, reader: &Reader, settings: &Settings) -> Option<u64> {
    let video = &input.video;
    let codec = &*video.stream.codec;
    let is_whole =
        !input.trim.skips() && input.trim.length().is_none() && video.starts_with_keyframe;
    let keeps_frames = settings.fps.is_none() && !settings.detelecine;
    let may_have_field_packets = matches!(codec, "h264" | "hevc") && video.source.fields.is_some();
    if !is_whole
        || !keeps_frames
        || may_have_field_packets
        || !ONE_PICTURE_A_PACKET.contains(&codec)
    {
        return None;
    }

    // An open GOP at the start has frames that refer to some that the file never had.
    let lead = video.first_time?.saturating_sub(video.stream.start?.ticks).max(0) as u64;
    let leading = lead.div_ceil(Timing::of(&video.stream).usual_duration().max(1) as u64);
    Some(reader.container().indexed_frames(&video.stream)?.saturating_sub(leading))
}
