//! The one recovery loop. When a stage fails, the part at fault is tried again or ruled out, and the next run goes
//! on from the last frame that is safe.

use super::Pipeline;
use super::runner::earliest;
use crate::context::OpenContext;
use crate::filter::Position;
use crate::runtime::{Change, Error, ErrorKind, Fallback, Fault, Result, StageId, StagePlace};
use crate::sink::{Checkpoint, Sink};
use crate::source::Source;
use framestay_core::plan::{Failure, Part, Route};

/// How often an encoder or a GPU is started afresh in one pipeline, if it gets further each time.
const RETRIES: usize = 3;

/// What has been tried in one pipeline.
#[derive(Default)]
pub(super) struct Retries {
    /// Each part that was started afresh, with the frames that had been written by then.
    tried: Vec<(Part, u64)>,
    /// The frames that were written before the last seek.
    pub earlier_frames: u64,
}

impl Retries {
    /// Uses up one of the retries of `part`, if it has one left and has got further since its last.
    fn take(&mut self, part: Part, written: u64) -> bool {
        let written = self.earlier_frames + written;
        let earlier: Vec<_> = self.tried.iter().filter(|(tried, _)| *tried == part).collect();
        let is_worth_it =
            earlier.len() < RETRIES && earlier.last().is_none_or(|(_, then)| written > *then);
        if is_worth_it {
            self.tried.push((part, written));
        }
        is_worth_it
    }
}

/// A part that has failed, and the output that it works for.
#[derive(Clone, Copy)]
struct Culprit {
    part: Part,
    output: usize,
}

impl<S: Source, K: Sink> Pipeline<S, K> {
    /// Gets ready for a run that does without the part at fault, or gives the error that ends the job. Each call uses
    /// up a retry or rules out a part, so there cannot be many.
    pub fn recover(&mut self, fault: Fault) -> Result<()> {
        self.route.cancel_scope.cancel();
        self.stop();
        self.release_parts();

        let error = &fault.error;
        if error.kind() != ErrorKind::Failed {
            return Err(fault.error);
        }
        let heading = self.failure_heading(fault.place.output);
        let machine = &self.builder.resources.machine;
        let is_new = |culprit: &Culprit| machine.failure_of(culprit.part).is_none();
        let Some(culprit) = self.culprit(fault.place).filter(is_new) else {
            return Err(Error::failed(format_args!("{heading}: {error}")));
        };
        let account =
            format!("{heading}: {} {}: {error}", culprit.part.role(), culprit.part.name());
        tracing::debug!("{account}");

        self.go_on_after(culprit, error).map_err(|obstacle| match obstacle.kind() {
            ErrorKind::Cancelled | ErrorKind::Output => obstacle,
            _ => Error::failed(format_args!("{account}\nand it cannot go on: {obstacle}")),
        })
    }

    pub(super) fn is_of_hardware(&self, fault: &Fault) -> bool {
        let is_hardware = |Culprit { part, .. }| part.gpu().is_some() || part.rung().is_some();
        fault.error.kind() == ErrorKind::Failed
            && self.culprit(fault.place).is_some_and(is_hardware)
    }

    fn failure_heading(&self, output: usize) -> String {
        let heading =
            format!("{} {} failed", self.source.activity(), self.source.video().name.display());
        match self.frame_number(output) {
            Some(frame) => format!("{heading} near frame {frame}"),
            None => heading,
        }
    }

    /// The number of an output's next frame. A pipeline that seeks does not know it.
    fn frame_number(&self, output: usize) -> Option<u64> {
        if self.builder.is_pulled() {
            return None;
        }
        Some(self.checkpoints.get(output)?.sent().frames)
    }

