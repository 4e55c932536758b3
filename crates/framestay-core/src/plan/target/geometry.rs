//! The part of the source that the output shows, which way up, and how large.

use super::impossible;
use crate::codec::Codec;
use crate::crop::Area;
use crate::orientation::Orientation;
use crate::panes::Panes;
use crate::pixel::{Chroma, subsampling};
use crate::plan::{PlanError, SourceInfo};
use crate::settings::Settings;
use crate::size::{Shape, Size};

/// The size of a view, unless the user gives one or a model enlarges it.
const USUAL_VIEW: Size = Size::new(1920, 1080);

/// The part of the source that a job shows, before any model or scaling.
pub(super) struct Framing {
    pub crop: Area,
    pub orientation: Orientation,
    /// The size of that part once it is upright, or of the view that is taken of it.
    pub upright: Size,
    /// The panes that the part has.
    pub panes: Panes,
    /// What the output's sides must be multiples of.
    unit: Size,
    /// The output's size, if it shows a view.
    view: Option<Size>,
}

impl Framing {
    /// The framing of a job whose codec needs sides that are multiples of `unit`.
    pub fn new(source: &SourceInfo, settings: &Settings, unit: Size) -> Result<Self, PlanError> {
        let crop = crop(source, settings)?;
        let orientation = source.orientation.turned(settings.rotate as u32);
        let panes = if settings.loses_layout() { Panes::ONE } else { source.panes };

        let scale = source.models.as_ref().map_or(1, |chain| chain.scale);
        let view =
            settings.view.as_ref().map(|_| view_size(source, settings, unit, scale)).transpose()?;
        let before_models =
            |size: Size| Size::new(size.width.div_ceil(scale), size.height.div_ceil(scale));
        let upright = view.map_or(orientation.turn(crop.size), before_models);

        // Where a size is being chosen, each pane gets as many pixels as the others, and whole colour samples.
        let is_sized = settings.size.or(settings.max_size).is_some();
        let counts = if is_sized { panes.counts() } else { Size::new(1, 1) };
        let unit = Size::new(unit.width * counts.width, unit.height * counts.height);
        Ok(Self { crop, orientation, upright, panes, unit, view })
    }

    /// The output's shape and size, where the models have brought the picture to `enlarged`.
    pub fn output(
        &self,
        source: &SourceInfo,
        settings: &Settings,
        enlarged: Size,
    ) -> Result<(Shape, Size), PlanError> {
        if let Some(view) = self.view {
            return Ok((Shape::new(view, 1.0), view));
        }
        let shape = shape(source, enlarged, self.orientation);
        Ok((shape, size(shape, self.unit, settings)?))
    }
}

/// A view has no shape of its own, so it fills the user's box. Without one, models enlarge it by their `scale`.
fn view_size(
    source: &SourceInfo,
    settings: &Settings,
    unit: Size,
    scale: u32,
) -> Result<Size, PlanError> {
    if source.sphere.is_none() {
        return impossible(
            "--view needs spherical video, and this is not tagged so; say what it is with --projection 360 or 180, and \
             --stereo if it has two eyes",
        );
    }
    let usual =
        Size::new(USUAL_VIEW.width.saturating_mul(scale), USUAL_VIEW.height.saturating_mul(scale));
    let filled = settings.size.and_then(|limit| limit.box_for(false)).unwrap_or(usual);
    size(Shape::new(filled, 1.0), unit, settings)
}

/// The part of the stored picture that is left by the container's crop and then the user's.
fn crop(source: &SourceInfo, settings: &Settings) -> Result<Area, PlanError> {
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
fn size(shape: Shape, unit: Size, settings: &Settings) -> Result<Size, PlanError> {
    let scale = settings.size.map_or(1.0, |limit| shape.scale_to(limit));
    let ceiling = settings.max_size.filter(|&limit| shape.scale_to(limit) <= scale);
    let size = shape.fit(ceiling.or(settings.size), unit);
    size.within_limits()
        .or_else(|large| impossible(format!("the output would be {large}; choose a size")))
}
