// Filters the columns of two macroblocks side by side, which may lie just below the picture. That finishes their
// first twelve rows, and the last four of the macroblocks above.

@group(1) @binding(0) var<storage> half_filtered: array<HalfFiltered>;
@group(1) @binding(1) var<storage> edges: array<Edges>;
@group(1) @binding(2) var<storage, read_write> picture: array<u32>;

// The sixteen finished samples of each column.
var<workgroup> columns: array<vec4u, 32>;

fn column_from(macroblock: u32, column: u32) -> vec4u {
    var words: vec4u;
    for (var word = 0u; word < 4u; word++) {
        var rows: vec4u;
        for (var row = 0u; row < 4u; row++) {
            rows[row] = half_filtered[macroblock].rows[4u * word + row][column / 4u];
        }
        words[word] = column_of(rows, column % 4u);
    }
    return words;
}

// The last four samples of a column, as the macroblock below finds them.
fn column_end(place: vec2i, column: u32) -> u32 {
    let macroblock = index_of(place);
    if column < 12u {
        return line_end(column_from(macroblock, column), edges[edges_index(place, DOWN, column)]);
    }
    var rows: vec4u;
    for (var row = 0u; row < 4u; row++) {
        rows[row] = half_filtered[macroblock].ends[12u + row];
    }
    return column_of(rows, column % 4u);
}

@compute @workgroup_size(32)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let place = vec2i(vec2(2u * group.x + index / 16u, group.y));
    let above = place - vec2(0, 1);
    let column = index % 16u;

    var line: Line;
    if is_inside(above) {
        line.before = column_end(above, column);
    }
    if is_inside(place) {
        line.own = column_from(index_of(place), column);
        line = filter_line(line, edges[edges_index(place, DOWN, column)], 0u);
    }
    columns[index] = vec4(line.before, line.own.xyz);
    workgroupBarrier();

    // Now an invocation has one of the sixteen rows.
    let part = column / 4u;
    let owner = select(place, above, part == 0u);
    let row = (column + 12u) % 16u;
    if !is_inside(owner) {
        return;
    }
    for (var word = 0u; word < 4u; word++) {
        let first = index - column + 4u * word;
        var samples = column_of(
            vec4(columns[first][part], columns[first + 1u][part], columns[first + 2u][part], columns[first + 3u][part]),
            column % 4u,
        );
        if word == 3u && part > 0u {
            samples = half_filtered[index_of(owner)].ends[row];
        }
        picture[index_of(owner) * SAMPLE_WORDS + 4u * row + word] = samples;
    }
}
