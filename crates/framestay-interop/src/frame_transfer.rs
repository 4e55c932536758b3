//! Takes frames from whatever memory they are in to the memory that their consumer accepts.
//!
//! Every pixel that passes between system memory and a GPU is counted here.

use crate::surface::SurfaceBridge;
use crate::{Error, Frame, FrameInfo, HostPool, Memory, Result};
use framestay_av as av;
use framestay_core::layout::Plane;
use framestay_core::pixel::PictureFormat;
use framestay_core::pool::CancelScope;
use framestay_core::settings::Bridge;
use framestay_core::traffic::Traffic;
use framestay_core::watchdog::{CODEC_TIME_LIMIT, Watchdog};
use framestay_gpu::cuda::{Context, Event, Region, Stream};
use framestay_gpu::{GpuPixels, GpuPool};
use std::collections::VecDeque;
use std::sync::Arc;

/// The memory that a consumer takes frames in.
pub enum Accepts {
    /// Buffers of this pool, for kernels.
    Gpu(GpuPool),
    /// Memory that outlasts the kernels' device.
    Outside(Outside),
}

/// Memory outside the kernels' buffers, in which FFmpeg's encoders and the CPU take frames.
#[derive(Clone)]
pub enum Outside {
    /// System memory.
    System,
    /// System memory, from which the consumer's own driver sends each frame to a GPU.
    SystemThenGpu,
    /// Surfaces of this pool, for an encoder.
    Surfaces(Arc<av::SurfacePool>),
}

/// One place in a job where frames may change memory. It takes the cheapest way that its rung allows.
pub struct FrameTransfer {
    accepts: Accepts,
    copier: Copier,
}

struct Copier {
    /// The bottom rung does without pinned memory.
    pins: bool,
    host: HostPool,
    /// The frames that transparency is downloaded into.
    alphas: HostPool,
    traffic: Traffic,
    /// Decoded frames whose copies may still be running.
    in_flight: VecDeque<(Event, av::Frame)>,
    /// The thread that downloads a decoder's surfaces under a time limit. The first download starts it.
    watchdog: Option<Watchdog>,
    /// The way to or from surfaces that passes no system memory, if the route has one.
    surfaces: Option<SurfaceBridge>,
}

impl FrameTransfer {
    /// How many of a decoder's frames it keeps after passing their copies on. Each pins a surface.
    pub const FRAMES_HELD: usize = 2;

    /// A transfer that counts into `traffic` and dies with `job`.
    pub fn new(accepts: Accepts, bridge: Bridge, traffic: &Traffic, job: &CancelScope) -> Self {
        let pins = bridge != Bridge::Copy;
        Self {
            accepts,
            copier: Copier {
                pins,
                host: HostPool::new(job),
                alphas: HostPool::new(job),
                traffic: traffic.clone(),
                in_flight: VecDeque::new(),
                watchdog: None,
                surfaces: None,
            },
        }
    }

    /// Makes the transfer copy between surfaces and the kernels' buffers on the GPU.
    pub fn use_bridge(&mut self, bridge: SurfaceBridge) {
        self.copier.surfaces = Some(bridge);
    }

    /// The same picture, in the memory that the consumer accepts.
    pub fn carry(&mut self, frame: Frame) -> Result<Frame> {
        let Frame { info, memory, alpha, dynamic_hdr } = frame;
        if let Memory::System(frame) | Memory::Cuda(frame) | Memory::Surface(frame) = &memory
            && (frame.size(), frame.pixel()) != (info.format.size, Some(info.format.pixel))
        {
            return Err(Error::Unfit("a frame's memory does not have the frame's format".into()));
        }

        let copier = &mut self.copier;
        let memory = match &mut self.accepts {
            Accepts::Outside(Outside::System) => {
                Memory::System(copier.move_to_system(&info, memory)?)
            }
            Accepts::Outside(Outside::SystemThenGpu) => {
                copier.traffic.count_to_gpu(info.layout().pixel_bytes());
                Memory::System(copier.move_to_system(&info, memory)?)
            }
            Accepts::Gpu(pool) => Memory::Gpu(copier.move_to_gpu(&info, memory, pool)?),
            Accepts::Outside(Outside::Surfaces(pool)) => {
                copier.move_to_surface(&info, memory, pool)?.into()
            }
        };
        let alpha = alpha.map(|alpha| copier.move_alpha_to_system(&info, alpha)).transpose()?;
        Ok(Frame { info, memory, alpha, dynamic_hdr })
    }
}

