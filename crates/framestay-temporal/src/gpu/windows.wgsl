// The windows of eight by eight samples by which cells are compared. A row is two vectors of four.

fn window_of(cell: vec2i) -> vec2i {
    return cell * CELL - CELL / 2;
}

fn middle_of(cell: vec2i) -> vec2f {
    return (vec2f(cell) + 0.5) * f32(CELL) * SCALE;
}

fn gap(one: vec2f, other: vec2f) -> f32 {
    return dot(abs(one - other), vec2f(1.0));
}

fn row_at(grid: Grid, start: vec2i) -> mat2x4f {
    return mat2x4f(run(grid, start), run(grid, start + vec2i(4, 0)));
}

// The row that begins this `share` of a sample to the right of `start`.
fn shifted_row(grid: Grid, start: vec2i, share: f32) -> mat2x4f {
    let row = row_at(grid, start);
    let next = mat2x4f(vec4f(row[0].yzw, row[1].x), vec4f(row[1].yzw, at(grid, start + vec2i(8, 0))));
    return row * (1.0 - share) + next * share;
}

// Reads the window at a place between samples, row by row.
struct Reader {
    grid: Grid,
    start: vec2i,
    share: vec2f,
    above: mat2x4f,
}

fn reader_at(grid: Grid, corner: vec2f) -> Reader {
    let whole = floor(corner);
    return Reader(grid, vec2i(whole), corner - whole, shifted_row(grid, vec2i(whole), corner.x - whole.x));
}

fn next_row(reader: ptr<function, Reader>) -> mat2x4f {
    let above = (*reader).above;
    let share = (*reader).share;
    (*reader).start.y += 1;
    (*reader).above = shifted_row((*reader).grid, (*reader).start, share.x);
    return above * (1.0 - share.y) + (*reader).above * share.y;
}

fn magnitude(row: mat2x4f) -> f32 {
    return dot(abs(row[0]) + abs(row[1]), vec4f(1.0));
}

// The mean of two windows' absolute differences.
fn mismatch(one: Grid, one_corner: vec2f, other: Grid, other_corner: vec2f) -> f32 {
    var ours = reader_at(one, one_corner);
    var theirs = reader_at(other, other_corner);
    var sum = 0.0;
    for (var y = 0; y < 8; y++) {
        sum += magnitude(next_row(&ours) - next_row(&theirs));
    }
    return sum / 64.0;
}
