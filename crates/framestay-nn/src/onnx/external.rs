//! The other files that a model names, and where they may lie.
//!
//! ONNX Runtime opens them itself, also for parts of a graph that we do not read, so all are found and checked here.

use super::messages::{Attribute, Graph, Model, Node, SparseTensor, Tensor};
use std::collections::BTreeSet;
use std::io;
use std::path::{self, Path, PathBuf};

/// The path of the file `name` beside `model`, or `None` if it leads out of the model's folder.
///
/// A model that is itself a link, as in Hugging Face's cache, also has the folder that the link leads to.
pub fn resolve(model: &Path, name: &str) -> io::Result<Option<PathBuf>> {
    let is_plain = |part| matches!(part, path::Component::Normal(_) | path::Component::CurDir);
    if !Path::new(name).components().all(is_plain) {
        return Ok(None);
    }

    let named_folder = path::absolute(model)?.with_file_name("").canonicalize()?;
    let real_folder = model.canonicalize()?.with_file_name("");
    let file = named_folder.join(name).canonicalize()?;
    Ok((file.starts_with(named_folder) || file.starts_with(real_folder)).then_some(file))
}

/// The names of all files that hold weights.
#[derive(Default)]
pub struct Locations(pub BTreeSet<String>);

impl Locations {
    pub fn of(model: &Model) -> Self {
        let mut found = Self::default();
        if let Some(graph) = &model.graph {
            found.add_graph(graph);
        }
        for function in &model.functions {
            found.add_nodes(&function.nodes);
            found.add_attributes(&function.defaults);
        }
        found
    }

    fn add_graph(&mut self, graph: &Graph) {
        self.add_tensors(&graph.initializers);
        self.add_sparse(&graph.sparse_initializers);
        self.add_nodes(&graph.nodes);
    }

    fn add_nodes(&mut self, nodes: &[Node]) {
        for node in nodes {
            self.add_attributes(&node.attributes);
        }
    }

    fn add_attributes(&mut self, attributes: &[Attribute]) {
        for attribute in attributes {
            self.add_tensors(attribute.tensor.iter().chain(&attribute.tensors));
            self.add_sparse(attribute.sparse_tensor.iter().chain(&attribute.sparse_tensors));
            for graph in attribute.graph.iter().chain(&attribute.graphs) {
                self.add_graph(graph);
            }
        }
    }

    fn add_sparse<'a>(&mut self, tensors: impl IntoIterator<Item = &'a SparseTensor>) {
        for tensor in tensors {
            self.add_tensors(tensor.values.iter().chain(&tensor.indices));
        }
    }

    fn add_tensors<'a>(&mut self, tensors: impl IntoIterator<Item = &'a Tensor>) {
        let entries = tensors.into_iter().flat_map(|tensor| &tensor.external);
        let locations = entries.filter(|entry| entry.key == "location");
        self.0.extend(locations.map(|entry| entry.value.clone()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::onnx::{self, messages::Entry};
    use prost::Message;
    use std::fs;

    /// A model with a branch whose weights are in the file `name`.
    fn with_branch(name: &str) -> Vec<u8> {
        let external = vec![Entry { key: "location".into(), value: name.into() }];
        let weights = Tensor { external, ..Default::default() };
        let branch = Graph { initializers: vec![weights], ..Default::default() };
        let attributes = vec![Attribute { graph: Some(branch), ..Default::default() }];

        let mut model = Model::decode(&*fs::read("tests/models/dim.onnx").unwrap()).unwrap();
        let node = Node { operator: "If".into(), attributes, ..Default::default() };
        model.graph.as_mut().unwrap().nodes.push(node);
        model.encode_to_vec()
    }

    #[test]
    fn a_subgraphs_weights_are_looked_for_beside_the_model_and_nowhere_else() {
        let top = tempfile::tempdir().unwrap();
        let model = top.path().join("own/model.onnx");
        fs::create_dir(top.path().join("own")).unwrap();
        fs::write(top.path().join("own/branch.data"), [0; 4]).unwrap();
        fs::write(top.path().join("other.data"), [0; 4]).unwrap();

        let read = || onnx::Graph::parse(onnx::read_model_file(&model)?, Some(&model));

        // ONNX Runtime would look for the weights of a model in memory in the working folder.
        fs::write(&model, with_branch("branch.data")).unwrap();
        assert!(read().unwrap().whole_file.is_none());

        fs::write(&model, with_branch("../other.data")).unwrap();
        assert!(read().err().unwrap().contains("outside its folder"));
    }
}
