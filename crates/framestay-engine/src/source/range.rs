//! What a job's settings leave for its input to say: the times of timecodes, and a frame rate for MXF.

use super::{VideoInput, find_video};
use crate::demux::{Reader, Timing, TrimRange};
use crate::runtime::{CancelToken, Error, ErrorKind, Result};
use framestay_av::{Location, StreamKind};
use framestay_core::cfr::FrameRate;
use framestay_core::codec::Container;
use framestay_core::settings::Settings;
use framestay_core::time::Timestamp;
use framestay_core::timecode::{Timecode, TimecodeRange};
use std::time::Duration;

/// The rates that MXF has codes for (SMPTE ST 326), as frames in so many seconds.
const MXF_RATES: [(u32, u32); 8] =
    [(24_000, 1001), (24, 1), (25, 1), (30_000, 1001), (30, 1), (50, 1), (60_000, 1001), (60, 1)];

fn usage<T>(message: impl std::fmt::Display) -> Result<T> {
    Err(Error::new(ErrorKind::Usage, message))
}

/// Makes `start` and `duration` say all that the `settings` say of the range, and gives them the constant frame rate
/// that the `container` may need. The input is opened only if it has to be.
pub fn settle(
    settings: &mut Settings,
    input: &Location,
    container: Option<Container>,
    cancel: &CancelToken,
) -> Result<()> {
    let has_timecodes = settings.timecodes != TimecodeRange::default();
    let is_mxf = container == Some(Container::Mxf) && !settings.keeps_pictures();
    if let Some(fps) =
        settings.fps.filter(|&fps| is_mxf && nearest_for_mxf(fps.fraction().value()) != Some(fps))
    {
        return usage(format_args!(
            "MXF has 23.976, 24, 25, 29.97, 30, 50, 59.94 or 60 frames a second, not {fps}"
        ));
    }

    let needs_rate = is_mxf && settings.fps.is_none();
    if has_timecodes || needs_rate {
        if !input.can_be_read_again() && (!input.is_named() || input.name().exists()) {
            return usage(if has_timecodes {
                "times as timecode need a file that can be read twice; give them in seconds"
            } else {
                "MXF from a pipe needs its frame rate (--fps)"
            });
        }
        let (mut reader, mut video) =
            find_video(input.clone().as_set(settings), settings.video_track, cancel)?;
        video.settle_rate(settings.input_fps, &mut reader)?;
        settle_timecodes(settings, &reader, &video)?;
        if needs_rate {
            let pictures = Timing::of(&video.stream).after(settings.field_rule(None));
            settings.fps = nearest_for_mxf(pictures.rate.value());
        }
    }

    match settings.end.take() {
        Some(end) if end <= settings.start => return usage("--end must come after --start"),
        Some(end) => settings.duration = Some(end - settings.start),
        None => {}
    }
    Ok(())
}

fn nearest_for_mxf(rate: f64) -> Option<FrameRate> {
    let distance = |other: &FrameRate| (other.fraction().value() / rate).ln().abs();
    let rates =
        MXF_RATES.into_iter().filter_map(|(frames, seconds)| FrameRate::new(frames, seconds));
    rates.min_by(|one, other| distance(one).total_cmp(&distance(other)))
}

fn settle_timecodes(settings: &mut Settings, reader: &Reader, video: &VideoInput) -> Result<()> {
    let TimecodeRange { start, end, duration, .. } = std::mem::take(&mut settings.timecodes);
    let rate = Timing::of(&video.stream).rate;
    let first = video.timecode(reader).unwrap_or_default();
    let time_from = |first: Timecode, label: Timecode| match label.frames_after(first, rate) {
        Some(frames) => Ok(Timestamp::new(frames, rate.inverse()).to_duration()),
        None => usage(format_args!(
            "no frame has the timecode {label}, at {:.3} frames a second",
            rate.value()
        )),
    };

    let lead = video.start.map_or(0, |start| start.saturating_sub(video.origin(reader).ticks));
    let lead = Timestamp::new(lead, video.stream.time_base).to_duration();
    // The frame after the last can be named, as an end.
    let length =
        video.length(reader).map(|length| length + Duration::from_secs_f64(rate.inverse().value()));
    let time_of = |label: Timecode| {
        let time = lead + time_from(first, label)?;
        match length.filter(|&length| time > length) {
            Some(length) => {
                let last = first.advanced(length.saturating_sub(lead).into(), [rate; 2]);
                let name = reader.path().display();
                usage(format_args!(
                    "{name} has no timecode {label}; it runs from {first} to about {last}"
                ))
            }
            None => Ok(time),
        }
    };

    settings.start = start.map(time_of).transpose()?.unwrap_or(settings.start);
    settings.end = end.map(time_of).transpose()?.or(settings.end);
    if let Some(length) = duration {
        settings.end = Some(settings.start + time_from(first.zero(), length)?);
    }
    Ok(())
}

/// The range of a file that only audio is taken from, with the reader moved to where it
/// begins. Its times are those that the file's video has. `None` if it has no audio.
pub fn timeline_of_audio(
    reader: &mut Reader,
    start: Duration,
    duration: Option<Duration>,
    cancel: &CancelToken,
) -> Result<Option<TrimRange>> {
    let audio_streams = reader.streams().iter().filter(|stream| stream.kind == StreamKind::Audio);
    // Audio before zero only primes its decoder.
    let starts = audio_streams.map(|stream| {
        Timestamp::new(stream.start.map_or(0, |start| start.ticks.max(0)), stream.time_base)
    });
    let Some(first_audio) = starts.min_by_key(|start| start.to_duration()) else { return Ok(None) };

    let video = VideoInput::inspect(reader, cancel).ok().flatten();
    let origin = video.as_ref().map_or(first_audio, |video| video.origin(reader));
    if let Some(video) = video {
        video.seek(reader, TrimRange::new(origin, start, None), Duration::ZERO, cancel)?;
    }
    Ok(Some(TrimRange::new(origin, start, duration)))
}
