//! The frame over the picture whose handles crop it.

use super::timeline::arrow_presses;
use crate::theme::ACCENT;
use egui::{Color32, CursorIcon, Key, Rect, Sense, StrokeKind, Ui, WidgetInfo, pos2, vec2};
use framestay::{Area, Size};

const HANDLE: f32 = 12.0;

/// Edges move by two pixels, which leaves the colour samples where they are.
const STEP: u32 = 2;
const LEAST_SIDE: u32 = 16;

/// The places in a list of margins: left, top, right and bottom.
const LEFT: usize = 0;
const TOP: usize = 1;
const RIGHT: usize = 2;
const BOTTOM: usize = 3;

/// Each handle with the margins that it moves.
const HANDLES: [(&str, &[usize], CursorIcon); 8] = [
    ("Crop left", &[LEFT], CursorIcon::ResizeHorizontal),
    ("Crop top", &[TOP], CursorIcon::ResizeVertical),
    ("Crop right", &[RIGHT], CursorIcon::ResizeHorizontal),
    ("Crop bottom", &[BOTTOM], CursorIcon::ResizeVertical),
    ("Crop top left", &[LEFT, TOP], CursorIcon::ResizeNwSe),
    ("Crop top right", &[RIGHT, TOP], CursorIcon::ResizeNeSw),
    ("Crop bottom left", &[LEFT, BOTTOM], CursorIcon::ResizeNeSw),
    ("Crop bottom right", &[RIGHT, BOTTOM], CursorIcon::ResizeNwSe),
];

/// `picture` is where the whole picture of `size` lies.
pub fn show(ui: &Ui, picture: Rect, size: Size, crop: &mut Option<Area>) {
    let area = crop.unwrap_or(Area::whole(size));
    let sides = [size.width, size.height];
    let scale = picture.size() / vec2(size.width as f32, size.height as f32);
    let mut margins = [
        area.left,
        area.top,
        size.width.saturating_sub(area.left + area.size.width),
        size.height.saturating_sub(area.top + area.size.height),
    ];
    let corner = picture.min + vec2(area.left as f32, area.top as f32) * scale;
    let kept =
        Rect::from_min_size(corner, vec2(area.size.width as f32, area.size.height as f32) * scale);
    shade_outside(ui, picture, kept);

    for (name, moved, cursor) in HANDLES {
        // Handles lie inside the frame, where the picture's edge cannot cut them off.
        let inner = kept.shrink(HANDLE / 2.0);
        let mut middle = inner.center();
        for &margin in moved {
            let axis = margin % 2;
            middle[axis] = if margin < RIGHT { inner.min[axis] } else { inner.max[axis] };
        }
        let handle = Rect::from_center_size(middle, vec2(HANDLE, HANDLE));
        let response = ui
            .interact(handle.expand(4.0), ui.id().with(name), Sense::drag())
            .on_hover_and_drag_cursor(cursor);
        response.widget_info(|| WidgetInfo::slider(true, margins[moved[0]].into(), name));
        ui.painter().rect_filled(
            handle,
            2.0,
            if response.has_focus() { Color32::WHITE } else { ACCENT },
        );

        let presses = arrow_presses(
            ui,
            &response,
            [Key::ArrowLeft, Key::ArrowUp, Key::ArrowRight, Key::ArrowDown],
        );
        for &margin in moved {
            let axis = margin % 2;
            let opposite = (margin + 2) % 4;
            let wanted = match response.interact_pointer_pos() {
                Some(pointer) => {
                    let distance = if margin < RIGHT {
                        pointer[axis] - picture.min[axis]
                    } else {
                        picture.max[axis] - pointer[axis]
                    };
                    ((distance - HANDLE / 2.0) / scale[axis] / STEP as f32).round() as u32 * STEP
                }
                None => (margins[margin] + STEP * presses[opposite])
                    .saturating_sub(STEP * presses[margin]),
            };
            margins[margin] = wanted
                .min(sides[axis].saturating_sub(margins[opposite] + LEAST_SIDE) / STEP * STEP);
        }
    }
    *crop = Area::inside(size, margins).filter(|area| area.size != size);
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
