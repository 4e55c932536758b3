//! The GPU route: a recipe as three compute kernels over storage buffers.
//!
//! `down` unpacks and filters vertically, `across` filters horizontally and colours, and `pack`
//! subsamples, dithers and packs. Frames are linear buffers in a [`FrameLayout`]. No optional
//! feature is needed, so the same kernels run on a software adapter.

mod across;
mod down;
mod pack;
mod weights;

use crate::{Recipe, Treatment};
use framestay_core::layout::FrameLayout;
use framestay_core::time::Timestamp;
use weights::Filters;

/// Every kernel's `@workgroup_size`.
const WORKGROUP: [u32; 2] = [32, 8];

/// Why a device cannot run a recipe.
#[derive(Debug, thiserror::Error)]
pub enum GpuError {
    /// A buffer would pass the device's limit.
    #[error("{what} takes {} MiB, and the adapter binds at most {}", bytes.div_ceil(1 << 20), limit >> 20)]
    TooLarge {
        /// What the buffer is for.
        what: &'static str,
        /// Its size.
        bytes: u64,
        /// The device's limit.
        limit: u64,
    },
    /// A table could not be written.
    #[error("there is no GPU memory for {0}")]
    NoMemory(&'static str),
}

/// The compiled kernels of one device. They serve every recipe.
#[derive(Clone)]
pub struct Kernels {
    device: wgpu::Device,
    down: wgpu::ComputePipeline,
    across: wgpu::ComputePipeline,
    pack: wgpu::ComputePipeline,
    seeds: pack::Seeds,
}

impl Kernels {
    /// Compiles the kernels, side by side.
    pub fn new(device: &wgpu::Device) -> Result<Self, GpuError> {
        let compile = |label, kernel: &str| {
            let source =
                wgpu::ShaderSource::Wgsl([include_str!("weights.wgsl"), kernel].concat().into());
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(label),
                layout: None,
                module: &device.create_shader_module(wgpu::ShaderModuleDescriptor {
                    label: Some(label),
                    source,
                }),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            })
        };

        let (down, (across, pack)) = rayon::join(
            || compile("down", include_str!("down.wgsl")),
            || {
                rayon::join(
                    || compile("across", include_str!("across.wgsl")),
                    || compile("pack", include_str!("pack.wgsl")),
                )
            },
        );
        Ok(Self { device: device.clone(), down, across, pack, seeds: pack::Seeds::new(device)? })
    }
}

/// Runs one treatment on frames in GPU memory. Its frames take turns with one set of buffers
/// between the passes, in the order in which they are submitted.
pub struct Processor {
    treatment: Treatment,
    kernels: Kernels,
    down: Vec<Dispatch>,
    across: Dispatch,
    pack: Vec<Dispatch>,
}

impl Processor {
    /// Uploads the recipe's tables, and allocates the buffers between passes.
    pub fn new(kernels: &Kernels, recipe: &Recipe) -> Result<Self, GpuError> {
        let device = &kernels.device;
        let [source, target] = [recipe.treatment.source, recipe.treatment.target]
            .map(|format| FrameLayout::new(format.size, format.pixel));
        check_size(device, "a frame", source.bytes().max(target.bytes()) as u64)?;

        let filters = Filters::new(recipe);
        let weights =
            constant(device, "filter weights", &filters.words, wgpu::BufferUsages::STORAGE)?;
        let builder = Builder { device, kernels, recipe, source, target, filters, weights };

        let (down, filtered) = down::prepare(&builder)?;
        let (across, scaled) = across::prepare(&builder, &filtered)?;
        let pack = pack::prepare(&builder, &scaled)?;
        Ok(Self { treatment: recipe.treatment, kernels: kernels.clone(), down, across, pack })
    }

    /// What the processor does.
    pub fn treatment(&self) -> &Treatment {
        &self.treatment
    }

