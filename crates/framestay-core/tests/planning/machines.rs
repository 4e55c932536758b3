//! The machines, sources and requests that are planned for.

use framestay_core::codec::{Container, HardwareCodec};
use framestay_core::color::{Color, HdrMetadata, LightLevels, Nits};
use framestay_core::pixel::{Chroma, PictureFormat, PixelFormat};
use framestay_core::plan::*;
use framestay_core::settings::*;
use framestay_core::size::Size;

pub const GIB: u64 = 1 << 30;
pub const MP4: SinkKind = SinkKind::File(Container::Mp4);

pub fn gpu(vendor: Vendor, kind: GpuKind) -> Gpu {
    let nvidia = vendor == Vendor::Nvidia;
    Gpu {
        name: vendor.to_string(),
        vendor,
        kind,
        free_memory: Some(8 * GIB),
        drives_display: false,
        surface_bridges: Vec::new(),
        kernels: Ok(if nvidia { Sharing::MemoryAndSemaphores } else { Sharing::Nothing }),
        cuda: if nvidia { Ok(()) } else { Err("not an NVIDIA GPU".into()) },
    }
}

pub fn nvidia() -> Gpu {
    gpu(Vendor::Nvidia, GpuKind::Discrete)
}

pub fn intel() -> Gpu {
    gpu(Vendor::Intel, GpuKind::Integrated)
}

/// A four-core machine whose FFmpeg has everything.
pub fn machine(platform: Platform, gpus: impl Into<Vec<Gpu>>) -> Machine {
    let formats = |row: &EncoderRow| -> Vec<_> {
        let planar = Chroma::ALL
            .iter()
            .flat_map(|&chroma| [8, 10, 12].map(|depth| PixelFormat::planar(chroma, depth)));
        planar
            .map(
                |format| {
                    if row.input == EncoderInput::Host { format } else { format.for_hardware() }
                },
            )
            .collect()
    };
    let built = |row: &'static EncoderRow| {
        row.variants
            .iter()
            .map(move |variant| BuiltEncoder { name: variant.name, formats: formats(row) })
    };
    let decoders = HardwareApi::ALL
        .iter()
        .flat_map(|&api| HardwareCodec::ALL.iter().map(move |&codec| (api, codec)));

    let ffmpeg = Build {
        decoders: decoders.collect(),
        encoders: ENCODERS.iter().flat_map(built).collect(),
        is_7_1_or_later: true,
    };
    Machine {
        platform,
        cores: 4,
        gpus: gpus.into(),
        codecs: CodecTable::built_in(),
        ffmpeg,
        runtime: Err("install it".into()),
        failures: Vec::new(),
    }
}

pub fn linux(gpus: impl Into<Vec<Gpu>>) -> Machine {
    machine(Platform::Linux, gpus)
}

pub fn video(codec: &str, width: u32, height: u32, depth: u8, color: Color) -> SourceInfo {
    let size = Size::new(width, height);
    let pixel = PixelFormat::planar(Chroma::Yuv420, depth);
    SourceInfo::plain(codec, PictureFormat { size, pixel, color })
}

pub fn hdr_4k() -> SourceInfo {
    let light = LightLevels { max_content: Nits(1000.0), max_average: Nits(200.0) };
    SourceInfo {
        hdr: HdrMetadata { mastering: None, light: Some(light) },
        ..video("hevc", 3840, 2160, 10, Color::HDR10)
    }
}

pub fn sdr_hd() -> SourceInfo {
    video("h264", 1920, 1080, 8, Color::BT709)
}

pub fn settings(change: impl FnOnce(&mut Settings)) -> Settings {
    let mut settings = Settings::default();
    change(&mut settings);
    settings
}

pub fn to_sdr_1080p(change: impl FnOnce(&mut Settings)) -> Settings {
    settings(|settings| {
        settings.size = "1080p".parse().ok();
        settings.color = ColorTarget::Sdr;
        change(settings);
    })
}

pub fn try_plan(
    source: &SourceInfo,
    machine: &Machine,
    settings: &Settings,
    sink: SinkKind,
) -> Result<Plan, PlanError> {
    plan(source, machine, Request { settings, sink }, &Constraints::default())
}
