//! Choosing a file's video, learning what it is from its first frame, and finding a place in it.

use super::decoder::first_frame;
use super::{Cut, Interpreter, Reader, Timing};
use crate::{CancelToken, Result};
use framestay_av::{self as av, DolbyVision, Original, Packet, Stream, StreamKind};
use framestay_core::fields::Cadence;
use framestay_core::plan::Source;
use framestay_core::time::{Fraction, Timestamp};
use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

/// Containers store sound up to about this far from the pictures that it goes with.
const SOUND_LEAD: Duration = Duration::from_millis(500);

/// A subtitle that began this long before a cut may still be on screen at it.
const LONGEST_CUE: Duration = Duration::from_secs(10);

/// The video track of a job.
#[derive(Clone)]
pub struct VideoInput {
    pub stream: Arc<Stream>,
    pub source: Source,
    /// FFmpeg's name for the decoded pixels.
    pub pixel_format: String,
    pub original: Original,
    pub dolby_vision: Option<DolbyVision>,
    pub has_hdr10_plus: bool,
    pub has_captions: bool,
    pub starts_with_keyframe: bool,
    /// What the bitstream says of the first frame's pixels, which the container may overrule.
    coded_aspect: Option<Fraction>,
    /// When the track begins, which may be before its first frame that can be decoded.
    pub start: Option<i64>,
    /// The time of the first frame, if frames have times.
    pub first_time: Option<i64>,
    /// Whether the file states that time, rather than only count its packets.
    pub has_stated_times: bool,
    /// Whether the file is a transport or program stream.
    pub is_in_stream: bool,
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
        let frame = first_frame(reader, &stream, cancel)?.map_err(|error| reader.error(error))?;
        let frame =
            frame.ok_or_else(|| reader.error("its video has no picture that can be decoded"))?;
        let (pixel_format, has_alpha, converted) =
            (frame.format_name(), frame.has_alpha(), frame.pixel().is_none());
        let original = Original::of(&stream, &frame).map_err(|error| reader.error(error))?;
        let (frame, format) = Interpreter::new(&stream, None)
            .interpret(frame)
            .map_err(|cause| reader.error(cause))?;

