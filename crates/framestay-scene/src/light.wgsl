// The sky, and surfaces under it and the sun.

@group(2) @binding(0) var shadow_maps: texture_depth_2d_array;
@group(2) @binding(1) var is_nearer: sampler_comparison;

const SUN = vec3f(1.25, 1.15, 0.98);
const ZENITH = vec3f(0.14, 0.3, 0.72);
const HORIZON = vec3f(0.62, 0.72, 0.84);
// What a surface that faces up gets from the sky, and one that faces down from the ground.
const FROM_ABOVE = vec3f(0.3, 0.36, 0.48);
const FROM_BELOW = vec3f(0.22, 0.21, 0.18);
// In metres: haze hides all but a third of what is this far away.
const VISIBILITY = 110.0;
// Light is left as it is up to this share of the headroom.
const KNEE = 0.7;

// It is done for each sample, so that bright edges stay smooth.
fn compressed(light: vec3f) -> vec4f {
    let knee = KNEE * view.headroom;
    let room = view.headroom - knee;
    let over = max(light - knee, vec3f(0.0));
    return vec4f(min(light, vec3f(knee)) + room * over / (room + over), 1.0);
}

fn sky_towards(way: vec3f) -> vec3f {
    let nearness = max(dot(way, view.sun), 0.0);
    let glow = 0.25 * pow(nearness, 6.0) + 2.0 * pow(nearness, 200.0);
    return mix(ZENITH, HORIZON, exp(-5.0 * max(way.y, 0.0))) + SUN * glow;
}

// The share of the sun that reaches a point by one map, and how far within that map it lies, from 0 to 1.
fn sunlit_in(map: i32, world: vec3f, normal: vec3f) -> vec2f {
    // Stepping off the surface keeps it from shading itself.
    let off = (2.0 * normal + view.sun) * view.texels[map];
    let seen = (view.shadows[map] * vec4f(world + off, 1.0)).xyz;
    let within = saturate(10.0 * (1.0 - max(abs(seen.x), abs(seen.y))));
    if within == 0.0 {
        return vec2f(1.0, 0.0);
    }

    let middle = seen.xy * vec2f(0.5, -0.5) + 0.5;
    let texel = 1.0 / vec2f(textureDimensions(shadow_maps));
    var sum = 0.0;
    for (var tap = 0; tap < 9; tap++) {
        let place = middle + texel * vec2f(f32(tap % 3 - 1), f32(tap / 3 - 1));
        sum += textureSampleCompareLevel(shadow_maps, is_nearer, place, map, seen.z);
    }
    return vec2f(sum / 9.0, within);
}

fn sunlit(world: vec3f, normal: vec3f) -> f32 {
    let sharp = sunlit_in(0, world, normal);
    if sharp.y == 1.0 {
        return sharp.x;
    }
    let wide = sunlit_in(1, world, normal);
    return mix(mix(1.0, wide.x, wide.y), sharp.x, sharp.y);
}

// From -1 to 1: the mean over a pixel, as a difference of the square wave's integral.
fn squares(place: vec2f) -> f32 {
    let width = fwidth(place) + 1e-3;
    let before = abs(fract((place - width / 2.0) / 2.0) - 0.5);
    let after = abs(fract((place + width / 2.0) / 2.0) - 0.5);
    let mean = 2.0 * (after - before) / width;
    return mean.x * mean.y;
}

@fragment
fn surface(point: Point, @builtin(front_facing) is_outside: bool) -> @location(0) vec4f {
    let texel = textureSample(picture, blend, point.texture);
    let normal = normalize(point.normal) * select(-1.0, 1.0, is_outside);
    let contrast = 0.12 * material.chequered * saturate(2.0 * normal.y);
    let pattern = 1.0 + contrast * squares(point.world.xz);
    if texel.a < material.cutoff {
        discard;
    }

    let outwards = point.world - view.eye;
    let way = normalize(outwards);
    let facing = max(dot(normal, view.sun), 0.0);
    let sun = SUN * facing * sunlit(point.world, normal);
    let mirroring = max(dot(normal, normalize(view.sun - way)), 1e-4);
    let gloss = (1.0 - material.chequered) * pow(mirroring, 60.0);
    let ambient = mix(FROM_BELOW, FROM_ABOVE, 0.5 + 0.5 * normal.y);
    let light = point.color * texel.rgb * pattern * (sun + ambient) + 0.8 * gloss * sun;

    let distance = length(outwards) / VISIBILITY;
    return compressed(mix(sky_towards(way), light, exp(-distance * sqrt(distance))));
}

struct Background {
    @builtin(position) clip: vec4f,
    @location(0) way: vec3f,
}

// One triangle that covers the picture, at infinity.
@vertex
fn far_away(@builtin(vertex_index) index: u32) -> Background {
    let clip = vec4f(f32(index % 2u) * 4.0 - 1.0, f32(index / 2u) * 4.0 - 1.0, 0.0, 1.0);
    return Background(clip, (view.unprojection * clip).xyz);
}

@fragment
fn sky(background: Background) -> @location(0) vec4f {
    return compressed(sky_towards(normalize(background.way)));
}
