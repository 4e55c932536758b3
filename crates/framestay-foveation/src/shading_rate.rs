//! Foveation by the GPU's variable-rate shading.

use crate::module::Module;
use framestay_gpu::{Commands, Result, ShadingRate};

/// The rate of each zone, from the gaze outwards.
type Rates = [ShadingRate; 3];

pub const FALLING_RATES: Rates = [ShadingRate::Full, ShadingRate::Half, ShadingRate::Quarter];
pub const FULL_RATES: Rates = [ShadingRate::Full; 3];

/// The corners of the polygons that bound the zones.
const CORNERS: u32 = 16;

pub struct Zones {
    /// A pipeline for each zone.
    pipelines: Vec<wgpu::RenderPipeline>,
}

impl Zones {
    pub fn new(module: &Module, rates: Rates) -> Result<Self> {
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
        let pipelines = rates.iter().map(|&rate| module.gpu.render_pipeline_at(rate, &descriptor));
        Ok(Self { pipelines: pipelines.collect::<Result<_>>()? })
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
                let instance = layer * self.pipelines.len() as u32 + zone;
                pass.set_pipeline(pipeline);
                pass.draw(0..2 * (CORNERS + 1), instance..instance + 1);
            }
        }
    }
}
