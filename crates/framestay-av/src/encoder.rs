//! Video encoders.

use crate::codec_context::{CodecContext, find_encoder};
use crate::{
    Error, Frame, HardwareDevice, Original, Packet, Reformatter, Result, SurfacePool, compat, ff,
    pixel_format, tags,
};
use framestay_core::codec::Codec;
use framestay_core::color::HdrMetadata;
use framestay_core::decode_times::DecodeTimes;
use framestay_core::fields::FieldOrder;
use framestay_core::hdr_bitstream::HdrHeaders;
use framestay_core::pixel::PictureFormat;
use framestay_core::time::Fraction;
use std::collections::BTreeMap;

/// What an encoder is opened with.
pub struct EncoderConfig<'a> {
    /// FFmpeg's name for it.
    pub name: &'a str,
    /// What it writes.
    pub codec: Codec,
    /// FFmpeg's options for it.
    pub options: &'a [(&'static str, String)],
    /// The frames that it will get, which have square pixels.
    pub format: PictureFormat,
    /// The order of their fields, if they are interlaced.
    pub fields: Option<FieldOrder>,
    /// In place of the format's pixels, colour and square pixels, for frames that come as they were decoded.
    pub original: Option<Original>,
    /// The metadata to carry.
    pub hdr: HdrMetadata,
    /// The clock of frames and packets.
    pub tick: Fraction,
    /// The usual number of frames a second, which guides rate control.
    pub frame_rate: Fraction,
    /// The GPU of an encoder that uploads frames itself.
    pub device: Option<&'a HardwareDevice>,
    /// The pool that its frames come from, if they are surfaces.
    pub surfaces: Option<&'a SurfacePool>,
}

/// A video encoder.
pub struct Encoder {
    pub(crate) context: CodecContext,
    pub(crate) codec: Codec,
    pub(crate) hdr: HdrMetadata,
    format: PictureFormat,
    original: Option<Original>,
    /// For original frames whose samples must move.
    repacker: Option<Reformatter>,
    tags: tags::Fields,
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
        let EncoderConfig { codec, format, hdr, original, .. } = *config;
        let encoder = find_encoder(config.name)?;
        let (tags, pixel_aspect, (pixel_format, repacks)) = match &original {
            Some(original) => (original.tags, original.pixel_aspect, original.format_for(encoder)?),
            None => (
                tags::write(format.color.into()),
                Some(Fraction::ONE),
                (pixel_format::to_ffmpeg(format.pixel)?, false),
            ),
        };

        let mut context = CodecContext::new(encoder)?;
        let raw = &mut *context;
        (raw.width, raw.height) = (format.size.width as i32, format.size.height as i32);
        (
            raw.color_primaries,
            raw.color_trc,
            raw.colorspace,
            raw.color_range,
            raw.chroma_sample_location,
        ) = tags;
        (raw.time_base, raw.framerate) =
            (tags::rational(config.tick), tags::rational(config.frame_rate));
        raw.sample_aspect_ratio = pixel_aspect.map_or(raw.sample_aspect_ratio, tags::rational);
        raw.field_order = match config.fields {
            Some(FieldOrder::TopFirst) => ff::AVFieldOrder::TT,
            Some(FieldOrder::BottomFirst) => ff::AVFieldOrder::BB,
            None => ff::AVFieldOrder::PROGRESSIVE,
        };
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
        let decode_times =
            (context.has_b_frames > 0).then(|| DecodeTimes::new(context.has_b_frames as u32));
        Ok(Self {
            context,
            codec,
            hdr,
            format,
            original,
            repacker: repacks.then(Reformatter::default),
            tags,
            headers: HdrHeaders::new(codec, hdr),
            durations: BTreeMap::new(),
            decode_times,
            is_unfed: config.name == "libsvtav1",
        })
    }

    /// Takes a frame that is shown from `time` for `duration` ticks, and returns the packets that are ready.
    pub fn encode(
        &mut self,
        frame: Frame,
        fields: Option<FieldOrder>,
        time: i64,
        duration: i64,
    ) -> Result<Vec<Packet>> {
        self.check_format(&frame)?;
        let mut frame = match &mut self.repacker {
            Some(repacker) => repacker.repack(&frame, self.context.pix_fmt)?,
            None => frame,
        };

        let raw = frame.raw_mut();
        (raw.format, raw.pts, raw.sample_aspect_ratio) =
            (self.context.pix_fmt.0, time, self.context.sample_aspect_ratio);
        (
            raw.color_primaries,
            raw.color_trc,
            raw.colorspace,
            raw.color_range,
            raw.chroma_location,
        ) = self.tags;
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

    /// The codec's headers. A track has one set of them for all its frames.
    pub fn headers(&self) -> &[u8] {
        // SAFETY: the context owns this many bytes.
        unsafe { compat::array(self.context.extradata, self.context.extradata_size as usize) }
    }

    /// Fails for a frame that it was not opened for.
    pub fn check_format(&self, frame: &Frame) -> Result<()> {
        let same_pixels = match self.original {
            Some(original) => frame.sample_format() == original.format,
            None => frame.pixel() == Some(self.format.pixel),
        };
        let in_its_memory = frame.is_surface() != self.context.hw_frames_ctx.is_null();
        match same_pixels && frame.size() == self.format.size && in_its_memory {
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
        self.context.encode(frame)?.into_iter().map(|packet| self.complete(packet)).collect()
    }

    fn complete(&mut self, mut packet: Packet) -> Result<Packet> {
        if let Some(duration) = self.durations.remove(&packet.raw().pts) {
            packet.raw_mut().duration = duration;
        }
        if let Some(latest) = self.decode_times.as_mut().and_then(DecodeTimes::pop) {
            packet.raw_mut().dts = packet.raw().dts.min(latest);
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
            let fed = Frame::zeroed(self.format.size, self.context.pix_fmt)
                .and_then(|frame| self.context.encode(Some(&frame)));
            _ = fed.and_then(|_| self.context.encode(None));
        }
    }
}
