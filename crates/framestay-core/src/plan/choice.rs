//! Choosing decoder, filters, bridge and encoder together.
//!
//! Each candidate has a score of its own, and more points come from how it joins its neighbours.
//! The route is the combination with the highest sum.

use super::encoder_options::options;
use super::stages::Stages;
use super::{
    Candidate, Constraints, DecoderSetup, Edges, EncoderSetup, Exclusion, Filters, Job, Machine,
    Origin, Part, PlanError, Request, Route, SinkKind, SourceInfo, Target, bridges, decoders,
    encoders, engines, filters,
};
use crate::models::ModelEngine;
use crate::pixel::PixelFormat;
use crate::settings::{Decoder, Encoder, Hwaccel};
use std::cmp::Reverse;

/// A better part that the machine has and the job could not use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StepDown {
    /// The part that was passed over.
    pub from: Part,
    /// The part that took its place.
    pub to: Part,
    /// Why.
    pub reason: String,
}

/// A route and the reasons for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    /// The best route.
    pub route: Route,
    /// For each stage that the job has, its candidates from best to worst; the first was chosen.
    pub ranking: Vec<Vec<Candidate>>,
    /// The better parts that had to be passed over.
    pub step_downs: Vec<StepDown>,
}

/// Finds the best route for a job.
pub fn plan(
    source: &SourceInfo,
    machine: &Machine,
    request: Request,
    constraints: &Constraints,
) -> Result<Plan, PlanError> {
    let target = Target::new(source, request)?;
    let Request { settings, sink } = request;
    let allowed = constraints.allowed(settings);
    if let Some(gpu) = allowed.gpus.iter().find(|&&gpu| gpu >= machine.gpus.len()) {
        return Err(PlanError::Unavailable(format!(
            "there is no GPU {gpu}; `framestay devices` lists them"
        )));
    }
    check_registered(machine, settings.decoder, allowed.encoder, &target)?;
    let job = Job { source, target: &target, machine, settings, sink, allowed, constraints };

    // A forced bridge that only leads to the kernels makes them run, if only to rearrange samples.
    let is_rendered = source.origin == Origin::Renderer;
    let is_filtered = target.needs_filters
        || source.is_filtered
        || is_rendered
        || settings.bridge.is_some_and(bridges::stays_on_gpu);
    let decoders = (source.origin == Origin::Decoder).then(|| decoders::candidates(job));
    let filters = is_filtered.then(|| filters::candidates(job));
    let encoders = matches!(sink, SinkKind::File(_)).then(|| encoders::candidates(job));

    if is_rendered && let Some(filters) = &filters {
        usable(filters).map_err(|_| unavailable("nothing here can render", filters))?;
    }
    let stages = best_stages(job, [&decoders, &filters, &encoders])?;
    let has_hardware =
        [stages.decoder, stages.encoder].iter().any(|part| part.and_then(Part::gpu).is_some());
    if settings.hwaccel == Hwaccel::On && !has_hardware {
        let all: Vec<_> = decoders.iter().chain(&encoders).flatten().cloned().collect();
        let summary = "hwaccel is on, but no hardware decoder or encoder can do this job";
        return Err(unavailable(summary, &all));
    }

    let bridges = stages.needs_bridge(job).then(|| bridges::candidates(job, stages));
    let rungs = bridges.as_deref().map(usable).transpose()?.unwrap_or_default();
    let rungs: Vec<_> = rungs.into_iter().map(|(part, _)| part).collect();

    let engines = source.models.as_ref().map(|chain| engines::candidates(job, chain, stages));
    let models = match engines.as_deref().map(usable).transpose()?.as_deref() {
        Some(&[(Part::Models(engine, gpu), _), ..]) => Some((engine, gpu)),
        _ => None,
    };

    let lists = [decoders, bridges, filters, engines, encoders].into_iter().flatten();
    let ranking: Vec<_> = lists.map(|list| rank(job, stages, list)).collect();
    let route = route(job, stages, &rungs, models);
    let step_downs = ranking.iter().flat_map(|list| step_downs(job, &route, list)).collect();
    Ok(Plan { route, ranking, step_downs })
}

