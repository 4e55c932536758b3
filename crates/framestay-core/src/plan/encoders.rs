//! The built-in encoders, and their scores.

use super::encoder_options::can_cap;
use super::kernel_encoders::{H264_GPU, HEVC_GPU, KernelCosts, Prospect};
use super::{
    Candidate, Exclusion, GpuKind, HardwareApi, Job, Machine, Part, Platform, PluginRow, Score,
    Vendor,
};
use crate::codec::Codec::{self, *};
use crate::pixel::Chroma::{self, *};
use crate::pixel::PixelFormat;
use crate::settings::{Effort, Encoder, Rate};
use crate::size::MAX_SIDE;
use Platform::{Linux, MacOs, Windows};
use std::ops::RangeInclusive;

const SOFTWARE_SCORE: i32 = 40;

/// Input, look-ahead and reference frames.
const SURFACES: u64 = 32;

/// Quick Sync's pyramid has up to 15 B-frames, and that of every x265 preset is two deep.
const QSV_REORDERING: u32 = 4;
const X265_REORDERING: u32 = 2;

/// The memory that an encoder is handed frames in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EncoderInput {
    /// System memory, read by the CPU.
    Host,
    /// System memory, which the encoder's own driver uploads. It is told its GPU through the API, if any.
    Uploaded(Option<HardwareApi>),
    /// Surfaces of this API.
    Surface(HardwareApi),
    /// Buffers that kernels bind.
    Kernels,
}

/// An encoder of one codec, with the most that its newer hardware takes.
#[derive(Debug, PartialEq)]
pub struct Variant {
    /// The codec that the variant writes.
    pub codec: Codec,
    /// FFmpeg's name for it, if it is FFmpeg's.
    pub name: &'static str,
    /// A faster one to use under `--effort fast`.
    pub faster: Option<&'static str>,
    /// How far it may reorder frames, where FFmpeg does not say.
    pub reordering: u32,
    depth: u8,
    chromas: &'static [Chroma],
    sides: RangeInclusive<u32>,
    /// Whether its kernels read Cb and Cr from one plane too, as hardware decoders give them.
    reads_interleaved: bool,
}

/// A variant that takes up to `depth` bits, and pictures with such `sides`.
pub const fn variant(
    codec: Codec,
    name: &'static str,
    depth: u8,
    chromas: &'static [Chroma],
    sides: RangeInclusive<u32>,
) -> Variant {
    Variant {
        codec,
        name,
        faster: None,
        reordering: 0,
        depth,
        chromas,
        sides,
        reads_interleaved: false,
    }
}

/// One way to encode.
#[derive(Clone, Debug)]
pub struct EncoderRow {
    /// The encoder's name.
    pub encoder: Encoder,
    /// The memory that it is handed frames in.
    pub input: EncoderInput,
    /// The encoder's variant for each codec.
    pub variants: &'static [Variant],
    /// Whether it is one of FFmpeg's, which a build may lack.
    pub is_ffmpeg: bool,
    platforms: &'static [Platform],
    vendors: &'static [Vendor],
    score: i32,
    /// For an encoder in kernels that only some jobs gain from.
    pub(super) costs: Option<&'static KernelCosts>,
}

const fn software(encoder: Encoder, variants: &'static [Variant]) -> EncoderRow {
    EncoderRow {
        encoder,
        input: EncoderInput::Host,
        variants,
        is_ffmpeg: true,
        platforms: Platform::ALL,
        vendors: Vendor::ALL,
        score: SOFTWARE_SCORE,
        costs: None,
    }
}

