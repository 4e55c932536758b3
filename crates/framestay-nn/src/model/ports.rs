//! What a graph declares of its inputs and its output.

use super::Task;
use crate::lower::Ports;
use crate::network::Feed;
use crate::onnx::messages::element;
use crate::onnx::{Graph, Port};
use framestay_core::models::ModelInput;

/// A port as in `"input" of 1x3x?x?`.
fn describe(port: &Port) -> String {
    let dims: Vec<_> =
        port.dims().iter().map(|dim| dim.map_or("?".into(), |dim| dim.to_string())).collect();
    format!(
        "{:?} of {}",
        port.name,
        if dims.is_empty() { "no stated shape".into() } else { dims.join("x") }
    )
}

/// The ports, and what their channels are. The picture is put first; only measuring shows which of two inputs it is.
pub fn find(graph: &Graph, task: Task, asked: ModelInput) -> Result<(Ports, ModelInput), String> {
    let (counts, expected) = match task {
        Task::Picture => {
            (1..=2, "a model takes one picture, and perhaps the same at a quarter of the size,")
        }
        Task::Interpolation => {
            (2..=3, "an interpolator takes two pictures, and perhaps the time between them,")
        }
        Task::Mask => (1..=1, "a model of masks takes one picture"),
    };
    let (true, [output, ..]) = (counts.contains(&graph.inputs.len()), &graph.outputs[..]) else {
        return Err(format!(
            "its inputs number {} and its outputs {}, where {expected} and gives one",
            graph.inputs.len(),
            graph.outputs.len()
        ));
    };
    let is_float = |port: &&Port| matches!(port.element(), element::FLOAT | element::FLOAT16);
    if let Some(port) = graph.inputs.iter().chain([output]).find(|port| !is_float(port)) {
        return Err(format!(
            "its {} is not of floats; export it with float32 or float16",
            describe(port)
        ));
    }

    let (channels, channels_last) = layout(&graph.inputs[0])?;
    if let Some(second) = graph.inputs.get(1)
        && layout(second)? != (channels, channels_last)
    {
        return Err(format!(
            "its second input, {}, is not shaped like the first",
            describe(second)
        ));
    }

    let input = match (asked, channels) {
        (ModelInput::Auto, Some(1)) => ModelInput::Luma,
        (ModelInput::Auto, _) => ModelInput::Rgb,
        _ => asked,
    };
    let needed = if input == ModelInput::Luma { 1 } else { 3 };
    let has_colors = task == Task::Picture || needed == 3;
    if channels.is_some_and(|channels| channels != needed) || !has_colors {
        let input = if has_colors { input } else { ModelInput::Rgb };
        return Err(format!(
            "its input is {}, which cannot be {input}",
            describe(&graph.inputs[0])
        ));
    }

    let mut ports = Ports::plain(needed, channels_last);
    if task == Task::Interpolation {
        ports.feeds = [Feed::Picture, Feed::Later, Feed::Phase];
        ports.phase_rank = graph.inputs.get(2).map(phase_rank).transpose()?.flatten();
    }
    Ok((ports, input))
}

/// The axes of an input for the phase, or `None` if it takes a picture of that.
fn phase_rank(port: &Port) -> Result<Option<usize>, String> {
    let dims = port.dims();
    let is_single = |dim: &Option<usize>| matches!(dim, None | Some(1));
    match dims[..] {
        [batch, Some(1), height, _] if is_single(&batch) && height != Some(1) => Ok(None),
        _ if dims.len() <= 4 && dims.iter().all(is_single) => Ok(Some(dims.len())),
        _ => Err(format!("its third input, {}, is neither one number nor 1x1xHxW", describe(port))),
    }
}

/// The channels, if they are stated, and whether they come last.
fn layout(port: &Port) -> Result<(Option<usize>, bool), String> {
    match port.dims()[..] {
        [] => Ok((None, false)),
        [None | Some(1), channels @ Some(1 | 3), _, _] => Ok((channels, false)),
        [None | Some(1), _, _, channels @ Some(1 | 3)] => Ok((channels, true)),
        [None | Some(1), None, _, _] => Ok((None, false)),
        _ => Err(format!(
            "its input is {}, where a model takes one picture as 1x3xHxW, or its luma as 1x1xHxW",
            describe(port)
        )),
    }
}
