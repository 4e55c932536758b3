// A workgroup adds up one row of four channels, always in the same order.

var<workgroup> sums: array<vec4f, 64>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let q = i32(group.y);
    let y = i32(group.x);
    var sum = vec4f();
    for (var x = i32(thread); x < WIDTH; x += 64) {
        sum += value(q, y, x);
    }
    sums[thread] = sum;

    for (var half = 32u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if thread < half {
            sums[thread] += sums[thread + half];
        }
    }
    if thread == 0u {
        finish(q, 0, y, sums[0] / f32(WIDTH));
    }
}
