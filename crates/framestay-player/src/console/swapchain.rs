//! The buffers that the player and the screen take turns with.

use super::ladder::Rung;
use super::{Scanout, kms_failed};
use crate::Surface;
use crate::render::{self, gpu_failed};
use framestay::{Error, ErrorKind, Result, Size};
use framestay_gpu::Gpu;
use framestay_gpu::surface::dma_buf::DmaBufPlane;
use framestay_gpu::surface::scanout::ScanoutImage;
use framestay_kms::{BUFFERS, BufferLayout, Card, DrmFourcc, DumbBuffer, Framebuffer, LINEAR};
use std::os::fd::AsFd;

/// A dumb buffer that a GPU draws in is padded to a multiple of so many pixels, which suits any driver's rows.
const GPU_ALIGNMENT: u32 = 64;

const PIXEL_BYTES: u32 = 4;

/// What all buffers of a swapchain have in common.
#[derive(Clone, Copy)]
pub struct Shape {
    pub size: Size,
    pub surface: Surface,
    pub format: DrmFourcc,
}

/// [`BUFFERS`] framebuffers, and the way to draw in each.
pub struct Swapchain {
    pub shape: Shape,
    pub scanout: Scanout,
    /// The DRM format modifier of the buffers.
    pub modifier: u64,
    pub framebuffers: Vec<Framebuffer>,
    memory: Memory,
}

enum Memory {
    /// The GPU draws in the framebuffers.
    Direct(Vec<ScanoutImage>),
    /// The GPU draws in a texture of its own, which is read back and copied.
    Copied(ReadBack, Vec<DumbBuffer>),
}

impl Swapchain {
    pub fn new(gpu: &Gpu, card: &Card, shape: Shape, rung: &Rung) -> Result<Self> {
        let mut framebuffers = Vec::new();
        let mut images = Vec::new();
        let mut dumb_buffers = Vec::new();
        let mut modifier = LINEAR;
        for _ in 0..BUFFERS {
            framebuffers.push(match rung.scanout {
                Scanout::Gpu => {
                    let (image, framebuffer, chosen) = in_gpu(gpu, card, shape, &rung.modifiers)?;
                    modifier = chosen;
                    images.push(image);
                    framebuffer
                }
                Scanout::Shared => {
                    let (image, framebuffer) = shared(gpu, card, shape)?;
                    images.push(image);
                    framebuffer
                }
                Scanout::Dumb => {
                    let buffer =
                        DumbBuffer::new(card, shape.size, shape.format).map_err(kms_failed)?;
                    let framebuffer = buffer.framebuffer(shape.size).map_err(kms_failed)?;
                    dumb_buffers.push(buffer);
                    framebuffer
                }
            });
        }
        let memory = match rung.scanout {
            Scanout::Gpu | Scanout::Shared => Memory::Direct(images),
            Scanout::Dumb => Memory::Copied(ReadBack::new(gpu, shape)?, dumb_buffers),
        };
        Ok(Self { shape, scanout: rung.scanout, modifier, framebuffers, memory })
    }

    /// Fills one buffer with what `draw` puts on a texture, and waits until it can be shown. Returns the bytes that came
    /// from the GPU to the host.
    pub fn fill(
        &mut self,
        index: usize,
        draw: impl FnOnce(&wgpu::Texture) -> Result<()>,
    ) -> Result<u64> {
        match &mut self.memory {
            Memory::Direct(images) => {
                draw(images[index].acquire().map_err(gpu_failed)?)?;
                images[index].release().map_err(gpu_failed)?;
                Ok(0)
            }
            Memory::Copied(read_back, buffers) => {
                draw(&read_back.texture)?;
                read_back.copy_to(&mut buffers[index])?;
                Ok(read_back.buffer.size())
            }
        }
    }
}

fn not_shared(error: framestay_gpu::Error) -> Error {
    Error::new(ErrorKind::Unavailable, error)
}

/// An image in the GPU's memory, its framebuffer, and the modifier that it was given.
fn in_gpu(
    gpu: &Gpu,
    card: &Card,
    Shape { size, surface, format }: Shape,
    modifiers: &[u64],
) -> Result<(ScanoutImage, Framebuffer, u64)> {
    let (image, memory) =
        ScanoutImage::export(gpu, size, surface.format, modifiers).map_err(not_shared)?;
    let modifier = memory.modifier;
    let layout =
        BufferLayout { size, format, modifier, offset: memory.offset, pitch: memory.pitch };
    let framebuffer = Framebuffer::import(card, memory.file.as_fd(), layout).map_err(kms_failed)?;
    Ok((image, framebuffer, modifier))
}

/// An image of a dumb buffer, and its framebuffer. The two keep the memory alive.
fn shared(
    gpu: &Gpu,
    card: &Card,
    Shape { size, surface, format }: Shape,
) -> Result<(ScanoutImage, Framebuffer)> {
    let [width, height] =
        [size.width, size.height].map(|side| side.next_multiple_of(GPU_ALIGNMENT));
    let buffer = DumbBuffer::new(card, Size::new(width, height), format).map_err(kms_failed)?;
    let file = buffer.export().map_err(kms_failed)?;
    let parts = vec![(0, buffer.pitch().into())];
    let plane = DmaBufPlane { file: file.as_fd(), modifier: LINEAR, parts, size };
    let image = ScanoutImage::import(gpu, &plane, surface.format).map_err(not_shared)?;
    Ok((image, buffer.framebuffer(size).map_err(kms_failed)?))
}

/// A texture, and the buffer that the host reads it through.
struct ReadBack {
    gpu: Gpu,
    texture: wgpu::Texture,
    buffer: wgpu::Buffer,
    /// The bytes from one row of the buffer to the next.
    pitch: u32,
}

impl ReadBack {
    fn new(gpu: &Gpu, Shape { size, surface, .. }: Shape) -> Result<Self> {
        let pitch = (size.width * PIXEL_BYTES).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
        let texture = render::texture(gpu, size, surface.format);
        let bytes = pitch as usize * size.height as usize;
        let buffer = gpu.buffer("a picture for the display", bytes, usage).map_err(gpu_failed)?;
        Ok(Self { gpu: gpu.clone(), texture, buffer, pitch })
    }

    fn copy_to(&self, target: &mut DumbBuffer) -> Result<()> {
        let Self { gpu, texture, buffer, pitch } = self;
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(*pitch), ..Default::default() };
        let destination = wgpu::TexelCopyBufferInfo { buffer, layout };
        let mut commands = gpu.encoder();
        commands.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        gpu.submit_ticket(commands, &[]).and_then(|ticket| ticket.wait()).map_err(gpu_failed)?;
        gpu.map(buffer, wgpu::MapMode::Read).map_err(gpu_failed)?;

        let row_bytes = (texture.width() * PIXEL_BYTES) as usize;
        let target_pitch = target.pitch() as usize;
        let target_rows = target.bytes().map_err(kms_failed)?.chunks_mut(target_pitch);
        let pixels = buffer.get_mapped_range(..).map_err(gpu_failed)?;
        for (to, from) in target_rows.zip(pixels.chunks(*pitch as usize)) {
            to[..row_bytes].copy_from_slice(&from[..row_bytes]);
        }
        drop(pixels);
        buffer.unmap();
        Ok(())
    }
}
