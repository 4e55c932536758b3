//! `Conv`, `ConvTranspose` and fully connected layers, as one dense kind of convolution.

use super::view::{LARGEST_BLOCK, View};
use super::{Builder, Call, Lowered, Value, channels, resampling};
use crate::network::{Convolution, NodeId, Operation, Shape, Taps};
use crate::onnx::Tensor;

const MOST_TAPS: usize = 63;

/// A layer's weights as the file has them, in groups.
struct Layer<'a> {
    weights: &'a Tensor,
    /// The lengths of the weights' first two axes, counting all groups.
    channels: [usize; 2],
    groups: usize,
    taps: [usize; 2],
}

impl<'a> Layer<'a> {
    fn of(call: &'a Call) -> Lowered<Self> {
        let weights = call.known(1)?;
        let groups = call.node.integer("group", 1) as usize;
        match weights.dims[..] {
            [first, second, rows, columns]
                if !weights.values.is_empty()
                    && first.is_multiple_of(groups)
                    && rows.max(columns) <= MOST_TAPS =>
            {
                Ok(Self {
                    weights,
                    channels: [first, second * groups],
                    groups,
                    taps: [rows, columns],
                })
            }
            _ => Err(format!("has weights of the shape {:?} in {groups} groups", weights.dims)),
        }
    }

    /// Zero between groups.
    fn weight(&self, [first, second]: [usize; 2], [row, column]: [usize; 2]) -> f32 {
        let [firsts, seconds] = self.channels.map(|channels| channels / self.groups);
        let index =
            ((first * seconds + second % seconds) * self.taps[0] + row) * self.taps[1] + column;
        if first / firsts == second / seconds { self.weights.values[index] as f32 } else { 0.0 }
    }
}

fn bias(call: &Call, channels: usize) -> Lowered<Vec<f32>> {
    let bias = call.optional(2)?.map_or_else(|| vec![0.0; channels], Tensor::floats);
    if bias.len() == channels {
        Ok(bias)
    } else {
        Err("has a bias of another length than its output".into())
    }
}

fn check_input(given: Shape, channels: usize) -> Lowered<()> {
    if given.channels == channels {
        Ok(())
    } else {
        Err(format!("takes {channels} channels and is given {}", given.channels))
    }
}

/// The weights of a dense layer, from each one's output channel, input channel and tap.
fn dense(
    builder: &mut Builder,
    [outputs, inputs]: [usize; 2],
    [rows, columns]: [usize; 2],
    weight: impl Fn([usize; 2], [usize; 2]) -> f32,
) -> Lowered<Vec<f32>> {
    let count = (outputs * inputs).saturating_mul(rows * columns);
    builder.reserve(count)?;
    let mut weights = Vec::with_capacity(count);
    for pair in (0..outputs).flat_map(|output| (0..inputs).map(move |input| [output, input])) {
        (0..rows)
            .for_each(|row| weights.extend((0..columns).map(|column| weight(pair, [row, column]))));
    }
    let is_valid = weights.iter().all(|weight| weight.is_finite());
    is_valid.then_some(weights).ok_or_else(|| "has infinite weights".into())
}

/// The padding before a side, and the outputs along it, for a window of `extent` that moves by `stride`.
pub(super) fn window(
    call: &Call,
    axis: usize,
    side: usize,
    extent: usize,
    stride: usize,
) -> Lowered<[usize; 2]> {
    let pads: [usize; 4] = call.small("pads", 0, 0)?;
    let needed = ((side.div_ceil(stride) - 1) * stride + extent).saturating_sub(side);
    let (lead, padding) = match call.node.text("auto_pad", "NOTSET") {
        "SAME_UPPER" => (needed / 2, needed),
        "SAME_LOWER" => (needed.div_ceil(2), needed),
        _ => (pads[axis], pads[axis] + pads[axis + 2]),
    };
    let room =
        (side + padding).checked_sub(extent).ok_or("is wider than the picture that it is given")?;
    // Pooling may round up, to a last window that still starts within the picture.
    let rounds_up =
        call.node.integer("ceil_mode", 0) == 1 && room.next_multiple_of(stride) < lead + side;
    Ok([lead, if rounds_up { room.div_ceil(stride) } else { room / stride } + 1])
}

pub(super) fn forward(builder: &mut Builder, call: &Call) -> Lowered<NodeId> {
    let input = builder.picture(call, 0)?;
    let layer = Layer::of(call)?;
    let from = builder.shape(input);
    let taps = layer.taps;
    check_input(from, layer.channels[1])?;

    let stride = call.small("strides", 1, 1)?;
    let dilation = call.small("dilations", 1, 1)?;
    let along = |axis: usize| {
        window(call, axis, from.sides()[axis], (taps[axis] - 1) * dilation[axis] + 1, stride[axis])
    };
    let [top, height] = along(0)?;
    let [left, width] = along(1)?;
    let shape = Builder::check(Shape::new(layer.channels[0], [height, width]))?;

    let weights = dense(builder, layer.channels, taps, |pair, tap| layer.weight(pair, tap))?;
    let bias = bias(call, shape.channels)?;
    let lead = [top, left];
    let convolution = Convolution { weights, bias, taps, stride, dilation, lead };
    builder.push(Operation::Convolve(convolution.into()), &[input], shape)
}

