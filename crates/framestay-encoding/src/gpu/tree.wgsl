// Adds what the macroblocks of one picture take from its references to those, and sums the picture's totals.

// An `Analysis` that others add to.
struct Ancestor {
    other_fields: array<u32, 7>,
    inherited: atomic<u32>,
}

@group(1) @binding(0) var<storage, read_write> analyses: array<Analysis>;
@group(1) @binding(1) var<storage, read_write> past: array<Ancestor>;
@group(1) @binding(2) var<storage, read_write> future: array<Ancestor>;
// The four fields of `Totals`, for each picture of the window.
@group(1) @binding(3) var<storage, read_write> totals: array<atomic<u32>>;

var<workgroup> sums: array<atomic<u32>, 4>;

fn propagate(place: vec2i, analysis: Analysis, list: u32) {
    let share = 256u * (analysis.intra_cost - min(analysis.inter_cost, analysis.intra_cost)) / analysis.intra_cost;
    let worth = own_worth(analysis) + min(analysis.inherited, MOST_INHERITED);
    let amount = worth * share / (256u * countOneBits(analysis.lists));
    let parts = parts_of(analysis.vectors[list]);
    for (var corner = 0u; corner < 4u; corner++) {
        let overlap = vec2u(select(32 - (parts & vec2(31)), parts & vec2(31), corner_of(corner) == vec2(1)));
        let ancestor = place + (parts >> vec2(5u)) + corner_of(corner);
        let part = (amount * overlap.x / 32u * overlap.y + 16u) / 32u;
        if !is_inside(ancestor) || part == 0u {
            continue;
        }
        if list == 0u {
            atomicAdd(&past[index_of(ancestor)].inherited, part);
        } else {
            atomicAdd(&future[index_of(ancestor)].inherited, part);
        }
    }
}

@compute @workgroup_size(16, 4)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) index: u32) {
    if index < 4u {
        atomicStore(&sums[index], 0u);
    }
    workgroupBarrier();

    let place = vec2i(id.xy);
    if is_inside(place) {
        let analysis = analyses[index_of(place)];
        let cost = min(analysis.inter_cost, analysis.intra_cost);
        atomicAdd(&sums[0], min(times_exp2(cost, -qp_offset(analysis) / 6) / 16u, u32(MOST_COMPLEXITY)));
        atomicAdd(&sums[1], u32(analysis.intra_cost < analysis.inter_cost));
        atomicAdd(&sums[2], analysis.intra_cost / 16u);
        atomicAdd(&sums[3], cost / 16u);
        for (var list = 0u; list < 2u; list++) {
            if (((analysis.lists & parameters.lists) >> list) & 1u) != 0u {
                propagate(place, analysis, list);
            }
        }
        if parameters.is_settled == 0u {
            analyses[index_of(place)].inherited = 0u;
        }
    }
    workgroupBarrier();

    if index < 4u {
        atomicAdd(&totals[4u * parameters.position + index], atomicLoad(&sums[index]));
    }
}
