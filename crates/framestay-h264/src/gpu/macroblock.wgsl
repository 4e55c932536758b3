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

fn kind_of(header: u32) -> u32 {
    return header & 0xffu;
}

fn qp_of(header: u32) -> u32 {
    return (header >> 8u) & 0xffu;
}
