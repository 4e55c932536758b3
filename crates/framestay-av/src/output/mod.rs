//! Writing a container.

mod around;
mod extras;
mod fragments;

use crate::codec_context::CodecContext;
use crate::dictionary::{Dictionary, c_string, file_url};
use crate::error::{allocated, call};
use crate::priming::OPUS_SAMPLE;
use crate::stream::{MIRROR_TAG, ROTATE_TAG};
use crate::{
    AudioTranscoder, Description, Error, Packet, Result, STANDARD_STREAM, Stream,
    SubtitleTranscoder, Tags, compat, dolby_vision, ff, log, presentation, side_data, tags,
};
use around::Around;
use framestay_core::boxes::{self, Amendments, Edit, IndexPlace};
use framestay_core::codec::Container;
use framestay_core::dynamic_hdr::DolbyVisionRecord;
use framestay_core::orientation::Orientation;
use framestay_core::spatial::Projection;
use framestay_core::time::Timestamp;
use std::ffi::CStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::ptr::{self, NonNull};

/// One of an [`Output`]'s streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Track(usize);

impl Track {
    /// The number that MP4 and MOV have for it.
    pub fn id(self) -> u32 {
        self.0 as u32 + 1
    }
}

struct TrackState {
    stream: NonNull<ff::AVStream>,
    /// The clock of the packets that we are given. The muxer chooses its own.
    time_base: ff::AVRational,
    /// The ticks that are added to the times of the track's packets.
    delay: i64,
    /// The decoding time of the last packet, on its own clock and on the muxer's.
    last_given: Option<i64>,
    last_decoded: Option<i64>,
    /// When the packets so far end, on their own clock, without those that are hidden.
    end: Option<i64>,
    /// Whether its edit list must end there.
    has_hidden_packets: bool,
}

/// A media file being written: add tracks, `start`, `write`, and `finish`.
pub struct Output {
    raw: NonNull<ff::AVFormatContext>,
    container: Container,
    tracks: Vec<TrackState>,
    /// The pictures that are written once the header is.
    covers: Vec<(Track, Packet)>,
    path: PathBuf,
    amendments: Amendments,
    /// For a file that already holds its video.
    around: Option<Around>,
}

// SAFETY: a context may move between threads; only `&mut` changes it.
unsafe impl Send for Output {}

impl Output {
    /// Opens `path` for writing.
    pub fn create(path: &Path, container: Container) -> Result<Self> {
        Self::without_file(path, container)?.with_url(&file_url(path)?)
    }

    /// Writes to standard output. The container must be one that [can be streamed](Container::can_be_streamed).
    pub fn to_stdout(container: Container) -> Result<Self> {
        Self::without_file(Path::new(STANDARD_STREAM), container)?.with_url(c"pipe:1")
    }

    fn with_url(self, url: &CStr) -> Result<Self> {
        // SAFETY: the name is copied, and the context owns the file.
        call("creating it", || unsafe {
            ff::avio_open(&mut (*self.raw.as_ptr()).pb, url.as_ptr(), ff::AVIO_FLAG_WRITE)
        })?;
        Ok(self)
    }

    /// Leaves so many `bytes` free at the start of an MP4 or MOV file. An index that fits them is put in front
    /// without moving the media.
    pub fn reserve_index(&mut self, bytes: u32) {
        let mut room = Vec::new();
        boxes::Mp4Box::new(b"free", vec![0; bytes as usize]).write(&mut room);
        // SAFETY: the file is open. A failure shows at the next write.
        unsafe { ff::avio_write(self.raw.as_mut().pb, room.as_ptr(), room.len() as i32) };
    }

    fn without_file(path: &Path, container: Container) -> Result<Self> {
        log::capture();
        let url = file_url(path)?;
        let format = c_string(match container {
            Container::Mkv => "matroska",
            Container::Ts => "mpegts",
            Container::M4a => "ipod",
            Container::Hls | Container::Dash => "mp4",
            _ => container.name(),
        })?;

        let mut raw = ptr::null_mut();
        // SAFETY: the strings are copied.
        call("preparing it", || unsafe {
            ff::avformat_alloc_output_context2(&mut raw, ptr::null(), format.as_ptr(), url.as_ptr())
        })?;
        Ok(Self {
            raw: allocated(raw)?,
            container,
            tracks: Vec::new(),
            covers: Vec::new(),
            path: path.to_owned(),
            amendments: Amendments::default(),
            around: None,
        })
    }

