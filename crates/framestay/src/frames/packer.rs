//! The last step of a picture: from planes of green, blue and red into its part of a tensor.

use crate::{Error, Result};
use framestay_core::layout::FrameLayout;
use framestay_core::plan::Failure;
use framestay_core::tensor::Packing;
use framestay_core::threads::Threads;
use framestay_core::traffic::Traffic;
use framestay_engine::context::{MemoryKind, OpenContext, OpenGpu, PoolDescriptor, blame};
use framestay_engine::sink::Consumer;
use framestay_gpu::{Direction, Gpu, GpuPool};
use framestay_interop::Frame;
use framestay_interop::tensor::{Cuda, Part, TensorTransfer};
use framestay_picture::cpu;
use framestay_picture::gpu::TensorStep;

enum Way {
    Cpu(Threads),
    Kernels { gpu: Gpu, step: Box<TensorStep>, buffers: GpuPool },
}

pub struct Packer {
    way: Way,
    tensor_transfer: TensorTransfer,
    packing: Packing,
}

impl Packer {
    pub fn new(packing: Packing, cuda: Option<Cuda>, traffic: &Traffic) -> Result<Self> {
        Ok(Self {
            way: Way::Cpu(Threads::usual()),
            tensor_transfer: TensorTransfer::new(cuda, traffic).map_err(Error::failed)?,
            packing,
        })
    }

    /// The part is finished on return.
    pub fn pack(&mut self, picture: &Frame, part: &mut Part) -> Result<()> {
        self.try_pack(picture, part).map_err(Error::failed)
    }

    fn try_pack(&mut self, picture: &Frame, part: &mut Part) -> framestay_interop::Result<()> {
        match &mut self.way {
            Way::Kernels { gpu, step, buffers } => {
                let pixels = picture.gpu_pixels()?;
                let tensor = buffers.take()?;
                let mut commands = gpu.encoder();
                let mut pass = commands.begin_compute_pass(&Default::default());
                step.record(&mut pass, pixels.buffer(), tensor.buffer());
                drop(pass);
                gpu.submit(commands, &[pixels, &tensor])?;
                self.tensor_transfer.unload(&tensor, part)
            }
            Way::Cpu(threads) => {
                let planes = picture.planes()?;
                self.tensor_transfer.fill(part, |bytes| {
                    threads.run(|| cpu::to_tensor(&planes, &self.packing, bytes));
                    Ok(())
                })
            }
        }
    }
}

/// Pictures are packed on the device of the route's filters.
impl Consumer for Packer {
    fn connect(&mut self, context: &OpenContext) -> Result<MemoryKind, Failure> {
        self.way = Way::Cpu(Threads::usual());
        let Some(OpenGpu { gpu, kernels, .. }) = context.filter_gpu else {
            return Ok(MemoryKind::SYSTEM);
        };
        let user = context.filter_part();
        let size = context.route.target.format.size;
        let step = TensorStep::to_tensor(kernels, size, &self.packing).map_err(blame(user))?;
        gpu.check().map_err(blame(user))?;

        let bytes = self.packing.arrangement(size).bytes();
        let descriptor = PoolDescriptor {
            gpu,
            bridge: context.route.edges.out_of_sink,
            direction: Direction::Out,
            layout: FrameLayout::flat(bytes.next_multiple_of(4)),
            slots: 1,
        };
        let buffers = context.pool(descriptor, user)?;
        self.way = Way::Kernels { gpu: gpu.clone(), step: Box::new(step), buffers };
        Ok(MemoryKind::Gpu(gpu.clone()))
    }
}
