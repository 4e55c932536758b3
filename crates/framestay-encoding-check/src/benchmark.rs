//! Each kernel's time on the GPU's own clock, and the encoder's rate with no decoder in the way.
//!
//! `ffmpeg` makes 1080p frames of the clip's start, which are played forwards and backwards.

use crate::clips::pixel_names;
use crate::harness::first_gpu;
use framestay_core::color::Color;
use framestay_core::pixel::{Chroma, PictureFormat, PixelFormat};
use framestay_core::settings::{Bridge, Effort};
use framestay_core::size::Size;
use framestay_core::threads::Threads;
use framestay_core::time::Fraction;
use framestay_encoding::gpu::{GpuBackend, KernelCoder, Kernels};
use framestay_encoding::{Encoder, Format, Options, Timing};
use framestay_gpu::{Direction, Gpu, GpuPixels, GpuPool};
use std::error::Error;
use std::process::Command;
use std::time::Instant;

const FRAMES: usize = 1000;
const LANES: usize = 4;

/// Prints the times for the clip that the command line names, at the standard's greatest depth.
pub fn run<S: KernelCoder>() -> Result<(), Box<dyn Error>> {
    let clip =
        std::env::args().skip(1).find(|argument| argument != "--bench").ok_or("name a clip")?;
    let gpu = first_gpu();
    let kernels = Kernels::<S>::new(gpu.device());

    // Rows of this width have no padding, so FFmpeg's bytes are in our layout.
    let picture = PictureFormat {
        size: Size::new(1920, 1080),
        pixel: PixelFormat::planar(Chroma::Yuv420, S::MOST_DEPTH),
        color: Color::BT709,
    };
    let format = Format { picture, frame_rate: Fraction::new(60, 1).ok_or("no rate")? };
    let frames = upload(&gpu, &format, &clip)?;

    for &effort in Effort::ALL {
        let options = Options { effort, ..Options::default() };
        let backend = || GpuBackend::new(&gpu, &kernels, &format, &options);
        let open = |backend| Encoder::new(backend, &format, &options, Threads::usual());
        let mut timed = open(backend()?.timed());
        let bytes = encode(&mut timed, &frames)?;
        println!("{effort}: {} kbit a frame. Microseconds a frame:", 8 * bytes / FRAMES / 1000);
        for (name, time) in timed.backend().kernel_times() {
            print!("  {name} {:.1}", time.as_secs_f64() * 1e6 / FRAMES as f64);
        }

        let started = Instant::now();
        let run = || encode(&mut open(backend()?), &frames);
        std::thread::scope(|threads| {
            let lanes: Vec<_> = (0..LANES).map(|_| threads.spawn(run)).collect();
            lanes
                .into_iter()
                .try_for_each(|lane| lane.join().expect("a lane does not panic").map(drop))
        })?;
        println!(
            "\n  {:.0} frames a second in {LANES} lanes",
            (LANES * FRAMES) as f64 / started.elapsed().as_secs_f64()
        );
    }
    Ok(())
}

fn upload(gpu: &Gpu, format: &Format, clip: &str) -> Result<Vec<GpuPixels>, Box<dyn Error>> {
    let [pixels, _] = pixel_names(format);
    let to_frames = format!("-frames:v 60 -s 1920x1080 -pix_fmt {pixels} -f rawvideo -");
    let bytes = Command::new("ffmpeg")
        .args(["-v", "error", "-i", clip])
        .args(to_frames.split(' '))
        .output()?
        .stdout;
    let layout = format.picture.layout();
    let count = bytes.len() / layout.bytes();
    if count < 2 {
        return Err("ffmpeg finds no video in the clip".into());
    }

    let mut pool =
        GpuPool::new(gpu, Bridge::Copy, Direction::In, layout.clone(), count, &Default::default())?;
    let mut frames = Vec::new();
    for frame in bytes.chunks(layout.bytes()) {
        let pixels = pool.take()?;
        pixels.write(&layout.view(frame))?;
        frames.push(pixels);
    }
    Ok(frames)
}

/// Returns the stream's bytes.
fn encode<S: KernelCoder>(
    encoder: &mut Encoder<GpuBackend<S>>,
    frames: &[GpuPixels],
) -> framestay_encoding::Result<usize> {
    let there_and_back = frames.iter().chain(frames[1..frames.len() - 1].iter().rev()).cycle();
    let mut bytes = 0;
    for (number, frame) in there_and_back.take(FRAMES).enumerate() {
        encoder.send(
            frame.clone(),
            Timing { pts: number as i64, seconds: 1.0 / 60.0, is_keyframe: false },
        )?;
        if number + 1 == FRAMES {
            encoder.finish();
        }
        while let Some(packet) = encoder.receive()? {
            bytes += packet.data.len();
        }
    }
    Ok(bytes)
}
