//! Video decoders, in software or on any of FFmpeg's hardware APIs.

#[cfg(not(ffmpeg_6_1))]
mod concealment;
mod eyes;
mod reuse;
mod webp;

pub use eyes::DECODES_SECOND_EYE;
pub use reuse::StreamKey;

use crate::codec_context::CodecContext;
use crate::last_frames::LastFrames;
use crate::restart::Restart;
use crate::stream::find_decoder;
use crate::{
    Error, Frame, HardwareDevice, Packet, Result, Stream, compat, ff, hardware, pixel_format,
};
use eyes::{ALL_VIEWS, Eyes};
use framestay_core::plan::HardwareApi;
use framestay_core::size::Size;
use reuse::Reuse;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A second thread hands NVDEC the next picture while the first waits for its own, which keeps the
/// engine busy. A third gains nothing.
const NVDEC_THREADS: i32 = 2;

/// FFmpeg's number for H.264's Baseline profile, where the stream does not claim to be constrained.
const H264_BASELINE: i32 = 66;

/// How a software decoder uses the CPU.
#[derive(Clone, Copy, Debug)]
pub enum Threads {
    /// Several frames at once, for the highest rate: on so many cores, or on all.
    Throughput(Option<usize>),
    /// One frame at a time, for the earliest first frame.
    Latency,
    /// One thread, for a decoder that is one of many and has only a few frames to make.
    One,
}

/// What `choose_surfaces` shares with its decoder.
struct SurfaceChoice {
    format: ff::AVPixelFormat,
    refused: AtomicBool,
}

/// A video decoder.
pub struct Decoder {
    last_frames: LastFrames,
    restart: Restart,
    reuse: Option<Reuse>,
    eyes: Option<Eyes>,
    // The context points to `choice`, and so must go first.
    context: CodecContext,
    choice: Option<Arc<SurfaceChoice>>,
    #[cfg(not(ffmpeg_6_1))]
    concealment: Option<concealment::Concealment>,
}

/// The decoder that gives frames of `api`, and the pixel format that stands for them.
///
/// It need not be the default one: libdav1d cannot drive hardware, and Quick Sync has its own.
pub(crate) fn find_hardware_decoder(
    id: ff::AVCodecID,
    api: HardwareApi,
) -> Option<(&'static ff::AVCodec, ff::AVPixelFormat)> {
    let kind = hardware::device_type(api)?;
    let mut cursor = std::ptr::null_mut();
    // SAFETY: the cursor is FFmpeg's own, and codecs are static.
    let codecs = std::iter::from_fn(|| unsafe { ff::av_codec_iterate(&mut cursor).as_ref() });
    // SAFETY: the codec is live.
    let mut decoders =
        codecs.filter(|&codec| codec.id == id && unsafe { ff::av_codec_is_decoder(codec) } != 0);

    let takes_device = |config: &&ff::AVCodecHWConfig| {
        config.methods & ff::AV_CODEC_HW_CONFIG_METHOD_HW_DEVICE_CTX.0 as i32 != 0
    };
    decoders
        .find_map(|codec| Some((codec, hardware::configs(codec, kind).find(takes_device)?.pix_fmt)))
}

/// The usual decoder, unless only another reads the stream's transparency.
fn find_software_decoder(stream: &Stream) -> Result<&'static ff::AVCodec> {
    let has_alpha = stream.tags.get("alpha_mode").is_some_and(|mode| mode == "1");
    let name = match stream.parameters().codec_id {
        ff::AVCodecID::VP8 if has_alpha => c"libvpx",
        ff::AVCodecID::VP9 if has_alpha => c"libvpx-vp9",
        _ => return find_decoder(stream),
    };
    // SAFETY: the name is terminated, and codecs are static.
    let codec = unsafe { ff::avcodec_find_decoder_by_name(name.as_ptr()).as_ref() };
    codec.ok_or_else(|| {
        Error::new("its video has transparency, which only an FFmpeg with libvpx reads")
    })
}

/// Tells of a frame from libvpx what FFmpeg's own decoders would.
fn describe_libvpx_frame(frame: &mut Frame, codec: ff::AVCodecID) {
    let is_keyframe = frame.packet().is_some() && !frame.has_dependent_packet();
    let raw = frame.raw_mut();
    raw.pict_type = if is_keyframe { ff::AVPictureType::I } else { ff::AVPictureType::P };
    #[cfg(ffmpeg_6_1)]
    {
        raw.flags |= i32::from(is_keyframe) * ff::AV_FRAME_FLAG_KEY;
    }
    // VP8 has no other matrix (RFC 6386, 9.2).
    if codec == ff::AVCodecID::VP8 {
        raw.colorspace = ff::AVColorSpace::BT470BG;
    }
}

/// Refuses a picture that is past the limits, before anything is allocated for it.
pub(crate) fn check_size(width: i32, height: i32) -> Result<()> {
    let size = Size::new(width.max(0) as u32, height.max(0) as u32).within_limits();
    size.map(drop).map_err(|large| Error::new(format!("its picture is {large}")))
}

