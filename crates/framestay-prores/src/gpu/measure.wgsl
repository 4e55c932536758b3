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
    fill_cells(line);

    // A line that has no marks has none on a coarser rung.
    let rungs = select(RUNGS, 1u, piece.component == ALPHA);
    var marks = 1u;
    for (var rung = 0u; rung < rungs; rung++) {
        if marks != 0u {
            marks = find_marks(line, rung);
        }
        all_marks[rung][line] = marks;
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
