//! The window's colours, letters and spaces.

use egui::{Color32, Context, CornerRadius, FontId, Stroke, Style, TextStyle, Ui, vec2};
use framestay_options::Theme;

/// The player's own.
pub const ACCENT: Color32 = Color32::from_rgb(255, 184, 64);
pub const ON_ACCENT: Color32 = Color32::from_rgb(28, 22, 8);

pub const RADIUS: CornerRadius = CornerRadius::same(6);

/// The colours of one theme. Each colour of text has a contrast of 4.5 or more on each surface (WCAG 2, 1.4.3).
pub struct Palette {
    /// The surfaces, from the back to the front.
    pub page: Color32,
    pub panel: Color32,
    pub control: Color32,
    pub hovered: Color32,
    pub selected: Color32,
    pub line: Color32,
    pub text: Color32,
    pub weak: Color32,
    /// The accent, dark enough for the theme's surfaces.
    pub mark: Color32,
    /// The accent for bars and handles, which need less contrast than text.
    pub fill: Color32,
    pub good: Color32,
    pub bad: Color32,
}

const DARK: Palette = Palette {
    page: Color32::from_rgb(22, 23, 27),
    panel: Color32::from_rgb(31, 33, 38),
    control: Color32::from_rgb(47, 50, 57),
    hovered: Color32::from_rgb(59, 62, 71),
    selected: Color32::from_rgb(70, 56, 32),
    line: Color32::from_rgb(58, 61, 69),
    text: Color32::from_gray(240),
    weak: Color32::from_rgb(176, 180, 189),
    mark: ACCENT,
    fill: ACCENT,
    good: Color32::from_rgb(120, 214, 150),
    bad: Color32::from_rgb(255, 150, 140),
};

const LIGHT: Palette = Palette {
    page: Color32::from_rgb(255, 255, 255),
    panel: Color32::from_rgb(245, 245, 247),
    control: Color32::from_rgb(229, 230, 234),
    hovered: Color32::from_rgb(217, 219, 224),
    selected: Color32::from_rgb(255, 230, 184),
    line: Color32::from_rgb(208, 210, 216),
    text: Color32::from_gray(12),
    weak: Color32::from_rgb(76, 80, 90),
    mark: Color32::from_rgb(135, 76, 0),
    fill: Color32::from_rgb(214, 122, 0),
    good: Color32::from_rgb(14, 104, 50),
    bad: Color32::from_rgb(176, 28, 20),
};

pub fn palette(ui: &Ui) -> &'static Palette {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

pub fn install(context: &Context) {
    context.style_mut_of(egui::Theme::Dark, |style| dress(style, &DARK));
    context.style_mut_of(egui::Theme::Light, |style| dress(style, &LIGHT));
}

pub fn choose(context: &Context, theme: Theme) {
    context.set_theme(match theme {
        Theme::System => egui::ThemePreference::System,
        Theme::Light => egui::ThemePreference::Light,
        Theme::Dark => egui::ThemePreference::Dark,
    });
}

fn dress(style: &mut Style, colors: &Palette) {
    style.text_styles = [
        (TextStyle::Small, FontId::proportional(12.5)),
        (TextStyle::Body, FontId::proportional(14.5)),
        (TextStyle::Button, FontId::proportional(14.5)),
        (TextStyle::Heading, FontId::proportional(21.0)),
        (TextStyle::Monospace, FontId::monospace(12.5)),
    ]
    .into();
    style.spacing.item_spacing = vec2(8.0, 8.0);
    style.spacing.button_padding = vec2(10.0, 5.0);
    style.spacing.interact_size.y = 28.0;
    style.spacing.icon_width = 14.0;
    style.spacing.combo_height = 320.0;
    style.spacing.scroll = egui::style::ScrollStyle::solid();
    style.interaction.selectable_labels = false;

    // Nothing moves by itself, so a window that is left alone is never drawn.
    style.animation_time = 0.0;
    style.scroll_animation = egui::style::ScrollAnimation::none();
    let visuals = &mut style.visuals;
    visuals.text_cursor.blink = false;

    // Darker edges make egui's thin letters easier to read.
    visuals.text_options.alpha_from_coverage = egui::epaint::AlphaFromCoverage::Gamma(0.7);
    visuals.panel_fill = colors.panel;
    visuals.window_fill = colors.panel;
    visuals.window_stroke = Stroke::new(1.0, colors.line);
    visuals.extreme_bg_color = colors.page;
    visuals.weak_text_color = Some(colors.weak);
    visuals.selection.bg_fill = colors.selected;
    visuals.selection.stroke = Stroke::new(1.0, colors.text);
    visuals.text_cursor.stroke.color = colors.mark;

    let widgets = &mut visuals.widgets;
    // egui draws what has the keyboard's focus as active.
    for (look, fill, edge) in [
        (&mut widgets.noninteractive, colors.panel, Stroke::new(1.0, colors.line)),
        (&mut widgets.inactive, colors.control, Stroke::new(1.0, colors.line)),
        (&mut widgets.hovered, colors.hovered, Stroke::new(1.0, colors.line)),
        (&mut widgets.open, colors.hovered, Stroke::new(1.0, colors.line)),
        (&mut widgets.active, colors.hovered, Stroke::new(1.0, colors.mark)),
    ] {
        look.bg_fill = fill;
        look.weak_bg_fill = fill;
        look.bg_stroke = edge;
        look.fg_stroke = Stroke::new(1.2, colors.text);
        look.corner_radius = RADIUS;
        look.expansion = 0.0;
    }
}
