// Tiles and their cosine transform. Eight invocations share a tile, and a workgroup has eight tiles side by side.
// Each invocation has a line of eight values: a column of samples, or the coefficients of one vertical frequency. So
// neighbouring invocations read neighbouring samples, which a GPU does in one go.

// The halved cosines of the sixteenths of pi.
const C1 = 0.49039264;
const C2 = 0.46193977;
const C3 = 0.41573481;
const C4 = 0.35355339;
const C5 = 0.27778512;
const C6 = 0.19134172;
const C7 = 0.09754516;

// By columns, the even frequencies of the sums of mirrored samples, and the odd ones of their differences.
const EVEN = mat4x4f(C4, C2, C4, C6, C4, C6, -C4, -C2, C4, -C6, -C4, C2, C4, -C2, C4, -C6);
const ODD = mat4x4f(C1, C3, C5, C7, C3, -C7, -C1, -C5, C5, -C1, C7, C3, C7, -C5, C3, -C1);

// A line has a ninth place, so that a column lies in eight banks.
var<workgroup> lines: array<array<f32, 9>, 64>;
var<workgroup> shares: array<f32, 64>;

fn forward_line(samples: mat2x4f) -> mat2x4f {
    let even = EVEN * (samples[0] + samples[1].wzyx);
    let odd = ODD * (samples[0] - samples[1].wzyx);
    return mat2x4f(vec4f(even.x, odd.x, even.y, odd.y), vec4f(even.z, odd.z, even.w, odd.w));
}

fn inverse_line(coefficients: mat2x4f) -> mat2x4f {
    let even = vec4f(coefficients[0].xz, coefficients[1].xz) * EVEN;
    let odd = vec4f(coefficients[0].yw, coefficients[1].yw) * ODD;
    return mat2x4f(even + odd, (even - odd).wzyx);
}

fn transposed(line: mat2x4f, lane: u32) -> mat2x4f {
    workgroupBarrier();
    for (var index = 0u; index < 8u; index++) {
        lines[lane][index] = line[index / 4u][index % 4u];
    }
    workgroupBarrier();
    var column = mat2x4f();
    for (var index = 0u; index < 8u; index++) {
        column[index / 4u][index % 4u] = lines[lane / 8u * 8u + index][lane % 8u];
    }
    return column;
}

fn forward(column: mat2x4f, lane: u32) -> mat2x4f {
    return forward_line(transposed(forward_line(column), lane));
}

fn inverse(coefficients: mat2x4f, lane: u32) -> mat2x4f {
    return inverse_line(transposed(inverse_line(coefficients), lane));
}

// The sum of a `value` of each of a tile's invocations.
fn tile_sum(value: f32, lane: u32) -> f32 {
    workgroupBarrier();
    shares[lane] = value;
    workgroupBarrier();
    var sum = 0.0;
    for (var index = 0u; index < 8u; index++) {
        sum += shares[lane / 8u * 8u + index];
    }
    return sum;
}

fn tile_energy(line: mat2x4f, lane: u32) -> f32 {
    return tile_sum(dot(line[0], line[0]) + dot(line[1], line[1]), lane);
}

// Four samples from `start` downwards.
fn run_down(grid: Grid, start: vec2i) -> vec4f {
    let column = grid.start + u32(clamp(start.x, 0, grid.size.x - 1));
    let places = column + vec4u(clamp(start.y + vec4i(0, 1, 2, 3), vec4i(), vec4i(grid.size.y - 1)) * grid.size.x);
    return vec4f(heap[places.x], heap[places.y], heap[places.z], heap[places.w]);
}

fn column_at(grid: Grid, start: vec2i) -> mat2x4f {
    return mat2x4f(run_down(grid, start), run_down(grid, start + vec2i(0, 4)));
}

// The motion of the tile at `corner` to a neighbour, in samples of its component.
fn motion_of(component: Component, corner: vec2i, neighbour: u32) -> vec2f {
    let scale = vec2f(component.subsampling);
    return flow_at(neighbour, vec2f(corner + TILE / 2) * scale) / scale;
}
