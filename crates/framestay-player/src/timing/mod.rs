//! When each picture is drawn. These are pure state machines: they are told the time, and touch nothing.
//!
//! A `now` counts from any fixed moment of the system's clock. Every other time is one of the file.

mod clock;
mod pairing;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;
mod transport;
mod verdict;

pub use clock::{ClockSource, Heard};
pub use pairing::{Pair, Pairing};
pub use transport::{Command, Decision, Transport};

use std::time::Duration;

/// Something that is on screen from `time` until `end`.
#[derive(Clone, Debug, PartialEq)]
pub struct Timed<T> {
    pub time: Duration,
    pub end: Duration,
    pub content: T,
}

/// How much later the first is than the second.
fn seconds_after(time: Duration, other: Duration) -> f64 {
    time.as_secs_f64() - other.as_secs_f64()
}
