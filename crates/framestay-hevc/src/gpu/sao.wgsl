// `reference/sao.rs`, for two by two units, whose part of the reference picture it then writes.
// Variant 0 has no offsets.

@group(1) @binding(0) var<storage> originals: array<vec4u>;
@group(1) @binding(1) var<storage> samples: array<vec4u>;
@group(1) @binding(2) var<storage, read_write> units: array<Unit>;
// The upper eight bits of luma, as macroblocks.
@group(1) @binding(3) var<storage, read_write> coarse_luma: array<u32>;
@group(1) @binding(4) var<storage, read_write> picture: array<u32>;

const LARGEST_ERROR = 63;
const COUNT_BITS = 13u;

// By plane, direction and category: the sum of the errors, above their count.
const CATEGORIES = 48u;
var<workgroup> statistics: array<atomic<i32>, CATEGORIES>;
// By plane, direction and category: what the best offset gains, and its size.
var<workgroup> best: array<vec2i, CATEGORIES>;

// A row of a block, with the samples one to the left of each and one to the right.
struct Row {
    left: vec4i,
    own: vec4i,
    right: vec4i,
}

fn row_from(wanted: vec2i) -> vec4i {
    let at = clamp(wanted, vec2(0), plane_size() - 1);
    let words = samples[sample_address(at)];
    return row_of(select(words.xy, words.zw, (at.y & 1) == 1));
}

fn row_at(at: vec2i) -> Row {
    let own = row_from(at);
    return Row(vec4(row_from(at - vec2(4, 0)).w, own.xyz), own, vec4(own.yzw, row_from(at + vec2(4, 0)).x));
}

// A byte for each sample: 0 for a valley, 1 for a hollow corner, 3 for a raised one, 4 for a peak, and else 2.
fn shapes_of(own: vec4i, one: vec4i, other: vec4i, has_both: vec4<bool>) -> u32 {
    return word_of(2 + select(vec4(0), sign(own - one) + sign(own - other), has_both));
}

// The shapes of each row of the invocation's block, in each direction.
fn block_shapes() -> array<vec4u, 4> {
    let corner = block_corner();
    let size = plane_size();
    let columns = corner.x + vec4(0, 1, 2, 3);
    let is_inner_column = (columns > vec4(0)) & (columns < vec4(size.x - 1));
    var above = row_at(corner - vec2(0, 1));
    var row = row_at(corner);
    var shapes: array<vec4u, 4>;
    for (var y = 0; y < 4; y++) {
        let below = row_at(corner + vec2(0, y + 1));
        let is_inner_row = vec4(corner.y + y > 0 && corner.y + y < size.y - 1);
        shapes[y] = vec4(
            shapes_of(row.own, row.left, row.right, is_inner_column),
            shapes_of(row.own, above.own, below.own, is_inner_row),
            shapes_of(row.own, above.left, below.right, is_inner_column & is_inner_row),
            shapes_of(row.own, above.right, below.left, is_inner_column & is_inner_row),
        );
        above = row;
        row = below;
    }
    return shapes;
}

fn deblocked() -> Block {
    return block_from(samples[block_address(block)], samples[block_address(block) + 1u]);
}

fn by_category(values: vec4i, shapes: u32) -> vec4i {
    let bytes = bytes_of(shapes);
    return vec4(
        sum_of(select(vec4(0), values, bytes == vec4(0))),
        sum_of(select(vec4(0), values, bytes == vec4(1))),
        sum_of(select(vec4(0), values, bytes == vec4(3))),
        sum_of(select(vec4(0), values, bytes == vec4(4))),
    );
}

fn gather_statistics(region: vec2i, index: u32) {
    var sums = Block();
    for (var member = 0u; member < 4u; member++) {
        take_block(2 * region + corner_of(member), index);
        if !has_unit(place) {
            continue;
        }
        let original = block_from(originals[block_address(block)], originals[block_address(block) + 1u]);
        let errors = difference(original, deblocked());
        let shapes = block_shapes();
        for (var row = 0; row < 4; row++) {
            let values = (clamp(errors[row], vec4(-LARGEST_ERROR), vec4(LARGEST_ERROR)) << vec4(COUNT_BITS)) + 1;
            for (var direction = 0; direction < 4; direction++) {
                sums[direction] += by_category(values, shapes[row][direction]);
            }
        }
    }
    for (var category = 0u; category < 16u; category++) {
        atomicAdd(&statistics[16u * plane + category], sums[category / 4u][category % 4u]);
    }
}

