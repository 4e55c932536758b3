// An interpolator's phase, which is bound in the place of the tile in hand.

@group(1) @binding(1) var<uniform> phase: vec4f;

fn feed(y: i32, x: i32) -> vec4f {
    return phase;
}
