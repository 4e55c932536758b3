// The colour of spherical video along a ray, as `Sphere` in mod.rs and filter.rs finds it. A shader that has this file declares:
//
//     var<storage> sphere: Sphere;
//     fn read_sample(sample: vec2i) -> vec3f

// A direction, and how it changes from one output pixel to the next, across and down.
struct Ray {
    direction: vec3f,
    across: vec3f,
    down: vec3f,
}

// A rectangle of places, which run from 0 to 1 across and down the picture.
struct Bounds {
    corner: vec2f,
    size: vec2f,
}

// As table.rs lays it out.
struct Sphere {
    from_world: mat3x3f,
    to_share: mat3x3f,
    eyes: array<Bounds, 2>,
    pixel: vec2f,
    shape: u32,
    wraps: u32,
    has_poles: u32,
    // Where the facets begin in `words`.
    first_facet: u32,
    // Where each cell's list begins, then those lists, then the facets.
    words: array<u32>,
}

// The part of the picture that one output pixel shows. Where `coverage` is short of 1, the rest is black.
struct Spot {
    place: vec2f,
    spread: vec2f,
    coverage: f32,
    facet: u32,
}

// Where the samples of a plane lie: the picture's corner and its size in samples, and how far each lies into its cell.
struct Lattice {
    corner: vec2f,
    size: vec2f,
    siting: vec2f,
}

const EQUIRECTANGULAR = 0u;
const FACETS = 2u;

// The kernels, by how many samples they reach.
const TRIANGLE = 1.0;
const CUBIC = 2.0;

// Where the parts of a facet begin among its words.
const TO_WEIGHTS = 0u;
const TO_PLACE = 9u;
const TO_DIRECTION = 18u;
const FACET_BOUNDS = 27u;
const FACET_WORDS = 31u;
const NO_FACET = 0xffffffffu;

// The constants of the same names in facets.rs, mod.rs and filter.rs.
const CELLS_A_SIDE = 32u;
const SLACK = 1e-3;
const NEAR_POLE = 1e-12;
const NEAR_SEAM = 1.0 / 64.0;
const MOST_STRETCH = 32.0;
const SLIVER = 0.01;

fn facet_pair(facet: u32, offset: u32) -> vec2f {
    let at = sphere.first_facet + facet * FACET_WORDS + offset;
    return bitcast<vec2f>(vec2u(sphere.words[at], sphere.words[at + 1u]));
}

fn facet_column(facet: u32, offset: u32) -> vec3f {
    return vec3f(facet_pair(facet, offset), facet_pair(facet, offset + 2u).x);
}

fn facet_matrix(facet: u32, offset: u32) -> mat3x3f {
    return mat3x3f(facet_column(facet, offset), facet_column(facet, offset + 3u), facet_column(facet, offset + 6u));
}

fn facet_bounds(facet: u32) -> Bounds {
    return Bounds(facet_pair(facet, FACET_BOUNDS), facet_pair(facet, FACET_BOUNDS + 2u));
}

fn cell_of(direction: vec3f) -> u32 {
    let lengths = abs(direction);
    var axis = 2u;
    var seen = direction.xyz;
    if lengths.x >= max(lengths.y, lengths.z) {
        axis = 0u;
        seen = direction.yzx;
    } else if lengths.y >= lengths.z {
        axis = 1u;
        seen = direction.zxy;
    }
    let face = 2u * axis + u32(seen.z < 0.0);
    let cell = min(vec2u((seen.xy / abs(seen.z) + 1.0) * f32(CELLS_A_SIDE / 2u)), vec2u(CELLS_A_SIDE - 1u));
    return (face * CELLS_A_SIDE + cell.y) * CELLS_A_SIDE + cell.x;
}

fn find_facet(direction: vec3f, eye: u32) -> u32 {
    let cell = eye * 6u * CELLS_A_SIDE * CELLS_A_SIDE + cell_of(direction);
    let end = sphere.words[cell + 1u];
    var best = NO_FACET;
    var deepest = -SLACK;
    for (var entry = sphere.words[cell]; entry < end; entry++) {
        let facet = sphere.words[entry];
        let weights = facet_matrix(facet, TO_WEIGHTS) * direction;
        let depth = min(weights.x, min(weights.y, weights.z)) / dot(abs(weights), vec3f(1.0));
        if depth > deepest {
            deepest = depth;
            best = facet;
        }
    }
    return best;
}

