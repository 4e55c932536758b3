//! The view thread's side: the newest picture and controls, drawn for both eyes.

use super::anchor::Anchor;
use crate::render::{self, SIGNAL};
use framestay::Size;
use framestay_core::spatial::{Mapping, Projection};
use framestay_core::sphere::{Sphere, SphereKernel};
use framestay_core::sync::Mutex;
use framestay_foveation::{Method, PassDescriptor, STAGES, ShadingPass};
use framestay_gpu::{Commands, Error, Gpu, Result, SharedTexture, bind};
use framestay_xr::{Canvas, LARGEST_FOVEA, POSE_WGSL, Pose, Scene};
use std::sync::Arc;
use wgpu::{BindingResource, BindingType, BufferBindingType, BufferUsages, TextureFormat};

/// The size of the black picture that stands in while there is no other.
const BLANK: Size = Size::new(256, 128);

/// How a headset's views are shaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shading {
    /// By the method of foveation that suits the GPU.
    Foveated,
    /// By this method.
    By(Method),
}

/// A sphere's table, on the headset's device.
#[derive(Clone)]
pub struct SphereTable {
    buffer: wgpu::Buffer,
    is_spherical: bool,
}

impl SphereTable {
    pub fn new(gpu: &Gpu, sphere: &Sphere) -> Result<Self> {
        let words = sphere.table();
        let buffer =
            gpu.upload("a projection", bytemuck::cast_slice(&words), BufferUsages::STORAGE)?;
        Ok(Self { buffer, is_spherical: sphere.is_spherical() })
    }
}

/// What the next view shows. Each texture is finished.
#[derive(Clone, Default)]
pub struct Showing {
    pub picture: Option<(Arc<SharedTexture>, SphereTable)>,
    /// The controls and subtitles, unless there are none.
    pub panel: Option<Arc<SharedTexture>>,
    /// How many times the user has recentred.
    pub recentrings: u64,
}

/// `Layout` in `eyes.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Layout {
    picture: [[f32; 4]; 2],
    panel: [[f32; 4]; 2],
    is_spherical: u32,
    has_panel: u32,
    eye_size: [f32; 2],
}

/// What is bound for every view, and what stands in for a missing picture or panel.
struct Bindings {
    canvas: Canvas,
    group_layout: wgpu::BindGroupLayout,
    layout: wgpu::Buffer,
    blend: wgpu::Sampler,
    blank: wgpu::Texture,
    blank_sphere: SphereTable,
}

impl Bindings {
    fn new(canvas: &Canvas) -> Result<Self> {
        let gpu = &canvas.gpu;
        let whole =
            Projection { mapping: Mapping::Equirectangular { bounds: [0; 4] }, pose: [0; 3] };
        let sphere = Sphere::new(&whole, None, BLANK).map_err(Error::Device)?;
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        Ok(Self {
            canvas: canvas.clone(),
            group_layout: group_layout(gpu),
            layout: gpu.buffer("a view's layout", size_of::<Layout>(), usage)?,
            blend: render::linear_sampler(gpu),
            blank: render::texture(gpu, BLANK, SIGNAL.format),
            blank_sphere: SphereTable::new(gpu, &sphere)?,
        })
    }

    /// Binds what is `showing`, with the picture and the panel each ahead of its anchor.
    fn bind(&self, showing: &Showing, picture: Anchor, panel: Anchor) -> Result<wgpu::BindGroup> {
        let Canvas { gpu, size, pose, .. } = &self.canvas;
        let (texture, table) =
            showing.picture.as_ref().map(|(texture, table)| (texture, table)).unzip();
        let table = table.unwrap_or(&self.blank_sphere);
        let layout = Layout {
            picture: picture.to_words(),
            panel: panel.to_words(),
            is_spherical: table.is_spherical.into(),
            has_panel: showing.panel.is_some().into(),
            eye_size: [size.width as f32, size.height as f32],
        };
        gpu.queue().write_buffer(&self.layout, 0, bytemuck::bytes_of(&layout));

        let view_of = |shared: Option<&Arc<SharedTexture>>| {
            let texture = shared.map_or(Ok(&self.blank), |shared| shared.for_reading());
            texture.map(|texture| texture.create_view(&Default::default()))
        };
        let picture = view_of(texture)?;
        let panel = view_of(showing.panel.as_ref())?;
        let resources = [
            table.buffer.as_entire_binding(),
            BindingResource::TextureView(&picture),
            pose.as_entire_binding(),
            self.layout.as_entire_binding(),
            BindingResource::TextureView(&panel),
            BindingResource::Sampler(&self.blend),
        ];
        Ok(bind(gpu.device(), &self.group_layout, resources))
    }
}

