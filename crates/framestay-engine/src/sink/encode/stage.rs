//! The stage that feeds an encoder, and completes its packets with their times, HDR metadata and side data.

use super::OpenEncoder;
use super::reorder::{PacketGroup, ReorderBuffer};
use crate::codec::VideoEncoder;
use crate::runtime::{Error, Result, Shared, Worker};
use crate::sink::dynamic_hdr::DynamicHdrWriter;
use crate::sink::{Checkpoint, OutputFrame, SideData};
use crossbeam_channel::{Receiver, Sender};
use framestay_av::Packet;
use framestay_core::codec::Codec;
use framestay_core::decode_times::PacketTimes;
use framestay_core::hdr_bitstream::HdrHeaders;
use framestay_core::time::{Fraction, Timestamp};
use std::sync::Weak;
use std::time::Duration;

pub struct Encode {
    encoder: Box<dyn VideoEncoder>,
    keyframe_interval: Option<Duration>,
    time_base: Fraction,
    times: PacketTimes,
    hdr: Option<HdrHeaders>,
    dynamic_hdr: Option<DynamicHdrWriter>,
    reorder_buffer: ReorderBuffer,
    side_data: Option<Shared<SideData>>,
    checkpoint: Checkpoint,
    output: Weak<Sender<Vec<Packet>>>,
}

impl Encode {
    pub(super) fn new(
        OpenEncoder { encoder, facts, keyframe_interval, .. }: OpenEncoder,
        side_data: Option<Shared<SideData>>,
        checkpoint: &Checkpoint,
        output: Weak<Sender<Vec<Packet>>>,
    ) -> Self {
        let target = facts.target;
        // Packets of the other codecs come in the order in which they are shown, whatever their encoder says.
        let reorders = matches!(target.codec, Codec::H264 | Codec::Hevc);
        let dynamic_hdr = side_data
            .as_ref()
            .map(|side_data| side_data.lock().dynamic_hdr.going_on_from(checkpoint.written()));
        Self {
            times: PacketTimes::new(reorders.then(|| encoder.reordering()), facts.time_base),
            encoder,
            keyframe_interval,
            time_base: facts.time_base,
            hdr: HdrHeaders::new(target.codec, target.hdr),
            dynamic_hdr,
            reorder_buffer: ReorderBuffer::default(),
            side_data,
            checkpoint: checkpoint.clone(),
            output,
        }
    }

    pub fn run(&mut self, worker: &Worker, input: &Receiver<OutputFrame>) -> Result<()> {
        let mut has_begun = false;
        let mut last_period = None;
        for OutputFrame { frame, position } in worker.each(input) {
            has_begun = true;
            let info = frame.info;
            let time = Timestamp::new(info.time.ticks, self.time_base);
            let period = self.keyframe_interval.map(|interval| time.periods(interval));
            if std::mem::replace(&mut last_period, period) != period {
                self.encoder.force_keyframe();
            }
            self.times.push(info.time.ticks, info.duration.ticks);
            self.reorder_buffer.expect(info.time.ticks, position);
            if let Some(writer) = &mut self.dynamic_hdr {
                writer.expect(&frame.dynamic_hdr, time, worker.stats());
            }
            let groups = worker.step(|| {
                self.encoder.send(Some(frame))?;
                self.receive_all(worker)
            })?;
            worker.stats().count(position.frames, &info);
            self.write(worker, groups)?;
        }

        // Some encoders hang when they are asked to finish a stream that never began.
        if !has_begun || worker.must_stop() {
            return Ok(());
        }
        let groups = worker.step(|| {
            self.encoder.send(None)?;
            let groups = self.receive_all(worker)?;
            self.times.finish().map_err(Error::failed)?;
            Ok(groups)
        })?;
        self.write(worker, groups)
    }

    /// An encoder may take minutes over its last frames, so the stage can stop between any two packets.
    fn receive_all(&mut self, worker: &Worker) -> Result<Vec<PacketGroup>> {
        let mut groups = Vec::new();
        while !worker.must_stop()
            && let Some(packet) = self.encoder.receive()?
        {
            let packet = self.complete(packet)?;
            groups.extend(self.reorder_buffer.push(packet)?);
        }
        Ok(groups)
    }

    fn complete(&mut self, mut packet: Packet) -> Result<Packet> {
        let stated = packet.timing();
        packet.set_times(self.times.settle(stated.pts, stated.dts).map_err(Error::failed)?);
        if stated.is_keyframe
            && let Some(data) = self.hdr.as_ref().and_then(|hdr| hdr.insert(packet.data()))
        {
            packet = packet.with_data(&data).map_err(Error::failed)?;
        }
        match &mut self.dynamic_hdr {
            Some(writer) => writer.add_to(packet),
            None => Ok(packet),
        }
    }

    /// A group counts as written once the next stage has it, since that is never replaced.
    fn write(&mut self, worker: &Worker, groups: Vec<PacketGroup>) -> Result<()> {
        for PacketGroup { mut packets, end } in groups {
            if let Some(side_data) = &self.side_data {
                side_data.lock().add_to(&mut packets)?;
            }
            if !worker.send_to(&self.output, packets) {
                break;
            }
            self.checkpoint.note_written(end);
        }
        Ok(())
    }
}
