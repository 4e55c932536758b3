// Writes one component of one slice to its place in the coded frame, which is all zeros there.

@group(1) @binding(2) var<storage, read_write> coded: array<atomic<u32>>;

var<workgroup> marks: array<u32, LINES>;
// The bits of each invocation's mean, and of its line.
var<workgroup> counts: array<vec2u, LINES>;

var<private> is_writing: bool;
// The word that is being filled, its bits so far from the top down, and how many those are.
var<private> word: u32;
var<private> held: u32;
var<private> count: u32;

fn marks_of(line: u32, rung: u32) -> u32 {
    return marks[line];
}

fn level_marks(line: u32, rung: u32) -> u32 {
    let start = start_of(line);
    let threshold = setup.quantisers[rung][line].threshold;
    var found = 0u;
    for (var block = 0u; block < piece.length; block++) {
        found |= u32(u32(abs(cell(start, block))) >= threshold) << block;
    }
    return select(found, 0u, line == 0u);
}

// Neighbours share the words at their ends.
fn flush() {
    if held != 0u {
        atomicOr(&coded[word], swapped(held));
    }
}

fn move_to(byte: u32, bits: u32) {
    flush();
    word = byte / 4u + (byte % 4u * 8u + bits) / 32u;
    count = (byte % 4u * 8u + bits) % 32u;
    held = 0u;
}

// A code has from 1 to 31 bits.
fn put(value: u32, bits: u32) {
    let before = count;
    count += bits;
    if !is_writing {
        return;
    }
    let code = value << (32u - bits);
    held |= code >> before;
    if count >= 32u {
        flush();
        word++;
        held = code << (32u - before);
        count -= 32u;
    }
}

fn bytes_of(component: u32, rung: u32) -> u32 {
    return ledgers[piece.slice].bytes[component][select(rung, 0u, component == ALPHA)];
}

// The slice's header, and its entry in the table of sizes.
fn put_header(start: u32, rung: u32) {
    move_to(start, 0u);
    put((setup.slice_header_bytes << 11u) | setup.indices[rung], 16u);
    var size = setup.slice_header_bytes;
    for (var component = 0u; component < setup.components; component++) {
        size += bytes_of(component, rung);
        if component < setup.components - 1u {
            put(bytes_of(component, rung), 16u);
        }
    }
    move_to(4u * HEADER_WORDS + ENTRY_BYTES * piece.slice, 0u);
    put(size, 16u);
}

@compute @workgroup_size(LINES)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) line: u32,
) {
    find_piece(group);
    let rung = ledgers[piece.slice].rung;
    fill_books(line);
    fill_cells(line);
    if piece.component == ALPHA {
        marks[line] = alpha_marks(line);
    } else {
        marks[line] = level_marks(line, rung);
    }
    workgroupBarrier();

    put_mean_for(line, rung);
    let mean_bits = count;
    put_line(line, rung);
    counts[line] = vec2(mean_bits, count - mean_bits);
    workgroupBarrier();

    // All the means come first, from the last invocation's on, and then the lines.
    var before = vec2(0u);
    for (var other = 0u; other < LINES; other++) {
        let bits = counts[other];
        before += vec2(select(0u, bits.x, other > line), bits.x + select(0u, bits.y, other < line));
    }
    var start = ledgers[piece.slice].start + setup.slice_header_bytes;
    for (var component = 0u; component < piece.component; component++) {
        start += bytes_of(component, rung);
    }

    is_writing = true;
    move_to(start, before.x);
    put_mean_for(line, rung);
    move_to(start, before.y);
    put_line(line, rung);
    if line == 0u && piece.component == 0u {
        put_header(ledgers[piece.slice].start, rung);
    }
    flush();
}
