//! What is to become of one frame. Every route follows this same description.

use crate::color::{ColorChange, Lut, Nits, Transfer};
use crate::crop::Area;
use crate::dynamic_hdr::Margins;
use crate::look::{Look, Scaler};
use crate::orientation::Orientation;
use crate::panes::Panes;
use crate::pixel::{Chroma, PictureFormat, PixelFormat};
use crate::size::Size;
use crate::sphere::{CameraMove, Sphere, View};
use crate::time::Timestamp;
use std::sync::Arc;
use std::time::Duration;

/// A picture must grow by this much both ways to count as enlarged. Less is only the rounding of its size.
const ENLARGED: f64 = 1.02;

/// Shapes that differ by less than this factor count as one. The sizes of an adaptive stream are rounded
/// to whole blocks, and thin bars that come and go would be worse than the stretch.
const SAME_SHAPE: f64 = 1.02;

/// How far back the frames lie that bear on a measured peak.
pub const PEAK_WINDOW: Duration = Duration::from_secs(2);

/// The flat views that are taken of spherical video.
#[derive(Clone, Debug, PartialEq)]
pub struct Reframing {
    /// How the upright picture surrounds the camera, which has the left eye's place.
    pub sphere: Arc<Sphere>,
    /// Where the camera looks at each time of the input.
    pub camera: CameraMove,
    /// The time in the input from which the pictures' times count.
    pub start: Duration,
}

impl Reframing {
    /// The view of the picture that is shown at `time`.
    pub fn view_at(&self, time: Timestamp) -> View {
        let ticks = time.ticks.saturating_add(Timestamp::from(self.start).ticks_of(time.time_base));
        self.camera.at(Timestamp { ticks, ..time }.to_duration())
    }
}

/// What is to become of a progressive frame.
#[derive(Clone, Debug, PartialEq)]
pub struct RenderParams {
    /// The frame as decoded.
    pub source: PictureFormat,
    /// Whether the source is Dolby Vision without a base layer of its own, which each frame's reshaping makes HDR10.
    pub reshapes: bool,
    /// The part of the frame that is kept.
    pub crop: Area,
    /// What turns the kept part into the target's position.
    pub orientation: Orientation,
    /// The panes of the kept part, once it has been turned.
    pub source_panes: Panes,
    /// The panes of the target's picture. They match the source's, but their margins may differ.
    pub target_panes: Panes,
    /// The view of the kept part that becomes the picture, in place of all of it.
    pub reframing: Option<Reframing>,
    /// The frame that is wanted.
    pub target: PictureFormat,
    /// The part of that which the picture takes, from an even corner. The rest is black. Each eye has bars of its own, so
    /// the second eye's half of the picture has the same corner in its half of the target.
    pub place: Area,
    /// Whether something else will write the target's luma, so that a route may leave it out.
    pub only_chroma: bool,
    /// Whether noise is added before samples are rounded.
    pub dithers: bool,
    /// The methods.
    pub look: Look,
    /// The user's look-up table.
    pub lut: Option<Lut>,
    /// The source's brightest level, for where it is not measured.
    pub stated_peak: Nits,
    /// Whether frames come with their scene's brightest level.
    pub has_scene_peaks: bool,
    /// About how many pictures come in a second, which paces a measured peak.
    pub frame_rate: f64,
}

impl RenderParams {
    /// The whole of `source` made into `target`, with the default look.
    pub fn plain(source: PictureFormat, target: PictureFormat) -> Self {
        Self {
            source,
            reshapes: false,
            crop: Area::whole(source.size),
            orientation: Orientation::UPRIGHT,
            source_panes: Panes::ONE,
            target_panes: Panes::ONE,
            reframing: None,
            target,
            place: Area::whole(target.size),
            only_chroma: false,
            dithers: true,
            look: Look::default(),
            lut: None,
            stated_peak: Nits::NOMINAL_PEAK,
            has_scene_peaks: false,
            frame_rate: 25.0,
        }
    }

    /// The very samples of a `source` that has the panes `from`, with the margins of the panes `to`.
    pub fn with_margins(source: PictureFormat, from: Panes, to: Panes) -> Self {
        let target =
            PictureFormat { size: to.frame_size(from.picture_size(source.size)), ..source };
        Self { source_panes: from, target_panes: to, dithers: false, ..Self::plain(source, target) }
    }

    /// The parameters for the frames that hold the pictures' transparency, which only moves and scales.
    pub fn for_alpha(&self) -> Self {
        Self {
            source: PictureFormat::alpha(self.source.size),
            target: PictureFormat::alpha(self.target.size),
            look: Look { deband: false, ..self.look },
            lut: None,
            reshapes: false,
            ..self.clone()
        }
    }

    /// The format of the frame that is scaled and coloured: the source's, or what reshaping makes of it.
    pub fn reshaped(&self) -> PictureFormat {
        if !self.reshapes {
            return self.source;
        }
        let pixel = PixelFormat::planar(Chroma::Yuv444, 16);
        PictureFormat { pixel, color: self.source.color.reshaped(), ..self.source }
    }

    /// Whether the samples stay as they are, and at most move in memory.
    pub fn keeps_samples(&self) -> bool {
        self.orientation == Orientation::UPRIGHT
            && self.crop == Area::whole(self.source.size)
            && self.source_panes == self.target_panes
            && self.reframing.is_none()
            && !self.has_bars()
            && self.source.has_same_samples(self.target)
            && self.lut.is_none()
            && !self.reshapes
            && !self.look.deband
    }

