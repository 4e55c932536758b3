//! Reading an ONNX file into a graph whose names all resolve and whose weights are all there.

mod external;
pub mod messages;
pub mod tensor;

pub use messages::{Node, Port};
pub use tensor::Tensor;

use external::Locations;
use prost::Message;
use prost::bytes::Bytes;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// With the files beside it. The largest models of this field are a fifth of that.
pub const MOST_BYTES: u64 = 1 << 30;
const MOST_NODES: usize = 200_000;

pub struct Graph {
    /// Each comes after those that make its inputs. Constant nodes are among the `constants` instead.
    pub nodes: Vec<Node>,
    /// `None` for one of a type that only ONNX Runtime computes with.
    pub constants: HashMap<String, Option<Tensor>>,
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
    pub opset: i64,
    /// The CRC-32 of all that was read.
    pub checksum: u32,
    /// The file's bytes, unless its weights lie in others.
    pub whole_file: Option<Bytes>,
}

/// The files that hold a model's weights, each read once.
struct Neighbours<'a> {
    /// The model's own, unless it is built in.
    path: Option<&'a Path>,
    files: HashMap<String, Bytes>,
    bytes_left: u64,
    checksum: crc32fast::Hasher,
}

fn read_file(path: &Path, most: u64) -> Result<Bytes, String> {
    // Asked first, since opening a pipe would wait.
    let facts = path.metadata().map_err(|error| error.to_string())?;
    if !facts.is_file() {
        return Err("it is not a file".into());
    } else if facts.len() > most {
        let size = facts.len().div_ceil(1 << 20);
        let limit = MOST_BYTES >> 20;
        return Err(format!("it is too large: {size} MiB, where a model may have {limit} in all"));
    }
    let mut bytes = Vec::with_capacity(facts.len() as usize);
    let read = File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes));
    read.map(|_| bytes.into()).map_err(|error| error.to_string())
}

pub fn read_model_file(path: &Path) -> Result<Bytes, String> {
    read_file(path, MOST_BYTES)
}

fn damaged(how: impl std::fmt::Display) -> String {
    format!("it is damaged, or no ONNX model: {how}")
}

impl Neighbours<'_> {
    fn decode(&mut self, mut stored: messages::Tensor) -> Result<Option<Tensor>, String> {
        let entry = |key: &str| stored.external.iter().find(|entry| entry.key == key);
        if let Some(location) = entry("location") {
            let file = self.file(&location.value)?;
            let number = |key| entry(key).and_then(|entry| entry.value.parse::<usize>().ok());
            let start = number("offset").unwrap_or(0);
            let end = number("length").map_or(file.len(), |length| start.saturating_add(length));
            if start > end || end > file.len() {
                return Err(format!("its weights in {:?} are cut off", location.value));
            }
            // Counted again, since many tensors could name the same bytes.
            self.spend(((end - start) / 2) as u64)?;
            stored.raw = file.slice(start..end);
        }
        Tensor::decode(&stored).map_err(damaged)
    }

    fn spend(&mut self, bytes: u64) -> Result<(), String> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or("its weights are too large")?;
        Ok(())
    }

    fn file(&mut self, name: &str) -> Result<Bytes, String> {
        if let Some(known) = self.files.get(name) {
            return Ok(known.clone());
        }
        let unreadable = |cause| format!("its weights are in {name:?}, beside it: {cause}");
        let file = match self.path {
            Some(model) => {
                external::resolve(model, name).map_err(|error| unreadable(error.to_string()))?
            }
            None => None,
        };
        let file = file.ok_or_else(|| format!("it names weights outside its folder: {name:?}"))?;
        let bytes = read_file(&file, self.bytes_left).map_err(unreadable)?;

        self.spend(bytes.len() as u64 / 2)?;
        self.checksum.update(&bytes);
        self.files.insert(name.to_owned(), bytes.clone());
        Ok(bytes)
    }

    fn constant(&mut self, node: Node) -> Result<Option<Tensor>, String> {
        let Some(value) = node.attributes.into_iter().next() else { return Ok(None) };
        Ok(match (value.name.as_str(), value.tensor) {
            ("value", Some(stored)) => self.decode(stored)?,
            ("value_float", _) => Some(Tensor::scalar(value.float.into(), false)),
            ("value_int", _) => Some(Tensor::scalar(value.integer as f64, true)),
            ("value_floats", _) => {
                Some(Tensor::list(value.floats.into_iter().map(f64::from), false))
            }
            ("value_ints", _) => Some(Tensor::list(value.integers.iter().map(|&n| n as f64), true)),
            _ => None,
        })
    }
}

