// Adds a grid of a frame's pixels to the histogram of their brightest channels, as in ../peak.rs.

struct Parameters {
    // Those that hold Y', Cb and Cr. The last two may be the same.
    planes: array<Plane, 3>,
    to_bins: array<vec4i, 3>,
    corner: vec2u,
    grid: vec2u,
    // From a pixel's place to its chroma sample's.
    chroma_shift: vec2u,
    step: u32,
    fraction_bits: u32,
}

// As many as a workgroup has invocations.
const BINS = 256;

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage, read_write> histogram: array<atomic<u32>, BINS>;
@group(1) @binding(0) var<storage> frame: array<u32>;

var<workgroup> counts: array<atomic<u32>, BINS>;

fn sample(plane: Plane, at: vec2u, component: u32) -> i32 {
    let x = at.x * plane.components + min(component, plane.components - 1u);
    return i32(min(value_in(plane, frame[word_at(plane, x, at.y)], x), plane.top));
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) bin: u32) {
    if all(id.xy < parameters.grid) {
        let at = parameters.corner + id.xy * parameters.step;
        let shared_at = at >> parameters.chroma_shift;
        let pixel = vec4i(
            sample(parameters.planes[0], at, 0u),
            sample(parameters.planes[1], shared_at, 0u),
            sample(parameters.planes[2], shared_at, 1u),
            1,
        );
        let rows = parameters.to_bins;
        let brightest = max(dot(rows[0], pixel), max(dot(rows[1], pixel), dot(rows[2], pixel)));
        atomicAdd(&counts[clamp(brightest >> parameters.fraction_bits, 0, BINS - 1)], 1u);
    }
    workgroupBarrier();

    let count = atomicLoad(&counts[bin]);
    if count > 0u {
        atomicAdd(&histogram[bin], count);
    }
}
