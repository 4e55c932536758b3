//! Choosing a file's video, and learning what it is from its first frame.

use super::dynamic_hdr::{self, HdrFacts};
use super::geometry::imx_height;
use super::inventory::find_tag;
use super::{Geometry, Interpreter, Survey, first_frame};
use crate::codec::{Changeover, Corrections, DecodeLoop, VideoDecoder, software_decoder};
use crate::demux::{HIGHEST_RATE, Reader, Timing, TrimRange};
use crate::runtime::{CancelToken, Error, ErrorKind, Result};
use framestay_av::{self as av, DolbyVision, Original, Packet, Stream, StreamKind, Threads};
use framestay_core::cfr::FrameRate;
use framestay_core::color::{ColorTags, HdrMetadata};
use framestay_core::dynamic_hdr::DynamicHdr;
use framestay_core::fields::{Cadence, FieldOrder};
use framestay_core::panes::Panes;
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::{Origin, SourceInfo};
use framestay_core::size::Size;
use framestay_core::time::{Fraction, Timestamp};
use framestay_core::timecode::Timecode;
use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

/// A raw stream's headers come within this many packets.
const HEADER_PACKETS: usize = 8;

/// The video track of a job.
#[derive(Clone)]
pub struct VideoInput {
    pub stream: Arc<Stream>,
    pub source: SourceInfo,
    /// FFmpeg's name for the decoded pixels.
    pub pixel_format: String,
    pub original: Original,
    /// The video's projection, stereo layout and the like, from the container or else the first frame.
    pub presentation: av::Presentation,
    /// Whether the projection is another than the file states.
    pub overrules_projection: bool,
    /// Whether the stereo layout is another than the file states.
    pub overrules_stereo: bool,
    /// The static HDR metadata as the file states it. That of `source` may also have what an RPU says.
    pub stated_hdr: HdrMetadata,
    pub dolby_vision: Option<DolbyVision>,
    /// The dynamic HDR metadata of the video's first frames.
    pub first_metadata: DynamicHdr,
    /// Why the video's Dolby Vision is not wanted, in a job that is part of a larger one.
    pub dolby_vision_obstacle: Option<&'static str>,
    pub starts_with_keyframe: bool,
    /// The track's first, in which cameras leave notes that no decoder reads.
    pub first_packet: Option<Arc<Packet>>,
    /// What the bitstream says of the first frame's pixels, which the container may overrule, and the outcome.
    coded_aspect: Option<Fraction>,
    first_aspect: Fraction,
    /// The first frame's colour tags, and the size from which missing ones are guessed.
    tags: ColorTags,
    color_size: Size,
    pub survey: Survey,
    corrections: Corrections,
    has_exact_rgb: bool,
    /// Whether it is a raw stream for which neither its headers nor the user give a rate.
    pub has_assumed_rate: bool,
    /// When the track begins, which may be before its first frame that can be decoded.
    pub start: Option<i64>,
    /// The time of the first frame, if frames have times.
    pub first_time: Option<i64>,
    /// Whether the file states that time, rather than only count its packets.
    pub has_stated_times: bool,
    /// Whether the file is a transport or program stream.
    pub is_mpeg_ts_or_ps: bool,
}

impl VideoInput {
    /// The track that a player would show, if the file has video.
    pub fn inspect(reader: &mut Reader, cancel: &CancelToken) -> Result<Option<Self>> {
        let videos = reader.streams().iter().filter(|stream| stream.kind == StreamKind::Video);
        // Phones store a still picture as a second, larger track.
        let rank = |stream: &&Arc<Stream>| Reverse((stream.frames != Some(1), stream.is_default()));
        videos.min_by_key(rank).cloned().map(|stream| Self::of(stream, reader, cancel)).transpose()
    }

