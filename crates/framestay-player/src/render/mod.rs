//! Drawing one or two pictures, and the graphics over them, on any kind of surface.

mod graphics;
mod layer;
mod shaders;
mod sphere;
mod unpack;

pub use layer::Filter;
pub use shaders::{linear_sampler, sphere_source};
pub use sphere::level_count;
pub use unpack::SIGNAL;

use crate::feed::{Picture, Screen};
use crate::session::Shown;
use crate::surface::Surface;
use crate::view::{self, View};
use egui::{Rect, Vec2};
use framestay::{Error, ErrorKind, Result, Size};
use framestay_gpu::Gpu;
use graphics::Graphics;
use layer::{Layer, Placement};
use shaders::Shaders;
use wgpu::TextureUsages;

pub struct Renderer {
    shaders: Shaders,
    pub filter: Filter,
    main: Option<Layer>,
    /// What it is compared with, on the left.
    other: Option<Layer>,
    pub graphics: Graphics,
}

impl Renderer {
    pub fn new(screen: &Screen) -> Self {
        Self {
            shaders: Shaders::new(&screen.gpu),
            filter: if screen.is_software() { Filter::Bilinear } else { Filter::Cubic },
            main: None,
            other: None,
            graphics: Graphics::default(),
        }
    }

    pub fn gpu(&self) -> &Gpu {
        &self.shaders.gpu
    }

    /// Makes these the pictures that are drawn.
    pub fn take(&mut self, shown: Shown) -> Result<()> {
        let Some((main, other)) = shown else {
            self.main = None;
            self.other = None;
            return Ok(());
        };
        let mut layer = |picture: &Picture, last| {
            Layer::new(&mut self.shaders, picture, picture.sphere.is_spherical(), last)
        };
        self.main = Some(layer(&main, self.main.take())?);
        let last = self.other.take();
        self.other = other.map(|other| layer(&other, last)).transpose()?;
        Ok(())
    }

    /// Submits the unpacking of a picture into all mip levels of `signal`, for another device to draw.
    pub fn unpack_with_levels(&mut self, picture: &Picture, signal: &wgpu::Texture) -> Result<()> {
        let mut commands = self.gpu().encoder();
        let first_level = sphere::level_of(signal, 0);
        unpack::unpack(
            &mut self.shaders,
            &mut commands,
            picture,
            &first_level,
            unpack::SHORT_BAND,
        )?;
        sphere::fill_levels(&mut self.shaders, &mut commands, signal);
        self.gpu().submit(commands, &[&picture.pixels]).map_err(gpu_failed)
    }

    /// Draws only the controls and subtitles, on a transparent ground, into all mip levels of `target`.
    pub fn draw_graphics_alone(&mut self, target: &wgpu::Texture, surface: Surface) -> Result<()> {
        let size = Size::new(target.width(), target.height());
        let mut commands = self.gpu().encoder();
        let view = sphere::level_of(target, 0);
        let mut pass =
            begin_from(&mut commands, &view, wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT));
        self.graphics.draw(&mut self.shaders, &mut pass, size, surface)?;
        drop(pass);
        sphere::fill_levels(&mut self.shaders, &mut commands, target);
        self.gpu().submit(commands, &[]).map_err(gpu_failed)
    }

    /// The size of the main picture, once there is one.
    pub fn picture_size(&self) -> Option<Vec2> {
        self.main.as_ref().map(Layer::size)
    }

    /// Gives a `view` the size and the kind of the main picture, once there is one.
    pub fn describe(&self, view: &mut View) {
        view.picture = self.picture_size().unwrap_or(view.window);
        view.is_spherical = self.main.as_ref().is_some_and(|layer| layer.surround.is_some());
    }

    /// Whether either picture is PQ or HLG.
    pub fn shows_hdr(&self) -> bool {
        self.main.iter().chain(&self.other).any(|layer| layer.is_hdr)
    }

    pub fn draw(&mut self, target: &wgpu::Texture, surface: Surface, view: &View) -> Result<()> {
        let window = Size::new(target.width(), target.height());
        let placed = view.placed();
        let divider =
            if self.other.is_some() { (view.divider * view.window.x).round() } else { 0.0 };
        let filter = if view.shows_square_pixels() { Filter::Nearest } else { self.filter };
        let sides = [
            (self.other.as_mut(), Rect::everything_left_of(divider)),
            (self.main.as_mut(), Rect::everything_right_of(divider)),
        ];

        let mut commands = self.shaders.gpu.encoder();
        let mut work = Vec::new();
        for (layer, side) in sides {
            let Some(layer) = layer else { continue };
            // Shapes that differ only by the rounding of their sizes lie exactly on one another.
            let own = view::fit(layer.size(), placed);
            let is_alike = (own.size() / placed.size()).min_elem() > 0.99;
            let picture = if is_alike { placed } else { own };
            let placement = Placement { picture, side, filter, look: view.look };
            work.push(layer.prepare(
                &mut self.shaders,
                &mut commands,
                placement,
                window,
                surface,
            )?);
        }

        let mut pass = begin(&mut commands, &target.create_view(&Default::default()));
        for draw in work {
            draw(&mut self.shaders, &mut pass);
        }
        self.graphics.draw(&mut self.shaders, &mut pass, window, surface)?;
        drop(pass);
        self.shaders.gpu.submit(commands, &[]).map_err(gpu_failed)
    }
}

pub fn gpu_failed(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Failed, format_args!("drawing failed: {cause}"))
}

pub fn texture(gpu: &Gpu, size: Size, format: wgpu::TextureFormat) -> wgpu::Texture {
    gpu.device().create_texture(&descriptor(size, format, 1))
}

/// A texture that can be drawn on, sampled and copied.
pub fn descriptor(
    Size { width, height }: Size,
    format: wgpu::TextureFormat,
    mip_level_count: u32,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: Some("a picture"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::TEXTURE_BINDING
            | TextureUsages::RENDER_ATTACHMENT
            | TextureUsages::COPY_SRC
            | TextureUsages::COPY_DST,
        view_formats: &[],
        texture_binding_view_dimension: None,
    }
}

/// A texture's bytes, row after row.
pub fn read(gpu: &Gpu, texture: &wgpu::Texture) -> Result<Vec<u8>> {
    gpu.read_texture(texture).map_err(gpu_failed)
}

/// A pass that starts from black.
fn begin<'a>(
    commands: &'a mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
) -> wgpu::RenderPass<'a> {
    begin_from(commands, view, wgpu::LoadOp::Clear(wgpu::Color::BLACK))
}

fn begin_from<'a>(
    commands: &'a mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> wgpu::RenderPass<'a> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    let target =
        wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
    commands.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(target)],
        ..Default::default()
    })
}

/// Confines drawing to `area` of a target of `size`, and says whether any of it is left.
fn clip(pass: &mut wgpu::RenderPass, area: Rect, size: Size) -> bool {
    let [left, right] = [area.left(), area.right()].map(|x| (x.round() as u32).min(size.width));
    let [top, bottom] = [area.top(), area.bottom()].map(|y| (y.round() as u32).min(size.height));
    let is_visible = left < right && top < bottom;
    if is_visible {
        pass.set_scissor_rect(left, top, right - left, bottom - top);
    }
    is_visible
}