// The place that a homography takes a ray to, and how far that moves for a pixel across and down.
fn project(homography: mat3x3f, ray: Ray) -> mat3x2f {
    let point = homography * ray.direction;
    let across = homography * ray.across;
    let down = homography * ray.down;
    let place = point.xy / point.z;
    return mat3x2f(place, (across.xy - place * across.z) / point.z, (down.xy - place * down.z) / point.z);
}

// A GPU's own arc tangent may be a pixel of 8K off. This is Abramowitz and Stegun's 4.4.49, which is within 2e-8.
fn angle_of(opposite: f32, adjacent: f32) -> f32 {
    let sides = abs(vec2f(opposite, adjacent));
    let ratio = min(sides.x, sides.y) / max(max(sides.x, sides.y), 1e-30);
    let square = ratio * ratio;
    let high = -0.0752896400 + square * (0.0429096138 + square * (-0.0161657367 + square * 0.0028662257));
    let low = -0.3333314528 + square * (0.1999355085 + square * (-0.1420889944 + square * (0.1065626393 + square * high)));
    var angle = ratio * (1.0 + square * low);
    angle = select(angle, radians(90.0) - angle, sides.x > sides.y);
    angle = select(angle, radians(180.0) - angle, adjacent < 0.0);
    return select(angle, -angle, opposite < 0.0);
}

// How the longitude and the latitude downward of a direction change for a step.
fn angles_change(direction: vec3f, level_squared: f32, step: vec3f) -> vec2f {
    let level = sqrt(level_squared);
    let outward = dot(direction.xz, step.xz) / level;
    let longitude = (direction.x * step.z - direction.z * step.x) / level_squared;
    return vec2f(longitude, (direction.y * outward - level * step.y) / (level_squared + direction.y * direction.y));
}

fn inset(share: vec2f) -> vec2f {
    let from_seam = select(1.0, min(share.x, 1.0 - share.x) / NEAR_SEAM, sphere.wraps != 0u);
    return share + (0.5 - share) * sphere.pixel * vec2f(min(from_seam, 1.0), 1.0);
}

fn equirectangular_share(ray: Ray) -> mat3x2f {
    let direction = ray.direction;
    let level_squared = max(dot(direction.xz, direction.xz), NEAR_POLE);
    let angles = vec2f(angle_of(direction.x, -direction.z), angle_of(-direction.y, sqrt(level_squared)));
    let share = sphere.to_share * vec3f(angles, 1.0);
    let across = sphere.to_share * vec3f(angles_change(direction, level_squared, ray.across), 0.0);
    let down = sphere.to_share * vec3f(angles_change(direction, level_squared, ray.down), 0.0);
    return mat3x2f(inset(share.xy), across.xy, down.xy);
}

fn spread_of(projected: mat3x2f) -> vec2f {
    return sqrt(projected[1] * projected[1] + projected[2] * projected[2]);
}

fn spot_in(eye: u32, projected: mat3x2f) -> Spot {
    let share = projected[0];
    let spread = spread_of(projected);
    let inside = min(share, 1.0 - share) / max(spread, vec2f(1e-30)) + 0.5;
    let covered = select(saturate(inside), vec2f(1.0), vec2u(sphere.wraps, sphere.has_poles) != vec2u());
    let bounds = sphere.eyes[eye];
    return Spot(bounds.corner + bounds.size * saturate(share), spread * bounds.size, covered.x * covered.y, 0u);
}

// What an eye sees along a ray. The left eye is 0.
fn locate(in_world: Ray, eye: u32) -> Spot {
    let turn = sphere.from_world;
    let ray = Ray(turn * in_world.direction, turn * in_world.across, turn * in_world.down);
    if sphere.shape == EQUIRECTANGULAR {
        return spot_in(eye, equirectangular_share(ray));
    }
    if sphere.shape == FACETS {
        let facet = find_facet(ray.direction, eye);
        if facet != NO_FACET {
            let projected = project(facet_matrix(facet, TO_PLACE), ray);
            return Spot(projected[0], spread_of(projected), 1.0, facet);
        }
    } else if ray.direction.z < 0.0 {
        return spot_in(eye, project(sphere.to_share, ray));
    }
    return Spot();
}

