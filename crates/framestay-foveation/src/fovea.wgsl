// The fovea, and shading without one.

// A circle of full detail, in pixels.
struct Fovea {
    centre: vec2f,
    radius: f32,
}

@group(FOVEATION_GROUP) @binding(0) var foveation_output: FoveationOutput;

// The caller's fovea, within the bounds that the rings have room for.
fn foveation_fovea(layer: u32) -> Fovea {
    let wanted = fovea_of(layer);
    return Fovea(
        clamp(wanted.centre, vec2f(), FOVEATION_SIZE),
        clamp(wanted.radius, FOVEATION_RADII.x, FOVEATION_RADII.y),
    );
}

@compute @workgroup_size(FOVEATION_SIDE, FOVEATION_SIDE)
fn foveation_shade_all(@builtin(global_invocation_id) id: vec3u) {
    let at = vec2f(id.xy) + 0.5;
    if all(at < FOVEATION_SIZE) {
        textureStore(foveation_output, id.xy, id.z, shade(at, id.z, 1.0));
    }
}
