// Makes one plane of a progressive frame from a field. The rows between are a partner's, or are
// interpolated as in ../deinterlace.rs. An invocation makes one word, whose samples are a vector's lanes.

struct Parameters {
    plane: Plane,
    // One 8-bit step, in sample values.
    step: f32,
}

// As in choose.wgsl.
const CYCLE = 5u;
const NONE = 0xffffffffu;
struct Verdict {
    partner: u32,
    place: u32,
}

const PREVIOUS = 0u;
const CURRENT = 1u;
const NEXT = 2u;

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage> verdicts: array<Verdict, CYCLE>;
@group(0) @binding(2) var<storage, read_write> result: array<u32>;
@group(1) @binding(0) var<storage> previous: array<u32>;
@group(1) @binding(1) var<storage> current: array<u32>;
@group(1) @binding(2) var<storage> next: array<u32>;
// That of the field which is kept.
@group(1) @binding(3) var<uniform> first_row: u32;
@group(1) @binding(4) var<uniform> is_second: u32;
@group(1) @binding(5) var<uniform> has_neighbours: u32;
// For film: the frame's index in its cycle, and the place that is being made. Otherwise the index is CYCLE.
@group(1) @binding(6) var<uniform> index_in_cycle: u32;
@group(1) @binding(7) var<uniform> wanted_place: u32;

fn word(frame: u32, at: vec2u, down: i32) -> u32 {
    let plane = parameters.plane;
    let index = plane.offset + row_near(plane, at.y, down) * plane.pitch + at.x;
    switch frame {
        case PREVIOUS: { return previous[index]; }
        case CURRENT: { return current[index]; }
        default: { return next[index]; }
    }
}

// Where each lane's sample lies in a word. With 16-bit samples the last two lanes repeat the first two.
fn lane_shifts() -> vec4u {
    return vec4u(0u, 1u, 2u, 3u) * parameters.plane.bits % 32u + parameters.plane.shift;
}

fn samples(frame: u32, at: vec2u, down: i32) -> vec4f {
    let mask = (1u << (parameters.plane.bits - parameters.plane.shift)) - 1u;
    return vec4f((vec4u(word(frame, at, down)) >> lane_shifts()) & vec4u(mask));
}

fn interpolate(at: vec2u) -> vec4f {
    var mean: array<vec4f, 5>;
    var change: array<vec4f, 5>;
    for (var row = 0; row < 5; row++) {
        let before = samples(PREVIOUS + is_second, at, 2 * row - 4);
        let after = samples(CURRENT + is_second, at, 2 * row - 4);
        mean[row] = (before + after) * 0.5;
        change[row] = abs(before - after);
    }
    let up = samples(CURRENT, at, -1);
    let down = samples(CURRENT, at, 1);
    let trust = f32(has_neighbours);

    let linear = (up + down) * 0.5;
    let curve = linear - (samples(CURRENT, at, -3) + samples(CURRENT, at, 3)) * 0.5;
    let detail = mean[2] - (mean[1] + mean[3]) * 0.5;
    let broad_detail = mean[2] - (mean[0] + mean[4]) * 0.5;
    let spatial = linear + 0.1875 * curve + trust * (0.125 * detail - 0.0625 * broad_detail);

    var drift = vec4f();
    var swerve = vec4f();
    for (var frame = PREVIOUS; frame <= NEXT; frame += 2u) {
        let upper = samples(frame, at, -1) - up;
        let lower = samples(frame, at, 1) - down;
        drift += abs(upper) + abs(lower);
        swerve += upper + lower;
    }
    let temporal_error = 0.3125 * change[2] + 0.0625 * (change[1] + change[3] + drift) + 0.125 * abs(swerve);
    let spatial_error = 0.375 * parameters.step + 0.125 * (abs(up - down) + abs(curve)) + 0.25 * abs(detail);

    let squared = spatial_error * spatial_error;
    return spatial + (mean[2] - spatial) * trust * squared / (squared + temporal_error * temporal_error);
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let plane = parameters.plane;
    var verdict = Verdict(NONE, wanted_place);
    if index_in_cycle < CYCLE {
        verdict = verdicts[index_in_cycle];
    }
    if id.x * 32u >= plane.samples * plane.bits || id.y >= plane.rows || verdict.place != wanted_place {
        return;
    }

    let index = plane.offset + id.y * plane.pitch + id.x;
    let copied = select(verdict.partner, CURRENT, id.y % 2u == first_row);
    if copied != NONE {
        result[index] = word(copied, id.xy, 0);
        return;
    }

    let lanes = vec4u(round(clamp(interpolate(id.xy), vec4f(), vec4f(f32(plane.top))))) << lane_shifts();
    result[index] = lanes.x | lanes.y | lanes.z | lanes.w;
}
