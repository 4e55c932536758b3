//! A route as a report needs it.

use super::{Builder, Pipeline};
use crate::filter::picture::OtherSteps;
use crate::sink::Sink;
use crate::source::Source;
use framestay_core::plan::Route;
use std::collections::BTreeMap;

/// The route that finished a job, and what that did to the pictures.
#[derive(Clone)]
pub struct RouteInfo {
    pub route: Route,
    pub steps: Vec<String>,
    /// The names of the machine's GPUs that took part, by their places.
    pub gpus: BTreeMap<usize, String>,
}

impl RouteInfo {
    /// Takes on that of a later segment, and keeps the GPUs of both.
    pub fn follow_with(&mut self, mut later: Self) {
        later.gpus.append(&mut self.gpus);
        *self = later;
    }
}

impl<S: Source, K: Sink> Pipeline<S, K> {
    pub fn route_info(&self, output: usize) -> RouteInfo {
        let Builder { job, resources } = &self.builder;
        let video = self.source.video();
        let route = self.plan(output).route.clone();
        let request = job.outputs[output].request();
        let others = OtherSteps {
            trunk: job
                .trunk_filters(video)
                .filter_map(|(entry, _)| entry.step(request.settings))
                .collect(),
            models: job.models.steps(),
            branch: job
                .branch_filters(video, request)
                .filter_map(|entry| entry.step(request.settings))
                .collect(),
        };
        let named = |gpu: usize| (gpu, resources.machine.gpus[gpu].name.clone());
        RouteInfo {
            steps: self.route.outputs[output].processing.steps(video, route.filters, others),
            gpus: route.gpus().into_iter().map(named).collect(),
            route,
        }
    }
}
