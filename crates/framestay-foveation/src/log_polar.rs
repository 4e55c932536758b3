//! Foveation in kernels, for any device.

use crate::PassDescriptor;
use crate::module::{FIRST_SPACING, Kernel, Module};
use framestay_gpu::Commands;
use std::f32::consts::{E, TAU};

pub struct LogPolar {
    rings: wgpu::Texture,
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
        let descriptor = module.descriptor;
        let [width, height] = extent(descriptor.largest_radius, descriptor.diagonal());
        let size = wgpu::Extent3d { width, height, ..descriptor.size };
        let rings = PassDescriptor { size, ..descriptor }
            .create_target(module.gpu, wgpu::TextureUsages::TEXTURE_BINDING);
        Self {
            shade_rings: module.kernel("foveation_shade_rings", None),
            resolve: module.kernel("foveation_resolve", Some(&rings)),
            rings,
        }
    }

    pub fn record(
        &self,
        commands: &mut Commands,
        target: &wgpu::Texture,
        groups: &[&wgpu::BindGroup],
    ) {
        self.shade_rings.record(commands, &self.rings, groups);
        self.resolve.record(commands, target, groups);
    }
}
