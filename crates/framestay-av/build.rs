//! Fits the crate to the FFmpeg that the bindings found.

use std::env;

fn main() {
    name_versions();
    #[cfg(unix)]
    put_libraries_first().expect("the build folder should take links");
}

/// Sets `cfg` flags, each meaning "or later".
fn name_versions() {
    for version in ["ffmpeg_6_0", "ffmpeg_6_1", "ffmpeg_7_1", "ffmpeg_8_1", "ffmpeg_9_0"] {
        println!("cargo::rustc-check-cfg=cfg({version})");
        if env::var_os(format!("DEP_FFMPEG_{}", version.to_uppercase())).is_some() {
            println!("cargo::rustc-cfg={version}");
        }
    }
}

/// Other crates, such as ALSA's, may name the system's folder to the linker before that of the
/// chosen FFmpeg, and the system's FFmpeg would then be linked with the other's headers. Cargo names
/// its own build folders first, so links to the right libraries go there.
#[cfg(unix)]
fn put_libraries_first() -> std::io::Result<()> {
    use std::path::PathBuf;

    let links = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default()).join("ffmpeg");
    if links.exists() {
        std::fs::remove_dir_all(&links)?;
    }
    std::fs::create_dir(&links)?;

    let chosen = env::var_os("FFMPEG_DIR").map(|prefix| PathBuf::from(prefix).join("lib"));
    for name in ["libavutil", "libavcodec", "libavformat", "libswscale", "libswresample"] {
        let found = || pkg_config::get_variable(name, "libdir").ok().map(PathBuf::from);
        let Some(folder) = chosen.clone().or_else(found) else { continue };
        for file in ["so", "dylib"].map(|extension| format!("{name}.{extension}")) {
            if folder.join(&file).exists() {
                std::os::unix::fs::symlink(folder.join(&file), links.join(file))?;
            }
        }
    }
    println!("cargo::rerun-if-env-changed=FFMPEG_DIR");
    println!("cargo::rerun-if-env-changed=PKG_CONFIG_PATH");
    println!("cargo::rustc-link-search=native={}", links.display());
    Ok(())
}