/// Fails if a plug-in is forced that is not there, or that does not write the job's codec.
fn check_registered(
    machine: &Machine,
    decoder: Option<Decoder>,
    encoder: Option<Encoder>,
    target: &Target,
) -> Result<(), PlanError> {
    let missing = |role, name| {
        Err(PlanError::Unavailable(format!(
            "there is no {role} {name}; `framestay plugins` lists the plug-ins"
        )))
    };
    if let Some(decoder) = decoder.filter(|&decoder| machine.codecs.decoder(decoder).is_none()) {
        return missing("decoder", decoder.name());
    }
    let Some(encoder) = encoder else { return Ok(()) };
    match machine.codecs.encoder(encoder) {
        None => missing("encoder", encoder.name()),
        Some(row) if row.variant(target.codec).is_none() => Err(PlanError::Impossible(format!(
            "the encoder {encoder} does not write {}",
            target.codec
        ))),
        Some(_) => Ok(()),
    }
}

/// Each of the `lists` has the candidates for one stage, if the job has that stage.
fn best_stages(job: Job, lists: [&Option<Vec<Candidate>>; 3]) -> Result<Stages, PlanError> {
    let mut combinations = vec![(Stages::default(), 0)];
    for list in lists.into_iter().flatten() {
        let parts = usable(list)?;
        let extend = |&(stages, sum): &(Stages, i32)| {
            parts.iter().map(move |&(part, points)| (stages.with(part), sum + points))
        };
        combinations = combinations.iter().flat_map(extend).collect();
    }

    // Of equals the first wins, so the registry's order settles ties.
    let total = |(stages, sum): &(Stages, i32)| {
        sum + stages.links(job).iter().map(|link| link.points).sum::<i32>()
    };
    let best = combinations.into_iter().min_by_key(|combination| Reverse(total(combination)));
    let lack = || PlanError::Unavailable(format!("no encoder writes {}", job.target.codec));
    Ok(best.ok_or_else(lack)?.0)
}

/// The candidates that are not out, with their scores. There is at least one.
fn usable(candidates: &[Candidate]) -> Result<Vec<(Part, i32)>, PlanError> {
    let scored =
        |candidate: &Candidate| Some((candidate.part, candidate.verdict.as_ref().ok()?.total()));
    let usable: Vec<_> = candidates.iter().filter_map(scored).collect();
    match candidates.first() {
        Some(first) if usable.is_empty() => {
            let summary = match first.part {
                Part::Models(..) => "nothing here can run the models".into(),
                part => format!("no {} can do this job", part.role()),
            };
            Err(unavailable(&summary, candidates))
        }
        _ => Ok(usable),
    }
}

fn unavailable(summary: &str, candidates: &[Candidate]) -> PlanError {
    let excluded = || {
        candidates
            .iter()
            .filter_map(|candidate| Some((candidate.part, candidate.verdict.as_ref().err()?)))
    };
    let wanted = |exclusion: &Exclusion| !matches!(exclusion, Exclusion::Unwanted(_));
    let any_wanted = excluded().any(|(_, exclusion)| wanted(exclusion));

    let telling = excluded().filter(|(_, exclusion)| wanted(exclusion) || !any_wanted);
    let lines = telling.map(|(part, exclusion)| {
        format!("\n  {} {}: {}", part.role(), part.name(), exclusion.reason())
    });
    PlanError::Unavailable(format!("{summary}:{}", lines.collect::<String>()))
}

/// Adds the points that each candidate would get beside the other chosen stages, and sorts.
fn rank(job: Job, chosen: Stages, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    for Candidate { part, verdict } in &mut candidates {
        let Ok(score) = verdict else { continue };
        for link in chosen.with(*part).links(job) {
            score.add_if(link.parts.contains(&Some(*part)), link.reason, link.points);
        }
    }

    let parts = chosen.parts();
    candidates.sort_by_key(|candidate| {
        Reverse((
            parts.contains(&Some(candidate.part)),
            candidate.verdict.as_ref().ok().map(|score| score.total()),
        ))
    });
    candidates
}

/// The unfit candidates of a ranked list that would normally come before the chosen one.
fn step_downs(job: Job, route: &Route, ranked: &[Candidate]) -> Vec<StepDown> {
    let to = ranked[0].part;
    let is_stand_in =
        |encoder| job.machine.codecs.encoder(encoder).is_some_and(|row| row.costs.is_some());
    let is_better = |part: Part| match (part, to) {
        (Part::EncoderBridge(_), _) => true,
        (Part::Bridge(rung), Part::Bridge(chosen) | Part::EncoderBridge(chosen)) => {
            bridges::is_for_surfaces(rung) || (rung as u8) < (chosen as u8)
        }
        _ if part.is_plugin() && job.machine.failure_of(part).is_some() => true,
        // Silicon that lacks a codec is no loss where kernels decode that.
        (Part::Decoder(..), Part::Decoder(chosen, _)) if chosen.runs_kernels() => {
            job.machine.failure_of(part).is_some()
        }
        // VAAPI drives the same engine, and many machines have no other runtime for that.
        (Part::Encoder(Encoder::Qsv | Encoder::Amf, gpu), Part::Encoder(Encoder::Vaapi, same)) => {
            gpu != same
        }
        // Any encoder in silicon comes before one that only stands in for software.
        (Part::Encoder(encoder, _), Part::Encoder(_, Some(_))) if is_stand_in(encoder) => false,
        _ => part.gpu().is_some(),
    };

    let step = |candidate: &Candidate| match &candidate.verdict {
        Err(Exclusion::Unfit(reason)) if is_better(candidate.part) => {
            let from = candidate.part;
            let to = if from.rung().is_some() { route.in_place_of(from).unwrap_or(to) } else { to };
            Some(StepDown { from, to, reason: reason.clone() })
        }
        _ => None,
    };
    ranked.iter().filter_map(step).collect()
}

