//! How fast an output plays its input.

use crate::ParseError;
use crate::time::{Fraction, Timestamp};
use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

const FACTORS: RangeInclusive<f64> = 0.01..=100.0;

/// The seconds of the input in each second of the output. Written `0.25`, `2` or `1/3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Speed(Fraction);

impl Speed {
    /// The input's own.
    pub const NORMAL: Self = Self(Fraction::ONE);

    /// So many seconds of the `input` in so many of the `output`, if that is from 0.01 to 100 times as fast.
    pub fn new(input: u32, output: u32) -> Option<Self> {
        Self::of(Fraction::ONE.times(input.try_into().ok()?, output.try_into().ok()?)?)
    }

    fn of(factor: Fraction) -> Option<Self> {
        FACTORS.contains(&factor.value()).then_some(Self(factor))
    }

    /// The factor as a fraction.
    #[doc(hidden)]
    pub fn fraction(self) -> Fraction {
        self.0
    }

    /// How long a `time` of the input takes in the output. It is rounded up, so that the way back leads to the same frame.
    pub fn played(self, time: Duration) -> Duration {
        let (input, output) = self.0.parts();
        of_nanoseconds((time.as_nanos() * output as u128).div_ceil(input as u128))
    }

    /// How much of the input a `time` of the output shows.
    pub fn in_source(self, time: Duration) -> Duration {
        let (input, output) = self.0.parts();
        of_nanoseconds(time.as_nanos() * input as u128 / output as u128)
    }

    /// What so many `ticks` of the input become in the output, on the same clock.
    #[doc(hidden)]
    pub fn played_ticks(self, ticks: i64) -> i64 {
        Timestamp::new(ticks, Fraction::ONE).ticks_of(self.0)
    }
}

fn of_nanoseconds(count: u128) -> Duration {
    count.try_into().map_or(Duration::MAX, Duration::from_nanos)
}

impl Default for Speed {
    fn default() -> Self {
        Self::NORMAL
    }
}

/// As in `1/4`.
impl std::fmt::Display for Speed {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (input, output) = self.0.parts();
        write!(formatter, "{input}/{output}")
    }
}

impl From<Speed> for String {
    fn from(speed: Speed) -> Self {
        speed.to_string()
    }
}

impl TryFrom<String> for Speed {
    type Error = ParseError;

    fn try_from(text: String) -> Result<Self, ParseError> {
        text.parse()
    }
}

impl FromStr for Speed {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let speed = match text.split_once('/') {
            Some((input, output)) => input
                .parse()
                .ok()
                .zip(output.parse().ok())
                .and_then(|(input, output)| Self::new(input, output)),
            None => text
                .parse()
                .ok()
                .filter(|factor| FACTORS.contains(factor))
                .and_then(Fraction::near)
                .map(Self),
        };
        speed.ok_or_else(|| ParseError::new(text, "a factor from 0.01 to 100, like 0.25, 2 or 1/3"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_become_the_fractions_that_they_stand_for() {
        let parse = |text: &str| text.parse::<Speed>().ok().map(String::from);
        for (text, fraction) in [
            ("0.25", "1/4"),
            ("2", "2/1"),
            ("0.3333333333", "1/3"),
            ("1.001", "1001/1000"),
            ("50/48", "25/24"),
        ] {
            assert_eq!(parse(text).as_deref(), Some(fraction));
        }
        for text in ["0", "-1", "101", "nan", "1/0", "fast"] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
