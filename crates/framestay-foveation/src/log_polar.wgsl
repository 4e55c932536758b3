// The periphery as rings around the gaze: a texture with a column for each angle and a row for each ring.
//
// The first ring is the fovea's edge. Each ring is larger than the last by the share that its samples lie apart, so
// every sample stands for a square.

@group(FOVEATION_GROUP) @binding(1) var foveation_rings: texture_2d_array<f32>;
@group(FOVEATION_GROUP) @binding(2) var foveation_linear: sampler;

const FOVEATION_TURN = 6.2831853;

// Full detail fades into the rings between the fovea's radius and so many times that, so that no edge shows.
const FOVEATION_FADE_END = 1.1;

// The samples on each ring. One further column repeats the first, so that interpolation closes the circle.
fn foveation_angles(fovea: Fovea) -> f32 {
    return ceil(FOVEATION_TURN * fovea.radius / FOVEATION_FIRST_SPACING);
}

@compute @workgroup_size(FOVEATION_SIDE, FOVEATION_SIDE)
fn foveation_shade_rings(@builtin(global_invocation_id) id: vec3u) {
    let fovea = foveation_fovea(id.z);
    let angles = foveation_angles(fovea);
    if f32(id.x) > angles || any(id.xy >= textureDimensions(foveation_output)) {
        return;
    }

    let step = FOVEATION_TURN / angles;
    let angle = (f32(id.x) - angles / 2.0) * step;
    let radius = fovea.radius * exp(f32(id.y) * step);
    let at = fovea.centre + radius * vec2f(cos(angle), sin(angle));
    let spacing = radius * step;

    // A pixel reads only the samples around it.
    let margin = 2.0 * spacing;
    if all(at > vec2f(-margin)) && all(at < FOVEATION_SIZE + margin) {
        textureStore(foveation_output, id.xy, id.z, shade(at, id.z, spacing));
    }
}

fn foveation_periphery(fovea: Fovea, offset: vec2f, layer: u32) -> vec4f {
    let angles = foveation_angles(fovea);
    let polar = vec2f(atan2(offset.y, offset.x), log(length(offset) / fovea.radius));
    let texel = polar * angles / FOVEATION_TURN + vec2f(angles / 2.0, 0.0);
    let place = (texel + 0.5) / vec2f(textureDimensions(foveation_rings));
    return textureSampleLevel(foveation_rings, foveation_linear, place, layer, 0.0);
}

@compute @workgroup_size(FOVEATION_SIDE, FOVEATION_SIDE)
fn foveation_resolve(@builtin(global_invocation_id) id: vec3u) {
    let at = vec2f(id.xy) + 0.5;
    if any(at > FOVEATION_SIZE) {
        return;
    }

    let fovea = foveation_fovea(id.z);
    let offset = at - fovea.centre;
    let coarseness = smoothstep(1.0, FOVEATION_FADE_END, length(offset) / fovea.radius);
    var color = vec4f();
    if coarseness < 1.0 {
        color = shade(at, id.z, 1.0);
    }
    if coarseness > 0.0 {
        color = mix(color, foveation_periphery(fovea, offset, id.z), coarseness);
    }
    textureStore(foveation_output, id.xy, id.z, color);
}
