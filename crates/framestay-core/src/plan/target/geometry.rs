//! The part of the source that the output shows, which way up, and how large.

use super::impossible;
use crate::codec::Codec;
use crate::crop::Area;
use crate::orientation::Orientation;
use crate::pixel::{Chroma, subsampling};
use crate::plan::{PlanError, SourceInfo};
use crate::settings::Settings;
use crate::size::{Shape, Size};

/// The part of the stored picture that is left by the container's crop and then the user's.
pub(super) fn crop(source: &SourceInfo, settings: &Settings) -> Result<Area, PlanError> {
    let Some(crop) = settings.crop else { return Ok(source.shown) };
    let upright = source.orientation.turn(source.shown.size);
    match crop.area_in(upright) {
        Some(area) => Ok(source.orientation.to_stored(area, upright).within(source.shown)),
        None => impossible(format!("the crop does not lie inside the picture, which is {upright}")),
    }
}

/// What the sides of a picture must be multiples of.
pub(super) fn size_unit(codec: Codec, chroma: Chroma, settings: &Settings) -> Size {
    match codec {
        // These can keep an odd size; a size that is being chosen anyway suits every later use if even.
        Codec::Vp9 | Codec::Ffv1 if settings.size.is_none() => Size::new(1, 1),
        Codec::Prores | Codec::Dnxhr => subsampling(Chroma::Yuv422),
        _ => subsampling(chroma),
    }
}

/// The shape in square pixels of an `upright` picture.
pub(super) fn shape(source: &SourceInfo, upright: Size, orientation: Orientation) -> Shape {
    let aspect =
        if orientation.transpose { source.pixel_aspect.inverse() } else { source.pixel_aspect };
    Shape::new(upright, aspect.value())
}

/// The size of a picture of this `shape`, once it is fitted into the user's box.
pub(super) fn size(shape: Shape, unit: Size, settings: &Settings) -> Result<Size, PlanError> {
    let scale = settings.size.map_or(1.0, |limit| shape.scale_to(limit));
    let ceiling = settings.max_size.filter(|&limit| shape.scale_to(limit) <= scale);
    let size = shape.fit(ceiling.or(settings.size), unit);
    size.within_limits()
        .or_else(|large| impossible(format!("the output would be {large}; choose a size")))
}
