// Counts the bytes that one component of one slice takes on each rung, and clears the coded frame.

@group(1) @binding(2) var<storage, read_write> coded: array<u32>;

var<workgroup> all_marks: array<array<u32, LINES>, RUNGS>;
var<workgroup> totals: array<atomic<u32>, RUNGS>;

var<private> count: u32;

fn marks_of(line: u32, rung: u32) -> u32 {
    return all_marks[rung][line];
}

fn put(value: u32, bits: u32) {
    count += bits;
}

fn thresholds(line: u32, first: u32) -> vec4u {
    let all = &setup.quantisers;
    return vec4(
        (*all)[first][line].threshold,
        (*all)[first + 1u][line].threshold,
        (*all)[first + 2u][line].threshold,
        (*all)[first + 3u][line].threshold,
    );
}

fn keep_marks(line: u32, first: u32, marks: vec4u) {
    for (var index = 0u; index < 4u; index++) {
        // The first line has the means, whose codes are others.
        all_marks[first + index][line] = select(marks[index], 0u, line == 0u);
    }
}

// On all rungs in one sweep, with each in a register.
fn mark_levels(line: u32) {
    const_assert RUNGS == 12u;
    let start = start_of(line);
    let limits = array(thresholds(line, 0u), thresholds(line, 4u), thresholds(line, 8u));
    var fine = vec4(0u);
    var middle = vec4(0u);
    var coarse = vec4(0u);
    for (var block = 0u; block < piece.length; block++) {
        let magnitude = vec4(u32(abs(cell(start, block))));
        let mark = vec4(1u << block);
        fine = select(fine, fine | mark, magnitude >= limits[0]);
        middle = select(middle, middle | mark, magnitude >= limits[1]);
        coarse = select(coarse, coarse | mark, magnitude >= limits[2]);
    }
    keep_marks(line, 0u, fine);
    keep_marks(line, 4u, middle);
    keep_marks(line, 8u, coarse);
}

@compute @workgroup_size(LINES)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) line: u32,
) {
    find_piece(group);
    let invocations = setup.slices * setup.components * LINES;
    let first = (piece.component * setup.slices + piece.slice) * LINES + line;
    for (var word = first; word < arrayLength(&coded); word += invocations) {
        coded[word] = 0u;
    }
    if line < RUNGS {
        atomicStore(&totals[line], 0u);
    }
    fill_books(line);
    fill_cells(line);

    let rungs = select(RUNGS, 1u, piece.component == ALPHA);
    if piece.component == ALPHA {
        all_marks[0][line] = alpha_marks(line);
    } else {
        mark_levels(line);
    }
    workgroupBarrier();

    for (var rung = 0u; rung < rungs; rung++) {
        count = 0u;
        put_mean_for(line, rung);
        put_line(line, rung);
        if count > 0u {
            atomicAdd(&totals[rung], count);
        }
    }
    workgroupBarrier();

    if line < rungs {
        ledgers[piece.slice].bytes[piece.component][line] = (atomicLoad(&totals[line]) + 7u) / 8u;
    }
}
