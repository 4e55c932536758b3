// The signal that an eye sees of a picture along a ray. It goes after `framestay_core::sphere::WGSL`, and sphere.rs fills its group.

@group(0) @binding(0) var<storage> sphere: Sphere;
@group(0) @binding(1) var picture: texture_2d<f32>;

// The mip level that is being filtered.
var<private> level: u32;

fn read_sample(sample: vec2i) -> vec3f {
    return textureLoad(picture, sample, level).rgb;
}

// The left eye is 0, and `kernel` is TRIANGLE or CUBIC.
fn signal_along(ray: Ray, eye: u32, kernel: f32) -> vec3f {
    let spot = locate(ray, eye);
    // The smallest level that still has a sample for each pixel, both ways.
    let samples = spot.spread * vec2f(textureDimensions(picture));
    level = min(u32(log2(max(min(samples.x, samples.y), 1.0))), textureNumLevels(picture) - 1u);
    // Asked for a level's size, lavapipe gives neighbouring invocations the same answer, whatever their levels.
    let lattice = Lattice(vec2f(), vec2f(textureDimensions(picture) >> vec2u(level)), vec2f(0.5));
    return filter_spot(spot, eye, lattice, kernel) * spot.coverage;
}
