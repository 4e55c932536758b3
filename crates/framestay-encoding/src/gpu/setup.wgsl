// What every kernel is told. The constants of `tuning.rs` come before this file.

// `Parameters` in `parameters.rs`.
struct Parameters {
    // The offset in bytes of the input's luma, Cb and Cr, and their pitches. `offsets.w` is the step between chroma
    // samples.
    offsets: vec4u,
    pitches: vec4u,
    // The picture's size in pixels, and in macroblocks.
    size: vec2i,
    grid: vec2i,
    // What each part of a vector stays below.
    vector_reach: vec2i,
    // The first step of the search, and the one after its last.
    steps: vec2u,
    // The scale in 64ths and the offset of a prediction's luma, and of its chroma.
    weights: vec4i,
    // A bit for each list that the dispatch works with.
    lists: u32,
    // The picture's, in 256ths.
    qp: i32,
    // Whose turn it is, of how many colours.
    colour: i32,
    colours: i32,
    // The picture's place in the tree's window, and whether that tree is final.
    position: u32,
    is_settled: u32,
    // Whether the picture's decoded samples are needed.
    is_decoded: u32,
    // How far the widest search looks down. It looks twice as far across.
    reach: u32,
    // How often coefficients are halved before they are quantised.
    damping: u32,
    // A number whose meaning each kernel states, if it has use for one.
    variant: u32,
    // By how many frames the picture is shown after each reference.
    distances: vec2i,
    // The bits of a sample, and how far up they lie in the input's words.
    depth: u32,
    input_shift: u32,
    // How much the QP falls when a macroblock's worth doubles, in sixteenths.
    tree_strength: i32,
    // `Visibility` in `tuning.rs`.
    visibility: vec3i,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;

// The words of a macroblock's samples, four to a word: sixteen rows of luma, and eight each of Cb and Cr.
const SAMPLE_WORDS = 96u;
const LUMA_WORDS = 64u;

// `grid.rs`.
const BLOCKS = 24u;
const FIRST_CHROMA_BLOCK = 16u;

fn block_place(block: u32) -> vec2u {
    return vec2(((block >> 1u) & 2u) | (block & 1u), ((block >> 2u) & 2u) | ((block >> 1u) & 1u));
}

fn block_at(place: vec2u) -> u32 {
    return ((place.y & 2u) << 2u) | ((place.x & 2u) << 1u) | ((place.y & 1u) << 1u) | (place.x & 1u);
}

// Which of a macroblock's words has one row of a block.
fn row_word(block: u32, row: u32) -> u32 {
    let place = block_place(block);
    let in_chroma = 4u * (block & ~1u) + (block & 1u) + 2u * row;
    return select(16u * place.y + place.x + 4u * row, in_chroma, block >= FIRST_CHROMA_BLOCK);
}

// Where a source has the two lowest bits of a block's 10-bit samples.
fn fine_word(macroblock: u32, block: u32) -> u32 {
    return u32(parameters.grid.x * parameters.grid.y) * SAMPLE_WORDS + macroblock * BLOCKS + block;
}

// `fixed_point.rs`.
const ONE = 256;

fn fixed_log2(value: u32) -> i32 {
    let whole = firstLeadingBit(value);
    let fraction = i32(((value << (31u - whole)) >> 23u) & 0xffu);
    return ONE * i32(whole) + fraction + ((fraction * (ONE - fraction) * 89) >> 16u);
}

fn times_exp2(value: u32, exponent: i32) -> u32 {
    let fraction = exponent & 0xff;
    let factor = ONE + fraction - ((fraction * (ONE - fraction) * 88) >> 16u);
    return (value * u32(factor)) >> u32(8 - (exponent >> 8u));
}

fn is_inside(place: vec2i) -> bool {
    return all(vec2u(place) < vec2u(parameters.grid));
}

fn index_of(place: vec2i) -> u32 {
    return u32(place.y * parameters.grid.x + place.x);
}

fn index_nearest(place: vec2i) -> u32 {
    return index_of(clamp(place, vec2(0), parameters.grid - 1));
}

// The macroblock or unit of a workgroup in a dispatch of one colour. It may lie outside the picture.
fn place_of_colour(group: vec3u) -> vec2i {
    let colours = u32(parameters.colours);
    let first = (u32(parameters.colour) + colours - 2u * group.y % colours) % colours;
    return vec2i(vec2(first + group.x * colours, group.y));
}

// The column and row of one of four things in a square.
fn corner_of(quarter: u32) -> vec2i {
    return vec2i(vec2(quarter & 1u, quarter >> 1u));
}

fn bytes_of(word: u32) -> vec4i {
    return vec4i((vec4(word) >> vec4(0u, 8u, 16u, 24u)) & vec4(0xffu));
}

// The values must lie from 0 to 255.
fn word_of(bytes: vec4i) -> u32 {
    return u32(bytes.x | (bytes.y << 8u) | (bytes.z << 16u) | (bytes.w << 24u));
}

fn clamped_word_of(values: vec4i) -> u32 {
    return word_of(clamp(values, vec4(0), vec4(255)));
}

fn sum_of(values: vec4i) -> i32 {
    return values.x + values.y + values.z + values.w;
}

// A vector is two halves of a word, in quarters of a pixel. A motion is a vector for each list.
const NO_VECTOR = 0x80008000u;
const NO_MOTION = vec2(NO_VECTOR);

fn parts_of(vector: u32) -> vec2i {
    return vec2(i32(vector << 16u), i32(vector)) >> vec2(16u);
}

fn vector_of(parts: vec2i) -> u32 {
    return (u32(parts.x) & 0xffffu) | (u32(parts.y) << 16u);
}

fn within_reach(parts: vec2i) -> u32 {
    return vector_of(clamp(parts, 1 - parameters.vector_reach, parameters.vector_reach - 1));
}

fn median_vector(vectors: vec3u) -> u32 {
    let a = parts_of(vectors.x);
    let b = parts_of(vectors.y);
    return vector_of(clamp(parts_of(vectors.z), min(a, b), max(a, b)));
}

fn vector_or(vector: u32, other: u32) -> u32 {
    return select(vector, other, vector == NO_VECTOR);
}
