// Filters the rows of one macroblock, which may lie just beyond the picture's right edge.
//
// Its rows begin in the last four columns of the macroblock on the left, which has been filtered downwards by then.
// Those columns begin in the corner of the one above that, which the rows of the one above this have changed.

@group(1) @binding(0) var<storage> unfiltered: array<vec4u>;
@group(1) @binding(1) var<storage> edges: array<Edges>;
@group(1) @binding(2) var<storage, read_write> half_filtered: array<HalfFiltered>;

// The ends of the rows of the macroblock above left, and then of the one on the left.
var<workgroup> ends: array<u32, 32>;
// The last four rows of the first of those, by column and then by row.
var<workgroup> corner_columns: array<u32, 4>;
var<workgroup> corner_rows: array<u32, 4>;
// The last four columns of the second.
var<workgroup> columns: array<vec4u, 4>;

fn row_of(place: vec2i, row: u32) -> vec4u {
    return unfiltered[index_nearest(place) * SAMPLE_WORDS / 4u + row];
}

fn edges_of(place: vec2i, axis: u32, line: u32) -> Edges {
    if !is_inside(place) {
        return 0u;
    }
    return edges[edges_index(place, axis, line)];
}

// One column of sixteen `ends`.
fn end_column(first: u32, column: u32) -> vec4u {
    var words: vec4u;
    for (var word = 0u; word < 4u; word++) {
        let at = first + 4u * word;
        words[word] = column_of(vec4(ends[at], ends[at + 1u], ends[at + 2u], ends[at + 3u]), column);
    }
    return words;
}

@compute @workgroup_size(32)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let place = vec2i(group.xy);
    let left = place - vec2(1, 0);
    let above = place - vec2(0, 1);
    let above_left = place - 1;

    let beside = select(left, above_left, index < 16u);
    ends[index] = line_end(row_of(beside, index % 16u), edges_of(beside, ACROSS, index % 16u));
    workgroupBarrier();

    if index < 4u {
        corner_columns[index] = line_end(end_column(0u, index), edges_of(above_left, DOWN, 12u));
    }
    workgroupBarrier();

    if index < 4u {
        let before = column_of(vec4(corner_columns[0], corner_columns[1], corner_columns[2], corner_columns[3]), index);
        let words = vec2(before, row_of(above, 12u + index).x);
        corner_rows[index] = filter_luma(words, edges_of(above, ACROSS, 12u), 0u).x;
    }
    workgroupBarrier();

    if index < 4u {
        let before = column_of(vec4(corner_rows[0], corner_rows[1], corner_rows[2], corner_rows[3]), index);
        columns[index] = filter_line(Line(before, end_column(16u, index)), edges_of(left, DOWN, 12u), 0u).own;
    }
    workgroupBarrier();

    if index < 16u {
        let word = index / 4u;
        let before = column_of(
            vec4(columns[0][word], columns[1][word], columns[2][word], columns[3][word]),
            index % 4u,
        );
        let line = filter_line(Line(before, row_of(place, index)), edges_of(place, ACROSS, index), 0u);
        if is_inside(place) {
            half_filtered[index_of(place)].rows[index] = line.own;
        }
        if is_inside(left) {
            half_filtered[index_of(left)].ends[index] = line.before;
        }
    }
}
