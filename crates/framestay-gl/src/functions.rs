//! The functions and constants of OpenGL that the bridges use, under the names of its registry.

#![allow(non_snake_case, reason = "the names are the library's symbols")]

use std::ffi::{CStr, c_char, c_void};

pub const NO_ERROR: u32 = 0;
pub const VERSION: u32 = 0x1f02;
pub const EXTENSIONS: u32 = 0x1f03;
pub const NUM_EXTENSIONS: u32 = 0x821d;
pub const MAJOR_VERSION: u32 = 0x821b;
pub const MINOR_VERSION: u32 = 0x821c;

pub const TEXTURE_2D: u32 = 0x0de1;
pub const TEXTURE_BINDING_2D: u32 = 0x8069;
pub const TEXTURE_WIDTH: u32 = 0x1000;
pub const TEXTURE_HEIGHT: u32 = 0x1001;
pub const TEXTURE_MIN_FILTER: u32 = 0x2801;
pub const TEXTURE_WRAP_S: u32 = 0x2802;
pub const TEXTURE_WRAP_T: u32 = 0x2803;
pub const NEAREST: u32 = 0x2600;
pub const LINEAR: u32 = 0x2601;
pub const CLAMP_TO_EDGE: u32 = 0x812f;
pub const RGBA: u32 = 0x1908;
pub const RGB10_A2: u32 = 0x8059;
pub const UNSIGNED_INT_2_10_10_10_REV: u32 = 0x8368;

pub const FRAMEBUFFER: u32 = 0x8d40;
pub const READ_FRAMEBUFFER: u32 = 0x8ca8;
pub const DRAW_FRAMEBUFFER: u32 = 0x8ca9;
pub const READ_FRAMEBUFFER_BINDING: u32 = 0x8caa;
pub const DRAW_FRAMEBUFFER_BINDING: u32 = 0x8ca6;
pub const COLOR_ATTACHMENT0: u32 = 0x8ce0;
pub const FRAMEBUFFER_COMPLETE: u32 = 0x8cd5;
pub const FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING: u32 = 0x8210;
pub const SRGB: u32 = 0x8c40;
pub const COLOR_BUFFER_BIT: u32 = 0x4000;

pub const PIXEL_PACK_BUFFER: u32 = 0x88eb;
pub const PIXEL_UNPACK_BUFFER: u32 = 0x88ec;
pub const PIXEL_PACK_BUFFER_BINDING: u32 = 0x88ed;
pub const PIXEL_UNPACK_BUFFER_BINDING: u32 = 0x88ef;
pub const STREAM_DRAW: u32 = 0x88e0;
pub const STREAM_READ: u32 = 0x88e1;
pub const STREAM_COPY: u32 = 0x88e2;
pub const MAP_READ_BIT: u32 = 1;
pub const MAP_WRITE_BIT: u32 = 2;
pub const MAP_INVALIDATE_BUFFER_BIT: u32 = 8;

pub const UNPACK_SWAP_BYTES: u32 = 0x0cf0;
pub const UNPACK_ROW_LENGTH: u32 = 0x0cf2;
pub const UNPACK_SKIP_ROWS: u32 = 0x0cf3;
pub const UNPACK_SKIP_PIXELS: u32 = 0x0cf4;
pub const PACK_SWAP_BYTES: u32 = 0x0d00;
pub const PACK_ROW_LENGTH: u32 = 0x0d02;
pub const PACK_SKIP_ROWS: u32 = 0x0d03;
pub const PACK_SKIP_PIXELS: u32 = 0x0d04;

pub const DITHER: u32 = 0x0bd0;
pub const SCISSOR_TEST: u32 = 0x0c11;
pub const RASTERIZER_DISCARD: u32 = 0x8c89;
pub const FRAMEBUFFER_SRGB: u32 = 0x8db9;

pub const SYNC_GPU_COMMANDS_COMPLETE: u32 = 0x9117;
pub const SYNC_FLUSH_COMMANDS_BIT: u32 = 1;
pub const ALREADY_SIGNALED: u32 = 0x911a;
pub const CONDITION_SATISFIED: u32 = 0x911c;

pub const DEDICATED_MEMORY_OBJECT_EXT: u32 = 0x9581;
pub const DEVICE_UUID_EXT: u32 = 0x9597;
pub const DRIVER_UUID_EXT: u32 = 0x9598;

/// What gives the address of a function by its name, or null.
pub type Loader<'a> = dyn FnMut(&CStr) -> *const c_void + 'a;

