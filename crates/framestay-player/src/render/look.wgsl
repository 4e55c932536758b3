// Fills the window with a view of spherical video.

// The ray through the window's top left corner.
@group(0) @binding(2) var<uniform> corner: Ray;

override KERNEL: f32;

@fragment
fn look(@builtin(position) at: vec4f) -> @location(0) vec4f {
    var ray = corner;
    ray.direction += ray.across * at.x + ray.down * at.y;
    return finish(signal_along(ray, 0u, KERNEL), at);
}
