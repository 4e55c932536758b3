//! Tests that look inside a model, or change its graph.

use crate::Model;
use crate::lower::{Ports, lower};
use crate::network::Feed;
use crate::onnx::Graph;
use crate::onnx::messages::{self, Attribute, Node, element};
use crate::reference::{self, Planes};
use framestay_core::models;
use prost::Message;
use std::fs;

fn fixture(name: &str) -> messages::Model {
    messages::Model::decode(&*fs::read(format!("tests/models/{name}.onnx")).unwrap()).unwrap()
}

fn open(model: &messages::Model) -> Model {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, model.encode_to_vec()).unwrap();
    Model::open(&models::Model::file(file.path()), false).unwrap()
}

#[test]
fn the_picture_is_found_among_two_inputs_in_any_order_and_under_any_name() {
    let mut model = fixture("to-hdr");
    let graph = model.graph.as_mut().unwrap();
    let [picture, overview] = [0, 1].map(|place| graph.inputs[place].name.clone());
    let ports = graph.inputs.iter_mut().map(|port| &mut port.name);
    for name in ports.chain(graph.nodes.iter_mut().flat_map(|node| &mut node.inputs)) {
        if *name == picture {
            *name = "conditioned".into();
        } else if *name == overview {
            *name = "small".into();
        }
    }
    assert_eq!(open(&model).ports.feeds[0], Feed::Picture);

    model.graph.as_mut().unwrap().inputs.swap(0, 1);
    let swapped = open(&model);
    assert_eq!(
        (swapped.ports.feeds[1], swapped.scale, swapped.makes_hdr),
        (Feed::Picture, 1, true)
    );
}

fn node(operator: &str, inputs: &[&str], output: &str) -> Node {
    Node {
        operator: operator.into(),
        inputs: inputs.iter().map(|&name| name.into()).collect(),
        outputs: vec![output.into()],
        ..Default::default()
    }
}

/// What `nodes` make of a row that counts from 0 to 5. They read `x` and the floats `numbers`, and write `y`.
fn row_through(opset: i64, numbers: &[f32], nodes: Vec<Node>) -> Vec<f32> {
    let port = |name: &str| messages::Port { name: name.into(), kind: None };
    let constant = messages::Tensor {
        name: "numbers".into(),
        element: element::FLOAT,
        dims: vec![numbers.len() as i64],
        floats: numbers.into(),
        ..Default::default()
    };
    let graph = messages::Graph {
        nodes,
        initializers: vec![constant],
        inputs: vec![port("x")],
        outputs: vec![port("y")],
        ..Default::default()
    };
    let opsets = vec![messages::Opset { domain: String::new(), version: opset }];
    let model = messages::Model { graph: Some(graph), opsets, ..Default::default() };

    let graph = Graph::parse(model.encode_to_vec().into(), None).unwrap();
    let ports = Ports::plain(1, false);
    let (all, result) = lower(&graph, ports, [1, 6]).unwrap();
    let made =
        reference::run(&all.pruned(result), |_, shape| Planes::new(shape, |_, _, x| x as f32));
    (0..made.shape.width).map(|x| made.at(0, 0, x)).collect()
}

#[test]
fn nearest_resizing_of_opset_10_rounds_up_when_it_shrinks() {
    let resize = |scale| {
        row_through(10, &[1.0, 1.0, 1.0, scale], vec![node("Resize", &["x", "numbers"], "y")])
    };
    assert_eq!(resize(0.75), [0.0, 2.0, 3.0, 4.0]);
    assert_eq!(resize(1.5), [0.0, 0.0, 1.0, 2.0, 2.0, 3.0, 4.0, 4.0, 5.0]);
}

#[test]
fn any_number_but_zero_is_true() {
    let cast = |input, output, to: i32| {
        let to = Attribute { name: "to".into(), integer: to.into(), ..Default::default() };
        Node { attributes: vec![to], ..node("Cast", &[input], output) }
    };
    for (number, factor) in [(0.5, 1.0), (-3.0, 1.0), (0.0, 0.0)] {
        let nodes = vec![
            cast("numbers", "truth", element::BOOL),
            cast("truth", "factor", element::FLOAT),
            node("Mul", &["x", "factor"], "y"),
        ];
        assert_eq!(row_through(13, &[number], nodes)[5], 5.0 * factor);
    }
}
