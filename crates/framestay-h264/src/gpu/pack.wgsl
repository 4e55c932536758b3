// Writes what the bitstream needs of one row: its macroblocks, and after all of those the blocks that have levels.

@group(1) @binding(0) var<storage> macroblocks: array<Macroblock>;
@group(1) @binding(1) var<storage> all_levels: array<vec4u>;
@group(1) @binding(2) var<storage, read_write> packed: array<vec4u>;

const INVOCATIONS = 256u;

fn tally(macroblock: u32) -> vec2u {
    let coded = macroblocks[macroblock].coded;
    let states_qp = coded != 0u || kind_of(macroblocks[macroblock].header) == INTRA_16X16;
    return vec2(countOneBits(coded), select(0u, macroblock, states_qp));
}

fn pack(index: u32, first_block: u32, stating: u32) {
    let macroblock = macroblocks[index];
    let header = (macroblock.header & ~QP_BITS) | (macroblocks[stating].header & QP_BITS);
    packed[3u * index] = vec4(macroblock.motion[0], macroblock.motion[1]);
    packed[3u * index + 1u] = vec4(macroblock.motion[2], macroblock.motion[3]);
    packed[3u * index + 2u] = vec4(macroblock.modes, macroblock.coded, header);

    var at = 3u * u32(parameters.grid.x * parameters.grid.y) + 2u * first_block;
    for (var blocks = macroblock.coded; blocks != 0u; blocks &= blocks - 1u) {
        let first = 2u * (index * BLOCKS + firstTrailingBit(blocks));
        packed[at] = all_levels[first];
        packed[at + 1u] = all_levels[first + 1u];
        at += 2u;
    }
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let across = u32(parameters.grid.x);
    let first = group.x * across;
    tally_row(first, across, index);
    for (var x = index; x < across; x += INVOCATIONS) {
        let before = tally_before(x);
        pack(first + x, before.x, max(before.y, tallies[x].y));
    }
}
