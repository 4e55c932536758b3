// `vector_prediction.rs`, for the macroblock at `place`.

const WHOLE = 0u;
const ROWS = 1u;
const COLUMNS = 2u;
const QUADRANTS = 3u;

alias Motions = array<vec2u, 4>;

var<private> place: vec2i;

// The quadrants of the three by three macroblocks around it. Beyond the picture, they are the nearest one's.
var<workgroup> nearby: array<vec2u, 36>;

fn nearby_index(step: vec2i) -> u32 {
    return u32(3 * step.y + step.x + 4);
}

fn motion_beside(step: vec2i, quadrant: u32) -> vec2u {
    return nearby[4u * nearby_index(step) + quadrant];
}

fn neighbour(step: vec2i, quadrant: u32) -> vec2u {
    return select(NO_MOTION, motion_beside(step, quadrant), is_inside(place + step));
}

fn first_of(shape: u32, quadrant: u32) -> u32 {
    return quadrant & (0x3120u >> (4u * shape));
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
    let a = parts_of(vector_or(vectors.x, 0u));
    let b = parts_of(vector_or(vectors.y, 0u));
    let c = parts_of(vector_or(vectors.z, 0u));
    return vector_of(clamp(c, min(a, b), max(a, b)));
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
