//! Reading a container.

mod cut_off;
mod demuxer;
mod picture_list;
mod pipe;
mod samples;
mod tracks;
mod transport;

use crate::stream::raw_streams;
pub use pipe::with_reads_until;
pub use samples::Sample;

use crate::c_text::text;
use crate::decoder::check_size;
use crate::error::{call, poll};
use crate::{Chapter, Location, Packet, Result, Stream, StreamKind, Tags, compat, ff, log, tags};
use demuxer::Demuxer;
use framestay_core::boxes::{self, Mp4Box};
use framestay_core::ebml;
use framestay_core::time::{Fraction, Timestamp};
use picture_list::PictureList;
use std::ffi::c_int;
use std::ptr;
use std::sync::Arc;
use tracks::{Headers, Tracks};
use transport::Transport;

/// How far a file is read for audio that it announces and that has not begun: about two minutes of
/// broadcast HD, in bytes and then in microseconds. What is read is held until it is asked for.
const LONG_SEARCH: [(&str, &str); 3] =
    [("probesize", "268435456"), ("analyzeduration", "3600000000"), ("scan_all_pmts", "1")];

/// The count that stands in the header of an AVI file until it is finished.
const UNFINISHED_AVI: u64 = 1 << 30;

/// FFmpeg's names for containers.
const QUICKTIME: &str = "mov,mp4,m4a,3gp,3g2,mj2";
const MATROSKA: &str = "matroska,webm";
const TRANSPORT_STREAM: &str = "mpegts";
const PROGRAM_STREAM: &str = "mpeg";

/// What reads the file at present.
enum Source {
    Whole(Demuxer),
    Part(Transport),
}

impl Source {
    fn open(location: &Location, search: &[(&str, &str)]) -> Result<Self> {
        let demuxer = Demuxer::open(location, search)?;
        if demuxer.format_name() == TRANSPORT_STREAM && location.can_be_read_again() {
            return Transport::open(location, 0, search).map(Self::Part);
        }
        Ok(Self::Whole(demuxer))
    }

    fn as_ptr(&self) -> *mut ff::AVFormatContext {
        match self {
            Self::Whole(demuxer) => demuxer.as_ptr(),
            Self::Part(transport) => transport.as_ptr(),
        }
    }
}

/// A media file, open for reading.
pub struct Input {
    source: Source,
    /// For a list of pictures, what reads them in place of the demuxer.
    pictures: Option<PictureList>,
    tracks: Tracks,
    headers: Headers,
    /// The length that it stated when it was opened, in microseconds.
    first_duration: Option<i64>,
    /// Whether it has ended in the middle of a transport packet.
    is_cut_off: bool,
    /// The bytes at which the demuxer met damage, and which no packet has passed yet.
    stumbles: Vec<i64>,
}

// SAFETY: a context may move between threads; only `&mut` changes it.
unsafe impl Send for Input {}

/// Reads a packet, past damage of any length. A demuxer gives up its search for the next packet after a while, as
/// that of transport streams does after 64 KiB, and asks to be called again.
///
/// # Safety
/// The demuxer must be open.
unsafe fn read_frame(demuxer: *mut ff::AVFormatContext, packet: &mut Packet) -> c_int {
    let mut last_position = None;
    loop {
        // SAFETY: the caller's contract, and the packet is live.
        let code = unsafe { ff::av_read_frame(demuxer, packet.raw_mut()) };
        if code != ff::AVERROR(libc::EAGAIN) {
            return code;
        }
        // SAFETY: as above. Asking for the position changes nothing, and null is allowed.
        let position = unsafe { ff::avio_seek((*demuxer).pb, 0, libc::SEEK_CUR) };
        if last_position.replace(position) == Some(position) {
            return code;
        }
    }
}

impl Input {
    /// Opens a file and reads enough of it to know its streams.
    pub fn open(location: &Location) -> Result<Self> {
        if let Location::Clips(joined) = location {
            return Self::open(&joined.clips[0].location);
        }
        let input = Self::open_with(location, &[])?;
        let is_unheard = |stream: &Arc<Stream>| {
            stream.kind == StreamKind::Audio
                && stream.can_be_decoded()
                && stream.audio_format().1 == 0
        };
        let may_search = input.clock_may_jump() && location.can_be_read_again();
        if may_search && input.streams().iter().any(is_unheard) {
            Self::open_with(location, &LONG_SEARCH)
        } else {
            Ok(input)
        }
    }

