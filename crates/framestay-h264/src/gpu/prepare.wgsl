// Gives each macroblock of one row its QP, and the lookahead's motion to start from.

@group(1) @binding(0) var<storage> analyses: array<Analysis>;
@group(1) @binding(1) var<storage> future: array<u32>;
@group(1) @binding(2) var<storage, read_write> macroblocks: array<Macroblock>;
@group(1) @binding(3) var<storage, read_write> costs: array<i32>;

const INVOCATIONS = 128u;

// What each macroblock wants in 256ths, and then the QP that it gets.
var<workgroup> qps: array<i32, MOST_ACROSS>;

fn prepare(index: u32, qp: i32) {
    let analysis = analyses[index];
    let motion = first_motion(analysis);

    var header = u32(max(qp, analysis.finest_qp)) << 8u;
    if parameters.lists == 3u {
        header |= future[still_word(index)];
    }
    if may_be_intra(analysis) {
        header |= MAY_BE_INTRA;
    }
    macroblocks[index] = Macroblock(array(motion, motion, motion, motion), vec2(0u), 0u, header);
    costs[index] = 0x7fffffff;
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let across = u32(parameters.grid.x);
    let first = group.x * across;
    for (var x = index; x < across; x += INVOCATIONS) {
        qps[x] = clamp(parameters.qp + qp_offset(analyses[first + x]), 0, 51 * ONE);
    }
    workgroupBarrier();

    if index == 0u {
        var qp = (qps[0] + ONE / 2) >> 8u;
        for (var x = 0u; x < across; x++) {
            qp = select(qp, (qps[x] + ONE / 2) >> 8u, abs(qps[x] - ONE * qp) > QP_HYSTERESIS);
            qps[x] = qp;
        }
    }
    workgroupBarrier();

    for (var x = index; x < across; x += INVOCATIONS) {
        prepare(first + x, qps[x]);
    }
}