/// Insists on hardware. Left alone, FFmpeg would quietly decode in software what the hardware refuses.
unsafe extern "C" fn choose_surfaces(
    context: *mut ff::AVCodecContext,
    offered: *const ff::AVPixelFormat,
) -> ff::AVPixelFormat {
    // SAFETY: `opaque` is the decoder's choice, and the list ends with NONE.
    unsafe {
        let choice = &*(*context).opaque.cast::<SurfaceChoice>();
        let mut formats = (0..)
            .map(|index| *offered.add(index))
            .take_while(|&format| format != ff::AVPixelFormat::NONE);
        let found = formats.find(|&format| format == choice.format);
        choice.refused.store(found.is_none(), Relaxed);
        found.unwrap_or(ff::AVPixelFormat::NONE)
    }
}

impl Decoder {
    /// A decoder on the CPU.
    pub fn software(stream: &Stream, threads: Threads) -> Result<Self> {
        let mut context = CodecContext::for_stream(find_software_decoder(stream)?, stream)?;
        context.thread_count = 0;
        match (threads, context.codec_id) {
            (Threads::One, _) => context.thread_count = 1,
            // With frame threads, MPEG-4's reordered frames lose the flag that tells of damage.
            (Threads::Latency, _) | (_, ff::AVCodecID::MPEG4) => {
                context.thread_type = ff::FF_THREAD_SLICE;
            }
            // H.264 conceals damage from what earlier frames left in each thread's tables. It always gets the
            // whole machine's number of threads, so that the number of lanes has no say in the picture.
            (_, ff::AVCodecID::H264) | (Threads::Throughput(None), _) => {}
            // One more than the cores, as FFmpeg would choose.
            (Threads::Throughput(Some(cores)), _) => {
                context.thread_count = cores.min(15) as i32 + 1
            }
        }
        Self::open(context, None, stream.joined_layers.map(Eyes::new))
    }

    /// A decoder for packets that have been cut short after their headers. It neither patches nor logs what they lack.
    pub fn for_headers(stream: &Stream) -> Result<Self> {
        let mut context = CodecContext::for_stream(find_decoder(stream)?, stream)?;
        context.thread_count = 1;
        context.error_concealment = 0;
        context.log_level_offset = ff::AV_LOG_TRACE;
        Self::open(context, None, None)
    }

    /// A decoder whose frames stay on `device`. Its user may hold up to `held` of them at once.
    ///
    /// Hardware learns of the stream only from its packets, so a refusal comes with the first of them.
    pub fn hardware(stream: &Stream, device: &HardwareDevice, held: usize) -> Result<Self> {
        let (codec, format) = find_hardware_decoder(stream.parameters().codec_id, device.api())
            .ok_or_else(|| {
                Error::new(format!(
                    "this FFmpeg cannot decode {} through {}",
                    stream.codec,
                    device.api()
                ))
            })?;
        let choice = Arc::new(SurfaceChoice { format, refused: AtomicBool::new(false) });

        let mut context = CodecContext::for_stream(codec, stream)?;
        context.hw_device_ctx = device.share()?;
        context.opaque = Arc::as_ptr(&choice).cast_mut().cast();
        context.get_format = Some(choose_surfaces);
        context.thread_count = if device.api() == HardwareApi::Cuda { NVDEC_THREADS } else { 1 };
        // NVDEC has 32 surfaces at most. FFmpeg adds one for each of several threads, and keeps three
        // spare that cover them.
        let added = if context.thread_count > 1 { context.thread_count } else { 0 };
        context.extra_hw_frames = (held as i32 - added).max(0);

        // Otherwise FFmpeg copies each of NVDEC's frames, in case its user holds more than it said.
        #[cfg(ffmpeg_6_0)]
        {
            context.hwaccel_flags |= ff::AV_HWACCEL_FLAG_UNSAFE_OUTPUT;
        }
        // VAAPI has only Constrained Baseline. FFmpeg decodes none of the tools that plain Baseline adds to that.
        if (context.codec_id, context.profile) == (ff::AVCodecID::H264, H264_BASELINE) {
            context.hwaccel_flags |= ff::AV_HWACCEL_FLAG_ALLOW_PROFILE_MISMATCH;
        }
        Self::open(context, Some(choice), None)
    }

    fn open(
        mut context: CodecContext,
        choice: Option<Arc<SurfaceChoice>>,
        eyes: Option<Eyes>,
    ) -> Result<Self> {
        check_size(context.width, context.height)?;
        // Without this, a crop on the left is rounded down to keep the rows aligned.
        context.flags |= ff::AV_CODEC_FLAG_UNALIGNED as i32;
        compat::number_frames(&mut context);
        #[cfg(not(ffmpeg_6_1))]
        let concealment = (choice.is_none() && context.codec_id == ff::AVCodecID::H264)
            .then(|| concealment::Concealment::watch(&mut context));
        context.open(eyes.as_ref().map(|_| ALL_VIEWS))?;
        Ok(Self {
            #[cfg(not(ffmpeg_6_1))]
            concealment,
            context,
            choice,
            last_frames: LastFrames::default(),
            restart: Restart::default(),
            reuse: None,
            eyes,
        })
    }