/// The built-in encoders.
pub const ENCODERS: &[EncoderRow] = &[
    EncoderRow {
        encoder: Encoder::Nvenc,
        input: EncoderInput::Surface(HardwareApi::Cuda),
        variants: &[
            variant(H264, "h264_nvenc", 8, &[Yuv420, Yuv444], 146..=4096),
            variant(Hevc, "hevc_nvenc", 10, &[Yuv420, Yuv444], 130..=8192),
            variant(Av1, "av1_nvenc", 10, &[Yuv420], 130..=8192),
        ],
        is_ffmpeg: true,
        platforms: &[Linux, Windows],
        vendors: &[Vendor::Nvidia],
        score: 85,
        costs: None,
    },
    EncoderRow {
        encoder: Encoder::Qsv,
        input: EncoderInput::Uploaded(Some(HardwareApi::Qsv)),
        variants: &[
            Variant {
                reordering: QSV_REORDERING,
                ..variant(H264, "h264_qsv", 8, &[Yuv420], 32..=4096)
            },
            Variant {
                reordering: QSV_REORDERING,
                ..variant(Hevc, "hevc_qsv", 10, &[Yuv420], 128..=8192)
            },
            variant(Av1, "av1_qsv", 10, &[Yuv420], 128..=8192),
            variant(Vp9, "vp9_qsv", 10, &[Yuv420], 128..=8192),
        ],
        is_ffmpeg: true,
        platforms: &[Linux, Windows],
        vendors: &[Vendor::Intel],
        score: 81,
        costs: None,
    },
    EncoderRow {
        encoder: Encoder::Amf,
        input: EncoderInput::Uploaded(Some(HardwareApi::D3d11va)),
        variants: &[
            variant(H264, "h264_amf", 8, &[Yuv420], 128..=4096),
            variant(Hevc, "hevc_amf", 10, &[Yuv420], 128..=8192),
            variant(Av1, "av1_amf", 10, &[Yuv420], 128..=8192),
        ],
        is_ffmpeg: true,
        platforms: &[Linux, Windows],
        vendors: &[Vendor::Amd],
        score: 79,
        costs: None,
    },
    EncoderRow {
        encoder: Encoder::Vaapi,
        input: EncoderInput::Surface(HardwareApi::Vaapi),
        variants: &[
            variant(H264, "h264_vaapi", 8, &[Yuv420], 128..=4096),
            variant(Hevc, "hevc_vaapi", 10, &[Yuv420], 128..=8192),
            variant(Av1, "av1_vaapi", 10, &[Yuv420], 128..=8192),
            variant(Vp9, "vp9_vaapi", 10, &[Yuv420], 128..=8192),
        ],
        is_ffmpeg: true,
        platforms: &[Linux],
        vendors: &[Vendor::Intel, Vendor::Amd],
        score: 82,
        costs: None,
    },
    EncoderRow {
        encoder: Encoder::VideoToolbox,
        input: EncoderInput::Uploaded(None),
        variants: &[
            variant(H264, "h264_videotoolbox", 8, &[Yuv420], 64..=4096),
            variant(Hevc, "hevc_videotoolbox", 10, &[Yuv420], 64..=8192),
            variant(Prores, "prores_videotoolbox", 10, &[Yuv422], 64..=8192),
        ],
        is_ffmpeg: true,
        platforms: &[MacOs],
        vendors: Vendor::ALL,
        score: 80,
        costs: None,
    },
    EncoderRow {
        encoder: Encoder::MediaFoundation,
        input: EncoderInput::Uploaded(None),
        variants: &[
            variant(H264, "h264_mf", 8, &[Yuv420], 64..=4096),
            variant(Hevc, "hevc_mf", 8, &[Yuv420], 64..=8192),
        ],
        is_ffmpeg: true,
        platforms: &[Windows],
        vendors: Vendor::ALL,
        score: 60,
        costs: None,
    },
    software(Encoder::X264, &[variant(H264, "libx264", 10, Chroma::ALL, 1..=MAX_SIDE)]),
    software(
        Encoder::X265,
        &[Variant {
            reordering: X265_REORDERING,
            ..variant(Hevc, "libx265", 12, Chroma::ALL, 16..=MAX_SIDE)
        }],
    ),
    software(Encoder::SvtAv1, &[variant(Av1, "libsvtav1", 10, &[Yuv420], 64..=MAX_SIDE)]),
    software(Encoder::Libvpx, &[variant(Vp9, "libvpx-vp9", 12, Chroma::ALL, 1..=MAX_SIDE)]),
    software(
        Encoder::Prores,
        &[Variant {
            faster: Some("prores_aw"),
            ..variant(Prores, "prores_ks", 10, &[Yuv422, Yuv444], 1..=MAX_SIDE)
        }],
    ),
    software(Encoder::Ffv1, &[variant(Ffv1, "ffv1", 16, Chroma::ALL, 1..=MAX_SIDE)]),
    EncoderRow::own(
        Encoder::ProresGpu,
        EncoderInput::Kernels,
        &[variant(Prores, "prores-gpu", 10, &[Yuv422, Yuv444], 1..=MAX_SIDE)],
        75,
    ),
    software(Encoder::Dnxhr, &[variant(Dnxhr, "dnxhd", 10, &[Yuv422, Yuv444], 1..=MAX_SIDE)]),
    EncoderRow::own(
        Encoder::Image,
        EncoderInput::Host,
        &[
            variant(Gif, "gif", 8, &[Yuv444], 1..=MAX_SIDE),
            variant(Png, "png", 8, &[Yuv444], 1..=MAX_SIDE),
            variant(Jpeg, "jpeg", 8, &[Yuv444], 1..=MAX_SIDE),
        ],
        SOFTWARE_SCORE,
    ),
    stand_in(
        Encoder::H264Gpu,
        &[Variant { reads_interleaved: true, ..variant(H264, "h264-gpu", 8, &[Yuv420], 2..=8192) }],
        &H264_GPU,
    ),
    stand_in(
        Encoder::HevcGpu,
        &[Variant {
            reads_interleaved: true,
            ..variant(Hevc, "hevc-gpu", 10, &[Yuv420], 2..=8192)
        }],
        &HEVC_GPU,
    ),
];

