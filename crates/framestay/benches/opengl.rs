//! The speed of each rung to and from OpenGL, beside that of one decoder alone. It needs EGL, and no window.
//!
//! ```text
//! cargo bench --package framestay --bench opengl -- VIDEO [sdr]
//! ```
//!
//! Rates count from the first frame on. The video keeps its colour, unless `sdr` is given.

#[cfg(target_os = "linux")]
mod linux {
    use framestay::gl::{
        Context, GlBridge, Origin, TextureInput, TextureOptions, TextureReader, TextureWriter,
    };
    use framestay::{Codec, ColorTarget, Conversion, Progress, Settings, WriterOptions};
    use std::time::{Duration, Instant};

    type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

    /// Each rung reads and writes for so long, unless the video ends before.
    const LENGTH: Duration = Duration::from_secs(3);

    fn time_decoder(path: &str) -> Result<()> {
        let mut settings = Settings::default();
        settings.lanes = Some(1);
        let mut first = None;
        let mut rate = 0.0;
        let note = |progress: &Progress| {
            if progress.frames > 0 {
                let (since, before) = *first.get_or_insert((Instant::now(), progress.frames));
                rate = (progress.frames - before) as f64 / since.elapsed().as_secs_f64();
            }
        };
        let report = Conversion::discarding(path, settings).on_progress(note).run()?;
        println!("{} alone: {rate:.0} fps", report.route.decoder);
        Ok(())
    }

    /// Gives the name of the reader's texture.
    fn time_reading(reader: &mut TextureReader) -> Result<u32> {
        let texture = reader.next_frame()?.ok_or("the video has no frame")?.texture;
        let started = Instant::now();
        let mut frames = 0;
        while started.elapsed() < LENGTH && reader.next_frame()?.is_some() {
            frames += 1;
        }
        let rate = f64::from(frames) / started.elapsed().as_secs_f64();
        let report = reader.report();
        let bytes = report.pixel_bytes;
        println!(
            "{} reads {rate:.0} fps, with {} bytes to the host and {} from it",
            report.gl.bridge, bytes.to_host, bytes.to_gpu
        );
        Ok(texture)
    }

    fn time_writing(context: &Context, texture: u32, rung: GlBridge) -> Result<()> {
        let mut output = WriterOptions::default();
        output.settings.codec = Some(Codec::H264);
        let mut input = TextureInput::default();
        input.origin = Origin::TopLeft;
        input.bridge = Some(rung);
        let folder = tempfile::tempdir()?;
        let mut writer = TextureWriter::create(
            context,
            folder.path().join("out.mp4"),
            "60".parse()?,
            &output,
            input,
        )?;

        writer.write(texture)?;
        let started = Instant::now();
        while started.elapsed() < LENGTH {
            writer.write(texture)?;
        }
        let made = writer.finish()?.video;
        let rate = (made.frames - 1) as f64 / started.elapsed().as_secs_f64();
        println!(
            "{rung} writes {rate:.0} fps by {}, with {} bytes to the host",
            made.encoder, made.pixel_bytes.to_host
        );
        Ok(())
    }

    pub fn run() -> Result<()> {
        let arguments: Vec<_> =
            std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
        let path = arguments.first().ok_or("name a video")?;
        let is_sdr = arguments.get(1).is_some_and(|word| word == "sdr");
        let mut options = TextureOptions::default();
        options.color = if is_sdr { ColorTarget::Sdr } else { ColorTarget::Keep };
        time_decoder(path)?;

        let context = Context::without_window()?;
        for &rung in GlBridge::ALL {
            options.bridge = Some(rung);
            match TextureReader::open(&context, path, &options) {
                Ok(mut reader) => time_writing(&context, time_reading(&mut reader)?, rung)?,
                Err(error) => println!("{error}"),
            }
        }
        Ok(())
    }
}

#[cfg(target_os = "linux")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    linux::run()
}

#[cfg(not(target_os = "linux"))]
fn main() {
    eprintln!("This benchmark needs Linux.");
}
