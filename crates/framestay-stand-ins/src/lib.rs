//! An NVIDIA machine made of software, whose parts fail as they are told to.
//!
//! Its NVDEC is FFmpeg's decoder, its NVENC is x264 without CABAC, its GPU is whichever adapter there
//! is, and its shared-memory rungs are staging. The planner and the pipeline are the real ones.

#![allow(missing_docs, reason = "only tests use it")]

mod codecs;
mod encoder;
mod hanging;
mod script;
mod surfaces;

pub use encoder::Quirk;
pub use script::{FaultKind, InjectedFault, Script};
pub use surfaces::SurfaceQuirk;

use framestay_core::codec::HardwareCodec;
use framestay_core::pixel::{Chroma, PixelFormat};
use framestay_core::plan::shares_memory;
use framestay_core::plan::{
    BuiltEncoder, Failure, GpuKind, HardwareApi, Machine, Part, Platform, Sharing, Vendor,
};
use framestay_core::pool::CancelScope;
use framestay_core::settings::Bridge;
use framestay_core::sync::Mutex;
use framestay_engine::context::{Hardware, Installed, MachineSurvey, OpenGpu, PoolDescriptor};
use framestay_engine::pipeline::Backends;
use framestay_engine::runtime::{Error, Result, StageId};
use framestay_gpu::{Card, Gpu, GpuPool, Scope};
use framestay_interop as interop;
use framestay_interop::surface::OpenCopier;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

static CARD: LazyLock<Card> = LazyLock::new(|| {
    let mut cards = framestay_gpu::survey(Scope { cuda: false, kernels: true }).into_iter();
    cards.find(|card| card.facts.kernels.is_ok()).expect("the tests need a Vulkan adapter")
});

/// A device with its kernels, which one test's jobs share and may lose.
#[derive(Clone, Default)]
pub struct Device(Arc<Mutex<Option<OpenGpu>>>);

/// What the job has open, and what it has done.
#[derive(Clone, Default)]
pub struct Record {
    nvdec: bool,
    gpu: bool,
    /// Whether the encoder is on the GPU.
    encodes: bool,
    /// Whether the models are.
    infers: bool,
    openings: usize,
    sessions: usize,
    /// The sessions of its encoder, those of trials included.
    pub sessions_with_trials: usize,
    /// The GPUs of each route whose decoder it opened.
    pub gpus: Vec<Vec<usize>>,
    pub steps: BTreeMap<StageId, usize>,
    pub struck: Vec<(StageId, FaultKind)>,
    /// The packets that its decoders were sent.
    pub decoded: usize,
    pub most_slots_out: isize,
}

pub struct StandIns {
    script: Script,
    device: Device,
    pub record: Arc<Mutex<Record>>,
    pub cancel_scope: CancelScope,
    hung_parts: Arc<Mutex<Vec<Part>>>,
}

impl StandIns {
    pub fn new(script: Script, device: &Device) -> Arc<Self> {
        Arc::new(Self {
            script,
            device: device.clone(),
            record: Arc::default(),
            cancel_scope: CancelScope::default(),
            hung_parts: Arc::default(),
        })
    }

    /// This machine, with its codecs in the place of the built-in ones.
    pub fn backends(self: &Arc<Self>) -> Backends {
        Backends { codecs: codecs::registry(self), ..Backends::on(self.clone()) }
    }

    fn open(&self, part: Part) -> Result<usize, Failure> {
        let mut record = self.record.lock();
        record.openings += 1;
        if self.script.refusals.contains(&(record.openings - 1)) {
            Err(Failure { part, reason: "injected refusal".into() })
        } else {
            Ok(record.openings)
        }
    }

    fn take_session(&self, part: Part) -> Result<(), Failure> {
        let mut record = self.record.lock();
        record.sessions += 1;
        if self.script.busy.contains(&(record.sessions - 1)) {
            Err(Failure { part, reason: "injected lack of sessions".into() })
        } else {
            Ok(())
        }
    }

    fn due(&self, stage_id: StageId) -> Option<FaultKind> {
        let mut record = self.record.lock();
        record.most_slots_out = record.most_slots_out.max(self.cancel_scope.slots_out());
        let step = *record.steps.entry(stage_id).and_modify(|step| *step += 1).or_default();
        let is_hardware = match stage_id {
            StageId::Decode => record.nvdec,
            StageId::BridgeIn | StageId::BridgeOut => record.gpu || record.nvdec,
            StageId::Filter => record.gpu,
            StageId::Model => record.infers,
            StageId::Encode => record.encodes,
            StageId::Demux | StageId::Audio | StageId::Mux => false,
        };

        let is_due = |injected: &&InjectedFault| {
            injected.stage_id == stage_id
                && (step == injected.step || (injected.lasts && step > injected.step))
        };
        let injected = self
            .script
            .faults
            .iter()
            .find(is_due)
            .filter(|_| is_hardware || self.script.spares_nothing)?;
        record.struck.push((stage_id, injected.kind));
        Some(injected.kind)
    }
}

