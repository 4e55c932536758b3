//! A description of a machine: its processors, its GPUs, its codecs and its build of FFmpeg.

use super::{DECODERS, DecoderRow, ENCODERS, EncoderRow, Runtime};
use crate::codec::HardwareCodec;
use crate::models::ModelEngine;
use crate::pixel::PixelFormat;
use crate::plugin_name::PLUGIN_PREFIX;
use crate::settings::{Bridge, Decoder, Encoder};

named! {
    /// An operating system.
    pub enum Platform {
        /// Linux, and other systems like it.
        Linux = "Linux",
        /// Windows.
        Windows = "Windows",
        /// macOS.
        MacOs = "macOS",
    }
}

named! {
    /// A maker of GPUs.
    pub enum Vendor {
        /// NVIDIA.
        Nvidia = "NVIDIA",
        /// Intel.
        Intel = "Intel",
        /// AMD.
        Amd = "AMD",
        /// Apple.
        Apple = "Apple",
        /// Any other.
        Other = "other",
    }
}

impl Vendor {
    /// The vendor with this PCI identifier.
    pub fn from_pci(id: u32) -> Self {
        match id {
            0x10de => Self::Nvidia,
            0x8086 => Self::Intel,
            0x1002 => Self::Amd,
            0x106b => Self::Apple,
            _ => Self::Other,
        }
    }
}

named! {
    /// What sort of device a GPU is.
    pub enum GpuKind {
        /// A card with its own memory.
        Discrete = "discrete",
        /// Part of the processor.
        Integrated = "integrated",
        /// An emulation on the CPU, such as lavapipe.
        Software = "software",
    }
}

named! {
    /// One of FFmpeg's hardware APIs, by FFmpeg's name.
    pub enum HardwareApi {
        /// NVIDIA's CUDA.
        Cuda = "cuda",
        /// The Video Acceleration API.
        Vaapi = "vaapi",
        /// Intel Quick Sync.
        Qsv = "qsv",
        /// Direct3D 11.
        D3d11va = "d3d11va",
        /// Direct3D 12.
        D3d12va = "d3d12va",
        /// Apple's VideoToolbox.
        VideoToolbox = "videotoolbox",
        /// Vulkan Video.
        Vulkan = "vulkan",
    }
}

/// How much a GPU's driver lets our kernels share with CUDA.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharing {
    /// Nothing.
    Nothing,
    /// Buffers.
    Memory,
    /// Buffers and timeline semaphores.
    MemoryAndSemaphores,
}

/// One GPU, with all the APIs that see it.
#[derive(Clone, Debug)]
pub struct Gpu {
    /// The GPU's product name.
    pub name: String,
    /// The GPU's maker.
    pub vendor: Vendor,
    /// Whether the GPU is discrete, integrated or software.
    pub kind: GpuKind,
    /// Bytes of its memory that are free, if that is known.
    pub free_memory: Option<u64>,
    /// Whether a monitor is attached.
    pub drives_display: bool,
    /// What kernels on it can share, or why they cannot run on it and what would help.
    pub kernels: Result<Sharing, String>,
    /// Whether CUDA sees it, or why not and what would help.
    pub cuda: Result<(), String>,
    /// The bridges for other APIs' surfaces that its driver has all the extensions for.
    pub surface_bridges: Vec<Bridge>,
}

/// One of the encoders in a build of FFmpeg.
#[derive(Clone, Debug)]
pub struct BuiltEncoder {
    /// FFmpeg's name for it.
    pub name: &'static str,
    /// The formats in system memory that it says it takes.
    pub formats: Vec<PixelFormat>,
}

/// What the linked FFmpeg was built with.
#[derive(Clone, Debug, Default)]
pub struct Build {
    /// The codecs that it can decode through each hardware API.
    pub decoders: Vec<(HardwareApi, HardwareCodec)>,
    /// The build's encoders that Framestay knows.
    pub encoders: Vec<BuiltEncoder>,
    /// Whether it is 7.1 or later, whose `av1_nvenc` takes a `cq` above 51.
    pub is_7_1_or_later: bool,
}

impl Build {
    /// The encoder of this name.
    pub fn encoder(&self, name: &str) -> Option<&BuiltEncoder> {
        self.encoders.iter().find(|encoder| encoder.name == name)
    }
}

/// What a manifest says of a plug-in's decoder or encoder, beside its codecs.
#[derive(Clone, Copy, Debug)]
pub struct PluginRow {
    /// The API whose memory has its frames; `None` for system memory.
    pub api: Option<HardwareApi>,
    /// The makers whose GPUs it runs on.
    pub vendors: &'static [Vendor],
    /// The base of its score. With zero it is used only when forced.
    pub score: i32,
}

impl PluginRow {
    /// The systems that have its API.
    pub(super) fn platforms(self) -> &'static [Platform] {
        match self.api {
            None => Platform::ALL,
            Some(HardwareApi::Vaapi) => &[Platform::Linux],
            Some(HardwareApi::D3d11va | HardwareApi::D3d12va) => &[Platform::Windows],
            Some(HardwareApi::VideoToolbox) => &[Platform::MacOs],
            Some(HardwareApi::Cuda | HardwareApi::Qsv | HardwareApi::Vulkan) => {
                &[Platform::Linux, Platform::Windows]
            }
        }
    }
}

/// What the planner is told of the registry of codecs. Of candidates with equal scores, the earlier wins.
#[derive(Clone, Debug)]
pub struct CodecTable {
    /// The decoders to choose from.
    pub decoders: Vec<DecoderRow>,
    /// The encoders to choose from.
    pub encoders: Vec<EncoderRow>,
}

