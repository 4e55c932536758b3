//! What becomes of each item that the input holds beside its pictures: it is kept, converted, or left out
//! because the user chose so or with a warning.

mod audio;
mod boxes;
mod captions;
mod declared;
mod dynamic_hdr;
mod left_out;
mod metadata;
mod mix;
mod presentation;
mod subtitle_files;
mod tags;
mod tracks;

pub use audio::is_lossless;
pub use captions::CAPTIONS_LEFT_OUT;
pub use declared::DeclaredVideo;
pub use dynamic_hdr::KeptHdr;
pub use metadata::Metadata;
pub use mix::Mix;
pub use presentation::{keeps_ambient_light, kept as kept_presentation};

use crate::demux::{Reader, TrimRange};
use crate::runtime::{CancelToken, Result, Warning};
use crate::source::Input;
use crate::source::inventory::{Extent, Inventory};
use crate::source::subtitles::Charset;
use framestay_av::{
    AdtsCopier, AudioTranscoder, CaptionReader, Packet, Stream, StreamKind, SubtitleTranscoder,
    Tags,
};
use framestay_core::boxes::TrackAmendments;
use framestay_core::codec::Container;
use framestay_core::plan::{Request, SinkKind, Target};
use framestay_core::settings::Settings;
use framestay_core::time::{Fraction, Timestamp};
use left_out::LeftOut;
use std::sync::Arc;

/// How a track gets into the output.
pub enum StreamMode {
    Copied,
    Adts(Box<AdtsCopier>),
    Audio(Box<AudioTranscoder>),
    Mixed(Box<Mix>),
    Subtitles(SubtitleTranscoder),
    Cover,
}

/// A track of the output. Several may be made of one stream.
pub struct SideTrack {
    pub stream: Arc<Stream>,
    /// What makes that stream's cues of the input's packets, where they are closed captions.
    pub captions: Option<CaptionReader>,
    pub mode: StreamMode,
    pub tags: Tags,
    pub amendments: TrackAmendments,
    /// When the input says that it ends, on the input's timeline.
    pub declared_end: Option<Timestamp>,
    /// Whether its cues are left out where they give a position.
    pub hides_positions: bool,
    /// The character set of its cues that are not UTF-8.
    pub charset: Charset,
    /// All the track's packets, for a track that is made of a subtitle file.
    pub packets: Option<Vec<Packet>>,
}

/// All of the output but its pictures.
#[derive(Default)]
pub struct OutputStreams {
    pub tracks: Vec<SideTrack>,
    pub metadata: Metadata,
    pub declared: DeclaredVideo,
}

impl SideTrack {
    /// A track that has no tags.
    pub fn new(stream: &Arc<Stream>, mode: StreamMode) -> Self {
        Self {
            stream: Arc::clone(stream),
            captions: None,
            mode,
            tags: Tags::default(),
            amendments: TrackAmendments::default(),
            declared_end: None,
            hides_positions: false,
            charset: Charset::default(),
            packets: None,
        }
    }

    /// Whether it is made of packets along the input's timeline.
    pub fn is_read(&self) -> bool {
        self.packets.is_none()
            && matches!(
                self.stream.kind,
                StreamKind::Audio | StreamKind::Subtitle | StreamKind::Data
            )
    }

    /// What encodes it, if it is audio that is not copied.
    pub fn audio_encoder(&self) -> Option<&AudioTranscoder> {
        match &self.mode {
            StreamMode::Audio(transcoder) => Some(transcoder),
            StreamMode::Mixed(mix) => Some(&mix.encoder),
            _ => None,
        }
    }

    /// The clock of its packets in the output.
    pub fn time_base(&self) -> Fraction {
        match &self.mode {
            StreamMode::Subtitles(transcoder) => transcoder.time_base(),
            _ => self.audio_encoder().map_or(self.stream.time_base, AudioTranscoder::time_base),
        }
    }

    /// The number of audio channels that the track has in the output.
    pub fn channels(&self) -> usize {
        self.audio_encoder()
            .map_or(self.stream.audio_format().0 as usize, AudioTranscoder::channels)
    }
}

