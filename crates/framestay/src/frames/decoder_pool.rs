//! All of a reader that belongs to one process: its devices, its memory and its idle lanes.

use super::lane::Lane;
use super::{ReaderInput, ReaderOptions};
use crate::tensor_device::hold_to_device;
use crate::{CancelToken, Error, Load, Result};
use framestay_core::plan::{self, Filters, LaneDevice};
use framestay_core::sync::Mutex;
use framestay_engine::context::{MachineSurvey, Resources};
use framestay_engine::demux::Reader;
use framestay_engine::pipeline::{Builder, RouteInfo};
use framestay_engine::runtime::JobStats;
use framestay_engine::source::{FileSource, FrameIndex};
use framestay_interop::tensor::{Cuda, Heap};

/// The usual budgets for tensors that are made ahead.
const SYSTEM_BUDGET: u64 = 1 << 30;
const MOST_GPU_BUDGET: u64 = 16 << 30;
const SHARE_OF_GPU: u64 = 4;

/// The share of the budget that tensors which were given back may take before their GPU is waited for.
const SHARE_FOR_SPARES: u64 = 2;

pub struct DecoderPool {
    pub heap: Heap,
    pub budget: u64,
    pub most_lanes: usize,
    cuda: Option<Cuda>,
    /// The builder of new lanes. It is held to the tensors' GPU, and knows which parts failed in the first lane.
    builder: Builder,
    /// Where the first lane processes its pictures.
    filters: Filters,
    /// The route of the lane which last finished its work.
    pub route_info: Mutex<RouteInfo>,
    idle: Mutex<Vec<Lane>>,
}

impl DecoderPool {
    /// Opens the first lane with `reader`, which is at the file's start.
    pub fn open(file: &ReaderInput, survey: MachineSurvey, reader: Reader) -> Result<Self> {
        let mut builder =
            Builder::new(file.job.clone(), survey, &JobStats::default(), &CancelToken::new());
        let cuda = hold_to_device(&mut builder, file.options.device)?;
        let budget = budget(&file.options, cuda)?;
        let spare_bytes = (budget / SHARE_FOR_SPARES).try_into().unwrap_or(usize::MAX / 4);

        let lane = Lane::open(file, builder, cuda, FileSource::new(file.input.clone(), reader))?;
        let builder = lane.pipeline.builder.clone();
        for assumption in file.input.assumptions() {
            builder.resources.stats.warn(assumption);
        }
        Ok(Self {
            heap: Heap::new(cuda, spare_bytes),
            budget,
            most_lanes: count_lanes(file, &builder, lane.route()),
            cuda,
            builder,
            filters: lane.route().filters,
            route_info: Mutex::new(lane.pipeline.route_info(0)),
            idle: Mutex::new(vec![lane]),
        })
    }

    pub fn stats(&self) -> &JobStats {
        &self.builder.resources.stats
    }

    /// The idle lane that is nearest to `frame`. Failing that, one that has no place to lose.
    pub fn take_lane(&self, frame: Option<usize>, frame_index: &FrameIndex) -> Option<Lane> {
        let mut idle = self.idle.lock();
        let cost = |lane: &Lane| {
            let distance = frame.and_then(|frame| lane.distance_to(frame, frame_index));
            (distance.unwrap_or(usize::MAX), lane.is_under_way())
        };
        let best = (0..idle.len()).min_by_key(|&index| cost(&idle[index]))?;
        Some(idle.remove(best))
    }

    /// One more lane. Unless it is `needed`, it must make the very pictures that the others do.
    pub fn new_lane(&self, file: &ReaderInput, is_needed: bool) -> Result<Lane> {
        let source = FileSource::new(file.input.clone(), Reader::open(&file.input.location)?);
        let lane = Lane::open(file, self.builder.clone(), self.cuda, source)?;
        if is_needed || lane.route().filters == self.filters {
            Ok(lane)
        } else {
            Err(Error::failed("it cannot have the other lanes' filters"))
        }
    }

    pub fn put_back(&self, lane: Lane) {
        *self.route_info.lock() = lane.pipeline.route_info(0);
        let surplus = {
            let mut idle = self.idle.lock();
            idle.push(lane);
            (idle.len() > self.most_lanes).then(|| idle.remove(0))
        };
        drop(surplus);
    }
}

/// The most bytes of tensors that are made ahead of their turn.
pub fn budget(options: &ReaderOptions, cuda: Option<Cuda>) -> Result<u64> {
    let free = cuda.map(Cuda::free_memory).transpose().map_err(Error::failed)?;
    let usual = free.map_or(SYSTEM_BUDGET, |free| (free / SHARE_OF_GPU).min(MOST_GPU_BUDGET));
    Ok(options.memory.unwrap_or(usual))
}

fn count_lanes(file: &ReaderInput, builder: &Builder, route: &plan::Route) -> usize {
    let Resources { hardware, cards, machine, .. } = &builder.resources;
    let device = route
        .decoder_gpu()
        .map(|gpu| LaneDevice { gpu, engines: hardware.decoder_engines(&cards[gpu]) });
    plan::lanes(
        &file.input.video.source,
        route,
        machine,
        device.as_slice(),
        Load::Balanced,
        file.options.lanes,
    )
    .len()
}
