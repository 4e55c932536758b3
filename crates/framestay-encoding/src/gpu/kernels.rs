//! The kernels' sources and bindings, and compiling them.

use super::KernelCoder;
use super::parameters::Parameters;
use super::wgsl::{CANDIDATES, DISTORTION, FETCH, LOOKAHEAD, LUMA, PHASES};
use crate::{LONGEST_SIDE, tuning};
use framestay_gpu::{KernelSource, checks_without_loop_guard};
use std::marker::PhantomData;
use wgpu::BufferBindingType as Binding;

/// A kernel's text and bindings.
#[derive(Clone, Copy)]
pub struct Source {
    /// The name of the kernel's own file.
    pub name: &'static str,
    /// The kernel's WGSL, which follows the shared constants and `setup.wgsl`.
    pub parts: &'static [&'static str],
    /// How many buffers it only reads. They come first.
    pub read: u32,
    /// How many buffers it writes.
    pub written: u32,
}

/// The [`Source`] of the kernel in a file beside the caller's, after other parts.
#[macro_export]
macro_rules! kernel {
    ($name:literal after $($part:expr),*; reads $read:literal, writes $written:literal) => {
        $crate::gpu::Source {
            name: $name,
            parts: &[$($part,)* include_str!(concat!($name, ".wgsl"))],
            read: $read,
            written: $written,
        }
    };
}

pub const IMPORT: Source = kernel!("import" after LOOKAHEAD; reads 1, writes 3);
pub const HALVE: Source = kernel!("halve" after PHASES, LUMA; reads 1, writes 1);
pub const COARSE: Source = kernel!("coarse" after LOOKAHEAD; reads 3, writes 1);
pub const ESTIMATE: Source =
    kernel!("estimate" after LOOKAHEAD, PHASES, FETCH, DISTORTION, CANDIDATES; reads 4, writes 1);
pub const TREE: Source = kernel!("tree" after LOOKAHEAD; reads 0, writes 4);
pub const INTERPOLATE: Source = kernel!("interpolate" after PHASES, LUMA; reads 1, writes 1);

/// All the kernels of a standard, the shared ones too.
pub fn sources<S: KernelCoder>() -> Vec<Source> {
    [&[IMPORT, HALVE, COARSE, ESTIMATE, TREE, INTERPOLATE], S::SOURCES].concat()
}

impl Source {
    /// The kernel's whole module.
    pub fn module(&self) -> String {
        let most_across = format!("const MOST_ACROSS = {};\n", LONGEST_SIDE / 16);
        [tuning::WGSL, &most_across, include_str!("setup.wgsl"), &self.parts.concat()].concat()
    }
}

#[derive(Clone)]
pub struct Compiled {
    pub name: &'static str,
    pub pipeline: wgpu::ComputePipeline,
    /// The layout of the kernel's own buffers, which are group 1.
    pub layout: wgpu::BindGroupLayout,
}

/// A standard's kernels on one device. They serve every format.
pub struct Kernels<S> {
    /// The layout of the parameters and the tables, which are group 0 of all.
    pub(super) setup_layout: wgpu::BindGroupLayout,
    pub(super) compiled: Vec<Compiled>,
    standard: PhantomData<S>,
}

impl<S: KernelCoder> Kernels<S> {
    /// Compiles them side by side. One that does not compile is an error of the device when it is used.
    pub fn new(device: &wgpu::Device) -> Self {
        let parameters = wgpu::BindingType::Buffer {
            ty: Binding::Uniform,
            has_dynamic_offset: true,
            min_binding_size: wgpu::BufferSize::new(size_of::<Parameters>() as u64),
        };
        let setup_layout = group_layout(device, [parameters, storage(true)]);
        let compiled = std::thread::scope(|threads| {
            let setup_layout = &setup_layout;
            let start = |source| threads.spawn(move || compile(device, setup_layout, &source));
            let compiling: Vec<_> = sources::<S>().into_iter().map(start).collect();
            let results = compiling.into_iter().map(|one| one.join());
            results
                .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        Self { setup_layout, compiled, standard: PhantomData }
    }
}

fn storage(read_only: bool) -> wgpu::BindingType {
    wgpu::BindingType::Buffer {
        ty: Binding::Storage { read_only },
        has_dynamic_offset: false,
        min_binding_size: None,
    }
}

fn group_layout(
    device: &wgpu::Device,
    types: impl IntoIterator<Item = wgpu::BindingType>,
) -> wgpu::BindGroupLayout {
    let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty,
        count: None,
    };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}

fn compile(
    device: &wgpu::Device,
    setup_layout: &wgpu::BindGroupLayout,
    source: &Source,
) -> Compiled {
    let layout = group_layout(
        device,
        (0..source.read + source.written).map(|binding| storage(binding < source.read)),
    );
    let both = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: Some(source.name),
        bind_group_layouts: &[Some(setup_layout), Some(&layout)],
        immediate_size: 0,
    });

    // Each kernel writes all the workgroup memory that it reads.
    let wgsl = source.module();
    let kernel = KernelSource {
        label: source.name,
        wgsl: &wgsl,
        layout: Some(&both),
        zeroes_workgroup_memory: false,
    };
    #[allow(unsafe_code, reason = "wgpu's guard against endless loops slows every short loop")]
    // SAFETY: every loop in the kernels counts towards a bound that the host gives, or clears one bit of a word each time.
    let pipeline = unsafe { kernel.compile_trusted(device, checks_without_loop_guard()) };
    Compiled { name: source.name, pipeline, layout }
}