fn route(
    job: Job,
    stages: Stages,
    rungs: &[Part],
    models: Option<(ModelEngine, Option<usize>)>,
) -> Route {
    let decoder = stages.decoder.and_then(|part| decoder_setup(job, part));
    let filters =
        stages.filters.map_or(Filters::None, |part| part.gpu().map_or(Filters::Cpu, Filters::Gpu));

    let mut target = *job.target;
    let pixel = &mut target.format.pixel;
    if filters == Filters::None && decoder.is_some_and(|setup| setup.api.is_some()) {
        *pixel = pixel.for_hardware();
    }
    let mut encoder = stages.encoder.and_then(|part| encoder_setup(job, part, pixel));
    let of_decoder = stages.decoder_bridge(job).filter(|&rung| rungs.contains(&Part::Bridge(rung)));
    let of_encoder =
        stages.encoder_bridge(job).filter(|&(rung, _)| rungs.contains(&Part::EncoderBridge(rung)));
    if let Some(setup) = &mut encoder {
        setup.bridged_surfaces = of_encoder.map(|(_, api)| api);
    }

    if let Some(track) = &job.constraints.track {
        let planned_gpu = encoder.and_then(|setup| setup.gpu);
        encoder = track.encoder.clone().map(|setup| moved_if_failed(job, setup, planned_gpu));
        target = track.target;
    }

    let display = job.machine.gpus.iter().position(|gpu| gpu.drives_display);
    let screen = if matches!(job.sink, SinkKind::Screen { .. }) { display } else { None };
    let mut route = Route {
        decoder,
        bridge: rungs.first().and_then(|part| part.rung()),
        edges: Edges::all(None),
        filters,
        relay_gpu: stages.relay_gpu(job),
        models,
        encoder,
        screen,
        target,
        cores: job.constraints.cores,
    };
    let for_buffers =
        rungs.iter().filter_map(|part| part.rung()).find(|&rung| !bridges::is_for_surfaces(rung));
    route.edges = Edges::of(&route, job.sink, for_buffers);
    route.edges = route.edges.with_surfaces(&route, of_decoder, of_encoder.map(|(rung, _)| rung));
    route
}

fn decoder_setup(job: Job, part: Part) -> Option<DecoderSetup> {
    let Part::Decoder(decoder, gpu) = part else { return None };
    Some(DecoderSetup { decoder, gpu, api: job.machine.codecs.decoder(decoder)?.api })
}

/// `pixel` says how the samples arrive, and becomes how the encoder takes them.
fn encoder_setup(job: Job, part: Part, pixel: &mut PixelFormat) -> Option<EncoderSetup> {
    let Part::Encoder(encoder, gpu) = part else { return None };
    let row = job.machine.codecs.encoder(encoder)?;
    let variant = row.variant(job.target.codec).expect("candidates write the job's codec");
    *pixel = row.pixel_format(job, variant, *pixel).expect("candidates take the job's samples");

    let mut setup = EncoderSetup {
        encoder,
        gpu,
        input: row.input_on(job.machine.platform),
        bridged_surfaces: None,
        name: variant.name_for(job),
        options: options(job, encoder, gpu, *pixel),
        reordering: variant.reordering,
        stored_extradata: None,
    };
    if let Some(stored) = &job.constraints.stored {
        setup.restore_options(&stored.options);
        setup.stored_extradata = Some(stored.extradata_checksum);
    }
    Some(setup)
}

/// A pinned encoder stays on its GPU unless it has failed there.
fn moved_if_failed(job: Job, setup: EncoderSetup, other_gpu: Option<usize>) -> EncoderSetup {
    if job.machine.failure_of(setup.part()).is_some() {
        EncoderSetup { gpu: other_gpu, ..setup }
    } else {
        setup
    }
}
