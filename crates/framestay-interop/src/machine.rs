//! Describing this machine's cores, GPUs and FFmpeg to the planner.

use framestay_core::plan::{CodecTable, Gpu, Machine};
use framestay_core::settings::Bridge;
use framestay_gpu::{Card, PLATFORM};
use std::thread;

/// The cores that this process may use.
pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

fn describe(card: &Card) -> Gpu {
    let mut gpu = card.facts.clone();
    gpu.surface_bridges
        .retain(|&rung| rung != Bridge::Vulkan || framestay_av::surface::vulkan::IS_KNOWN);
    gpu
}

/// The machine that has these cards, with the built-in codecs.
pub fn machine(cards: &[Card]) -> Machine {
    Machine {
        platform: PLATFORM,
        cores: cores(),
        gpus: cards.iter().map(describe).collect(),
        codecs: CodecTable::built_in(),
        ffmpeg: framestay_av::build(),
        runtime: Err("ONNX Runtime was not looked for".into()),
        failures: Vec::new(),
    }
}
