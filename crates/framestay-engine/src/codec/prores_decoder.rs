//! Our own ProRes decoder, which runs in kernels.

use super::VideoDecoder;
use crate::context::{OpenContext, PoolDescriptor, blame};
use framestay_av::{self as av, ColorCodes, Decoded, Original, Packet, Stream};
use framestay_core::color::Color;
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::Failure;
use framestay_core::settings::Bridge;
use framestay_core::traffic::Traffic;
use framestay_gpu::{Direction, Gpu, GpuPool};
use framestay_interop::{self as interop, HostPool};
use framestay_prores::decoder::gpu::{BATCH, Batch, Decoder, Kernels, Target, Upload};
use framestay_prores::decoder::{CodedFrame, Output};
use std::collections::VecDeque;

/// More pictures than any route holds at once. Buffers are made only as they are needed.
const MOST_PICTURES: usize = 96;

/// So many frames after a seek are each decoded at once, since a still or a reader may want no others.
const EAGER_FRAMES: usize = 3;

/// The `prores-gpu` decoder. Its frames are in the kernels' buffers. It gives those of one batch while the next is
/// decoded, since only then is it known which are damaged.
pub struct ProresDecoder {
    decoder: Decoder,
    output: Output,
    original: Option<Original>,
    pictures: GpuPool,
    alphas: GpuPool,
    /// The frames that transparency is read back into, in a job that keeps it.
    host_alphas: Option<HostPool>,
    traffic: Traffic,
    /// The batch that is being filled, with what is to come of each of its packets.
    uploads: Vec<Upload>,
    waiting: Vec<av::Result<Pending>>,
    /// The batches that have been submitted, oldest first.
    in_flight: VecDeque<(Batch, Vec<av::Result<Pending>>)>,
    ready: VecDeque<av::Result<av::Frame>>,
    /// The packets since the start or the last reset.
    packets_sent: usize,
    has_ended: bool,
}

/// A frame whose pixels the GPU may still be writing.
struct Pending {
    /// The frame's packet, without its bytes.
    packet: Packet,
    format: PictureFormat,
    decoded: Decoded,
    target: Target,
}

impl ProresDecoder {
    pub fn open(context: &OpenContext, _: &Stream) -> Result<Box<dyn VideoDecoder>, Failure> {
        let route = context.route;
        let setup = route.decoder.expect("the route has a decoder");
        let part = setup.part();
        let index = setup.gpu.ok_or_else(|| blame(part)("it needs a GPU"))?;
        let format = context.video.facts.format;
        let keeps_alpha = route.target.keeps_source_alpha(context.request.settings);
        let output = Output { depth: format.pixel.depth, lays_over_black: !keeps_alpha };

        // The decoder's pools outlast the route that it was opened on.
        let cancel_scope = &context.resources.hardware.cancel_scope();
        let context = OpenContext { cancel_scope, ..*context };
        let open = context.gpu(index, part)?;
        let decoder = open.with_kernels(
            |gpu: &Gpu| Kernels::new(gpu.device()),
            |kernels| Decoder::new(&open.gpu, kernels, output, cancel_scope),
        );
        open.gpu.check().map_err(blame(part))?;
        tracing::debug!("the decoder's kernels are compiled");

        let pool = |is_read_back: bool| {
            let descriptor = PoolDescriptor {
                gpu: &open.gpu,
                bridge: if is_read_back { route.edges.through_host() } else { Bridge::Copy },
                direction: Direction::Out,
                layout: format.layout(),
                slots: 0,
            };
            context.pool(descriptor, part).map(|pool| pool.growing_to(MOST_PICTURES))
        };
        Ok(Box::new(Self {
            decoder,
            output,
            original: context.video.original,
            pictures: pool(route.reads_decoder_back())?,
            alphas: pool(keeps_alpha)?,
            host_alphas: keeps_alpha.then(|| HostPool::new(cancel_scope)),
            traffic: context.resources.stats.traffic.clone(),
            uploads: Vec::new(),
            waiting: Vec::new(),
            in_flight: VecDeque::new(),
            ready: VecDeque::new(),
            packets_sent: 0,
            has_ended: false,
        }))
    }

