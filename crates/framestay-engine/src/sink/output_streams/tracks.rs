//! Which tracks beside the video the output gets, and how.

use super::left_out::Cause;
use super::{Choice, SideTrack, StreamMode, audio};
use crate::demux::named_track;
use crate::runtime::{CancelToken, Error, ErrorKind, Result};
use crate::source::Input;
use crate::source::inventory::track_name;
use crate::source::subtitles::Charset;
use framestay_av::{CaptionReader, Stream, StreamKind, SubtitleTranscoder};
use framestay_core::boxes::{Mp4Box, SAMPLE_DESCRIPTIONS};
use framestay_core::codec::Container;
use framestay_core::cues::is_position_telemetry;
use framestay_core::orientation::Orientation;
use framestay_core::tracks::{AudioCodec, TrackChoice};
use std::sync::Arc;

/// Subtitles that are pictures, or pages of teletext, and so cannot become text.
const NOT_TEXT: [&str; 5] =
    ["hdmv_pgs_subtitle", "dvd_subtitle", "dvb_subtitle", "dvb_teletext", "xsub"];

/// The key of Apple's track that tells players how to turn the video.
const ORIENTATION_KEY: &[u8] = b"com.apple.quicktime.video-orientation";

/// A log of positions shows as one within so many packets of the file's start.
const TELEMETRY_SEARCH: usize = 1_000;

/// A track to keep if it can be, and whether the user named it.
pub struct Wanted {
    pub stream: Arc<Stream>,
    pub is_named: bool,
    /// Whether it is wanted for the closed captions in its packets.
    pub is_captions: bool,
    /// The mono tracks that are mixed with it.
    pub partners: Vec<Arc<Stream>>,
}

impl Wanted {
    pub fn new(stream: &Arc<Stream>, is_named: bool) -> Self {
        Self {
            stream: Arc::clone(stream),
            is_named,
            is_captions: stream.codec == "eia_608",
            partners: Vec::new(),
        }
    }
}