impl Copier {
    /// VA-API and Direct3D only queue their decoding, so a decoder that hangs does so here.
    fn download(&mut self, surface: av::Frame, info: &FrameInfo) -> Result<av::Frame> {
        let failed = |cause: &dyn std::fmt::Display| {
            av::Error::new(format!("fetching a decoded frame: {cause}"))
        };
        let target = self.host.acquire(None, info.format)?;
        let watchdog = match &mut self.watchdog {
            Some(watchdog) => watchdog,
            none => none.insert(Watchdog::start(CODEC_TIME_LIMIT).map_err(|error| failed(&error))?),
        };
        Ok(watchdog.call(move || surface.download(target)).map_err(|hung| failed(&hung))??)
    }

    fn move_to_system(&mut self, info: &FrameInfo, memory: Memory) -> Result<av::Frame> {
        let layout = info.layout();
        let frame =
            match memory {
                Memory::System(frame) => return Ok(frame),
                Memory::Gpu(pixels) => {
                    let pinned_in = pixels.shared_with();
                    self.host
                        .frame_pinned_in(pinned_in, info.format, |bytes| Ok(pixels.read(bytes)?))?
                }
                Memory::Cuda(frame) => {
                    let (source, stream) = cuda_region(&frame)?;
                    let pinned_in = self.pins.then_some(stream.context());
                    self.host.frame_pinned_in(pinned_in, info.format, |bytes| {
                        let target = Region::host(bytes, &layout);
                        // SAFETY: both sides have the frame's format. A pinned target is given up if the copy does not
                        // end, as `Stream::finish` demands.
                        let enqueued = unsafe { stream.copy(&source, &target, &layout) };
                        Ok(enqueued.and(stream.finish())?)
                    })?
                }
                Memory::Surface(frame) => self.download(frame, info)?,
            };
        self.traffic.count_to_host(layout.pixel_bytes());
        Ok(frame)
    }

    fn move_alpha_to_system(&mut self, info: &FrameInfo, alpha: Memory) -> Result<Memory> {
        let Memory::Gpu(pixels) = &alpha else { return Ok(alpha) };
        let format = PictureFormat::alpha(info.format.size);
        self.traffic.count_to_host(format.layout().pixel_bytes());
        self.alphas.frame(format, |bytes| Ok(pixels.read(bytes)?)).map(Memory::System)
    }

    fn move_to_gpu(
        &mut self,
        info: &FrameInfo,
        memory: Memory,
        pool: &mut GpuPool,
    ) -> Result<GpuPixels> {
        if let Memory::Gpu(pixels) = &memory
            && pixels.gpu().is(pool.gpu())
        {
            return Ok(pixels.clone());
        }
        let layout = info.layout();
        let direct =
            cuda_context(&memory).is_some_and(|context| pool.shared_with() == Some(context));
        let pixels = pool.acquire(info.format)?;
        if let (Memory::Surface(surface), Some(bridge)) = (&memory, &mut self.surfaces) {
            return bridge.copy(surface, &pixels).map(|()| pixels);
        }

        match memory {
            Memory::Cuda(frame) if direct => {
                let (source, stream) = cuda_region(&frame)?;
                // SAFETY: both sides have the frame's format. The port outlives its work, and the
                // frame is held until its copy has run.
                let enqueued = pixels
                    .with_cuda(&stream, &|shared| unsafe { stream.copy(&source, shared, &layout) });
                self.hold(stream.mark()?, frame)?;
                enqueued?;
            }
            memory => {
                pixels.write(&planes(&self.move_to_system(info, memory)?)?)?;
                self.traffic.count_to_gpu(layout.pixel_bytes());
            }
        }
        Ok(pixels)
    }

