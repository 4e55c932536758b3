//! Describing the machine: what it can do, and why not the rest.

use crate::CancelToken;
use framestay_core::codec::{Codec, Container};
use framestay_core::color::Color;
use framestay_core::models::ModelEngine;
use framestay_core::pixel::{Chroma, PictureFormat, PixelFormat};
use framestay_core::plan::{self, DecoderRow, EncoderRow, Machine, Origin, SinkKind, SourceInfo};
use framestay_core::settings::{Bridge, Decoder, Encoder, FilterChoice, Settings};
use framestay_core::size::Size;
use framestay_core::time::Fraction;
use framestay_engine::context::{MachineSurvey, VideoInfo};
use framestay_engine::demux::Timing;
use framestay_engine::pipeline::{Backends, Builder, JobSpec};
use framestay_engine::runtime::JobStats;
use framestay_engine::sink::EncodeSink;
use framestay_engine::source::PushedSource;
use framestay_gpu::{Card, Scope};
use framestay_interop as interop;
use serde::Serialize;
use std::path::Path;

/// A size that every hardware encoder takes.
const TRIAL_SIZE: Size = Size::new(640, 360);

/// What this machine offers.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Devices {
    /// The version of this format.
    pub version: u32,
    /// The version of the FFmpeg libraries.
    pub ffmpeg: String,
    /// The CPU threads that this process may use.
    pub cores: usize,
    /// Its GPUs, with software adapters last.
    pub gpus: Vec<Gpu>,
    /// Every decoder, whether it is here or not.
    pub decoders: Vec<Backend>,
    /// The GPU's filters and the CPU's.
    pub filters: Vec<Backend>,
    /// What can run AI models.
    pub models: Vec<Backend>,
    /// The bridges, best first.
    pub bridges: Vec<Backend>,
    /// Every encoder, whether it is here or not.
    pub encoders: Vec<Backend>,
}

/// One GPU.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Gpu {
    /// The GPU's product name.
    pub name: String,
    /// `discrete`, `integrated` or `software`.
    pub kind: &'static str,
    /// The graphics API and driver that kernels would run on.
    pub driver: Option<String>,
    /// Whether CUDA sees it.
    pub cuda: bool,
    /// Bytes of its memory that are free, if that is known.
    pub free_memory: Option<u64>,
    /// What keeps it from being used in full, and what would help.
    pub problems: Vec<String>,
}

/// A decoder, an encoder, a bridge, a place for filters or an engine for models.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Backend {
    /// The name that forces it.
    pub name: &'static str,
    /// Whether it can be used here.
    pub available: bool,
    /// The codecs that it handles. The software decoder handles all of FFmpeg's, and lists none.
    pub codecs: Vec<&'static str>,
    /// Why it is missing and how to get it, or a limit on its use.
    pub note: Option<String>,
}

impl Backend {
    fn new(name: &'static str, codecs: Result<Vec<&'static str>, String>) -> Self {
        Self {
            name,
            available: codecs.is_ok(),
            note: codecs.clone().err(),
            codecs: codecs.unwrap_or_default(),
        }
    }

    fn with_limit(self, limit: Option<&str>) -> Self {
        Self { note: self.note.or(limit.map(str::to_owned)), ..self }
    }
}

/// Describes this machine. It starts every driver, and opens each hardware encoder to see if it works.
pub fn devices() -> Devices {
    describe(Scope { cuda: true, kernels: true }, true)
}

/// Describes what this machine may offer, and opens no codec. It starts the drivers only if `with_drivers`.
#[doc(hidden)]
pub fn untried_devices(with_drivers: bool) -> Devices {
    describe(Scope { cuda: with_drivers, kernels: with_drivers }, false)
}

fn describe(scope: Scope, opens_codecs: bool) -> Devices {
    let cards = framestay_gpu::survey(scope);
    let machine = interop::machine(&cards);
    let on_any_gpu = |check: &dyn Fn(&plan::Gpu) -> Result<(), String>| {
        let none = "no GPU or software adapter was found; install a GPU driver with Vulkan";
        any(machine.gpus.iter().map(|gpu| check(gpu).map(|()| Vec::new())), none)
    };

    let real =
        machine.gpus.iter().any(|gpu| gpu.kernels.is_ok() && gpu.kind != plan::GpuKind::Software);
    let unreal =
        (!real).then_some("only on a software adapter, which is slow and used only when forced");
    let gpu_filters =
        Backend::new("gpu", on_any_gpu(&|gpu| gpu.kernels.clone().map(drop))).with_limit(unreal);
    let decoder = |row: &DecoderRow| {
        let limit = if row.decoder.runs_kernels() { unreal } else { None };
        describe_decoder(row, &cards, &machine, opens_codecs).with_limit(limit)
    };
    let encoder = |row: &EncoderRow| {
        Backend::new(row.encoder.name(), encoder_codecs(row, &cards, &machine, opens_codecs))
            .with_limit(unreal.filter(|_| row.input == plan::EncoderInput::Kernels))
    };
    let runtime = framestay_nn::runtime::find();
    let on_cuda = |has: fn(plan::Runtime) -> bool, lack: &str| {
        let provider = runtime.clone().ok().filter(|&found| has(found)).ok_or(lack);
        provider
            .map_err(str::to_owned)
            .and_then(|_| on_any_gpu(&|gpu| plan::bridge_support(Bridge::CpuWait, gpu)))
    };
    let models = vec![
        Backend::new(
            ModelEngine::Executor.name(),
            on_any_gpu(&|gpu| gpu.kernels.clone().map(drop)),
        )
        .with_limit((!real).then_some("only on a software adapter, which is slow")),
        Backend::new(
            ModelEngine::OnnxCuda.name(),
            on_cuda(|found| found.has_cuda, "it needs onnxruntime-gpu"),
        ),
        Backend::new(
            ModelEngine::OnnxTensorrt.name(),
            on_cuda(|found| found.has_tensorrt, "it needs onnxruntime-gpu and TensorRT"),
        ),
        Backend::new(ModelEngine::OnnxCpu.name(), runtime.clone().map(|_| Vec::new())),
    ];
    let bridge = |&bridge: &Bridge| {
        Backend::new(bridge.name(), on_any_gpu(&|gpu| plan::bridge_support(bridge, gpu)))
    };

    Devices {
        version: crate::FORMAT_VERSION,
        ffmpeg: framestay_av::version(),
        cores: machine.cores,
        gpus: cards.iter().map(describe_gpu).collect(),
        decoders: machine.codecs.decoders.iter().map(decoder).collect(),
        filters: vec![gpu_filters, Backend::new("cpu", Ok(Vec::new()))],
        models,
        bridges: Bridge::ALL.iter().map(bridge).collect(),
        encoders: machine.codecs.encoders.iter().map(encoder).collect(),
    }
}

