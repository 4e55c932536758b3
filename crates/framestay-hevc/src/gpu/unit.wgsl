// `unit.rs`.

struct Unit {
    motion: array<vec2u, 16>,
    temporal: array<vec2u, 4>,
    // Until the tree is chosen, the eighths of a bit that each coding unit's motion takes, at its first square.
    squares: array<u32, 16>,
    coded: vec3u,
    qp: i32,
    offsets: array<u32, 3>,
    earlier_qp: i32,
}

const UNIT_LOG = 5u;
const SQUARE_LOG = 3u;
const BLOCK_LOG = 2u;

const UNIT_BLOCKS = 96u;
const LUMA_BLOCKS = 64u;

fn unit_grid() -> vec2i {
    return parameters.grid / 2;
}

fn has_unit(place: vec2i) -> bool {
    return all(vec2u(place) < vec2u(unit_grid()));
}

fn unit_index(place: vec2i) -> u32 {
    return u32(place.y * unit_grid().x + place.x);
}

fn z_place(number: u32) -> vec2i {
    let bits = vec2(number, number >> 1u);
    return vec2i((bits & vec2(1u)) | ((bits >> vec2(1u)) & vec2(2u)) | ((bits >> vec2(2u)) & vec2(4u)));
}

fn z_number(place: vec2i) -> u32 {
    let bits = vec2u(place);
    let spread = (bits & vec2(1u)) | ((bits & vec2(2u)) << vec2(1u)) | ((bits & vec2(4u)) << vec2(2u));
    return spread.x | (spread.y << 1u);
}

fn blocks_in(log: u32) -> u32 {
    return 1u << (2u * (log - BLOCK_LOG));
}

fn squares_in(log: u32) -> u32 {
    return blocks_in(max(log, SQUARE_LOG)) / 4u;
}

// Whether a decoder has the luma `block` at a column and row, when it comes to the `first` block of a node in the
// unit at `place`.
fn is_available(place: vec2i, first: u32, block: vec2i) -> bool {
    let step = block >> vec2(3u);
    if all(step == vec2(0)) {
        return z_number(block) < first;
    }
    return (step.y < 0 || (step.y == 0 && step.x < 0)) && has_unit(place + step);
}

fn is_intra(motion: vec2u) -> bool {
    return all(motion == NO_MOTION);
}

fn square_word(coding_log: u32, transform_log: u32) -> u32 {
    return (coding_log << 28u) | (transform_log << 24u);
}

fn coding_log_of(square: u32) -> u32 {
    return square >> 28u;
}

fn transform_log_of(square: u32) -> u32 {
    return (square >> 24u) & 0xfu;
}

// What a vector that spans so many frames is scaled by to span so many others, in 256ths.
fn scale_between(span: i32, new_span: i32) -> i32 {
    let inverse = sign(span) * ((16384 + abs(span) / 2) / max(abs(span), 1));
    return clamp((new_span * inverse + 32) >> 6u, -4096, 4095);
}

fn scaled(vector: u32, scale: i32) -> u32 {
    let products = scale * parts_of(vector);
    return vector_of(sign(products) * ((abs(products) + 127) >> vec2(8u)));
}
