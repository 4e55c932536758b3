//! The help, the statistics and the timecode.

use super::style::{ACCENT, DIM, MARGIN, PANEL, TEXT, clock};
use crate::keys;
use crate::session::Session;
use crate::{ClockSource, Encoding, SyncError};
use egui::{Color32, FontId, Galley, Painter, Pos2, Rect, Vec2, vec2};
use std::sync::Arc;

/// The sync error is that of so many recent pictures.
const RECENT: usize = 600;

/// Texts at their places, from the corner of a panel. Its lengths are in heights of its letters.
struct Sheet<'a> {
    painter: &'a Painter,
    unit: f32,
    texts: Vec<(Vec2, Arc<Galley>)>,
}

impl Sheet<'_> {
    /// Returns the height that it takes.
    fn write(&mut self, [x, y]: [f32; 2], text: &str, color: Color32, width: f32) -> f32 {
        let text = self.painter.layout(
            text.into(),
            FontId::proportional(self.unit),
            color,
            width * self.unit,
        );
        let height = text.size().y / self.unit;
        self.texts.push((vec2(x, y) * self.unit, text));
        height + 0.35
    }

    fn show(self, corner: impl FnOnce(Vec2) -> Pos2) {
        let padding = vec2(1.3, 1.1) * self.unit;
        let size =
            self.texts.iter().map(|(at, text)| *at + text.size()).fold(Vec2::ZERO, Vec2::max)
                + 2.0 * padding;
        let area = Rect::from_min_size(corner(size).round(), size);
        self.painter.rect_filled(area, 9.0, PANEL);
        for (at, text) in self.texts {
            self.painter.galley(area.min + padding + at, text, TEXT);
        }
    }
}

pub fn help(painter: &Painter, window: Rect, is_comparing: bool) {
    const COLUMN: f32 = 30.0;
    const MEANING: f32 = 12.5;
    const LINE: f32 = 1.5;
    let groups = keys::help(is_comparing);
    let lines_of =
        |column: &[keys::HelpGroup]| column.iter().map(|group| group.rows.len() + 2).sum::<usize>();

    // The groups are shared among as many columns as make the letters largest.
    let unit_with = |in_column: usize| {
        let columns = groups.chunks(in_column);
        let lines = columns.clone().map(lines_of).max().unwrap_or(0);
        let room = vec2(columns.len() as f32 * COLUMN + 3.0, lines as f32 * LINE + 2.0);
        (window.size() / room).min_elem().clamp(6.0, 15.0) as usize
    };
    let in_column = (1..=groups.len()).max_by_key(|&count| unit_with(count)).unwrap_or(1);

    let mut sheet = Sheet { painter, unit: unit_with(in_column) as f32, texts: Vec::new() };
    for (place, column) in groups.chunks(in_column).enumerate() {
        let x = place as f32 * COLUMN;
        let mut y = 0.0;
        for group in column {
            y += sheet.write([x, y], group.title, ACCENT, COLUMN);
            for (keys, meaning) in &group.rows {
                let height = sheet.write([x, y], keys, TEXT, MEANING - 0.3);
                y += height.max(sheet.write([x + MEANING, y], meaning, DIM, COLUMN - MEANING));
            }
            y += 0.7;
        }
    }
    sheet.show(|size| window.center() - size / 2.0);
}

/// The number of the frame on screen, and the file's own timecode for it.
pub fn timecode(session: &Session) -> Option<String> {
    let video = session.media().video.as_ref()?;
    let time = session.shown()?.start;
    let number = match video.frame_at(time, &session.wake) {
        Some(Ok(number)) => format!("frame {number}"),
        Some(Err(_)) => "frames cannot be counted".into(),
        None => "counting frames".into(),
    };
    Some(format!("{}  {number}", video.timecode_at(time)))
}

pub fn statistics(painter: &Painter, window: Rect, session: &Session, surface: Encoding) {
    let unit = (window.size() / vec2(44.0, 28.0)).min_elem().clamp(6.0, 13.0).floor();
    let mut sheet = Sheet { painter, unit, texts: Vec::new() };
    let mut y = 0.0;
    for (name, value) in facts(session, surface) {
        sheet.write([0.0, y], name, DIM, 20.0);
        y += sheet.write([5.6, y], &value, TEXT, 33.0);
    }
    sheet.show(|_| window.min + Vec2::splat(MARGIN));
}

fn facts(session: &Session, surface: Encoding) -> Vec<(&'static str, String)> {
    let status = session.status();
    let media = session.media();
    let record = &session.transport.record;
    let keeper = if session.transport.clock_source() == ClockSource::Audio {
        "audio"
    } else {
        "system time"
    };
    let sync =
        SyncError::of(&record.sync_errors[record.sync_errors.len().saturating_sub(RECENT)..]);
    let sync =
        sync.map(|sync| format!("; sync within {:.1} ms, 99% within {:.1}", sync.median, sync.p99));
    let seek = record
        .seeks
        .iter()
        .skip(1)
        .next_back()
        .map(|time| format!("; last seek {} ms", time.as_millis()));
    let surface = match surface {
        Encoding::Srgb => "sRGB",
        Encoding::Pq => "HDR10",
        Encoding::Scrgb => "scRGB HDR",
    };
    let [to_gpu, to_host] =
        [status.pixel_bytes.to_gpu, status.pixel_bytes.to_host].map(|bytes| bytes / 1_000_000);

    let mut facts = vec![
        ("File", format!("{}, {}", media.title, clock(session.length()))),
        ("Screen", format!("{surface} on {}", session.screen.card().facts.name)),
        ("Copies", format!("{to_gpu} MB to the GPU, {to_host} MB from it")),
        ("Audio", session.audio.describe()),
        ("Subtitles", session.captions.selection.describe()),
        ("Clock", format!("{keeper}{}", sync.unwrap_or_default())),
        (
            "Frames",
            format!(
                "{} shown, {} dropped{}",
                record.shown,
                record.dropped,
                seek.unwrap_or_default()
            ),
        ),
    ];
    if let Some(video) = &media.video {
        let route =
            status.route.map_or("opening".into(), |route| route.to_string().replace("->", "›"));
        let steps: Vec<_> = [video.size.to_string()].into_iter().chain(status.picture).collect();
        facts.splice(
            1..1,
            [("Video", video.description()), ("Route", route), ("Picture", steps.join(", "))],
        );
    }
    facts.extend(
        status.fallbacks.iter().map(|step| ("Step down", format!("{}: {}", step.what, step.why))),
    );
    facts.extend(session.warnings.iter().map(|warning| ("Warning", warning.clone())));
    facts
}