/// An encoder in kernels. It comes before software even where that would spare the frames a bridge, and after every
/// encoder in silicon.
const fn stand_in(
    encoder: Encoder,
    variants: &'static [Variant],
    costs: &'static KernelCosts,
) -> EncoderRow {
    EncoderRow {
        costs: Some(costs),
        ..EncoderRow::own(encoder, EncoderInput::Kernels, variants, 62)
    }
}

impl Variant {
    /// Whether its table entry allows these samples.
    pub(super) fn takes(&self, pixel: PixelFormat) -> bool {
        pixel.depth <= self.depth && self.chromas.contains(&pixel.chroma)
    }

    /// The name of the FFmpeg encoder to open.
    pub(super) fn name_for(&self, job: Job) -> &'static str {
        let faster = self.faster.filter(|name| job.machine.ffmpeg.encoder(name).is_some());
        faster.filter(|_| job.settings.effort == Effort::Fast).unwrap_or(self.name)
    }
}

impl Encoder {
    /// Whether it is a built-in encoder of a GPU's or of the platform's, rather than software on the CPU.
    pub fn is_hardware(self) -> bool {
        EncoderRow::built_in(self).is_some_and(|row| row.input != EncoderInput::Host)
    }
}

impl EncoderRow {
    /// An encoder that needs nothing of FFmpeg's, and runs on any platform and any vendor's GPU.
    pub const fn own(
        encoder: Encoder,
        input: EncoderInput,
        variants: &'static [Variant],
        score: i32,
    ) -> Self {
        let platforms = Platform::ALL;
        let vendors = Vendor::ALL;
        Self { encoder, input, variants, is_ffmpeg: false, platforms, vendors, score, costs: None }
    }

    /// The row of a plug-in.
    pub fn plugin(encoder: Encoder, row: PluginRow, variants: &'static [Variant]) -> Self {
        let input = row.api.map_or(EncoderInput::Host, EncoderInput::Surface);
        Self {
            platforms: row.platforms(),
            vendors: row.vendors,
            ..Self::own(encoder, input, variants, row.score)
        }
    }

