//! The frames that a job's models take and give.
//!
//! A model sees the source's own pixels: upright, cropped and progressive, but neither scaled nor made square.
//! A LUT and tone mapping come first too, since models are trained on graded SDR and the frames are then
//! fewer pixels. Other changes of colour come last.

use super::geometry::Framing;
use super::impossible;
use crate::color::{Color, Matrix, Primaries, Range};
use crate::panes::Panes;
use crate::pixel::{Chroma, PictureFormat, PixelFormat};
use crate::plan::{Chain, PlanError, SourceInfo};
use crate::size::Size;

/// What the first model takes, and what the last one gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ModelFormats {
    /// Before the models.
    pub first: PictureFormat,
    /// After them.
    pub last: PictureFormat,
    /// The panes before the models. Their margins let a model see across the seam, and never into another eye.
    pub first_panes: Panes,
    /// The panes after the models, which have enlarged the margins too.
    pub last_panes: Panes,
}

impl ModelFormats {
    /// The formats for a picture with this `framing`, which is on its way from the `graded` colour to the `target`.
    pub(super) fn new(
        chain: &Chain,
        source: &SourceInfo,
        framing: &Framing,
        [graded, target]: [Color; 2],
    ) -> Result<Self, PlanError> {
        let mut color = match &chain.hdr_maker {
            Some(name) if graded.transfer.is_hdr() => {
                return impossible(format!(
                    "the model {name} makes HDR of SDR, and the video is HDR already; if it does not, say so \
                     (--model-output same)"
                ));
            }
            Some(name) if !target.transfer.is_hdr() => {
                return impossible(format!(
                    "the model {name} makes HDR, so the output must be HDR (--color hdr10)"
                ));
            }
            Some(_) if matches!(graded.primaries, Primaries::Bt2020 | Primaries::DisplayP3) => {
                Color::BT709
            }
            None if graded.transfer.is_hdr() && graded.transfer != target.transfer => target,
            _ => graded,
        };
        // Limited range has room for what a model's sharpening overshoots.
        color.range = Range::Limited;
        color.chroma_location = source.format.color.chroma_location;
        if color.matrix == Matrix::Rgb {
            color.matrix = Matrix::Bt709;
        }

        let chroma = match source.format.pixel.chroma {
            Chroma::Yuv422 if framing.orientation.transpose => Chroma::Yuv444,
            own if chain.takes_only_luma => own,
            _ => Chroma::Yuv444,
        };
        let first_panes = framing.panes.with_margin(Panes::WIDE_MARGIN);
        let size = first_panes.frame_size(framing.upright);
        let first = PictureFormat { size, pixel: PixelFormat::planar(chroma, 16), color };
        let size = Size::new(
            size.width.saturating_mul(chain.scale),
            size.height.saturating_mul(chain.scale),
        );
        match size.within_limits() {
            Ok(size) => Ok(Self {
                first,
                last: Self::after(first, size, chain.hdr_maker.is_some()),
                first_panes,
                last_panes: first_panes.with_margin(Panes::WIDE_MARGIN * chain.scale),
            }),
            Err(large) => impossible(format!(
                "the models would make {large}; crop the picture, or enlarge it less"
            )),
        }
    }

    /// The size of the last model's picture, without its margins.
    pub fn last_picture(self) -> Size {
        self.last_panes.picture_size(self.last.size)
    }

    /// What models make of frames of this `format`, whose result has this `size`.
    pub fn after(format: PictureFormat, size: Size, makes_hdr: bool) -> PictureFormat {
        let hdr = Color { chroma_location: format.color.chroma_location, ..Color::HDR10 };
        PictureFormat { size, color: if makes_hdr { hdr } else { format.color }, ..format }
    }
}
