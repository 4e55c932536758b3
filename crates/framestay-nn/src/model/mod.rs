//! A model that has been read, and all that a job must know of it beforehand.

mod encoding;
mod greys;
mod measure;
mod ports;
mod spread;

use crate::lower::Ports;
use crate::network::Feed;
use crate::onnx::{self, Graph};
use crate::onnx_runtime::Sessions;
use crate::tiles::Geometry;
use crate::{Error, Result, checkpoint};
use encoding::Encoding;
use framestay_core::models::{self, ModelInput, ModelOutput, ModelSource};
use framestay_core::size::Size;
use glam::DVec3;
use greys::Greys;
use measure::{Measures, Trial};
use prost::bytes::Bytes;
use std::path::{Path, PathBuf};

// No graph says whether it makes HDR, so the user is told what was assumed.
const TAKEN_FOR_HDR: &str = "turns greys into what looks like PQ, so it is taken to make HDR10; \
    say so with --model-output hdr10, or otherwise with --model-output same";
const TAKEN_FOR_SDR: &str = "is too large to be tried on greys, so it is taken to keep SDR; \
    say so with --model-output same, or otherwise with --model-output hdr10";

/// What a model is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Task {
    /// It makes a picture of a picture.
    Picture,
    /// It makes a picture between two.
    Interpolation,
    /// It says how much each pixel belongs to the subject.
    Mask,
}

/// A graph that takes pictures, and gives one or a mask.
pub struct Model {
    /// What its channels are. It is never `Auto`.
    pub input: ModelInput,
    /// How many times as wide and high its result is.
    pub scale: u32,
    /// Whether it makes HDR10 of SDR.
    pub makes_hdr: bool,
    /// What it does that suggests a mistake, or what had to be assumed of it, as the end of a sentence about it.
    pub doubt: Option<String>,
    pub(crate) task: Task,
    /// The numbers that stand for black and for white in each channel.
    pub(crate) black: DVec3,
    pub(crate) white: DVec3,
    pub(crate) result_channels: usize,
    pub(crate) graph: Graph,
    pub(crate) path: Option<PathBuf>,
    pub(crate) ports: Ports,
    /// How the executor can cut a frame for it, or why the executor cannot run it.
    pub(crate) for_executor: std::result::Result<Geometry, String>,
    pub(crate) for_runtime: Geometry,
    pub(crate) sessions: Sessions,
}

impl Model {
    fn read(choice: &models::Model, task: Task) -> Result<Self> {
        let built_in = |bytes: &'static [u8]| Graph::parse(Bytes::from_static(bytes), None);
        let (graph, path) = match &choice.source {
            ModelSource::Repair => (built_in(include_bytes!("../../models/repair.onnx")), None),
            ModelSource::Upscale2 => (built_in(include_bytes!("../../models/upscale2.onnx")), None),
            ModelSource::Upscale4 => (built_in(include_bytes!("../../models/upscale4.onnx")), None),
            ModelSource::File(path) => (read_graph(path), Some(path.clone())),
            _ => (Err("this version does not have it".into()), None),
        };
        let graph = graph.map_err(Error::Unreadable)?;
        let Encoding { input, black, white } = Encoding::of(choice, &graph);
        let (ports, input) = ports::find(&graph, task, input).map_err(Error::Unsuitable)?;

        let sessions = Sessions::default();
        let trial = Trial { graph: &graph, path: path.as_deref(), ports, sessions: &sessions };
        let Measures { ports, result_channels, scale, for_executor, for_runtime } =
            measure::take(trial, task)?;
        Ok(Self {
            input,
            scale,
            makes_hdr: task == Task::Picture && choice.output == ModelOutput::Hdr10,
            doubt: None,
            task,
            black,
            white,
            result_channels,
            graph,
            path,
            ports,
            for_executor,
            for_runtime,
            sessions,
        })
    }

    /// Reads a model that makes a frame between two, and tries it.
    pub fn open_interpolator(choice: &models::Model) -> Result<Self> {
        Self::read(choice, Task::Interpolation)
    }

    /// Reads a model that makes a mask of a picture, and tries it.
    pub fn open_mask(choice: &models::Model) -> Result<Self> {
        Self::read(choice, Task::Mask)
    }

    /// Reads a model that makes a picture of a picture, and tries it. `may_make_hdr` says whether the job makes HDR of
    /// SDR, since finding out whether the model does takes a moment.
    pub fn open(choice: &models::Model, may_make_hdr: bool) -> Result<Self> {
        let mut model = Self::read(choice, Task::Picture)?;
        let Self { input, scale, makes_hdr, .. } = model;
        let is_rgb = matches!(input, ModelInput::Rgb | ModelInput::Bgr);
        if makes_hdr && input == ModelInput::Luma {
            return Err(Error::Unsuitable(
                "it takes only luma, and HDR changes colours too".into(),
            ));
        }
        let has_overview = model.is_fed(Feed::Overview);
        let for_hdr = choice.output == ModelOutput::Auto
            && is_rgb
            && scale == 1
            && (may_make_hdr || has_overview);
        if model.is_built_in() {
            return Ok(model);
        }

        match Greys::through(&model, for_hdr)? {
            Some(greys) if for_hdr && greys.are_pq(has_overview) => {
                model.makes_hdr = true;
                model.doubt = Some(TAKEN_FOR_HDR.into());
            }
            Some(greys) => model.doubt = greys.doubt(),
            None if for_hdr && may_make_hdr => model.doubt = Some(TAKEN_FOR_SDR.into()),
            None => {}
        }
        Ok(model)
    }

    pub(crate) fn is_built_in(&self) -> bool {
        self.path.is_none()
    }

    pub(crate) fn is_fed(&self, feed: Feed) -> bool {
        self.ports.feeds[..self.graph.inputs.len()].contains(&feed)
    }

    /// Whether it is an interpolator that can be told the phase. Any other makes the frame halfway between two.
    pub fn takes_phase(&self) -> bool {
        self.is_fed(Feed::Phase)
    }

    /// The only size that it takes, if there is one. A model of masks always has one.
    pub fn fixed_size(&self) -> Option<Size> {
        let [height, width] = self.for_runtime.fixed;
        Some(Size::new(width? as u32, height? as u32))
    }

    /// The CRC-32 of its files.
    pub fn checksum(&self) -> u32 {
        self.graph.checksum
    }

    /// Why the executor cannot run it, if it cannot.
    pub fn beyond_executor(&self) -> Option<&str> {
        self.for_executor.as_ref().err().map(String::as_str)
    }
}

/// The graph of an ONNX file, or the one that a checkpoint's weights are for.
fn read_graph(path: &Path) -> std::result::Result<Graph, String> {
    let bytes = onnx::read_model_file(path)?;
    match checkpoint::Format::of(&bytes) {
        Some(format) => checkpoint::graph(format, &bytes),
        None => Graph::parse(bytes, Some(path)),
    }
}
