//! What `sphere.wgsl` needs in order to show a picture around its viewer.

use super::shaders::{Shader, Shaders};
use super::unpack::SIGNAL;
use super::{begin, gpu_failed};
use crate::surface::Surface;
use framestay::{Result, Size};
use framestay_core::sphere::Sphere;
use std::sync::Arc;
use wgpu::{BindingResource, BufferUsages, TextureView};

/// The last mip level has at least so many pixels on its shorter side, which keeps eyes and faces apart.
const SMALLEST_LEVEL: u32 = 32;

/// The number of mip levels that a picture of this `size` gets.
pub fn level_count(size: Size) -> u32 {
    (size.width.min(size.height) / SMALLEST_LEVEL).max(1).ilog2() + 1
}

/// One mip `level` of a texture.
pub fn level_of(texture: &wgpu::Texture, level: u32) -> TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        base_mip_level: level,
        mip_level_count: Some(1),
        ..Default::default()
    })
}

/// Records the making of each smaller level of `signal` from the one above it.
pub fn fill_levels(
    shaders: &mut Shaders,
    commands: &mut wgpu::CommandEncoder,
    signal: &wgpu::Texture,
) {
    let blend = shaders.blend.clone();
    let surface = Surface { format: signal.format(), ..SIGNAL };
    for level in 1..signal.mip_level_count() {
        let above = level_of(signal, level - 1);
        let resources = [BindingResource::TextureView(&above), BindingResource::Sampler(&blend)];
        let mut pass = begin(commands, &level_of(signal, level));
        shaders.bind(&mut pass, Shader::Halve, surface, &resources);
        pass.draw(0..3, 0..1);
    }
}

/// A picture with all its mip levels, and how it lies around the viewer.
#[derive(Clone)]
pub struct Surround {
    pub sphere: Arc<Sphere>,
    table: wgpu::Buffer,
    pub levels: TextureView,
}

impl Surround {
    /// Records the making of the smaller levels of `signal`. The `last` picture's table is used again if it is of this `sphere`.
    pub fn new(
        shaders: &mut Shaders,
        commands: &mut wgpu::CommandEncoder,
        signal: &wgpu::Texture,
        sphere: &Arc<Sphere>,
        last: Option<Self>,
    ) -> Result<Self> {
        fill_levels(shaders, commands, signal);
        let table = match last.filter(|last| last.sphere == *sphere) {
            Some(last) => last.table,
            None => {
                let words = sphere.table();
                let bytes = bytemuck::cast_slice(&words);
                shaders
                    .gpu
                    .upload("a projection", bytes, BufferUsages::STORAGE)
                    .map_err(gpu_failed)?
            }
        };
        Ok(Self {
            sphere: Arc::clone(sphere),
            table,
            levels: signal.create_view(&Default::default()),
        })
    }

    /// The first two bindings of a shader that has `sphere.wgsl`.
    pub fn resources(&self) -> [BindingResource<'_>; 2] {
        [self.table.as_entire_binding(), BindingResource::TextureView(&self.levels)]
    }
}
