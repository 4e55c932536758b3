//! The render pipelines, each compiled when it is first needed.

use crate::surface::Surface;
use framestay_core::sphere::{self, SphereKernel};
use framestay_gpu::{Gpu, bind, shader_module};
use std::collections::HashMap;
use std::sync::LazyLock;
use wgpu::{BindingResource, TextureFormat};

const UNPACK: &str =
    concat!(include_str!("pq.wgsl"), include_str!("cover.wgsl"), include_str!("unpack.wgsl"));
const SCALE: &str = concat!(
    include_str!("pq.wgsl"),
    include_str!("output.wgsl"),
    include_str!("finish.wgsl"),
    include_str!("cover.wgsl"),
    include_str!("scale.wgsl")
);
const HALVE: &str = concat!(include_str!("cover.wgsl"), include_str!("halve.wgsl"));
static LOOK: LazyLock<String> =
    LazyLock::new(|| sphere_source() + include_str!("cover.wgsl") + include_str!("look.wgsl"));
const GRAPHICS: &str =
    concat!(include_str!("pq.wgsl"), include_str!("output.wgsl"), include_str!("graphics.wgsl"));

/// egui's vertices.
const CORNERS: wgpu::VertexBufferLayout = wgpu::VertexBufferLayout {
    array_stride: size_of::<egui::epaint::Vertex>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4],
};

/// WGSL with `signal_along` and `finish`, and all that those need.
pub fn sphere_source() -> String {
    let own = concat!(
        include_str!("pq.wgsl"),
        include_str!("output.wgsl"),
        include_str!("finish.wgsl"),
        include_str!("sphere.wgsl")
    );
    [sphere::WGSL, own].concat()
}

/// A sampler that interpolates between pixels, and between mip levels.
pub fn linear_sampler(gpu: &Gpu) -> wgpu::Sampler {
    gpu.device().create_sampler(&wgpu::SamplerDescriptor {
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        ..Default::default()
    })
}

/// A fragment shader, by its file and its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shader {
    Unpack(&'static str),
    Scale { name: &'static str, is_pq: bool },
    Halve,
    Look { kernel: SphereKernel, is_pq: bool },
    Graphics,
}

pub struct Shaders {
    pub gpu: Gpu,
    pub blend: wgpu::Sampler,
    known: HashMap<(Shader, Surface), wgpu::RenderPipeline>,
}

impl Shaders {
    pub fn new(gpu: &Gpu) -> Self {
        Self { gpu: gpu.clone(), blend: linear_sampler(gpu), known: HashMap::new() }
    }

    /// Makes `pass` draw on a `surface` with `shader`, and binds its resources in order.
    pub fn bind(
        &mut self,
        pass: &mut wgpu::RenderPass,
        shader: Shader,
        surface: Surface,
        resources: &[BindingResource],
    ) {
        let device = self.gpu.device();
        let pipeline =
            self.known.entry((shader, surface)).or_insert_with(|| compile(device, shader, surface));
        let layout = pipeline.get_bind_group_layout(0);
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &bind(device, &layout, resources.iter().cloned()), &[]);
    }
}

fn compile(device: &wgpu::Device, shader: Shader, surface: Surface) -> wgpu::RenderPipeline {
    let encoding = ("ENCODING", f64::from(surface.encoding as u8));
    let has_8_bits =
        matches!(surface.format, TextureFormat::Bgra8Unorm | TextureFormat::Rgba8Unorm);
    let level = ("LEVEL", if has_8_bits { 1.0 / 255.0 } else { 0.0 });
    let (source, name, constants) = match shader {
        Shader::Unpack(name) => (UNPACK, name, vec![]),
        Shader::Scale { name, is_pq } => {
            (SCALE, name, vec![encoding, level, ("IS_PQ", is_pq.into())])
        }
        Shader::Halve => (HALVE, "halve", vec![]),
        Shader::Look { kernel, is_pq } => {
            let kernel = ("KERNEL", (kernel as u8).into());
            (LOOK.as_str(), "look", vec![encoding, level, ("IS_PQ", is_pq.into()), kernel])
        }
        Shader::Graphics => (GRAPHICS, "paint", vec![encoding]),
    };
    let label = Some(name);
    let is_graphics = shader == Shader::Graphics;
    let module = &shader_module(device, name, source);
    let options = wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };

    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: Some("vertex"),
            compilation_options: options.clone(),
            buffers: if is_graphics { &[Some(CORNERS)] } else { &[] },
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some(name),
            compilation_options: options,
            targets: &[Some(wgpu::ColorTargetState {
                blend: is_graphics.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
                ..surface.format.into()
            })],
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shaders_translate_to_hlsl_and_msl() {
        framestay_shader_check::check_all(
            "src/render",
            &[UNPACK, SCALE, HALVE, &LOOK, GRAPHICS],
            &[],
        );
    }
}
