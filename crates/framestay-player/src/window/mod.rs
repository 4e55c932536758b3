//! The player in a window: the event loop, and what each event means.

mod notice;
mod pane;
mod ui_window;

pub use ui_window::UiWindow;

use crate::feed::Waker;
use crate::headset::{self, Connection, HeadsetLink, SIGNAL_CHECK};
use crate::player::{Display, Player};
use crate::session::Opening;
use crate::{Action, Options, Report, keys};
use egui_winit::clipboard::Clipboard;
use framestay::{Error, ErrorKind, Result, Size};
use notice::Notice;
use pane::Pane;
use std::sync::Arc;
use std::time::Instant;
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalSize};
use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::ModifiersState;
use winit::raw_window_handle::HasDisplayHandle;
use winit::window::{CursorIcon, Fullscreen, Window, WindowId};

/// A new window takes at most this share of the display, and is at least so many points wide.
const LARGEST_SHARE: f64 = 0.85;
const USUAL_LEAST_WIDTH: f64 = 640.0;

const SIZE_FOR_AUDIO: Size = Size::new(640, 360);

/// The pixels of a touchpad's scrolling that count as one notch of a wheel.
const NOTCH: f32 = 50.0;

fn unavailable(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Unavailable, message)
}

/// Plays in a window, or in a headset, until the user quits. It must be called on the main thread, and only once.
pub fn play(mut options: Options) -> Result<Report> {
    let connection = headset::connect(&mut options);
    let opening = Opening::of(&options)?;
    let desktop = EventLoop::new().inspect_err(|error| tracing::debug!("{error}"));
    let Ok(event_loop) = desktop else {
        return match connection {
            Some(connection) => headset::play_alone(connection, options, opening),
            None => Err(unavailable(
                "there is no display to play on (DISPLAY or WAYLAND_DISPLAY names none that answers); \
                 `framestay preview` and `framestay stills` need none",
            )),
        };
    };
    let proxy = event_loop.create_proxy();
    let wake = Arc::new(move || _ = proxy.send_event(()));

    let waiting = Some(Waiting { options, opening, connection, wake });
    let mut application = Application { waiting, running: None, outcome: None };
    event_loop
        .run_app(&mut application)
        .map_err(|error| unavailable(format_args!("the display failed: {error}")))?;
    application.outcome.unwrap_or_else(|| Err(unavailable("the display gave no window")))
}

struct Application {
    waiting: Option<Waiting>,
    running: Option<Running>,
    outcome: Option<Result<Report>>,
}

/// What a window is opened with, once the desktop is ready.
struct Waiting {
    options: Options,
    opening: Opening,
    connection: Option<Connection>,
    wake: Waker,
}

struct Running {
    headset: HeadsetLink,
    /// What the window shows while the headset has the picture.
    notice: Option<Notice>,
    clipboard: Clipboard,
    player: Player,
    pane: Pane,
    held: ModifiersState,
    pointer: egui::Pos2,
    /// Whether a file has been dropped since the loop last waited. Further ones were dropped together with it.
    has_drop: bool,
    /// The title that the window was last given.
    title: String,
    is_full_screen: bool,
    cursor: egui::CursorIcon,
}

impl ApplicationHandler for Application {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(waiting) = self.waiting.take() {
            match Running::start(event_loop, waiting) {
                Ok(running) => self.running = Some(running),
                Err(error) => self.outcome = Some(Err(error)),
            }
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let Some(running) = &mut self.running {
            running.take(event);
        }
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        if let Some(running) = self.running.as_mut().filter(|_| self.outcome.is_none()) {
            running.has_drop = false;
            match running.advance() {
                Err(error) => self.outcome = Some(Err(error)),
                Ok(_) if running.player.has_quit => {
                    self.outcome = Some(Ok(running.headset.report(&running.player)))
                }
                Ok(wake) => {
                    running.dress_window();
                    let wake = wake.into_iter().fold(Instant::now() + SIGNAL_CHECK, Instant::min);
                    event_loop.set_control_flow(ControlFlow::WaitUntil(wake));
                }
            }
        }
        if self.outcome.is_some() {
            event_loop.exit();
        }
    }

