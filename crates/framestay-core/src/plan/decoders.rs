//! The built-in decoders, and their scores.

use super::{
    Candidate, Exclusion, GpuKind, HardwareApi, Job, Machine, Part, Platform, PluginRow, Prospect,
    Score, SourceInfo, Vendor, filters,
};
use crate::codec::HardwareCodec::*;
use crate::pixel::Chroma::{self, *};
use crate::pixel::subsampling;
use crate::settings::{Decoder, Hwaccel};
use crate::size::MAX_SIDE;
use Platform::{Linux, MacOs, Windows};
use std::ops::RangeInclusive;

/// A CPU with this many threads decodes small or short video before hardware has started.
const STRONG_CPU: usize = 8;
const STRONG_CPU_GAIN: i32 = 25;
/// Up to 720p.
const SMALL_PICTURE: u64 = 1280 * 720;
/// What one core decodes in the time that a GPU driver takes to start, in pixels.
const SHORT_JOB_PER_CORE: u64 = 25_000_000;

/// Hardware does not report damage inside a picture, so a strict job decodes in software in any case.
const STRICT_COST: i32 = -100;

/// A full set of reference frames, and those on their way to the next stage.
const SURFACES: u64 = 28;

/// The most that a back end's newer hardware decodes of one codec. Older hardware that does less
/// fails to open, and the next decoder takes over.
#[derive(Debug)]
pub struct Limit {
    codec: &'static str,
    depth: u8,
    chromas: &'static [Chroma],
    sides: RangeInclusive<u32>,
}

/// A limit of `depth` bits, and pictures with such `sides`, for the codec that has this name in FFmpeg.
pub const fn limit(
    codec: &'static str,
    depth: u8,
    chromas: &'static [Chroma],
    sides: RangeInclusive<u32>,
) -> Limit {
    Limit { codec, depth, chromas, sides }
}

const NVDEC_LIMITS: &[Limit] = &[
    limit(Mpeg1.name(), 8, &[Yuv420], 48..=4080),
    limit(Mpeg2.name(), 8, &[Yuv420], 48..=4080),
    limit(Mpeg4.name(), 8, &[Yuv420], 48..=2032),
    limit(Vc1.name(), 8, &[Yuv420], 48..=2032),
    limit(H264.name(), 8, &[Yuv420], 48..=4096),
    limit(Hevc.name(), 12, &[Yuv420, Yuv444], 144..=8192),
    limit(Vp8.name(), 8, &[Yuv420], 48..=4096),
    limit(Vp9.name(), 12, &[Yuv420], 128..=8192),
    limit(Av1.name(), 10, &[Yuv420], 128..=8192),
];

/// For the APIs that serve several vendors. Their 4:2:2 and 4:4:4 surfaces are packed, which the
/// kernels do not read.
const COMMON_LIMITS: &[Limit] = &[
    limit(Mpeg2.name(), 8, &[Yuv420], 64..=2048),
    limit(Vc1.name(), 8, &[Yuv420], 64..=2048),
    limit(H264.name(), 8, &[Yuv420], 64..=4096),
    limit(Hevc.name(), 12, &[Yuv420], 64..=8192),
    limit(Vp8.name(), 8, &[Yuv420], 64..=4096),
    limit(Vp9.name(), 10, &[Yuv420], 64..=8192),
    limit(Av1.name(), 10, &[Yuv420], 64..=8192),
];

const APPLE_LIMITS: &[Limit] = &[
    limit(H264.name(), 8, &[Yuv420], 64..=4096),
    limit(Hevc.name(), 10, Chroma::ALL, 64..=8192),
    limit(Vp9.name(), 10, &[Yuv420], 64..=8192),
    limit(Av1.name(), 10, &[Yuv420], 64..=8192),
    limit(Prores.name(), 12, &[Yuv422, Yuv444], 64..=8192),
];

const KERNEL_LIMITS: &[Limit] = &[limit(Prores.name(), 12, &[Yuv422, Yuv444], 1..=MAX_SIDE)];

/// One way to decode.
#[derive(Clone, Debug)]
pub struct DecoderRow {
    /// The decoder's name.
    pub decoder: Decoder,
    /// The API that FFmpeg reaches it through; `None` for software and for kernels.
    pub api: Option<HardwareApi>,
    platforms: &'static [Platform],
    vendors: &'static [Vendor],
    limits: &'static [Limit],
    /// `None` if it is used only when forced.
    score: Option<i32>,
}

