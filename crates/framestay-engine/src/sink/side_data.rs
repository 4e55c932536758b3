//! What travels with the video's frames beside their pictures: from the decoder, past the filters and the
//! encoder, into the coded frames.

use super::dynamic_hdr::DynamicHdrWriter;
use super::output_streams::{CAPTIONS_LEFT_OUT, kept_presentation};
use crate::runtime::{Error, JobStats, Result, Warning};
use crate::source::Input;
use framestay_av::{Frame, Packet};
use framestay_core::bitstream;
use framestay_core::codec::Codec;
use framestay_core::plan::{Request, Target};
use framestay_core::time::{Fraction, Timestamp};
use framestay_core::tracks::TrackChoice;
use std::collections::BTreeMap;

/// The clock on which frames of the input and of the output are compared.
const TIME_BASE: Fraction = Fraction::MICROSECOND;

/// The side data of one track.
#[derive(Clone)]
pub struct SideData {
    codec: Codec,
    /// The clock of the output's packets, at the input's speed.
    time_base: Fraction,
    /// The messages that each keyframe gets.
    keyframe_messages: Vec<u8>,
    /// The captions of decoded frames, by their times, until a coded frame takes them.
    captions: BTreeMap<i64, Vec<u8>>,
    /// The time up to which they have been taken.
    taken: Option<i64>,
    /// What the job has accounted for from its start.
    knows_captions: bool,
    knows_stereo: bool,
    /// The writer of what goes through the filters with each frame. Each encoder of the track starts with a copy.
    pub(super) dynamic_hdr: DynamicHdrWriter,
}

impl SideData {
    pub fn new(input: &Input, request: Request) -> Result<Self> {
        let target = Target::new(&input.video.source, request)?;
        let codec = target.codec;
        let video = input.video_info();
        let kept = kept_presentation(input, request.settings, &target);
        let frame_packing = kept.stereo.and_then(|stereo| bitstream::frame_packing(codec, stereo));
        Ok(Self {
            codec,
            time_base: video
                .cfr(request)
                .map_or(video.picture_timing().time_base, |cfr| cfr.rate().inverse()),
            keyframe_messages: frame_packing.unwrap_or_default(),
            captions: BTreeMap::new(),
            taken: None,
            knows_captions: input.side_streams.contains(&input.video.stream.index)
                || request.settings.subtitle_tracks != TrackChoice::All,
            dynamic_hdr: DynamicHdrWriter::new(input, request, &target),
            knows_stereo: input.video.presentation.stereo.is_some() || input.video.overrules_stereo,
        })
    }

    /// Takes what came with a frame that has `time` on the output's timeline, or warns that it is left out.
    pub fn note(&mut self, frame: &Frame, time: Timestamp, stats: &JobStats) {
        let time = time.ticks_of(TIME_BASE);
        let is_carried = bitstream::carries_captions(self.codec);
        // A run that takes over from another decodes some of the same frames.
        if let Some(captions) = frame.captions()
            && is_carried
            && Some(time) > self.taken
        {
            self.captions.insert(time, captions.to_vec());
        }
        if frame.captions().is_some() && !is_carried && !self.knows_captions {
            stats.warn(Warning::LeftOut(CAPTIONS_LEFT_OUT.into()));
        }

        let unkept = [
            (!self.knows_stereo && frame.presentation().stereo.is_some(), "stereo layout"),
            (frame.has_hdr_vivid(), "HDR Vivid metadata"),
            (frame.has_active_format(), "active format description"),
        ];
        for (_, name) in unkept.into_iter().filter(|&(is_there, _)| is_there) {
            let from = Timestamp::new(time, TIME_BASE).to_duration().as_secs_f64();
            stats.warn(Warning::SideDataLeftOut { name, from });
        }
    }

    /// Writes it into packets that hold every frame up to some time.
    pub fn add_to(&mut self, packets: &mut [Packet]) -> Result<()> {
        let mut in_order: Vec<_> = packets.iter_mut().collect();
        in_order.sort_by_key(|packet| packet.time());
        for packet in in_order {
            let mut messages = bitstream::captions(self.codec, &self.take_captions(packet));
            if packet.is_keyframe() {
                messages.extend(&self.keyframe_messages);
            }
            if !messages.is_empty()
                && let Some(bytes) = bitstream::insert(self.codec, &messages, packet.data())
            {
                *packet = packet.with_data(&bytes).map_err(Error::failed)?;
            }
        }
        Ok(())
    }

    /// A frame shows the picture that is on screen just before its middle, and so has the captions up to then.
    fn take_captions(&mut self, packet: &Packet) -> Vec<u8> {
        let in_ticks = |ticks: Option<i64>| {
            Timestamp::new(ticks.unwrap_or(0), self.time_base).ticks_of(TIME_BASE)
        };
        let duration = in_ticks(packet.duration());
        let until = in_ticks(packet.time()).saturating_add(duration / 20 * 9);
        // Those of earlier frames belong to another segment, or lie before the trimmed start.
        let from = self.taken.replace(until).unwrap_or(until.saturating_sub(duration.max(1)));

        let later = self.captions.split_off(&until.saturating_add(1));
        let due = std::mem::replace(&mut self.captions, later);
        due.into_iter()
            .filter(|&(time, _)| time > from)
            .flat_map(|(_, triplets)| triplets)
            .collect()
    }
}
