//! The driver of `repitch.wgsl`. Direct3D 12 and wgpu copy textures only to rows that are padded further than ours, and
//! Quick Sync codes a surface's rows and columns beyond the picture too.

use super::Shape;
use crate::{Commands, Direction, Gpu, GpuPixels, KernelSource, Result, bind_buffers};
use framestay_core::layout::FrameLayout;
use framestay_core::settings::Bridge;

const WGSL: &str = include_str!("repitch.wgsl");

const WORKGROUP: [u32; 2] = [64, 4];

/// Copies frames between our own layout and another of the same planes.
pub struct Repitch {
    gpu: Gpu,
    direction: Direction,
    kernel: wgpu::ComputePipeline,
    planes: wgpu::Buffer,
    workgroups: [u32; 3],
}

impl Repitch {
    /// A copy into or out of a buffer of `shape`, whose other end has the layout `padded`.
    pub fn new(
        gpu: &Gpu,
        shape: &Shape,
        padded: &FrameLayout,
        direction: Direction,
    ) -> Result<Self> {
        let (source, destination) = match direction {
            Direction::In => (padded, &shape.layout),
            Direction::Out => (&shape.layout, padded),
        };
        let mut planes = Vec::new();
        let mut workgroups = [0, 0, shape.planes.len() as u32];
        for ((from, to), (_, texel)) in
            source.planes().iter().zip(destination.planes()).zip(&shape.planes)
        {
            let row_words = to.row_bytes.div_ceil(4);
            let of_source = [from.offset / 4, from.pitch / 4, from.row_bytes, from.rows];
            let of_destination = [to.offset / 4, to.pitch / 4, row_words, to.rows];
            planes.extend(of_source.into_iter().chain(of_destination).map(|number| number as u32));
            planes.push(texel.bytes());
            workgroups[0] = workgroups[0].max((row_words as u32).div_ceil(WORKGROUP[0]));
            workgroups[1] = workgroups[1].max((to.rows as u32).div_ceil(WORKGROUP[1]));
        }
        let planes = bytemuck::cast_slice(&planes);
        Ok(Self {
            gpu: gpu.clone(),
            direction,
            kernel: KernelSource::new("repitch", WGSL).compile(gpu.device()),
            planes: gpu.upload("a frame's planes", planes, wgpu::BufferUsages::STORAGE)?,
            workgroups,
        })
    }

    pub fn record(&self, commands: &mut Commands, padded: &wgpu::Buffer, ours: &wgpu::Buffer) {
        let buffers = match self.direction {
            Direction::In => [&self.planes, padded, ours],
            Direction::Out => [&self.planes, ours, padded],
        };
        let mut pass = commands.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.kernel);
        pass.set_bind_group(0, &bind_buffers(self.gpu.device(), &self.kernel, 0, &buffers), &[]);
        let [across, down, planes] = self.workgroups;
        pass.dispatch_workgroups(across, down, planes);
    }
}

/// Enlarges frames to the size of their surfaces, by repeating their right and bottom edges.
pub struct Padding {
    repitch: Repitch,
    padded: GpuPixels,
}

impl Padding {
    /// Pads frames of the shape `picture` to the shape `surface`.
    pub fn new(gpu: &Gpu, picture: &Shape, surface: &Shape) -> Result<Self> {
        Ok(Self {
            repitch: Repitch::new(gpu, picture, &surface.layout, Direction::Out)?,
            padded: GpuPixels::single(gpu, Bridge::Copy, Direction::Out, &surface.layout)?,
        })
    }

    /// Submits the padding of a frame, and gives the buffer that has the result until the next call.
    pub fn pad(&mut self, pixels: &GpuPixels) -> Result<&GpuPixels> {
        let gpu = &self.repitch.gpu;
        let mut commands = gpu.encoder();
        self.repitch.record(&mut commands, self.padded.buffer(), pixels.buffer());
        gpu.submit_ticket(commands, &[&self.padded, pixels])?;
        Ok(&self.padded)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Scope, survey, test_pattern};
    use framestay_core::pixel::{Chroma, PixelFormat};
    use framestay_core::size::Size;

    #[test]
    fn padding_repeats_the_last_texel_and_the_last_row() {
        let gpu = survey(Scope { cuda: false, kernels: true })[0].shared().unwrap();
        for (size, depth) in
            [(Size::new(70, 38), 8), (Size::new(67, 33), 8), (Size::new(66, 48), 10)]
        {
            let pixel = PixelFormat::planar(Chroma::Yuv420, depth).for_hardware();
            let [picture, surface] =
                [size, Size::new(80, 48)].map(|size| Shape::of_video(size, pixel).unwrap());
            let pattern = test_pattern(picture.layout.bytes(), 1);
            let source = picture.layout.view(&pattern);
            let pixels =
                GpuPixels::single(&gpu, Bridge::Copy, Direction::In, &picture.layout).unwrap();
            pixels.write(&source).unwrap();

            let mut bytes = vec![0; surface.layout.bytes()];
            Padding::new(&gpu, &picture, &surface)
                .unwrap()
                .pad(&pixels)
                .unwrap()
                .read(&mut bytes)
                .unwrap();
            for (index, plane) in surface.layout.view(&bytes).into_iter().enumerate() {
                let (size, texel) = picture.planes[index];
                let texel = texel.bytes() as usize;
                for (y, row) in plane.rows().enumerate() {
                    let own = source[index].row(y.min(size.height as usize - 1));
                    let edge = own[own.len() - texel..].iter().cycle();
                    assert!(row.iter().eq(own.iter().chain(edge).take(row.len())), "{size} {y}");
                }
            }
        }
    }
}
