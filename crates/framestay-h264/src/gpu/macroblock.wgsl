// `macroblock.rs`.

struct Macroblock {
    motion: array<vec2u, 4>,
    modes: vec2u,
    coded: u32,
    // The kind, the QP, the chroma mode and the flags, in a byte each.
    header: u32,
}

const INTER = 0u;
const INTRA_16X16 = 1u;
const INTRA_8X8 = 2u;
const INTRA_4X4 = 3u;

const STILL_QUADRANTS = 0xfu << 24u;
const TRANSFORM_8X8 = 0x10u << 24u;
const MOVES_AS_SKIP = 0x20u << 24u;
const MAY_BE_INTRA = 0x40u << 24u;
const QP_BITS = 0xffu << 8u;

const BLOCKS = 24u;
const FIRST_CHROMA_BLOCK = 16u;

fn kind_of(header: u32) -> u32 {
    return header & 0xffu;
}

fn qp_of(header: u32) -> u32 {
    return (header >> 8u) & 0xffu;
}

fn block_place(block: u32) -> vec2u {
    return vec2(((block >> 1u) & 2u) | (block & 1u), ((block >> 2u) & 2u) | ((block >> 1u) & 1u));
}

fn block_at(place: vec2u) -> u32 {
    return ((place.y & 2u) << 2u) | ((place.x & 2u) << 1u) | ((place.y & 1u) << 1u) | (place.x & 1u);
}

// Which of a macroblock's words has one row of a block.
fn row_word(block: u32, row: u32) -> u32 {
    let place = block_place(block);
    let in_chroma = 4u * (block & ~1u) + (block & 1u) + 2u * row;
    return select(16u * place.y + place.x + 4u * row, in_chroma, block >= FIRST_CHROMA_BLOCK);
}
