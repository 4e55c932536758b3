// `vector_prediction.rs`, for the macroblock at `place`.

alias Motions = array<vec2u, 4>;

fn neighbour(step: vec2i, quadrant: u32) -> vec2u {
    return select(NO_MOTION, motion_beside(step, quadrant), is_inside(place + step));
}

// The standard's A, B and C of the partition that begins at `quadrant`.
fn around(motion: Motions, shape: u32, quadrant: u32) -> array<vec2u, 3> {
    let is_wide = shape <= ROWS;
    let has_above_right = place.x + 1 < parameters.grid.x;
    let left = neighbour(vec2(-1, 0), 1u);
    let above = neighbour(vec2(0, -1), 2u);
    let above_second = neighbour(vec2(0, -1), 3u);
    let above_right = neighbour(vec2(1, -1), 2u);
    switch quadrant {
        case 0u: {
            let beyond = select(neighbour(vec2(-1, -1), 3u), above_right, has_above_right);
            return array(left, above, select(above_second, beyond, is_wide));
        }
        case 1u: { return array(motion[0], above_second, select(above, above_right, has_above_right)); }
        case 2u: { return array(neighbour(vec2(-1, 0), 3u), motion[0], select(motion[1], left, is_wide)); }
        default: { return array(motion[2], motion[1], motion[0]); }
    }
}

fn median(vectors: vec3u) -> u32 {
    let used = vec3u(vectors != vec3(NO_VECTOR));
    if used.x + used.y + used.z == 1u {
        return vector_or(vectors.x, vector_or(vectors.y, vectors.z));
    }
    return median_vector(select(vectors, vec3(0u), vectors == vec3(NO_VECTOR)));
}

// The prediction in both lists for the partition that begins at `quadrant`, from the motion `around` it.
fn predict(abc: array<vec2u, 3>, shape: u32, quadrant: u32) -> vec2u {
    var favoured = NO_MOTION;
    if shape == ROWS {
        favoured = select(abc[0], abc[1], quadrant == 0u);
    } else if shape == COLUMNS {
        favoured = select(abc[2], abc[0], quadrant == 0u);
    }
    let medians = vec2(median(vec3(abc[0].x, abc[1].x, abc[2].x)), median(vec3(abc[0].y, abc[1].y, abc[2].y)));
    return select(favoured, medians, favoured == NO_MOTION);
}

fn p_skip(abc: array<vec2u, 3>, predicted: vec2u) -> vec2u {
    let is_still = any(place == vec2(0)) || abc[0].x == 0u || abc[1].x == 0u;
    return vec2(select(predicted.x, 0u, is_still), NO_VECTOR);
}

// The motion of one quadrant, in which the future reference `is_still` or not.
fn b_skip(abc: array<vec2u, 3>, predicted: vec2u, is_still: bool) -> vec2u {
    let is_unused = (abc[0] == NO_MOTION) & (abc[1] == NO_MOTION) & (abc[2] == NO_MOTION);
    if all(is_unused) {
        return vec2(0u);
    }
    return select(select(predicted, vec2(0u), is_still), NO_MOTION, is_unused);
}
