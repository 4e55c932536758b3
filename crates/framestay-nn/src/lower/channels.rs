//! Operators that choose, join and shuffle channels.

use super::view::{LARGEST_BLOCK, View};
use super::{Builder, Call, Lowered, Value, axis, indexing, resampling};
use crate::network::{Node, NodeId, Operation, Pick, Rearrangement, Shape, Taps};

/// Kernels keep an input's number in a byte.
const MOST_PARTS: usize = 255;
pub(super) const ONLY_CHANNELS: &str = "works along another axis than the channels";

/// A node of these channels, each of one of the `inputs`.
fn choose(
    builder: &mut Builder,
    inputs: &[NodeId],
    channels: impl IntoIterator<Item = (usize, usize)>,
) -> Lowered<NodeId> {
    let pick = |(input, channel)| Pick { input, channel, place: [0; 2] };
    let picks: Vec<_> = channels.into_iter().map(pick).collect();
    let shape = Shape { channels: picks.len(), ..builder.shape(inputs[0]) };
    builder.reserve(picks.len() * 4)?;
    builder.push(
        Operation::Rearrange(Rearrangement { up: 1, down: 1, picks }.into()),
        inputs,
        shape,
    )
}

/// These `channels` of a node. Where they were all put there from one other node, they are taken from that.
pub(super) fn take(
    builder: &mut Builder,
    mut node: NodeId,
    mut channels: Vec<usize>,
) -> Lowered<NodeId> {
    while let Node { operation: Operation::Rearrange(moves), inputs, .. } =
        &builder.network.nodes[node]
        && let Some(&first) = channels.first()
        && moves.keeps_places()
        && channels.iter().all(|&channel| moves.picks[channel].input == moves.picks[first].input)
    {
        node = inputs[moves.picks[first].input];
        channels = channels.iter().map(|&channel| moves.picks[channel].channel).collect();
    }
    if channels.iter().copied().eq(0..builder.shape(node).channels) {
        Ok(node)
    } else {
        choose(builder, &[node], channels.into_iter().map(|channel| (0, channel)))
    }
}

pub(super) fn concatenate(builder: &mut Builder, call: &Call) -> Lowered<Value> {
    let [to_first, back] = match axis(call.node.integer("axis", 0), 4)? {
        1 => [[0, 1, 2, 3]; 2],
        3 => [[0, 3, 1, 2], [0, 2, 3, 1]],
        _ => return Err(ONLY_CHANNELS.into()),
    };
    let mut part = |index| match call.value(index)? {
        Value::Pixels(view) if view.dims().len() == 4 => view.transposed(&to_first).settle(builder),
        _ => Err("joins a picture with something else".into()),
    };
    let parts = (0..call.inputs.len()).map(&mut part).collect::<Lowered<Vec<_>>>()?;
    let shapes: Vec<_> = parts.iter().map(|&part| builder.shape(part)).collect();
    if shapes.iter().any(|shape| shape.sides() != shapes[0].sides()) || parts.len() > MOST_PARTS {
        return Err("joins pictures of different sizes, or too many".into());
    }

    let channels = shapes.iter().enumerate();
    let channels =
        channels.flat_map(|(part, shape)| (0..shape.channels).map(move |channel| (part, channel)));
    let node = choose(builder, &parts, channels)?;
    Ok(Value::Pixels(View::of(node, builder.shape(node)).transposed(&back)))
}

pub(super) fn split(builder: &mut Builder, call: &Call) -> Lowered<Vec<Value>> {
    let node = builder.picture(call, 0)?;
    let (1, parts) = indexing::parts(call, &call.value(0)?.dims())? else {
        return Err(ONLY_CHANNELS.into());
    };
    parts
        .into_iter()
        .map(|part| take(builder, node, part).map(|part| builder.pixels(part)))
        .collect()
}

pub(super) fn gather(builder: &mut Builder, call: &Call) -> Lowered<NodeId> {
    let node = builder.picture(call, 0)?;
    match indexing::gathered(call, &call.value(0)?.dims())? {
        (1, channels) if call.known(1)?.dims.len() == 1 => take(builder, node, channels),
        _ => Err(ONLY_CHANNELS.into()),
    }
}

pub(super) fn slice(builder: &mut Builder, call: &Call) -> Lowered<NodeId> {
    let node = builder.picture(call, 0)?;
    let runs = indexing::slices(call, &call.value(0)?.dims())?;
    let sides = builder.shape(node).sides();
    if runs.iter().any(|run| run.length == 0) || runs[2..].iter().any(|run| run.step < 0) {
        return Err("turns the picture over, or leaves nothing of it".into());
    }
    let taps = [0, 1].map(|axis| {
        let run = runs[2 + axis];
        Taps::slice([sides[axis], run.length], run.first, run.step)
    });
    let node = take(builder, node, runs[1].places())?;
    resampling::push(builder, node, taps)
}

/// `DepthToSpace` and `SpaceToDepth`.
pub(super) fn blocks(builder: &mut Builder, call: &Call) -> Lowered<NodeId> {
    let node = builder.picture(call, 0)?;
    let side = call.node.integer("blocksize", 0) as usize;
    if !(1..=LARGEST_BLOCK).contains(&side) {
        return Err(format!("has blocks of {side}"));
    } else if call.node.operator == "DepthToSpace" {
        return to_space(builder, node, side, call.node.text("mode", "DCR") == "CRD");
    }

    let shape @ Shape { channels, height, width } = builder.shape(node);
    if height % side + width % side > 0 {
        return Err(format!("cannot cut {width}x{height} into blocks of {side}"));
    }
    let rows = height / side;
    let columns = width / side;
    let cut = View::of(node, shape).reshaped(&[channels, rows, side, columns, side])?;
    cut.transposed(&[2, 4, 0, 1, 3])
        .reshaped(&[1, channels * side * side, rows, columns])?
        .settle(builder)
}

/// Spreads channels over blocks of pixels. A block's channels are neighbours if `blocks_last`.
pub(super) fn to_space(
    builder: &mut Builder,
    node: NodeId,
    side: usize,
    blocks_last: bool,
) -> Lowered<NodeId> {
    let shape @ Shape { height, width, .. } = builder.shape(node);
    let view = View::of(node, shape);
    let channels = shape.channels / (side * side);
    if channels * side * side != shape.channels {
        return Err(format!("cannot make blocks of {side} of {} channels", shape.channels));
    }
    let spread = if blocks_last {
        view.reshaped(&[channels, side, side, height, width])?.transposed(&[0, 3, 1, 4, 2])
    } else {
        view.reshaped(&[side, side, channels, height, width])?.transposed(&[2, 3, 0, 4, 1])
    };
    spread.reshaped(&[1, channels, height * side, width * side])?.settle(builder)
}
