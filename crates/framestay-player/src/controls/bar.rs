//! The seek bar and the buttons along the bottom.

use super::icons::Icon;
use super::style::{self, ACCENT, DIM, MARGIN, TEXT, clock};
use crate::Action;
use crate::session::{Section, Session};
use egui::{Align2, Color32, CursorIcon, Mesh, Pos2, Rect, Response, Sense, Ui, pos2, vec2};
use std::time::Duration;

/// The height of the bar, in points.
pub const HEIGHT: f32 = 62.0;
const BUTTON: f32 = 34.0;
const VOLUME_WIDTH: f32 = 64.0;

/// A window that is narrower has only the seek bar, the time and two buttons.
const FULL_WIDTH: f32 = 440.0;

const GROOVE: Color32 = Color32::from_rgba_premultiplied(80, 80, 80, 80);

pub struct Bar<'a> {
    pub ui: &'a Ui,
    pub session: &'a Session,
    pub actions: &'a mut Vec<Action>,
}

impl Bar<'_> {
    pub fn show(&mut self, window: Rect) {
        let mut shade = Mesh::default();
        for (row, (height, opacity)) in (0..).zip([(1.7, 0), (1.3, 50), (0.9, 150), (0.0, 215)]) {
            let y = window.bottom() - height * HEIGHT;
            let color = Color32::from_black_alpha(opacity);
            shade.colored_vertex(pos2(window.left(), y), color);
            shade.colored_vertex(pos2(window.right(), y), color);
            if row < 3 {
                shade.indices.extend([0, 1, 2, 1, 2, 3].map(|corner| 2 * row + corner));
            }
        }
        self.ui.painter().add(shade);

        let area = window.with_min_y(window.bottom() - HEIGHT);
        self.ui.interact(area, self.ui.id().with("bar"), Sense::click_and_drag());
        self.buttons(area.with_min_y(area.top() + 20.0).shrink2(vec2(MARGIN - 7.0, 0.0)));
        self.seek_bar(area.with_max_y(area.top() + 20.0).shrink2(vec2(MARGIN, 0.0)));
    }

    fn buttons(&mut self, row: Rect) {
        let session = self.session;
        let is_full = row.width() >= FULL_WIDTH;
        let mut left = row.left_center();
        let mut right = row.right_center();
        let is_paused = session.transport.is_paused();
        self.button(
            &mut left,
            1.0,
            if is_paused { Icon::Play } else { Icon::Pause },
            TEXT,
            Action::TogglePause,
        );
        self.button(&mut right, -1.0, Icon::FullScreen, TEXT, Action::ToggleFullScreen);

        if is_full && session.playlist.files.len() > 1 {
            self.button(&mut left, 1.0, Icon::Previous, TEXT, Action::PreviousFile);
            self.button(&mut left, 1.0, Icon::Next, TEXT, Action::NextFile);
        }
        if is_full {
            self.button(&mut right, -1.0, Icon::Help, TEXT, Action::ToggleHelp);
            if !session.captions.selection.all.is_empty() {
                let are_on = session.captions.open.is_some() && !session.captions.are_hidden;
                self.button(
                    &mut right,
                    -1.0,
                    Icon::Subtitles,
                    if are_on { ACCENT } else { TEXT },
                    Action::NextSubtitles(1),
                );
            }
            if session.audio.all.len() > usize::from(session.audio.chosen.is_some()) {
                self.button(&mut right, -1.0, Icon::Audio, TEXT, Action::NextAudio);
            }
        }
        if is_full && session.audio.chosen.is_some() {
            self.button(
                &mut left,
                1.0,
                if session.is_muted { Icon::Muted } else { Icon::Loud },
                TEXT,
                Action::ToggleMute,
            );
            self.volume(Rect::from_min_size(left + vec2(4.0, -10.0), vec2(VOLUME_WIDTH, 20.0)));
            left.x += VOLUME_WIDTH + 14.0;
        }

        // A paused picture gives its own time, as `--at` and `--start` take it.
        let position = session.position().min(session.length());
        let shown = session.shown();
        let time = match shown.filter(|shown| {
            is_paused && !session.transport.is_seeking() && shown.contains(&position)
        }) {
            Some(shown) => format!("{}.{:03}", clock(shown.start), shown.start.subsec_millis()),
            None => clock(position),
        };
        let chapter =
            session.chapter_at(position).map(|place| &session.media().chapters[place].title);
        let words = [
            (format!("{time} / {}", clock(session.length())), TEXT),
            (chapter.unwrap_or(&session.media().title).clone(), DIM),
        ];
        for (text, color) in words {
            let text = style::line(self.ui.painter(), &text, 14.0, color, right.x - left.x - 12.0);
            let corner = left + vec2(6.0, -text.size().y / 2.0);
            left.x += text.size().x + 14.0;
            if left.x < right.x + 8.0 {
                self.ui.painter().galley(corner, text, color);
            }
        }
    }

    /// Puts a button at `edge`, and moves that on to the right, or to the left if `way` is negative.
    fn button(&mut self, edge: &mut Pos2, way: f32, icon: Icon, color: Color32, action: Action) {
        let area =
            Rect::from_center_size(*edge + vec2(way * BUTTON / 2.0, 0.0), vec2(BUTTON, BUTTON));
        edge.x += way * BUTTON;
        let id = self.ui.id().with(format!("{action:?}"));
        let response =
            self.ui.interact(area, id, Sense::click()).on_hover_cursor(CursorIcon::PointingHand);
        if response.hovered() {
            self.ui.painter().rect_filled(area.shrink(2.0), 7.0, Color32::from_white_alpha(36));
        }
        icon.paint(self.ui.painter(), area.center(), color);
        self.actions.extend(response.clicked().then_some(action));
    }

    /// With the share of its width that the pointer is at, and whether that has just been chosen.
    fn slider(&self, name: &str, area: Rect) -> (Response, Option<f32>, bool) {
        let response =
            self.ui.interact(area.expand2(vec2(6.0, 0.0)), self.ui.id().with(name), Sense::drag());
        let response = response.on_hover_cursor(CursorIcon::PointingHand);
        let pointer = response.interact_pointer_pos().or(response.hover_pos());
        let share =
            pointer.map(|pointer| ((pointer.x - area.left()) / area.width()).clamp(0.0, 1.0));
        let is_chosen =
            response.drag_started() || response.drag_stopped() || response.drag_delta().x != 0.0;
        (response, share, is_chosen)
    }

    fn volume(&mut self, area: Rect) {
        let (_, share, is_chosen) = self.slider("volume", area);
        self.actions.extend(
            share.filter(|_| is_chosen).map(|share| Action::Volume((share * 100.0).round() as i32)),
        );
        let level =
            if self.session.is_muted { 0.0 } else { self.session.options.volume.0 as f32 / 100.0 };
        let painter = self.ui.painter();
        let groove = area.shrink2(vec2(0.0, 8.5));
        let knob = groove.lerp_inside(vec2(level, 0.5));
        painter.rect_filled(groove, 1.5, GROOVE);
        painter.rect_filled(groove.with_max_x(knob.x), 1.5, TEXT);
        painter.circle_filled(knob, 5.0, TEXT);
    }

    fn seek_bar(&mut self, area: Rect) {
        let session = self.session;
        let painter = self.ui.painter();
        let length = session.length().max(Duration::from_millis(1));
        let x_of =
            |time: Duration| area.left() + area.width() * time.div_duration_f32(length).min(1.0);
        let (response, share, is_chosen) = self.slider("seek", area);
        let pointed = share.map(|share| length.mul_f64(f64::from(share).min(1.0 - 1e-9)));

        // While it is dragged each picture is waited for, or none would ever come.
        let is_away =
            pointed.is_some_and(|time| (x_of(time) - x_of(session.position())).abs() >= 1.0);
        let is_free =
            !session.transport.is_seeking() || response.drag_stopped() || response.drag_started();
        if is_free && is_away && (is_chosen || response.dragged()) {
            self.actions.extend(pointed.map(Action::SeekTo));
        }

        let played = x_of(pointed.filter(|_| response.dragged()).unwrap_or(session.position()));
        let groove = area.shrink2(vec2(0.0, if pointed.is_some() { 7.0 } else { 8.0 }));
        let starts = session.media().chapters.iter().map(|chapter| x_of(chapter.start));
        let mut edges: Vec<_> =
            [area.left()].into_iter().chain(starts).chain([area.right()]).collect();
        edges.dedup_by(|next, last| *next - *last < 5.0 && *next < area.right());
        for pair in edges.windows(2) {
            let part = groove
                .with_min_x(pair[0])
                .with_max_x(pair[1] - if pair[1] < area.right() { 3.0 } else { 0.0 });
            painter.rect_filled(part, 2.0, GROOVE);
            if played > part.left() {
                painter.rect_filled(part.with_max_x(played.min(part.right())), 2.0, ACCENT);
            }
        }
        let marks = match &session.section {
            Section::None => vec![],
            Section::Begun(first) => vec![first.start],
            Section::Looping(times) => vec![times.start, times.end],
        };
        for mark in marks {
            painter.vline(x_of(mark), area.y_range().shrink(2.0), (2.0, TEXT));
        }
        painter.circle_filled(
            pos2(played, area.center().y),
            if pointed.is_some() { 7.5 } else { 6.0 },
            ACCENT,
        );

        if let Some(time) = pointed {
            let chapter = session
                .chapter_at(time)
                .map(|place| format!("   {}", session.media().chapters[place].title));
            let text = style::line(
                painter,
                &(clock(time) + &chapter.unwrap_or_default()),
                13.0,
                TEXT,
                area.width() / 2.0,
            );
            style::plate(painter, text, Align2::CENTER_BOTTOM, pos2(x_of(time), area.top() - 2.0));
        }
    }
}
