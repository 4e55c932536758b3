//! FFmpeg's encoders, in software and through each hardware API, and any other that takes FFmpeg's frames.

use super::VideoEncoder;
use crate::context::{MemoryKind, OpenContext, blame};
use crate::runtime::{Error, Result};
use framestay_av::{self as av, Description, EncoderConfig, Packet, Session, SurfacePool};
use framestay_core::plan::{EncoderInput, EncoderSetup, Failure, Part, is_for_surfaces};
use framestay_core::settings::Encoder;
use framestay_core::size::Size;
use framestay_core::sync::Mutex;
use framestay_interop::{Frame, Memory, Outside, open_codec_device};
use std::path::PathBuf;
use std::sync::Arc;

/// Software treats all sizes alike, so it is tried on a picture that costs next to nothing. DNxHR has none much
/// smaller.
const SOFTWARE_TRIAL: Size = Size::new(256, 128);

/// What FFmpeg says of a card that has no encoder at all. One that is out of sessions gets other words.
const NO_NVENC: &str = "OpenEncodeSessionEx failed: unsupported device";

/// What is said of an encoder that opens, and then does not code a frame right.
pub const FAILED_TRIAL: &str = "it fails its trial";

pub struct FfmpegEncoder {
    encoder: av::Encoder,
    accepts: MemoryKind,
    /// The input's name, for a frame that changes its format.
    input: PathBuf,
}

impl FfmpegEncoder {
    pub fn open(
        context: &OpenContext,
        setup: &EncoderSetup,
    ) -> Result<Box<dyn VideoEncoder>, Failure> {
        // Asking a card that has no NVENC takes a quarter of a second, and the answer does not change.
        static WITHOUT_NVENC: Mutex<Vec<((i32, &str), String)>> = Mutex::new(Vec::new());
        let nvenc_gpu = if setup.encoder == Encoder::Nvenc { setup.gpu } else { None };
        let Some(card) = nvenc_gpu.and_then(|gpu| context.resources.cards[gpu].cuda_ordinal())
        else {
            return Self::open_with(context, setup, Session::open);
        };
        let asked = (card, setup.name);
        if let Some((_, reason)) = WITHOUT_NVENC.lock().iter().find(|(known, _)| *known == asked) {
            return Err(blame(setup.part())(reason));
        }
        Self::open_with(context, setup, Session::open).inspect_err(|failure| {
            if failure.reason.contains(NO_NVENC) {
                WITHOUT_NVENC.lock().push((asked, failure.reason.clone()));
            }
        })
    }

    /// Opens it with the sessions that `open_session` gives. It counts as open once it has passed a trial.
    pub fn open_with(
        context: &OpenContext,
        setup: &EncoderSetup,
        open_session: impl Fn(&EncoderConfig) -> av::Result<Session>,
    ) -> Result<Box<dyn VideoEncoder>, Failure> {
        let open = |input| {
            Self::try_open(context, &EncoderSetup { input, ..setup.clone() }, &open_session)
        };
        let bridged =
            setup.bridged_surfaces.map(EncoderInput::Surface).filter(|&input| input != setup.input);
        let refusal = match bridged.map(open) {
            Some(Ok(encoder)) => return Ok(Box::new(encoder)),
            Some(Err(error)) => Some(error),
            None => None,
        };

        // If it works without surfaces, their bridge is to blame, and the route is planned again without that.
        let encoder = open(setup.input).map_err(blame(setup.part()))?;
        let bridge = Part::EncoderBridge(context.route.edges.into_sink);
        match refusal {
            Some(error) if is_for_surfaces(context.route.edges.into_sink) => {
                Err(blame(bridge)(format!("{} takes no surfaces: {error}", setup.encoder)))
            }
            _ => Ok(Box::new(encoder)),
        }
    }

