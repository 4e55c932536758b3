//! One side's picture as a texture, and drawing it at any size.

use super::shaders::{Shader, Shaders};
use super::sphere::{Surround, level_count, level_of};
use super::unpack::{LONG_BAND, SIGNAL, unpack};
use super::{begin, clip, descriptor, gpu_failed};
use crate::feed::Picture;
use crate::surface::Surface;
use egui::{Rect, Vec2, vec2};
use framestay::{Result, Size};
use framestay_core::sphere::{Ray, SphereKernel, View};
use wgpu::{BindingResource, BufferUsages, TextureView};

/// How a picture is brought to its size on screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    /// Pixels become squares.
    Nearest,
    /// All that a software adapter has time for.
    Bilinear,
    /// Catmull-Rom, in two passes.
    Cubic,
}

impl Filter {
    /// The kernel that does the same for spherical video.
    pub fn on_a_sphere(self) -> SphereKernel {
        if self == Self::Cubic { SphereKernel::Cubic } else { SphereKernel::Triangle }
    }
}

/// Where a layer is drawn, in the window's pixels.
#[derive(Clone, Copy)]
pub struct Placement {
    pub picture: Rect,
    /// The part of the window that is its side's.
    pub side: Rect,
    pub filter: Filter,
    /// Where the window looks, if the picture is spherical.
    pub look: View,
}

/// The work within the window's own pass.
pub type Drawing = Box<dyn FnOnce(&mut Shaders, &mut wgpu::RenderPass)>;

pub struct Layer {
    signal: TextureView,
    /// Whether that is PQ, rather than SDR.
    pub is_hdr: bool,
    /// The result of the first of two passes.
    across: Option<TextureView>,
    /// The picture as it lies around the viewer, if it is drawn so.
    pub surround: Option<Surround>,
}

fn size_of(view: &TextureView) -> Size {
    Size::new(view.texture().width(), view.texture().height())
}

/// The first of so many mip `levels` of a texture of this `size`: `known` if that is such, or else a new one.
fn sized(known: Option<TextureView>, shaders: &Shaders, size: Size, levels: u32) -> TextureView {
    let fits =
        |known: &TextureView| size_of(known) == size && known.texture().mip_level_count() == levels;
    let new = || {
        level_of(&shaders.gpu.device().create_texture(&descriptor(size, SIGNAL.format, levels)), 0)
    };
    known.filter(fits).unwrap_or_else(new)
}

impl Layer {
    /// Copies a picture, so that its slot can go back. The `last` layer's textures are used again. Only a picture
    /// that `surrounds` its viewer gets mip levels.
    pub fn new(
        shaders: &mut Shaders,
        picture: &Picture,
        surrounds: bool,
        last: Option<Self>,
    ) -> Result<Self> {
        let format = picture.format;
        let gpu = shaders.gpu.clone();
        let (signal, across, last_surround) =
            last.map_or((None, None, None), |last| (Some(last.signal), last.across, last.surround));
        let levels = if surrounds { level_count(format.size) } else { 1 };
        let signal = sized(signal, shaders, format.size, levels);
        let mut commands = gpu.encoder();
        unpack(shaders, &mut commands, picture, &signal, LONG_BAND)?;

        let surround = surrounds
            .then(|| {
                Surround::new(
                    shaders,
                    &mut commands,
                    signal.texture(),
                    &picture.sphere,
                    last_surround,
                )
            })
            .transpose()?;
        gpu.submit(commands, &[&picture.pixels]).map_err(gpu_failed)?;
        Ok(Self { signal, is_hdr: format.color.transfer.is_hdr(), across, surround })
    }

    pub fn size(&self) -> Vec2 {
        let Size { width, height } = size_of(&self.signal);
        vec2(width as f32, height as f32)
    }

    /// Records what must come before the window's own pass, and returns the work within that.
    pub fn prepare(
        &mut self,
        shaders: &mut Shaders,
        commands: &mut wgpu::CommandEncoder,
        placement: Placement,
        window: Size,
        surface: Surface,
    ) -> Result<Drawing> {
        match self.surround.clone() {
            Some(surround) => self.prepare_view(shaders, surround, placement, window, surface),
            None => self.prepare_flat(shaders, commands, placement, window, surface),
        }
    }

    fn prepare_view(
        &self,
        shaders: &Shaders,
        surround: Surround,
        Placement { side, filter, look, .. }: Placement,
        window: Size,
        surface: Surface,
    ) -> Result<Drawing> {
        let corner = Ray::at_corner(look, window).to_words();
        let corner =
            shaders.gpu.upload("a view", bytemuck::bytes_of(&corner), BufferUsages::UNIFORM);
        let corner = corner.map_err(gpu_failed)?;
        let shader = Shader::Look { kernel: filter.on_a_sphere(), is_pq: self.is_hdr };

        Ok(Box::new(move |shaders, pass| {
            let [table, levels] = surround.resources();
            shaders.bind(pass, shader, surface, &[table, levels, corner.as_entire_binding()]);
            if clip(pass, side, window) {
                pass.draw(0..3, 0..1);
            }
        }))
    }

    fn prepare_flat(
        &mut self,
        shaders: &mut Shaders,
        commands: &mut wgpu::CommandEncoder,
        Placement { picture, side, filter, .. }: Placement,
        window: Size,
        surface: Surface,
    ) -> Result<Drawing> {
        let step = self.size() / picture.size();
        let is_pq = self.is_hdr;
        let visible = picture.intersect(side);
        let parameters = [picture.min.x, picture.min.y, step.x, step.y];
        let parameters = shaders.gpu.upload(
            "a picture's place",
            bytemuck::bytes_of(&parameters),
            BufferUsages::UNIFORM,
        );
        let parameters = parameters.map_err(gpu_failed)?;

        let (name, source) = match if step == Vec2::ONE { Filter::Nearest } else { filter } {
            Filter::Nearest => ("nearest", self.signal.clone()),
            Filter::Bilinear => ("bilinear", self.signal.clone()),
            Filter::Cubic => {
                let size = Size::new(window.width, size_of(&self.signal).height);
                let across = sized(self.across.take(), shaders, size, 1);
                let mut pass = begin(commands, &across);
                let resources =
                    [parameters.as_entire_binding(), BindingResource::TextureView(&self.signal)];
                shaders.bind(
                    &mut pass,
                    Shader::Scale { name: "across", is_pq: false },
                    SIGNAL,
                    &resources,
                );
                if clip(&mut pass, Rect::from_x_y_ranges(visible.x_range(), 0.0..=f32::MAX), size) {
                    pass.draw(0..3, 0..1);
                }
                ("down", self.across.insert(across).clone())
            }
        };

        Ok(Box::new(move |shaders, pass| {
            let blend = shaders.blend.clone();
            let mut resources =
                vec![parameters.as_entire_binding(), BindingResource::TextureView(&source)];
            resources.extend((name == "bilinear").then_some(BindingResource::Sampler(&blend)));
            shaders.bind(pass, Shader::Scale { name, is_pq }, surface, &resources);
            if clip(pass, visible, window) {
                pass.draw(0..3, 0..1);
            }
        }))
    }
}
