//! The black around a picture that does not fill its frame. Each eye of stereo video has its own.

use framestay_core::color::Levels;
use framestay_core::crop::Area;
use framestay_core::pixel::{PictureFormat, subsampling};
use framestay_core::render_params::RenderParams;
use framestay_core::size::Size;

/// A target frame, and where the picture lies in it.
#[derive(Clone, Copy)]
pub(crate) struct Bars {
    pub frame: PictureFormat,
    place: Area,
    /// The eyes across and down.
    eyes: [u32; 2],
    /// The value of each component in the bars.
    pub black: [u32; 3],
}

/// Where the samples of a picture lie along one axis of a plane.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    /// The plane's sample that holds the picture's first.
    pub start: u32,
    /// The picture's samples, and those of its first eye.
    pub length: u32,
    pub first_eye: u32,
    /// The black samples between the two eyes.
    pub gap: u32,
}

impl Span {
    /// The picture's sample that lies `at` a sample of the plane, unless that is black.
    pub fn picture_at(self, at: u32) -> Option<u32> {
        let inside = at.checked_sub(self.start)?;
        if inside < self.first_eye {
            return Some(inside);
        }
        inside.checked_sub(self.gap).filter(|at| (self.first_eye..self.length).contains(at))
    }
}

impl Bars {
    pub fn new(RenderParams { target, place, target_panes, .. }: &RenderParams) -> Self {
        let black = Levels::new(target.color, target.pixel.depth).offset.as_uvec3().into();
        Self {
            frame: *target,
            place: *place,
            eyes: [target_panes.across.eyes, target_panes.down.eyes],
            black,
        }
    }

    /// The samples of a component that the picture takes, across and down.
    pub fn spans_of(&self, component: usize) -> [Span; 2] {
        let step =
            if component == 0 { Size::new(1, 1) } else { subsampling(self.frame.pixel.chroma) };
        let span = |start: u32, length: u32, side: u32, eyes: u32, step: u32| Span {
            start: start / step,
            length: length.div_ceil(step),
            first_eye: (length / eyes).div_ceil(step),
            gap: (side - length) / eyes / step,
        };
        let Area { left, top, size } = self.place;
        let frame = self.frame.size;
        [
            span(left, size.width, frame.width, self.eyes[0], step.width),
            span(top, size.height, frame.height, self.eyes[1], step.height),
        ]
    }
}
