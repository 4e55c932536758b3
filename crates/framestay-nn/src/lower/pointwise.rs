//! Arithmetic, activations and normalisations, from a few functions of each value.

use super::view::View;
use super::{Builder, Call, Lowered, UNKNOWN, Value, indexing};
use crate::network::Function::{self, *};
use crate::network::{NodeId, Operation, Shape};
use crate::onnx::Tensor;
use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

impl Builder {
    /// A constant with one value for each channel.
    fn constant(&mut self, values: &[f32]) -> Lowered<NodeId> {
        let is_uniform = values.iter().all(|value| *value == values[0]);
        let values = &values[..if is_uniform { values.len().min(1) } else { values.len() }];
        self.table(values, Shape::new(values.len(), [1, 1]))
    }

    fn table(&mut self, values: &[f32], shape: Shape) -> Lowered<NodeId> {
        if values.iter().any(|value| value.is_nan()) {
            return Err("has a constant that is not a number".into());
        }
        self.reserve(4 * shape.quads() * shape.area())?;
        let values = values.iter().map(|value| value.clamp(f32::MIN, f32::MAX)).collect();
        self.push(Operation::Constant(values), &[], shape)
    }

    /// A constant whose last axes are channels, rows and columns.
    pub(super) fn known_picture(&mut self, tensor: &Tensor) -> Lowered<NodeId> {
        let dims = indexing::broadcast(&[tensor.dims.clone(), vec![1; 4]])?;
        match dims[..] {
            [1, _, 1, 1] => self.constant(&tensor.floats()),
            [1, channels, height, width] => {
                self.table(&tensor.floats(), Self::check(Shape::new(channels, [height, width]))?)
            }
            _ => Err(format!("has a constant of the shape {:?}", tensor.dims)),
        }
    }

    pub(super) fn map(&mut self, function: Function, inputs: &[NodeId]) -> Lowered<NodeId> {
        let shapes = inputs.iter().map(|&input| self.shape(input));
        let shapes: Vec<_> =
            shapes.map(|shape| vec![shape.channels, shape.height, shape.width]).collect();
        let dims = indexing::broadcast(&shapes)?;
        self.push(Operation::Map(function), inputs, Shape::new(dims[0], [dims[1], dims[2]]))
    }

    /// `node` through each function in turn, with its number as the second input.
    fn chain(&mut self, node: NodeId, steps: &[(Function, f32)]) -> Lowered<NodeId> {
        steps.iter().try_fold(node, |node, &(function, number)| {
            let number = self.constant(&[number])?;
            self.map(function, &[node, number])
        })
    }

    pub(super) fn mean(&mut self, node: NodeId) -> Lowered<NodeId> {
        let Shape { channels, height, .. } = self.shape(node);
        let rows = self.push(Operation::RowMeans, &[node], Shape::new(channels, [1, height]))?;
        self.push(Operation::RowMeans, &[rows], Shape::new(channels, [1, 1]))
    }
}

/// Whether a constant can be applied to the node beneath `view`: it has one value, or one for each channel.
fn suits(tensor: &Tensor, view: &View, shape: Shape) -> bool {
    let Some(skipped) = view.dims().len().checked_sub(tensor.dims.len()) else { return false };
    let mut long = tensor.dims.iter().enumerate().filter(|(_, dim)| **dim != 1);
    match (long.next(), long.next()) {
        (Some((axis, &dim)), None) => {
            dim == shape.channels && view.has_channels_at(skipped + axis, shape)
        }
        (first, _) => first.is_none(),
    }
}

/// The operands as nodes, and the view that they share if they need not be laid out as pictures first.
fn operands(builder: &mut Builder, values: &[&Value]) -> Lowered<(Vec<NodeId>, Option<View>)> {
    let first = values
        .iter()
        .find_map(|value| if let Value::Pixels(view) = value { Some(view) } else { None });
    let first = first.ok_or("has bounds that depend on the picture")?;
    let shape = builder.shape(first.node);
    let is_alike = values.iter().all(|value| match value {
        Value::Pixels(view) => view.on(first.node) == *first && builder.shape(view.node) == shape,
        Value::Known(tensor) => suits(tensor, first, shape),
    });

    let node = |value: &&Value| match value {
        Value::Pixels(view) if is_alike => Ok(view.node),
        // One number, such as a phase, may have fewer axes than the picture that it meets.
        Value::Pixels(view) if view.dims().iter().all(|&dim| dim == 1) => Ok(view.node),
        Value::Pixels(view) => view.settle(builder),
        Value::Known(tensor) if is_alike => builder.constant(&tensor.floats()),
        Value::Known(tensor) => builder.known_picture(tensor),
    };
    Ok((values.iter().map(node).collect::<Lowered<_>>()?, is_alike.then(|| first.clone())))
}

