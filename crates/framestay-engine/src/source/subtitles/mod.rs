//! Finding a job's subtitles, and reading their cues into a script.

mod charset;
mod file;

pub use charset::{Charset, Recoded};

use crate::demux::{Reader, named_track};
use crate::runtime::{CancelToken, Error, ErrorKind, Result};
use crate::source::VideoInput;
use framestay_av::{Packet, Stream, StreamKind, SubtitleDecoder};
use framestay_core::time::Timestamp;
use framestay_core::tracks::SubtitleSource;
use framestay_subtitles::{Cue, Renderer, Script};
use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

/// The track of the video's own file that `source` means, unless it means another file.
pub fn track(source: &SubtitleSource, file: &Reader) -> Result<Option<Arc<Stream>>> {
    let stream = match source {
        SubtitleSource::File(_) => return Ok(None),
        SubtitleSource::Track(index) => named_track(file.streams(), StreamKind::Subtitle, *index)?,
        _ => usual(file).ok_or_else(|| {
            file.error("it has no subtitles; name a file that has (--subtitles FILE)")
        })?,
    };
    Ok(Some(Arc::clone(stream)))
}

fn usual(file: &Reader) -> Option<&Arc<Stream>> {
    let all = file.streams().iter().filter(|stream| stream.kind == StreamKind::Subtitle);
    all.min_by_key(|stream| !stream.is_default())
}

pub fn renderer(script: &Arc<Script>) -> Result<Renderer> {
    Renderer::new(script).map_err(|error| Error::new(ErrorKind::Unavailable, error))
}

/// The track of a file of subtitles, with all its cues.
pub fn read_file(path: &Path, charset: Charset) -> Result<(Arc<Stream>, Vec<Packet>)> {
    let (mut reader, stream) = open_file(path, charset)?;
    let mut cues = Vec::new();
    while let Some(packet) = reader.read().map_err(|error| reader.error(error))? {
        cues.extend((packet.stream() == stream.index).then_some(packet));
    }
    Ok((stream, cues))
}

fn open_file(path: &Path, charset: Charset) -> Result<(Reader, Arc<Stream>)> {
    let reader = file::open(path, charset)?;
    let stream =
        usual(&reader).cloned().ok_or_else(|| Error::input(path, "it has no subtitles"))?;
    Ok((reader, stream))
}

/// Fills a script from one track.
pub struct Loader {
    pub script: Arc<Script>,
    pub reader: Reader,
    stream: Arc<Stream>,
    decoder: SubtitleDecoder,
    /// The file's time at which the video's timeline begins.
    origin: Timestamp,
    /// The times and checksums of the packets that it has had.
    known: HashSet<(i64, u32)>,
    /// How many could not be read.
    pub damaged: usize,
    charset: Charset,
    /// Whether a cue has proved not to be in that character set.
    is_garbled: bool,
}

impl Loader {
    /// `file` is the video's, whose fonts serve other files' subtitles too.
    pub fn new(
        source: &SubtitleSource,
        charset: Charset,
        file: &Reader,
        video: &VideoInput,
    ) -> Result<Self> {
        let (reader, stream, origin) = match (source, track(source, file)?) {
            (SubtitleSource::File(path), _) => {
                let (reader, stream) = open_file(path, charset)?;
                (reader, stream, Timestamp::ZERO)
            }
            (_, Some(own)) if file.location().can_be_read_again() => {
                (file.again()?, own, video.origin(file))
            }
            _ => return Err(file.error("its subtitles need a file that can be read twice")),
        };
        let decoder = SubtitleDecoder::open(&stream).map_err(|error| reader.error(error))?;

        let other = Some(&reader).filter(|reader| reader.path() != file.path());
        let streams = [file].into_iter().chain(other).flat_map(Reader::streams);
        let fonts = streams.filter(|stream| stream.is_font());
        let script = Arc::new(Script {
            styles: charset.recode_styles(decoder.styles()),
            fonts: fonts.map(|font| font.attachment().to_vec()).collect(),
            stored: Some(video.source.format.size),
            video_color: Some(video.source.format.color),
            ..Script::default()
        });
        Ok(Self {
            script,
            reader,
            stream,
            decoder,
            origin,
            known: HashSet::new(),
            damaged: 0,
            charset,
            is_garbled: false,
        })
    }

    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Reads the track from its start to its end. If that fails for the character set, the script is still whole.
    pub fn read_all(&mut self, cancel: &CancelToken) -> Result<()> {
        self.reader.read_only(&[self.stream.index]);
        while let Ok(Some(packet)) = self.reader.read() {
            cancel.check()?;
            if packet.stream() == self.stream.index {
                self.take(packet);
            }
        }
        if self.is_garbled {
            let complaint = self.charset.complaint();
            let track = self.stream.index;
            return Err(self.reader.error(format_args!("subtitle track {track} {complaint}")));
        }
        Ok(())
    }

    /// Adds the cue that a packet of the track completes, unless the script has it.
    pub fn take(&mut self, packet: Packet) {
        let Ok(Recoded { mut packet, is_garbled }) = self.charset.recode(&self.stream, packet)
        else {
            self.damaged += 1;
            return;
        };
        self.is_garbled |= is_garbled;

        let (Some(time), time_base) = (packet.time(), self.stream.time_base) else { return };
        let identity = (time, crc32fast::hash(packet.data()));
        let decoded = self.decoder.decode(&mut packet);
        self.damaged += usize::from(decoded.is_err());
        let Some(subtitle) = decoded.ok().flatten().filter(|_| self.known.insert(identity)) else {
            return;
        };

        let after = |offset: Timestamp| {
            let ticks = time.saturating_add(offset.ticks_of(time_base));
            Timestamp::new(ticks.saturating_sub(self.origin.ticks_of(time_base)), time_base)
                .to_duration()
        };
        let stated = packet.duration().map(|ticks| Timestamp::new(ticks, time_base));
        let start = after(subtitle.delay.into());
        let end = subtitle.until.map(Timestamp::from).or(stated).map(after);
        self.script.cues.lock().push(Arc::new(Cue { start, end, subtitle }));
    }
}
