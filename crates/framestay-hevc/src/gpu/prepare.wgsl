// Brings one unit's source to its full depth, and gives it its QP, its temporal motion and the lookahead's.

@group(1) @binding(0) var<storage> source: array<u32>;
@group(1) @binding(1) var<storage> analyses: array<Analysis>;
@group(1) @binding(2) var<storage> collocated: array<u32>;
@group(1) @binding(3) var<storage, read_write> originals: array<vec4u>;
@group(1) @binding(4) var<storage, read_write> units: array<Unit>;
@group(1) @binding(5) var<storage, read_write> found: array<vec2u>;

fn macroblock_index(macroblock: u32) -> u32 {
    return index_of(2 * place + corner_of(macroblock));
}

fn source_block() -> Block {
    let macroblock = macroblock_index(square / 4u);
    let number = select(12u + 4u * plane + square % 4u, block % 16u, plane == 0u);
    var fine_bits = 0u;
    if extra_bits() > 0u {
        fine_bits = source[fine_word(macroblock, number)];
    }
    var rows: Block;
    for (var row = 0u; row < 4u; row++) {
        let upper = bytes_of(source[macroblock * SAMPLE_WORDS + row_word(number, row)]);
        let lower = (vec4(fine_bits >> (8u * row)) >> vec4(0u, 2u, 4u, 6u)) & vec4(3u);
        rows[row] = (upper << vec4(extra_bits())) | vec4i(lower);
    }
    return rows;
}

fn unit_qp() -> i32 {
    var sum = 0;
    var noise_floor = -0x7fffffff;
    for (var macroblock = 0u; macroblock < 4u; macroblock++) {
        let analysis = analyses[macroblock_index(macroblock)];
        sum += qp_offset(analysis);
        noise_floor = max(noise_floor, analysis.finest_qp - NOISE_ALLOWANCE);
    }
    let wanted = parameters.qp + (sum >> 2u);
    return clamp(max((wanted + ONE / 2) >> 8u, noise_floor), -6 * i32(extra_bits()), 51);
}

fn temporal_motion(macroblock: u32) -> vec2u {
    let word = collocated_word(unit_index(place), macroblock);
    if parameters.lists == 0u || collocated[word] == NO_VECTOR {
        return NO_MOTION;
    }
    let vector = collocated[word];
    let span = i32(collocated[word + 1u]);
    let scales = vec2(scale_between(span, parameters.distances.x), scale_between(span, parameters.distances.y));
    let both = vec2(scaled(vector, scales.x), scaled(vector, scales.y));
    return select(both, NO_MOTION, parameters.distances == vec2(0));
}

@compute @workgroup_size(UNIT_BLOCKS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    take_block(vec2i(group.xy), index);
    let unit = unit_index(place);
    let rows = source_block();
    originals[block_address(block)] = upper_half(rows);
    originals[block_address(block) + 1u] = lower_half(rows);

    if plane == 1u {
        units[unit].motion[square] = NO_MOTION;
        units[unit].squares[square] = 0u;
    }
    if index < 4u {
        units[unit].temporal[index] = temporal_motion(index);
        found[macroblock_index(index)] = first_motion(analyses[macroblock_index(index)]);
    }
    if index == LUMA_BLOCKS / 2u {
        units[unit].qp = unit_qp();
        units[unit].offsets = array<u32, 3>();
    }
}