impl Choice<'_> {
    fn all_of(&self, kind: StreamKind) -> impl Iterator<Item = Wanted> {
        let has_packets = |track: &Stream| !self.inventory.empty.contains(&track.index);
        let tracks = self.inventory.tracks.iter();
        let tracks = tracks.filter(move |track| track.kind == kind && has_packets(track));
        tracks.map(|track| Wanted::new(track, false))
    }

    pub(super) fn chosen(&self, kind: StreamKind, choice: &TrackChoice) -> Result<Vec<Wanted>> {
        let indices = match choice {
            TrackChoice::All => return Ok(self.all_of(kind).collect()),
            TrackChoice::Only(indices) => &indices[..],
            _ => &[],
        };
        let mut wanted = Vec::new();
        for (place, index) in indices.iter().enumerate() {
            if !indices[..place].contains(index) {
                wanted.push(Wanted::new(named_track(&self.inventory.tracks, kind, *index)?, true));
            }
        }
        Ok(wanted)
    }

    /// All that the user has not chosen to leave out. Attachments come last, as Matroska's muxer needs.
    pub(super) fn wanted(&self, input: &Input, cancel: &CancelToken) -> Result<Vec<Wanted>> {
        let settings = self.settings;
        let video = &input.video.stream;
        let mut wanted = self.chosen(StreamKind::Audio, &settings.audio_tracks)?;
        wanted.extend(self.chosen(StreamKind::Subtitle, &settings.subtitle_tracks)?);
        for kind in [StreamKind::Video, StreamKind::Data, StreamKind::Cover, StreamKind::Attachment]
        {
            wanted.extend(self.all_of(kind));
        }

        let burn_in = input.burn_in.as_ref().and_then(|burn_in| burn_in.track);
        let logs = if settings.strip_metadata { self.position_logs(cancel)? } else { Vec::new() };
        wanted.retain(|Wanted { stream, is_named, .. }| match stream.kind {
            StreamKind::Video => settings.video_track.is_none() && stream.index != video.index,
            _ if Some(stream.index) == burn_in || logs.contains(&stream.index) => false,
            _ if !is_named && !stream.shares_program_with(video) => false,
            StreamKind::Audio | StreamKind::Subtitle => true,
            StreamKind::Attachment if stream.is_font() => {
                settings.subtitle_tracks != TrackChoice::None
            }
            StreamKind::Data if self.is_made_anew(stream, input) => false,
            _ => !settings.strip_metadata,
        });
        Ok(wanted)
    }

    /// The tracks for an output without video.
    pub(super) fn wanted_without_video(&mut self) -> Result<Vec<Wanted>> {
        let audio = self.chosen(StreamKind::Audio, &self.settings.audio_tracks)?;
        let mut wanted = self.gather_mono_tracks(audio);
        if self.container.has_one_audio_track() && wanted.len() > 1 {
            let remedy = "--audio-track chooses it, and --audio-channels mixes mono tracks";
            let cause = format!("a .{} file has one track; {remedy}", self.container);
            if wanted[0].is_named {
                return Err(Error::new(ErrorKind::Usage, cause));
            }
            let kept = wanted
                .remove(wanted.iter().position(|track| track.stream.is_default()).unwrap_or(0));
            for other in std::mem::replace(&mut wanted, vec![kept]) {
                self.left_out.add(track_name(&other.stream), &*cause);
            }
        }
        if !self.settings.strip_metadata {
            wanted.extend(self.all_of(StreamKind::Cover));
        }
        Ok(wanted)
    }

    /// The subtitle tracks in which a drone or a dashcam has written where it was.
    fn position_logs(&self, cancel: &CancelToken) -> Result<Vec<usize>> {
        let subtitles: Vec<_> =
            self.all_of(StreamKind::Subtitle).map(|track| track.stream.index).collect();
        let mut logs = Vec::new();
        if subtitles.is_empty() || !self.reader.location().can_be_read_again() {
            return Ok(logs);
        }

        let mut reader = self.reader.again()?;
        for _ in 0..TELEMETRY_SEARCH {
            cancel.check()?;
            let Ok(Some(packet)) = reader.read() else { break };
            let is_cue = subtitles.contains(&packet.stream());
            if is_cue && is_position_telemetry(&String::from_utf8_lossy(packet.data())) {
                logs.push(packet.stream());
            }
        }
        Ok(logs)
    }

    /// Whether a data track holds nothing that the output lacks without it.
    fn is_made_anew(&self, track: &Stream, input: &Input) -> bool {
        let entry = track.boxes.as_deref().and_then(Mp4Box::sample_entry);
        let turns_video = entry.is_some_and(|entry| {
            entry.data.windows(ORIENTATION_KEY.len()).any(|bytes| bytes == ORIENTATION_KEY)
        });
        match track.codec_tag().as_deref() {
            // The muxer writes the timecode and the chapters.
            Some("tmcd") => true,
            Some("text" | "tx3g") => !self.reader.container().chapters().is_empty(),
            // GoPro's second index, like a track of hints for streaming, is of the input's own bytes.
            Some("fdsc") => true,
            _ if track.boxes.as_ref().is_some_and(|track| track.handler() == Some(*b"hint")) => {
                true
            }
            _ => {
                turns_video
                    && !self.settings.keeps_pictures()
                    && input.video.source.orientation != Orientation::UPRIGHT
            }
        }
    }

    /// The tracks that the output can take. Each of the others is named in a warning, or is an error if the user asked
    /// for it.
    pub(super) fn carry(&mut self, wanted: Vec<Wanted>) -> Result<Vec<SideTrack>> {
        let mut tracks = Vec::new();
        if self.settings.loudness.is_some() && !self.reader.location().can_be_read_again() {
            return Err(Error::new(
                ErrorKind::Usage,
                "--loudness needs a file that can be read twice",
            ));
        }
        for wanted in self.gather_mono_tracks(wanted) {
            if wanted.stream.kind == StreamKind::Data && self.settings.changes_speed() {
                self.left_out.add(
                    track_name(&wanted.stream),
                    "its data has times of its own, which --speed would make untrue",
                );
                continue;
            }
            let name = track_name(&wanted.stream);
            let made = if wanted.is_captions {
                self.caption_tracks(&wanted.stream)
            } else {
                self.side_tracks(&wanted)
            };
            let cause = match made {
                Ok(made) => {
                    tracks.extend(made);
                    continue;
                }
                Err(cause) => cause,
            };

            let words = self.left_out.explain(&cause, 1);
            if audio::has_own_options(&wanted.stream, self.settings) {
                let is_copied = self.settings.audio_codec == Some(AudioCodec::Copy);
                let verb = if is_copied { "copied" } else { "encoded as asked" };
                let message = format!("{name} cannot be {verb}: {words}");
                return Err(Error::new(ErrorKind::Usage, message));
            }
            if wanted.is_named {
                return Err(self.reader.error(format_args!("{name} cannot be kept: {words}")));
            }
            self.left_out.add(name, cause);
        }
        Ok(tracks)
    }

    fn side_tracks(&mut self, wanted: &Wanted) -> std::result::Result<Vec<SideTrack>, Cause> {
        let modes = self.modes(wanted)?;
        Ok(modes.into_iter().map(|mode| self.side_track(&wanted.stream, mode)).collect())
    }

    fn caption_tracks(&mut self, source: &Stream) -> std::result::Result<Vec<SideTrack>, Cause> {
        let reader = CaptionReader::open(source).map_err(|error| error.to_string())?;
        let mut tracks = self.side_tracks(&Wanted::new(&reader.stream, false))?;
        if let Some(track) = tracks.first_mut() {
            track.captions = Some(reader);
        }
        Ok(tracks)
    }

    pub(super) fn side_track(&mut self, stream: &Arc<Stream>, mode: StreamMode) -> SideTrack {
        let mut tags = self.track_tags(stream);
        let mut amendments = self.track_amendments(stream, &tags);
        if stream.kind == StreamKind::Audio {
            self.describe_channels(stream, &mode, &mut tags, &mut amendments);
        }
        let hides_positions = self.settings.strip_metadata && stream.kind == StreamKind::Subtitle;
        SideTrack {
            tags,
            amendments,
            hides_positions,
            // A name that is not known has stopped the job already.
            charset: Charset::of(self.settings).unwrap_or_default(),
            ..SideTrack::new(stream, mode)
        }
    }

    pub(super) fn subtitle_mode(&self, stream: &Stream) -> std::result::Result<StreamMode, Cause> {
        match self.container.subtitle_encoder() {
            _ if self.container.holds_subtitles(&stream.codec) => Ok(StreamMode::Copied),
            Some(encoder) if !NOT_TEXT.contains(&&*stream.codec) => {
                let transcoder = SubtitleTranscoder::open(stream, encoder);
                Ok(StreamMode::Subtitles(transcoder.map_err(|error| error.to_string())?))
            }
            _ => Err(Cause::NoPlace),
        }
    }

    fn modes(&mut self, wanted: &Wanted) -> std::result::Result<Vec<StreamMode>, Cause> {
        let stream = &wanted.stream;
        let container = self.container;
        let mode = match stream.kind {
            StreamKind::Audio => return self.audio_modes(wanted),
            StreamKind::Subtitle => self.subtitle_mode(stream)?,
            StreamKind::Cover if container.holds_cover(&stream.codec) => StreamMode::Cover,
            StreamKind::Attachment if container == Container::Mkv => StreamMode::Copied,
            StreamKind::Data if self.is_quicktime() => data_mode(stream)?,
            StreamKind::Video => {
                return Err("only one video track is converted; --video-track chooses it".into());
            }
            _ => return Err(Cause::NoPlace),
        };
        Ok(vec![mode])
    }
}

/// MP4 and MOV hold each other's timed data, such as telemetry.
fn data_mode(stream: &Stream) -> std::result::Result<StreamMode, Cause> {
    let Some(track) = &stream.boxes else {
        let is_gopro = stream.codec_tag().is_some_and(|tag| tag == "gpmd");
        return is_gopro.then_some(StreamMode::Copied).ok_or(Cause::NoPlace);
    };
    if track.find(&[b"tref", b"rndr"]).is_some() {
        return Err("it says how to show the input's own pictures".into());
    }
    match track.find(SAMPLE_DESCRIPTIONS).map(|descriptions| &descriptions.children[..]) {
        Some([only]) if only.unread == 0 => Ok(StreamMode::Copied),
        _ => Err("FFmpeg cannot write a data track that has several descriptions".into()),
    }
}
