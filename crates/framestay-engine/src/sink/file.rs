//! The packet sink that makes a whole file of the video and the other tracks.

use super::{Interleaver, OutputFile, OutputStreams, PacketSink, SideQueue, SideSource};
use crate::runtime::{Error, Result, StageGroup, Worker};
use crossbeam_channel::Receiver;
use framestay_av::{Description, Packet};

/// The other tracks of a file that begins, and where their packets come from.
type OtherTracks = (OutputStreams, Option<SideSource>);

pub struct FileSink {
    file: OutputFile,
    first_tracks: Option<OtherTracks>,
    /// Chooses them again for a file that begins anew, since their transcoders have state.
    choose_again: Option<Box<dyn Fn() -> Result<OtherTracks> + Send>>,
    interleaver: Option<Interleaver>,
}

impl FileSink {
    pub fn new(file: OutputFile, streams: OutputStreams, source: Option<SideSource>) -> Self {
        Self { file, first_tracks: Some((streams, source)), choose_again: None, interleaver: None }
    }

    /// Lets it begin anew after its encoder has failed, with the tracks that `choose` gives.
    pub fn or_again(self, choose: impl Fn() -> Result<OtherTracks> + Send + 'static) -> Self {
        Self { choose_again: Some(Box::new(choose)), ..self }
    }
}

impl PacketSink for FileSink {
    fn begin(&mut self, track: &Description, stages: &mut StageGroup) -> Result<Option<SideQueue>> {
        self.interleaver = None;
        let (streams, source) = match (self.first_tracks.take(), &self.choose_again) {
            (Some(tracks), _) => tracks,
            (None, Some(choose)) => choose()?,
            (None, None) => return Err(Error::output(&self.file.name, "it cannot be begun anew")),
        };
        let interleaver = Interleaver::start(&self.file, Some(track), streams, source, stages)?;
        Ok(self.interleaver.insert(interleaver).side_queue())
    }

    fn write_all(&mut self, worker: &Worker, groups: &Receiver<Vec<Packet>>) -> Result<()> {
        let interleaver = self.interleaver.as_mut().expect("the track has begun");
        while let Some(packets) = interleaver.receive(worker, groups)? {
            for packet in packets {
                interleaver.write_video(worker, packet)?;
            }
        }
        self.interleaver.take().map_or(Ok(()), |interleaver| interleaver.finish(worker))
    }
}
