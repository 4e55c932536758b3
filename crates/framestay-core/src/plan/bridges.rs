//! The bridge ladder: which rungs a route can use, and which of them each of its edges takes.

use super::stages::Stages;
use super::{
    Candidate, Exclusion, Gpu, HardwareApi, Job, Origin, Part, Platform, Route, Score, Sharing,
    SinkKind,
};
use crate::settings::Bridge;

/// The rung on each edge of a route. An edge on which frames stay where they are needs only plain buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edges {
    /// From the source to the filters.
    pub into_filters: Bridge,
    /// Out of the buffers that the GPU's filters leave their pictures in.
    pub out_of_filters: Bridge,
    /// Into the memory that the sink takes its frames in.
    pub into_sink: Bridge,
    /// Out of the buffers that a sink's own kernels write: coded frames, or tensors.
    pub out_of_sink: Bridge,
    /// The best rung for edges that have no other API's surfaces, of which those take what they can use.
    pub for_buffers: Option<Bridge>,
}

impl Edges {
    /// The rung to give up when an `edge` fails. `None` if there is no lower one.
    pub fn rung_at(self, edge: Bridge) -> Option<Bridge> {
        if is_for_surfaces(edge) {
            Some(edge)
        } else {
            self.for_buffers.filter(|&rung| rung != Bridge::Copy)
        }
    }

    /// The rung that a surface takes where no rung leads to it on the GPU.
    pub fn through_host(self) -> Bridge {
        self.for_buffers.filter(|&rung| !stays_on_gpu(rung)).unwrap_or(Bridge::Staging)
    }

    pub(super) fn all(for_buffers: Option<Bridge>) -> Self {
        // A video that changes on the way may need a bridge where none was planned.
        let bridge = for_buffers.unwrap_or(Bridge::Staging);
        Self {
            for_buffers,
            into_filters: bridge,
            out_of_filters: bridge,
            into_sink: bridge,
            out_of_sink: bridge,
        }
    }

    pub(super) fn of(route: &Route, sink: SinkKind, for_buffers: Option<Bridge>) -> Self {
        let mut edges = Self::all(for_buffers);
        let without_cuda = |bridge| if shares_memory(bridge) { Bridge::Staging } else { bridge };
        let filter_gpu = route.filter_gpu();
        let sink_gpu = match sink {
            SinkKind::Tensors { .. } => filter_gpu,
            _ => route.coding_gpu().or(route.screen),
        };

        if sink_gpu.is_some() && sink_gpu == filter_gpu {
            edges.out_of_filters = Bridge::Copy;
        }
        if route.screen.is_some() {
            edges.into_sink = without_cuda(edges.into_sink);
        }
        if route.coding_gpu().is_some() {
            // The route's bridge leads to its filters, if those are on another GPU.
            if filter_gpu.is_some() && filter_gpu != sink_gpu {
                edges.into_sink = Bridge::Copy;
            }
            // A copy by CUDA would make the card change contexts for every frame, which costs more than the
            // kernels' own copy.
            edges.out_of_sink = without_cuda(edges.into_sink);
        }
        edges
    }

    /// These edges, with the rungs that reach the surfaces of the route's decoder and of its encoder.
    pub(super) fn with_surfaces(
        mut self,
        route: &Route,
        of_decoder: Option<Bridge>,
        of_encoder: Option<Bridge>,
    ) -> Self {
        if let Some(rung) = of_decoder {
            match route.filter_gpu().or(route.relay_gpu) {
                Some(_) => self.into_filters = rung,
                None => self.into_sink = rung,
            }
        }
        if let Some(rung) = of_encoder {
            self.out_of_filters = Bridge::Copy;
            self.into_sink = rung;
        }
        self
    }
}

/// The rung for the surfaces of `api`. CUDA's frames are no surfaces, and have two of their own.
pub fn surface_bridge(api: HardwareApi, platform: Platform) -> Option<Bridge> {
    match (api, platform) {
        (HardwareApi::Cuda, _) => None,
        (HardwareApi::Vulkan, _) => Some(Bridge::Vulkan),
        (_, Platform::Linux) => Some(Bridge::DmaBuf),
        (_, Platform::Windows) => Some(Bridge::Direct3d),
        (_, Platform::MacOs) => Some(Bridge::IoSurface),
    }
}

/// Whether the rung copies between the kernels' buffers and the surfaces of a video API.
pub fn is_for_surfaces(bridge: Bridge) -> bool {
    matches!(bridge, Bridge::DmaBuf | Bridge::Direct3d | Bridge::IoSurface | Bridge::Vulkan)
}

/// Whether no pixel passes through system memory on this rung. Such a rung leads only to kernels.
pub fn stays_on_gpu(bridge: Bridge) -> bool {
    shares_memory(bridge) || is_for_surfaces(bridge)
}

/// Whether the rung shares memory between CUDA and the kernels.
pub fn shares_memory(bridge: Bridge) -> bool {
    matches!(bridge, Bridge::Semaphore | Bridge::CpuWait)
}

