//! Writing each frame's dynamic HDR metadata into its packet, whichever encoder made that.

use super::output_streams::{KeptHdr, keeps_ambient_light};
use crate::filter::Position;
use crate::runtime::{Error, JobStats, Result, Warning};
use crate::source::Input;
use framestay_av::Packet;
use framestay_core::bitstream;
use framestay_core::codec::Codec;
use framestay_core::dynamic_hdr::{DynamicHdr, Rpu};
use framestay_core::plan::{Request, Target};
use framestay_core::time::Timestamp;
use std::collections::BTreeMap;
use std::time::Duration;

/// About how many bytes a message's length, header and escapes add to it.
const WRAPPING_BYTES: usize = 16;

/// The writer for one track.
#[derive(Clone)]
pub struct DynamicHdrWriter {
    codec: Codec,
    keeps_dolby_vision: bool,
    keeps_hdr10_plus: bool,
    keeps_ambient_light: bool,
    reshapes: bool,
    /// Whether the video began with Dolby Vision, so that the job has already warned of any loss.
    knows_dolby_vision: bool,
    /// Whether the video began with HDR10+, so that the job has already warned of any loss.
    knows_hdr10_plus: bool,
    /// The track's ambient viewing environment, for frames without their own.
    usual_light: Option<[u8; 8]>,
    /// The ambient viewing environment of the last packet.
    last_light: Option<[u8; 8]>,
    /// The time up to which the starts of scenes have been marked.
    marked_until: Option<Duration>,
    /// The messages of the frames inside the encoder, by their `pts`.
    inside: BTreeMap<i64, Messages>,
}

#[derive(Clone, Default)]
struct Messages {
    rpu: Option<Vec<u8>>,
    hdr10_plus: Option<Vec<u8>>,
    ambient_light: Option<[u8; 8]>,
}

/// About how many bytes the metadata adds to each frame of an output, going by the first frame of the `input`.
pub fn metadata_bytes(input: &Input, request: Request) -> usize {
    // The planner refuses a job that has no target, and says why.
    let Ok(target) = Target::new(&input.video.source, request) else { return 0 };
    let writer = DynamicHdrWriter::new(input, request, &target);
    let Messages { rpu, hdr10_plus, .. } = writer.messages(&input.video.first_metadata, false);
    [rpu, hdr10_plus].iter().flatten().map(|message| message.len() + WRAPPING_BYTES).sum()
}

impl DynamicHdrWriter {
    pub fn new(input: &Input, request: Request, target: &Target) -> Self {
        let Request { settings, sink } = request;
        let video = &input.video;
        let container = sink.container().unwrap_or_else(|| settings.usual_container());
        let kept = KeptHdr::new(video, settings, target, container);
        Self {
            codec: target.codec,
            keeps_dolby_vision: kept.dolby_vision.is_ok(),
            keeps_hdr10_plus: kept.hdr10_plus.is_ok(),
            keeps_ambient_light: keeps_ambient_light(input, target),
            reshapes: video.source.needs_reshaping,
            knows_dolby_vision: video.dolby_vision.is_some(),
            knows_hdr10_plus: video.has_hdr10_plus(),
            usual_light: video.presentation.ambient_light,
            last_light: None,
            marked_until: None,
            inside: BTreeMap::new(),
        }
    }

    /// The writer for an encoder that goes on from the place up to which the track is `written`.
    pub fn going_on_from(&self, written: Position) -> Self {
        Self { marked_until: written.output_picture.map(Timestamp::to_duration), ..self.clone() }
    }

    /// Takes the `metadata` of a frame that goes into the encoder, and warns of any that is left out unannounced.
    pub fn expect(&mut self, metadata: &DynamicHdr, time: Timestamp, stats: &JobStats) {
        let starts_scene = metadata.scene_start > self.marked_until;
        self.marked_until = self.marked_until.max(metadata.scene_start);
        let messages = self.messages(metadata, starts_scene);

        let from = time.to_duration().as_secs_f64();
        let is_announced = self.knows_dolby_vision && !self.keeps_dolby_vision;
        if metadata.rpu.is_some() && messages.rpu.is_none() && !is_announced {
            stats.warn(Warning::SideDataLeftOut { name: "Dolby Vision", from });
        }
        let is_announced = self.knows_hdr10_plus && !self.keeps_hdr10_plus;
        if metadata.hdr10_plus.is_some() && messages.hdr10_plus.is_none() && !is_announced {
            stats.warn(Warning::SideDataLeftOut { name: "HDR10+ metadata", from });
        }
        self.inside.insert(time.ticks, messages);
    }

    /// The part of a frame's `metadata` that the output keeps.
    fn messages(&self, metadata: &DynamicHdr, starts_scene: bool) -> Messages {
        let is_true = |rpu: &&Rpu| self.keeps_dolby_vision && (rpu.profile() != 5 || self.reshapes);
        let rpu = metadata.rpu.as_deref().filter(is_true);
        let is_reframed = metadata.new_bars.is_some();
        let hdr10_plus = if self.keeps_hdr10_plus { metadata.hdr10_plus.as_deref() } else { None };
        let hdr10_plus = hdr10_plus.filter(|own| !(own.has_windows() && is_reframed));
        let ambient_light = metadata.ambient_light.or(self.usual_light);
        Messages {
            rpu: rpu.and_then(|rpu| rpu.as_profile_8(metadata.new_bars, starts_scene)),
            hdr10_plus: hdr10_plus.map(|own| own.message().to_vec()),
            ambient_light: if self.keeps_ambient_light { ambient_light } else { None },
        }
    }

    /// The next `packet` in decoding order, with its frame's metadata.
    pub fn add_to(&mut self, mut packet: Packet) -> Result<Packet> {
        let codec = self.codec;
        let messages = packet.pts().and_then(|pts| self.inside.remove(&pts)).unwrap_or_default();
        let mut before_picture = Vec::new();
        let mut after_picture = Vec::new();

        let last_light = std::mem::replace(&mut self.last_light, messages.ambient_light);
        if let Some(light) = messages.ambient_light
            && (packet.is_keyframe() || last_light != Some(light))
        {
            before_picture.extend(bitstream::ambient_light(codec, light).unwrap_or_default());
        }
        match &messages.hdr10_plus {
            Some(message) if codec == Codec::Vp9 => {
                packet = packet.with_hdr10_plus(message).map_err(Error::failed)?;
            }
            Some(message) => before_picture.extend(bitstream::registered(codec, message)),
            None => {}
        }
        match &messages.rpu {
            Some(rpu) if codec == Codec::Hevc => after_picture = Rpu::unit(codec, rpu),
            Some(rpu) => before_picture.extend(Rpu::unit(codec, rpu)),
            None => {}
        }

        if before_picture.is_empty() && after_picture.is_empty() {
            return Ok(packet);
        }
        let Some(mut bytes) = bitstream::insert(codec, &before_picture, packet.data()) else {
            return Err(Error::failed("it made a frame in which no picture can be found"));
        };
        bytes.extend(after_picture);
        packet.with_data(&bytes).map_err(Error::failed)
    }
}