/// The built-in decoders.
pub const DECODERS: &[DecoderRow] = &[
    DecoderRow {
        decoder: Decoder::Nvdec,
        api: Some(HardwareApi::Cuda),
        platforms: &[Linux, Windows],
        vendors: &[Vendor::Nvidia],
        limits: NVDEC_LIMITS,
        score: Some(65),
    },
    DecoderRow {
        decoder: Decoder::Vaapi,
        api: Some(HardwareApi::Vaapi),
        platforms: &[Linux],
        vendors: &[Vendor::Intel, Vendor::Amd],
        limits: COMMON_LIMITS,
        score: Some(64),
    },
    DecoderRow {
        decoder: Decoder::Qsv,
        api: Some(HardwareApi::Qsv),
        platforms: &[Linux, Windows],
        vendors: &[Vendor::Intel],
        limits: COMMON_LIMITS,
        // Its frames keep neither their packets' numbers nor exact times, which seeks and segments go by.
        score: None,
    },
    DecoderRow {
        decoder: Decoder::D3d11va,
        api: Some(HardwareApi::D3d11va),
        platforms: &[Windows],
        vendors: Vendor::ALL,
        limits: COMMON_LIMITS,
        score: Some(64),
    },
    DecoderRow {
        decoder: Decoder::D3d12va,
        api: Some(HardwareApi::D3d12va),
        platforms: &[Windows],
        vendors: Vendor::ALL,
        limits: COMMON_LIMITS,
        score: Some(60),
    },
    DecoderRow {
        decoder: Decoder::VideoToolbox,
        api: Some(HardwareApi::VideoToolbox),
        platforms: &[MacOs],
        vendors: Vendor::ALL,
        limits: APPLE_LIMITS,
        score: Some(70),
    },
    DecoderRow {
        decoder: Decoder::Vulkan,
        api: Some(HardwareApi::Vulkan),
        platforms: &[Linux, Windows],
        vendors: Vendor::ALL,
        limits: COMMON_LIMITS,
        score: None,
    },
    DecoderRow {
        decoder: Decoder::ProresGpu,
        api: None,
        platforms: Platform::ALL,
        vendors: Vendor::ALL,
        limits: KERNEL_LIMITS,
        score: Some(60),
    },
    DecoderRow {
        decoder: Decoder::Software,
        api: None,
        platforms: Platform::ALL,
        vendors: Vendor::ALL,
        limits: &[],
        score: Some(40),
    },
];

impl Decoder {
    /// Whether it is one of our own, which decode in compute shaders into the buffers that the filters read.
    #[doc(hidden)]
    pub fn runs_kernels(self) -> bool {
        self == Self::ProresGpu
    }

    /// Whether it says which of its pictures are damaged.
    #[doc(hidden)]
    pub fn reports_damage(self) -> bool {
        self == Self::Software || self.runs_kernels()
    }
}

impl Prospect<'_> {
    /// Whether the planner might choose a decoder in kernels unasked, and that would be worth starting a GPU for.
    pub fn may_decode_in_kernels(self) -> bool {
        let has_one = KERNEL_LIMITS.iter().any(|limit| limit.codec == self.source.codec);
        let is_wanted = match self.settings.hwaccel {
            Hwaccel::Off => false,
            Hwaccel::On => true,
            _ => !is_short(self.source, self.cores),
        };
        has_one && is_wanted && self.settings.decoder.is_none() && !self.settings.preserve
    }
}

/// Whether so many `cores` decode all of a job in the time that a GPU takes to start.
fn is_short(source: &SourceInfo, cores: usize) -> bool {
    let pixels = source.frames.unwrap_or(u64::MAX).saturating_mul(source.format.size.area());
    pixels <= SHORT_JOB_PER_CORE * cores as u64
}

impl DecoderRow {
    /// The row of a plug-in.
    pub fn plugin(decoder: Decoder, row: PluginRow, limits: &'static [Limit]) -> Self {
        let PluginRow { api, vendors, score } = row;
        Self {
            decoder,
            api,
            platforms: row.platforms(),
            vendors,
            limits,
            score: (score > 0).then_some(score),
        }
    }

    fn is_plugin(&self) -> bool {
        Part::Decoder(self.decoder, None).is_plugin()
    }

    fn needs_gpu(&self) -> bool {
        self.api.is_some() || self.decoder.runs_kernels()
    }

    /// The GPUs that it can run on (`None` is the CPU), or why the machine lacks it.
    pub fn places(&self, machine: &Machine) -> Result<Vec<Option<usize>>, String> {
        if self.decoder.runs_kernels() {
            return machine.gpus_for_kernels();
        }
        let Some(api) = self.api else { return Ok(vec![None]) };
        let gpus = machine.gpus_for(self.platforms, self.vendors, api == HardwareApi::Cuda)?;
        match self.codecs(machine).next() {
            Some(_) => Ok(gpus.into_iter().map(Some).collect()),
            None => {
                Err(format!("this FFmpeg cannot decode through {api}; install a build that can"))
            }
        }
    }