    pub fn of(stream: Arc<Stream>, reader: &mut Reader, cancel: &CancelToken) -> Result<Self> {
        let frame = first_frame::describe(reader, &stream, cancel)?;
        let pixel_format = frame.format_name();
        let has_alpha = frame.has_alpha();
        let converted = frame.pixel().is_none();
        let original = Original::of(&stream, &frame);
        let first_packet = reader.next_of(&stream).and_then(|packet| packet.repeat().ok());
        let hdr = HdrFacts::of(reader, &stream, &frame);
        let mut presentation = stream.presentation.clone().or(frame.presentation());
        presentation.ambient_light = presentation.ambient_light.or(hdr.first.ambient_light);
        let mut interpreter = Interpreter::new(&stream, None, hdr.needs_reshaping);
        let tags = interpreter.tags(&frame).map_err(|error| reader.error(error))?;
        let (mut frame, format) =
            interpreter.interpret(frame).map_err(|cause| reader.error(cause))?;

        let delay = decoding_delay(&frame, &stream, reader);
        frame.set_time(frame.time().map(|time| time - delay));

        let source = SourceInfo {
            changes_size: false,
            models: None,
            origin: Origin::Decoder,
            is_filtered: false,
            codec: stream.codec.clone(),
            format,
            converted_from: converted.then(|| pixel_format.clone()),
            has_alpha,
            has_captions: frame.has_captions(),
            hdr: hdr.of_pictures(),
            needs_reshaping: hdr.needs_reshaping,
            has_scene_peaks: hdr.first.scene_peak().is_some(),
            shown: stream.shown(format.size),
            fields: frame.fields().or(stream.unflagged_fields()),
            orientation: stream.orientation.or(frame.orientation()).unwrap_or_default(),
            pixel_aspect: stream.pixel_aspect.or(frame.pixel_aspect()).unwrap_or(Fraction::ONE),
            panes: Panes::ONE,
            sphere: None,
            joins_layers: false,
            frames: stream.frames,
        };
        let counted = if frame.has_pts() { None } else { frame.time() };
        Ok(Self {
            first_packet: first_packet.map(Arc::new),
            starts_with_keyframe: reader.next_of(&stream).is_none_or(Packet::is_keyframe),
            start: counted.or(stream.start.map(|start| start.ticks)),
            stated_hdr: hdr.stated,
            dolby_vision: hdr.dolby_vision,
            dolby_vision_obstacle: None,
            first_aspect: source.pixel_aspect,
            tags,
            color_size: format.size,
            survey: Survey::default(),
            corrections: Corrections { delay, ..Corrections::default() },
            has_exact_rgb: false,
            has_assumed_rate: false,
            stream,
            source,
            pixel_format,
            original,
            presentation,
            overrules_projection: false,
            overrules_stereo: false,
            first_metadata: hdr.first,
            coded_aspect: frame.pixel_aspect(),
            first_time: frame.time(),
            has_stated_times: frame.has_pts(),
            is_mpeg_ts_or_ps: reader.container().is_mpeg_ts_or_ps(),
        })
    }

    /// Takes on what a survey has found, once.
    pub fn adopt(&mut self, survey: &Survey) -> Result<()> {
        self.survey = survey.clone();
        self.corrections.single_fields = survey.single_fields;
        self.corrections.ending = survey.ending;
        self.source.has_scene_peaks &= !survey.ignores_dynamic_hdr;

        if survey.single_fields.is_some() {
            self.count_in_frames()?;
        }
        if let Some(ending) = survey.ending {
            let end =
                ending.last_right_time.saturating_add(ending.frame_duration.saturating_mul(2));
            let length = end.saturating_sub(self.start.unwrap_or(0));
            self.edit_stream(|stream| {
                stream.duration = Some(Timestamp::new(length, stream.time_base));
                stream.frame_rate = stream.base_rate.or(stream.frame_rate);
            })?;
        }

        if let Some(first) = survey.first.filter(|first| first.is_valid()) {
            let is_imx = imx_height(&self.stream, self.source.format).is_some();
            let size = if is_imx { first.shown.size } else { first.size };
            if size != self.color_size {
                self.color_size = size;
                self.source.format.color = self.tags.resolve(size);
            }

            let largest = survey.largest.filter(|largest| largest.is_valid()).unwrap_or(first);
            self.source.changes_size = survey.largest.is_some();
            self.source.format.size = largest.size;
            self.source.shown = largest.shown;
            self.source.pixel_aspect = largest.pixel_aspect;
        }
        self.source.fields = survey.scan.order.or(self.source.fields);
        Ok(())
    }

