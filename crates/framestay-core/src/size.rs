//! Picture sizes, and fitting a shape into the box that the user asks for.

pub mod headers;

use crate::ParseError;
use std::{fmt, str::FromStr};

/// The longest side of any picture that is read or written, in pixels.
pub const MAX_SIDE: u32 = 16_384;

/// The most pixels in a picture. FFmpeg refuses a little above this, so that byte counts fit 31 bits.
pub const MAX_AREA: u64 = 260_000_000;

/// The whole of a side, in the units of [`SizeLimit::Share`].
const WHOLE_SHARE: u32 = 10_000;

/// A size that is past the limits.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("{0}, past the limit of {MAX_SIDE} pixels a side and {millions} million in all", millions = MAX_AREA / 1_000_000)]
pub struct TooLarge(Size);

/// A width and a height, in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Size {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
}

impl Size {
    /// A size of `width` by `height`.
    pub const fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }

    /// The number of pixels.
    pub const fn area(self) -> u64 {
        self.width as u64 * self.height as u64
    }

    /// Itself, if a picture may be this large.
    pub fn within_limits(self) -> Result<Self, TooLarge> {
        let fits = self.width.max(self.height) <= MAX_SIDE && self.area() <= MAX_AREA;
        fits.then_some(self).ok_or(TooLarge(self))
    }

    /// The size after a quarter turn.
    pub const fn transposed(self) -> Self {
        Self::new(self.height, self.width)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}x{}", self.width, self.height)
    }
}

/// The box that the output must fit. The picture keeps its shape, and grows or shrinks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum SizeLimit {
    /// This box, whichever way up the video is. Written `1280x720`.
    Box(Size),
    /// The 16:9 box of this many lines, turned for portrait video. Written `1080p`.
    Lines(u32),
    /// So many hundredths of a percent of each side. Written `50%`.
    Share(u32),
    /// This very size, for a job that must match another's.
    #[doc(hidden)]
    Exactly(Size),
}

impl FromStr for SizeLimit {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let lower = text.to_ascii_lowercase();
        if let Some(percent) = text.strip_suffix('%') {
            let share = percent.parse().map(|percent: f64| (100.0 * percent).round() as u32);
            let limit = share.ok().map(Self::Share).filter(|&limit| is_valid(limit));
            return limit.ok_or_else(|| ParseError::new(text, "a share from 1% to 800%"));
        }
        let limit = match (lower.strip_suffix('p'), lower.split_once('x')) {
            (Some(lines), _) => lines.parse().ok().map(Self::Lines),
            (None, Some((width, height))) => (width.parse().ok().zip(height.parse().ok()))
                .map(|(width, height)| Self::Box(Size::new(width, height))),
            (None, None) => None,
        };

        limit.filter(|&limit| is_valid(limit)).ok_or_else(|| {
            let expected = format!(
                "WxH or a name like 1080p, with sides from 2 to {MAX_SIDE}, or a share like 50%"
            );
            ParseError::new(text, expected)
        })
    }
}

/// As in `1280x720`, `720p` or `50%`. Journals hold this form.
impl fmt::Display for SizeLimit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Box(size) => write!(formatter, "{size}"),
            Self::Lines(lines) => write!(formatter, "{lines}p"),
            Self::Share(share) => write!(formatter, "{}%", f64::from(share) / 100.0),
            Self::Exactly(size) => write!(formatter, "exactly {size}"),
        }
    }
}

impl SizeLimit {
    /// The box for video that stands upright, or does not. A share has none.
    #[doc(hidden)]
    pub fn box_for(self, is_portrait: bool) -> Option<Size> {
        match self {
            Self::Box(size) | Self::Exactly(size) => Some(size),
            Self::Share(_) => None,
            Self::Lines(lines) => {
                // The nearest even width, which makes 480p the customary 854x480.
                let width = (f64::from(lines) * 8.0 / 9.0).round().min(1e9) as u32 * 2;
                let landscape = Size::new(width, lines);
                Some(if is_portrait { landscape.transposed() } else { landscape })
            }
        }
    }
}

/// Whether some picture fits the box and none that fits is too large.
pub fn is_valid(limit: SizeLimit) -> bool {
    let has_valid_sides = |Size { width, height }| {
        (2..=MAX_SIDE).contains(&width) && (2..=MAX_SIDE).contains(&height)
    };
    match limit {
        SizeLimit::Share(share) => (WHOLE_SHARE / 100..=8 * WHOLE_SHARE).contains(&share),
        _ => limit.box_for(false).is_some_and(has_valid_sides),
    }
}

