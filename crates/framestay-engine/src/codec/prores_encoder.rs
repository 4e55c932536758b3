//! Our own ProRes encoder, which runs in kernels.

use super::VideoEncoder;
use crate::context::{MemoryKind, OpenContext, PoolDescriptor, blame};
use crate::runtime::{BATCH, Error, Result};
use framestay_av::{Description, Packet, PacketTiming};
use framestay_core::layout::FrameLayout;
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::{EncoderSetup, Failure};
use framestay_gpu::{Direction, Gpu, GpuPixels, GpuPool};
use framestay_interop::{
    self as interop, Accepts, Frame, FrameInfo, FrameTransfer, HostPool, Memory,
};
use framestay_prores::gpu::{Encoder, Kernels, Task};
use framestay_prores::{Format, frame_in};
use std::collections::VecDeque;

/// The `prores-gpu` encoder. It submits whole batches, since one frame does not fill a GPU, and reads each back
/// while the next is coded.
pub struct ProresEncoder {
    description: Description,
    gpu: Gpu,
    format: Format,
    encoder: Encoder,
    /// The way up for transparency, in a job that keeps it.
    alpha_transfer: Option<FrameTransfer>,
    coded_pool: GpuPool,
    host_pool: HostPool,
    /// The frames that wait for their batch to be full.
    waiting: Vec<Frame>,
    /// The frames that have been submitted and not read back, oldest first.
    in_flight: VecDeque<CodedFrame>,
    has_ended: bool,
}

/// A frame whose bytes the GPU may still be writing.
struct CodedFrame {
    pts: i64,
    bytes: GpuPixels,
}

/// The buffers that the kernels bind for one frame.
struct Buffers {
    picture: GpuPixels,
    alpha: Option<GpuPixels>,
    coded: GpuPixels,
}

impl ProresEncoder {
    pub fn open(
        context: &OpenContext,
        setup: &EncoderSetup,
    ) -> Result<Box<dyn VideoEncoder>, Failure> {
        let part = setup.part();
        let target = context.route.target;
        let (Some(index), Some(profile_info)) = (setup.gpu, target.profile_info) else {
            return Err(blame(part)("it needs a GPU and a profile"));
        };
        let format = Format { picture: target.format, profile_info, alpha: target.alpha };
        let description =
            Description::prores(&context.video_facts(), format.tag()).map_err(blame(part))?;

        let open = context.gpu(index, part)?;
        let compile = |gpu: &Gpu| Kernels::new(gpu.device());
        let encoder = open.with_kernels(compile, |kernels| Encoder::new(kernels, &format, BATCH));
        let encoder = encoder.map_err(blame(part))?;
        let gpu = open.gpu;
        gpu.check().map_err(blame(part))?;
        tracing::debug!("the encoder's kernels are compiled");

        // Its pools outlast the route that it was opened on.
        let cancel_scope = &context.resources.hardware.cancel_scope();
        let context = OpenContext { cancel_scope, ..*context };
        let edges = context.route.edges;
        let pool = |bridge, direction, layout| {
            let slots = 2 * BATCH;
            context.pool(PoolDescriptor { gpu: &gpu, bridge, direction, layout, slots }, part)
        };
        let mut alpha_transfer = None;
        if format.alpha {
            let layout = PictureFormat::alpha(format.picture.size).layout();
            let alphas = pool(edges.into_sink, Direction::In, layout)?;
            alpha_transfer = Some(context.transfer(Accepts::Gpu(alphas), edges.into_sink));
        }
        let coded_pool =
            pool(edges.out_of_sink, Direction::Out, FrameLayout::flat(format.capacity()))?;

        Ok(Box::new(Self {
            description,
            gpu,
            format,
            encoder,
            alpha_transfer,
            coded_pool,
            host_pool: HostPool::new(context.cancel_scope),
            waiting: Vec::new(),
            in_flight: VecDeque::new(),
            has_ended: false,
        }))
    }

    fn submit(&mut self) -> interop::Result<()> {
        let mut batch = Vec::new();
        for frame in std::mem::take(&mut self.waiting) {
            let pts = frame.info.time.ticks;
            let buffers = self.buffers_for(frame)?;
            self.in_flight.push_back(CodedFrame { pts, bytes: buffers.coded.clone() });
            batch.push(buffers);
        }

        let mut tasks = Vec::new();
        let mut bound = Vec::new();
        for Buffers { picture, alpha, coded } in &batch {
            tasks.push(Task {
                picture: picture.buffer(),
                alpha: alpha.as_ref().map(GpuPixels::buffer),
                coded: coded.buffer(),
            });
            bound.extend([picture, coded].into_iter().chain(alpha));
        }
        let mut commands = self.gpu.encoder();
        self.encoder.record(&mut commands.begin_compute_pass(&Default::default()), &tasks);
        Ok(self.gpu.submit(commands, &bound)?)
    }

    fn buffers_for(&mut self, frame: Frame) -> interop::Result<Buffers> {
        let picture = frame.gpu_pixels()?.clone();
        let alpha = match self.alpha_transfer.as_mut().zip(frame.alpha) {
            Some((_, Memory::Gpu(pixels))) => Some(pixels),
            Some((transfer, memory)) => {
                let format = PictureFormat::alpha(frame.info.format.size);
                let uploaded =
                    transfer.carry(Frame::new(FrameInfo { format, ..frame.info }, memory))?;
                Some(uploaded.gpu_pixels()?.clone())
            }
            None => None,
        };
        Ok(Buffers { picture, alpha, coded: self.coded_pool.take()? })
    }

    /// The whole buffer is read. Nearly all of it is used, so asking for the frame's size first would cost more.
    fn read_back(&mut self, CodedFrame { pts, bytes }: CodedFrame) -> Result<Packet> {
        let timing = PacketTiming { pts, is_keyframe: true, ..PacketTiming::default() };
        let copy = |buffer: &[u8]| match frame_in(buffer) {
            Some(frame) => Packet::new(frame, timing).map_err(Error::failed),
            None => Err(Error::failed("what came back from the GPU is no frame")),
        };
        bytes.wait().map_err(Error::failed)?;
        self.host_pool.read_coded(&bytes, self.format.capacity(), copy).map_err(Error::failed)?
    }
}

impl VideoEncoder for ProresEncoder {
    fn description(&self) -> &Description {
        &self.description
    }

    fn accepts(&self) -> MemoryKind {
        MemoryKind::Gpu(self.gpu.clone())
    }

    fn frames_held(&self) -> usize {
        BATCH - 1
    }

    fn send(&mut self, frame: Option<Frame>) -> Result<()> {
        self.has_ended = frame.is_none();
        self.waiting.extend(frame);
        if self.waiting.len() == BATCH || (self.has_ended && !self.waiting.is_empty()) {
            self.submit().map_err(Error::failed)?;
        }
        Ok(())
    }

    fn receive(&mut self) -> Result<Option<Packet>> {
        if self.in_flight.len() <= BATCH && !self.has_ended {
            return Ok(None);
        }
        self.in_flight.pop_front().map(|coded| self.read_back(coded)).transpose()
    }
}
