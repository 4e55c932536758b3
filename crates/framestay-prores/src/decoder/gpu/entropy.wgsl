// Reads the codes of one component of one slice in each invocation: into levels, or into the plane of alpha.

const LARGEST_LEVEL = 16383;

@group(0) @binding(2) var<storage, read_write> alpha: array<u32>;
@group(0) @binding(3) var<storage, read_write> damage: atomic<u32>;

// The word of levels that is being filled. Levels come in the order of their places, so none is read back.
var<private> open_word: u32;
var<private> open_levels: u32;

// Sets the level at this `place` among all, which lies after the last one that was set.
fn put_level(place: u32, level: i32) {
    let half = u32(clamp(level, -LARGEST_LEVEL, LARGEST_LEVEL)) & 0xffffu;
    let neighbour = select(0u, open_levels, place / 2u == open_word);
    open_word = place / 2u;
    open_levels = neighbour | (half << (16u * (place % 2u)));
    levels[open_word] = open_levels;
}

// A codebook from tables that have a hexadecimal digit for each `index`, with the first on the right.
fn codebook_at(index: u32, lasts: u32, rices: u32, golombs: u32) -> Codebook {
    let shift = 4u * index;
    return Codebook((lasts >> shift) & 0xfu, (rices >> shift) & 0xfu, (golombs >> shift) & 0xfu);
}

fn dc_codebook(last_change: i32) -> Codebook {
    return codebook_at(min(u32(abs(last_change)), 3u), 0x0100u, 0x3210u, 0x4321u);
}

fn run_codebook(last_run: u32) -> Codebook {
    let index = min(last_run / 2u, 2u) + u32(last_run > 4u) + u32(last_run > 8u) + u32(last_run > 14u);
    return codebook_at(index, 0x001012u, 0x211000u, 0x322111u);
}

fn level_codebook(last_level: u32) -> Codebook {
    let index = min(last_level - 1u, 4u) + u32(last_level > 8u);
    return codebook_at(index, 0x000212u, 0x210000u, 0x321112u);
}

// 0, 1, 2, 3 and so on become 0, -1, 1, -2.
fn unfolded(number: u32) -> i32 {
    let magnitude = i32((number + 1u) / 2u);
    return select(magnitude, -magnitude, number % 2u == 1u);
}

// Reads the DC levels of so many `blocks` into the places from `first` on, and says whether they are sound.
fn read_dc_levels(first: u32, blocks: u32) -> bool {
    var level = unfolded(take_code(peek(), Codebook(0u, 5u, 6u)));
    if is_damaged() {
        return false;
    }
    put_level(first, level);

    var change = 3;
    for (var block = 1u; block < blocks; block++) {
        let coded = unfolded(take_code(peek(), dc_codebook(change)));
        if is_damaged() {
            return false;
        }
        change = select(coded, -coded, change < 0);
        level += change;
        put_level(first + block, level);
    }
    return true;
}

// Reads the AC levels that follow those, and says whether they are sound. Each turn moves on by a place or more.
fn read_ac_levels(first: u32, blocks: u32) -> bool {
    var run = 4u;
    var magnitude = 2u;
    var place = blocks - 1u;
    var bits = peek();
    while bits != 0u || end - position >= 32u {
        run = take_code(bits, run_codebook(run));
        magnitude = take_code(peek(), level_codebook(magnitude)) + 1u;
        let is_negative = take(1u) == 1u;
        place += run + 1u;
        if is_damaged() || place >= 64u * blocks {
            return false;
        }
        put_level(first + place, select(i32(magnitude), -i32(magnitude), is_negative));
        bits = peek();
    }
    return true;
}

// The run of alpha that is being written: its value, and how many samples it still has.
var<private> alpha_value: u32;
var<private> alpha_left: u32;
var<private> is_alpha_sound: bool;

fn take_alpha_change() -> u32 {
    if take(1u) == 1u {
        return take(frame.alpha_bits);
    }
    let magnitude = take(select(3u, 6u, frame.alpha_bits == 16u)) + 1u;
    return select(magnitude, 0u - magnitude, take(1u) == 1u);
}

fn take_alpha_run() -> u32 {
    if take(1u) == 1u {
        return 1u;
    }
    let few = take(4u);
    if few > 0u {
        return few + 1u;
    }
    return take(11u) + 1u;
}

// The next sample's opacity, at 16 bits. Encoders may leave out the last run's length.
fn next_opacity() -> u32 {
    if alpha_left == 0u {
        let change = take_alpha_change();
        if is_damaged() {
            is_alpha_sound = false;
            alpha_left = 0xffffffffu;
        } else {
            alpha_value += change;
            alpha_left = take_alpha_run();
        }
    }
    alpha_left--;
    return select((alpha_value & 0xffu) * 0x101u, alpha_value & 0xffffu, frame.alpha_bits == 16u);
}

// Reads a slice's alpha, which ends with the picture's last row, and says whether it is sound.
fn read_alpha(slice: Slice) -> bool {
    let plane = frame.planes[ALPHA];
    alpha_value = OPAQUE;
    alpha_left = 0u;
    is_alpha_sound = true;

    let end_row = min(slice.first_row + 16u * frame.row_step, frame.height);
    for (var y = slice.first_row; y < end_row; y += frame.row_step) {
        for (var pair = 0u; pair < 8u * slice.width; pair++) {
            let x = 16u * slice.left + 2u * pair;
            let first = next_opacity();
            let second = next_opacity();
            if x < plane.width {
                alpha[(plane.offset + y * plane.pitch + 2u * x) / 4u] = first | (second << 16u);
            }
        }
    }
    return is_alpha_sound;
}

// A component without bytes has only zeros.
fn read_levels(slice: Slice, plane: Plane) -> bool {
    if position == end {
        return true;
    }
    let first = 2u * start_of_levels(slice, plane);
    let blocks = slice.width * plane.blocks;
    open_word = first / 2u;
    open_levels = 0u;
    if !read_dc_levels(first, blocks) {
        return false;
    }
    return read_ac_levels(first, blocks);
}

@compute @workgroup_size(32)
fn entropy(@builtin(global_invocation_id) id: vec3<u32>) {
    let index = id.x;
    let component = id.y;
    if index >= frame.slices {
        return;
    }

    start_reading(index, component);
    var is_sound: bool;
    if component == ALPHA {
        is_sound = read_alpha(slice_at(index));
    } else {
        is_sound = read_levels(slice_at(index), frame.planes[component]);
    }
    if !is_sound {
        atomicStore(&damage, 1u);
    }
}
