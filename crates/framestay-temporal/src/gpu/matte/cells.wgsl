// The matte's own room: each sample's opacity, and then grids with four floats for each cell of the mask.

// The steadied mask after the cell's colour; the factors on a colour, and then the offset, that give the mask; and the
// background's colour times its weight, and then that. mod.rs has the same numbers.
const STEADIED = 0u;
const FITTED = 1u;
const BACKGROUND = 2u;

fn opacities() -> Grid {
    return Grid(plan.levels[0].size, plan.rest, 0u);
}

fn cell_address(grid: u32, cell: vec2i) -> u32 {
    let size = plan.levels[0].size;
    let area = u32(this_step.mask_size.x * this_step.mask_size.y);
    return plan.rest + u32(size.x * size.y) + 4u * (grid * area + index_of(this_step.mask_size, cell));
}

fn cell_at(grid: u32, cell: vec2i) -> vec4f {
    let first = cell_address(grid, cell);
    return vec4f(heap[first], heap[first + 1u], heap[first + 2u], heap[first + 3u]);
}

fn store_cell(grid: u32, cell: vec2i, value: vec4f) {
    let first = cell_address(grid, cell);
    heap[first] = value.x;
    heap[first + 1u] = value.y;
    heap[first + 2u] = value.z;
    heap[first + 3u] = value.w;
}

// A grid, bilinearly, at a `place` of an image of this `size`.
fn between_cells(grid: u32, place: vec2i, size: vec2i) -> vec4f {
    let in_cells = (vec2f(place) + 0.5) * vec2f(this_step.mask_size) / vec2f(size) - 0.5;
    let first = vec2i(floor(in_cells));
    let share = in_cells - floor(in_cells);
    let upper = mix(cell_at(grid, first), cell_at(grid, first + vec2i(1, 0)), share.x);
    let lower = mix(cell_at(grid, first + vec2i(0, 1)), cell_at(grid, first + 1), share.x);
    return mix(upper, lower, share.y);
}

// The picture's three components at a sample of luma. It is the first in the heap.
fn color_at(place: vec2i) -> vec3f {
    let chroma = place / plan.components[1].subsampling;
    return vec3f(at(plan.components[0].image, place), at(plan.components[1].image, chroma), at(plan.components[2].image, chroma));
}
