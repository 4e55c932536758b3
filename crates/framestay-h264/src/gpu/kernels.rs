//! The kernels' sources and bindings, and compiling them.

use super::parameters::Parameters;
use crate::format::LONGEST_SIDE;
use crate::tuning;
use framestay_gpu::{KernelSource, checks_without_loop_guard};
use wgpu::BufferBindingType as Binding;

/// One of the kernels. The [module](super) says what each does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kernel {
    Import,
    Halve,
    Coarse,
    Estimate,
    Tree,
    Prepare,
    Search,
    Inter,
    Intra,
    Pack,
    Edges,
    DeblockRows,
    DeblockColumns,
    DeblockChroma,
    Interpolate,
}

/// A kernel's module, and how many of its buffers it only reads and how many it writes, in that order.
struct Source {
    name: &'static str,
    wgsl: &'static str,
    read: u32,
    written: u32,
}

macro_rules! source {
    ($name:literal after $($part:literal)*, reads $read:literal, writes $written:literal) => {
        Source {
            name: $name,
            wgsl: concat!(include_str!("setup.wgsl"), $(include_str!(concat!($part, ".wgsl")),)* include_str!(concat!($name, ".wgsl"))),
            read: $read,
            written: $written,
        }
    };
}

/// The sources, in the order of [`Kernel`].
const SOURCES: [Source; 15] = [
    source!("import" after "macroblock" "lookahead", reads 1, writes 3),
    source!("halve" after "phases" "luma", reads 1, writes 1),
    source!("coarse" after "lookahead", reads 3, writes 1),
    source!("estimate" after "lookahead" "phases" "fetch" "distortion" "candidates", reads 4, writes 1),
    source!("tree" after "lookahead", reads 0, writes 4),
    source!("prepare" after "macroblock" "lookahead" "phases", reads 2, writes 2),
    source!("search" after "macroblock" "lookahead" "phases" "fetch" "distortion" "candidates" "vector_prediction", reads 4, writes 2),
    source!("inter" after "macroblock" "phases" "fetch" "levels" "transform", reads 3, writes 4),
    source!("intra" after "macroblock" "distortion" "levels" "transform" "intra_prediction", reads 2, writes 3),
    source!("pack" after "macroblock", reads 2, writes 1),
    source!("edges" after "macroblock" "phases" "deblock", reads 1, writes 2),
    source!("deblock_rows" after "deblock", reads 2, writes 1),
    source!("deblock_columns" after "deblock", reads 2, writes 1),
    source!("deblock_chroma" after "phases" "deblock", reads 2, writes 1),
    source!("interpolate" after "phases" "luma", reads 1, writes 1),
];

impl Kernel {
    /// The name of its file.
    pub fn name(self) -> &'static str {
        SOURCES[self as usize].name
    }
}

#[derive(Clone)]
pub struct Compiled {
    pub pipeline: wgpu::ComputePipeline,
    /// The layout of the kernel's own buffers, which are group 1.
    pub layout: wgpu::BindGroupLayout,
}

/// The kernels of one device. They serve every format.
#[derive(Clone)]
pub struct Kernels {
    /// The layout of the parameters and the tables, which are group 0 of all.
    pub(super) setup_layout: wgpu::BindGroupLayout,
    compiled: [Compiled; SOURCES.len()],
}

impl Kernels {
    /// Compiles them side by side. One that does not compile is an error of the device when it is used.
    pub fn new(device: &wgpu::Device) -> Self {
        let parameters = wgpu::BindingType::Buffer {
            ty: Binding::Uniform,
            has_dynamic_offset: true,
            min_binding_size: wgpu::BufferSize::new(size_of::<Parameters>() as u64),
        };
        let setup_layout = group_layout(device, [parameters, storage(true)]);
        let compiled = std::thread::scope(|threads| {
            let compiling = SOURCES
                .each_ref()
                .map(|source| threads.spawn(|| compile(device, &setup_layout, source)));
            compiling.map(|one| one.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        });
        Self { setup_layout, compiled }
    }

    pub(super) fn get(&self, kernel: Kernel) -> &Compiled {
        &self.compiled[kernel as usize]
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

fn module(source: &Source) -> String {
    format!("{}const MOST_ACROSS = {};\n{}", tuning::WGSL, LONGEST_SIDE / 16, source.wgsl)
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
    let wgsl = module(source);
    let kernel = KernelSource {
        label: source.name,
        wgsl: &wgsl,
        layout: Some(&both),
        zeroes_workgroup_memory: false,
    };
    #[allow(unsafe_code, reason = "wgpu's guard against endless loops slows every short loop")]
    // SAFETY: every loop in the kernels counts towards a bound that the host gives, or clears one bit of a word each time.
    let pipeline = unsafe { kernel.compile_trusted(device, checks_without_loop_guard()) };
    Compiled { pipeline, layout }
}

#[cfg(test)]
mod tests {
    use super::*;
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    #[test]
    fn shaders_translate_to_hlsl_and_msl() {
        framestay_shader_check::check_all("src", &SOURCES.each_ref().map(module), &[]);
    }

    #[test]
    fn each_needs_no_optional_feature_and_no_more_than_the_limits_of_every_device() {
        let limits = wgpu::Limits::default();
        for source in &SOURCES {
            let module = naga::front::wgsl::parse_str(&module(source)).unwrap();
            Validator::new(ValidationFlags::all(), Capabilities::empty())
                .validate(&module)
                .unwrap();

            let shared = module
                .global_variables
                .iter()
                .filter(|(_, variable)| variable.space == naga::AddressSpace::WorkGroup);
            let bytes: u32 = shared
                .map(|(_, variable)| module.types[variable.ty].inner.size(module.to_ctx()))
                .sum();
            let invocations: u32 = module.entry_points[0].workgroup_size.iter().product();
            assert!(bytes <= limits.max_compute_workgroup_storage_size, "{}", source.name);
            assert!(invocations <= limits.max_compute_invocations_per_workgroup, "{}", source.name);
            // The tables are one more.
            assert!(
                source.read + source.written < limits.max_storage_buffers_per_shader_stage,
                "{}",
                source.name
            );
        }
    }
}
