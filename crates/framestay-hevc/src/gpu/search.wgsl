// Searches one macroblock, and keeps its best motion as a whole and for its unit to start from.

@group(1) @binding(4) var<storage, read_write> found: array<vec2u>;
@group(1) @binding(5) var<storage, read_write> units: array<Unit>;

fn motion_so_far(macroblock: u32, of_quadrant: u32) -> vec2u {
    return found[macroblock];
}

// A neighbour's vectors, with the lookahead's in a list that it does not use.
fn vectors_beside(step: vec2i) -> vec2u {
    let motion = motion_beside(step, 0u);
    return select(motion, seeds[nearby_index(step)], motion == NO_MOTION);
}

fn best_cost(shape: u32, of_quadrant: u32) -> u32 {
    return atomicLoad(&best_keys[best_entry(shape, of_quadrant)]) >> 4u;
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    place = place_of_colour(group);
    if !is_inside(place) {
        return;
    }
    let unit = unit_index(place / 2);
    let facts = &tables.qps[qp_row(units[unit].qp)];
    lambda = (*facts).lambda;
    start_search(index);
    workgroupBarrier();

    let left = vectors_beside(vec2(-1, 0));
    let above = vectors_beside(vec2(0, -1));
    let beyond = vectors_beside(vec2(1, -1));
    predicted = vec2(median_vector(vec3(left.x, above.x, beyond.x)), median_vector(vec3(left.y, above.y, beyond.y)));
    skip_motion = select(alone(0u, predicted.x), predicted, is_b);
    take_steps(parameters.steps.x, index, (*facts).knee);

    if candidate == 0u {
        var quadrants_cost = lambda * u32(QUADRANTS_BITS);
        for (var other = 0u; other < 4u; other++) {
            quadrants_cost += best_cost(QUADRANTS, other);
        }
        let shape = select(WHOLE, QUADRANTS, quadrants_cost < best_cost(WHOLE, 0u));
        units[unit].motion[4u * z_number(place % 2) + quadrant] = best_motion(shape, quadrant);
    }
    if index == 0u {
        found[index_of(place)] = best_motion(WHOLE, 0u);
    }
}
