//! Writing one kernel's WGSL.
//!
//! Each node that the kernel reads becomes a function of `(q, y, x)`, which gives the channels from `4 * q` on
//! at one pixel. Callers keep all three within the node's shape. Lanes beyond its last channel hold anything.

use super::memory::{Memory, Place};
use super::schedule::Schedule;
use crate::device::{Kernel, MOST_BANDS};
use crate::network::{Network, NodeId, Operation, Shape};
use std::collections::HashMap;

const WITH_F16: &str = "alias Halves = vec4h;
fn widen(stored: Halves) -> vec4f { return vec4f(stored); }
fn narrow(value: vec4f) -> Halves { return vec4h(saturated(value)); }
";
const WITHOUT_F16: &str = "alias Halves = vec2u;
fn widen(stored: Halves) -> vec4f { return vec4f(unpack2x16float(stored.x), unpack2x16float(stored.y)); }
fn narrow(value: vec4f) -> Halves {
    // Direct3D packs by rounding toward zero, which would darken each layer. So the 13 bits that go are rounded here.
    let rounded = bitcast<vec4f>((bitcast<vec4u>(saturated(value)) + 0x1000u) & vec4u(0xffffe000u));
    return vec2u(pack2x16float(rounded.xy), pack2x16float(rounded.zw));
}
";

pub struct Writer<'a> {
    pub network: &'a Network,
    schedule: &'a Schedule,
    memory: &'a Memory,
    index: usize,
    names: HashMap<NodeId, String>,
    pub kernel: Kernel,
}

impl<'a> Writer<'a> {
    /// For the kernel at `index` in the schedule.
    pub fn new(
        network: &'a Network,
        schedule: &'a Schedule,
        memory: &'a Memory,
        index: usize,
    ) -> Self {
        Self { network, schedule, memory, index, names: HashMap::new(), kernel: Kernel::default() }
    }

    pub fn write(&mut self, text: impl AsRef<str>) {
        self.kernel.source += text.as_ref();
        self.kernel.source.push('\n');
    }

    /// The whole kernel, whose source starts with `enables`.
    pub fn finish(mut self, enables: &str, has_f16: bool) -> Kernel {
        let places = self.kernel.places.len().div_ceil(4).max(1);
        self.write(format!("@group(0) @binding(0) var<uniform> places: array<vec4i, {places}>;"));
        let (enable, halves) =
            if has_f16 { ("enable f16;\n", WITH_F16) } else { ("", WITHOUT_F16) };
        let source =
            [enable, enables, halves, include_str!("functions.wgsl"), &self.kernel.source].concat();
        Kernel { source, ..self.kernel }
    }

    /// Sets the workgroups of a kernel that can run a band of them at a time. It must add `first_group_down()` to
    /// the row of its workgroup.
    pub fn run_in_bands(&mut self, groups: [usize; 3]) {
        let groups = groups.map(|count| count as u32);
        let band_height = groups[1].div_ceil(MOST_BANDS);
        self.kernel.groups = groups;
        self.kernel.band_height = Some(band_height);
        self.write("@group(0) @binding(7) var<uniform> first_band: i32;");
        self.write(format!(
            "fn first_group_down() -> i32 {{ return first_band * {band_height}; }}"
        ));
    }

    /// Adds to the kernel's numbers, and gives the place of the first four.
    pub fn table(&mut self, words: impl IntoIterator<Item = u32>) -> usize {
        let numbers = &mut self.kernel.numbers;
        let first = numbers.len() / 4;
        numbers.extend(words);
        numbers.resize(numbers.len().next_multiple_of(4), 0);
        first
    }

    /// An expression for the four of `values` from `4 * q` on.
    pub fn by_channel(&mut self, values: &[f32]) -> String {
        format!(
            "bitcast<vec4f>(numbers[{} + q])",
            self.table(values.iter().map(|value| value.to_bits()))
        )
    }

    /// The element at `(q, y, x)` of a node that is in memory.
    fn element(&mut self, node: NodeId, side: &str) -> (String, Place) {
        let place = self.memory.places[&node];
        let Shape { height, width, .. } = self.network.shape(node);
        let slot = self.kernel.places.len();
        let kind = if place.is_half { "halves" } else { "floats" };
        self.kernel.places.push((place.offset / place.quad_bytes()) as u32);
        (
            format!(
                "{kind}_{side}[places[{}][{}] + (q * {height} + y) * {width} + x]",
                slot / 4,
                slot % 4
            ),
            place,
        )
    }

    /// The name of the function that gives a node's values.
    pub fn reader(&mut self, node: NodeId) -> String {
        if let Some(name) = self.names.get(&node) {
            return name.clone();
        }
        let body = if self.schedule.is_loaded(node, self.index) {
            match self.element(node, "in") {
                (element, Place { is_half: true, .. }) => format!("return widen({element});"),
                (element, _) => format!("return {element};"),
            }
        } else {
            self.compute(&self.network.nodes[node])
        };
        let name = format!("node{}", self.names.len());
        self.write(format!("fn {name}(q: i32, y: i32, x: i32) -> vec4f {{\n{body}\n}}"));
        self.names.insert(node, name.clone());
        name
    }

    /// Writes `fn finish(q, y, x, value)`, which takes the value of the kernel's first node, works out the
    /// others, and stores those that later kernels load.
    pub fn write_finish(&mut self) {
        let members = &self.schedule.kernels[self.index];
        let mut body = String::from("let value0 = value;\n");
        for (number, &member) in members.iter().enumerate() {
            let node = &self.network.nodes[member];
            if let (1.., Operation::Map(function)) = (number, &node.operation) {
                let mut operand =
                    |&input: &NodeId| match members.iter().position(|&other| other == input) {
                        Some(earlier) => format!("value{earlier}"),
                        None => self.broadcast(input, node.shape),
                    };
                let operands: Vec<_> = node.inputs.iter().map(&mut operand).collect();
                body += &format!("let value{number} = {};\n", function.wgsl(&operands));
            }
            if self.memory.places.contains_key(&member) {
                let (element, place) = self.element(member, "out");
                body += &format!(
                    "{element} = {}(value{number});\n",
                    if place.is_half { "narrow" } else { "" }
                );
            }
        }
        self.write(format!("fn finish(q: i32, y: i32, x: i32, value: vec4f) {{\n{body}}}"));
    }

    /// An input's value at `(q, y, x)` of a node of `shape`.
    pub fn broadcast(&mut self, input: NodeId, shape: Shape) -> String {
        let own = self.network.shape(input);
        let place = |name, own: usize| if own == 1 { "0" } else { name };
        let q = place("q", own.channels);
        let y = place("y", own.height);
        let x = place("x", own.width);
        let lanes = if own.channels < shape.channels { ".xxxx" } else { "" };
        format!("{}({q}, {y}, {x}){lanes}", self.reader(input))
    }
}
