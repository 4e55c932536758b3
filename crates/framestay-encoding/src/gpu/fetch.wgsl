// Predicting luma from the phases in `past` and `future`.

@group(1) @binding(0) var<storage> past: array<u32>;
@group(1) @binding(1) var<storage> future: array<u32>;

// Four blocks, each of which is four rows.
alias Square = array<vec4u, 4>;

// Where a fetch at half pixels begins, and how its words are shifted to begin at its first pixel.
struct Fetch {
    word: u32,
    strip_words: u32,
    shift: u32,
}

fn reference_word(list: u32, word: u32) -> u32 {
    if list == 0u {
        return past[word];
    }
    return future[word];
}

fn fetch_at_halves(quarters: vec2i, size: vec2i) -> Fetch {
    let at = clamp(quarters >> vec2(2u), vec2(-12), size + 3) + MARGIN;
    let phase = ((quarters.x >> 1u) & 1) | (quarters.y & 2);
    let rows = strips_of(size).y;
    return Fetch(u32(4 * ((at.x >> 2u) * rows + at.y) + phase), u32(4 * rows), u32(8 * (at.x & 3)));
}

// The two fetches whose mean lies a `vector` away from the pixel at `corner`, in a picture of this `size`.
fn fetches(corner: vec2i, vector: u32, size: vec2i) -> array<Fetch, 2> {
    let quarters = 4 * corner + parts_of(vector);
    let is_odd = (quarters & vec2(1)) == vec2(1);
    let half = select(quarters, (quarters & vec2(~3)) | vec2(2), is_odd);
    let whole = select(quarters, (quarters + 1) & vec2(~3), is_odd);
    return array(fetch_at_halves(vec2(half.x, whole.y), size), fetch_at_halves(vec2(whole.x, half.y), size));
}

fn rows_from(list: u32, word: u32) -> vec4u {
    return vec4(
        reference_word(list, word),
        reference_word(list, word + 4u),
        reference_word(list, word + 8u),
        reference_word(list, word + 12u),
    );
}

// A multiplication shifts by 32 bits too, and comes with its addition.
fn joined(left: vec4u, right: vec4u, shift: u32) -> vec4u {
    return (left >> vec4(shift)) + right * ((0x80000000u >> shift) << 1u);
}

// Two blocks side by side, from one `row` of a fetch on.
fn block_pair(list: u32, fetch: Fetch, row: u32) -> array<vec4u, 2> {
    let word = fetch.word + 4u * row;
    let left = rows_from(list, word);
    let middle = rows_from(list, word + fetch.strip_words);
    let right = rows_from(list, word + 2u * fetch.strip_words);
    return array(joined(left, middle, fetch.shift), joined(middle, right, fetch.shift));
}

// The rounded mean of each byte.
fn mean_block(one: vec4u, other: vec4u) -> vec4u {
    return (one | other) - (((one ^ other) & vec4(0xfefefefeu)) >> vec4(1u));
}

fn mean_square(one: Square, other: Square) -> Square {
    return array(
        mean_block(one[0], other[0]),
        mean_block(one[1], other[1]),
        mean_block(one[2], other[2]),
        mean_block(one[3], other[3]),
    );
}

fn square_at_halves(list: u32, fetch: Fetch) -> Square {
    let upper = block_pair(list, fetch, 0u);
    let lower = block_pair(list, fetch, 4u);
    return array(upper[0], upper[1], lower[0], lower[1]);
}

fn square_from(list: u32, corner: vec2i, vector: u32, size: vec2i) -> Square {
    let both = fetches(corner, vector, size);
    return mean_square(square_at_halves(list, both[0]), square_at_halves(list, both[1]));
}

fn is_weighted() -> bool {
    return any(parameters.weights.xy != vec2(64, 0));
}

fn weighted_word(word: u32, weight: vec2i) -> u32 {
    return clamped_word_of(((bytes_of(word) * weight.x + 32) >> vec4(6u)) + weight.y);
}

fn weighted_block(block: vec4u) -> vec4u {
    let weight = parameters.weights.xy;
    return vec4(
        weighted_word(block.x, weight),
        weighted_word(block.y, weight),
        weighted_word(block.z, weight),
        weighted_word(block.w, weight),
    );
}

// What a `motion` predicts for the square at `corner`.
fn predict_square(corner: vec2i, motion: vec2u, size: vec2i) -> Square {
    var square: Square;
    if motion.x != NO_VECTOR {
        square = square_from(0u, corner, motion.x, size);
    }
    if motion.y != NO_VECTOR {
        let later = square_from(1u, corner, motion.y, size);
        if motion.x == NO_VECTOR {
            square = later;
        } else {
            square = mean_square(square, later);
        }
    }
    if is_weighted() {
        square = array(
            weighted_block(square[0]),
            weighted_block(square[1]),
            weighted_block(square[2]),
            weighted_block(square[3]),
        );
    }
    return square;
}

// A motion that has `vector` in one list, and nothing in the other.
fn alone(list: u32, vector: u32) -> vec2u {
    return select(NO_MOTION, vec2(vector), vec2(0u, 1u) == vec2(list));
}
