// Merges tiles with their matches in the neighbours, shrinks what noise remains, and adds them to the result.

// The weight of a row or a column of a tile. Those of tiles that overlap add up to one.
fn window(index: u32) -> f32 {
    return 0.2 * f32(1u + min(index, 7u - index));
}

// The row that begins at a `place` between samples.
fn cubic_row(grid: Grid, place: vec2f) -> mat2x4f {
    let whole = floor(place);
    let across = cubic(place.x - whole.x);
    let down = cubic(place.y - whole.y);
    var left = vec4f();
    var middle = vec4f();
    var right = vec3f();
    for (var y = 0; y < 4; y++) {
        let start = vec2i(whole) + vec2i(-1, y - 1);
        left += down[y] * run(grid, start);
        middle += down[y] * run(grid, start + vec2i(4, 0));
        right += down[y] * run(grid, start + vec2i(8, 0)).xyz;
    }
    let low = mat4x4f(left, vec4f(left.yzw, middle.x), vec4f(left.zw, middle.xy), vec4f(left.w, middle.xyz));
    let high = mat4x4f(middle, vec4f(middle.yzw, right.x), vec4f(middle.zw, right.xy), vec4f(middle.w, right));
    return mat2x4f(low * across, high * across);
}

fn merge(component: Component, corner: vec2i, variances: mat2x4f, lane: u32) -> mat2x4f {
    let start = corner + vec2i(0, i32(lane % 8u));
    let own = forward(row_at(within(moment.pairs[0].x, component.image), start), lane);
    let noise = 2.0 * tile_sum(dot(variances[0] + variances[1], vec4f(1.0)), lane);
    var change = mat2x4f();
    var weights = mat2x4f(vec4f(1.0), vec4f(1.0));
    var squares = weights;
    for (var neighbour = 0u; neighbour < moment.count; neighbour++) {
        let image = within(moment.pairs[neighbour].y, component.image);
        let differences = forward(cubic_row(image, vec2f(start) + motion_of(component, corner, neighbour)), lane) - own;
        let excess = max(tile_energy(differences, lane) / noise - MATCH_SLACK, 0.0);
        for (var part = 0; part < 2; part++) {
            let surprise = differences[part] * differences[part] / (SURPRISE * variances[part]);
            let weight = 1.0 / ((1.0 + MATCH_FALL * excess) * (1.0 + surprise * surprise));
            change[part] += weight * differences[part];
            weights[part] += weight;
            squares[part] += weight * weight;
        }
    }

    var result = mat2x4f();
    for (var part = 0; part < 2; part++) {
        let merged = own[part] + change[part] / weights[part];
        let remaining = variances[part] * squares[part] / (weights[part] * weights[part]);
        let power = merged * merged / (SHRINKAGE * remaining);
        result[part] = merged - merged / (1.0 + power * power);
    }
    // The mean is no detail, and is never shrunk.
    if lane % 8u == 0u {
        result[0].x = own[0].x + change[0].x / weights[0].x;
    }
    return inverse(result, lane);
}

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let component = plan.components[group.z];
    let first_corner = this_step.corner + vec2i(vec2u(8u * group.x, group.y)) * TILE;
    if any(first_corner >= component.image.size) {
        return;
    }
    let corner = first_corner + vec2i(i32(lane / 8u) * TILE, 0);
    let variances = row_at(Grid(vec2i(8, 16), plan.rest, 0u), vec2i(0, i32(8u * min(group.z, 1u) + lane % 8u)));
    let row = merge(component, corner, variances, lane) * window(lane % 8u);

    let result = within(plan.result, component.image);
    for (var x = 0u; x < 8u; x++) {
        let place = corner + vec2i(vec2u(x, lane % 8u));
        if all(vec2u(place) < vec2u(result.size)) {
            let earlier = select(at(result, place), 0.0, this_step.is_first == 1u);
            heap[address(result, place)] = earlier + row[x / 4u][x % 4u] * window(x);
        }
    }
}
