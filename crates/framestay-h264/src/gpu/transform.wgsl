// `reference/transform.rs`, on samples that stay packed four to a word.

// A coefficient's forward scale, its inverse scale and its position in the scan, in 16, 8 and 8 bits.
alias Place = u32;

// Where the places of a luma block, a quadrant and a chroma block begin.
const LUMA_PLACES = 0u;
const QUADRANT_PLACES = 16u;
const CHROMA_PLACES = 80u;

var<workgroup> places: array<Place, 96>;
var<workgroup> source_words: array<u32, SAMPLE_WORDS>;
// The prediction, and then what a decoder makes.
var<workgroup> samples: array<u32, SAMPLE_WORDS>;
// Each block's rows, between the two halves of an inverse transform.
var<workgroup> rows: array<vec4i, 4u * BLOCKS>;
// The DC of each block that has it transformed apart.
var<workgroup> dcs: array<i32, BLOCKS>;

// The QP of luma and of chroma, over six.
var<private> octaves: vec2u;

fn load_source_and_scales(macroblock: u32, qp: u32, index: u32) {
    let qps = vec2(qp, tables.qps[qp].chroma_qp);
    octaves = qps / 6u;
    for (var word = index; word < SAMPLE_WORDS; word += INVOCATIONS) {
        source_words[word] = source[macroblock * SAMPLE_WORDS + word];
        places[word] = tables.places[select(qps.x, qps.y, word >= CHROMA_PLACES) % 6u][word % CHROMA_PLACES];
    }
}

fn places_of(block: u32) -> u32 {
    return select(LUMA_PLACES, CHROMA_PLACES, block >= FIRST_CHROMA_BLOCK);
}

fn octave_of(block: u32) -> u32 {
    return select(octaves.x, octaves.y, block >= FIRST_CHROMA_BLOCK);
}

fn position_of(place: Place) -> u32 {
    return place >> 24u;
}

// A coefficient in 64ths of a step. `bits` are those of the scale, plus the octave.
fn in_steps(coefficient: i32, place: Place, bits: u32) -> i32 {
    let size = i32((u32(abs(coefficient)) * (place & 0xffffu)) >> (bits + parameters.damping - 6u));
    return select(size, -size, coefficient < 0);
}

fn scaled(level: i32, place: Place, octave: u32) -> i32 {
    return (level * i32((place >> 16u) & 0xffu)) << octave;
}

// The residual of a word times one row of a transform, whose four numbers are the bytes of `basis`.
fn projected(word: u32, basis: u32) -> i32 {
    return dot4I8Packed(source_words[word] ^ 0x80808080u, basis) - dot4I8Packed(samples[word] ^ 0x80808080u, basis);
}

// The same for four words that lie `step` apart.
fn projected_rows(first: u32, step: u32, basis: u32) -> vec4i {
    return vec4(
        projected(first, basis),
        projected(first + step, basis),
        projected(first + 2u * step, basis),
        projected(first + 3u * step, basis),
    );
}

fn projected_block(block: u32, basis: u32) -> vec4i {
    return projected_rows(row_word(block, 0u), select(4u, 2u, block >= FIRST_CHROMA_BLOCK), basis);
}

fn add_residual(word: u32, values: vec4i) {
    samples[word] = clamped_word_of(bytes_of(samples[word]) + ((values + 32) >> vec4(6u)));
}

fn one_of(values: vec4u, which: u32) -> u32 {
    let pair = select(values.xy, values.zw, which >= 2u);
    return select(pair.x, pair.y, which % 2u == 1u);
}

fn forward_4(values: vec4i) -> vec4i {
    let sums = values.xy + values.wz;
    let differences = values.xy - values.wz;
    return vec4(sums.x + sums.y, 2 * differences.x + differences.y, sums.x - sums.y, differences.x - 2 * differences.y);
}

fn inverse_4(values: vec4i) -> vec4i {
    let even = vec2(values.x + values.z, values.x - values.z);
    let odd = vec2(values.y + (values.w >> 1u), (values.y >> 1u) - values.w);
    return vec4(even + odd, (even - odd).yx);
}

