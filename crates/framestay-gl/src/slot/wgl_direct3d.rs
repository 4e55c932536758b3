//! The top rung on Windows: a texture of Direct3D 11 is one of OpenGL's too, and the kernels reach it as they do a
//! decoder's. Locking the texture orders the work of the two APIs.

use super::{Kernels, Slot};
use crate::functions::{self as gl, Direct};
use crate::texels::{Packed, Room};
use crate::{Context, Result, Texture, error};
use framestay_core::settings::Bridge;
use framestay_gpu::surface::Shape;
use framestay_gpu::surface::direct3d::{Direct3dCopier, OwnTexture, Surface};
use framestay_gpu::{Direction, GpuPixels};
use std::ffi::c_void;
use std::ptr;

/// `WGL_ACCESS_READ_WRITE_NV`
const READ_WRITE: u32 = 1;

/// Its fields go in their order: OpenGL lets go before Direct3D frees.
pub struct WglDirect3d {
    registration: Registration,
    texture: Texture,
    copier: Direct3dCopier,
    direct3d: OwnTexture,
    pixels: GpuPixels,
}

/// The handles of the device and of the texture in WGL. Null stands for one that is not made yet.
struct Registration {
    functions: Direct,
    device: *mut c_void,
    object: *mut c_void,
}

impl WglDirect3d {
    pub fn new(
        context: &Context,
        Kernels { gpu, card }: &Kernels,
        like: &Texture,
        direction: Direction,
    ) -> Result<Self> {
        let functions = context.0.direct.ok_or_else(|| error("OpenGL lacks WGL_NV_DX_interop2"))?;
        if context
            .identity()
            .zip(card.identity())
            .is_some_and(|(its, ours)| its.device != ours.device)
        {
            return Err(error("OpenGL has another GPU than the kernels"));
        }
        let mut slot = Self {
            registration: Registration {
                functions,
                device: ptr::null_mut(),
                object: ptr::null_mut(),
            },
            texture: Texture::without_memory(context, like.size),
            copier: Direct3dCopier::new(gpu, &Shape::of_rgb10(like.size), direction)?,
            direct3d: OwnTexture::new(card, like.size)?,
            pixels: GpuPixels::single(gpu, Bridge::Copy, direction, &like.layout)?,
        };

        let Registration { device, object, .. } = &mut slot.registration;
        // SAFETY: the context is current, and the device and the texture outlive their registration.
        unsafe {
            *device = (functions.wglDXOpenDeviceNV)(slot.direct3d.device());
            if !device.is_null() {
                *object = (functions.wglDXRegisterObjectNV)(
                    *device,
                    slot.direct3d.texture(),
                    slot.texture.name(),
                    gl::TEXTURE_2D,
                    READ_WRITE,
                );
            }
        }
        if object.is_null() {
            Err(error("OpenGL refuses a texture of Direct3D 11"))
        } else {
            Ok(slot)
        }
    }

    /// Runs `work` while the texture is OpenGL's.
    fn locked(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let Registration { functions, device, mut object } = self.registration;
        // SAFETY: the context is current, and the object is registered.
        unsafe {
            if (functions.wglDXLockObjectsNV)(device, 1, &mut object) == 0 {
                return Err(error("OpenGL does not get the texture from Direct3D"));
            }
            let outcome = work();
            if (functions.wglDXUnlockObjectsNV)(device, 1, &mut object) == 0 {
                Err(error("OpenGL does not give the texture back"))
            } else {
                outcome
            }
        }
    }

    fn copy(&mut self) -> Result<()> {
        // No other thread has the device.
        let surface =
            Surface::D3d11 { texture: self.direct3d.texture(), slice: 0, alone: &|work| work() };
        // SAFETY: it is a texture of Direct3D 11, which keeps that for as long as a copy needs it.
        unsafe { self.copier.copy(surface, &self.pixels) }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        // SAFETY: the context is current, we own both, and the object is not locked.
        unsafe {
            if !self.object.is_null() {
                (self.functions.wglDXUnregisterObjectNV)(self.device, self.object);
            }
            if !self.device.is_null() {
                (self.functions.wglDXCloseDeviceNV)(self.device);
            }
        }
    }
}

impl Slot for WglDirect3d {
    fn write(&mut self, texture: &Texture, fill: &mut dyn FnMut(Room) -> Result<()>) -> Result<()> {
        fill(Room::Buffer(&self.pixels))?;
        self.copy()?;
        self.locked(|| texture.fill_from(&self.texture))
    }

    fn start_reading(&mut self, texture: &Texture) -> Result<()> {
        self.locked(|| self.texture.fill_from(texture))
    }

    fn finish_reading(&mut self, take: &mut dyn FnMut(Packed) -> Result<()>) -> Result<()> {
        self.copy()?;
        take(Packed::Buffer(&self.pixels))
    }
}
