// Marks and counts the cells that either flow cannot follow. An invocation takes one.

fn is_lost(flow: u32, cell: vec2i) -> bool {
    let vector = flow_at(flow, middle_of(cell));
    let corner = vec2f(window_of(cell));
    let own = within(moment.pairs[flow].x, plan.levels[FINEST]);
    let other = within(moment.pairs[flow].y, plan.levels[FINEST]);
    let size = plan.levels[0].size;
    let most_gap = min(LOST_GAP, LOST_GAP_SHARE * f32(max(size.x, size.y)));
    let misses = gap(vector, -flow_at(1u - flow, middle_of(cell) + vector)) > most_gap;
    return mismatch(own, corner, other, corner + vector / SCALE) > select(HOPELESS_MISMATCH, LOST_MISMATCH, misses);
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let cell = vec2i(id.xy);
    if any(cell >= cells(FINEST)) {
        return;
    }
    let lost = is_lost(0u, cell) || is_lost(1u, cell);
    heap[address(lost_cells(), cell)] = f32(lost);
    if lost {
        atomicAdd(&counters[0], 1u);
    }
}
