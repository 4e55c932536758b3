//! Textures, buffers and fences of our own in the program's context. Their methods change its state, unless they are
//! public.

use crate::functions as gl;
use crate::state::SavedState;
use crate::{Context, Result, error};
use framestay_core::layout::FrameLayout;
use framestay_core::size::Size;
use framestay_gpu::GPU_LIMIT;
use framestay_gpu::surface::Shape;
use std::ffi::c_void;
use std::ptr;

const TEXEL_BYTES: usize = 4;

/// Where a texture's first row is in its picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// At the bottom, as in a texture that OpenGL has rendered to.
    #[default]
    BottomLeft,
    /// At the top, as in one that a picture was loaded into.
    TopLeft,
}

/// The place of texels for a transfer: in one of OpenGL's buffers, or in system memory.
pub enum Texels<'a, Bytes> {
    Buffer(&'a Buffer),
    Host(Bytes),
}

/// A texture of `GL_RGB10_A2`, with the top row first.
pub struct Texture {
    context: Context,
    name: u32,
    framebuffer: u32,
    pub(crate) size: Size,
    /// How its texels lie in any buffer.
    pub(crate) layout: FrameLayout,
}

impl Texture {
    /// A texture with memory of its own.
    pub fn new(context: &Context, size: Size) -> Result<Self> {
        let _state = SavedState::take(context);
        let texture = Self::without_memory(context, size);
        let core = context.core();
        let [width, height] = sides(size);
        // SAFETY: the context is current, and no buffer is bound to read from.
        unsafe {
            (core.glBindBuffer)(gl::PIXEL_UNPACK_BUFFER, 0);
            let format = gl::RGB10_A2 as i32;
            (core.glTexImage2D)(
                gl::TEXTURE_2D,
                0,
                format,
                width,
                height,
                0,
                gl::RGBA,
                gl::UNSIGNED_INT_2_10_10_10_REV,
                ptr::null(),
            );
        }
        context.check(&format!("making a texture of {size}")).map(|()| texture)
    }

    /// A texture that is bound, and has yet to get its memory.
    pub(crate) fn without_memory(context: &Context, size: Size) -> Self {
        let layout = Shape::of_rgb10(size).layout;
        let mut texture = Self { context: context.clone(), name: 0, framebuffer: 0, size, layout };
        let core = context.core();
        let sampling = [
            (gl::TEXTURE_MIN_FILTER, gl::LINEAR),
            (gl::TEXTURE_WRAP_S, gl::CLAMP_TO_EDGE),
            (gl::TEXTURE_WRAP_T, gl::CLAMP_TO_EDGE),
        ];
        // SAFETY: the context is current, and the pointers are to live fields.
        unsafe {
            (core.glGenTextures)(1, &mut texture.name);
            (core.glGenFramebuffers)(1, &mut texture.framebuffer);
            (core.glBindTexture)(gl::TEXTURE_2D, texture.name);
            for (name, value) in sampling {
                (core.glTexParameteri)(gl::TEXTURE_2D, name, value as i32);
            }
        }
        texture
    }

    /// The size of the program's own texture of this `name`.
    pub fn size_of(context: &Context, name: u32) -> Result<Size> {
        let _state = SavedState::take(context);
        let core = context.core();
        let [mut width, mut height] = [0; 2];
        // SAFETY: the context is current, and the pointers are to live locals.
        unsafe {
            if (core.glIsTexture)(name) != 0 {
                (core.glBindTexture)(gl::TEXTURE_2D, name);
                (core.glGetTexLevelParameteriv)(gl::TEXTURE_2D, 0, gl::TEXTURE_WIDTH, &mut width);
                (core.glGetTexLevelParameteriv)(gl::TEXTURE_2D, 0, gl::TEXTURE_HEIGHT, &mut height);
            }
        }
        if context.take_error().is_some() || width.min(height) <= 0 {
            return Err(error(format!("{name} is no GL_TEXTURE_2D with a picture")));
        }
        Ok(Size::new(width as u32, height as u32))
    }

    /// OpenGL's name for it.
    pub fn name(&self) -> u32 {
        self.name
    }

    /// Fills the texture from the program's own texture of this `name`, which has the same size and any format of colour.
    pub fn copy_from(&self, name: u32, origin: Origin) -> Result<()> {
        let _state = SavedState::take(&self.context);
        let core = self.context.core();
        let mut framebuffer = 0;
        // SAFETY: the context is current, and OpenGL checks the name.
        unsafe {
            (core.glGenFramebuffers)(1, &mut framebuffer);
            let copied = attach(&self.context, gl::READ_FRAMEBUFFER, framebuffer, name)
                .and_then(|()| check_encoding(&self.context))
                .and_then(|()| self.blit(origin));
            (core.glDeleteFramebuffers)(1, &framebuffer);
            copied
        }
    }

