//! Operators that gather several values: means, the greatest of a window, and `Softmax`.

use super::view::View;
use super::{Builder, Call, Lowered, Value, axis, channels, convolution, resampling};
use crate::network::Function::{self, Add, Divide, Exp, Greatest, Subtract};
use crate::network::{NodeId, Taps};

/// Each of these channels, and each pixel along a window, is a node of its own.
const MOST_CHANNELS: usize = 32;
const LONGEST_WINDOW: usize = 8;

/// `GlobalAveragePool`, and a `ReduceMean` that is one.
pub(super) fn mean(builder: &mut Builder, call: &Call) -> Lowered<Value> {
    let node = builder.picture(call, 0)?;
    if call.node.operator == "ReduceMean" {
        let axes = call.integers("axes", 1)?.unwrap_or_default();
        let axes = axes.into_iter().map(|given| axis(given, 4)).collect::<Lowered<Vec<_>>>()?;
        if !matches!(axes[..], [2, 3] | [3, 2]) {
            return Err(format!("works along the axes {axes:?}, not over the picture"));
        }
    }
    let mean = builder.mean(node)?;
    let view = View::of(mean, builder.shape(mean));
    let channels = builder.shape(mean).channels;
    Ok(Value::Pixels(if call.node.integer("keepdims", 1) == 0 {
        view.reshaped(&[1, channels])?
    } else {
        view
    }))
}

/// The `nodes`, of which there is at least one, combined by a `function` of two.
fn fold(builder: &mut Builder, function: Function, nodes: &[NodeId]) -> Lowered<NodeId> {
    nodes[1..].iter().try_fold(nodes[0], |so_far, &next| builder.map(function, &[so_far, next]))
}

/// One channel, which is all of the node's combined by a `function` of two.
fn fold_channels(builder: &mut Builder, function: Function, node: NodeId) -> Lowered<NodeId> {
    let count = builder.shape(node).channels;
    if count > MOST_CHANNELS {
        return Err(format!("gathers {count} channels"));
    }
    let each = (0..count).map(|channel| channels::take(builder, node, vec![channel]));
    let each: Vec<_> = each.collect::<Lowered<_>>()?;
    fold(builder, function, &each)
}

pub(super) fn softmax(builder: &mut Builder, call: &Call) -> Lowered<Value> {
    let view = call.view(0)?;
    let rank = view.dims().len();
    // Before opset 13 it worked along all axes from the named one on.
    let is_old = call.opset < 13;
    let first = axis(call.node.integer("axis", if is_old { 1 } else { -1 }), rank)?;
    let axes = first..if is_old { rank } else { first + 1 };
    if view.without_channels(axes, builder.shape(view.node)).is_none() {
        return Err(channels::ONLY_CHANNELS.into());
    }

    let greatest = fold_channels(builder, Greatest, view.node)?;
    let below = builder.map(Subtract, &[view.node, greatest])?;
    let weights = builder.map(Exp, &[below])?;
    let sum = fold_channels(builder, Add, weights)?;
    Ok(Value::Pixels(view.on(builder.map(Divide, &[weights, sum])?)))
}

/// `MaxPool`. Some exporters also write the greatest of a pixel's channels so, with those reshaped into a window.
pub(super) fn greatest(builder: &mut Builder, call: &Call) -> Lowered<Value> {
    let extent: [_; 2] = call.small("kernel_shape", 1, 1)?;
    let is_plain = call.node.outputs.len() == 1 && call.small("dilations", 1, 1)? == [1, 1];
    if !is_plain || extent[0].max(extent[1]) > LONGEST_WINDOW {
        return Err("gives places, is dilated, or has a very large window".into());
    }

    let view = call.view(0)?;
    if view.dims().get(2..) == Some(&extent)
        && call.small("pads", 0, 0)? == [0; 4]
        && let Some(rest) = view.without_channels(2..4, builder.shape(view.node))
    {
        return Ok(Value::Pixels(rest.on(fold_channels(builder, Greatest, view.node)?)));
    }

    let mut node = builder.picture(call, 0)?;
    for (axis, extent) in extent.into_iter().enumerate() {
        node = greatest_along(builder, call, node, axis, extent)?;
    }
    Ok(builder.pixels(node))
}

/// A window that reaches beyond an edge has that edge's pixel too, so repeating the edges changes nothing.
fn greatest_along(
    builder: &mut Builder,
    call: &Call,
    node: NodeId,
    axis: usize,
    extent: usize,
) -> Lowered<NodeId> {
    let sides = builder.shape(node).sides();
    let stride = call.small::<2>("strides", 1, 1)?[axis];
    let [lead, outputs] = convolution::window(call, axis, sides[axis], extent, stride)?;
    let mut shifted = Vec::new();
    for tap in 0..extent {
        let mut taps = sides.map(|side| Taps::slice([side, side], 0, 1));
        taps[axis] = Taps::slice([sides[axis], outputs], tap as i64 - lead as i64, stride as i64);
        shifted.push(resampling::push(builder, node, taps)?);
    }
    fold(builder, Greatest, &shifted)
}
