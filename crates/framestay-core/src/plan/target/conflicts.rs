//! Settings that contradict each other, whatever the input is.

use super::{codec, impossible};
use crate::codec::Container;
use crate::fields::Deinterlace;
use crate::look::Look;
use crate::plan::{EncoderInput, EncoderRow, PlanError, Request, SinkKind, stays_on_gpu};
use crate::settings::{
    Bitrate, ColorTarget, Decoder, Effort, Encoder, FilterChoice, Hwaccel, Rate, Rotation, Settings,
};
use crate::size::{self, MAX_SIDE};
use crate::spatial::ProjectionChoice;
use crate::timecode::TimecodeRange;
use crate::tracks::{AudioCodec, TrackChoice};

const MOST_LANES: usize = 64;
const SMALLEST_TILE: u32 = 16;
const MOST_RUNGS: usize = 12;
const LONGEST_TEXT: usize = 2_000;
const KEYFRAME_SECONDS: std::ops::RangeInclusive<f64> = 0.001..=600.0;
const LOUDNESS: std::ops::RangeInclusive<f32> = -60.0..=-5.0;
const AUDIO_BITRATES: std::ops::RangeInclusive<u64> = 6_000..=2_000_000;
/// The samples a second that audio can be given.
pub const SAMPLE_RATES: std::ops::RangeInclusive<u32> = 8_000..=192_000;

/// Refuses settings that contradict each other whatever the input is.
pub fn check_settings(request: Request) -> Result<(), PlanError> {
    let settings = request.settings;
    let hardware_decoder = settings.decoder.is_some_and(|decoder| decoder != Decoder::Software);
    let hardware_encoder = settings.encoder.is_some_and(Encoder::is_hardware);
    let hardware = hardware_decoder || hardware_encoder;
    // Our own kernels are no video hardware, so whoever names them may have them.
    let row = settings.encoder.and_then(EncoderRow::built_in);
    let runs_kernels = row.is_some_and(|row| row.input == EncoderInput::Kernels);
    let accelerated = hardware_decoder || (hardware_encoder && !runs_kernels);
    let makes_hdr = matches!(settings.color, ColorTarget::Hdr10 | ColorTarget::Hlg);

    let mut limits = settings.size.iter().chain(&settings.max_size).chain(&settings.ladder);

    if limits.any(|&limit| !size::is_valid(limit)) {
        impossible(format!("the size must have sides from 2 to {MAX_SIDE}"))
    } else if settings.depth.is_some_and(|depth| ![8, 10, 12].contains(&depth)) {
        impossible("the depth must be 8, 10 or 12")
    } else if settings.lanes.is_some_and(|lanes| !(1..=MOST_LANES).contains(&lanes)) {
        impossible(format!("the lanes must be from 1 to {MOST_LANES}"))
    } else if settings.segment_length.is_some_and(|length| length.is_zero()) {
        impossible("a segment must be longer than zero")
    } else if settings.tile.is_some_and(|side| side < SMALLEST_TILE) {
        impossible(format!("a tile must have a side of {SMALLEST_TILE} pixels or more"))
    } else if settings.hwaccel == Hwaccel::Off && accelerated {
        impossible("a hardware decoder or encoder is forced, but hwaccel is off")
    } else if settings.filters == FilterChoice::Cpu && settings.bridge.is_some_and(stays_on_gpu) {
        impossible("that bridge leads only to the GPU's filters, but the CPU's are forced")
    } else if settings.detelecine && settings.deinterlace != Deinterlace::Auto {
        impossible("detelecine takes the place of deinterlacing; choose one of them")
    } else if settings.interpolates() && settings.fps.is_none() && !settings.changes_speed() {
        impossible(
            "--interpolate makes the frames of another rate or speed; give one, such as --fps 60 or --speed 0.25",
        )
    } else if settings.changes_speed()
        && (settings.keeps_pictures() || settings.audio_codec == Some(AudioCodec::Copy))
    {
        impossible(
            "--speed makes the video and the audio anew, so it cannot go with --preserve or a codec of copy",
        )
    } else if settings.changes_speed()
        && matches!(request.sink, SinkKind::Pictures | SinkKind::Tensors { .. })
    {
        impossible("stills and a reader's frames have no speed")
    } else if settings.background.is_some() && settings.mask.is_none() {
        impossible(
            "--background goes behind the subject of a mask; name a model that finds it, with --mask",
        )
    } else if request.sink == SinkKind::Pictures && (makes_hdr || settings.preserve) {
        impossible("stills are always corrected, and always SDR")
    } else if let Some(change) = picture_change(settings)
        && settings.preserve
    {
        impossible(format!("preserve leaves the picture as it is, so it cannot go with {change}"))
    } else if settings.preserve
        && (hardware || settings.hwaccel == Hwaccel::On || settings.bridge.is_some())
    {
        impossible("preserve keeps frames away from hardware, which is not always bit-exact")
    } else {
        check_range(settings)?;
        check_sphere(settings)?;
        check_encoding(request)?;
        check_audio(request)?;
        match request.sink.container() {
            Some(container) if container.is_audio_only() => check_audio_only(container, settings),
            Some(container) => {
                check_container(container, settings).and(codec(request, false).map(drop))
            }
            None => codec(request, false).map(drop),
        }
    }
}