    /// Adds the `video` that is made of `source`, if it is made of a track.
    pub fn add_video(&mut self, source: Option<&Stream>, video: &Description) -> Result<Track> {
        let has_boxes = self.container.is_quicktime() || self.container.is_adaptive();
        if self.container.is_matroska()
            && video.context.codec_id == ff::AVCodecID::VP9
            && video.is_copy
        {
            // SAFETY: we own it. FFmpeg would pack each hidden frame into the next packet, which only MP4 demands.
            unsafe { self.raw.as_mut().flags &= !ff::AVFMT_FLAG_AUTO_BSF };
        }
        let disposition = source.map_or(ff::AV_DISPOSITION_DEFAULT, |source| source.disposition);
        let is_mxf = self.container == Container::Mxf;
        let (track, stream) = self.add_encoded(disposition, &video.context)?;
        // MXF's muxer takes the clock for the frame rate.
        if is_mxf && let Some(rate) = video.frame_rate() {
            stream.time_base = tags::rational(rate.inverse());
        }
        stream.avg_frame_rate = video.context.framerate;
        stream.sample_aspect_ratio = video.context.sample_aspect_ratio;

        // SAFETY: the stream is one of ours, and has parameters.
        unsafe {
            let tag = &mut (*stream.codecpar).codec_tag;
            if video.context.codec_id == ff::AVCodecID::HEVC && !has_boxes {
                *tag = 0;
            } else if video.context.codec_id == ff::AVCodecID::HEVC && *tag == 0 {
                // Apple's players refuse FFmpeg's default, `hev1`.
                *tag = u32::from_le_bytes(*b"hvc1");
            }
            side_data::write_hdr(stream, video.hdr)?;
        }
        if let Some(record) = &video.dolby_vision {
            self.attach_dolby_vision(track, record)?;
        }
        Ok(track)
    }

    /// Says that the frames of a video track have Dolby Vision. MOV gets its record by [`amend`](Self::amend).
    pub fn set_dolby_vision(&mut self, track: Track, record: DolbyVisionRecord) -> Result<()> {
        self.attach_dolby_vision(track, &dolby_vision::write_record(record))
    }

    fn attach_dolby_vision(&mut self, track: Track, record: &[u8]) -> Result<()> {
        // SAFETY: we own the context, and the stream lives as long as that.
        unsafe {
            // FFmpeg writes the record into MP4 only as an unofficial extension.
            self.raw.as_mut().strict_std_compliance = ff::FF_COMPLIANCE_UNOFFICIAL;
            let stream = self.tracks[track.0].stream.as_mut();
            side_data::attach_bytes(stream, ff::AVPacketSideDataType::DOVI_CONF, record)
        }
    }

    /// Gives a video track what `source` tells players: its `orientation`, its crop, and its own word
    /// for the order of its fields.
    pub fn copy_presentation(
        &mut self,
        track: Track,
        source: &Stream,
        orientation: Orientation,
    ) -> Result<()> {
        use ff::AVPacketSideDataType as Kind;
        let matroska = self.container.is_matroska();
        let turned = orientation != Orientation::UPRIGHT;

        // SAFETY: the stream lives as long as the context, and has parameters. The tag is copied.
        unsafe {
            let stream = self.tracks[track.0].stream.as_mut();
            let ours = &mut (*stream.codecpar).field_order;
            let theirs = source.parameters().field_order;
            if tags::field_order(theirs)
                .is_some_and(|order| tags::field_order(*ours) == Some(order))
            {
                *ours = theirs;
            }
            if let Some((kind, cropping)) = compat::CROPPING.zip(source.cropping) {
                side_data::attach(stream, kind, cropping)?;
            }

            if turned && matroska && !compat::MATROSKA_HOLDS_ROTATION {
                let turn = Tags::default().with(ROTATE_TAG, &orientation.degrees().to_string());
                if orientation.is_mirrored() { turn.with(MIRROR_TAG, "1") } else { turn }
                    .write(&mut stream.metadata)?;
            } else if turned {
                let matrix =
                    source.display_matrix.unwrap_or(side_data::display_matrix(orientation));
                side_data::attach(stream, Kind::DISPLAYMATRIX, matrix)?;
            }
        }
        Ok(())
    }

    /// Gives a Matroska track a projection. MP4 and MOV get theirs by [`amend`](Self::amend).
    pub fn set_projection(&mut self, track: Track, projection: &Projection) -> Result<()> {
        // SAFETY: the stream lives as long as the context.
        unsafe { presentation::attach(self.tracks[track.0].stream.as_mut(), projection) }
    }