/// `Gemm` and `MatMul` of one pixel's channels with a matrix of weights.
pub(super) fn linear(builder: &mut Builder, call: &Call) -> Lowered<Value> {
    let view = call.view(0)?;
    let matrix = call.known(1)?;
    let is_transposed = call.node.integer("transB", 0) == 1;
    let (&[1, inputs], &[rows, columns], 0) =
        (&view.dims()[..], &matrix.dims[..], call.node.integer("transA", 0))
    else {
        return Err("multiplies more than one row by a matrix".into());
    };
    let [outputs, expected] = if is_transposed { [rows, columns] } else { [columns, rows] };
    let input = view.reshaped(&[1, inputs, 1, 1])?.settle(builder)?;
    check_input(builder.shape(input), expected)?;
    let shape = Builder::check(Shape::new(outputs, [1, 1]))?;

    let weights = dense(builder, [outputs, inputs], [1, 1], |[output, input], _| {
        let index = if is_transposed { output * inputs + input } else { input * outputs + output };
        call.node.float("alpha", 1.0) * matrix.values[index] as f32
    })?;
    let bias =
        bias(call, outputs)?.iter().map(|bias| bias * call.node.float("beta", 1.0)).collect();
    let convolution =
        Convolution { weights, bias, taps: [1; 2], stride: [1; 2], dilation: [1; 2], lead: [0; 2] };
    let node = builder.push(Operation::Convolve(convolution.into()), &[input], shape)?;
    Ok(Value::Pixels(View::of(node, shape).reshaped(&[1, outputs])?))
}

/// Each place in a block of `stride` by `stride` outputs meets its own subset of the taps. So it is an ordinary
/// convolution with a channel for each place, and a pixel shuffle.
pub(super) fn transposed(builder: &mut Builder, call: &Call) -> Lowered<NodeId> {
    let input = builder.picture(call, 0)?;
    let layer = Layer::of(call)?;
    let from = builder.shape(input);
    check_input(from, layer.channels[0])?;

    let [stride, across] = call.small("strides", 1, 1)?;
    if stride != across || stride > LARGEST_BLOCK || call.small("dilations", 1, 1)? != [1, 1] {
        return Err("has uneven strides or a dilation".into());
    }
    let (pads, extra): ([_; 4], [_; 2]) =
        (call.small("pads", 0, 0)?, call.small("output_padding", 0, 0)?);
    let cut = [0, 1].map(|axis| {
        let excess = (layer.taps[axis] + extra[axis]).saturating_sub(stride);
        match call.node.text("auto_pad", "NOTSET") {
            "SAME_UPPER" => [excess / 2, excess],
            "SAME_LOWER" => [excess.div_ceil(2), excess],
            _ => [pads[axis], pads[axis] + pads[axis + 2]],
        }
    });
    let sides = [0, 1].map(|axis| {
        ((from.sides()[axis] - 1) * stride + layer.taps[axis] + extra[axis])
            .saturating_sub(cut[axis][1])
    });
    Builder::check(Shape::new(layer.channels[1], sides))?;
    if let Some(stated) = call.node.attribute("output_shape")
        && !(stated.integers.ends_with(&sides.map(|side| side as i64)) && pads == [0; 4])
    {
        return Err(format!("has the output shape {:?}", stated.integers));
    }

    // Output `block * stride + phase` takes the input `block + ahead - lead` through the file's tap below.
    let lead = [0, 1].map(|axis| (layer.taps[axis] - 1).saturating_sub(cut[axis][0]) / stride);
    let taps = [0, 1].map(|axis| lead[axis] + cut[axis][0].div_ceil(stride) + 1);
    let file_tap = |axis: usize, phase: usize, ahead: usize| {
        let tap = (phase + cut[axis][0] + lead[axis] * stride).checked_sub(ahead * stride);
        tap.filter(|&tap| tap < layer.taps[axis])
    };
    // Each place's channels are padded to a multiple of four, so that the pixel shuffle moves whole vectors. For one or
    // two channels, the padding would at least double the layer's work.
    let channels = layer.channels[1];
    let pitch = if channels > 2 { channels.next_multiple_of(4) } else { channels };
    let places = stride * stride;
    let blocks = sides.map(|side| side.div_ceil(stride));
    let shape = Builder::check(Shape::new(pitch * places, blocks))?;
    let weights =
        dense(builder, [shape.channels, from.channels], taps, |[output, input], [row, column]| {
            let place = output / pitch;
            let channel = (output % pitch).min(channels - 1);
            let tap = file_tap(0, place / stride, row).zip(file_tap(1, place % stride, column));
            tap.map_or(0.0, |tap| layer.weight([input, channel], tap.into()))
        })?;

    let mut bias = bias(call, channels)?;
    bias.resize(pitch, 0.0);
    let bias = bias.repeat(places);
    let convolution = Convolution { weights, bias, taps, stride: [1; 2], dilation: [1; 2], lead };
    let phases = builder.push(Operation::Convolve(convolution.into()), &[input], shape)?;
    let padded = channels::to_space(builder, phases, stride, false)?;
    let spread = channels::take(builder, padded, (0..channels).collect())?;
    let made = builder.shape(spread).sides();
    resampling::push(
        builder,
        spread,
        [0, 1].map(|axis| Taps::slice([made[axis], sides[axis]], 0, 1)),
    )
}
