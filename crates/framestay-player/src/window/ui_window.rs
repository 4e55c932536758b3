//! A window for another program's controls, on the GPU that a [`Viewer`] in it uses.

use super::pane::Pane;
use crate::feed::{Screen, Waker};
use crate::fonts::FallbackFonts;
use crate::player::Display;
use crate::render::Renderer;
use crate::view::View;
use crate::viewer::{self, Viewer};
use framestay::{Result, Settings, Size};
use winit::event::WindowEvent;
use winit::window::Window;

/// A window that shows what egui lays out.
pub struct UiWindow {
    pane: Pane,
    renderer: Renderer,
    fonts: FallbackFonts,
    context: egui::Context,
}

impl UiWindow {
    /// The `settings` choose the GPU. `wake` is called when the window should be drawn again.
    pub fn open(
        window: Window,
        settings: &Settings,
        context: &egui::Context,
        wake: &Waker,
    ) -> Result<Self> {
        let pane = Pane::open(window, settings, None)?;
        Ok(Self {
            renderer: Renderer::new(&pane.screen),
            fonts: FallbackFonts::new(context, wake),
            context: context.clone(),
            pane,
        })
    }

    /// The system's window.
    pub fn window(&self) -> &Window {
        &self.pane.window
    }

    /// The GPU that draws it.
    pub fn screen(&self) -> &Screen {
        &self.pane.screen
    }

    /// The longest side that a texture may have.
    pub fn largest_texture(&self) -> usize {
        self.screen().gpu.device().limits().max_texture_dimension_2d as usize
    }

    /// Keeps up with the window's size, and with whether it is hidden.
    pub fn follow(&mut self, event: &WindowEvent) {
        match *event {
            WindowEvent::Resized(size) => self.pane.size = Size::new(size.width, size.height),
            WindowEvent::Occluded(is_hidden) => self.pane.is_hidden = is_hidden,
            _ => {}
        }
    }

    /// Draws one pass of egui, in which this `viewer` may have been shown.
    pub fn paint(&mut self, output: egui::FullOutput, viewer: Option<&Viewer>) -> Result<()> {
        self.fonts.cover(&output.shapes);
        let graphics = &mut self.renderer.graphics;
        graphics.lend(viewer::TEXTURE, viewer.map(Viewer::texture));
        graphics.update(&self.pane.screen.gpu, &self.context, output);
        let surface = self.pane.offer().sdr;
        self.pane.draw(&mut self.renderer, surface, &View::default())
    }

    /// Closes it, which must happen while the display is still connected.
    pub fn close(self) {
        self.pane.close();
    }
}
