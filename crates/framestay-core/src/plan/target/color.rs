//! The output's colour.

use super::impossible;
use crate::color::{Color, Matrix, Primaries, Range};
use crate::plan::{PlanError, Request, SinkKind};
use crate::settings::{ColorTarget, OutputPrimaries};

/// The colour that the request makes of `graded`, which is the source's or its LUT's.
pub(super) fn choose(graded: Color, request: Request) -> Result<Color, PlanError> {
    let settings = request.settings;
    let sited = |color| Color { chroma_location: graded.chroma_location, ..color };
    let color = match settings.color {
        _ if request.sink.makes_pictures() => return Ok(for_pictures(graded)),
        wanted if matches!(request.sink, SinkKind::Tensors { .. }) => {
            return Ok(for_tensors(graded, wanted));
        }
        ColorTarget::Sdr if graded.transfer.is_hdr() => Color::BT709,
        ColorTarget::Keep | ColorTarget::Sdr if graded.matrix == Matrix::Rgb => {
            let matrix = if graded.transfer.is_hdr() { Matrix::Bt2020 } else { Matrix::Bt709 };
            Color { matrix, range: Range::Limited, ..graded }
        }
        ColorTarget::Keep | ColorTarget::Sdr => graded,
        ColorTarget::Hdr10 => sited(Color::HDR10),
        ColorTarget::Hlg => sited(Color::HLG),
    };

    let (primaries, matrix) = match settings.primaries {
        None => return Ok(color),
        Some(OutputPrimaries::Bt2020) => (Primaries::Bt2020, Matrix::Bt2020),
        Some(other) if color.transfer.is_hdr() => {
            return impossible(format!(
                "HDR has bt2020 primaries, not {other}; for others, make the colour sdr"
            ));
        }
        Some(OutputPrimaries::Bt709) => (Primaries::Bt709, Matrix::Bt709),
        Some(OutputPrimaries::P3) => (Primaries::DisplayP3, Matrix::Bt709),
        Some(OutputPrimaries::Bt601Ntsc) => (Primaries::Smpte170M, Matrix::Smpte170M),
        Some(OutputPrimaries::Bt601Pal) => (Primaries::Bt470Bg, Matrix::Bt470Bg),
    };
    Ok(Color { primaries, matrix, ..color })
}

/// What a screen is given of a `graded` frame. Only PQ and HLG stay HDR, and only on a screen that `is_hdr`.
pub fn color_on_screen(graded: Color, wanted: ColorTarget, is_hdr: bool) -> Color {
    match wanted {
        ColorTarget::Hdr10 if is_hdr => Color::HDR10,
        ColorTarget::Hlg if is_hdr => Color::HLG,
        ColorTarget::Keep if is_hdr && graded.transfer.is_hdr() => {
            Color { primaries: Primaries::Bt2020, ..graded }
        }
        _ if !graded.transfer.suits_sdr_display() || has_wide_gamut(graded) => Color::BT709,
        _ => graded,
    }
}

/// Most SDR keeps its numbers, as any other reader would give them. Only a wide gamut is brought into BT.709.
fn for_tensors(graded: Color, wanted: ColorTarget) -> Color {
    let color = match wanted {
        ColorTarget::Keep => graded,
        ColorTarget::Sdr if graded.transfer.is_hdr() || has_wide_gamut(graded) => Color::BT709,
        ColorTarget::Sdr => graded,
        ColorTarget::Hdr10 => Color::HDR10,
        ColorTarget::Hlg => Color::HLG,
    };
    Color { matrix: Matrix::Rgb, range: Range::Full, ..color }
}

/// Picture files are shown as sRGB. BT.601's primaries are so near to that that players take them for it.
fn for_pictures(graded: Color) -> Color {
    use Primaries::{Bt470Bg, Ebu3213, Smpte170M, Smpte240M};
    match graded.primaries {
        Bt470Bg | Smpte170M | Smpte240M | Ebu3213 if !graded.transfer.is_hdr() => {
            Color { primaries: graded.primaries, ..Color::RGB }
        }
        _ => Color::RGB,
    }
}

fn has_wide_gamut(graded: Color) -> bool {
    for_pictures(graded).primaries != graded.primaries
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::color::Transfer;

    #[test]
    fn linear_light_is_converted_for_a_screen_but_keeps_its_numbers_in_tensors() {
        let linear = Color { transfer: Transfer::Linear, ..Color::BT709 };
        assert_eq!(color_on_screen(linear, ColorTarget::Keep, false), Color::BT709);
        assert_eq!(for_tensors(linear, ColorTarget::Sdr).transfer, Transfer::Linear);
    }
}
