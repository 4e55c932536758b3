// Copies the newest whole pose out of the ring that the host keeps writing.
//
// Each word of the ring has half a word of the pose, and above it a tag from the pose's sequence number. A slot whose
// tags all agree is whole, in whatever order its words were written and read.

// `SLOTS`, `POSE_WORDS` and `SEQUENCE_WORD` in latch.rs.
const SLOTS = 4u;
const POSE_WORDS = 32u;
const SEQUENCE_WORD = 14u;

@group(0) @binding(0) var<storage, read_write> ring: array<atomic<u32>, SLOTS * POSE_WORDS * 2u>;
@group(0) @binding(1) var<storage, read_write> latched: array<u32, POSE_WORDS>;

var<workgroup> words: array<array<u32, POSE_WORDS>, SLOTS>;
var<workgroup> tags: array<array<vec2u, POSE_WORDS>, SLOTS>;
var<workgroup> newest: u32;

fn is_whole(slot: u32) -> bool {
    let tag = words[slot][SEQUENCE_WORD] & 0xffffu;
    var agree = true;
    for (var word = 0u; word < POSE_WORDS; word++) {
        agree &= all(tags[slot][word] == vec2u(tag));
    }
    return agree;
}

// `SLOTS` if none is newer than the pose that is already latched. Sequence numbers may wrap.
fn newest_slot() -> u32 {
    var best = SLOTS;
    var best_sequence = latched[SEQUENCE_WORD];
    for (var slot = 0u; slot < SLOTS; slot++) {
        let sequence = words[slot][SEQUENCE_WORD];
        if bitcast<i32>(sequence - best_sequence) > 0 && is_whole(slot) {
            best = slot;
            best_sequence = sequence;
        }
    }
    return best;
}

// The host's memory is far away, so all of the ring is read at once, and only once.
@compute @workgroup_size(POSE_WORDS, SLOTS)
fn latch(@builtin(local_invocation_id) id: vec3u, @builtin(local_invocation_index) index: u32) {
    let low = atomicLoad(&ring[2u * index]);
    let high = atomicLoad(&ring[2u * index + 1u]);
    words[id.y][id.x] = (low & 0xffffu) | (high << 16u);
    tags[id.y][id.x] = vec2u(low, high) >> vec2u(16u);
    workgroupBarrier();

    if index == 0u {
        newest = newest_slot();
    }
    storageBarrier();
    workgroupBarrier();

    if id.y == newest {
        latched[id.x] = words[id.y][id.x];
    }
}
