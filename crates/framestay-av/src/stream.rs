//! What a container says about one of its streams.

use crate::c_text::text;
use crate::error::{allocated, call};
use crate::{DolbyVision, Error, Presentation, Result, Tags, compat, ff, priming, side_data, tags};
use framestay_core::boxes::Mp4Box;
use framestay_core::color::{ColorTags, HdrMetadata};
use framestay_core::crop::Area;
use framestay_core::ebml::Element;
use framestay_core::fields::FieldOrder;
use framestay_core::orientation::Orientation;
use framestay_core::size::Size;
use framestay_core::spatial::Stereo;
use framestay_core::time::{Fraction, Timestamp};
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

/// Codecs whose frames flag their own interlacing. For any other, only the container can tell.
const WITH_FIELD_FLAGS: [&str; 10] = [
    "h264",
    "hevc",
    "mpeg2video",
    "mpeg4",
    "vc1",
    "prores",
    "dnxhd",
    "dvvideo",
    "ffv1",
    "magicyuv",
];

/// Where Matroska has no place for a display matrix: the clockwise turn in degrees, and whether the
/// picture is mirrored before it.
pub(crate) const ROTATE_TAG: &str = "rotate";
pub(crate) const MIRROR_TAG: &str = "mirror";

framestay_core::named! {
    /// What a stream holds.
    pub enum StreamKind {
        /// Moving pictures.
        Video = "video",
        /// Audio.
        Audio = "audio",
        /// Subtitles.
        Subtitle = "subtitle",
        /// A single picture that stands for the file.
        Cover = "cover",
        /// A file, such as a font.
        Attachment = "attachment",
        /// Anything else, such as timecode or telemetry.
        Data = "data",
    }
}

/// A copy of a stream's description, which outlives its input.
pub struct Stream {
    /// Its place among the container's streams.
    pub index: usize,
    /// Whether the stream holds video, audio, subtitles or something else.
    pub kind: StreamKind,
    /// FFmpeg's name for its codec, or the container's tag for a video's that FFmpeg does not know.
    pub codec: String,
    /// The seconds in one tick of the stream's timestamps.
    pub time_base: Fraction,
    /// The time of its first frame, if it has timestamps.
    pub start: Option<Timestamp>,
    /// The stream's length, if the container says.
    pub duration: Option<Timestamp>,
    /// The number of frames that the container claims.
    pub frames: Option<u64>,
    /// The average frame rate, or else the nominal one.
    pub frame_rate: Option<Fraction>,
    /// The lowest rate on whose grid all its frames lie, as far as its start shows.
    pub base_rate: Option<Fraction>,
    /// The pixel aspect, if the container states one. It overrides the bitstream's.
    pub pixel_aspect: Option<Fraction>,
    /// The orientation, if the container states one.
    pub orientation: Option<Orientation>,
    /// The container's static HDR metadata.
    pub hdr: HdrMetadata,
    /// The kind of Dolby Vision that the container says it is.
    pub dolby_vision: Option<DolbyVision>,
    /// The stream's language tag.
    pub language: Option<String>,
    /// All of the stream's tags.
    pub tags: Tags,
    /// How its pictures are to be shown.
    pub presentation: Presentation,
    /// The layout in which a software decoder puts both eyes of MV-HEVC into each frame, if it is to.
    pub(crate) joined_layers: Option<Stereo>,
    /// The numbers of the broadcast programs that it belongs to.
    pub programs: Vec<i32>,
    /// The stream's `trak` box, in MP4 and MOV.
    pub boxes: Option<Arc<Mp4Box>>,
    /// The stream's header, in Matroska and WebM.
    pub track_entry: Option<Arc<Element>>,
    /// Whether it is the audio of a DV tape, which may change its rate at any frame.
    pub may_change_rate: bool,
    /// The times, in order, at which its edit list shows nothing. FFmpeg plays the track's start there.
    pub(crate) pauses: Vec<Range<i64>>,
    /// The container's own number for it.
    pub(crate) id: i32,
    pub(crate) cover: Option<Arc<[u8]>>,
    pub(crate) dolby_vision_record: Option<Arc<[u8]>>,
    pub(crate) display_matrix: Option<side_data::DisplayMatrix>,
    pub(crate) cropping: Option<side_data::Cropping>,
    pub(crate) disposition: i32,
    parameters: NonNull<ff::AVCodecParameters>,
}

// SAFETY: the parameters are our own copy.
unsafe impl Send for Stream {}
// SAFETY: they never change.
unsafe impl Sync for Stream {}

