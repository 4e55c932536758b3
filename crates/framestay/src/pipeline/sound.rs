//! The stage that puts sound on the output's timeline, and copies or encodes it.

use super::crew::Worker;
use crate::input::{Cut, Timeline};
use crate::setup::SoundTrack;
use crate::{Error, Result};
use crossbeam_channel::{Receiver, Sender};
use framestay_av::{Packet, Track};

pub struct Sound {
    tracks: Vec<Lane>,
}

/// One track on its way.
struct Lane {
    source: SoundTrack,
    track: Track,
    timeline: Timeline,
    /// The last packet before time zero. A lossy codec needs it to get the first one after it right.
    lead_in: Option<Packet>,
    past_end: bool,
    damaged: bool,
}

impl Sound {
    /// `tracks` are the output's, in the order of `sources`.
    pub fn new(sources: Vec<SoundTrack>, tracks: &[Track], cut: Cut) -> Self {
        let lane = |(source, &track): (SoundTrack, &Track)| Lane {
            timeline: Timeline::new(cut, source.stream.tick),
            source,
            track,
            lead_in: None,
            past_end: false,
            damaged: false,
        };
        Self { tracks: sources.into_iter().zip(tracks).map(lane).collect() }
    }

    /// The input streams that it wants.
    pub fn streams(&self) -> Vec<usize> {
        self.tracks.iter().map(|lane| lane.source.stream.index).collect()
    }

    pub fn run(
        mut self,
        worker: &Worker,
        input: &Receiver<Packet>,
        output: &Sender<(Track, Packet)>,
    ) -> Result<()> {
        let send = |track, packets: Vec<Packet>| {
            packets.into_iter().all(|packet| output.send((track, packet)).is_ok())
        };

        for packet in worker.each(input) {
            let Some(lane) =
                self.tracks.iter_mut().find(|lane| lane.source.stream.index == packet.stream())
            else {
                continue;
            };
            for packet in lane.cut(packet) {
                if !send(lane.track, lane.convert(worker, Some(packet))?) {
                    return Ok(());
                }
            }
            if self.tracks.iter().all(|lane| lane.past_end) {
                break;
            }
        }

        for lane in &mut self.tracks {
            send(lane.track, lane.convert(worker, None)?);
        }
        Ok(())
    }
}

impl Lane {
    /// Gives a packet its time in the output, and returns those that belong there now.
    fn cut(&mut self, mut packet: Packet) -> Vec<Packet> {
        let duration = packet.duration().unwrap_or(1);
        let time = self.timeline.place(packet.time(), duration);
        packet.set_time(time);

        self.past_end |= time >= self.timeline.end();
        if self.past_end {
            return Vec::new();
        }
        if time.saturating_add(duration) <= 0 {
            let codec = self.source.stream.codec.as_str();
            let stands_alone =
                codec.starts_with("pcm_") || matches!(codec, "flac" | "alac" | "wavpack");
            self.lead_in = (!stands_alone).then_some(packet);
            return Vec::new();
        }
        self.lead_in.take().into_iter().chain([packet]).collect()
    }

    /// What goes into the output for a packet, or at the end.
    fn convert(&mut self, worker: &Worker, packet: Option<Packet>) -> Result<Vec<Packet>> {
        let Some(transcoder) = &mut self.source.transcoder else {
            return Ok(packet.into_iter().collect());
        };
        let index = self.source.stream.index;

        match worker.work(|| transcoder.transcode(packet.as_ref())) {
            Err(error) if error.is_damage() => {
                if !std::mem::replace(&mut self.damaged, true) {
                    worker.warn(format!(
                        "audio track {index} is damaged; what cannot be decoded is silent"
                    ));
                }
                Ok(Vec::new())
            }
            result => result.map_err(|error| {
                Error::failed(format_args!("audio track {index} failed: {error}"))
            }),
        }
    }
}
