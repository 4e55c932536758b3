//! The stage that takes pictures from the filters and makes them frames of the output. What has passed
//! it no longer depends on the decoder or on the GPU's kernels.

use super::crew::Worker;
use super::ledger::{Ledger, Position};
use super::tally::Post;
use crate::{Error, Result};
use crossbeam_channel::{Receiver, Sender};
use framestay_av as av;
use framestay_core::pace::Pace;
use framestay_core::time::Timestamp;
use framestay_interop::{Crossing, Frame, FrameInfo, Memory};

/// A frame of the output.
pub struct Picture {
    pub info: FrameInfo,
    /// Absent in a job that discards them.
    pub pixels: Option<av::Frame>,
    /// The place just after it.
    pub position: Position,
}

pub struct Delivery {
    pub crossing: Option<Crossing>,
    pub keeps_pixels: bool,
    pub pace: Option<Pace>,
    pub position: Position,
    pub ledger: Ledger,
}

impl Delivery {
    pub fn run(
        &mut self,
        worker: &Worker,
        input: &Receiver<Frame>,
        output: &Sender<Picture>,
    ) -> Result<()> {
        for mut frame in worker.each(input) {
            if let Memory::Gpu(pixels) = &mut frame.memory {
                worker.step_for(Post::Filter, || pixels.wait().map_err(Error::failed))?;
            }
            let shot = frame.info;
            let pixels = worker.step(|| self.fetch(frame))?;

            let after = self.position.after(shot.time, shot.duration, self.pace);
            for number in self.position.frames..after.frames {
                let pixels =
                    pixels.as_ref().map(av::Frame::share).transpose().map_err(Error::failed)?;
                let (position, info) = (
                    Position { frames: number + 1, ..after },
                    self.timed(shot, after.first.unwrap_or(0) + number),
                );
                if !worker.send(output, Picture { info, pixels, position }) {
                    return Ok(());
                }
                self.position = position;
                self.ledger.note_sent(position);
            }
        }
        Ok(())
    }

    fn fetch(&mut self, frame: Frame) -> Result<Option<av::Frame>> {
        let frame = match &mut self.crossing {
            Some(crossing) => crossing.carry(frame).map_err(Error::failed)?,
            None => frame,
        };
        Ok(match frame.memory {
            Memory::System(pixels) | Memory::Cuda(pixels) | Memory::Surface(pixels)
                if self.keeps_pixels =>
            {
                Some(pixels)
            }
            _ => None,
        })
    }

    /// The frame of the output that has this number and shows `shot`.
    fn timed(&self, shot: FrameInfo, number: u64) -> FrameInfo {
        let Some(pace) = self.pace else { return shot };
        let [time, duration] =
            [number as i64, 1].map(|ticks| Timestamp::new(ticks, pace.rate().inverse()));
        FrameInfo { time, duration, ..shot }
    }
}
