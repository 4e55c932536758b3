//! Turns the version of FFmpeg that the bindings found into `cfg` flags, each meaning "or later".

fn main() {
    for version in ["ffmpeg_6_0", "ffmpeg_6_1", "ffmpeg_7_1"] {
        println!("cargo::rustc-check-cfg=cfg({version})");
        if std::env::var_os(format!("DEP_FFMPEG_{}", version.to_uppercase())).is_some() {
            println!("cargo::rustc-cfg={version}");
        }
    }
}