/// Whether `bridge` can reach kernels on `gpu`, or why not.
pub fn bridge_support(bridge: Bridge, gpu: &Gpu) -> Result<(), String> {
    if is_for_surfaces(bridge) && !gpu.surface_bridges.contains(&bridge) {
        gpu.kernels.clone()?;
        return Err(format!("it needs {}", needs_of(bridge)));
    }
    if !shares_memory(bridge) {
        return Ok(());
    }

    gpu.cuda.clone()?;
    match gpu.kernels.clone()? {
        Sharing::Nothing => Err("the graphics driver cannot share memory with CUDA".into()),
        Sharing::Memory if bridge == Bridge::Semaphore => {
            Err("the graphics driver cannot share semaphores with CUDA".into())
        }
        _ => Ok(()),
    }
}

fn needs_of(surface_bridge: Bridge) -> &'static str {
    match surface_bridge {
        Bridge::DmaBuf => {
            "Linux, and an Intel or AMD GPU whose Vulkan driver has DRM format modifiers"
        }
        Bridge::Direct3d => "Windows, and a driver that shares memory and fences with Direct3D 12",
        Bridge::IoSurface => "macOS",
        _ => "FFmpeg 9, and a Vulkan driver that shares memory",
    }
}

/// Whether the job may use the rung of `part` on `gpu`, if it has a use for it.
pub(super) fn is_usable(job: Job, part: Part, gpu: usize) -> bool {
    let Some(bridge) = part.rung() else { return false };
    job.settings.bridge.is_none_or(|forced| forced == bridge)
        && job.machine.failure_of(part).is_none()
        && bridge_support(bridge, &job.machine.gpus[gpu]).is_ok()
}

/// The rungs, best first, for a route through `stages`. One for surfaces has a candidate for each edge that has those.
pub(super) fn candidates(job: Job, stages: Stages) -> Vec<Candidate> {
    let of_decoder = stages.decoder_bridge(job);
    let of_encoder = stages.encoder_bridge(job).map(|(rung, _)| rung);
    let mut candidates = Vec::new();
    for &bridge in Bridge::ALL {
        let is_wanted =
            !is_for_surfaces(bridge) || [of_decoder, of_encoder].contains(&Some(bridge));
        // Another system's rung is not worth a line.
        if !is_wanted && !is_of(job.machine.platform, bridge) && job.settings.bridge != Some(bridge)
        {
            continue;
        }
        let mut verdict =
            check(job, stages, bridge, is_wanted).map(|()| Score::new(base_score(bridge)));
        if of_encoder != Some(bridge) || of_decoder == Some(bridge) {
            candidates.push(Candidate::new(job, Part::Bridge(bridge), verdict.clone()));
        }
        if of_encoder == Some(bridge) {
            if let Ok(score) = &mut verdict {
                score.terms.push(("into the encoder", 0));
            }
            candidates.push(Candidate::new(job, Part::EncoderBridge(bridge), verdict));
        }
    }
    candidates
}

fn base_score(bridge: Bridge) -> i32 {
    match bridge {
        Bridge::Semaphore => 40,
        Bridge::Staging => 20,
        Bridge::Copy => 10,
        _ => 30,
    }
}

fn is_of(platform: Platform, surface_rung: Bridge) -> bool {
    HardwareApi::ALL.iter().any(|&api| surface_bridge(api, platform) == Some(surface_rung))
}

/// A rung for surfaces `is_wanted` if a codec of the route has those.
fn check(job: Job, stages: Stages, bridge: Bridge, is_wanted: bool) -> Result<(), Exclusion> {
    Exclusion::unless_allowed(bridge, job.settings.bridge)?;
    if !stays_on_gpu(bridge) {
        return Ok(());
    }

    let is_forced = job.settings.bridge.is_some();
    // A forced rung steps down on neither of its edges.
    let failure = job.machine.failures.iter().find(|failure| failure.part.rung() == Some(bridge));
    if is_forced && let Some(failure) = failure {
        return Err(Exclusion::Unfit(failure.reason.clone()));
    }
    let Some(gpu) = stages.kernel_gpu(job) else {
        return Err(Exclusion::Unwanted("it leads only to the GPU's filters".into()));
    };
    if !is_wanted {
        let reason = "neither the decoder nor the encoder has such surfaces on that GPU".into();
        return Err(if is_forced {
            Exclusion::Absent(reason)
        } else {
            Exclusion::Unwanted(reason)
        });
    }
    let has_cuda_tensors = job.source.origin == Origin::Cuda
        || matches!(job.sink, SinkKind::Tensors { in_cuda: true, .. });
    if shares_memory(bridge) && !is_forced && !stages.uses_cuda_on(job, gpu) && !has_cuda_tensors {
        return Err(Exclusion::Unwanted("no frame is in CUDA's memory on that GPU".into()));
    }
    bridge_support(bridge, &job.machine.gpus[gpu]).map_err(Exclusion::Unfit)
}
