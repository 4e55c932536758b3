//! What a model's numbers mean. No graph says so, which leaves the user's word and what is known of published ones.

use crate::onnx::Graph;
use framestay_core::models::{Model, ModelInput, ModelRange, ModelSource};
use glam::DVec3;

/// SINet was trained on B'G'R' from 0 to 255, less these means and divided by 255 times these deviations.
const SINET_MEANS: DVec3 = DVec3::new(102.89, 111.25, 126.91);
const SINET_DEVIATIONS: DVec3 = DVec3::new(62.93, 62.82, 66.36);

pub struct Encoding {
    pub input: ModelInput,
    /// The numbers for black and for white in each channel.
    pub black: DVec3,
    pub white: DVec3,
}

impl Encoding {
    pub fn of(choice: &Model, graph: &Graph) -> Self {
        if choice.input == ModelInput::Auto && choice.range == ModelRange::Unit && is_sinet(graph) {
            let number = |code: f64| (code - SINET_MEANS) / (255.0 * SINET_DEVIATIONS);
            return Self { input: ModelInput::Bgr, black: number(0.0), white: number(255.0) };
        }
        let [black, white] = match choice.range {
            ModelRange::Byte => [0.0, 255.0],
            ModelRange::Signed => [-1.0, 1.0],
            _ => [0.0, 1.0],
        };
        let input =
            if choice.source == ModelSource::Repair { ModelInput::Ycbcr } else { choice.input };
        Self { input, black: DVec3::splat(black), white: DVec3::splat(white) }
    }
}

/// Whether it has the ports of SINet's published export.
fn is_sinet(graph: &Graph) -> bool {
    let ([input], [output]) = (&graph.inputs[..], &graph.outputs[..]) else { return false };
    input.name == "data"
        && output.name == "Softmax/1"
        && output.dims() == [1, 2, 320, 320].map(Some)
}
