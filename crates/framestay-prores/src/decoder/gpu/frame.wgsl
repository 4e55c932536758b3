// One frame as the host uploads it. This file is put before both of the decoder's kernels.

const ALPHA = 3u;
const OPAQUE = 0xffffu;
// The levels of a block, two to a word.
const BLOCK_WORDS = 32u;
const SLICE_WORDS = 10u;

struct Plane {
    // The plane's place in its buffer, and from one row to the next, in bytes.
    offset: u32,
    pitch: u32,
    width: u32,
    // The blocks that a macroblock has of this component.
    blocks: u32,
    // Where the component's levels begin, in words.
    levels: u32,
    // The component's value in black.
    black: u32,
}

struct Frame {
    planes: array<Plane, 4>,
    height: u32,
    // How far apart two rows of one picture are in the frame.
    row_step: u32,
    depth: u32,
    // 0 in a frame without alpha.
    alpha_bits: u32,
    lays_over_black: u32,
    slices: u32,
    // Each coefficient's place in its block, row by row.
    scan: array<u32, 64>,
    // The weights of luma and of chroma, in the order of the scan.
    weights: array<array<u32, 64>, 2>,
    // The table of slices, and then the packet.
    words: array<u32>,
}

struct Slice {
    // In macroblocks.
    left: u32,
    width: u32,
    // How many macroblocks all earlier slices have.
    macroblocks_before: u32,
    // The row of the frame that the slice begins on.
    first_row: u32,
    scale: u32,
}

@group(0) @binding(0) var<storage, read> frame: Frame;
// A slice's levels lie in the order in which they are coded: one frequency at a time, each for all its blocks.
// All are zero between frames.
@group(0) @binding(1) var<storage, read_write> levels: array<u32>;

fn slice_at(index: u32) -> Slice {
    let at = index * SLICE_WORDS;
    return Slice(frame.words[at], frame.words[at + 1u], frame.words[at + 2u], frame.words[at + 3u], frame.words[at + 4u]);
}

// The byte of the packet at which a component of a slice begins, and the one before it ends.
fn start_of_component(slice: u32, component: u32) -> u32 {
    return frame.words[slice * SLICE_WORDS + 5u + component];
}

// The word at which the levels of a slice's component begin.
fn start_of_levels(slice: Slice, plane: Plane) -> u32 {
    return plane.levels + slice.macroblocks_before * plane.blocks * BLOCK_WORDS;
}
