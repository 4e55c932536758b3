//! Parts of a picture, and the way that users name one.

use crate::ParseError;
use crate::size::Size;
use std::{fmt, str::FromStr};

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Area {
    /// The area's first column.
    pub left: u32,
    /// The area's first row.
    pub top: u32,
    /// The area's width and height.
    pub size: Size,
}

impl Area {
    /// All of a picture of `size`.
    pub const fn whole(size: Size) -> Self {
        Self { left: 0, top: 0, size }
    }

    /// What is left of a picture without these margins: left, top, right and bottom. `None` if nothing is.
    pub fn inside(size: Size, [left, top, right, bottom]: [u32; 4]) -> Option<Self> {
        let width = size.width.checked_sub(left)?.checked_sub(right)?;
        let height = size.height.checked_sub(top)?.checked_sub(bottom)?;
        (width > 0 && height > 0).then_some(Self { left, top, size: Size::new(width, height) })
    }

    /// Where this lies in a picture of which it was measured only in the part `outer`.
    pub const fn within(self, outer: Self) -> Self {
        Self { left: self.left + outer.left, top: self.top + outer.top, size: self.size }
    }

    /// The part of this that lies in `outer`, measured from the corner of that. `None` if none does.
    pub fn part_in(self, outer: Self) -> Option<Self> {
        let end = |area: Self| [area.left + area.size.width, area.top + area.size.height];
        let [right, bottom] = [0, 1].map(|axis| end(outer)[axis].saturating_sub(end(self)[axis]));
        let left = self.left.saturating_sub(outer.left);
        let top = self.top.saturating_sub(outer.top);
        Self::inside(outer.size, [left, top, right, bottom])
    }

    /// The smallest area that holds both.
    pub fn joined(self, other: Self) -> Self {
        let left = self.left.min(other.left);
        let top = self.top.min(other.top);
        let right = (self.left + self.size.width).max(other.left + other.size.width);
        let bottom = (self.top + self.size.height).max(other.top + other.size.height);
        Self { left, top, size: Size::new(right - left, bottom - top) }
    }

    /// The same part of a picture that has gone from one size to another. It keeps at least a pixel.
    pub fn rescaled(self, from: Size, to: Size) -> Self {
        let span = |start: u32, length: u32, from: u32, to: u32| {
            let scale = |place: u32| (u64::from(place) * u64::from(to) / u64::from(from)) as u32;
            (scale(start), (scale(start + length) - scale(start)).max(1))
        };
        let (left, width) = span(self.left, self.size.width, from.width, to.width);
        let (top, height) = span(self.top, self.size.height, from.height, to.height);
        Self { left, top, size: Size::new(width, height) }
    }
}

/// As in `1920x800+0+140`.
impl fmt::Display for Area {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}+{}+{}", self.size, self.left, self.top)
    }
}

/// The part of the picture to keep. Pixels are counted as stored, once the picture is upright.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Crop {
    /// All but the black bars. Written `auto`.
    Auto,
    /// This much from the middle. Written `1920x800` or `1920:800`.
    Centered(Size),
    /// Exactly this. Written `1920x800+0+140`, or `1920:800:0:140` as for FFmpeg.
    Area(Area),
}

impl Crop {
    /// What it keeps of a picture of `size`, unless it does not fit. Bars must have been looked for already.
    #[doc(hidden)]
    pub fn area_in(self, size: Size) -> Option<Area> {
        let area = match self {
            Self::Auto => Area::whole(size),
            Self::Area(area) => area,
            // An even corner leaves the colour samples where they are.
            Self::Centered(inner) => Area {
                left: size.width.checked_sub(inner.width)? / 4 * 2,
                top: size.height.checked_sub(inner.height)? / 4 * 2,
                size: inner,
            },
        };
        let fits = area.left.checked_add(area.size.width)? <= size.width
            && area.top.checked_add(area.size.height)? <= size.height;
        (fits && area.size.area() > 0).then_some(area)
    }
}

impl FromStr for Crop {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        let lower = text.to_ascii_lowercase();
        let marks: String = lower.chars().filter(|letter| !letter.is_ascii_digit()).collect();
        let numbers: Option<Vec<u32>> =
            lower.split(['x', ':', '+']).map(|number| number.parse().ok()).collect();

        match (marks.as_str(), numbers.as_deref()) {
            _ if lower == "auto" => Ok(Self::Auto),
            ("x" | ":", Some(&[width @ (1..), height @ (1..)])) => {
                Ok(Self::Centered(Size::new(width, height)))
            }
            ("x++" | ":::", Some(&[width @ (1..), height @ (1..), left, top])) => {
                Ok(Self::Area(Area { left, top, size: Size::new(width, height) }))
            }
            _ => Err(ParseError::new(text, "auto, WxH, WxH+LEFT+TOP or W:H:LEFT:TOP")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HD: Size = Size::new(1920, 1080);

    fn area(text: &str) -> Option<String> {
        text.parse::<Crop>().unwrap().area_in(HD).map(|area| area.to_string())
    }

    #[test]
    fn every_written_form_names_the_same_area() {
        for text in ["1920x800", "1920:800", "1920X800+0+140", "1920:800:0:140"] {
            assert_eq!(area(text).unwrap(), "1920x800+0+140");
        }
    }

    #[test]
    fn nonsense_is_refused_and_so_is_an_area_that_sticks_out() {
        for text in ["", "800", "0x800", "1x2+3", "1x2x3x4", "1:2:-3:4", "99999999999x1"] {
            assert!(text.parse::<Crop>().is_err(), "{text}");
        }
        for text in ["1922x2", "1920x800+1+0", "2x2+0+4294967295"] {
            assert_eq!(area(text), None, "{text}");
        }
    }

    #[test]
    fn an_area_follows_its_picture_to_another_size_and_stays_inside() {
        let film = Area::inside(HD, [0, 140, 0, 140]).unwrap();
        assert_eq!(film.rescaled(HD, Size::new(960, 540)).to_string(), "960x400+0+70");
        let corner = Area::inside(HD, [1919, 1079, 0, 0]).unwrap();
        assert_eq!(corner.rescaled(HD, Size::new(4, 4)).to_string(), "1x1+3+3");
    }
}
