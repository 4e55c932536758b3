//! The stage that makes every frame the target's, on a GPU or on the CPU.
//!
//! Each frame is treated by its own format, so a stream may change size or colour on the way.

use super::BATCH;
use super::crew::{Post, Worker};
use crate::setup::GpuFilters;
use crate::{Error, Fallback, Result};
use crossbeam_channel::{Receiver, Sender};
use framestay_core::color::HdrMetadata;
use framestay_core::layout::FrameLayout;
use framestay_core::orientation::Orientation;
use framestay_core::pixel::PictureFormat;
use framestay_core::pool::Generation;
use framestay_interop::{Crossing, Frame, FrameInfo, HostPool, Memory};
use framestay_picture::{Recipe, Treatment, cpu, gpu};

/// What takes frames of `source` with this metadata to `target`.
pub fn treatment(
    source: PictureFormat,
    hdr: HdrMetadata,
    orientation: Orientation,
    target: PictureFormat,
) -> Treatment {
    Treatment { source, target, orientation, peak: hdr.peak(source.color.transfer) }
}

/// What a frame is once it has become `target`.
fn treated(info: FrameInfo, target: PictureFormat) -> FrameInfo {
    let hdr = if target.color.transfer.is_hdr() { info.hdr } else { HdrMetadata::default() };
    FrameInfo { format: target, hdr, ..info }
}

/// Waits for the kernels that make `frame`, if any, and counts the time as theirs.
pub fn wait_for_kernels(worker: &Worker, frame: &mut Frame) -> Result<()> {
    let Memory::Gpu(pixels) = &mut frame.memory else { return Ok(()) };
    worker.work_for(Post::Filter, || pixels.wait()).map_err(Error::failed)
}

/// Submits whatever frames are ready together, and passes them on without waiting for the GPU.
pub fn on_gpu(
    mut filters: GpuFilters,
    worker: &Worker,
    input: &Receiver<Frame>,
    output: &Sender<Frame>,
) -> Result<()> {
    for first in worker.each(input) {
        let batch = [first].into_iter().chain(input.try_iter()).take(BATCH).collect();
        if worker
            .work(|| submit(&mut filters, batch))?
            .into_iter()
            .any(|frame| output.send(frame).is_err())
        {
            break;
        }
    }
    Ok(())
}

fn submit(filters: &mut GpuFilters, batch: Vec<Frame>) -> Result<Vec<Frame>> {
    let Treatment { orientation, target, .. } = *filters.processor.treatment();
    let mut commands = filters.gpu.encoder();
    let mut pass = commands.begin_compute_pass(&Default::default());
    let mut jobs = Vec::new();

    for Frame { info, memory } in batch {
        let Memory::Gpu(source) = memory else {
            return Err(Error::failed("a frame did not reach the GPU"));
        };
        let wanted = treatment(info.format, info.hdr, orientation, target);
        if wanted != *filters.processor.treatment() {
            filters.processor = gpu::Processor::new(&filters.kernels, &Recipe::new(wanted))
                .map_err(Error::failed)?;
        }

        let result = filters.outputs.acquire(target).map_err(Error::failed)?;
        filters.processor.record(&mut pass, source.buffer(), result.buffer(), info.time);
        jobs.push((info, source, result));
    }
    drop(pass);

    let mut buffers: Vec<_> =
        jobs.iter_mut().flat_map(|(_, source, result)| [source, result]).collect();
    filters.gpu.submit(commands, &mut buffers).map_err(Error::failed)?;
    Ok(jobs
        .into_iter()
        .map(|(info, _, result)| Frame { info: treated(info, target), memory: Memory::Gpu(result) })
        .collect())
}

/// The CPU route. A frame that is already the target's passes untouched, wherever its pixels are.
pub struct OnHost {
    orientation: Orientation,
    target: PictureFormat,
    /// Whether the report already says that the CPU processes pictures.
    announced: bool,
    download: Crossing,
    outputs: HostPool,
    processor: Option<cpu::Processor>,
}

impl OnHost {
    pub fn new(
        orientation: Orientation,
        target: PictureFormat,
        planned: bool,
        download: Crossing,
        job: &Generation,
    ) -> Self {
        Self {
            orientation,
            target,
            announced: planned,
            download,
            outputs: HostPool::new(job),
            processor: None,
        }
    }

    pub fn run(
        mut self,
        worker: &Worker,
        input: &Receiver<Frame>,
        output: &Sender<Frame>,
    ) -> Result<()> {
        for (index, mut frame) in (0..).zip(worker.each(input)) {
            let wanted =
                treatment(frame.info.format, frame.info.hdr, self.orientation, self.target);
            if !wanted.keeps_samples() && !std::mem::replace(&mut self.announced, true) {
                let why = format!(
                    "the video changes to {} {}, {}",
                    wanted.source.size, wanted.source.pixel, wanted.source.color.matrix
                );
                worker.fall_back(Fallback {
                    what: "filters none -> cpu".into(),
                    why,
                    frame: index,
                });
            }

            if !wanted.keeps_samples() || wanted.source != wanted.target {
                frame = worker
                    .work_for(Post::BridgeIn, || self.download.carry(frame))
                    .map_err(Error::failed)?;
                frame = worker.work(|| self.process(&frame, wanted))?;
            }
            if output.send(frame).is_err() {
                break;
            }
        }
        Ok(())
    }

    fn process(&mut self, frame: &Frame, wanted: Treatment) -> Result<Frame> {
        let planes =
            if let Memory::System(pixels) = &frame.memory { pixels.planes() } else { None };
        let planes = planes.ok_or_else(|| Error::failed("a frame did not reach system memory"))?;

        self.processor.take_if(|processor| *processor.treatment() != wanted);
        let processor = self.processor.get_or_insert_with(|| cpu::Processor::new(wanted));
        let layout = FrameLayout::new(self.target.size, self.target.pixel);
        let result = self.outputs.frame(self.target, |bytes| {
            processor.run(&planes, &mut layout.view_mut(bytes), frame.info.time);
            Ok(())
        });
        Ok(Frame {
            info: treated(frame.info, self.target),
            memory: Memory::System(result.map_err(Error::failed)?),
        })
    }
}
