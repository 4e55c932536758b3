// Keeps what `across.wgsl` gives as three planes of floats, for `pack.wgsl`.

@group(0) @binding(6) var<storage, read_write> luma_out: array<f32>;
@group(0) @binding(7) var<storage, read_write> blue_out: array<f32>;
@group(0) @binding(8) var<storage, read_write> red_out: array<f32>;

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= parameters.luma.outputs || id.y >= parameters.luma_rows {
        return;
    }
    // Without a table chroma is already subsampled, and covers only a corner of the dispatch.
    let has_chroma = id.x < parameters.chroma.outputs && id.y < parameters.chroma_rows;

    var pixel = vec3f(filter_luma(id.xy), 0.0, 0.0);
    if has_chroma {
        pixel = vec3f(pixel.x, filter_chroma(id.xy));
    }
    if parameters.table_side > 0u {
        pixel = look_up(pixel);
    } else {
        pixel = (parameters.matrix * vec4f(pixel, 1.0)).xyz;
    }

    luma_out[id.y * parameters.luma.outputs + id.x] = pixel.x;
    if has_chroma {
        let index = id.y * parameters.chroma.outputs + id.x;
        blue_out[index] = pixel.y;
        red_out[index] = pixel.z;
    }
}
