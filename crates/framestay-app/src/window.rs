//! The event loop. It sleeps until the user, a job or another thread has something new.

use crate::app::App;
use crate::{theme, widgets, words};
use anyhow::Result;
use egui::{Context, FullOutput, RawInput, Ui, ViewportId};
use egui_winit::accesskit_winit;
use framestay::{Error, ErrorKind, Settings};
use framestay_options::Defaults;
use framestay_player::{UiWindow, Waker};
use framestay_queue::Launcher;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop, EventLoopProxy};
use winit::window::{Icon, Window, WindowAttributes, WindowId};

const FIRST_SIZE: LogicalSize<u32> = LogicalSize::new(1280, 720);
const LEAST_SIZE: LogicalSize<u32> = LogicalSize::new(960, 560);

enum Event {
    /// The window is to be drawn by then.
    Draw(Instant),
    ScreenReader(accesskit_winit::Event),
}

impl From<accesskit_winit::Event> for Event {
    fn from(event: accesskit_winit::Event) -> Self {
        Self::ScreenReader(event)
    }
}

/// Shows the window with these `files` until the user closes it. It must be called on the main thread, and only once.
///
/// `worker` is the command of a process that calls [`framestay_queue::serve`].
pub fn run(files: Vec<PathBuf>, worker: Vec<OsString>) -> Result<()> {
    let event_loop = EventLoop::with_user_event().build().map_err(|error| {
        tracing::debug!("{error}");
        let message = "there is no display for a window (DISPLAY or WAYLAND_DISPLAY names none that answers); \
            `framestay convert` needs none";
        Error::new(ErrorKind::Unavailable, message)
    })?;
    let mut handler = Handler {
        proxy: event_loop.create_proxy(),
        waiting: Some((files, Launcher(worker))),
        open: None,
        outcome: Ok(()),
    };
    event_loop.run_app(&mut handler)?;
    handler.outcome
}

struct Handler {
    proxy: EventLoopProxy<Event>,
    waiting: Option<(Vec<PathBuf>, Launcher)>,
    open: Option<Open>,
    outcome: Result<()>,
}

struct Open {
    /// Someone who starts it from a menu has no terminal, so a failure to start is shown in the window.
    app: Result<App>,
    input: egui_winit::State,
    window: UiWindow,
    next_draw: Option<Instant>,
    is_closing: bool,
}

impl ApplicationHandler<Event> for Handler {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let Some((files, launcher)) = self.waiting.take() else { return };
        match Open::start(event_loop, &self.proxy, files, launcher) {
            Ok(open) => self.open = Some(open),
            Err(error) => {
                self.outcome = Err(error);
                event_loop.exit();
            }
        }
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(open) = &mut self.open else { return };
        open.is_closing |= matches!(event, WindowEvent::CloseRequested | WindowEvent::Destroyed);
        open.window.follow(&event);
        if open.input.on_window_event(open.window.window(), &event).repaint {
            open.draw_by(Instant::now());
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, event: Event) {
        let Some(open) = &mut self.open else { return };
        match event {
            Event::Draw(time) => return open.draw_by(time),
            Event::ScreenReader(event) => match event.window_event {
                accesskit_winit::WindowEvent::InitialTreeRequested => {
                    open.input.egui_ctx().enable_accesskit()
                }
                accesskit_winit::WindowEvent::ActionRequested(request) => {
                    open.input.on_accesskit_action_request(request)
                }
                accesskit_winit::WindowEvent::AccessibilityDeactivated => {
                    open.input.egui_ctx().disable_accesskit()
                }
            },
        }
        open.draw_by(Instant::now());
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let Some(open) = &mut self.open else { return };
        if !open.is_closing && open.next_draw.take_if(|time| *time <= Instant::now()).is_some() {
            self.outcome = open.draw();
        }
        if open.is_closing || self.outcome.is_err() {
            event_loop.exit();
        }
        event_loop
            .set_control_flow(open.next_draw.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }

    /// The window goes at once, and then the running job is waited for.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        let Some(Open { app, input, window, .. }) = self.open.take() else { return };
        window.window().set_visible(false);
        drop(input);
        if let Err(error) = app.map(App::close) {
            self.outcome = Err(error);
        }
        window.close();
    }
}