/// The size in square pixels of a picture that is shown.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    width: f64,
    height: f64,
}

impl Shape {
    /// The shape of `size` with pixels `pixel_aspect` times as wide as high.
    ///
    /// The side that is too short is stretched, so that no stored sample is lost.
    pub fn new(size: Size, pixel_aspect: f64) -> Self {
        Self {
            width: f64::from(size.width) * pixel_aspect.max(1.0),
            height: f64::from(size.height) / pixel_aspect.min(1.0),
        }
    }

    /// The display aspect ratio: width over height.
    pub fn aspect(self) -> f64 {
        self.width / self.height
    }

    /// What each side is multiplied by to fill `limit`.
    pub fn scale_to(self, limit: SizeLimit) -> f64 {
        match (limit, limit.box_for(self.height > self.width)) {
            (SizeLimit::Share(share), _) => f64::from(share) / f64::from(WHOLE_SHARE),
            (_, Some(Size { width, height })) => {
                (f64::from(width) / self.width).min(f64::from(height) / self.height)
            }
            (_, None) => 1.0,
        }
    }

    /// The size closest to this shape, inside `limit` if there is one, whose sides are
    /// multiples of `unit`'s. No side is shorter than one unit.
    pub fn fit(self, limit: Option<SizeLimit>, unit: Size) -> Size {
        if let Some(SizeLimit::Exactly(size)) = limit {
            return size;
        }
        let bounds = limit.and_then(|limit| limit.box_for(self.height > self.width));
        let scale = limit.map_or(1.0, |limit| self.scale_to(limit));
        let side = |exact: f64, most: u32, unit: u32| {
            let units = (exact * scale / f64::from(unit)).round() as u32;
            units.min(most / unit).max(1) * unit
        };

        let most = bounds.unwrap_or(Size::new(u32::MAX, u32::MAX));
        Size::new(
            side(self.width, most.width, unit.width),
            side(self.height, most.height, unit.height),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const EVEN: Size = Size::new(2, 2);

    fn fit(width: u32, height: u32, limit: &str) -> String {
        let limit = Some(limit.parse().unwrap());
        Shape::new(Size::new(width, height), 1.0).fit(limit, EVEN).to_string()
    }

    #[test]
    fn named_sizes_turn_for_portrait_video_and_boxes_do_not() {
        assert_eq!(fit(3840, 2160, "1080p"), "1920x1080");
        assert_eq!(fit(2160, 3840, "1080p"), "1080x1920");
        assert_eq!(fit(2160, 3840, "1920x1080"), "608x1080");
        assert_eq!(fit(4096, 1716, "1080p"), "1920x804");
        assert_eq!(fit(640, 480, "720P"), "960x720");
        assert_eq!(fit(1920, 1080, "480p"), "854x480");
    }

    #[test]
    fn a_share_scales_both_sides() {
        assert_eq!(fit(4096, 2160, "50%"), "2048x1080");
        assert_eq!(fit(1920, 1080, "33.33%"), "640x360");
        for text in ["%", "0%", "-50%", "900%", "nan%"] {
            assert!(text.parse::<SizeLimit>().is_err(), "{text}");
        }
    }

    #[test]
    fn pixels_become_square_by_stretching() {
        let dvd = Size::new(720, 480);
        assert_eq!(Shape::new(dvd, 32.0 / 27.0).fit(None, EVEN), Size::new(854, 480));
        assert_eq!(Shape::new(dvd, 8.0 / 9.0).fit(None, EVEN), Size::new(720, 540));
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["", "p", "x", "0x0", "1x1", "12", "-4x4", "20000x100", "4294967295p", "4x4x4"]
        {
            assert!(text.parse::<SizeLimit>().is_err(), "{text}");
        }
    }

    proptest! {
        #[test]
        fn the_result_fills_the_box_one_way_and_never_leaves_it(
            width in 1..9000u32, height in 1..9000u32, most_x in 2..5000u32, most_y in 2..5000u32,
        ) {
            let limit = SizeLimit::Box(Size::new(most_x, most_y));
            let size = Shape::new(Size::new(width, height), 1.0).fit(Some(limit), EVEN);
            prop_assert!(size.width <= most_x && size.height <= most_y);
            prop_assert!(most_x - size.width < 2 || most_y - size.height < 2);
            prop_assert!(size.width.is_multiple_of(2) && size.height.is_multiple_of(2));
        }
    }
}
