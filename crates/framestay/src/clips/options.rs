//! What a loader is asked to make of its files.

use crate::{Error, Fit, ReaderOptions, Result, Size, SizeLimit};
use framestay_core::named;
use std::ops::RangeInclusive;

/// The most frames in a clip, clips of a file or of a batch, and frames from one of a clip's to the next.
const MOST: usize = 1 << 20;

named! {
    /// Where in a file its clips lie.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Sampling {
        /// Each clip starts at a frame that is drawn anew in each epoch.
        #[default]
        Random = "random",
        /// The file is cut into equal parts, one for each clip. A clip's frames are spread over its part, or with a
        /// step or a rate lie in the middle of it.
        Uniform = "uniform",
        /// A clip starts at every stride, from the first frame on, for as long as clips fit.
        Strided = "strided",
    }
}

named! {
    /// What fills a clip that is longer than its file.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Padding {
        /// The clip's last frame is repeated.
        #[default]
        Repeat = "repeat",
        /// The clip starts again.
        Loop = "loop",
        /// Nothing does, and the file counts as bad.
        Refuse = "refuse",
    }
}

/// How a [`ClipLoader`](super::ClipLoader) reads.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LoaderOptions {
    /// What is made of each frame, as by a reader. It must have an exact size, and fill that. Its `fps` is the rate
    /// within a clip, and its `lanes` are the clips that are decoded at once.
    pub reader: ReaderOptions,
    /// The frames in each clip.
    pub frames: usize,
    /// How many of the file's frames lie from one of a clip's to the next. It excludes a rate.
    pub step: Option<usize>,
    /// Where in a file its clips lie.
    pub sampling: Sampling,
    /// The clips that are taken of each file, unless they are strided.
    pub clips: usize,
    /// The file's frames from one strided clip's start to the next. By default each starts where the last has ended.
    pub stride: Option<usize>,
    /// What fills a clip that is longer than its file.
    pub padding: Padding,
    /// The share of the picture's area that a clip shows, which is drawn from this range and placed at random.
    pub random_crop: Option<RangeInclusive<f64>>,
    /// The chance that a clip is mirrored from left to right.
    pub flip: f64,
    /// The clips in each batch.
    pub batch_size: usize,
    /// Whether an epoch's last batch is left out if it is short.
    pub drops_last: bool,
    /// Whether each epoch has the files in another order. By default only for random clips.
    pub shuffle: Option<bool>,
    /// What all that is random follows from.
    pub seed: u64,
    /// This loader's number among those that share the files, from 0.
    pub rank: usize,
    /// The number of loaders that share the files.
    pub world_size: usize,
    /// Whether a file that cannot be read ends the epoch with its error. Otherwise it is reported and skipped.
    pub stops_at_bad_files: bool,
}

impl LoaderOptions {
    /// Random clips of so many `frames` in a row, one from each file and one to a batch, stretched to `size`.
    pub fn new(frames: usize, size: Size) -> Self {
        let size = Some(SizeLimit::Exactly(size));
        Self {
            reader: ReaderOptions { size, fit: Fit::Stretch, ..ReaderOptions::default() },
            frames,
            step: None,
            sampling: Sampling::default(),
            clips: 1,
            stride: None,
            padding: Padding::default(),
            random_crop: None,
            flip: 0.0,
            batch_size: 1,
            drops_last: false,
            shuffle: None,
            seed: 0,
            rank: 0,
            world_size: 1,
            stops_at_bad_files: false,
        }
    }

    /// The size of every picture.
    pub(super) fn size(&self) -> Result<Size> {
        let size = self.reader.size.and_then(|limit| {
            let [wide, tall] = [false, true].map(|is_portrait| limit.box_for(is_portrait));
            if wide == tall { wide } else { None }
        });
        match size {
            Some(size) if self.reader.fit != Fit::Inside => Ok(size),
            _ => Err(Error::usage(
                "all clips must have one size: give a width and a height, and a fit of 'stretch' or 'cover'",
            )),
        }
    }

    /// The bytes of one clip's numbers.
    pub(super) fn clip_bytes(&self) -> Result<usize> {
        Ok(self.reader.packing().arrangement(self.size()?).bytes() * self.frames)
    }

    pub(super) fn check(&self) -> Result<()> {
        self.size()?
            .within_limits()
            .map_err(|large| Error::usage(format_args!("the size is {large}")))?;
        self.reader.check()?;
        let counts = [
            ("frames", self.frames),
            ("step", self.step.unwrap_or(1)),
            ("clips", self.clips),
            ("stride", self.stride.unwrap_or(1)),
            ("batch_size", self.batch_size),
            ("world_size", self.world_size),
        ];
        for (name, count) in counts {
            if !(1..=MOST).contains(&count) {
                return Err(Error::usage(format_args!(
                    "{name} must be from 1 to {MOST}, not {count}"
                )));
            }
        }

        let is_strided = self.sampling == Sampling::Strided;
        let are_shares = |range: &RangeInclusive<f64>| {
            0.0 < *range.start() && range.start() <= range.end() && *range.end() <= 1.0
        };
        let refusals = [
            (self.step.is_some() && self.reader.fps.is_some(), "give either step or fps"),
            (self.stride.is_some() && !is_strided, "stride is for strided sampling"),
            (
                self.clips != 1 && is_strided,
                "strided sampling takes as many clips as fit, and no count",
            ),
            (
                !self.random_crop.iter().all(are_shares),
                "random_crop takes shares above 0 and up to 1, the smaller first",
            ),
            (
                self.random_crop.is_some() && self.reader.view.is_some(),
                "give either view or random_crop",
            ),
            (!(0.0..=1.0).contains(&self.flip), "flip is a chance from 0 to 1"),
            (self.rank >= self.world_size, "rank must be below world_size"),
        ];
        match refusals.into_iter().find(|(applies, _)| *applies) {
            Some((_, refusal)) => Err(Error::usage(refusal)),
            None => Ok(()),
        }
    }
}
