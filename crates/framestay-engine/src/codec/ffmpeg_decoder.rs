//! FFmpeg's decoders, in software and through each hardware API.

use super::{VideoDecoder, kept_decoder};
use crate::context::{OpenContext, blame};
use crate::runtime::DECODED_FRAMES_HELD;
use framestay_av::{self as av, Packet, Stream, StreamKey, Threads};
use framestay_core::plan::{Failure, HardwareApi, SinkKind};
use framestay_interop::open_codec_device;

pub fn open(context: &OpenContext, stream: &Stream) -> Result<Box<dyn VideoDecoder>, Failure> {
    let setup = context.route.decoder.expect("the route has a decoder");
    let part = setup.part();
    let Some((gpu, api)) = setup.gpu.zip(setup.api) else {
        let decoder = av::Decoder::software(stream, threads(context));
        return Ok(Box::new(decoder.map_err(blame(part))?));
    };

    let card = &context.resources.cards[gpu];
    let open = || {
        let device = open_codec_device(card, api).map_err(blame(part))?;
        av::Decoder::hardware(stream, &device, DECODED_FRAMES_HELD).map_err(blame(part))
    };
    match (api, card.cuda_ordinal(), StreamKey::of(stream)) {
        (HardwareApi::Cuda, Some(ordinal), Some(key)) => {
            let open = || open()?.reusable(key.clone()).map_err(blame(part));
            Ok(Box::new(kept_decoder::take_or_open(ordinal, stream, &key, open)?))
        }
        _ => Ok(Box::new(open()?)),
    }
}

/// A lane that reads tensors on one core mostly makes a few frames, past which a second thread would decode in vain.
fn threads(context: &OpenContext) -> Threads {
    match (context.request.sink, context.route.cores) {
        (SinkKind::Tensors { .. }, Some(1)) => Threads::One,
        (_, cores) => Threads::Throughput(cores),
    }
}

impl VideoDecoder for av::Decoder {
    fn send(&mut self, packet: Option<&Packet>) -> av::Result<()> {
        Self::send(self, packet)
    }

    fn receive(&mut self) -> av::Result<Option<av::Frame>> {
        Self::receive(self)
    }

    fn reset(&mut self) {
        Self::reset(self);
    }
}
