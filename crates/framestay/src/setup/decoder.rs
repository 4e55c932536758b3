//! Opening the route's decoder.

use super::{Input, blame};
use crate::input::{Interpreter, Primed};
use crate::pipeline::DECODED_FRAMES_HELD;
use crate::{CancelToken, Result};
use framestay_av::{Decoder, Threads};
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::{DecoderRow, Failure, Part, Route};
use framestay_interop::Card;

pub struct OpenDecoder {
    part: Part,
    pub primed: Primed,
    /// The format of its first frame, in its own packing.
    pub format: PictureFormat,
}

fn part(route: &Route) -> Part {
    Part::Decoder(route.decoder, route.decoder_gpu)
}

impl OpenDecoder {
    /// Hardware must show a frame before it counts as open, since it refuses a stream only on seeing it.
    /// The outer error ends the job; the inner one only rules out this decoder.
    pub fn open(
        route: &Route,
        input: &mut Input,
        cards: &[Card],
        cancel: &CancelToken,
    ) -> Result<std::result::Result<Self, Failure>> {
        let (part, stream, format) = (part(route), &input.video.stream, input.video.source.format);
        let Some((gpu, api)) = route.decoder_gpu.zip(DecoderRow::of(route.decoder).api) else {
            let decoder = Decoder::software(stream, Threads::Throughput).map_err(blame(part));
            return Ok(decoder.map(|decoder| Self {
                part,
                primed: Primed::fresh(decoder),
                format,
            }));
        };

        let device = cards[gpu].open_for_codec(api).map_err(blame(part));
        let decoder = device.and_then(|device| {
            Decoder::hardware(stream, &device, DECODED_FRAMES_HELD).map_err(blame(part))
        });
        let primed = match decoder {
            Ok(decoder) => {
                Primed::new(decoder, &mut input.reader, stream, cancel)?.map_err(blame(part))
            }
            Err(failure) => Err(failure),
        };
        tracing::debug!("{} has had its first packets", route.decoder);

        Ok(primed.and_then(|mut primed| {
            let first = primed.first.take().ok_or("it gave no picture").map_err(blame(part))?;
            let (first, format) = Interpreter::new(stream, Some(format.size))
                .interpret(first)
                .map_err(blame(part))?;
            Ok(Self { part, primed: Primed { first: Some(first), ..primed }, format })
        }))
    }

    pub fn serves(&self, route: &Route) -> bool {
        self.part == part(route)
    }
}
