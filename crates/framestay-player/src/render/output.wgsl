// From sRGB or PQ to what a surface holds.

// `Encoding` in ../surface.rs.
const SRGB = 0u;
const PQ = 1u;
override ENCODING: u32;

// ITU-R BT.2408's reference white, and the nits of a 1 in scRGB.
const WHITE = 203.0;
const SCRGB_UNIT = 80.0;

// ITU-R BT.2087, by columns.
const TO_BT2020 = mat3x3f(0.627404, 0.069097, 0.016391, 0.329283, 0.919540, 0.088013, 0.043313, 0.011362, 0.895595);
const TO_BT709 = mat3x3f(1.660491, -0.124550, -0.018151, -0.587641, 1.132900, -0.100579, -0.072850, -0.008349, 1.118730);

// IEC 61966-2-1.
fn srgb_to_light(signal: vec3f) -> vec3f {
    return select(pow((signal + 0.055) / 1.055, vec3f(2.4)), signal / 12.92, signal <= vec3f(0.04045));
}

fn light_to_srgb(light: vec3f) -> vec3f {
    return select(1.055 * pow(light, vec3f(1.0 / 2.4)) - 0.055, light * 12.92, light <= vec3f(0.0031308));
}

fn from_srgb(signal: vec3f) -> vec3f {
    if ENCODING == SRGB {
        return signal;
    }
    let nits = srgb_to_light(signal) * WHITE;
    if ENCODING == PQ {
        return nits_to_pq(TO_BT2020 * nits);
    }
    return nits / SCRGB_UNIT;
}

fn from_pq(signal: vec3f) -> vec3f {
    if ENCODING == PQ {
        return signal;
    }
    let nits = TO_BT709 * pq_to_nits(signal);
    if ENCODING == SRGB {
        // Only for the moment between a display's change and the tone mapper's first picture.
        return light_to_srgb(saturate(nits / WHITE));
    }
    return nits / SCRGB_UNIT;
}
