// What all kernels have in common. The constants of ../tuning.rs are put before this file, and each kernel does what
// the code in ../cpu does. Places in the heap count floats.

// Values in rows. Those at the edges go on for ever.
struct Grid {
    size: vec2i,
    start: u32,
    padding: u32,
}

struct Component {
    // Its start counts from the start of a picture.
    image: Grid,
    // The samples of luma for each of its own.
    subsampling: vec2i,
    // The word of the frame at which its first row starts, and the words from row to row.
    row: u32,
    pitch: u32,
    // The place of its first sample in a row, and the samples from one to the next.
    first: u32,
    step: u32,
    // The tiles from each one whose noise is measured to the next.
    measuring_step: i32,
    padding: u32,
}

struct Plan {
    levels: array<Grid, 12>,
    components: array<Component, 3>,
    // A frame's samples take so many bits, are shifted up so far, and have this largest value.
    bits: u32,
    shift: u32,
    top: f32,
    // The stored steps in one step of 8-bit video.
    unit: f32,
    // The starts of the picture that is made, of the flows, and of the room for a filter's own use.
    result: u32,
    flows: u32,
    flow_length: u32,
    rest: u32,
}

struct Step {
    // The level of the pyramid, and that of the search's last pass.
    level: u32,
    last_level: u32,
    is_first: u32,
    // Which of each flow's two places is written.
    side: u32,
    // The corner of the first tile.
    corner: vec2i,
    // The cells of a mask, and the words from row to row in the frame of a mask or of transparency.
    mask_size: vec2i,
    pitch: u32,
    // A blur's two grids of cells, its deviation, and the step from one of its taps to the next.
    source_grid: u32,
    target_grid: u32,
    deviation: f32,
    direction: vec2i,
}

struct Moment {
    // For each flow, the pictures that it leads from and to.
    pairs: array<vec4u, 6>,
    count: u32,
    // The picture that the frame is unpacked into, or packed from.
    picture: u32,
    phase: f32,
    strength: f32,
}

@group(0) @binding(0) var<uniform> plan: Plan;
@group(0) @binding(1) var<uniform> this_step: Step;
@group(0) @binding(2) var<storage, read_write> heap: array<f32>;
@group(0) @binding(3) var<storage, read_write> counters: array<atomic<u32>>;
@group(1) @binding(0) var<uniform> moment: Moment;
@group(1) @binding(1) var<storage, read_write> frame: array<u32>;

// The samples of luma for each of the level at which the search ends.
const SCALE = f32(1u << FINEST);

fn within(picture: u32, grid: Grid) -> Grid {
    return Grid(grid.size, picture + grid.start, 0u);
}

fn index_of(size: vec2i, place: vec2i) -> u32 {
    let inside = clamp(place, vec2i(), size - 1);
    return u32(inside.y * size.x + inside.x);
}

fn address(grid: Grid, place: vec2i) -> u32 {
    return grid.start + index_of(grid.size, place);
}

fn at(grid: Grid, place: vec2i) -> f32 {
    return heap[address(grid, place)];
}

// Four samples from `start` to the right.
fn run(grid: Grid, start: vec2i) -> vec4f {
    let row = grid.start + u32(clamp(start.y, 0, grid.size.y - 1) * grid.size.x);
    let places = row + vec4u(clamp(start.x + vec4i(0, 1, 2, 3), vec4i(), vec4i(grid.size.x - 1)));
    return vec4f(heap[places.x], heap[places.y], heap[places.z], heap[places.w]);
}

// Keys' weights for the four samples around a place that lies this `share` of the way between the middle two.
fn cubic(share: f32) -> vec4f {
    let near = vec2f(share, 1.0 - share);
    let inner = ((CUBIC + 2.0) * near - (CUBIC + 3.0)) * near * near + 1.0;
    let outer = CUBIC * near * near.yx * near.yx;
    return vec4f(outer.x, inner, outer.y);
}

// The step to each of three by three places, in reading order.
fn around(index: i32) -> vec2i {
    return vec2i(index % 3, index / 3) - 1;
}

fn cells(level: u32) -> vec2i {
    return (plan.levels[level].size + CELL - 1) / CELL;
}

fn vector_address(flow: u32, side: u32, level: u32, cell: vec2i) -> u32 {
    return plan.flows + (2u * flow + side) * plan.flow_length + 2u * index_of(cells(level), cell);
}

fn vector_at(place: u32) -> vec2f {
    return vec2f(heap[place], heap[place + 1u]);
}

// The motion of a finished flow at a `place`, both in samples of luma.
fn flow_at(flow: u32, place: vec2f) -> vec2f {
    let cell = vec2i(floor(place / (SCALE * f32(CELL))));
    return vector_at(vector_address(flow, 0u, FINEST, cell)) * SCALE;
}

// The interpolator's own room has a one for each sample of a title, a one for each lost cell, and each cell's path.
const PATH_FLOATS = 5u;

fn titles() -> Grid {
    return Grid(plan.levels[0].size, plan.rest, 0u);
}

fn lost_cells() -> Grid {
    let size = plan.levels[0].size;
    return Grid(cells(FINEST), plan.rest + u32(size.x * size.y), 0u);
}

// Whether the two pictures have too little in common for any between them.
fn is_lost_whole() -> bool {
    let all_cells = cells(FINEST);
    return f32(atomicLoad(&counters[0])) > MOST_LOST_SHARE * f32(all_cells.x * all_cells.y);
}

fn path_address(cell: vec2i) -> u32 {
    let lost = lost_cells();
    return lost.start + u32(lost.size.x * lost.size.y) + PATH_FLOATS * index_of(lost.size, cell);
}
