//! One side's picture as a texture, and drawing it at any size.

use super::shaders::{Shader, Shaders};
use super::{begin, clip, gpu_failed, texture};
use crate::surface::{Encoding, Surface};
use egui::{Rect, Vec2, vec2};
use framestay::playback::Picture;
use framestay::{Result, Size};
use framestay_core::color::{Transfer, rgb_to_samples};
use framestay_core::layout::FrameLayout;
use wgpu::{BindingResource, BufferUsages, TextureView};

/// Ten bits of signal. Half floats would be too coarse for PQ.
const SIGNAL: Surface =
    Surface { format: wgpu::TextureFormat::Rgb10a2Unorm, encoding: Encoding::Srgb };

/// `Parameters` in `unpack.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Unpacking {
    to_rgb: [f32; 16],
    planes: [u32; 3],
    pitch: u32,
}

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

/// Where a layer is drawn, in the window's pixels.
#[derive(Clone, Copy)]
pub struct Placement {
    pub picture: Rect,
    /// The part of the window that is its side's.
    pub side: Rect,
    pub filter: Filter,
}

pub struct Layer {
    signal: TextureView,
    /// Whether that is PQ, rather than SDR.
    pub is_hdr: bool,
    /// The result of the first of two passes.
    across: Option<TextureView>,
}

fn size_of(view: &TextureView) -> Size {
    Size::new(view.texture().width(), view.texture().height())
}

/// `known` if it has this size, or else a new one.
fn sized(known: Option<TextureView>, shaders: &Shaders, size: Size) -> TextureView {
    let new = || texture(&shaders.gpu, size, SIGNAL.format).create_view(&Default::default());
    known.filter(|known| size_of(known) == size).unwrap_or_else(new)
}

impl Layer {
    /// Copies a picture, so that its slot can go back. The `last` layer's textures are used again.
    pub fn new(shaders: &mut Shaders, picture: &Picture, last: Option<Self>) -> Result<Self> {
        let (format, gpu) = (picture.format, shaders.gpu.clone());
        let layout = FrameLayout::new(format.size, format.pixel);
        let to_rgb = glam::DMat4::from(rgb_to_samples(format.color, format.pixel.depth).inverse());
        let parameters = Unpacking {
            to_rgb: to_rgb.as_mat4().to_cols_array(),
            planes: [0, 1, 2].map(|plane| layout.planes()[plane].offset as u32 / 4),
            pitch: layout.planes()[0].pitch as u32 / 4,
        };
        let parameters = gpu.upload(
            "a picture's format",
            bytemuck::bytes_of(&parameters),
            BufferUsages::UNIFORM,
        );

        let (signal, across) = last.map(|last| (last.signal, last.across)).unzip();
        let (signal, mut commands) = (sized(signal, shaders, format.size), gpu.encoder());
        let (mut pixels, mut pass) = (picture.pixels.lock(), begin(&mut commands, &signal));
        let name = if format.color.transfer == Transfer::Hlg { "unpack_hlg" } else { "unpack" };
        shaders.bind(
            &mut pass,
            (Shader::Unpack(name), SIGNAL),
            &[
                parameters.map_err(gpu_failed)?.as_entire_binding(),
                pixels.buffer().as_entire_binding(),
            ],
        );
        pass.draw(0..3, 0..1);
        drop(pass);

        gpu.submit(commands, &mut [&mut pixels]).map_err(gpu_failed)?;
        Ok(Self { signal, is_hdr: format.color.transfer.is_hdr(), across: across.flatten() })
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
        Placement { picture, side, filter }: Placement,
        (window, surface): (Size, Surface),
    ) -> Result<impl FnOnce(&mut Shaders, &mut wgpu::RenderPass) + use<>> {
        let (step, is_pq, visible) =
            (self.size() / picture.size(), self.is_hdr, picture.intersect(side));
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
                let across = sized(self.across.take(), shaders, size);
                let mut pass = begin(commands, &across);
                let resources =
                    [parameters.as_entire_binding(), BindingResource::TextureView(&self.signal)];
                shaders.bind(
                    &mut pass,
                    (Shader::Scale { name: "across", is_pq: false }, SIGNAL),
                    &resources,
                );
                if clip(&mut pass, Rect::from_x_y_ranges(visible.x_range(), 0.0..=f32::MAX), size) {
                    pass.draw(0..3, 0..1);
                }
                ("down", self.across.insert(across).clone())
            }
        };

        Ok(move |shaders: &mut Shaders, pass: &mut wgpu::RenderPass| {
            let blend = shaders.blend.clone();
            let mut resources =
                vec![parameters.as_entire_binding(), BindingResource::TextureView(&source)];
            resources.extend((name == "bilinear").then_some(BindingResource::Sampler(&blend)));
            shaders.bind(pass, (Shader::Scale { name, is_pq }, surface), &resources);
            if clip(pass, visible, window) {
                pass.draw(0..3, 0..1);
            }
        })
    }
}
