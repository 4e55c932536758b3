// Merges tiles with their matches in the neighbours, shrinks what noise remains, and adds them to the result.

// The weight of a row or a column of a tile. Those of tiles that overlap add up to one.
fn window(index: u32) -> f32 {
    return 0.2 * f32(1u + min(index, 7u - index));
}

// The column that begins at a `place` between samples.
fn cubic_column(grid: Grid, place: vec2f) -> mat2x4f {
    let whole = floor(place);
    let across = cubic(place.x - whole.x);
    let down = cubic(place.y - whole.y);
    var top = vec4f();
    var middle = vec4f();
    var bottom = vec3f();
    for (var x = 0; x < 4; x++) {
        let start = vec2i(whole) + vec2i(x - 1, -1);
        top += across[x] * run_down(grid, start);
        middle += across[x] * run_down(grid, start + vec2i(0, 4));
        bottom += across[x] * run_down(grid, start + vec2i(0, 8)).xyz;
    }
    let upper = mat4x4f(top, vec4f(top.yzw, middle.x), vec4f(top.zw, middle.xy), vec4f(top.w, middle.xyz));
    let lower = mat4x4f(middle, vec4f(middle.yzw, bottom.x), vec4f(middle.zw, bottom.xy), vec4f(middle.w, bottom));
    return mat2x4f(upper * down, lower * down);
}

// The noise's variances in one line of a tile's coefficients.
fn variances_of(is_chroma: bool, line: u32) -> mat2x4f {
    let grid = Grid(vec2i(8, 16), plan.rest, 0u);
    let y = i32(8u * u32(is_chroma) + line);
    return mat2x4f(run(grid, vec2i(0, y)), run(grid, vec2i(4, y)));
}

fn merge(component: Component, corner: vec2i, variances: mat2x4f, lane: u32) -> mat2x4f {
    let start = corner + vec2i(i32(lane % 8u), 0);
    let own = forward(column_at(within(moment.pairs[0].x, component.image), start), lane);
    let noise = 2.0 * tile_sum(dot(variances[0] + variances[1], vec4f(1.0)), lane);
    var change = mat2x4f();
    var weights = mat2x4f(vec4f(1.0), vec4f(1.0));
    var squares = weights;
    for (var neighbour = 0u; neighbour < moment.count; neighbour++) {
        let image = within(moment.pairs[neighbour].y, component.image);
        let differences = forward(cubic_column(image, vec2f(start) + motion_of(component, corner, neighbour)), lane) - own;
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
    let variances = variances_of(group.z > 0u, lane % 8u);
    let column = merge(component, corner, variances, lane) * window(lane % 8u);

    let result = within(plan.result, component.image);
    for (var y = 0u; y < 8u; y++) {
        let place = corner + vec2i(vec2u(lane % 8u, y));
        if all(vec2u(place) < vec2u(result.size)) {
            let earlier = select(at(result, place), 0.0, this_step.is_first == 1u);
            heap[address(result, place)] = earlier + column[y / 4u][y % 4u] * window(y);
        }
    }
}
