//! Painting egui's triangles. Its own painter knows nothing of HDR surfaces.

use super::shaders::{Shader, Shaders};
use super::{clip, gpu_failed, texture};
use crate::surface::Surface;
use egui::epaint::{ClippedPrimitive, ImageData, ImageDelta, Primitive, TextureId};
use framestay::{Result, Size};
use framestay_gpu::Gpu;
use std::collections::HashMap;
use wgpu::{BindingResource, BufferUsages};

/// Controls and subtitles, ready to be drawn.
#[derive(Default)]
pub struct Graphics {
    pub primitives: Vec<ClippedPrimitive>,
    pub pixels_per_point: f32,
    images: HashMap<TextureId, wgpu::Texture>,
    /// The textures that these primitives are the last to use.
    expiring: Vec<TextureId>,
}

impl Graphics {
    /// Takes the place of the last ones.
    pub fn update(&mut self, gpu: &Gpu, context: &egui::Context, output: egui::FullOutput) {
        for id in std::mem::replace(&mut self.expiring, output.textures_delta.free) {
            self.images.remove(&id);
        }
        for (id, delta) in &output.textures_delta.set {
            self.write(gpu, *id, delta);
        }
        self.pixels_per_point = output.pixels_per_point;
        self.primitives = context.tessellate(output.shapes, output.pixels_per_point);
    }

    /// Lets triangles show a texture of ours under this `id`, or with `None` lets go of it.
    pub fn lend(&mut self, id: TextureId, texture: Option<wgpu::Texture>) {
        match texture {
            Some(texture) => self.images.insert(id, texture),
            None => self.images.remove(&id),
        };
    }

    fn write(&mut self, gpu: &Gpu, id: TextureId, ImageDelta { image, pos, .. }: &ImageDelta) {
        let ImageData::Color(image) = image;
        let [width, height] = image.size.map(|side| side as u32);
        if pos.is_none() {
            self.images.insert(id, texture(gpu, Size::new(width, height), Surface::PLAIN.format));
        }
        let (Some(target), [x, y]) = (self.images.get(&id), pos.unwrap_or_default()) else {
            return;
        };
        let origin = wgpu::Origin3d { x: x as u32, y: y as u32, z: 0 };
        gpu.queue().write_texture(
            wgpu::TexelCopyTextureInfo { origin, ..target.as_image_copy() },
            image.as_raw(),
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * width), ..Default::default() },
            wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        );
    }

    pub fn draw(
        &self,
        shaders: &mut Shaders,
        pass: &mut wgpu::RenderPass,
        window: Size,
        surface: Surface,
    ) -> Result<()> {
        let gpu = shaders.gpu.clone();
        let blend = shaders.blend.clone();
        let upload = |bytes: &[u8], usage| gpu.upload("controls", bytes, usage).map_err(gpu_failed);
        let points = [window.width, window.height].map(|side| side as f32 / self.pixels_per_point);

        for ClippedPrimitive { clip_rect, primitive } in &self.primitives {
            let Primitive::Mesh(mesh) = primitive else { continue };
            let Some(image) = self.images.get(&mesh.texture_id) else { continue };
            if !clip(pass, *clip_rect * self.pixels_per_point, window) {
                continue;
            }
            shaders.bind(
                pass,
                Shader::Graphics,
                surface,
                &[
                    upload(bytemuck::bytes_of(&points), BufferUsages::UNIFORM)?.as_entire_binding(),
                    BindingResource::TextureView(&image.create_view(&Default::default())),
                    BindingResource::Sampler(&blend),
                ],
            );
            let corners = upload(bytemuck::cast_slice(&mesh.vertices), BufferUsages::VERTEX)?;
            let indices = upload(bytemuck::cast_slice(&mesh.indices), BufferUsages::INDEX)?;
            pass.set_vertex_buffer(0, corners.slice(..));
            pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..mesh.indices.len() as u32, 0, 0..1);
        }
        Ok(())
    }
}
