//! Foveation by the GPU's variable-rate shading.

use crate::module::Module;
use framestay_gpu::{Commands, ShadingRate};

/// The rate of each zone, from the gaze outwards.
const RATES: [ShadingRate; 3] = [ShadingRate::Full, ShadingRate::Half, ShadingRate::Quarter];

/// The corners of the polygons that bound the zones.
const CORNERS: u32 = 16;

pub struct Zones {
    /// A pipeline for each of the [`RATES`].
    pipelines: Vec<wgpu::RenderPipeline>,
}

impl Zones {
    /// `None` if the device has no variable-rate shading.
    pub fn new(module: &Module) -> Option<Self> {
        let descriptor = wgpu::RenderPipelineDescriptor {
            label: Some("a zone around the gaze"),
            layout: Some(&module.pipeline_layout(None)),
            vertex: wgpu::VertexState {
                module: &module.shaders,
                entry_point: Some("foveation_corner"),
                compilation_options: module.options(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module: &module.shaders,
                entry_point: Some("foveation_fragment"),
                compilation_options: module.options(),
                targets: &[Some(module.descriptor.format.into())],
            }),
            primitive: wgpu::PrimitiveState {
                topology: wgpu::PrimitiveTopology::TriangleStrip,
                ..Default::default()
            },
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        };
        let pipelines = RATES.iter().map(|&rate| module.gpu.render_pipeline_at(rate, &descriptor));
        Some(Self { pipelines: pipelines.collect::<Option<_>>()? })
    }

    pub fn record(
        &self,
        commands: &mut Commands,
        target: &wgpu::Texture,
        groups: &[&wgpu::BindGroup],
    ) {
        for layer in 0..target.depth_or_array_layers() {
            let view = &target.create_view(&wgpu::TextureViewDescriptor {
                dimension: Some(wgpu::TextureViewDimension::D2),
                base_array_layer: layer,
                array_layer_count: Some(1),
                ..Default::default()
            });
            let attachment = wgpu::RenderPassColorAttachment {
                view,
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations::default(),
            };
            let mut pass = commands.begin_render_pass(&wgpu::RenderPassDescriptor {
                color_attachments: &[Some(attachment)],
                ..Default::default()
            });
            for (index, group) in (0..).zip(groups) {
                pass.set_bind_group(index, *group, &[]);
            }
            for (zone, pipeline) in (0..).zip(&self.pipelines) {
                let instance = layer * RATES.len() as u32 + zone;
                pass.set_pipeline(pipeline);
                pass.draw(0..2 * (CORNERS + 1), instance..instance + 1);
            }
        }
    }
}
