//! Decoding the tracks of a mix, adding up their samples, and giving them the output's speed.

use super::carrier::Carrier;
use crate::runtime::{Error, Result, Worker};
use crate::sink::{Mix, SideSource, SideTrack, StreamMode};
use framestay_av::Packet;
use framestay_core::audio::{Mixer, Stretcher};
use framestay_core::speed::Speed;
use framestay_core::time::Timestamp;

/// A track that is so many seconds behind another has ended, or has a gap.
const PATIENCE: usize = 20;

pub struct Mixing {
    carriers: Vec<Carrier>,
    mixer: Mixer,
    stretcher: Option<Stretcher>,
}

impl Mixing {
    /// The input says that the mix's first track lasts until `declared_end`.
    pub fn open(
        mix: &Mix,
        source: &SideSource,
        mut declared_end: Option<Timestamp>,
    ) -> Result<Self> {
        let mut carriers = Vec::new();
        let mut channels = Vec::new();
        for stream in &mix.sources {
            let decoder =
                Mix::decoder(stream, mix.rate, source.trim.length()).map_err(Error::failed)?;
            channels.push(decoder.channels());
            let mut track = SideTrack::new(stream, StreamMode::Audio(Box::new(decoder)));
            track.declared_end = declared_end.take();
            carriers.push(Carrier::new(track, source));
        }
        let speed = source.trim.speed;
        Ok(Self {
            carriers,
            stretcher: (speed != Speed::NORMAL)
                .then(|| Stretcher::new(speed, mix.matrix.channels(), mix.rate)),
            mixer: Mixer::new(mix.matrix.clone(), &channels, PATIENCE * mix.rate as usize),
        })
    }

    pub fn is_past_end(&self) -> bool {
        self.carriers.iter().all(Carrier::is_past_end)
    }

    /// Takes a packet of the input, or `None` after the last, and hands on the samples that are ready for as long as
    /// `emit` wants them.
    pub fn take(
        &mut self,
        worker: &Worker,
        packet: Option<&Packet>,
        emit: &mut dyn FnMut(Vec<f32>) -> Result<bool>,
    ) -> Result<bool> {
        let Self { carriers, mixer, stretcher } = self;
        let mut played = |samples: Vec<f32>| match stretcher {
            Some(stretcher) => stretcher.push(&samples),
            None => samples,
        };
        for (track, carrier) in carriers.iter_mut().enumerate() {
            let mut add = |block: Packet| {
                let samples: Vec<_> =
                    block.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
                mixer.push(track, block.timing().pts.max(0) as u64, &samples);
                emit(played(mixer.mix(false)))
            };
            if !carrier.take(worker, packet, &mut add)? {
                return Ok(false);
            }
        }
        if packet.is_some() {
            return Ok(true);
        }
        let mut rest = played(mixer.mix(true));
        rest.extend(stretcher.iter_mut().flat_map(Stretcher::finish));
        emit(rest)
    }
}
