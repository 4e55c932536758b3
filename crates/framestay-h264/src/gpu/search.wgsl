// Searches one macroblock, and chooses its partitions.

@group(1) @binding(4) var<storage, read_write> macroblocks: array<Macroblock>;
@group(1) @binding(5) var<storage, read_write> costs: array<i32>;

// The distortion and the bits of each shape's partitions.
var<workgroup> prices: array<vec2u, 16>;

fn motion_so_far(macroblock: u32, of_quadrant: u32) -> vec2u {
    return macroblocks[macroblock].motion[of_quadrant];
}

fn shape_bits(shape: u32) -> u32 {
    let of_p = vec4(P_WHOLE_BITS, P_HALVES_BITS, P_HALVES_BITS, P_QUADRANTS_BITS);
    let of_b = vec4(B_WHOLE_BITS, B_HALVES_BITS, B_HALVES_BITS, B_QUADRANTS_BITS);
    return u32(select(of_p, of_b, is_b)[shape]);
}

// The distortion and the bits of the partition that begins at this invocation's quadrant, if one does.
fn price(shape: u32) -> vec2u {
    if first_of(shape, quadrant) != quadrant {
        return vec2(0u);
    }
    let motion = array(best_motion(shape, 0u), best_motion(shape, 1u), best_motion(shape, 2u), NO_MOTION);
    let entry = best_entry(shape, quadrant);
    let expected = predict(around(motion, shape, quadrant), shape, quadrant);
    return vec2(best_distortions[entry], motion_bits(best_motions[entry], expected));
}

// The motion of this invocation's quadrant in the cheapest shape or in a skipped macroblock, and the bits of all four.
fn choose() -> vec3u {
    var chosen = vec3(skip_motion, 0u);
    var least = skip_distortion;
    for (var shape = 0u; shape < 4u; shape++) {
        let sum = prices[4u * shape] + prices[4u * shape + 1u] + prices[4u * shape + 2u] + prices[4u * shape + 3u];
        let bits = sum.y + shape_bits(shape);
        if sum.x + lambda * bits < least {
            chosen = vec3(best_motion(shape, quadrant), bits);
            least = sum.x + lambda * bits;
        }
    }
    return chosen;
}

// Whether every quadrant's `motion` is that of a skipped macroblock. It has a barrier.
fn is_skip(motion: vec2u, index: u32) -> bool {
    distortions[index] = u32(any(motion != skip_motion));
    workgroupBarrier();
    return distortions[0] + distortions[1] + distortions[2] + distortions[3] == 0u;
}

fn note_choice(header: u32, moves_as_skip: bool, bits: u32) {
    macroblocks[index_of(place)].header = (header & ~MOVES_AS_SKIP) | select(0u, MOVES_AS_SKIP, moves_as_skip);
    costs[index_of(place)] = i32(bits);
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    place = place_of_colour(group);
    if !is_inside(place) {
        return;
    }
    let header = macroblocks[index_of(place)].header;
    let facts = tables.qps[qp_of(header)];
    lambda = facts.lambda;
    start_search(index);
    workgroupBarrier();

    let abc = around(Motions(), WHOLE, 0u);
    predicted = predict(abc, WHOLE, 0u);
    let is_still = ((header >> (24u + quadrant)) & 1u) != 0u;
    skip_motion = select(p_skip(abc, predicted), b_skip(abc, predicted, is_still), is_b);

    let stops_if_skipped = tables.steps[parameters.steps.x] == STOP_IF_SKIPPED;
    if stops_if_skipped && is_skip(motion_beside(vec2(0), quadrant), index) {
        if index == 0u {
            note_choice(header, true, 0u);
        }
        return;
    }
    take_steps(parameters.steps.x + u32(stops_if_skipped), index, facts.knee);

    if candidate < 4u {
        prices[index] = price(candidate);
    }
    workgroupBarrier();

    let chosen = choose();
    let moves_as_skip = is_skip(chosen.xy, index);
    if candidate == 0u {
        macroblocks[index_of(place)].motion[quadrant] = chosen.xy;
    }
    if index == 0u {
        note_choice(header, moves_as_skip, chosen.z);
    }
}
