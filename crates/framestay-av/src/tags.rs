//! Colour tags and fractions, between FFmpeg's structs and ours.

use crate::{Error, Result, ff};
use framestay_core::color::{ChromaLocation, Color, ColorTags, Matrix, Primaries, Range, Transfer};
use framestay_core::time::Fraction;

/// The five colour fields that frames, codecs and streams each have under names of their own.
pub(crate) type Fields = (
    ff::AVColorPrimaries,
    ff::AVColorTransferCharacteristic,
    ff::AVColorSpace,
    ff::AVColorRange,
    ff::AVChromaLocation,
);

/// Matrices from here on (ITU-T H.273, table 4) are not linear in R'G'B', or not fixed.
const FIRST_UNSUPPORTED_MATRIX: u32 = 10;
const LAST_KNOWN_MATRIX: u32 = 17;

#[allow(clippy::unnecessary_cast, reason = "C enums are signed on some platforms")]
pub(crate) fn read((primaries, transfer, matrix, range, location): Fields) -> Result<ColorTags> {
    if (FIRST_UNSUPPORTED_MATRIX..=LAST_KNOWN_MATRIX).contains(&(matrix.0 as u32)) {
        // SAFETY: any value is allowed, and the name is static or null.
        let name = unsafe { crate::error::text(ff::av_color_space_name(matrix)) };
        return Err(Error::new(format!(
            "its colour matrix ({}, {name}) is not supported",
            matrix.0
        )));
    }

    Ok(ColorTags {
        primaries: Primaries::from_code(primaries.0 as u32),
        transfer: Transfer::from_code(transfer.0 as u32),
        matrix: Matrix::from_code(matrix.0 as u32),
        range: match range {
            ff::AVColorRange::MPEG => Some(Range::Limited),
            ff::AVColorRange::JPEG => Some(Range::Full),
            _ => None,
        },
        // FFmpeg counts from 1, keeping 0 for "unspecified".
        chroma_location: (location.0 as u32).checked_sub(1).and_then(ChromaLocation::from_code),
    })
}

pub(crate) fn write(color: Color) -> Fields {
    (
        ff::AVColorPrimaries(color.primaries.code() as _),
        ff::AVColorTransferCharacteristic(color.transfer.code() as _),
        ff::AVColorSpace(color.matrix.code() as _),
        if color.range == Range::Full { ff::AVColorRange::JPEG } else { ff::AVColorRange::MPEG },
        ff::AVChromaLocation((color.chroma_location.code() + 1) as _),
    )
}

pub(crate) fn fraction(rational: ff::AVRational) -> Option<Fraction> {
    Fraction::new(rational.num, rational.den)
}

pub(crate) fn rational(fraction: Fraction) -> ff::AVRational {
    let (num, den) = fraction.parts();
    ff::AVRational { num, den }
}

/// A timestamp, unless it is FFmpeg's mark for none.
pub(crate) fn known(ticks: i64) -> Option<i64> {
    (ticks != ff::AV_NOPTS_VALUE).then_some(ticks)
}