impl Graph {
    /// Weights that are not in `bytes` are looked for beside `path`.
    pub fn parse(bytes: Bytes, path: Option<&Path>) -> Result<Self, String> {
        let model = messages::Model::decode(bytes.clone())
            .map_err(|_| damaged("it does not parse, as when a download is cut off"))?;
        let locations = Locations::of(&model);
        let graph = model.graph.ok_or_else(|| damaged("it has no graph"))?;
        let standard = model.opsets.iter().find(|set| matches!(&*set.domain, "" | "ai.onnx"));
        let opset = standard.ok_or_else(|| damaged("it names no operator set"))?.version;
        if graph.nodes.len() > MOST_NODES {
            return Err(format!("it is too large: it has {} operators", graph.nodes.len()));
        }

        let files = HashMap::new();
        let bytes_left = MOST_BYTES.saturating_sub(bytes.len() as u64);
        let mut neighbours = Neighbours { path, files, bytes_left, checksum: Default::default() };
        neighbours.checksum.update(&bytes);
        let mut constants = HashMap::new();
        let mut nodes = Vec::new();
        for stored in graph.initializers {
            constants.insert(stored.name.clone(), neighbours.decode(stored)?);
        }
        for node in graph.nodes {
            match node.outputs.first() {
                Some(name) if node.operator == "Constant" => {
                    constants.insert(name.clone(), neighbours.constant(node)?);
                }
                _ => nodes.push(node),
            }
        }

        for name in &locations.0 {
            neighbours.file(name)?;
        }

        // Older exporters list the weights among the inputs.
        let inputs = graph.inputs.into_iter().filter(|port| !constants.contains_key(&port.name));
        let graph = Self {
            inputs: inputs.collect(),
            outputs: graph.outputs,
            nodes,
            constants,
            opset,
            whole_file: neighbours.files.is_empty().then_some(bytes),
            checksum: neighbours.checksum.finalize(),
        };
        graph.check_names().map(|()| graph)
    }

    fn check_names(&self) -> Result<(), String> {
        let given = self.constants.keys().chain(self.inputs.iter().map(|port| &port.name));
        let mut known: HashSet<&str> = given.map(String::as_str).collect();
        let missing = |name| damaged(format_args!("nothing makes {name:?} before it is used"));
        for node in &self.nodes {
            let is_unknown = |name: &&String| !name.is_empty() && !known.contains(name.as_str());
            node.inputs.iter().find(is_unknown).map_or(Ok(()), |name| Err(missing(name)))?;
            known.extend(node.outputs.iter().map(String::as_str));
        }
        let unknown = self.outputs.iter().find(|port| !known.contains(port.name.as_str()));
        unknown.map_or(Ok(()), |port| Err(missing(&port.name)))
    }

    /// Whether an operator gathers the whole of a picture that comes of the input at this place.
    pub fn pools_input(&self, input: usize) -> bool {
        let mut reached = HashSet::from([&self.inputs[input].name]);
        self.nodes.iter().any(|node| {
            let is_reached = node.inputs.iter().any(|name| reached.contains(name));
            reached.extend(node.outputs.iter().filter(|_| is_reached && node.operator != "Shape"));
            is_reached && self.pools(node)
        })
    }

    fn pools(&self, node: &Node) -> bool {
        // A layer's normalisation reduces one axis, and a picture has two.
        let listed = node.inputs.get(1).and_then(|name| self.constants.get(name)?.as_ref());
        let axes = node.attribute("axes").map(|axes| axes.integers.len());
        let reduces_one = listed.map(|axes| axes.values.len()).or(axes) == Some(1);
        matches!(&*node.operator, "InstanceNormalization" | "GroupNormalization" | "DFT")
            || node.operator.starts_with("Global")
            || (node.operator.starts_with("Reduce") && !reduces_one)
    }
}
