// Reading `picture`, a buffer of macroblocks, and writing its phases.

@group(1) @binding(0) var<storage> picture: array<u32>;
@group(1) @binding(1) var<storage, read_write> phases: array<vec4u>;

// Four samples of luma, in the `column` of words and the row `y`. Beyond an edge, that edge is repeated.
fn luma_at(column: i32, y: i32) -> vec4i {
    let at = clamp(vec2(column, y), vec2(0), vec2(4, 16) * parameters.grid - 1);
    let macroblock = index_of(at >> vec2(2u, 4u));
    let samples = bytes_of(picture[macroblock * SAMPLE_WORDS + u32((at.y & 15) * 4 + (at.x & 3))]);
    return select(select(samples, samples.xxxx, column < at.x), samples.wwww, column > at.x);
}
