//! The noise that is added before samples are rounded, so that gradients do not become bands.
//!
//! It is the R2 low-discrepancy sequence (Roberts, 2018) over the picture: nearly as fine-grained
//! as blue noise, and made of integer sums, so every route gets the same values without a table.

use framestay_core::time::{Fraction, Timestamp};

/// 2^32 over the plastic number, and over its square.
pub(crate) const STEP_X: u32 = 3_242_174_889;
pub(crate) const STEP_Y: u32 = 2_447_445_414;
/// 2^32 over the golden ratio.
const STEP_PHASE: u32 = 2_654_435_769;

/// From a signed 32-bit number to just under half a step either way. The margin keeps a value that
/// is already whole from moving, despite rounding errors before it.
pub(crate) const SCALE: f32 = 0.96 / 4_294_967_296.0;

/// The number of patterns that frames choose from.
pub(crate) const PHASES: u32 = 64;

/// The pattern of a frame. It follows from the time alone, never from the frames before it.
pub(crate) fn phase(time: Timestamp) -> u32 {
    let microseconds = time.ticks_of(Fraction::MICROSECOND) as u32;
    microseconds.wrapping_mul(STEP_PHASE) >> (32 - PHASES.ilog2())
}

/// Where the sequence starts for a component (0 to 2) in a phase.
pub(crate) fn seed(phase: u32, component: u32) -> u32 {
    (phase * 3 + component).wrapping_mul(STEP_PHASE)
}

/// The noise at a sample, in steps of the output.
#[inline(always)]
pub(crate) fn noise(seed: u32, x: u32, y: u32) -> f32 {
    seed.wrapping_add(x.wrapping_mul(STEP_X)).wrapping_add(y.wrapping_mul(STEP_Y)) as i32 as f32
        * SCALE
}
