//! Video encoders.

use crate::codec_context::{CodecContext, find_encoder};
use crate::{
    Description, Error, Frame, HardwareDevice, Packet, Reformatter, Result, SurfacePool,
    VideoFacts, compat, ff,
};
use framestay_core::codec::Codec;
use framestay_core::color::Matrix;
use framestay_core::decode_times::DecodeTimes;
use framestay_core::fields::FieldOrder;
use framestay_core::hdr_bitstream::HdrHeaders;
use std::collections::BTreeMap;

/// The byte of a DNxHR frame that names its colour volume, and the bits for BT.2020 (SMPTE ST 2019-1).
const DNXHR_BT2020: (usize, u8) = (0x2c, 1 << 1);

/// What an encoder is opened with.
pub struct EncoderConfig<'a> {
    /// FFmpeg's name for it.
    pub name: &'a str,
    /// FFmpeg's options for it.
    pub options: &'a [(&'static str, String)],
    /// What it makes.
    pub facts: VideoFacts,
    /// The GPU of an encoder that uploads frames itself.
    pub device: Option<&'a HardwareDevice>,
    /// The pool that its frames come from, if they are surfaces.
    pub surfaces: Option<&'a SurfacePool>,
}

/// A video encoder.
pub struct Encoder {
    description: Description,
    facts: VideoFacts,
    /// For original frames whose samples must move.
    repacker: Option<Reformatter>,
    headers: Option<HdrHeaders>,
    /// The duration of each frame inside the encoder, by its time. Most encoders lose it.
    durations: BTreeMap<i64, i64>,
    /// For an encoder that says how far it reorders.
    decode_times: Option<DecodeTimes>,
    /// Whether closing it now would never return, as with an SVT-AV1 1.4 that has had no frame.
    is_unfed: bool,
}

impl Encoder {
    /// Opens an encoder. This is where missing hardware shows.
    pub fn open(config: &EncoderConfig) -> Result<Self> {
        let (facts, encoder) = (config.facts, find_encoder(config.name)?);
        let (pixel_format, repacks) = match &facts.original {
            Some(original) => original.format_for(encoder)?,
            None => (facts.pixel_format()?, false),
        };

        let mut description = Description::new(CodecContext::new(encoder)?, &facts);
        let context = &mut description.context;
        let raw = &mut **context;
        raw.thread_count = 0;
        // All our containers keep the codec's headers apart from its frames.
        raw.flags |= ff::AV_CODEC_FLAG_GLOBAL_HEADER as i32;

        raw.pix_fmt = pixel_format;
        if let Some(surfaces) = config.surfaces {
            raw.sw_pix_fmt = raw.pix_fmt;
            (raw.pix_fmt, raw.hw_frames_ctx) = surfaces.share()?;
        } else if let Some(device) = config.device {
            raw.hw_device_ctx = device.share()?;
        }

        context.open(config.options.iter().map(|(key, value)| (*key, value.as_str())))?;
        // FFmpeg 5.1 does not say how far x265 reorders. Every preset has a pyramid of B-frames.
        let delay = (context.has_b_frames as u32).max(if config.name == "libx265" { 2 } else { 0 });
        let decode_times = (delay > 0).then(|| DecodeTimes::new(delay));
        Ok(Self {
            description,
            facts,
            repacker: repacks.then(Reformatter::default),
            headers: HdrHeaders::new(facts.target.codec, facts.target.hdr),
            durations: BTreeMap::new(),
            decode_times,
            is_unfed: config.name == "libsvtav1",
        })
    }

