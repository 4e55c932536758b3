//! Sessions of NVDEC that go from one file to the next.

use super::VideoDecoder;
use crate::runtime::DECODED_FRAMES_HELD;
use framestay_av::{self as av, Packet, Stream, StreamKey};
use framestay_core::plan::Failure;
use framestay_gpu::Spares;

/// About how many bytes a session takes for each pixel. It has its frames twice, as references and as output.
const BYTES_PER_PIXEL: u64 = 3 * (DECODED_FRAMES_HELD as u64 + 8);

/// Each decoder, with CUDA's number for its card.
static SPARES: Spares<(i32, av::Decoder)> = Spares::new();

/// A decoder that becomes a spare when it is dropped.
pub struct KeptDecoder {
    /// Taken only on drop.
    decoder: Option<av::Decoder>,
    ordinal: i32,
    bytes: u64,
}

/// A spare decoder for a `stream` of this `key` on the card with CUDA's `ordinal`, or else the one that `open` gives.
pub fn take_or_open(
    ordinal: i32,
    stream: &Stream,
    key: &StreamKey,
    open: impl FnOnce() -> Result<av::Decoder, Failure>,
) -> Result<KeptDecoder, Failure> {
    let spare = SPARES.take(|(card, decoder)| *card == ordinal && decoder.is_free_for(key));
    tracing::debug!("NVDEC's session is {}", if spare.is_some() { "a spare" } else { "new" });
    let decoder = match spare {
        Some((_, mut decoder)) => {
            decoder.go_on_with(stream);
            decoder
        }
        None => open()?,
    };
    let bytes = stream.size().area() * BYTES_PER_PIXEL;
    Ok(KeptDecoder { decoder: Some(decoder), ordinal, bytes })
}

impl KeptDecoder {
    fn decoder(&mut self) -> &mut av::Decoder {
        self.decoder.as_mut().expect("the decoder stays until the drop")
    }
}

impl VideoDecoder for KeptDecoder {
    fn send(&mut self, packet: Option<&Packet>) -> av::Result<()> {
        self.decoder().send(packet)
    }

    fn receive(&mut self) -> av::Result<Option<av::Frame>> {
        self.decoder().receive()
    }

    fn reset(&mut self) {
        self.decoder().reset();
    }
}

impl Drop for KeptDecoder {
    fn drop(&mut self) {
        if let Some(decoder) = self.decoder.take().filter(av::Decoder::is_worth_keeping) {
            SPARES.keep((self.ordinal, decoder), self.bytes);
        }
    }
}
