//! A pass as kernels for one device: the size of its tiles, what is fused, and where its tensors lie.

use super::convolution::write_plain;
use super::cooperative::{self, Blocking};
use super::memory::{Memory, holds_features};
use super::schedule::Schedule;
use super::writer::Writer;
use crate::device::Kernel;
use crate::ends::{self, constants};
use crate::lower::lower;
use crate::network::{Network, NodeId, Operation};
use crate::tiles::Tiling;
use crate::{Device, Error, Inference, Result};

/// A model of fewer multiplications for each pixel is fast enough in `f32`. Such models have no skip past
/// their features, so all of a picture's precision goes through them.
const WORK_THAT_NEEDS_HALVES: u64 = 25_000;

pub struct Program {
    pub tiling: Tiling,
    pub network: Network,
    pub schedule: Schedule,
    pub memory: Memory,
    allows_halves: bool,
    has_matrices: bool,
}

impl Program {
    /// With the largest tiles that the device has room for.
    pub fn new(device: &Device, inference: &Inference) -> Result<Self> {
        let geometry = inference.model.for_executor.clone().map_err(Error::Engine)?;
        let mut tiling = inference.tiling(&geometry, usize::MAX)?;
        loop {
            let program = Self::with_tiles(device, inference, tiling, geometry.fixed == [None; 2])?;
            let crowding = program.memory.bytes as f64 / device.memory as f64;
            if crowding <= 1.0 {
                return Ok(program);
            }

            let sides = program.tiling.sides;
            let pixels = (sides[0] * sides[1]) as f64 / crowding.max(1.05);
            tiling = inference.tiling(&geometry, pixels as usize)?;
            if tiling.sides == sides {
                return Err(program.too_large(device, inference));
            }
        }
    }

    fn too_large(&self, device: &Device, inference: &Inference) -> Error {
        let remedy = match inference.tile {
            Some(_) if self.network.prelude == 0 => "choose smaller tiles (--tile)",
            _ => {
                "it cannot be cut into smaller tiles, so crop the picture or use ONNX Runtime (--ai-device cpu)"
            }
        };
        let size = inference.from.size;
        let needs = self.memory.bytes.div_ceil(1 << 20);
        let has = device.memory >> 20;
        Error::Engine(format!(
            "at {size} it needs {needs} MiB of GPU memory and may have {has}; {remedy}"
        ))
    }

    /// Means are taken over the whole frame if the model `takes_any_size`.
    fn with_tiles(
        device: &Device,
        inference: &Inference,
        tiling: Tiling,
        takes_any_size: bool,
    ) -> Result<Self> {
        let at = |sides: [usize; 2]| {
            let lowered = lower(&inference.model.graph, inference.model.ports, sides);
            lowered.map_err(|why| Error::Engine(format!("at {}x{} {why}", sides[1], sides[0])))
        };
        let (all, result) = at(tiling.sides)?;
        let mut network = all.pruned(result);
        if takes_any_size && tiling.tiles.len() > 1 && network.has_means() {
            let joined = all.with_means_of(result, &at(tiling.whole)?.0);
            network =
                joined.ok_or_else(|| Error::Engine("its pooling changes with its size".into()))?;
        }
        let scale = inference.model.scale as usize;
        let made = network.shape(network.result());
        if made.sides() != tiling.sides.map(|side| side * scale)
            || made.channels != inference.model.result_channels
        {
            let [height, width] = tiling.sides;
            return Err(Error::Engine(format!(
                "it makes {}x{} of {width}x{height}",
                made.width, made.height
            )));
        }

        let for_tile: u64 =
            (network.prelude..network.nodes.len()).map(|node| network.work_of(node)).sum();
        let allows_halves =
            for_tile >= WORK_THAT_NEEDS_HALVES * (tiling.sides[0] * tiling.sides[1]) as u64;
        let has_matrices = allows_halves && device.abilities.matrices;
        let schedule =
            Schedule::new(&network, |node| has_matrices && Blocking::of(&network, node).is_some());
        let memory = Memory::new(&network, &schedule, allows_halves);
        Ok(Self { tiling, network, schedule, memory, allows_halves, has_matrices })
    }

    /// The kernels of the schedule, and then the one that writes the frame.
    pub fn kernels(&self, device: &Device, inference: &Inference) -> Vec<Kernel> {
        let write = |index| {
            let mut writer = Writer::new(&self.network, &self.schedule, &self.memory, index);
            let enables = match self.schedule.kernels.get(index) {
                Some(members) => self.write_node(&mut writer, members[0], device, inference),
                None => self.write_exit(&mut writer, inference),
            };
            let kernel = writer.finish(enables, device.abilities.halves);
            Kernel { is_trusted: inference.model.is_built_in(), ..kernel }
        };
        (0..=self.schedule.kernels.len()).map(write).collect()
    }

    fn write_exit(&self, writer: &mut Writer, inference: &Inference) -> &'static str {
        let (source, groups) = ends::exit(inference, &self.tiling);
        let reader = writer.reader(self.network.result());
        writer.write(format!(
            "fn result(y: i32, x: i32) -> vec4f {{ return {reader}(0, y, x); }}\n{source}"
        ));
        writer.kernel.groups = groups;
        writer.kernel.touches_frame = true;
        ""
    }

    /// Gives the directives that the kernel needs.
    fn write_node(
        &self,
        writer: &mut Writer,
        id: NodeId,
        device: &Device,
        inference: &Inference,
    ) -> &'static str {
        let node = &self.network.nodes[id];
        writer.write_finish();

        let (value, shape, kernel) = match &node.operation {
            Operation::Convolve(convolution) => {
                let abilities = device.abilities;
                let Some(blocking) = Blocking::of(&self.network, id).filter(|_| self.has_matrices)
                else {
                    let of_features =
                        self.allows_halves && holds_features(self.network.shape(node.inputs[0]));
                    let in_halves = of_features && abilities.halves && !abilities.is_software;
                    write_plain(writer, id, convolution, device, in_halves);
                    return "";
                };
                let is_imitated = !device.gpu.abilities().matrices;
                blocking.write(writer, id, convolution, is_imitated);
                return if is_imitated { "" } else { cooperative::ENABLES };
            }
            Operation::RowMeans => {
                let from = self.network.shape(node.inputs[0]);
                writer.kernel.groups = [from.height as u32, from.quads() as u32, 1];
                (writer.reader(node.inputs[0]) + "(q, y, x)", from, include_str!("row_means.wgsl"))
            }
            operation => {
                writer.kernel.groups = ends::groups(node.shape.sides(), node.shape.quads());
                let value = if let Operation::Input(feed) = operation {
                    writer.kernel.touches_frame = true;
                    writer.write(ends::entrance(inference, *feed));
                    "feed(y, x)".into()
                } else {
                    writer.reader(id) + "(q, y, x)"
                };
                (value, node.shape, include_str!("fill.wgsl"))
            }
        };
        writer.write(constants(&[("HEIGHT", shape.height), ("WIDTH", shape.width)]));
        writer.write(format!(
            "fn value(q: i32, y: i32, x: i32) -> vec4f {{ return {value}; }}\n{kernel}"
        ));
        ""
    }
}
