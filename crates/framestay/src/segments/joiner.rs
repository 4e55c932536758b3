//! Making one file of the segments and the audio, while later segments are still being made.
//!
//! Most containers get a copy of each packet. ProRes is so large that its segments are written straight
//! into the MOV file, and joining only puts them in its index.

use crate::open_job::OpenJob;
use crate::store::{PacketEntry, Packets, SegmentStore};
use crate::{Error, Result};
use crossbeam_channel::{Receiver, Sender, unbounded};
use framestay_core::pool::CancelScope;
use framestay_core::time::{Fraction, Timestamp};
use framestay_engine::runtime::{StageGroup, StageId, Worker};
use framestay_engine::sink::{Interleaver, OutputFile, SideSource};
use std::fmt::Display;
use std::sync::Arc;

/// While it waits for a segment, audio is encoded up to this many bytes for each lane. That is a
/// minute of most, so little is left to encode when the lanes all finish at once.
const AUDIO_AHEAD: usize = 4 << 20;

enum Command {
    Join(usize, Packets),
    /// With the number of frames that the file must have.
    Finish(u64),
}

/// Dropping it stops it.
pub struct Joiner {
    stage_group: StageGroup,
    /// The way to the stage of each rendition.
    commands: Vec<Sender<Command>>,
    /// Rings when one of its threads ends.
    pub wakeup: Receiver<()>,
}

impl Joiner {
    /// Begins the output in `file`, with a track for each rendition of the job's lanes. It takes the job's other streams.
    pub fn start(
        job: &mut OpenJob,
        file: &OutputFile,
        store: &Arc<SegmentStore>,
        lanes: usize,
    ) -> Result<Self> {
        let context = job.builder().resources.stage_context();
        let mut stage_group = StageGroup::new(&context, CancelScope::default());
        let file = job.pipeline.output_file(file.clone());
        let mut commands = Vec::new();
        for (rendition, streams) in job.take_streams().into_iter().enumerate() {
            let encodes_audio = streams.tracks.iter().any(|track| track.audio_encoder().is_some());
            let track = job.track(rendition).expect("a job with a store has an output");
            let source = SideSource::apart(job.input(), &job.builder().resources.cancel);
            let mut interleaver =
                Interleaver::start(&file, Some(track), streams, Some(source), &mut stage_group)?;
            if encodes_audio {
                interleaver.read_ahead = lanes * AUDIO_AHEAD;
            }

            let mut work = Some(Join {
                interleaver,
                store: Arc::clone(store),
                extradata_checksum: store.extradata_checksums[rendition],
                time_base: track.time_base(),
                late_extradata: None,
                last: None,
            });
            let (sender, queue) = unbounded();
            stage_group.spawn(StageId::Mux, move |worker| {
                work.take().map_or(Ok(()), |work| work.run(worker, &queue))
            })?;
            commands.push(sender);
        }
        Ok(Self { stage_group, commands, wakeup: context.wakeup })
    }

    /// Segments must come in order.
    pub fn join(&self, segment: usize, renditions: Vec<Packets>) {
        for (commands, packets) in self.commands.iter().zip(renditions) {
            _ = commands.send(Command::Join(segment, packets));
        }
    }

    /// Has it end the file, which must have so many frames.
    pub fn finish(&self, frames: u64) {
        for commands in &self.commands {
            _ = commands.send(Command::Finish(frames));
        }
    }

    /// Whether the file is finished, unless it has failed.
    pub fn is_done(&self) -> Result<bool> {
        let is_done = self.stage_group.is_done();
        self.stage_group.fault().map_or(Ok(is_done), |fault| Err(fault.error))
    }
}

struct Join {
    interleaver: Interleaver,
    store: Arc<SegmentStore>,
    extradata_checksum: u32,
    /// The clock of the video's packets.
    time_base: Fraction,
    /// The late extradata of the first segment that had packets.
    late_extradata: Option<Option<Vec<u8>>>,
    /// In a file that has its frames already, the latest, with its segment. It is entered only when another follows.
    last: Option<(usize, PacketEntry)>,
}

impl Join {
    fn run(mut self, worker: &Worker, commands: &Receiver<Command>) -> Result<()> {
        while let Some(command) = self.interleaver.receive(worker, commands)? {
            match command {
                Command::Join(_, packets) if packets.list.is_empty() => {}
                Command::Join(segment, packets) => self.join(worker, segment, &packets)?,
                Command::Finish(frames) => return self.finish(worker, frames),
            }
        }
        Ok(())
    }

    fn join(&mut self, worker: &Worker, segment: usize, packets: &Packets) -> Result<()> {
        let first = self.late_extradata.get_or_insert_with(|| packets.late_extradata.clone());
        if packets.extradata_checksum != self.extradata_checksum || packets.late_extradata != *first
        {
            self.store.discard(segment, std::slice::from_ref(packets));
            return Err(Error::failed(format_args!(
                "segment {segment} has other codec headers than the first"
            )));
        }
        match self.store.space {
            Some(_) => self.enter(worker, segment, packets),
            None => self.copy(worker, segment, packets),
        }
    }

    /// Copies a segment's packets from its own file.
    fn copy(&mut self, worker: &Worker, segment: usize, packets: &Packets) -> Result<()> {
        let workspace = &self.store.workspace;
        let damaged = |cause: &dyn Display| {
            workspace.error(format_args!("segment {segment} is damaged: {cause}"))
        };
        let mut reader = self.store.read(segment, packets).map_err(|error| damaged(&error))?;
        for &stored in &packets.list {
            if worker.must_stop() {
                return Ok(());
            }
            let bytes = reader.read(stored).map_err(|error| damaged(&error))?;
            let mut packet = stored.packet(bytes).map_err(Error::failed)?;
            if self.interleaver.muxer.frames == 0
                && let Some(extradata) = &packets.late_extradata
            {
                packet.set_new_extradata(extradata).map_err(Error::failed)?;
            }
            self.interleaver.write_video(worker, packet)?;
        }
        if !reader.has_read(packets) {
            return Err(damaged(&"its bytes have changed since they were written"));
        }
        Ok(())
    }

    /// Enters a segment's packets in the index of the file that they are in.
    fn enter(&mut self, worker: &Worker, segment: usize, packets: &Packets) -> Result<()> {
        for &stored in &packets.list {
            let due = stored.timing.dts.unwrap_or(stored.timing.pts);
            self.interleaver.write_due(worker, Timestamp::new(due, self.time_base))?;
            if let Some((_, before)) = self.last.replace((segment, stored)) {
                let muxer = &mut self.interleaver.muxer;
                worker.step(|| muxer.adopt(before.timing, before.offset, before.size))?;
            }
        }
        Ok(())
    }

    fn finish(mut self, worker: &Worker, frames: u64) -> Result<()> {
        let workspace = &self.store.workspace;
        // The last frame must also be the furthest in the file, so that one is written again.
        if let Some((segment, stored)) = self.last {
            let reader = self.store.read(segment, &Packets::default());
            let mut reader = reader.map_err(|error| workspace.error(error))?;
            let bytes = reader.read(stored).map_err(|error| workspace.error(error))?;
            self.interleaver.write_video(worker, stored.packet(bytes).map_err(Error::failed)?)?;
        }

        let written = self.interleaver.muxer.frames;
        if written != frames {
            let name = workspace.name.display();
            return Err(Error::failed(format_args!(
                "{name} would have {written} frames, where {frames} were made"
            )));
        }
        self.interleaver.finish(worker)
    }
}
