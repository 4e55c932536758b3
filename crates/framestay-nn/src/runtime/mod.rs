//! Inferences in ONNX Runtime: for graphs that the executor lacks, and for machines without a GPU.

#![allow(unsafe_code, reason = "ONNX Runtime is bound to memory by its address")]

mod cuda;
mod host;

pub use crate::onnx_runtime::{Provider, find};
pub use cuda::OnCuda;
#[cfg(test)]
pub use cuda::tensor_kernels;
pub use host::OnHost;

use crate::network::{Feed, Shape};
use crate::onnx_runtime::{Layout, Session};
use crate::tiles::Tiling;
use crate::{Inference, Result};
use std::sync::Arc;

/// The pixels of a tile. What a graph needs for each is not known, and can be several kilobytes.
const TILE_PIXELS: usize = 1 << 20;

/// A session, and the tensors that it is run on.
struct Binding {
    session: Arc<Session>,
    tiling: Tiling,
    inputs: Vec<(Feed, Layout)>,
    result: Layout,
}

impl Binding {
    fn new(inference: &Inference, provider: Provider) -> Result<Self> {
        let model = &inference.model;
        let session = model.sessions.get(&model.graph, model.path.as_deref(), provider)?;
        let tiling = inference.tiling(&model.for_runtime, TILE_PIXELS)?;
        let sides = tiling.sides.map(|side| side * model.scale as usize);
        Ok(Self {
            inputs: session.input_layouts(model.ports, tiling.sides, tiling.whole),
            result: session.output.layout(model.ports, Shape::new(model.result_channels, sides)),
            tiling,
            session,
        })
    }

    /// # Safety
    /// Each address is of a tensor of its layout in the provider's memory, which nothing else uses meanwhile.
    unsafe fn run(&self, inputs: &[u64], result: u64) -> Result<()> {
        let layouts = self.inputs.iter().map(|&(_, layout)| layout);
        let inputs: Vec<_> = layouts.zip(inputs.iter().copied()).collect();
        // SAFETY: the caller's contract.
        unsafe { self.session.run(&inputs, (self.result, result)) }
    }
}

/// Whether a `feed` is made for the tile at this `index`. The rest are the same for all, and are made for the first.
fn is_fed_anew(feed: Feed, index: usize) -> bool {
    index == 0 || matches!(feed, Feed::Picture | Feed::Later)
}
