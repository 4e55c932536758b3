// Finds the samples that stand still at a hard edge, whatever moves behind them. An invocation takes one of luma.

fn both_at(place: vec2i) -> vec2f {
    let luma = plan.levels[0];
    return vec2f(at(within(moment.pairs[0].x, luma), place), at(within(moment.pairs[0].y, luma), place));
}

fn stays(place: vec2i) -> bool {
    let values = both_at(place);
    return abs(values.x - values.y) <= STILL;
}

fn has_edge(place: vec2i, reach: i32) -> bool {
    let value = both_at(place).x;
    var found = false;
    for (var index = 0; index < 9; index++) {
        found |= all(abs(both_at(place + reach * around(index)) - value) > vec2f(TITLE_EDGE));
    }
    return found;
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let place = vec2i(id.xy);
    if any(place >= titles().size) {
        return;
    }
    // The next kernel counts the lost cells there.
    if all(id.xy == vec2u()) {
        atomicStore(&counters[0], 0u);
    }

    // One sample alone may stay by chance.
    var staying = 0;
    if stays(place) && (has_edge(place, 1) || has_edge(place, 3)) {
        for (var index = 0; index < 9; index++) {
            staying += i32(stays(place + around(index)));
        }
    }
    heap[address(titles(), place)] = f32(staying >= 3);
}