fn forward_8(first: vec4i, second: vec4i) -> array<vec4i, 2> {
    let even = forward_4(first + second.wzyx) * vec4(8, 4, 8, 4);
    let differences = first - second.wzyx;
    let odd = vec4(
        dot(differences, vec4(12, 10, 6, 3)),
        dot(differences, vec4(10, -3, -12, -6)),
        dot(differences, vec4(6, -12, 3, 10)),
        dot(differences, vec4(3, -6, 10, -12)),
    );
    return array(vec4(even.x, odd.x, even.y, odd.y), vec4(even.z, odd.z, even.w, odd.w));
}

fn inverse_8(first: vec4i, second: vec4i) -> array<vec4i, 2> {
    let even = inverse_4(vec4(first.xz, second.xz));
    let values = vec4(first.yw, second.yw);
    let more = values + (values >> vec4(1u));
    let sums = vec4(
        values.z - values.y - more.w,
        values.x + values.w - more.y,
        values.w - values.x + more.z,
        values.y + values.z + more.x,
    );
    let quarters = sums >> vec4(2u);
    let odd = vec4(sums.w - quarters.x, quarters.y - sums.z, sums.y + quarters.z, sums.x + quarters.w);
    return array(even + odd, (even - odd).wzyx);
}

// One column of a block's coefficients. A DC that is transformed apart goes to `dcs`.
fn forward_column_4x4(block: u32, column: u32, has_dc_apart: bool) -> vec4i {
    // The rows of `forward_4`'s matrix, in signed bytes.
    const BASES = vec4(0x01010101u, 0xfeff0102u, 0x01ffff01u, 0xff02fe01u);
    var coefficients = forward_4(projected_block(block, one_of(BASES, column)));
    if has_dc_apart && column == 0u {
        dcs[block] = coefficients.x;
        coefficients.x = 0;
    }
    return coefficients;
}

// Chooses the level of the coefficient `at` a column and row, and returns its error if it had none.
fn quantise_4x4(block: u32, at: vec2u, coefficient: i32) -> i32 {
    let place = places[places_of(block) + 4u * at.y + at.x];
    return choose_level(block, position_of(place), in_steps(coefficient, place, 15u + octave_of(block)), PRICES_4X4);
}

// The first of the two words that have one row of a quadrant.
fn quadrant_word(quadrant: u32, row: u32) -> u32 {
    return row_word(4u * quadrant, row);
}

// The upper and the lower half of one column of a quadrant's coefficients, times 64.
fn forward_column_8x8(quadrant: u32, column: u32) -> array<vec4i, 2> {
    // The left and right halves of the even and odd rows of `forward_8`'s matrix, in signed bytes.
    let is_odd = column % 2u == 1u;
    let on_left = select(
        vec4(0x08080808u, 0xf8fc0408u, 0x08f8f808u, 0xfc08f804u),
        vec4(0x03060a0cu, 0xfaf4fd0au, 0x0a03f406u, 0xf40afa03u),
        is_odd,
    );
    let on_right = select(
        vec4(0x08080808u, 0x0804fcf8u, 0x08f8f808u, 0x04f808fcu),
        vec4(0xf4f6fafdu, 0xf6030c06u, 0xfa0cfdf6u, 0xfd06f60cu),
        is_odd,
    );
    let bases = vec2(one_of(on_left, column / 2u), one_of(on_right, column / 2u));
    let first = quadrant_word(quadrant, 0u);
    let upper = projected_rows(first, 4u, bases.x) + projected_rows(first + 1u, 4u, bases.y);
    let lower = projected_rows(first + 16u, 4u, bases.x) + projected_rows(first + 17u, 4u, bases.y);
    return forward_8(upper, lower);
}

// The same as `quantise_4x4`, for a quadrant whose levels go to the four slots from `slot` on.
fn quantise_8x8(slot: u32, at: vec2u, coefficient: i32) -> i32 {
    let place = places[QUADRANT_PLACES + 8u * at.y + at.x];
    return choose_level(slot, position_of(place), in_steps(coefficient / 64, place, 16u + octaves.x), PRICES_8X8);
}

// One row of the Hadamard transform of 2x2 values.
fn signs_2x2(frequency: u32) -> vec4i {
    return 1 - 2 * vec4i(countOneBits(vec4(0u, 1u, 2u, 3u) & vec4(frequency)) & vec4(1u));
}

