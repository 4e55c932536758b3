//! The sources and the options that the reader and the loader share.

use crate::errors::{parse, raise};
use framestay::{CameraMove, ReaderOptions, VideoSource};
use framestay_options::ViewSource;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use std::path::PathBuf;

#[derive(FromPyObject)]
pub enum Source {
    Bytes(PyBackedBytes),
    Path(PathBuf),
    Pictures(Vec<PathBuf>),
}

impl Source {
    pub fn parse(self) -> PyResult<VideoSource> {
        match self {
            Self::Bytes(bytes) => Ok(VideoSource::bytes(bytes)),
            Self::Path(path) => Ok(path.into()),
            Self::Pictures(paths) => VideoSource::pictures(paths).map_err(raise),
        }
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    device: String,
    size: Option<String>,
    fit: String,
    crop: Option<String>,
    view: Option<String>,
    projection: Option<String>,
    stereo: Option<String>,
    color: String,
    dtype: String,
    layout: String,
    grey: bool,
    mean: [f32; 3],
    std: [f32; 3],
    fps: Option<String>,
    picture: String,
    tonemap: String,
    measure_peak: bool,
    deinterlace: String,
    video_track: Option<usize>,
    input_fps: Option<String>,
    hwaccel: Option<String>,
    filters: Option<String>,
    lanes: Option<usize>,
    memory: Option<u64>,
}

fn read_view(text: &str) -> PyResult<CameraMove> {
    let camera = parse::<ViewSource>("view", text)?.read();
    camera.map_err(|error| PyValueError::new_err(format!("{error:#}")))
}

impl Options {
    pub fn parse(self) -> PyResult<ReaderOptions> {
        let mut options = ReaderOptions::default();
        options.device = parse("device", &self.device)?;
        options.size = self.size.map(|size| parse("size", &size)).transpose()?;
        options.fit = parse("fit", &self.fit)?;
        options.crop = self.crop.map(|crop| parse("crop", &crop)).transpose()?;
        options.view = self.view.map(|view| read_view(&view)).transpose()?;
        options.projection =
            self.projection.map(|choice| parse("projection", &choice)).transpose()?;
        options.stereo = self.stereo.map(|choice| parse("stereo", &choice)).transpose()?;
        options.color = parse("color", &self.color)?;
        options.data_type = parse("dtype", &self.dtype)?;
        options.layout = parse("layout", &self.layout)?;
        options.grey = self.grey;
        options.mean = self.mean;
        options.std = self.std;
        options.fps = self.fps.map(|rate| parse("fps", &rate)).transpose()?;
        options.look = parse("picture", &self.picture)?;
        options.look.tone_curve = parse("tonemap", &self.tonemap)?;
        options.look.measure_peak = self.measure_peak;
        options.deinterlace = parse("deinterlace", &self.deinterlace)?;
        options.input_fps = self.input_fps.map(|rate| parse("input_fps", &rate)).transpose()?;
        options.hwaccel = self.hwaccel.map(|choice| parse("hwaccel", &choice)).transpose()?;
        options.filters = self.filters.map(|choice| parse("filters", &choice)).transpose()?;
        options.video_track = self.video_track;
        options.lanes = self.lanes;
        options.memory = self.memory;
        Ok(options)
    }
}
