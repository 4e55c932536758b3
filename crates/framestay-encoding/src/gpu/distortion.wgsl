// `reference/distortion.rs`. The kernel says how many `SOURCE_BLOCKS` it compares with.
//
// The transform is linear, so the source's rows are transformed once, and a prediction's take four dot products each.

// By row, and then by block, so that neighbouring invocations read different banks.
var<workgroup> source_rows: array<vec4i, 4u * SOURCE_BLOCKS>;

// The Hadamard transform of a word's samples less 128.
fn row_transform(word: u32) -> vec4i {
    let centred = word ^ 0x80808080u;
    return vec4(
        dot4I8Packed(centred, 0x01010101u),
        dot4I8Packed(centred, 0xffff0101u),
        dot4I8Packed(centred, 0x01ffff01u),
        dot4I8Packed(centred, 0xff01ff01u),
    );
}

fn set_source_row(block: u32, row: u32, word: u32) {
    source_rows[row * SOURCE_BLOCKS + block] = -row_transform(word);
}

fn coefficient_costs(coefficients: vec4i, knee: i32) -> vec4i {
    let sizes = abs(coefficients);
    return sizes * min(sizes, vec4(knee));
}

fn block_distortion(block: u32, prediction: vec4u, knee: u32) -> u32 {
    let a = source_rows[block] + row_transform(prediction.x);
    let b = source_rows[SOURCE_BLOCKS + block] + row_transform(prediction.y);
    let c = source_rows[2u * SOURCE_BLOCKS + block] + row_transform(prediction.z);
    let d = source_rows[3u * SOURCE_BLOCKS + block] + row_transform(prediction.w);
    let costs = coefficient_costs((a + b) + (c + d), i32(knee)) + coefficient_costs((a + b) - (c + d), i32(knee))
        + coefficient_costs((a - b) + (c - d), i32(knee)) + coefficient_costs((a - b) - (c - d), i32(knee));
    return u32(sum_of(costs));
}