    /// Fills the texture from another of its size.
    #[cfg(any(target_os = "linux", windows))]
    pub(crate) fn fill_from(&self, other: &Self) -> Result<()> {
        attach(&self.context, gl::READ_FRAMEBUFFER, other.framebuffer, other.name)?;
        self.blit(Origin::TopLeft)
    }

    fn blit(&self, origin: Origin) -> Result<()> {
        attach(&self.context, gl::DRAW_FRAMEBUFFER, self.framebuffer, self.name)?;
        let [width, height] = sides(self.size);
        let [top, bottom] = if origin == Origin::TopLeft { [0, height] } else { [height, 0] };
        // SAFETY: the context is current.
        unsafe {
            (self.context.core().glBlitFramebuffer)(
                0,
                top,
                width,
                bottom,
                0,
                0,
                width,
                height,
                gl::COLOR_BUFFER_BIT,
                gl::NEAREST,
            )
        };
        self.context.check("copying a texture")
    }

    fn row_length(&self) -> i32 {
        (self.layout.planes()[0].pitch / TEXEL_BYTES) as i32
    }

    pub(crate) fn upload(&self, from: Texels<&[u8]>) -> Result<()> {
        let (buffer, start) = match from {
            Texels::Buffer(buffer) => (buffer.name, ptr::null()),
            Texels::Host(bytes) => (0, bytes[..self.layout.bytes()].as_ptr()),
        };
        let core = self.context.core();
        let [width, height] = sides(self.size);
        // SAFETY: the context is current. The bytes have the layout, and OpenGL checks that a buffer has.
        unsafe {
            (core.glBindBuffer)(gl::PIXEL_UNPACK_BUFFER, buffer);
            (core.glBindTexture)(gl::TEXTURE_2D, self.name);
            (core.glPixelStorei)(gl::UNPACK_ROW_LENGTH, self.row_length());
            (core.glTexSubImage2D)(
                gl::TEXTURE_2D,
                0,
                0,
                0,
                width,
                height,
                gl::RGBA,
                gl::UNSIGNED_INT_2_10_10_10_REV,
                start.cast(),
            );
        }
        self.context.check("filling a texture")
    }

    pub(crate) fn download(&self, to: Texels<&mut [u8]>) -> Result<()> {
        let (buffer, start) = match to {
            Texels::Buffer(buffer) => (buffer.name, ptr::null_mut()),
            Texels::Host(bytes) => (0, bytes[..self.layout.bytes()].as_mut_ptr()),
        };
        // Without a framebuffer to draw to, NVIDIA's driver reads a thousand times slower.
        attach(&self.context, gl::FRAMEBUFFER, self.framebuffer, self.name)?;
        let core = self.context.core();
        let [width, height] = sides(self.size);
        // SAFETY: as in `upload`.
        unsafe {
            (core.glBindBuffer)(gl::PIXEL_PACK_BUFFER, buffer);
            (core.glPixelStorei)(gl::PACK_ROW_LENGTH, self.row_length());
            (core.glReadPixels)(
                0,
                0,
                width,
                height,
                gl::RGBA,
                gl::UNSIGNED_INT_2_10_10_10_REV,
                start.cast(),
            );
        }
        self.context.check("reading a texture")
    }

    /// The texels in reading order, by the plainest way. It is for tests and benchmarks.
    pub fn texels(&self) -> Result<Vec<u32>> {
        let _state = SavedState::take(&self.context);
        let mut bytes = vec![0; self.layout.bytes()];
        self.download(Texels::Host(&mut bytes))?;
        let rows = self.layout.view(&bytes)[0].rows();
        Ok(rows.flat_map(|row| row.as_chunks().0).map(|&texel| u32::from_ne_bytes(texel)).collect())
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        // SAFETY: the context is current, and we own both.
        unsafe {
            (self.context.core().glDeleteFramebuffers)(1, &self.framebuffer);
            (self.context.core().glDeleteTextures)(1, &self.name);
        }
    }
}

fn sides(size: Size) -> [i32; 2] {
    [size.width as i32, size.height as i32]
}

/// OpenGL ES turns sRGB into linear light as it copies, and cannot be told not to.
fn check_encoding(context: &Context) -> Result<()> {
    let mut encoding = 0;
    // SAFETY: the context is current, and the pointer is to a live local.
    unsafe {
        let name = gl::FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING;
        (context.core().glGetFramebufferAttachmentParameteriv)(
            gl::READ_FRAMEBUFFER,
            gl::COLOR_ATTACHMENT0,
            name,
            &mut encoding,
        );
    }
    if context.0.is_es && encoding as u32 == gl::SRGB {
        return Err(error(
            "OpenGL ES changes the values of an sRGB texture as it copies; use GL_RGBA8 or GL_RGB10_A2",
        ));
    }
    Ok(())
}

