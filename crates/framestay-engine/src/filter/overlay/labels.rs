//! Text in the top left corner, and timecode at the bottom, or at the top above subtitles.

use super::{lettering, margin};
use crate::context::{OpenContext, VideoInfo};
use crate::runtime::{Result, Warning};
use framestay_core::crop::Area;
use framestay_core::overlay::{Overlay, Patch};
use framestay_core::plan::{Request, SinkKind};
use framestay_core::settings::Settings;
use framestay_core::size::Size;
use framestay_core::time::{Fraction, Timestamp};
use framestay_subtitles::Lettering;
use std::collections::HashMap;

/// Black, at five eighths.
const BACKING: [u8; 4] = [0, 0, 0, 160];

fn line_height(size: Size) -> u32 {
    (size.width.min(size.height) / 18).max(12)
}

/// The user's `text`. So many pixels on the right are taken.
pub fn text(text: &str, context: &OpenContext, size: Size, taken: u32) -> Result<Overlay> {
    let settings = context.request.settings;
    let name = context.video.name.file_stem().unwrap_or_default().to_string_lossy();
    let pieces: Vec<_> =
        text.split("{{name}}").map(|piece| piece.replace("{name}", &name)).collect();
    let margin = margin(size);
    let mut lettering = lettering(size, line_height(size))?;
    let is_below_timecode = settings.burn_timecode && settings.burn_subtitles.is_some();
    let top = if is_below_timecode { margin + line_height(size) } else { margin };
    let drawn = lettering.paragraph(&pieces.join("{name}"), [margin, margin + taken, top]);
    if lettering.lacks_letters() {
        let advice =
            "no font of this machine has all the letters of --text; install one for their script";
        context.resources.stats.warn(Warning::LeftOut(advice.into()));
    }
    Ok(drawn)
}

/// Each character has a cell of its own and is drawn once, so that no frame sends anything to a GPU.
pub struct TimecodeLabel {
    video: VideoInfo,
    settings: Settings,
    sink: SinkKind,
    size: Size,
    lettering: Lettering,
    /// The strip behind so many cells.
    backings: HashMap<u32, (Area, Overlay)>,
    /// Each character, by the middle of its cell.
    letters: HashMap<(u32, char), Overlay>,
}

impl TimecodeLabel {
    pub fn new(context: &OpenContext, size: Size) -> Result<Self> {
        Ok(Self {
            video: context.video.clone(),
            settings: context.request.settings.clone(),
            sink: context.request.sink,
            size,
            lettering: lettering(size, line_height(size))?,
            backings: HashMap::new(),
            letters: HashMap::new(),
        })
    }

    /// The label of the frame that is shown at `time`, in pieces.
    pub fn at(&mut self, time: Timestamp) -> Vec<Overlay> {
        let request = Request { settings: &self.settings, sink: self.sink };
        let played = Timestamp {
            ticks: self.settings.speed.played_ticks(time.ticks_of(Fraction::NANOSECOND)),
            time_base: Fraction::NANOSECOND,
        };
        let label = self.video.timecode_at(played, request).to_string();
        let is_on_top = self.settings.burn_subtitles.is_some();
        // Half a cell stays free at each end.
        let cells = label.len() as u32 + 1;
        let (strip, backing) =
            self.backings.entry(cells).or_insert_with(|| backing(cells, self.size, is_on_top));

        let y = strip.top + strip.size.height / 2;
        let mut pieces = vec![backing.clone()];
        for (cell, letter) in (1..).zip(label.chars()) {
            let x = strip.left + cell * strip.size.width / cells;
            let drawn = self
                .letters
                .entry((x, letter))
                .or_insert_with(|| self.lettering.letter(letter, [x, y]));
            pieces.push(drawn.clone());
        }
        pieces
    }
}

fn backing(cells: u32, picture: Size, is_on_top: bool) -> (Area, Overlay) {
    let line = line_height(picture);
    let size =
        Size::new((cells * line * 9 / 16).min(picture.width), (line * 9 / 8).min(picture.height));
    let room = picture.height - size.height;
    let gap = room.min(margin(picture) / 2);
    let top = if is_on_top { gap } else { room - gap };
    let area = Area { left: (picture.width - size.width) / 2, top, size };
    (area, [Patch { area, pixels: vec![BACKING; size.area() as usize] }].into())
}
