//! Colour tags as ITU-T H.273 numbers them, and what to assume where a file has none.

use crate::size::Size;

/// A named enum that also has H.273's code points.
macro_rules! code_points {
    (
        $(#[$attribute:meta])*
        pub enum $enum:ident { $($(#[$detail:meta])* $variant:ident = ($code:literal, $name:literal),)+ }
    ) => {
        named! { $(#[$attribute])* pub enum $enum { $($(#[$detail])* $variant = $name,)+ } }

        impl $enum {
            /// The code point, which FFmpeg shares.
            pub const fn code(self) -> u32 {
                match self { $(Self::$variant => $code,)+ }
            }

            /// `None` for a code point that is unspecified, reserved or not supported.
            pub fn from_code(code: u32) -> Option<Self> {
                Self::ALL.iter().copied().find(|value| value.code() == code)
            }
        }
    };
}

code_points! {
    /// The colours of red, green and blue (H.273, table 2).
    pub enum Primaries {
        /// HD video and sRGB.
        Bt709 = (1, "bt709"),
        /// NTSC of 1953.
        Bt470M = (4, "bt470m"),
        /// BT.601 with 625 lines.
        Bt470Bg = (5, "bt470bg"),
        /// BT.601 with 525 lines.
        Smpte170M = (6, "smpte170m"),
        /// Early HD; the same colours as `Smpte170M`.
        Smpte240M = (7, "smpte240m"),
        /// Generic film.
        Film = (8, "film"),
        /// UHD and HDR.
        Bt2020 = (9, "bt2020"),
        /// P3 for cinema.
        DciP3 = (11, "dci-p3"),
        /// P3 with a D65 white.
        DisplayP3 = (12, "display-p3"),
        /// EBU Tech. 3213.
        Ebu3213 = (22, "ebu3213"),
    }
}

code_points! {
    /// The curve between light and signal (H.273, table 3).
    pub enum Transfer {
        /// HD video.
        Bt709 = (1, "bt709"),
        /// A display gamma of 2.2.
        Gamma22 = (4, "gamma22"),
        /// A display gamma of 2.8.
        Gamma28 = (5, "gamma28"),
        /// BT.601; the same curve as `Bt709`.
        Smpte170M = (6, "smpte170m"),
        /// Early HD.
        Smpte240M = (7, "smpte240m"),
        /// No curve.
        Linear = (8, "linear"),
        /// Logarithmic over 100:1.
        Log100 = (9, "log100"),
        /// Logarithmic over 316:1.
        Log316 = (10, "log316"),
        /// `Bt709`, extended beyond black and white.
        XvYcc = (11, "xvycc"),
        /// BT.1361's extended gamut.
        Bt1361 = (12, "bt1361"),
        /// sRGB.
        Srgb = (13, "srgb"),
        /// BT.2020 at 10 bits; the same curve as `Bt709`.
        Bt2020Ten = (14, "bt2020-10"),
        /// BT.2020 at 12 bits; the same curve as `Bt709`.
        Bt2020Twelve = (15, "bt2020-12"),
        /// The perceptual quantiser of HDR10 (SMPTE ST 2084).
        Pq = (16, "pq"),
        /// Digital cinema (SMPTE ST 428-1).
        Smpte428 = (17, "smpte428"),
        /// Hybrid log-gamma.
        Hlg = (18, "hlg"),
    }
}

impl Transfer {
    /// Whether this is PQ or HLG.
    pub const fn is_hdr(self) -> bool {
        matches!(self, Self::Pq | Self::Hlg)
    }

    /// Whether an SDR display shows this signal rightly as it is.
    pub const fn suits_sdr_display(self) -> bool {
        !self.is_hdr()
            && !matches!(self, Self::Linear | Self::Log100 | Self::Log316 | Self::Smpte428)
    }
}

code_points! {
    /// How luma and chroma are made from R'G'B' (H.273, table 4).
    pub enum Matrix {
        /// None: the three planes are green, blue and red. Only output has this.
        Rgb = (0, "rgb"),
        /// HD video.
        Bt709 = (1, "bt709"),
        /// NTSC of 1953.
        Fcc = (4, "fcc"),
        /// BT.601 with 625 lines.
        Bt470Bg = (5, "bt470bg"),
        /// BT.601 with 525 lines.
        Smpte170M = (6, "smpte170m"),
        /// Early HD.
        Smpte240M = (7, "smpte240m"),
        /// Green and orange differences.
        YCgCo = (8, "ycgco"),
        /// UHD and HDR, with non-constant luminance.
        Bt2020 = (9, "bt2020"),
    }
}

code_points! {
    /// Where a colour sample sits among the pixels that share it (H.273, 8.7).
    pub enum ChromaLocation {
        /// On the left column, between the rows: MPEG-2 and most video since.
        Left = (0, "left"),
        /// In the middle: JPEG and MPEG-1.
        Center = (1, "center"),
        /// On the top left pixel: UHD Blu-ray.
        TopLeft = (2, "top-left"),
        /// On the top row, between the columns.
        Top = (3, "top"),
        /// On the bottom left pixel.
        BottomLeft = (4, "bottom-left"),
        /// On the bottom row, between the columns.
        Bottom = (5, "bottom"),
    }
}

impl ChromaLocation {
    /// Across and down, from 0 at the first pixel's centre to 1 at the last one's.
    pub const fn position(self) -> [f64; 2] {
        match self {
            Self::Left => [0.0, 0.5],
            Self::Center => [0.5, 0.5],
            Self::TopLeft => [0.0, 0.0],
            Self::Top => [0.5, 0.0],
            Self::BottomLeft => [0.0, 1.0],
            Self::Bottom => [0.5, 1.0],
        }
    }
}

named! {
    /// Which sample values stand for black and white.
    pub enum Range {
        /// 16 and 235, at 8 bits.
        Limited = "limited",
        /// The smallest and the largest.
        Full = "full",
    }
}

/// What a picture's samples mean, with nothing left open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Color {
    /// The colours of red, green and blue.
    pub primaries: Primaries,
    /// The curve between light and signal.
    pub transfer: Transfer,
    /// How luma and chroma are made.
    pub matrix: Matrix,
    /// Which values are black and white.
    pub range: Range,
    /// Where colour samples sit.
    pub chroma_location: ChromaLocation,
}

impl Color {
    /// Ordinary HD video.
    pub const BT709: Self = Self {
        primaries: Primaries::Bt709,
        transfer: Transfer::Bt709,
        matrix: Matrix::Bt709,
        range: Range::Limited,
        chroma_location: ChromaLocation::Left,
    };

    /// HDR10.
    pub const HDR10: Self = Self {
        primaries: Primaries::Bt2020,
        transfer: Transfer::Pq,
        matrix: Matrix::Bt2020,
        ..Self::BT709
    };

    /// HLG as it is broadcast.
    pub const HLG: Self = Self { transfer: Transfer::Hlg, ..Self::HDR10 };

    /// The R'G'B' of picture files.
    pub const RGB: Self = Self { matrix: Matrix::Rgb, range: Range::Full, ..Self::BT709 };

    /// The colour of a Dolby Vision profile 5 frame like this once it has been reshaped.
    pub const fn reshaped(self) -> Self {
        Self { chroma_location: self.chroma_location, ..Self::HDR10 }
    }
}

/// What a file says about its colour. Each field is `None` where it says nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are those of Color")]
pub struct ColorTags {
    pub primaries: Option<Primaries>,
    pub transfer: Option<Transfer>,
    pub matrix: Option<Matrix>,
    pub range: Option<Range>,
    pub chroma_location: Option<ChromaLocation>,
}

impl From<Color> for ColorTags {
    fn from(color: Color) -> Self {
        Self {
            primaries: Some(color.primaries),
            transfer: Some(color.transfer),
            matrix: Some(color.matrix),
            range: Some(color.range),
            chroma_location: Some(color.chroma_location),
        }
    }
}

impl ColorTags {
    /// These tags, with gaps filled from `other`.
    pub fn or(self, other: Self) -> Self {
        Self {
            primaries: self.primaries.or(other.primaries),
            transfer: self.transfer.or(other.transfer),
            matrix: self.matrix.or(other.matrix),
            range: self.range.or(other.range),
            chroma_location: self.chroma_location.or(other.chroma_location),
        }
    }

    /// Fills the gaps as players do: from the other tags, and then from the picture's size.
    pub fn resolve(self, size: Size) -> Color {
        let wide = self.primaries == Some(Primaries::Bt2020)
            || self.transfer.is_some_and(Transfer::is_hdr);
        let high_definition = size.width >= 1280 || size.height > 576;
        let lines_625 = matches!(size.height, 576 | 288);

        let matrix = self.matrix.unwrap_or(match (wide, high_definition, lines_625) {
            (true, _, _) => Matrix::Bt2020,
            (_, true, _) => Matrix::Bt709,
            (_, _, true) => Matrix::Bt470Bg,
            _ => Matrix::Smpte170M,
        });
        let primaries = self.primaries.unwrap_or(match matrix {
            Matrix::Bt2020 => Primaries::Bt2020,
            Matrix::Bt470Bg | Matrix::Smpte170M if lines_625 && !high_definition => {
                Primaries::Bt470Bg
            }
            Matrix::Bt470Bg | Matrix::Smpte170M if matches!(size.height, 480 | 486) => {
                Primaries::Smpte170M
            }
            // Small video of no broadcast size comes from computers, whose primaries are BT.709's.
            _ => Primaries::Bt709,
        });

        Color {
            primaries,
            transfer: self.transfer.unwrap_or(Transfer::Bt709),
            matrix,
            range: self.range.unwrap_or(Range::Limited),
            chroma_location: self.chroma_location.unwrap_or(ChromaLocation::Left),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn missing_tags_follow_the_size_and_the_other_tags() {
        let guess = |width, height| ColorTags::default().resolve(Size::new(width, height));
        assert_eq!(guess(1280, 536), Color::BT709);
        assert_eq!(
            (guess(720, 576).matrix, guess(720, 576).primaries),
            (Matrix::Bt470Bg, Primaries::Bt470Bg)
        );
        assert_eq!(
            (guess(720, 480).matrix, guess(720, 480).primaries),
            (Matrix::Smpte170M, Primaries::Smpte170M)
        );

        let only_pq = ColorTags { transfer: Some(Transfer::Pq), ..ColorTags::default() };
        assert_eq!(only_pq.resolve(Size::new(320, 180)), Color::HDR10);
    }
}
