//! An ONNX graph in the making, out of a checkpoint's weights.

use super::weights::{Kernels, Weights};
use crate::onnx::messages::{self, Attribute, Dim, Kind, Node, Opset, Port, TensorKind, element};
use prost::Message;

const IR_VERSION: i64 = 7;
const OPSET: i64 = 13;

/// The name of the graph's input.
pub const PICTURE: &str = "picture";

/// A node's result, by name.
pub type Output = String;
pub type Built<T = Output> = Result<T, String>;

/// An attribute's value.
pub enum Setting {
    Float(f32),
    Integer(usize),
    Text(&'static str),
    Integers(Vec<usize>),
}

impl Setting {
    fn named(self, name: &str) -> Attribute {
        let plain = Attribute { name: name.into(), ..Attribute::default() };
        match self {
            Self::Float(float) => Attribute { kind: 1, float, ..plain },
            Self::Integer(integer) => Attribute { kind: 2, integer: integer as i64, ..plain },
            Self::Text(text) => Attribute { kind: 3, text: text.into(), ..plain },
            Self::Integers(all) => Attribute {
                kind: 7,
                integers: all.iter().map(|&each| each as i64).collect(),
                ..plain
            },
        }
    }
}

pub struct GraphBuilder {
    pub weights: Weights,
    /// The channels of the picture, on both sides of the network.
    pub channels: usize,
    graph: messages::Graph,
}

impl GraphBuilder {
    pub fn new(weights: Weights) -> Self {
        Self { weights, channels: 3, graph: messages::Graph::default() }
    }

    pub fn node_with(
        &mut self,
        operator: &str,
        inputs: &[&str],
        settings: Vec<(&str, Setting)>,
    ) -> Output {
        let output = format!("node{}", self.graph.nodes.len());
        self.graph.nodes.push(Node {
            inputs: inputs.iter().map(|&name| name.into()).collect(),
            outputs: vec![output.clone()],
            operator: operator.into(),
            attributes: settings.into_iter().map(|(name, setting)| setting.named(name)).collect(),
            domain: String::new(),
        });
        output
    }

    pub fn node(&mut self, operator: &str, inputs: &[&str]) -> Output {
        self.node_with(operator, inputs, Vec::new())
    }

    pub fn constant(&mut self, dims: &[usize], floats: Vec<f32>) -> Output {
        let name = format!("constant{}", self.graph.initializers.len());
        self.graph.initializers.push(messages::Tensor {
            name: name.clone(),
            element: element::FLOAT,
            dims: dims.iter().map(|&dim| dim as i64).collect(),
            floats,
            ..Default::default()
        });
        name
    }

    /// An `operator` of the `input` and `numbers`, which are one, or one for each channel.
    pub fn with_numbers(&mut self, operator: &str, input: &str, numbers: &[f32]) -> Output {
        let numbers = self.constant(&[numbers.len(), 1, 1], numbers.into());
        self.node(operator, &[input, &numbers])
    }

    /// A convolution that keeps the size.
    pub fn convolve(&mut self, input: &str, kernels: Kernels) -> Output {
        let outputs = kernels.outputs();
        let Kernels { inputs, side, weights, bias } = kernels;
        let weights = self.constant(&[outputs, inputs, side, side], weights);
        let bias = self.constant(&[outputs], bias);
        self.node_with(
            "Conv",
            &[input, &weights, &bias],
            vec![("pads", Setting::Integers(vec![side / 2; 4]))],
        )
    }

    /// The checkpoint's convolution of this `name`.
    pub fn layer(&mut self, name: &str, input: &str) -> Built {
        let kernels = self.weights.convolution(name)?;
        Ok(self.convolve(input, kernels))
    }

    pub fn concatenate(&mut self, inputs: &[&str]) -> Output {
        self.node_with("Concat", inputs, vec![("axis", Setting::Integer(1))])
    }

    /// Repeats each pixel `scale` times down and across.
    pub fn enlarge(&mut self, input: &str, scale: usize) -> Output {
        let scales = self.constant(&[4], vec![1.0, 1.0, scale as f32, scale as f32]);
        self.node("Resize", &[input, "", &scales])
    }

    /// The last layer, of this `name`, with PyTorch's pixel shuffle after it. Gives the scale too.
    pub fn shuffled_layer(&mut self, name: &str, input: &str) -> Built<(Output, usize)> {
        let kernels = self.weights.convolution(name)?;
        let scale = self.block_side(kernels.outputs())?;
        let blocks = self.convolve(input, kernels);
        let settings = vec![("blocksize", Setting::Integer(scale)), ("mode", Setting::Text("CRD"))];
        Ok((self.node_with("DepthToSpace", &[&blocks], settings), scale))
    }

    /// The side of the blocks of the picture's pixels that so many `channels` hold.
    pub fn block_side(&self, channels: usize) -> Built<usize> {
        let side = (channels / self.channels.max(1)).isqrt();
        if side > 0 && side * side * self.channels == channels {
            Ok(side)
        } else {
            Err(format!("{channels} channels are no block of pixels with {}", self.channels))
        }
    }

    /// The bytes of the model that gives `result`.
    pub fn finish(self, architecture: &str, result: Output) -> Built<Vec<u8>> {
        if let Some(name) = self.weights.names().next() {
            return Err(format!("it also has {name:?}, which that network has no place for"));
        }
        let port = |name: String| {
            let dims = [1, self.channels as i64, 0, 0].map(|length| Dim { length }).into();
            let tensor =
                TensorKind { element: element::FLOAT, shape: Some(messages::Shape { dims }) };
            Port { name, kind: Some(Kind { tensor: Some(tensor) }) }
        };
        let graph = messages::Graph {
            name: architecture.into(),
            inputs: vec![port(PICTURE.into())],
            outputs: vec![port(result)],
            ..self.graph
        };
        let opsets = vec![Opset { domain: String::new(), version: OPSET }];
        let model = messages::Model {
            ir_version: IR_VERSION,
            graph: Some(graph),
            opsets,
            functions: Vec::new(),
        };
        Ok(model.encode_to_vec())
    }
}
