//! The convolution kernel for cooperative matrices, which are tensor cores on NVIDIA's GPUs.

use super::convolution::{as_halves, digits, write_layer};
use super::memory::holds_features;
use super::writer::Writer;
use crate::ends::constants;
use crate::network::{Convolution, Network, NodeId, Operation};

pub const ENABLES: &str = "enable wgpu_cooperative_matrix;\n";

/// The least that any device with matrices has.
const WORKGROUP_MEMORY: usize = 32 << 10;

const MOST_CHANNELS_OF_ONE_PICTURE: usize = 4;

/// How a layer's work is shared out. `cooperative.wgsl` explains the names.
#[derive(Clone, Copy, Debug)]
pub struct Blocking {
    subgroups: usize,
    rows: usize,
    chunk: usize,
}

impl Blocking {
    /// `None` for a node that the kernel cannot do, or that needs more precision.
    pub fn of(network: &Network, id: NodeId) -> Option<Self> {
        let node = &network.nodes[id];
        let Operation::Convolve(convolution) = &node.operation else { return None };
        let from = network.shape(node.inputs[0]);
        // An interpolator begins with two pictures and their motion. Its result is warped from the pictures themselves.
        let starts_features =
            from.channels > MOST_CHANNELS_OF_ONE_PICTURE && holds_features(node.shape);
        if !holds_features(from) && !starts_features {
            return None;
        }

        // Measured on an H100. Small workgroups win, since many then share a multiprocessor and one multiplies
        // while another loads. A narrow layer has too little work to earn back the registers of more rows.
        let [inputs, outputs] = [from, node.shape].map(|shape| shape.channels.div_ceil(16));
        let (subgroups, rows, chunk) = match outputs {
            _ if inputs == 1 || outputs <= 2 => (outputs.min(4), 4, 1),
            _ if outputs % 6 == 0 => (6, 8, 2),
            _ if outputs % 4 != 0 && outputs % 3 == 0 => (3, 8, 2),
            _ => (4, 10, 2),
        };
        let rows = usize::div_ceil(rows, convolution.stride[0]);
        let chunks = [chunk, 1].into_iter().filter(|chunk| inputs % chunk == 0);
        let mut choices = chunks.map(|chunk| Self { subgroups, rows, chunk });
        choices.find(|blocking| blocking.bytes(convolution) <= WORKGROUP_MEMORY)
    }

    /// The bytes of `tile` and `spill`.
    fn bytes(self, convolution: &Convolution) -> usize {
        let pixels = convolution.inputs_for(0, self.rows) * convolution.inputs_for(1, 16);
        pixels * (self.chunk * 4 + 2) * 8 + self.subgroups * 16 * 5 * 16
    }

    /// One column of the filter, over all rows. Each row of pixels is loaded once for all taps that meet it.
    fn multiply_column(self, convolution: &Convolution) -> String {
        let [taps, _] = convolution.taps;
        let [dilation, _] = convolution.dilation;
        let [stride, _] = convolution.stride;
        let mut text = String::new();
        for tap in 0..taps {
            text += &format!(
                "let weights{tap} = load_weights(weights_at + {tap} * TAPS_ACROSS * 64);\n"
            );
        }
        for line in 0..convolution.inputs_for(0, self.rows) {
            text += &format!(
                "let pixels{line} = load_pixels(pixels_at + {line} * TILE_WIDTH * PIXEL);\n"
            );
            for tap in 0..taps {
                if let Some(row) = (0..self.rows).find(|row| row * stride + tap * dilation == line)
                {
                    text += &format!(
                        "sums{row} = multiply_add(pixels{line}, weights{tap}, sums{row});\n"
                    );
                }
            }
        }
        text
    }

    pub fn write(
        self,
        writer: &mut Writer,
        id: NodeId,
        convolution: &Convolution,
        is_imitated: bool,
    ) {
        let Self { subgroups, rows, chunk } = self;
        let from = writer.network.shape(writer.network.nodes[id].inputs[0]);
        let to = writer.network.shape(id);
        let in_blocks = from.channels.div_ceil(16);
        let layers = to.channels.div_ceil(16 * subgroups);

        write_layer(writer, id, convolution);
        writer.write(constants(&[
            ("SUBGROUPS", subgroups),
            ("ROWS", rows),
            ("CHUNK", chunk),
            ("IN_BLOCKS", in_blocks),
        ]));
        writer.write(if is_imitated {
            include_str!("imitation.wgsl")
        } else {
            include_str!("matrices.wgsl")
        });

        // WGSL has no arrays of matrices, so each has a name.
        let declare: String = (0..rows).map(|row| format!("var sums{row}: Sums;\n")).collect();
        let finish: String = (0..rows)
            .map(|row| format!("finish_row(sums{row}, out_block, origin + vec2i(0, {row}));\n"))
            .collect();
        let kernel = include_str!("cooperative.wgsl")
            .replace("MULTIPLY_COLUMN", &self.multiply_column(convolution));
        writer.write(kernel.replace("DECLARE_SUMS", &declare).replace("FINISH_SUMS", &finish));

        let order = digits([layers * subgroups, in_blocks, convolution.tap_count(), 16, 16]);
        writer.kernel.weights =
            as_halves(order.map(|[out_block, in_block, tap, output, input]| {
                convolution.weight(out_block * 16 + output, in_block * 16 + input, tap)
            }));
        writer.run_in_bands([to.width.div_ceil(16), to.height.div_ceil(rows), layers]);
    }
}

#[cfg(test)]
mod tests {
    use super::super::{memory::Memory, schedule::Schedule};
    use super::*;
    use crate::Model;
    use crate::lower::lower;
    use wgpu::naga::{front::wgsl, valid};

    /// No software adapter has matrices, so without a GPU this is as near as a test comes to `matrices.wgsl`.
    #[test]
    fn the_kernels_for_real_matrices_are_valid() {
        let model = Model::open(&framestay_core::models::Model::REPAIR, false).unwrap();
        let (all, result) = lower(&model.graph, model.ports, [64, 64]).unwrap();
        let network = all.pruned(result);
        let schedule = Schedule::new(&network, |_| true);
        let memory = Memory::new(&network, &schedule, true);
        let mut count = 0;

        for (index, members) in schedule.kernels.iter().enumerate() {
            let Some(blocking) = Blocking::of(&network, members[0]) else { continue };
            let Operation::Convolve(convolution) = &network.nodes[members[0]].operation else {
                continue;
            };
            let mut writer = Writer::new(&network, &schedule, &memory, index);
            writer.write_finish();
            blocking.write(&mut writer, members[0], convolution, false);

            let source = writer.finish(ENABLES, true).source;
            let module = wgsl::parse_str(&source)
                .unwrap_or_else(|error| panic!("{}", error.emit_to_string(&source)));
            let mut validator =
                valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::all());
            validator
                .subgroup_stages(valid::ShaderStages::COMPUTE)
                .subgroup_operations(valid::SubgroupOperationSet::all());
            validator.validate(&module).unwrap();
            count += 1;
        }
        assert_eq!(count, 9);
    }
}
