// What the searches share. An invocation measures one candidate on one of the kernel's `SQUARES`.

// The first block of each square, then the second of each, and so on.
const SOURCE_BLOCKS = 4u * SQUARES;

fn set_square_row(square: u32, block: u32, row: u32, word: u32) {
    set_source_row(SQUARES * block + square, row, word);
}

fn square_distortion(square: u32, prediction: Square, knee: u32) -> u32 {
    return block_distortion(square, prediction[0], knee) + block_distortion(SQUARES + square, prediction[1], knee)
        + block_distortion(2u * SQUARES + square, prediction[2], knee)
        + block_distortion(3u * SQUARES + square, prediction[3], knee);
}

// `RING` in `search_program.rs`, with each part plus one in a hexadecimal digit.
fn ring(candidate: u32) -> vec2i {
    return vec2i((vec2(0x20201120u, 0x22002011u) >> vec2(4u * candidate)) & vec2(0xfu)) - 1;
}

fn part_bits(size: i32) -> i32 {
    return select(
        VECTOR_BITS + ((fixed_log2(u32(max(size, 1))) * VECTOR_OCTAVE_BITS) >> 8u),
        SAME_VECTOR_BITS,
        size == 0,
    );
}

fn vector_bits(vector: u32, predicted: u32) -> u32 {
    let sizes = abs(parts_of(vector) - parts_of(predicted));
    return u32(part_bits(sizes.x) + part_bits(sizes.y));
}

fn motion_bits(motion: vec2u, expected: vec2u) -> u32 {
    var bits = select(0u, vector_bits(motion.x, expected.x), motion.x != NO_VECTOR);
    if motion.y != NO_VECTOR {
        bits += vector_bits(motion.y, expected.y) + select(0u, u32(BOTH_LISTS_BITS), motion.x != NO_VECTOR);
    }
    return bits;
}

// Candidates compete by the least of these keys. Of equal costs the holder wins, whose low bits are zero, and then
// the first candidate.
const NO_KEY = 0xfffffff0u;

fn key_of(cost: u32, candidate: u32) -> u32 {
    return (cost << 4u) | (candidate + 1u);
}

fn holder_key(key: u32) -> u32 {
    return key & ~0xfu;
}
