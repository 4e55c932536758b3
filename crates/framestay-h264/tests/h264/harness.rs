//! Encoding clips with either backend, and decoding them with FFmpeg.

use crate::clips::{self, Clip, Content};
use framestay_core::settings::{Bridge, Effort};
use framestay_core::threads::Threads;
use framestay_gpu::{Card, Direction, Gpu, GpuPixels, GpuPool, Scope, survey};
use framestay_h264::backend::Backend;
use framestay_h264::gpu::{GpuBackend, Kernels, try_out};
use framestay_h264::reference::Reference;
use framestay_h264::{Cap, Encoder, Format, Options, Packet, Rate};
use std::process::Command;
use std::sync::LazyLock;

static DEVICE: LazyLock<(Gpu, Kernels)> = LazyLock::new(|| {
    let cards = survey(Scope { cuda: false, kernels: true });
    let gpu = cards
        .iter()
        .find(|card| card.adapter().is_some())
        .map(Card::open)
        .expect("lavapipe is installed")
        .unwrap();
    let kernels = Kernels::new(gpu.device());
    try_out(&gpu, &kernels).unwrap();
    (gpu, kernels)
});

pub fn gpu_backend(format: &Format, options: &Options) -> GpuBackend {
    GpuBackend::new(&DEVICE.0, &DEVICE.1, format, options).unwrap()
}

/// Puts each frame that it is given on the GPU.
pub fn uploader(format: &Format) -> impl FnMut(&[u8]) -> GpuPixels {
    let layout = format.picture.layout();
    let slots = 2 * framestay_h264::BATCH;
    let mut pool = GpuPool::new(
        &DEVICE.0,
        Bridge::Staging,
        Direction::In,
        layout.clone(),
        slots,
        &Default::default(),
    )
    .unwrap();
    move |bytes| {
        let pixels = pool.take().unwrap();
        pixels.write(&layout.view(bytes)).unwrap();
        pixels
    }
}

/// A coded clip.
#[derive(PartialEq)]
pub struct Stream {
    pub headers: Vec<u8>,
    pub packets: Vec<Packet>,
}

pub fn encode_with<B: Backend>(
    backend: B,
    clip: &Clip,
    options: &Options,
    mut input: impl FnMut(&[u8]) -> B::Input,
) -> Stream {
    let mut encoder = Encoder::new(backend, &clip.format, options, Threads::usual());
    let mut packets = Vec::new();
    for (bytes, timing) in &clip.frames {
        encoder.send(input(bytes), *timing).unwrap();
        packets.extend(std::iter::from_fn(|| encoder.receive().unwrap()));
    }
    encoder.finish();
    packets.extend(std::iter::from_fn(|| encoder.receive().unwrap()));
    assert_eq!(packets.len(), clip.frames.len());
    Stream { headers: encoder.headers().to_vec(), packets }
}

pub fn on_gpu(clip: &Clip, options: &Options) -> Stream {
    encode_with(
        gpu_backend(&clip.format, options).giving_decoded(),
        clip,
        options,
        uploader(&clip.format),
    )
}

pub fn by_reference(clip: &Clip, options: &Options) -> Stream {
    encode_with(Reference::new(&clip.format, options), clip, options, <[u8]>::to_vec)
}

pub fn at_crf(crf: f64) -> Options {
    Options { rate: Rate::Crf(crf), ..Options::default() }
}