pub(super) fn lower(builder: &mut Builder, call: &Call) -> Lowered<Value> {
    let function = match call.node.operator.as_str() {
        "Add" | "Sum" => Some(Add),
        "Sub" => Some(Subtract),
        "Mul" => Some(Multiply),
        "Div" => Some(Divide),
        "Min" => Some(Least),
        "Max" => Some(Greatest),
        "Pow" => Some(Power),
        "PRelu" => Some(Leak),
        _ => None,
    };
    let count = if function.is_some() { call.inputs.len() } else { 1 };
    let values = (0..count).map(|index| call.value(index)).collect::<Lowered<Vec<_>>>()?;
    if function.is_none() && matches!(values[0], Value::Known(_)) {
        return Err(UNKNOWN.into());
    }

    let (nodes, view) = operands(builder, &values)?;
    let result = match function {
        Some(function) => {
            nodes[1..].iter().try_fold(nodes[0], |a, &b| builder.map(function, &[a, b]))?
        }
        None => activate(builder, call, nodes[0])?,
    };
    Ok(view.map_or_else(|| builder.pixels(result), |view| Value::Pixels(view.on(result))))
}

fn activate(builder: &mut Builder, call: &Call, x: NodeId) -> Lowered<NodeId> {
    let number = |name, default| call.node.float(name, default);
    let ramp = |slope, middle| [(Multiply, slope), (Add, middle), (Greatest, 0.0), (Least, 1.0)];
    let gate = match call.node.operator.as_str() {
        "Abs" => return builder.map(Absolute, &[x]),
        "Erf" => return builder.map(Erf, &[x]),
        "Exp" => return builder.map(Exp, &[x]),
        "Log" => return builder.map(Log, &[x]),
        "Sigmoid" => return builder.map(Sigmoid, &[x]),
        "Softplus" => return builder.map(Softplus, &[x]),
        "Sqrt" => return builder.map(SquareRoot, &[x]),
        "Tanh" => return builder.map(Tanh, &[x]),
        "Neg" => return builder.chain(x, &[(Multiply, -1.0)]),
        "Reciprocal" => return builder.chain(x, &[(Power, -1.0)]),
        "Relu" => return builder.chain(x, &[(Greatest, 0.0)]),
        "LeakyRelu" => return builder.chain(x, &[(Leak, number("alpha", 0.01))]),
        "HardSigmoid" => return builder.chain(x, &ramp(number("alpha", 0.2), number("beta", 0.5))),
        "Clip" => {
            let bound = |index, name, default| -> Lowered<f32> {
                let given = call.optional(index)?.and_then(|bound| bound.floats().first().copied());
                Ok(given.unwrap_or(number(name, default)))
            };
            return builder.chain(
                x,
                &[(Greatest, bound(1, "min", f32::MIN)?), (Least, bound(2, "max", f32::MAX)?)],
            );
        }
        "Elu" => {
            let below = builder.chain(x, &[(Least, 0.0)])?;
            let curve = builder.map(Exp, &[below])?;
            let curve =
                builder.chain(curve, &[(Subtract, 1.0), (Multiply, number("alpha", 1.0))])?;
            let above = builder.chain(x, &[(Greatest, 0.0)])?;
            return builder.map(Add, &[above, curve]);
        }

        "HardSwish" => builder.chain(x, &ramp(1.0 / 6.0, 0.5))?,
        "Mish" => {
            let soft = builder.map(Softplus, &[x])?;
            builder.map(Tanh, &[soft])?
        }
        "Gelu" => {
            let curve = if call.node.text("approximate", "none") == "tanh" {
                let factor =
                    builder.chain(x, &[(Power, 2.0), (Multiply, 0.044_715), (Add, 1.0)])?;
                let cubic = builder.map(Multiply, &[x, factor])?;
                (Tanh, builder.chain(cubic, &[(Multiply, FRAC_2_PI.sqrt())])?)
            } else {
                (Erf, builder.chain(x, &[(Multiply, FRAC_1_SQRT_2)])?)
            };
            let curve = builder.map(curve.0, &[curve.1])?;
            builder.chain(curve, &[(Add, 1.0), (Multiply, 0.5)])?
        }
        _ => return Err(UNKNOWN.into()),
    };
    builder.map(Multiply, &[x, gate])
}

pub(super) fn normalise(builder: &mut Builder, call: &Call) -> Lowered<NodeId> {
    let node = builder.picture(call, 0)?;
    let given = |builder: &mut Builder, index| builder.constant(&call.known(index)?.floats());
    let is_measured = call.node.operator == "InstanceNormalization";

    let mean = if is_measured { builder.mean(node)? } else { given(builder, 3)? };
    let centred = builder.map(Subtract, &[node, mean])?;
    let variance = if is_measured {
        builder.map(Multiply, &[centred, centred]).and_then(|squares| builder.mean(squares))?
    } else {
        given(builder, 4)?
    };
    let variance = builder.chain(variance, &[(Add, call.node.float("epsilon", 1e-5))])?;
    let spread = builder.map(SquareRoot, &[variance])?;
    let scale = given(builder, 1)?;
    let bias = given(builder, 2)?;
    let gain = builder.map(Divide, &[scale, spread])?;
    let scaled = builder.map(Multiply, &[centred, gain])?;
    builder.map(Add, &[scaled, bias])
}
