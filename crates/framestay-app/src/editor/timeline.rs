//! The bar under the picture: where it is in the file, and the handles that trim.

use crate::theme::palette;
use crate::words;
use egui::{CursorIcon, EventFilter, Key, Rect, Response, Sense, Ui, WidgetInfo, pos2, vec2};
use framestay_player::Viewer;
use framestay_queue::Clip;
use std::ops::Range;
use std::time::Duration;

const HANDLE_WIDTH: f32 = 10.0;

/// How far an arrow key moves with Shift. Alone it moves by a frame.
const LONG_STEP: Duration = Duration::from_secs(1);

/// A picture that stays for longer, as in a screen recording, can be cut into.
const LONGEST_FRAME: Duration = Duration::from_millis(100);

struct Track {
    area: Rect,
    length: Duration,
    frame: Duration,
}

impl Track {
    fn x_of(&self, time: Duration) -> f32 {
        self.area.left() + self.area.width() * time.div_duration_f32(self.length).min(1.0)
    }

    /// The time that the pointer or the keys have moved a control to, which stood at `time`. Its mark is `grip` right of its middle.
    fn moved(
        &self,
        ui: &Ui,
        response: &Response,
        name: &str,
        time: Duration,
        grip: f32,
    ) -> Option<Duration> {
        response.widget_info(|| WidgetInfo {
            current_text_value: Some(words::moment(time)),
            ..WidgetInfo::slider(true, time.as_secs_f64(), name)
        });
        if let Some(pointer) = response.interact_pointer_pos() {
            let share = (pointer.x + grip - self.area.left()) / self.area.width();
            return Some(self.length.mul_f32(share.clamp(0.0, 1.0)).min(self.length));
        }
        let [back, on] = arrow_presses(ui, response, [Key::ArrowLeft, Key::ArrowRight]);
        let step = if ui.input(|input| input.modifiers.shift) { LONG_STEP } else { self.frame };
        (back != on).then(|| (time + step * on).saturating_sub(step * back).min(self.length))
    }
}

/// How often each of these arrow `keys` was pressed while the control has the focus, which they then do not move.
pub fn arrow_presses<const N: usize>(ui: &Ui, response: &Response, keys: [Key; N]) -> [u32; N] {
    if !response.has_focus() {
        return [0; N];
    }
    let filter =
        EventFilter { horizontal_arrows: true, vertical_arrows: true, ..EventFilter::default() };
    ui.memory_mut(|memory| memory.set_focus_lock_filter(response.id, filter));
    keys.map(|key| ui.input(|input| input.num_presses(key)) as u32)
}

/// Shows the timeline, with trim handles if there is a `clip` to trim.
pub fn show(ui: &mut Ui, viewer: &mut Viewer, clip: Option<&mut Clip>) {
    let (whole, _) = ui.allocate_exact_size(vec2(ui.available_width(), 26.0), Sense::hover());
    let shown = viewer.shown();
    let track = Track {
        area: whole.shrink2(vec2(HANDLE_WIDTH, 0.0)),
        length: viewer.length().max(Duration::from_millis(1)),
        frame: (shown.end - shown.start).min(LONGEST_FRAME),
    };
    let colors = palette(ui);
    let groove = track.area.shrink2(vec2(0.0, 7.0));
    ui.painter().rect_filled(groove, 3.0, colors.control);

    let response = ui.interact(track.area, ui.id().with("position"), Sense::drag());
    let mut wanted = track.moved(ui, &response, "Position", viewer.position(), 0.0);
    if let Some(clip) = clip {
        wanted = trim(ui, &track, clip).or(wanted);
        if wanted.is_none() && viewer.is_paused() && !viewer.is_seeking() {
            snap(clip, &shown, track.frame);
        }
    }

    let x = track.x_of(viewer.position());
    let color = if response.has_focus() { colors.mark } else { colors.text };
    ui.painter().vline(x, whole.y_range(), (2.0, color));
    ui.painter().circle_filled(pos2(x, whole.center().y), 5.0, color);

    // While the pointer drags, each picture is waited for, or none would ever come.
    let is_free = !viewer.is_seeking() || !ui.input(|input| input.pointer.any_down());
    if let Some(time) = wanted.map(|time| time.min(track.length.saturating_sub(track.frame)))
        && is_free
        && (viewer.is_seeking() || !shown.contains(&time))
    {
        viewer.seek_to(time);
        ui.ctx().request_repaint();
    }
}

/// Moves an end of the trim that lies within a `frame` of the picture that is `shown` to that picture's edge. So the
/// picture that a handle has brought up is the first that is kept, or the last.
fn snap(clip: &mut Clip, shown: &Range<Duration>, frame: Duration) {
    if (shown.start..shown.start + frame).contains(&clip.start) {
        clip.start = shown.start;
    }
    if clip.end.is_some_and(|end| (shown.end..shown.end + frame).contains(&end)) {
        clip.end = Some(shown.end);
    }
}

/// Returns the time of the frame to look at, if a handle has moved.
fn trim(ui: &Ui, track: &Track, clip: &mut Clip) -> Option<Duration> {
    let colors = palette(ui);
    let end = clip.end.unwrap_or(track.length);
    let kept =
        Rect::from_x_y_ranges(track.x_of(clip.start)..=track.x_of(end), track.area.y_range());
    ui.painter().rect_filled(kept.shrink2(vec2(0.0, 7.0)), 0.0, colors.selected);

    // Each handle lies outside the part that is kept, so the two never cover one another.
    let handle = |name: &str, time: Duration, grip: f32| {
        let middle = pos2(track.x_of(time) - grip, track.area.center().y);
        let area = Rect::from_center_size(middle, vec2(HANDLE_WIDTH, track.area.height() - 2.0));
        let response = ui
            .interact(area, ui.id().with(name), Sense::drag())
            .on_hover_and_drag_cursor(CursorIcon::ResizeHorizontal);
        ui.painter().rect_filled(area, 3.0, colors.fill);
        crate::widgets::outline_if_focused(ui, &response);
        track.moved(ui, &response, name, time, grip)
    };
    let new_start = handle("Trim start", clip.start, HANDLE_WIDTH / 2.0);
    let new_end = handle("Trim end", end, -HANDLE_WIDTH / 2.0);
    if let Some(start) = new_start {
        clip.start = start.min(end.saturating_sub(track.frame));
        return Some(clip.start);
    }
    let end = new_end?.max(clip.start + track.frame);
    clip.end = (end < track.length).then_some(end);
    Some(end.saturating_sub(track.frame))
}
