//! ONNX Runtime's CUDA and TensorRT providers, on tensors that our kernels fill and read where they lie.

use super::{Binding, Layout, Provider, is_fed_anew};
use crate::device::{Dispatch, Kernel};
use crate::ends::{self, constants};
use crate::network::Feed;
use crate::{Device, Error, Inference, MustStop, Result, Sources};
use framestay_core::layout::FrameLayout;
use framestay_core::pool::CancelScope;
use framestay_core::settings::Bridge;
use framestay_gpu::{Direction, GpuPixels, GpuPool};

/// A tensor in memory that Vulkan and CUDA share, with the kernel that fills or reads it.
struct Shared {
    memory: GpuPixels,
    dispatch: Dispatch,
}

/// Runs one inference on frames in an NVIDIA GPU's memory.
pub struct OnCuda {
    device: Device,
    binding: Binding,
    tiles: Vec<wgpu::Buffer>,
    inputs: Vec<Shared>,
    result: Shared,
}

fn describe(layout: Layout) -> String {
    let shape = layout.shape;
    let [to_channel, to_row, to_column] = layout.strides();
    let sizes = constants(&[
        ("CHANNELS", shape.channels),
        ("HEIGHT", shape.height),
        ("WIDTH", shape.width),
        ("WORDS", layout.words()),
    ]);
    let order = constants(&[
        ("TO_CHANNEL", to_channel),
        ("TO_ROW", to_row),
        ("TO_COLUMN", to_column),
        ("IS_HALF", layout.is_half.into()),
    ]);
    [&sizes, &order, include_str!("tensor.wgsl")].concat()
}

/// Kernels that fill a tensor, and one that reads one.
#[cfg(test)]
pub fn tensor_kernels(inference: &Inference) -> [String; 3] {
    let shape = crate::network::Shape::new(3, inference.sides());
    let tensor = describe(Layout { shape, channels_last: false, is_half: true, rank: 4 });
    let tiling = inference.tiling(&inference.model.for_runtime, super::TILE_PIXELS).unwrap();
    [fill(inference, Feed::Picture), fill(inference, Feed::Phase), ends::exit(inference, &tiling).0]
        .map(|kernel| tensor.clone() + &kernel)
}

fn fill(inference: &Inference, feed: Feed) -> String {
    ends::entrance(inference, feed) + include_str!("fill_tensor.wgsl")
}

impl Shared {
    fn new(
        device: &Device,
        layout: Layout,
        source: String,
        groups: [u32; 3],
        job: &CancelScope,
    ) -> Result<Self> {
        // The host waits for ONNX Runtime anyway, so semaphores would gain nothing.
        let bytes = FrameLayout::flat(layout.words() * 4);
        let memory =
            GpuPool::new(&device.gpu, Bridge::CpuWait, Direction::In, bytes, 1, job)?.take()?;
        let kernel = Kernel {
            source: describe(layout) + &source,
            groups,
            touches_frame: true,
            ..Kernel::default()
        };
        let dispatch = device.prepare(&[(&kernel, memory.buffer())])?.remove(0);
        Ok(Self { memory, dispatch })
    }

    /// Submits its kernel, whose `bindings` have this `model_frame`.
    fn submit(
        &mut self,
        device: &Device,
        model_frame: &GpuPixels,
        bindings: &wgpu::BindGroup,
    ) -> Result<()> {
        let mut commands = device.gpu.encoder();
        self.dispatch.record(&mut commands.begin_compute_pass(&Default::default()), Some(bindings));
        Ok(device.gpu.submit(commands, &[model_frame, &self.memory])?)
    }
}

impl OnCuda {
    /// `provider` names the card that `device` is on. The tensors die with `job`.
    pub fn new(
        device: &Device,
        inference: &Inference,
        provider: Provider,
        job: &CancelScope,
    ) -> Result<Self> {
        if matches!(provider, Provider::Cpu { .. }) {
            return Err(Error::Engine("the CPU cannot reach a GPU's memory".into()));
        }
        let binding = Binding::new(inference, provider)?;
        let input = |&(feed, layout): &(Feed, Layout)| {
            let source = fill(inference, feed);
            let rows = layout.words().div_ceil(layout.shape.width);
            Shared::new(device, layout, source, ends::groups([rows, layout.shape.width], 1), job)
        };
        let (exit, exit_groups) = ends::exit(inference, &binding.tiling);
        let mut ready = Self {
            inputs: binding.inputs.iter().map(input).collect::<Result<_>>()?,
            result: Shared::new(device, binding.result, exit, exit_groups, job)?,
            tiles: ends::upload_tiles(device, &binding.tiling)?,
            device: device.clone(),
            binding,
        };
        // A provider finds out only now whether it has cuDNN, and memory enough.
        ready.infer().map(|()| ready)
    }

    fn infer(&mut self) -> Result<()> {
        let inputs = self.inputs.iter_mut().map(|shared| shared.memory.idle_address());
        let inputs: Vec<_> = inputs.collect::<framestay_gpu::Result<_>>()?;
        let result = self.result.memory.idle_address()?;
        // SAFETY: the buffers were made for the binding's layouts on the provider's card. No kernel is at work
        // on them, and none can be submitted while they are borrowed.
        unsafe { self.binding.run(&inputs, result) }
    }

    /// Makes one frame. The last tile's result may still be on its way into `target` on return.
    pub fn run(
        &mut self,
        sources: &Sources<GpuPixels>,
        target: &GpuPixels,
        must_stop: MustStop,
    ) -> Result<()> {
        for (index, tile) in self.tiles.clone().iter().enumerate() {
            for (shared, &(feed, _)) in self.inputs.iter_mut().zip(&self.binding.inputs) {
                if is_fed_anew(feed, index) {
                    let bindings = ends::bind_entrance(&self.device, feed, sources, tile)?;
                    shared.submit(&self.device, sources.frame(feed), &bindings)?;
                }
            }
            self.infer()?;
            let bindings = self.device.bind(1, &[target.buffer(), tile]);
            self.result.submit(&self.device, target, &bindings)?;
            if must_stop() {
                return Err(Error::Stopped);
            }
        }
        Ok(())
    }
}
