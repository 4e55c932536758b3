// Turns a frame's histogram into the height to map it from, as in ../peak.rs, and empties it. There is
// one workgroup, in which an invocation stands for a bin and for a remembered frame.

struct Parameters {
    below_peak: u32,
    bulk: u32,
    cut: u32,
    held: u32,
}

const BINS = 256u;

struct History {
    // The result.
    height: u32,
    // How many frames before the last belong to its scene and its window.
    age: u32,
    // The last frame's samples in each bin or below, up to the bulk.
    counts: array<u32, BINS>,
    // As heights, the latest first.
    peaks: array<u32, BINS>,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage> heights: array<u32, BINS>;
@group(0) @binding(2) var<storage, read_write> histogram: array<u32, BINS>;
@group(0) @binding(3) var<storage, read_write> history: History;
// The frames before this one that lie in its window.
@group(1) @binding(0) var<uniform> earlier: u32;

var<workgroup> counts: array<u32, BINS>;
var<workgroup> peaks: array<u32, BINS>;
var<workgroup> bins_below_peak: atomic<u32>;
var<workgroup> moved: atomic<u32>;
var<workgroup> sum: atomic<u32>;

// The samples in `bin` or below, by doubling the span that each invocation has summed.
fn accumulate(bin: u32) -> u32 {
    var count = histogram[bin];
    for (var span = 1u; span < BINS; span *= 2u) {
        counts[bin] = count;
        workgroupBarrier();
        if bin >= span {
            count += counts[bin - span];
        }
        workgroupBarrier();
    }
    return count;
}

@compute @workgroup_size(32, 8)
fn main(@builtin(local_invocation_index) index: u32) {
    let count = accumulate(index);
    histogram[index] = 0u;
    atomicAdd(&bins_below_peak, u32(count < parameters.below_peak));

    let now = min(count, parameters.bulk);
    let then = history.counts[index];
    atomicAdd(&moved, max(now, then) - min(now, then));
    history.counts[index] = now;

    var peak = history.peaks[max(index, 1u) - 1u];
    let last_age = history.age;
    storageBarrier();
    workgroupBarrier();

    let age = select(min(last_age + 1u, earlier), 0u, atomicLoad(&moved) > parameters.cut);
    if index == 0u {
        peak = heights[atomicLoad(&bins_below_peak)];
    }
    history.peaks[index] = peak;
    peaks[index] = peak;
    workgroupBarrier();

    if index < parameters.held {
        var highest = 0u;
        for (var frame = index; frame < index + parameters.held; frame++) {
            highest = max(highest, peaks[min(frame, age)]);
        }
        atomicAdd(&sum, highest);
    }
    workgroupBarrier();

    if index == 0u {
        history.height = atomicLoad(&sum) / parameters.held;
        history.age = age;
    }
}
