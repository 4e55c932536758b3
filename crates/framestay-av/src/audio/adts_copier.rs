//! Copying broadcast AAC, whose format may change from frame to frame, into a track that has only one.

use super::{AudioConfig, AudioTranscoder};
use crate::{Error, Packet, Result, Stream, tags};
use framestay_core::adts::Adts;
use framestay_core::time::Timestamp;
use std::sync::Arc;

/// Copies the frames that are like the first, and encodes the others to match it.
pub struct AdtsCopier {
    stream: Arc<Stream>,
    format: Option<Adts>,
    /// For the run of other frames that is under way, with the time at which that began.
    stand_in: Option<(AudioTranscoder, i64)>,
}

impl AdtsCopier {
    /// A copier for `stream`, if that is AAC with a header on each frame.
    pub fn new(stream: &Arc<Stream>) -> Option<Self> {
        (stream.codec == "aac" && stream.parameters().extradata_size == 0).then(|| Self {
            stream: Arc::clone(stream),
            format: None,
            stand_in: None,
        })
    }

    /// Whether the last frame had to be encoded.
    pub fn is_encoding(&self) -> bool {
        self.stand_in.is_some()
    }

    /// Takes a packet with its time on the output's timeline, or `None` at the end, and returns those
    /// that are ready.
    pub fn copy(&mut self, packet: Option<Packet>) -> Result<Vec<Packet>> {
        let Some(packet) = packet else { return self.end_run(i64::MAX) };
        let own =
            Adts::of(packet.data()).ok_or_else(|| Error::damage("a frame of AAC is not whole"))?;
        let format = *self.format.get_or_insert(own);
        let time = packet.time().unwrap_or(0);

        if own == format {
            let mut packets = self.end_run(time)?;
            packets.push(packet);
            return Ok(packets);
        }
        if self.stand_in.is_none() {
            let config = AudioConfig {
                encoders: &["aac"],
                rate: Some(format.rate()),
                layout: format.layout(),
                ..AudioConfig::default()
            };
            self.stand_in = Some((AudioTranscoder::open(&self.stream, &config)?, time));
        }
        self.encode(Some(&packet), i64::MAX)
    }

    fn end_run(&mut self, until: i64) -> Result<Vec<Packet>> {
        let packets = self.encode(None, until);
        self.stand_in = None;
        packets
    }

    /// The stand-in's frames that lie mostly inside its run. That leaves out the encoder's priming.
    fn encode(&mut self, packet: Option<&Packet>, until: i64) -> Result<Vec<Packet>> {
        let (Some((transcoder, start)), Some(format)) = (&mut self.stand_in, self.format) else {
            return Ok(Vec::new());
        };
        let sample = tags::fraction(transcoder.encoder.time_base).unwrap_or(self.stream.time_base);

        let mut frames = Vec::new();
        for coded in transcoder.transcode(packet)? {
            let [time, duration] = [coded.time(), coded.duration()].map(|samples| {
                Timestamp::new(samples.unwrap_or(0), sample).ticks_of(self.stream.time_base)
            });
            if (*start..until).contains(&time.saturating_add(duration / 2)) {
                let mut frame = coded.with_data(&format.frame(coded.data()))?;
                frame.set_time(time);
                frame.set_duration(duration);
                frames.push(frame);
            }
        }
        Ok(frames)
    }
}
