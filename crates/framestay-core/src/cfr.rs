//! A constant frame rate, and which pictures fill its frames.

use crate::ParseError;
use crate::speed::Speed;
use crate::time::{Fraction, Timestamp};
use std::ops::RangeInclusive;
use std::str::FromStr;

/// Matroska counts in milliseconds, so it has no room for more.
const RATES: RangeInclusive<f64> = 0.001..=1000.0;

/// The whole rates that NTSC slows by 1000/1001, and that people then write rounded.
const SLOWED: [i32; 6] = [15, 24, 30, 48, 60, 120];

/// How much later than a frame a picture may begin and still fill it, in twentieths of the shorter of
/// the two intervals. Between the usual rates no picture begins near there, as some do at a half, so
/// times that were rounded or that jitter do not change the pattern.
const LATENESS: i64 = 9;

/// The nanoseconds by which a picture's time may be off, as Matroska rounds it to milliseconds.
const ROUNDING: i64 = 1_000_000;

/// Frames a second. Written `25`, `12.5` or `30000/1001`; `23.976`, `29.97` and the like are NTSC's rates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct FrameRate(Fraction);

impl FrameRate {
    /// So many `frames` in so many `seconds`, if that is from 0.001 to 1,000 a second.
    pub fn new(frames: u32, seconds: u32) -> Option<Self> {
        let rate = Fraction::ONE.times(frames.try_into().ok()?, seconds.try_into().ok()?)?;
        RATES.contains(&rate.value()).then_some(Self(rate))
    }

    /// The rate as a fraction.
    #[doc(hidden)]
    pub fn fraction(self) -> Fraction {
        self.0
    }

    /// The frames that an output of this rate has for each second of an input which it plays at `speed`.
    #[doc(hidden)]
    pub fn in_source(self, speed: Speed) -> Self {
        let (input, output) = speed.fraction().parts();
        let exact = self.0.times(output, input);
        Self(
            exact
                .or_else(|| Fraction::near(self.0.value() / speed.fraction().value()))
                .unwrap_or(self.0),
        )
    }

    fn from_decimal(text: &str) -> Option<Self> {
        let (whole, decimals) = text.split_once('.').unwrap_or((text, ""));
        let scale = 10u32.checked_pow(decimals.len().try_into().ok()?)?;
        let written = Self::new(format!("{whole}{decimals}").parse().ok()?, scale)?;

        let slowed = SLOWED.iter().filter_map(|&rate| Fraction::new(rate * 1000, 1001));
        let is_meant = |rate: &Fraction| (rate.value() - written.0.value()).abs() < 0.006;
        Some(slowed.into_iter().find(is_meant).map_or(written, Self))
    }
}

/// As in `30000/1001`.
impl std::fmt::Display for FrameRate {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (frames, seconds) = self.0.parts();
        write!(formatter, "{frames}/{seconds}")
    }
}

impl From<FrameRate> for String {
    fn from(rate: FrameRate) -> Self {
        rate.to_string()
    }
}

impl TryFrom<String> for FrameRate {
    type Error = ParseError;

    fn try_from(text: String) -> Result<Self, ParseError> {
        text.parse()
    }
}

impl FromStr for FrameRate {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let rate = match text.split_once('/') {
            Some((frames, seconds)) => (frames.parse().ok().zip(seconds.parse().ok()))
                .and_then(|(frames, seconds)| Self::new(frames, seconds)),
            None => Self::from_decimal(text),
        };
        rate.ok_or_else(|| {
            ParseError::new(text, "a rate from 0.001 to 1000, like 25, 29.97 or 30000/1001")
        })
    }
}

/// The frames of a constant rate, which begin at time zero. Each shows the picture that is on screen
/// just after it begins, so the choice follows from times alone.
#[derive(Clone, Copy, Debug)]
pub struct CfrConverter {
    rate: Fraction,
    /// How long after its beginning a frame takes its picture, in nanoseconds.
    lateness: i64,
}

impl CfrConverter {
    /// Frames at `rate`, for pictures that usually come at `usual`.
    pub fn new(FrameRate(rate): FrameRate, usual: Fraction) -> Self {
        let [first, second] = [rate, usual]
            .map(|rate| Timestamp::new(LATENESS, rate.inverse()).ticks_of(Fraction::NANOSECOND));
        Self { rate, lateness: first.min(second) / 20 }
    }

    /// The same frames, where each is made of the picture that it begins in and the next.
    pub fn for_interpolation(self) -> Self {
        Self { lateness: self.lateness.min(ROUNDING), ..self }
    }