/// Fails with the first message whose condition holds.
fn refuse<const COUNT: usize>(conflicts: [(bool, &str); COUNT]) -> Result<(), PlanError> {
    first_of(conflicts.map(|(holds, message)| (message, holds))).map_or(Ok(()), impossible)
}

fn first_of<const COUNT: usize>(asked: [(&str, bool); COUNT]) -> Option<&str> {
    asked.into_iter().find_map(|(name, is_asked)| is_asked.then_some(name))
}

fn check_range(settings: &Settings) -> Result<(), PlanError> {
    let TimecodeRange { start, end, duration } = settings.timecodes;
    let ends =
        [settings.duration.is_some(), settings.end.is_some(), end.is_some(), duration.is_some()];
    refuse([
        (
            settings.duration.is_some_and(|time| time.is_zero()),
            "the duration must be more than zero",
        ),
        (ends.iter().filter(|&&is_given| is_given).count() > 1, "give one of --end and --duration"),
        (
            start.is_some() && !settings.start.is_zero(),
            "give the start as a time or as timecode, not as both",
        ),
        (settings.end.is_some_and(|end| end <= settings.start), "--end must come after --start"),
    ])
}

fn check_sphere(settings: &Settings) -> Result<(), PlanError> {
    let is_cut = settings.crop.is_some() || settings.rotate != Rotation::None;
    let has_view = settings.view.is_some();
    refuse([
        (
            has_view && is_cut,
            "--view chooses the part of the picture, and --size its shape; leave out --crop and --rotate",
        ),
        (
            has_view && settings.projection == Some(ProjectionChoice::Flat),
            "--view looks into spherical video, so it cannot go with --projection flat",
        ),
    ])
}

fn check_encoding(Request { settings, sink }: Request) -> Result<(), PlanError> {
    if let Some(change) = change_asked_for(settings)
        && settings.copies_video()
    {
        return impossible(format!(
            "copied video stays as it is, so it cannot go with {change}; leave out one of them"
        ));
    }
    let is_above_cap =
        |cap: Bitrate| matches!(settings.rate, Some(Rate::Bitrate(mean)) if mean.0 > cap.0);
    let interval = settings.keyframe_interval.map(|interval| interval.as_secs_f64());
    let is_adaptive = sink.container().is_some_and(Container::is_adaptive);
    let has_ladder = !settings.ladder.is_empty();
    let text = settings.text.as_deref().unwrap_or_default();
    refuse([
        (settings.copies_video() && sink.container().is_none(), "only a file takes --codec copy"),
        (
            settings.copies_video() && settings.hwaccel == Hwaccel::On,
            "a copy uses no hardware; leave out --hwaccel on",
        ),
        (
            settings.max_bitrate.is_some_and(is_above_cap),
            "--bitrate is above --max-bitrate; lower it, or raise that",
        ),
        (
            interval.is_some_and(|seconds| !KEYFRAME_SECONDS.contains(&seconds)),
            "--keyframe-interval must be from 0.001 to 600 seconds",
        ),
        (
            has_ladder && !is_adaptive,
            "--ladder makes HLS or DASH; end the output's name in .m3u8 or .mpd",
        ),
        (
            has_ladder && settings.size.or(settings.max_size).is_some(),
            "--ladder gives the sizes; leave out --size and --max-size",
        ),
        (settings.ladder.len() > MOST_RUNGS, "a ladder has at most 12 rungs"),
        (
            is_adaptive && matches!(settings.rate, Some(Rate::TargetSize(_))),
            "--target-size is for one file; give HLS and DASH --bitrate or --max-bitrate",
        ),
        (text.chars().count() > LONGEST_TEXT, "--text has at most 2,000 characters"),
    ])
}