impl Stream {
    /// The stream at `index` of an open demuxer.
    pub(crate) fn copy(demuxer: &ff::AVFormatContext, index: usize) -> Result<Self> {
        use ff::AVPacketSideDataType as Kind;

        // SAFETY: a stream of an open input has parameters, and its strings are terminated.
        unsafe {
            let stream = &*raw_streams(demuxer)[index];
            let side_data = |kind| compat::stream_side_data(stream, kind);
            let source = &*stream.codecpar;
            let time_base = tags::fraction(stream.time_base).unwrap_or(Fraction::MICROSECOND);
            let named = Tags::read(stream.metadata);
            let tag = |name| named.get(name);
            let display_matrix = side_data::read(side_data(Kind::DISPLAYMATRIX));
            let degrees = tag(ROTATE_TAG).and_then(|degrees| degrees.parse::<i32>().ok());
            let unturned = Orientation {
                flip_x: tag(MIRROR_TAG).is_some_and(|tag| tag == "1"),
                ..Orientation::UPRIGHT
            };
            let turn = degrees.map(|degrees| unturned.turned(degrees.rem_euclid(360) as u32 / 90));
            let time = |ticks| tags::known(ticks).map(|ticks| Timestamp::new(ticks, time_base));

            let mut copy = Self {
                index,
                kind: kind(source.codec_type, stream.disposition),
                codec: text(ff::avcodec_get_name(source.codec_id)),
                time_base,
                start: time(stream.start_time),
                duration: time(stream.duration).filter(|duration| duration.ticks > 0),
                frames: u64::try_from(stream.nb_frames).ok().filter(|&frames| frames > 0),
                frame_rate: tags::fraction(stream.avg_frame_rate)
                    .or(tags::fraction(stream.r_frame_rate)),
                base_rate: tags::fraction(stream.r_frame_rate),
                pixel_aspect: tags::fraction(stream.sample_aspect_ratio),
                orientation: display_matrix.map(side_data::orientation).or(turn),
                hdr: side_data::read_hdr(
                    side_data(Kind::MASTERING_DISPLAY_METADATA),
                    side_data(Kind::CONTENT_LIGHT_LEVEL),
                ),
                dolby_vision: side_data(Kind::DOVI_CONF).and_then(DolbyVision::from_record),
                language: tag("language").filter(|tag| tag != "und"),
                dolby_vision_record: side_data(Kind::DOVI_CONF).map(Arc::from),
                display_matrix,
                cropping: side_data::read(compat::CROPPING.and_then(side_data)),
                disposition: stream.disposition,
                cover: (stream.attached_pic.size > 0).then(|| {
                    compat::array(stream.attached_pic.data, stream.attached_pic.size as usize)
                        .into()
                }),
                tags: named,
                presentation: Presentation::of_stream(stream),
                joined_layers: None,
                programs: programs(demuxer, index),
                boxes: None,
                track_entry: None,
                may_change_rate: is_dv_audio(demuxer, source),
                pauses: Vec::new(),
                id: stream.id,
                parameters: copy_parameters(source)?,
            };
            copy.parameters_mut().initial_padding = priming::of(copy.parameters());
            if copy.kind == StreamKind::Video
                && source.codec_id == ff::AVCodecID::NONE
                && let Some(tag) = copy.codec_tag()
            {
                copy.codec = tag;
            }
            Ok(copy)
        }
    }

    /// A stream like this one.
    pub fn try_clone(&self) -> Result<Self> {
        Ok(Self {
            codec: self.codec.clone(),
            language: self.language.clone(),
            tags: self.tags.clone(),
            presentation: self.presentation.clone(),
            programs: self.programs.clone(),
            boxes: self.boxes.clone(),
            track_entry: self.track_entry.clone(),
            cover: self.cover.clone(),
            dolby_vision_record: self.dolby_vision_record.clone(),
            pauses: self.pauses.clone(),
            parameters: copy_parameters(self.parameters())?,
            ..*self
        })
    }

    /// This stream of MV-HEVC, for software decoders that put both eyes into each frame, in this `layout` as it is stored.
    pub fn with_joined_layers(&self, layout: Stereo) -> Result<Self> {
        let mut stream = self.try_clone()?;
        stream.joined_layers = Some(layout);
        // The container's crop is that of one eye.
        stream.cropping = None;
        Ok(stream)
    }

    /// A stream that no file has, with the parameters of a `context` that need not be open.
    pub(crate) fn of_context(context: &ff::AVCodecContext) -> Result<Self> {
        // SAFETY: the empty container owns its one stream, and is freed after the copy.
        unsafe {
            let container = allocated(ff::avformat_alloc_context())?.as_ptr();
            let describe = || {
                let stream =
                    allocated(ff::avformat_new_stream(container, std::ptr::null()))?.as_mut();
                stream.time_base = context.time_base;
                stream.disposition = ff::AV_DISPOSITION_DEFAULT;
                call("describing a track", || {
                    ff::avcodec_parameters_from_context(stream.codecpar, context)
                })?;
                Self::copy(&*container, 0)
            };
            let stream = describe();
            ff::avformat_free_context(container);
            stream
        }
    }

