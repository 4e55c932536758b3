// Writes what the bitstream needs of one row: its units, and after all of those the blocks that have levels.

// Sixteen vectors for each `Unit`.
@group(1) @binding(0) var<storage> units: array<vec4u>;
@group(1) @binding(1) var<storage> all_levels: array<vec4u>;
@group(1) @binding(2) var<storage, read_write> packed: array<vec4u>;

const INVOCATIONS = 256u;
const UNIT_VECTORS = 16u;

fn coded_and_qp(unit: u32) -> vec4u {
    return units[UNIT_VECTORS * unit + 14u];
}

fn tally(unit: u32) -> vec2u {
    let blocks = dot(countOneBits(coded_and_qp(unit).xyz), vec3(1u));
    return vec2(blocks, select(0u, unit, blocks != 0u));
}

// Of all units before each of this row: their coded blocks, and the last that has any.
var<workgroup> starts: array<vec2u, MOST_ACROSS / 2>;

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let across = u32(unit_grid().x);
    let first = group.x * across;
    tally_row(first, across, index);
    if index < across {
        starts[index] = tally_before(index);
    }
    workgroupBarrier();

    for (var vector = index; vector < UNIT_VECTORS * across; vector += INVOCATIONS) {
        var words = units[UNIT_VECTORS * first + vector];
        if vector % UNIT_VECTORS == UNIT_VECTORS - 1u {
            words.w = coded_and_qp(starts[vector / UNIT_VECTORS].y).w;
        }
        packed[UNIT_VECTORS * first + vector] = words;
    }

    // An invocation for each third of a unit's blocks.
    for (var third = index; third < 3u * across; third += INVOCATIONS) {
        let unit = first + third / 3u;
        let coded = coded_and_qp(unit).xyz;
        let earlier = dot(countOneBits(coded), vec3u(vec3(0u, 1u, 2u) < vec3(third % 3u)));
        var at = UNIT_VECTORS * across * u32(unit_grid().y) + 2u * (starts[third / 3u].x + earlier);
        for (var blocks = coded[third % 3u]; blocks != 0u; blocks &= blocks - 1u) {
            let number = unit * UNIT_BLOCKS + third % 3u * 32u + firstTrailingBit(blocks);
            packed[at] = all_levels[2u * number];
            packed[at + 1u] = all_levels[2u * number + 1u];
            at += 2u;
        }
    }
}