impl CodecTable {
    /// The codecs that every build has an entry for.
    pub fn built_in() -> Self {
        Self { decoders: DECODERS.to_vec(), encoders: ENCODERS.to_vec() }
    }

    /// The row of `decoder`.
    pub fn decoder(&self, decoder: Decoder) -> Option<&DecoderRow> {
        self.decoders.iter().find(|row| row.decoder == decoder)
    }

    /// The row of `encoder`.
    pub fn encoder(&self, encoder: Encoder) -> Option<&EncoderRow> {
        self.encoders.iter().find(|row| row.encoder == encoder)
    }
}

/// A part of a route that can fail. GPUs are indices into [`Machine::gpus`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// A decoder, on a GPU unless it is software.
    Decoder(Decoder, Option<usize>),
    /// The GPU kernels, on a GPU unless there is none.
    GpuFilters(Option<usize>),
    /// The CPU route.
    CpuFilters,
    /// What runs the models, on a GPU or a software adapter unless it needs neither.
    Models(ModelEngine, Option<usize>),
    /// A rung of the bridge ladder.
    Bridge(Bridge),
    /// A rung on its way into an encoder's surfaces, which can fail while the way out of a decoder's works.
    EncoderBridge(Bridge),
    /// An encoder, on a GPU unless it is software.
    Encoder(Encoder, Option<usize>),
}

impl Part {
    /// The stage of the route that this is a candidate for.
    pub fn role(self) -> &'static str {
        match self {
            Self::Decoder(..) => "decoder",
            Self::GpuFilters(_) | Self::CpuFilters => "filters",
            Self::Models(..) => "models",
            Self::Bridge(_) | Self::EncoderBridge(_) => "bridge",
            Self::Encoder(..) => "encoder",
        }
    }

    /// The name that forces it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Decoder(decoder, _) => decoder.name(),
            Self::GpuFilters(_) => "gpu",
            Self::CpuFilters => "cpu",
            Self::Models(engine, _) => engine.name(),
            Self::Bridge(bridge) | Self::EncoderBridge(bridge) => bridge.name(),
            Self::Encoder(encoder, _) => encoder.name(),
        }
    }

    /// Whether it is a plug-in's decoder or encoder.
    pub fn is_plugin(self) -> bool {
        self.name().starts_with(PLUGIN_PREFIX)
    }

    /// The GPU that it runs on.
    pub fn gpu(self) -> Option<usize> {
        match self {
            Self::Decoder(_, gpu)
            | Self::GpuFilters(gpu)
            | Self::Models(_, gpu)
            | Self::Encoder(_, gpu) => gpu,
            Self::CpuFilters | Self::Bridge(_) | Self::EncoderBridge(_) => None,
        }
    }

    /// The rung, if the part is one.
    pub fn rung(self) -> Option<Bridge> {
        match self {
            Self::Bridge(rung) | Self::EncoderBridge(rung) => Some(rung),
            _ => None,
        }
    }
}

/// A part that was tried for this job, and did not open or broke down.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The part that was tried.
    pub part: Part,
    /// Why the part failed.
    pub reason: String,
}

/// All that planning knows about a machine.
#[derive(Clone, Debug)]
pub struct Machine {
    /// The machine's operating system.
    pub platform: Platform,
    /// The CPU threads that this process may use.
    pub cores: usize,
    /// Its GPUs, software adapters included.
    pub gpus: Vec<Gpu>,
    /// The decoders and encoders that are registered, whether they can run here or not.
    pub codecs: CodecTable,
    /// What the machine's FFmpeg was built with.
    pub ffmpeg: Build,
    /// Its ONNX Runtime, or why there is none and how to get it.
    pub runtime: Result<Runtime, String>,
    /// What has already failed in this job.
    pub failures: Vec<Failure>,
}

impl Machine {
    /// How `part` has failed in this job, if it has.
    pub fn failure_of(&self, part: Part) -> Option<&Failure> {
        self.failures.iter().find(|failure| failure.part == part)
    }

    /// The places of a codec in kernels, which are all GPUs and software adapters, or why there are none.
    pub(super) fn gpus_for_kernels(&self) -> Result<Vec<Option<usize>>, String> {
        if self.gpus.is_empty() {
            return Err(super::filters::NO_ADAPTER.into());
        }
        Ok((0..self.gpus.len()).map(Some).collect())
    }

    /// The real GPUs that a video back end can run on, or why there are none.
    pub(super) fn gpus_for(
        &self,
        platforms: &[Platform],
        vendors: &[Vendor],
        needs_cuda: bool,
    ) -> Result<Vec<usize>, String> {
        if !platforms.contains(&self.platform) {
            return Err(format!("not available on {}", self.platform));
        }

        let fitting = || {
            let real =
                self.gpus.iter().enumerate().filter(|(_, gpu)| gpu.kind != GpuKind::Software);
            real.filter(|(_, gpu)| vendors.contains(&gpu.vendor))
        };
        let usable = fitting().filter(|(_, gpu)| !needs_cuda || gpu.cuda.is_ok());
        let usable: Vec<_> = usable.map(|(index, _)| index).collect();
        match fitting().find_map(|(_, gpu)| gpu.cuda.clone().err()) {
            _ if !usable.is_empty() => Ok(usable),
            Some(why_no_cuda) => Err(why_no_cuda),
            None if vendors == Vendor::ALL => Err("no GPU was found".into()),
            None => {
                let names: Vec<_> = vendors.iter().map(|vendor| vendor.name()).collect();
                Err(format!("no {} GPU was found", names.join(" or ")))
            }
        }
    }
}
