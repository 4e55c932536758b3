//! Drawing one or two pictures, and the graphics over them, on any kind of surface.

mod graphics;
mod layer;
mod shaders;
mod sphere;

pub use layer::Filter;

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
    texture_with_levels(gpu, size, format, 1)
}

fn texture_with_levels(
    gpu: &Gpu,
    Size { width, height }: Size,
    format: wgpu::TextureFormat,
    mip_level_count: u32,
) -> wgpu::Texture {
    gpu.device().create_texture(&wgpu::TextureDescriptor {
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
    })
}

/// A texture's bytes, row after row.
pub fn read(gpu: &Gpu, texture: &wgpu::Texture) -> Result<Vec<u8>> {
    let row = texture.width() * texture.format().block_copy_size(None).unwrap_or(4);
    let pitch = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
    let usage = wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST;
    let buffer = &gpu
        .buffer("a screenshot", pitch as usize * texture.height() as usize, usage)
        .map_err(gpu_failed)?;

    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(pitch), ..Default::default() };
    let mut commands = gpu.encoder();
    commands.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer, layout },
        texture.size(),
    );
    let copied = gpu.submit_ticket(commands, &[]).and_then(|ticket| ticket.wait());
    copied.and_then(|()| gpu.map(buffer, wgpu::MapMode::Read)).map_err(gpu_failed)?;
    let bytes = buffer.get_mapped_range(..).map_err(gpu_failed)?;
    Ok(bytes
        .chunks(pitch as usize)
        .map(|bytes| &bytes[..row as usize])
        .collect::<Vec<_>>()
        .concat())
}

/// A pass that starts from black.
fn begin<'a>(
    commands: &'a mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
) -> wgpu::RenderPass<'a> {
    let ops = wgpu::Operations {
        load: wgpu::LoadOp::Clear(wgpu::Color::BLACK),
        store: wgpu::StoreOp::Store,
    };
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
