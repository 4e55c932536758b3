// Luma and chroma each have two histograms: of coefficients, and of what their matches leave of those. A histogram has
// the bins of each frequency, and then the numbers of the tiles that are counted and of all that were offered.

const TAKEN = 64u * BINS;
const OFFERED = TAKEN + 1u;

fn histogram(is_chroma: bool, is_left_over: bool) -> u32 {
    return (2u * u32(is_chroma) + u32(is_left_over)) * (OFFERED + 1u);
}
