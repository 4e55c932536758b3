// Reading the bits of one component of a slice. Zeros follow its last byte, whatever the packet has there.

const LONGEST_CODE = 32u;

// The next bit and the end, from the start of the packet.
var<private> position: u32;
var<private> end: u32;
// Where the packet begins in the frame's words.
var<private> packet: u32;
var<private> has_long_code: bool;

// A Rice code of the order `rice` up to the quotient `last`, and an exponential Golomb code of the order `golomb` beyond.
struct Codebook {
    last: u32,
    rice: u32,
    golomb: u32,
}

fn start_reading(slice: u32, component: u32) {
    packet = frame.slices * SLICE_WORDS;
    position = 8u * start_of_component(slice, component);
    end = 8u * start_of_component(slice, component + 1u);
    has_long_code = false;
}

// Whether a code has been too long, or has gone past the end.
fn is_damaged() -> bool {
    return has_long_code || position > end;
}

// The bitstream puts the highest byte first, and a GPU the lowest.
fn packet_word(index: u32) -> u32 {
    let word = frame.words[packet + index];
    let pairs = (word << 16u) | (word >> 16u);
    return ((pairs & 0x00ff00ffu) << 8u) | ((pairs >> 8u) & 0x00ff00ffu);
}

// The next 32 bits, which are not taken. The host leaves room for two words after the packet.
fn peek() -> u32 {
    let first = min(position, end);
    let offset = first % 32u;
    let bits = (packet_word(first / 32u) << offset) | (packet_word(first / 32u + 1u) >> 1u >> (31u - offset));
    let left = end - first;
    return select(bits & ~(0xffffffffu >> left), bits, left >= 32u);
}

// Takes from 1 to 32 bits.
fn take(count: u32) -> u32 {
    let value = peek() >> (32u - count);
    position += count;
    return value;
}

// Takes the code that the next `bits` begin with. Both kinds are worked out, as neighbours rarely have the same.
fn take_code(bits: u32, book: Codebook) -> u32 {
    let zeros = countLeadingZeros(bits);
    let is_rice = zeros <= book.last;
    let length = select(2u * zeros - book.last + book.golomb, zeros + 1u + book.rice, is_rice);
    has_long_code = has_long_code || length > LONGEST_CODE;
    position += length;

    let digits = bits >> (32u - min(length, LONGEST_CODE));
    let by_rice = digits - (1u << book.rice) + (zeros << book.rice);
    let by_golomb = digits - (1u << book.golomb) + ((book.last + 1u) << book.rice);
    return select(by_golomb, by_rice, is_rice);
}
