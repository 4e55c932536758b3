//! The little of EGL that is needed: images of dma-bufs, and a context without a window.

#![allow(non_snake_case, reason = "the names are the library's symbols")]

use crate::functions::functions;
use crate::{Result, error};
use framestay_core::size::Size;
use libloading::Library;
use std::ffi::{CStr, c_char, c_void};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::ptr;
use std::sync::LazyLock;

const NONE: isize = 0x3038;
const EXTENSIONS: i32 = 0x3055;
const HEIGHT: isize = 0x3056;
const WIDTH: isize = 0x3057;
const PLATFORM_DEVICE: u32 = 0x313f;
const CONTEXT_MAJOR_VERSION: i32 = 0x3098;
const CONTEXT_MINOR_VERSION: i32 = 0x30fb;

const LINUX_DMA_BUF: u32 = 0x3270;
const LINUX_DRM_FOURCC: isize = 0x3271;
const PLANE0_FD: isize = 0x3272;
const PLANE0_OFFSET: isize = 0x3273;
const PLANE0_PITCH: isize = 0x3274;
const PLANE0_MODIFIER_LO: isize = 0x3443;
const PLANE0_MODIFIER_HI: isize = 0x3444;

/// `DRM_FORMAT_ABGR2101010`, which has red in the lowest bits.
const RGB10_A2: [u8; 4] = *b"AB30";

/// One of EGL's client APIs, and the version that is asked for.
#[derive(Clone, Copy)]
pub struct Api {
    pub name: u32,
    pub version: [i32; 2],
}

pub const OPENGL: Api = Api { name: 0x30a2, version: [3, 3] };

functions! {
    /// The functions of EGL 1.5.
    Egl {
        fn eglGetProcAddress(*const c_char) -> *const c_void;
        fn eglGetCurrentContext() -> *mut c_void;
        fn eglGetCurrentDisplay() -> *mut c_void;
        fn eglQueryString(*mut c_void, i32) -> *const c_char;
        fn eglCreateImage(*mut c_void, *mut c_void, u32, *mut c_void, *const isize) -> *mut c_void;
        fn eglDestroyImage(*mut c_void, *mut c_void) -> u32;
        fn eglGetPlatformDisplay(u32, *mut c_void, *const isize) -> *mut c_void;
        fn eglInitialize(*mut c_void, *mut i32, *mut i32) -> u32;
        fn eglBindAPI(u32) -> u32;
        fn eglCreateContext(*mut c_void, *mut c_void, *mut c_void, *const i32) -> *mut c_void;
        fn eglMakeCurrent(*mut c_void, *mut c_void, *mut c_void, *mut c_void) -> u32;
    }
}

functions! {
    /// `EGL_EXT_device_enumeration`
    Devices {
        fn eglQueryDevicesEXT(i32, *mut *mut c_void, *mut i32) -> u32;
    }
}

impl Egl {
    /// The system's library, which is the program's own if that uses EGL.
    pub fn of_system() -> Result<Self> {
        // SAFETY: loading it only registers its vendors.
        static LIBRARY: LazyLock<Option<Library>> =
            LazyLock::new(|| unsafe { Library::new("libEGL.so.1") }.ok());
        // SAFETY: these are the library's own symbols, and it is never unloaded.
        let loaded = LIBRARY.as_ref().and_then(|library| unsafe {
            Self::load(&mut |name| {
                library.get::<*const c_void>(name).map_or(ptr::null(), |address| *address)
            })
        });
        loaded.ok_or_else(|| error("EGL 1.5 is not installed"))
    }

    pub fn address_of(&self, name: &CStr) -> *const c_void {
        // SAFETY: the name is terminated.
        unsafe { (self.eglGetProcAddress)(name.as_ptr()) }
    }

    /// Makes a context on the first device, and leaves it current. A thread that has one already is refused.
    pub fn make_context(&self, api: Api) -> Result<()> {
        let lacking = || error("EGL has no device with OpenGL 3.3");
        let none = ptr::null_mut();
        let [major, minor] = api.version;
        let version = [CONTEXT_MAJOR_VERSION, major, CONTEXT_MINOR_VERSION, minor, NONE as i32];
        // SAFETY: the pointers are to live locals, and each call refuses a handle that an earlier one did not give.
        unsafe {
            if !(self.eglGetCurrentContext)().is_null() {
                return Err(error("the thread has a context already"));
            }
            let devices = Devices::load(&mut |name| self.address_of(name)).ok_or_else(lacking)?;
            let mut device = none;
            (devices.eglQueryDevicesEXT)(1, &mut device, &mut 0);
            let display = (self.eglGetPlatformDisplay)(PLATFORM_DEVICE, device, ptr::null());
            (self.eglInitialize)(display, ptr::null_mut(), ptr::null_mut());
            (self.eglBindAPI)(api.name);
            let context = (self.eglCreateContext)(display, none, none, version.as_ptr());
            if context.is_null() || (self.eglMakeCurrent)(display, none, none, context) == 0 {
                return Err(lacking());
            }
        }
        Ok(())
    }
}

/// An image of a dma-buf, which has its own reference to that.
pub struct Image {
    egl: Egl,
    display: *mut c_void,
    pub raw: *mut c_void,
}

impl Image {
    /// Imports 10-bit texels that lie row after row, on the current context's display.
    pub fn import(file: BorrowedFd, size: Size, pitch: usize) -> Result<Self> {
        let egl = Egl::of_system()?;
        let attributes = [
            [WIDTH, size.width as isize],
            [HEIGHT, size.height as isize],
            [LINUX_DRM_FOURCC, u32::from_le_bytes(RGB10_A2) as isize],
            [PLANE0_FD, file.as_raw_fd() as isize],
            [PLANE0_OFFSET, 0],
            [PLANE0_PITCH, pitch as isize],
            // `DRM_FORMAT_MOD_LINEAR`
            [PLANE0_MODIFIER_LO, 0],
            [PLANE0_MODIFIER_HI, 0],
            [NONE, NONE],
        ];
        // SAFETY: the display is this thread's, its string is static, and the list has its end.
        unsafe {
            let display = (egl.eglGetCurrentDisplay)();
            let extensions = if display.is_null() {
                ptr::null()
            } else {
                (egl.eglQueryString)(display, EXTENSIONS)
            };
            if extensions.is_null() {
                return Err(error("the context is not one of EGL's"));
            }
            if !CStr::from_ptr(extensions)
                .to_string_lossy()
                .contains("EGL_EXT_image_dma_buf_import_modifiers")
            {
                return Err(error("EGL lacks EGL_EXT_image_dma_buf_import_modifiers"));
            }
            let raw = (egl.eglCreateImage)(
                display,
                ptr::null_mut(),
                LINUX_DMA_BUF,
                ptr::null_mut(),
                attributes.as_ptr().cast(),
            );
            if raw.is_null() {
                Err(error("EGL refuses the dma-buf"))
            } else {
                Ok(Self { egl, display, raw })
            }
        }
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: we own it.
        unsafe { (self.egl.eglDestroyImage)(self.display, self.raw) };
    }
}
