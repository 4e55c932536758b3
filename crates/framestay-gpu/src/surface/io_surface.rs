//! VideoToolbox's pixel buffers. Each is backed by an IOSurface, whose planes Metal takes as textures.
//!
//! VideoToolbox hands a frame over only when it is whole, so no fence is needed before the copy.

use super::textures::{TextureCopier, descriptor};
use super::{Shape, Texel};
use crate::{Direction, Error, Gpu, GpuPixels, Result};
use framestay_core::size::Size;
use objc2_io_surface::IOSurfaceRef;
use objc2_metal::{MTLDevice, MTLPixelFormat, MTLTextureDescriptor, MTLTextureType};
use std::ffi::c_void;
use wgpu::hal::{self, api::Metal};

#[link(name = "CoreVideo", kind = "framework")]
unsafe extern "C" {
    /// The caller does not own the result, which is null for a buffer in ordinary memory.
    fn CVPixelBufferGetIOSurface(buffer: *mut c_void) -> *mut IOSurfaceRef;
}

/// Copies frames of one shape, one way.
pub struct IoSurfaceCopier {
    gpu: Gpu,
    shape: Shape,
    copier: TextureCopier,
}

impl IoSurfaceCopier {
    /// A copier into or out of the buffers of `gpu`.
    pub fn new(gpu: &Gpu, shape: &Shape, direction: Direction) -> Result<Self> {
        Ok(Self {
            gpu: gpu.clone(),
            shape: shape.clone(),
            copier: TextureCopier::new(gpu, shape, direction)?,
        })
    }

    /// Copies between `pixels` and a pixel buffer.
    ///
    /// # Safety
    /// `buffer` must be a live `CVPixelBufferRef` that nothing else writes meanwhile.
    pub unsafe fn copy(&mut self, buffer: *mut c_void, pixels: &GpuPixels) -> Result<()> {
        // SAFETY: the caller's contract. The buffer keeps its surface.
        let surface = unsafe { CVPixelBufferGetIOSurface(buffer).as_ref() };
        let surface =
            surface.ok_or_else(|| Error::Device("a pixel buffer has no IOSurface".into()))?;
        let planes = self.shape.planes.iter().enumerate();
        let textures = planes.map(|(plane, &(size, texel))| self.wrap(surface, plane, size, texel));
        // These threads have no pool of their own for what Metal autoreleases.
        objc2::rc::autoreleasepool(|_| {
            self.copier.copy(textures.collect::<Result<Vec<_>>>()?, pixels)
        })
    }

    fn wrap(
        &self,
        surface: &IOSurfaceRef,
        plane: usize,
        least: Size,
        texel: Texel,
    ) -> Result<wgpu::Texture> {
        // Metal ends the process if a descriptor does not fit the plane.
        let [width, height] = [surface.width_of_plane(plane), surface.height_of_plane(plane)];
        let fits = surface.plane_count() == self.shape.planes.len()
            && surface.bytes_per_element_of_plane(plane) == texel.bytes() as usize
            && width >= least.width as usize
            && height >= least.height as usize;
        if !fits {
            return Err(Error::Device("an IOSurface has other planes than its frame".into()));
        }

        let format = match texel {
            Texel::R8 => MTLPixelFormat::R8Uint,
            Texel::Rg8 => MTLPixelFormat::RG8Uint,
            Texel::R16 => MTLPixelFormat::R16Uint,
            Texel::Rg16 => MTLPixelFormat::RG16Uint,
            Texel::Rgb10A2 => MTLPixelFormat::RGB10A2Uint,
        };
        let size = Size::new(width as u32, height as u32);
        let ours = descriptor(size, texel);
        // SAFETY: the texture is made on wgpu's own device, and both descriptors say the same of it. It has its pixels.
        unsafe {
            let device = self.gpu.device().as_hal::<Metal>();
            let device =
                device.ok_or_else(|| Error::Device("the device is not a Metal one".into()))?;
            let theirs =
                MTLTextureDescriptor::texture2DDescriptorWithPixelFormat_width_height_mipmapped(
                    format, width, height, false,
                );
            let raw = device
                .raw_device()
                .newTextureWithDescriptor_iosurface_plane(&theirs, surface, plane);
            let raw = raw.ok_or_else(|| Error::Device("Metal refuses an IOSurface".into()))?;
            drop(device);

            let extent = hal::CopyExtent { width: size.width, height: size.height, depth: 1 };
            let texture = hal::metal::Device::texture_from_raw(
                raw,
                ours.format,
                MTLTextureType::Type2D,
                1,
                1,
                extent,
                None,
            );
            Ok(self.gpu.device().create_texture_from_hal::<Metal>(
                texture,
                &ours,
                wgpu::TextureUses::COPY_SRC,
                true,
            ))
        }
    }
}