/// A clip and options by chance, of at least `least` pixels each way. The seeds take each content in turn.
pub fn seeded(seed: u64, least: u32) -> (Clip, Options) {
    let random = &mut fastrand::Rng::with_seed(seed);
    let most = least + [12, 60, 150][random.usize(..3)];
    let mut format =
        clips::format(2 * random.u32(least / 2..most / 2), 2 * random.u32(least / 2..most / 2));
    if random.bool() {
        format.picture.pixel = format.picture.pixel.for_hardware();
    }
    let content = Content::ALL[seed as usize % Content::ALL.len()];
    let mut clip = Clip::new(format, content, [1, 2, 12, 19, 27][random.usize(..5)]);
    for (_, timing) in &mut clip.frames {
        timing.is_keyframe = random.u32(..30) == 0;
    }

    let bitrate = format.picture.size.area() as f64 * 30.0 * random.f64() + 20_000.0;
    let options = Options {
        follows_cuts: !seed.is_multiple_of(5),
        rate: if random.u32(..4) == 0 {
            Rate::Bitrate(bitrate)
        } else {
            Rate::Crf([1, 10, 18, 23, 30, 51][random.usize(..6)].into())
        },
        cap: (random.u32(..6) == 0).then_some(Cap { bitrate, buffer: bitrate }),
        effort: Effort::ALL[random.usize(..Effort::ALL.len())],
        keyframe_interval: [1, 6, 250, 250, 250][random.usize(..5)],
    };
    (clip, options)
}

impl Stream {
    pub fn bytes(&self) -> Vec<u8> {
        self.packets
            .iter()
            .fold(self.headers.clone(), |bytes, packet| [bytes, packet.data.clone()].concat())
    }

    pub fn bits(&self) -> f64 {
        self.packets.iter().map(|packet| 8.0 * packet.data.len() as f64).sum()
    }

    pub fn keyframes(&self) -> Vec<i64> {
        self.packets.iter().filter(|packet| packet.is_keyframe).map(|packet| packet.pts).collect()
    }

    /// What one of FFmpeg's programs prints of it, which must have no complaint. Its name takes the place of `IN`.
    pub fn through(&self, command: &str) -> Vec<u8> {
        let file = tempfile::Builder::new().suffix(".h264").tempfile().unwrap();
        std::fs::write(&file, self.bytes()).unwrap();
        let mut words = command
            .split_whitespace()
            .map(|word| if word == "IN" { file.path().as_os_str() } else { word.as_ref() });
        let output = Command::new(words.next().unwrap())
            .args(["-v", "warning"])
            .args(words)
            .output()
            .unwrap();
        assert!(
            output.status.success() && output.stderr.is_empty(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        output.stdout
    }

    /// The encoder's own decoded frames in the order of showing, each as three planes without padding.
    pub fn decoded(&self, format: &Format) -> Vec<u8> {
        let size = format.picture.size;
        let mut packets: Vec<_> = self.packets.iter().collect();
        packets.sort_by_key(|packet| packet.pts);
        let mut bytes = Vec::new();
        for macroblocks in packets.iter().map(|packet| packet.decoded.as_ref().unwrap()) {
            for (start, side) in [(0, 16), (256, 8), (320, 8)] {
                for y in 0..size.height as usize * side / 16 {
                    let sample = |x| {
                        macroblocks[format.grid().index([x / side, y / side])]
                            [start + y % side * side + x % side]
                    };
                    bytes.extend((0..size.width as usize * side / 16).map(sample));
                }
            }
        }
        bytes
    }

    /// The PSNR of its worst frame against a `clip` of three planes.
    pub fn least_psnr(&self, clip: &Clip) -> f64 {
        let layout = clip.format.picture.layout();
        let psnr = |(decoded, (source, _)): (&[u8], &(Vec<u8>, _))| {
            let planes = layout.view(source);
            let samples = planes.iter().flat_map(|plane| plane.rows().flatten());
            let squares: f64 = samples
                .zip(decoded)
                .map(|(&one, &other)| f64::from(one.abs_diff(other)).powi(2))
                .sum();
            10.0 * (255.0 * 255.0 * decoded.len() as f64 / squares).log10()
        };
        self.decoded(&clip.format)
            .chunks(layout.pixel_bytes())
            .zip(&clip.frames)
            .map(psnr)
            .fold(f64::INFINITY, f64::min)
    }
}
