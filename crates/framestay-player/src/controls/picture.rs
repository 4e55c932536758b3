//! What the pointer does on the picture itself, and the divider of a comparison.

use super::style::{self, ACCENT, MARGIN, PANEL, TEXT};
use crate::view::View;
use egui::{
    Align2, Color32, CursorIcon, EventFilter, Key, Rect, Response, Sense, Shape, Stroke, Ui,
    WidgetInfo, pos2, vec2,
};

/// How near the pointer must be to take hold of the divider, in points.
const GRIP: f32 = 14.0;

/// How far an arrow key moves the divider while that has the focus, as a share of the width.
const KEY_STEP: f32 = 0.05;

/// Pans and zooms the picture, or looks around in it, in `window`, which is all or a part of the real one.
pub fn show(ui: &Ui, window: Rect, view: &mut View) -> Response {
    let density = ui.pixels_per_point();
    let response = ui.interact(window, ui.id().with("picture"), Sense::CLICK | Sense::DRAG);
    if response.dragged() && (view.is_zoomed() || view.is_spherical) {
        view.pan(response.drag_delta() * density);
        ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
    }
    let (factor, pointer) = ui.input(|input| (input.zoom_delta(), input.pointer.latest_pos()));
    let anchor = pointer.unwrap_or(window.center());
    if factor != 1.0 && window.contains(anchor) {
        view.zoom_by(factor, (anchor - window.min).to_pos2() * density);
    }

    if view.is_zoomed() {
        let label = if view.is_spherical {
            format!("{:.0}", view.look)
        } else {
            format!("{:.0}%", view.scale() * 100.0)
        };
        let text = style::line(ui.painter(), &label, 13.0, TEXT, 99.0);
        style::plate(
            ui.painter(),
            text,
            Align2::RIGHT_TOP,
            window.right_top() + vec2(-MARGIN, MARGIN),
        );
    }
    response
}

pub fn show_divider(ui: &Ui, window: Rect, view: &mut View, [left, right]: &[String; 2]) {
    let x = window.left() + view.divider * window.width();
    let grip = Rect::from_x_y_ranges(x - GRIP..=x + GRIP, window.y_range());
    let response = ui.interact(grip, ui.id().with("divider"), Sense::drag());
    response.widget_info(|| WidgetInfo::slider(true, view.divider.into(), "Divider"));
    if response.has_focus() {
        let presses = |key| ui.input(|input| input.num_presses(key)) as f32;
        let moved = KEY_STEP * (presses(Key::ArrowRight) - presses(Key::ArrowLeft));
        view.divider = (view.divider + moved).clamp(0.0, 1.0);
        let filter = EventFilter { horizontal_arrows: true, ..EventFilter::default() };
        ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, filter));
    }
    let ring = if response.has_focus() { ACCENT } else { TEXT };
    if let Some(pointer) =
        response.on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal).interact_pointer_pos()
    {
        view.divider = ((pointer.x - window.left()) / window.width()).clamp(0.0, 1.0);
    }

    let painter = ui.painter();
    let density = ui.pixels_per_point();
    let middle =
        pos2(window.left() + (view.divider * view.window.x).round() / density, window.center().y);
    for (reach, color) in [(2.0, Color32::from_black_alpha(70)), (1.0, TEXT)] {
        painter.rect_filled(
            Rect::from_center_size(middle, vec2(2.0 * reach, window.height())),
            0.0,
            color,
        );
    }
    painter.circle(middle, GRIP, PANEL, Stroke::new(1.5, ring));

    for (label, way, anchor) in [(left, -1.0, Align2::RIGHT_TOP), (right, 1.0, Align2::LEFT_TOP)] {
        let arrow = [(3.0, -4.0 * way), (8.5, 0.0), (3.0, 4.0 * way)]
            .map(|(x, y)| middle + vec2(x * way, y));
        painter.add(Shape::convex_polygon(arrow.into(), TEXT, Stroke::NONE));

        let text = style::line(painter, label, 13.0, TEXT, window.width() / 3.0);
        let room = if way < 0.0 { middle.x - window.left() } else { window.right() - middle.x };
        if room > text.size().x + 2.5 * MARGIN {
            style::plate(painter, text, anchor, pos2(middle.x + way * 10.0, window.top() + MARGIN));
        }
    }
}
