//! The controls that several pages have. Each says what it is to a screen reader.

use crate::theme::{ACCENT, ON_ACCENT, RADIUS, palette};
use egui::scroll_area::{ScrollArea, ScrollAreaOutput, ScrollSource};
use egui::{
    Align, Align2, Button, Color32, ComboBox, FontId, Frame, Label, Layout, Rect, Response,
    RichText, Sense, StrokeKind, TextEdit, Ui, UiBuilder, WidgetInfo, WidgetType, vec2,
};
use unicode_bidi::ParagraphBidiInfo;

/// The width of the labels beside settings.
const LABEL_WIDTH: f32 = 104.0;

/// The frame of a panel of this colour.
pub fn panel(fill: Color32) -> Frame {
    Frame::new().fill(fill).inner_margin(14)
}

/// An area that scrolls up and down, by the wheel and its bar. Dragging it would be one more stop for Tab.
pub fn scroll_area() -> ScrollArea {
    ScrollArea::vertical().scroll_source(ScrollSource { drag: false, ..ScrollSource::ALL })
}

/// Gives the bar of an area that was `shown` a name, which egui does not.
pub fn name_scroll_bar<T>(ui: &Ui, shown: ScrollAreaOutput<T>) {
    const VERTICAL: usize = 1;
    if shown.content_size.y > shown.inner_rect.height() {
        ui.ctx()
            .accesskit_node_builder(shown.id.with(VERTICAL), |node| node.set_label("Scroll bar"));
    }
}

/// Fills the rest of a panel with what `add` puts there, and scrolls if that is too much.
pub fn scrolling(ui: &mut Ui, id: impl std::hash::Hash, add: impl FnOnce(&mut Ui)) {
    let shown = scroll_area().id_salt(id).auto_shrink(false).show(ui, add);
    name_scroll_bar(ui, shown);
}

/// The button that a page is for.
pub fn primary(ui: &mut Ui, text: &str, is_enabled: bool) -> Response {
    let button =
        Button::new(RichText::new(text).color(ON_ACCENT)).fill(ACCENT).min_size(vec2(120.0, 32.0));
    let response = ui.add_enabled(is_enabled, button);
    outline_if_focused(ui, &response);
    response
}

/// The sign of a button that cancels or removes. The font's cross is much larger than its other signs.
pub fn cross() -> RichText {
    RichText::new("🗙").size(10.5)
}

/// A button whose `sign` is too short to say what it does.
pub fn sign_button(ui: &mut Ui, sign: impl Into<RichText>, meaning: &str) -> Response {
    let response = ui.add(Button::new(sign.into()).min_size(vec2(34.0, 28.0)));
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Button, ui.is_enabled(), meaning));
    response.on_hover_text(meaning)
}

/// A line of a list, which can be chosen. Its content is added to the `Ui` that comes with it.
pub fn list_row(
    ui: &mut Ui,
    id: impl std::hash::Hash,
    name: &str,
    height: f32,
    is_selected: bool,
) -> (Response, Ui) {
    let (_, area) = ui.allocate_space(vec2(ui.available_width(), height));
    let response = ui.interact(area, ui.id().with(id), Sense::click());
    response
        .widget_info(|| WidgetInfo::selected(WidgetType::SelectableLabel, true, is_selected, name));
    if is_selected || response.contains_pointer() {
        let colors = palette(ui);
        ui.painter().rect_filled(
            area,
            RADIUS,
            if is_selected { colors.selected } else { colors.control },
        );
    }
    outline_if_focused(ui, &response);
    let inside = UiBuilder::new().id_salt(response.id).max_rect(area.shrink2(vec2(10.0, 0.0)));
    (response, ui.new_child(inside.layout(Layout::right_to_left(Align::Center))))
}

/// A line of the side bar, with a `note` at its end.
pub fn navigation(ui: &mut Ui, title: &str, note: &str, is_selected: bool) -> Response {
    let (response, inside) = list_row(ui, title, title, 32.0, is_selected);
    let colors = palette(ui);
    let area = inside.max_rect();
    ui.painter().text(
        area.left_center(),
        Align2::LEFT_CENTER,
        title,
        FontId::proportional(15.0),
        colors.text,
    );
    ui.painter().text(
        area.right_center(),
        Align2::RIGHT_CENTER,
        note,
        FontId::proportional(13.0),
        colors.weak,
    );
    response
}

/// Shows where the keyboard is, and brings that into view.
pub fn outline_if_focused(ui: &Ui, response: &Response) {
    if response.has_focus() {
        ui.painter().rect_stroke(
            response.rect,
            RADIUS,
            (2.0, palette(ui).text),
            StrokeKind::Inside,
        );
    }
    keep_in_view(response);
}

fn keep_in_view(response: &Response) {
    if response.gained_focus() {
        response.scroll_to_me(None);
    }
}

