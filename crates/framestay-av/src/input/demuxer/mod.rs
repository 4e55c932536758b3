//! Choosing FFmpeg's demuxer for a file, and opening it.

mod playlist;

use super::pipe::PipeIo;
use crate::c_text::text;
use crate::custom_io::CustomIo;
use crate::dictionary::{Dictionary, c_string, file_url};
use crate::error::{allocated, call};
use crate::location::{self, MemoryFile, ReadSeek};
use crate::{Error, Location, Result, ff, log};
use framestay_core::time::Fraction;
use playlist::{Content, Playlist, Served};
use std::ffi::CString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::ptr::{self, NonNull};

/// Demuxers that draw any text as a terminal would.
const TEXT_ART: [&str; 5] = ["tty", "bin", "xbin", "adf", "idf"];
const NOT_MEDIA: &str = "it is not a media file, or is of a kind that FFmpeg does not know";
const STRAY_PLAYLIST: &str = "it is a playlist or a script that names other files; only a playlist that is a \
    file with its usual extension is followed";
const NO_INDEX: &str = "it has no index (moov atom not found), without which its pictures cannot be found. \
    An MP4 or MOV file gets that last, so the recording was cut off, or the file is not fully copied. \
    `framestay recover` rebuilds it";
const INDEX_LAST: &str =
    "an MP4 or MOV file with its index at the end cannot be read from a pipe; name the file";

/// An open demuxer, with what it reads from.
pub(super) struct Demuxer {
    raw: NonNull<ff::AVFormatContext>,
    _source: Source,
}

/// How FFmpeg gets at a file's bytes.
struct Source {
    url: CString,
    memory: Option<MemoryFile>,
    spanned: Option<CustomIo<Box<dyn ReadSeek>>>,
    pipe: Option<PipeIo>,
    /// The demuxer of a playlist that has been checked, or of a sequence. FFmpeg chooses any other.
    demuxer: Option<&'static str>,
    served: Option<Box<Served>>,
    options: Vec<(&'static str, String)>,
}

impl Source {
    fn new(location: &Location) -> Result<Self> {
        let mut source = Self {
            url: CString::default(),
            memory: None,
            spanned: None,
            pipe: None,
            demuxer: None,
            served: None,
            // A `%` in a picture's name is no pattern. Where a broadcast gives its tracks new numbers, they
            // remain the same tracks.
            options: vec![("pattern_type", "none".into()), ("merge_pmt_versions", "1".into())],
        };
        let protocols = if matches!(location, Location::Path(_)) || location.is_sequence() {
            "file"
        } else {
            "none"
        };
        source.options.push(("protocol_whitelist", protocols.into()));
        match location {
            Location::Path(path) => source.read_file(path)?,
            Location::Memory(bytes) => source.memory = Some(MemoryFile::new(bytes)?),
            Location::Stdin => source.pipe = Some(PipeIo::stdin()?),
            Location::Sequence(first, rate) => source.read_sequence(first, *rate)?,
            Location::Pictures(paths, rate) => source.read_pictures(&paths[0], *rate)?,
            Location::Spanned(_) => {
                let file = location.open().map_err(|error| Error::new(error.to_string()))?;
                source.spanned = Some(CustomIo::with_reader(file, location.length())?);
            }
            Location::Clips(_) => unreachable!("an input opens the first clip"),
        }
        Ok(source)
    }

    fn read_sequence(&mut self, first: &Path, rate: Option<Fraction>) -> Result<()> {
        let (names, _) = location::sequence(first)?;
        let pattern =
            names.pattern().ok_or_else(|| Error::new("a sequence needs names in UTF-8"))?;
        self.options.push(("pattern_type", "sequence".into()));
        self.options.push(("start_number", names.number.to_string()));
        self.read_pictures(&pattern, rate)
    }

    fn read_pictures(&mut self, name: &Path, rate: Option<Fraction>) -> Result<()> {
        self.url = file_url(name)?;
        self.demuxer = Some("image2");
        if let Some((frames, seconds)) = rate.map(Fraction::parts) {
            self.options.push(("framerate", format!("{frames}/{seconds}")));
        }
        Ok(())
    }

