// What `to_tensor.wgsl` and `from_tensor.wgsl` have in common. This file is put before them.

struct Parameters {
    // The first of three alike, which hold green, blue and red.
    plane: Plane,
    // The tensor's axes, from the outermost.
    shape: vec3u,
    // One of the four below.
    kind: u32,
    // In numbers, from one channel, row and column to the next.
    strides: vec3i,
    // The number that is the red of the top left pixel.
    first: i32,
    // That a number takes.
    bits: u32,
    channels_last: u32,
    // The invocations in a row of the dispatch, where each makes a word of the tensor.
    words_across: u32,
    is_flipped: u32,
    // The shares of red, green and blue in 65,536ths, where the tensor has one channel.
    grey_weights: vec4u,
    // What is subtracted from each channel of a float, and what that is then multiplied by.
    mean: vec4f,
    gain: vec4f,
}

const WHOLE = 0u;
const HALF = 1u;
const UPPER_HALF = 2u;
const SINGLE = 3u;

const WHITE = 65535.0;

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(1) @binding(0) var<storage> input: array<u32>;
@group(1) @binding(1) var<storage, read_write> output: array<u32>;

// The word of the frame that holds a sample of red, green or blue.
fn word_of(channel: u32, x: u32, y: u32) -> u32 {
    let plane = parameters.plane;
    return word_at(plane, x, y + select(channel - 1u, 2u, channel == 0u) * plane.rows);
}
