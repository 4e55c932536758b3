//! Every picture of a video with its time, and the places from which each can be decoded.
//!
//! Most files have one packet for each frame, so reading their packets is enough. Any other is decoded once.

use super::{Input, Seeker};
use crate::codec::Reading;
use crate::demux::{EntryPoint, Keyframe, KeyframeIndex, LEADING_FRAMES, Reader, Timeline, Timing};
use crate::runtime::{CancelToken, Error, Result};
use framestay_av::{self as av, Threads};
use framestay_core::fields::{Arrival, Deinterlace, FieldRule, Sequencer};
use framestay_core::outliers::OutlierFilter;
use framestay_core::time::{Fraction, Timestamp};
use std::sync::Arc;
use std::time::Duration;

/// The codecs, by FFmpeg's names, that give just one frame for each packet. VP8 has hidden frames in packets of
/// their own, and MPEG-4 empty ones.
const FRAME_FOR_PACKET: [&str; 11] = [
    "h264",
    "hevc",
    "av1",
    "vp9",
    "mpeg2video",
    "prores",
    "dnxhd",
    "ffv1",
    "mjpeg",
    "png",
    "rawvideo",
];

pub struct FrameIndex {
    time_base: Fraction,
    /// They rise, and there is at least one.
    times: Vec<i64>,
    end: i64,
    /// A seeker whose index has every keyframe.
    pub seeker: Arc<Seeker>,
    preroll: Duration,
}

/// A video's frames on the timeline, each with its time and its duration, and its keyframes.
#[derive(Default)]
struct Listing {
    frames: Vec<(i64, i64)>,
    keyframes: Vec<EntryPoint>,
}

impl FrameIndex {
    pub fn of(input: &Input, cancel: &CancelToken) -> Result<Self> {
        match Listing::of_packets(input, cancel)? {
            Some(listing) => Self::new(input, listing),
            None => Self::by_decoding(input, cancel),
        }
    }

    pub fn by_decoding(input: &Input, cancel: &CancelToken) -> Result<Self> {
        tracing::debug!("the video is decoded to count its frames");
        Self::new(input, Listing::of_frames(input, cancel)?)
    }

    fn new(input: &Input, Listing { frames, keyframes }: Listing) -> Result<Self> {
        let time_base = input.picture_timing().time_base;
        let format = input.video.source.format;
        let on_clock = |ticks| Timestamp::new(ticks, input.video.stream.time_base).on(time_base);
        let mut sequencer = Sequencer::new(input.field_rule, None);
        let mut times = Vec::new();
        let mut end = 0;
        for frame in frames.into_iter().map(Some).chain([None]) {
            let output_pictures =
                match frame.map(|(time, duration)| (on_clock(time), on_clock(duration))) {
                    Some((time, duration)) => {
                        sequencer.push((), Arrival { format, fields: None, time, duration })
                    }
                    None => sequencer.finish(),
                };
            for output_picture in output_pictures {
                times.push(output_picture.time.ticks);
                end = output_picture.time.ticks.saturating_add(output_picture.duration.ticks);
            }
        }
        if times.is_empty() {
            return Err(Error::input(&input.path, "its video has no picture that can be decoded"));
        }

        let video = &input.video;
        let index = KeyframeIndex::listed(keyframes, &video.stream, input.trim, video.first_pts());
        let seeker = Arc::new(Seeker::with_index(input, index));
        Ok(Self { time_base, times, end, seeker, preroll: input.window.preroll })
    }

    #[expect(clippy::len_without_is_empty, reason = "it never is")]
    pub fn len(&self) -> usize {
        self.times.len()
    }

    pub fn time(&self, picture: usize) -> Timestamp {
        Timestamp::new(self.times[picture], self.time_base)
    }

    /// When the last picture ends.
    pub fn end(&self) -> Duration {
        Timestamp::new(self.end, self.time_base).to_duration()
    }

    /// The picture that is on screen at `time`, or the first.
    pub fn at(&self, time: Duration) -> usize {
        let has_begun = |&ticks: &i64| Timestamp::new(ticks, self.time_base).to_duration() <= time;
        self.times.partition_point(has_begun).saturating_sub(1)
    }

