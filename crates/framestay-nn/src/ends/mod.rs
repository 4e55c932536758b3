//! The kernels at both ends of a model on a GPU: from a frame to its numbers, and back.

use crate::inference::{OVERVIEW_LEAD, Signal, overview_weights};
use crate::network::Feed;
use crate::tiles::{Tile, Tiling};
use crate::{Device, Inference, Result, Sources};
use framestay_core::layout::FrameLayout;
use framestay_core::pixel::PictureFormat;
use framestay_gpu::GpuPixels;

/// The `@workgroup_size` of every kernel that makes one value in each invocation.
const WORKGROUP: [usize; 2] = [32, 8];

/// The workgroups for so many invocations down and across, and in depth.
pub fn groups([rows, columns]: [usize; 2], depth: usize) -> [u32; 3] {
    [columns.div_ceil(WORKGROUP[0]), rows.div_ceil(WORKGROUP[1]), depth].map(|count| count as u32)
}

/// `const` declarations of whole numbers.
pub fn constants(values: &[(&str, usize)]) -> String {
    values.iter().map(|(name, value)| format!("const {name} = {value}i;\n")).collect()
}

fn model_frame(format: PictureFormat, signal: Signal) -> String {
    let Signal { planes, matrix, bounds: [low, high] } = signal;
    let luma = FrameLayout::new(format.size, format.pixel).planes()[0];
    let numbers = constants(&[
        ("FRAME_WIDTH", format.size.width as usize),
        ("FRAME_HEIGHT", format.size.height as usize),
        ("PITCH", luma.pitch / 4),
        ("PLANE", luma.pitch / 4 * luma.rows),
        ("PLANES", planes),
    ]);
    let matrix = matrix.to_cols_array().map(|number| format!("{:?}", number as f32)).join(", ");
    let signal =
        format!("const MATRIX = mat4x3f({matrix});\nconst BOUNDS = vec2f({low:?}, {high:?});\n");
    [&numbers, &signal, include_str!("model_frame.wgsl")].concat()
}

/// WGSL with `fn feed(y, x) -> vec4f`, which is a pixel of a model's input.
pub fn entrance(inference: &Inference, feed: Feed) -> String {
    let name = match feed {
        Feed::Picture | Feed::Later => "picture",
        Feed::Overview => "overview",
        Feed::Phase => return include_str!("phase.wgsl").into(),
    };
    let weights = overview_weights().map(|weight| format!("{weight:?}")).join(", ");
    format!(
        "{}const OVERVIEW_LEAD = {OVERVIEW_LEAD};\nconst OVERVIEW_WEIGHTS = array<f32, 16>({weights});\n{}\n\
         fn feed(y: i32, x: i32) -> vec4f {{ return {name}(y, x); }}\n",
        model_frame(inference.from, inference.entrance()),
        include_str!("enter.wgsl"),
    )
}

/// A kernel that lacks only `fn result(y, x) -> vec4f`, which is a pixel of a model's output, and its workgroups.
pub fn exit(inference: &Inference, tiling: &Tiling) -> (String, [u32; 3]) {
    let scale = inference.model.scale as usize;
    let longest = |axis: usize| {
        tiling.tiles.iter().map(|tile| tile.kept[axis].len() * scale).max().unwrap_or(0)
    };
    let model_frame = model_frame(inference.to(), inference.exit());
    let source =
        [&model_frame, &constants(&[("SCALE", scale)]), include_str!("leave.wgsl")].concat();
    (source, groups([longest(0), longest(1).div_ceil(2)], 1))
}

/// Each tile as `model_frame.wgsl` reads it. The first has the frame's own origin.
pub fn upload_tiles(device: &Device, tiling: &Tiling) -> Result<Vec<wgpu::Buffer>> {
    let upload = |Tile { origin: [top, left], kept: [rows, columns] }: &Tile| {
        let numbers = [*left, *top, columns.start, rows.start, columns.end, rows.end]
            .map(|number| number as i32);
        Ok(device.gpu.upload(
            "a tile",
            bytemuck::cast_slice(&numbers),
            wgpu::BufferUsages::UNIFORM,
        )?)
    };
    tiling.tiles.iter().map(upload).collect()
}

/// The bindings of the kernel that makes a `feed` of the `sources` for this `tile`.
pub fn bind_entrance(
    device: &Device,
    feed: Feed,
    sources: &Sources<GpuPixels>,
    tile: &wgpu::Buffer,
) -> Result<wgpu::BindGroup> {
    let frame = sources.frame(feed).buffer();
    if feed != Feed::Phase {
        return Ok(device.bind(1, &[frame, tile]));
    }
    let numbers = [sources.phase; 4];
    let phase = device.gpu.upload(
        "a phase",
        bytemuck::cast_slice(&numbers),
        wgpu::BufferUsages::UNIFORM,
    )?;
    Ok(device.bind(1, &[frame, &phase]))
}
