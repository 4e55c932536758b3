//! Giving each decoded frame the dynamic HDR metadata of its packet, whichever decoder made it.

use crate::codec::VideoDecoder;
use crate::demux::Reader;
use framestay_av::{self as av, DolbyVision, Packet, Stream};
use framestay_core::color::HdrMetadata;
use framestay_core::dynamic_hdr::{CodedFrame, DynamicHdr, MetadataReader, Reading};
use std::collections::VecDeque;
use std::sync::Arc;

/// The codecs that can have any, by FFmpeg's names.
const CODECS: [&str; 4] = ["h264", "hevc", "av1", "vp9"];

/// More packets than any decoder holds, with all its threads.
const MOST_INSIDE: usize = 128;

/// How many packets are searched for metadata that can stand in for the first one's, where that is damaged.
const SEARCHED: usize = 8;

fn read(reader: &mut MetadataReader, packet: &Packet, track: &Stream) -> Reading {
    let stream = packet.description().map_or(track, |stream| stream);
    reader.read(CodedFrame {
        codec: &stream.codec,
        extradata: stream.extradata(),
        data: packet.data(),
        hdr10_plus: &packet.hdr10_plus(),
        is_keyframe: packet.is_keyframe(),
        pts: packet.pts(),
    })
}

/// What the start of a video says of its HDR.
pub struct HdrFacts {
    /// The dynamic metadata of the video's first frames.
    pub first: DynamicHdr,
    pub dolby_vision: Option<DolbyVision>,
    pub needs_reshaping: bool,
    /// The static metadata as the file states it.
    pub stated: HdrMetadata,
}

impl HdrFacts {
    /// Looks at the `stream` of a `file`, and at its first `frame`. The packets stay in the reader.
    pub fn of(file: &mut Reader, stream: &Stream, frame: &av::Frame) -> Self {
        let first = at_start(file, stream);
        let of_rpu = first.rpu.as_ref().map(|rpu| DolbyVision::of_profile(rpu.profile()));
        let dolby_vision = stream.dolby_vision.or(of_rpu).or(frame.dolby_vision());
        let needs_reshaping = dolby_vision.is_some_and(|kind| !kind.has_ordinary_base);
        Self { first, dolby_vision, needs_reshaping, stated: frame.hdr().or(stream.hdr) }
    }

    /// The static metadata of the pictures, which in video that is reshaped only the RPU may give.
    pub fn of_pictures(&self) -> HdrMetadata {
        match &self.first.rpu {
            Some(rpu) if self.needs_reshaping => self.stated.or(rpu.static_metadata()),
            _ => self.stated,
        }
    }
}

/// The metadata of the first packet, or of the next ones where that is damaged or lacks a promised RPU.
fn at_start(file: &mut Reader, stream: &Stream) -> DynamicHdr {
    let mut reader = MetadataReader::default();
    let mut metadata = DynamicHdr::default();
    let mut searched = 0;
    for place in 0.. {
        let Ok(Some(packet)) = file.peek(place) else { break };
        if packet.stream() != stream.index {
            continue;
        }
        let own = read(&mut reader, packet, stream).metadata;
        metadata = DynamicHdr {
            rpu: metadata.rpu.or(own.rpu),
            hdr10_plus: metadata.hdr10_plus.or(own.hdr10_plus),
            ambient_light: metadata.ambient_light.or(own.ambient_light),
            has_damaged_rpu: metadata.has_damaged_rpu || own.has_damaged_rpu,
            ..DynamicHdr::default()
        };
        searched += 1;
        let awaits_rpu =
            metadata.rpu.is_none() && (metadata.has_damaged_rpu || stream.dolby_vision.is_some());
        if searched == SEARCHED || !(awaits_rpu || own.has_damaged_hdr10_plus) {
            break;
        }
    }
    metadata
}

/// Makes a `decoder` of `track` give frames with their metadata, and with their reshaping if the job `reshapes`. The
/// decoder is spared damaged metadata that would cost a picture.
pub fn attach_to(
    decoder: Box<dyn VideoDecoder>,
    track: &Arc<Stream>,
    reshapes: bool,
) -> Box<dyn VideoDecoder> {
    if !CODECS.contains(&track.codec.as_str()) {
        return decoder;
    }
    Box::new(WithMetadata {
        decoder,
        track: Arc::clone(track),
        reshapes,
        reader: MetadataReader::new(reshapes),
        inside: VecDeque::new(),
        waiting: VecDeque::new(),
        unsettled: 0,
    })
}

struct WithMetadata {
    decoder: Box<dyn VideoDecoder>,
    track: Arc<Stream>,
    reshapes: bool,
    reader: MetadataReader,
    /// The metadata of the last packets, the latest first.
    inside: VecDeque<Entry>,
    /// What the decoder is still to be sent. `None` is the end.
    waiting: VecDeque<Option<Packet>>,
    /// How many of the last packets have no reshaping, since their keyframe's is damaged. They wait for a later one's,
    /// so that what they get does not depend on how many packets the decoder holds.
    unsettled: usize,
}

struct Entry {
    number: Option<u64>,
    pts: Option<i64>,
    metadata: DynamicHdr,
}

impl WithMetadata {
    /// Notes a packet's metadata, and returns what the decoder gets of it.
    fn take(&mut self, packet: &Packet) -> av::Result<Packet> {
        let Reading { metadata, mended } = read(&mut self.reader, packet, &self.track);
        if metadata.reshaping.is_some() || self.unsettled == SEARCHED {
            for entry in self.inside.iter_mut().take(self.unsettled) {
                entry.metadata.reshaping = metadata.reshaping.clone();
            }
            self.unsettled = 0;
        }
        if self.reshapes && metadata.reshaping.is_none() {
            self.unsettled += 1;
        }

        self.inside.push_front(Entry { number: packet.number(), pts: packet.pts(), metadata });
        self.inside.truncate(MOST_INSIDE);
        mended.map_or_else(|| packet.repeat(), |bytes| packet.with_data(&bytes))
    }

    /// The metadata of a `frame`'s packet, found by its time where the decoder does not pass on packets' numbers.
    fn metadata_of(&self, frame: &av::Frame) -> Option<DynamicHdr> {
        let is_own = |entry: &&Entry| match frame.packet() {
            Some(number) => entry.number == Some(number),
            None => entry.pts == Some(frame.pts()),
        };
        self.inside.iter().find(is_own).map(|entry| entry.metadata.clone())
    }
}

impl VideoDecoder for WithMetadata {
    fn send(&mut self, packet: Option<&Packet>) -> av::Result<()> {
        let packet = packet.map(|packet| self.take(packet)).transpose()?;
        if packet.is_none() {
            self.unsettled = 0;
        }
        if self.waiting.is_empty() && self.unsettled == 0 {
            return self.decoder.send(packet.as_ref());
        }
        self.waiting.push_back(packet);
        Ok(())
    }

    fn receive(&mut self) -> av::Result<Option<av::Frame>> {
        loop {
            if let Some(mut frame) = self.decoder.receive()? {
                frame.dynamic_hdr = self.metadata_of(&frame).unwrap_or_default();
                return Ok(Some(frame));
            }
            if self.waiting.len() <= self.unsettled {
                return Ok(None);
            }
            self.decoder.send(self.waiting.pop_front().flatten().as_ref())?;
        }
    }

    fn reset(&mut self) {
        self.decoder.reset();
        self.reader.reset();
        self.inside.clear();
        self.waiting.clear();
        self.unsettled = 0;
    }
}
