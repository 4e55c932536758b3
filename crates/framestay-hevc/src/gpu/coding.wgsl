// What `transforms` and `intra` both do with a transform, once its prediction is final.

// A bit for each block of the unit that has levels.
var<workgroup> coded: array<atomic<u32>, 3>;

fn original_block(number: u32) -> Block {
    return block_from(originals[block_address(number)], originals[block_address(number) + 1u]);
}

fn store_samples(rows: Block) {
    samples[block_address(block)] = upper_half(rows);
    samples[block_address(block) + 1u] = lower_half(rows);
}

// Chooses and stores the levels of the invocation's block, and returns them.
fn code_block(residual: Block, is_intra_block: bool, scan: u32) -> Block {
    let lambda = select(LEVEL_LAMBDA, INTRA_LEVEL_LAMBDA, is_intra_block);
    let coefficients = forward(residual, is_intra_block);
    var levels = quantise(coefficients, lambda).levels;
    if has_levels(levels) {
        levels = with_sign_hidden(levels, coefficients, scan, lambda);
        all_levels[block_address(block)] = upper_half(levels);
        all_levels[block_address(block) + 1u] = lower_half(levels);
        atomicOr(&coded[block / 32u], 1u << (block % 32u));
    }
    return levels;
}

fn coded_blocks() -> vec3u {
    return vec3(atomicLoad(&coded[0]), atomicLoad(&coded[1]), atomicLoad(&coded[2]));
}