        let source = Source {
            models: None,
            is_in_cuda: false,
            is_drawn: false,
            codec: stream.codec.clone(),
            format,
            converted_from: converted.then(|| pixel_format.clone()),
            has_alpha,
            hdr: frame.hdr().or(stream.hdr),
            shown: stream.shown(format.size),
            fields: frame.fields().or(stream.unflagged_fields()),
            orientation: stream.orientation.or(frame.orientation()).unwrap_or_default(),
            pixel_aspect: stream.pixel_aspect.or(frame.pixel_aspect()).unwrap_or(Fraction::ONE),
            frames: stream.frames,
        };
        // Where times only count the packets, every frame is late by as many as the decoder holds back.
        let delayed = frame.time().filter(|_| !frame.has_stated_time());
        Ok(Self {
            starts_with_keyframe: reader.next_of(&stream).is_none_or(Packet::is_keyframe),
            start: delayed.or(stream.start.map(|start| start.ticks)),
            dolby_vision: stream.dolby_vision.or(frame.dolby_vision()),
            stream,
            source,
            pixel_format,
            original,
            has_hdr10_plus: frame.has_hdr10_plus(),
            has_captions: frame.has_captions(),
            coded_aspect: frame.pixel_aspect(),
            first_time: frame.time(),
            has_stated_times: frame.has_stated_time(),
            is_in_stream: reader.container().is_stream(),
        })
    }

    /// The shape of a frame's pixels. The container speaks only for frames that are coded like the first.
    pub fn pixel_aspect(&self, frame: &av::Frame) -> Fraction {
        match frame.pixel_aspect() {
            coded if coded == self.coded_aspect => self.source.pixel_aspect,
            coded => coded.or(self.stream.pixel_aspect).unwrap_or(Fraction::ONE),
        }
    }

    /// Where the file's timeline begins: with whichever of video and sound starts first. Sound
    /// before zero only primes its decoder, and does not count.
    pub fn origin(&self, reader: &Reader) -> Timestamp {
        let tick = self.stream.tick;
        let video = [self.start, self.first_time].into_iter().flatten().min().unwrap_or(0);
        let sounds = reader.streams().iter().filter(|stream| stream.kind == StreamKind::Audio);
        let sound =
            sounds.filter_map(|stream| Some(stream.start?.ticks_of(tick))).min().unwrap_or(video);
        Timestamp::new(video.min(sound.max(0)), tick)
    }

    /// The grid of pulldown's cycles on the timeline of a cut, if the video has the rate for it.
    pub fn cadence(&self, cut: Cut) -> Option<Cadence> {
        let first = self.first_time.unwrap_or(0).saturating_sub(cut.zero().ticks);
        Cadence::new(
            self.stream.frame_rate,
            self.stream.base_rate,
            Timestamp::new(first, self.stream.tick),
        )
    }

    /// From the file's origin to the video's end, as its packets show. Where times can be trusted it reads
    /// only the last of them; otherwise it adds up the durations of all.
    pub fn measure_length(&self, file: &Reader, cancel: &CancelToken) -> Result<Duration> {
        let (mut reader, tick) = (file.again()?, self.stream.tick);
        let (origin, usual) = (self.origin(file).ticks, Timing::of(&self.stream).usual_duration());
        let has_times = self.first_time.is_some() && !file.container().clock_may_jump();
        if let Some(claimed) = self.length(file).filter(|_| has_times) {
            reader
                .seek(&self.stream, origin.saturating_add(Timestamp::from(claimed).ticks_of(tick)));
        }

        let mut end = 0i64;
        while let Ok(Some(packet)) = reader.read() {
            cancel.check()?;
            if packet.stream() == self.stream.index {
                let start = packet
                    .time()
                    .filter(|_| has_times)
                    .map_or(end, |time| time.saturating_sub(origin));
                end = end.max(start.saturating_add(packet.duration().unwrap_or(usual)));
            }
        }
        let measured = (end > 0).then(|| Timestamp::new(end, tick).to_duration());
        Ok(measured.or(self.length(file)).unwrap_or_default())
    }

    /// The length that the file claims, from its origin to the video's end.
    pub fn length(&self, reader: &Reader) -> Option<Duration> {
        let delay = self.start.map_or(0, |start| start.saturating_sub(self.origin(reader).ticks));
        let own = self
            .stream
            .duration
            .map(|duration| Timestamp::new(duration.ticks.saturating_add(delay), duration.tick));
        own.or(reader.container().duration()).map(Timestamp::to_duration)
    }

    /// Moves `reader` to a place from which every frame of the cut, and of its `lead`, can be decoded.
    ///
    /// Seeking is approximate in many containers, so each try is checked by decoding, and the next
    /// goes back twice as far. The last resort is the start of the file.
    pub fn seek(
        &self,
        reader: &mut Reader,
        cut: Cut,
        lead: Duration,
        cancel: &CancelToken,
    ) -> Result<()> {
        let ticks = |duration: Duration| Timestamp::from(duration).ticks_of(self.stream.tick);
        let lead_for = |stream: &Arc<Stream>| match stream.kind {
            StreamKind::Audio => SOUND_LEAD,
            StreamKind::Subtitle => LONGEST_CUE,
            _ => Duration::ZERO,
        };
        let lead = reader.streams().iter().map(lead_for).fold(lead, Duration::max);
        let wanted = cut.zero().ticks.saturating_sub(ticks(lead));
        let Some(first) = self.first_time.filter(|&first| {
            reader.location().can_be_read_again() && cut.skips() && first < wanted
        }) else {
            return Ok(());
        };
        let has_landed = |reader: &mut Reader| {
            let frame = first_frame(reader, &self.stream, cancel)?.ok().flatten();
            Ok(frame.and_then(|frame| frame.time()).is_some_and(|time| time <= wanted))
        };

        // Where the clock may have started again, a timestamp does not say how far into the file it is.
        if reader.container().clock_may_jump() {
            reader.skip_to_time(&self.stream, wanted, cancel)?;
            if has_landed(reader)? {
                return Ok(());
            }
        } else {
            let mut margin = 0;
            while wanted.saturating_sub(margin) > first
                && reader.seek(&self.stream, wanted - margin)
            {
                if has_landed(reader)? {
                    return Ok(());
                }
                margin = margin.saturating_mul(2).max(ticks(Duration::from_secs(1))).max(1);
            }
        }
        reader.again().map(|fresh| *reader = fresh)
    }
}
