//! A program's own context, and what it offers.

use crate::functions::{self as gl, Core, Loader, MemoryImport, MemoryObjects};
use crate::{Result, error};
use framestay_gpu::Identity;
use std::collections::HashSet;
use std::ffi::{CStr, c_char, c_void};
use std::rc::Rc;

/// The extension that imports this system's handles.
pub const MEMORY_IMPORT: &str =
    if cfg!(windows) { "GL_EXT_memory_object_win32" } else { "GL_EXT_memory_object_fd" };

/// A context has at most one error of each kind, unless it is lost.
const MOST_ERRORS: usize = 8;

/// The program's own context of OpenGL 3.3 or OpenGL ES 3.1, or later. Clones are the same context, and none can leave
/// its thread.
#[derive(Clone)]
pub struct Context(pub(crate) Rc<Offer>);

pub struct Offer {
    pub core: Core,
    pub is_es: bool,
    pub memory_objects: Option<(MemoryObjects, MemoryImport)>,
    #[cfg(any(target_os = "linux", windows))]
    pub direct: Option<gl::Direct>,
}

impl Context {
    /// Takes the context that is current. `loader` gives a function's address by its name, as `eglGetProcAddress`,
    /// `SDL_GL_GetProcAddress` and `QOpenGLContext::getProcAddress` do.
    ///
    /// # Safety
    /// `loader` must give null or the context's function of that name. The context must be current on this thread now,
    /// and whenever anything that is made with the result is used or dropped.
    pub unsafe fn new(
        mut loader: impl FnMut(&CStr) -> *const c_void,
    ) -> std::result::Result<Self, Unsupported> {
        let loader: &mut Loader = &mut loader;
        // SAFETY: the caller's contract. A function is called only where the version or an extension promises it, as
        // some loaders give an address for any name.
        unsafe {
            let core = Core::load(loader).ok_or(Unsupported)?;
            let text = |text: *const c_char| {
                if text.is_null() {
                    String::new()
                } else {
                    CStr::from_ptr(text).to_string_lossy().into()
                }
            };
            let is_es = text((core.glGetString)(gl::VERSION)).starts_with("OpenGL ES");
            let number = |name| integer(&core, name);
            if [gl::MAJOR_VERSION, gl::MINOR_VERSION].map(number)
                < if is_es { [3, 1] } else { [3, 3] }
            {
                return Err(Unsupported);
            }

            let names = 0..number(gl::NUM_EXTENSIONS) as u32;
            let extensions: HashSet<_> =
                names.map(|index| text((core.glGetStringi)(gl::EXTENSIONS, index))).collect();
            let mut offer = Offer {
                core,
                is_es,
                memory_objects: None,
                #[cfg(any(target_os = "linux", windows))]
                direct: None,
            };
            if extensions.contains(MEMORY_IMPORT) {
                offer.memory_objects = MemoryObjects::load(loader).zip(MemoryImport::load(loader));
            }
            #[cfg(target_os = "linux")]
            if extensions.contains("GL_OES_EGL_image") {
                offer.direct = gl::Direct::load(loader);
            }
            // The first version has the same functions, and takes only Direct3D 9.
            #[cfg(windows)]
            if let Some(wgl) = gl::WglExtensions::load(loader)
                && text((wgl.wglGetExtensionsStringEXT)()).contains("WGL_NV_DX_interop2")
            {
                offer.direct = gl::Direct::load(loader);
            }
            Ok(Self(Rc::new(offer)))
        }
    }

    /// A context without a window on EGL's first device, for tests and benchmarks. It stays current on this thread.
    #[cfg(target_os = "linux")]
    #[doc(hidden)]
    pub fn without_window() -> Result<Self> {
        Self::of_api(crate::egl::OPENGL)
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn of_api(api: crate::egl::Api) -> Result<Self> {
        let egl = crate::egl::Egl::of_system()?;
        egl.make_context(api)?;
        // SAFETY: the context is current for good, and this is its loader.
        unsafe { Self::new(|name| egl.address_of(name)) }
            .map_err(|unsupported| error(unsupported.to_string()))
    }

    /// The card and the driver, if the context can import their memory.
    #[doc(hidden)]
    pub fn identity(&self) -> Option<Identity> {
        let (functions, _) = self.0.memory_objects?;
        let mut identity = Identity { device: [0; 16], driver: [0; 16] };
        // SAFETY: the context is current, and each identifier has sixteen bytes.
        unsafe {
            (functions.glGetUnsignedBytei_vEXT)(
                gl::DEVICE_UUID_EXT,
                0,
                identity.device.as_mut_ptr(),
            );
            (functions.glGetUnsignedBytevEXT)(gl::DRIVER_UUID_EXT, identity.driver.as_mut_ptr());
        }
        Some(identity)
    }

    pub(crate) fn core(&self) -> &Core {
        &self.0.core
    }

    /// Clears the errors of the calls since the last time, and gives one of them.
    pub(crate) fn take_error(&self) -> Option<u32> {
        // SAFETY: the context is current.
        let codes =
            std::iter::repeat_with(|| unsafe { (self.core().glGetError)() }).take(MOST_ERRORS);
        codes.take_while(|&code| code != gl::NO_ERROR).last()
    }

    /// Fails if a call has gone wrong since the last check, and says what was being done.
    pub(crate) fn check(&self, action: &str) -> Result<()> {
        match self.take_error() {
            Some(code) => Err(error(format!("{action}: OpenGL error {code:#06x}"))),
            None => Ok(()),
        }
    }
}

/// # Safety
/// The context must be current, and `name` must stand for one number.
pub unsafe fn integer(core: &Core, name: u32) -> i32 {
    let mut value = 0;
    // SAFETY: the caller's contract.
    unsafe { (core.glGetIntegerv)(name, &mut value) };
    value
}

/// No context is current, or it is older than OpenGL 3.3 and OpenGL ES 3.1.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("no context of OpenGL 3.3 or OpenGL ES 3.1 is current on this thread")]
pub struct Unsupported;