    /// Takes a frame that is shown from `time` for `duration` ticks, and returns the packets that are ready.
    pub fn encode(
        &mut self,
        (frame, alpha): (Frame, Option<&Frame>),
        fields: Option<FieldOrder>,
        time: i64,
        duration: i64,
    ) -> Result<Vec<Packet>> {
        self.check_format(&frame)?;
        let mut frame = match (&mut self.repacker, alpha) {
            (Some(repacker), _) => repacker.repack(&frame, self.description.context.pix_fmt)?,
            (None, _) if !self.facts.target.alpha => frame,
            (None, Some(alpha)) => frame.with_alpha(alpha)?,
            (None, None) => return Err(Error::new("a frame came without its transparency")),
        };

        let raw = frame.raw_mut();
        (raw.format, raw.pts, raw.sample_aspect_ratio) = (
            self.description.context.pix_fmt.0,
            time,
            self.description.context.sample_aspect_ratio,
        );
        (
            raw.color_primaries,
            raw.color_trc,
            raw.colorspace,
            raw.color_range,
            raw.chroma_location,
        ) = self.facts.tags();
        compat::set_frame_duration(raw, duration);
        compat::set_coding_flags(raw, fields);
        // What came with a decoded frame describes the source, and encoders would write some of it.
        while raw.nb_side_data > 0 {
            // SAFETY: the list has an entry, which the call removes.
            unsafe { ff::av_frame_remove_side_data(raw, (**raw.side_data).type_) };
        }

        self.durations.insert(time, duration);
        if let Some(times) = &mut self.decode_times {
            times.push(time, duration);
        }
        self.run(Some(&frame))
    }

    /// The track that it makes.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// Fails for a frame that it was not opened for.
    pub fn check_format(&self, frame: &Frame) -> Result<()> {
        let same_pixels = match self.facts.original {
            Some(original) => frame.sample_format() == original.format,
            None => frame.pixel() == Some(self.facts.target.format.pixel),
        };
        let in_its_memory = frame.is_surface() != self.description.context.hw_frames_ctx.is_null();
        match same_pixels && frame.size() == self.facts.target.format.size && in_its_memory {
            true => Ok(()),
            false => Err(Error::new(format!(
                "the video changes to {} {}, and one track cannot keep both that and its first format",
                frame.size(),
                frame.format_name()
            ))),
        }
    }

    /// Ends the stream, and returns the remaining packets.
    pub fn finish(&mut self) -> Result<Vec<Packet>> {
        self.run(None)
    }

    fn run(&mut self, frame: Option<&Frame>) -> Result<Vec<Packet>> {
        self.is_unfed &= frame.is_none();
        if self.is_unfed {
            return Ok(Vec::new());
        }
        self.description
            .context
            .encode(frame)?
            .into_iter()
            .map(|packet| self.complete(packet))
            .collect()
    }

    fn complete(&mut self, mut packet: Packet) -> Result<Packet> {
        if let Some(duration) = self.durations.remove(&packet.raw().pts) {
            packet.raw_mut().duration = duration;
        }
        if let Some(times) = &mut self.decode_times {
            packet.raw_mut().dts = times.settle(packet.raw().dts);
        }

        // FFmpeg's encoder says BT.709 of every frame, and decoders believe that over the container.
        let target = &self.facts.target;
        if (target.codec, target.format.color.matrix) == (Codec::Dnxhr, Matrix::Bt2020) {
            let ((at, bits), mut data) = (DNXHR_BT2020, packet.data().to_vec());
            data.get_mut(at).into_iter().for_each(|byte| *byte |= bits);
            return packet.with_data(&data);
        }

        let headers = self.headers.as_ref().filter(|_| packet.is_keyframe());
        match headers.and_then(|headers| headers.insert(packet.data())) {
            Some(data) => packet.with_data(&data),
            None => Ok(packet),
        }
    }
}

impl Drop for Encoder {
    fn drop(&mut self) {
        if self.is_unfed {
            let fed =
                Frame::zeroed(self.facts.target.format.size, self.description.context.pix_fmt)
                    .and_then(|frame| self.description.context.encode(Some(&frame)));
            _ = fed.and_then(|_| self.description.context.encode(None));
        }
    }
}
