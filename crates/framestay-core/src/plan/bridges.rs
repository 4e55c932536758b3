//! The bridge ladder: which rungs a route can use.

use super::route::Stages;
use super::{Candidate, Exclusion, Gpu, Job, Part, Score, Sharing, Sink};
use crate::settings::Bridge;

/// Whether the rung shares memory between CUDA and the kernels.
pub fn shares_memory(bridge: Bridge) -> bool {
    matches!(bridge, Bridge::Semaphore | Bridge::CpuWait)
}

/// Whether `bridge` can reach kernels on `gpu`, or why not.
pub fn bridge_support(bridge: Bridge, gpu: &Gpu) -> Result<(), String> {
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

/// The rungs, best first, for a route through `stages`.
pub(super) fn candidates(job: Job, stages: Stages) -> Vec<Candidate> {
    let rung = |(&bridge, below): (&Bridge, i32)| {
        let verdict = check(job, stages, bridge).map(|()| Score::new(10 * (below + 1)));
        Candidate::new(job, Part::Bridge(bridge), verdict)
    };
    Bridge::ALL.iter().zip((0..Bridge::ALL.len() as i32).rev()).map(rung).collect()
}

fn check(job: Job, stages: Stages, bridge: Bridge) -> Result<(), Exclusion> {
    Exclusion::unless_allowed(bridge, job.settings.bridge)?;
    if !shares_memory(bridge) {
        return Ok(());
    }

    let Some(gpu) = stages.kernel_gpu() else {
        return Err(Exclusion::Unwanted("it leads only to the GPU's filters".into()));
    };
    let has_cuda_tensors =
        job.source.is_in_cuda || matches!(job.sink, Sink::Tensors { in_cuda: true, .. });
    if job.settings.bridge.is_none() && !stages.uses_cuda_on(gpu) && !has_cuda_tensors {
        return Err(Exclusion::Unwanted("no frame is in CUDA's memory on that GPU".into()));
    }
    bridge_support(bridge, &job.machine.gpus[gpu]).map_err(Exclusion::Unfit)
}
