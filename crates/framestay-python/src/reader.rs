//! What `framestay.VideoReader` is built on.

use crate::errors::{json, raise, seconds, time};
use crate::reading::{Options, Source};
use crate::tensor::Tensor;
use crate::waiting::{SIGNAL_CHECK, wait};
use framestay::{AudioOptions, Frames, VideoReader};
use pyo3::prelude::*;

/// The tensor, the numbers and the times of some frames.
type Batch = (Tensor, Vec<usize>, Vec<f64>);

fn batch(Frames { tensor, indices, times, .. }: Frames) -> Batch {
    (tensor.into(), indices, times.into_iter().map(seconds).collect())
}

#[pyclass(frozen, module = "framestay._native")]
pub struct Reader(VideoReader);

#[pymethods]
impl Reader {
    #[new]
    fn new(py: Python, source: Source, options: Options) -> PyResult<Self> {
        let source = source.parse()?;
        let options = options.parse()?;
        wait(py, |cancel| VideoReader::open_with(source, &options, cancel)).map(Self)
    }

    /// The frames, the width, the height, the duration and the frame rate.
    fn facts(&self) -> (usize, u32, u32, f64, f64) {
        let reader = &self.0;
        let size = self.0.size();
        (reader.len(), size.width, size.height, seconds(reader.duration()), reader.frame_rate())
    }

    fn times(&self) -> Vec<f64> {
        self.0.times().map(seconds).collect()
    }

    fn index_at(&self, seconds: f64) -> Option<usize> {
        self.0.index_at(time(seconds).ok()?)
    }

    fn batches(&self, py: Python, indices: Vec<usize>, size: usize) -> PyResult<Batches> {
        py.detach(|| self.0.batches(indices, size)).map(Batches).map_err(raise)
    }

    fn nothing(&self, py: Python) -> PyResult<Batch> {
        py.detach(|| self.0.get(&[])).map(batch).map_err(raise)
    }

    /// The samples, and their rate.
    fn audio(
        &self,
        py: Python,
        start: f64,
        end: f64,
        track: Option<usize>,
        rate: Option<u32>,
        channels: Option<u32>,
    ) -> PyResult<(Tensor, u32)> {
        let times = time(start)?..time(end)?;
        let mut options = AudioOptions::default();
        let audio = wait(py, |cancel| {
            options.track = track;
            options.rate = rate;
            options.channels = channels;
            options.cancel = cancel.clone();
            self.0.audio(times, &options)
        })?;
        Ok((audio.tensor.into(), audio.rate))
    }

    fn warnings(&self) -> PyResult<Vec<String>> {
        self.0.warnings().map_err(raise)
    }

    fn report(&self, py: Python) -> PyResult<String> {
        json(&py.detach(|| self.0.report()).map_err(raise)?)
    }
}

#[pyclass(module = "framestay._native")]
pub struct Batches(framestay::Batches);

#[pymethods]
impl Batches {
    fn __iter__(this: PyRef<Self>) -> PyRef<Self> {
        this
    }

    fn __next__(&mut self, py: Python) -> PyResult<Option<Batch>> {
        loop {
            if let Some(next) = py.detach(|| self.0.wait(SIGNAL_CHECK).then(|| self.0.next())) {
                return next.transpose().map(|frames| frames.map(batch)).map_err(raise);
            }
            py.check_signals()?;
        }
    }
}
