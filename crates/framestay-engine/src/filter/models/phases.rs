//! The model that makes frames between two finished pictures.

use super::Models;
use super::link::Link;
use super::site::Passage;
use crate::context::OpenContext;
use crate::filter::converter::Converter;
use crate::runtime::{Error, Result};
use framestay_core::pixel::{Chroma, PictureFormat, PixelFormat};
use framestay_core::plan::Failure;
use framestay_core::render_params::RenderParams;
use framestay_core::settings::Bridge;
use framestay_interop::Frame;
use framestay_nn::Sources;

/// A model that only makes midpoints halves the way at most so often.
const MOST_HALVINGS: usize = 6;
/// It stops once a frame is this near to its time, as a share of the time between two frames.
const NEAR_ENOUGH: f32 = 0.126;

pub struct PhaseModel {
    entering: Converter,
    to_model: Passage,
    link: Link,
    takes_phase: bool,
    from_model: Passage,
    leaving: Converter,
    /// The frames that are known, with their phases, which fall. The first is the last picture, at 1.
    known: Vec<(f32, Frame)>,
}

impl PhaseModel {
    /// The model for pictures of this `format`, if the job has one.
    pub fn open(
        context: &OpenContext,
        models: &Models,
        format: PictureFormat,
    ) -> Result<Option<Self>, Failure> {
        let Some(loaded) = &models.interpolator else { return Ok(None) };
        let full = PictureFormat { pixel: PixelFormat::planar(Chroma::Yuv444, 16), ..format };
        let converter = |from, to| {
            let params = RenderParams { dithers: false, ..RenderParams::plain(from, to) };
            Converter::open(context, &params, Bridge::Copy, 0)
        };
        Ok(Some(Self {
            entering: converter(format, full)?,
            to_model: Passage::to_models(context, full, 2)?,
            link: Link::open(context, loaded, full, MOST_HALVINGS + 1)?,
            takes_phase: loaded.model.takes_phase(),
            from_model: Passage::from_models(context, full)?,
            leaving: converter(full, format)?,
            known: Vec::new(),
        }))
    }

    /// Takes in the next picture.
    pub fn load(&mut self, picture: &Frame) -> Result<()> {
        self.known.truncate(1);
        let later = self.to_model.carry(self.entering.convert(picture)?)?;
        let earlier = self.known.pop().map(|(_, frame)| (0.0, frame));
        self.known = [(1.0, later)].into_iter().chain(earlier).collect();
        Ok(())
    }

    /// The frame at a `phase` between the last two pictures, where phases come `step` apart and rise.
    pub fn make(&mut self, phase: f32, step: f32) -> Result<Frame> {
        let made = match &self.known[..] {
            [(_, later), (_, picture)] if self.takes_phase => {
                self.link.run(&Sources { picture, later, phase })?
            }
            _ => self.halve_towards(phase, step * NEAR_ENOUGH)?.share().map_err(Error::failed)?,
        };
        self.leaving.convert(&self.from_model.carry(made)?)
    }

    /// The first frame on the way of halvings that lies within `tolerance` of the `phase`. Those that are known are
    /// not made again, and which they are has no bearing on the result.
    fn halve_towards(&mut self, phase: f32, tolerance: f32) -> Result<&Frame> {
        let mut bounds = [0.0, 1.0];
        let mut wanted = 0.5;
        for _ in 1..MOST_HALVINGS {
            if (wanted - phase).abs() <= tolerance {
                break;
            }
            bounds[usize::from(phase < wanted)] = wanted;
            wanted = (bounds[0] + bounds[1]) / 2.0;
        }

        loop {
            // Of those before it, only the last is still of use.
            let later = self.known.iter().take_while(|(known, _)| *known > wanted).count();
            self.known.truncate(later + 1);
            let [.., (end, later_frame), (start, picture)] = &self.known[..] else {
                return Err(Error::failed("a frame was asked for before its two pictures"));
            };
            if *start >= wanted {
                return Ok(&self.known[self.known.len() - 1].1);
            }
            let middle = (start + end) / 2.0;
            let made = self.link.run(&Sources { picture, later: later_frame, phase: 0.5 })?;
            self.known.insert(later, (middle, made));
        }
    }
}
