// Stores a node that has no kernel of its own kind: an input, or a lazy one that costs too much to read.

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let at = vec3i(id);
    if at.x < WIDTH && at.y < HEIGHT {
        finish(at.z, at.y, at.x, value(at.z, at.y, at.x));
    }
}
