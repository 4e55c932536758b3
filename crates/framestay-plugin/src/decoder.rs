//! A decoder in Rust, and the C functions that lead to it.

use crate::abi::{self, Format, Frame, Host, State};
use crate::instance::{Instance, Result, status_of};
use crate::pixels::{Pixels, Target};
use std::ffi::CStr;

/// What a decoder is opened with.
#[derive(Clone, Copy, Debug)]
pub struct DecoderConfig<'a> {
    /// The kind of memory, the device and the threads that it has.
    pub host: Host,
    /// FFmpeg's name for the codec.
    pub codec: &'a str,
    /// The format of the first frame.
    pub format: Format,
    /// The codec's headers, as the container has them.
    pub extradata: &'a [u8],
}

/// Makes frames of packets.
pub trait Decoder: Send + Sized + 'static {
    /// Opens a decoder.
    fn open(config: &DecoderConfig) -> Result<Self>;

    /// Takes a packet's bytes with its `id`, once [`receive`](Self::receive) has run dry. `None` ends the stream.
    fn send(&mut self, packet: Option<(&[u8], i64)>) -> Result<()>;

    /// Describes the next frame in display order, or gives `None` until more is sent.
    fn receive(&mut self) -> Result<Option<Frame>>;

    /// Writes the pixels of the frame that was last received.
    fn copy(&mut self, target: Target) -> Result<()>;

    /// Forgets all that was sent, the end too.
    fn reset(&mut self);
}

struct Exported<D> {
    decoder: D,
    memory: u32,
    /// The format of the frame that was last received.
    format: Format,
}

impl abi::Plugin {
    /// This plug-in, with this decoder.
    pub const fn with_decoder<D: Decoder>(self) -> Self {
        Self { decoder: Some(&Exported::<D>::FUNCTIONS), ..self }
    }
}

impl<D: Decoder> Exported<D> {
    const FUNCTIONS: abi::Decoder = abi::Decoder {
        open: Some(Self::open),
        send: Some(Self::send),
        receive: Some(Self::receive),
        copy: Some(Self::copy),
        reset: Some(Self::reset),
        close: Some(Instance::<Self>::close),
    };

    unsafe extern "C" fn open(config: *const abi::DecoderConfig, state: *mut State) -> i32 {
        // SAFETY: the host passes what the header says.
        unsafe {
            let abi::DecoderConfig { host, codec, format, extradata, extradata_size } = *config;
            status_of(host.message, || {
                let codec = CStr::from_ptr(codec).to_str()?;
                let extradata = abi::bytes(extradata, extradata_size);
                let decoder = D::open(&DecoderConfig { host, codec, format, extradata })?;
                *state = Instance::into_state(Self { decoder, memory: host.memory, format }, &host);
                Ok(abi::OK)
            })
        }
    }

    unsafe extern "C" fn send(state: State, packet: *const abi::Packet) -> i32 {
        // SAFETY: the host passes what the header says.
        unsafe {
            let packet =
                packet.as_ref().map(|packet| (abi::bytes(packet.data, packet.size), packet.id));
            Instance::call(state, |Self { decoder, .. }| decoder.send(packet).map(|()| abi::OK))
        }
    }

    unsafe extern "C" fn receive(state: State, frame: *mut Frame) -> i32 {
        // SAFETY: the host passes what the header says.
        unsafe {
            Instance::call(state, |Self { decoder, format, .. }| {
                let Some(next) = decoder.receive()? else { return Ok(abi::AGAIN) };
                *format = next.format;
                *frame = next;
                Ok(abi::OK)
            })
        }
    }

    unsafe extern "C" fn copy(state: State, target: *const abi::Pixels) -> i32 {
        // SAFETY: the host passes what the header says.
        unsafe {
            Instance::call(state, |Self { decoder, memory, format }| {
                let pixels = Pixels { raw: &*target, format: *format, memory: *memory };
                decoder.copy(Target(pixels)).map(|()| abi::OK)
            })
        }
    }

    unsafe extern "C" fn reset(state: State) {
        let reset = |Self { decoder, .. }: &mut Self| {
            decoder.reset();
            Ok(abi::OK)
        };
        // SAFETY: the host passes what the header says.
        unsafe { Instance::call(state, reset) };
    }
}