    /// The codec's headers, as the container has them.
    pub fn extradata(&self) -> &[u8] {
        let raw = self.parameters();
        // SAFETY: the parameters own this many bytes.
        unsafe { compat::array(raw.extradata, raw.extradata_size as usize) }
    }

    /// By how many frames the headers of this video say that it is reordered.
    pub fn reordering(&self) -> usize {
        self.parameters().video_delay.max(0) as usize
    }

    pub(crate) fn parameters_mut(&mut self) -> &mut ff::AVCodecParameters {
        // SAFETY: we own them.
        unsafe { self.parameters.as_mut() }
    }

    /// Whether it belongs to a broadcast program of `other`'s, or either belongs to none.
    pub fn shares_program_with(&self, other: &Self) -> bool {
        let is_shared = |program| other.programs.contains(program);
        self.programs.is_empty() || other.programs.is_empty() || self.programs.iter().any(is_shared)
    }

    /// Whether the container crops its pictures.
    pub fn is_cropped(&self) -> bool {
        self.cropping.is_some_and(|crop| crop != [0; 4])
    }

    /// The container's four characters for its codec, if it has such.
    pub fn codec_tag(&self) -> Option<String> {
        let bytes = self.parameters().codec_tag.to_le_bytes();
        bytes.iter().all(u8::is_ascii_graphic).then(|| String::from_utf8_lossy(&bytes).into())
    }

    /// FFmpeg's name for the speakers of its channels, if they have any.
    pub fn channel_layout(&self) -> Option<String> {
        let layout = &self.parameters().ch_layout;
        let mut name = [0; 256];
        // SAFETY: the buffer's length is passed, and the name is always terminated.
        (layout.order == ff::AVChannelOrder::NATIVE).then(|| unsafe {
            ff::av_channel_layout_describe(layout, name.as_mut_ptr(), name.len());
            text(name.as_ptr())
        })
    }

    /// What it is for beside being seen or heard, in the words of MPEG-DASH (ISO/IEC 23009-1, 5.8.5.5).
    pub fn roles(&self) -> impl Iterator<Item = &'static str> {
        let roles = [
            (ff::AV_DISPOSITION_FORCED, "forced-subtitle"),
            (ff::AV_DISPOSITION_COMMENT, "commentary"),
            (ff::AV_DISPOSITION_HEARING_IMPAIRED, "caption"),
            (ff::AV_DISPOSITION_VISUAL_IMPAIRED, "description"),
            (ff::AV_DISPOSITION_DUB, "dub"),
        ];
        roles.into_iter().filter(|(flag, _)| self.disposition & flag != 0).map(|(_, role)| role)
    }

    /// Whether it is subtitles that are shown even to those who have chosen none.
    pub fn is_forced(&self) -> bool {
        self.disposition & ff::AV_DISPOSITION_FORCED != 0
    }

    pub(crate) fn parameters(&self) -> &ff::AVCodecParameters {
        // SAFETY: we own them.
        unsafe { self.parameters.as_ref() }
    }

    /// The picture size that the container claims; zero for other kinds.
    pub fn size(&self) -> Size {
        Size::new(self.parameters().width.max(0) as u32, self.parameters().height.max(0) as u32)
    }

    /// The part of a decoded picture of `size` that the container says is shown.
    pub fn shown(&self, size: Size) -> Area {
        let [top, bottom, left, right] = self.cropping.unwrap_or_default().map(u32::from_le);
        Area::inside(size, [left, top, right, bottom]).unwrap_or(Area::whole(size))
    }

    /// The order of the fields, for an interlaced stream whose frames cannot say so themselves.
    pub fn unflagged_fields(&self) -> Option<FieldOrder> {
        tags::field_order(self.parameters().field_order)
            .filter(|_| !WITH_FIELD_FLAGS.contains(&self.codec.as_str()))
    }

    /// The number of audio channels, and samples a second; zero for other kinds.
    pub fn audio_format(&self) -> (u32, u32) {
        (
            self.parameters().ch_layout.nb_channels.max(0) as u32,
            self.parameters().sample_rate.max(0) as u32,
        )
    }

    /// How much a decoder drops from the start of this audio, wherever it is made to start.
    pub fn priming(&self) -> Timestamp {
        let raw = self.parameters();
        let sample = match raw.codec_id {
            ff::AVCodecID::OPUS => Some(priming::OPUS_SAMPLE),
            _ => Fraction::new(1, raw.sample_rate),
        };
        sample.map_or(Timestamp::new(0, Fraction::ONE), |sample| {
            Timestamp::new(raw.initial_padding.into(), sample)
        })
    }

    /// The container's colour tags; none if they make no sense to us.
    pub fn color(&self) -> ColorTags {
        let raw = self.parameters();
        tags::read((
            raw.color_primaries,
            raw.color_trc,
            raw.color_space,
            raw.color_range,
            raw.chroma_location,
        ))
        .unwrap_or_default()
    }

    /// Whether FFmpeg has a decoder for it.
    pub fn can_be_decoded(&self) -> bool {
        find_decoder(self).is_ok() && !self.is_misread()
    }

    /// Whether it is an attached font.
    pub fn is_font(&self) -> bool {
        matches!(self.codec.as_str(), "ttf" | "otf")
            || self.tags.get("mimetype").is_some_and(|kind| kind.contains("font"))
    }

    /// The bytes of an attached file.
    pub fn attachment(&self) -> &[u8] {
        self.extradata()
    }

    /// Whether the container marks it as the one to play.
    pub fn is_default(&self) -> bool {
        self.disposition & ff::AV_DISPOSITION_DEFAULT != 0
    }
}