    /// Feeds it a packet, once [`receive`](Self::receive) has run dry. `None` ends the stream.
    pub fn send(&mut self, packet: Option<&Packet>) -> Result<()> {
        if let Some(eyes) = &mut self.eyes {
            eyes.has_ended = packet.is_none();
        }
        let result = self.send_to_ffmpeg(packet);
        self.noting_failure(result)
    }

    fn send_to_ffmpeg(&mut self, packet: Option<&Packet>) -> Result<()> {
        if packet.is_none() && self.end_without_flush()? {
            return Ok(());
        }
        let prepared = match (&mut self.reuse, packet) {
            (Some(reuse), Some(packet)) => reuse.prepare(packet, self.context.extradata())?,
            _ => None,
        };
        let packet = prepared.as_ref().or(packet);
        let marked = self.restart.prepare(&mut self.context, packet)?;
        let packet = marked.as_ref().or(packet);
        if let Some(packet) = packet {
            if self.context.codec_id == ff::AVCodecID::WEBP {
                webp::check_still(packet.data())?;
            }
            compat::announce_packet(&mut self.context, packet.raw());
            #[cfg(not(ffmpeg_6_1))]
            if let Some(concealment) = &self.concealment {
                concealment.forget(packet);
            }
        }
        self.last_frames.prepare(&mut self.context, packet);
        let result = self.context.send_packet(packet);
        self.unless_refused(result)
    }

    /// The next frame in display order, or `None` until more is sent.
    pub fn receive(&mut self) -> Result<Option<Frame>> {
        let mut eyes = self.eyes.take();
        let result = match &mut eyes {
            Some(eyes) => eyes.next(|| self.receive_from_ffmpeg()),
            None => self.receive_from_ffmpeg(),
        };
        self.eyes = eyes;
        self.noting_failure(result)
    }

    fn receive_from_ffmpeg(&mut self) -> Result<Option<Frame>> {
        let mut frame = loop {
            let result = if self.restart.is_due { Ok(None) } else { self.context.receive_frame() };
            let mut frame = match self.unless_refused(result)? {
                Some(frame) => frame,
                None if self.go_on_ending()? => continue,
                None => return Ok(None),
            };
            if self.restart.admits(&mut frame) && self.last_frames.admits(&frame) {
                break frame;
            }
        };
        #[cfg(not(ffmpeg_6_1))]
        if let Some(concealment) = &self.concealment {
            concealment.flag(&mut frame);
        }
        frame.note_alpha_mode(self.context.codec_id)?;
        if self.may_pad_pixels() {
            frame.disregard_padding()?;
        }
        if self.context.name().starts_with("libvpx") {
            describe_libvpx_frame(&mut frame, self.context.codec_id);
        }
        if frame.is_surface() {
            // The HEVC decoder of FFmpeg 5.1 keeps quiet when NVDEC cannot begin a picture.
            if frame.raw().format == ff::AVPixelFormat::CUDA.0 && frame.raw().data[0].is_null() {
                return Err(Error::new("the hardware left a picture undecoded"));
            }
            frame.depth = pixel_format::describe(self.context.sw_pix_fmt)
                .map(|format| format.comp[0].depth as u8);
        }
        if let Some(reuse) = &mut self.reuse {
            reuse.lend(&mut frame)?;
        }
        Ok(Some(frame))
    }

    /// Forgets all that it has been sent, the end too.
    pub fn reset(&mut self) {
        self.restart.begin(&mut self.context);
        self.last_frames = LastFrames::default();
        if let Some(eyes) = &mut self.eyes {
            eyes.reset();
        }
        if let Some(reuse) = &mut self.reuse {
            reuse.reset();
        }
    }

    /// Keeps a decoder that has failed from being used for another stream.
    fn noting_failure<T>(&mut self, result: Result<T>) -> Result<T> {
        if let Some(reuse) = &mut self.reuse {
            reuse.is_spoilt |= result.is_err();
        }
        result
    }

    /// Whether it is one of Video for Windows' 32-bit formats, whose fourth byte some programs use and most leave zero.
    fn may_pad_pixels(&self) -> bool {
        match self.context.codec_id {
            ff::AVCodecID::RAWVIDEO => self.context.codec_tag.to_le_bytes() != *b"BGRA",
            codec => codec == ff::AVCodecID::HUFFYUV,
        }
    }

    /// Keeps a refusal from passing for damaged data, which callers skip.
    fn unless_refused<T>(&self, result: Result<T>) -> Result<T> {
        match result {
            _ if self.choice.is_none() => result.map_err(Error::blame_data),
            _ if self.choice.as_ref().is_none_or(|choice| !choice.refused.load(Relaxed)) => result,
            Ok(_) => Err(Error::new("the hardware refused the stream")),
            Err(error) => Err(Error::new(format!("the hardware refused the stream: {error}"))),
        }
    }
}

impl Frame {
    /// Says whether a decoder had to make up part of it.
    pub fn set_damaged(&mut self, is_damaged: bool) {
        self.raw_mut().decode_error_flags =
            i32::from(is_damaged) * ff::FF_DECODE_ERROR_INVALID_BITSTREAM;
    }
}
