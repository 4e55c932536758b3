//! The binding to libass, which is linked into the downloads, and otherwise loaded when text is first shown.

#![allow(unsafe_code, reason = "this file is the boundary to C")]

use crate::fields::Fields;
use crate::text::Mask;
use crate::{Error, Script};
use framestay_core::crop::Area;
use framestay_core::size::Size;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

const NAMES: &[&str] = if cfg!(windows) {
    &["libass-9.dll", "ass.dll"]
} else if cfg!(target_os = "macos") {
    // The loader searches neither Homebrew's two folders nor that of MacPorts.
    &[
        "libass.9.dylib",
        "/opt/homebrew/lib/libass.9.dylib",
        "/usr/local/lib/libass.9.dylib",
        "/opt/local/lib/libass.9.dylib",
    ]
} else {
    &["libass.so.9"]
};

/// `ASS_FONTPROVIDER_AUTODETECT`.
const SYSTEM_FONTS: c_int = 1;

/// A library, a renderer or a track.
type Handle = *mut c_void;
type Logger = extern "C" fn(c_int, *const c_char, *mut c_void, *mut c_void);

/// The head of `ASS_Image`.
#[repr(C)]
struct Image {
    width: c_int,
    height: c_int,
    stride: c_int,
    coverage: *const u8,
    /// Red, green, blue and transparency, from the highest byte down.
    color: u32,
    left: c_int,
    top: c_int,
    next: *const Image,
}

macro_rules! functions {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)+) => {
        struct Api {
            $($name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)+
            _library: Option<libloading::Library>,
        }

        impl Api {
            #[cfg(linked_libass)]
            fn load(_: &str) -> Result<Self, libloading::Error> {
                unsafe extern "C" {
                    $(fn $name($(_: $argument),*) $(-> $result)?;)+
                }
                Ok(Self { $($name,)+ _library: None })
            }

            #[cfg(not(linked_libass))]
            fn load(name: &str) -> Result<Self, libloading::Error> {
                // SAFETY: the types are those of ass.h, and the library is never unloaded.
                unsafe {
                    let library = libloading::Library::new(name)?;
                    Ok(Self { $($name: *library.get(stringify!($name))?,)+ _library: Some(library) })
                }
            }
        }
    };
}

functions! {
    ass_library_init() -> Handle;
    ass_library_done(Handle);
    ass_set_message_cb(Handle, Logger, *mut c_void);
    ass_set_extract_fonts(Handle, c_int);
    ass_add_font(Handle, *const c_char, *const u8, c_int);
    ass_renderer_init(Handle) -> Handle;
    ass_renderer_done(Handle);
    ass_set_fonts(Handle, *const c_char, *const c_char, c_int, *const c_char, c_int);
    ass_set_frame_size(Handle, c_int, c_int);
    ass_set_storage_size(Handle, c_int, c_int);
    ass_set_pixel_aspect(Handle, f64);
    ass_new_track(Handle) -> Handle;
    ass_free_track(Handle);
    ass_set_check_readorder(Handle, c_int);
    ass_process_codec_private(Handle, *const u8, c_int);
    ass_process_chunk(Handle, *const u8, c_int, i64, i64);
    ass_render_frame(Handle, Handle, i64, *mut c_int) -> *const Image;
}

static API: LazyLock<Option<Api>> =
    LazyLock::new(|| NAMES.iter().find_map(|name| Api::load(name).ok()));

/// Takes libass's messages in place of standard error, and notes a missing glyph.
extern "C" fn take_message(
    _: c_int,
    format: *const c_char,
    _: *mut c_void,
    lacks_glyphs: *mut c_void,
) {
    // SAFETY: the format is a C string, and the flag is that of a typesetter, which outlives its library.
    unsafe {
        if CStr::from_ptr(format).to_bytes().starts_with(b"fontselect: failed to find any fallback")
        {
            (*lacks_glyphs.cast::<AtomicBool>()).store(true, Ordering::Relaxed);
        }
    }
}

/// The length of as much of `bytes` as libass can take.
fn length(bytes: &[u8]) -> c_int {
    bytes.len().try_into().unwrap_or(c_int::MAX)
}

/// One track, with a renderer of its own.
pub struct Typesetter {
    api: &'static Api,
    library: Handle,
    renderer: Handle,
    track: Handle,
    fields: Fields,
    lacks_glyphs: Arc<AtomicBool>,
}

// SAFETY: it shares nothing with another, and only `&mut` uses it.
unsafe impl Send for Typesetter {}

