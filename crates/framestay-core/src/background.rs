//! What goes behind the subject of a mask.

use crate::ParseError;
use std::ffi::OsStr;
use std::path::PathBuf;

const NAMED_COLORS: [(&str, [u8; 3]); 7] = [
    ("black", [0, 0, 0]),
    ("white", [255, 255, 255]),
    ("gray", [128, 128, 128]),
    ("grey", [128, 128, 128]),
    ("red", [255, 0, 0]),
    ("green", GREEN),
    ("blue", [0, 71, 187]),
];

/// The green of a studio's screen. The blue above is that of one too.
const GREEN: [u8; 3] = [0, 177, 64];

/// What takes the place of all that a mask leaves out.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Background {
    /// The picture's own, out of focus.
    Blur,
    /// Red, green and blue in sRGB.
    Color([u8; 3]),
    /// A PNG or JPEG picture, or a video that loops. It fills the frame, and what is left over is cut off.
    File(PathBuf),
}

impl Background {
    /// The green of a studio's screen.
    pub const GREEN: Self = Self::Color(GREEN);

    /// `blur`, a colour such as `green` or `#00b140`, or else the name of a file.
    pub fn parse(word: &OsStr) -> Result<Self, ParseError> {
        let text = word.to_string_lossy().to_ascii_lowercase();
        if text == "blur" {
            return Ok(Self::Blur);
        } else if let Some(&(_, color)) = NAMED_COLORS.iter().find(|(name, _)| *name == text) {
            return Ok(Self::Color(color));
        }
        let Some(digits) = text.strip_prefix('#').filter(|digits| !digits.contains('.')) else {
            return Ok(Self::File(word.into()));
        };
        match u32::from_str_radix(digits, 16).map(u32::to_be_bytes) {
            Ok([_, color @ ..]) if digits.len() == 6 && !digits.starts_with('+') => {
                Ok(Self::Color(color))
            }
            _ => Err(ParseError::new(&text, "a colour of six digits, like #00b140")),
        }
    }

    /// Its file, if it has one.
    #[doc(hidden)]
    pub fn path(&self) -> Option<&PathBuf> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_and_colours_are_told_from_files() {
        let parse = |text: &str| Background::parse(text.as_ref()).ok();
        assert_eq!(parse("Blur"), Some(Background::Blur));
        assert_eq!(parse("#00B140"), Some(Background::GREEN));
        assert_eq!(parse("white"), Some(Background::Color([255; 3])));
        for name in ["./green", "#1 Beach.png"] {
            assert_eq!(parse(name), Some(Background::File(name.into())));
        }
        assert_eq!([parse("#fff"), parse("#00b14g")], [None, None]);
    }
}