    fn try_open(
        context: &OpenContext,
        setup: &EncoderSetup,
        open_session: impl Fn(&EncoderConfig) -> av::Result<Session>,
    ) -> framestay_interop::Result<Self> {
        let mut facts = context.video_facts();
        let format = facts.target.format;
        let mut options = setup.options_for(context.route.cores);
        if context.route.cores.is_none() {
            EncoderSetup::queue_ahead(format.size, &mut options);
        }
        if let Some(interval) = context.request.keyframe_interval() {
            setup.leave_room_for(interval, facts.frame_rate, &mut options);
        }
        facts.frame_rate = setup.rate_to_tell(facts.frame_rate, &mut options);
        let options = EncoderSetup::with_own(&options, &context.request.settings.encoder_options);

        let device = match (setup.input, setup.gpu) {
            (EncoderInput::Surface(api) | EncoderInput::Uploaded(Some(api)), Some(gpu)) => {
                Some(open_codec_device(&context.resources.cards[gpu], api)?)
            }
            _ => None,
        };
        let surfaces = match (setup.input, &device) {
            (EncoderInput::Surface(_), Some(device)) => Some(SurfacePool::with_range(
                device,
                format.size,
                format.pixel,
                format.color.range,
            )?),
            _ => None,
        };

        let config = EncoderConfig {
            name: setup.name,
            options: &options,
            facts,
            reordering: setup.reordering,
            is_hardware: setup.gpu.is_some() || setup.part().is_plugin(),
            device: device.as_ref(),
            surfaces: surfaces.as_ref(),
        };
        let open = |config: &EncoderConfig| av::Encoder::new(config, open_session(config)?);
        let in_band = context.resources.trial_of(setup, format, || try_out(config, open))?;
        let mut encoder = open(&config)?;
        encoder.adopt_extradata(&in_band)?;
        if let Some(checksum) = setup.stored_extradata {
            encoder.description_mut().answer_to(|extradata| crc32fast::hash(extradata) == checksum);
        }
        tracing::debug!("{} is open, with {options:?}", setup.name);

        let accepts = match (surfaces, setup.input) {
            _ if facts.original.is_some() => MemoryKind::Any,
            (Some(surfaces), _) => MemoryKind::Outside(Outside::Surfaces(Arc::new(surfaces))),
            (None, EncoderInput::Host) => MemoryKind::SYSTEM,
            (None, _) => MemoryKind::Outside(Outside::SystemThenGpu),
        };
        Ok(Self { encoder, accepts, input: context.video.name.clone() })
    }
}

impl VideoEncoder for FfmpegEncoder {
    fn description(&self) -> &Description {
        self.encoder.description()
    }

    fn accepts(&self) -> MemoryKind {
        self.accepts.clone()
    }

    fn reordering(&self) -> u32 {
        self.encoder.reordering()
    }

    fn force_keyframe(&mut self) {
        self.encoder.force_keyframe();
    }

    fn send(&mut self, frame: Option<Frame>) -> Result<()> {
        let Some(Frame { info, memory, alpha, .. }) = frame else {
            return self.encoder.send_end().map_err(Error::failed);
        };
        let (Memory::System(pixels) | Memory::Cuda(pixels) | Memory::Surface(pixels)) = memory
        else {
            return Err(Error::failed("a frame has not been brought to the encoder's memory"));
        };
        self.encoder.check_format(&pixels).map_err(|error| Error::input(&self.input, error))?;
        let pts = info.time.ticks;
        let duration = info.duration.ticks;
        let alpha = alpha.as_ref().map(Memory::in_system).transpose().map_err(Error::failed)?;
        self.encoder.send(pixels, alpha, info.fields, pts, duration).map_err(Error::failed)
    }

    fn receive(&mut self) -> Result<Option<Packet>> {
        self.encoder.receive().map_err(Error::failed)
    }
}

/// Has it code a trial frame, and returns the in-band headers that must replace those which it states, if any.
fn try_out(
    config: EncoderConfig,
    open: impl Fn(&EncoderConfig) -> av::Result<av::Encoder>,
) -> av::Result<Vec<u8>> {
    let mut small = config;
    small.facts.target.format.size = SOFTWARE_TRIAL;
    // Headers hold the size. SVT-AV1 states them before it has chosen its tools, and so needs the full trial too.
    if !config.is_hardware && open(&small)?.try_out(&small)?.is_empty() {
        return Ok(Vec::new());
    }
    let outcome = open(&config)?.try_out(&config);
    outcome.map_err(|error| av::Error::new(format!("{FAILED_TRIAL}: {error}")))
}
