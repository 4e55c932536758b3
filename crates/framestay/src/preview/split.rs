//! The filter of a preview that shows another clip's frames in the right half of its own.

use crate::{CancelToken, Error, Result};
use framestay_av as av;
use framestay_core::cfr::CfrConverter;
use framestay_core::fields::OutputPicture;
use framestay_core::layout::{Plane, PlaneMut};
use framestay_core::pixel::{PictureFormat, subsampling};
use framestay_core::plan::{Failure, Request};
use framestay_core::render_params::RenderParams;
use framestay_engine::context::{MemoryKind, OpenContext, VideoInfo, blame};
use framestay_engine::demux::TrimRange;
use framestay_engine::filter::{Filter, FilterEntry, FilterStage, Placement, Position, RunStart};
use framestay_engine::source::{Sampler, open_video};
use framestay_interop::{Frame, FrameInfo, HostPool, Memory};
use framestay_picture::cpu::Processor;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The line between the halves, in pixels and as a share of the largest sample.
const LINE_WIDTH: usize = 2;
const LINE_LEVEL: f32 = 0.6;

/// Shows this clip, which has the frames of the job's output one for one.
pub struct RightHalf(pub PathBuf);

impl FilterEntry for RightHalf {
    fn placement(&self, _: &VideoInfo, _: Request) -> Option<Placement> {
        Some(Placement::Branch)
    }

    fn open(&self, context: &OpenContext, _: usize) -> Result<Box<dyn Filter>, Failure> {
        let clip =
            Clip::open(&self.0, &context.resources.cancel).map_err(blame(context.filter_part()))?;
        Ok(Box::new(Split {
            clip,
            cfr: context.video.cfr(context.request),
            position: Position::default(),
            processor: None,
            outputs: HostPool::new(context.cancel_scope),
        }))
    }
}

/// The other clip, which is read from its start on.
struct Clip {
    sampler: Sampler,
    decoded: u64,
    picture: Option<(av::Frame, PictureFormat)>,
}

impl Clip {
    fn open(path: &Path, cancel: &CancelToken) -> Result<Self> {
        let (reader, video) = open_video(path, None, cancel)?;
        let whole = TrimRange::new(video.origin(&reader), Duration::ZERO, None);
        let sampler = Sampler::new(&reader, &video, whole, cancel)?;
        Ok(Self {
            sampler: sampler.ok_or_else(|| reader.error("it is not a file"))?,
            decoded: 0,
            picture: None,
        })
    }

    /// The planes and the format of the frame with this number, or of the last.
    fn picture(&mut self, number: u64) -> Result<(Vec<Plane<'_>>, PictureFormat)> {
        while self.decoded <= number {
            self.decoded += 1;
            self.picture = self.sampler.next_picture()?.or(self.picture.take());
        }
        let picture =
            self.picture.as_ref().and_then(|(pixels, format)| Some((pixels.planes()?, *format)));
        picture.ok_or_else(|| Error::failed("the preview's own sample does not decode"))
    }
}

struct Split {
    clip: Clip,
    cfr: Option<CfrConverter>,
    position: Position,
    processor: Option<Processor>,
    outputs: HostPool,
}

impl Filter for Split {
    fn accepts(&self) -> MemoryKind {
        MemoryKind::SYSTEM
    }

    fn start(&mut self, run: &RunStart) {
        self.position = run.position;
    }

    fn push(&mut self, frame: Frame, stage: &FilterStage) -> Result<()> {
        // The clip may have new frames where this picture is repeated.
        for (info, after) in self.position.frames_of(frame.info, self.cfr) {
            stage.send(stage.worker.step(|| self.join_halves(&frame, info))?)?;
            self.position = after;
        }
        Ok(())
    }
}

impl Split {
    fn join_halves(&mut self, frame: &Frame, info: FrameInfo) -> Result<Frame> {
        let FrameInfo { format, time, duration, .. } = info;
        let (planes, clip_format) = self.clip.picture(self.position.frames)?;

        let right = OutputPicture::whole(planes, time, duration);
        let left = frame.planes().map_err(Error::failed)?;
        let processor = self
            .processor
            .get_or_insert_with(|| Processor::new(&RenderParams::plain(clip_format, format)));
        let joined = self.outputs.frame_with_planes(format, |target| {
            processor.run(&right, Some(target));
            cover_left_half(left, format, target);
        });
        let memory = Memory::System(joined.map_err(Error::failed)?);
        Ok(Frame { info, memory, ..frame.share().map_err(Error::failed)? })
    }
}

fn cover_left_half(left: Vec<Plane>, format: PictureFormat, target: &mut [PlaneMut]) {
    let pixel = format.pixel;
    let half = format.size.width as usize / 4 * 2;
    let chroma = half / subsampling(pixel.chroma).width as usize
        * if pixel.is_interleaved() { 2 } else { 1 };
    for (index, (plane, source)) in target.iter_mut().zip(left).enumerate() {
        let bytes = if index == 0 { half } else { chroma } * pixel.sample_bytes();
        for (row, source) in plane.rows().zip(source.rows()) {
            row[..bytes].copy_from_slice(&source[..bytes]);
        }
    }

    let level = (((pixel.max_value() as f32 * LINE_LEVEL) as u32) << pixel.shift()).to_le_bytes();
    for row in target[0].rows() {
        let line = row
            .chunks_exact_mut(pixel.sample_bytes())
            .take(half)
            .skip(half.saturating_sub(LINE_WIDTH));
        for sample in line {
            sample.copy_from_slice(&level[..sample.len()]);
        }
    }
}
