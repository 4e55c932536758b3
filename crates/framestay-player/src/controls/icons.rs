//! The buttons' signs, drawn on a grid from -8 to 8.

use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Shape, Stroke, StrokeKind, vec2};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Icon {
    Play,
    Pause,
    Previous,
    Next,
    Loud,
    Muted,
    Audio,
    Subtitles,
    Help,
    FullScreen,
}

impl Icon {
    pub fn paint(self, painter: &Painter, middle: Pos2, color: Color32) {
        let stroke = Stroke::new(1.6, color);
        let at = |(x, y): (f32, f32)| middle + vec2(x, y);
        let path = |points: &[(f32, f32)]| points.iter().copied().map(at).collect::<Vec<_>>();
        let fill = |points: &[(f32, f32)]| {
            _ = painter.add(Shape::convex_polygon(path(points), color, Stroke::NONE))
        };
        let draw = |points: &[(f32, f32)]| _ = painter.line(path(points), stroke);
        let block = |from, to| Rect::from_min_max(at(from), at(to));

        match self {
            Self::Play => fill(&[(-5.0, -8.0), (8.0, 0.0), (-5.0, 8.0)]),
            Self::Pause => {
                for left in [-6.0, 2.0] {
                    painter.rect_filled(block((left, -7.0), (left + 4.0, 7.0)), 1.0, color);
                }
            }
            Self::Previous | Self::Next => {
                let way = if self == Self::Next { 1.0 } else { -1.0 };
                fill(&[(-6.0 * way, -6.0 * way), (3.0 * way, 0.0), (-6.0 * way, 6.0 * way)]);
                draw(&[(5.0 * way, -6.0), (5.0 * way, 6.0)]);
            }
            Self::Loud | Self::Muted => {
                painter.rect_filled(block((-8.0, -3.0), (-3.0, 3.0)), 1.0, color);
                fill(&[(-4.0, -3.0), (1.0, -7.0), (1.0, 7.0), (-4.0, 3.0)]);
                if self == Self::Muted {
                    for way in [1.0, -1.0] {
                        draw(&[(4.0, -2.5 * way), (9.0, 2.5 * way)]);
                    }
                } else {
                    for radius in [5.0, 8.5] {
                        let angles = (-4..=4).map(|step| step as f32 * 0.18);
                        draw(
                            &angles
                                .map(|angle| (radius * angle.cos(), radius * angle.sin()))
                                .collect::<Vec<_>>(),
                        );
                    }
                }
            }
            Self::Audio => {
                for (x, height) in [(-7.0, 2.0), (-3.5, 5.0), (0.0, 8.0), (3.5, 4.0), (7.0, 2.0)] {
                    draw(&[(x, -height), (x, height)]);
                }
            }
            Self::Subtitles => {
                painter.rect_stroke(
                    block((-9.0, -7.0), (9.0, 7.0)),
                    2.5,
                    stroke,
                    StrokeKind::Inside,
                );
                for (from, to, y) in
                    [(-5.5, -2.5, 0.0), (-1.0, 5.5, 0.0), (-5.5, 1.0, 3.0), (2.5, 5.5, 3.0)]
                {
                    draw(&[(from, y), (to, y)]);
                }
            }
            Self::Help => {
                painter.circle_stroke(middle, 7.5, stroke);
                painter.text(middle, Align2::CENTER_CENTER, "?", FontId::monospace(12.0), color);
            }
            Self::FullScreen => {
                for (x, y) in [(-1.0, -1.0), (1.0, -1.0), (-1.0, 1.0), (1.0, 1.0)] {
                    draw(&[(7.0 * x, 2.5 * y), (7.0 * x, 6.5 * y), (2.5 * x, 6.5 * y)]);
                }
            }
        }
    }
}
