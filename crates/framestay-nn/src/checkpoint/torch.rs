//! The two kinds of file that `torch.save` writes. Each has a pickle of the weights' names and shapes, and their
//! storages beside it.

use super::damaged;
use super::pickle::{Id, Object, Pickle};
use super::weights::{Element, Stored, Weights};
use crate::onnx::MOST_BYTES;
use std::collections::HashMap;
use std::io::{Cursor, Read};
use zip::ZipArchive;

/// The keys under which training programs put a network's weights, with the better copy first.
const WRAPPERS: [&str; 7] =
    ["params_ema", "params", "state_dict", "model_state_dict", "model", "net", "generator"];
/// More than any tensor may have.
const MOST_AXES: usize = 16;

const UNREADABLE: &str = "its list of weights does not parse, as when a download is cut off";

/// The values that one or more tensors are a part of.
struct Storage<'a> {
    key: &'a str,
    /// The name of its class, as in `FloatStorage`.
    class: &'a str,
}

impl<'a> Storage<'a> {
    fn of(pickle: &Pickle<'a>, object: &Object) -> Option<Self> {
        let Object::Persistent(description) = *object else { return None };
        let &[_, class, key, ..] = pickle.sequence(description)? else { return None };
        Some(Self { key: pickle.text(key)?, class: pickle.text(class)? })
    }

    /// `None` if it does not hold floats.
    fn element(&self) -> Option<Element> {
        match self.class {
            "HalfStorage" => Some(Element::Half),
            "BFloat16Storage" => Some(Element::BrainFloat),
            "FloatStorage" => Some(Element::Float),
            "DoubleStorage" => Some(Element::Double),
            _ => None,
        }
    }

    fn bytes_of_value(&self) -> usize {
        match (self.element(), self.class) {
            (Some(element), _) => element.bytes(),
            (_, "LongStorage") => 8,
            (_, "IntStorage") => 4,
            (_, "ShortStorage") => 2,
            _ => 1,
        }
    }
}

struct Tensor<'a> {
    key: &'a str,
    element: Element,
    offset: usize,
    dims: Vec<usize>,
    strides: Vec<usize>,
}

impl<'a> Tensor<'a> {
    /// `None` for an object that is no tensor of floats.
    fn of(pickle: &Pickle<'a>, id: Id) -> Option<Self> {
        let arguments_of = |id: Id, function: &str| match pickle.objects()[id] {
            Object::Call { callee, arguments, .. }
                if pickle.text(callee)?.starts_with(function) =>
            {
                pickle.sequence(arguments)
            }
            _ => None,
        };
        let within_parameter = arguments_of(id, "_rebuild_parameter").and_then(<[_]>::first);
        let &[storage, offset, dims, strides, ..] =
            arguments_of(*within_parameter.unwrap_or(&id), "_rebuild_tensor")?
        else {
            return None;
        };
        let counts = |id| {
            pickle
                .sequence(id)?
                .iter()
                .take(MOST_AXES)
                .map(|&count| pickle.count(count))
                .collect::<Option<_>>()
        };
        let storage = Storage::of(pickle, &pickle.objects()[storage])?;
        Some(Self {
            key: storage.key,
            element: storage.element()?,
            offset: pickle.count(offset)?,
            dims: counts(dims)?,
            strides: counts(strides)?,
        })
    }
}

/// The network's tensors, each with its name.
fn tensors<'a>(pickle: &Pickle<'a>) -> Result<Vec<(&'a str, Tensor<'a>)>, String> {
    let under = |wrapper: &&str| pickle.entries(pickle.root).find(|(key, _)| key == wrapper);
    let all = WRAPPERS.iter().find_map(under).map_or(pickle.root, |(_, inner)| inner);
    let tensor = |(name, id)| Some((name, Tensor::of(pickle, id)?));
    let tensors: Vec<_> = pickle.entries(all).filter_map(tensor).collect();
    if tensors.is_empty() {
        return Err("it holds no weights by name, as a whole pickled network or TorchScript does not; save the \
            network's state_dict, or export it as ONNX".into());
    }
    Ok(tensors)
}

fn weights<T: AsRef<[u8]>>(
    tensors: Vec<(&str, Tensor)>,
    storages: &HashMap<&str, T>,
) -> Result<Weights, String> {
    let mut weights = Weights::default();
    for (name, Tensor { key, element, offset, dims, strides }) in tensors {
        let data = storages.get(key).map_or(&[][..], T::as_ref);
        weights.insert(name, Stored { element, dims: &dims, offset, strides, data })?;
    }
    Ok(weights)
}

/// Reads a ZIP archive, as PyTorch writes since 1.6.
pub fn read_archive(bytes: &[u8]) -> Result<Weights, String> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
    let folder = archive
        .file_names()
        .flatten()
        .find_map(|name| name.strip_suffix("data.pkl").map(String::from));
    let folder =
        folder.ok_or("it is an archive of other files; unpack it, and name the model in it")?;
    let mut bytes_left = MOST_BYTES;
    let mut unpack = |name: &str| {
        let file = archive.by_name(&format!("{folder}{name}")).map_err(damaged)?;
        let size = file.size();
        bytes_left = bytes_left.checked_sub(size).ok_or("its weights are too large")?;
        let mut unpacked = Vec::new();
        file.take(size + 1).read_to_end(&mut unpacked).map_err(damaged)?;
        Ok::<_, String>(unpacked)
    };

    let list = unpack("data.pkl")?;
    let pickle = Pickle::read(&mut &list[..]).ok_or_else(|| damaged(UNREADABLE))?;
    let tensors = tensors(&pickle)?;
    let mut storages = HashMap::new();
    for (_, Tensor { key, .. }) in &tensors {
        if !storages.contains_key(key) {
            storages.insert(*key, unpack(&format!("data/{key}"))?);
        }
    }
    weights(tensors, &storages)
}

/// Reads the older form: pickles of a magic number, a version, the machine, the weights and the storages' keys, and
/// then each storage after the count of its values.
pub fn read_pickles(mut bytes: &[u8]) -> Result<Weights, String> {
    let [_, _, _, Some(pickle), Some(keys)] = [(); 5].map(|()| Pickle::read(&mut bytes)) else {
        return Err(damaged(UNREADABLE));
    };
    let described = pickle.objects().iter().filter_map(|object| Storage::of(&pickle, object));
    let sizes: HashMap<_, _> =
        described.map(|storage| (storage.key, storage.bytes_of_value())).collect();

    let mut storage = |&key: &Id| {
        let key = keys.text(key)?;
        let count = u64::from_le_bytes(*bytes.split_off(..8)?.first_chunk()?);
        let length = usize::try_from(count).ok()?.checked_mul(*sizes.get(key)?)?;
        Some((key, bytes.split_off(..length)?))
    };
    let storages = keys
        .sequence(keys.root)
        .and_then(|all| all.iter().map(&mut storage).collect::<Option<_>>());
    weights::<&[u8]>(
        tensors(&pickle)?,
        &storages.ok_or_else(|| damaged("its weights are cut off"))?,
    )
}