/// The first success, or else the first failure.
fn any<T>(
    results: impl IntoIterator<Item = Result<T, String>>,
    if_none: &str,
) -> Result<T, String> {
    let mut first_failure = None;
    for result in results {
        match result {
            Ok(value) => return Ok(value),
            Err(reason) => first_failure.get_or_insert(reason),
        };
    }
    Err(first_failure.unwrap_or_else(|| if_none.to_owned()))
}

fn describe_gpu(card: &Card) -> Gpu {
    let facts = &card.facts;
    let no_cuda =
        if facts.vendor == plan::Vendor::Nvidia { facts.cuda.clone().err() } else { None };
    Gpu {
        name: facts.name.clone(),
        kind: facts.kind.name(),
        driver: card.driver(),
        cuda: facts.cuda.is_ok(),
        free_memory: facts.free_memory,
        problems: facts.kernels.clone().err().into_iter().chain(no_cuda).collect(),
    }
}

fn describe_decoder(
    row: &DecoderRow,
    cards: &[Card],
    machine: &Machine,
    is_opened: bool,
) -> Backend {
    let only_forced = row.decoder == Decoder::Vulkan;
    let opens = |gpu: Option<usize>| match (gpu, row.api) {
        // What may hang a driver is not started unasked.
        (Some(gpu), Some(api)) if is_opened && !only_forced => {
            interop::open_codec_device(&cards[gpu], api)
                .map(drop)
                .map_err(|error| error.to_string())
        }
        (Some(gpu), None) => machine.gpus[gpu].kernels.clone().map(drop),
        _ => Ok(()),
    };

    let opened = row.places(machine).and_then(|places| any(places.into_iter().map(opens), ""));
    let codecs = opened.map(|()| row.codecs(machine).collect());
    let limit = row
        .api
        .map(|_| if only_forced { "used only when forced" } else { "older cards decode fewer" });
    Backend::new(row.decoder.name(), codecs).with_limit(limit)
}

fn encoder_codecs(
    row: &EncoderRow,
    cards: &[Card],
    machine: &Machine,
    is_opened: bool,
) -> Result<Vec<&'static str>, String> {
    let is_hardware = row.places(machine)?.iter().any(Option::is_some);
    let trial = |codec| {
        if is_hardware && is_opened {
            try_encoder(row.encoder, codec, cards, machine)
        } else {
            Ok(())
        }
    };
    let trials: Vec<_> = row
        .built(machine)
        .map(|variant| trial(variant.codec).map(|()| variant.codec.name()))
        .collect();

    any(trials.clone(), "")?;
    Ok(trials.into_iter().flatten().collect())
}

/// Opens an encoder as a job would, on each GPU until one works.
fn try_encoder(
    encoder: Encoder,
    codec: Codec,
    cards: &[Card],
    machine: &Machine,
) -> Result<(), String> {
    let pixel = PixelFormat::planar(Chroma::Yuv420, 8);
    let format = PictureFormat { size: TRIAL_SIZE, pixel, color: Color::BT709 };
    let facts = SourceInfo { origin: Origin::System, ..SourceInfo::plain("rawvideo", format) };
    let video =
        VideoInfo::plain(Path::new("a trial"), facts, Timing::new(Fraction::MICROSECOND, None));

    let mut settings = Settings::default();
    settings.encoder = Some(encoder);
    settings.codec = Some(codec);
    settings.filters = FilterChoice::Cpu;
    let job = JobSpec::new(&settings, SinkKind::File(Container::Mkv), &Backends::default());
    let survey = MachineSurvey { cards: cards.to_vec(), machine: machine.clone() };
    let builder = Builder::new(job, survey, &JobStats::default(), &CancelToken::new());

    let opened = builder.open(PushedSource::new(video, ()), vec![EncodeSink::default()]);
    opened.map(drop).map_err(|failed| match failed.failures.into_iter().next() {
        Some(first) => first.reason,
        None => failed.error.to_string(),
    })
}
