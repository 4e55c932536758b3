//! The candidates for processing pictures: each GPU, and the CPU.

use super::{Candidate, Exclusion, GpuKind, Job, Origin, Part, Score};
use crate::pixel::PictureFormat;
use crate::settings::FilterChoice;

const DISCRETE_SCORE: i32 = 100;
const INTEGRATED_SCORE: i32 = 90;
const CPU_SCORE: i32 = 45;
/// Far enough below a real GPU to lose even to one that is short of memory.
const SOFTWARE_ADAPTER_SCORE: i32 = 0;

/// Slots on both sides and the planes between passes, in frames of the larger side's size.
const FRAMES: u64 = 24;

pub(super) const NO_ADAPTER: &str = "no GPU or software adapter was found; install a Vulkan driver";
pub(super) const ONLY_WHEN_FORCED: &str = "a software adapter is used only when forced";

pub(super) fn candidates(job: Job) -> Vec<Candidate> {
    let absent =
        |exclusion| vec![Candidate { part: Part::GpuFilters(None), verdict: Err(exclusion) }];
    let on_gpu = |gpu| Candidate::new(job, Part::GpuFilters(Some(gpu)), score(job, gpu));
    let mut candidates = match job.machine.gpus.len() {
        _ if job.allowed.filters == FilterChoice::Cpu => {
            absent(Exclusion::Unwanted("cpu is forced".into()))
        }
        0 => absent(Exclusion::Absent(NO_ADAPTER.into())),
        count => (0..count).map(on_gpu).collect(),
    };

    let cpu = if wants_gpu(job) {
        Err(Exclusion::Unwanted("gpu is forced".into()))
    } else {
        Ok(Score::new(CPU_SCORE))
    };
    candidates.push(Candidate::new(job, Part::CpuFilters, cpu));
    candidates
}

/// Whether the job rules out the CPU: directly, by forcing a bridge that only a GPU has, or by being rendered.
fn wants_gpu(job: Job) -> bool {
    job.allowed.filters == FilterChoice::Gpu
        || job.source.origin == Origin::Renderer
        || job.settings.bridge.is_some_and(super::bridges::stays_on_gpu)
}

fn score(job: Job, index: usize) -> Result<Score, Exclusion> {
    if job.constraints.filter_gpu.is_some_and(|only| only != index) {
        return Err(Exclusion::Unwanted("the pictures are needed on another GPU".into()));
    }
    let gpu = &job.machine.gpus[index];
    gpu.kernels.clone().map_err(Exclusion::Unfit)?;

    let mut score = Score::new(match gpu.kind {
        GpuKind::Discrete => DISCRETE_SCORE,
        GpuKind::Integrated => INTEGRATED_SCORE,
        GpuKind::Software if wants_gpu(job) => SOFTWARE_ADAPTER_SCORE,
        GpuKind::Software => {
            return Err(Exclusion::Unwanted(ONLY_WHEN_FORCED.into()));
        }
    });
    let larger =
        std::cmp::max_by_key(job.source.format, job.target.format, |format: &PictureFormat| {
            format.size.area()
        });
    score.add_memory(job, index, larger, FRAMES)?;
    Ok(score)
}
