//! A device's compiled kernels, which all have the bindings of `heap.wgsl`.

use crate::tuning;
use framestay_gpu::{Gpu, KernelSource, checks_without_loop_guard};
use std::sync::{Arc, OnceLock};

/// Declares the kernels, each with the files that follow `heap.wgsl` in its source.
macro_rules! kernels {
    ($($kernel:ident = $($file:literal)+,)+) => {
        #[derive(Clone, Copy, Debug)]
        pub(super) enum Kernel { $($kernel,)+ }

        const SOURCES: &[&str] = &[$(concat!(include_str!("heap.wgsl"), $(include_str!($file)),+)),+];
    };
}

kernels! {
    Unpack = "unpack.wgsl",
    Halve = "halve.wgsl",
    Search = "windows.wgsl" "search.wgsl",
    Count = "tiles.wgsl" "histograms.wgsl" "count.wgsl",
    Noise = "histograms.wgsl" "noise.wgsl",
    Merge = "tiles.wgsl" "merge.wgsl",
    Titles = "titles.wgsl",
    Lost = "windows.wgsl" "lost.wgsl",
    Paths = "windows.wgsl" "paths.wgsl",
    Mix = "mix.wgsl",
    Adopt = "adopt.wgsl",
    Guide = "matte/cells.wgsl" "matte/guide.wgsl",
    Steady = "matte/cells.wgsl" "matte/steady.wgsl",
    Fit = "matte/cells.wgsl" "matte/fit.wgsl",
    Blur = "matte/cells.wgsl" "matte/blur.wgsl",
    Opacity = "matte/cells.wgsl" "matte/opacity.wgsl",
    Compose = "matte/cells.wgsl" "matte/compose.wgsl",
    PackAlpha = "matte/cells.wgsl" "matte/pack_alpha.wgsl",
    Pack = "pack.wgsl",
}

/// The kernels of one device, each compiled when it is first needed. Clones are the same kernels.
#[derive(Clone)]
pub struct Kernels {
    pub(super) gpu: Gpu,
    /// The layouts of the bindings that last, and of those of one frame.
    pub(super) groups: [wgpu::BindGroupLayout; 2],
    layout: wgpu::PipelineLayout,
    pipelines: Arc<[OnceLock<wgpu::ComputePipeline>; SOURCES.len()]>,
}

impl Kernels {
    /// The kernels of `gpu`.
    pub fn new(gpu: &Gpu) -> Self {
        use wgpu::BufferBindingType::{Storage, Uniform};
        let storage = (Storage { read_only: false }, false);
        let group = |bindings: &[(wgpu::BufferBindingType, bool)]| {
            let entry = |(binding, &(ty, has_dynamic_offset))| wgpu::BindGroupLayoutEntry {
                binding,
                visibility: wgpu::ShaderStages::COMPUTE,
                ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None },
                count: None,
            };
            let entries: Vec<_> = (0..).zip(bindings).map(entry).collect();
            gpu.device().create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
                label: None,
                entries: &entries,
            })
        };
        let groups = [
            group(&[(Uniform, false), (Uniform, true), storage, storage]),
            group(&[(Uniform, false), storage]),
        ];
        let bind_group_layouts = &groups.each_ref().map(Some);
        let layout = gpu.device().create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts,
            ..Default::default()
        });
        Self { gpu: gpu.clone(), groups, layout, pipelines: Arc::default() }
    }

    #[allow(
        unsafe_code,
        reason = "the guard against endless loops keeps the windows' loops from being unrolled"
    )]
    pub(super) fn get(&self, kernel: Kernel) -> &wgpu::ComputePipeline {
        self.pipelines[kernel as usize].get_or_init(|| {
            let label = format!("{kernel:?}");
            let wgsl = source(SOURCES[kernel as usize]);
            let source = KernelSource {
                label: &label,
                wgsl: &wgsl,
                layout: Some(&self.layout),
                zeroes_workgroup_memory: false,
            };
            // SAFETY: every loop counts to a constant, or to the number of a frame's neighbours.
            unsafe { source.compile_trusted(self.gpu.device(), checks_without_loop_guard()) }
        })
    }
}

fn source(files: &str) -> String {
    tuning::wgsl() + files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shaders_translate_to_hlsl_and_msl() {
        framestay_shader_check::check_all(
            "src",
            &Vec::from_iter(SOURCES.iter().copied().map(source)),
            &[],
        );
    }
}
