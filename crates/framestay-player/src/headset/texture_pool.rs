//! The textures that pass from the player's device to the headset's.

use crate::render;
use framestay::Size;
use framestay_gpu::{Gpu, Result, SharedTexture};
use std::sync::Arc;

/// Textures of one format. There are three at most: one that a view reads, one that waits, and one that is drawn.
pub struct TexturePool {
    writer: Gpu,
    reader: Gpu,
    format: wgpu::TextureFormat,
    textures: Vec<Arc<SharedTexture>>,
}

impl TexturePool {
    pub fn new(writer: &Gpu, reader: &Gpu, format: wgpu::TextureFormat) -> Self {
        Self { writer: writer.clone(), reader: reader.clone(), format, textures: Vec::new() }
    }

    /// A texture that nobody else holds. It returns to the pool when its last clone is dropped.
    pub fn take(&mut self, size: Size, mip_levels: u32) -> Result<Arc<SharedTexture>> {
        let descriptor = render::descriptor(size, self.format, mip_levels);
        self.textures.retain(|texture| texture.for_writing().size() == descriptor.size);
        for texture in &mut self.textures {
            if Arc::get_mut(texture).is_some() {
                return Ok(Arc::clone(texture));
            }
        }
        let texture = Arc::new(SharedTexture::new(&self.writer, &self.reader, &descriptor)?);
        self.textures.push(Arc::clone(&texture));
        Ok(texture)
    }
}
