//! Finding all of a video's frames: in the container's index, among the packets, or by decoding them.

use super::Input;
use crate::codec::Reading;
use crate::demux::{EntryPoint, Keyframe, LEADING_FRAMES, Reader, Timeline, Timing};
use crate::runtime::{CancelToken, Result};
use framestay_av::{self as av, Packet, Sample, Threads};
use framestay_core::fields::{Deinterlace, FieldRule};
use framestay_core::outliers::OutlierFilter;

/// The codecs, by FFmpeg's names, that give just one frame for each packet. VP8 has hidden frames in packets of
/// their own, and MPEG-4 empty ones.
const FRAME_FOR_PACKET: [&str; 15] = [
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
    "bmp",
    "tiff",
    "dpx",
    "exr",
    "rawvideo",
];

/// A container's index is checked against the video's packets among so many of the file's first.
const CHECKED_PACKETS: usize = 16;

/// A video's frames on the timeline, each with its time and its duration, and its keyframes.
#[derive(Default)]
pub struct Listing {
    pub frames: Vec<(i64, i64)>,
    pub keyframes: Vec<EntryPoint>,
    /// Whether each packet is one frame, and has that frame's time.
    pub follows_packets: bool,
}

/// What a listing needs of a packet that is shown.
struct StoredFrame {
    pts: i64,
    duration: Option<i64>,
    keyframe: Option<Keyframe>,
}

impl Listing {
    /// `None` unless the container's index tells what the packets would. `reader` is at the file's start.
    pub fn of_index(input: &Input, reader: &mut Reader) -> Option<Self> {
        let first = first_time_if_plain(input)?;
        let stream = &input.video.stream;
        let samples = reader.container().samples(stream, &input.location)?;
        let length = input.location.length();
        let is_whole = |sample: &Sample| sample.size > 0 && sample.position + sample.size <= length;
        let is_in_order = samples.is_sorted_by(|one, next| one.position < next.position);
        if !is_in_order || !samples.iter().all(is_whole) || reader.container().is_in_damage() {
            return None;
        }

        let shift = pts_shift(&samples, reader, stream.index)?;
        let mut stored = Vec::new();
        for sample in &samples {
            let pts = sample.unshifted_pts.checked_add(shift)?;
            let keyframe =
                sample.is_keyframe.then_some(Keyframe { packet: sample.position, time: pts });
            let duration = (sample.duration > 0).then_some(sample.duration);
            if !sample.is_hidden {
                stored.push(StoredFrame { pts, duration, keyframe });
            }
        }
        Self::of_stored(input, first, stored)
    }

    /// `None` unless the packets tell what the frames will be.
    pub fn of_packets(input: &Input, cancel: &CancelToken) -> Result<Option<Self>> {
        let Some(first) = first_time_if_plain(input) else { return Ok(None) };
        let stream = &input.video.stream;
        let mut reader = Reader::open(&input.location)?;
        reader.read_only(&[stream.index]);

        let mut stored = Vec::new();
        loop {
            cancel.check()?;
            let packet = match reader.read() {
                Ok(Some(packet)) if packet.stream() == stream.index => packet,
                Ok(Some(_)) => continue,
                Ok(None) => break,
                Err(_) => return Ok(None),
            };
            let is_valid = !packet.is_damaged() && !packet.data().is_empty();
            let (Some(pts), true) = (packet.pts(), is_valid) else { return Ok(None) };
            if !packet.is_hidden() {
                let keyframe = Keyframe::of(&packet, stream);
                stored.push(StoredFrame { pts, duration: packet.duration(), keyframe });
            }
        }

        if reader.breaks_of(stream).next().is_some() || reader.container().is_in_damage() {
            return Ok(None);
        }
        Ok(Self::of_stored(input, first, stored))
    }

    /// Lists the `stored` frames from the one whose time is `first`. `None` unless their times are regular.
    fn of_stored(input: &Input, first: i64, stored: Vec<StoredFrame>) -> Option<Self> {
        let stream = &input.video.stream;
        let usual = Timing::of(stream).usual_duration();
        let timeline = Timeline::new(input.trim, stream.time_base);
        let place = |pts| timeline.clone().place(Some(pts), 0);

        let mut listing = Self { follows_packets: true, ..Self::default() };
        for frame in stored.into_iter().filter(|frame| frame.pts >= first) {
            listing.frames.push((place(frame.pts), frame.duration.unwrap_or(usual)));
            let entry = frame.keyframe.map(|key| EntryPoint::indexed(key, timeline.clone()));
            listing.keyframes.extend(entry);
        }

        let in_stored_order = listing.frames.clone();
        listing.frames.sort_unstable();
        let is_near_its_place = |(place, frame)| {
            listing.frames.partition_point(|other| other < frame).abs_diff(place) <= LEADING_FRAMES
        };
        let is_regular = listing.frames.first().map(|frame| frame.0) == Some(place(first))
            && listing.frames.is_sorted_by(|one, next| one.0 < next.0)
            && in_stored_order.iter().enumerate().all(is_near_its_place);
        is_regular.then_some(listing)
    }

    /// Decodes the video, and places each frame as the pipeline's decoding stage will.
    pub fn of_frames(input: &Input, cancel: &CancelToken) -> Result<Self> {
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

/// The time of the video's first frame, if each of its packets is one frame.
fn first_time_if_plain(input: &Input) -> Option<i64> {
    let video = &input.video;
    let codec = video.stream.codec.as_str();
    // Each field of H.264 may have a packet of its own, and only a frame knows where its second field lies.
    let has_fields = (codec == "h264" && video.source.fields.is_some())
        || input.field_rule == FieldRule::Deinterlace(Deinterlace::Field);
    let is_plain = FRAME_FOR_PACKET.contains(&codec) && !has_fields && !video.is_corrected();
    if is_plain && video.starts_with_keyframe { video.first_time } else { None }
}

/// The ticks from each sample's time to its packet's, if the first packets of the `stream` agree on them.
fn pts_shift(samples: &[Sample], reader: &mut Reader, stream: usize) -> Option<i64> {
    let shift_of = |packet: &Packet, sample: &Sample| {
        let shift = packet.pts()?.checked_sub(sample.unshifted_pts)?;
        (packet.number() == Some(sample.position)).then_some(shift)
    };
    let mut shifts = Vec::new();
    for place in 0..CHECKED_PACKETS {
        let Some(packet) = reader.peek(place).ok()? else { break };
        if packet.stream() == stream {
            shifts.push(shift_of(packet, samples.get(shifts.len())?)?);
        }
    }
    shifts.dedup();
    match shifts[..] {
        [shift] => Some(shift),
        _ => None,
    }
}
