//! Plays a video in an OpenGL window of the program's own, without audio. The arrow keys seek.
//!
//! ```text
//! cargo run --release --example gl_player -- VIDEO
//! ```

#![allow(unsafe_code, reason = "OpenGL is called by hand")]

use framestay::gl::{Context, TextureOptions, TextureReader};
use glow::HasContext;
use glutin::config::ConfigTemplateBuilder;
use glutin::context::{ContextAttributesBuilder, PossiblyCurrentContext};
use glutin::display::GetGlDisplay;
use glutin::prelude::*;
use glutin::surface::{Surface, WindowSurface};
use glutin_winit::{DisplayBuilder, GlWindow};
use std::error::Error;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::raw_window_handle::HasWindowHandle;
use winit::window::{Window, WindowId};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SEEK_STEP: Duration = Duration::from_secs(5);

/// The reader comes first, so that it is dropped while its context is still there.
struct Player {
    reader: TextureReader,
    gl: glow::Context,
    framebuffer: glow::Framebuffer,
    surface: Surface<WindowSurface>,
    context: PossiblyCurrentContext,
    window: Window,
    /// The time of the frame on screen, and when the next is due.
    position: Duration,
    due: Instant,
}

impl Player {
    fn open(events: &ActiveEventLoop, path: &Path) -> Result<Self> {
        let attributes = Window::default_attributes().with_title(path.to_string_lossy());
        let builder = DisplayBuilder::new().with_window_attributes(Some(attributes));
        // Nothing can be blitted into a window with several samples.
        let (window, config) = builder.build(events, ConfigTemplateBuilder::new(), |configs| {
            configs
                .min_by_key(|config| config.num_samples())
                .expect("the display has a configuration")
        })?;
        let window = window.ok_or("no window was made")?;
        let display = config.display();
        let attributes =
            ContextAttributesBuilder::new().build(Some(window.window_handle()?.as_raw()));

        // SAFETY: the window outlives its context and its surface, and the context stays current on this thread.
        unsafe {
            let surface = display.create_window_surface(
                &config,
                &window.build_surface_attributes(Default::default())?,
            )?;
            let context = display.create_context(&config, &attributes)?.make_current(&surface)?;
            let gl =
                glow::Context::from_loader_function_cstr(|name| display.get_proc_address(name));

            let ours = Context::new(|name| display.get_proc_address(name))?;
            let reader = TextureReader::open(&ours, path, &TextureOptions::default())?;
            let route = reader.report().gl;
            for (rung, reason) in route.passed_over {
                println!("not {rung}: {reason}");
            }
            println!("playing by way of {}", route.bridge);

            let framebuffer = gl.create_framebuffer()?;
            Ok(Self {
                reader,
                gl,
                framebuffer,
                surface,
                context,
                window,
                position: Duration::ZERO,
                due: Instant::now(),
            })
        }
    }

    /// Shows the next frame, and says whether there was one.
    fn advance(&mut self) -> Result<bool> {
        let Some(frame) = self.reader.next_frame()? else { return Ok(false) };
        self.position = frame.time;
        self.due = Instant::now().max(self.due + frame.duration);

        let picture = self.reader.size();
        let window = self.window.inner_size();
        let scale = (window.width as f32 / picture.width as f32)
            .min(window.height as f32 / picture.height as f32);
        let [width, height] =
            [picture.width, picture.height].map(|side| (side as f32 * scale) as i32);
        let left = (window.width as i32 - width) / 2;
        let bottom = (window.height as i32 - height) / 2;
        let texture = NonZeroU32::new(frame.texture).map(glow::NativeTexture);

        // SAFETY: the context is current.
        unsafe {
            let gl = &self.gl;
            gl.clear(glow::COLOR_BUFFER_BIT);
            gl.bind_framebuffer(glow::READ_FRAMEBUFFER, Some(self.framebuffer));
            gl.framebuffer_texture_2d(
                glow::READ_FRAMEBUFFER,
                glow::COLOR_ATTACHMENT0,
                glow::TEXTURE_2D,
                texture,
                0,
            );
            // The texture's first row is the top one, and the window's is the bottom one.
            let [across, down] = [picture.width as i32, picture.height as i32];
            gl.blit_framebuffer(
                0,
                0,
                across,
                down,
                left,
                bottom + height,
                left + width,
                bottom,
                glow::COLOR_BUFFER_BIT,
                glow::LINEAR,
            );
        }
        self.surface.swap_buffers(&self.context)?;
        Ok(true)
    }

    fn handle(&mut self, event: WindowEvent) -> Result<()> {
        match event {
            WindowEvent::Resized(_) => self.window.resize_surface(&self.surface, &self.context),
            WindowEvent::KeyboardInput { event, .. } if event.state.is_pressed() => match event
                .logical_key
            {
                Key::Named(NamedKey::ArrowLeft) => {
                    self.reader.seek(self.position.saturating_sub(SEEK_STEP))?
                }
                Key::Named(NamedKey::ArrowRight) => self.reader.seek(self.position + SEEK_STEP)?,
                _ => {}
            },
            _ => {}
        }
        Ok(())
    }
}

struct Application {
    path: PathBuf,
    player: Option<Player>,
    outcome: Result<()>,
}

impl Application {
    fn end(&mut self, events: &ActiveEventLoop, outcome: Result<()>) {
        self.outcome = outcome;
        self.player = None;
        events.exit();
    }
}

impl ApplicationHandler for Application {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match Player::open(events, &self.path) {
            Ok(player) => self.player = Some(player),
            Err(error) => self.end(events, Err(error)),
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(player) = &mut self.player else { return };
        if event == WindowEvent::CloseRequested {
            self.end(events, Ok(()));
        } else if let Err(error) = player.handle(event) {
            self.end(events, Err(error));
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        let Some(player) = &mut self.player else { return };
        let goes_on = if Instant::now() < player.due { Ok(true) } else { player.advance() };
        match goes_on {
            Ok(true) => events.set_control_flow(ControlFlow::WaitUntil(player.due)),
            ended => self.end(events, ended.map(drop)),
        }
    }
}

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).ok_or("name a video")?.into();
    let mut application = Application { path, player: None, outcome: Ok(()) };
    EventLoop::new()?.run_app(&mut application)?;
    application.outcome
}