    /// Opens the same file again, for a look at its packets' bytes, flags and `pts`. Where the container states those,
    /// this spares the decoding that finding the streams takes.
    pub fn again_for_inspection(&self, location: &Location) -> Result<Self> {
        let states_all = matches!(&*self.format_name(), QUICKTIME | MATROSKA);
        if !states_all || matches!(location, Location::Clips(_)) {
            return Self::open(location);
        }
        let source = Source::open(location, &[])?;
        // SAFETY: we own it.
        if unsafe { (*source.as_ptr()).nb_streams } != self.raw().nb_streams {
            return Self::open(location);
        }
        Ok(Self {
            source,
            pictures: None,
            tracks: self.tracks.clone(),
            headers: self.headers.clone(),
            first_duration: self.first_duration,
            is_cut_off: false,
            stumbles: Vec::new(),
        })
    }

    fn open_with(location: &Location, search: &[(&str, &str)]) -> Result<Self> {
        let pictures = match location {
            Location::Pictures(paths, _) => Some(PictureList::new(paths)?),
            _ => None,
        };
        let mut input = Self {
            source: Source::open(location, search)?,
            pictures,
            tracks: Tracks::default(),
            headers: Headers::default(),
            first_duration: None,
            is_cut_off: false,
            stumbles: Vec::new(),
        };
        if location.can_be_read_again() {
            input.headers = read_headers(location, &input.format_name()).unwrap_or_default();
        }
        input.find_streams()?;
        input.first_duration = tags::known(input.raw().duration);
        Ok(input)
    }

    fn find_streams(&mut self) -> Result<()> {
        self.check_claimed_sizes()?;
        self.watched(|raw| {
            // SAFETY: it is open.
            call("finding its streams", || unsafe {
                ff::avformat_find_stream_info(raw, ptr::null_mut())
            })
        })?;
        if let Source::Part(transport) = &mut self.source {
            transport.opened();
        }
        if let Some(pictures) = &self.pictures {
            // SAFETY: we own it.
            pictures.state_length(unsafe { &mut *self.source.as_ptr() });
        }
        // SAFETY: we own it.
        self.tracks.follow(unsafe { &*self.source.as_ptr() }, &self.headers)
    }

    /// Makes a call that reads the file, and notes any damage that it meets.
    fn watched<T>(&mut self, work: impl FnOnce(*mut ff::AVFormatContext) -> T) -> T {
        let raw = self.source.as_ptr();
        let (outcome, stumbles) = log::watch_demuxer(raw, || work(raw));
        self.stumbles.extend(stumbles);
        outcome
    }

    /// Finding the streams decodes some of each, so a file whose header shows no video of a usable size stops short of it.
    fn check_claimed_sizes(&self) -> Result<()> {
        let copy = |index| Stream::copy(self.raw(), index);
        let streams = (0..self.raw().nb_streams as usize).map(copy).collect::<Result<Vec<_>>>()?;
        let videos = streams.iter().filter(|stream| stream.kind == StreamKind::Video);
        let verdicts =
            videos.map(|video| check_size(video.parameters().width, video.parameters().height));
        verdicts.reduce(Result::or).unwrap_or(Ok(()))
    }

    pub(crate) fn raw(&self) -> &ff::AVFormatContext {
        // SAFETY: we own it.
        unsafe { &*self.source.as_ptr() }
    }

    /// The file's tracks, in the container's order. Those that begin late are added as they are read.
    pub fn streams(&self) -> &[Arc<Stream>] {
        &self.tracks.all
    }

    /// A box whose children are those of an MP4 or MOV file, without its media and its sample tables.
    pub fn boxes(&self) -> Option<&Mp4Box> {
        self.headers.boxes.as_ref()
    }

    /// Whether it is an MP4 or MOV file whose samples are listed in fragments.
    pub fn is_fragmented(&self) -> bool {
        self.boxes().is_some_and(|file| file.find(&[b"moov", b"mvex"]).is_some())
    }

    /// When a track ends, if the container has a record of that and no mere estimate.
    pub fn declared_end(&self, track: &Stream) -> Option<Timestamp> {
        let start = track.start.map_or(0, |start| start.ticks.max(0));
        let ticks = match (&*self.format_name(), track.kind) {
            // Where the samples are in fragments, their length counts from zero.
            (QUICKTIME, _) if self.is_fragmented() => track.duration?.ticks,
            (QUICKTIME, _) if track.boxes.as_ref()?.child(b"edts").is_some() => {
                track.duration?.ticks
            }
            (QUICKTIME | "mxf", _) => track.duration?.ticks.saturating_add(start),
            ("avi", StreamKind::Video) => {
                track.frames.filter(|&frames| frames < UNFINISHED_AVI)? as i64
            }
            (MATROSKA, _) => {
                let tagged = framestay_core::time::parse_time(&track.tags.get("duration")?).ok()?;
                Timestamp::from(tagged.min(self.duration()?.to_duration()))
                    .ticks_of(track.time_base)
            }
            _ => return None,
        };
        // An edit list may end in a pause.
        let last_pause = track.pauses.last().filter(|pause| pause.end >= ticks);
        Some(Timestamp::new(last_pause.map_or(ticks, |pause| pause.start), track.time_base))
    }

