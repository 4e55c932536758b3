//! The codebooks of a slice's levels. Each number has the one that the last number of its kind calls for.

/// A Rice code up to a quotient, and an exponential Golomb code beyond.
#[derive(Clone, Copy)]
pub struct Codebook {
    /// The last quotient that has a Rice code.
    pub last: u32,
    /// The order of the Rice code.
    pub rice: u32,
    /// The order of the exponential Golomb code.
    pub golomb: u32,
}

const fn book(last: u32, rice: u32, golomb: u32) -> Codebook {
    Codebook { last, rice, golomb }
}

/// The codebook of the DC level of a component's first block.
pub const FIRST_DC: Codebook = book(0, 5, 6);

/// The change of the DC level that a component's first change is taken to follow.
pub const DC_CHANGE_BEFORE_FIRST: i32 = 3;
/// The run of zeros that a component's first run is taken to follow.
pub const RUN_BEFORE_FIRST: u32 = 4;
/// The magnitude that a component's first AC level is taken to follow.
pub const LEVEL_BEFORE_FIRST: u32 = 2;

pub fn for_dc_change(last_change: i32) -> Codebook {
    match last_change.unsigned_abs() {
        0 => book(0, 0, 1),
        1 => book(0, 1, 2),
        2 => book(1, 2, 3),
        _ => book(0, 3, 4),
    }
}

pub fn for_run(last_run: u32) -> Codebook {
    match last_run {
        0 | 1 => book(2, 0, 1),
        2 | 3 => book(1, 0, 1),
        4 => book(0, 0, 1),
        5..=8 => book(1, 1, 2),
        9..=14 => book(0, 1, 2),
        _ => book(0, 2, 3),
    }
}

pub fn for_level(last_level: u32) -> Codebook {
    match last_level {
        1 => book(2, 0, 2),
        2 => book(1, 0, 1),
        3 => book(2, 0, 1),
        4 => book(0, 0, 1),
        5..=8 => book(0, 1, 2),
        _ => book(0, 2, 3),
    }
}