    fn upload(&mut self, packet: &Packet, frame: &CodedFrame) -> interop::Result<Pending> {
        // The frame's tags settle its colour later.
        let pixel = self.output.pixel(frame);
        let format = PictureFormat { size: frame.size, pixel, color: Color::BT709 };
        let mut target = Target { picture: self.pictures.acquire(format)?, alpha: None };
        if frame.alpha_bits.is_some() {
            target.alpha = Some(self.alphas.acquire(PictureFormat::alpha(frame.size))?);
        }
        let packet = packet.with_data(&[])?;
        self.uploads.push(self.decoder.upload(frame, target.clone())?);

        let [primaries, transfer, matrix] = frame.color_codes.map(u32::from);
        let decoded = Decoded {
            color: Some(ColorCodes { primaries, transfer, matrix, is_full_range: false }),
            fields: frame.fields,
            is_keyframe: true,
            is_damaged: false,
        };
        Ok(Pending { packet, format, decoded, target })
    }

    fn is_eager(&self) -> bool {
        self.has_ended || self.packets_sent <= EAGER_FRAMES
    }

    /// Waits for the oldest batch, and makes its frames ready.
    fn finish_batch(&mut self) -> interop::Result<()> {
        let Some((batch, outcomes)) = self.in_flight.pop_front() else { return Ok(()) };
        let mut verdicts = self.decoder.finish(batch)?.into_iter();
        for outcome in outcomes {
            let frame = match outcome {
                Ok(pending) => Ok(self.frame_of(pending, verdicts.next() == Some(true))?),
                Err(damage) => Err(damage),
            };
            self.ready.push_back(frame);
        }
        Ok(())
    }

    fn frame_of(&mut self, pending: Pending, is_damaged: bool) -> interop::Result<av::Frame> {
        let Pending { packet, format, decoded, target } = pending;
        let mut alpha = None;
        if let Some((pool, pixels)) = self.host_alphas.as_mut().zip(target.alpha) {
            let format = PictureFormat::alpha(format.size);
            alpha = Some(pool.frame(format, |bytes| Ok(pixels.read(bytes)?))?);
            self.traffic.count_to_host(format.layout().pixel_bytes());
        }

        let mut frame = av::Frame::foreign(format.size, format.pixel, target.picture, alpha)?;
        frame.describe(&packet, self.original, Decoded { is_damaged, ..decoded });
        frame.set_time(packet.time());
        Ok(frame)
    }
}

fn failure(error: impl std::fmt::Display) -> av::Error {
    av::Error::new(error.to_string())
}

impl VideoDecoder for ProresDecoder {
    fn send(&mut self, packet: Option<&Packet>) -> av::Result<()> {
        self.has_ended = packet.is_none();
        // No frame refers to another, so one that an edit list hides is of no use.
        if let Some(packet) = packet.filter(|packet| !packet.is_hidden()) {
            // Damage waits for its turn too, so that it is reported at its own time.
            let outcome = match CodedFrame::parse(packet.data()) {
                Ok(frame) => Ok(self.upload(packet, &frame).map_err(failure)?),
                Err(bad) => Err(av::Error::damage(&bad.to_string())),
            };
            self.waiting.push(outcome);
            self.packets_sent += 1;
        }

        if self.waiting.len() == BATCH || (self.is_eager() && !self.waiting.is_empty()) {
            let outcomes = std::mem::take(&mut self.waiting);
            let batch = self.decoder.submit(std::mem::take(&mut self.uploads)).map_err(failure)?;
            self.in_flight.push_back((batch, outcomes));
        }
        Ok(())
    }

    fn receive(&mut self) -> av::Result<Option<av::Frame>> {
        if self.ready.is_empty() && (self.in_flight.len() > 1 || self.is_eager()) {
            self.finish_batch().map_err(failure)?;
        }
        self.ready.pop_front().transpose()
    }

    fn reset(&mut self) {
        self.uploads.clear();
        self.waiting.clear();
        self.in_flight.clear();
        self.ready.clear();
        self.packets_sent = 0;
        self.has_ended = false;
    }
}
