//! The round trips for what a machine offers.

use super::round_trip::{LOSSLESS, PICTURE, RoundTrip};
use framestay::{Backend, Bridge, Devices};
use std::env::consts::{ARCH, OS};

/// Kernels round differently from the CPU, and dither differently.
const KERNEL_PSNR: f64 = 38.0;
/// Any encoder does better at its default quality, and a frame beside the right one is under 20.
const LOSSY_PSNR: f64 = 28.0;

/// ProRes leaves the rounding of its transform to the decoder, and one 10-bit level moves some 8-bit values by one.
const PRORES_PSNR: f64 = 50.0;

/// The codecs that a clip can be made in, for a decoder.
const ENCODED: [&str; 5] = ["h264", "hevc", "vp9", "av1", "prores"];

/// Lines for the head of a report.
pub fn describe(devices: &Devices) -> Vec<String> {
    let Devices { ffmpeg, cores, gpus, .. } = devices;
    let version = env!("CARGO_PKG_VERSION");
    let mut lines =
        vec![format!("Framestay {version} on {OS} {ARCH}, FFmpeg {ffmpeg}, {cores} CPU threads")];
    for (index, gpu) in gpus.iter().enumerate() {
        let facts: Vec<_> = gpu
            .driver
            .iter()
            .cloned()
            .chain(gpu.cuda.then(|| "CUDA".into()))
            .chain(gpu.problems.clone())
            .collect();
        lines.push(format!("GPU {index}: {}; {}", gpu.name, facts.join("; ")));
    }
    lines
}

pub fn of(devices: &Devices) -> Vec<RoundTrip> {
    let has_kernels = offered(&devices.filters).any(|filters| filters.name == "gpu");
    let mut trips = decoders(devices);
    trips.extend(offered(&devices.bridges).flat_map(bridge));
    if has_kernels {
        trips.extend(kernels());
    }
    trips.extend(offered(&devices.models).filter_map(model));
    trips.extend(encoders(devices));

    // Each real GPU of several has its own drivers, and may be another maker's.
    let real: Vec<_> =
        (0..devices.gpus.len()).filter(|&gpu| devices.gpus[gpu].kind != "software").collect();
    if real.len() < 2 {
        return trips;
    }
    let (on_gpus, mut all): (Vec<_>, Vec<_>) =
        trips.into_iter().partition(|trip| !is_software(trip));
    for gpu in real {
        all.extend(on_gpus.iter().map(|trip| RoundTrip {
            case: format!("{}, GPU {gpu}", trip.case),
            tested: format!("{} --gpus {gpu}", trip.tested),
            may_be_refused: trip.may_be_refused || trip.role == "bridge",
            ..trip.clone()
        }));
    }
    all
}

fn offered(backends: &[Backend]) -> impl Iterator<Item = &Backend> {
    backends.iter().filter(|backend| backend.available)
}

fn is_hardware_encoder(name: &str) -> bool {
    name.parse::<framestay::Encoder>().is_ok_and(framestay::Encoder::is_hardware)
}

fn is_software(trip: &RoundTrip) -> bool {
    (trip.role == "encoder" && !is_hardware_encoder(&trip.name)) || trip.name == "onnxruntime"
}

/// A round trip that starts from the test pattern as it is, and expects that back.
fn plain(role: &str, name: &str, case: &str, tested: String) -> RoundTrip {
    RoundTrip {
        role: role.into(),
        name: name.into(),
        case: case.into(),
        input: LOSSLESS.into(),
        tested,
        expected: String::new(),
        least_psnr: None,
        may_be_refused: false,
    }
}

/// Each of these codecs with its name in the table and its flags, at 8 bits and for HEVC also at 10.
fn cases<'a>(codecs: impl Iterator<Item = &'a str>) -> Vec<(String, String)> {
    let mut cases = Vec::new();
    for codec in codecs {
        cases.push((codec.into(), format!("--codec {codec}")));
        if codec == "hevc" {
            cases.push(("hevc, 10 bits".into(), "--codec hevc --depth 10".into()));
        }
    }
    cases
}

