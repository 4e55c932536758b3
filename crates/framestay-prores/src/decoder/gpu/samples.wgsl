// Turns the levels of one component of one slice into samples in each workgroup, as `transform::inverse` does.

const THREADS = 256u;
// `SLICES_ACROSS` in `mod.rs`.
const SLICES_ACROSS = 256u;
const LARGEST_TERM = 49000;
const RESERVED_VALUES = 4;
const BASIS_BITS = 14u;
const FRACTION_BITS = 2u;

// Rows and blocks are padded, so that neighbouring invocations use different banks.
const ROW_CELLS = 9u;
const BLOCK_CELLS = 73u;

// Half of cos(k pi / 16).
const C1 = 8035;
const C2 = 7568;
const C3 = 6811;
const C4 = 5793;
const C5 = 4551;
const C6 = 3135;
const C7 = 1598;

@group(0) @binding(2) var<storage, read> alpha: array<u32>;
// Eight samples to an element. Rows have room for whole elements.
@group(0) @binding(3) var<storage, read_write> picture: array<vec4<u32>>;

var<workgroup> cells: array<i32, 32u * BLOCK_CELLS>;

// Eight samples in a row or in a column.
struct Line {
    first: vec4<i32>,
    last: vec4<i32>,
}

// Every other one of the eight terms that lie `stride` cells apart.
fn terms(start: u32, stride: u32) -> vec4<i32> {
    let terms = vec4(cells[start], cells[start + 2u * stride], cells[start + 4u * stride], cells[start + 6u * stride]);
    return clamp(terms, vec4(-LARGEST_TERM), vec4(LARGEST_TERM));
}

fn inverse_line(start: u32, stride: u32, shift: u32) -> Line {
    let e = terms(start, stride);
    let o = terms(start + stride, stride);
    let even = e.x * vec4(C4) + e.y * vec4(C2, C6, -C6, -C2) + e.z * vec4(C4, -C4, -C4, C4) + e.w * vec4(C6, -C2, C2, -C6);
    let odd = o.x * vec4(C1, C3, C5, C7) + o.y * vec4(C3, -C7, -C1, -C5) + o.z * vec4(C5, -C1, C7, C3) + o.w * vec4(C7, -C5, C3, -C1);
    let rounded = even + (1 << (shift - 1u));
    return Line((rounded + odd) >> vec4(shift), ((rounded - odd) >> vec4(shift)).wzyx);
}

// Fills the cells with the coefficients of so many `blocks`, and leaves their levels zero for the next frame.
fn dequantise(thread: u32, slice: Slice, component: u32, blocks: u32) {
    let start = start_of_levels(slice, frame.planes[component]);
    for (var word = thread; word < blocks * BLOCK_WORDS; word += THREADS) {
        let pair = i32(levels[start + word]);
        if pair != 0 {
            levels[start + word] = 0u;
        }

        // The blocks are a power of two.
        let turn = (2u * word) >> firstTrailingBit(blocks);
        let block = (2u * word) & (blocks - 1u);
        let place = frame.scan[turn];
        let step = i32(frame.weights[min(component, 1u)][turn] * slice.scale);
        let cell = block * BLOCK_CELLS + place / 8u * ROW_CELLS + place % 8u;
        cells[cell] = (pair << 16u >> 16u) * step;
        cells[cell + BLOCK_CELLS] = (pair >> 16u) * step;
    }
}

fn transform_column(thread: u32) {
    let start = thread / 8u * BLOCK_CELLS + thread % 8u;
    let column = inverse_line(start, ROW_CELLS, BASIS_BITS - FRACTION_BITS);
    for (var row = 0u; row < 4u; row++) {
        cells[start + row * ROW_CELLS] = column.first[row];
        cells[start + (row + 4u) * ROW_CELLS] = column.last[row];
    }
}

// Beyond the right edge, the last pixel stands in.
fn opacity_of_pixel(x: u32, y: u32) -> u32 {
    let plane = frame.planes[ALPHA];
    let column = min(x, plane.width - 1u);
    return (alpha[(plane.offset + y * plane.pitch) / 4u + column / 2u] >> (16u * (column % 2u))) & 0xffffu;
}

// The mean opacity of the one or two pixels that share a sample of `plane`.
fn opacity(plane: Plane, x: u32, y: u32) -> u32 {
    let span = 4u / plane.blocks;
    return (opacity_of_pixel(x * span, y) + opacity_of_pixel(x * span + span - 1u, y)) / 2u;
}

// Two words with the four samples from `x` on, which come around zero.
fn packed(centred: vec4<i32>, plane: Plane, x: u32, y: u32) -> vec2<u32> {
    let middle = 1 << (frame.depth - 1u);
    var values = vec4<u32>(clamp(centred + middle, vec4(RESERVED_VALUES), vec4(2 * middle - 1 - RESERVED_VALUES)));
    if frame.lays_over_black != 0u {
        let kept = vec4(opacity(plane, x, y), opacity(plane, x + 1u, y), opacity(plane, x + 2u, y), opacity(plane, x + 3u, y));
        values = (values * kept + plane.black * (OPAQUE - kept) + OPAQUE / 2u) / OPAQUE;
    }
    return values.xz | (values.yw << vec2(16u));
}

// Neighbouring invocations write neighbouring blocks of one row.
fn write_row(thread: u32, slice: Slice, component: u32, blocks: u32) {
    let plane = frame.planes[component];
    let column = thread % (blocks / 2u);
    let row = thread / (blocks / 2u);
    let x = slice.left * plane.blocks * 4u + column * 8u;
    let y = slice.first_row + row * frame.row_step;
    if x >= plane.width || y >= frame.height {
        return;
    }

    // In a macroblock, luma goes row by row and chroma column by column.
    let block = select(column * 2u + row / 8u, column / 2u * 4u + row / 8u * 2u + column % 2u, component == 0u);
    let shift = BASIS_BITS + FRACTION_BITS + 12u - frame.depth;
    let samples = inverse_line(block * BLOCK_CELLS + row % 8u * ROW_CELLS, 1u, shift);
    let words = vec4(packed(samples.first, plane, x, y), packed(samples.last, plane, x + 4u, y));
    picture[(plane.offset + y * plane.pitch + 2u * x) / 16u] = words;
}

@compute @workgroup_size(THREADS)
fn samples(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let index = id.y * SLICES_ACROSS + id.x;
    let component = id.z;
    let slice = slice_at(min(index, frame.slices - 1u));
    let blocks = select(0u, slice.width * frame.planes[component].blocks, index < frame.slices);
    let has_line = thread < 8u * blocks;

    dequantise(thread, slice, component, blocks);
    workgroupBarrier();
    if has_line {
        transform_column(thread);
    }
    workgroupBarrier();
    if has_line {
        write_row(thread, slice, component, blocks);
    }
}