/// Refuses what a container of video has no place for.
fn check_container(container: Container, settings: &Settings) -> Result<(), PlanError> {
    let is_pictures = container.is_pictures_only();
    let makes_hdr = matches!(settings.color, ColorTarget::Hdr10 | ColorTarget::Hlg);
    let has_subtitles = !settings.subtitle_files.is_empty();
    let unheld = first_of([
        ("audio", is_pictures && audio_change(settings).is_some()),
        ("audio", is_pictures && matches!(settings.audio_tracks, TrackChoice::Only(_))),
        ("HDR", is_pictures && makes_hdr),
        (
            "another depth, chroma or primaries than sRGB's",
            is_pictures
                && (settings.depth.is_some_and(|depth| depth != 8)
                    || settings.chroma.is_some()
                    || settings.primaries.is_some()),
        ),
        (
            "a subtitle track; --burn-subtitles draws one",
            (has_subtitles && container.subtitle_encoder().is_none())
                || (is_pictures
                    && matches!(settings.subtitle_tracks, TrackChoice::Only(_))
                    && settings.burn_subtitles.is_none()),
        ),
        ("a title", settings.title.is_some() && !container.holds_tags()),
        ("a reel's name", settings.reel.is_some() && !container.holds_timecode()),
        (
            "a timecode; --burn-timecode draws it",
            settings.timecode.is_some() && !settings.burn_timecode && !container.holds_timecode(),
        ),
    ]);
    unheld.map_or(Ok(()), |what| impossible(format!("a .{container} file has no place for {what}")))
}

fn check_audio_only(container: Container, settings: &Settings) -> Result<(), PlanError> {
    if settings.copies_video() {
        return impossible(format!(
            "a .{container} file holds only audio, which --audio-codec copy copies"
        ));
    }
    let about_video = first_of([
        ("codec", settings.codec.is_some()),
        ("video-track", settings.video_track.is_some()),
        ("subtitles", !settings.subtitle_files.is_empty()),
        ("subtitle-track", matches!(settings.subtitle_tracks, TrackChoice::Only(_))),
        ("timecode or reel", settings.timecode.is_some() || settings.reel.is_some()),
        ("projection or stereo", settings.projection.is_some() || settings.stereo.is_some()),
        ("sequence", settings.sequence),
        ("no-audio", settings.audio_tracks == TrackChoice::None),
    ]);
    match change_asked_for(settings).or(about_video) {
        Some(option) => impossible(format!(
            "a .{container} file holds only audio, so it cannot go with {option}; audio has options of its own, such \
             as --audio-bitrate"
        )),
        None => Ok(()),
    }
}

