//! What becomes of the tracks beside the video.

use super::Input;
use super::metadata::{self, Metadata};
use crate::input::Reader;
use crate::{AudioCodec, Codec, Error, ErrorKind, Result, Settings};
use framestay_av::{
    AdtsCopier, SoundConfig, SoundTranscoder, Stream, StreamKind, SubtitleTranscoder, Tags,
};
use framestay_core::codec::Container;
use framestay_core::plan::{Request, Sink};
use framestay_core::tracks::TrackChoice;
use std::sync::Arc;
use std::time::Duration;

/// How a track gets into the output.
pub enum Carriage {
    Copied,
    Adts(Box<AdtsCopier>),
    Sound(Box<SoundTranscoder>),
    Subtitles(SubtitleTranscoder),
    Cover,
}

/// A track that goes into the output.
pub struct SideTrack {
    pub stream: Arc<Stream>,
    pub carriage: Carriage,
    pub tags: Tags,
}

/// All of the output but its pictures.
#[derive(Default)]
pub struct Contents {
    pub tracks: Vec<SideTrack>,
    pub metadata: Metadata,
}

impl SideTrack {
    /// Whether it has packets along the timeline.
    pub fn is_timed(&self) -> bool {
        matches!(self.stream.kind, StreamKind::Audio | StreamKind::Subtitle)
    }
}

impl Contents {
    /// The input streams whose packets it wants.
    pub fn timed_streams(&self) -> Vec<usize> {
        self.tracks
            .iter()
            .filter(|track| track.is_timed())
            .map(|track| track.stream.index)
            .collect()
    }
}

/// The contents, and a warning for all that is left out unasked.
pub fn choose(
    input: &Input,
    reader: &Reader,
    Request { settings, sink }: Request,
) -> Result<(Contents, Vec<String>)> {
    let Sink::File(container) = sink else { return Ok(Default::default()) };
    let wanted = wanted(input, reader, settings)?;
    let (tracks, mut warnings) = carry(wanted, reader, (container, input.cut.length()), settings)?;

    let has_cover = tracks.iter().any(|track| matches!(track.carriage, Carriage::Cover));
    let (metadata, losses) =
        metadata::choose(input, reader, container, has_cover, settings.strip_metadata);
    warnings.extend(losses);
    Ok((Contents { tracks, metadata }, warnings))
}

/// The same for a file that only sound is taken from.
pub fn choose_sound(
    reader: &Reader,
    container: Container,
    settings: &Settings,
) -> Result<(Contents, Vec<String>)> {
    let wanted = chosen(reader.streams(), StreamKind::Audio, &settings.audio_tracks)?;
    let (tracks, warnings) = carry(wanted, reader, (container, None), settings)?;
    Ok((Contents { tracks, ..Contents::default() }, warnings))
}

/// A track to keep if it can be, and whether the user named it.
type Wanted = (Arc<Stream>, bool);

/// Those that an output of this container and length can take, and a warning for each of the others.
fn carry(
    wanted: Vec<Wanted>,
    reader: &Reader,
    (container, length): (Container, Option<Duration>),
    settings: &Settings,
) -> Result<(Vec<SideTrack>, Vec<String>)> {
    let (mut tracks, mut warnings) = (Vec::new(), Vec::new());
    for (stream, was_named) in wanted {
        let name = format!("{} track {} ({})", stream.kind, stream.index, stream.codec);
        match carriage(&stream, container, length, settings) {
            Ok(carriage) => {
                let tags = metadata::track_tags(&stream, container, settings.strip_metadata);
                tracks.push(SideTrack { stream, carriage, tags });
            }
            Err(cause) if has_own_options(&stream, settings) => {
                let message = format!("{name} cannot be encoded as asked: {cause}");
                return Err(Error::new(ErrorKind::Usage, message));
            }
            Err(cause) if was_named => {
                return Err(reader.error(format_args!("{name} cannot be kept: {cause}")));
            }
            Err(cause) => warnings.push(format!("{name} is left out: {cause}")),
        }
    }
    Ok((tracks, warnings))
}

/// Whether this is sound that can be read, and that the user asked to have encoded in some way.
fn has_own_options(stream: &Stream, settings: &Settings) -> bool {
    let asked = settings.audio_codec.is_some()
        || settings.audio_bitrate.is_some()
        || settings.audio_rate.is_some();
    asked
        && stream.kind == StreamKind::Audio
        && stream.can_be_decoded()
        && stream.sound_format().0 > 0
}

/// The track of this kind at `index`, or an error that lists those which there are.
pub fn named(streams: &[Arc<Stream>], kind: StreamKind, index: usize) -> Result<&Arc<Stream>> {
    streams.get(index).filter(|stream| stream.kind == kind).ok_or_else(|| {
        let others: Vec<_> = streams
            .iter()
            .filter(|stream| stream.kind == kind)
            .map(|stream| stream.index.to_string())
            .collect();
        let others = if others.is_empty() { "none".into() } else { others.join(", ") };
        Error::new(
            ErrorKind::Usage,
            format_args!("track {index} is not {kind}; the file's {kind} tracks are: {others}"),
        )
    })
}

