// SMPTE ST 2084, as restated in ITU-R BT.2100, table 4.

const PQ_M1 = 2610.0 / 16384.0;
const PQ_M2 = 2523.0 / 4096.0 * 128.0;
const PQ_C1 = 3424.0 / 4096.0;
const PQ_C2 = 2413.0 / 4096.0 * 32.0;
const PQ_C3 = 2392.0 / 4096.0 * 32.0;

// A power of zero is not defined on every GPU.
const TINY = vec3f(1e-20);

fn nits_to_pq(nits: vec3f) -> vec3f {
    let power = pow(clamp(nits / 10000.0, TINY, vec3f(1.0)), vec3f(PQ_M1));
    return pow((PQ_C1 + PQ_C2 * power) / (1.0 + PQ_C3 * power), vec3f(PQ_M2));
}

fn pq_to_nits(signal: vec3f) -> vec3f {
    let power = pow(max(signal, TINY), vec3f(1.0 / PQ_M2));
    return 10000.0 * pow(max((power - PQ_C1) / (PQ_C2 - PQ_C3 * power), TINY), vec3f(1.0 / PQ_M1));
}
