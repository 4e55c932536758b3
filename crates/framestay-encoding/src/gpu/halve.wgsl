// One row of one strip of a source picture at half size.

// The sums of each two neighbours in a row: those that begin at even columns, and at odd ones.
fn pair_sums(column: i32, y: i32) -> array<vec4i, 2> {
    let first = luma_at(column, y);
    let second = luma_at(column + 1, y);
    let even = vec4(first.xz, second.xz);
    let odd = vec4(first.yw, second.yw);
    return array(even + odd, odd + vec4(even.yzw, luma_at(column + 2, y).x));
}

fn means(one: vec4i, other: vec4i) -> u32 {
    return word_of((one + other + 2) >> vec4(2u));
}

@compute @workgroup_size(32, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let strips = strips_of(8 * parameters.grid);
    let at = vec2i(id.yx);
    if any(at >= strips) {
        return;
    }
    let column = 2 * (at.x - MARGIN / 4);
    let y = 2 * (at.y - MARGIN);
    let upper = pair_sums(column, y);
    let middle = pair_sums(column, y + 1);
    let lower = pair_sums(column, y + 2);
    phases[at.x * strips.y + at.y] =
        vec4(
            means(upper[0], middle[0]),
            means(upper[1], middle[1]),
            means(middle[0], lower[0]),
            means(middle[1], lower[1]),
        );
}
