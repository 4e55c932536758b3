//! A checkpoint's tensors by name, as floats.

use super::damaged;
use crate::onnx::MOST_BYTES;
use crate::onnx::tensor::count;
use half::{bf16, f16};
use std::collections::BTreeMap;

/// What training wrappers put before every name.
const PREFIXES: [&str; 3] = ["module.", "params_ema.", "params."];

#[derive(Clone, Copy)]
pub enum Element {
    Half,
    BrainFloat,
    Float,
    Double,
}

impl Element {
    pub fn bytes(self) -> usize {
        match self {
            Self::Half | Self::BrainFloat => 2,
            Self::Float => 4,
            Self::Double => 8,
        }
    }

    fn read(self, data: &[u8], index: usize) -> Option<f32> {
        let bytes = data.get(index.checked_mul(self.bytes())?..)?;
        Some(match self {
            Self::Half => f16::from_le_bytes(*bytes.first_chunk()?).to_f32(),
            Self::BrainFloat => bf16::from_le_bytes(*bytes.first_chunk()?).to_f32(),
            Self::Float => f32::from_le_bytes(*bytes.first_chunk()?),
            Self::Double => f64::from_le_bytes(*bytes.first_chunk()?) as f32,
        })
    }
}

/// A tensor as it lies in a file. Nothing about it has been checked.
pub struct Stored<'a> {
    pub element: Element,
    pub dims: &'a [usize],
    /// The place in `data` of its first value, and the values from one to the next along each axis.
    pub offset: usize,
    pub strides: Vec<usize>,
    pub data: &'a [u8],
}

impl<'a> Stored<'a> {
    pub fn contiguous(element: Element, dims: &'a [usize], data: &'a [u8]) -> Self {
        let stride = |axis: usize| {
            dims[axis + 1..].iter().fold(1, |all: usize, &dim| all.saturating_mul(dim))
        };
        Self { element, dims, offset: 0, strides: (0..dims.len()).map(stride).collect(), data }
    }

    fn value(&self, mut index: usize) -> Option<f32> {
        let mut place = self.offset;
        for (&dim, &stride) in self.dims.iter().zip(&self.strides).rev() {
            place = place.checked_add((index % dim).checked_mul(stride)?)?;
            index /= dim;
        }
        self.element.read(self.data, place)
    }
}

pub struct Weight {
    pub dims: Vec<usize>,
    pub values: Vec<f32>,
}

#[derive(Default)]
pub struct Weights {
    by_name: BTreeMap<String, Weight>,
    values: usize,
}

impl Weights {
    pub fn insert(&mut self, name: &str, stored: Stored) -> Result<(), String> {
        let count = count(stored.dims).unwrap_or(usize::MAX);
        self.values = self.values.saturating_add(count);
        if self.values > MOST_BYTES as usize / 4 {
            return Err("its weights are too large".into());
        }
        let values: Option<_> = (0..count).map(|index| stored.value(index)).collect();
        let values = values.ok_or_else(|| damaged(format_args!("{name:?} is cut off")))?;
        let name =
            PREFIXES.iter().fold(name, |name, prefix| name.strip_prefix(prefix).unwrap_or(name));
        self.by_name.insert(name.into(), Weight { dims: stored.dims.into(), values });
        Ok(())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.by_name.keys().map(String::as_str)
    }

    /// The shape of a `layer`'s weights, if there is such a layer.
    pub fn shape(&self, layer: &str) -> Option<&[usize]> {
        self.by_name.get(&format!("{layer}.weight")).map(|weight| &weight.dims[..])
    }

    pub fn has(&self, layer: &str) -> bool {
        self.shape(layer).is_some()
    }

    /// Takes a tensor out. What is left at the end had no place in the network.
    pub fn take(&mut self, name: &str) -> Result<Weight, String> {
        self.by_name.remove(name).ok_or_else(|| format!("it lacks {name:?}"))
    }

    /// Takes out a convolution's weights and its bias.
    pub fn convolution(&mut self, layer: &str) -> Result<Kernels, String> {
        let Weight { dims, values: weights } = self.take(&format!("{layer}.weight"))?;
        let bias = self.take(&format!("{layer}.bias"))?.values;
        match dims[..] {
            [outputs @ (1..), inputs @ (1..), side, across]
                if side == across && side % 2 == 1 && bias.len() == outputs =>
            {
                Ok(Kernels { inputs, side, weights, bias })
            }
            _ => Err(format!("{layer:?} has the shape {dims:?}")),
        }
    }
}

/// A convolution with square kernels of an odd side.
pub struct Kernels {
    pub inputs: usize,
    pub side: usize,
    /// By output, input, row and column.
    pub weights: Vec<f32>,
    pub bias: Vec<f32>,
}

impl Kernels {
    pub fn outputs(&self) -> usize {
        self.bias.len()
    }

    /// The taps between one `output` and one `input`.
    pub fn taps(&self, output: usize, input: usize) -> &[f32] {
        let count = self.side * self.side;
        &self.weights[(output * self.inputs + input) * count..][..count]
    }
}
