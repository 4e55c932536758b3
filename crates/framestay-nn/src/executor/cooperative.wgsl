// A convolution as products of 16 by 16 matrices: a run of 16 pixels by 16 input channels, and those by 16 outputs.
//
// A workgroup makes 16 by ROWS pixels, and each of its SUBGROUPS 16 channels of them. It brings its input into
// workgroup memory CHUNK * 16 channels at a time. cooperative.rs writes out the three lines in capitals.

// By 16 outputs, 16 inputs, tap, output and input.
@group(0) @binding(2) var<storage> weights: array<vec4h>;

const TILE_WIDTH = 15 * STRIDE_ACROSS + (TAPS_ACROSS - 1) * DILATION_ACROSS + 1;
const TILE_HEIGHT = (ROWS - 1) * STRIDE_DOWN + (TAPS_DOWN - 1) * DILATION_DOWN + 1;

// The vectors of a pixel, and two more, which spread neighbouring pixels over the memory banks.
const PIXEL = CHUNK * 4 + 2;
var<workgroup> tile: array<vec4h, TILE_WIDTH * TILE_HEIGHT * PIXEL>;

// WGSL cannot reach a matrix's elements, so sums take a trip through here: four vectors a pixel, and one more.
const SPILLED_PIXEL = 5;
var<workgroup> spill: array<vec4f, SUBGROUPS * 16 * SPILLED_PIXEL>;

var<private> lane: i32;
var<private> subgroup: i32;

fn load_tile(origin: vec2i, chunk: i32) {
    for (var pixel = subgroup * 32 + lane; pixel < TILE_WIDTH * TILE_HEIGHT; pixel += SUBGROUPS * 32) {
        let y = origin.y * STRIDE_DOWN - LEAD_DOWN + i32(u32(pixel) / u32(TILE_WIDTH));
        let x = origin.x * STRIDE_ACROSS - LEAD_ACROSS + i32(u32(pixel) % u32(TILE_WIDTH));
        for (var quad = 0; quad < CHUNK * 4; quad++) {
            tile[pixel * PIXEL + quad] = select(vec4h(), vec4h(fetch(chunk * CHUNK * 4 + quad, y, x)), is_inside(y, x));
        }
    }
}

fn finish_row(sums: Sums, block: i32, start: vec2i) {
    spill_sums(sums, subgroup * 16 * SPILLED_PIXEL);
    let x = start.x + (lane & 15);
    let y = start.y;
    for (var pair = 0; pair < 2; pair++) {
        let quad = pair * 2 + (lane >> 4);
        let sum = spill[(subgroup * 16 + (lane & 15)) * SPILLED_PIXEL + quad];
        let q = block * 4 + quad;
        if x < WIDTH && y < HEIGHT && q < OUT_QUADS {
            finish(q, y, x, sum + bias(q));
        }
    }
    wait_for_subgroup();
}

fn convolve(group: vec3i) {
    let origin = vec2i(group.x, group.y + first_group_down()) * vec2i(16, ROWS);
    let out_block = group.z * SUBGROUPS + subgroup;
    DECLARE_SUMS

    for (var chunk = 0; chunk < IN_BLOCKS / CHUNK; chunk++) {
        if chunk > 0 {
            workgroupBarrier();
        }
        load_tile(origin, chunk);
        workgroupBarrier();

        for (var block = 0; block < CHUNK; block++) {
            for (var column = 0; column < TAPS_ACROSS; column++) {
                let pixels_at = column * DILATION_ACROSS * PIXEL + block * 4;
                let weights_at = ((out_block * IN_BLOCKS + chunk * CHUNK + block) * TAPS_DOWN * TAPS_ACROSS + column) * 64;
                MULTIPLY_COLUMN
            }
        }
    }

    FINISH_SUMS
}
