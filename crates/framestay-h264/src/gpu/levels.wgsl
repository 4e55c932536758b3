// `reference/levels.rs`, on *slots* of sixteen coefficients in the order of the scan.
//
// The first slots are the macroblock's blocks. Then come the DCs of luma, Cb and Cr, and any that the kernel adds
// up to its `SLOTS`.

const LUMA_DC_SLOT = BLOCKS;
const CHROMA_DC_SLOT = BLOCKS + 1u;
const FIRST_SPARE_SLOT = BLOCKS + 3u;

// One more than a slot needs, so that invocations with a slot each read different banks.
const SLOT_PITCH = 17u;

const STEP = 64;
const LARGEST_ERROR = 7 * STEP;

// Eighths of a bit for a zero, for a one, and for a block that has levels.
const PRICES_8X8 = vec3(ZERO_BITS_8X8, ONE_BITS_8X8, BLOCK_BITS_8X8);
const PRICES_4X4 = vec3(ZERO_BITS_4X4, ONE_BITS_4X4, BLOCK_BITS_4X4);
const PRICES_2X2 = vec3(ZERO_BITS_2X2, ONE_BITS_2X2, BLOCK_BITS_2X2);

// A coefficient's word has its level above these bits, and in them what that gains plus this bias.
const GAIN_BITS = 18u;
const GAIN_BIAS = 4096;

var<workgroup> choices: array<i32, SLOTS * SLOT_PITCH>;
// What all of a slot's levels gain. Then sixteen times the gain of its best beginning, plus the levels after that.
var<workgroup> summaries: array<vec2i, SLOTS>;
// How many of a slot's levels are kept.
var<workgroup> lengths: array<u32, SLOTS>;

fn choice_index(slot: u32, position: u32) -> u32 {
    return slot * SLOT_PITCH + position + position / 16u;
}

fn level_cost(size: i32, level: i32, prices: vec3i) -> i32 {
    let error = size - STEP * level;
    let bits = prices.y + ((LEVEL_OCTAVE_BITS * fixed_log2(u32(max(level, 1)))) >> 8u);
    return error * error + LEVEL_LAMBDA * select(bits, prices.x, level == 0);
}

// Chooses the level of one coefficient, and returns its error if it had none. `position` may reach into later slots.
fn choose_level(slot: u32, position: u32, coefficient: i32, prices: vec3i) -> i32 {
    let size = abs(coefficient);
    let error = min(size, LARGEST_ERROR) * min(size, LARGEST_ERROR);
    var level = 0;
    var gain = -LEVEL_LAMBDA * prices.x;
    if size >= STEP / 2 {
        let nearest = (size + STEP / 2) / STEP;
        let costs = vec2(level_cost(size, nearest, prices), level_cost(size, nearest - 1, prices));
        level = select(nearest - 1, nearest, costs.x < costs.y);
        gain = error - min(costs.x, costs.y);
    }
    choices[choice_index(slot, position)] = (select(level, -level, coefficient < 0) << GAIN_BITS) | (gain + GAIN_BIAS);
    return error;
}

fn summarise(slot: u32, count: i32) {
    var total = 0;
    var best = -0x10000000;
    for (var position = 0; position < 16; position++) {
        total += (choices[slot * SLOT_PITCH + u32(position)] & ((1 << GAIN_BITS) - 1)) - GAIN_BIAS;
        best = select(best, max(best, 16 * total + 15 - position), position < count);
    }
    summaries[slot] = vec2(total, best);
}

fn best_gain(slot: u32) -> i32 {
    return summaries[slot].y >> 4u;
}

fn best_length(slot: u32) -> u32 {
    return u32(16 - (summaries[slot].y & 15));
}

// What is left of a `gain` once `bits` eighths are paid for it. If nothing is, the slots' levels are dropped.
fn pay(gain: i32, bits: i32, first: u32, count: u32) -> i32 {
    if gain > LEVEL_LAMBDA * bits {
        return gain - LEVEL_LAMBDA * bits;
    }
    for (var slot = first; slot < first + count; slot++) {
        lengths[slot] = 0u;
    }
    return 0;
}

// Ends each of some slots where that gains most, and returns the gain of all. Having any level costs `bits` eighths.
fn settle_blocks(first: u32, count: u32, prices: vec3i, bits: i32) -> i32 {
    var gain = 0;
    for (var slot = first; slot < first + count; slot++) {
        lengths[slot] = best_length(slot);
        gain += pay(best_gain(slot), prices.z, slot, 1u);
    }
    return pay(gain, bits, first, count);
}

// The same for four slots that are one transform.
fn settle_quadrant(first: u32) -> i32 {
    var before = -LEVEL_LAMBDA * PRICES_8X8.z;
    var gain = 0;
    var length = 0u;
    for (var part = 0u; part < 4u; part++) {
        if before + best_gain(first + part) > gain {
            gain = before + best_gain(first + part);
            length = 16u * part + best_length(first + part);
        }
        before += summaries[first + part].x;
    }
    for (var part = 0u; part < 4u; part++) {
        lengths[first + part] = length - min(length, 16u * part);
    }
    return gain;
}

fn settle_chroma() -> i32 {
    let ac = settle_blocks(FIRST_CHROMA_BLOCK, 8u, PRICES_4X4, CHROMA_AC_BITS);
    let dc = settle_blocks(CHROMA_DC_SLOT, 2u, PRICES_2X2, 0);
    _ = pay(ac + dc, CHROMA_BITS, CHROMA_DC_SLOT, 2u);
    return pay(ac + dc, CHROMA_BITS, FIRST_CHROMA_BLOCK, 8u);
}

// `position` may reach into the later slots of a quadrant.
fn kept_level(slot: u32, position: u32) -> i32 {
    return select(0, choices[choice_index(slot, position)] >> GAIN_BITS, position < lengths[slot]);
}

// The level among chroma's DCs that is kept with a block of chroma.
fn chroma_dc_level(block: u32) -> i32 {
    return kept_level(CHROMA_DC_SLOT + ((block / 4u) & 1u), block % 4u);
}

// Two kept levels of a slot as a word, with `dc` in the place of its first.
fn level_pair(slot: u32, pair: u32, dc: i32) -> u32 {
    return vector_of(vec2(kept_level(slot, 2u * pair) + select(0, dc, pair == 0u), kept_level(slot, 2u * pair + 1u)));
}
