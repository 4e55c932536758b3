// `reference/transform.rs`. Each invocation has one block of a transform, and those of a unit can differ in size.

// The unit's luma, and below it Cb and Cr side by side. One more than a row needs spreads the blocks over the banks.
const WORK_PITCH = 9u;
var<workgroup> work: array<vec4i, 48u * WORK_PITCH>;

const LARGEST_SIZE = 64 * 32766;

// Whether the invocation has a transform. Without one it only meets the barriers.
var<private> is_active: bool;
// The logarithm of the transform's side, its first block, and the column and row of the invocation's among its blocks.
var<private> transform_log: u32;
var<private> first_block: u32;
var<private> inner: vec2u;
var<private> quantiser: Quantiser;

// Takes the transform that the invocation's block lies in, where luma's have a side of this logarithm.
fn take_transform(luma_log: u32, is_taken: bool) {
    is_active = is_taken;
    transform_log = max(luma_log - min(plane, 1u), BLOCK_LOG);
    first_block = block & ~(blocks_in(transform_log) - 1u);
    inner = vec2u(z_place(block - first_block));
}

// The blocks along the transform's side.
fn transform_side() -> u32 {
    return 1u << (transform_log - BLOCK_LOG);
}

// Where the first row of the invocation's block lies in `work`.
fn work_index() -> u32 {
    return (32u * min(plane, 1u) + 4u * u32(within.y)) * WORK_PITCH + 4u * (plane / 2u) + u32(within.x);
}

fn saturated(values: vec4i) -> vec4i {
    return clamp(values, vec4(-32768), vec4(32767));
}

// Transforms each column of the `values` into a row, by the `matrix` that begins there in the tables.
fn transform_pass(values: Block, matrix: u32, shift: u32) -> Block {
    let own = work_index();
    if is_active {
        for (var row = 0u; row < 4u; row++) {
            work[own + row * WORK_PITCH] = values[row];
        }
    }
    workgroupBarrier();

    var sums = Block();
    if is_active {
        let columns = own - 4u * inner.y * WORK_PITCH - inner.x + inner.y;
        let side = transform_side();
        for (var row = 0u; row < 4u * side; row++) {
            let column = work[columns + row * WORK_PITCH];
            let weights = tables.matrices[matrix + row * side + inner.x];
            sums = with_products(sums, column, weights);
        }
    }
    workgroupBarrier();

    for (var row = 0; row < 4; row++) {
        sums[row] = saturated(rounded(sums[row], shift));
    }
    return sums;
}

fn matrix_start(is_intra_block: bool) -> u32 {
    let is_sine = is_intra_block && plane == 0u && transform_log == BLOCK_LOG;
    return select((4u * blocks_in(transform_log) + 8u) / 3u, 0u, is_sine);
}

// The coefficients of a `residual`, in 64ths of a step.
fn forward(residual: Block, is_intra_block: bool) -> Block {
    let matrix = matrix_start(is_intra_block);
    let half_way = transform_pass(residual, matrix, transform_log + parameters.depth - 9u);
    var rows = transform_pass(half_way, matrix, transform_log + 6u);
    for (var row = 0; row < 4; row++) {
        let sizes = rounded(abs(rows[row]) * quantiser.forward, quantiser.forward_shift - transform_log);
        rows[row] = sign(rows[row]) * min(sizes >> vec4(parameters.damping), vec4(LARGEST_SIZE));
    }
    return rows;
}

// The samples that a decoder makes of a `prediction` and `levels`.
fn reconstruct(prediction: Block, levels: Block, is_intra_block: bool) -> Block {
    var rows: Block;
    for (var row = 0; row < 4; row++) {
        rows[row] = saturated(rounded(levels[row] * quantiser.inverse, parameters.depth + transform_log - 5u));
    }
    let matrix = MATRIX_VECTORS + matrix_start(is_intra_block);
    rows = transform_pass(transform_pass(rows, matrix, 7u), matrix, 20u - parameters.depth);
    for (var row = 0; row < 4; row++) {
        rows[row] = as_samples(prediction[row] + rows[row]);
    }
    return rows;
}
