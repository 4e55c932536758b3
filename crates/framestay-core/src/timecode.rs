//! SMPTE timecode (ST 12-1).

use crate::ParseError;
use crate::time::{Fraction, Timestamp};
use std::{fmt, str::FromStr};

/// The label of a frame. Written `01:00:10:12`, or `01:00:10;12` for drop-frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Timecode {
    /// Hours, minutes, seconds and frames.
    fields: [u16; 4],
    drops: bool,
}

/// The part of a video to take, by the labels of its frames. Each stands in for the time of the same name.
///
/// The labels count on from the video's own timecode, or from `00:00:00:00` if it has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TimecodeRange {
    /// The first frame to take.
    pub start: Option<Timecode>,
    /// The first frame to leave out.
    pub end: Option<Timecode>,
    /// How much to take.
    pub duration: Option<Timecode>,
}

impl Timecode {
    /// A label as files have it, whose fields may be out of range.
    #[doc(hidden)]
    pub fn from_tag(text: &str) -> Option<Self> {
        let fields: Vec<_> =
            text.split([':', ';', '.']).map(|field| field.parse().ok()).collect::<Option<_>>()?;
        Some(Self { fields: fields.try_into().ok()?, drops: text.contains([';', '.']) })
    }

    /// The frames from `first` to this one at `rate`, which go on past midnight. `None` if no frame has this label.
    #[doc(hidden)]
    pub fn frames_after(self, first: Self, rate: Fraction) -> Option<i64> {
        let counting = Counting::new(rate, first.drops);
        let number = counting.number(self.fields.map(i64::from));
        let exists = counting.label(number).fields == self.fields;
        let later = number - counting.number(first.fields.map(i64::from));
        exists.then(|| later.rem_euclid(counting.day()))
    }

    /// The label of the frame that comes `later` than this one, in video that goes from one of the two `rates` to the
    /// other.
    #[doc(hidden)]
    pub fn advanced(self, later: Timestamp, rates: [Fraction; 2]) -> Self {
        let [hours, minutes, seconds, frames] = self.fields.map(i64::from);
        let [from, to] = rates.map(|rate| Counting::new(rate, self.drops));
        let first = to.number([hours, minutes, seconds, frames * to.per_second / from.per_second]);
        to.label(first.saturating_add(later.ticks_of(rates[1].inverse())))
    }

    /// Midnight, counted in the same way.
    #[doc(hidden)]
    pub fn zero(self) -> Self {
        Self { fields: [0; 4], ..self }
    }
}

impl fmt::Display for Timecode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [hours, minutes, seconds, frames] = self.fields;
        let mark = if self.drops { ';' } else { ':' };
        write!(formatter, "{hours:02}:{minutes:02}:{seconds:02}{mark}{frames:02}")
    }
}

impl FromStr for Timecode {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let is_in_range = |&Self { fields: [hours, minutes, seconds, frames], .. }: &Self| {
            hours < 24 && minutes < 60 && seconds < 60 && frames < 1000
        };
        // `00:01:30.500` is a time.
        let label = if text.contains(['.', '+']) { None } else { Self::from_tag(text) };
        label
            .filter(is_in_range)
            .ok_or_else(|| ParseError::new(text, "a timecode like 01:00:10:12"))
    }
}

impl From<Timecode> for String {
    fn from(label: Timecode) -> Self {
        label.to_string()
    }
}

impl TryFrom<String> for Timecode {
    type Error = ParseError;

    fn try_from(text: String) -> Result<Self, ParseError> {
        text.parse()
    }
}

/// A rate at which frames are labelled.
#[derive(Clone, Copy)]
struct Counting {
    /// Labels in a second.
    per_second: i64,
    /// Labels that are skipped at the start of each minute but every tenth.
    dropped: i64,
}

impl Counting {
    fn new(rate: Fraction, drops: bool) -> Self {
        let per_second = (rate.value().round() as i64).max(1);
        Self {
            per_second,
            dropped: if drops && per_second % 30 == 0 { per_second / 15 } else { 0 },
        }
    }

    fn number(self, [hours, minutes, seconds, frames]: [i64; 4]) -> i64 {
        let minutes = hours * 60 + minutes;
        (minutes * 60 + seconds) * self.per_second + frames
            - self.dropped * (minutes - minutes / 10)
    }

    /// The frames in a day.
    fn day(self) -> i64 {
        self.number([24, 0, 0, 0])
    }

    fn label(self, number: i64) -> Timecode {
        let minute = 60 * self.per_second - self.dropped;
        let ten_minutes = 10 * minute + self.dropped;
        let number = number.rem_euclid(self.day());
        let short_minutes =
            9 * (number / ten_minutes) + (number % ten_minutes - self.dropped).max(0) / minute;

        let count = number + self.dropped * short_minutes;
        let seconds = count / self.per_second;
        let frames = count % self.per_second;
        let fields = [seconds / 3600, seconds / 60 % 60, seconds % 60, frames];
        Timecode { fields: fields.map(|field| field as u16), drops: self.dropped > 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NTSC: Fraction = Fraction::new(30_000, 1001).unwrap();
    const PAL: Fraction = Fraction::new(25, 1).unwrap();

    fn label(text: &str) -> Timecode {
        text.parse().unwrap()
    }

    fn after(text: &str, frames: i64, rate: Fraction) -> String {
        label(text).advanced(Timestamp::new(frames, rate.inverse()), [rate; 2]).to_string()
    }

    #[test]
    fn drop_frame_skips_two_labels_a_minute_but_in_every_tenth() {
        assert_eq!(after("00:00:59;29", 1, NTSC), "00:01:00;02");
        assert_eq!(after("00:09:59;29", 1, NTSC), "00:10:00;00");
        assert_eq!(after("01:00:00;00", 107_892, NTSC), "02:00:00;00");
        assert_eq!(after("00:00:59:29", 1, NTSC), "00:01:00:00");
    }

    #[test]
    fn labels_wrap_at_midnight_and_follow_a_new_rate() {
        assert_eq!(after("23:59:59:24", 2, PAL), "00:00:00:01");
        let rates = [PAL, Fraction::new(50, 1).unwrap()];
        assert_eq!(label("10:00:00:12").advanced(Timestamp::ZERO, rates), label("10:00:00:24"));
    }

    #[test]
    fn frames_are_counted_as_the_first_label_counts_them() {
        let frames = |first, later, rate| label(later).frames_after(label(first), rate);
        assert_eq!(frames("01:00:59;28", "01:01:00:02", NTSC), Some(2));
        assert_eq!(frames("01:00:59;28", "01:01:00;00", NTSC), None);
        assert_eq!(frames("23:59:59:24", "00:00:01:00", PAL), Some(26));
        assert_eq!(frames("00:00:00:00", "00:00:00:25", PAL), None);
    }

    #[test]
    fn a_time_is_no_timecode() {
        for text in ["noon", "00:01:30.500", "1:30", "24:00:00:00", "00:60:00:00", "0:0:0:0:0"] {
            assert!(text.parse::<Timecode>().is_err(), "{text}");
        }
    }
}
