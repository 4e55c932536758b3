//! Letters that egui's own fonts lack, from those of the system.
//!
//! No font is read until some text needs it, and then on a thread, since a window must open at once.

use crate::feed::Waker;
use crossbeam_channel::{Receiver, Sender, unbounded};
use egui::epaint::text::{FontInsert, FontPriority, InsertFontFamily};
use egui::epaint::{ClippedShape, Shape};
use egui::{Context, FontData, FontFamily, FontId};
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub struct FallbackFonts {
    context: Context,
    /// The letters that have been looked for.
    seen: HashSet<char>,
    missing: Sender<char>,
    has_new_font: Arc<AtomicBool>,
}

impl FallbackFonts {
    /// `wake` is called when a font has been added to the `context`.
    pub fn new(context: &Context, wake: &Waker) -> Self {
        let (missing, letters) = unbounded();
        let has_new_font = Arc::<AtomicBool>::default();
        let fonts = Self {
            context: context.clone(),
            seen: HashSet::new(),
            missing,
            has_new_font: Arc::clone(&has_new_font),
        };
        let context = context.clone();
        let wake = Arc::clone(wake);
        std::thread::spawn(move || {
            find_fonts(&letters, |font| {
                context.add_font(font);
                has_new_font.store(true, Relaxed);
                wake();
            })
        });
        fonts
    }

    /// Whether a font has come since the last call.
    pub fn has_new_font(&self) -> bool {
        self.has_new_font.swap(false, Relaxed)
    }

    /// Looks for fonts that have the letters which the texts among these `shapes` lack.
    pub fn cover(&mut self, shapes: &[ClippedShape]) {
        for clipped in shapes {
            let Shape::Text(text) = &clipped.shape else { continue };
            for letter in text.galley.text().chars().filter(|letter| !letter.is_ascii()) {
                if self.seen.insert(letter)
                    && !self.context.fonts_mut(|fonts| fonts.has_glyph(&FontId::default(), letter))
                {
                    _ = self.missing.send(letter);
                }
            }
        }
    }
}

fn find_fonts(letters: &Receiver<char>, add: impl Fn(FontInsert)) {
    let Ok(first) = letters.recv() else { return };
    let mut system = fontdb::Database::new();
    system.load_system_fonts();
    let mut faces: Vec<_> = system.faces().collect();
    faces.sort_by_key(|face| {
        let name = &face.post_script_name;
        let is_upright = face.style == fontdb::Style::Normal;
        let weight = face.weight.0.abs_diff(fontdb::Weight::NORMAL.0);
        (!is_upright, weight, face.monospaced, name.contains("Serif"), name)
    });

    let mut added = Vec::new();
    for letter in [first].into_iter().chain(letters) {
        // A colour font has pictures in place of outlines, which egui cannot draw.
        let has_letter = |face: &&fontdb::FaceInfo| {
            let outline = system.with_face_data(face.id, |bytes, index| {
                let face = ttf_parser::Face::parse(bytes, index).ok()?;
                face.glyph_bounding_box(face.glyph_index(letter)?)
            });
            outline.flatten().is_some()
        };
        if added.iter().any(has_letter) {
            continue;
        }
        let Some(face) = faces.iter().copied().find(has_letter) else { continue };
        let read = |bytes: &[u8], index| FontData { index, ..FontData::from_owned(bytes.to_vec()) };
        let Some(data) = system.with_face_data(face.id, read) else { continue };
        let families = [FontFamily::Proportional, FontFamily::Monospace]
            .map(|family| InsertFontFamily { family, priority: FontPriority::Lowest });
        add(FontInsert::new(&face.post_script_name, data, families.into()));
        added.push(face);
    }
}