    fn read_file(&mut self, path: &Path) -> Result<()> {
        self.url = file_url(path)?;
        self.pipe = PipeIo::open(path)?;

        let Some(playlist) = Playlist::read(path)? else { return Ok(()) };
        self.demuxer = Some(playlist.demuxer);
        match playlist.content {
            // FFmpeg's own list lacks the subtitles of DASH.
            Content::File => self
                .options
                .push(("allowed_extensions", "aac,m4a,m4s,m4v,mov,mp4,ts,vtt,webm".into())),
            Content::Concat(list) => {
                self.memory = Some(MemoryFile::new(&list)?);
                // FFmpeg's own check refuses full paths, and any name with a space.
                self.options.push(("safe", "0".into()));
            }
            Content::Hls(list, served) => {
                self.memory = Some(MemoryFile::new(&list)?);
                self.url = c_string(Served::FIRST)?;
                self.served = Some(Box::new(served));
            }
        }
        Ok(())
    }

    /// Null where FFmpeg opens the file itself.
    fn custom_io(&self) -> *mut ff::AVIOContext {
        let memory = self.memory.as_ref().map(MemoryFile::raw);
        let spanned = self.spanned.as_ref().map(CustomIo::raw);
        memory.or(spanned).or(self.pipe.as_ref().map(PipeIo::raw)).unwrap_or(ptr::null_mut())
    }

    /// All that open no further file, and the playlist's own. The list also binds a playlist's members.
    fn allowed_demuxers(&self) -> String {
        let mut place = ptr::null_mut();
        // SAFETY: the place starts as null, and formats and their names are static.
        let names = std::iter::from_fn(|| unsafe {
            ff::av_demuxer_iterate(&mut place).as_ref().map(|format| text(format.name))
        });
        let is_allowed =
            |name: &str| !playlist::DEMUXERS.contains(&name) || self.demuxer == Some(name);
        names.filter(|name| is_allowed(name)).collect::<Vec<_>>().join(",")
    }

    /// Null lets FFmpeg choose.
    fn format(&self) -> Result<*const ff::AVInputFormat> {
        let Some(name) = self.demuxer else { return Ok(ptr::null()) };
        // SAFETY: the name is terminated.
        let format = unsafe { ff::av_find_input_format(c_string(name)?.as_ptr()) };
        if format.is_null() {
            return Err(Error::new(format!("this build of FFmpeg has no demuxer for {name}")));
        }
        Ok(format)
    }
}

impl Demuxer {
    /// Reads the header. `search` has further options of FFmpeg's.
    pub fn open(location: &Location, search: &[(&str, &str)]) -> Result<Self> {
        log::capture();
        let source = Source::new(location)?;
        let format = source.format()?;
        let allowed = source.allowed_demuxers();
        let options = source.options.iter().map(|(key, value)| (*key, &**value));
        let options = options.chain(search.iter().copied());
        let mut options = Dictionary::new(options.chain([("format_whitelist", &*allowed)]))?;

        // SAFETY: no preconditions.
        let mut raw = allocated(unsafe { ff::avformat_alloc_context() })?.as_ptr();
        // SAFETY: on failure the context is freed; on success `demuxer` owns it, and the source that it reads.
        let opened = call("opening it as media", || unsafe {
            (*raw).pb = source.custom_io();
            if let Some(served) = &source.served {
                served.attach(&mut *raw);
            }
            ff::avformat_open_input(&mut raw, source.url.as_ptr(), format, &mut options.0)
        });
        if let Err(error) = opened {
            return Err(if format.is_null() { explain(error, location) } else { error });
        }
        let demuxer = Self { raw: allocated(raw)?, _source: source };

        if TEXT_ART.contains(&demuxer.format_name().as_str()) {
            return Err(Error::new(NOT_MEDIA));
        }
        Ok(demuxer)
    }

    /// FFmpeg's context, which lives as long as `self`.
    pub fn as_ptr(&self) -> *mut ff::AVFormatContext {
        self.raw.as_ptr()
    }

