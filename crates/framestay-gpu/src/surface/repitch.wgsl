// Copies the planes of a frame into a buffer whose rows lie at another pitch. Where its planes are larger, the last
// texel of each row and the last row are repeated. Offsets and pitches are in words.

struct Plane {
    source: u32,
    source_pitch: u32,
    source_row_bytes: u32,
    source_rows: u32,
    destination: u32,
    destination_pitch: u32,
    row_words: u32,
    rows: u32,
    texel_bytes: u32,
}

@group(0) @binding(0) var<storage> planes: array<Plane>;
@group(0) @binding(1) var<storage> input: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;

// The word at `x` of a row that ends before that word does.
fn word_at_edge(plane: Plane, row: u32, x: u32) -> u32 {
    let last_texel = plane.source_row_bytes - plane.texel_bytes;
    var word = 0u;
    for (var index = 0u; index < 4u; index++) {
        let wanted = 4u * x + index;
        let place = min(wanted, last_texel + wanted % plane.texel_bytes);
        word |= extractBits(input[row + place / 4u], 8u * (place % 4u), 8u) << (8u * index);
    }
    return word;
}

@compute @workgroup_size(64, 4)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let plane = planes[id.z];
    if id.x >= plane.row_words || id.y >= plane.rows {
        return;
    }
    let row = plane.source + min(id.y, plane.source_rows - 1u) * plane.source_pitch;
    let place = plane.destination + id.y * plane.destination_pitch + id.x;
    if 4u * id.x + 4u <= plane.source_row_bytes {
        output[place] = input[row + id.x];
    } else {
        output[place] = word_at_edge(plane, row, id.x);
    }
}
