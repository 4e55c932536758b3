//! What a loader has of the machine for one epoch: its devices, its memory, and how many lanes decode where.

use super::options::LoaderOptions;
use crate::frames::{ReaderInput, budget};
use crate::tensor_device::hold_to_device;
use crate::{CancelToken, Hwaccel, Result};
use framestay_av::StreamKey;
use framestay_core::plan::cores_for;
use framestay_engine::pipeline::{Backends, Builder};
use framestay_engine::runtime::JobStats;
use framestay_interop::tensor::Cuda;

/// A lane spends about half its time on opening a file, in which another keeps the decoder busy.
const LANES_PER_ENGINE: usize = 2;

/// Lanes that decode in software take the cores that NVDEC's lanes leave, but no more than one in so many. The rest
/// are for the user's own work.
const CORES_PER_HELPING_LANE: usize = 2;

/// A session that goes on from file to file is weighed against software as for a video of so many frames. Small
/// pictures are then still left to the cores.
const FRAMES_OF_A_SESSION: u64 = 2_000;

pub struct Machine {
    /// A builder that is held to the tensors' GPU.
    builder: Builder,
    pub cuda: Option<Cuda>,
    /// The most bytes of clips that are made ahead.
    pub budget: u64,
    /// The lanes that take each file's best decoder.
    pub first_lanes: usize,
    /// The lanes that decode in software beside them.
    pub helping_lanes: usize,
}

impl Machine {
    pub fn open(
        options: &LoaderOptions,
        backends: &Backends,
        cancel: &CancelToken,
    ) -> Result<Self> {
        let reader = &options.reader;
        let survey = reader.survey(backends);
        let mut builder = Builder::new(reader.job(backends), survey, &JobStats::default(), cancel);
        let cuda = hold_to_device(&mut builder, reader.device)?;

        let resources = &builder.resources;
        let cores = resources.machine.cores;
        let hwaccel = builder.job.request().settings.hwaccel;
        let card =
            builder.job.outputs[0].constraints.gpus.first().map(|&gpu| &resources.cards[gpu]);
        let (first_lanes, helping_lanes) = match (card, hwaccel) {
            (None, _) | (_, Hwaccel::Off) => (cores, 0),
            (Some(card), _) => {
                let first = LANES_PER_ENGINE * resources.hardware.decoder_engines(card);
                let spare_cores =
                    cores.saturating_sub(first).clamp(1, cores.div_ceil(CORES_PER_HELPING_LANE));
                (first, if hwaccel == Hwaccel::On { 0 } else { spare_cores })
            }
        };

        let lanes = reader.lanes.unwrap_or(first_lanes + helping_lanes);
        let helping_lanes = helping_lanes.min(lanes.saturating_sub(first_lanes));
        let first_lanes = lanes - helping_lanes;
        builder.resources.share.cores = cores_for(&builder.resources.machine, lanes);
        Ok(Self { builder, cuda, budget: budget(reader, cuda)?, first_lanes, helping_lanes })
    }

    pub fn lanes(&self) -> usize {
        self.first_lanes + self.helping_lanes
    }

    /// Whether the `lane` of this number had best decode a `file` in software. The driver opens one session at a time,
    /// so where each file needs its own, more than a lane for each engine would only wait.
    pub fn prefers_software(&self, lane: usize, file: &ReaderInput) -> bool {
        let hardware_lanes = if reuses_sessions(file) {
            self.first_lanes
        } else {
            self.first_lanes.div_ceil(LANES_PER_ENGINE)
        };
        self.helping_lanes > 0 && lane >= hardware_lanes
    }

    /// What the user should know of the machine.
    pub fn warnings(&self) -> Vec<String> {
        self.builder.resources.stats.diagnostics().messages()
    }

    /// A builder for one `file`, which tells `stats` of what it meets.
    pub fn builder_for(&self, file: &ReaderInput, stats: &JobStats) -> Builder {
        let mut builder = self.builder.clone();
        builder.job.outputs[0].settings = file.job.outputs[0].settings.clone();
        builder.resources.stats = stats.clone();
        if reuses_sessions(file) {
            builder.job.whole_frames = Some(FRAMES_OF_A_SESSION);
        }
        builder
    }
}

fn reuses_sessions(file: &ReaderInput) -> bool {
    StreamKey::of(&file.input.video.stream).is_some()
}
