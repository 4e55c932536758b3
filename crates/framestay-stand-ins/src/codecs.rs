//! The stand-ins for hardware codecs, as entries of the registry.

use crate::hanging::{Countdown, HangingCoder};
use crate::surfaces::{FromSurfaces, OntoSurfaces};
use crate::{Quirk, Record, StandIns, encoder};
use framestay_av::{self as av, EncoderConfig, Packet, Session, Stream};
use framestay_core::plan::{
    DecoderSetup, EncoderInput, EncoderSetup, Failure, HardwareApi, Part, Route,
};
use framestay_core::settings::{Decoder, Encoder};
use framestay_core::sync::Mutex;
use framestay_engine::codec::{Codecs, FfmpegEncoder, VideoDecoder, VideoEncoder};
use framestay_engine::context::OpenContext;
use framestay_engine::runtime::StageId;
use framestay_interop::open_codec_device;
use std::sync::Arc;

/// The built-in codecs, each of which `machine` watches or replaces.
pub fn registry(machine: &Arc<StandIns>) -> Codecs {
    let mut codecs = Codecs::default();
    for entry in &mut codecs.decoders {
        let machine = Arc::clone(machine);
        entry.open = Arc::new(move |context, stream| machine.open_decoder(context, stream));
    }
    for entry in &mut codecs.encoders {
        let machine = Arc::clone(machine);
        let built_in = Arc::clone(&entry.open);
        entry.open = Arc::new(move |context, setup| {
            machine.record.lock().encodes = setup.gpu.is_some();
            match setup.encoder {
                Encoder::Nvenc | Encoder::Qsv => machine.open_encoder(context, setup),
                Encoder::Vaapi if machine.script.surfaces.is_some() => open_vaapi(context, setup),
                _ => built_in(context, setup),
            }
        });
    }
    codecs
}

impl StandIns {
    /// The countdown of a session of this stage's hardware, whose opening is its first call.
    fn begin_countdown(&self, stage_id: StageId) -> Countdown {
        let hang = self.script.hang.filter(|(hanging, _)| *hanging == stage_id);
        let mut countdown = Countdown(hang.map(|(_, call)| call));
        countdown.call();
        countdown
    }

    fn open_decoder(
        &self,
        context: &OpenContext,
        stream: &Stream,
    ) -> Result<Box<dyn VideoDecoder>, Failure> {
        let route = context.route;
        let is_nvdec = route.decoder_gpu().is_some();
        if let Some(part) = route.decoder_part()
            && is_nvdec
        {
            self.open(part)?;
        }
        let countdown =
            if is_nvdec { self.begin_countdown(StageId::Decode) } else { Countdown(None) };
        let mut record = self.record.lock();
        record.nvdec = is_nvdec;
        record.gpus.push(route.gpus());
        record.infers = route.model_part().and_then(Part::gpu).is_some();
        drop(record);

        // Our own kernels run on any adapter, and need no stand-in.
        let runs_kernels = route.decoding_kernels_gpu().is_some();
        let software = DecoderSetup { decoder: Decoder::Software, gpu: None, api: None };
        let decoder = if runs_kernels { route.decoder } else { Some(software) };
        let route = &Route { decoder, ..route.clone() };
        let mut inner =
            Codecs::default().open_decoder(&OpenContext { route, ..*context }, stream)?;
        if is_nvdec && self.script.surfaces.is_some() {
            let device =
                open_codec_device(&context.resources.cards[0], HardwareApi::Vulkan).unwrap();
            let format = context.video.facts.format;
            let pool =
                av::SurfacePool::new(&device, format.size, format.pixel.for_hardware()).unwrap();
            inner = Box::new(OntoSurfaces { inner, pool });
        }
        Ok(Box::new(Watched {
            inner,
            hides_damage: is_nvdec && !runs_kernels,
            stutters: is_nvdec && self.script.stutters,
            echo: None,
            countdown,
            record: Arc::clone(&self.record),
        }))
    }

    fn open_encoder(
        &self,
        context: &OpenContext,
        setup: &EncoderSetup,
    ) -> Result<Box<dyn VideoEncoder>, Failure> {
        let opening = self.open(setup.part())?;
        self.take_session(setup.part())?;
        let id = if self.script.is_fickle { opening % 32 } else { 0 };
        let open_session = |config: &EncoderConfig| {
            let mut record = self.record.lock();
            record.sessions_with_trials += 1;
            let drifts = self.script.quirk == Some(Quirk::DriftingHeaders);
            let id = if drifts { record.sessions_with_trials % 32 } else { id };
            drop(record);
            let countdown = self.begin_countdown(StageId::Encode);
            let session = encoder::open(config, self.script.quirk, id)?;
            Ok(Session { coder: Box::new(HangingCoder(session.coder, countdown)), ..session })
        };
        let setup = EncoderSetup { input: EncoderInput::Host, ..setup.clone() };
        FfmpegEncoder::open_with(context, &setup, open_session)
    }
}

fn open_vaapi(
    context: &OpenContext,
    setup: &EncoderSetup,
) -> Result<Box<dyn VideoEncoder>, Failure> {
    let input = EncoderInput::Surface(HardwareApi::Vulkan);
    let setup = EncoderSetup { input, bridged_surfaces: None, ..setup.clone() };
    FfmpegEncoder::open_with(context, &setup, |config| {
        let session =
            encoder::open(&EncoderConfig { surfaces: None, device: None, ..*config }, None, 0)?;
        Ok(Session { coder: Box::new(FromSurfaces(session.coder)), ..session })
    })
}

struct Watched {
    inner: Box<dyn VideoDecoder>,
    /// As all hardware does under FFmpeg.
    hides_damage: bool,
    stutters: bool,
    echo: Option<av::Frame>,
    countdown: Countdown,
    record: Arc<Mutex<Record>>,
}

impl VideoDecoder for Watched {
    fn reset(&mut self) {
        self.echo = None;
        self.inner.reset();
    }

    fn send(&mut self, packet: Option<&Packet>) -> av::Result<()> {
        self.countdown.call();
        self.record.lock().decoded += usize::from(packet.is_some());
        match self.inner.send(packet) {
            Err(error) if self.hides_damage && error.is_damage() => Ok(()),
            sent => sent,
        }
    }

    fn receive(&mut self) -> av::Result<Option<av::Frame>> {
        if let Some(echo) = self.echo.take() {
            return Ok(Some(echo));
        }
        let Some(mut frame) = self.inner.receive()? else { return Ok(None) };
        if self.hides_damage {
            frame.set_damaged(false);
        }
        if self.stutters {
            self.echo = Some(frame.share()?);
        }
        Ok(Some(frame))
    }
}
