//! The filter of a preview that shows the middle of its own frames on the left, and of another clip's on the right.

use crate::{CancelToken, Error, Result};
use framestay_av as av;
use framestay_core::cfr::CfrConverter;
use framestay_core::crop::Area;
use framestay_core::fields::OutputPicture;
use framestay_core::layout::{Plane, PlaneMut};
use framestay_core::overlay::Patch;
use framestay_core::pixel::{PictureFormat, subsampling};
use framestay_core::plan::{Failure, Request};
use framestay_core::render_params::RenderParams;
use framestay_core::size::Size;
use framestay_engine::context::{MemoryKind, OpenContext, VideoInfo, blame};
use framestay_engine::demux::TrimRange;
use framestay_engine::filter::{
    Filter, FilterEntry, FilterStage, Models, Placement, Position, RunStart,
};
use framestay_engine::source::{Sampler, find_video};
use framestay_interop::{Frame, FrameInfo, HostPool, Memory};
use framestay_picture::Stamp;
use framestay_picture::cpu::Processor;
use framestay_subtitles::Lettering;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The line between the halves.
const LINE_WIDTH: u32 = 2;
const LINE_COLOR: [u8; 4] = [160, 160, 160, 255];

/// Shows this clip, which has the frames of the job's output one for one.
pub struct RightHalf(pub PathBuf);

impl FilterEntry for RightHalf {
    fn placement(&self, _: &VideoInfo, _: Request) -> Option<Placement> {
        Some(Placement::Branch)
    }

    fn open(
        &self,
        context: &OpenContext,
        _: &Models,
        _: usize,
    ) -> Result<Box<dyn Filter>, Failure> {
        let clip =
            Clip::open(&self.0, &context.resources.cancel).map_err(blame(context.filter_part()))?;
        let format = context.route.target.format;
        let has_eyes_beside = context.route.target.panes.across.eyes > 1;
        Ok(Box::new(Split {
            labels: Stamp::new(&labels(format.size), format),
            alphas: HostPool::new(context.cancel_scope),
            first_column: if has_eyes_beside { 0 } else { left_half(format.size) / 4 * 2 },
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
        let (reader, video) = find_video(path, None, cancel)?;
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
    /// Where the part that is shown of each picture begins: its middle, or the first of two eyes side by side.
    first_column: u32,
    clip: Clip,
    cfr: Option<CfrConverter>,
    position: Position,
    processor: Option<Processor>,
    labels: Stamp,
    outputs: HostPool,
    alphas: HostPool,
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
        let processor = self
            .processor
            .get_or_insert_with(|| Processor::new(&RenderParams::plain(clip_format, format)));
        let picture = OutputPicture::whole(planes, time, duration);
        let right =
            self.outputs.frame_with_planes(format, |target| processor.run(&picture, Some(target)));
        let right = Memory::System(right.map_err(Error::failed)?);

        let memory = side_by_side(
            [&frame.memory, &right],
            format,
            self.first_column,
            Some(&self.labels),
            &mut self.outputs,
        )?;
        let alpha_format = PictureFormat::alpha(format.size);
        let alpha = frame.alpha.as_ref().map(|alpha| {
            side_by_side([alpha; 2], alpha_format, self.first_column, None, &mut self.alphas)
        });
        Ok(Frame {
            info,
            memory,
            alpha: alpha.transpose()?,
            dynamic_hdr: frame.dynamic_hdr.clone(),
        })
    }
}

/// The width of the left half of a picture of this `size`, which is even.
fn left_half(size: Size) -> u32 {
    size.width / 4 * 2
}

/// A frame with two `halves` from their `first_column` on, and the `labels` over them.
fn side_by_side(
    halves: [&Memory; 2],
    format: PictureFormat,
    first_column: u32,
    labels: Option<&Stamp>,
    pool: &mut HostPool,
) -> Result<Memory> {
    let PictureFormat { size, pixel, .. } = format;
    let left = halves[0].planes().map_err(Error::failed)?;
    let right = halves[1].planes().map_err(Error::failed)?;
    let bytes = |plane: usize, pixels: u32| {
        let chroma =
            pixels / subsampling(pixel.chroma).width * if pixel.is_interleaved() { 2 } else { 1 };
        (if plane == 0 { pixels } else { chroma }) as usize * pixel.sample_bytes()
    };
    let fill = |target: &mut [PlaneMut]| {
        for (index, plane) in target.iter_mut().enumerate() {
            let first = bytes(index, first_column);
            for (y, row) in plane.rows().enumerate() {
                let (before, after) = row.split_at_mut(bytes(index, left_half(size)));
                before.copy_from_slice(&left[index].row(y)[first..][..before.len()]);
                after.copy_from_slice(&right[index].row(y)[first..][..after.len()]);
            }
        }
        if let Some(labels) = labels {
            labels.overlay_pass(target);
        }
    };
    pool.frame_with_planes(format, fill).map(Memory::System).map_err(Error::failed)
}

/// The line between the halves, and their names. A machine that cannot draw text gets the line alone.
fn labels(size: Size) -> Vec<Patch> {
    let half = left_half(size);
    let line = Size::new(LINE_WIDTH.min(half), size.height);
    let area = Area { left: half - line.width, top: 0, size: line };
    let mut patches = vec![Patch { area, pixels: vec![LINE_COLOR; line.area() as usize] }];

    let height = (size.width.min(size.height) / 18).max(12);
    if let Ok(mut lettering) = Lettering::new(size, height) {
        for (name, left) in [("Before", 0), ("After", half)] {
            patches
                .extend_from_slice(&lettering.paragraph(name, [left + height / 2, 0, height / 3]));
        }
    }
    patches
}
