//! Where a temporal filter runs, and the frames that it writes there.

use crate::context::{MemoryKind, OpenContext, PoolDescriptor};
use crate::runtime::{Error, GPU_SLOTS, Result};
use framestay_core::layout::{Plane, PlaneMut};
use framestay_core::pixel::PictureFormat;
use framestay_core::plan::Failure;
use framestay_core::settings::Bridge;
use framestay_core::threads::Threads;
use framestay_gpu::{Direction, Gpu, GpuPixels, GpuPool};
use framestay_interop::{Frame, HostPool, Memory};
use framestay_temporal::gpu::Kernels;
use std::fmt::Display;

/// A filter whose work is done by a `G` on a GPU, or by a `C` on the CPU. That is made for one format.
pub enum Place<G, C> {
    Gpu(OnGpu, Option<G>),
    Host(OnHost, Option<C>),
}

/// What a filter writes, for a frame of this format.
#[derive(Clone, Copy)]
pub enum Layer {
    Picture(PictureFormat),
    Alpha(PictureFormat),
}

impl Layer {
    /// The layer's own format, and its pool among those for pictures and for transparency.
    fn in_pools<T>(self, [pictures, alphas]: &mut [T; 2]) -> (PictureFormat, &mut T) {
        match self {
            Self::Picture(format) => (format, pictures),
            Self::Alpha(format) => (PictureFormat::alpha(format.size), alphas),
        }
    }
}

impl<G, C> Place<G, C> {
    /// Opens the place for frames like `format`, which leave by `bridge`. Later stages keep up to `frames_held` of them.
    pub fn open(
        context: &OpenContext,
        format: PictureFormat,
        bridge: Bridge,
        frames_held: usize,
    ) -> Result<Self, Failure> {
        let Some(open) = context.filter_gpu else {
            let threads = context.resources.share.threads();
            return Ok(Self::Host(
                OnHost { threads, outputs: [(); 2].map(|()| HostPool::new(context.cancel_scope)) },
                None,
            ));
        };
        let pool = |bridge, format: PictureFormat| {
            let descriptor = PoolDescriptor {
                gpu: &open.gpu,
                bridge,
                direction: Direction::Out,
                layout: format.layout(),
                slots: GPU_SLOTS + frames_held,
            };
            context.pool(descriptor, context.filter_part())
        };
        let outputs =
            [pool(bridge, format)?, pool(Bridge::Copy, PictureFormat::alpha(format.size))?];
        let kernels = open.with_kernels(Kernels::new, Kernels::clone);
        Ok(Self::Gpu(OnGpu { gpu: open.gpu.clone(), kernels, outputs }, None))
    }

    pub fn memory(&self) -> MemoryKind {
        match self {
            Self::Gpu(place, _) => MemoryKind::Gpu(place.gpu.clone()),
            Self::Host(..) => MemoryKind::SYSTEM,
        }
    }

    /// Makes the worker anew, by whichever of the two functions suits the place.
    pub fn renew<E: Display>(
        &mut self,
        on_gpu: impl FnOnce(&Kernels) -> Result<G, E>,
        on_host: impl FnOnce() -> C,
    ) -> Result<()> {
        match self {
            Self::Gpu(place, worker) => {
                *worker = Some(on_gpu(&place.kernels).map_err(Error::failed)?)
            }
            Self::Host(_, worker) => *worker = Some(on_host()),
        }
        Ok(())
    }

    /// Has the worker read a `frame`.
    pub fn read(
        &mut self,
        frame: &Frame,
        on_gpu: impl FnOnce(&mut G, &mut wgpu::ComputePass, &wgpu::Buffer) -> framestay_gpu::Result<()>,
        on_host: impl FnOnce(&mut C, &[Plane]) + Send,
    ) -> Result<()>
    where
        C: Send,
    {
        match self {
            Self::Gpu(place, worker) => {
                let pixels = frame.gpu_pixels().map_err(Error::failed)?;
                place.submit(&[pixels], |pass| on_gpu(made(worker), pass, pixels.buffer()))
            }
            Self::Host(place, worker) => {
                let planes = frame.planes().map_err(Error::failed)?;
                place.threads.run(|| on_host(made(worker), &planes));
                Ok(())
            }
        }
    }

    /// Has the worker write a `layer` of a new frame.
    pub fn write(
        &mut self,
        layer: Layer,
        on_gpu: impl FnOnce(&mut G, &mut wgpu::ComputePass, &wgpu::Buffer) -> framestay_gpu::Result<()>,
        on_host: impl FnOnce(&mut C, &mut [PlaneMut]) + Send,
    ) -> Result<Memory>
    where
        C: Send,
    {
        self.write_reading(layer, None, on_gpu, on_host)
    }

    /// The same, where kernels also read a `source`.
    pub fn write_reading<E: Display>(
        &mut self,
        layer: Layer,
        source: Option<&GpuPixels>,
        on_gpu: impl FnOnce(&mut G, &mut wgpu::ComputePass, &wgpu::Buffer) -> Result<(), E>,
        on_host: impl FnOnce(&mut C, &mut [PlaneMut]) + Send,
    ) -> Result<Memory>
    where
        C: Send,
    {
        match self {
            Self::Gpu(place, worker) => {
                let (format, pool) = layer.in_pools(&mut place.outputs);
                let pixels = pool.acquire(format).map_err(Error::failed)?;
                place.submit(&Vec::from_iter(source.into_iter().chain([&pixels])), |pass| {
                    on_gpu(made(worker), pass, pixels.buffer())
                })?;
                Ok(Memory::Gpu(pixels))
            }
            Self::Host(OnHost { threads, outputs }, worker) => {
                let fill = |target: &mut [PlaneMut]| threads.run(|| on_host(made(worker), target));
                let (format, pool) = layer.in_pools(outputs);
                pool.frame_with_planes(format, fill).map(Memory::System).map_err(Error::failed)
            }
        }
    }
}

fn made<T>(worker: &mut Option<T>) -> &mut T {
    worker.as_mut().expect("a filter makes its worker when it first meets a format")
}

pub struct OnGpu {
    gpu: Gpu,
    kernels: Kernels,
    outputs: [GpuPool; 2],
}

impl OnGpu {
    /// Submits one pass that binds these `pixels`.
    fn submit<E: Display>(
        &self,
        pixels: &[&GpuPixels],
        record: impl FnOnce(&mut wgpu::ComputePass) -> Result<(), E>,
    ) -> Result<()> {
        let mut commands = self.gpu.encoder();
        let mut pass = commands.begin_compute_pass(&Default::default());
        record(&mut pass).map_err(Error::failed)?;
        drop(pass);
        self.gpu.submit(commands, pixels).map_err(Error::failed)
    }
}

pub struct OnHost {
    threads: Threads,
    outputs: [HostPool; 2],
}
