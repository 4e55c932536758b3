//! Shading a picture with full detail at the gaze, and less around it.
//!
//! This crate knows nothing of video or of headsets. Its caller brings WGSL with two functions, and their bindings:
//!
//! ```wgsl
//! // The colour at a place in a layer, in pixels. The nearest other samples lie `spacing` pixels away.
//! fn shade(at: vec2f, layer: u32, spacing: f32) -> vec4f
//!
//! // The circle that gets full detail, in pixels: `Fovea(centre, radius)`.
//! fn fovea_of(layer: u32) -> Fovea
//! ```
//!
//! Both run on the GPU, so the gaze may come from a buffer that is filled at the last moment. Neither may take
//! derivatives, since they also run in kernels. Names that begin with `foveation_` or `FOVEATION_` are this crate's.
//!
//! This crate serves the `framestay` program, whose options are the stable interface.

mod log_polar;
mod module;
mod shading_rate;

use framestay_gpu::{Commands, Gpu, Result};
use log_polar::LogPolar;
use module::{Kernel, Module};
use shading_rate::{FALLING_RATES, FULL_RATES, Zones};
use std::time::{Duration, Instant};

/// The quickest of so many runs stands for a method's speed. The first also warms the GPU up.
const TRIAL_RUNS: usize = 4;

/// How a picture's pixels get their colours. The last two foveate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// A kernel shades every pixel.
    Kernel,
    /// A fragment shader does. This is what [`ShadingRate`](Self::ShadingRate) saves on.
    Fragments,
    /// The GPU runs one fragment shader for 2 by 2 pixels, and further out for 4 by 4.
    ShadingRate,
    /// A kernel shades rings whose spacing grows with their radius, and another interpolates between them.
    LogPolar,
}

/// What a [`ShadingPass`] draws, and where.
#[derive(Clone, Copy)]
pub struct PassDescriptor<'a> {
    /// WGSL that defines `shade` and `fovea_of`.
    pub wgsl: &'a str,
    /// The values of that WGSL's `override` constants.
    pub constants: &'a [(&'a str, f64)],
    /// The layouts of its groups, from 0 and at most three. Each binding must be visible to all [`STAGES`].
    pub layouts: &'a [&'a wgpu::BindGroupLayout],
    /// The size of each target, all of whose layers are drawn.
    pub size: wgpu::Extent3d,
    /// The format of each target: `Rgba8Unorm` or `Rgba16Float`.
    pub format: wgpu::TextureFormat,
    /// The largest radius that `fovea_of` gives, in pixels. A larger one counts as this.
    pub largest_radius: f32,
}

impl PassDescriptor<'_> {
    /// A texture that such a pass can draw on, with any `further` usage.
    pub fn create_target(&self, gpu: &Gpu, further: wgpu::TextureUsages) -> wgpu::Texture {
        gpu.device().create_texture(&wgpu::TextureDescriptor {
            label: Some("a shading pass's target"),
            size: self.size,
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: self.format,
            usage: TARGET_USAGE | further,
            view_formats: &[],
            texture_binding_view_dimension: None,
        })
    }

    fn diagonal(&self) -> f32 {
        (self.size.width as f32).hypot(self.size.height as f32)
    }
}

/// The stages in which the caller's functions run.
pub const STAGES: wgpu::ShaderStages =
    wgpu::ShaderStages::COMPUTE.union(wgpu::ShaderStages::VERTEX_FRAGMENT);

/// What a target is used for, by one method or the other.
pub const TARGET_USAGE: wgpu::TextureUsages =
    wgpu::TextureUsages::STORAGE_BINDING.union(wgpu::TextureUsages::RENDER_ATTACHMENT);

/// Fills a texture by running one function for its pixels.
pub struct ShadingPass {
    method: Method,
    pipelines: Pipelines,
}

enum Pipelines {
    EveryPixel(Kernel),
    Zones(Zones),
    LogPolar(LogPolar),
}

impl ShadingPass {
    /// Compiles a pass that shades by this `method`. Only [`Method::ShadingRate`] needs more than every device has.
    pub fn new(gpu: &Gpu, descriptor: &PassDescriptor, method: Method) -> Result<Self> {
        let module = Module::new(gpu, descriptor)?;
        let pipelines = match method {
            Method::Kernel => Pipelines::EveryPixel(module.kernel("foveation_shade_all", None)),
            Method::Fragments => Pipelines::Zones(Zones::new(&module, FULL_RATES)?),
            Method::ShadingRate => Pipelines::Zones(Zones::new(&module, FALLING_RATES)?),
            Method::LogPolar => Pipelines::LogPolar(LogPolar::new(&module)),
        };
        gpu.check().map(|()| Self { method, pipelines })
    }

    /// Compiles a pass that foveates by the method that suits the device, which may take a trial with these `groups`.
    ///
    /// Variable-rate shading is chosen wherever it saves time. A card for data centres has it too, but runs fragment
    /// shaders on only a few of its cores.
    pub fn foveated(
        gpu: &Gpu,
        descriptor: &PassDescriptor,
        groups: &[&wgpu::BindGroup],
    ) -> Result<Self> {
        if gpu.queue_facts().has_shading_rate {
            let target = &descriptor.create_target(gpu, wgpu::TextureUsages::empty());
            let coarse = Self::new(gpu, descriptor, Method::ShadingRate)?;
            let coarse_time = coarse.time(gpu, target, groups)?;
            let full_time =
                Self::new(gpu, descriptor, Method::Kernel)?.time(gpu, target, groups)?;
            tracing::debug!(
                "variable-rate shading takes {coarse_time:?}, and a kernel {full_time:?}"
            );
            if coarse_time < full_time {
                return Ok(coarse);
            }
        }
        Self::new(gpu, descriptor, Method::LogPolar)
    }

    /// How the pass shades.
    pub fn method(&self) -> Method {
        self.method
    }

    /// Records the drawing of a whole `target`, which has [`TARGET_USAGE`]. The `groups` have the descriptor's layouts.
    pub fn record(
        &self,
        commands: &mut Commands,
        target: &wgpu::Texture,
        groups: &[&wgpu::BindGroup],
    ) {
        match &self.pipelines {
            Pipelines::EveryPixel(kernel) => kernel.record(commands, target, groups),
            Pipelines::Zones(zones) => zones.record(commands, target, groups),
            Pipelines::LogPolar(log_polar) => log_polar.record(commands, target, groups),
        }
    }

    fn time(
        &self,
        gpu: &Gpu,
        target: &wgpu::Texture,
        groups: &[&wgpu::BindGroup],
    ) -> Result<Duration> {
        let mut quickest = Duration::MAX;
        for _ in 0..TRIAL_RUNS {
            let mut commands = gpu.encoder();
            self.record(&mut commands, target, groups);
            let ticket = gpu.submit_ticket(commands, &[])?;
            let started = Instant::now();
            ticket.wait()?;
            quickest = quickest.min(started.elapsed());
        }
        Ok(quickest)
    }
}
