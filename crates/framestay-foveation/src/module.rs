//! The caller's WGSL joined with ours, and the kernels that are made of it.

use crate::PassDescriptor;
use framestay_gpu::{Commands, Error, Gpu, Result, bind, shader_module};
use wgpu::{BindingResource, BindingType, TextureFormat, TextureViewDimension};

const SHADERS: &str = concat!(
    include_str!("fovea.wgsl"),
    include_str!("log_polar.wgsl"),
    include_str!("shading_rate.wgsl")
);

/// The side of each kernel's workgroups.
const WORKGROUP_SIDE: u32 = 8;

/// A smaller fovea would leave too few samples on a ring to interpolate between.
const LEAST_RADIUS: f32 = 4.0;

/// The pixels between two samples on the fovea's edge. The spacing grows in proportion to the distance from the gaze,
/// as the smallest detail that an eye resolves does.
pub const FIRST_SPACING: f32 = 1.5;

pub struct Module<'a> {
    pub gpu: &'a Gpu,
    pub descriptor: PassDescriptor<'a>,
    pub shaders: wgpu::ShaderModule,
}

/// What our WGSL takes from the descriptor.
struct Constants {
    group: usize,
    format: &'static str,
    width: u32,
    height: u32,
    largest_radius: f32,
}

fn source(callers: &str, constants: &Constants) -> String {
    let Constants { group, format, width, height, largest_radius } = constants;
    format!(
        "{callers}
        alias FoveationOutput = texture_storage_2d_array<{format}, write>;
        const FOVEATION_GROUP = {group};
        const FOVEATION_SIDE = {WORKGROUP_SIDE};
        const FOVEATION_SIZE = vec2f({width}, {height});
        const FOVEATION_RADII = vec2f({LEAST_RADIUS:?}, {largest_radius:?});
        const FOVEATION_FIRST_SPACING = {FIRST_SPACING:?};
        {SHADERS}"
    )
}

impl<'a> Module<'a> {
    pub fn new(gpu: &'a Gpu, descriptor: &PassDescriptor<'a>) -> Result<Self> {
        let format = match descriptor.format {
            TextureFormat::Rgba8Unorm => "rgba8unorm",
            TextureFormat::Rgba16Float => "rgba16float",
            other => return Err(Error::Device(format!("a shading pass cannot draw {other:?}"))),
        };
        let largest_radius = descriptor.largest_radius.min(descriptor.diagonal()).max(LEAST_RADIUS);
        let constants = Constants {
            group: descriptor.layouts.len(),
            format,
            width: descriptor.size.width,
            height: descriptor.size.height,
            largest_radius,
        };
        let shaders =
            shader_module(gpu.device(), "a shading pass", &source(descriptor.wgsl, &constants));
        Ok(Self { gpu, descriptor: PassDescriptor { largest_radius, ..*descriptor }, shaders })
    }

    pub fn options(&self) -> wgpu::PipelineCompilationOptions<'_> {
        let constants = self.descriptor.constants;
        wgpu::PipelineCompilationOptions { constants, ..Default::default() }
    }

    /// The caller's groups, followed by our own if there is one.
    pub fn pipeline_layout(&self, own: Option<&wgpu::BindGroupLayout>) -> wgpu::PipelineLayout {
        let layouts: Vec<_> =
            self.descriptor.layouts.iter().copied().chain(own).map(Some).collect();
        self.gpu.device().create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &layouts,
            ..Default::default()
        })
    }

    /// A kernel with an invocation for each texel of its output, which may sample an `input`.
    pub fn kernel(&self, name: &str, input: Option<&wgpu::Texture>) -> Kernel {
        let device = self.gpu.device();
        let linear = wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            ..Default::default()
        };
        let input = input.map(|input| (layers_of(input), device.create_sampler(&linear)));
        let count = if input.is_some() { 3 } else { 1 };
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some(name),
            entries: &bindings(self.descriptor.format)[..count],
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(name),
            layout: Some(&self.pipeline_layout(Some(&layout))),
            module: &self.shaders,
            entry_point: Some(name),
            compilation_options: self.options(),
            cache: None,
        });
        Kernel { device: device.clone(), pipeline, layout, input }
    }
}

fn layers_of(texture: &wgpu::Texture) -> wgpu::TextureView {
    let dimension = Some(TextureViewDimension::D2Array);
    texture.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() })
}

/// The output, the input and the input's sampler.
fn bindings(format: TextureFormat) -> [wgpu::BindGroupLayoutEntry; 3] {
    let view_dimension = TextureViewDimension::D2Array;
    let access = wgpu::StorageTextureAccess::WriteOnly;
    let sample_type = wgpu::TextureSampleType::Float { filterable: true };
    let entry = |binding, ty| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty,
        count: None,
    };
    [
        entry(0, BindingType::StorageTexture { access, format, view_dimension }),
        entry(1, BindingType::Texture { sample_type, view_dimension, multisampled: false }),
        entry(2, BindingType::Sampler(wgpu::SamplerBindingType::Filtering)),
    ]
}

/// A compiled kernel, with what our own group needs besides the output.
pub struct Kernel {
    device: wgpu::Device,
    pipeline: wgpu::ComputePipeline,
    layout: wgpu::BindGroupLayout,
    input: Option<(wgpu::TextureView, wgpu::Sampler)>,
}

impl Kernel {
    pub fn record(
        &self,
        commands: &mut Commands,
        output: &wgpu::Texture,
        groups: &[&wgpu::BindGroup],
    ) {
        let written = layers_of(output);
        let mut resources = vec![BindingResource::TextureView(&written)];
        if let Some((input, sampler)) = &self.input {
            resources.push(BindingResource::TextureView(input));
            resources.push(BindingResource::Sampler(sampler));
        }
        let own = bind(&self.device, &self.layout, resources);

        let mut pass = commands.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        for (index, group) in (0..).zip(groups.iter().copied().chain([&own])) {
            pass.set_bind_group(index, group, &[]);
        }
        pass.dispatch_workgroups(
            output.width().div_ceil(WORKGROUP_SIDE),
            output.height().div_ceil(WORKGROUP_SIDE),
            output.depth_or_array_layers(),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shaders_translate_to_hlsl_and_msl() {
        let callers = "
            fn shade(at: vec2f, layer: u32, spacing: f32) -> vec4f { return vec4f(at, spacing, 1.0); }
            fn fovea_of(layer: u32) -> Fovea { return Fovea(vec2f(32.0), 8.0); }";
        let constants = Constants {
            group: 0,
            format: "rgba8unorm",
            width: 64,
            height: 64,
            largest_radius: 8.0,
        };
        framestay_shader_check::check_all("src", &[source(callers, &constants)], &[]);
    }
}
