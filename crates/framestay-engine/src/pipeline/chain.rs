//! Filters in a row, with a transfer wherever the next one takes another memory.

use crate::context::{MemoryKind, OpenContext, PoolDescriptor};
use crate::filter::{Filter, RunStart, Transfer, run_filter};
use crate::runtime::{GPU_SLOTS, Queue, Result, Shared, StageGroup, shared};
use crate::source::Supply;
use framestay_av::HardwareDevice;
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::{Failure, Part, is_for_surfaces};
use framestay_core::settings::Bridge;
use framestay_gpu::Direction;
use framestay_interop::surface::Ends;
use framestay_interop::{Accepts, Frame, FrameTransfer, Outside};
use std::sync::Arc;

#[derive(Clone)]
pub struct Chain {
    filters: Vec<Shared<Box<dyn Filter>>>,
    /// The format of the first frame at its end, and the memory that all are in there if that is known.
    pub format: PictureFormat,
    memory: MemoryKind,
    /// The device of the decoder's surfaces, for as long as frames are on those.
    device: Option<HardwareDevice>,
}

impl Chain {
    pub fn after(Supply { format, memory, device }: Supply) -> Self {
        Self { filters: Vec::new(), format, memory, device }
    }

    /// A chain that begins where this one ends.
    pub fn branch(&self) -> Self {
        Self { filters: Vec::new(), ..self.clone() }
    }

    /// Adds a filter. It, and the stages after it which share its frames, keep up to `frames_held` of those.
    pub fn push(
        &mut self,
        context: &OpenContext,
        filter: Box<dyn Filter>,
        frames_held: usize,
    ) -> Result<(), Failure> {
        self.bring_to(context, filter.accepts(), frames_held)?;
        self.filters.push(shared(filter));
        Ok(())
    }

    /// Adds the transfer that brings its frames to `memory`, unless they are there.
    pub fn bring_to(
        &mut self,
        context: &OpenContext,
        memory: MemoryKind,
        frames_held: usize,
    ) -> Result<(), Failure> {
        let bridge = context.route.edges.into_filters;
        let user = context.filter_part();
        if let Some(transfer) = self.transfer_to(context, &memory, bridge, frames_held, user)? {
            self.filters.push(shared(Box::new(Transfer(transfer))));
            self.memory = memory;
            self.device = None;
        }
        Ok(())
    }

    /// The transfer from its end to the `memory` that `user` takes, unless its frames are there.
    pub fn transfer_to(
        &self,
        context: &OpenContext,
        memory: &MemoryKind,
        bridge: Bridge,
        frames_held: usize,
        user: Part,
    ) -> Result<Option<FrameTransfer>, Failure> {
        let accepts = match memory {
            MemoryKind::Gpu(gpu) if !self.memory.serves(memory) => {
                let layout = self.format.layout();
                let slots = GPU_SLOTS + frames_held;
                let descriptor =
                    PoolDescriptor { gpu, bridge, direction: Direction::In, layout, slots };
                let pool = context.pool(descriptor, user)?;
                tracing::debug!("the {bridge} bridge is open");
                Accepts::Gpu(pool)
            }
            MemoryKind::Outside(outside) if !self.memory.serves(memory) => {
                Accepts::Outside(outside.clone())
            }
            _ => return Ok(None),
        };
        let mut transfer = context.transfer(accepts, bridge);
        if let Some(ends) = self.surface_ends(memory, bridge) {
            transfer.use_bridge(context.surface_bridge(ends, self.format)?);
        }
        Ok(Some(transfer))
    }

    /// The two ends of the edge to `memory`, if its rung is for surfaces and one of them has those.
    fn surface_ends(&self, memory: &MemoryKind, bridge: Bridge) -> Option<Ends> {
        if !is_for_surfaces(bridge) {
            return None;
        }
        let (gpu, device, direction) = match (&self.memory, memory) {
            (_, MemoryKind::Gpu(gpu)) => (gpu, self.device.as_ref()?, Direction::In),
            (MemoryKind::Gpu(gpu), MemoryKind::Outside(Outside::Surfaces(pool))) => {
                (gpu, pool.device(), Direction::Out)
            }
            _ => return None,
        };
        Some(Ends { bridge, gpu: gpu.clone(), device: device.clone(), direction })
    }

    /// Starts a stage for each filter, and gives the last one's queue.
    pub fn start(
        &self,
        run: &mut StageGroup,
        output: usize,
        start: &RunStart,
        mut frames: Queue<Frame>,
    ) -> Result<Queue<Frame>> {
        for filter in &self.filters {
            let filter = Arc::clone(filter);
            let place = filter.lock().stage_id().of_output(output);
            let queue_length = filter.lock().queue_length();
            let start = start.clone();
            frames = run.stage(place, queue_length, move |worker, next| {
                let mut filter = filter.lock();
                filter.start(&start);
                run_filter(&mut **filter, worker, &frames, next)
            })?;
        }
        Ok(frames)
    }
}
