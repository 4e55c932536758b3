//! Transparency takes the same steps as its picture, but for those of colour. Every decoder gives it
//! in system memory, and it is processed there.

use super::selector::RenderTask;
use crate::runtime::{Error, Result};
use framestay_core::fields::Subject;
use framestay_core::layout::PlaneMut;
use framestay_core::pool::CancelScope;
use framestay_interop::{Frame, HostPool, Memory};
use framestay_picture::cpu::Processor;

pub struct Alpha {
    outputs: HostPool,
    processor: Option<Processor>,
}

impl Alpha {
    pub fn new(job: &CancelScope) -> Self {
        Self { outputs: HostPool::new(job), processor: None }
    }

    /// Forgets the frames of an earlier run.
    pub fn forget(&mut self) {
        self.processor = None;
    }

    /// The alpha of the task's picture, if it has one and the job keeps it.
    pub fn make(
        &mut self,
        RenderTask { output_picture, alpha, result, .. }: &RenderTask,
    ) -> Result<Option<Memory>> {
        let Some(params) = alpha else { return Ok(None) };
        if let Subject::Whole(frame) = &output_picture.subject
            && params.keeps_samples()
        {
            return alpha_of(frame).share().map(Some).map_err(Error::failed);
        }

        self.processor.take_if(|processor| processor.params() != params);
        let processor = self.processor.get_or_insert_with(|| Processor::new(params));
        let output_picture =
            output_picture.map(|frame| alpha_of(frame).planes().expect("it is in system memory"));
        if result.is_none() {
            processor.run(&output_picture, None);
            return Ok(None);
        }
        let fill = |target: &mut [PlaneMut]| processor.run(&output_picture, Some(target));
        let pixels = self.outputs.frame_with_planes(params.target, fill).map_err(Error::failed)?;
        Ok(Some(Memory::System(pixels)))
    }
}

fn alpha_of(frame: &Frame) -> &Memory {
    frame.alpha.as_ref().expect("in a job that keeps alpha, every frame has it")
}