fn check_audio(Request { settings, sink }: Request) -> Result<(), PlanError> {
    let Settings { audio_codec, audio_bitrate, audio_rate, .. } = *settings;
    let container = sink.container();
    if audio_codec == Some(AudioCodec::Copy) {
        let others = Settings { audio_codec: None, ..settings.clone() };
        return audio_change(&others).map_or(Ok(()), |change| {
            impossible(format!(
                "copied audio stays as it is, so it cannot go with {change}; leave out one of them"
            ))
        });
    }
    let is_plain = matches!(container, Some(Container::Wav | Container::Flac | Container::Mxf));
    let only_rate = container.and_then(Container::only_audio_rate);
    refuse([
        (
            settings.audio_channels.is_some_and(|channels| ![1, 2, 6, 8].contains(&channels)),
            "--audio-channels must be 1, 2, 6 or 8",
        ),
        (
            settings.loudness.is_some_and(|loudness| !LOUDNESS.contains(&loudness)),
            "--loudness must be from -60 to -5 LUFS, such as -23 for broadcast or -16 for the web",
        ),
        (
            is_plain && audio_bitrate.is_some(),
            "the audio of that container is lossless, and takes no bitrate",
        ),
        (
            audio_rate.zip(only_rate).is_some_and(|(asked, only)| asked != only),
            "MXF's audio has 48000 samples a second",
        ),
    ])?;

    match (audio_codec, sink) {
        (Some(codec), SinkKind::File(container))
            if !container.holds_audio(codec.ffmpeg_names().0) =>
        {
            let holders = Container::list(|other| other.holds_audio(codec.ffmpeg_names().0));
            impossible(format!("a .{container} file cannot hold {codec} audio; use {holders}"))
        }
        (Some(codec), _) if codec.is_lossless() && audio_bitrate.is_some() => {
            impossible(format!("{codec} is lossless, and takes no bitrate"))
        }
        _ if audio_bitrate.is_some_and(|bitrate| !AUDIO_BITRATES.contains(&bitrate.0)) => {
            impossible("the audio's bitrate must be from 6k to 2M")
        }
        _ if audio_rate.is_some_and(|rate| !SAMPLE_RATES.contains(&rate)) => {
            impossible("the audio's rate must be from 8000 to 192000 samples a second")
        }
        _ => Ok(()),
    }
}

/// The first setting that says how to encode audio.
fn audio_change(settings: &Settings) -> Option<&'static str> {
    first_of([
        ("audio-codec", settings.audio_codec.is_some()),
        ("audio-bitrate", settings.audio_bitrate.is_some()),
        ("audio-rate", settings.audio_rate.is_some()),
        ("audio-channels", settings.audio_channels.is_some()),
        ("loudness", settings.loudness.is_some()),
    ])
}

/// The first setting, other than the codec, that cannot be met without encoding the video.
pub fn change_asked_for(settings: &Settings) -> Option<&'static str> {
    picture_change(settings).or(first_of([
        ("preserve", settings.preserve),
        ("crf, bitrate or target-size", settings.rate.is_some()),
        ("max-bitrate", settings.max_bitrate.is_some()),
        ("keyframe-interval", settings.keyframe_interval.is_some()),
        ("profile", settings.profile.is_some()),
        ("effort", settings.effort != Effort::default()),
        ("encoder", settings.encoder.is_some()),
        ("encoder-option", !settings.encoder_options.is_empty()),
        ("decoder or bridge", settings.decoder.is_some() || settings.bridge.is_some()),
    ]))
}

/// The first setting that would change the picture.
fn picture_change(settings: &Settings) -> Option<&'static str> {
    first_of([
        ("size", settings.size.is_some()),
        ("max-size", settings.max_size.is_some()),
        ("ladder", !settings.ladder.is_empty()),
        ("burn-timecode", settings.burn_timecode),
        ("text", settings.text.is_some()),
        ("watermark", settings.watermark.is_some()),
        ("crop", settings.crop.is_some()),
        ("view", settings.view.is_some()),
        ("rotate", settings.rotate != Rotation::None),
        ("deinterlace", matches!(settings.deinterlace, Deinterlace::Frame | Deinterlace::Field)),
        ("detelecine", settings.detelecine),
        ("field-order", settings.field_order.is_some()),
        ("denoise", settings.denoise.is_some()),
        ("interpolate", settings.interpolates()),
        ("fps", settings.fps.is_some()),
        ("color", settings.color != ColorTarget::Keep),
        ("primaries", settings.primaries.is_some()),
        ("lut", settings.lut.is_some()),
        ("a model", !settings.models.is_empty()),
        ("mask", settings.mask.is_some()),
        ("burning in subtitles", settings.burn_subtitles.is_some()),
        ("deband", settings.look.deband),
        ("picture, scaler or tonemap", settings.look != Look::default()),
        ("depth", settings.depth.is_some()),
        ("chroma", settings.chroma.is_some()),
    ])
}