/// Declares a set of functions, which a context has either all or none of.
macro_rules! functions {
    ($(#[$attribute:meta])* $set:ident { $(fn $name:ident($($parameter:ty),*) $(-> $result:ty)?;)+ }) => {
        $(#[$attribute])*
        #[derive(Clone, Copy)]
        pub struct $set {
            $(pub $name: unsafe extern "system" fn($($parameter),*) $(-> $result)?,)+
        }

        impl $set {
            /// # Safety
            /// `loader` must give null, or the function of that name.
            pub unsafe fn load(loader: &mut $crate::functions::Loader) -> Option<Self> {
                Some(Self {
                    $($name: {
                        type Function = unsafe extern "system" fn($($parameter),*) $(-> $result)?;
                        let name = std::ffi::CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes());
                        let address = loader(name.ok()?);
                        // SAFETY: the caller's contract, and the signature is the registry's.
                        unsafe { std::mem::transmute::<*const std::ffi::c_void, Option<Function>>(address) }?
                    },)+
                })
            }
        }
    };
}

#[cfg(target_os = "linux")]
pub(crate) use functions;

functions! {
    /// The functions of OpenGL 3.3 and OpenGL ES 3.1.
    Core {
        fn glGetError() -> u32;
        fn glGetString(u32) -> *const c_char;
        fn glGetStringi(u32, u32) -> *const c_char;
        fn glGetIntegerv(u32, *mut i32);
        fn glIsEnabled(u32) -> u8;
        fn glEnable(u32);
        fn glDisable(u32);
        fn glPixelStorei(u32, i32);
        fn glFlush();

        fn glGenTextures(i32, *mut u32);
        fn glDeleteTextures(i32, *const u32);
        fn glIsTexture(u32) -> u8;
        fn glBindTexture(u32, u32);
        fn glTexParameteri(u32, u32, i32);
        fn glGetTexLevelParameteriv(u32, i32, u32, *mut i32);
        fn glTexImage2D(u32, i32, i32, i32, i32, i32, u32, u32, *const c_void);
        fn glTexSubImage2D(u32, i32, i32, i32, i32, i32, u32, u32, *const c_void);

        fn glGenFramebuffers(i32, *mut u32);
        fn glDeleteFramebuffers(i32, *const u32);
        fn glBindFramebuffer(u32, u32);
        fn glFramebufferTexture2D(u32, u32, u32, u32, i32);
        fn glGetFramebufferAttachmentParameteriv(u32, u32, u32, *mut i32);
        fn glCheckFramebufferStatus(u32) -> u32;
        fn glBlitFramebuffer(i32, i32, i32, i32, i32, i32, i32, i32, u32, u32);
        fn glReadPixels(i32, i32, i32, i32, u32, u32, *mut c_void);

        fn glGenBuffers(i32, *mut u32);
        fn glDeleteBuffers(i32, *const u32);
        fn glBindBuffer(u32, u32);
        fn glBufferData(u32, isize, *const c_void, u32);
        fn glMapBufferRange(u32, isize, isize, u32) -> *mut c_void;
        fn glUnmapBuffer(u32) -> u8;

        fn glFenceSync(u32, u32) -> *mut c_void;
        fn glClientWaitSync(*mut c_void, u32, u64) -> u32;
        fn glDeleteSync(*mut c_void);
    }
}

functions! {
    /// `GL_EXT_memory_object`
    MemoryObjects {
        fn glGetUnsignedBytevEXT(u32, *mut u8);
        fn glGetUnsignedBytei_vEXT(u32, u32, *mut u8);
        fn glCreateMemoryObjectsEXT(i32, *mut u32);
        fn glDeleteMemoryObjectsEXT(i32, *const u32);
        fn glMemoryObjectParameterivEXT(u32, u32, *const i32);
        fn glBufferStorageMemEXT(u32, isize, u32, u64);
    }
}

#[cfg(unix)]
functions! {
    /// `GL_EXT_memory_object_fd`
    MemoryImport {
        fn glImportMemoryFdEXT(u32, u64, u32, i32);
    }
}

#[cfg(windows)]
functions! {
    /// `GL_EXT_memory_object_win32`
    MemoryImport {
        fn glImportMemoryWin32HandleEXT(u32, u64, u32, *mut c_void);
    }
}

#[cfg(target_os = "linux")]
functions! {
    /// `GL_OES_EGL_image`
    Direct {
        fn glEGLImageTargetTexture2DOES(u32, *mut c_void);
    }
}

#[cfg(windows)]
functions! {
    /// `WGL_EXT_extensions_string`
    WglExtensions {
        fn wglGetExtensionsStringEXT() -> *const c_char;
    }
}

#[cfg(windows)]
functions! {
    /// `WGL_NV_DX_interop2`
    Direct {
        fn wglDXOpenDeviceNV(*mut c_void) -> *mut c_void;
        fn wglDXCloseDeviceNV(*mut c_void) -> i32;
        fn wglDXRegisterObjectNV(*mut c_void, *mut c_void, u32, u32, u32) -> *mut c_void;
        fn wglDXUnregisterObjectNV(*mut c_void, *mut c_void) -> i32;
        fn wglDXLockObjectsNV(*mut c_void, i32, *mut *mut c_void) -> i32;
        fn wglDXUnlockObjectsNV(*mut c_void, i32, *mut *mut c_void) -> i32;
    }
}
