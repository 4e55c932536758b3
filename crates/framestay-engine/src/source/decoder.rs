//! Opening the route's decoder.

use super::VideoInput;
use crate::codec::{Checked, Codecs, DecodeLoop, NoFrame, Peeking};
use crate::context::{OpenContext, OpenError, blame};
use crate::demux::Reader;
use crate::runtime::{Shared, shared};
use framestay_av as av;
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::{DecoderSetup, Route};
use framestay_core::settings::Decoder;

/// A decoder, which may have been fed some of the packets that the reader still holds.
pub struct PrimedDecoder {
    pub decode_loop: DecodeLoop,
    /// The frame that came of them.
    pub first: Option<av::Frame>,
    /// How many of the reader's packets it is past, those of other streams included.
    pub packets_passed: usize,
}

impl PrimedDecoder {
    /// Makes it one that has had nothing yet.
    pub fn reset(&mut self) {
        self.decode_loop.reset();
        self.first = None;
        self.packets_passed = 0;
    }
}

pub struct OpenDecoder {
    pub primed: Shared<PrimedDecoder>,
    /// The format of its first frame, in its own packing.
    pub format: PictureFormat,
    /// The device that has its frames, if they are on a GPU.
    pub device: Option<av::HardwareDevice>,
    setup: DecoderSetup,
    cores: Option<usize>,
    is_read_back: bool,
}

impl OpenDecoder {
    /// Hardware must show a frame before it counts as open, since it refuses a stream only on seeing it. A
    /// plug-in must show the right one.
    pub fn open(
        context: &OpenContext,
        codecs: &Codecs,
        video: &VideoInput,
        reader: &mut Reader,
    ) -> Result<Self, OpenError> {
        let route = context.route;
        let setup = route.decoder.expect("a file's route has a decoder");
        let part = setup.part();
        let mut decoder = codecs.open_decoder(context, &video.stream)?;
        let is_ffmpegs_own = setup.decoder == Decoder::Software;
        let hides_damage = !setup.decoder.reports_damage();
        if hides_damage && context.request.settings.strict && video.stream.can_be_decoded() {
            let check = || Checked::new(decoder, &video.stream, route.cores);
            decoder = Box::new(context.resources.share.start(check).map_err(blame(part))?);
        }

        let decode_loop = DecodeLoop::new(video.adapt(decoder));
        let mut primed = PrimedDecoder { decode_loop, first: None, packets_passed: 0 };
        let mut format = video.source.format;
        if !is_ffmpegs_own {
            let mut feed = Peeking::new(reader, &video.stream, &context.resources.cancel);
            let first = primed.decode_loop.next_frame(&mut feed)?;
            tracing::debug!("{} has had its first packets", setup.decoder);

            let reason = |NoFrame(cause)| cause.unwrap_or_else(|| "it gave no picture".into());
            let interpreted =
                first.map_err(reason).and_then(|first| video.interpreter().interpret(first));
            let (first, first_format) = interpreted.map_err(blame(part))?;
            primed.packets_passed = feed.passed;
            if part.is_plugin() && video.stream.can_be_decoded() {
                let mut software = video.software_decoder(reader, av::Threads::Latency)?;
                let expected = software.next_frame(&mut Peeking::new(
                    reader,
                    &video.stream,
                    &context.resources.cancel,
                ))?;
                let is_right = expected.map_or(Ok(false), |expected| first.resembles(&expected));
                if !is_right.map_err(blame(part))? {
                    return Err(
                        blame(part)("its first frame is not the one that FFmpeg decodes").into()
                    );
                }
            }
            primed.first = Some(first);
            format = first_format;
        }
        let device = primed.first.as_ref().and_then(av::Frame::device);
        let cores = route.cores;
        let is_read_back = route.reads_decoder_back();
        Ok(Self { primed: shared(primed), format, device, setup, cores, is_read_back })
    }

    /// A software decoder has started its threads for so many cores, and one in kernels has buffers for the way that its
    /// frames take.
    pub fn serves(&self, route: &Route) -> bool {
        Some(self.setup) == route.decoder
            && (self.setup.gpu.is_some() || self.cores == route.cores)
            && self.is_read_back == route.reads_decoder_back()
    }
}
