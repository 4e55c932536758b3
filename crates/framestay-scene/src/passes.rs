//! The pipelines, and the layouts of what they bind.

use crate::scene::Corner;
use framestay_gpu::{Gpu, KernelSource, shader_module};
use wgpu::{BindingType, CompareFunction, ShaderStages, TextureFormat, TextureViewDimension};

pub const LIGHT: TextureFormat = TextureFormat::Rgba16Float;
pub const DEPTH: TextureFormat = TextureFormat::Depth32Float;
pub const SAMPLES: u32 = 4;

const DRAWING: &str = concat!(include_str!("skin.wgsl"), include_str!("light.wgsl"));

const CORNERS: wgpu::VertexBufferLayout = wgpu::VertexBufferLayout {
    array_stride: size_of::<Corner>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![
        0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Float32x3, 4 => Uint16x4, 5 => Float32x4
    ],
};

pub struct Passes {
    /// The layouts of the view with the palette, of a material, and of the shadow maps.
    pub layouts: [wgpu::BindGroupLayout; 3],
    pub shadow: wgpu::RenderPipeline,
    /// The pipeline that draws both sides of a triangle.
    pub skin: wgpu::RenderPipeline,
    /// For the outside only, so that a camera that is in a wall sees out of it.
    pub solid: wgpu::RenderPipeline,
    pub sky: wgpu::RenderPipeline,
    pub planes: wgpu::ComputePipeline,
}

impl Passes {
    pub fn new(gpu: &Gpu) -> Self {
        let device = gpu.device();
        let layouts = layouts(gpu);
        let module = &shader_module(device, "scene", DRAWING);

        // Only the shadow pass binds two groups, and has no colour.
        let pipeline = |[vertex, fragment]: [&str; 2], groups: usize, cull_mode, compare| {
            let groups: Vec<_> = layouts[..groups].iter().map(Some).collect();
            let layout = wgpu::PipelineLayoutDescriptor {
                bind_group_layouts: &groups,
                ..Default::default()
            };
            let is_shadow = groups.len() == 2;
            let is_sky = groups.len() == 1;
            let color = [Some(LIGHT.into())];
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                label: Some(fragment),
                layout: Some(&device.create_pipeline_layout(&layout)),
                vertex: wgpu::VertexState {
                    module,
                    entry_point: Some(vertex),
                    compilation_options: Default::default(),
                    buffers: if is_sky { &[] } else { &[Some(CORNERS)] },
                },
                fragment: Some(wgpu::FragmentState {
                    module,
                    entry_point: Some(fragment),
                    compilation_options: Default::default(),
                    targets: if is_shadow { &[] } else { &color },
                }),
                primitive: wgpu::PrimitiveState { cull_mode, ..Default::default() },
                depth_stencil: Some(wgpu::DepthStencilState {
                    format: DEPTH,
                    depth_write_enabled: Some(true),
                    depth_compare: Some(compare),
                    stencil: Default::default(),
                    bias: Default::default(),
                }),
                multisample: wgpu::MultisampleState {
                    count: if is_shadow { 1 } else { SAMPLES },
                    ..Default::default()
                },
                multiview_mask: None,
                cache: None,
            })
        };
        let surface = ["from_camera", "surface"];
        let nearer = CompareFunction::GreaterEqual;
        Self {
            shadow: pipeline(["from_sun", "cut_out"], 2, None, CompareFunction::Less),
            skin: pipeline(surface, 3, None, nearer),
            solid: pipeline(surface, 3, Some(wgpu::Face::Back), nearer),
            sky: pipeline(["far_away", "sky"], 1, None, nearer),
            planes: KernelSource::new("planes", include_str!("planes.wgsl")).compile(device),
            layouts,
        }
    }
}

fn layouts(gpu: &Gpu) -> [wgpu::BindGroupLayout; 3] {
    let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    let texture = |sample_type, view_dimension| BindingType::Texture {
        sample_type,
        view_dimension,
        multisampled: false,
    };
    let uniform = buffer(wgpu::BufferBindingType::Uniform);
    let groups: [&[_]; 3] = [
        &[uniform, buffer(wgpu::BufferBindingType::Storage { read_only: true })],
        &[
            uniform,
            texture(wgpu::TextureSampleType::Float { filterable: true }, TextureViewDimension::D2),
            BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
        ],
        &[
            texture(wgpu::TextureSampleType::Depth, TextureViewDimension::D2Array),
            BindingType::Sampler(wgpu::SamplerBindingType::Comparison),
        ],
    ];
    groups.map(|types| {
        let visibility = ShaderStages::VERTEX_FRAGMENT;
        let entry =
            |(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
        let entries: Vec<_> = (0..).zip(types).map(entry).collect();
        let layout = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
        gpu.device().create_bind_group_layout(&layout)
    })
}

/// A texture of one layer, level and sample.
pub fn texture(
    label: &str,
    (width, height): (u32, u32),
    format: TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'_> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn shaders_translate_to_hlsl_and_msl() {
        framestay_shader_check::check_all(
            "src",
            &[super::DRAWING, include_str!("planes.wgsl")],
            &[],
        );
    }
}