// One coefficient of the transform of the four `dcs` that a `block` is among.
fn transformed_dc(block: u32) -> i32 {
    let first = block & ~3u;
    return dot(signs_2x2(block % 4u), vec4(dcs[first], dcs[first + 1u], dcs[first + 2u], dcs[first + 3u]));
}

// Chooses the level among chroma's DCs that is kept with a `block`, and returns its error if it had none.
fn quantise_chroma_dc(block: u32) -> i32 {
    let coefficient = in_steps(transformed_dc(block), places[CHROMA_PLACES], 16u + octaves.y);
    return choose_level(CHROMA_DC_SLOT + ((block / 4u) & 1u), block % 4u, coefficient, PRICES_2X2);
}

fn inverse_chroma_dc(block: u32) -> i32 {
    let first = block & ~3u;
    let levels = vec4(
        chroma_dc_level(first),
        chroma_dc_level(first + 1u),
        chroma_dc_level(first + 2u),
        chroma_dc_level(first + 3u),
    );
    return scaled(dot(signs_2x2(block % 4u), levels), places[CHROMA_PLACES], octaves.y) >> 1u;
}

// Four neighbouring coefficients, from the kept levels of a block or a quadrant that begins at `slot`.
fn scaled_levels(slot: u32, first_place: u32, octave: u32) -> vec4i {
    var coefficients: vec4i;
    for (var column = 0u; column < 4u; column++) {
        let place = places[first_place + column];
        coefficients[column] = scaled(kept_level(slot, position_of(place)), place, octave);
    }
    return coefficients;
}

// A `dc` that was transformed apart adds to the block's own, which is then zero.
fn inverse_row_4x4(block: u32, row: u32, dc: i32) {
    let coefficients = scaled_levels(block, places_of(block) + 4u * row, octave_of(block));
    rows[4u * block + row] = inverse_4(coefficients + vec4(select(0, dc, row == 0u), 0, 0, 0));
}

// One result of `inverse_4` down each of four columns, whose rows lie `step` apart from `first` on.
fn inverse_down(first: u32, step: u32, row: u32) -> vec4i {
    let is_outer = row == 0u || row == 3u;
    let second = rows[first + step];
    let fourth = rows[first + 3u * step];
    let even = rows[first] + select(-1, 1, is_outer) * rows[first + 2u * step];
    let odd = select((second >> vec4(1u)) - fourth, second + (fourth >> vec4(1u)), is_outer);
    return even + select(-1, 1, row < 2u) * odd;
}

// Ends the inverse transform of one `row` of a block, and adds it to the prediction.
fn add_row_4x4(block: u32, row: u32) {
    add_residual(row_word(block, row), inverse_down(4u * block, 1u, row));
}

fn inverse_row_8x8(quadrant: u32, slot: u32, row: u32) {
    let first = (scaled_levels(slot, QUADRANT_PLACES + 8u * row, octaves.x) + 2) >> vec4(2u);
    let second = (scaled_levels(slot, QUADRANT_PLACES + 8u * row + 4u, octaves.x) + 2) >> vec4(2u);
    let values = inverse_8(first, second);
    rows[16u * quadrant + 2u * row] = values[0];
    rows[16u * quadrant + 2u * row + 1u] = values[1];
}

// Ends the inverse transform of one `half` of a `row` in a quadrant's upper half, and of its mirror image below.
fn add_rows_8x8(quadrant: u32, row: u32, half: u32) {
    let first = 16u * quadrant + half;
    let a = rows[first + 2u];
    let b = rows[first + 6u];
    let c = rows[first + 10u];
    let d = rows[first + 14u];
    let is_outer = row == 0u || row == 3u;
    let one = select(a + d - b - (b >> vec4(1u)), b + c + a + (a >> vec4(1u)), is_outer);
    let other = select(d - a + c + (c >> vec4(1u)), c - b - d - (d >> vec4(1u)), is_outer);
    let first_term = select(one, one >> vec4(2u), row % 2u == 1u);
    let second_term = select(other >> vec4(2u), other, row % 2u == 1u);
    let odd = first_term + select(-1, 1, row >= 2u) * second_term;

    let even = inverse_down(first, 4u, row);
    add_residual(quadrant_word(quadrant, row) + half, even + odd);
    add_residual(quadrant_word(quadrant, 7u - row) + half, even - odd);
}
