//! Subtitles as textures. They are drawn at the window's resolution, and take no part in zooming.

use crate::session::Session;
use crate::view::View;
use egui::{Color32, ColorImage, Painter, Rect, TextureHandle, TextureOptions, pos2, vec2};
use framestay::Size;
use framestay_core::overlay::{Overlay, Patch};
use std::sync::Arc;

#[derive(Default)]
pub struct Subtitles {
    overlay: Overlay,
    /// A texture for each patch, once they have been painted.
    textures: Vec<TextureHandle>,
}

impl Subtitles {
    /// Takes those that are due, and says whether they have changed.
    pub fn update(&mut self, session: &mut Session, view: &View) -> bool {
        let time = session.subtitle_time();
        let size = Size::new(view.fitted().width() as u32, view.fitted().height() as u32);
        let due =
            session.captions.open.as_mut().zip(time).map(|(open, time)| open.render(time, size));
        let due = due.unwrap_or_default();

        let is_same =
            Arc::ptr_eq(&due, &self.overlay) || (due.is_empty() && self.overlay.is_empty());
        if !is_same {
            self.overlay = due;
            self.textures = Vec::new();
        }
        !is_same
    }

    /// Paints the subtitles. Those in the lower half rise to stay above `floor`, which is in points.
    pub fn paint(&mut self, painter: &Painter, view: &View, floor: f32) {
        let picture = view.fitted();
        let density = painter.pixels_per_point();
        if self.textures.is_empty() {
            let load = |Patch { area, pixels }: &Patch| {
                let size = [area.size.width, area.size.height].map(|side| side as usize);
                let image = ColorImage::from_rgba_premultiplied(size, pixels.as_flattened());
                painter.ctx().load_texture("subtitles", image, TextureOptions::LINEAR)
            };
            self.textures = self.overlay.iter().map(load).collect();
        }

        let place = |Patch { area, .. }: &Patch| {
            let size = vec2(area.size.width as f32, area.size.height as f32);
            Rect::from_min_size(picture.min + vec2(area.left as f32, area.top as f32), size)
        };
        let lowest = self.overlay.iter().map(|patch| place(patch).bottom()).fold(0.0, f32::max);
        let lift = (lowest - floor * density).max(0.0).ceil();
        for (area, texture) in self.overlay.iter().map(place).zip(&self.textures) {
            let area = area
                .translate(vec2(0.0, if area.top() > picture.center().y { -lift } else { 0.0 }));
            painter.image(
                texture.id(),
                area / density,
                Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0)),
                Color32::WHITE,
            );
        }
    }
}
