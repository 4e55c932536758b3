//! The route that a job would take, and every candidate's score.

use crate::open_job::OpenJob;
use crate::report::fallbacks;
use crate::{Fallback, Route, VideoFormat};
use framestay_core::plan as core;
use framestay_engine::pipeline::Remux;
use framestay_engine::runtime::JobStats;
use serde::Serialize;

/// What a job would do on this machine.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Plan {
    /// The version of this format.
    pub version: u32,
    /// The video that would go in.
    pub input: VideoFormat,
    /// The video that would come out.
    pub output: VideoFormat,
    /// The video of each rendition, largest first. A job without a ladder has one.
    pub renditions: Vec<VideoFormat>,
    /// The way that the frames would take.
    #[serde(flatten)]
    pub route: Route,
    /// What would be done to the pictures, in order, as in `deinterlace` or `scale lanczos`.
    pub picture: Vec<String>,
    /// Stage by stage, from the chosen candidate to the worst.
    pub candidates: Vec<Candidate>,
    /// Each step down.
    pub fallbacks: Vec<Fallback>,
    /// What the user should know before starting.
    pub warnings: Vec<String>,
}

/// One way to fill a stage of the route.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// `decoder`, `bridge`, `filters`, `models` or `encoder`.
    pub role: &'static str,
    /// The name that forces it.
    pub name: &'static str,
    /// The name of the GPU that it runs on.
    pub gpu: Option<String>,
    /// Whether it is part of the route.
    pub chosen: bool,
    /// Its score beside the other chosen stages, unless it is out.
    pub score: Option<i32>,
    /// What the score is the sum of.
    pub terms: Vec<ScoreTerm>,
    /// Why it is out.
    pub excluded: Option<String>,
}

/// A part of a [`Candidate`]'s score.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct ScoreTerm {
    /// What the points are for.
    pub reason: &'static str,
    /// How many; negative for a cost.
    pub points: i32,
}

impl Plan {
    pub(crate) fn of_remux(remux: &Remux, stats: &JobStats) -> Self {
        let format = VideoFormat::of_remux(remux);
        Self {
            version: crate::FORMAT_VERSION,
            input: format.clone(),
            output: format.clone(),
            renditions: vec![format],
            route: Route::of_remux(remux),
            picture: Vec::new(),
            candidates: Vec::new(),
            fallbacks: Vec::new(),
            warnings: stats.diagnostics().messages(),
        }
    }

    pub(crate) fn new(job: &OpenJob) -> Self {
        let resources = &job.pipeline.builder.resources;
        let machine = &resources.machine;
        let edges = job.pipeline.plan(0).route.edges;
        let is_on_an_edge = |rung| {
            core::stays_on_gpu(rung) && [edges.into_filters, edges.into_sink].contains(&rung)
        };
        let describe = |(rank, candidate): (usize, &core::Candidate)| {
            let part = candidate.part;
            let score = candidate.verdict.as_ref().ok();
            Candidate {
                role: part.role(),
                name: part.name(),
                gpu: part.gpu().map(|gpu| machine.gpus[gpu].name.clone()),
                chosen: rank == 0 || (score.is_some() && part.rung().is_some_and(is_on_an_edge)),
                score: score.map(core::Score::total),
                terms: score
                    .iter()
                    .flat_map(|score| &score.terms)
                    .map(|&(reason, points)| ScoreTerm { reason, points })
                    .collect(),
                excluded: candidate
                    .verdict
                    .as_ref()
                    .err()
                    .map(|exclusion| exclusion.reason().to_owned()),
            }
        };

        let route_info = job.pipeline.route_info(0);
        let diagnostics = resources.stats.diagnostics();
        let stages = job.pipeline.plan(0).ranking.iter();
        let (input, renditions) = job.formats();
        Self {
            version: crate::FORMAT_VERSION,
            input,
            output: renditions[0].clone(),
            renditions,
            route: Route::from(&route_info),
            picture: route_info.steps,
            candidates: stages.flat_map(|ranked| ranked.iter().enumerate().map(describe)).collect(),
            fallbacks: fallbacks(&diagnostics),
            warnings: diagnostics.messages(),
        }
    }
}