    /// The container's name, such as `Matroska / WebM`.
    pub fn container(&self) -> String {
        // SAFETY: an open input has a format, whose long name is static or null.
        let long = unsafe { text((*self.raw().iformat).long_name) };
        if long.is_empty() { self.format_name() } else { long }
    }

    /// The length of the whole file, if it says.
    pub fn duration(&self) -> Option<Timestamp> {
        let stated = match self.source {
            Source::Whole(_) => tags::known(self.raw().duration).or(self.first_duration),
            Source::Part(_) => self.first_duration,
        };
        let stated = stated.filter(|&ticks| ticks > 0);
        // FFmpeg shortens the duration of an AVI file that is cut off, but not its count of ticks.
        let videos = self.streams().iter().filter(|_| self.format_name() == "avi");
        let counted =
            videos.filter(|stream| stream.kind == StreamKind::Video).filter_map(|video| {
                let ticks = video.frames.filter(|&frames| frames < UNFINISHED_AVI)?;
                Some(Timestamp::new(ticks as i64, video.time_base).ticks_of(Fraction::MICROSECOND))
            });
        counted.chain(stated).max().map(|ticks| Timestamp::new(ticks, Fraction::MICROSECOND))
    }

    fn format_name(&self) -> String {
        // SAFETY: an open input has a format, whose name is static.
        unsafe { text((*self.raw().iformat).name) }
    }

    /// Whether the container lets its clock jump or start again, as joined broadcast recordings do.
    pub fn clock_may_jump(&self) -> bool {
        // SAFETY: an open input has a format.
        unsafe { (*self.raw().iformat).flags & ff::AVFMT_TS_DISCONT != 0 }
    }

    /// Whether a track may begin, or change its codec, anywhere in the file.
    pub fn may_add_tracks(&self) -> bool {
        matches!(&*self.format_name(), TRANSPORT_STREAM | PROGRAM_STREAM | "flv" | "dv")
    }

    /// Whether a track could change its codec without that being noticed, as in a pipe or a playlist.
    pub fn hides_codec_changes(&self) -> bool {
        let is_broadcast = matches!(&*self.format_name(), TRANSPORT_STREAM | "hls");
        is_broadcast && matches!(self.source, Source::Whole(_))
    }

    /// The tags of a broadcast program, such as its name.
    pub fn program_tags(&self, number: i32) -> Tags {
        // SAFETY: the context owns this many programs, and they their tags.
        unsafe {
            let programs = compat::array(self.raw().programs, self.raw().nb_programs as usize);
            let program = programs.iter().find(|&&program| (*program).id == number);
            program.map(|&program| Tags::read((*program).metadata)).unwrap_or_default()
        }
    }

    /// The tags of the whole file.
    pub fn tags(&self) -> Tags {
        // SAFETY: the context owns its tags.
        unsafe { Tags::read(self.raw().metadata) }
    }

    /// The chapters, in order.
    pub fn chapters(&self) -> Vec<Chapter> {
        let read = |&chapter: &*mut ff::AVChapter| {
            // SAFETY: the context owns its chapters, and they their tags.
            let (chapter, named) = unsafe { (&*chapter, Tags::read((*chapter).metadata)) };
            let time_base = tags::fraction(chapter.time_base)?;
            let [start, end] =
                [chapter.start, chapter.end].map(|ticks| Timestamp::new(ticks, time_base));
            Some(Chapter { start, end, tags: named })
        };
        // SAFETY: the context has this many.
        unsafe { compat::array(self.raw().chapters, self.raw().nb_chapters as usize) }
            .iter()
            .filter_map(read)
            .collect()
    }

    /// The next packet of any stream, or `None` at the end.
    pub fn read(&mut self) -> Result<Option<Packet>> {
        if let Some(pictures) = &mut self.pictures {
            return pictures.read();
        }
        let mut packet = Packet::empty()?;
        while !self.read_into(&mut packet)? {
            let Source::Part(transport) = &mut self.source else { return Ok(None) };
            self.is_cut_off = transport.part().is_cut_off();
            let Some(next) = transport.following()? else { return Ok(None) };
            self.source = Source::Part(next);
            self.find_streams()?;
        }

        crate::heap::keep_packets_of(packet.data().len());
        if self.take_damage(&packet) {
            packet.raw_mut().flags |= ff::AV_PKT_FLAG_CORRUPT;
        }
        // SAFETY: we own it.
        self.tracks.address(unsafe { &*self.source.as_ptr() }, &mut packet)?;
        Ok(Some(packet))
    }

