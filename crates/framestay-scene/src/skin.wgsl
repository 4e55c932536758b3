// Skinning by dual quaternions, as `Vertex::skinned` does it, for the camera and for the sun.

struct View {
    // From the eye outwards to clip space, and back.
    projection: mat4x4f,
    unprojection: mat4x4f,
    // From the world to each shadow map's clip space.
    shadows: array<mat4x4f, 2>,
    eye: vec3f,
    // The brightest that the output can show.
    headroom: f32,
    sun: vec3f,
    // The width of each map's texels, in metres.
    texels: vec4f,
}

struct Material {
    cutoff: f32,
    // 1 for scenery, which has squares of a metre.
    chequered: f32,
}

struct DualQuat {
    real: vec4f,
    dual: vec4f,
}

@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var<storage> palette: array<DualQuat>;
@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var picture: texture_2d<f32>;
@group(1) @binding(2) var blend: sampler;

struct Corner {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) texture: vec2f,
    @location(3) color: vec3f,
    @location(4) joints: vec4u,
    @location(5) weights: vec4f,
}

struct Point {
    @builtin(position) clip: vec4f,
    @location(0) world: vec3f,
    @location(1) normal: vec3f,
    @location(2) texture: vec2f,
    @location(3) color: vec3f,
}

fn rotated(rotation: vec4f, vector: vec3f) -> vec3f {
    return vector + 2.0 * cross(rotation.xyz, cross(rotation.xyz, vector) + rotation.w * vector);
}

fn skinned(corner: Corner) -> Point {
    let first = palette[corner.joints.x].real;
    var real = vec4f(0.0);
    var dual = vec4f(0.0);
    for (var index = 0; index < 4; index++) {
        let joint = palette[corner.joints[index]];
        let weight = corner.weights[index] * select(1.0, -1.0, dot(first, joint.real) < 0.0);
        real += joint.real * weight;
        dual += joint.dual * weight;
    }
    let scale = 1.0 / max(length(real), 1e-6);
    real *= scale;
    dual *= scale;

    let shift = 2.0 * (real.w * dual.xyz - dual.w * real.xyz + cross(real.xyz, dual.xyz));
    let world = rotated(real, corner.position) + shift;
    return Point(vec4f(0.0), world, rotated(real, corner.normal), corner.texture, corner.color);
}

@vertex
fn from_camera(corner: Corner) -> Point {
    var point = skinned(corner);
    point.clip = view.projection * vec4f(point.world - view.eye, 1.0);
    return point;
}

@vertex
fn from_sun(corner: Corner, @builtin(instance_index) map: u32) -> Point {
    var point = skinned(corner);
    point.clip = view.shadows[map] * vec4f(point.world, 1.0);
    return point;
}

@fragment
fn cut_out(point: Point) {
    if material.cutoff > 0.0
        && textureSampleLevel(picture, blend, point.texture, 0.0).a < material.cutoff {
        discard;
    }
}