impl Hardware for StandIns {
    fn survey(&self, _: Scope) -> MachineSurvey {
        let cards = vec![CARD.clone(); 1 + usize::from(self.script.has_twin)];
        let mut machine =
            Machine { platform: Platform::Linux, cores: 2, ..interop::machine(&cards) };
        let is_intel =
            self.script.quirk == Some(Quirk::QuickSyncTimes) || self.script.surfaces.is_some();
        let vendor = if is_intel { Vendor::Intel } else { Vendor::Nvidia };
        for gpu in &mut machine.gpus {
            gpu.vendor = vendor;
            gpu.kind = GpuKind::Discrete;
            gpu.free_memory = None;
            gpu.cuda = Ok(());
            gpu.surface_bridges = self.script.surfaces.iter().map(|_| Bridge::DmaBuf).collect();
            gpu.kernels = Ok(Sharing::MemoryAndSemaphores);
        }

        machine.gpus[0].drives_display = true;
        let api =
            if self.script.surfaces.is_some() { HardwareApi::Vaapi } else { HardwareApi::Cuda };
        machine.ffmpeg.decoders = HardwareCodec::ALL.iter().map(|&codec| (api, codec)).collect();
        let mut formats = vec![PixelFormat::planar(Chroma::Yuv420, 8).for_hardware()];
        if self.script.encodes_10_bits {
            formats.push(PixelFormat::planar(Chroma::Yuv420, 10).for_hardware());
        }
        for name in ["h264_nvenc", "hevc_nvenc", "av1_nvenc", "h264_qsv"] {
            machine.ffmpeg.encoders.push(BuiltEncoder { name, formats: formats.clone() });
        }
        if self.script.surfaces.is_some() {
            machine.ffmpeg.encoders.retain(|encoder| encoder.name != "h264_qsv");
            machine.ffmpeg.encoders.push(BuiltEncoder { name: "h264_vaapi", formats });
        }
        MachineSurvey { cards, machine }
    }

    fn cancel_scope(&self) -> CancelScope {
        self.record.lock().gpu = false;
        CancelScope::within([&self.cancel_scope])
    }

    fn gpu(&self, index: usize, cards: &[Card]) -> Result<OpenGpu> {
        self.open(Part::GpuFilters(Some(index)))
            .map_err(|failure| Error::failed(failure.reason))?;
        let mut device = self.device.0.lock();
        let open = device.take().filter(|open| !open.gpu.is_lost());
        let open = open
            .map_or_else(|| OpenGpu::new(index, cards[index].open().map_err(Error::failed)?), Ok)?;
        let mut open = device.insert(open).clone();
        open.index = index;
        Ok(open)
    }

    fn codec_time_limit(&self) -> Duration {
        if self.script.hang.is_some() {
            Duration::from_secs(2)
        } else {
            Installed.codec_time_limit()
        }
    }

    fn hung_parts(&self) -> Arc<Mutex<Vec<Part>>> {
        Arc::clone(&self.hung_parts)
    }

    fn free_space(&self, _: &Path) -> Option<u64> {
        self.script.free_space
    }

    fn pool(
        &self,
        mut descriptor: PoolDescriptor,
        cancel_scope: &CancelScope,
    ) -> framestay_gpu::Result<GpuPool> {
        // A route is planned again after any refusal, so the last pool tells whether it has a GPU.
        let opened = self.open(Part::Bridge(descriptor.bridge));
        self.record.lock().gpu = opened.is_ok();
        opened.map_err(|failure| framestay_gpu::Error::Device(failure.reason))?;
        if shares_memory(descriptor.bridge) {
            descriptor.bridge = Bridge::Staging;
        }
        Installed.pool(descriptor, cancel_scope)
    }

    fn surface_copiers(&self) -> Arc<OpenCopier> {
        let quirk = self.script.surfaces.unwrap_or(SurfaceQuirk::Sound);
        Arc::new(move |ends, shape| surfaces::open(quirk, ends, shape))
    }

    fn before_step(&self, stage_id: StageId) -> Result<()> {
        let gpu = || self.device.0.lock().as_ref().map(|open| open.gpu.clone());
        match self.due(stage_id) {
            Some(FaultKind::Error) => return Err(Error::failed("injected failure")),
            // Unlike `panic!`, this prints nothing.
            Some(FaultKind::Panic) => resume_unwind(Box::new("injected panic")),
            Some(FaultKind::DeviceLoss) => gpu().iter().for_each(destroy),
            Some(FaultKind::Exhaustion) => gpu().iter().for_each(ask_for_too_much),
            None => {}
        }
        Ok(())
    }
}

/// wgpu refuses, by a panic, for as long as another stage is copying through a mapped buffer.
fn destroy(gpu: &Gpu) {
    while catch_unwind(AssertUnwindSafe(|| gpu.device().destroy())).is_err() {
        std::thread::yield_now();
    }
}

fn ask_for_too_much(gpu: &Gpu) {
    let usage = wgpu::BufferUsages::STORAGE;
    let descriptor = wgpu::BufferDescriptor {
        label: Some("injected"),
        size: 1 << 60,
        usage,
        mapped_at_creation: false,
    };
    drop(gpu.device().create_buffer(&descriptor));
}