    fn read_into(&mut self, packet: &mut Packet) -> Result<bool> {
        let read = self.watched(|raw| {
            // SAFETY: the demuxer is open.
            poll("reading it", || unsafe { read_frame(raw, packet) })
        });
        // SAFETY: an open input's file is live, if it has one.
        let is_pipe = unsafe { self.raw().pb.as_ref() }.is_some_and(|file| file.seekable == 0);
        read.map_err(|error| if is_pipe { demuxer::explain_pipe(error) } else { error })
    }

    /// Whether something was lost just before a packet of the demuxer's.
    fn take_damage(&mut self, packet: &Packet) -> bool {
        let known = self.stumbles.len();
        self.stumbles.retain(|&stumble| stumble > packet.raw().pos);
        // SAFETY: the stream is live.
        let pid = unsafe { (*raw_streams(self.raw())[packet.stream()]).id } as u16;
        let has_lost_packets = match (&mut self.source, packet.position()) {
            (Source::Part(transport), Some(byte)) => transport.part().take_damage(pid, byte),
            _ => false,
        };
        has_lost_packets || self.stumbles.len() < known
    }

    /// Whether it has met damage after which no packet has come.
    pub fn is_in_damage(&self) -> bool {
        self.is_cut_off || self.headers.is_cut_off || !self.stumbles.is_empty()
    }

    /// Whether it is an MPEG transport or program stream, which can be read from any byte.
    pub fn is_mpeg_ts_or_ps(&self) -> bool {
        matches!(&*self.format_name(), TRANSPORT_STREAM | PROGRAM_STREAM)
    }

    /// Goes to a byte of such a stream.
    pub fn seek_to_byte(&mut self, byte: u64) -> Result<()> {
        self.stumbles.clear();
        if self.change_part(byte)? {
            return Ok(());
        }
        // SAFETY: it is open.
        call("seeking in it", || unsafe {
            ff::av_seek_frame(self.source.as_ptr(), -1, byte as i64, ff::AVSEEK_FLAG_BYTE)
        })
        .map(drop)
    }

    /// Goes to a byte of a transport stream if that is in another part, and says whether it is.
    fn change_part(&mut self, byte: u64) -> Result<bool> {
        self.is_cut_off = false;
        let Source::Part(transport) = &mut self.source else { return Ok(false) };
        let Some(other) = transport.other_for(byte)? else { return Ok(false) };
        self.source = Source::Part(other);
        self.find_streams().map(|()| true)
    }

    /// Passes over the packets of all but the `wanted` streams, unread where the container allows.
    pub fn read_only(&mut self, wanted: &[usize]) {
        let wanted: Vec<_> =
            wanted.iter().filter_map(|&track| self.tracks.stream_of(track)).collect();
        for (index, &stream) in raw_streams(self.raw()).iter().enumerate() {
            if !wanted.contains(&index) {
                // SAFETY: the context owns the stream.
                unsafe { (*stream).discard = ff::AVDiscard::ALL };
            }
        }
    }

    /// Goes to about the last keyframe of `stream` at or before `ticks`. Containers without an
    /// index may land elsewhere, so callers must look at what they get.
    pub fn seek(&mut self, stream: &Stream, ticks: i64) -> Result<()> {
        if let Some(pictures) = &mut self.pictures {
            pictures.seek(ticks);
            return Ok(());
        }
        self.change_part(0)?;
        let index = self.tracks.stream_of(stream.index).unwrap_or(0) as i32;
        self.stumbles.clear();
        // SAFETY: the index is one of this context's.
        call("seeking in it", || unsafe {
            ff::av_seek_frame(self.source.as_ptr(), index, ticks, ff::AVSEEK_FLAG_BACKWARD)
        })
        .map(drop)
    }
}

/// A file that FFmpeg has opened is read even if these cannot be.
fn read_headers(location: &Location, format: &str) -> std::io::Result<Headers> {
    let mut headers = Headers::default();
    match format {
        QUICKTIME => headers.boxes = Some(boxes::read_headers(location.open()?)?),
        MATROSKA => headers.track_entries = ebml::read_tracks(location.open()?)?,
        "asf" => headers.is_cut_off = cut_off::asf(location.open()?)?,
        "ogg" => headers.is_cut_off = cut_off::ogg(location.open()?)?,
        _ => {}
    }
    Ok(headers)
}
