// Makes a frame's colour table from the two layers of the stack that its height lies between.

struct Parameters {
    side: u32,
    last_layer: u32,
    // From one layer to the next.
    steps: u32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var<storage> stack: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> nodes: array<vec4f>;
// The first word of smooth.wgsl's history, or what the frame's metadata says.
@group(1) @binding(0) var<storage> height: u32;

@compute @workgroup_size(32, 8)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let face = parameters.side * parameters.side;
    if id.x >= face || id.y >= parameters.side {
        return;
    }

    let node = id.y * face + id.x;
    let layer = height / parameters.steps;
    let low = stack[layer * face * parameters.side + node];
    let high = stack[min(layer + 1u, parameters.last_layer) * face * parameters.side + node];
    nodes[node] = low + (high - low) * (f32(height % parameters.steps) / f32(parameters.steps));
}
