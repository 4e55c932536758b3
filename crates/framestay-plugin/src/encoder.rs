//! An encoder in Rust, and the C functions that lead to it.

use crate::abi::{self, Frame, State};
use crate::instance::{Instance, Result, status_of};
use crate::pixels::Pixels;
use std::ffi::CStr;

/// What an encoder is opened with.
#[derive(Clone, Copy, Debug)]
pub struct EncoderConfig<'a> {
    /// `h264`, `hevc`, `vp9` or `av1`.
    pub codec: &'a str,
    /// The format, the rate and all the rest, as the C header describes them.
    pub settings: &'a abi::EncoderConfig,
}

/// What an encoder says of its stream on opening.
#[derive(Clone, Debug, Default)]
pub struct Stream {
    /// The codec's headers. They may be left out if each keyframe has them.
    pub extradata: Vec<u8>,
    /// The most places by which a frame is shown earlier than it is coded.
    pub reordering: u32,
}

/// One coded frame.
#[derive(Clone, Debug)]
pub struct Packet {
    /// The frame's bytes. H.264 and HEVC have start codes.
    pub data: Vec<u8>,
    /// The `id` of the frame.
    pub id: i64,
    /// Whether decoding can start here.
    pub is_keyframe: bool,
}

/// Makes packets of frames.
pub trait Encoder: Send + Sized + 'static {
    /// Opens an encoder. The same configuration must give the same headers.
    fn open(config: &EncoderConfig) -> Result<(Self, Stream)>;

    /// Takes a frame, once [`receive`](Self::receive) has run dry. `None` ends the stream.
    fn send(&mut self, frame: Option<(&Frame, Pixels)>) -> Result<()>;

    /// The next packet in decoding order, or `None` until more is sent. Each frame gets exactly one.
    fn receive(&mut self) -> Result<Option<Packet>>;
}

struct Exported<E> {
    encoder: E,
    memory: u32,
    /// The bytes that the host was last given.
    lent: Vec<u8>,
}

impl abi::Plugin {
    /// The same plug-in with this encoder.
    pub const fn with_encoder<E: Encoder>(self) -> Self {
        Self { encoder: Some(&Exported::<E>::FUNCTIONS), ..self }
    }
}

impl<E: Encoder> Exported<E> {
    const FUNCTIONS: abi::Encoder = abi::Encoder {
        open: Some(Self::open),
        send: Some(Self::send),
        receive: Some(Self::receive),
        close: Some(Instance::<Self>::close),
    };

    unsafe extern "C" fn open(
        config: *const abi::EncoderConfig,
        state: *mut State,
        stream: *mut abi::Stream,
    ) -> i32 {
        // SAFETY: the host passes what the header says.
        unsafe {
            let settings = &*config;
            status_of(settings.host.message, || {
                let codec = CStr::from_ptr(settings.codec).to_str()?;
                let (encoder, Stream { extradata: lent, reordering }) =
                    E::open(&EncoderConfig { codec, settings })?;
                *stream = abi::Stream {
                    extradata: lent.as_ptr(),
                    extradata_size: lent.len(),
                    reordering,
                };
                *state = Instance::into_state(
                    Self { encoder, memory: settings.host.memory, lent },
                    &settings.host,
                );
                Ok(abi::OK)
            })
        }
    }

    unsafe extern "C" fn send(
        state: State,
        frame: *const Frame,
        pixels: *const abi::Pixels,
    ) -> i32 {
        // SAFETY: the host passes what the header says.
        unsafe {
            Instance::call(state, |Self { encoder, memory, .. }| {
                let frame = frame.as_ref().zip(pixels.as_ref());
                let frame = frame.map(|(frame, raw)| {
                    (frame, Pixels { raw, format: frame.format, memory: *memory })
                });
                encoder.send(frame).map(|()| abi::OK)
            })
        }
    }

    unsafe extern "C" fn receive(state: State, packet: *mut abi::Packet) -> i32 {
        // SAFETY: the host passes what the header says.
        unsafe {
            Instance::call(state, |Self { encoder, lent, .. }| {
                let Some(Packet { data, id, is_keyframe }) = encoder.receive()? else {
                    return Ok(abi::AGAIN);
                };
                *lent = data;
                let flags = if is_keyframe { abi::KEYFRAME } else { 0 };
                *packet = abi::Packet { data: lent.as_ptr(), size: lent.len(), id, flags };
                Ok(abi::OK)
            })
        }
    }
}
