//! Reading a container.

use crate::decoder::check_size;
use crate::dictionary::{Dictionary, file_url};
use crate::error::{allocated, call, poll, text};
use crate::{Chapter, Error, Packet, Result, Stream, StreamKind, Tags, compat, ff, log, tags};
use framestay_core::time::{Fraction, Timestamp};
use std::ffi::CStr;
use std::path::Path;
use std::ptr::{self, NonNull};

/// A local media file, open for reading.
pub struct Input(NonNull<ff::AVFormatContext>);

// SAFETY: a context may move between threads; only `&mut` changes it.
unsafe impl Send for Input {}

impl Input {
    /// Opens a file and reads enough of it to know its streams.
    pub fn open(path: &Path) -> Result<Self> {
        log::capture();
        let url = file_url(path)?;
        // A playlist may name other local files only, and a `%` in a picture's name is no pattern.
        let mut options =
            Dictionary::new([("protocol_whitelist", "file"), ("pattern_type", "none")])?;

        let mut raw = ptr::null_mut();
        // SAFETY: on failure the context is freed; on success `input` owns it.
        unsafe {
            call("opening it as media", || {
                ff::avformat_open_input(&mut raw, url.as_ptr(), ptr::null(), &mut options.0)
            })
            .map_err(|error| match path.is_file() && has_unknown_contents(&url) {
                true => {
                    Error::new("it is not a media file, or is of a kind that FFmpeg does not know")
                }
                false => error,
            })?;
            let input = Self(allocated(raw)?);
            input.check_claimed_sizes()?;
            call("finding its streams", || ff::avformat_find_stream_info(raw, ptr::null_mut()))?;
            Ok(input)
        }
    }

    /// Finding the streams decodes some of each, so a file whose header shows no video of a usable size stops short of it.
    fn check_claimed_sizes(&self) -> Result<()> {
        let streams = self.streams()?;
        let videos = streams.iter().filter(|stream| stream.kind == StreamKind::Video);
        let verdicts =
            videos.map(|video| check_size(video.parameters().width, video.parameters().height));
        verdicts.reduce(Result::or).unwrap_or(Ok(()))
    }

    pub(crate) fn raw(&self) -> &ff::AVFormatContext {
        // SAFETY: we own it.
        unsafe { self.0.as_ref() }
    }

    /// Descriptions of the streams, in the container's order.
    pub fn streams(&self) -> Result<Vec<Stream>> {
        // SAFETY: the context has this many streams.
        unsafe {
            let streams = compat::array(self.raw().streams, self.raw().nb_streams as usize);
            streams.iter().map(|&stream| Stream::copy(&*stream)).collect()
        }
    }

    /// The container's name, such as `Matroska / WebM`.
    pub fn container(&self) -> String {
        // SAFETY: an open input has a format, whose names are static or null.
        let [long, short] = unsafe {
            [(*self.raw().iformat).long_name, (*self.raw().iformat).name].map(|name| text(name))
        };
        if long.is_empty() { short } else { long }
    }

    /// The length of the whole file, if it says.
    pub fn duration(&self) -> Option<Timestamp> {
        tags::known(self.raw().duration)
            .filter(|&ticks| ticks > 0)
            .map(|ticks| Timestamp::new(ticks, Fraction::MICROSECOND))
    }

    /// Whether the container lets its clock jump or start again, as joined broadcast recordings do.
    pub fn clock_may_jump(&self) -> bool {
        // SAFETY: an open input has a format.
        unsafe { (*self.raw().iformat).flags & ff::AVFMT_TS_DISCONT != 0 }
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
            let tick = tags::fraction(chapter.time_base)?;
            let [start, end] =
                [chapter.start, chapter.end].map(|ticks| Timestamp::new(ticks, tick));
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
        let mut packet = Packet::empty()?;
        // SAFETY: both are live.
        let more =
            poll("reading it", || unsafe { ff::av_read_frame(self.0.as_ptr(), packet.raw_mut()) })?;
        Ok(more.then_some(packet))
    }

    /// Goes to about the last keyframe of `stream` at or before `ticks`. Containers without an
    /// index may land elsewhere, so callers must look at what they get.
    pub fn seek(&mut self, stream: &Stream, ticks: i64) -> Result<()> {
        let index = stream.index.min(self.raw().nb_streams.saturating_sub(1) as usize) as i32;
        // SAFETY: the index is one of this context's.
        call("seeking in it", || unsafe {
            ff::av_seek_frame(self.0.as_ptr(), index, ticks, ff::AVSEEK_FLAG_BACKWARD)
        })
        .map(drop)
    }
}

/// Whether a file can be read, and no container claims its bytes. FFmpeg falls back on the name's
/// extension, and then complains of what that container lacks.
fn has_unknown_contents(url: &CStr) -> bool {
    let (mut file, mut format) = (ptr::null_mut(), ptr::null());
    // SAFETY: the strings are terminated, and the file is closed after its one use.
    unsafe {
        if ff::avio_open(&mut file, url.as_ptr(), ff::AVIO_FLAG_READ) < 0 {
            return false;
        }
        let outcome =
            ff::av_probe_input_buffer(file, &mut format, c"".as_ptr(), ptr::null_mut(), 0, 0);
        ff::avio_closep(&mut file);
        outcome == ff::AVERROR_INVALIDDATA
    }
}

impl Drop for Input {
    fn drop(&mut self) {
        // SAFETY: we own it.
        unsafe { ff::avformat_close_input(&mut self.0.as_ptr()) };
    }
}