    /// The surface must go while the display is still connected.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        if let Some(running) = self.running.take() {
            running.pane.close();
        }
    }
}

/// The picture's own size, unless that is too large for the display or too small for the controls.
fn first_size(event_loop: &ActiveEventLoop, picture: Size) -> PhysicalSize<f64> {
    let monitor = event_loop.primary_monitor().or_else(|| event_loop.available_monitors().next());
    let (room, density) = monitor
        .filter(|monitor| monitor.size().width > 0)
        .map_or((PhysicalSize::new(1920, 1080), 1.0), |monitor| {
            (monitor.size(), monitor.scale_factor())
        });
    let [width, height] = [picture.width, picture.height].map(f64::from);
    let largest =
        (f64::from(room.width) / width).min(f64::from(room.height) / height) * LARGEST_SHARE;
    let scale = (USUAL_LEAST_WIDTH * density / width).max(1.0).min(largest);
    PhysicalSize::new((width * scale).round(), (height * scale).round())
}

impl Running {
    fn start(
        event_loop: &ActiveEventLoop,
        Waiting { options, opening, connection, wake }: Waiting,
    ) -> Result<Self> {
        let picture =
            opening.programme.main.video.as_ref().map_or(SIZE_FOR_AUDIO, |video| video.size);
        let attributes = Window::default_attributes()
            .with_title("Framestay")
            .with_inner_size(first_size(event_loop, picture))
            .with_min_inner_size(LogicalSize::new(240, 135));
        let window = event_loop.create_window(attributes);
        let window =
            window.map_err(|error| unavailable(format_args!("no window opens: {error}")))?;
        let pane =
            Pane::open(window, &options.settings, connection.as_ref().and_then(headset::gpu_of))?;

        let setup = options.headset.unwrap_or_default().into();
        let player = Player::new(options, opening, pane.screen.clone(), pane.offer(), wake)?;
        let headset = connection
            .map(|connection| HeadsetLink::start(connection, &player, setup))
            .unwrap_or_default();
        Ok(Self {
            notice: headset.display.is_some().then(|| Notice::new(&pane)),
            clipboard: Clipboard::new(
                event_loop.display_handle().ok().map(|handle| handle.as_raw()),
            ),
            headset,
            player,
            pane,
            held: ModifiersState::empty(),
            pointer: egui::Pos2::ZERO,
            has_drop: false,
            title: String::new(),
            is_full_screen: false,
            cursor: egui::CursorIcon::Default,
        })
    }

    /// Draws what is due, and returns when to do so again.
    fn advance(&mut self) -> Result<Option<Instant>> {
        let wake = self.headset.advance(&mut self.player, &mut self.pane)?;
        if let Some(text) = self.player.copied.take() {
            self.clipboard.set_text(text);
        }
        self.notice.take_if(|_| self.headset.display.is_none());
        if let Some(notice) = &mut self.notice {
            notice.refresh(&mut self.pane)?;
        }
        Ok(wake)
    }

    /// Notes that the window no longer shows what it should.
    fn invalidate(&mut self) {
        match &mut self.notice {
            Some(notice) => notice.is_stale = true,
            None => self.player.is_stale = true,
        }
    }

