//! Proof that a device runs the kernels rightly. A driver that miscompiled them would give a file that decodes to
//! other pictures than the encoder believes, and no error.

use super::{GpuBackend, Kernels};
use crate::backend::Backend;
use crate::reference::Reference;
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
pub fn try_out(gpu: &Gpu, kernels: &Kernels) -> Result<()> {
    let picture = PictureFormat {
        size: Size::new(62, 46),
        pixel: PixelFormat::planar(Chroma::Yuv420, 8),
        color: Color::BT709,
    };
    let format = Format { picture, frame_rate: Fraction::ONE };
    let options = Options::default();
    let layout = picture.layout();
    let frames: Vec<_> = (0..FRAMES).map(|number| frame(layout.bytes(), number)).collect();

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
    let expected = encode(Reference::new(&format, &options), &format, frames)?;
    if found == expected { Ok(()) } else { Err(Error::WrongResults) }
}

/// Ripples that drift, with some grain. All rows of this size are 64 bytes apart.
fn frame(bytes: usize, number: usize) -> Vec<u8> {
    let sample = |index: usize| {
        let [x, y] = [index % 64, index / 64].map(|place| (2 * place + number) as f64);
        let grain = (index + number) * index % 7;
        (128.0 + 90.0 * (x * y / 700.0).sin()) as u8 + grain as u8
    };
    (0..bytes).map(sample).collect()
}

fn encode<B: Backend>(backend: B, format: &Format, frames: Vec<B::Input>) -> Result<Vec<Packet>> {
    let mut encoder = Encoder::new(backend, format, &Options::default(), Threads::usual());
    for (pts, frame) in (0..).zip(frames) {
        encoder.send(frame, Timing { pts, seconds: 1.0, is_keyframe: false })?;
    }
    encoder.finish();
    std::iter::from_fn(|| encoder.receive().transpose()).collect()
}
