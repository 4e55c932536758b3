//! Between a picture's planes and 10-bit texels: the driver of `texels.wgsl`, and the same on the CPU.

use crate::{Result, error};
use framestay_core::layout::{FrameLayout, Plane, PlaneMut};
use framestay_core::pixel::{Chroma, PixelFormat};
use framestay_core::settings::Bridge;
use framestay_core::size::Size;
use framestay_core::traffic::Traffic;
use framestay_gpu::surface::Shape;
use framestay_gpu::{Direction, Gpu, GpuPixels, KernelSource, bind_buffers};

/// The pairs of pixels across, and the rows, of a workgroup.
const WORKGROUP: [u32; 2] = [64, 4];

/// Where the planes of green, blue and red have their bits in a texel.
const SHIFTS: [u32; 3] = [10, 20, 0];
const OPAQUE: u32 = 3 << 30;

/// A picture in planes of 16 bits, of green, blue and red.
#[derive(Clone, Copy)]
pub enum Picture<'a> {
    /// In a buffer of the kernels'.
    Gpu(&'a GpuPixels),
    /// In system memory.
    Host(&'a [Plane<'a>]),
}

/// The room for such a picture.
pub enum Target<'a, 'b> {
    /// A buffer of the kernels'.
    Gpu(&'a GpuPixels),
    /// System memory.
    Host(&'a mut [PlaneMut<'b>]),
}

