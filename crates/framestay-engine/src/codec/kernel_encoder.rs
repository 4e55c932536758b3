//! Our own H.264 and HEVC encoders, which run in kernels.

use super::VideoEncoder;
use crate::context::{MemoryKind, OpenContext, blame};
use crate::runtime::{Error, JobStats, Result, Warning};
use framestay_av::{Description, Packet, PacketTiming};
use framestay_core::plan::{EncoderSetup, Failure};
use framestay_encoding::gpu::{GpuBackend, KernelCoder, Kernels, try_out};
use framestay_encoding::reference::ScalarCoder;
use framestay_encoding::{Cap, Encoder, Format, Options, Rate, Timing};
use framestay_gpu::Gpu;
use framestay_interop::Frame;
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const CAP_BROKEN: &str = "the video passes --max-bitrate even at the coarsest quantiser; a smaller picture would keep to it";

/// The `h264-gpu` or `hevc-gpu` encoder.
pub struct KernelEncoder<S: KernelCoder> {
    description: Description,
    gpu: Gpu,
    encoder: Encoder<GpuBackend<S>>,
    /// How many frames the encoder takes at once.
    batch: usize,
    owes_keyframe: bool,
    stats: JobStats,
}

impl<S: KernelCoder + ScalarCoder> KernelEncoder<S> {
    pub fn open(
        context: &OpenContext,
        setup: &EncoderSetup,
    ) -> Result<Box<dyn VideoEncoder>, Failure> {
        let part = setup.part();
        let facts = context.video_facts();
        let mut named = setup.options.clone();
        if let Some(interval) = context.request.keyframe_interval() {
            setup.leave_room_for(interval, facts.frame_rate, &mut named);
        }
        let (Some(index), Some(options)) = (setup.gpu, options_of(&named)) else {
            return Err(blame(part)("it needs a GPU, an effort and a rate"));
        };
        let format = Format { picture: facts.target.format, frame_rate: facts.frame_rate };

        let open = context.gpu(index, part)?;
        let open_backend =
            |kernels: &DeviceKernels<S>| kernels.backend(&open.gpu, &format, &options);
        let backend =
            open.with_kernels(DeviceKernels::compile, open_backend).map_err(blame(part))?;
        tracing::debug!("{} is open, with {options:?}", setup.encoder);

        let encoder = Encoder::new(backend, &format, &options, context.resources.share.threads());
        let description =
            Description::coded(&facts, encoder.headers(), S::REORDERING).map_err(blame(part))?;
        let stats = context.resources.stats.clone();
        Ok(Box::new(Self {
            description,
            gpu: open.gpu,
            encoder,
            batch: S::batch(&format),
            owes_keyframe: false,
            stats,
        }))
    }
}

/// A device's kernels, which must pass a trial before their first use.
struct DeviceKernels<S> {
    kernels: Kernels<S>,
    has_passed: AtomicBool,
}

impl<S: KernelCoder + ScalarCoder> DeviceKernels<S> {
    fn compile(gpu: &Gpu) -> Self {
        Self { kernels: Kernels::new(gpu.device()), has_passed: AtomicBool::new(false) }
    }

    fn backend(
        &self,
        gpu: &Gpu,
        format: &Format,
        options: &Options,
    ) -> framestay_encoding::Result<GpuBackend<S>> {
        if !self.has_passed.load(Relaxed) {
            try_out(gpu, &self.kernels)?;
            self.has_passed.store(true, Relaxed);
        }
        GpuBackend::new(gpu, &self.kernels, format, options)
    }
}

/// Reads options that have FFmpeg's names.
fn options_of(named: &[(&str, String)]) -> Option<Options> {
    fn value<T: FromStr>(named: &[(&str, String)], name: &str) -> Option<T> {
        named.iter().find(|(key, _)| *key == name)?.1.parse().ok()
    }
    let cap = value(named, "maxrate").zip(value(named, "bufsize"));
    Some(Options {
        rate: value(named, "b").map(Rate::Bitrate).or(value(named, "crf").map(Rate::Crf))?,
        cap: cap.map(|(bitrate, buffer)| Cap { bitrate, buffer }),
        effort: value(named, "effort")?,
        keyframe_interval: value(named, "g")?,
        follows_cuts: value(named, "sc_threshold") != Some(0),
    })
}

impl<S: KernelCoder> VideoEncoder for KernelEncoder<S> {
    fn description(&self) -> &Description {
        &self.description
    }

    fn accepts(&self) -> MemoryKind {
        MemoryKind::Gpu(self.gpu.clone())
    }

    /// The encoder keeps less than one batch of frames. A second batch of slots spares the decoder from waiting for
    /// buffers that the GPU has not read yet.
    fn frames_held(&self) -> usize {
        2 * self.batch
    }

    fn reordering(&self) -> u32 {
        S::REORDERING
    }

    fn force_keyframe(&mut self) {
        self.owes_keyframe = true;
    }

    fn send(&mut self, frame: Option<Frame>) -> Result<()> {
        let Some(frame) = frame else {
            self.encoder.finish();
            return Ok(());
        };
        let seconds = frame.info.duration.to_duration().as_secs_f64();
        let is_keyframe = std::mem::take(&mut self.owes_keyframe);
        let timing = Timing { pts: frame.info.time.ticks, seconds, is_keyframe };
        let pixels = frame.gpu_pixels().map_err(Error::failed)?;
        self.encoder.send(pixels.clone(), timing).map_err(Error::failed)
    }

    fn receive(&mut self) -> Result<Option<Packet>> {
        let Some(packet) = self.encoder.receive().map_err(Error::failed)? else { return Ok(None) };
        if packet.breaks_cap {
            self.stats.warn(Warning::Advice(CAP_BROKEN.into()));
        }
        let timing = PacketTiming {
            pts: packet.pts,
            is_keyframe: packet.is_keyframe,
            ..PacketTiming::default()
        };
        Packet::new(&packet.data, timing).map(Some).map_err(Error::failed)
    }
}
