// `reference/intra_prediction.rs`, for the macroblock at `place`.

const VERTICAL = 0u;
const HORIZONTAL = 1u;
const DC = 2u;
const PLANE = 3u;

// `intra_modes.rs`.
const MODES = 9u;
const EDGE = 32u;
const PAIRS = EDGE;
const TRIPLES = 2u * EDGE;
const EDGE_DC = EDGE - 1u;

// For each plane, the samples up the left side, the corner, and those along the top and beyond it.
const BORDER = 48u;
const CORNER = 16;
var<workgroup> borders: array<i32, 3u * BORDER>;

// For each of the two squares that can be in work at once.
var<workgroup> edges: array<array<i32, EDGE>, 2>;
var<workgroup> forms: array<array<i32, 3u * EDGE>, 2>;

var<private> place: vec2i;

fn load_borders(index: u32) {
    for (var entry = index; entry < 3u * BORDER; entry += INVOCATIONS) {
        let plane = entry / BORDER;
        let along = i32(entry % BORDER) - CORNER;
        let side = select(8, 16, plane == 0u);
        let at = select(vec2(along - 1, -1), vec2(-1, -along - 1), along < 0);
        let other = place + (at >> vec2(firstTrailingBit(u32(side))));

        var sample = 0;
        if is_inside(other) && along >= -side && along <= side + side / 2 {
            let start = select(192u + 64u * plane, 0u, plane == 0u);
            let within = start + u32((at.y & (side - 1)) * side + (at.x & (side - 1)));
            sample = bytes_of(unfiltered[index_of(other) * SAMPLE_WORDS + within / 4u])[within % 4u];
        }
        borders[entry] = sample;
    }
}

// Both reach the corner at -1.
fn above(plane: u32, x: i32) -> i32 {
    return borders[i32(plane * BORDER) + CORNER + 1 + x];
}

fn left(plane: u32, y: i32) -> i32 {
    return borders[i32(plane * BORDER) + CORNER - 1 - y];
}

// `has` and `sums` are of the left side and of the top, each `length` long.
fn dc_of(sums: vec2i, has: vec2<bool>, length: i32) -> i32 {
    let both = select(sums.yx, sums, has);
    return select(128, (both.x + both.y + length) >> firstTrailingBit(u32(2 * length)), any(has));
}

fn allows_whole(mode: u32) -> bool {
    let has = place > vec2(0);
    return (has.x || mode == VERTICAL || mode == DC) && (has.y || mode == HORIZONTAL || mode == DC);
}

// What a mode needs beside the border: the DC, or the plane's value at its middle and its slopes across and down.
fn whole_terms(mode: u32, plane: u32, corner: vec2i) -> vec3i {
    let side = select(8, 16, plane == 0u);
    if mode == PLANE {
        let middle = side / 2 - 1;
        var sums = vec2(0);
        for (var step = 1; step <= side / 2; step++) {
            sums += step * vec2(
                above(plane, middle + step) - above(plane, middle - step),
                left(plane, middle + step) - left(plane, middle - step),
            );
        }
        return vec3(
            16 * (above(plane, side - 1) + left(plane, side - 1)),
            (select(34, 5, plane == 0u) * sums + 32) >> vec2(6u),
        );
    }

    let first = select(corner, vec2(0), plane == 0u);
    let length = select(4, 16, plane == 0u);
    var sums = vec2(0);
    for (var step = 0; step < length; step++) {
        sums += vec2(left(plane, first.y + step), above(plane, first.x + step));
    }
    let has = place > vec2(0);
    return vec3(dc_of(sums, has & !((first > first.yx) & has.yx), length));
}

// One block of luma or chroma, when its whole plane is predicted in this `mode`.
fn predict_whole(mode: u32, block: u32) -> vec4u {
    let plane = select(block / 4u - 3u, 0u, block < FIRST_CHROMA_BLOCK);
    let corner = 4 * select(corner_of(block % 4u), vec2i(block_place(block)), plane == 0u);
    let terms = whole_terms(mode, plane, corner);
    let middle = select(3, 7, plane == 0u);
    let columns = corner.x + vec4(0, 1, 2, 3);
    var words: vec4u;
    for (var row = 0; row < 4; row++) {
        var values = vec4(terms.x);
        if mode == VERTICAL {
            values = vec4(
                above(plane, columns.x),
                above(plane, columns.y),
                above(plane, columns.z),
                above(plane, columns.w),
            );
        } else if mode == HORIZONTAL {
            values = vec4(left(plane, corner.y + row));
        } else if mode == PLANE {
            values = (terms.x + terms.y * (columns - middle) + terms.z * (corner.y + row - middle) + 16) >> vec4(5u);
        }
        words[row] = clamped_word_of(values);
    }
    return words;
}

