//! Copies between a frame's buffer and a texture for each of its planes, for an API whose surfaces wgpu can wrap.

use super::repitch::Repitch;
use super::{Shape, Texel, release_after};
use crate::{Direction, Gpu, GpuPixels, Result};
use framestay_core::size::Size;
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

pub struct TextureCopier {
    gpu: Gpu,
    shape: Shape,
    direction: Direction,
    padded: wgpu::Buffer,
    repitch: Repitch,
}

/// The texture for a plane of this `size`. Its integers are copied bit for bit, and need no feature of the device's.
pub fn descriptor(size: Size, texel: Texel) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: Some("a plane of a surface"),
        size: extent(size),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: match texel {
            Texel::R8 => TextureFormat::R8Uint,
            Texel::Rg8 => TextureFormat::Rg8Uint,
            Texel::R16 => TextureFormat::R16Uint,
            Texel::Rg16 => TextureFormat::Rg16Uint,
            Texel::Rgb10A2 => TextureFormat::Rgb10a2Uint,
        },
        usage: TextureUsages::COPY_SRC | TextureUsages::COPY_DST,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

fn extent(size: Size) -> wgpu::Extent3d {
    wgpu::Extent3d { width: size.width, height: size.height, depth_or_array_layers: 1 }
}

impl TextureCopier {
    pub fn new(gpu: &Gpu, shape: &Shape, direction: Direction) -> Result<Self> {
        let usage = BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        Ok(Self {
            gpu: gpu.clone(),
            shape: shape.clone(),
            direction,
            padded: gpu.buffer("a surface's rows", shape.layout.padded().bytes(), usage)?,
            repitch: Repitch::new(gpu, shape, &shape.layout.padded(), direction)?,
        })
    }

    /// Copies a frame, and lets go of its textures once that is over.
    pub fn copy<T: AsRef<[wgpu::Texture]>>(&self, textures: T, pixels: &GpuPixels) -> Result<()> {
        let mut commands = self.gpu.encoder();
        if self.direction == Direction::Out {
            self.repitch.record(&mut commands, &self.padded, pixels.buffer());
        }
        let padded = self.shape.layout.padded();
        for ((texture, place), &(size, _)) in
            textures.as_ref().iter().zip(padded.planes()).zip(&self.shape.planes)
        {
            let layout = wgpu::TexelCopyBufferLayout {
                offset: place.offset as u64,
                bytes_per_row: Some(place.pitch as u32),
                rows_per_image: None,
            };
            let rows = wgpu::TexelCopyBufferInfo { buffer: &self.padded, layout };
            match self.direction {
                Direction::In => {
                    commands.copy_texture_to_buffer(texture.as_image_copy(), rows, extent(size))
                }
                Direction::Out => {
                    commands.copy_buffer_to_texture(rows, texture.as_image_copy(), extent(size))
                }
            }
        }
        if self.direction == Direction::In {
            self.repitch.record(&mut commands, &self.padded, pixels.buffer());
        }
        let ticket = self.gpu.submit_ticket(commands, &[pixels])?;
        release_after(ticket.wait(), textures)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{GpuPool, Scope, survey, test_pattern};
    use framestay_core::pixel::{Chroma, PixelFormat};
    use framestay_core::settings::Bridge;
    use std::sync::Arc;

    fn open() -> Gpu {
        survey(Scope { cuda: false, kernels: true })
            .iter()
            .find_map(|card| card.open().ok())
            .unwrap()
    }

    /// Stands in for an IOSurface: planes that are larger than the picture, and an owner that can be counted.
    #[derive(Clone)]
    struct Surface(Arc<Vec<wgpu::Texture>>);

    impl Surface {
        fn new(gpu: &Gpu, shape: &Shape) -> Self {
            let larger = |&(size, texel): &(Size, Texel)| {
                descriptor(Size::new(size.width + 5, size.height + 3), texel)
            };
            Self(Arc::new(
                shape
                    .planes
                    .iter()
                    .map(|plane| gpu.device().create_texture(&larger(plane)))
                    .collect(),
            ))
        }
    }

    impl AsRef<[wgpu::Texture]> for Surface {
        fn as_ref(&self) -> &[wgpu::Texture] {
            &self.0
        }
    }

    fn pixels(gpu: &Gpu, shape: &Shape) -> GpuPixels {
        let pool = GpuPool::new(
            gpu,
            Bridge::Copy,
            Direction::In,
            shape.layout.clone(),
            1,
            &Default::default(),
        );
        pool.unwrap().take().unwrap()
    }

    #[test]
    fn frames_pass_through_textures_unchanged_and_those_are_let_go_of() {
        let gpu = open();
        for (size, depth) in
            [(Size::new(70, 38), 8), (Size::new(333, 21), 10), (Size::new(256, 16), 8)]
        {
            let shape =
                Shape::of_video(size, PixelFormat::planar(Chroma::Yuv420, depth).for_hardware())
                    .unwrap();
            let surface = Surface::new(&gpu, &shape);
            let [source, target] = [(); 2].map(|()| pixels(&gpu, &shape));
            let pattern = test_pattern(shape.layout.bytes(), 1);
            source.write(&shape.layout.view(&pattern)).unwrap();

            for (direction, pixels) in [(Direction::Out, &source), (Direction::In, &target)] {
                TextureCopier::new(&gpu, &shape, direction)
                    .unwrap()
                    .copy(surface.clone(), pixels)
                    .unwrap();
                assert_eq!(Arc::strong_count(&surface.0), 1);
            }
            let mut bytes = vec![0; pattern.len()];
            target.read(&mut bytes).unwrap();
            assert!(shape.layout.has_same_samples(&bytes, &pattern), "{size}");
        }
    }

    #[test]
    fn a_lost_device_fails_the_copy() {
        let gpu = open();
        let shape = Shape::of_rgb10(Size::new(16, 16));
        let copier = TextureCopier::new(&gpu, &shape, Direction::In).unwrap();
        let surface = Surface::new(&gpu, &shape);
        let target = pixels(&gpu, &shape);
        gpu.device().destroy();
        assert!(gpu.is_lost() && copier.copy(surface, &target).is_err());
    }
}
