// The device's cooperative matrices. Strides count the arrays' vectors.

alias Pixels = coop_mat16x16<f16, A>;
alias Weights = coop_mat16x16<f16, B>;
alias Sums = coop_mat16x16<f32, C>;

fn load_pixels(at: i32) -> Pixels {
    return coopLoadT<Pixels>(&tile[at], u32(PIXEL * STRIDE_ACROSS));
}

fn load_weights(at: i32) -> Weights {
    return coopLoad<Weights>(&weights[at], 4u);
}

fn multiply_add(pixels: Pixels, factors: Weights, sums: Sums) -> Sums {
    return coopMultiplyAdd(pixels, factors, sums);
}

fn wait_for_subgroup() {
    subgroupBarrier();
}

fn spill_sums(sums: Sums, at: i32) {
    coopStoreT(sums, &spill[at], u32(SPILLED_PIXEL));
    subgroupBarrier();
}

@compute @workgroup_size(SUBGROUPS * 32)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(subgroup_id) own_subgroup: u32,
    @builtin(subgroup_invocation_id) own_lane: u32,
) {
    subgroup = i32(own_subgroup);
    lane = i32(own_lane);
    convolve(vec3i(group));
}
