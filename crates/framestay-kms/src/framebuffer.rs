//! Memory that a plane can show: a dma-buf of the GPU's, or a dumb buffer of the card's own.

use crate::{Card, LINEAR, Result, failed};
use drm::buffer::{Buffer, DrmFourcc};
use drm::control::{Device as _, dumbbuffer};
use drm::{Device as _, DriverCapability};
use framestay_core::size::Size;
use rustix::mm::{self, MapFlags, ProtFlags};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::ptr;

/// Every format that is shown has pixels of this many bits.
const PIXEL_BITS: u32 = 32;

/// How a picture lies in a buffer.
#[derive(Clone, Copy, Debug)]
pub struct BufferLayout {
    /// The picture's size in pixels.
    pub size: Size,
    /// The pixels' format.
    pub format: DrmFourcc,
    /// The DRM format modifier.
    pub modifier: u64,
    /// The bytes before the first row.
    pub offset: u32,
    /// The bytes from one row to the next.
    pub pitch: u32,
}

/// A buffer as KMS knows it, which keeps its memory alive. Dropping the one that is on screen turns the screen off.
pub struct Framebuffer {
    card: Card,
    pub(crate) id: u32,
}

impl Framebuffer {
    /// A framebuffer of another driver's memory.
    pub fn import(card: &Card, dma_buf: BorrowedFd, layout: BufferLayout) -> Result<Self> {
        let handle = card.prime_fd_to_buffer(dma_buf);
        let handle = handle.map_err(failed("the display's driver does not import the dma-buf"))?;
        let framebuffer = Self::new(card, handle.into(), layout);
        _ = card.close_buffer(handle);
        framebuffer
    }

    fn new(card: &Card, handle: u32, layout: BufferLayout) -> Result<Self> {
        let takes_modifiers = card.get_driver_capability(DriverCapability::AddFB2Modifiers);
        let takes_modifiers = takes_modifiers.is_ok_and(|answer| answer == 1);
        let flags = if takes_modifiers { drm_ffi::DRM_MODE_FB_MODIFIERS } else { 0 };
        let added = drm_ffi::mode::add_fb2(
            card.as_fd(),
            layout.size.width,
            layout.size.height,
            layout.format as u32,
            &[handle, 0, 0, 0],
            &[layout.pitch, 0, 0, 0],
            &[layout.offset, 0, 0, 0],
            &[layout.modifier, 0, 0, 0],
            flags,
        );
        let added = added.map_err(failed("the display's driver makes no framebuffer of it"))?;
        Ok(Self { card: card.clone(), id: added.fb_id })
    }
}

impl Drop for Framebuffer {
    fn drop(&mut self) {
        _ = drm_ffi::mode::rm_fb(self.card.as_fd(), self.id);
    }
}

/// Linear memory that the display's driver allocates, and that the CPU can write.
pub struct DumbBuffer {
    card: Card,
    buffer: dumbbuffer::DumbBuffer,
    /// The buffer's rows, once they are mapped.
    mapping: Option<*mut [u8]>,
}

impl DumbBuffer {
    /// A buffer with room for so many pixels.
    pub fn new(card: &Card, size: Size, format: DrmFourcc) -> Result<Self> {
        let buffer = card.create_dumb_buffer((size.width, size.height), format, PIXEL_BITS);
        let buffer = buffer.map_err(failed("allocating a dumb buffer"))?;
        Ok(Self { card: card.clone(), buffer, mapping: None })
    }

    /// The bytes from one row to the next.
    pub fn pitch(&self) -> u32 {
        self.buffer.pitch()
    }

    /// A framebuffer of the top left part that has this `size`.
    pub fn framebuffer(&self, size: Size) -> Result<Framebuffer> {
        let format = self.buffer.format();
        let layout =
            BufferLayout { size, format, modifier: LINEAR, offset: 0, pitch: self.pitch() };
        Framebuffer::new(&self.card, self.buffer.handle().into(), layout)
    }

    /// A dma-buf of the same memory, for a GPU to draw in.
    pub fn export(&self) -> Result<OwnedFd> {
        let file = self.card.buffer_to_prime_fd(self.buffer.handle(), drm::CLOEXEC | drm::RDWR);
        file.map_err(failed("the display's driver does not export its buffer"))
    }

    /// All rows, for writing. Reading them can be very slow, since the memory is seldom cached.
    pub fn bytes(&mut self) -> Result<&mut [u8]> {
        let mapping = match self.mapping {
            Some(mapping) => mapping,
            None => *self.mapping.insert(self.map()?),
        };
        // SAFETY: the mapping lasts as long as `self`, and nothing else in the process refers to it.
        Ok(unsafe { &mut *mapping })
    }

    fn map(&self) -> Result<*mut [u8]> {
        const ACTION: &str = "mapping a dumb buffer";
        let (_, height) = self.buffer.size();
        let length = self.pitch() as usize * height as usize;
        let handle = self.buffer.handle().into();
        let place = drm_ffi::mode::dumbbuffer::map(self.card.as_fd(), handle, 0, 0);
        let offset = place.map_err(failed(ACTION))?.offset;

        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: the kernel chooses the address, so no other memory is touched.
        let start = unsafe {
            mm::mmap(ptr::null_mut(), length, access, MapFlags::SHARED, &self.card, offset)
        };
        Ok(ptr::slice_from_raw_parts_mut(start.map_err(failed(ACTION))?.cast(), length))
    }
}

impl Drop for DumbBuffer {
    fn drop(&mut self) {
        if let Some(mapping) = self.mapping {
            // SAFETY: the mapping is our own, and whatever borrowed it borrowed `self`.
            _ = unsafe { mm::munmap(mapping.cast(), mapping.len()) };
        }
        _ = self.card.destroy_dumb_buffer(self.buffer);
    }
}
