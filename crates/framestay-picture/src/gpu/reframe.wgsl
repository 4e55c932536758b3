// Takes a flat view of spherical video, into three planes of 16 bits. One dispatch makes luma, and one both kinds of chroma.
// An invocation makes a word of each of its planes.

struct Parameters {
    // The source's planes that hold the two components, which are both luma's in its dispatch.
    inputs: array<Plane, 2>,
    outputs: array<Plane, 2>,
    // For the two components: from the source's values to the result's, and the value where there is no picture.
    gain: vec2f,
    offset: vec2f,
    black: vec2f,
    is_chroma: u32,
    kernel: f32,
    @align(16) lattice: Lattice,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage> sphere: Sphere;
@group(0) @binding(2) var<storage, read_write> result: array<u32>;
@group(1) @binding(0) var<storage> frame: array<u32>;
// The rays through the first luma sample and the first chroma sample.
@group(1) @binding(1) var<storage> first_rays: array<Ray, 2>;

// `EYE` in ../reframe.rs.
const EYE = 0u;

fn value_at(plane: Plane, x: u32, y: u32) -> f32 {
    return f32(value_in(plane, frame[word_at(plane, x, y)], x));
}

fn read_sample(sample: vec2i) -> vec3f {
    let step = parameters.inputs[0].components;
    let x = u32(sample.x) * step;
    let first = value_at(parameters.inputs[0], x, u32(sample.y));
    if parameters.is_chroma == 0u {
        return vec3f(first, 0.0, 0.0);
    }
    return vec3f(first, value_at(parameters.inputs[1], x + step - 1u, u32(sample.y)), 0.0);
}

fn samples_at(at: vec2u) -> vec2u {
    var ray = first_rays[parameters.is_chroma];
    ray.direction += ray.across * f32(at.x) + ray.down * f32(at.y);
    let spot = locate(ray, EYE);
    let values = filter_spot(spot, EYE, parameters.lattice, parameters.kernel).xy;
    let covered = mix(parameters.black, values * parameters.gain + parameters.offset, spot.coverage);
    return vec2u(clamp(covered + 0.5, vec2f(), vec2f(65535.0)));
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let plane = parameters.outputs[0];
    let x = 2u * id.x;
    if x >= plane.samples || id.y >= plane.rows {
        return;
    }

    var words = vec2u();
    for (var half = 0u; half < min(2u, plane.samples - x); half++) {
        words |= samples_at(vec2u(x + half, id.y)) << vec2u(16u * half);
    }
    result[word_at(plane, x, id.y)] = words.x;
    if parameters.is_chroma != 0u {
        result[word_at(parameters.outputs[1], x, id.y)] = words.y;
    }
}