impl Typesetter {
    pub fn new(script: &Script) -> Result<Self, Error> {
        let mut typesetter = Self::without_cues(script)?;
        // Without a font, libass draws nothing and has no complaint.
        typesetter.add(
            r"0,0,Default,,0,0,0,,{\alpha0\fs20}x",
            Duration::MAX / 2,
            Duration::from_secs(1),
        );
        if typesetter.render(Duration::MAX / 2, Size::new(640, 360)).0.is_empty()
            && script.fonts.is_empty()
        {
            Err(Error::NoFont)
        } else {
            Ok(typesetter)
        }
    }

    fn without_cues(script: &Script) -> Result<Self, Error> {
        let api = API.as_ref().ok_or_else(|| Error::NoLibrary(format!("no {}", NAMES[0])))?;
        let started = |handle: Handle| {
            if handle.is_null() {
                Err(Error::NoLibrary("it did not start".into()))
            } else {
                Ok(handle)
            }
        };

        let fields = Fields::declared_in(&script.styles);
        let header = fields.header(&script.styles);

        // SAFETY: each handle is checked before it is used, and libass copies the bytes that it is given.
        unsafe {
            let library = started((api.ass_library_init)())?;
            let renderer = ptr::null_mut();
            let track = ptr::null_mut();
            let mut this =
                Self { api, library, renderer, track, fields, lacks_glyphs: Arc::default() };
            (api.ass_set_message_cb)(
                library,
                take_message,
                Arc::as_ptr(&this.lacks_glyphs).cast_mut().cast(),
            );
            (api.ass_set_extract_fonts)(library, 1);
            for font in &script.fonts {
                (api.ass_add_font)(library, c"attached".as_ptr(), font.as_ptr(), length(font));
            }

            this.track = started((api.ass_new_track)(library))?;
            // Decoders number lines as they meet them, which says nothing once a file has been sought in.
            (api.ass_set_check_readorder)(this.track, 0);
            (api.ass_process_codec_private)(this.track, header.as_ptr(), length(&header));

            this.renderer = started((api.ass_renderer_init)(library))?;
            let none = ptr::null();
            let family = c"sans-serif".as_ptr();
            (api.ass_set_fonts)(this.renderer, none, family, SYSTEM_FONTS, none, 1);
            if let Some(Size { width, height }) = script.stored {
                (api.ass_set_storage_size)(this.renderer, width as c_int, height as c_int);
            }
            // Letters keep their shape on a picture that was cropped or made square.
            (api.ass_set_pixel_aspect)(this.renderer, 1.0);
            Ok(this)
        }
    }

    pub fn lacks_glyphs(&self) -> bool {
        self.lacks_glyphs.load(Ordering::Relaxed)
    }

    pub fn add(&mut self, line: &str, start: Duration, duration: Duration) {
        let line = self.fields.line(line);
        let line = line.as_bytes();
        let [start, duration] = [start, duration].map(milliseconds);
        // SAFETY: the track is live, and copies the line.
        unsafe {
            (self.api.ass_process_chunk)(self.track, line.as_ptr(), length(line), start, duration)
        }
    }

    /// The masks at `time` from the lowest up, and whether they differ from the last call's.
    pub fn render(&mut self, time: Duration, size: Size) -> (Vec<Mask<'_>>, bool) {
        let mut masks = Vec::new();
        let mut change = 0;
        // SAFETY: the images lie inside the frame, and last until the renderer's next call. Only the
        // last row of each may lack its padding.
        unsafe {
            (self.api.ass_set_frame_size)(self.renderer, size.width as c_int, size.height as c_int);
            let first = (self.api.ass_render_frame)(
                self.renderer,
                self.track,
                milliseconds(time),
                &mut change,
            );
            let images = std::iter::successors(first.as_ref(), |image| image.next.as_ref());
            for image in images.filter(|image| image.width > 0 && image.height > 0) {
                let [left, top, width, height, stride] =
                    [image.left, image.top, image.width, image.height, image.stride]
                        .map(|n| n as u32);
                let bytes = (height - 1) as usize * stride as usize + width as usize;
                masks.push(Mask {
                    area: Area { left, top, size: Size::new(width, height) },
                    coverage: std::slice::from_raw_parts(image.coverage, bytes),
                    stride: stride as usize,
                    color: (image.color ^ 0xff).to_be_bytes(),
                });
            }
        }
        (masks, change != 0)
    }
}

/// libass adds two of these.
fn milliseconds(time: Duration) -> i64 {
    time.as_millis().min(1 << 60) as i64
}

impl Drop for Typesetter {
    fn drop(&mut self) {
        // SAFETY: we own them, and the library goes last.
        unsafe {
            if !self.renderer.is_null() {
                (self.api.ass_renderer_done)(self.renderer);
            }
            if !self.track.is_null() {
                (self.api.ass_free_track)(self.track);
            }
            (self.api.ass_library_done)(self.library);
        }
    }
}
