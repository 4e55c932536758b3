//! The filter stage on the CPU. A frame that is already the target's passes untouched, wherever its
//! pixels are.

use super::Alpha;
use super::director::{Director, Order};
use crate::load::Share;
use crate::pipeline::crew::Worker;
use crate::pipeline::tally::Post;
use crate::{Error, Fallback, Result};
use crossbeam_channel::{Receiver, Sender};
use framestay_core::fields::Subject;
use framestay_core::layout::{FrameLayout, Plane, PlaneMut};
use framestay_core::plan::Filters;
use framestay_core::pool::Generation;
use framestay_core::threads::Threads;
use framestay_interop::{Crossing, Frame, HostPool, Memory};
use framestay_picture::cpu;
use std::rc::Rc;

pub struct OnHost {
    /// Whether every frame passes, whatever its format.
    preserve: bool,
    /// Whether the route says that the CPU processes pictures.
    is_planned: bool,
    download: Crossing,
    outputs: HostPool,
    processor: Option<cpu::Processor>,
    threads: Threads,
}

impl OnHost {
    pub fn new(
        planned: Filters,
        preserve: bool,
        download: Crossing,
        job: &Generation,
        share: Share,
    ) -> Self {
        Self {
            preserve,
            is_planned: planned == Filters::Cpu,
            download,
            outputs: HostPool::new(job),
            processor: None,
            threads: share.threads(),
        }
    }

    pub fn run(
        &mut self,
        alpha: &mut Alpha,
        mut director: Director,
        worker: &Worker,
        input: &Receiver<Frame>,
        output: &Sender<Frame>,
    ) -> Result<()> {
        let mut frames = worker.each(input);
        loop {
            let (orders, more) = match frames.next() {
                // A decoder cannot spare its surfaces for as long as neighbours are held.
                Some(frame) if director.takes_apart(&frame.info) => {
                    (director.push(self.fetch(worker, frame)?), true)
                }
                Some(frame) => (director.push(frame), true),
                None if worker.must_stop() => return Ok(()),
                None => (director.finish(), false),
            };

            for order in orders {
                let alpha = alpha.make(&order)?;
                let Some(frame) = self.carry_out(worker, order)? else { continue };
                if !worker.send(output, Frame { alpha, ..frame }) {
                    return Ok(());
                }
            }
            if !more {
                return Ok(());
            }
        }
    }

    fn fetch(&mut self, worker: &Worker, frame: Frame) -> Result<Frame> {
        worker.step_for(Post::BridgeIn, || self.download.carry(frame).map_err(Error::failed))
    }

    fn carry_out(&mut self, worker: &Worker, mut order: Order) -> Result<Option<Frame>> {
        let (source, keeps_samples) = (order.treatment.source, order.treatment.keeps_samples());
        match order.shot.subject {
            Subject::Whole(frame) => {
                let frame =
                    Rc::into_inner(frame).expect("a whole frame is in one shot").into_inner();
                if self.preserve || (keeps_samples && source == order.treatment.target) {
                    return Ok(order.result.map(|info| Frame { info, ..frame }));
                } else if !keeps_samples {
                    self.announce(worker, order.frames_before, || {
                        format!("{} {}, {}", source.size, source.pixel, source.color.matrix)
                    });
                }
                order.shot.subject = Subject::Whole(Rc::new(self.fetch(worker, frame)?.into()));
            }
            _ => self.announce(worker, order.frames_before, || "interlaced".into()),
        }
        worker.step(|| self.process(&order))
    }

    fn announce(&self, worker: &Worker, frame: u64, change: impl FnOnce() -> String) {
        if !self.is_planned {
            let (what, why) =
                ("filters none -> cpu".into(), format!("the video changes to {}", change()));
            worker.tally().fall_back_once(Fallback { what, why, frame });
        }
    }

    fn process(&mut self, Order { shot, treatment, result, .. }: &Order) -> Result<Option<Frame>> {
        self.processor.take_if(|processor| processor.treatment() != treatment);
        let processor = self.processor.get_or_insert_with(|| cpu::Processor::new(treatment));
        let frames = shot.map(|frame| frame.borrow());
        let shot = frames.map(|frame| planes(frame));

        let mut run =
            |target: Option<&mut [PlaneMut]>| self.threads.run(|| processor.run(&shot, target));

        let Some(info) = *result else {
            run(None);
            return Ok(None);
        };
        let layout = FrameLayout::new(info.format.size, info.format.pixel);
        let pixels = self.outputs.frame(info.format, |bytes| {
            run(Some(&mut layout.view_mut(bytes)));
            Ok(())
        });
        Ok(Some(Frame::new(info, Memory::System(pixels.map_err(Error::failed)?))))
    }
}

pub fn planes(frame: &Frame) -> Vec<Plane<'_>> {
    let planes = if let Memory::System(pixels) = &frame.memory { pixels.planes() } else { None };
    planes.expect("it was interpreted, and fetched to system memory")
}
