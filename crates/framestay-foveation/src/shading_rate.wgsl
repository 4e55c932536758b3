// Three zones around the gaze, each a ring of triangles that is drawn at its own shading rate.

// `CORNERS` and the length of `Rates` in shading_rate.rs.
const FOVEATION_CORNERS = 16u;
const FOVEATION_ZONES = 3u;

// The coarsest zone begins at so many times the fovea's radius.
const FOVEATION_COARSEST_FROM = 2.25;

struct FoveationCorner {
    // Neighbouring zones are drawn by different pipelines, and must leave no gap.
    @builtin(position) @invariant position: vec4f,
    @location(0) @interpolate(flat) layer: u32,
}

// Each instance is one zone of one layer, as a strip that alternates between the zone's inner and outer edge.
@vertex
fn foveation_corner(@builtin(vertex_index) index: u32, @builtin(instance_index) instance: u32) -> FoveationCorner {
    let layer = instance / FOVEATION_ZONES;
    let fovea = foveation_fovea(layer);
    let everything = length(FOVEATION_SIZE);
    let edges = vec4f(0.0, fovea.radius, min(FOVEATION_COARSEST_FROM * fovea.radius, everything), everything);
    let radius = edges[instance % FOVEATION_ZONES + index % 2u];

    // The polygon lies around its circle, with a pixel to spare.
    let step = FOVEATION_TURN / f32(FOVEATION_CORNERS);
    let reach = (radius + sign(radius)) / cos(step / 2.0);
    let angle = f32(index / 2u % FOVEATION_CORNERS) * step;
    let at = fovea.centre + reach * vec2f(cos(angle), sin(angle));
    return FoveationCorner(vec4f((at / FOVEATION_SIZE * 2.0 - 1.0) * vec2f(1.0, -1.0), 0.0, 1.0), layer);
}

// Neighbouring fragments lie as far apart as the rate that the device has really used.
@fragment
fn foveation_fragment(corner: FoveationCorner) -> @location(0) vec4f {
    return shade(corner.position.xy, corner.layer, dpdx(corner.position.x));
}