/// The hardware decoders' round trips. All standards but ProRes's demand the very frames that software makes.
fn decoders(devices: &Devices) -> Vec<RoundTrip> {
    let mut trips = Vec::new();
    for Backend { name, codecs, .. } in offered(&devices.decoders) {
        for (case, input) in cases(ENCODED.into_iter().filter(|codec| codecs.contains(codec))) {
            let tested = format!("--decoder {name} --filters cpu {LOSSLESS}");
            trips.push(RoundTrip {
                input,
                least_psnr: (case == "prores").then_some(PRORES_PSNR),
                may_be_refused: !name.ends_with("-gpu"),
                ..plain("decoder", name, &case, tested)
            });
        }
    }
    trips
}

/// A rung for surfaces has them only from a hardware decoder, and only for a hardware encoder.
fn bridge(Backend { name, .. }: &Backend) -> Vec<RoundTrip> {
    let trip = |case, codecs: &str, least_psnr| {
        let tested = format!("--bridge {name} --filters gpu --size 75% --scaler lanczos {codecs}");
        RoundTrip {
            input: "--codec h264".into(),
            expected: "--size 75% --scaler lanczos".into(),
            least_psnr: Some(least_psnr),
            may_be_refused: codecs != LOSSLESS,
            ..plain("bridge", name, case, tested)
        }
    };
    match name.parse() {
        Ok(Bridge::Vulkan) => {
            vec![trip("in", &format!("--decoder vulkan {LOSSLESS}"), KERNEL_PSNR)]
        }
        Ok(Bridge::DmaBuf | Bridge::Direct3d | Bridge::IoSurface) => vec![
            trip("in", &format!("--hwaccel on {LOSSLESS}"), KERNEL_PSNR),
            trip("out", "--hwaccel on --decoder software --codec h264", LOSSY_PSNR),
        ],
        _ => vec![trip("in and out", LOSSLESS, KERNEL_PSNR)],
    }
}

fn kernels() -> Vec<RoundTrip> {
    let watermark = format!("--watermark {PICTURE}");
    let steps = [
        ("scaling", "", "--size 60% --scaler lanczos"),
        ("round scaling", "", "--size 150% --scaler ewa-lanczos"),
        ("rotating", "", "--rotate 90"),
        ("tone mapping", "--color hdr10", "--color sdr"),
        ("deinterlacing", "", "--deinterlace field --field-order top"),
        ("debanding", "", "--deband"),
        ("denoising", "", "--denoise"),
        ("overlays", "", &watermark),
    ];
    let mut trips = Vec::new();
    for (case, input, step) in steps {
        let tested = format!("{step} --filters gpu --decoder software {LOSSLESS}");
        trips.push(RoundTrip {
            input: format!("{input} {LOSSLESS}"),
            expected: step.into(),
            least_psnr: Some(KERNEL_PSNR),
            ..plain("kernels", "gpu", case, tested)
        });
    }
    trips
}

/// A model adds detail of its own, so it only has to come near plain scaling. No flag forces ONNX Runtime onto a GPU.
fn model(Backend { name, .. }: &Backend) -> Option<RoundTrip> {
    let device = match *name {
        "executor" => "gpu",
        "onnxruntime" => "cpu",
        _ => return None,
    };
    let tested = format!("--upscale 2 --ai-device {device} --decoder software {LOSSLESS}");
    Some(RoundTrip {
        input: format!("--size 25% --duration 0.08 {LOSSLESS}"),
        expected: "--size 200%".into(),
        least_psnr: Some(LOSSY_PSNR),
        ..plain("models", name, "upscaling", tested)
    })
}

/// The encoders' round trips. Each file is decoded in software, which tests that decoder too.
fn encoders(devices: &Devices) -> Vec<RoundTrip> {
    let mut trips = Vec::new();
    for Backend { name, codecs, .. } in
        offered(&devices.encoders).filter(|encoder| encoder.name != "image")
    {
        for (case, codec) in cases(codecs.iter().copied()) {
            let tested = format!("--encoder {name} {codec} --decoder software");
            trips.push(RoundTrip {
                least_psnr: Some(LOSSY_PSNR),
                may_be_refused: is_hardware_encoder(name) && !name.ends_with("-gpu"),
                ..plain("encoder", name, &case, tested)
            });
        }
    }
    trips
}