    /// Says what an MP4 or MOV file gets beyond what FFmpeg writes.
    pub fn amend(&mut self, amendments: Amendments) {
        self.amendments = amendments;
    }

    /// Replaces the edit list of a track in an MP4 or MOV file, unless `edits` is empty.
    pub fn set_edits(&mut self, track: Track, edits: Vec<Edit>) {
        if !edits.is_empty() {
            self.amendments.edits.push((track.id(), edits));
        }
    }

    /// Adds the audio that `transcoder` makes of `source`.
    pub fn add_audio(&mut self, source: &Stream, transcoder: &AudioTranscoder) -> Result<Track> {
        // Of the tracks that a source's channels are spread over, players choose the first.
        let is_extra = transcoder.share().is_some_and(|channels| channels[0] > 0);
        let disposition = if is_extra { 0 } else { source.disposition };
        Ok(self.add_encoded(disposition, &transcoder.encoder)?.0)
    }

    /// Adds the subtitles that `transcoder` makes of `source`.
    pub fn add_subtitles(
        &mut self,
        source: &Stream,
        transcoder: &SubtitleTranscoder,
    ) -> Result<Track> {
        Ok(self.add_encoded(source.disposition, &transcoder.encoder)?.0)
    }

    /// Adds a track for the packets of `source`, as they are.
    pub fn add_copy(&mut self, source: &Stream) -> Result<Track> {
        let (track, stream) = self.add(source.disposition, tags::rational(source.time_base))?;
        // SAFETY: both sets of parameters are live.
        unsafe {
            call("adding a track", || {
                ff::avcodec_parameters_copy(stream.codecpar, source.parameters())
            })?;
            // Each container has its own tag for a codec.
            (*stream.codecpar).codec_tag = 0;
            if (*stream.codecpar).codec_type == ff::AVMediaType::DATA {
                // The only data that FFmpeg writes to MP4 is GoPro's. An amendment gives others their own kind.
                (*stream.codecpar).codec_id = ff::AVCodecID::BIN_DATA;
                (*stream.codecpar).codec_tag = u32::from_le_bytes(*b"gpmd");
            }
        }
        Ok(track)
    }

    fn add_encoded(
        &mut self,
        disposition: i32,
        encoder: &CodecContext,
    ) -> Result<(Track, &mut ff::AVStream)> {
        let (track, stream) = self.add(disposition, encoder.time_base)?;
        // SAFETY: both are live.
        call("adding a track", || unsafe {
            ff::avcodec_parameters_from_context(stream.codecpar, &**encoder)
        })?;
        Ok((track, stream))
    }

    fn add(
        &mut self,
        disposition: i32,
        time_base: ff::AVRational,
    ) -> Result<(Track, &mut ff::AVStream)> {
        // SAFETY: the context owns the new stream, and outlives the reference.
        unsafe {
            let mut pointer = allocated(ff::avformat_new_stream(self.raw.as_ptr(), ptr::null()))?;
            let track = Track(self.tracks.len());
            self.tracks.push(TrackState {
                stream: pointer,
                time_base,
                delay: 0,
                last_given: None,
                last_decoded: None,
                end: None,
                has_hidden_packets: false,
            });

            let stream = pointer.as_mut();
            stream.time_base = time_base;
            stream.disposition = disposition;
            if self.container.is_quicktime() || self.container.is_adaptive() {
                stream.id = track.id() as i32;
            }
            Ok((track, stream))
        }
    }

    /// Writes the header, once every track is added.
    pub fn start(&mut self) -> Result<()> {
        if self.container.is_matroska() {
            for track in &mut self.tracks {
                // SAFETY: the stream lives as long as the context, and has parameters.
                let samples = compat::matroska_delay(unsafe { &*track.stream.as_ref().codecpar });
                let time_base = tags::fraction(track.time_base).unwrap_or(OPUS_SAMPLE);
                track.delay = Timestamp::new(samples.into(), OPUS_SAMPLE).ticks_of(time_base);
            }
        }

        match self.around {
            Some(_) => self.start_around()?,
            None => self.write_header()?,
        }
        std::mem::take(&mut self.covers).into_iter().try_for_each(|(track, mut picture)| {
            picture.set_time(0);
            self.write(track, picture)
        })
    }

    fn write_header(&mut self) -> Result<()> {
        let flags = if self.container.is_adaptive() { fragments::FLAGS } else { "+write_colr" };
        let mut options = Dictionary::new([
            ("movflags", flags),
            ("use_stream_ids_as_track_ids", "1"),
            // A WAV file can pass 4 GB only with this.
            ("rf64", "auto"),
            // Few programs read the tags of ID3's latest version.
            ("id3v2_version", "3"),
        ])?;
        // SAFETY: the context has its file and its streams.
        call("writing its header", || unsafe {
            ff::avformat_write_header(self.raw.as_ptr(), &mut options.0)
        })
        .map(drop)
    }