fn attach(context: &Context, target: u32, framebuffer: u32, texture: u32) -> Result<()> {
    let core = context.core();
    // SAFETY: the context is current, and OpenGL checks the names.
    let status = unsafe {
        (core.glBindFramebuffer)(target, framebuffer);
        (core.glFramebufferTexture2D)(target, gl::COLOR_ATTACHMENT0, gl::TEXTURE_2D, texture, 0);
        (core.glCheckFramebufferStatus)(target)
    };
    if status == gl::FRAMEBUFFER_COMPLETE {
        Ok(())
    } else {
        Err(error("OpenGL cannot render to a texture's format"))
    }
}

pub struct Buffer {
    context: Context,
    pub name: u32,
    bytes: usize,
}

impl Buffer {
    /// A buffer that is bound to `GL_PIXEL_UNPACK_BUFFER`, and has yet to get its memory.
    pub fn without_memory(context: &Context, bytes: usize) -> Self {
        let mut name = 0;
        // SAFETY: the context is current, and the pointer is to a live local.
        unsafe {
            (context.core().glGenBuffers)(1, &mut name);
            (context.core().glBindBuffer)(gl::PIXEL_UNPACK_BUFFER, name);
        }
        Self { context: context.clone(), name, bytes }
    }

    pub fn new(context: &Context, bytes: usize, usage: u32) -> Result<Self> {
        let buffer = Self::without_memory(context, bytes);
        // SAFETY: the context is current, and null asks for no contents.
        unsafe {
            (context.core().glBufferData)(
                gl::PIXEL_UNPACK_BUFFER,
                bytes as isize,
                ptr::null(),
                usage,
            )
        };
        context.check("making a pixel buffer").map(|()| buffer)
    }

    /// Lets `fill` write all of it anew.
    pub fn write(&self, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<()> {
        // SAFETY: the mapping has so many bytes, which are only written.
        let bytes = |start| unsafe { std::slice::from_raw_parts_mut(start, self.bytes) };
        self.map(gl::MAP_WRITE_BIT | gl::MAP_INVALIDATE_BUFFER_BIT, |start| fill(bytes(start)))
    }

    /// Lets `take` read it, once OpenGL has written it.
    pub fn read(&self, take: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
        // SAFETY: the mapping has so many bytes.
        let bytes = |start: *mut u8| unsafe { std::slice::from_raw_parts(start, self.bytes) };
        self.map(gl::MAP_READ_BIT, |start| take(bytes(start)))
    }

    fn map(&self, access: u32, work: impl FnOnce(*mut u8) -> Result<()>) -> Result<()> {
        let core = self.context.core();
        // SAFETY: the context is current, and the buffer is unmapped only after the work.
        unsafe {
            (core.glBindBuffer)(gl::PIXEL_UNPACK_BUFFER, self.name);
            let start =
                (core.glMapBufferRange)(gl::PIXEL_UNPACK_BUFFER, 0, self.bytes as isize, access);
            if start.is_null() {
                return Err(error("OpenGL does not map a pixel buffer"));
            }
            let outcome = work(start.cast());
            if (core.glUnmapBuffer)(gl::PIXEL_UNPACK_BUFFER) == 0 {
                Err(error("OpenGL has lost a pixel buffer's contents"))
            } else {
                outcome
            }
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the context is current, and we own it.
        unsafe { (self.context.core().glDeleteBuffers)(1, &self.name) };
    }
}

/// The last of OpenGL's work on some memory.
pub struct Fence {
    context: Context,
    /// Null while there is none.
    sync: *mut c_void,
}

impl Fence {
    pub fn new(context: &Context) -> Self {
        Self { context: context.clone(), sync: ptr::null_mut() }
    }

    /// Marks the work so far, and has that begin.
    pub fn set(&mut self) {
        let core = self.context.core();
        // SAFETY: the context is current, and null may be deleted.
        unsafe {
            (core.glDeleteSync)(self.sync);
            self.sync = (core.glFenceSync)(gl::SYNC_GPU_COMMANDS_COMPLETE, 0);
            (core.glFlush)();
        }
    }

    pub fn wait(&self) -> Result<()> {
        if self.sync.is_null() {
            return Ok(());
        }
        // SAFETY: the context is current, and has this fence.
        let status = unsafe {
            (self.context.core().glClientWaitSync)(
                self.sync,
                gl::SYNC_FLUSH_COMMANDS_BIT,
                GPU_LIMIT.as_nanos() as u64,
            )
        };
        match status {
            gl::ALREADY_SIGNALED | gl::CONDITION_SATISFIED => Ok(()),
            _ => Err(error(format!("OpenGL did not finish a copy in {GPU_LIMIT:?}"))),
        }
    }
}

/// The memory that it guards is let go of only after the work.
impl Drop for Fence {
    fn drop(&mut self) {
        _ = self.wait();
        // SAFETY: the context is current, and null may be deleted.
        unsafe { (self.context.core().glDeleteSync)(self.sync) };
    }
}
