//! The model that finds the subject of a finished picture.

use super::Models;
use super::link::Link;
use super::site::Passage;
use crate::context::OpenContext;
use crate::filter::converter::Converter;
use crate::runtime::Result;
use framestay_core::color::Color;
use framestay_core::look::Look;
use framestay_core::pixel::{Chroma, PictureFormat, PixelFormat};
use framestay_core::plan::{Failure, Target};
use framestay_core::render_params::RenderParams;
use framestay_core::settings::Bridge;
use framestay_core::size::Size;
use framestay_interop::Frame;
use framestay_nn::Sources;

pub struct MaskModel {
    /// Such models are trained on small pictures in SDR.
    shrinking: Converter,
    to_model: Passage,
    link: Link,
    from_model: Passage,
}

impl MaskModel {
    pub fn open(context: &OpenContext, models: &Models) -> Result<Self, Failure> {
        let loaded = models.mask.as_ref().expect("the job's models have been read");
        let size = loaded.model.fixed_size().expect("a model of masks has one size");
        let small = PictureFormat {
            size,
            pixel: PixelFormat::planar(Chroma::Yuv444, 16),
            color: Color::BT709,
        };
        let Target { format, hdr, .. } = context.route.target;
        let mut look = Look::default();
        look.measure_peak = false;
        let stated_peak = hdr.peak(format.color.transfer);
        let params = RenderParams {
            look,
            stated_peak,
            dithers: false,
            ..RenderParams::plain(format, small)
        };
        Ok(Self {
            shrinking: Converter::open(context, &params, Bridge::Copy, 0)?,
            to_model: Passage::to_models(context, small, 1)?,
            link: Link::open(context, loaded, small, 1)?,
            from_model: Passage::from_models(context, small)?,
        })
    }

    /// The size of its masks.
    pub fn size(&self) -> Size {
        self.link.format.size
    }

    /// A frame whose first plane is the `picture`'s mask.
    pub fn find(&mut self, picture: &Frame) -> Result<Frame> {
        let small = self.to_model.carry(self.shrinking.convert(picture)?)?;
        self.from_model.carry(self.link.run(&Sources::of(&small))?)
    }
}
