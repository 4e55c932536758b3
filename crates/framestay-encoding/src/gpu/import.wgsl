// Gathers one macroblock of the input, and measures its activity and its four samples of the thumbnail.

@group(1) @binding(0) var<storage> input: array<u32>;
@group(1) @binding(1) var<storage, read_write> source: array<u32>;
@group(1) @binding(2) var<storage, read_write> analyses: array<Analysis>;
@group(1) @binding(3) var<storage, read_write> thumbnail: array<u32>;

// The sum of each word's samples, and of their squares; then the same for each quadrant, Cb and Cr.
var<workgroup> word_sums: array<vec2u, SAMPLE_WORDS>;
var<workgroup> square_sums: array<vec2u, 6>;
// The two lowest bits of the samples of each word.
var<workgroup> fine_bits: array<u32, SAMPLE_WORDS>;

// Four samples of a plane from `first` on. Its last column and row are repeated.
fn input_samples(plane: u32, first: vec2i) -> vec4i {
    let size = select(parameters.size / 2, parameters.size, plane == 0u);
    let sample_bytes = (parameters.depth + 7u) / 8u;
    let step = select(parameters.offsets.w, sample_bytes, plane == 0u);
    let row = parameters.offsets[plane] + u32(min(first.y, size.y - 1)) * parameters.pitches[plane];
    if step == 1u && first.x + 4 <= size.x {
        return bytes_of(input[(row + u32(first.x)) / 4u]);
    }
    let at = row + step * vec4u(min(first.x + vec4(0, 1, 2, 3), vec4(size.x - 1)));
    let words = vec4(input[at.x / 4u], input[at.y / 4u], input[at.z / 4u], input[at.w / 4u]);
    let stored = (words >> (8u * (at % 4u))) & vec4((1u << (8u * sample_bytes)) - 1u);
    return vec4i(min(stored >> vec4(parameters.input_shift), vec4((1u << parameters.depth) - 1u)));
}

fn write_fine_bits(macroblock: u32, block: u32) {
    var word = 0u;
    for (var row = 0u; row < 4u; row++) {
        word |= fine_bits[row_word(block, row)] << (8u * row);
    }
    source[fine_word(macroblock, block)] = word;
}

fn energy_of(sums: vec2u, count: u32) -> u32 {
    return sums.y - sums.x * sums.x / count;
}

@compute @workgroup_size(SAMPLE_WORDS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
    let place = vec2i(group.xy);
    var samples: vec4i;
    if index < LUMA_WORDS {
        samples = input_samples(0u, 16 * place + vec2i(vec2(index % 4u * 4u, index / 4u)));
    } else {
        samples = input_samples(index / 16u - 3u, 8 * place + vec2i(vec2(index % 2u * 4u, index / 2u % 8u)));
    }
    let word = word_of(samples >> vec4(parameters.depth - 8u));
    fine_bits[index] = u32(dot(samples & vec4((1 << (parameters.depth - 8u)) - 1), vec4(1, 4, 16, 64)));
    source[index_of(place) * SAMPLE_WORDS + index] = word;
    word_sums[index] = vec2(dot4U8Packed(word, 0x01010101u), dot4U8Packed(word, word));
    workgroupBarrier();

    if parameters.depth > 8u && index >= SAMPLE_WORDS - BLOCKS {
        write_fine_bits(index_of(place), index - (SAMPLE_WORDS - BLOCKS));
    }
    if index < 6u {
        var sums = vec2(0u);
        for (var row = 0u; row < 16u; row++) {
            sums += word_sums[row_word(4u * index + row / 4u, row % 4u)];
        }
        square_sums[index] = sums;
        if index < 4u {
            let at = 2 * place + corner_of(index);
            thumbnail[at.y * 2 * parameters.grid.x + at.x] = (sums.x + 32u) / 64u;
        }
    }
    workgroupBarrier();

    if index == 0u {
        let luma_sums = square_sums[0] + square_sums[1] + square_sums[2] + square_sums[3];
        let luma = energy_of(luma_sums, 256u);
        let cb = energy_of(square_sums[4], 64u);
        let cr = energy_of(square_sums[5], 64u);
        let mean_logarithm = (4 * fixed_log2(luma / 4u + 1u) + fixed_log2(cb + 1u) + fixed_log2(cr + 1u)) / 6;

        let octaves = fixed_log2(luma + cb + cr + u32(LEAST_ENERGY));
        let brightness = i32(luma_sums.x / 256u);
        let excess = vec3(SMOOTH_ENERGY - octaves, LAST_SHADOW - brightness, brightness - FIRST_HIGHLIGHT);
        let refinements = parameters.visibility * max(excess, vec3(0));

        var analysis: Analysis;
        analysis.masking = ((octaves - USUAL_ENERGY) * MASKING_STRENGTH) >> 8u;
        analysis.masking -= (refinements.x >> 8u) + refinements.y + refinements.z;
        analysis.finest_qp = 3 * mean_logarithm / ONE - NOISE_HEADROOM;
        analyses[index_of(place)] = analysis;
    }
}
