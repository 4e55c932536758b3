//! Graphs with random faults must be refused or lowered to something valid, and never panic.

use super::{Ports, lower};
use crate::network::Reach;
use crate::onnx::{Graph, Tensor, read_model_file};
use crate::reference::{self, Planes};
use std::path::Path;

const ODD_NUMBERS: [i64; 12] = [0, 1, 2, 3, 4, 7, -1, -2, -5, 1 << 33, i64::MAX, i64::MIN];

fn spoil(graph: &mut Graph, random: &mut fastrand::Rng) {
    let number = ODD_NUMBERS[random.usize(..ODD_NUMBERS.len())];
    let [at, other] = [0; 2].map(|_| random.usize(..graph.nodes.len()));
    let other = graph.nodes[other].clone();
    let node = &mut graph.nodes[at];
    let input = random.usize(..node.inputs.len().max(1));

    match (random.u8(..6), random.choice(&mut node.attributes)) {
        (0, _) => node.operator = other.operator,
        (1, _) => node.inputs.truncate(input),
        (2, _) => node
            .inputs
            .iter_mut()
            .skip(input)
            .zip(other.inputs)
            .take(1)
            .for_each(|(ours, theirs)| *ours = theirs),
        (3, Some(attribute)) => {
            attribute.integer = number;
            if let Some(slot) = random.choice(&mut attribute.integers) {
                *slot = number;
            }
        }
        _ => {
            let Some(Some(tensor)) =
                node.inputs.get(input).and_then(|name| graph.constants.get_mut(name))
            else {
                return;
            };
            let mut values = tensor.values.to_vec();
            if let Some(slot) = random.choice(&mut values) {
                *slot = number as f64;
            }
            *tensor = match random.u8(..4) {
                0 => Tensor::list(values.into_iter().skip(1), tensor.is_whole),
                _ => Tensor { values: values.into(), ..tensor.clone() },
            };
        }
    }
}

#[test]
fn spoiled_graphs_are_refused_or_valid() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut outcomes = [0; 2];
    for name in [
        "span",
        "fsrcnn",
        "artcnn",
        "attention",
        "unet",
        "unet-dynamo",
        "sundries",
        "repeating",
        "segmenting",
        "warping",
        "compact-unfolded",
    ] {
        let ports = Ports::plain(if name == "fsrcnn" { 1 } else { 3 }, name == "artcnn");
        let path = Path::new("tests/models").join(name).with_extension("onnx");
        for _ in 0..500 {
            let mut graph = Graph::parse(read_model_file(&path).unwrap(), Some(&path)).unwrap();
            (0..random.usize(1..3)).for_each(|_| spoil(&mut graph, &mut random));
            let network = lower(&graph, ports, [8, 12]).map(|(all, result)| all.pruned(result));
            outcomes[usize::from(network.is_ok())] += 1;

            // The reference checks every index that the kernels would trust.
            if let Ok(network) = network {
                Reach::of(&network, 1);
                reference::run(&network, |_, shape| Planes::new(shape, |_, _, _| 0.5));
            }
        }
    }
    assert!(outcomes.iter().all(|&count| count > 300), "{outcomes:?}");
}
