//! Checkpoints of the common upscalers, as PyTorch and safetensors store them. Such a file has only weights, so the
//! network is told by their names and shapes, and is built as an ONNX graph.

mod compact;
mod esrgan;
mod graph;
mod pickle;
mod span;
mod torch;
mod weights;

use crate::onnx::Graph;
use graph::GraphBuilder;
use safetensors::{Dtype, SafeTensors};
use weights::{Element, Stored, Weights};

/// What stands at the start of the pickle that begins a file of PyTorch 1.5 or older.
const PICKLE: u8 = 0x80;

#[derive(Clone, Copy)]
pub enum Format {
    TorchArchive,
    TorchPickles,
    Safetensors,
}

impl Format {
    /// `None` for a file that is no checkpoint.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        match bytes {
            [b'P', b'K', 3, 4, ..] => Some(Self::TorchArchive),
            [_, _, _, _, 0, 0, 0, 0, b'{', ..] => Some(Self::Safetensors),
            [PICKLE, 2..=5, ..] => Some(Self::TorchPickles),
            _ => None,
        }
    }
}

pub fn graph(format: Format, bytes: &[u8]) -> Result<Graph, String> {
    let weights = match format {
        Format::TorchArchive => torch::read_archive(bytes),
        Format::TorchPickles => torch::read_pickles(bytes),
        Format::Safetensors => read_safetensors(bytes),
    }?;
    let (architecture, build): (_, fn(&mut GraphBuilder) -> _) = if span::is_layout(&weights) {
        ("SPAN", span::build)
    } else if esrgan::is_layout(&weights) {
        ("ESRGAN", esrgan::build)
    } else if compact::is_layout(&weights) {
        ("SRVGG compact", compact::build)
    } else {
        return Err(unknown(&weights));
    };

    let mut builder = GraphBuilder::new(weights);
    let model = build(&mut builder).and_then(|result| builder.finish(architecture, result));
    let model = model
        .map_err(|why| format!("it looks like {architecture}, but {why}; export it as ONNX"))?;
    Ok(Graph { checksum: crc32fast::hash(bytes), ..Graph::parse(model.into(), None)? })
}

fn damaged(how: impl std::fmt::Display) -> String {
    format!("it is damaged, or no checkpoint: {how}")
}

fn read_safetensors(bytes: &[u8]) -> Result<Weights, String> {
    let file = SafeTensors::deserialize(bytes).map_err(damaged)?;
    let mut weights = Weights::default();
    for (name, tensor) in file.iter() {
        let element = match tensor.dtype() {
            Dtype::F16 => Element::Half,
            Dtype::BF16 => Element::BrainFloat,
            Dtype::F32 => Element::Float,
            Dtype::F64 => Element::Double,
            _ => continue,
        };
        weights.insert(name, Stored::contiguous(element, tensor.shape(), tensor.data()))?;
    }
    Ok(weights)
}

/// Names a layout that we do not build, by a part that only it has or else by its first weights.
fn unknown(weights: &Weights) -> String {
    const OTHERS: [(&str, &str); 9] = [
        ("overlap_attn.", "HAT"),
        ("attn.dwconv.", "DAT"),
        ("residual_group.blocks.", "SwinIR"),
        ("residual_layer.0.residual_layer.", "OmniSR"),
        ("unet1.conv1.", "Real-CUGAN"),
        ("m_down1.", "SCUNet or DRUNet"),
        ("lk.conv.", "PLKSR"),
        ("stylegan_decoder.", "GFPGAN"),
        ("block0.conv0.", "RIFE"),
    ];
    let known = OTHERS.iter().find(|(part, _)| weights.names().any(|name| name.contains(part)));
    let layout = match known {
        Some((_, name)) => format!("its layout is {name}'s"),
        None => format!(
            "its layout is unknown, with weights such as {:?}",
            Vec::from_iter(weights.names().take(3))
        ),
    };
    format!(
        "{layout}; checkpoints of SRVGG compact, SPAN and ESRGAN open as they are, and others must be exported as ONNX"
    )
}
