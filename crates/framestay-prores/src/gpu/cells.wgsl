// One component of one slice, in a workgroup's memory: its coefficients, or its values of alpha.
//
// The numbers make 64 *lines* of up to 32, in the order in which they are coded: a line is the same
// coefficient of every block, or a quarter of a row of alpha. Four *teams* of invocations have one for
// each line. This memory limits how many workgroups run at once, so fewer would leave a GPU idle.

const TEAMS = 4u;
const LINES = 64u;
// A block's rows lie 9 cells apart, so that neighbouring invocations meet in no bank either way.
const ROW_CELLS = 9u;
const BLOCK_CELLS = 72u;

@group(1) @binding(0) var<storage, read> picture: array<u32>;
@group(1) @binding(1) var<storage, read> transparency: array<u32>;

var<workgroup> cells: array<i32, 32u * BLOCK_CELLS>;

struct Piece {
    slice: u32,
    component: u32,
    // Its corner, in samples of its plane.
    left: u32,
    top: u32,
    // The numbers in a line, and the lines that there are.
    length: u32,
    lines: u32,
}

var<private> piece: Piece;

// The first lines have the most work. They go to neighbouring invocations of all teams, which a GPU
// spreads evenly over its units.
fn line_of(index: u32) -> u32 {
    return index % 32u + index / (32u * TEAMS) * 32u;
}

fn team_of(index: u32) -> u32 {
    return index / 32u % TEAMS;
}

fn find_piece(group: vec3u) {
    let span = span_of(group.x);
    let blocks = setup.planes[group.z].blocks;
    let top = group.y * 16u;
    // Unlike the colours, alpha ends with the picture's last row.
    let lines = select(LINES, 4u * min(setup.height - top, 16u), group.z == ALPHA);
    let slice = group.y * setup.slices_across + group.x;
    piece = Piece(slice, group.z, span.left * blocks * 4u, top, span.width * blocks, lines);
}

// The word that has a sample, and how far up in it that is. Beyond the plane's edges, the nearest stands in.
fn place_of(plane: Plane, across: u32, down: u32) -> vec2u {
    let x = min(piece.left + across, plane.width - 1u);
    let y = min(piece.top + down, setup.height - 1u);
    return vec2(plane.offset + y * plane.pitch + x / 2u, x % 2u * 16u);
}

// The constants are half of cos(k pi / 16), with 14 bits behind the point.
fn transformed(s: array<i32, 8>, shift: u32) -> array<i32, 8> {
    let first = vec4(s[0], s[1], s[2], s[3]);
    let last = vec4(s[7], s[6], s[5], s[4]);
    let even = first + last;
    let odd = first - last;
    let half = 1 << (shift - 1u);
    return array(
        (dot(even, vec4(5793, 5793, 5793, 5793)) + half) >> shift,
        (dot(odd, vec4(8035, 6811, 4551, 1598)) + half) >> shift,
        (dot(even, vec4(7568, 3135, -3135, -7568)) + half) >> shift,
        (dot(odd, vec4(6811, -1598, -8035, -4551)) + half) >> shift,
        (dot(even, vec4(5793, -5793, -5793, 5793)) + half) >> shift,
        (dot(odd, vec4(4551, -8035, 1598, 6811)) + half) >> shift,
        (dot(even, vec4(3135, -7568, 7568, -3135)) + half) >> shift,
        (dot(odd, vec4(1598, -4551, 6811, -8035)) + half) >> shift,
    );
}

// In a macroblock, luma goes row by row and chroma column by column.
fn transform_column(block: u32, x: u32) {
    let plane = setup.planes[piece.component];
    let by_rows = vec2(block / 4u * 2u + block % 2u, block / 2u % 2u);
    let corner = 8u * select(vec2(block / 2u, block % 2u), by_rows, piece.component == 0u);

    var column: array<i32, 8>;
    for (var y = 0u; y < 8u; y++) {
        let at = place_of(plane, corner.x + x, corner.y + y);
        let value = extractBits(picture[at.x], at.y, 16u) >> setup.shift;
        column[y] = i32(min(value, 1023u)) - 512;
    }
    column = transformed(column, 10u);
    for (var y = 0u; y < 8u; y++) {
        cells[block * BLOCK_CELLS + y * ROW_CELLS + x] = column[y];
    }
}

fn transform_row(start: u32) {
    var row: array<i32, 8>;
    for (var x = 0u; x < 8u; x++) {
        row[x] = cells[start + x];
    }
    row = transformed(row, 14u);
    for (var x = 0u; x < 8u; x++) {
        cells[start + x] = row[x];
    }
}

// Where a line's first number is. The next ones follow a block apart.
fn start_of(line: u32) -> u32 {
    return select(setup.scan[line], line, piece.component == ALPHA);
}

fn cell(start: u32, place: u32) -> i32 {
    return cells[start + place * BLOCK_CELLS];
}

// Every invocation must call it.
fn fill_cells(index: u32) {
    let transforms = piece.component != ALPHA && index < piece.length * 8u;
    if transforms {
        transform_column(index / 8u, index % 8u);
    }
    if piece.component == ALPHA {
        let line = index % LINES;
        for (var place = index / LINES; place < piece.length; place += TEAMS) {
            let at = place_of(setup.planes[ALPHA], line % 4u * piece.length + place, line / 4u);
            cells[line + place * BLOCK_CELLS] = i32(extractBits(transparency[at.x], at.y, 16u));
        }
    }
    workgroupBarrier();
    if transforms {
        transform_row(index * ROW_CELLS);
    }
    workgroupBarrier();
}
