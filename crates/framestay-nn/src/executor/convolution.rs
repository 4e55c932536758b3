//! The kernel for any convolution on any device, and what it shares with the one of cooperative matrices.

use super::writer::Writer;
use crate::Device;
use crate::ends::constants;
use crate::network::{Convolution, NodeId};
use half::f16;

/// `plain.wgsl`'s `@workgroup_size`.
const WORKGROUP: [usize; 2] = [32, 2];
const WORK_WORTH_COMPILING: u64 = 100_000_000;
/// A layer with fewer fours of results leaves most of a GPU idle, unless each has an invocation of its own.
const FEWEST_RESULTS_TO_SHARE: usize = 1 << 16;

/// Writes the layer's constants, `fetch`, `is_inside` and `bias`.
pub fn write_layer(writer: &mut Writer, id: NodeId, convolution: &Convolution) {
    let input = writer.network.nodes[id].inputs[0];
    let from = writer.network.shape(input);
    let to = writer.network.shape(id);
    let Convolution { taps, stride, dilation, lead, .. } = convolution;
    for (name, pair) in [("TAPS", taps), ("STRIDE", stride), ("DILATION", dilation), ("LEAD", lead)]
    {
        writer.write(constants(&[
            (&format!("{name}_DOWN"), pair[0]),
            (&format!("{name}_ACROSS"), pair[1]),
        ]));
    }
    writer.write(constants(&[
        ("IN_CHANNELS", from.channels),
        ("IN_QUADS", from.quads()),
        ("IN_HEIGHT", from.height),
        ("IN_WIDTH", from.width),
        ("OUT_QUADS", to.quads()),
        ("HEIGHT", to.height),
        ("WIDTH", to.width),
    ]));

    let reader = writer.reader(input);
    let bias = writer.by_channel(&convolution.bias);
    writer.write(format!(
        "fn value(q: i32, y: i32, x: i32) -> vec4f {{ return {reader}(q, y, x); }}"
    ));
    writer.write(format!("fn bias(q: i32) -> vec4f {{ return {bias}; }}"));
    writer.write(include_str!("fetch.wgsl"));
}

pub fn as_halves(weights: impl Iterator<Item = f32>) -> Vec<u8> {
    let most = f16::MAX.to_f32();
    weights.flat_map(|weight| f16::from_f32(weight.clamp(-most, most)).to_le_bytes()).collect()
}

pub fn write_plain(
    writer: &mut Writer,
    id: NodeId,
    convolution: &Convolution,
    device: &Device,
    in_halves: bool,
) {
    let from = writer.network.shape(writer.network.nodes[id].inputs[0]);
    let to = writer.network.shape(id);
    // A software adapter takes seconds to compile what suits a GPU, which only a large layer earns back.
    let (rows, quads) = match device.abilities.is_software {
        false if to.quads() * to.area() < FEWEST_RESULTS_TO_SHARE => (1, 1),
        false => (4, 4),
        true if writer.network.work_of(id) > WORK_WORTH_COMPILING => (4, 2),
        true => (2, 1),
    };
    let groups = to.quads().div_ceil(quads);
    let quads = to.quads().div_ceil(groups);
    let lanes = from.channels.min(4);
    let rows = to.height.min(rows);
    let is_software = device.gpu.abilities().is_software;

    write_layer(writer, id, convolution);
    writer.write(constants(&[
        ("ROWS", rows),
        ("QUADS", quads),
        ("LANES", lanes),
        ("IS_SOFTWARE", is_software.into()),
    ]));
    writer.write(format!("alias Number = {};", if in_halves { "f16" } else { "f32" }));
    writer.write(include_str!("plain.wgsl"));

    let order = [groups, convolution.tap_count(), from.quads(), quads, lanes, 4];
    let weights = digits(order).map(|[group, tap, in_quad, quad, lane, output]| {
        convolution.weight((group * quads + quad) * 4 + output, in_quad * 4 + lane, tap)
    });
    writer.kernel.weights =
        if in_halves { as_halves(weights) } else { weights.flat_map(f32::to_le_bytes).collect() };
    let across = to.width.div_ceil(WORKGROUP[0]);
    let down = to.height.div_ceil(WORKGROUP[1] * rows);
    writer.run_in_bands([across, down, groups]);
}

/// Every combination of numbers below `bounds`, with the last changing fastest.
pub fn digits<const N: usize>(bounds: [usize; N]) -> impl Iterator<Item = [usize; N]> {
    let next = move |known: &[usize; N]| {
        let place = (0..N).rfind(|&place| known[place] + 1 < bounds[place])?;
        let mut next = *known;
        next[place] += 1;
        next[place + 1..].fill(0);
        Some(next)
    };
    std::iter::successors(Some([0; N]), next)
}