fn best_size(category: u32, lambda: i32) -> vec2i {
    let packed = atomicLoad(&statistics[category]);
    let count = packed & ((1 << COUNT_BITS) - 1);
    let sum = select(-1, 1, category % 4u < 2u) * (packed >> COUNT_BITS);
    var found = vec2(0);
    for (var size = 1; size < 1 << (parameters.depth - 5u); size++) {
        let gain = size * (2 * sum - size * count) * (16 >> (2u * extra_bits())) - size * lambda * OFFSET_STEP_BITS;
        found = select(found, vec2(gain, size), gain > found.x);
    }
    return found;
}

fn gain_of(of_plane: u32, direction: u32) -> i32 {
    let first = 16u * of_plane + 4u * direction;
    return best[first].x + best[first + 1u].x + best[first + 2u].x + best[first + 3u].x;
}

// `Offsets` of the invocation's plane.
fn choose_offsets(lambda: i32) -> u32 {
    var offsets = 0u;
    var most = lambda * OFFSETS_BITS;
    for (var direction = 0u; direction < 4u; direction++) {
        let gain = select(gain_of(1u, direction) + gain_of(2u, direction), gain_of(0u, direction), plane == 0u);
        if gain > most {
            let first = 16u * plane + 4u * direction;
            let sizes = vec4(best[first].y, best[first + 1u].y, best[first + 2u].y, best[first + 3u].y);
            offsets = ((direction + 1u) << 24u) | u32(sum_of(sizes << vec4(0u, 6u, 12u, 18u)));
            most = gain;
        }
    }
    return offsets;
}

fn with_offsets(offsets: u32) -> Block {
    var rows = deblocked();
    if offsets == 0u {
        return rows;
    }
    let shapes = block_shapes();
    for (var row = 0; row < 4; row++) {
        let bytes = bytes_of(shapes[row][(offsets >> 24u) - 1u]);
        let categories = vec4u(bytes - vec4i(bytes > vec4(2)));
        let sizes = vec4i((vec4(offsets) >> (6u * categories)) & vec4(63u));
        rows[row] = as_samples(rows[row] + sign(2 - bytes) * sizes);
    }
    return rows;
}

fn fill_margin(first: u32, sample: i32) {
    for (var word = 0u; word < u32(MARGIN / 2); word++) {
        picture[first + word] = vector_of(vec2(sample));
    }
}

fn write_block(rows: Block) {
    let corner = block_corner();
    for (var row = 0u; row < 4u; row++) {
        let first = plane_start(plane) + (u32(corner.y) + row) * row_words(plane) + u32(corner.x + MARGIN) / 2u;
        let words = words_of(rows[row]);
        picture[first] = words.x;
        picture[first + 1u] = words.y;
        if corner.x == 0 {
            fill_margin(first - u32(MARGIN / 2), rows[row].x);
        }
        if corner.x + 4 == plane_size().x {
            fill_margin(first + 2u, rows[row].w);
        }
        if plane == 0u {
            let word = index_of(corner / 16) * SAMPLE_WORDS + row_word(block % 16u, row);
            coarse_luma[word] = word_of(rows[row] >> vec4(extra_bits()));
        }
    }
}

fn write_collocated(unit: u32, macroblock: u32) {
    let motion = units[unit].motion[4u * macroblock];
    let list = u32(motion.x == NO_VECTOR);
    picture[collocated_word(unit, macroblock)] = motion[list];
    picture[collocated_word(unit, macroblock) + 1u] = u32(parameters.distances[list]);
}

@compute @workgroup_size(UNIT_BLOCKS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let region = vec2i(group.xy);
    let lambda = i32(tables.qps[qp_row(units[unit_index(2 * region)].qp)].lambda);
    if index < CATEGORIES {
        atomicStore(&statistics[index], 0);
    }
    workgroupBarrier();

    gather_statistics(region, index);
    workgroupBarrier();

    if index < CATEGORIES {
        best[index] = best_size(index, lambda);
    }
    workgroupBarrier();

    let offsets = parameters.variant * choose_offsets(lambda);
    for (var member = 0u; member < 4u; member++) {
        take_block(2 * region + corner_of(member), index);
        if !has_unit(place) {
            continue;
        }
        write_block(with_offsets(offsets));
        if all(within == vec2(0)) {
            units[unit_index(place)].offsets[plane] = offsets;
        }
        if index < 4u {
            write_collocated(unit_index(place), index);
        }
    }
}
