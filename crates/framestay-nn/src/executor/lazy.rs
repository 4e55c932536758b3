//! The WGSL of lazy nodes, which a kernel works out where it reads them. Each is the body of a function of `(q, y, x)`.

use super::convolution::digits;
use super::writer::Writer;
use crate::network::{Node, NodeId, Operation, Pick, Rearrangement, Sampling, Shape, Taps};
use std::collections::BTreeSet;

impl Writer<'_> {
    pub fn compute(&mut self, node: &Node) -> String {
        match &node.operation {
            Operation::Constant(values) if values.len() == 1 => {
                format!("return vec4f({:?});", values[0])
            }
            Operation::Constant(values) => self.constant(values, node.shape),
            Operation::Map(function) => {
                let operands: Vec<_> =
                    node.inputs.iter().map(|&input| self.broadcast(input, node.shape)).collect();
                format!("return {};", function.wgsl(&operands))
            }
            Operation::Rearrange(moves) => self.rearrange(moves, node),
            Operation::Resample(taps) => self.resample(taps, node.inputs[0]),
            Operation::Sample(sampling) => self.sample(*sampling, node),
            Operation::Input(_) | Operation::Convolve(_) | Operation::RowMeans => {
                unreachable!("these have kernels of their own")
            }
        }
    }

    fn constant(&mut self, values: &[f32], shape: Shape) -> String {
        let Shape { channels, height, width } = shape;
        let words = digits([shape.quads(), shape.area(), 4]).map(|[quad, pixel, lane]| {
            values[(4 * quad + lane).min(channels - 1) * shape.area() + pixel].to_bits()
        });
        let first = self.table(words);
        format!("return bitcast<vec4f>(numbers[{first} + (q * {height} + y) * {width} + x]);")
    }

    fn sample(&mut self, sampling: Sampling, node: &Node) -> String {
        let picture = self.reader(node.inputs[0]);
        let places = self.reader(node.inputs[1]);
        let Shape { height, width, .. } = self.network.shape(node.inputs[0]);
        let [across, left] = sampling.to_pixels(width);
        let [down, top] = sampling.to_pixels(height);
        let repeats_edges = sampling.repeats_edges;
        format!(
            "let place = {places}(0, y, x).xy * vec2f({across:?}, {down:?}) + vec2f({left:?}, {top:?});
            let taps = bilinear_taps(place, vec2i({width}, {height}), {repeats_edges});
            let upper = {picture}(q, taps.first.y, taps.first.x) * taps.of_first.x
                + {picture}(q, taps.first.y, taps.second.x) * taps.of_second.x;
            let lower = {picture}(q, taps.second.y, taps.first.x) * taps.of_first.x
                + {picture}(q, taps.second.y, taps.second.x) * taps.of_second.x;
            return upper * taps.of_first.y + lower * taps.of_second.y;"
        )
    }

    fn rearrange(&mut self, moves: &Rearrangement, node: &Node) -> String {
        let readers: Vec<_> = node.inputs.iter().map(|&input| self.reader(input)).collect();
        if let Some(runs) = moves.quad_runs() {
            let cases = runs.iter().rev().map(|&(first, pick)| {
                let value = format!(
                    "return {}(q + {}, y, x);",
                    readers[pick.input],
                    pick.channel as i64 / 4 - first as i64
                );
                if first == 0 { value } else { format!("if q >= {first} {{ {value} }}\n") }
            });
            return cases.collect();
        }
        if let Some(quads) = moves.swizzled_quads() {
            let cases = quads.iter().zip(moves.picks.chunks(4)).enumerate().rev();
            let case = |(quad, (read, picks))| {
                let value = swizzle(&readers, read, picks);
                if quad == 0 { value } else { format!("if q == {quad} {{ {value} }}\n") }
            };
            return cases.map(case).collect();
        }

        // Four picks to a vector, so each place in a block starts a new one.
        let Rearrangement { up, down, .. } = moves;
        let Shape { channels, .. } = node.shape;
        let words = moves.picks.chunks(channels).flat_map(|picks| {
            let padded = (0..channels.next_multiple_of(4))
                .map(move |channel| picks[channel.min(channels - 1)]);
            padded.map(|pick| {
                (pick.channel | pick.place[0] << 16 | pick.place[1] << 20 | pick.input << 24) as u32
            })
        });
        let first = self.table(words);
        let quads = node.shape.quads();
        let mut body = format!(
            "let at = vec2u(vec2i(x, y));\nlet inside = vec2i(at % {up}u);\nlet corner = vec2i(at / {up}u * {down}u);\n\
             let picks = vec4i(numbers[{first} + (inside.y * {up} + inside.x) * {quads} + q]);\nvar value = vec4f();\n"
        );
        if moves.moves_whole_quads() {
            return format!("{body}return {}({});", readers[0], place_of("picks[0]"));
        }
        for lane in 0..channels.min(4) {
            let pick = format!("picks[{lane}]");
            let at = place_of(&pick);
            for (input, reader) in readers.iter().enumerate() {
                let assignment = format!("value[{lane}] = lane_of({reader}({at}), {pick});");
                body += &match readers.len() {
                    1 => assignment + "\n",
                    _ => format!("if (({pick} >> 24) & 255) == {input} {{ {assignment} }}\n"),
                };
            }
        }
        body + "return value;"
    }

    fn resample(&mut self, taps: &[Taps; 2], input: NodeId) -> String {
        let reader = self.reader(input);
        let [height, width] = self.network.shape(input).sides();
        if let (Some(down), Some(across)) = (taps[0].shift(height), taps[1].shift(width)) {
            let last_row = height - 1;
            let last_column = width - 1;
            return format!(
                "return {reader}(q, clamp(y + {down}, 0, {last_row}), clamp(x + {across}, 0, {last_column}));"
            );
        }

        let [rows, columns] = taps.each_ref().map(|taps| {
            self.table(
                taps.entries
                    .iter()
                    .flat_map(|&(place, weight)| [place as u32, weight.to_bits(), 0, 0]),
            )
        });
        let [down, across] = taps.each_ref().map(|taps| taps.count);
        format!(
            "var sum = vec4f();
            for (var i = 0; i < {down}; i++) {{
                let row = numbers[{rows} + y * {down} + i].xy;
                for (var j = 0; j < {across}; j++) {{
                    let column = numbers[{columns} + x * {across} + j].xy;
                    sum += {reader}(q, i32(row.x), i32(column.x)) * (bitcast<f32>(row.y) * bitcast<f32>(column.y));
                }}
            }}
            return sum;"
        )
    }
}

/// WGSL for the `q, y, x` that a packed `pick` of a rearrangement reads, in the input's block at `corner`.
fn place_of(pick: &str) -> String {
    format!(
        "({pick} & 0xffff) >> 2, corner.y + (({pick} >> 16) & 15), corner.x + (({pick} >> 20) & 15)"
    )
}

/// Statements that load the fours which are `read`, and return the `picks` from them.
fn swizzle(readers: &[String], read: &BTreeSet<(usize, usize)>, picks: &[Pick]) -> String {
    let load = |&(input, quad): &(usize, usize)| {
        format!("let from{input}_{quad} = {}({quad}, y, x);\n", readers[input])
    };
    let lanes = [0, 1, 2, 3].map(|lane| {
        let Pick { input, channel, .. } = picks[lane.min(picks.len() - 1)];
        format!("from{input}_{}[{}]", channel / 4, channel % 4)
    });
    format!("{}return vec4f({});", String::from_iter(read.iter().map(load)), lanes.join(", "))
}