    fn move_to_surface(
        &mut self,
        info: &FrameInfo,
        memory: Memory,
        pool: &av::SurfacePool,
    ) -> Result<av::Frame> {
        let layout = info.layout();
        if let (Memory::Gpu(pixels), Some(bridge)) = (&memory, &mut self.surfaces)
            && bridge.reaches(pixels)
        {
            let surface = fitting_surface(pool, info)?;
            return bridge.copy(&surface, pixels).map(|()| surface);
        }
        if !pool.is_cuda() {
            self.traffic.count_to_gpu(layout.pixel_bytes());
            return Ok(pool.upload(self.move_to_system(info, memory)?)?);
        }

        let surface = fitting_surface(pool, info)?;
        let (target, stream) = cuda_region(&surface)?;
        let direct = cuda_context(&memory) == Some(stream.context());

        // SAFETY: both sides have the frame's format. The surface is given up if a copy does not end, as
        // `Stream::finish` demands.
        let copied = unsafe {
            match memory {
                Memory::Gpu(pixels) if direct => pixels
                    .with_cuda(&stream, &|shared| stream.copy(shared, &target, &layout))
                    .and(stream.finish()),
                // An encoder holds frames for longer than a decoder can spare its surfaces.
                Memory::Cuda(frame) if direct => {
                    let (source, decoding) = cuda_region(&frame)?;
                    decoding.copy(&source, &target, &layout).and(decoding.finish())
                }
                memory => {
                    let frame = self.move_to_system(info, memory)?;
                    let source = Region::planes(&planes(&frame)?);
                    self.traffic.count_to_gpu(layout.pixel_bytes());
                    stream.copy(&source, &target, &layout).and(stream.finish())
                }
            }
        };
        if let Err(error) = copied {
            std::mem::forget(surface);
            return Err(error.into());
        }
        Ok(surface)
    }

    /// Keeps `frame` until `copied` is reached, and lets go of older ones.
    fn hold(&mut self, copied: Event, frame: av::Frame) -> Result<()> {
        self.in_flight.push_back((copied, frame));
        while let Some((oldest, _)) = self.in_flight.front() {
            if self.in_flight.len() <= FrameTransfer::FRAMES_HELD && !oldest.is_reached()? {
                break;
            }
            oldest.wait()?;
            self.in_flight.pop_front();
        }
        Ok(())
    }
}

impl Drop for Copier {
    fn drop(&mut self) {
        for (copied, frame) in self.in_flight.drain(..) {
            if copied.wait().is_err() {
                std::mem::forget(frame); // A stuck copy may still read it.
            }
        }
    }
}

fn fitting_surface(pool: &av::SurfacePool, info: &FrameInfo) -> Result<av::Frame> {
    let surface = pool.take()?;
    if (surface.size(), surface.pixel()) != (info.format.size, Some(info.format.pixel)) {
        return Err(Error::Unfit("a frame does not fit the encoder's surfaces".into()));
    }
    Ok(surface)
}

/// The context in which CUDA can reach the pixels where they are.
fn cuda_context(memory: &Memory) -> Option<Context> {
    match memory {
        Memory::Cuda(frame) => cuda_region(frame).ok().map(|(_, stream)| stream.context()),
        Memory::Gpu(pixels) => pixels.shared_with(),
        Memory::System(_) | Memory::Surface(_) => None,
    }
}

/// Where one of FFmpeg's CUDA frames lies, and the stream in whose order it is used. Both last only as long as the frame.
fn cuda_region(frame: &av::Frame) -> Result<(Region, Stream)> {
    let Some(av::CudaPlanes { context, stream, planes }) = frame.cuda_planes() else {
        return Err(Error::Unfit("a frame is not in CUDA's memory".into()));
    };
    // SAFETY: `open_codec_device` made the frame's device on a primary context. The frame keeps that device's stream,
    // and each caller holds the frame for as long as it uses the stream.
    let stream = unsafe { Stream::borrowed(context.cast(), stream.cast()) };
    Ok((Region::device_planes(planes), stream))
}

fn planes(frame: &av::Frame) -> Result<Vec<Plane<'_>>> {
    frame
        .planes()
        .ok_or_else(|| Error::Unfit(format!("frames of {} cannot be copied", frame.format_name())))
}
