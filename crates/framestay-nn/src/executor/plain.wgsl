// Any convolution, in ordinary arithmetic. An invocation makes QUADS fours of channels of a column of ROWS pixels.
// Its neighbours read the same weights at the same time, so that those cost little.

// By group of outputs, tap, four inputs, four outputs and input.
@group(0) @binding(2) var<storage> weights: array<vec4<Number>>;

@compute @workgroup_size(32, 2)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let x = i32(id.x);
    let top = i32(id.y) * ROWS;
    if x >= WIDTH || top >= HEIGHT {
        return;
    }

    var sums: array<vec4f, ROWS * QUADS>;
    var at = i32(id.z) * TAPS_DOWN * TAPS_ACROSS * IN_QUADS * QUADS * LANES;
    for (var tap = 0; tap < TAPS_DOWN * TAPS_ACROSS; tap++) {
        let first_row = top * STRIDE_DOWN + tap / TAPS_ACROSS * DILATION_DOWN - LEAD_DOWN;
        let column = x * STRIDE_ACROSS + tap % TAPS_ACROSS * DILATION_ACROSS - LEAD_ACROSS;

        // Sums are in `Number` within a tap, and in f32 across taps.
        var parts = array<vec4<Number>, ROWS * QUADS>();
        for (var q = 0; q < IN_QUADS; q++) {
            var pixels: array<vec4<Number>, ROWS>;
            for (var row = 0; row < ROWS; row++) {
                let y = first_row + row * STRIDE_DOWN;
                pixels[row] = select(vec4<Number>(), vec4<Number>(fetch(q, y, column)), is_inside(y, column));
            }
            for (var quad = 0; quad < QUADS; quad++) {
                for (var lane = 0; lane < LANES; lane++) {
                    let weight = weights[at + quad * LANES + lane];
                    for (var row = 0; row < ROWS; row++) {
                        parts[row * QUADS + quad] += weight * pixels[row][lane];
                    }
                }
            }
            at += QUADS * LANES;
        }
        for (var index = 0; index < ROWS * QUADS; index++) {
            sums[index] += vec4f(parts[index]);
        }
    }

    for (var row = 0; row < ROWS; row++) {
        for (var quad = 0; quad < QUADS; quad++) {
            let q = i32(id.z) * QUADS + quad;
            if top + row < HEIGHT && q < OUT_QUADS {
                finish(q, top + row, x, sums[row * QUADS + quad] + bias(q));
            }
        }
    }
}