impl OutputStreams {
    /// The input streams whose packets it wants.
    pub fn timed_streams(&self) -> Vec<usize> {
        let sources = |track: &SideTrack| match &track.mode {
            StreamMode::Mixed(mix) => mix.sources.iter().map(|stream| stream.index).collect(),
            _ => vec![track.stream.index],
        };
        self.tracks.iter().filter(|track| track.is_read()).flat_map(sources).collect()
    }
}

/// What each choice is made from, and what is to be told of them.
struct Choice<'a> {
    reader: &'a Reader,
    inventory: Inventory,
    settings: &'a Settings,
    container: Container,
    trim: TrimRange,
    left_out: LeftOut,
}

impl<'a> Choice<'a> {
    fn new(
        reader: &'a Reader,
        inventory: Inventory,
        settings: &'a Settings,
        container: Container,
        trim: TrimRange,
    ) -> Self {
        Self { reader, inventory, settings, container, trim, left_out: LeftOut::new(container) }
    }

    fn warnings(self) -> Vec<Warning> {
        self.left_out.warnings().into_iter().map(Warning::LeftOut).collect()
    }

    fn is_quicktime(&self) -> bool {
        self.container.is_quicktime()
    }
}

/// The contents, and the warnings for all that is left out unasked. A file whose tracks may begin late is
/// read to the `extent` of them.
pub fn choose_streams(
    input: &Input,
    reader: &Reader,
    request: Request,
    target: &Target,
    extent: Extent,
    cancel: &CancelToken,
) -> Result<(OutputStreams, Vec<Warning>)> {
    let container = match request.sink {
        SinkKind::File(container) if !container.is_pictures_only() => container,
        _ => return Ok(Default::default()),
    };
    let settings = request.settings;
    let inventory = Inventory::take(reader, Some(&input.video), extent, cancel)?;
    let mut choice = Choice::new(reader, inventory, settings, container, input.trim);

    let mut wanted = choice.wanted(input, cancel)?;
    choice.add_captions(input, target, &mut wanted);
    let mut tracks = choice.carry(wanted)?;
    let declared = declared::of(input, reader, settings, &mut tracks);
    for path in &settings.subtitle_files {
        let place = tracks.partition_point(|track| {
            matches!(track.stream.kind, StreamKind::Audio | StreamKind::Subtitle)
        });
        tracks.insert(place, choice.subtitle_file(path)?);
    }
    let metadata = choice.metadata(input, target, request);
    Ok((OutputStreams { tracks, metadata, declared }, choice.warnings()))
}

/// The contents of a ladder's later renditions, which share all but their video with the first.
pub fn choose_for_rendition(first: &OutputStreams) -> OutputStreams {
    OutputStreams { metadata: first.metadata.clone(), ..OutputStreams::default() }
}

/// Chooses the tracks of a file that only this range of audio is taken from.
pub fn choose_audio(
    reader: &Reader,
    container: Container,
    settings: &Settings,
    trim: TrimRange,
) -> Result<(OutputStreams, Vec<Warning>)> {
    let inventory = Inventory::take(reader, None, Extent::Whole, &CancelToken::new())?;
    let mut choice = Choice::new(reader, inventory, settings, container, trim);
    let wanted = choice.chosen(StreamKind::Audio, &settings.audio_tracks)?;
    let tracks = choice.carry(wanted)?;
    Ok((OutputStreams { tracks, ..OutputStreams::default() }, choice.warnings()))
}

/// The contents of an output that holds only this range of a file's audio, with its tags, chapters and cover.
pub fn choose_audio_file(
    reader: &Reader,
    container: Container,
    settings: &Settings,
    trim: TrimRange,
    cancel: &CancelToken,
) -> Result<(OutputStreams, Vec<Warning>)> {
    let inventory = Inventory::take(reader, None, Extent::Whole, cancel)?;
    let mut choice = Choice::new(reader, inventory, settings, container, trim);
    let wanted = choice.wanted_without_video()?;
    let mut tracks = choice.carry(wanted)?;
    if tracks.iter().all(|track| track.stream.kind != StreamKind::Audio) {
        return Err(reader.error("it has no audio that can be read"));
    }
    declared::give_ends(&mut tracks, reader, trim);
    let mut metadata = Metadata::default();
    let tags = choice.file_tags();
    choice.describe_file(tags, &mut metadata);
    Ok((OutputStreams { tracks, metadata, ..OutputStreams::default() }, choice.warnings()))
}
