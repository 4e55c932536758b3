//! Data rates and sizes, as people write them.

use crate::ParseError;
use std::{fmt, str::FromStr};

/// What the encoder holds steady.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Rate {
    /// A constant rate factor, where lower is better. It is x264's scale on every encoder, and 23 by default.
    Crf(f32),
    /// An average data rate.
    Bitrate(Bitrate),
    /// The best quality at which the whole file, with its audio, is no larger than this.
    TargetSize(FileSize),
}

/// Bits per second. Written `8M`, `2.5M`, `800k` or `64000`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Bitrate(pub u64);

/// Bytes. Written `10MB`, `1.5GB` or `800kB`, which count in thousands, or `8MiB`, which counts in 1,024s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct FileSize(pub u64);

const DECIMAL_PREFIXES: [(&str, f64); 3] = [("k", 1e3), ("m", 1e6), ("g", 1e9)];
const BINARY_PREFIXES: [(&str, f64); 3] =
    [("ki", 1024.0), ("mi", 1024.0 * 1024.0), ("gi", 1024.0 * 1024.0 * 1024.0)];

/// A positive number, which may end in one of the `prefixes`.
fn scaled(text: &str, prefixes: &[(&str, f64)]) -> Option<u64> {
    let lower = text.to_ascii_lowercase();
    let prefixed =
        prefixes.iter().find_map(|&(name, unit)| Some((lower.strip_suffix(name)?, unit)));
    let (number, unit) = prefixed.unwrap_or((&lower, 1.0));
    let number: f64 = number.trim_end().parse().ok()?;
    (number.is_finite() && number > 0.0).then(|| (number * unit).round() as u64)
}

impl FromStr for Bitrate {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let bits = scaled(text, &DECIMAL_PREFIXES);
        bits.map(Self).ok_or_else(|| ParseError::new(text, "bits per second, like 8M or 800k"))
    }
}

impl FromStr for FileSize {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let number = text.strip_suffix(['b', 'B']).unwrap_or(text);
        let bytes = scaled(number, &[DECIMAL_PREFIXES, BINARY_PREFIXES].concat());
        bytes.map(Self).ok_or_else(|| ParseError::new(text, "a size like 10MB, 800kB or 8MiB"))
    }
}

/// As in `9.5MB`, rounded up.
impl fmt::Display for FileSize {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, unit) = match self.0 {
            ..1_000_000 => ("kB", 1_000),
            1_000_000..1_000_000_000 => ("MB", 1_000_000),
            _ => ("GB", 1_000_000_000),
        };
        write!(formatter, "{}{name}", self.0.div_ceil(unit / 10) as f64 / 10.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bitrates_take_decimal_suffixes() {
        assert_eq!("8M".parse(), Ok(Bitrate(8_000_000)));
        assert_eq!("2.5m".parse(), Ok(Bitrate(2_500_000)));
        assert_eq!("800k".parse(), Ok(Bitrate(800_000)));
        assert_eq!("64000".parse(), Ok(Bitrate(64_000)));
        for text in ["", "M", "0", "-1M", "infM", "8MB"] {
            assert!(text.parse::<Bitrate>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_megabyte_is_a_million_bytes() {
        for (text, bytes) in [
            ("10MB", 10_000_000),
            ("10 mb", 10_000_000),
            ("1.5G", 1_500_000_000),
            ("800kB", 800_000),
            ("8MiB", 8_388_608),
            ("4096", 4096),
        ] {
            assert_eq!(text.parse(), Ok(FileSize(bytes)), "{text}");
        }
        for text in ["", "MB", "0MB", "-1MB", "10MBs", "10Mbit"] {
            assert!(text.parse::<FileSize>().is_err(), "{text}");
        }
        assert_eq!(FileSize(9_410_000).to_string(), "9.5MB");
    }
}