fn bounds_of(spot: Spot, eye: u32) -> Bounds {
    if sphere.shape == FACETS {
        return facet_bounds(spot.facet);
    }
    return sphere.eyes[eye];
}

// The first sample inside some bounds, and then the last.
fn samples_in(lattice: Lattice, bounds: Bounds) -> vec4i {
    let start = lattice.corner + bounds.corner * lattice.size;
    let first = floor(start + SLIVER);
    let last = ceil(start + bounds.size * lattice.size - SLIVER) - 1.0;
    return vec4i(vec4f(first, max(last, first)));
}

// The sample with which the picture goes on, at one outside the bounds of a spot.
fn across_edge(spot: Spot, eye: u32, lattice: Lattice, sample: vec2i) -> vec2i {
    var place = (vec2f(sample) + lattice.siting - lattice.corner) / lattice.size;
    var bounds = bounds_of(spot, eye);
    if sphere.wraps != 0u {
        var share = (place - bounds.corner) / bounds.size;
        if sphere.has_poles != 0u && share.y != saturate(share.y) {
            share = vec2f(share.x + 0.5, 1.0 - abs(1.0 - abs(share.y)));
        }
        place = bounds.corner + bounds.size * vec2f(fract(share.x), share.y);
    } else if sphere.shape == FACETS {
        let direction = facet_matrix(spot.facet, TO_DIRECTION) * vec3f(place, 1.0);
        let facet = find_facet(direction, eye);
        if facet != NO_FACET {
            let point = facet_matrix(facet, TO_PLACE) * direction;
            place = point.xy / point.z;
            bounds = facet_bounds(facet);
        }
    }
    let inside = samples_in(lattice, bounds);
    return clamp(vec2i(floor(lattice.corner + place * lattice.size - lattice.siting + 0.5 + SLIVER)), inside.xy, inside.zw);
}

fn kernel_at(kernel: f32, distance: f32) -> f32 {
    let x = min(abs(distance), 2.0);
    let cubic = select(((-0.5 * x + 2.5) * x - 4.0) * x + 2.0, (1.5 * x - 2.5) * x * x + 1.0, x < 1.0);
    return select(cubic, max(1.0 - x, 0.0), kernel == TRIANGLE);
}

// The weighted mean of the samples around a spot, or zero if that has no coverage.
fn filter_spot(spot: Spot, eye: u32, lattice: Lattice, kernel: f32) -> vec3f {
    if spot.coverage == 0.0 {
        return vec3f();
    }
    let bounds = bounds_of(spot, eye);
    let place = clamp(spot.place, bounds.corner, bounds.corner + bounds.size);
    let centre = lattice.corner + place * lattice.size - lattice.siting;
    let stretch = max(min(spot.spread, bounds.size / 4.0) * lattice.size, vec2f(1.0));
    let stride = ceil(stretch / MOST_STRETCH);
    let first = vec2i(ceil((centre - stretch * kernel) / stride) * stride);
    let step = max(vec2i(stride), vec2i(1));
    // The limit holds the loops to their usual length even if a damaged mesh has led to NaN.
    let taps = min((vec2i(floor(centre + stretch * kernel)) - first) / step + 1, vec2i(4 * i32(MOST_STRETCH) + 1));
    let unbroken = samples_in(lattice, bounds);

    var sum = vec4f();
    for (var row = 0; row < taps.y; row++) {
        let y = first.y + row * step.y;
        let row_weight = kernel_at(kernel, (f32(y) - centre.y) / stretch.y);
        for (var column = 0; column < taps.x; column++) {
            var sample = vec2i(first.x + column * step.x, y);
            let weight = row_weight * kernel_at(kernel, (f32(sample.x) - centre.x) / stretch.x);
            if any(sample != clamp(sample, unbroken.xy, unbroken.zw)) {
                sample = across_edge(spot, eye, lattice, sample);
            }
            sum += vec4f(read_sample(sample), 1.0) * weight;
        }
    }
    return sum.rgb / sum.a;
}
