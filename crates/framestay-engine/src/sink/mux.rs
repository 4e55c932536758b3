//! An output's tracks, and how far each has come.

use super::container::{self, ContainerWriter};
use super::output_streams::DeclaredVideo;
use super::{OutputFile, OutputStreams, SideTrack, Track, shortfall};
use crate::demux::Damage;
use crate::runtime::{Error, Result, Worker};
use framestay_av::{Description, Packet, PacketTiming};
use framestay_core::boxes::Edit;
use framestay_core::time::{Fraction, Timestamp};
use std::path::PathBuf;

pub struct Muxer {
    writer: Box<dyn ContainerWriter>,
    name: PathBuf,
    /// When the video's packets so far end. It is absent in an output without video.
    pub video_end: Option<Timestamp>,
    /// The clocks of the other tracks' packets.
    time_bases: Vec<Fraction>,
    /// The frames of the video that it has taken.
    pub frames: u64,
    /// What the input declares of them, and what to do if they fall short.
    declared: Option<(DeclaredVideo, Damage)>,
}

impl Muxer {
    /// Creates the file, with a track for any `video` and for each of the other `streams`.
    pub fn start(
        file: &OutputFile,
        video: Option<&Description>,
        streams: &OutputStreams,
    ) -> Result<Self> {
        let writer = container::open(file, video, streams);
        Ok(Self {
            writer: writer.map_err(|error| Error::output(&file.name, error))?,
            name: file.name.clone(),
            video_end: video.map(|video| Timestamp::new(0, video.time_base())),
            time_bases: streams.tracks.iter().map(SideTrack::time_base).collect(),
            frames: 0,
            declared: file.input.as_ref().map(|input| (streams.declared.clone(), input.damage())),
        })
    }

    /// When a packet that is meant for `track` is due.
    pub fn time_of(&self, track: Track, packet: &Packet) -> Option<Timestamp> {
        let time_base = match track {
            Track::Video => self.video_end?.time_base,
            Track::Side(place) => self.time_bases[place],
        };
        Some(Timestamp::new(packet.dts().or(packet.time())?, time_base))
    }

    pub fn write(&mut self, track: Track, packet: Packet) -> Result<()> {
        if track == Track::Video {
            self.count(packet.timing());
        }
        self.writer.write(track, packet).map_err(|error| Error::output(&self.name, error))
    }

    /// Enters a frame of the video that is in the file already.
    pub fn adopt(&mut self, timing: PacketTiming, offset: u64, size: u32) -> Result<()> {
        self.count(timing);
        self.writer.adopt(timing, offset, size).map_err(|error| Error::output(&self.name, error))
    }

    /// Gives the video this edit list, unless it is empty.
    pub fn set_edits(&mut self, edits: Vec<Edit>) {
        self.writer.set_edits(edits);
    }

    fn count(&mut self, frame: PacketTiming) {
        self.frames += 1;
        if let Some(end) = &mut self.video_end {
            end.ticks = end.ticks.max(frame.pts.saturating_add(frame.duration));
        }
    }

    /// Compares the video with what the input declares, and ends the file.
    pub fn finish(self, worker: &Worker) -> Result<()> {
        if let Some(((declared, damage), end)) = self.declared.as_ref().zip(self.video_end) {
            for shortfall in shortfall::of_video(declared, self.frames, end) {
                damage.fell_short(worker.stats(), &shortfall)?;
            }
        }
        self.writer.finish(worker).map_err(|error| Error::output(&self.name, error))
    }
}