fn group_layout(gpu: &Gpu) -> wgpu::BindGroupLayout {
    let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    let texture = BindingType::Texture {
        sample_type: wgpu::TextureSampleType::Float { filterable: true },
        view_dimension: wgpu::TextureViewDimension::D2,
        multisampled: false,
    };
    let types = [
        buffer(BufferBindingType::Storage { read_only: true }),
        texture,
        buffer(BufferBindingType::Uniform),
        buffer(BufferBindingType::Uniform),
        texture,
        BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
    ];
    let entry =
        |(binding, ty)| wgpu::BindGroupLayoutEntry { binding, visibility: STAGES, ty, count: None };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    gpu.device().create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    })
}

pub struct VideoScene {
    bindings: Bindings,
    pub pass: ShadingPass,
    /// Where the player leaves what the next view shows.
    pub next: Arc<Mutex<Showing>>,
    /// What the last view showed. Holding it keeps the player from drawing on its textures.
    shown: Showing,
    picture_anchor: Anchor,
    /// Where the panel is, while it floats in spherical video.
    panel_anchor: Option<Anchor>,
}

impl VideoScene {
    pub fn new(canvas: &Canvas, kernel: SphereKernel, shading: Shading) -> Result<Self> {
        let bindings = Bindings::new(canvas)?;
        let constants = [
            ("KERNEL", f64::from(kernel as u8)),
            ("IS_LINEAR", (canvas.format == TextureFormat::Rgba16Float).into()),
            ("ENCODING", f64::from(crate::Encoding::Srgb as u8)),
            ("IS_PQ", 0.0),
            ("LEVEL", 1.0 / 255.0),
        ];
        let descriptor = PassDescriptor {
            wgsl: &(render::sphere_source() + POSE_WGSL + include_str!("eyes.wgsl")),
            constants: &constants,
            layouts: &[&bindings.group_layout],
            size: canvas.size,
            format: canvas.format,
            largest_radius: LARGEST_FOVEA * canvas.size.width as f32,
        };
        let pass = match shading {
            Shading::By(method) => ShadingPass::new(&canvas.gpu, &descriptor, method)?,
            Shading::Foveated => {
                let blank =
                    bindings.bind(&Showing::default(), Anchor::default(), Anchor::default())?;
                ShadingPass::foveated(&canvas.gpu, &descriptor, &[&blank])?
            }
        };
        Ok(Self {
            bindings,
            pass,
            next: Arc::default(),
            shown: Showing::default(),
            picture_anchor: Anchor::default(),
            panel_anchor: None,
        })
    }
}

impl Scene for VideoScene {
    fn record(
        &mut self,
        commands: &mut Commands,
        eyes: &wgpu::Texture,
        recent: &Pose,
    ) -> Result<()> {
        let showing = self.next.lock().clone();
        if showing.recentrings != self.shown.recentrings {
            self.picture_anchor = Anchor::at(recent);
            self.panel_anchor = None;
        }

        // In a sphere the wearer may face anywhere. The panel appears there, and then stays put while it is in sight.
        let is_spherical = showing.picture.as_ref().is_some_and(|(_, table)| table.is_spherical);
        let kept = self.panel_anchor.filter(|anchor| anchor.is_in_sight(recent));
        let floats = is_spherical && showing.panel.is_some();
        self.panel_anchor = floats.then(|| kept.unwrap_or_else(|| Anchor::at(recent)));

        let panel_anchor = self.panel_anchor.unwrap_or(self.picture_anchor);
        let group = self.bindings.bind(&showing, self.picture_anchor, panel_anchor)?;
        self.pass.record(commands, eyes, &[&group]);
        self.shown = showing;
        Ok(())
    }
}
