//! Makes pictures of subtitles, for the player and for burning in.
//!
//! This crate serves the `framestay` crate, which is the stable interface.

mod bitmaps;
mod fields;
mod lettering;
mod libass;
mod matrix;
mod text;

pub use lettering::Lettering;

use framestay_av::Subtitle;
use framestay_core::color::Color;
use framestay_core::overlay::Overlay;
use framestay_core::size::Size;
use framestay_core::sync::Mutex;
use libass::Typesetter;
use matrix::Recolor;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

/// Text that does not say when it goes stays for so long.
const USUAL_LENGTH: Duration = Duration::from_secs(4);

/// Why text cannot be shown.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The library is missing, or did not start.
    #[error("drawing text needs libass ({0}); install it (libass9 on Debian and Ubuntu)")]
    NoLibrary(String),
    /// Neither the file nor the system has a font.
    #[error("drawing text needs a font, and none is installed (fonts-dejavu-core will do)")]
    NoFont,
}

/// A subtitle, on the video's timeline.
pub struct Cue {
    /// When the cue appears.
    pub start: Duration,
    /// When it goes, if that is known. Bitmaps also go when the next cue comes.
    pub end: Option<Duration>,
    /// What the cue shows.
    pub subtitle: Subtitle,
}

/// One track. It may still grow, in any order, while it is being shown.
#[derive(Default)]
pub struct Script {
    /// The head of an ASS script, or nothing for bitmaps.
    pub styles: Vec<u8>,
    /// The fonts that came with it.
    pub fonts: Vec<Vec<u8>>,
    /// The size that the video is stored at.
    pub stored: Option<Size>,
    /// What the video's samples mean.
    pub video_color: Option<Color>,
    /// The cues that have been read.
    pub cues: Mutex<Vec<Arc<Cue>>>,
    /// For a track that is read in parts, the times between which no cue is missing.
    pub complete: Mutex<Option<Range<Duration>>>,
}

/// Draws one script.
pub struct Renderer {
    script: Arc<Script>,
    /// How many of its cues are known here.
    taken: usize,
    /// Absent for bitmaps.
    typesetter: Option<Typesetter>,
    recolor: Option<Recolor>,
    bitmaps: BTreeMap<Duration, Arc<Cue>>,
    /// The last result, with the size and the start of the bitmap cue that it was made for.
    last: (Overlay, Option<(Size, Option<Duration>)>),
}

impl Renderer {
    /// Loads libass, if the script is text.
    pub fn new(script: &Arc<Script>) -> Result<Self, Error> {
        Ok(Self {
            typesetter: (!script.styles.is_empty()).then(|| Typesetter::new(script)).transpose()?,
            script: Arc::clone(script),
            taken: 0,
            recolor: script.video_color.and_then(|video| Recolor::new(&script.styles, video)),
            bitmaps: BTreeMap::new(),
            last: Default::default(),
        })
    }

    /// What lies over a picture of `size` at `time`. While nothing changes, it is the same overlay.
    pub fn render(&mut self, time: Duration, size: Size) -> Overlay {
        self.take_new_cues();
        let latest = self.bitmaps.range(..=time).next_back().map(|(_, cue)| cue);
        // The cue that clears it could lie in a part that has not been read.
        let is_certain = |cue: &Cue| {
            let complete = self.script.complete.lock();
            complete.as_ref().is_none_or(|read| read.start <= cue.start && time < read.end)
        };
        let cue = latest.filter(|cue| cue.end.is_none_or(|end| time < end) && is_certain(cue));
        let key = Some((size, cue.map(|cue| cue.start)));

        let (overlay, made_for) = &mut self.last;
        let is_new = std::mem::replace(made_for, key) != key;
        if let Some(typesetter) = &mut self.typesetter {
            let (mut masks, has_changed) = typesetter.render(time, size);
            if has_changed || is_new {
                if let Some(recolor) = self.recolor {
                    for mask in &mut masks {
                        mask.color = recolor.apply(mask.color);
                    }
                }
                *overlay = text::compose(&masks).into();
            }
        } else if is_new {
            let stored = self.script.stored.unwrap_or(size);
            let patch = cue.and_then(|cue| bitmaps::compose(&cue.subtitle, stored, size));
            *overlay = patch.into_iter().collect();
        }
        Arc::clone(overlay)
    }

    fn take_new_cues(&mut self) {
        let cues = self.script.cues.lock();
        for cue in &cues[std::mem::replace(&mut self.taken, cues.len())..] {
            let Some(typesetter) = &mut self.typesetter else {
                self.bitmaps.insert(cue.start, Arc::clone(cue));
                continue;
            };
            let length = cue.end.map_or(USUAL_LENGTH, |end| end.saturating_sub(cue.start));
            for line in &cue.subtitle.lines {
                typesetter.add(&line.to_string_lossy(), cue.start, length);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use framestay_av::Bitmap;
    use framestay_core::crop::Area;

    #[test]
    fn a_bitmap_does_not_outlast_the_part_of_its_track_that_has_been_read() {
        let size = Size::new(8, 8);
        let second = Duration::from_secs;
        let area = Area { left: 0, top: 0, size };
        let bitmap = Bitmap { area, palette: vec![[255; 4]], runs: vec![(0, 64)] };
        let subtitle = Subtitle { bitmaps: vec![bitmap], ..Subtitle::default() };
        let script = Arc::<Script>::default();
        script.cues.lock().push(Arc::new(Cue { start: second(8), end: None, subtitle }));

        let mut renderer = Renderer::new(&script).unwrap();
        for (read, shown) in [
            (None, [true, true]),
            (Some(second(0)..second(10)), [true, false]),
            (Some(second(45)..second(70)), [false, false]),
        ] {
            *script.complete.lock() = read;
            assert_eq!([9, 60].map(|at| !renderer.render(second(at), size).is_empty()), shown);
        }
    }
}
