//! What `framestay.ClipLoader` is built on.

use crate::errors::{json, parse, raise, seconds};
use crate::reading::{self, Source};
use crate::tensor::Tensor;
use crate::waiting::SIGNAL_CHECK;
use framestay::{Area, Clip, ClipBatch, ClipLoader, LoaderOptions, LoaderPosition, Notice, Size};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::sync::{Mutex, PoisonError};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    reader: reading::Options,
    frames: usize,
    step: Option<usize>,
    sampling: String,
    clips: usize,
    stride: Option<usize>,
    pad: String,
    random_crop: Option<(f64, f64)>,
    flip: f64,
    batch_size: usize,
    drop_last: bool,
    shuffle: Option<bool>,
    seed: u64,
    rank: usize,
    world_size: usize,
    stops_at_bad_files: bool,
}

impl Options {
    fn parse(self) -> PyResult<LoaderOptions> {
        // The reader's options bring the size.
        let mut options = LoaderOptions::new(self.frames, Size::new(1, 1));
        options.reader = self.reader.parse()?;
        options.step = self.step;
        options.sampling = parse("sampling", &self.sampling)?;
        options.clips = self.clips;
        options.stride = self.stride;
        options.padding = parse("pad", &self.pad)?;
        options.random_crop = self.random_crop.map(|(least, most)| least..=most);
        options.flip = self.flip;
        options.batch_size = self.batch_size;
        options.drops_last = self.drop_last;
        options.shuffle = self.shuffle;
        options.seed = self.seed;
        options.rank = self.rank;
        options.world_size = self.world_size;
        options.stops_at_bad_files = self.stops_at_bad_files;
        Ok(options)
    }
}

/// Where one clip comes from, as a dictionary.
#[derive(IntoPyObject)]
struct Origin {
    file: usize,
    indices: Vec<usize>,
    times: Vec<f64>,
    length: usize,
    crop: Option<(u32, u32, u32, u32)>,
    flipped: bool,
}

impl From<Clip> for Origin {
    fn from(clip: Clip) -> Self {
        Self {
            file: clip.file,
            indices: clip.indices,
            times: clip.times.into_iter().map(seconds).collect(),
            length: clip.length,
            crop: clip.crop.map(|Area { left, top, size }| (left, top, size.width, size.height)),
            flipped: clip.is_flipped,
        }
    }
}

/// The tensor of a batch, where its clips come from, and the position after it.
type Batch = (Tensor, Vec<Origin>, String);

fn batch(ClipBatch { tensor, clips, position, .. }: ClipBatch) -> PyResult<Batch> {
    Ok((tensor.into(), clips.into_iter().map(Origin::from).collect(), json(&position)?))
}

fn read_position(text: &str) -> PyResult<LoaderPosition> {
    serde_json::from_str(text)
        .map_err(|error| PyValueError::new_err(format!("it is no loader's state: {error}")))
}

/// The compiled side of `ClipLoader`, which takes and gives positions as JSON.
#[pyclass(frozen, module = "framestay._native")]
pub struct Loader(ClipLoader);

#[pymethods]
impl Loader {
    #[new]
    fn new(py: Python, sources: Vec<Source>, options: Options) -> PyResult<Self> {
        let sources = sources.into_iter().map(Source::parse).collect::<PyResult<Vec<_>>>()?;
        let options = options.parse()?;
        py.detach(|| ClipLoader::new(sources, &options)).map(Self).map_err(raise)
    }

    fn batch_count(&self) -> Option<usize> {
        self.0.batch_count()
    }

    fn start_of(&self, epoch: u64) -> PyResult<String> {
        json(&self.0.start_of(epoch))
    }

    fn check(&self, position: &str) -> PyResult<()> {
        self.0.check(&read_position(position)?).map_err(raise)
    }

    fn read_from(&self, py: Python, position: &str) -> PyResult<Epoch> {
        let position = read_position(position)?;
        let epoch = py.detach(|| self.0.read_from(&position)).map_err(raise)?;
        Ok(Epoch(Mutex::new(epoch)))
    }

    fn report(&self) -> PyResult<String> {
        json(&self.0.report())
    }
}

#[pyclass(module = "framestay._native")]
pub struct Epoch(Mutex<framestay::Epoch>);

impl Epoch {
    /// The iterator, without locking. PyO3 demands the lock, but lends the object to one thread at a time.
    fn batches(&mut self) -> &mut framestay::Epoch {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Epoch {
    /// The next batch, or `None` after the last.
    fn next_batch(&mut self, py: Python) -> PyResult<Option<Batch>> {
        let batches = self.batches();
        loop {
            if let Some(next) = py.detach(|| batches.wait(SIGNAL_CHECK).then(|| batches.next())) {
                return next.transpose().map_err(raise)?.map(batch).transpose();
            }
            py.check_signals()?;
        }
    }

    /// Each message since the last call, with the number of its file if that was skipped.
    fn take_notices(&mut self) -> Vec<(Option<usize>, String)> {
        let notice = |notice| match notice {
            Notice::Skipped { file, error } => (Some(file), error.to_string()),
            Notice::Warning(message) => (None, message),
        };
        self.batches().take_notices().into_iter().map(notice).collect()
    }
}
