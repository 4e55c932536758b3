//! A source of frames that are handed in rather than decoded: a writer's tensors, or a renderer's pictures.

use super::{Source, Supply, Wanted};
use crate::context::{MemoryKind, OpenContext, OpenGpu, PoolDescriptor, VideoInfo, blame};
use crate::runtime::{
    CancelToken, Error, FRAME_QUEUE, GPU_SLOTS, Queue, Result, StageGroup, queue,
};
use crossbeam_channel::Sender;
use framestay_core::plan::{Failure, Origin, Part};
use framestay_core::settings::Bridge;
use framestay_core::time::Timestamp;
use framestay_gpu::{Direction, GpuPool};
use framestay_interop::{Frame, FrameInfo, Memory};

/// Where frames must be made, which is where the route's filters are.
pub enum ProducerPlace<'a> {
    Cpu,
    /// In slots of this pool.
    Gpu(&'a OpenGpu, GpuPool),
}

/// What makes the frames.
pub trait Producer: Send {
    /// Gets ready to make them in `place`. If it fails, the next route is tried.
    fn open(&mut self, context: &OpenContext, place: ProducerPlace) -> Result<()>;
}

/// A producer that needs nothing opened.
impl Producer for () {
    fn open(&mut self, _: &OpenContext, _: ProducerPlace) -> Result<()> {
        Ok(())
    }
}

/// A source whose frames the caller hands in. They cannot be had again, so a stage that fails ends the job.
pub struct PushedSource<P> {
    pub producer: P,
    video: VideoInfo,
    frames: Option<Sender<Frame>>,
}

impl<P> PushedSource<P> {
    pub fn new(video: VideoInfo, producer: P) -> Self {
        Self { producer, video, frames: None }
    }

    /// Waits for room, and hands in a frame that is shown from `pts` on. It fails once the stages have stopped.
    pub fn push(&self, memory: Memory, pts: i64) -> Result<()> {
        let VideoInfo { facts, timing, .. } = &self.video;
        let info = FrameInfo {
            format: facts.format,
            shown: facts.shown,
            pixel_aspect: facts.pixel_aspect,
            fields: None,
            time: Timestamp::new(pts, timing.time_base),
            duration: Timestamp::new(timing.usual_duration(), timing.time_base),
            hdr: facts.hdr,
        };
        let sent = self.frames.as_ref().and_then(|queue| queue.send(Frame::new(info, memory)).ok());
        sent.ok_or_else(|| Error::failed("its stages have stopped"))
    }

    /// Ends the stream.
    pub fn end(&mut self) {
        self.frames = None;
    }
}

impl<P: Producer> Source for PushedSource<P> {
    fn activity(&self) -> &'static str {
        "writing"
    }

    fn video(&self) -> &VideoInfo {
        &self.video
    }

    fn connect(&mut self, context: &OpenContext, frames_held: usize) -> Result<Supply, Failure> {
        let format = self.video.facts.format;
        let mut culprit = context.filter_part();
        let Some(open) = context.filter_gpu else {
            self.producer.open(context, ProducerPlace::Cpu).map_err(blame(culprit))?;
            return Ok(Supply { format, memory: MemoryKind::SYSTEM, device: None });
        };

        let descriptor = PoolDescriptor {
            gpu: &open.gpu,
            bridge: Bridge::Copy,
            direction: Direction::In,
            layout: format.layout(),
            slots: GPU_SLOTS + frames_held,
        };
        let slots = context.pool(descriptor, culprit)?;
        let bridge = context.route.edges.into_filters;
        if self.video.facts.origin != Origin::Renderer && bridge != Bridge::Copy {
            culprit = Part::Bridge(bridge);
        }
        self.producer.open(context, ProducerPlace::Gpu(open, slots)).map_err(blame(culprit))?;
        Ok(Supply { format, memory: MemoryKind::Gpu(open.gpu.clone()), device: None })
    }

    fn start(&mut self, _: &mut StageGroup, _: Wanted) -> Result<Queue<Frame>> {
        let (sender, frames) = queue(FRAME_QUEUE);
        self.frames = Some(sender);
        Ok(frames)
    }

    fn go_back(&mut self, _: Option<Timestamp>, _: &CancelToken) -> Result<()> {
        Err(Error::failed("the frames that were handed in cannot be had again"))
    }
}