/// A picture's texels.
pub enum Packed<'a> {
    Buffer(&'a GpuPixels),
    Bytes(&'a [u8]),
}

/// The room for a picture's texels.
pub enum Room<'a> {
    Buffer(&'a GpuPixels),
    Bytes(&'a mut [u8]),
}

/// Packs or unpacks pictures of one size, and counts the bytes that pass through system memory.
pub struct Converter {
    layout: FrameLayout,
    kernel: Option<Kernel>,
    traffic: Traffic,
}

struct Kernel {
    gpu: Gpu,
    direction: Direction,
    pipeline: wgpu::ComputePipeline,
    parameters: wgpu::Buffer,
    workgroups: [u32; 2],
    /// The buffer for texels that come from system memory or go there, once there have been any.
    staged: Option<GpuPixels>,
}

fn source(direction: Direction) -> String {
    format!("const PACKS = {};\n{}", direction == Direction::Out, include_str!("texels.wgsl"))
}

impl Converter {
    /// A converter for pictures that are on this `gpu`, or else in system memory. It packs those that go `Out`.
    pub fn new(
        gpu: Option<&Gpu>,
        size: Size,
        direction: Direction,
        traffic: &Traffic,
    ) -> Result<Self> {
        let layout = Shape::of_rgb10(size).layout;
        let planes = FrameLayout::new(size, PixelFormat::planar(Chroma::Yuv444, 16));
        let words = |layout: &FrameLayout| layout.planes()[0].pitch as u32 / 4;
        let parameters = [size.width, size.height, words(&planes), words(&layout)];
        let compile = |gpu: &Gpu| {
            Ok::<_, framestay_gpu::Error>(Kernel {
                gpu: gpu.clone(),
                direction,
                pipeline: KernelSource::new("texels", &source(direction)).compile(gpu.device()),
                parameters: gpu.upload(
                    "a texture's size",
                    bytemuck::bytes_of(&parameters),
                    wgpu::BufferUsages::UNIFORM,
                )?,
                workgroups: [
                    size.width.div_ceil(2 * WORKGROUP[0]),
                    size.height.div_ceil(WORKGROUP[1]),
                ],
                staged: None,
            })
        };
        Ok(Self { kernel: gpu.map(compile).transpose()?, layout, traffic: traffic.clone() })
    }

    pub fn pack(&mut self, picture: Picture, room: Room) -> Result<()> {
        match (picture, room, &mut self.kernel) {
            (Picture::Gpu(planes), Room::Buffer(texels), Some(kernel)) => {
                return kernel.run(planes, texels);
            }
            (Picture::Gpu(planes), Room::Bytes(bytes), Some(kernel)) => {
                let staged = kernel.staged(&self.layout)?;
                kernel.run(planes, &staged)?;
                staged.read(bytes)?;
                self.traffic.count_to_host(self.layout.pixel_bytes());
            }
            (Picture::Host(planes), Room::Bytes(bytes), _) => {
                pack(planes, &mut self.layout.view_mut(bytes)[0])
            }
            _ => return Err(misplaced()),
        }
        self.traffic.count_to_gpu(self.layout.pixel_bytes());
        Ok(())
    }

    pub fn unpack(&mut self, packed: Packed, target: &mut Target) -> Result<()> {
        match (packed, target, &mut self.kernel) {
            (Packed::Buffer(texels), Target::Gpu(planes), Some(kernel)) => {
                return kernel.run(texels, planes);
            }
            (Packed::Bytes(bytes), Target::Gpu(planes), Some(kernel)) => {
                let staged = kernel.staged(&self.layout)?;
                staged.write(&self.layout.view(bytes))?;
                kernel.run(&staged, planes)?;
                self.traffic.count_to_gpu(self.layout.pixel_bytes());
            }
            (Packed::Bytes(bytes), Target::Host(planes), _) => {
                unpack(self.layout.view(bytes)[0], planes)
            }
            _ => return Err(misplaced()),
        }
        self.traffic.count_to_host(self.layout.pixel_bytes());
        Ok(())
    }
}

fn misplaced() -> framestay_gpu::Error {
    error("a picture is not in the memory that its bridge was opened for")
}

impl Kernel {
    fn staged(&mut self, layout: &FrameLayout) -> Result<GpuPixels> {
        let on = |rung| GpuPixels::single(&self.gpu, rung, self.direction, layout);
        let staged = self
            .staged
            .take()
            .map_or_else(|| on(Bridge::Staging).or_else(|_| on(Bridge::Copy)), Ok)?;
        Ok(self.staged.insert(staged).clone())
    }

    fn run(&self, from: &GpuPixels, to: &GpuPixels) -> Result<()> {
        let buffers = [&self.parameters, from.buffer(), to.buffer()];
        let mut commands = self.gpu.encoder();
        let mut pass = commands.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &bind_buffers(self.gpu.device(), &self.pipeline, 0, &buffers), &[]);
        pass.dispatch_workgroups(self.workgroups[0], self.workgroups[1], 1);
        drop(pass);
        self.gpu.submit(commands, &[from, to])
    }
}

fn pack(planes: &[Plane], texels: &mut PlaneMut) {
    let narrow = |sample: &[u8; 2]| (u32::from(u16::from_le_bytes(*sample)) * 1023 + 32767) / 65535;
    for (y, row) in texels.rows().enumerate() {
        let [green, blue, red] = [0, 1, 2].map(|plane| planes[plane].row(y).as_chunks().0);
        for (texel, ((green, blue), red)) in
            row.as_chunks_mut().0.iter_mut().zip(green.iter().zip(blue).zip(red))
        {
            let word = narrow(green) << SHIFTS[0]
                | narrow(blue) << SHIFTS[1]
                | narrow(red) << SHIFTS[2]
                | OPAQUE;
            *texel = word.to_ne_bytes();
        }
    }
}

fn unpack(texels: Plane, planes: &mut [PlaneMut]) {
    for (plane, shift) in planes.iter_mut().zip(SHIFTS) {
        for (row, texels) in plane.rows().zip(texels.rows()) {
            for (sample, texel) in row.as_chunks_mut().0.iter_mut().zip(texels.as_chunks().0) {
                let narrow = u32::from_ne_bytes(*texel) >> shift & 1023;
                *sample = (((narrow * 65535 + 511) / 1023) as u16).to_le_bytes();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shaders_translate_to_hlsl_and_msl() {
        framestay_shader_check::check_all("src", &[Direction::In, Direction::Out].map(source), &[]);
    }
}