    /// The part to give up. A bridge may only be where a fault of its neighbours shows, so once there is
    /// no lower rung it is their turn.
    fn culprit(&self, StagePlace { stage_id, output }: StagePlace) -> Option<Culprit> {
        if matches!(stage_id, StageId::Demux | StageId::Audio | StageId::Mux) {
            return None;
        }
        // An encoder on a lost device must be opened again, wherever the loss shows.
        let is_to_blame = |user: Part| match user {
            Part::Encoder(..) => stage_id != StageId::Encode,
            Part::GpuFilters(_) | Part::Bridge(_) => {
                !matches!(stage_id, StageId::Decode | StageId::Encode)
            }
            _ => false,
        };
        let mut devices = self.route.devices.iter();
        if let Some(lost) = devices.find(|device| is_to_blame(device.user) && device.gpu.is_lost())
        {
            return Some(Culprit { part: lost.user, output: lost.output });
        }

        let route = &self.plan(output).route;
        let on_gpu = |part: Option<Part>| part.filter(|part| part.gpu().is_some());
        let decoder = route.decoder_part();
        let filters = route.filter_part();
        let encoder = route.encoder_part();
        let rung_into_filters = route.edges.rung_at(route.edges.into_filters).map(Part::Bridge);
        let part = match stage_id {
            StageId::Decode => decoder,
            StageId::Filter => filters,
            StageId::Model => route.model_part(),
            StageId::BridgeIn => rung_into_filters.or(on_gpu(decoder)).or(on_gpu(filters)),
            StageId::BridgeOut => {
                route.rung_into_sink().or(on_gpu(filters)).or(on_gpu(encoder)).or(on_gpu(decoder))
            }
            _ => encoder,
        };
        Some(Culprit { part: part?, output })
    }

    fn go_on_after(&mut self, Culprit { part, output }: Culprit, error: &Error) -> Result<()> {
        let known_failures = self.builder.resources.machine.failures.len();
        // Giving up an encoder costs all its work, and a GPU most of the speed. The next decoder or rung costs little.
        let is_worth_retrying =
            matches!(part, Part::Encoder(..) | Part::GpuFilters(_) | Part::Models(..))
                || self
                    .route
                    .devices
                    .iter()
                    .any(|device| device.user == part && device.gpu.is_lost());
        let tries_again = is_worth_retrying && self.retries.take(part, self.frames_written(output));
        if !tries_again {
            self.builder.resources.rule_out(Failure { part, reason: error.to_string() });
        }
        if let Part::Encoder(..) = part {
            self.replace_encoder(output, tries_again);
        }

        let time = earliest(self.checkpoints.iter().map(Checkpoint::sent));
        self.source.go_back(time, &self.builder.resources.cancel)?;
        let old_filters = self.plan(output).route.filters;
        self.route = self.builder.open_route(&mut self.source, &mut self.sinks)?;

        let now = &self.route.outputs[output];
        let failures = &self.builder.resources.machine.failures[known_failures..];
        let mut fallbacks = Vec::new();
        if failures.iter().all(|failure| failure.part != part) {
            fallbacks.push(Fallback::new(Change::Restarted(part), error));
        }
        fallbacks.extend(failures.iter().map(|failure| replaced(failure, &now.plan.route)));
        if now.plan.route.filters != old_filters {
            fallbacks.extend(now.cheaper_scaler());
        }
        self.record(fallbacks, output);
        Ok(())
    }

    /// Goes on from the last frame that was written, with a fresh encoder of the same kind if it `tries_again`.
    /// Otherwise the output begins anew.
    fn replace_encoder(&mut self, output: usize, tries_again: bool) {
        let sink = &mut self.sinks[output];
        sink.close_encoder();
        if tries_again {
            let job = &self.builder.job;
            let context = OpenContext {
                resources: &self.builder.resources,
                video: self.source.video(),
                request: job.outputs[output].request(),
                route: &self.route.outputs[output].plan.route,
                cancel_scope: &self.route.cancel_scope,
                filter_gpu: None,
            };
            if let Err(failure) = sink.open(&context, &job.backends.codecs) {
                self.builder.resources.rule_out(failure);
            }
        }

        let checkpoint = &mut self.checkpoints[output];
        let start = Position::start_of(self.source.span());
        *checkpoint =
            Checkpoint::at(if sink.keep_or_give_up() { checkpoint.written() } else { start });
    }

    fn record(&self, fallbacks: Vec<Fallback>, output: usize) {
        let stats = &self.builder.resources.stats;
        for fallback in fallbacks {
            match self.frame_number(output) {
                Some(frame) => stats.fall_back(fallback.at_frame(frame)),
                // A reader's lanes all meet the same.
                None => stats.fall_back_once(fallback),
            }
        }
    }
}

fn replaced(Failure { part, reason }: &Failure, route: &Route) -> Fallback {
    Fallback::new(Change::Replaced { from: *part, to: route.in_place_of(*part) }, reason)
}