    /// Records the work that makes `target` from a `source` frame shown at `time`.
    pub fn record(
        &self,
        pass: &mut wgpu::ComputePass,
        source: &wgpu::Buffer,
        target: &wgpu::Buffer,
        time: Timestamp,
    ) {
        let Kernels { device, down, across, pack, seeds } = &self.kernels;

        pass.set_pipeline(down);
        pass.set_bind_group(1, &bind(device, down, 1, [source.as_entire_binding()]), &[]);
        self.down.iter().for_each(|dispatch| dispatch.record(pass));

        pass.set_pipeline(across);
        self.across.record(pass);

        pass.set_pipeline(pack);
        pass.set_bind_group(
            1,
            &bind(device, pack, 1, [target.as_entire_binding(), seeds.at(time)]),
            &[],
        );
        self.pack.iter().for_each(|dispatch| dispatch.record(pass));
    }
}

/// One run of a kernel, with all that is the same for every frame.
struct Dispatch {
    bindings: wgpu::BindGroup,
    invocations: [u32; 2],
}

impl Dispatch {
    fn record(&self, pass: &mut wgpu::ComputePass) {
        let [x, y] = [0, 1].map(|axis| self.invocations[axis].div_ceil(WORKGROUP[axis]));
        pass.set_bind_group(0, &self.bindings, &[]);
        pass.dispatch_workgroups(x, y, 1);
    }
}

/// What the kernels' drivers build their dispatches from.
struct Builder<'a> {
    device: &'a wgpu::Device,
    kernels: &'a Kernels,
    recipe: &'a Recipe,
    source: FrameLayout,
    target: FrameLayout,
    filters: Filters,
    weights: wgpu::Buffer,
}

impl Builder<'_> {
    fn floats(
        &self,
        what: &'static str,
        width: u32,
        height: u32,
    ) -> Result<wgpu::Buffer, GpuError> {
        let size = u64::from(width) * u64::from(height) * 4;
        check_size(self.device, what, size)?;
        let usage = wgpu::BufferUsages::STORAGE;
        Ok(self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(what),
            size,
            usage,
            mapped_at_creation: false,
        }))
    }

    /// Binds the parameters at 0, the weights at 1, and `buffers` from 2 on.
    fn dispatch(
        &self,
        kernel: &wgpu::ComputePipeline,
        parameters: &impl bytemuck::Pod,
        buffers: &[&wgpu::Buffer],
        invocations: [u32; 2],
    ) -> Result<Dispatch, GpuError> {
        let parameters = constant(
            self.device,
            "kernel parameters",
            &[*parameters],
            wgpu::BufferUsages::UNIFORM,
        )?;
        let buffers = [&parameters, &self.weights].into_iter().chain(buffers.iter().copied());
        Ok(Dispatch {
            bindings: bind(self.device, kernel, 0, buffers.map(wgpu::Buffer::as_entire_binding)),
            invocations,
        })
    }
}

fn check_size(device: &wgpu::Device, what: &'static str, bytes: u64) -> Result<(), GpuError> {
    let limits = device.limits();
    let limit = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
    if bytes > limit { Err(GpuError::TooLarge { what, bytes, limit }) } else { Ok(()) }
}

/// A buffer that holds `values`. wgpu's own helper for this panics when memory has run out.
fn constant(
    device: &wgpu::Device,
    what: &'static str,
    values: &[impl bytemuck::Pod],
    usage: wgpu::BufferUsages,
) -> Result<wgpu::Buffer, GpuError> {
    let size = size_of_val(values) as u64;
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: Some(what),
        size,
        usage,
        mapped_at_creation: true,
    });
    buffer
        .get_mapped_range_mut(..)
        .map_err(|_| GpuError::NoMemory(what))?
        .copy_from_slice(bytemuck::cast_slice(values));
    buffer.unmap();
    Ok(buffer)
}

fn bind<'a>(
    device: &wgpu::Device,
    kernel: &wgpu::ComputePipeline,
    group: u32,
    resources: impl IntoIterator<Item = wgpu::BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> = (0..)
        .zip(resources)
        .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
        .collect();
    let layout = kernel.get_bind_group_layout(group);
    device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &layout,
        entries: &entries,
    })
}
