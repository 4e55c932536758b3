//! The candidates for running a job's models: the executor on each GPU, and ONNX Runtime's providers.

use super::stages::Stages;
use super::{Candidate, Exclusion, GpuKind, Job, Part, Score, bridges, filters};
use crate::models::{AiDevice, ModelEngine};
use crate::settings::Bridge;
use std::cmp::Reverse;

const EXECUTOR_SCORE: i32 = 100;
const TENSORRT_SCORE: i32 = 85;
const CUDA_SCORE: i32 = 80;
const CPU_SCORE: i32 = 45;
const SOFTWARE_ADAPTER_SCORE: i32 = 0;

const ELSEWHERE_COST: i32 = -15;
/// TensorRT takes minutes to build its engine, which a job of fewer frames does not earn back.
const FRAMES_WORTH_TENSORRT: u64 = 5_000;
const SHORT_JOB_COST: i32 = -10;

/// What a job's models do and need.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chain {
    /// Whether any makes a picture of a picture. The next three fields are about those, one after another.
    pub makes_pictures: bool,
    /// How many times as wide and high the last one's result is as the first one's input.
    pub scale: u32,
    /// Whether all take luma alone.
    pub takes_only_luma: bool,
    /// The name of the one that makes HDR10 of SDR, if one does.
    pub hdr_maker: Option<String>,
    /// Why the executor cannot run one of them, if it cannot.
    pub beyond_executor: Option<String>,
}

/// The ONNX Runtime that a machine has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Runtime {
    /// Whether it has the CUDA provider.
    pub has_cuda: bool,
    /// Whether it has the TensorRT provider, and TensorRT is installed.
    pub has_tensorrt: bool,
}

/// The ways to run the models, from best to worst.
pub(super) fn candidates(job: Job, chain: &Chain, stages: Stages) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    for &engine in ModelEngine::ALL {
        let score = |gpu| score(job, chain, engine, gpu, stages.filters.and_then(Part::gpu));
        candidates.extend(Candidate::at_each(
            job,
            places(job, engine),
            |gpu| Part::Models(engine, gpu),
            score,
        ));
    }
    candidates.sort_by_key(|candidate| Reverse(candidate.verdict.as_ref().ok().map(Score::total)));
    candidates
}

fn places(job: Job, engine: ModelEngine) -> Result<Vec<Option<usize>>, Exclusion> {
    let runtime = || job.machine.runtime.clone().map_err(Exclusion::Absent);
    let gpus = |fits: &dyn Fn(usize) -> bool, otherwise: &str| {
        let gpus: Vec<_> = (0..job.machine.gpus.len()).filter(|&gpu| fits(gpu)).map(Some).collect();
        if gpus.is_empty() { Err(Exclusion::Absent(otherwise.into())) } else { Ok(gpus) }
    };
    let with_cuda = || gpus(&|gpu| job.machine.gpus[gpu].cuda.is_ok(), "it needs an NVIDIA GPU");

    match engine {
        ModelEngine::Executor => gpus(&|_| true, filters::NO_ADAPTER),
        ModelEngine::OnnxCpu => runtime().map(|_| vec![None]),
        ModelEngine::OnnxCuda if job.machine.runtime.as_ref().is_ok_and(|it| it.has_cuda) => {
            with_cuda()
        }
        ModelEngine::OnnxTensorrt
            if job.machine.runtime.as_ref().is_ok_and(|it| it.has_tensorrt) =>
        {
            with_cuda()
        }
        ModelEngine::OnnxCuda => {
            Err(Exclusion::Absent("it needs an NVIDIA GPU and onnxruntime-gpu".into()))
        }
        ModelEngine::OnnxTensorrt => {
            Err(Exclusion::Absent("it needs an NVIDIA GPU, onnxruntime-gpu and TensorRT".into()))
        }
    }
}

fn score(
    job: Job,
    chain: &Chain,
    engine: ModelEngine,
    place: Option<usize>,
    filter_gpu: Option<usize>,
) -> Result<Score, Exclusion> {
    let gpu = place.map(|gpu| &job.machine.gpus[gpu]);
    let is_real = gpu.is_some_and(|gpu| gpu.kind != GpuKind::Software);
    match job.allowed.ai_device {
        // It is named in the refusal, since it is the way out.
        AiDevice::Gpu if gpu.is_none() => {
            return Err(Exclusion::Absent(
                "it runs on the CPU, and gpu is forced (--ai-device)".into(),
            ));
        }
        AiDevice::Cpu if is_real => return Err(Exclusion::Unwanted("cpu is forced".into())),
        _ => {}
    }

    let mut score = Score::new(match (engine, gpu) {
        (ModelEngine::Executor, Some(gpu)) => {
            gpu.kernels.clone().map_err(Exclusion::Unfit)?;
            if let Some(reason) = &chain.beyond_executor {
                return Err(Exclusion::Unfit(reason.clone()));
            }
            if is_real { EXECUTOR_SCORE } else { SOFTWARE_ADAPTER_SCORE }
        }
        (_, Some(gpu)) => {
            bridges::bridge_support(Bridge::CpuWait, gpu).map_err(Exclusion::Unfit)?;
            if engine == ModelEngine::OnnxTensorrt { TENSORRT_SCORE } else { CUDA_SCORE }
        }
        (_, None) => CPU_SCORE,
    });
    let is_short = job.source.frames.is_some_and(|frames| frames < FRAMES_WORTH_TENSORRT);
    score.add_if(engine == ModelEngine::OnnxTensorrt && is_short, "a short job", SHORT_JOB_COST);
    score.add_if(is_real && place != filter_gpu, "not on the filters' GPU", ELSEWHERE_COST);
    Ok(score)
}
