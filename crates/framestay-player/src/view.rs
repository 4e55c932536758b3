//! Where the picture lies in the window: zoom, pan and the divider, and where it looks in spherical video.
//! Lengths are the window's pixels.

use egui::{Pos2, Rect, Vec2, pos2};
use framestay::View as Look;

/// The most window pixels that one of the picture's covers, each way.
const LARGEST_SCALE: f32 = 64.0;

/// Zoomed in so far, pixels are shown as the squares that they are.
const SQUARE_PIXELS: f32 = 3.0;

/// The narrowest and the widest field of view that zooming gives, in degrees.
const FIELDS_OF_VIEW: [f64; 2] = [5.0, 150.0];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct View {
    pub window: Vec2,
    pub picture: Vec2,
    /// Window pixels for one of the picture's. Without it, the picture fits the window.
    scale: Option<f32>,
    /// The point of the picture that is in the window's middle, from 0 to 1.
    middle: Pos2,
    /// Where the divider is, as a share of the window's width.
    pub divider: f32,
    /// Whether the picture surrounds the viewer. Zooming and panning then change `look`, which fills the window.
    pub is_spherical: bool,
    pub look: Look,
}

impl Default for View {
    fn default() -> Self {
        Self {
            window: Vec2::ONE,
            picture: Vec2::ONE,
            scale: None,
            middle: pos2(0.5, 0.5),
            divider: 0.5,
            is_spherical: false,
            look: Look::AHEAD,
        }
    }
}

/// The largest rectangle of whole pixels that has this shape and lies in the middle of `room`.
pub fn fit(shape: Vec2, room: Rect) -> Rect {
    let size = (shape * (room.size() / shape).min_elem()).round().max(Vec2::ONE);
    Rect::from_min_size((room.center() - size / 2.0).floor(), size)
}

impl View {
    fn fitting_scale(&self) -> f32 {
        (self.window / self.picture).min_elem()
    }

    pub fn scale(&self) -> f32 {
        self.scale.unwrap_or(self.fitting_scale())
    }

    pub fn is_zoomed(&self) -> bool {
        if self.is_spherical { self.look != Look::AHEAD } else { self.scale.is_some() }
    }

    pub fn shows_square_pixels(&self) -> bool {
        !self.is_spherical && self.scale.is_some_and(|scale| scale >= SQUARE_PIXELS)
    }

    /// Where the picture lies without zoom.
    pub fn fitted(&self) -> Rect {
        let window = Rect::from_min_size(Pos2::ZERO, self.window);
        if self.is_spherical { window } else { fit(self.picture, window) }
    }

    /// Where it lies now. It leaves no gap on a side unless it is too small, and then it is centred.
    pub fn placed(&self) -> Rect {
        let Some(scale) = self.scale.filter(|_| !self.is_spherical) else { return self.fitted() };
        let size = (self.picture * scale).round();
        let corner = |axis: usize| match self.window[axis] - size[axis] {
            spare if spare >= 0.0 => spare / 2.0,
            spare => (self.window[axis] / 2.0 - self.middle[axis] * size[axis]).clamp(spare, 0.0),
        };
        Rect::from_min_size(pos2(corner(0), corner(1)).round(), size)
    }

    /// The same part of the same window, for a `picture` of another size.
    pub fn for_picture(self, picture: Vec2) -> Self {
        Self { picture, scale: self.scale.map(|scale| scale * self.picture.x / picture.x), ..self }
    }

    pub fn reset(&mut self) {
        *self = Self { scale: None, middle: Self::default().middle, look: Look::AHEAD, ..*self };
    }

    /// Zooms so that what is at `anchor` stays there. It stops at the size that fits. A sphere is zoomed about the middle.
    pub fn zoom_by(&mut self, factor: f32, anchor: Pos2) {
        if self.is_spherical {
            let [narrowest, widest] = FIELDS_OF_VIEW;
            let fov = Look::fov_of(self.look.half_width() / f64::from(factor));
            self.look =
                Look::nearest(self.look.yaw(), self.look.pitch(), fov.clamp(narrowest, widest));
            return;
        }
        let fitting = self.fitting_scale();
        let scale = self.scale();
        match scale * factor {
            new if factor < 1.0 && new <= fitting * 1.001 => self.reset(),
            new => self.zoom_to(new.min(LARGEST_SCALE.max(fitting)), anchor),
        }
    }

    pub fn zoom_to(&mut self, scale: f32, anchor: Pos2) {
        let placed = self.placed();
        let point = ((anchor - placed.min) / placed.size()).to_pos2();
        self.middle = point + (self.window / 2.0 - anchor.to_vec2()) / (self.picture * scale);
        self.scale = Some(scale);
    }

    /// Moves the picture.
    pub fn pan(&mut self, by: Vec2) {
        if self.is_spherical {
            let look = self.look;
            let degrees = (2.0 * look.half_width() / f64::from(self.window.x)).to_degrees();
            let yaw = look.yaw() - f64::from(by.x) * degrees;
            self.look = Look::nearest(yaw, look.pitch() + f64::from(by.y) * degrees, look.fov());
            return;
        }
        let placed = self.placed();
        self.middle = ((self.window / 2.0 - placed.min.to_vec2() - by) / placed.size()).to_pos2();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use egui::vec2;

    fn view() -> View {
        View { window: vec2(800.0, 600.0), picture: vec2(1600.0, 900.0), ..View::default() }
    }

    #[test]
    fn zoom_keeps_the_point_under_the_pointer_and_ends_where_the_picture_fits() {
        let mut view = view();
        let pointer = pos2(600.0, 250.0);
        assert_eq!(view.placed(), Rect::from_min_size(pos2(0.0, 75.0), vec2(800.0, 450.0)));
        for _ in 0..4 {
            view.zoom_by(2.0, pointer);
        }
        assert_eq!((view.scale(), (pointer - view.placed().min) / 8.0), (8.0, vec2(1200.0, 350.0)));
        assert!(view.shows_square_pixels());

        for _ in 0..9 {
            view.zoom_by(0.5, pointer);
        }
        assert!(!view.is_zoomed() && view.placed() == view.fitted());
    }

    #[test]
    fn panning_stops_at_the_edges_and_comes_straight_back() {
        let mut view = view();
        view.zoom_to(1.0, pos2(400.0, 300.0));
        view.pan(vec2(5000.0, -5000.0));
        assert_eq!(view.placed().min, pos2(0.0, -300.0));
        view.pan(vec2(-10.0, 10.0));
        assert_eq!(view.placed().min, pos2(-10.0, -290.0));
    }
}
