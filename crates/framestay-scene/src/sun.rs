//! The sun, and the views that its shadows are drawn in.

use glam::camera::rh::{proj::directx, view};
use glam::{Mat4, Vec3};

/// The side of a shadow map, in texels.
pub const MAP_SIDE: u32 = 2048;
/// How far each map reaches from what the camera looks at, in the camera's distances from that.
const REACHES: [f32; 2] = [1.1, 9.0];
/// In metres: how far towards the sun, and away from it, things cast and take shadows.
const DEPTH: f32 = 120.0;

/// Towards the sun.
pub fn direction() -> Vec3 {
    Vec3::new(-0.62, 0.74, 0.26).normalize()
}

/// A sharp map and a wide one around `target`, each with the width of its texels in metres.
/// They move by whole texels, so that shadows do not crawl.
pub fn views(target: Vec3, distance: f32) -> [(Mat4, f32); 2] {
    let turn = view::look_to_mat4(Vec3::ZERO, -direction(), Vec3::Y);
    REACHES.map(|reach| {
        // Rounding keeps the noise in the distance out of the texels' size.
        let reach = (reach * distance * 4.0).round().max(1.0) / 4.0;
        let texel = 2.0 * reach / MAP_SIDE as f32;
        let middle = (turn.transform_point3(target) / texel).round() * texel;
        let window = directx::orthographic(-reach, reach, -reach, reach, -DEPTH, DEPTH);
        (window * Mat4::from_translation(-middle) * turn, texel)
    })
}
