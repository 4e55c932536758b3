// Counts the magnitudes of some tiles' coefficients.

// Bars, clipped highlights and repeated frames say nothing of the rest.
fn count(start: u32, coefficients: mat2x4f, lane: u32, is_inside: bool) {
    let is_first = lane % 8u == 0u;
    var detail = coefficients;
    detail[0].x = select(detail[0].x, 0.0, is_first);
    let is_taken = tile_energy(detail, lane) >= SILENCE && is_inside;
    if is_first && is_inside {
        atomicAdd(&counters[start + OFFERED], 1u);
        atomicAdd(&counters[start + TAKEN], u32(is_taken));
    }
    for (var index = 0u; index < 8u; index++) {
        let bin = log2(max(abs(coefficients[index / 4u][index % 4u]) / SMALLEST_MAGNITUDE, 1.0)) * BINS_PER_OCTAVE;
        if is_taken {
            atomicAdd(&counters[start + (lane % 8u * 8u + index) * BINS + min(u32(bin), BINS - 1u)], 1u);
        }
    }
}

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let component = plan.components[group.z];
    let corner = vec2i(vec2u(8u * group.x + lane / 8u, group.y)) * TILE * component.measuring_step;
    let is_inside = all(corner < component.image.size);
    let start = corner + vec2i(i32(lane % 8u), 0);
    let is_chroma = group.z > 0u;

    let own = forward(column_at(within(moment.pairs[0].x, component.image), start), lane);
    count(histogram(is_chroma, false), own, lane, is_inside);
    for (var neighbour = 0u; neighbour < moment.count; neighbour++) {
        // Filtering would take some of the noise away.
        let vector = vec2i(floor(motion_of(component, corner, neighbour) + 0.5));
        let other = forward(column_at(within(moment.pairs[neighbour].y, component.image), start + vector), lane);
        count(histogram(is_chroma, true), (own - other) * sqrt(0.5), lane, is_inside);
    }
}