    /// Describes the frames that pairs of its pictures make, in place of those.
    fn count_in_frames(&mut self) -> Result<()> {
        let size = &mut self.source.format.size;
        size.height *= 2;
        self.source.shown = self.stream.shown(*size);
        self.source.frames = self.source.frames.map(|fields| fields.div_ceil(2));

        // A container may give a field the tall pixels that make it fill the frame alone.
        let doubled = self.first_aspect.times(2, 1).unwrap_or(self.first_aspect);
        if [self.coded_aspect, Some(Fraction::ONE)].contains(&Some(doubled)) {
            self.first_aspect = doubled;
            self.source.pixel_aspect = doubled;
        }
        self.edit_stream(|stream| {
            let halved = |rate: Fraction| rate.times(1, 2);
            stream.frame_rate = stream.frame_rate.and_then(halved);
            stream.base_rate = stream.base_rate.and_then(halved);
            stream.frames = stream.frames.map(|fields| fields.div_ceil(2));
        })
    }

    /// Gives a raw stream the user's `rate`, or notes that it has none. `file` is at its start.
    pub fn settle_rate(&mut self, rate: Option<FrameRate>, file: &mut Reader) -> Result<()> {
        // A sequence is opened at the user's rate.
        if file.location().is_sequence() {
            self.has_assumed_rate = rate.is_none();
            return Ok(());
        }
        let is_raw = file.container().is_raw_video();
        let Some(rate) = rate.map(FrameRate::fraction) else {
            self.has_assumed_rate = is_raw && self.lacks_rate(file)?;
            return Ok(());
        };

        let refusal = if !is_raw {
            let name = file.path().display();
            format!(
                "--input-fps is for raw streams, and {name} has timestamps; --fps sets the output's rate"
            )
        } else if rate.value() > HIGHEST_RATE {
            format!("--input-fps must be at most {HIGHEST_RATE}")
        } else {
            self.corrections.drops_times = true;
            self.start = None;
            self.first_time = None;
            self.has_stated_times = false;
            return self.edit_stream(|stream| {
                stream.time_base = rate.inverse();
                stream.frame_rate = Some(rate);
                stream.base_rate = Some(rate);
                stream.start = None;
                stream.duration = None;
            });
        };
        Err(Error::new(ErrorKind::Usage, refusal))
    }

    /// A single picture needs none.
    fn lacks_rate(&self, file: &mut Reader) -> Result<bool> {
        let mut packets = Vec::new();
        while packets.len() < HEADER_PACKETS
            && let Ok(Some(packet)) = file.peek(packets.len())
        {
            packets.push(packet.repeat().map_err(Error::failed)?);
        }
        let rate = self.stream.coded_rate(&packets).map_err(|error| file.error(error))?;
        Ok(packets.len() > 1 && rate.is_none_or(|rate| rate.value() > HIGHEST_RATE))
    }

    /// Changes its own description of the stream, and not a reader's.
    fn edit_stream(&mut self, edit: impl FnOnce(&mut Stream)) -> Result<()> {
        self.stream = Arc::new(self.stream.retimed(edit).map_err(Error::failed)?);
        Ok(())
    }