// Whether a luma block has samples on its left, and above it.
fn sides_of(block: u32) -> vec2<bool> {
    return (block_place(block) > vec2(0u)) | (place > vec2(0));
}

fn allows(mode: u32, block: u32) -> bool {
    // A bit for each mode that needs the left side, and for each that needs the top.
    let needs = ((vec2(0x172u, 0x0f9u) >> vec2(mode)) & vec2(1u)) != vec2(0u);
    return all(sides_of(block) | !needs);
}

// One sample of the edge of the square with this `side` that begins at a `block`.
fn raw_edge(block: u32, side: i32, index: i32) -> i32 {
    let first = block_place(block);
    let next_column = first.x + u32(side) / 4u;
    let has_above_right = select(
        next_column < 4u && block_at(vec2(next_column, first.y - 1u)) < block,
        next_column < 4u || place.x + 1 < parameters.grid.x,
        first.y == 0u,
    );
    let step = clamp(index, 1, 3 * side + 1) - side - 1;
    let has = sides_of(block);
    if step == 0 && !any(has) {
        return 0;
    }

    var at = vec2(min(step, select(side, 2 * side, has_above_right)) - 1, -1);
    if step <= 0 {
        at = select(vec2(-1, -step - 1), -vec2i(has), step == 0);
    }
    at += 4 * vec2i(first);
    if at.y < 0 {
        return above(0u, at.x);
    }
    if at.x < 0 {
        return left(0u, at.y);
    }
    return i32((samples[4 * at.y + (at.x >> 2u)] >> u32(8 * (at.x & 3))) & 0xffu);
}

// Fills the `forms` of one `team`'s square, each `member` of it doing one sample. It has barriers.
fn prepare_edge(team: u32, member: u32, block: u32, side: i32) {
    let edge = &edges[team];
    (*edge)[member] = raw_edge(block, side, i32(member));
    workgroupBarrier();

    if side == 8 {
        let middle = clamp(member, 1u, 25u);
        let smoothed = ((*edge)[middle - 1u] + 2 * (*edge)[middle] + (*edge)[middle + 1u] + 2) >> 2u;
        workgroupBarrier();
        (*edge)[member] = smoothed;
        workgroupBarrier();
    }

    var sums = vec2(0);
    for (var step = 0; step < 8; step++) {
        sums += select(vec2(0), vec2((*edge)[1 + step], (*edge)[side + 2 + step]), step < side);
    }
    let middle = clamp(member, 1u, EDGE - 2u);
    forms[team][member] = select((*edge)[member], dc_of(sums, sides_of(block), side), member == EDGE_DC);
    forms[team][PAIRS + member] = ((*edge)[middle] + (*edge)[middle + 1u] + 1) >> 1u;
    forms[team][TRIPLES + member] = ((*edge)[middle - 1u] + 2 * (*edge)[middle] + (*edge)[middle + 1u] + 2) >> 2u;
    workgroupBarrier();
}

// Where the samples of a block come from: `part` 0 is a block by itself, and 1 to 4 are those of a quadrant.
fn sources_of(mode: u32, part: u32) -> vec4u {
    let sources = &tables.intra_sources[mode];
    return vec4(
        (*sources)[4u * part],
        (*sources)[4u * part + 1u],
        (*sources)[4u * part + 2u],
        (*sources)[4u * part + 3u],
    );
}

fn predict_block(team: u32, sources: vec4u) -> vec4u {
    var words: vec4u;
    for (var row = 0u; row < 4u; row++) {
        let at = bytes_of(sources[row]);
        words[row] = word_of(vec4(forms[team][at.x], forms[team][at.y], forms[team][at.z], forms[team][at.w]));
    }
    return words;
}
