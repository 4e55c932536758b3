//! A bridge proves itself before use, since drivers that do not match can give zeros and no error.

use super::GpuPool;
use crate::{Direction, Error, Gpu, Result};
use framestay_core::layout::FrameLayout;
use framestay_core::pixel::{Chroma, PixelFormat};
use framestay_core::settings::Bridge;
use framestay_core::size::Size;

/// What is said of a bridge that does not pass the pattern.
pub const FAILED_PROOF: &str = "a test pattern does not come through it unchanged";

/// A picture with several planes and padded rows, which takes no time to copy.
const PROOF_SIZE: Size = Size::new(100, 20);

/// So many bytes without a period that rows or tiles could have. Each `seed` gives others.
pub fn test_pattern(bytes: usize, seed: u32) -> Vec<u8> {
    // Knuth's multiplicative hash, folded so that the low bytes vary too.
    let word = |index: u32| {
        let hash = index.wrapping_add(seed << 28).wrapping_mul(2_654_435_761);
        hash ^ (hash >> 15)
    };
    let words: Vec<_> = (1..=bytes.div_ceil(4) as u32).map(word).collect();
    bytemuck::cast_slice(&words)[..bytes].to_vec()
}

/// Fails unless a pattern passes between the host and the kernels on this rung.
pub fn prove(gpu: &Gpu, bridge: Bridge, direction: Direction) -> Result<()> {
    let layout = FrameLayout::new(PROOF_SIZE, PixelFormat::planar(Chroma::Yuv420, 8));
    let buffer_on = |rung| {
        GpuPool::unproven(gpu, rung, direction, layout.clone(), 1, &Default::default())?.take()
    };
    let [from, to] = match direction {
        Direction::In => [buffer_on(bridge)?, buffer_on(Bridge::Copy)?],
        Direction::Out => [buffer_on(Bridge::Copy)?, buffer_on(bridge)?],
    };

    let pattern = test_pattern(layout.bytes(), direction as u32);
    let mut found = vec![0; pattern.len()];
    from.write(&layout.view(&pattern))?;
    gpu.copy(&from, &to)?;
    to.read(&mut found)?;
    if layout.has_same_samples(&found, &pattern) {
        Ok(())
    } else {
        Err(Error::Device(FAILED_PROOF.into()))
    }
}