fn attributes() -> Result<WindowAttributes> {
    let icon = image::load_from_memory(include_bytes!("../icon.png"))?.into_rgba8();
    let (width, height) = icon.dimensions();
    let attributes = Window::default_attributes()
        .with_title("Framestay")
        .with_window_icon(Some(Icon::from_rgba(icon.into_raw(), width, height)?))
        .with_inner_size(FIRST_SIZE)
        .with_min_inner_size(LEAST_SIZE)
        // A screen reader must be told of it before it is seen.
        .with_visible(false);
    // The desktop finds the menu's entry and its icon by this name.
    #[cfg(target_os = "linux")]
    let attributes = winit::platform::wayland::WindowAttributesExtWayland::with_name(
        attributes,
        "framestay",
        "framestay",
    );
    Ok(attributes)
}

impl Open {
    fn start(
        event_loop: &ActiveEventLoop,
        proxy: &EventLoopProxy<Event>,
        files: Vec<PathBuf>,
        launcher: Launcher,
    ) -> Result<Self> {
        let context = Context::default();
        theme::install(&context);
        let sender = proxy.clone();
        context.set_request_repaint_callback(move |request| {
            if let Some(time) = Instant::now().checked_add(request.delay) {
                _ = sender.send_event(Event::Draw(time));
            }
        });
        let sender = proxy.clone();
        let wake: Waker = Arc::new(move || _ = sender.send_event(Event::Draw(Instant::now())));

        let defaults = Defaults::read();
        let mut settings = Settings::default();
        settings.gpus = defaults.as_ref().map(|defaults| defaults.gpus.clone()).unwrap_or_default();
        let window =
            UiWindow::open(event_loop.create_window(attributes()?)?, &settings, &context, &wake)?;
        let density = window.window().scale_factor() as f32;
        let theme = event_loop.system_theme();
        let largest_texture = Some(window.largest_texture());
        let mut input = egui_winit::State::new(
            context.clone(),
            ViewportId::ROOT,
            event_loop,
            Some(density),
            theme,
            largest_texture,
        );
        input.init_accesskit(event_loop, window.window(), proxy.clone());
        window.window().set_visible(true);

        let app = defaults.and_then(|defaults| {
            App::open(&context, &defaults, launcher, window.screen(), wake, files)
        });
        Ok(Self { app, input, window, next_draw: Some(Instant::now()), is_closing: false })
    }

    fn draw_by(&mut self, time: Instant) {
        self.next_draw = Some(self.next_draw.map_or(time, |known| known.min(time)));
    }

    fn draw(&mut self) -> Result<()> {
        let mut input = self.input.take_egui_input(self.window.window());
        // egui would wake a frame early for anything that it is to draw later, and then again and again until it is due.
        input.predicted_dt = Duration::from_millis(1).as_secs_f32();
        let context = self.input.egui_ctx().clone();
        let mut output = FullOutput::default();
        for input in one_by_one(input) {
            output.append(context.run_ui(input, |ui| self.lay_out(ui)));
        }
        self.input.handle_platform_output(
            self.window.window(),
            std::mem::take(&mut output.platform_output),
        );
        Ok(self.window.paint(output, self.app.as_ref().ok().and_then(App::viewer))?)
    }

    fn lay_out(&mut self, ui: &mut Ui) {
        ui.accesskit_node_builder(egui::accesskit_root_id(), |node| node.set_label("Framestay"));
        self.is_closing |=
            ui.input_mut(|input| input.consume_key(egui::Modifiers::COMMAND, egui::Key::Q));
        match &mut self.app {
            Ok(app) => app.show(ui),
            Err(error) => self.is_closing |= show_failure(ui, error),
        }
    }
}

/// Gives each key and button a pass of its own, with the modifiers that were held for it. Within one pass, egui sees no
/// drag that both begins and ends, and moves the focus only once.
fn one_by_one(mut input: RawInput) -> Vec<RawInput> {
    let held = |event: &egui::Event| match event {
        egui::Event::Key { modifiers, .. } | egui::Event::PointerButton { modifiers, .. } => {
            Some(*modifiers)
        }
        _ => None,
    };
    let events = std::mem::take(&mut input.events);
    let mut passes = Vec::new();
    for events in events.chunk_by(|first, second| held(first).or(held(second)).is_none()) {
        let modifiers = held(&events[0]).unwrap_or(input.modifiers);
        passes.push(RawInput { events: events.into(), modifiers, ..input.take() });
    }
    if passes.is_empty() { vec![input] } else { passes }
}

/// Says whether the user has asked to close.
fn show_failure(ui: &mut Ui, error: &anyhow::Error) -> bool {
    let mut is_closing = false;
    egui::CentralPanel::default().show_inside(ui, |ui| {
        let text = words::sentence(&format!("{error:#}"));
        widgets::placeholder(ui, ui.max_rect(), "Framestay cannot start", &text, |ui| {
            is_closing = widgets::primary(ui, "Close", true).clicked();
        });
    });
    is_closing
}
