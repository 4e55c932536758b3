//! What the window shows while the picture is in a headset. It is there for the keyboard, and to go on in.

use super::pane::Pane;
use crate::player::Display;
use crate::render::Renderer;
use crate::view::View;
use egui::{Align2, Color32, FontId, Pos2, RawInput, Rect, Ui, ViewportId, vec2};
use framestay::Result;

const HEADING: &str = "Playing in the headset";
const KEYS: &str = "Space pauses, the arrows seek, r recentres and q quits";

pub struct Notice {
    renderer: Renderer,
    context: egui::Context,
    /// Whether the window no longer shows it as it should.
    pub is_stale: bool,
}

fn lay_out(ui: &mut Ui) {
    let middle = ui.max_rect().center();
    let write = |side, text, size, color| {
        ui.painter().text(middle, side, text, FontId::proportional(size), color);
    };
    write(Align2::CENTER_BOTTOM, format!("{HEADING}\n"), 22.0, Color32::WHITE);
    write(Align2::CENTER_TOP, KEYS.into(), 14.0, Color32::GRAY);
}

impl Notice {
    pub fn new(pane: &Pane) -> Self {
        Self { renderer: Renderer::new(&pane.screen), context: Default::default(), is_stale: true }
    }

    /// Draws the notice if it is stale.
    pub fn refresh(&mut self, pane: &mut Pane) -> Result<()> {
        if !std::mem::take(&mut self.is_stale) {
            return Ok(());
        }
        let density = pane.pixels_per_point();
        let size = vec2(pane.size().width as f32, pane.size().height as f32) / density;
        let screen_rect = Some(Rect::from_min_size(Pos2::ZERO, size));
        let mut input = RawInput { screen_rect, ..RawInput::default() };
        input.viewports.entry(ViewportId::ROOT).or_default().native_pixels_per_point =
            Some(density);

        let output = self.context.run_ui(input, lay_out);
        self.renderer.graphics.update(&pane.screen.gpu, &self.context, output);
        pane.draw(&mut self.renderer, pane.offer().sdr, &View::default())
    }
}
