//! Whether two decoders have made the same picture.

use super::Frame;
use crate::Result;
use framestay_core::layout::Plane;
use framestay_core::pixel::PixelFormat;

/// The mean error, as a share of the range, that is still the same picture. The older codecs allow decoders some.
const TOLERANCE: f64 = 0.004;

impl Frame {
    /// Whether it has the size and about the samples of `other`, however and wherever each stores them.
    pub fn resembles(&self, other: &Self) -> Result<bool> {
        let in_system =
            |frame: &Self| if frame.is_surface() { frame.downloaded() } else { frame.share() };
        let [one, other] = [in_system(self)?, in_system(other)?];
        let (Some(ours), Some(theirs)) = (one.pixel(), other.pixel()) else { return Ok(false) };
        let (Some(our_planes), Some(their_planes)) = (one.planes(), other.planes()) else {
            return Ok(false);
        };
        if (one.size(), ours.chroma, ours.depth) != (other.size(), theirs.chroma, theirs.depth) {
            return Ok(false);
        }

        let is_close = |component| {
            let pairs = samples(&our_planes, ours, component).zip(samples(
                &their_planes,
                theirs,
                component,
            ));
            let (error, count) = pairs.fold((0, 0u64), |(error, count), (one, other)| {
                (error + u64::from(one.abs_diff(other)), count + 1)
            });
            error as f64 <= TOLERANCE * f64::from(ours.max_value()) * count as f64
        };
        Ok((0..3).all(is_close))
    }
}

fn samples<'a>(
    planes: &[Plane<'a>],
    pixel: PixelFormat,
    component: usize,
) -> impl Iterator<Item = u16> + use<'a> {
    let shares_plane = pixel.is_interleaved() && component > 0;
    let (plane, first, step) = if shares_plane { (1, component - 1, 2) } else { (component, 0, 1) };
    let value = move |bytes: &[u8]| {
        u16::from_le_bytes([bytes[0], *bytes.get(1).unwrap_or(&0)]) >> pixel.shift()
    };
    planes[plane]
        .rows()
        .flat_map(move |row| row.chunks(pixel.sample_bytes()).skip(first).step_by(step).map(value))
}