    /// When the packets that a track has been given end.
    fn end_of(&self, track: Track) -> Option<Timestamp> {
        let state = &self.tracks[track.0];
        Some(Timestamp::new(state.end?, tags::fraction(state.time_base)?))
    }

    /// Writes a packet, interleaving it with the other tracks'.
    pub fn write(&mut self, track: Track, mut packet: Packet) -> Result<()> {
        self.address(track, &mut packet)?;
        // SAFETY: the muxer takes the packet's contents and leaves it empty.
        call("writing to it", || unsafe {
            ff::av_interleaved_write_frame(self.raw.as_ptr(), packet.raw_mut())
        })
        .map(drop)
    }

    /// Makes a packet the next of `track`, with times on the muxer's clock.
    fn address(&mut self, track: Track, packet: &mut Packet) -> Result<()> {
        let is_matroska = self.container.is_matroska();
        let state = &mut self.tracks[track.0];
        // SAFETY: the stream lives as long as the context, and has parameters.
        let kind = unsafe { (*state.stream.as_ref().codecpar).codec_type };
        if kind == ff::AVMediaType::VIDEO && packet.time() < state.last_given {
            return Err(Error::new(
                "the encoder has a frame shown before an earlier one is decoded",
            ));
        }
        state.last_given = state.last_given.max(packet.dts());
        let end = packet.time().map(|time| time.saturating_add(packet.duration().unwrap_or(0)));
        if packet.is_hidden() && kind == ff::AVMediaType::VIDEO {
            state.has_hidden_packets = true;
        } else {
            state.end = state.end.max(end);
        }

        packet.shift(state.delay);
        let raw = packet.raw_mut();
        raw.stream_index = track.0 as i32;
        raw.pos = -1;
        raw.flags &= !ff::AV_PKT_FLAG_DISCARD;
        // SAFETY: the stream lives as long as the context.
        unsafe { ff::av_packet_rescale_ts(raw, state.time_base, state.stream.as_ref().time_base) };

        // A coarser clock can round two packets onto one tick. Only Matroska allows that, and a picture would be lost.
        let step = i64::from(!is_matroska || kind == ff::AVMediaType::VIDEO);
        if let Some(decoded) = tags::known(raw.dts) {
            raw.dts =
                state.last_decoded.map_or(decoded, |last| decoded.max(last.saturating_add(step)));
            if raw.pts >= decoded {
                raw.pts = raw.pts.max(raw.dts);
            }
            state.last_decoded = Some(raw.dts);
        }
        Ok(())
    }

    /// Writes what remains and closes the file. Call it only after [`start`](Self::start) has succeeded.
    pub fn finish(mut self) -> Result<()> {
        self.write_trailer()?;
        // SAFETY: closing sets the file to null.
        call("closing it", || unsafe { ff::avio_closep(&mut self.raw.as_mut().pb) })?;
        if !self.container.is_quicktime() {
            return Ok(());
        }
        let tracks = (0..self.tracks.len()).map(Track);
        let trimmed = tracks.filter(|track| self.tracks[track.0].has_hidden_packets);
        self.amendments.ends =
            trimmed.filter_map(|track| Some((track.id(), self.end_of(track)?))).collect();
        let mut file =
            File::options().read(true).write(true).open(&self.path).map_err(from_system)?;
        self.rewrite_index(&mut file, IndexPlace::Front)
    }

    fn rewrite_index(&self, file: &mut File, place: IndexPlace) -> Result<()> {
        let length = boxes::rewrite(file, &self.amendments, place).map_err(from_system)?;
        file.set_len(length).map_err(from_system)
    }

    fn write_trailer(&mut self) -> Result<()> {
        // SAFETY: the header has been written.
        call("finishing it", || unsafe { ff::av_write_trailer(self.raw.as_ptr()) }).map(drop)
    }
}

fn from_system(error: std::io::Error) -> Error {
    Error::new(error.to_string())
}

impl Drop for Output {
    fn drop(&mut self) {
        // SAFETY: we own the context and its file, which may be null.
        unsafe {
            if self.container.is_adaptive() {
                self.close_fragment();
            } else if self.around.is_none() {
                ff::avio_closep(&mut self.raw.as_mut().pb);
            }
            ff::avformat_free_context(self.raw.as_ptr());
        }
    }
}
