//! Extended dynamic range on macOS.

use objc2_quartz_core::CAEDRMetadata;
use wgpu::hal::api::Metal;

/// The range of the usual mastering display, in nits.
const BLACK: f32 = 0.005;
const PEAK: f32 = 1000.0;

/// The nits of a 1 in PQ.
const PQ_PEAK: f32 = 10_000.0;

/// Says whether a window's `surface` has PQ, after each configuration. Only a layer with metadata is tone-mapped to the
/// headroom that its display has at the moment; any other is clipped there.
pub fn describe_edr(surface: &wgpu::Surface, is_pq: bool) {
    let metadata = is_pq.then(|| {
        CAEDRMetadata::HDR10MetadataWithMinLuminance_maxLuminance_opticalOutputScale(
            BLACK, PEAK, PQ_PEAK,
        )
    });
    // SAFETY: the layer stays wgpu's, which does not use this property.
    if let Some(hal) = unsafe { surface.as_hal::<Metal>() } {
        hal.render_layer().lock().setEDRMetadata(metadata.as_deref());
    }
}
