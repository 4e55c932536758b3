//! All that lies over the picture. Nothing here is animated, so a paused player has nothing to draw.

mod bar;
mod icons;
mod panels;
pub mod picture;
mod style;
mod subtitles;

pub use style::clock;

use crate::feed::Waker;
use crate::fonts::FallbackFonts;
use crate::session::Session;
use crate::view::View;
use crate::{Action, Encoding};
use bar::Bar;
use egui::{
    Align2, CursorIcon, Event, FontId, FullOutput, Pos2, RawInput, Rect, Ui, ViewportId, vec2,
};
use std::time::{Duration, Instant};
use style::{DIM, MARGIN, TEXT};
use subtitles::Subtitles;

/// How long the bar stays after the pointer has moved, and a message after it has been read.
const LINGER: Duration = Duration::from_millis(1500);
const READING_A_LETTER: Duration = Duration::from_millis(40);

/// While it plays, the bar and the statistics are brought up to date this often, even without a new picture.
const REFRESH: Duration = Duration::from_millis(250);

pub struct Controls {
    pub context: egui::Context,
    pub shows_help: bool,
    pub shows_statistics: bool,
    pub shows_timecode: bool,
    pub cursor: CursorIcon,
    fonts: FallbackFonts,
    events: Vec<Event>,
    subtitles: Subtitles,
    /// When the bar disappears.
    bar: Option<Instant>,
    /// The message on screen, and when it disappears.
    message: Option<(String, Instant)>,
    /// When what was last drawn will be out of date.
    next_change: Option<Instant>,
    /// The frame's number and timecode, as they were last drawn.
    timecode: Option<String>,
    /// Whether it was paused then.
    was_paused: bool,
    largest_texture: usize,
}

impl Controls {
    pub fn new(largest_texture: u32, wake: &Waker) -> Self {
        let context = egui::Context::default();
        Self {
            fonts: FallbackFonts::new(&context, wake),
            context,
            shows_help: false,
            shows_statistics: false,
            shows_timecode: false,
            cursor: CursorIcon::Default,
            events: Vec::new(),
            subtitles: Subtitles::default(),
            bar: None,
            message: None,
            next_change: None,
            timecode: None,
            was_paused: false,
            largest_texture: largest_texture as usize,
        }
    }

    /// Takes what the pointer has done.
    pub fn point(&mut self, event: Event) {
        self.events.push(event);
        self.reveal(Instant::now());
    }

    /// Shows the bar for a moment.
    pub fn reveal(&mut self, now: Instant) {
        self.bar = Some(now + LINGER);
    }

    pub fn say(&mut self, message: String) {
        let until = Instant::now() + LINGER + READING_A_LETTER * message.len().min(200) as u32;
        self.message = Some((message, until));
    }

    pub fn next_change(&self) -> Option<Instant> {
        self.next_change
    }

    /// Whether they would look different from when they last ran.
    pub fn is_stale(&mut self, session: &mut Session, view: &View) -> bool {
        self.subtitles.update(session, view)
            || self.fonts.has_new_font()
            || self.timecode != self.timecode_of(session)
            || self.was_paused != session.transport.is_paused()
            || self.next_change.is_some_and(|time| time <= Instant::now())
    }

    fn timecode_of(&self, session: &Session) -> Option<String> {
        self.shows_timecode.then(|| panels::timecode(session)).flatten()
    }

