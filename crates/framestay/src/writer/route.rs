//! Finding a writer's route, once its first picture has shown what the pictures are and where.

use super::unpacker::Unpacker;
use crate::input::Timing;
use crate::load::Share;
use crate::pipeline::{GPU_SLOTS, SuppliedParts, Tally};
use crate::setup::{self, Backends, Coding, GpuFilters, Processing, blame, rung_or};
use crate::{Bridge, Decoder, Deinterlace, Device, Error, Fallback, FilterChoice, Result, frames};
use framestay_core::fields::FieldRule;
use framestay_core::layout::FrameLayout;
use framestay_core::plan::{self, Failure, Filters, Part, Request, Route, Source};
use framestay_core::tensor::Arrangement;
use framestay_interop::tensor::Cuda;
use framestay_interop::{Card, Direction, HostPool, Scope};

/// All that the route depends on.
pub struct Job<'a> {
    pub source: Source,
    pub device: Device,
    pub arrangement: Arrangement,
    pub timing: Timing,
    pub request: Request<'a>,
    pub backends: &'a dyn Backends,
}

pub struct Opened {
    pub parts: SuppliedParts,
    pub unpacker: Unpacker,
    pub cuda: Option<Cuda>,
    /// For the report.
    pub route: crate::Route,
}

impl Job<'_> {
    /// Plans and opens until a route works. Every failure rules out a candidate, so it comes to an end.
    pub fn open(&self, tally: &Tally) -> Result<Opened> {
        let (scope, mut settings) =
            (setup::scope(self.request, true), self.request.settings.clone());
        let (cards, mut machine) =
            self.backends.survey(Scope { cuda: scope.cuda || self.source.is_in_cuda, ..scope });
        let place = frames::find_device(&cards, self.device)?;
        if let Some((gpu, _)) = place {
            settings.gpus = vec![gpu];
            if settings.filters != FilterChoice::Cpu {
                frames::warn_of_detour(&machine.gpus[gpu], tally);
            }
        }
        // Nothing is decoded, so no decoder's place may bear on the rest.
        settings.decoder = Some(Decoder::Software);

        loop {
            let request = Request { settings: &settings, ..self.request };
            let plan = plan::plan(&self.source, &machine, request).map_err(Error::planning)?;
            match self.open_parts(&plan.route, &cards) {
                Ok((parts, unpacker)) => {
                    let cheaper = parts.processing.cheaper_scaler(plan.route.filters);
                    plan.step_downs
                        .iter()
                        .map(Fallback::of)
                        .chain(cheaper)
                        .for_each(|step| tally.fall_back(step));
                    let (route, cuda) =
                        (crate::Route::new(&plan.route, &machine), place.map(|(_, cuda)| cuda));
                    return Ok(Opened { parts, unpacker, cuda, route });
                }
                Err(failure) => machine.failures.push(failure),
            }
        }
    }

    fn open_parts(
        &self,
        route: &Route,
        cards: &[Card],
    ) -> std::result::Result<(SuppliedParts, Unpacker), Failure> {
        let (backends, share) = (self.backends, Share::at(self.request.settings.load));
        // The caller may take any time over a picture.
        let life = backends.life().pausable();
        let progressive = FieldRule::Deinterlace(Deinterlace::Off);
        let processing =
            Processing::of(&self.source, (self.timing, progressive), route.target, self.request);

        let coding = Coding::open(route, backends, cards, &life)?;
        let encoder = share.start(|| backends.encoder(route, cards, self.timing, None))?;
        let encoder = encoder.expect("a file's route has an encoder");

        let (filters, unpacker) = match (route.filters, route.bridge) {
            (Filters::Gpu(index), Some(bridge)) => {
                let (open, format, part) = (
                    backends.gpu(index, cards)?,
                    self.source.format,
                    Part::GpuFilters(Some(index)),
                );
                let filters = GpuFilters::open(
                    &open,
                    &processing.first_treatment(format),
                    route.way_out(),
                    backends,
                    &life,
                )?;
                let layout = FrameLayout::new(format.size, format.pixel);
                let planes = backends.pool(
                    (&open.gpu, Bridge::Copy),
                    Direction::In,
                    layout,
                    GPU_SLOTS,
                    &life,
                );
                let mut unpacker = Unpacker::on_gpu(open, bridge, planes.map_err(blame(part))?);
                unpacker
                    .prepare(self.arrangement, backends, &life)
                    .map_err(blame(rung_or(bridge, part)))?;
                (Some(filters), unpacker)
            }
            _ => (None, Unpacker::Cpu(HostPool::new(&life), share.threads())),
        };
        Ok((
            SuppliedParts { route: route.clone(), processing, filters, coding, encoder, life },
            unpacker,
        ))
    }
}
