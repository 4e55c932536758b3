// An invocation for each block of a unit. A picture is kept unit by unit and block by block, at 16 bits a sample.

alias Block = array<vec4i, 4>;

// The workgroup's unit.
var<private> place: vec2i;
// The invocation's block: its number, its plane, its square, and its column and row among the unit's in that plane.
var<private> block: u32;
var<private> plane: u32;
var<private> square: u32;
var<private> within: vec2i;

fn take_block(of_place: vec2i, index: u32) {
    place = of_place;
    block = index;
    plane = max(index / 16u, 3u) - 3u;
    square = select(index % 16u, index / 4u, plane == 0u);
    within = z_place(select(square, index, plane == 0u));
}

fn first_of_plane() -> u32 {
    return select(48u + 16u * plane, 0u, plane == 0u);
}

// The logarithm of a unit's side in the invocation's plane.
fn plane_log() -> u32 {
    return UNIT_LOG - min(plane, 1u);
}

fn plane_size() -> vec2i {
    return unit_grid() << vec2(plane_log());
}

// The column and row of the block's first sample in its plane.
fn block_corner() -> vec2i {
    return (place << vec2(plane_log())) + 4 * within;
}

// The first of the two vectors that hold a block of the workgroup's unit.
fn block_address(number: u32) -> u32 {
    return 2u * (unit_index(place) * UNIT_BLOCKS + number);
}

// The vector that holds the sample at a column and row of the invocation's plane.
fn sample_address(at: vec2i) -> u32 {
    let number = first_of_plane() + z_number((at & vec2((1 << plane_log()) - 1)) >> vec2(2u));
    return 2u * (unit_index(at >> vec2(plane_log())) * UNIT_BLOCKS + number) + (u32(at.y >> 1u) & 1u);
}

fn row_of(words: vec2u) -> vec4i {
    return vec4(parts_of(words.x), parts_of(words.y));
}

fn sample_of(words: vec2u, column: i32) -> i32 {
    return i32((select(words.x, words.y, column >= 2) >> u32(16 * (column & 1))) & 0xffffu);
}

fn words_of(row: vec4i) -> vec2u {
    return vec2(vector_of(row.xy), vector_of(row.zw));
}

fn block_from(upper: vec4u, lower: vec4u) -> Block {
    return array(row_of(upper.xy), row_of(upper.zw), row_of(lower.xy), row_of(lower.zw));
}

fn upper_half(values: Block) -> vec4u {
    return vec4(words_of(values[0]), words_of(values[1]));
}

fn lower_half(values: Block) -> vec4u {
    return vec4(words_of(values[2]), words_of(values[3]));
}

fn difference(one: Block, other: Block) -> Block {
    return array(one[0] - other[0], one[1] - other[1], one[2] - other[2], one[3] - other[3]);
}

// The `sums`, with some `values` added to each row by that row's weight.
fn with_products(sums: Block, weights: vec4i, values: vec4i) -> Block {
    return array(
        sums[0] + weights.x * values,
        sums[1] + weights.y * values,
        sums[2] + weights.z * values,
        sums[3] + weights.w * values,
    );
}

fn transposed(rows: Block) -> Block {
    return array(
        vec4(rows[0].x, rows[1].x, rows[2].x, rows[3].x),
        vec4(rows[0].y, rows[1].y, rows[2].y, rows[3].y),
        vec4(rows[0].z, rows[1].z, rows[2].z, rows[3].z),
        vec4(rows[0].w, rows[1].w, rows[2].w, rows[3].w),
    );
}

fn extra_bits() -> u32 {
    return parameters.depth - 8u;
}

fn as_samples(values: vec4i) -> vec4i {
    return clamp(values, vec4(0), vec4((1 << parameters.depth) - 1));
}

fn rounded(values: vec4i, bits: u32) -> vec4i {
    return (values + (1 << (bits - 1u))) >> vec4(bits);
}
