//! The speed of each rung to and from OpenGL, beside that of one decoder alone. It needs EGL, and no window.
//!
//! ```text
//! cargo bench --package framestay --bench opengl -- VIDEO [sdr]
//! ```
//!
//! Rates count from the first frame to the last. The video keeps its colour, unless `sdr` is given.

#[cfg(target_os = "linux")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    use framestay::gl::{
        Context, GlBridge, Origin, TextureInput, TextureOptions, TextureReader, TextureWriter,
    };
    use framestay::{Codec, ColorTarget, Conversion, Settings, WriterOptions};
    use std::time::Instant;

    /// So many frames are written on each rung.
    const WRITTEN: u32 = 300;

    let arguments: Vec<_> =
        std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let path = arguments.first().ok_or("name a video")?;
    let mut options = TextureOptions::default();
    options.color = if arguments.get(1).is_some_and(|word| word == "sdr") {
        ColorTarget::Sdr
    } else {
        ColorTarget::Keep
    };

    let mut settings = Settings::default();
    settings.lanes = Some(1);
    let mut first = None;
    let mut rate = 0.0;
    let note = |progress: &framestay::Progress| {
        if progress.frames > 0 {
            let (since, before) = *first.get_or_insert((Instant::now(), progress.frames));
            rate = (progress.frames - before) as f64 / since.elapsed().as_secs_f64();
        }
    };
    let report = Conversion::discarding(path, settings).on_progress(note).run()?;
    println!("{} alone: {rate:.0} fps", report.route.decoder);

    let context = Context::without_window()?;
    let folder = tempfile::tempdir()?;
    for &rung in GlBridge::ALL {
        options.bridge = Some(rung);
        let mut reader = match TextureReader::open(&context, path, &options) {
            Ok(reader) => reader,
            Err(error) => {
                println!("{rung}: {error}");
                continue;
            }
        };
        let texture = reader.next_frame()?.ok_or("the video has no frame")?.texture;
        let started = Instant::now();
        let mut frames = 0;
        while reader.next_frame()?.is_some() {
            frames += 1;
        }
        let read = f64::from(frames) / started.elapsed().as_secs_f64();
        let bytes = reader.report().pixel_bytes;

        let mut output = WriterOptions::default();
        output.settings.codec = Some(Codec::H264);
        output.overwrite = true;
        let mut input = TextureInput::default();
        input.origin = Origin::TopLeft;
        input.bridge = Some(rung);
        let file = folder.path().join("out.mp4");
        let mut writer = TextureWriter::create(&context, &file, "60".parse()?, &output, input)?;
        writer.write(texture)?;
        let started = Instant::now();
        (0..WRITTEN).try_for_each(|_| writer.write(texture))?;
        let made = writer.finish()?.video;
        let written = f64::from(WRITTEN) / started.elapsed().as_secs_f64();

        println!(
            "{rung}: reads {read:.0} fps, with {} bytes to the host and {} from it; writes {written:.0} fps by {}, with {} bytes \
             to the host; the last frame's file has the checksum {:08x}",
            bytes.to_host,
            bytes.to_gpu,
            made.encoder,
            made.pixel_bytes.to_host,
            crc32fast::hash(&std::fs::read(&file)?),
        );
    }
    Ok(())
}

#[cfg(not(target_os = "linux"))]
fn main() {
    eprintln!("This benchmark needs Linux.");
}
