//! Inferences in ONNX Runtime: for graphs that the executor lacks, and for machines without a GPU.

#![allow(unsafe_code, reason = "ONNX Runtime is bound to memory by its address")]

mod cuda;
mod host;

pub use crate::onnx_runtime::{Provider, find};
pub use cuda::OnCuda;
#[cfg(test)]
pub use cuda::tensor_kernels;
pub use host::OnHost;

use crate::lower::overview_side;
use crate::network::Shape;
use crate::onnx_runtime::{Layout, Port, Session};
use crate::tiles::Tiling;
use crate::{Inference, Result};
use std::sync::Arc;

/// The pixels of a tile. What a graph needs for each is not known, and can be several kilobytes.
const TILE_PIXELS: usize = 1 << 20;

/// A session, and the tensors that it is run on.
struct Binding {
    session: Arc<Session>,
    tiling: Tiling,
    picture: Layout,
    overview: Option<Layout>,
    result: Layout,
}

impl Binding {
    fn new(inference: &Inference, provider: Provider) -> Result<Self> {
        let model = &inference.model;
        let session = model.sessions.get(&model.graph, model.path.as_deref(), provider)?;
        let tiling = inference.tiling(&model.for_runtime, TILE_PIXELS)?;
        let ports = model.ports;
        let scale = model.scale as usize;
        let layout = |port: &Port, sides| port.layout(ports, Shape::new(ports.channels, sides));
        Ok(Self {
            picture: layout(&session.inputs[ports.picture], tiling.sides),
            overview: session
                .inputs
                .get(1 - ports.picture)
                .map(|port| layout(port, tiling.whole.map(overview_side))),
            result: layout(&session.output, tiling.sides.map(|side| side * scale)),
            tiling,
            session,
        })
    }

    /// # Safety
    /// Each address is of a tensor of its layout in the provider's memory, which nothing else uses meanwhile.
    unsafe fn run(
        &self,
        inference: &Inference,
        [picture, overview, result]: [u64; 3],
    ) -> Result<()> {
        let mut inputs = vec![(self.picture, picture)];
        inputs.extend(self.overview.map(|layout| (layout, overview)));
        inputs.rotate_left(inference.model.ports.picture);
        // SAFETY: the caller's contract.
        unsafe { self.session.run(&inputs, (self.result, result)) }
    }
}
