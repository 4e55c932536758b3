//! The built-in executor: a network as compute kernels that are written for it, on any GPU.

mod convolution;
mod cooperative;
mod lazy;
mod memory;
mod pacer;
#[cfg(test)]
mod portability;
mod program;
mod schedule;
#[cfg(test)]
mod tests;
mod writer;

use crate::device::Dispatch;
use crate::network::{Feed, Network, NodeId, Operation};
use crate::{Device, Error, Inference, MustStop, Result, Sources, ends};
use framestay_gpu::{GpuPixels, Ticket};
use pacer::{Measurement, Pacer};
use program::Program;
use std::time::Instant;

/// Reading and storing one value takes about as long as so many multiplications.
const WORK_OF_A_VALUE: u64 = 16;

struct Step {
    dispatch: Dispatch,
    /// What it reads from the sources, if it makes one of the model's inputs.
    feed: Option<Feed>,
    /// The multiplications in each of the dispatch's bands.
    work_in_band: u64,
}

/// The place in a frame's work that comes next.
#[derive(Clone, Copy, Default)]
struct Position {
    tile: usize,
    step: usize,
    band: u32,
}

/// A submission that has not been waited for.
struct InFlight {
    ticket: Ticket,
    limit: u64,
    work: u64,
    /// When the one before it was known to be done.
    started: Instant,
}

/// Runs one inference on frames in GPU memory.
pub struct Executor {
    device: Device,
    /// The last writes the target. So many at the start run only for the first tile, and see the whole frame.
    steps: Vec<Step>,
    prelude: usize,
    tiles: Vec<wgpu::Buffer>,
    pacer: Pacer,
    in_flight: Option<InFlight>,
}

/// What the kernel of a node costs, in multiplications. The kernel without one writes the frame.
fn cost(network: &Network, node: Option<NodeId>) -> u64 {
    let shape = network.shape(node.unwrap_or(network.result()));
    node.map_or(0, |node| network.work_of(node))
        + WORK_OF_A_VALUE * (shape.channels * shape.area()) as u64
}

impl Executor {
    /// Compiles the model for the pass's size, and sets its memory aside.
    pub fn new(device: &Device, inference: &Inference) -> Result<Self> {
        let program = Program::new(device, inference)?;
        let Program { tiling, network, schedule, memory, .. } = &program;
        tracing::debug!(
            "a model takes {} tiles of {:?}, and {} MiB",
            tiling.tiles.len(),
            tiling.sides,
            memory.bytes >> 20
        );

        let tensors = device.gpu.buffer(
            "a model's tensors",
            memory.bytes as usize,
            wgpu::BufferUsages::STORAGE,
        )?;
        let kernels = program.kernels(device, inference);
        let dispatches =
            device.prepare(&kernels.iter().map(|kernel| (kernel, &tensors)).collect::<Vec<_>>())?;
        let step = |(index, dispatch): (usize, Dispatch)| {
            let node = schedule.kernels.get(index).map(|members| members[0]);
            let feed = match node.map(|node| &network.nodes[node].operation) {
                Some(Operation::Input(feed)) => Some(*feed),
                _ => None,
            };
            Step {
                work_in_band: cost(network, node).div_ceil(dispatch.bands().into()).max(1),
                feed,
                dispatch,
            }
        };
        Ok(Self {
            device: device.clone(),
            steps: dispatches.into_iter().enumerate().map(step).collect(),
            prelude: schedule.prelude(network),
            tiles: ends::upload_tiles(device, tiling)?,
            pacer: Pacer::new(),
            in_flight: None,
        })
    }

    /// How many tiles a frame is cut into.
    pub fn tiles(&self) -> usize {
        self.tiles.len()
    }

    /// How many kernels run for each.
    pub fn kernels(&self) -> usize {
        self.steps.len() - self.prelude
    }

    /// Submits the work on one frame.
    pub fn run(
        &mut self,
        sources: &Sources<GpuPixels>,
        target: &GpuPixels,
        must_stop: MustStop,
    ) -> Result<()> {
        let mut position = Position::default();
        while position.tile < self.tiles.len() {
            self.pacer.aim_at(self.device.gpu.slice());
            let limit = self.pacer.limit();
            let mut commands = self.device.gpu.encoder();
            let mut pass = commands.begin_compute_pass(&Default::default());
            let work = self.record(&mut pass, &mut position, limit, sources, target)?;
            drop(pass);
            let ticket = self
                .device
                .gpu
                .submit_ticket(commands, &[sources.picture, sources.later, target])?;

            // The wait is for the submission before this one, so that the GPU is never idle.
            self.wait_for_earlier()?;
            self.in_flight = Some(InFlight { ticket, limit, work, started: Instant::now() });
            if must_stop() {
                return Err(Error::Stopped);
            }
        }
        Ok(())
    }

    /// Records from `position` on, up to `limit` multiplications or the frame's end. Returns how many it has recorded.
    fn record(
        &self,
        pass: &mut wgpu::ComputePass,
        position: &mut Position,
        limit: u64,
        sources: &Sources<GpuPixels>,
        target: &GpuPixels,
    ) -> Result<u64> {
        let mut work = 0;
        while work < limit && position.tile < self.tiles.len() {
            let Position { tile, step: index, band } = *position;
            let step = &self.steps[index];
            let is_last = index + 1 == self.steps.len();

            let bindings = match step.feed {
                Some(feed) => {
                    Some(ends::bind_entrance(&self.device, feed, sources, &self.tiles[tile])?)
                }
                None => is_last.then(|| self.device.bind(1, &[target.buffer(), &self.tiles[tile]])),
            };

            let room = (limit - work).div_ceil(step.work_in_band);
            let count = room.min((step.dispatch.bands() - band).into());
            let end = band + count as u32;
            step.dispatch.record_bands(pass, bindings.as_ref(), band..end);
            work += count * step.work_in_band;

            *position = if end < step.dispatch.bands() {
                Position { band: end, ..*position }
            } else if is_last {
                Position { tile: tile + 1, step: self.prelude, band: 0 }
            } else {
                Position { tile, step: index + 1, band: 0 }
            };
        }
        Ok(work)
    }

    fn wait_for_earlier(&mut self) -> Result<()> {
        let Some(InFlight { ticket, limit, work, started }) = self.in_flight.take() else {
            return Ok(());
        };
        let blocked = Instant::now();
        ticket.wait()?;

        let waited = blocked.elapsed();
        tracing::trace!("{work} multiplications of a model were awaited for {waited:.1?}");
        self.pacer.learn(Measurement { limit, work, waited, elapsed: started.elapsed() });
        Ok(())
    }
}