    /// FFmpeg's short name for the container.
    pub fn format_name(&self) -> String {
        // SAFETY: an open input has a format, whose name is static.
        unsafe { text((*self.raw.as_ref().iformat).name) }
    }
}

impl Drop for Demuxer {
    fn drop(&mut self) {
        // SAFETY: we own it.
        unsafe { ff::avformat_close_input(&mut self.raw.as_ptr()) };
    }
}

impl Location {
    /// The further files that reading it opens, such as those that a playlist names. It is empty for an ordinary file.
    pub fn members(&self) -> Result<Vec<PathBuf>> {
        log::capture();
        Ok(match self {
            Self::Path(path) => Playlist::read(path)?.map(|list| list.members).unwrap_or_default(),
            Self::Sequence(first, _) => {
                let (names, count) = location::sequence(first)?;
                (1..count).map(|later| names.with(u64::from(names.number) + later)).collect()
            }
            Self::Pictures(paths, _) | Self::Spanned(paths) => paths[1..].to_vec(),
            Self::Clips(joined) => {
                let files = joined.clips.iter().map(|clip| clip.location.files());
                files.collect::<Result<Vec<_>>>()?.concat().split_off(1)
            }
            Self::Memory(_) | Self::Stdin => Vec::new(),
        })
    }

    /// All the files that reading it opens, its own first.
    pub fn files(&self) -> Result<Vec<PathBuf>> {
        let own = self.is_named().then(|| self.name().to_owned());
        Ok(own.into_iter().chain(self.members()?).collect())
    }
}

/// Puts the usual failures to open a file in plain words.
fn explain(error: Error, location: &Location) -> Error {
    let message = error.to_string();
    if message.contains("Format not on whitelist") {
        Error::new(STRAY_PLAYLIST)
    } else if probe(location) == Err(ff::AVERROR_INVALIDDATA) {
        // FFmpeg has fallen back on the name's extension, and complains of what that container lacks.
        Error::new(NOT_MEDIA)
    } else if message.contains("moov atom not found") {
        Error::new(NO_INDEX)
    } else {
        error
    }
}

/// Puts a failure to read a pipe's first packet in plain words. FFmpeg has read on to the index, and cannot go back.
pub(super) fn explain_pipe(error: Error) -> Error {
    if error.to_string().contains("partial file") { Error::new(INDEX_LAST) } else { error }
}

/// Whether FFmpeg would take a file for a playlist.
fn is_playlist(path: &Path) -> bool {
    // A DASH manifest has thousands of MP4 segments. Those begin with a zero, as no text does.
    let mut first = [1];
    _ = File::open(path).and_then(|mut file| file.read_exact(&mut first));
    first != [0] && probe(&path.into()).is_ok_and(|name| playlist::DEMUXERS.contains(&&*name))
}

/// The demuxer that claims a file's bytes, whatever its name, or FFmpeg's code for the failure.
fn probe(location: &Location) -> std::result::Result<String, i32> {
    // SAFETY: the file is open, the name is terminated, and a format's name is static.
    let probe_open = |file| unsafe {
        let mut format = ptr::null();
        match ff::av_probe_input_buffer(file, &mut format, c"".as_ptr(), ptr::null_mut(), 0, 0) {
            code if code < 0 => Err(code),
            _ => Ok(text((*format).name)),
        }
    };
    let unreadable = ff::AVERROR(libc::EIO);
    let url = match location {
        Location::Memory(bytes) => {
            return probe_open(MemoryFile::new(bytes).or(Err(unreadable))?.raw());
        }
        Location::Path(path) if path.is_file() => file_url(path).or(Err(unreadable))?,
        _ => return Err(unreadable),
    };

    let mut file = ptr::null_mut();
    // SAFETY: the name is terminated, and the file is closed after its one use.
    unsafe {
        if ff::avio_open(&mut file, url.as_ptr(), ff::AVIO_FLAG_READ) < 0 {
            return Err(unreadable);
        }
        let found = probe_open(file);
        ff::avio_closep(&mut file);
        found
    }
}
