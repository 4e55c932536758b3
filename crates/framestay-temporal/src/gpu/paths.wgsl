// Finds what passes through each cell at the moment's phase. An invocation takes one cell, and writes its vector, the
// later picture's share, the mismatch along it, and the doubt.

// One of the vectors that the two flows have around a cell's `middle`. That at the middle itself is followed back to
// where it would have to start.
fn candidate(middle: vec2f, index: i32) -> vec2f {
    let flow = u32(index / 9);
    var guess = flow_at(flow, middle + vec2f(around(index % 9)) * PATH_SPREAD * f32(CELL) * SCALE);
    if index % 9 == 4 {
        guess = flow_at(flow, middle - select(moment.phase, 1.0 - moment.phase, flow == 1u) * guess);
    }
    return select(guess, -guess, flow == 1u);
}

fn doubt(cell: vec2i) -> f32 {
    var lost = 0.0;
    for (var index = 0; index < 25; index++) {
        lost += at(lost_cells(), cell + DOUBT_SPREAD * (vec2i(index % 5, index / 5) - 2));
    }
    return saturate(lost / 25.0 / DOUBTFUL_SHARE - 1.0);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let cell = vec2i(id.xy);
    if any(cell >= cells(FINEST)) {
        return;
    }
    let earlier = within(moment.pairs[0].x, plan.levels[FINEST]);
    let later = within(moment.pairs[0].y, plan.levels[FINEST]);
    let corner = vec2f(window_of(cell));
    let middle = middle_of(cell);
    let phase = moment.phase;

    var least_cost = 1e30;
    var best = vec4f();
    for (var index = 0; index < 18; index++) {
        let vector = candidate(middle, index);
        let back = -phase * vector;
        let on = (1.0 - phase) * vector;
        let gaps = vec2f(gap(vector, flow_at(0u, middle + back)), gap(vector, -flow_at(1u, middle + on)));
        let misfit = mismatch(earlier, corner + back / SCALE, later, corner + on / SCALE);
        let cost = misfit + min(min(gaps.x, gaps.y), MOST_GAP);
        if cost < least_cost {
            // Where a picture's own flow leaves the path, something else covers it there.
            let cover = clamp(gaps - 1.0, vec2f(), vec2f(2.0 * MOST_GAP));
            let weights = vec2f(1.0 - phase, phase) / (1.0 + OCCLUSION * cover);
            least_cost = cost;
            best = vec4f(vector, weights.y / (weights.x + weights.y), misfit);
        }
    }

    let place = path_address(cell);
    for (var index = 0u; index < 4u; index++) {
        heap[place + index] = best[index];
    }
    heap[place + 4u] = doubt(cell);
}