    /// Makes a `decoder` of its stream give the frames that a job works on.
    pub fn adapt(&self, mut decoder: Box<dyn VideoDecoder>) -> Box<dyn VideoDecoder> {
        if Changeover::is_needed(&self.stream, self.is_mpeg_ts_or_ps) {
            decoder = Box::new(Changeover::new(decoder, Arc::clone(&self.stream)));
        }
        let decoder = dynamic_hdr::attach_to(decoder, &self.stream, self.source.needs_reshaping);
        self.corrections.apply_to(decoder)
    }

    /// A decoder on the CPU that gives those frames.
    pub fn software_decoder(&self, file: &Reader, threads: Threads) -> Result<DecodeLoop> {
        let decoder = software_decoder(&self.stream, threads);
        Ok(DecodeLoop::new(self.adapt(decoder.map_err(|error| file.error(error))?)))
    }

    /// The time that the file states for the first frame, if it states times.
    pub fn first_pts(&self) -> Option<i64> {
        if self.has_stated_times { self.first_time } else { None }
    }

    /// Whether the user has given it a rate, in place of its packets' times.
    pub fn ignores_times(&self) -> bool {
        self.corrections.drops_times
    }

    /// The label of its first frame, if it has one.
    pub fn timecode(&self, file: &Reader) -> Option<Timecode> {
        Timecode::from_tag(&find_tag(file, Some(&self.stream), "timecode")?)
    }

    /// Whether those frames differ in their times or their number from what the packets say.
    pub fn is_corrected(&self) -> bool {
        self.corrections != Corrections::default()
    }

    /// Whether the video's first frames have RPUs, which a container may promise in vain.
    pub fn has_rpus(&self) -> bool {
        self.first_metadata.rpu.is_some() || self.first_metadata.has_damaged_rpu
    }

    /// Whether the video's first frames have HDR10+.
    pub fn has_hdr10_plus(&self) -> bool {
        self.first_metadata.hdr10_plus.is_some()
    }

    pub fn interpreter(&self) -> Interpreter {
        Interpreter::new(&self.stream, Some(self.color_size), self.source.needs_reshaping)
            .with_exact_rgb(self.has_exact_rgb)
    }

    /// Has RGB keep its very numbers on its way through the filters, for a job that makes RGB of it again.
    pub fn keep_rgb_exact(&mut self) {
        if self.original.is_rgb() {
            self.has_exact_rgb = true;
            self.source.format.pixel = av::EXACT_RGB;
        }
    }

    /// The order of a frame's fields by the file's word, if that says that it has two.
    pub fn flags(&self, frame: &av::Frame) -> Option<FieldOrder> {
        frame.fields().or(self.stream.unflagged_fields())
    }

    /// The order of a frame's fields, by its flags and by the survey.
    pub fn fields(&self, frame: &av::Frame) -> Option<FieldOrder> {
        self.survey.scan.fields(self.flags(frame))
    }

    /// The shape of a frame's pixels by the file's word. The container speaks only for frames that are coded
    /// like the first.
    pub fn stated_aspect(&self, frame: &av::Frame) -> Fraction {
        match frame.pixel_aspect() {
            coded if coded == self.coded_aspect => self.first_aspect,
            coded => coded.or(self.stream.pixel_aspect).unwrap_or(Fraction::ONE),
        }
    }

    /// The true shape of the pixels of a frame of `format`.
    pub fn pixel_aspect(&self, frame: &av::Frame, format: PictureFormat) -> Fraction {
        let stated = self.stated_aspect(frame);
        self.survey.first.map_or(stated, |_| self.geometry(format, stated).pixel_aspect)
    }

    /// The geometry of a frame of `format`, whose pixels have this `stated_aspect`.
    pub fn geometry(&self, format: PictureFormat, stated_aspect: Fraction) -> Geometry {
        Geometry::of(&self.stream, format, stated_aspect)
    }

