//! From an ONNX graph to a [`Network`] at one size.
//!
//! With the size known, every shape is a constant, so an exporter's shape arithmetic folds away. What
//! depends on pixels is a [`View`] of a node, which reshaping and transposing change at no cost.

mod channels;
mod convolution;
mod fold;
#[cfg(test)]
mod fuzz;
mod indexing;
mod pointwise;
mod ports;
mod reducing;
mod resampling;
mod shapes;
mod view;

pub use ports::Ports;
pub use resampling::cubic;

use crate::network::{Network, Node, NodeId, Operation, Shape};
use crate::onnx::{self, Graph, Tensor};
use std::collections::HashMap;
use view::View;

const MOST_CHANNELS: usize = 1 << 14;
const LONGEST_SIDE: usize = 1 << 17;
/// The numbers that folding may make, and the weights and tables that a network may hold.
const MOST_NUMBERS: usize = 1 << 28;

/// Why the executor cannot run a graph.
pub type Lowered<T> = Result<T, String>;

#[derive(Clone)]
enum Value {
    Known(Tensor),
    Pixels(View),
}

impl Value {
    fn dims(&self) -> Vec<usize> {
        match self {
            Self::Known(tensor) => tensor.dims.clone(),
            Self::Pixels(view) => view.dims(),
        }
    }
}

/// One operator, with its inputs.
struct Call<'a> {
    node: &'a onnx::Node,
    inputs: Vec<Option<Value>>,
    opset: i64,
}

impl Call<'_> {
    fn value(&self, index: usize) -> Lowered<&Value> {
        self.inputs.get(index).and_then(Option::as_ref).ok_or_else(|| "lacks an input".into())
    }

    fn view(&self, index: usize) -> Lowered<&View> {
        match self.value(index)? {
            Value::Pixels(view) => Ok(view),
            Value::Known(_) => Err("works on constants".into()),
        }
    }

    fn optional(&self, index: usize) -> Lowered<Option<&Tensor>> {
        match self.inputs.get(index).and_then(Option::as_ref) {
            Some(Value::Pixels(_)) => {
                Err(format!("has an input {} that depends on the picture", index + 1))
            }
            Some(Value::Known(tensor)) => Ok(Some(tensor)),
            None => Ok(None),
        }
    }

    fn known(&self, index: usize) -> Lowered<&Tensor> {
        self.optional(index)?.ok_or_else(|| "lacks an input".into())
    }

    /// Whole numbers that older operator sets give as an attribute, and newer ones as an input.
    fn integers(&self, name: &str, index: usize) -> Lowered<Option<Vec<i64>>> {
        let given = self.node.attribute(name).map(|attribute| attribute.integers.clone());
        Ok(self.optional(index)?.map(Tensor::integers).or(given))
    }

    /// An attribute of small numbers, one for each of `N` places.
    fn small<const N: usize>(
        &self,
        name: &str,
        least: usize,
        default: usize,
    ) -> Lowered<[usize; N]> {
        const MOST: usize = 255;

        let Some(given) = self.node.attribute(name) else { return Ok([default; N]) };
        let numbers = given.integers.iter().map(|&number| usize::try_from(number).ok());
        let numbers: Option<Vec<_>> =
            numbers.map(|number| number.filter(|n| (least..=MOST).contains(n))).collect();
        numbers
            .and_then(|all| all.try_into().ok())
            .ok_or_else(|| format!("has the {name} {:?}", given.integers))
    }
}

/// A place among `rank` axes, which counts from the end if it is negative.
fn axis(given: i64, rank: usize) -> Lowered<usize> {
    let place = usize::try_from(if given < 0 { given + rank as i64 } else { given }).ok();
    place.filter(|&place| place < rank).ok_or_else(|| format!("names the axis {given} of {rank}"))
}

/// A network in the making.
#[derive(Default)]
struct Builder {
    network: Network,
    numbers: usize,
}

impl Builder {
    fn shape(&self, node: NodeId) -> Shape {
        self.network.shape(node)
    }

    /// Asked before so many numbers are made, so that no file can exhaust memory.
    fn reserve(&mut self, numbers: usize) -> Lowered<()> {
        self.numbers = self.numbers.saturating_add(numbers);
        if self.numbers > MOST_NUMBERS { Err("makes the model too large".into()) } else { Ok(()) }
    }

    fn check(shape: Shape) -> Lowered<Shape> {
        let fits = (1..=MOST_CHANNELS).contains(&shape.channels)
            && shape.sides().iter().all(|side| (1..=LONGEST_SIDE).contains(side));
        fits.then_some(shape).ok_or_else(|| format!("makes the shape {shape}"))
    }