    /// Whether part of the target is left black.
    pub fn has_bars(&self) -> bool {
        self.place != Area::whole(self.target.size)
    }

    /// The size that the picture would have in the target, margins included, if it were not scaled.
    pub fn unscaled(&self) -> Size {
        if self.reframing.is_some() {
            return self.place.size;
        }
        let upright = self.orientation.turn(self.crop.size);
        self.target_panes.frame_size(self.source_panes.picture_size(upright))
    }

    /// The part of its place that the picture fills. Where odd sides only grow to the even ones that a
    /// codec needs, the last column or row is repeated, since scaling by one pixel would blur them all.
    pub fn filled(&self) -> Size {
        let from = self.unscaled();
        let to = self.place.size;
        let is_padded = |from: u32, to: u32| to == from || to == from.next_multiple_of(2);
        if is_padded(from.width, to.width) && is_padded(from.height, to.height) { from } else { to }
    }

    /// Whether the `shown` part of the source is anything but the whole target, pixel for pixel.
    pub fn moves_pixels(&self, shown: Area) -> bool {
        self.orientation != Orientation::UPRIGHT
            || self.crop != shown
            || self.reframing.is_some()
            || self.has_bars()
            || self.target.size != shown.size
    }

    /// The bars around the target's picture, where the source has bars around its `active` area. If none of that area is
    /// kept, all that is kept counts as picture.
    pub fn bars_around(&self, active: Area) -> Margins {
        let kept = self.crop;
        let inside = active.part_in(kept).unwrap_or(Area::whole(kept.size));
        let upright = self.orientation.to_upright(inside, kept.size);
        let Area { left, top, size } =
            upright.rescaled(self.orientation.turn(kept.size), self.place.size).within(self.place);
        let Size { width, height } = self.target.size;
        [left, top, width - left - size.width, height - top - size.height]
    }

    /// The scaler that the look asks for, if the size changes.
    pub fn scaler(&self) -> Option<Scaler> {
        let from = self.unscaled();
        let to = self.filled();
        let grows = |from: u32, to: u32| f64::from(to) > f64::from(from) * ENLARGED;
        let enlarged = grows(from.width, to.width) && grows(from.height, to.height);
        (from != to).then_some(if enlarged { self.look.upscaler } else { self.look.downscaler })
    }

    /// The change of colour.
    pub fn color_change(&self) -> ColorChange {
        ColorChange {
            source: self.reshaped().color,
            lut: self.lut.clone(),
            curve: self.look.tone_curve,
            target: self.target.color,
        }
    }

    /// The peak to map from where it is not measured. The source's metadata says nothing of a LUT's result.
    pub fn peak(&self) -> Nits {
        if self.lut.is_some() { Nits::NOMINAL_PEAK } else { self.stated_peak }
    }

    /// Whether the peak is measured. It is read from the source's samples, which say nothing of a LUT's.
    pub fn measures_peak(&self) -> bool {
        self.look.measure_peak && self.lut.is_none() && self.color_change().tone_range().is_some()
    }

    /// Whether each frame is mapped from its scene's stated peak. HLG is not, as the levels in its metadata
    /// are not those of its samples.
    pub fn follows_scene_peaks(&self) -> bool {
        let change = self.color_change();
        self.has_scene_peaks
            && !self.look.measure_peak
            && self.lut.is_none()
            && change.source.transfer == Transfer::Pq
            && change.tone_range().is_some()
    }
}

/// The place in a frame of `size` for a picture that has these `panes`, and whose shape is `widening` times as wide as the frame's.
pub fn letterbox(size: Size, panes: Panes, widening: f64) -> Area {
    // Even numbers keep the colour samples whole.
    let span = |side: u32, eyes: u32, shrinking: f64| {
        let eye = side / eyes;
        if shrinking > SAME_SHAPE && eye > 0 {
            let length = ((f64::from(eye) / shrinking / 2.0).round() as u32 * 2).max(2).min(eye);
            ((eye - length) / 4 * 2, length * eyes)
        } else {
            (0, side)
        }
    };
    let picture = panes.picture_size(size);
    let (left, width) = span(picture.width, panes.across.eyes, 1.0 / widening);
    let (top, height) = span(picture.height, panes.down.eyes, widening);
    Area { left, top, size: panes.frame_size(Size::new(width, height)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_shape_is_fitted_into_the_middle_unless_it_is_nearly_the_same() {
        let place = |widening| letterbox(Size::new(1920, 1080), Panes::ONE, widening).to_string();
        assert_eq!(place(0.75), "1440x1080+240+0");
        assert_eq!(place(1.35), "1920x800+0+140");
        assert_eq!(place(1.01), "1920x1080+0+0");
        assert_eq!(place(1e9), "1920x2+0+538");
    }

    #[test]
    fn bars_follow_a_crop_a_turn_a_scaling_and_new_bars() {
        let format = |width, height| PictureFormat::alpha(Size::new(width, height));
        let active = Area::inside(Size::new(400, 200), [10, 20, 30, 40]).unwrap();
        let mut params = RenderParams::plain(format(400, 200), format(400, 200));
        assert_eq!(params.bars_around(active), [10, 20, 30, 40]);

        params.crop = Area::inside(params.source.size, [20, 10, 0, 10]).unwrap();
        params.orientation = Orientation::UPRIGHT.turned(1);
        params.target = format(100, 190);
        params.place = Area::inside(params.target.size, [4, 0, 6, 0]).unwrap();
        assert_eq!(params.bars_around(active), [4 + 15, 0, 6 + 5, 15]);
    }
}
