//! The frame over the picture whose handles crop it.

use super::timeline::arrow_presses;
use crate::theme::ACCENT;
use Edge::{Bottom, Left, Right, Top};
use egui::{
    Color32, CursorIcon, Key, Pos2, Rect, Response, Sense, StrokeKind, Ui, WidgetInfo, pos2, vec2,
};
use framestay::{Area, Size};

const HANDLE: f32 = 12.0;

/// Edges move by two pixels, which leaves the colour samples where they are.
const STEP: u32 = 2;
const LEAST_SIDE: u32 = 16;

/// In the order of the margins that `Area::inside` takes.
#[derive(Clone, Copy)]
enum Edge {
    Left,
    Top,
    Right,
    Bottom,
}

/// Each handle with the edges that it moves.
const HANDLES: [(&str, &[Edge], CursorIcon); 8] = [
    ("Crop left", &[Left], CursorIcon::ResizeHorizontal),
    ("Crop top", &[Top], CursorIcon::ResizeVertical),
    ("Crop right", &[Right], CursorIcon::ResizeHorizontal),
    ("Crop bottom", &[Bottom], CursorIcon::ResizeVertical),
    ("Crop top left", &[Left, Top], CursorIcon::ResizeNwSe),
    ("Crop top right", &[Right, Top], CursorIcon::ResizeNeSw),
    ("Crop bottom left", &[Left, Bottom], CursorIcon::ResizeNeSw),
    ("Crop bottom right", &[Right, Bottom], CursorIcon::ResizeNwSe),
];

impl Edge {
    fn opposite(self) -> Self {
        match self {
            Left => Right,
            Top => Bottom,
            Right => Left,
            Bottom => Top,
        }
    }

    /// The arrow key that moves it outwards.
    fn key(self) -> Key {
        match self {
            Left => Key::ArrowLeft,
            Top => Key::ArrowUp,
            Right => Key::ArrowRight,
            Bottom => Key::ArrowDown,
        }
    }

    /// The pixels from it to the opposite edge of a picture of this `size`.
    fn side(self, size: Size) -> u32 {
        match self {
            Left | Right => size.width,
            Top | Bottom => size.height,
        }
    }

    /// The point on this edge of an `area` that is nearest to `point`.
    fn nearest(self, area: Rect, point: Pos2) -> Pos2 {
        match self {
            Left => pos2(area.left(), point.y),
            Top => pos2(point.x, area.top()),
            Right => pos2(area.right(), point.y),
            Bottom => pos2(point.x, area.bottom()),
        }
    }

    /// How far a `point` lies inside this edge of an `area`, as a share of the way to the opposite one.
    fn depth(self, area: Rect, point: Pos2) -> f32 {
        match self {
            Left => (point.x - area.left()) / area.width(),
            Top => (point.y - area.top()) / area.height(),
            Right => (area.right() - point.x) / area.width(),
            Bottom => (area.bottom() - point.y) / area.height(),
        }
    }
}

/// The pixels that are cut off each edge of a picture.
struct Margins {
    size: Size,
    pixels: [u32; 4],
}

impl Margins {
    fn around(area: Area, size: Size) -> Self {
        let right = size.width.saturating_sub(area.left + area.size.width);
        let bottom = size.height.saturating_sub(area.top + area.size.height);
        Self { size, pixels: [area.left, area.top, right, bottom] }
    }

    /// Moves an `edge` as its `handle` was moved over the whole `picture`.
    fn follow(&mut self, ui: &Ui, edge: Edge, handle: &Response, picture: Rect) {
        let side = edge.side(self.size);
        let wanted = match handle.interact_pointer_pos() {
            Some(pointer) => {
                // The middle of a handle lies this far inside its edge.
                let grip = edge.depth(picture, edge.nearest(picture.shrink(HANDLE / 2.0), pointer));
                let pixels = (edge.depth(picture, pointer) - grip) * side as f32;
                (pixels / STEP as f32).round() as u32 * STEP
            }
            None => {
                let [outwards, inwards] =
                    arrow_presses(ui, handle, [edge.key(), edge.opposite().key()]);
                (self.pixels[edge as usize] + STEP * inwards).saturating_sub(STEP * outwards)
            }
        };
        let most = side.saturating_sub(self.pixels[edge.opposite() as usize] + LEAST_SIDE);
        self.pixels[edge as usize] = wanted.min(most / STEP * STEP);
    }
}

/// `picture` is where the whole picture of `size` lies.
pub fn show(ui: &Ui, picture: Rect, size: Size, crop: &mut Option<Area>) {
    let area = crop.unwrap_or(Area::whole(size));
    let scale = picture.size() / vec2(size.width as f32, size.height as f32);
    let corner = picture.min + vec2(area.left as f32, area.top as f32) * scale;
    let kept =
        Rect::from_min_size(corner, vec2(area.size.width as f32, area.size.height as f32) * scale);
    shade_outside(ui, picture, kept);

    let mut margins = Margins::around(area, size);
    for (name, edges, cursor) in HANDLES {
        // Handles lie inside the frame, where the picture's edge cannot cut them off.
        let inner = kept.shrink(HANDLE / 2.0);
        let middle = edges.iter().fold(inner.center(), |point, edge| edge.nearest(inner, point));
        let handle = handle(ui, name, middle).on_hover_and_drag_cursor(cursor);
        handle.widget_info(|| {
            WidgetInfo::slider(true, margins.pixels[edges[0] as usize].into(), name)
        });
        for &edge in edges {
            margins.follow(ui, edge, &handle, picture);
        }
    }
    *crop = Area::inside(size, margins.pixels).filter(|area| area.size != size);
}

fn handle(ui: &Ui, name: &str, middle: Pos2) -> Response {
    let square = Rect::from_center_size(middle, vec2(HANDLE, HANDLE));
    let response = ui.interact(square.expand(4.0), ui.id().with(name), Sense::drag());
    ui.painter().rect_filled(
        square,
        2.0,
        if response.has_focus() { Color32::WHITE } else { ACCENT },
    );
    response
}

fn shade_outside(ui: &Ui, picture: Rect, kept: Rect) {
    let beside = [picture.left()..=kept.left(), kept.right()..=picture.right()];
    let sides = beside.map(|across| Rect::from_x_y_ranges(across, kept.y_range()));
    let above = Rect::from_min_max(picture.min, pos2(picture.right(), kept.top()));
    let below = Rect::from_min_max(pos2(picture.left(), kept.bottom()), picture.max);
    for part in sides.into_iter().chain([above, below]) {
        ui.painter().rect_filled(part, 0.0, Color32::from_black_alpha(170));
    }
    ui.painter().rect_stroke(kept, 0.0, (1.5, ACCENT), StrokeKind::Inside);
}
