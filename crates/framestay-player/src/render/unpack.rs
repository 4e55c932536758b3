//! From a picture's planes to a texture of R'G'B'.

use super::shaders::{Shader, Shaders};
use super::{begin, cover_in_strips, gpu_failed};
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

/// So much of a plane is unpacked at once. Some adapters bind no more than 128 MiB, which is less than an 8K picture.
const BAND_BYTES: usize = 32 << 20;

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
    let mut pass = begin(commands, signal);
    for top in (0..rows).step_by(BAND_BYTES / pitch) {
        let bottom = rows.min(top + BAND_BYTES / pitch);
        let [(y, y_origin), (u, u_origin), (v, v_origin)] =
            [0, 1, 2].map(|plane| band(pixels.buffer(), planes[plane], top..bottom));
        let origins = [y_origin, u_origin, v_origin];
        let parameters = Unpacking { to_rgb, origins, pitch: pitch as u32 / 4 };
        let parameters = bytemuck::bytes_of(&parameters);
        let parameters = gpu.upload("a picture's format", parameters, BufferUsages::UNIFORM);
        let parameters = parameters.map_err(gpu_failed)?;

        let resources = [parameters.as_entire_binding(), y, u, v];
        shaders.bind(&mut pass, Shader::Unpack(name), SIGNAL, &resources);
        cover_in_strips(&mut pass, format.size.width, top as u32..bottom as u32);
    }
    Ok(())
}
