//! One plug-in: what its manifest says, and its library once that is needed.

use crate::manifest::{Manifest, check_version};
use framestay_core::plan::{DecoderRow, EncoderRow};
use framestay_core::plugin_name::plugin_name;
use framestay_plugin::abi;
use libloading::Library;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// A plug-in whose manifest is sound.
pub struct Plugin {
    /// The name that forces it, such as `plugin:openh264`.
    pub name: &'static str,
    /// The plug-in's own version.
    pub version: String,
    /// The plug-in's maker.
    pub vendor: String,
    /// The planner's row for its decoder, if it has one.
    pub decoder: Option<DecoderRow>,
    /// The planner's row for its encoder, if it has one.
    pub encoder: Option<EncoderRow>,
    library: PathBuf,
    loaded: OnceLock<Result<&'static abi::Plugin, String>>,
}

impl Plugin {
    /// The plug-in of this `manifest`, whose file gives it its name.
    pub(crate) fn described_by(manifest: &Path) -> Result<Self, String> {
        let name = manifest.file_stem().and_then(|stem| plugin_name(stem.to_str()?));
        let name = name.ok_or("its name may have only letters, digits, - and _")?;
        let read = Manifest::read(manifest)?;
        Ok(Self {
            name,
            decoder: read.decoder_row(name),
            encoder: read.encoder_row(name)?,
            library: manifest.with_file_name(libloading::library_filename(&read.library)),
            version: read.version,
            vendor: read.vendor,
            loaded: OnceLock::new(),
        })
    }

    /// Loads the library unless that has been tried, and fails unless it has all that the manifest says.
    pub fn load(&self) -> Result<&'static abi::Plugin, String> {
        let load = || {
            tracing::debug!("loading {}", self.library.display());
            let plugin = entry_of(&self.library)?;
            self.check_functions(plugin).map(|()| plugin)
        };
        self.loaded.get_or_init(load).clone()
    }

    fn check_functions(&self, plugin: &abi::Plugin) -> Result<(), String> {
        let decodes = matches!(
            plugin.decoder,
            Some(abi::Decoder {
                open: Some(_),
                send: Some(_),
                receive: Some(_),
                copy: Some(_),
                reset: Some(_),
                close: Some(_)
            })
        );
        let encodes = matches!(
            plugin.encoder,
            Some(abi::Encoder { open: Some(_), send: Some(_), receive: Some(_), close: Some(_) })
        );
        if self.decoder.is_some() && !decodes {
            return Err("its library lacks functions of the decoder that its manifest names".into());
        }
        if self.encoder.is_some() && !encodes {
            return Err("its library lacks functions of the encoder that its manifest names".into());
        }
        Ok(())
    }
}

fn entry_of(path: &Path) -> Result<&'static abi::Plugin, String> {
    #[cfg(target_os = "linux")]
    check_is_whole(path).map_err(|cause| format!("{} does not load: {cause}", path.display()))?;
    let library = open(path).map_err(|error| {
        let cause = error.source().unwrap_or(&error);
        format!("{} does not load: {cause}", path.display())
    })?;
    // Its threads and its exit handlers may still run, even if it is of no use.
    let library = Box::leak(Box::new(library));

    // SAFETY: a plug-in's entry point has this signature in every version, and gives a static struct that begins with
    // that version.
    unsafe {
        let entry = library.get::<unsafe extern "C" fn() -> *const abi::Plugin>(abi::ENTRY_POINT);
        let plugin =
            entry.map_err(|_| format!("its library has no symbol {}", abi::ENTRY_POINT))?();
        let version = plugin.cast::<u32>().as_ref().ok_or("its library declines to run here")?;
        check_version((*version).into())?;
        Ok(&*plugin)
    }
}

/// glibc maps a library without looking at its length, and one that is cut off would end the process.
#[cfg(target_os = "linux")]
fn check_is_whole(path: &Path) -> Result<(), Box<dyn Error>> {
    use object::{NativeFile, Object, ObjectSegment, ReadCache};
    let length = path.metadata()?.len();
    let contents = ReadCache::new(std::fs::File::open(path)?);
    let fits = |(start, bytes): (u64, u64)| start.saturating_add(bytes) <= length;
    let library = NativeFile::parse(&contents);
    if !library.is_ok_and(|library| library.segments().all(|segment| fits(segment.file_range()))) {
        return Err("it is cut off, or is no library for this system".into());
    }
    Ok(())
}

/// Binds all symbols at once, since one that is found missing later would end the process.
#[cfg(unix)]
fn open(path: &Path) -> Result<Library, libloading::Error> {
    use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
    // SAFETY: whoever installs a plug-in trusts its code.
    unsafe { Library::open(Some(path), RTLD_NOW | RTLD_LOCAL) }.map(Into::into)
}

/// Looks for the libraries that it needs beside it and in the system, and not in the working folder.
#[cfg(windows)]
fn open(path: &Path) -> Result<Library, libloading::Error> {
    use libloading::os::windows::{
        LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR, Library,
    };
    // These flags take only backslashes.
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let flags = LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
    // SAFETY: whoever installs a plug-in trusts its code.
    unsafe { Library::load_with_flags(path, flags) }.map(Into::into)
}
