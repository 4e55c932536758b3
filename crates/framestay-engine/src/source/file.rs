//! The source that demuxes and decodes a file.

use super::decode::{Decode, DecodeStart};
use super::decode_log::DecodeLog;
use super::decoder::OpenDecoder;
use super::demux::{Demux, PacketQueues};
use super::{BoundaryChecks, Input, Seeker, Skipping, Source, Supply, Wanted};
use crate::codec::Codecs;
use crate::context::{MemoryKind, OpenContext, OpenError, VideoInfo};
use crate::demux::{EntryPoint, Reader, Span};
use crate::runtime::{
    CancelToken, Error, FRAME_QUEUE, PACKET_QUEUE, Queue, Result, Shared, StageGroup, StageId,
    shared,
};
use framestay_core::plan::Failure;
use framestay_core::sync::MutexGuard;
use framestay_core::time::Timestamp;
use framestay_interop::Frame;
use std::sync::Arc;
use std::time::Duration;

pub struct FileSource {
    pub input: Input,
    video: VideoInfo,
    activity: &'static str,
    span: Span,
    /// The reader and the decoder are absent while the source is closed.
    reader: Option<Shared<Reader>>,
    decoder: Option<OpenDecoder>,
    /// The keyframe that the reader is at, if it is at one.
    entry: Option<EntryPoint>,
    /// Whether the reader and the decoder are still at `entry`, or without one at the start of the file.
    is_unmoved: bool,
    /// What the next run need not decode.
    pub skipping: Option<Skipping>,
    last_seek: Option<Seek>,
    log: Shared<DecodeLog>,
}

struct Seek {
    seeker: Arc<Seeker>,
    /// The time of the first picture that is wanted.
    time: Duration,
    /// Whether it starts from a keyframe of the index, rather than from a place that is found by decoding.
    uses_index: bool,
}

impl FileSource {
    /// A source of the whole trimmed range. The reader is at the place to start that from.
    pub fn new(input: Input, reader: Reader) -> Self {
        Self {
            video: input.video_info(),
            activity: "converting",
            span: Span::default(),
            reader: Some(shared(reader)),
            decoder: None,
            entry: None,
            is_unmoved: !input.trim.skips(),
            skipping: None,
            last_seek: None,
            log: Shared::default(),
            input,
        }
    }

    /// A source of one `span`, with a reader of its own.
    pub fn of_span(input: &Input, span: Span, cancel: &CancelToken) -> Result<Self> {
        let (reader, entry) = input.read_again(span, cancel)?;
        let source = Self::new(input.clone(), reader);
        Ok(Self { span, is_unmoved: source.is_unmoved && entry.is_none(), entry, ..source })
    }

    /// Has messages say that the job is doing this to the file, as in `playing`.
    pub fn for_activity(self, activity: &'static str) -> Self {
        Self { activity, ..self }
    }

    /// Makes only `span`, which begins no earlier than the reader's place.
    pub fn limit_to(&mut self, span: Span) {
        self.span = span;
    }

    /// The reader, for its streams and its tags. The source must be open, and not running.
    pub fn reader(&self) -> MutexGuard<'_, Reader> {
        self.reader.as_ref().expect("the source is open").lock()
    }

    /// The first frames that were decoded from each end of the span on.
    pub fn boundary_checks(&self) -> BoundaryChecks {
        self.log.lock().boundary_checks.clone()
    }

    /// Makes the next run give the pictures of `span`, wherever the last one was. That must have been stopped.
    pub fn seek(&mut self, seeker: &Arc<Seeker>, span: Span, cancel: &CancelToken) -> Result<()> {
        self.span = span;
        let time = span.start.map_or(Duration::ZERO, Timestamp::to_duration);
        self.go_to(Seek { seeker: Arc::clone(seeker), time, uses_index: true }, cancel)
    }

    fn go_to(&mut self, seek: Seek, cancel: &CancelToken) -> Result<()> {
        let seeker = Arc::clone(&seek.seeker);
        let early = seek.time.saturating_sub(self.input.window.preroll);
        let entry = if seek.uses_index { seeker.index.entry_by(early, cancel) } else { None };
        self.last_seek = Some(seek);
        self.log = Shared::default();

        let is_first = |entry: &EntryPoint| seeker.index.is_first(entry.keyframe());
        let starts_at_start = early.is_zero() || entry.as_ref().is_some_and(is_first);
        let is_there = match &self.entry {
            Some(present) => entry.as_ref().map(EntryPoint::keyframe) == Some(present.keyframe()),
            None => starts_at_start,
        };
        if self.is_unmoved && is_there {
            return Ok(());
        }
        self.is_unmoved = false;
        if let Some(decoder) = &self.decoder {
            decoder.primed.lock().reset();
        }
        let reader = self.reader.as_ref().ok_or_else(closed)?;
        seeker.go_to(&mut reader.lock(), entry.as_ref(), early, cancel)?;
        self.is_unmoved = entry.is_some();
        self.entry = entry;
        Ok(())
    }

    /// The time on the video's clock from which it must be decoded for the picture at `time`.
    fn preroll_start(&self, time: Timestamp) -> i64 {
        let time_base = self.input.video.stream.time_base;
        let preroll = Timestamp::from(self.input.window.preroll).ticks_of(time_base);
        time.ticks_of(time_base).saturating_sub(preroll)
    }
}

