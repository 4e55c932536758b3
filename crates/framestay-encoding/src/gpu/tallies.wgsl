// Where each unit of a row is packed. The kernel's `tally` gives a unit's coded blocks, and its own index if it
// states a QP. The tally of several is the sum of the first, and the last of the second.

// The tally of the rows above.
var<workgroup> earlier_blocks: atomic<u32>;
var<workgroup> last_stating: atomic<u32>;
// The tally of each unit of this row.
var<workgroup> tallies: array<vec2u, MOST_ACROSS>;

fn joined(one: vec2u, other: vec2u) -> vec2u {
    return vec2(one.x + other.x, max(one.y, other.y));
}

// Tallies the row that begins with the `first` unit and has so many `across`, and all before it.
fn tally_row(first: u32, across: u32, index: u32) {
    if index == 0u {
        atomicStore(&earlier_blocks, 0u);
        atomicStore(&last_stating, 0u);
    }
    for (var x = index; x < across; x += INVOCATIONS) {
        tallies[x] = tally(first + x);
    }
    workgroupBarrier();

    var earlier = vec2(0u);
    for (var unit = index; unit < first; unit += INVOCATIONS) {
        earlier = joined(earlier, tally(unit));
    }
    atomicAdd(&earlier_blocks, earlier.x);
    atomicMax(&last_stating, earlier.y);
    workgroupBarrier();
}

// The tally of all units before one column of the row.
fn tally_before(x: u32) -> vec2u {
    var before = vec2(atomicLoad(&earlier_blocks), atomicLoad(&last_stating));
    for (var other = 0u; other < x; other++) {
        before = joined(before, tallies[other]);
    }
    return before;
}
