//! A time on the command line.

use framestay::{ParseError, Timecode, parse_time};
use std::str::FromStr;
use std::time::Duration;

#[derive(Clone, Copy)]
pub enum Moment {
    Time(Duration),
    Timecode(Timecode),
}

impl FromStr for Moment {
    type Err = ParseError;

    /// Timecode has four fields, and a time at most three.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        if text.split([':', ';']).count() > 3 {
            text.parse().map(Self::Timecode)
        } else {
            parse_time(text).map(Self::Time)
        }
    }
}

impl Moment {
    /// The moment as a time or as timecode, for the two fields that settings have for it.
    pub fn forms(self) -> (Option<Duration>, Option<Timecode>) {
        match self {
            Self::Time(time) => (Some(time), None),
            Self::Timecode(label) => (None, Some(label)),
        }
    }
}