fn all_of(streams: &[Arc<Stream>], kind: StreamKind) -> impl Iterator<Item = Wanted> {
    streams
        .iter()
        .filter(move |stream| stream.kind == kind)
        .map(|stream| (Arc::clone(stream), false))
}

fn chosen(streams: &[Arc<Stream>], kind: StreamKind, choice: &TrackChoice) -> Result<Vec<Wanted>> {
    match choice {
        TrackChoice::All => Ok(all_of(streams, kind).collect()),
        TrackChoice::Only(indices) => {
            let is_first = |(place, index): &(usize, &usize)| !indices[..*place].contains(index);
            let distinct = indices.iter().enumerate().filter(is_first);
            distinct
                .map(|(_, &index)| Ok((Arc::clone(named(streams, kind, index)?), true)))
                .collect()
        }
        _ => Ok(Vec::new()),
    }
}

/// Attachments come last, as Matroska's muxer needs.
fn wanted(input: &Input, reader: &Reader, settings: &Settings) -> Result<Vec<Wanted>> {
    let (streams, of_kind) = (reader.streams(), |kind| all_of(reader.streams(), kind));
    let mut wanted = chosen(streams, StreamKind::Audio, &settings.audio_tracks)?;
    wanted.extend(chosen(streams, StreamKind::Subtitle, &settings.subtitle_tracks)?);

    let burnt = input.burnt.as_ref().and_then(|burnt| burnt.track);
    wanted.retain(|(stream, _)| Some(stream.index) != burnt);

    let has_chapters = !reader.container().chapters().is_empty();
    let others = [StreamKind::Video, StreamKind::Data, StreamKind::Cover, StreamKind::Attachment];
    wanted.extend(others.into_iter().flat_map(of_kind).filter(|(stream, _)| match stream.kind {
        StreamKind::Video => {
            settings.video_track.is_none() && stream.index != input.video.stream.index
        }
        // The muxer makes these two anew, from the timecode and the chapters.
        StreamKind::Data if stream.tags.get("timecode").is_some() => false,
        StreamKind::Data if has_chapters && stream.codec == "bin_data" => false,
        StreamKind::Data | StreamKind::Cover => !settings.strip_metadata,
        _ => settings.subtitle_tracks != TrackChoice::None || !stream.is_font(),
    }));
    Ok(wanted)
}

fn carriage(
    stream: &Arc<Stream>,
    container: Container,
    length: Option<Duration>,
    settings: &Settings,
) -> std::result::Result<Carriage, String> {
    match stream.kind {
        StreamKind::Audio => sound(stream, container, length, settings),
        StreamKind::Subtitle if container.holds_subtitles(&stream.codec) => Ok(Carriage::Copied),
        StreamKind::Subtitle => SubtitleTranscoder::open(stream, container.subtitle_encoder())
            .map(Carriage::Subtitles)
            .map_err(|error| error.to_string()),
        StreamKind::Cover if container.holds_cover(&stream.codec) => Ok(Carriage::Cover),
        StreamKind::Attachment if container == Container::Mkv => Ok(Carriage::Copied),
        StreamKind::Cover | StreamKind::Attachment => {
            Err(format!("a .{container} file has no place for it"))
        }
        StreamKind::Video => {
            Err("only one video track is converted; --video-track chooses it".into())
        }
        StreamKind::Data => Err("data tracks are not carried over".into()),
    }
}

fn sound(
    stream: &Arc<Stream>,
    container: Container,
    length: Option<Duration>,
    settings: &Settings,
) -> std::result::Result<Carriage, String> {
    let (channels, rate) = stream.sound_format();
    if channels == 0 || rate == 0 {
        return Err("no sound that can be read was found in it near the start of the file".into());
    }

    // Editors want plain samples beside their codecs.
    let is_for_editing = container == Container::Mov
        && matches!(settings.named_codec(), Some(Codec::Prores | Codec::Dnxhr));
    let is_plain = stream.codec.starts_with("pcm_")
        && container.holds_sound(&stream.codec)
        && settings.audio_rate.is_none_or(|wanted| wanted == rate);
    let plain = (is_for_editing
        && !is_plain
        && settings.audio_bitrate.is_none()
        && stream.can_be_decoded())
    .then_some(AudioCodec::Pcm);

    let names = settings.audio_codec.or(plain).map(|codec| codec.ffmpeg_names());
    let is_as_asked = names.is_none_or(|(codec, _)| codec == stream.codec)
        && settings.audio_rate.is_none_or(|wanted| wanted == rate)
        && settings.audio_bitrate.is_none();
    if is_as_asked && container.holds_sound_at(&stream.codec, rate) {
        return Ok(AdtsCopier::new(stream)
            .map_or(Carriage::Copied, |copier| Carriage::Adts(Box::new(copier))));
    }

    let named = names.map(|(_, encoder)| [encoder]);
    let config = SoundConfig {
        encoders: named.as_ref().map_or(container.sound_encoders(), |named| named),
        rate: settings.audio_rate,
        layout: None,
        bitrate: settings.audio_bitrate.map(|bitrate| bitrate.0),
        duration: length,
    };
    let transcoder = SoundTranscoder::open(stream, &config).map_err(|error| error.to_string())?;
    Ok(Carriage::Sound(Box::new(transcoder)))
}
