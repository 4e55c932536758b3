//! What a job's settings leave for its input to say: the times of timecodes, and a frame rate that its container has.

use super::{VideoInput, find_video};
use crate::demux::{Reader, Timing, TrimRange};
use crate::runtime::{CancelToken, Error, Result};
use framestay_av::{Location, StreamKind};
use framestay_core::cfr::FrameRate;
use framestay_core::codec::Container;
use framestay_core::settings::Settings;
use framestay_core::time::Timestamp;
use framestay_core::timecode::{Timecode, TimecodeRange};
use std::time::Duration;

/// Makes `start` and `duration` say all that the `settings` say of the range, and gives them the constant frame rate
/// that the `container` may need. The input is opened only if it has to be.
pub fn settle(
    settings: &mut Settings,
    input: &Location,
    container: Option<Container>,
    cancel: &CancelToken,
) -> Result<()> {
    let has_timecodes = settings.timecodes != TimecodeRange::default();
    let keeps_rate = settings.changes_speed() && !container.is_some_and(Container::is_audio_only);
    let container =
        container.filter(|container| container.limits_frame_rate() && !settings.keeps_pictures());
    if let Some((container, fps)) = container.zip(settings.fps) {
        container.check_frame_rate(fps).map_err(Error::usage)?;
    }

    let needs_rate = (container.is_some() || keeps_rate) && settings.fps.is_none();
    if input.is_pipe() {
        if has_timecodes {
            return Err(Error::usage(
                "times as timecode need a file that can be read twice; give them in seconds",
            ));
        }
        if needs_rate && (keeps_rate || container == Some(Container::Mxf)) {
            return Err(Error::usage("from a pipe, MXF and --speed need the frame rate (--fps)"));
        }
    } else if has_timecodes || needs_rate {
        let (mut reader, mut video) =
            find_video(input.clone().as_set(settings), settings.video_track, cancel)?;
        video.settle_rate(settings.input_fps, &mut reader)?;
        settle_timecodes(settings, &reader, &video)?;
        let pictures = Timing::of(&video.stream).after(settings.field_rule(None));
        settings.fps = settings
            .fps
            .or(container.and_then(|container| container.frame_rate_for(pictures.rate)));
        if keeps_rate && settings.fps.is_none() {
            let (frames, seconds) = pictures.rate.parts();
            let own = FrameRate::new(frames as u32, seconds as u32);
            settings.fps = Some(own.ok_or_else(|| {
                Error::usage("--speed needs a frame rate for this video (--fps)")
            })?);
        }
    }

    match settings.end.take() {
        Some(end) if end <= settings.start => {
            return Err(Error::usage("--end must come after --start"));
        }
        Some(end) => settings.duration = Some(end - settings.start),
        None => {}
    }
    Ok(())
}

fn settle_timecodes(settings: &mut Settings, reader: &Reader, video: &VideoInput) -> Result<()> {
    let TimecodeRange { start, end, duration, .. } = std::mem::take(&mut settings.timecodes);
    let rate = Timing::of(&video.stream).rate;
    let first = video.timecode(reader).unwrap_or_default();
    let time_from = |first: Timecode, label: Timecode| match label.frames_after(first, rate) {
        Some(frames) => Ok(Timestamp::new(frames, rate.inverse()).to_duration()),
        None => Err(Error::usage(format_args!(
            "no frame has the timecode {label}, at {:.3} frames a second",
            rate.value()
        ))),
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
                Err(Error::usage(format_args!(
                    "{name} has no timecode {label}; it runs from {first} to about {last}"
                )))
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
