//! Which frames a clip has, which part of them it shows, and which way round.

use super::options::{LoaderOptions, Padding, Sampling};
use super::random::Random;
use crate::frames::{FrameList, Framing};
use crate::{Area, Size};
use std::time::Duration;

/// One clip of a file, before it is decoded.
pub struct Sample {
    /// The numbers of its frames, padding included.
    pub frames: Vec<usize>,
    /// How many of those come before the padding.
    pub length: usize,
    pub augmentation: Augmentation,
}

/// What is done to the frames of one clip, and not to those of the next.
#[derive(Clone, Copy, PartialEq)]
pub struct Augmentation {
    pub crop: Option<Area>,
    pub is_flipped: bool,
}

/// Samples the clips of one file.
pub struct Sampler<'a> {
    pub options: &'a LoaderOptions,
    /// The file's frames, with the rate within a clip if it has one.
    pub frames: &'a FrameList,
    pub framing: Option<Framing>,
}

impl Sampler<'_> {
    /// The number of the file's clips.
    pub fn count(&self) -> usize {
        match self.options.sampling {
            Sampling::Strided => self.last_start() / self.stride() + 1,
            _ => self.options.clips,
        }
    }

    /// The file's clip of this number.
    pub fn sample(&self, clip: usize, mut random: Random) -> Sample {
        // Each choice is drawn whether or not it is used, so that no option changes what another gets.
        let random_start = random.up_to(self.last_start());
        let is_flipped = random.fraction() < self.options.flip;
        let crop = self.crop(&mut random);

        let has_spacing = self.options.step.is_some() || self.frames.rate.is_some();
        let mut frames = match self.options.sampling {
            Sampling::Uniform if !has_spacing => self.spread(clip),
            Sampling::Uniform => self.frames_from(self.centred_start(clip)),
            Sampling::Strided => self.frames_from(clip * self.stride()),
            _ => self.frames_from(random_start),
        };

        let length = frames.len();
        for place in length..self.options.frames {
            let earlier =
                if self.options.padding == Padding::Loop { place - length } else { length - 1 };
            frames.push(frames[earlier]);
        }
        Sample { frames, length, augmentation: Augmentation { crop, is_flipped } }
    }

    /// The frame at a `place` in the clip that begins at `start`, unless the file has ended by then.
    fn frame_at(&self, start: usize, place: usize) -> Option<usize> {
        let stored = &self.frames.stored;
        let Some(rate) = self.frames.rate else {
            let frame = start + place * self.options.step.unwrap_or(1);
            return (frame < stored.len()).then_some(frame);
        };
        let time = stored.time(start).to_duration() + Duration::from_secs_f64(place as f64 / rate);
        if place == 0 { Some(start) } else { self.frames.stored_before_end(time) }
    }

    fn frames_from(&self, start: usize) -> Vec<usize> {
        (0..self.options.frames).map_while(|place| self.frame_at(start, place)).collect()
    }

    /// The last frame at which a whole clip can begin, or else the first.
    fn last_start(&self) -> usize {
        let mut fitting = 0;
        let mut too_late = self.frames.stored.len();
        while too_late - fitting > 1 {
            let middle = fitting.midpoint(too_late);
            if self.frame_at(middle, self.options.frames - 1).is_some() {
                fitting = middle;
            } else {
                too_late = middle;
            }
        }
        fitting
    }

    /// The file's frames from a clip's first to the one that would follow its last.
    fn extent(&self) -> usize {
        self.frame_at(0, self.options.frames).unwrap_or(self.frames.stored.len()).max(1)
    }

    fn stride(&self) -> usize {
        self.options.stride.unwrap_or_else(|| self.extent())
    }

    fn centred_start(&self, clip: usize) -> usize {
        let middle = self.frames.stored.len() * (2 * clip + 1) / (2 * self.options.clips);
        let last = self.frame_at(0, self.options.frames - 1).unwrap_or(0);
        middle.saturating_sub(last.div_ceil(2)).min(self.last_start())
    }

    /// The middle frame of each of equal pieces of the clip's part. A part with too few gives each once.
    fn spread(&self, clip: usize) -> Vec<usize> {
        let bound = |clip: usize| self.frames.stored.len() * clip / self.options.clips;
        let first = bound(clip);
        let available = (bound(clip + 1) - first).max(1);
        let count = self.options.frames.min(available);
        (0..count).map(|place| first + available * (2 * place + 1) / (2 * count)).collect()
    }

    fn crop(&self, random: &mut Random) -> Option<Area> {
        let shares = self.options.random_crop.as_ref()?;
        let Framing { kept, shown, .. } = self.framing.as_ref()?;
        let share = shares.start() + (shares.end() - shares.start()) * random.fraction();
        let side = |whole: u32| ((f64::from(whole) * share.sqrt()).round() as u32).max(1);
        let size = Size::new(side(shown.width), side(shown.height));

        let left = random.up_to((kept.size.width - size.width) as usize) as u32;
        let top = random.up_to((kept.size.height - size.height) as usize) as u32;
        Some(Area { left, top, size }.within(*kept))
    }
}
