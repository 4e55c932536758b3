//! From a request to a job that is ready to run: look at the file and the machine, plan, and open
//! each part. A part that fails to open is noted, and the route is planned again without it.

mod decoder;
mod encoder;
mod filters;
mod input;
mod metadata;
mod processing;
mod tracks;
mod warnings;

pub use decoder::OpenDecoder;
pub use encoder::OpenEncoder;
pub use filters::{GpuFilters, OpenFilters};
pub use input::{Input, find_picture, open_video};
pub use processing::Processing;
pub use tracks::{Carriage, Contents, SideTrack};

use crate::{CancelToken, Error, Plan, Result};
use filters::OpenGpu;

use framestay_core::plan::{self, Failure, Filters, Machine, Request, Route, Sink, Target};
use framestay_core::pool::Generation;
use framestay_core::settings::{FilterChoice, Hwaccel};
use framestay_interop::{self as interop, Card, Scope};
use framestay_picture::Recipe;
use std::path::Path;
use std::thread;

/// A job that is ready to run, and the account of how it will.
pub struct Setup {
    pub plan: Plan,
    pub parts: Parts,
}

/// Everything that the pipeline needs, open.
pub struct Parts {
    pub input: Input,
    pub route: Route,
    pub sink: Sink,
    pub processing: Processing,
    pub decoder: OpenDecoder,
    pub filters: OpenFilters,
    pub encoder: Option<OpenEncoder>,
    pub contents: Contents,
    /// The job's life. Its pools end with it.
    pub job: Generation,
}

impl Setup {
    pub fn new(path: &Path, request: Request, cancel: &CancelToken) -> Result<Self> {
        let (mut input, cards) = look_around(path, request, cancel)?;
        let mut machine = interop::machine(&cards);
        let job = Generation::default();
        let (plan, opened, filters) =
            open_route(&mut input, &cards, &mut machine, request, &job, cancel)?;

        let (contents, mut warnings) = match request.sink {
            Sink::File(container) => tracks::choose(&input, container, request.settings)?,
            _ => Default::default(),
        };
        warnings.extend(warnings::about(&input, &plan.route, request));

        let processing = Processing::new(&input, plan.route.target, request.settings);
        let picture = processing.steps(&input, plan.route.filters);
        let mut account = Plan::new(&plan, &input.video.source, &machine, picture, warnings);
        account.fallbacks.extend(processing.cheaper_scaler(plan.route.filters));

        let decoder = opened.decoder.expect("a route that opened has its decoder");
        Ok(Self {
            plan: account,
            parts: Parts {
                input,
                route: plan.route,
                sink: request.sink,
                processing,
                decoder,
                filters,
                encoder: opened.encoder,
                contents,
                job,
            },
        })
    }
}

/// Opens the input while the drivers start. Only those that the job may use are started.
fn look_around(path: &Path, request: Request, cancel: &CancelToken) -> Result<(Input, Vec<Card>)> {
    let settings = request.settings;
    let shared_memory = settings.bridge.is_some_and(plan::shares_memory);
    let scope = |filtered: bool| Scope {
        cuda: (settings.hwaccel != Hwaccel::Off && !settings.preserve) || shared_memory,
        kernels: shared_memory || (filtered && settings.filters != FilterChoice::Cpu),
    };

    // Whether pictures need processing is certain only once the file is open, but a size all but says so.
    let expected = scope(settings.size.is_some());
    let (input, cards) = thread::scope(|threads| {
        let cards = threads.spawn(|| interop::survey(expected));
        (Input::open(path, request, cancel), join(cards))
    });

    let input = input?;
    let needed =
        scope(Target::new(&input.video.source, request).map_err(Error::planning)?.needs_filters);
    Ok((input, if needed.kernels && !expected.kernels { interop::survey(needed) } else { cards }))
}

/// The parts that are slow to open, which are kept from one try to the next if they still fit.
#[derive(Default)]
struct Opened {
    decoder: Option<OpenDecoder>,
    gpu: Option<OpenGpu>,
    encoder: Option<OpenEncoder>,
}

/// Plans and opens until a route works. Every failure rules out a candidate, so it comes to an end.
fn open_route(
    input: &mut Input,
    cards: &[Card],
    machine: &mut Machine,
    request: Request,
    job: &Generation,
    cancel: &CancelToken,
) -> Result<(plan::Plan, Opened, OpenFilters)> {
    let mut opened = Opened::default();
    loop {
        cancel.check()?;
        let plan = plan::plan(&input.video.source, machine, request).map_err(Error::planning)?;
        let processing = Processing::new(input, plan.route.target, request.settings);
        let mut failures = opened.open(&plan.route, &processing, input, cards, cancel)?;

        if let (true, Some(decoder)) = (failures.is_empty(), &opened.decoder) {
            match OpenFilters::open(
                &plan.route,
                &processing,
                decoder.format,
                opened.gpu.as_ref(),
                job,
            ) {
                Ok(filters) => return Ok((plan, opened, filters)),
                Err(failure) => failures.push(failure),
            }
        }
        for Failure { part, reason } in &failures {
            tracing::debug!("the {} {} did not open: {reason}", part.role(), part.name());
        }
        machine.failures.extend(failures);
    }
}

impl Opened {
    /// Opens, side by side, what `route` needs and is not open yet.
    fn open(
        &mut self,
        route: &Route,
        processing: &Processing,
        input: &mut Input,
        cards: &[Card],
        cancel: &CancelToken,
    ) -> Result<Vec<Failure>> {
        let Self { decoder, gpu, encoder } = std::mem::take(self);
        let (timing, format) = (input.timing(), input.video.source.format);
        let original = processing.preserve.then_some(input.video.original);
        let wanted_gpu = if let Filters::Gpu(index) = route.filters { Some(index) } else { None };

        let (decoder, gpu, encoder) = thread::scope(|threads| {
            if wanted_gpu.is_some() {
                threads.spawn(|| Recipe::new(&processing.first_treatment(format)).prepare());
            }
            let gpu = threads.spawn(|| match gpu.filter(|gpu| Some(gpu.index) == wanted_gpu) {
                Some(gpu) => Ok(Some(gpu)),
                None => wanted_gpu.map(|index| OpenGpu::open(index, &cards[index])).transpose(),
            });
            let encoder = threads.spawn(|| match encoder.filter(|encoder| encoder.serves(route)) {
                Some(encoder) => Ok(Some(encoder)),
                None => OpenEncoder::open(route, cards, timing, original),
            });
            let decoder = match decoder.filter(|decoder| decoder.serves(route)) {
                Some(decoder) => Ok(Ok(decoder)),
                None => OpenDecoder::open(route, input, cards, cancel),
            };
            (decoder, join(gpu), join(encoder))
        });

        let mut failures = Vec::new();
        self.decoder = decoder?.map_err(|failure| failures.push(failure)).ok();
        self.gpu = gpu.map_err(|failure| failures.push(failure)).ok().flatten();
        self.encoder = encoder.map_err(|failure| failures.push(failure)).ok().flatten();
        Ok(failures)
    }
}

fn join<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Turns an error into the failure of `part`.
fn blame<E: std::fmt::Display>(part: plan::Part) -> impl Fn(E) -> Failure {
    move |error| Failure { part, reason: error.to_string() }
}
