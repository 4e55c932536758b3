// What each eye of a headset sees: the picture, and the panel of controls and subtitles over it.

// A rotation from the headset's space to the anchor's, and where that begins.
struct Anchor {
    rotation: vec4f,
    origin: vec3f,
}

// `Layout` in scene.rs.
struct Layout {
    picture: Anchor,
    panel: Anchor,
    is_spherical: u32,
    has_panel: u32,
    eye_size: vec2f,
}

@group(0) @binding(2) var<uniform> pose: LatchedPose;
@group(0) @binding(3) var<uniform> room: Layout;
@group(0) @binding(4) var panel: texture_2d<f32>;
@group(0) @binding(5) var blend: sampler;

override KERNEL: f32;
// Whether the target holds light, rather than sRGB values.
override IS_LINEAR: bool;

// The metres from an anchor to the virtual screen and to the panel.
const DISTANCE = 2.5;

// The panel's width over its distance, which keeps all of it within an easy glance.
const PANEL_WIDTH = 1.0;

// An eye, in the space of an anchor.
fn anchored(eye: LatchedEye, anchor: Anchor) -> LatchedEye {
    let a = anchor.rotation;
    let b = eye.orientation;
    var moved = eye;
    moved.orientation = vec4f(a.w * b.xyz + b.w * a.xyz + cross(a.xyz, b.xyz), a.w * b.w - dot(a.xyz, b.xyz));
    moved.position = rotated_by(a, eye.position - anchor.origin);
    return moved;
}

// Turns a direction from an eye into the direction from the anchor to the same point of the screen's plane.
fn from_anchor(eye: LatchedEye, direction: vec3f) -> vec3f {
    // A wearer who walks up to the screen pushes it along.
    let position = vec3f(eye.position.xy, max(eye.position.z, -0.9 * DISTANCE));
    return direction - position * direction.z / (DISTANCE + position.z);
}

fn picture_signal(layer: u32, at: vec2f, spacing: f32) -> vec3f {
    let eye = anchored(pose.eyes[layer], room.picture);
    let step = (eye.tangents.yw - eye.tangents.xz) * spacing / room.eye_size;
    var ray = Ray(
        eye_direction(eye, at / room.eye_size),
        rotated_by(eye.orientation, vec3f(step.x, 0.0, 0.0)),
        rotated_by(eye.orientation, vec3f(0.0, step.y, 0.0)),
    );
    // A sphere lies at infinity, and only a screen shows where the eyes are.
    if room.is_spherical == 0u {
        ray = Ray(from_anchor(eye, ray.direction), from_anchor(eye, ray.across), from_anchor(eye, ray.down));
    }
    return signal_along(ray, layer, KERNEL);
}

// In sRGB, multiplied by its opacity.
fn panel_color(layer: u32, at: vec2f, spacing: f32) -> vec4f {
    let eye = anchored(pose.eyes[layer], room.panel);
    let direction = from_anchor(eye, eye_direction(eye, at / room.eye_size));
    let pixels = vec2f(textureDimensions(panel));
    let place = 0.5 + vec2f(-direction.x, direction.y) / direction.z * pixels.x / (PANEL_WIDTH * pixels);
    if direction.z >= 0.0 || any(place != saturate(place)) {
        return vec4f();
    }

    // The panel's pixels between two samples, as if it were seen squarely. Text is best half a level too sharp.
    let footprint = spacing * (eye.tangents.y - eye.tangents.x) / room.eye_size.x * pixels.x / PANEL_WIDTH;
    let inside = saturate(min(place, 1.0 - place) * pixels / footprint);
    return textureSampleLevel(panel, blend, place, max(log2(footprint) - 0.5, 0.0)) * inside.x * inside.y;
}

fn shade(at: vec2f, layer: u32, spacing: f32) -> vec4f {
    var signal = picture_signal(layer, at, spacing);
    if room.has_panel != 0u {
        let over = panel_color(layer, at, spacing);
        signal = over.rgb + saturate(signal) * (1.0 - over.a);
    }
    if IS_LINEAR {
        return vec4f(srgb_to_light(saturate(signal)), 1.0);
    }
    return finish(signal, vec4f(at, 0.0, 0.0));
}

fn fovea_of(layer: u32) -> Fovea {
    let eye = pose.eyes[layer];
    return Fovea(eye.fovea_centre * room.eye_size, eye.fovea_radius * room.eye_size.x);
}