/// A file's name on one line. If it is too long it loses its middle, since files differ at their ends.
pub fn name(ui: &mut Ui, name: &str) -> Response {
    let letters: Vec<_> =
        name.chars().map(|letter| if letter.is_control() { '\u{fffd}' } else { letter }).collect();
    let keeping = |kept: usize| {
        let start = &letters[..kept.div_ceil(2)];
        let end = &letters[letters.len() - kept / 2..];
        let gap: &[char] = if kept < letters.len() { &['…'] } else { &[] };
        let text = in_visual_order(&String::from_iter([start, gap, end].concat()));
        ui.painter().layout_no_wrap(
            text,
            egui::TextStyle::Body.resolve(ui.style()),
            palette(ui).text,
        )
    };
    let mut text = keeping(letters.len());
    let is_cut = text.size().x > ui.available_width();
    if is_cut {
        let counts: Vec<_> = (1..letters.len()).collect();
        let fits = |&kept: &usize| keeping(kept).size().x <= ui.available_width();
        text = keeping(counts.partition_point(fits));
    }
    let (area, response) = ui.allocate_exact_size(text.size(), Sense::hover());
    ui.painter().galley(area.min, text, palette(ui).text);
    response.widget_info(|| WidgetInfo::labeled(WidgetType::Label, true, name));
    if is_cut { response.on_hover_text(name) } else { response }
}

/// egui lays every script out from left to right.
fn in_visual_order(text: &str) -> String {
    if text.is_ascii() {
        return text.into();
    }
    ParagraphBidiInfo::new(text, Some(unicode_bidi::Level::ltr()))
        .reorder_line(0..text.len())
        .into_owned()
}

/// Small text, which wraps.
pub fn note(ui: &mut Ui, text: &str) -> Response {
    ui.add(Label::new(RichText::new(text).small().weak()).wrap())
}

/// Text in a colour, which wraps.
pub fn message(ui: &mut Ui, text: &str, color: Color32) -> Response {
    ui.add(Label::new(RichText::new(text).color(color)).wrap())
}

/// A heading with a line under it, in the middle of an `area` that has nothing else to show.
pub fn placeholder(ui: &mut Ui, area: Rect, title: &str, text: &str, more: impl FnOnce(&mut Ui)) {
    let middle = Rect::from_center_size(area.center(), vec2(area.width().min(460.0), 150.0));
    let mut ui =
        ui.new_child(UiBuilder::new().max_rect(middle).layout(Layout::top_down(Align::Center)));
    ui.heading(title);
    let weak = palette(&ui).weak;
    message(&mut ui, text, weak);
    ui.add_space(6.0);
    more(&mut ui);
}

/// A setting: its `label`, and beside it the control that `add` puts there.
pub fn field(ui: &mut Ui, label: &str, add: impl FnOnce(&mut Ui) -> Response) -> Response {
    let row = ui.horizontal(|ui| {
        let size = vec2(LABEL_WIDTH, ui.spacing().interact_size.y);
        let label = ui.allocate_ui_with_layout(size, Layout::left_to_right(Align::Center), |ui| {
            ui.set_min_size(size);
            ui.add(Label::new(label).wrap())
        });
        add(ui).labelled_by(label.inner.id)
    });
    keep_in_view(&row.inner);
    row.inner
}

/// A setting with a list of `answers`, of which it shows `current`. It returns the place of one that is chosen.
pub fn choice<'a>(
    ui: &mut Ui,
    label: &str,
    current: &str,
    answers: impl IntoIterator<Item = &'a str>,
) -> (Response, Option<usize>) {
    limited_choice(ui, label, current, answers.into_iter().map(|answer| (answer, true)))
}

/// A [`choice`] whose answers each say whether they can be chosen. They are asked only while the list is open.
pub fn limited_choice<'a>(
    ui: &mut Ui,
    label: &str,
    current: &str,
    answers: impl Iterator<Item = (&'a str, bool)>,
) -> (Response, Option<usize>) {
    let mut chosen = None;
    let response = field(ui, label, |ui| {
        let list = ComboBox::from_id_salt(label)
            .width(ui.available_width())
            .truncate()
            .selected_text(current);
        let shown = list.show_ui(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            for (place, (answer, is_enabled)) in answers.enumerate() {
                let response =
                    ui.add_enabled(is_enabled, Button::selectable(answer == current, answer));
                outline_if_focused(ui, &response);
                if response.clicked() {
                    chosen = Some(place);
                    ui.close();
                }
            }
        });
        shown.response
    });
    // The list that had the focus is gone.
    if chosen.is_some() {
        response.request_focus();
    }
    (response, chosen)
}

/// A box to tick. With the other controls' corners it would look round.
pub fn tick_box(ui: &mut Ui, is_ticked: &mut bool, text: &str) -> Response {
    let scope = ui.scope(|ui| {
        let looks = &mut ui.visuals_mut().widgets;
        for look in [&mut looks.inactive, &mut looks.hovered, &mut looks.active] {
            look.corner_radius = 3.into();
        }
        ui.spacing_mut().icon_width = 18.0;
        ui.checkbox(is_ticked, text)
    });
    scope.inner
}

/// A line to type in, as wide as there is room for.
pub fn text_line(ui: &mut Ui, text: &mut String, hint: &str) -> Response {
    let line = TextEdit::singleline(text).hint_text(hint).margin(vec2(8.0, 5.0));
    ui.add_sized(vec2(ui.available_width(), ui.spacing().interact_size.y), line)
}

/// A thin bar that is filled to this `share`.
pub fn progress(ui: &mut Ui, share: f64, meaning: &str) {
    let (area, response) = ui.allocate_exact_size(vec2(ui.available_width(), 5.0), Sense::hover());
    response.widget_info(|| WidgetInfo {
        value: Some((100.0 * share).floor()),
        ..WidgetInfo::labeled(WidgetType::ProgressIndicator, true, meaning)
    });
    ui.painter().rect_filled(area, 2.5, palette(ui).line);
    ui.painter().rect_filled(
        area.with_max_x(area.left() + area.width() * share as f32),
        2.5,
        palette(ui).fill,
    );
}
