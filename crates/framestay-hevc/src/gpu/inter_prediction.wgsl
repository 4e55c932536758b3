// `reference/inter_prediction.rs`, for the invocation's block.

@group(1) @binding(0) var<storage> past: array<u32>;
@group(1) @binding(1) var<storage> future: array<u32>;

const FILTERED_DEPTH = 14u;

fn three_words(list: u32, first: u32) -> vec3u {
    if list == 0u {
        return vec3(past[first], past[first + 1u], past[first + 2u]);
    }
    return vec3(future[first], future[first + 1u], future[first + 2u]);
}

// Four samples, filtered across. `taps` has nine, so that they can begin at either half of the `first` word.
fn filtered_row(list: u32, first: u32, taps: array<vec3i, 3>) -> vec4i {
    let near = three_words(list, first);
    let far = three_words(list, first + 3u);
    let a = row_of(near.xy);
    let b = row_of(vec2(near.z, far.x));
    let c = row_of(far.yz);
    let sums = taps[0].x * a + taps[0].y * vec4(a.yzw, b.x) + taps[0].z * vec4(a.zw, b.xy)
        + taps[1].x * vec4(a.w, b.xyz) + taps[1].y * b + taps[1].z * vec4(b.yzw, c.x)
        + taps[2].x * vec4(b.zw, c.xy) + taps[2].y * vec4(b.w, c.xyz) + taps[2].z * c;
    return sums >> vec4(extra_bits());
}

// A filter's taps, after a zero if their `delay` is one.
fn taps_of(number: i32, delay: i32) -> array<vec3i, 3> {
    let taps = &tables.filters[number];
    return array(
        vec3((*taps)[11 * delay], (*taps)[1 - delay], (*taps)[2 - delay]),
        vec3((*taps)[3 - delay], (*taps)[4 - delay], (*taps)[5 - delay]),
        vec3((*taps)[6 - delay], (*taps)[7 - delay], (*taps)[8 - delay]),
    );
}

fn filtered(list: u32, vector: u32) -> Block {
    let fraction_bits = 2u + min(plane, 1u);
    let filters = (parts_of(vector) & vec2((1 << fraction_bits) - 1)) + select(4, 0, plane == 0u);
    let start = block_corner() + (parts_of(vector) >> vec2(fraction_bits)) - 3;
    let size = plane_size();
    let column = clamp(start.x, -MARGIN, size.x) + MARGIN;
    let across = taps_of(filters.x, column & 1);
    let first = plane_start(plane) + u32(column / 2);

    // The taps that the row in hand has in each of the block's rows.
    var down = vec4(0);
    var sums = Block();
    for (var row = 0; row < 11; row++) {
        down = vec4(tables.filters[filters.y][row], down.xyz);
        if any(down != vec4(0)) {
            let y = u32(clamp(start.y + row, 0, size.y - 1));
            let values = filtered_row(list, first + y * row_words(plane), across);
            sums = with_products(sums, down, values);
        }
    }
    return array(sums[0] >> vec4(6u), sums[1] >> vec4(6u), sums[2] >> vec4(6u), sums[3] >> vec4(6u));
}

fn predict_inter(motion: vec2u) -> Block {
    var sums = Block();
    for (var list = 0u; list < 2u; list++) {
        if motion[list] != NO_VECTOR {
            let values = filtered(list, motion[list]);
            sums = array(sums[0] + values[0], sums[1] + values[1], sums[2] + values[2], sums[3] + values[3]);
        }
    }

    // A picture with two lists has no weights, and the mean of two is half the unit weight.
    let weight = select(parameters.weights.zw, parameters.weights.xy, plane == 0u);
    let scale = select(weight.x, 32, all(motion != NO_MOTION));
    for (var row = 0; row < 4; row++) {
        let weighted = rounded(sums[row] * scale, FILTERED_DEPTH - parameters.depth + 6u);
        sums[row] = as_samples(weighted + (weight.y << extra_bits()));
    }
    return sums;
}
