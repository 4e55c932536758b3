//! From a picture's planes to a texture of R'G'B'.

use super::shaders::{Shader, Shaders};
use super::{begin, begin_from, gpu_failed};
use crate::feed::Picture;
use crate::surface::{Encoding, Surface};
use framestay::Result;
use framestay_core::color::{Transfer, rgb_to_samples};
use framestay_core::layout::{FrameLayout, PlaneLayout};
use std::ops::Range;
use wgpu::{BindingResource, BufferUsages, TextureView};

/// Ten bits of signal. Half floats would be too coarse for PQ.
pub const SIGNAL: Surface =
    Surface { format: wgpu::TextureFormat::Rgb10a2Unorm, encoding: Encoding::Srgb };

/// The most bytes of a plane that one pass unpacks. Some adapters bind no more than 128 MiB, which is less than 8K.
pub const LONG_BAND: usize = 32 << 20;

/// The bytes of a band beside a headset. NVIDIA's driver finishes a render pass before it turns to a view.
pub const SHORT_BAND: usize = 4 << 20;

/// Every adapter takes a binding that begins at a multiple of this.
const BINDING_ALIGNMENT: usize = 256;

/// `Parameters` in `unpack.wgsl`.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Unpacking {
    to_rgb: [f32; 16],
    origins: [i32; 3],
    pitch: u32,
}

/// Some rows of a plane, and how many words after their binding's start the plane's own lies.
fn band(
    buffer: &wgpu::Buffer,
    plane: PlaneLayout,
    rows: Range<usize>,
) -> (BindingResource<'_>, i32) {
    let [start, end] = [rows.start, rows.end].map(|row| plane.offset + row * plane.pitch);
    let start = start - start % BINDING_ALIGNMENT;
    let size = wgpu::BufferSize::new((end - start) as u64);
    let binding = wgpu::BufferBinding { buffer, offset: start as u64, size };
    (BindingResource::Buffer(binding), (plane.offset / 4) as i32 - (start / 4) as i32)
}

/// Records the filling of `signal`, which has the picture's size. The commands must be submitted with its pixels.
pub fn unpack(
    shaders: &mut Shaders,
    commands: &mut wgpu::CommandEncoder,
    picture: &Picture,
    signal: &TextureView,
    band_bytes: usize,
) -> Result<()> {
    let format = picture.format;
    let gpu = shaders.gpu.clone();
    let layout = FrameLayout::new(format.size, format.pixel);
    let to_rgb = glam::DMat4::from(rgb_to_samples(format.color, format.pixel.depth).inverse());
    let to_rgb = to_rgb.as_mat4().to_cols_array();
    let planes = layout.planes();
    let PlaneLayout { pitch, rows, .. } = planes[0];
    let name = if format.color.transfer == Transfer::Hlg { "unpack_hlg" } else { "unpack" };

    let pixels = &picture.pixels;
    for top in (0..rows).step_by(band_bytes / pitch) {
        let bottom = rows.min(top + band_bytes / pitch);
        let [(y, y_origin), (u, u_origin), (v, v_origin)] =
            [0, 1, 2].map(|plane| band(pixels.buffer(), planes[plane], top..bottom));
        let origins = [y_origin, u_origin, v_origin];
        let parameters = Unpacking { to_rgb, origins, pitch: pitch as u32 / 4 };
        let parameters = bytemuck::bytes_of(&parameters);
        let parameters = gpu.upload("a picture's format", parameters, BufferUsages::UNIFORM);
        let parameters = parameters.map_err(gpu_failed)?;

        let mut pass = match top {
            0 => begin(commands, signal),
            _ => begin_from(commands, signal, wgpu::LoadOp::Load),
        };
        let resources = [parameters.as_entire_binding(), y, u, v];
        shaders.bind(&mut pass, Shader::Unpack(name), SIGNAL, &resources);
        pass.set_scissor_rect(0, top as u32, format.size.width, (bottom - top) as u32);
        pass.draw(0..3, 0..1);
    }
    Ok(())
}
