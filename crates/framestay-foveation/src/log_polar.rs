//! Foveation in kernels, for any device.

use crate::module::{Kernel, Module};
use framestay_gpu::Commands;
use std::f32::consts::{E, TAU};

/// The pixels between two samples on the fovea's edge. The spacing grows in proportion to the distance from the gaze,
/// as the smallest detail that an eye resolves does.
pub const FIRST_SPACING: f32 = 1.5;

pub struct LogPolar {
    shade_rings: Kernel,
    resolve: Kernel,
}

/// The columns and rows that reach so many pixels from the gaze, for any fovea up to `largest_radius`.
fn extent(largest_radius: f32, reach: f32) -> [u32; 2] {
    let angles = |radius: f32| (TAU * radius / FIRST_SPACING).ceil();
    // A larger fovea has finer rings, but less room outside it. This radius needs the most.
    let neediest = largest_radius.min(reach / E);
    let rings = (reach / neediest).ln() * angles(neediest) / TAU;

    // Both have a sample at either end, and one to spare for the GPU's rounding.
    [angles(largest_radius) as u32 + 2, rings.ceil() as u32 + 2]
}

impl LogPolar {
    pub fn new(module: &Module) -> Self {
        let target = module.descriptor.target;
        let diagonal = (target.width() as f32).hypot(target.height() as f32);
        let [width, height] = extent(module.descriptor.largest_radius, diagonal);
        let rings = module.gpu.device().create_texture(&wgpu::TextureDescriptor {
            label: Some("the periphery's rings"),
            size: wgpu::Extent3d { width, height, ..target.size() },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: target.format(),
            usage: wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        Self {
            shade_rings: module.kernel("foveation_shade_rings", &rings, None),
            resolve: module.kernel("foveation_resolve", target, Some(&rings)),
        }
    }

    pub fn record(&self, commands: &mut Commands, groups: &[&wgpu::BindGroup]) {
        self.shade_rings.record(commands, groups);
        self.resolve.record(commands, groups);
    }
}