fn closed() -> Error {
    Error::failed("the input is closed")
}

impl Source for FileSource {
    fn activity(&self) -> &'static str {
        self.activity
    }

    fn video(&self) -> &VideoInfo {
        &self.video
    }

    fn span(&self) -> Span {
        self.span
    }

    fn open(&mut self, context: &OpenContext, codecs: &Codecs) -> Result<(), OpenError> {
        self.decoder.take_if(|decoder| !decoder.serves(context.route));
        if self.decoder.is_none() {
            let decoder =
                OpenDecoder::open(context, codecs, &self.input.video, &mut self.reader())?;
            self.decoder = Some(decoder);
        }
        Ok(())
    }

    fn connect(&mut self, context: &OpenContext, _: usize) -> Result<Supply, Failure> {
        let decoder = self.decoder.as_ref().expect("the source is open");
        let memory = match context.filter_gpu {
            Some(open) if context.route.decoding_kernels_gpu() == Some(open.index) => {
                MemoryKind::Gpu(open.gpu.clone())
            }
            _ => MemoryKind::Any,
        };
        Ok(Supply { format: decoder.format, memory, device: decoder.device.clone() })
    }

    fn start(&mut self, run: &mut StageGroup, wanted: Wanted) -> Result<Queue<Frame>> {
        let (Some(reader), Some(decoder)) = (self.reader.clone(), &self.decoder) else {
            return Err(closed());
        };
        let decoder = Arc::clone(&decoder.primed);
        self.is_unmoved = false;
        if self.span.keyframe.is_some() {
            self.input.spare_readers.offer(&reader, &self.input.video.stream);
        }

        let already_decoded = decoder.lock().packets_passed;
        let mut demux = Demux::new(&self.input, self.span, already_decoded);
        let taps = wanted.taps.clone();
        let packets = run.stage(StageId::Demux, PACKET_QUEUE, move |worker, to_decoder| {
            demux.run(worker, &mut reader.lock(), &mut PacketQueues::new(to_decoder.clone(), &taps))
        })?;

        let input = self.input.clone();
        let start = DecodeStart {
            span: self.span,
            entry: self.entry.clone(),
            is_seek: self.last_seek.is_some(),
            skipping: self.skipping.clone(),
            wanted,
            log: Arc::clone(&self.log),
        };
        run.stage(StageId::Decode, FRAME_QUEUE, move |worker, output| {
            Decode::new(&input, &start, worker, output).run(&mut decoder.lock(), &packets)
        })
    }

    fn close(&mut self) {
        self.decoder = None;
        self.reader = None;
    }

    fn go_back(&mut self, time: Option<Timestamp>, cancel: &CancelToken) -> Result<()> {
        self.is_unmoved = false;
        if let Some(seek) = self.last_seek.take() {
            // A file that is still being recorded can be played on, but a list of all its keyframes no longer holds.
            if seek.seeker.index.is_complete() {
                self.input.check_unchanged()?;
            }
            self.reader = Some(shared(Reader::open(&self.input.location)?));
            let time = time.map_or(seek.time, Timestamp::to_duration);
            return self.go_to(Seek { time, ..seek }, cancel);
        }

        let entry = time.and_then(|time| self.log.lock().entry_by(self.preroll_start(time)));
        let (mut reader, first_entry) = self.input.read_again(self.span, cancel)?;
        match entry {
            Some(entry) if self.input.video.reach(&entry, &mut reader, cancel)? => {
                self.entry = Some(entry)
            }
            Some(_) => (reader, self.entry) = self.input.read_again(self.span, cancel)?,
            None => self.entry = first_entry,
        }
        if time.is_none() {
            self.log = Shared::default();
        }
        self.reader = Some(shared(reader));
        Ok(())
    }

    fn forget_before(&mut self, time: Timestamp) {
        self.log.lock().forget_before(self.preroll_start(time));
    }

    /// A keyframe that gave nothing is false, is only a recovery point, or lies at the very end. A complete index has
    /// the one before it. Any other is done without.
    fn retry(&mut self, cancel: &CancelToken) -> Result<bool> {
        let has_missed = !self.log.lock().has_given_a_frame;
        let Some(entry) = self.entry.take_if(|_| has_missed) else { return Ok(false) };
        let Some(seek) = self.last_seek.take() else { return Ok(false) };
        seek.seeker.index.distrust(&entry);
        let uses_index = seek.seeker.index.is_complete();
        self.go_to(Seek { uses_index, ..seek }, cancel)?;
        Ok(true)
    }
}