    /// Lays them out, and returns them with what the user has asked for through them.
    pub fn run(
        &mut self,
        session: &mut Session,
        view: &mut View,
        surface: Encoding,
        pixels_per_point: f32,
    ) -> (FullOutput, Vec<Action>) {
        let now = Instant::now();
        let window = Rect::from_min_size(Pos2::ZERO, view.window / pixels_per_point);
        self.subtitles.update(session, view);
        self.was_paused = session.transport.is_paused();
        self.timecode = self.timecode_of(session);
        self.message.take_if(|(_, until)| *until <= now);
        self.bar.take_if(|until| *until <= now);

        // What the pointer did may show only in a second pass.
        let events = std::mem::take(&mut self.events);
        let had_events = !events.is_empty();
        let mut input = RawInput {
            screen_rect: Some(window),
            time: Some(session.now().as_secs_f64()),
            max_texture_side: Some(self.largest_texture),
            ..RawInput::default()
        };
        input.viewports.entry(ViewportId::ROOT).or_default().native_pixels_per_point =
            Some(pixels_per_point);

        // egui finds what was hit in the pass before, and sees no drag that ends in the pass where it begins.
        let is_button = |event: &Event| matches!(event, Event::PointerButton { .. });
        let passes = events.chunk_by(|first, second| !is_button(first) && !is_button(second));
        let mut output = FullOutput::default();
        let mut actions = Vec::new();
        for events in passes.chain((!had_events).then_some(&[][..])) {
            let input = RawInput { events: events.to_vec(), ..input.clone() };
            let context = self.context.clone();
            let lay_out = |ui: &mut Ui| self.lay_out(ui, session, surface, view, &mut actions);
            output.append(context.run_ui(input, lay_out));
        }
        self.fonts.cover(&output.shapes);
        self.cursor = output.platform_output.cursor_icon;

        let has_clock =
            self.bar.is_some() || self.shows_statistics || session.media().video.is_none();
        let is_live = !self.was_paused && has_clock;
        let changes = [
            self.bar,
            self.message.as_ref().map(|(_, until)| *until),
            is_live.then_some(now + REFRESH),
            had_events.then_some(now + REFRESH / 10),
        ];
        self.next_change = changes.into_iter().flatten().min();
        (output, actions)
    }

    fn lay_out(
        &mut self,
        ui: &Ui,
        session: &Session,
        surface: Encoding,
        view: &mut View,
        actions: &mut Vec<Action>,
    ) {
        let painter = ui.painter();
        let window = ui.max_rect();
        let is_in_use = ui.input(|input| {
            let is_over =
                input.pointer.hover_pos().is_some_and(|at| at.y > window.bottom() - bar::HEIGHT);
            is_over || input.pointer.any_down()
        });
        let has_video = session.media().video.is_some();
        let shows_bar =
            self.bar.is_some() || is_in_use || session.transport.is_finished() || !has_video;
        if !shows_bar {
            ui.ctx().set_cursor_icon(CursorIcon::None);
        }

        if picture::show(ui, window, view).double_clicked() {
            actions.push(Action::ToggleFullScreen);
        }
        let title = &session.media().title;
        let write_in_middle = |text: &str, size, color| {
            let text = style::line(painter, text, size, color, window.width() - 2.0 * MARGIN);
            painter.galley(window.center() - text.size() / 2.0, text, color);
        };
        if !has_video {
            write_in_middle(title, 24.0, TEXT);
        } else if session.shown().is_none() {
            write_in_middle(&format!("Opening {title}"), 15.0, DIM);
        } else if let Some(other) = &session.programme.other {
            picture::show_divider(ui, window, view, &other.labels);
        }
        if let Some(timecode) = &self.timecode {
            let text = painter.layout_no_wrap(timecode.clone(), FontId::monospace(15.0), TEXT);
            style::plate(
                painter,
                text,
                Align2::RIGHT_BOTTOM,
                window.max - vec2(MARGIN, bar::HEIGHT + 6.0),
            );
        }
        self.subtitles.paint(
            painter,
            view,
            window.bottom() - if shows_bar { bar::HEIGHT } else { 0.0 },
        );
        if shows_bar {
            Bar { ui, session, actions }.show(window);
        }

        if self.shows_statistics {
            panels::statistics(painter, window, session, surface);
        }
        if self.shows_help {
            panels::help(painter, window, session.programme.other.is_some());
        }
        if let Some((message, _)) = &self.message {
            let text = painter.layout(
                message.clone(),
                FontId::proportional(15.0),
                TEXT,
                window.width() - 4.0 * MARGIN,
            );
            style::plate(painter, text, Align2::LEFT_TOP, window.min + vec2(MARGIN, MARGIN));
        }
    }
}
