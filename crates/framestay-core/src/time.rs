//! Exact time: fractions, timestamps, and times as people write them.

use crate::ParseError;
use std::time::Duration;

/// A positive fraction: a clock's tick in seconds, a frame rate or a pixel aspect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fraction {
    numerator: i32,
    denominator: i32,
}

impl Fraction {
    /// The number one.
    pub const ONE: Self = Self { numerator: 1, denominator: 1 };
    /// The tick of a [`Duration`].
    pub const NANOSECOND: Self = Self { numerator: 1, denominator: 1_000_000_000 };
    /// The tick of times that belong to a whole file.
    pub const MICROSECOND: Self = Self { numerator: 1, denominator: 1_000_000 };

    /// `None` unless both numbers are positive; files say 0/1 or 0/0 for "unknown".
    pub const fn new(numerator: i32, denominator: i32) -> Option<Self> {
        if numerator > 0 && denominator > 0 { Some(Self { numerator, denominator }) } else { None }
    }

    /// The numerator and the denominator.
    pub const fn parts(self) -> (i32, i32) {
        (self.numerator, self.denominator)
    }

    /// One divided by this.
    pub const fn inverse(self) -> Self {
        Self { numerator: self.denominator, denominator: self.numerator }
    }

    /// This times `numerator` over `denominator`, unless that cannot be written in 32 bits.
    pub fn times(self, numerator: i32, denominator: i32) -> Option<Self> {
        let top = i64::from(self.numerator) * i64::from(numerator);
        let bottom = i64::from(self.denominator) * i64::from(denominator);
        let mut common = top;
        let mut rest = bottom;
        while rest != 0 {
            (common, rest) = (rest, common % rest);
        }
        Self::new(top.checked_div(common)?.try_into().ok()?, (bottom / common).try_into().ok()?)
    }

    /// The first of the fractions that approach a positive `value` to lie within a millionth of it.
    pub fn near(value: f64) -> Option<Self> {
        // The convergents of its continued fraction, each as a numerator and a denominator.
        let mut earlier = [0.0, 1.0];
        let mut last = [1.0, 0.0];
        let mut rest = value;
        while (last[0] / last[1] / value - 1.0).abs() > 1e-6 {
            let next = [0, 1].map(|part| rest.floor() * last[part] + earlier[part]);
            earlier = std::mem::replace(&mut last, next);
            rest = rest.fract().recip();
        }
        Self::new(last[0] as i32, last[1] as i32)
    }

    /// The nearest floating-point number.
    pub fn value(self) -> f64 {
        f64::from(self.numerator) / f64::from(self.denominator)
    }
}

/// A point or a length of time, as whole ticks of some clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timestamp {
    /// May be negative, as for audio that primes a decoder.
    pub ticks: i64,
    /// Seconds per tick.
    pub time_base: Fraction,
}

impl Timestamp {
    /// The start of the timeline.
    pub const ZERO: Self = Self::new(0, Fraction::ONE);

    /// `ticks` of `time_base` seconds each.
    pub const fn new(ticks: i64, time_base: Fraction) -> Self {
        Self { ticks, time_base }
    }

    /// The nearest tick of another clock. Saturates at the ends of `i64`.
    pub fn ticks_of(self, time_base: Fraction) -> i64 {
        let dividend = i128::from(self.ticks)
            * i128::from(self.time_base.numerator)
            * i128::from(time_base.denominator);
        let divisor = i128::from(self.time_base.denominator) * i128::from(time_base.numerator);
        let nearest = (dividend + divisor / 2).div_euclid(divisor);
        nearest.clamp(i64::MIN.into(), i64::MAX.into()) as i64
    }

    /// The same time on another clock, to its nearest tick.
    pub fn on(self, time_base: Fraction) -> Self {
        Self::new(self.ticks_of(time_base), time_base)
    }

    /// The time from zero, to the nanosecond. Negative times give zero.
    pub fn to_duration(self) -> Duration {
        Duration::from_nanos(self.ticks_of(Fraction::NANOSECOND).max(0) as u64)
    }

    /// How much too early a time may be for [`periods`](Self::periods).
    pub const PERIOD_ROUNDING: Duration = Duration::from_micros(500);

    /// How many whole `interval`s lie between zero and this time. One that a millisecond clock has rounded down counts.
    pub fn periods(self, interval: Duration) -> u128 {
        (self.to_duration() + Self::PERIOD_ROUNDING).as_nanos() / interval.as_nanos().max(1)
    }

    /// From this time until a `duration` on the same clock has passed.
    pub fn span(self, duration: Self) -> std::ops::Range<Duration> {
        let end = Self { ticks: self.ticks.saturating_add(duration.ticks), ..self };
        self.to_duration()..end.to_duration()
    }
}

impl From<Duration> for Timestamp {
    fn from(duration: Duration) -> Self {
        Self::new(duration.as_nanos().try_into().unwrap_or(i64::MAX), Fraction::NANOSECOND)
    }
}

/// Reads a time written as `90`, `1.5`, `1:30` or `00:01:30.500`, exact to the nanosecond.
pub fn parse_time(text: &str) -> Result<Duration, ParseError> {
    read_time(text)
        .ok_or_else(|| ParseError::new(text, "a time like 90, 1.5, 1:30 or 00:01:30.500"))
}

fn read_time(text: &str) -> Option<Duration> {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let (clock, decimals) = match text.split_once('.') {
        Some(("", decimals)) if !decimals.is_empty() => ("0", decimals),
        Some(parts) => parts,
        None => (text, ""),
    };

    let mut seconds = 0u64;
    for (index, field) in clock.split(':').enumerate() {
        let value: u32 = field.parse().ok().filter(|_| is_digits(field))?;
        if index > 2 || (index > 0 && value >= 60) {
            return None;
        }
        seconds = seconds * 60 + u64::from(value);
    }

    let nanoseconds = format!("{decimals:0<9.9}").parse().ok().filter(|_| is_digits(decimals))?;
    Some(Duration::new(seconds, nanoseconds))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_written_form_is_read_exactly() {
        let forms = [
            ("90", 90_000),
            ("1.5", 1_500),
            (".25", 250),
            ("1:30", 90_000),
            ("01:01:30.100", 3_690_100),
        ];
        for (text, milliseconds) in forms {
            assert_eq!(parse_time(text), Ok(Duration::from_millis(milliseconds)), "{text}");
        }
    }

    #[test]
    fn other_text_is_refused() {
        for text in ["", ".", "-1", "+1", "1:60", "1:2:3:4", "1.2.3", "1:", "1e3", "nan", "1.é"] {
            assert!(parse_time(text).is_err(), "{text}");
        }
    }

    #[test]
    fn changing_clocks_does_not_drift() {
        let frame = Fraction::new(1001, 24_000).unwrap();
        let mpeg = Fraction::new(1, 90_000).unwrap();
        assert_eq!(Timestamp::new(24_000_000, frame).ticks_of(mpeg), 90_090_000_000);
        assert_eq!(Timestamp::new(-1, frame).ticks_of(mpeg), -3754);
        assert_eq!(Timestamp::new(i64::MAX, Fraction::ONE).ticks_of(mpeg), i64::MAX);
    }
}
