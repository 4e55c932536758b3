//! Frames a second through the executor alone, from one frame on the GPU to another.
//!
//!     cargo bench -p framestay-nn -- [WxH MODEL]...
//!
//! A model is `upscale2`, `upscale4`, `repair` or a file. That may hold an interpolator or a mask model.

#[path = "../tests/harness/mod.rs"]
mod harness;

use framestay_core::models::Model;
use framestay_core::size::Size;
use framestay_gpu::Abilities;
use framestay_nn::{Executor, Sources};
use harness::{CARD, DEVICE, GPU, ModelFrame};
use std::time::{Duration, Instant};

const USUAL: [&str; 6] = ["1920x1080", "upscale2", "960x540", "upscale4", "1920x1080", "repair"];
const LONG_ENOUGH: Duration = Duration::from_secs(1);

fn main() {
    let mut arguments: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let is_plain = arguments.extract_if(.., |word| word == "--no-matrices").count() > 0;
    let device = DEVICE.posing_as(Abilities {
        matrices: GPU.abilities().matrices && !is_plain,
        ..GPU.abilities()
    });
    if arguments.is_empty() {
        arguments = USUAL.map(String::from).into();
    }

    for [size, name] in arguments.as_chunks().0 {
        let choice = match name.as_str() {
            "upscale2" => Model::UPSCALE_2,
            "upscale4" => Model::UPSCALE_4,
            "repair" => Model::REPAIR,
            file => Model::file(file),
        };
        let (width, height) = size.split_once('x').expect("a size is WxH");
        let model = framestay_nn::Model::open_interpolator(&choice)
            .or_else(|_| framestay_nn::Model::open_mask(&choice))
            .or_else(|_| framestay_nn::Model::open(&choice, false))
            .unwrap();
        let frame = Size::new(width.parse().unwrap(), height.parse().unwrap());
        let inference = harness::inference_of(model, frame);
        let source = ModelFrame::scene(inference.from).upload();
        let target = ModelFrame::new(inference.to(), |_, _, _| 0.0).upload();

        let started = Instant::now();
        let mut executor = Executor::new(&device, &inference).unwrap();
        let ready = started.elapsed();
        let mut time = |frames: u32| {
            let started = Instant::now();
            for _ in 0..frames {
                executor.run(&Sources::of(&source), &target, &|| false).unwrap();
            }
            target.wait().unwrap();
            started.elapsed() / frames
        };
        let frames = LONG_ENOUGH.div_duration_f64(time(1).min(time(1))).ceil() as u32;
        let each = time(frames).as_secs_f64();
        println!(
            "{}, {name} at {size}: {:.1} fps, {:.3} ms; ready in {ready:.2?}",
            CARD.facts.name,
            1.0 / each,
            each * 1e3
        );
    }
}
