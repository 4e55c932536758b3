// One pass of the search for motion. An invocation takes one cell of one flow.

fn product(one: mat2x4f, other: mat2x4f) -> f32 {
    return dot(one[0], other[0]) + dot(one[1], other[1]);
}

// One step towards the least squared error, with a pull towards the `anchor`.
fn refine(own: Grid, other: Grid, corner: vec2i, vector: vec2f, anchor: vec2f) -> vec2f {
    var reader = reader_at(other, vec2f(corner) + vector);
    var above = row_at(own, corner - vec2i(0, 1));
    var row = row_at(own, corner);
    var moments = vec3f();
    var slope = vec2f();
    for (var y = 0; y < 8; y++) {
        let start = corner + vec2i(0, y);
        let below = row_at(own, start + vec2i(0, 1));
        let left = mat2x4f(vec4f(at(own, start - vec2i(1, 0)), row[0].xyz), vec4f(row[0].w, row[1].xyz));
        let right = mat2x4f(vec4f(row[0].yzw, row[1].x), vec4f(row[1].yzw, at(own, start + vec2i(8, 0))));
        let across = (right - left) * 0.5;
        let down = (below - above) * 0.5;
        let error = next_row(&reader) - row;
        moments += vec3f(product(across, across), product(across, down), product(down, down));
        slope += vec2f(product(across, error), product(down, error));
        above = row;
        row = below;
    }

    let pull = select(FINE_PULL, COARSE_PULL, this_step.level >= FIRST_COARSE_LEVEL);
    moments = moments / 64.0 + vec3f(pull, 0.0, pull);
    slope = slope / 64.0 + pull * (vector - anchor);
    let change = (moments.zx * slope - moments.y * slope.yx) / (moments.x * moments.z - moments.y * moments.y);
    return vector - clamp(change, vec2f(-1.0), vec2f(1.0));
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let cell = vec2i(id.xy);
    let level = this_step.level;
    if any(cell >= cells(level)) || id.z >= moment.count {
        return;
    }
    let own = within(moment.pairs[id.z].x, plan.levels[level]);
    let other = within(moment.pairs[id.z].y, plan.levels[level]);
    let corner = window_of(cell);

    // The first candidate is no motion, and the rest are the neighbours' vectors.
    var candidates = array<vec2f, 10>();
    let shift = this_step.last_level - level;
    if this_step.is_first == 0u {
        for (var index = 0; index < 9; index++) {
            let place = vector_address(id.z, 1u - this_step.side, this_step.last_level, (cell >> vec2u(shift)) + around(index));
            candidates[1 + index] = vector_at(place) * f32(1u << shift);
        }
    }

    var least_cost = 1e30;
    var best = vec2f();
    for (var index = 0; index < 10; index++) {
        let vector = candidates[index];
        var roughness = 0.0;
        for (var neighbour = 1; neighbour < 10; neighbour++) {
            roughness += min(gap(vector, candidates[neighbour]), MOST_ROUGHNESS);
        }
        var reader = reader_at(other, vec2f(corner) + vector);
        var sum = 0.0;
        for (var y = 0; y < 8; y++) {
            sum += magnitude(next_row(&reader) - row_at(own, corner + vec2i(0, y)));
        }
        let cost = sum / 64.0 + ROUGHNESS_COST * roughness;
        if cost < least_cost {
            least_cost = cost;
            best = vector;
        }
    }

    // Where the window has no detail, the neighbours that move like it decide.
    var anchor = vec3f(best, 1.0);
    for (var neighbour = 1; neighbour < 10; neighbour++) {
        anchor += vec3f(candidates[neighbour], 1.0) * max(1.0 - gap(candidates[neighbour], best) / ALIKE, 0.0);
    }
    let found = refine(own, other, corner, best, anchor.xy / anchor.z);
    let place = vector_address(id.z, this_step.side, level, cell);
    heap[place] = found.x;
    heap[place + 1u] = found.y;
}