fn copy_parameters(source: &ff::AVCodecParameters) -> Result<NonNull<ff::AVCodecParameters>> {
    // SAFETY: both are live, and the copy is freed if it fails.
    unsafe {
        let copy = allocated(ff::avcodec_parameters_alloc())?;
        call("copying a stream's parameters", || {
            ff::avcodec_parameters_copy(copy.as_ptr(), source)
        })
        .inspect_err(|_| ff::avcodec_parameters_free(&mut copy.as_ptr()))?;
        Ok(copy)
    }
}

fn programs(demuxer: &ff::AVFormatContext, index: usize) -> Vec<i32> {
    // SAFETY: the context has this many programs, and each has as many streams as it says.
    unsafe {
        let programs = compat::array(demuxer.programs, demuxer.nb_programs as usize);
        let has_it = |program: &&ff::AVProgram| {
            compat::array(program.stream_index, program.nb_stream_indexes as usize)
                .contains(&(index as u32))
        };
        programs.iter().map(|&program| &*program).filter(has_it).map(|program| program.id).collect()
    }
}

/// Audio that FFmpeg takes out of DV's frames has no tag of the container's.
fn is_dv_audio(demuxer: &ff::AVFormatContext, audio: &ff::AVCodecParameters) -> bool {
    // SAFETY: the streams are live and have parameters, and the format's name is static.
    unsafe {
        let is_dv =
            |&stream: &*mut ff::AVStream| (*(*stream).codecpar).codec_id == ff::AVCodecID::DVVIDEO;
        audio.codec_id == ff::AVCodecID::PCM_S16LE
            && audio.codec_tag == 0
            && !demuxer.iformat.is_null()
            && matches!(&*text((*demuxer.iformat).name), "dv" | "avi")
            && raw_streams(demuxer).iter().any(is_dv)
    }
}

fn kind(media: ff::AVMediaType, disposition: i32) -> StreamKind {
    match media {
        ff::AVMediaType::VIDEO if disposition & ff::AV_DISPOSITION_ATTACHED_PIC != 0 => {
            StreamKind::Cover
        }
        ff::AVMediaType::VIDEO => StreamKind::Video,
        ff::AVMediaType::AUDIO => StreamKind::Audio,
        ff::AVMediaType::SUBTITLE => StreamKind::Subtitle,
        ff::AVMediaType::ATTACHMENT => StreamKind::Attachment,
        _ => StreamKind::Data,
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: we own them.
        unsafe { ff::avcodec_parameters_free(&mut self.parameters.as_ptr()) };
    }
}

pub(crate) fn find_decoder(stream: &Stream) -> Result<&'static ff::AVCodec> {
    // SAFETY: any value is allowed, and codecs are static.
    let codec = unsafe { ff::avcodec_find_decoder(stream.parameters().codec_id).as_ref() };
    codec.ok_or_else(|| {
        Error::new(format!("this FFmpeg has no decoder for the codec '{}'", stream.codec))
    })
}

/// The streams of an open demuxer.
pub(crate) fn raw_streams(demuxer: &ff::AVFormatContext) -> &[*mut ff::AVStream] {
    // SAFETY: the context has this many streams.
    unsafe { compat::array(demuxer.streams, demuxer.nb_streams as usize) }
}