    fn push(&mut self, operation: Operation, inputs: &[NodeId], shape: Shape) -> Lowered<NodeId> {
        self.network.nodes.push(Node {
            operation,
            inputs: inputs.to_vec(),
            shape: Self::check(shape)?,
        });
        Ok(self.network.result())
    }

    fn pixels(&self, node: NodeId) -> Value {
        Value::Pixels(View::of(node, self.shape(node)))
    }

    /// The node that an input is, with its axes as batch, channels, rows and columns.
    fn picture(&mut self, call: &Call, index: usize) -> Lowered<NodeId> {
        call.view(index)?.settle(self)
    }

    fn lower(&mut self, call: &Call) -> Lowered<Vec<Value>> {
        let operator = call.node.operator.as_str();
        if !matches!(call.node.domain.as_str(), "" | "ai.onnx") {
            return Err(UNKNOWN.into());
        } else if let Some(value) = shapes::lower(call)? {
            return Ok(vec![value]);
        } else if call.inputs.iter().flatten().all(|input| matches!(input, Value::Known(_))) {
            let tensors = fold::fold(call)?;
            self.reserve(tensors.iter().map(|tensor| tensor.values.len()).sum())?;
            return Ok(tensors.into_iter().map(Value::Known).collect());
        }

        let node = match operator {
            "Conv" => convolution::forward(self, call)?,
            "ConvTranspose" => convolution::transposed(self, call)?,
            "DepthToSpace" | "SpaceToDepth" => channels::blocks(self, call)?,
            "Concat" => return channels::concatenate(self, call).map(|value| vec![value]),
            "Split" => return channels::split(self, call),
            "Slice" => channels::slice(self, call)?,
            "Gather" => channels::gather(self, call)?,
            "Resize" | "Upsample" => resampling::resize(self, call)?,
            "Pad" => resampling::pad(self, call)?,
            "AveragePool" => resampling::average(self, call)?,
            "GridSample" => resampling::sample(self, call)?,
            "Gemm" | "MatMul" => return convolution::linear(self, call).map(|value| vec![value]),
            "GlobalAveragePool" | "ReduceMean" => {
                return reducing::mean(self, call).map(|value| vec![value]);
            }
            "MaxPool" => return reducing::greatest(self, call).map(|value| vec![value]),
            "Softmax" => return reducing::softmax(self, call).map(|value| vec![value]),
            "InstanceNormalization" | "BatchNormalization" => pointwise::normalise(self, call)?,
            _ => return pointwise::lower(self, call).map(|value| vec![value]),
        };
        Ok(vec![self.pixels(node)])
    }
}

const UNKNOWN: &str = "is not one that the executor has";

/// The network for a picture of these `sides`, with all that was made on the way, and its result.
pub fn lower(graph: &Graph, ports: Ports, sides: [usize; 2]) -> Lowered<(Network, NodeId)> {
    const TO_LAST: [usize; 4] = [0, 2, 3, 1];
    const FROM_LAST: [usize; 4] = [0, 3, 1, 2];

    let mut builder = Builder::default();
    let mut values = HashMap::new();
    for (port, feed) in graph.inputs.iter().zip(ports.feeds) {
        let shape = ports.shape(feed, sides);
        let view = View::of(builder.push(Operation::Input(feed), &[], shape)?, shape);
        let view = if ports.channels_last { view.transposed(&TO_LAST) } else { view };
        let view = view.reshaped(&view.dims()[..ports.rank(feed)])?;
        values.insert(&port.name, Value::Pixels(view));
    }

    for node in &graph.nodes {
        let input = |name: &String| match (values.get(name), graph.constants.get(name)) {
            _ if name.is_empty() => Ok(None),
            (Some(value), _) => Ok(Some(value.clone())),
            (_, Some(Some(tensor))) => Ok(Some(Value::Known(tensor.clone()))),
            _ => Err(format!("takes {name:?}, whose type the executor does not have")),
        };
        let inputs: Lowered<_> = node.inputs.iter().map(input).collect();
        let results =
            inputs.and_then(|inputs| builder.lower(&Call { node, inputs, opset: graph.opset }));
        let results = results
            .map_err(|why| format!("its operator {} {why}", node.operator.escape_debug()))?;
        values.extend(node.outputs.iter().zip(results));
    }

    let result = match graph.outputs.first().and_then(|port| values.get(&port.name)) {
        Some(Value::Pixels(view)) if ports.channels_last && view.dims().len() == 4 => {
            view.transposed(&FROM_LAST).settle(&mut builder)
        }
        Some(Value::Pixels(view)) => view.settle(&mut builder),
        _ => Err("does not depend on the picture".into()),
    };
    let result = result.map_err(|why| format!("its output {why}"))?;
    Ok((builder.network, result))
}