    /// Where the file's timeline begins: with whichever of video and audio starts first. Audio
    /// before zero only primes its decoder, and does not count.
    pub fn origin(&self, reader: &Reader) -> Timestamp {
        let time_base = self.stream.time_base;
        let video = [self.start, self.first_time].into_iter().flatten().min().unwrap_or(0);
        // Each broadcast program has its own clock.
        let audio_streams = reader.streams().iter().filter(|stream| {
            stream.kind == StreamKind::Audio && stream.shares_program_with(&self.stream)
        });
        let audio = audio_streams
            .filter_map(|stream| Some(stream.start?.ticks_of(time_base)))
            .min()
            .unwrap_or(video);
        Timestamp::new(video.min(audio.max(0)), time_base)
    }

    /// The grid of pulldown's cycles on the timeline of a trimmed range, if the video has the rate for it.
    pub fn cadence(&self, trim: TrimRange) -> Option<Cadence> {
        let first = self.first_time.unwrap_or(0).saturating_sub(trim.zero().ticks);
        Cadence::new(
            self.stream.frame_rate,
            self.stream.base_rate,
            Timestamp::new(first, self.stream.time_base),
        )
    }

    /// From the file's origin to the video's end, as its packets show. Where times can be trusted it reads
    /// only the last of them; otherwise it adds up the durations of all.
    pub fn measure_length(&self, file: &Reader, cancel: &CancelToken) -> Result<Duration> {
        let mut reader = file.again()?;
        let time_base = self.stream.time_base;
        let origin = self.origin(file).ticks;
        let usual = Timing::of(&self.stream).usual_duration();
        let has_times = self.first_time.is_some() && !file.container().clock_may_jump();
        if self.survey.ending.is_some() {
            return Ok(self.length(file).unwrap_or_default());
        }
        if let Some(claimed) = self.length(file)
            && has_times
        {
            reader.seek(
                &self.stream,
                origin.saturating_add(Timestamp::from(claimed).ticks_of(time_base)),
            );
        }

        let mut end = 0i64;
        while let Ok(Some(packet)) = reader.read() {
            cancel.check()?;
            if packet.stream() == self.stream.index {
                let start = packet
                    .time()
                    .filter(|_| has_times)
                    .map_or(end, |time| time.saturating_sub(origin));
                let duration = if self.corrections.drops_times { None } else { packet.duration() };
                end = end.max(start.saturating_add(duration.unwrap_or(usual)));
            }
        }
        if self.corrections.drops_times && self.corrections.single_fields.is_some() {
            end /= 2;
        }
        let measured = (end > 0).then(|| Timestamp::new(end, time_base).to_duration());
        Ok(measured.or(self.length(file)).unwrap_or_default())
    }

    /// The length that the file claims, from its origin to the video's end.
    pub fn length(&self, reader: &Reader) -> Option<Duration> {
        if let av::Location::Clips(joined) = reader.location() {
            return Some(joined.clips.iter().map(|clip| clip.length.to_duration()).sum());
        }
        let delay = self.start.map_or(0, |start| start.saturating_sub(self.origin(reader).ticks));
        let own = self.stream.duration.map(|duration| {
            Timestamp::new(duration.ticks.saturating_add(delay), duration.time_base)
        });
        let whole = if self.corrections.drops_times { None } else { reader.container().duration() };
        own.or(whole).map(Timestamp::to_duration)
    }
}

/// The ticks by which the `first` frame, and so every frame, is late. Where times only count the packets, as
/// in AVI, a frame gets that of the packet with which it leaves the decoder.
fn decoding_delay(first: &av::Frame, stream: &Stream, reader: &mut Reader) -> i64 {
    let container = reader.container();
    if first.has_pts() || container.clock_may_jump() || container.is_raw_video() {
        return 0;
    }
    let Some((time, number)) = first.time().zip(first.packet()) else { return 0 };

    let mut place = 0;
    while let Ok(Some(packet)) = reader.peek(place) {
        if packet.stream() == stream.index && packet.number() >= Some(number) {
            return packet.dts().map_or(0, |own| time.saturating_sub(own).max(0));
        }
        place += 1;
    }
    0
}