    /// The codecs that both the table and the machine's FFmpeg have for it.
    pub fn codecs(&self, machine: &Machine) -> impl Iterator<Item = &'static str> {
        let built = |name| {
            let mut decoders = machine.ffmpeg.decoders.iter();
            self.is_plugin()
                || self.decoder.runs_kernels()
                || decoders.any(|&(api, codec)| Some(api) == self.api && codec.name() == name)
        };
        self.all_codecs().filter(move |&codec| built(codec))
    }

    /// Whether it may be chosen to decode `codec` into system memory.
    pub fn decodes_on_cpu(&self, codec: &str) -> bool {
        !self.needs_gpu() && self.score.is_some() && self.all_codecs().any(|known| known == codec)
    }

    /// The codecs that its table has, whatever the machine.
    pub fn all_codecs(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.limits.iter().map(|limit| limit.codec)
    }

    fn check_stream(&self, machine: &Machine, source: &SourceInfo) -> Result<(), String> {
        let name = &source.codec;
        let size = source.format.size;
        let pixel = source.format.pixel;
        let limit = self.limits.iter().find(|limit| limit.codec == name);
        let limit = limit.ok_or_else(|| format!("it does not decode {name}"))?;

        let unit = subsampling(pixel.chroma);
        let is_whole =
            size.width.is_multiple_of(unit.width) && size.height.is_multiple_of(unit.height);

        if !self.codecs(machine).any(|codec| codec == limit.codec) {
            Err(format!("this FFmpeg cannot decode {name} with it"))
        } else if let Some(format) = &source.converted_from
            && !self.decoder.runs_kernels()
        {
            Err(format!("it does not decode {format} {name}"))
        } else if source.joins_layers {
            Err("it does not decode both eyes of MV-HEVC".into())
        } else if pixel.depth > limit.depth || !limit.chromas.contains(&pixel.chroma) {
            Err(format!("it does not decode {pixel} {name}"))
        } else if !(limit.sides.contains(&size.width) && limit.sides.contains(&size.height)) {
            let least = limit.sides.start();
            let most = limit.sides.end();
            Err(format!("it decodes {name} with sides from {least} to {most}, not {size}"))
        } else if self.is_plugin() && (source.has_alpha || source.has_captions) {
            Err("a plug-in gives neither transparency nor captions".into())
        } else if self.decoder == Decoder::Nvdec && !is_whole {
            // Its surfaces have even sides, and through FFmpeg such a picture comes out changed.
            Err(format!("it does not decode {pixel} exactly at an odd size, {size}"))
        } else {
            Ok(())
        }
    }

    fn check_wanted(&self, job: Job) -> Result<(), Exclusion> {
        Exclusion::unless_allowed(self.decoder, job.settings.decoder)?;
        if self.score.is_none() && job.settings.decoder.is_none() {
            return Err(Exclusion::Unwanted("it is used only when forced".into()));
        }
        Exclusion::unless_plugin_allowed(job, Part::Decoder(self.decoder, None))?;
        if self.needs_gpu() { Exclusion::unless_hardware_allowed(job) } else { Ok(()) }
    }

    /// Why kernels cannot decode on `gpu`. Unless they are forced, only a fault of theirs counts as a step down.
    fn check_kernels(&self, job: Job, gpu: usize) -> Result<(), Exclusion> {
        let gpu = &job.machine.gpus[gpu];
        if job.settings.decoder.is_none() {
            self.check_stream(job.machine, job.source).map_err(Exclusion::Unwanted)?;
            if gpu.kind == GpuKind::Software {
                return Err(Exclusion::Unwanted(filters::ONLY_WHEN_FORCED.into()));
            }
        }
        gpu.kernels.clone().map(drop).map_err(Exclusion::Absent)
    }

    fn score(&self, job: Job, gpu: Option<usize>) -> Result<Score, Exclusion> {
        let format = job.source.format;
        let mut score = Score::new(self.score.unwrap_or(0));

        if let Some(gpu) = gpu
            && self.decoder.runs_kernels()
        {
            self.check_kernels(job, gpu)?;
        }
        if self.decoder != Decoder::Software {
            self.check_stream(job.machine, job.source).map_err(Exclusion::Unfit)?;
        }
        if !self.decoder.reports_damage() {
            score.add_if(job.settings.strict, "strict needs software too", STRICT_COST);
        }
        if let Some(gpu) = gpu {
            score.add_memory(job, gpu, format, SURFACES)?;
            score.add_hardware(job, format, self.vendors);
        } else if job.machine.cores >= STRONG_CPU {
            let short = is_short(job.source, job.machine.cores);
            score.add_if(
                format.size.area() <= SMALL_PICTURE,
                "small video, strong CPU",
                STRONG_CPU_GAIN,
            );
            score.add_if(short, "short video, strong CPU", STRONG_CPU_GAIN);
        }
        Ok(score)
    }
}

pub(super) fn candidates(job: Job) -> Vec<Candidate> {
    let of_row = |row: &DecoderRow| {
        let places =
            row.check_wanted(job).and_then(|()| row.places(job.machine).map_err(Exclusion::Absent));
        Candidate::at_each(
            job,
            places,
            |gpu| Part::Decoder(row.decoder, gpu),
            |gpu| row.score(job, gpu),
        )
    };
    job.machine.codecs.decoders.iter().flat_map(of_row).collect()
}
