//! The files that a task is to work on.

use crate::background::Background;
use crate::chooser::{Chooser, Purpose};
use crate::theme::palette;
use crate::{widgets, words};
use anyhow::Result;
use egui::{Align, Context, Layout, Shape, Stroke, Ui, vec2};
use framestay_queue::Clip;
use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;

const ROW_HEIGHT: f32 = 30.0;
/// Half a row shows that there are more.
const ROWS_IN_VIEW: f32 = 3.5;

#[derive(Default)]
pub struct Files {
    pub clips: Vec<Clip>,
    selected: usize,
    /// The searches of folders that are under way, in the order that they were asked for.
    searches: VecDeque<Background<Result<Vec<Clip>>>>,
}

impl Files {
    pub fn add(&mut self, context: &Context, paths: Vec<PathBuf>) {
        if !paths.is_empty() {
            self.searches.push_back(Background::start(context, move || Clip::find(&paths)));
        }
    }

    /// Adds what the searches have found, and selects the first that is new.
    pub fn take_found(&mut self) -> Result<()> {
        while let Some(found) = self.searches.front_mut().and_then(Background::take) {
            self.searches.pop_front();
            let known: HashSet<_> = self.clips.iter().map(|clip| &clip.path).collect();
            let new: Vec<_> =
                found?.into_iter().filter(|clip| !known.contains(&clip.path)).collect();
            if !new.is_empty() {
                self.selected = self.clips.len();
            }
            self.clips.extend(new);
        }
        Ok(())
    }

    pub fn selected(&self) -> Option<&Clip> {
        self.clips.get(self.selected)
    }

    pub fn selected_mut(&mut self) -> Option<&mut Clip> {
        self.clips.get_mut(self.selected)
    }

    pub fn show(&mut self, ui: &mut Ui, chooser: &mut Chooser) {
        if self.clips.is_empty() {
            return self.invitation(ui, chooser);
        }
        ui.horizontal(|ui| {
            add_buttons(ui, chooser);
            let bytes = self.clips.iter().map(|clip| clip.bytes).sum();
            ui.weak(format!("{}, {}", words::count(self.clips.len(), "file"), words::size(bytes)));
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if ui.button("Clear").clicked() {
                    *self = Self::default();
                }
            });
        });
        ui.scope(|ui| self.rows(ui));
    }

    fn rows(&mut self, ui: &mut Ui) {
        ui.spacing_mut().item_spacing.y = 0.0;
        let mut removed = None;
        let area =
            widgets::scroll_area().max_height(ROWS_IN_VIEW * ROW_HEIGHT).min_scrolled_height(0.0);
        let shown = area.show_rows(ui, ROW_HEIGHT, self.clips.len(), |ui, places| {
            for place in places {
                let clip = &self.clips[place];
                let name = words::file_name(&clip.path);
                let (response, mut inside) =
                    widgets::list_row(ui, &clip.path, &name, ROW_HEIGHT, place == self.selected);
                if response.clicked() {
                    self.selected = place;
                }
                let look = &mut inside.visuals_mut().widgets.inactive;
                look.weak_bg_fill = egui::Color32::TRANSPARENT;
                look.bg_stroke.color = egui::Color32::TRANSPARENT;
                if widgets::sign_button(&mut inside, widgets::cross(), &format!("Remove {name}"))
                    .clicked()
                {
                    removed = Some(place);
                }
                inside.weak(words::size(clip.bytes));
                inside.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    widgets::name(ui, &name)
                });
            }
        });
        widgets::name_scroll_bar(ui, shown);
        if let Some(place) = removed {
            self.clips.remove(place);
            let is_behind = place < self.selected || self.selected == self.clips.len();
            self.selected = self.selected.saturating_sub(is_behind.into());
        }
    }

    fn invitation(&self, ui: &mut Ui, chooser: &mut Chooser) {
        let area = ui.available_rect_before_wrap().shrink(6.0);
        let is_hovering = ui.input(|input| !input.raw.hovered_files.is_empty());
        let color = if is_hovering { palette(ui).mark } else { palette(ui).line };
        let outline = [
            area.left_top(),
            area.right_top(),
            area.right_bottom(),
            area.left_bottom(),
            area.left_top(),
        ];
        ui.painter().extend(Shape::dashed_line(&outline, Stroke::new(1.5, color), 8.0, 6.0));

        let title = if self.searches.is_empty() {
            "Drop videos or folders here"
        } else {
            "Looking for videos"
        };
        widgets::placeholder(
            ui,
            area,
            title,
            "Your files are never changed, and never leave this computer.",
            |ui| {
                let row = vec2(210.0, ui.spacing().interact_size.y);
                ui.allocate_ui_with_layout(row, Layout::left_to_right(Align::Center), |ui| {
                    add_buttons(ui, chooser)
                });
            },
        );
    }
}

fn add_buttons(ui: &mut Ui, chooser: &mut Chooser) {
    for (title, purpose) in
        [("Add files…", Purpose::Videos), ("Add a folder…", Purpose::FolderOfVideos)]
    {
        if ui.button(title).clicked() {
            chooser.ask(ui.ctx(), purpose);
        }
    }
}
