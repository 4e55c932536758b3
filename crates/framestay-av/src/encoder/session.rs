//! One opening of an encoder of FFmpeg's, before anything that it says is checked.

use super::EncoderConfig;
use crate::codec_context::{CodecContext, find_encoder};
use crate::dictionary::c_string;
use crate::{Description, Error, Frame, Packet, Result, ff};
use framestay_core::size::Size;

/// Whatever makes packets of frames.
pub trait Coder: Send {
    /// Takes a frame, once [`receive`](Self::receive) has run dry. `None` ends the stream.
    fn send(&mut self, frame: Option<&Frame>) -> Result<()>;

    /// The next packet, or `None` until more is sent.
    fn receive(&mut self) -> Result<Option<Packet>>;
}

/// An encoder that has just been opened, and what it claims of its stream.
pub struct Session {
    /// The track, with the extradata that it has before any frame.
    pub description: Description,
    /// The most places by which it shows a frame earlier than it codes it.
    pub reordering: u32,
    /// The encoder itself.
    pub coder: Box<dyn Coder>,
}

impl Session {
    /// Opens an encoder. This is where missing hardware shows.
    pub fn open(config: &EncoderConfig) -> Result<Self> {
        let mut context = CodecContext::new(find_encoder(config.name)?)?;
        config.facts.describe(&mut context);
        context.thread_count = 0;
        // All our containers keep the codec's headers apart from its frames.
        context.flags |= ff::AV_CODEC_FLAG_GLOBAL_HEADER as i32;

        (context.pix_fmt, _) = config.sample_format()?;
        if let Some(surfaces) = config.surfaces {
            context.sw_pix_fmt = context.pix_fmt;
            (context.pix_fmt, context.hw_frames_ctx) = surfaces.share()?;
        } else if let Some(device) = config.device {
            context.hw_device_ctx = device.share()?;
        }
        context.open(config.options.iter().map(|(key, value)| (*key, value.as_str())))?;

        let coder = Ffmpeg { context, is_unfed: config.name == "libsvtav1" };
        Ok(Self {
            description: Description::of_encoder(&coder.context, &config.facts)?,
            reordering: coder.context.has_b_frames.max(0) as u32,
            coder: Box::new(coder),
        })
    }
}

/// Fails unless FFmpeg's `encoder` has an option of this `name` that takes this `value`.
pub fn check_option(encoder: &str, name: &str, value: &str) -> Result<()> {
    let mut context = CodecContext::new(find_encoder(encoder)?)?;
    let [key, text] = [c_string(name)?, c_string(value)?];
    // SAFETY: a context begins with its class, and both strings are terminated.
    let code = unsafe {
        let object = std::ptr::from_mut::<ff::AVCodecContext>(&mut context).cast();
        ff::av_opt_set(object, key.as_ptr(), text.as_ptr(), ff::AV_OPT_SEARCH_CHILDREN)
    };
    match code {
        0.. => Ok(()),
        ff::AVERROR_OPTION_NOT_FOUND => Err(Error::new(format!(
            "{encoder} has no option '{name}'; `ffmpeg -h encoder={encoder}` lists its options"
        ))),
        _ => Err(Error::new(format!("'{value}' is no value of {encoder}'s option '{name}'"))),
    }
}

struct Ffmpeg {
    context: CodecContext,
    /// Whether closing it now would never return, as with an SVT-AV1 1.4 that has had no frame.
    is_unfed: bool,
}

impl Coder for Ffmpeg {
    fn send(&mut self, frame: Option<&Frame>) -> Result<()> {
        self.is_unfed &= frame.is_none();
        if self.is_unfed { Ok(()) } else { self.context.send_frame(frame) }
    }

    fn receive(&mut self) -> Result<Option<Packet>> {
        if self.is_unfed { Ok(None) } else { self.context.receive_packet() }
    }
}

impl Drop for Ffmpeg {
    fn drop(&mut self) {
        if self.is_unfed {
            let size = Size::new(self.context.width as u32, self.context.height as u32);
            let frame = Frame::zeroed(size, self.context.pix_fmt);
            let fed = frame.and_then(|frame| self.context.encode(Some(&frame)));
            _ = fed.and_then(|_| self.context.encode(None));
        }
    }
}
