//! Encoding clips with either backend.

use crate::clips::{self, Clip, Content};
use crate::stream::Stream;
use framestay_core::color::Transfer;
use framestay_core::settings::{Bridge, Effort};
use framestay_core::threads::Threads;
use framestay_encoding::backend::Backend;
use framestay_encoding::gpu::{GpuBackend, KernelCoder, Kernels, try_out};
use framestay_encoding::reference::{Reference, ScalarCoder};
use framestay_encoding::{Cap, Encoder, Format, Options, Rate};
use framestay_gpu::{Card, Direction, Gpu, GpuPixels, GpuPool, Scope, survey};
use std::sync::OnceLock;

/// A standard that has both backends.
pub trait Tested: KernelCoder + ScalarCoder {}

impl<S: KernelCoder + ScalarCoder> Tested for S {}

/// The machine's first GPU, or else lavapipe.
pub fn first_gpu() -> Gpu {
    let cards = survey(Scope { cuda: false, kernels: true });
    let card = cards.iter().find(|card| card.adapter().is_some());
    card.map(Card::open).expect("lavapipe is installed").unwrap()
}

/// The encoders of one standard.
pub struct Harness<S> {
    /// FFmpeg's name for the standard's raw streams.
    name: &'static str,
    device: OnceLock<(Gpu, Kernels<S>)>,
}

impl<S: Tested> Harness<S> {
    /// The encoders whose streams have this `name` in FFmpeg. A GPU is opened once it is needed.
    pub const fn new(name: &'static str) -> Self {
        Self { name, device: OnceLock::new() }
    }

    fn device(&self) -> &(Gpu, Kernels<S>) {
        self.device.get_or_init(|| {
            let gpu = first_gpu();
            let kernels = Kernels::new(gpu.device());
            try_out(&gpu, &kernels).unwrap();
            (gpu, kernels)
        })
    }

    /// A backend as jobs have it.
    pub fn gpu_backend(&self, format: &Format, options: &Options) -> GpuBackend<S> {
        let (gpu, kernels) = self.device();
        GpuBackend::new(gpu, kernels, format, options).unwrap()
    }

    /// Puts each frame that it is given on the GPU.
    pub fn uploader(&self, format: &Format) -> impl FnMut(&[u8]) -> GpuPixels {
        let (gpu, _) = self.device();
        let layout = format.picture.layout();
        let pool = GpuPool::new(
            gpu,
            Bridge::Staging,
            Direction::In,
            layout.clone(),
            2 * S::batch(format),
            &Default::default(),
        );
        let mut pool = pool.unwrap();
        move |bytes| {
            let pixels = pool.take().unwrap();
            pixels.write(&layout.view(bytes)).unwrap();
            pixels
        }
    }

    /// Encodes with a `backend`, which gets each frame as `input` makes it.
    pub fn encode_with<B: Backend>(
        &self,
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
        Stream {
            name: self.name,
            format: clip.format,
            headers: encoder.headers().to_vec(),
            packets,
        }
    }

    /// Encodes with the kernels.
    pub fn on_gpu(&self, clip: &Clip, options: &Options) -> Stream {
        let backend = self.gpu_backend(&clip.format, options).giving_decoded();
        self.encode_with(backend, clip, options, self.uploader(&clip.format))
    }

    /// Encodes with the kernels' reference.
    pub fn by_reference(&self, clip: &Clip, options: &Options) -> Stream {
        self.encode_with(Reference::<S>::new(&clip.format, options), clip, options, <[u8]>::to_vec)
    }
}

/// The usual options at another quality.
pub fn at_crf(crf: f64) -> Options {
    Options { rate: Rate::Crf(crf), ..Options::default() }
}

/// A clip and options by chance, of at least `least` pixels each way. The seeds take each content in turn, and then
/// again at the other depth.
pub fn seeded<S: Tested>(seed: u64, least: u32) -> (Clip, Options) {
    let random = &mut fastrand::Rng::with_seed(seed);
    let most = least + [12, 60, 150][random.usize(..3)];
    let mut format =
        clips::format(2 * random.u32(least / 2..most / 2), 2 * random.u32(least / 2..most / 2));
    if seed / Content::ALL.len() as u64 % 2 == 1 {
        format.picture.pixel.depth = S::MOST_DEPTH;
    }
    format.picture.color.transfer =
        [Transfer::Bt709, Transfer::Pq, Transfer::Hlg][seed as usize % 3];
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
