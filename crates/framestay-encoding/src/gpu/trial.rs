//! Proof that a device runs the kernels rightly. A driver that miscompiled them would give a file that decodes to
//! other pictures than the encoder believes, and no error.

use super::{GpuBackend, KernelCoder, Kernels};
use crate::backend::Backend;
use crate::reference::{Reference, ScalarCoder};
use crate::{Encoder, Error, Format, Options, Packet, Result, Timing};
use framestay_core::color::Color;
use framestay_core::pixel::{Chroma, PictureFormat, PixelFormat};
use framestay_core::pool::CancelScope;
use framestay_core::settings::Bridge;
use framestay_core::size::Size;
use framestay_core::threads::Threads;
use framestay_core::time::Fraction;
use framestay_gpu::{Direction, Gpu, GpuPool};

/// A keyframe, a P picture, and B pictures at two depths.
const FRAMES: usize = 5;

/// Encodes a few small frames with the `kernels` and with their reference, and fails unless the two agree.
pub fn try_out<S: KernelCoder + ScalarCoder>(gpu: &Gpu, kernels: &Kernels<S>) -> Result<()> {
    let picture = PictureFormat {
        size: Size::new(62, 46),
        pixel: PixelFormat::planar(Chroma::Yuv420, S::MOST_DEPTH),
        color: Color::BT709,
    };
    let format = Format { picture, frame_rate: Fraction::ONE };
    let options = Options::default();
    let layout = picture.layout();
    let frames: Vec<_> = (0..FRAMES).map(|number| frame(&picture, number)).collect();

    let mut pool = GpuPool::new(
        gpu,
        Bridge::Copy,
        Direction::In,
        layout.clone(),
        FRAMES,
        &CancelScope::default(),
    )?;
    let mut uploaded = Vec::new();
    for bytes in &frames {
        let pixels = pool.take()?;
        pixels.write(&layout.view(bytes))?;
        uploaded.push(pixels);
    }
    let backend = GpuBackend::new(gpu, kernels, &format, &options)?.giving_decoded();
    let found = encode(backend, &format, uploaded)?;
    let expected = encode(Reference::<S>::new(&format, &options), &format, frames)?;
    if found == expected { Ok(()) } else { Err(Error::WrongResults) }
}

/// Ripples that drift, with some grain. Rows of luma are 64 samples apart.
fn frame(picture: &PictureFormat, number: usize) -> Vec<u8> {
    let scale = f64::from(1 << (picture.pixel.depth - 8));
    let sample = |index: usize| {
        let [x, y] = [index % 64, index / 64].map(|place| (2 * place + number) as f64);
        let grain = (index + number) * index % 7;
        (scale * (128.0 + 90.0 * (x * y / 700.0).sin() + grain as f64)) as u16
    };
    let sample_bytes = picture.pixel.sample_bytes();
    let byte = |index: usize| sample(index / sample_bytes).to_le_bytes()[index % sample_bytes];
    (0..picture.layout().bytes()).map(byte).collect()
}

fn encode<B: Backend>(backend: B, format: &Format, frames: Vec<B::Input>) -> Result<Vec<Packet>> {
    let mut encoder = Encoder::new(backend, format, &Options::default(), Threads::usual());
    for (pts, frame) in (0..).zip(frames) {
        encoder.send(frame, Timing { pts, seconds: 1.0, is_keyframe: false })?;
    }
    encoder.finish();
    std::iter::from_fn(|| encoder.receive().transpose()).collect()
}
