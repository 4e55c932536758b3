//! The stage that reads the file and sorts its packets.

use super::inventory::track_name;
use super::{Input, Tap};
use crate::demux::{Integrity, Reader, Span};
use crate::runtime::{Error, Result, Warning, Worker};
use crossbeam_channel::Sender;
use framestay_av::Packet;
use std::sync::Weak;

/// Once the video is past the range, audio or subtitles that are still owed are looked for through this many more
/// video packets. A track that ended early would otherwise have the whole file read.
const AUDIO_SEARCH: usize = 2_000;

/// What takes a demuxer's packets.
pub trait PacketTaker {
    /// Takes a packet of the video, and says whether it wants more of those.
    fn take_video(&mut self, worker: &Worker, packet: Packet) -> Result<bool>;

    /// Takes a packet of one of the other streams that go into an output.
    fn take_side(&mut self, worker: &Worker, packet: &Packet) -> Result<()>;

    /// Whether it wants more of those.
    fn wants_side(&self) -> bool;
}

/// The queues of the stages after a demuxer.
pub struct PacketQueues {
    video: Sender<Packet>,
    /// Those that still want the other streams.
    side: Vec<Weak<Sender<Packet>>>,
}

impl PacketQueues {
    pub fn new(video: Sender<Packet>, taps: &[Tap]) -> Self {
        Self { video, side: taps.iter().filter_map(|tap| tap.side_packets.clone()).collect() }
    }
}

impl PacketTaker for PacketQueues {
    fn take_video(&mut self, worker: &Worker, packet: Packet) -> Result<bool> {
        Ok(worker.send(&self.video, packet))
    }

    fn take_side(&mut self, worker: &Worker, packet: &Packet) -> Result<()> {
        for queue in std::mem::take(&mut self.side) {
            if worker.send_to(&queue, packet.repeat().map_err(Error::failed)?) {
                self.side.push(queue);
            }
        }
        Ok(())
    }

    fn wants_side(&self) -> bool {
        !self.side.is_empty()
    }
}

pub struct Demux {
    video: usize,
    /// The reader's packets that the decoder went through while it was being opened.
    already_decoded: usize,
    /// The other streams that go into an output.
    side_streams: Vec<usize>,
    integrity: Integrity,
}

impl Demux {
    pub fn new(input: &Input, span: Span, already_decoded: usize) -> Self {
        let video = &input.video.stream;
        Self {
            video: video.index,
            already_decoded,
            side_streams: input.side_streams.clone(),
            integrity: Integrity::new(
                input.damage().within(span),
                video,
                &input.side_streams,
                input.trim,
            ),
        }
    }

    /// Reads until the file ends, or the `taker` has enough.
    pub fn run(
        &mut self,
        worker: &Worker,
        reader: &mut Reader,
        taker: &mut impl PacketTaker,
    ) -> Result<()> {
        // The tracks from this one on were not known when the output began.
        let first_unknown =
            if reader.can_be_surveyed() { usize::MAX } else { reader.streams().len() };
        let mut unwanted_video = 0;

        while !worker.must_stop()
            && (unwanted_video == 0 || (taker.wants_side() && unwanted_video < AUDIO_SEARCH))
        {
            let packet = match worker.step(|| Ok(reader.read()))? {
                Ok(Some(packet)) => packet,
                // The pictures that were wanted are all there.
                Ok(None) | Err(_) if unwanted_video > 0 => break,
                // A read from a pipe is given up when the stage must stop.
                Ok(None) | Err(_) if worker.must_stop() => return Ok(()),
                Err(error) if !error.is_damage() => return Err(reader.error(error)),
                end => return self.integrity.end(worker, reader, end.is_err()),
            };

            let stream = packet.stream();
            // The video is one too where its closed captions become a track of their own.
            let is_side = self.side_streams.contains(&stream);
            self.integrity.note(worker, reader, &packet, is_side || stream == self.video)?;
            let is_decoded = self.already_decoded > 0;
            self.already_decoded -= usize::from(is_decoded);

            if is_side {
                taker.take_side(worker, &packet)?;
            }
            if stream == self.video {
                unwanted_video += usize::from(!is_decoded && !taker.take_video(worker, packet)?);
            } else if stream >= first_unknown && !is_side && unwanted_video == 0 {
                self.tell_of_latecomer(worker, reader, stream);
            }
        }
        if worker.must_stop() { Ok(()) } else { self.integrity.stop(worker, reader) }
    }

    /// Names a track that begins late in a pipe or a playlist, since the output has no place for it.
    fn tell_of_latecomer(&self, worker: &Worker, reader: &Reader, index: usize) {
        let name = track_name(&reader.streams()[index]);
        worker.stats().warn(Warning::LateTrack { index, name, near: self.integrity.seconds() });
    }
}
