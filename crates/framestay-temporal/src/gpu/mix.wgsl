// Mixes what the paths of the cells around a sample bring from both pictures. An invocation makes one sample.

// The value at a `place` between samples, and how much that shows of what moves.
fn fetch(picture: u32, component: Component, place: vec2f) -> vec2f {
    let image = within(picture, component.image);
    let whole = floor(place);
    let down = cubic(place.y - whole.y);
    var columns = vec4f();
    for (var y = 0; y < 4; y++) {
        columns += down[y] * run(image, vec2i(whole) + vec2i(-1, y - 1));
    }
    let nearest = vec2i(floor(place + 0.5));
    let is_hidden = any(vec2u(nearest) >= vec2u(image.size)) || at(titles(), nearest * component.subsampling) > 0.0;
    return vec2f(dot(columns, cubic(place.x - whole.x)), select(1.0, HIDDEN, is_hidden));
}

// The mixed value, and the doubt.
fn follow(component: Component, place: vec2i) -> vec2f {
    let scale = vec2f(component.subsampling);
    let in_cells = (vec2f(place) + 0.5) * scale / (f32(CELL) * SCALE) - 0.5;
    let first = vec2i(floor(in_cells - MIXED_CELLS)) + 1;
    let side = 2 * i32(MIXED_CELLS);
    var sum = 0.0;
    var weights = 0.0;
    var doubt = 0.0;
    for (var index = 0; index < side * side; index++) {
        let cell = first + vec2i(index % side, index / side);
        let path = path_address(cell);
        let vector = vector_at(path) / scale;
        let earlier = fetch(moment.pairs[0].x, component, vec2f(place) - moment.phase * vector);
        let later = fetch(moment.pairs[0].y, component, vec2f(place) + (1.0 - moment.phase) * vector);

        let of_later = heap[path + 2u] * later.y;
        let share = of_later / ((1.0 - heap[path + 2u]) * earlier.y + of_later);
        let misfit = MIX_TOLERANCE + heap[path + 3u] + abs(later.x - earlier.x);
        let nearness = MIXED_CELLS - abs(vec2f(cell) - in_cells);
        let near = nearness.x * nearness.y;
        let weight = near / (misfit * misfit);
        sum += weight * mix(earlier.x, later.x, share);
        weights += weight;
        doubt += near * heap[path + 4u];
    }
    return vec2f(sum / weights, doubt / (MIXED_CELLS * MIXED_CELLS * MIXED_CELLS * MIXED_CELLS));
}

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let component = plan.components[id.z];
    let place = vec2i(id.xy);
    if any(place >= component.image.size) {
        return;
    }
    let earlier = at(within(moment.pairs[0].x, component.image), place);
    let later = at(within(moment.pairs[0].y, component.image), place);

    var value = select(earlier, later, moment.phase > 0.5);
    if !is_lost_whole() {
        let moved = follow(component, place);
        let doubt = max(moved.y, at(titles(), place * component.subsampling));
        value = mix(moved.x, mix(earlier, later, moment.phase), doubt);
    }
    heap[address(within(plan.result, component.image), place)] = value;
}
