// Makes one level of a pyramid. An invocation makes one sample.

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let finer = within(moment.picture, plan.levels[this_step.level - 1u]);
    let level = within(moment.picture, plan.levels[this_step.level]);
    let place = vec2i(id.xy);
    if any(place >= level.size) {
        return;
    }
    let weights = vec4f(0.125, 0.375, 0.375, 0.125);
    var sum = 0.0;
    for (var y = 0; y < 4; y++) {
        sum += weights[y] * dot(weights, run(finer, 2 * place + vec2i(-1, y - 1)));
    }
    heap[address(level, place)] = sum;
}
