//! A rung proves itself before use. Where OpenGL and Vulkan have drivers that do not match, shared memory reads as
//! zeros and no call fails.

use crate::objects::Texels;
use crate::slot::Slot;
use crate::texels::{Packed, Room};
use crate::{Result, Texture, error};
use framestay_core::settings::Bridge;
use framestay_gpu::{Direction, FAILED_PROOF, GpuPixels, test_pattern};

/// Passes a pattern between a `slot` and a `texture` of no other use, whose other side is the plain copy.
pub fn prove(
    slot: &mut dyn Slot,
    texture: &Texture,
    direction: Direction,
    seed: u32,
) -> Result<()> {
    let layout = &texture.layout;
    let pattern = test_pattern(layout.bytes(), seed);
    let mut found = vec![0; pattern.len()];
    let plain_like =
        |shared: &GpuPixels| GpuPixels::single(shared.gpu(), Bridge::Copy, direction, layout);

    match direction {
        Direction::Out => {
            slot.write(texture, &mut |room| match room {
                Room::Bytes(bytes) => {
                    bytes.copy_from_slice(&pattern);
                    Ok(())
                }
                Room::Buffer(shared) => {
                    let plain = plain_like(shared)?;
                    plain.write(&layout.view(&pattern))?;
                    shared.gpu().copy(&plain, shared).map(drop)
                }
            })?;
            texture.download(Texels::Host(&mut found))?;
        }
        Direction::In => {
            texture.upload(Texels::Host(&pattern))?;
            slot.start_reading(texture)?;
            slot.finish_reading(&mut |packed| match packed {
                Packed::Bytes(bytes) => {
                    found.copy_from_slice(bytes);
                    Ok(())
                }
                Packed::Buffer(shared) => {
                    let plain = plain_like(shared)?;
                    shared.gpu().copy(shared, &plain)?;
                    plain.read(&mut found)
                }
            })?;
        }
    }
    if layout.has_same_samples(&found, &pattern) { Ok(()) } else { Err(error(FAILED_PROOF)) }
}
