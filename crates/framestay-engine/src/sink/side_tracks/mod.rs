//! The stage that puts audio, subtitles and timed data on the output's timeline, and copies or converts them.

mod carrier;
mod loudness;
mod mixing;

use super::{SideSource, SideTrack, StreamMode, Track};
use crate::runtime::{Error, Result, Worker};
use carrier::Carrier;
use crossbeam_channel::{Receiver, Sender};
use framestay_av::{AudioTranscoder, Packet, PacketTiming};
use framestay_core::audio::Limiter;
use mixing::Mixing;

pub struct SideTracks {
    tracks: Vec<(Track, Feed)>,
}

/// What makes the packets of one track.
enum Feed {
    Carried(Box<Carrier>),
    Mixed(Box<MixedTrack>),
}

struct MixedTrack {
    mixing: Mixing,
    /// For a track that is brought to a loudness.
    limiter: Option<Limiter>,
    encoder: AudioTranscoder,
    /// The samples that the encoder has had.
    position: i64,
}

impl SideTracks {
    /// `tracks` are the output's, beside its video. This measures those that are to have a loudness.
    pub fn open(tracks: Vec<SideTrack>, source: &SideSource, worker: &Worker) -> Result<Self> {
        let mut feeds = Vec::new();
        for (place, track) in tracks.into_iter().enumerate().filter(|(_, track)| track.is_read()) {
            let feed = match track.mode {
                StreamMode::Mixed(mix) => Feed::Mixed(Box::new(MixedTrack {
                    mixing: Mixing::open(&mix, source, track.declared_end)?,
                    limiter: loudness::limiter_for(&mix, source, worker)?,
                    encoder: mix.encoder,
                    position: 0,
                })),
                _ => Feed::Carried(Box::new(Carrier::new(track, source))),
            };
            feeds.push((Track::Side(place), feed));
        }
        Ok(Self { tracks: feeds })
    }

    pub fn run(
        &mut self,
        worker: &Worker,
        input: &Receiver<Packet>,
        output: &Sender<(Track, Packet)>,
    ) -> Result<()> {
        let mut send = |track, packet| Ok(worker.send(output, (track, packet)));
        for packet in worker.each(input) {
            if !self.take(worker, Some(&packet), &mut send)? {
                return Ok(());
            }
            if self.are_past_end() {
                break;
            }
        }
        if !worker.must_stop() {
            self.take(worker, None, &mut send)?;
        }
        Ok(())
    }

    /// Whether no later packet of the input is needed.
    pub fn are_past_end(&self) -> bool {
        self.tracks.iter().all(|(_, feed)| feed.is_past_end())
    }

    /// Takes a packet of the input, or `None` after the last, and says whether `output` still takes any.
    pub fn take(
        &mut self,
        worker: &Worker,
        packet: Option<&Packet>,
        output: &mut dyn FnMut(Track, Packet) -> Result<bool>,
    ) -> Result<bool> {
        for (track, feed) in &mut self.tracks {
            let mut send = |packet| output(*track, packet);
            let goes_on = match feed {
                Feed::Carried(carrier) => carrier.take(worker, packet, &mut send)?,
                Feed::Mixed(mixed) => mixed.take(worker, packet, &mut send)?,
            };
            if !goes_on {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl Feed {
    fn is_past_end(&self) -> bool {
        match self {
            Self::Carried(carrier) => carrier.is_past_end(),
            Self::Mixed(mixed) => mixed.mixing.is_past_end(),
        }
    }
}

/// Passes on a track's packet, and says whether more are wanted.
type Emit<'a> = dyn FnMut(Packet) -> Result<bool> + 'a;

fn emit_all(packets: Vec<Packet>, emit: &mut Emit) -> Result<bool> {
    for packet in packets {
        if !emit(packet)? {
            return Ok(false);
        }
    }
    Ok(true)
}

impl MixedTrack {
    fn take(&mut self, worker: &Worker, packet: Option<&Packet>, emit: &mut Emit) -> Result<bool> {
        let Self { mixing, limiter, encoder, position } = self;
        let mut encode = |samples: Vec<f32>| {
            if samples.is_empty() {
                return Ok(true);
            }
            let duration = (samples.len() / encoder.channels()) as i64;
            let timing = PacketTiming { pts: *position, duration, is_keyframe: true, dts: None };
            *position += duration;
            let bytes: Vec<_> = samples.iter().flat_map(|sample| sample.to_le_bytes()).collect();
            let packet = Packet::new(&bytes, timing).map_err(Error::failed)?;
            emit_all(worker.step(|| encoder.transcode(Some(&packet)).map_err(Error::failed))?, emit)
        };

        let goes_on = mixing.take(worker, packet, &mut |samples| match limiter {
            Some(limiter) => encode(limiter.push(&samples)),
            None => encode(samples),
        })?;
        if packet.is_some() || !goes_on {
            return Ok(goes_on);
        }
        encode(limiter.as_mut().map(Limiter::finish).unwrap_or_default())?;
        emit_all(encoder.transcode(None).map_err(Error::failed)?, emit)
    }
}
