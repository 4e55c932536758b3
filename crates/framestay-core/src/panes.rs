//! The parts of a picture that lie side by side in its frame but not in the world: eyes, and the faces of a cube.

use crate::crop::Area;
use crate::orientation::Orientation;
use crate::size::Size;
use crate::spatial::{Mapping, Packing, Projection, Stereo};
use std::ops::Range;

/// How one axis of a picture is divided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Division {
    /// The eyes along the axis: 1 or 2.
    pub eyes: u32,
    /// The cube's faces along the axis in each eye, or 1.
    pub faces: u32,
    /// Whether the end of each pane meets its start, as at the seam of 360° video.
    pub wraps: bool,
    /// The pixels on both sides of each pane that continue it. An even number keeps the colour samples in place.
    pub margin: u32,
}

impl Division {
    /// An axis with one pane and two edges.
    pub const NONE: Self = Self { eyes: 1, faces: 1, wraps: false, margin: 0 };

    /// The number of panes.
    pub fn count(self) -> u32 {
        self.eyes * self.faces
    }

    /// The pixels that all margins take.
    fn margins(self) -> u32 {
        2 * self.margin * self.count()
    }

    /// The pixels of a `pane`, without its margins, on an axis of this `length` that includes them. Each pane has one or more.
    pub fn pane(self, pane: u32, length: u32) -> Range<u32> {
        let picture = length - self.margins();
        let start = picture * pane / self.count();
        let end = (picture * (pane + 1) / self.count()).max(start + 1);
        let offset = (2 * pane + 1) * self.margin;
        start + offset..end + offset
    }

    fn with_margin(self, margin: u32) -> Self {
        let has_inner_edges = self.count() > 1 || self.wraps;
        Self { margin: if has_inner_edges { margin } else { 0 }, ..self }
    }
}

/// How a picture is divided into panes. No filter may mix one pane with another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Panes {
    /// The division of the rows.
    pub across: Division,
    /// The division of the columns.
    pub down: Division,
}

impl Panes {
    /// An ordinary picture.
    pub const ONE: Self = Self { across: Division::NONE, down: Division::NONE };

    /// The margin that is wider than a denoiser, an interpolator or a usual model looks.
    pub const WIDE_MARGIN: u32 = 64;

    /// The panes of video that has this projection and this stereo layout.
    pub fn new(projection: Option<&Projection>, stereo: Option<Stereo>) -> Self {
        let Self { mut across, mut down } = Self::ONE;
        match stereo.map(|stereo| stereo.packing) {
            Some(Packing::SideBySide) => across.eyes = 2,
            Some(Packing::TopBottom) => down.eyes = 2,
            _ => {}
        }
        match projection.map(|projection| &projection.mapping) {
            Some(Mapping::Equirectangular { bounds: [_, _, 0, 0] }) => across.wraps = true,
            Some(Mapping::Cubemap { .. }) => {
                across.faces = 3;
                down.faces = 2;
            }
            _ => {}
        }
        Self { across, down }
    }

    /// The number of panes across and down.
    pub fn counts(self) -> Size {
        Size::new(self.across.count(), self.down.count())
    }

    /// Returns these panes with `margin` pixels of padding at each edge between panes and at a seam.
    pub fn with_margin(self, margin: u32) -> Self {
        Self { across: self.across.with_margin(margin), down: self.down.with_margin(margin) }
    }

    /// The areas of the eyes in a picture of this `size`, which all have the first one's size.
    pub fn eyes(self, size: Size) -> Vec<Area> {
        let eye = Size::new(
            (size.width / self.across.eyes).max(1),
            (size.height / self.down.eyes).max(1),
        );
        let first = Area::whole(eye);
        let last = Area { left: size.width - eye.width, top: size.height - eye.height, ..first };
        if first == last { vec![first] } else { vec![first, last] }
    }

    /// Whether the panes have margins.
    pub fn has_margins(self) -> bool {
        self.across.margin + self.down.margin > 0
    }

    /// The size of the frame that holds a `picture` and its margins.
    pub fn frame_size(self, picture: Size) -> Size {
        Size::new(picture.width + self.across.margins(), picture.height + self.down.margins())
    }

    /// The size of the picture in a `frame` that has margins too.
    pub fn picture_size(self, frame: Size) -> Size {
        Size::new(frame.width - self.across.margins(), frame.height - self.down.margins())
    }

    /// The panes as stored, from the panes as an `orientation` shows them.
    pub fn turned(self, orientation: Orientation) -> Self {
        if orientation.transpose { Self { across: self.down, down: self.across } } else { self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn margins_lie_on_both_sides_of_each_eye_and_only_along_a_divided_axis() {
        let stereo = Stereo { packing: Packing::SideBySide, is_right_first: false };
        let panes = Panes::new(None, Some(stereo)).with_margin(4);
        let frame = panes.frame_size(Size::new(101, 50));
        assert_eq!(frame, Size::new(117, 50));
        assert_eq!([0, 1].map(|pane| panes.across.pane(pane, frame.width)), [4..54, 62..113]);
        assert_eq!(panes.picture_size(frame), Size::new(101, 50));
    }
}
