// One row of one strip of a reference picture, by H.264's filter of six taps.

// Four columns of one row, and their sums down the filter.
struct Columns {
    whole: vec4i,
    down: vec4i,
}

fn columns_at(column: i32, y: i32) -> Columns {
    let whole = luma_at(column, y);
    let outer = luma_at(column, y - 2) + luma_at(column, y + 3);
    let middle = luma_at(column, y - 1) + luma_at(column, y + 2);
    return Columns(whole, outer - 5 * middle + 20 * (whole + luma_at(column, y + 1)));
}

fn sums_across(left: vec4i, own: vec4i, right: vec4i) -> vec4i {
    let outer = vec4(left.zw, own.xy) + vec4(own.w, right.xyz);
    let middle = vec4(left.w, own.xyz) + vec4(own.zw, right.xy);
    return outer - 5 * middle + 20 * (own + vec4(own.yzw, right.x));
}

fn rounded(sums: vec4i, bits: u32) -> u32 {
    return clamped_word_of((sums + (1 << (bits - 1u))) >> vec4(bits));
}

@compute @workgroup_size(32, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let strips = strips_of(16 * parameters.grid);
    let at = vec2i(id.yx);
    if any(at >= strips) {
        return;
    }
    let column = at.x - MARGIN / 4;
    let y = at.y - MARGIN;
    let left = columns_at(column - 1, y);
    let own = columns_at(column, y);
    let right = columns_at(column + 1, y);
    let across = sums_across(left.whole, own.whole, right.whole);
    let both = sums_across(left.down, own.down, right.down);
    phases[at.x * strips.y + at.y] = vec4(
        word_of(own.whole),
        rounded(across, 5u),
        rounded(own.down, 5u),
        rounded(both, 10u),
    );
}