    /// The row of `encoder`, if it is built in. Settings are checked by these, before any machine is known.
    pub(super) fn built_in(encoder: Encoder) -> Option<&'static Self> {
        ENCODERS.iter().find(|row| row.encoder == encoder)
    }

    /// The encoder's variant for `codec`.
    pub fn variant(&self, codec: Codec) -> Option<&'static Variant> {
        self.variants.iter().find(|variant| variant.codec == codec)
    }

    /// The GPUs that it can run on (`None` is the CPU), or why the machine lacks it.
    pub fn places(&self, machine: &Machine) -> Result<Vec<Option<usize>>, String> {
        let needs_cuda = self.input == EncoderInput::Surface(HardwareApi::Cuda);
        let places = match self.input {
            EncoderInput::Host => vec![None],
            EncoderInput::Kernels => machine.gpus_for_kernels()?,
            _ => machine
                .gpus_for(self.platforms, self.vendors, needs_cuda)?
                .into_iter()
                .map(Some)
                .collect(),
        };
        self.built(machine).next().map(|_| places).ok_or_else(|| not_built(self.variants[0].name))
    }

    /// The variants that are our own, or that the machine's FFmpeg has.
    pub fn built(&self, machine: &Machine) -> impl Iterator<Item = &'static Variant> {
        let is_ours = !self.is_ffmpeg;
        let is_built = move |name| is_ours || machine.ffmpeg.encoder(name).is_some();
        self.variants.iter().filter(move |variant| is_built(variant.name))
    }

    /// The memory that it is handed frames in on `platform`.
    pub(super) fn input_on(&self, platform: Platform) -> EncoderInput {
        match self.input {
            EncoderInput::Uploaded(Some(HardwareApi::D3d11va)) if platform != Windows => {
                EncoderInput::Uploaded(None)
            }
            input => input,
        }
    }

    /// The API whose surfaces it takes on `platform`, at least of 4:2:0.
    pub(super) fn surfaces_on(&self, platform: Platform) -> Option<HardwareApi> {
        match self.input_on(platform) {
            EncoderInput::Surface(api) | EncoderInput::Uploaded(Some(api)) => Some(api),
            _ => (self.encoder == Encoder::VideoToolbox).then_some(HardwareApi::VideoToolbox),
        }
    }

    /// Why it is used only when forced, if it is.
    fn drawback(&self, job: Job, gpu: usize) -> Option<String> {
        let wants_quality = !matches!(job.settings.rate, Some(Rate::Bitrate(_)));
        let gpus = &job.machine.gpus;
        let vendor = gpus[gpu].vendor;
        let has_twin = gpus.iter().filter(|other| other.vendor == vendor).count() > 1;
        let of_driver = match (self.encoder, job.target.codec) {
            (Encoder::MediaFoundation, _) => Some("it writes no colour tags, and may drop frames"),
            (Encoder::Qsv, Vp9) if wants_quality => {
                Some("FFmpeg reaches only its finest quantisers")
            }
            (Encoder::VideoToolbox, H264 | Hevc) if wants_quality && vendor != Vendor::Apple => {
                Some("it has constant quality only on Apple silicon")
            }
            (Encoder::Amf, _) if has_twin && job.machine.platform != Windows => {
                Some("it cannot be told which GPU to take")
            }
            _ if !job.settings.encoder_options.is_empty() => {
                Some("--encoder-option is meant for the software encoder")
            }
            _ => None,
        };
        let of_gpu = of_driver.map(String::from).or_else(|| self.drawback_on(gpus[gpu].kind));
        of_gpu.or_else(|| job.prospect().drawback_of(self))
    }

    /// How the job's samples are arranged for this encoder: as they arrive if it takes them so,
    /// which saves a copy.
    pub(super) fn pixel_format(
        &self,
        job: Job,
        variant: &Variant,
        arriving: PixelFormat,
    ) -> Option<PixelFormat> {
        let planar = job.target.format.pixel;
        let built = job.machine.ffmpeg.encoder(variant.name_for(job));
        let is_listed = |format: &_| built.is_some_and(|built| built.formats.contains(format));
        match self.input {
            EncoderInput::Host if !self.is_ffmpeg => Some(planar),
            EncoderInput::Host => [arriving, planar].into_iter().find(is_listed),
            EncoderInput::Uploaded(_) => Some(planar.for_hardware()).filter(is_listed),
            EncoderInput::Kernels if arriving.is_interleaved() && !variant.reads_interleaved => {
                Some(planar)
            }
            EncoderInput::Kernels => Some(arriving),
            EncoderInput::Surface(_) => Some(planar.for_hardware()),
        }
    }

    fn score(&self, job: Job, variant: &Variant, gpu: Option<usize>) -> Result<Score, Exclusion> {
        let format = job.target.format;
        let codec = variant.codec;
        let size = format.size;
        let pixel = format.pixel;
        if self.built(job.machine).all(|built| built != variant) {
            return Err(Exclusion::Absent(not_built(variant.name)));
        }
        if self.score == 0 && job.allowed.encoder.is_none() {
            return Err(Exclusion::Unwanted("it is used only when forced".into()));
        }
        let drawback = gpu.and_then(|gpu| self.drawback(job, gpu));
        if let Some(drawback) = drawback
            && job.allowed.encoder.is_none()
        {
            return Err(Exclusion::Unwanted(format!("it is used only when forced, as {drawback}")));
        }
        let runs_kernels = if self.input == EncoderInput::Kernels { gpu } else { None };
        if let Some(gpu) = runs_kernels.map(|gpu| &job.machine.gpus[gpu]) {
            gpu.kernels.clone().map_err(Exclusion::Unfit)?;
            if gpu.kind == GpuKind::Software && job.allowed.encoder.is_none() {
                return Err(Exclusion::Unwanted(super::filters::ONLY_WHEN_FORCED.into()));
            }
        }
        if let Some(obstacle) = job.prospect().obstacle_to(self) {
            return Err(Exclusion::Unfit(obstacle));
        }
        if !self.is_ffmpeg && !job.settings.encoder_options.is_empty() {
            return Err(Exclusion::Unfit(
                "it is not FFmpeg's, and takes no --encoder-option".into(),
            ));
        }
        if job.settings.max_bitrate.is_some() && !can_cap(self.encoder, job.settings.rate) {
            return Err(Exclusion::Unfit("it has --max-bitrate only with --bitrate".into()));
        }
        let part = Part::Encoder(self.encoder, gpu);
        Exclusion::unless_plugin_allowed(job, part)?;
        let takes_plain_frames = part.is_plugin() || gpu.is_some();
        if takes_plain_frames && job.target.alpha && self.input != EncoderInput::Kernels {
            return Err(Exclusion::Unfit("it does not encode transparency".into()));
        }
        if takes_plain_frames && job.target.fields.is_some() {
            return Err(Exclusion::Unfit("it is given only progressive video".into()));
        }
        if !variant.takes(pixel) || self.pixel_format(job, variant, pixel).is_none() {
            let is_for_hdr = format.color.transfer.is_hdr() && job.settings.depth.is_none();
            let remedy = if is_for_hdr && variant.depth == 8 {
                "; --color sdr makes 8 bits of HDR"
            } else {
                ""
            };
            return Err(Exclusion::Unfit(format!("it does not encode {pixel} {codec}{remedy}")));
        }
        if !(variant.sides.contains(&size.width) && variant.sides.contains(&size.height)) {
            let least = variant.sides.start();
            let most = variant.sides.end();
            return Err(Exclusion::Unfit(format!(
                "it encodes {codec} with sides from {least} to {most}, not {size}"
            )));
        }

        let mut score = Score::new(self.score);
        if let Some(gpu) = gpu {
            // What our own encoders keep is known, and needs no room to spare.
            Score::require_memory(job, gpu, format, SURFACES + self.own_frames())?;
            score.add_memory(job, gpu, format, SURFACES)?;
            score.add_hardware(job, format, self.vendors);
        }
        Ok(score)
    }

    fn candidates(&self, job: Job, variant: &Variant) -> Vec<Candidate> {
        let places = Exclusion::unless_allowed(self.encoder, job.allowed.encoder)
            .and_then(|()| match self.input {
                EncoderInput::Host => Ok(()),
                EncoderInput::Kernels if job.allowed.encoder.is_some() => Ok(()),
                _ => Exclusion::unless_hardware_allowed(job),
            })
            .and_then(|()| self.places(job.machine).map_err(Exclusion::Absent));
        Candidate::at_each(
            job,
            places,
            |gpu| Part::Encoder(self.encoder, gpu),
            |gpu| self.score(job, variant, gpu),
        )
    }
}

impl<'a> Job<'a> {
    fn prospect(self) -> Prospect<'a> {
        Prospect {
            source: self.source,
            target: self.target,
            settings: self.settings,
            cores: self.machine.cores,
        }
    }
}

fn not_built(name: &str) -> String {
    format!("this FFmpeg was built without {name}; install a build that has it")
}

/// The candidates among the encoders of the job's codec.
pub(super) fn candidates(job: Job) -> Vec<Candidate> {
    let of_row = |row: &EncoderRow| Some(row.candidates(job, row.variant(job.target.codec)?));
    job.machine.codecs.encoders.iter().filter_map(of_row).flatten().collect()
}
