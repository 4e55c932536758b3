// The pose that a view is drawn from: `EyeRecord` in latch.rs, twice.

struct LatchedEye {
    orientation: vec4f,
    // The picture's left, right, upper and lower edge, on a plane that lies one unit ahead.
    tangents: vec4f,
    position: vec3f,
    // The fovea's radius, as a share of the picture's width, and its centre, in shares of the picture.
    fovea_radius: f32,
    fovea_centre: vec2f,
    sequence: u32,
}

struct LatchedPose {
    eyes: array<LatchedEye, 2>,
}

// Rotates a vector by a unit quaternion.
fn rotated_by(rotation: vec4f, vector: vec3f) -> vec3f {
    return vector + 2.0 * cross(rotation.xyz, cross(rotation.xyz, vector) + rotation.w * vector);
}

// What an eye sees at a place in its picture, in shares from the upper left corner. The direction is in the headset's
// space, and is not of unit length.
fn eye_direction(eye: LatchedEye, place: vec2f) -> vec3f {
    return rotated_by(eye.orientation, vec3f(mix(eye.tangents.xz, eye.tangents.yw, place), -1.0));
}
