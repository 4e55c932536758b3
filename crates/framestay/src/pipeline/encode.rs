//! The last stage for frames: an encoder, the caller, or nothing.

use super::crew::Worker;
use super::filter::wait_for_kernels;
use crate::{Error, Result};
use crossbeam_channel::{Receiver, Sender};
use framestay_av::{Encoder, Packet, Track};
use framestay_interop::{Frame, Memory};

pub fn run(
    mut encoder: Encoder,
    track: Track,
    worker: &Worker,
    input: &Receiver<Frame>,
    output: &Sender<(Track, Packet)>,
) -> Result<()> {
    let send = |packets: Vec<Packet>| {
        packets.into_iter().all(|packet| output.send((track, packet)).is_ok())
    };
    let mut any = false;

    for Frame { info, memory } in worker.each(input) {
        let (Memory::System(pixels) | Memory::Cuda(pixels) | Memory::Surface(pixels)) = memory
        else {
            return Err(Error::failed("a frame did not reach the encoder's memory"));
        };
        if !send(
            worker
                .work(|| encoder.encode(pixels, info.fields, info.time.ticks, info.duration.ticks))
                .map_err(Error::failed)?,
        ) {
            return Ok(());
        }
        worker.count(&info);
        any = true;
    }

    // Some encoders hang when they are asked to finish a stream that never began.
    if any && !worker.must_stop() {
        send(worker.work(|| encoder.finish()).map_err(Error::failed)?);
    }
    Ok(())
}

/// Hands each frame to `take` once its kernels have run. The muxer's queue is held open meanwhile,
/// since its closing is what ends the job.
pub fn hand_over(
    mut take: impl FnMut(Frame) -> Result<()>,
    worker: &Worker,
    input: &Receiver<Frame>,
    _output: Sender<(Track, Packet)>,
) -> Result<()> {
    for mut frame in worker.each(input) {
        wait_for_kernels(worker, &mut frame)?;
        let info = frame.info;
        worker.work(|| take(frame))?;
        worker.count(&info);
    }
    Ok(())
}