    fn take(&mut self, event: WindowEvent) {
        let Self { player, pane, .. } = self;
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => player.act(Action::Quit),
            WindowEvent::DroppedFile(path) => {
                let is_further = std::mem::replace(&mut self.has_drop, true);
                player.act(if is_further { Action::Append(path) } else { Action::Open(path) });
            }
            WindowEvent::ModifiersChanged(held) => self.held = held.state(),
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. }
                if event.state.is_pressed() =>
            {
                let action = keys::name(&event.logical_key).and_then(|name| self.action(name));
                let player = &mut self.player;
                // A held key waits for its last picture, so that it stops when it is let go.
                let is_ready = !player.session.transport.is_seeking();
                if let Some(action) =
                    action.filter(|action| !event.repeat || (is_ready && keys::repeats(action)))
                {
                    self.headset.act(player, action);
                }
            }
            WindowEvent::Resized(size) => {
                pane.size = Size::new(size.width, size.height);
                pane.look_again();
                self.invalidate();
            }
            WindowEvent::Moved(_) | WindowEvent::Focused(true) => pane.look_again(),
            WindowEvent::Occluded(is_hidden) => {
                pane.is_hidden = is_hidden;
                self.invalidate();
            }
            WindowEvent::RedrawRequested | WindowEvent::ScaleFactorChanged { .. } => {
                self.invalidate()
            }
            // The pointer is not where the controls are.
            _ if self.notice.is_some() => {}
            event => self.take_pointer(event),
        }
    }

    fn action(&self, key: &str) -> Option<Action> {
        keys::action(key, self.held, self.player.session.programme.other.is_some())
    }

    fn take_pointer(&mut self, event: WindowEvent) {
        let event = match event {
            WindowEvent::CursorMoved { position, .. } => {
                self.pointer =
                    egui::pos2(position.x as f32, position.y as f32) / self.pane.pixels_per_point();
                egui::Event::PointerMoved(self.pointer)
            }
            WindowEvent::CursorLeft { .. } => egui::Event::PointerGone,
            WindowEvent::MouseInput { state, button: MouseButton::Left, .. } => {
                egui::Event::PointerButton {
                    pos: self.pointer,
                    button: egui::PointerButton::Primary,
                    pressed: state.is_pressed(),
                    modifiers: Default::default(),
                }
            }
            WindowEvent::MouseInput { state, button: MouseButton::Right, .. }
                if state.is_pressed() =>
            {
                if let Some(action) = self.action("Right click") {
                    self.player.act(action);
                }
                return;
            }
            WindowEvent::MouseWheel { delta, .. } => {
                let notches = match delta {
                    MouseScrollDelta::LineDelta(_, lines) => lines,
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y as f32 / NOTCH,
                };
                match self.action("Wheel") {
                    Some(Action::Zoom(factor)) => egui::Event::Zoom(factor.powf(notches)),
                    Some(Action::VolumeBy(step)) => {
                        return self
                            .player
                            .act(Action::VolumeBy((step as f32 * notches).round() as i32));
                    }
                    _ => return,
                }
            }
            _ => return,
        };
        self.player.controls.point(event);
        self.player.is_stale = true;
    }

    fn dress_window(&mut self) {
        let window = &self.pane.window;
        let player = &self.player;
        if self.title != player.session.media().title {
            self.title.clone_from(&player.session.media().title);
            window.set_title(&format!("{} - Framestay", self.title.replace(char::is_control, " ")));
        }
        if std::mem::replace(&mut self.is_full_screen, player.is_full_screen)
            != player.is_full_screen
        {
            window.set_fullscreen(player.is_full_screen.then_some(Fullscreen::Borderless(None)));
        }
        let cursor =
            if self.notice.is_some() { egui::CursorIcon::Default } else { player.controls.cursor };
        if std::mem::replace(&mut self.cursor, cursor) != cursor {
            window.set_cursor_visible(self.cursor != egui::CursorIcon::None);
            window.set_cursor(match self.cursor {
                egui::CursorIcon::PointingHand => CursorIcon::Pointer,
                egui::CursorIcon::ResizeHorizontal => CursorIcon::EwResize,
                egui::CursorIcon::Grabbing => CursorIcon::Grabbing,
                _ => CursorIcon::Default,
            });
        }
    }
}