    /// The number of the first picture that is decoded on the way to `picture`.
    pub fn decoded_from(&self, picture: usize) -> usize {
        let early = self.time(picture).to_duration().saturating_sub(self.preroll);
        let Some(keyframe) = self.seeker.index.listed_time_by(early) else { return 0 };
        let keyframe = keyframe.on(self.time_base);
        self.times.partition_point(|&time| time < keyframe.ticks)
    }
}

impl Listing {
    /// `None` unless the packets tell what the frames will be.
    fn of_packets(input: &Input, cancel: &CancelToken) -> Result<Option<Self>> {
        let video = &input.video;
        let stream = &input.video.stream;
        // Each field of H.264 may have a packet of its own, and only a frame knows where its second field lies.
        let has_fields = (stream.codec == "h264" && video.source.fields.is_some())
            || input.field_rule == FieldRule::Deinterlace(Deinterlace::Field);
        let is_plain = FRAME_FOR_PACKET.contains(&stream.codec.as_str())
            && !has_fields
            && !video.is_corrected();
        let Some(first) = video.first_time.filter(|_| is_plain && video.starts_with_keyframe)
        else {
            return Ok(None);
        };

        let mut reader = Reader::open(&input.location)?;
        let usual = Timing::of(stream).usual_duration();
        reader.read_only(&[stream.index]);
        let timeline = Timeline::new(input.trim, stream.time_base);
        let mut listing = Self::default();
        loop {
            cancel.check()?;
            let packet = match reader.read() {
                Ok(Some(packet)) if packet.stream() == stream.index => packet,
                Ok(Some(_)) => continue,
                Ok(None) => break,
                Err(_) => return Ok(None),
            };
            let is_valid = !packet.is_damaged() && !packet.data().is_empty();
            let Some(time) = packet.pts().filter(|_| is_valid) else { return Ok(None) };
            if time >= first && !packet.is_hidden() {
                let placed = timeline.clone().place(Some(time), 0);
                listing.frames.push((placed, packet.duration().unwrap_or(usual)));
                let keyframe = Keyframe::of(&packet, stream);
                listing
                    .keyframes
                    .extend(keyframe.map(|key| EntryPoint::indexed(key, timeline.clone())));
            }
        }

        let stored = listing.frames.clone();
        listing.frames.sort_unstable();
        let is_near_its_place = |(place, frame)| {
            listing.frames.partition_point(|other| other < frame).abs_diff(place) <= LEADING_FRAMES
        };
        let is_regular = reader.breaks_of(stream).next().is_none()
            && !reader.container().is_in_damage()
            && listing.frames.first().map(|frame| frame.0)
                == Some(timeline.clone().place(Some(first), 0))
            && listing.frames.is_sorted_by(|one, next| one.0 < next.0)
            && stored.iter().enumerate().all(is_near_its_place);
        Ok(is_regular.then_some(listing))
    }

    /// It places each frame as the pipeline's decoding stage will.
    fn of_frames(input: &Input, cancel: &CancelToken) -> Result<Self> {
        let stream = &input.video.stream;
        let mut listing = Self::default();
        let mut timeline = Timeline::new(input.trim, stream.time_base);
        let usual = Timing::of(stream).usual_duration();
        let mut place = |frame: av::Frame, is_outlier: bool| {
            if !is_outlier {
                listing
                    .keyframes
                    .extend(EntryPoint::at(&frame, &timeline).map(EntryPoint::unproven));
            }
            let stated = if is_outlier { None } else { frame.time() };
            let duration = frame.duration().unwrap_or(usual);
            listing.frames.push((timeline.place(stated, duration), duration));
        };

        let mut reader = Reader::open(&input.location)?;
        reader.read_only(&[stream.index]);
        let mut decode_loop = input.video.software_decoder(&reader, Threads::Throughput(None))?;
        let mut feed = Reading::new(reader, stream, cancel);
        let mut outliers = OutlierFilter::new(stream.time_base);
        while let Ok(frame) = decode_loop.next_frame(&mut feed)? {
            let time = frame.time();
            for (frame, is_outlier) in outliers.push(frame, time) {
                place(frame, is_outlier);
            }
        }
        if let Some(frame) = outliers.finish() {
            place(frame, false);
        }
        Ok(listing)
    }
}
