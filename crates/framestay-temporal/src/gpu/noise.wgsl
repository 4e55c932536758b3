// Turns the histograms into the noise's variances, and empties them. A workgroup takes luma or chroma, and an invocation
// one frequency. The variances lie in the denoiser's own room, with the horizontal frequencies next to each other.

var<workgroup> bounds: array<f32, 64>;

// The standard deviation of a frequency, if its small values are those of a Gaussian.
fn take_deviation(start: u32, frequency: u32) -> f32 {
    let taken = f32(atomicLoad(&counters[start + TAKEN]));
    let is_noisy = taken >= LEAST_NOISY_SHARE * f32(atomicLoad(&counters[start + OFFERED]));
    var left = QUANTILE * taken;
    var deviation = 0.0;
    for (var bin = 0u; bin < BINS; bin++) {
        let count = f32(atomicExchange(&counters[start + frequency * BINS + bin], 0u));
        if is_noisy && left >= 0.0 && count > left {
            deviation = SMALLEST_MAGNITUDE * exp2((f32(bin) + left / count) / BINS_PER_OCTAVE) / QUANTILE_DEVIATIONS;
        }
        left -= count;
    }
    return deviation;
}

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) frequency: u32) {
    let is_chroma = group.x > 0u;
    bounds[frequency] = min(take_deviation(histogram(is_chroma, false), frequency), take_deviation(histogram(is_chroma, true), frequency));
    workgroupBarrier();
    storageBarrier();
    if frequency < 4u {
        atomicStore(&counters[histogram(is_chroma, frequency >= 2u) + TAKEN + frequency % 2u], 0u);
    }

    let column = frequency % 8u;
    let most = MOST_TILT * (bounds[6u * 8u + column] + bounds[7u * 8u + column]) / 2.0;
    let deviation = max(min(bounds[frequency], most), LEAST_DEVIATION) * moment.strength;
    heap[plan.rest + 64u * group.x + frequency] = deviation * deviation;
}