    /// How far a frame at `time` lies on the way from an `earlier` picture, at 0, to a `later` one, at 1. A frame that
    /// misses the earlier one only by rounding is that picture.
    pub fn phase(self, time: Timestamp, [earlier, later]: [Timestamp; 2]) -> f32 {
        let start = earlier.ticks_of(Fraction::NANOSECOND);
        let since = time.ticks_of(Fraction::NANOSECOND).saturating_sub(start);
        let gap = later.ticks_of(Fraction::NANOSECOND).saturating_sub(start);
        if since <= self.lateness { 0.0 } else { (since as f32 / gap.max(1) as f32).min(1.0) }
    }

    /// How far the phase moves from one frame to the next between two pictures.
    pub fn phase_step(self, [earlier, later]: [Timestamp; 2]) -> f32 {
        let gap = later
            .ticks_of(Fraction::NANOSECOND)
            .saturating_sub(earlier.ticks_of(Fraction::NANOSECOND));
        (1e9 / (gap.max(1) as f64 * self.rate.value())).min(1.0) as f32
    }

    /// Frames a second.
    pub fn rate(self) -> Fraction {
        self.rate
    }

    /// How many frames are filled by the end of a picture that is on screen from `time` for `duration`.
    pub fn frames_through(self, time: Timestamp, duration: Timestamp) -> u64 {
        let end = Timestamp::new(time.ticks.saturating_add(duration.ticks), time.time_base);
        let nanoseconds = end.ticks_of(Fraction::NANOSECOND).saturating_sub(self.lateness).max(0);
        let (frames, seconds) = self.rate.parts();
        (nanoseconds as u128 * frames as u128).div_ceil(seconds as u128 * 1_000_000_000) as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many frames each picture of one second fills, where their times are rounded to milliseconds.
    fn repeats(from: i32, to: &str) -> Vec<u64> {
        let usual = Fraction::new(from, 1).unwrap();
        let time_base = Fraction::new(1, 1000).unwrap();
        let cfr = CfrConverter::new(to.parse().unwrap(), usual);
        let start = |picture: i32| Timestamp::new(picture.into(), usual.inverse()).on(time_base);
        let before = |picture| cfr.frames_through(start(picture), Timestamp::new(0, time_base));
        (0..from).map(|picture| before(picture + 1) - before(picture)).collect()
    }

    #[test]
    fn rounded_times_give_even_patterns() {
        assert_eq!(repeats(30, "30"), [1; 30]);
        assert_eq!(repeats(60, "30"), [1, 0].repeat(30));
        assert_eq!(repeats(30, "60"), [2; 30]);
        assert_eq!(repeats(24, "60"), [3, 2].repeat(12));
        assert_eq!(repeats(60, "24"), [1, 0, 1, 0, 0].repeat(12));
    }

    #[test]
    fn interpolated_frames_lie_at_their_own_times_and_rounding_moves_no_picture() {
        let film = Fraction::new(24, 1).unwrap();
        let cfr = CfrConverter::new("60".parse().unwrap(), film).for_interpolation();
        let milliseconds = Fraction::new(1, 1000).unwrap();
        let start = |picture| Timestamp::new(picture, film.inverse()).on(milliseconds);
        let before = |picture| cfr.frames_through(start(picture), Timestamp::new(0, milliseconds));
        let mut tenths = Vec::new();
        for picture in 0..24 {
            for frame in before(picture)..before(picture + 1) {
                let time = Timestamp::new(frame as i64, cfr.rate().inverse());
                let phase = cfr.phase(time, [start(picture), start(picture + 1)]);
                assert_eq!(phase == 0.0, frame % 5 == 0);
                tenths.push((10.0 * phase).round() as u8);
            }
        }
        assert_eq!(tenths, [0, 4, 8, 2, 6].repeat(12));
    }

    #[test]
    fn a_day_of_ntsc_does_not_drift() {
        let ntsc = Fraction::new(30_000, 1001).unwrap();
        let [time, duration] = [2_589_407, 1].map(|frames| Timestamp::new(frames, ntsc.inverse()));
        assert_eq!(
            CfrConverter::new(FrameRate(ntsc), ntsc).frames_through(time, duration),
            2_589_408
        );
    }

    #[test]
    fn rates_are_read_as_people_mean_them() {
        let forms = [
            ("25", (25, 1)),
            ("12.50", (25, 2)),
            (".5", (1, 2)),
            ("23.976", (24_000, 1001)),
            ("23.98", (24_000, 1001)),
            ("59.94", (60_000, 1001)),
            ("29.9", (299, 10)),
            ("2997/100", (2997, 100)),
        ];
        for (text, parts) in forms {
            assert_eq!(text.parse::<FrameRate>().unwrap().0.parts(), parts, "{text}");
        }
        for text in ["", ".", "0", "-25", "1001", "1/0", "0/0", "1/2/3", "1.2.3", "nan", "1e2"] {
            assert!(text.parse::<FrameRate>().is_err(), "{text}");
        }
    }
}
