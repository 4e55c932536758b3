//! A lane of a loader, which opens files and makes their clips.

use super::batch::Clip;
use super::machine::Machine;
use super::options::{LoaderOptions, Padding};
use super::order::Order;
use super::sampler::{Augmentation, Sample, Sampler};
use super::schedule::{Place, Schedule, Task};
use super::surveys::Surveys;
use crate::frames::{DecodeRun, FrameList, Lane, ReaderInput};
use crate::{
    CancelToken, Crop, Error, ErrorKind, FilterChoice, Fit, Hwaccel, ReaderOptions, Result,
    VideoSource,
};
use framestay_core::sync::Mutex;
use framestay_engine::demux::{Reader, Span};
use framestay_engine::pipeline::Backends;
use framestay_engine::runtime::JobStats;
use framestay_engine::source::{FileSource, FrameIndex};
use framestay_interop::tensor::{Block, Heap};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

/// The most clips of one file in a task. A file with more is shared among the lanes.
pub const CLIPS_PER_TASK: usize = 8;

/// A core takes about so many times as long over a clip as a lane with NVDEC does.
const SOFTWARE_SLOWNESS: usize = 4;

/// Free memory goes back to the system after so many files. Each file has threads of its own, which glibc spreads over
/// many arenas, and each arena would keep the most that it has ever held.
const VISITS_PER_TRIM: usize = 200;

/// The codecs, by FFmpeg's names, whose standards leave a decoder no choice in any sample.
const EXACT_CODECS: [&str; 5] = ["h264", "hevc", "vp8", "vp9", "av1"];

/// A file whose frames are known.
pub struct OpenFile {
    input: ReaderInput,
    frames: FrameList,
    /// The reader that opened the file, until a lane takes it.
    reader: Mutex<Option<Reader>>,
}

/// A clip, and its pictures in one block.
pub struct Made {
    pub clip: Clip,
    pub block: Block,
    /// The name of its decoder.
    pub decoder: String,
}

/// What has come of a task.
pub struct Outcome {
    pub place: Place,
    pub file: usize,
    /// Each clip in turn, or one error for a file that did not open.
    pub clips: Vec<Result<Made>>,
    pub stats: JobStats,
}

/// All that an epoch's lanes share.
pub struct Work {
    pub sources: Arc<[VideoSource]>,
    pub options: LoaderOptions,
    pub backends: Backends,
    pub surveys: Arc<Surveys>,
    pub order: Order,
    pub machine: Machine,
    pub heap: Heap,
    pub schedule: Schedule<Arc<OpenFile>, Outcome>,
    pub cancel: CancelToken,
}

impl Work {
    /// Does tasks as the `lane` of this number, until the epoch is stopped.
    pub fn run_lane(&self, lane: usize) {
        let is_helping = lane >= self.machine.first_lanes;
        let margin = if is_helping { SOFTWARE_SLOWNESS * self.machine.first_lanes } else { 0 };
        while let Some(task) = self.schedule.take_task(margin) {
            let place = task.place;
            let stats = JobStats::default();
            let mut next = Place { visit: place.visit + 1, clip: 0 };
            let work = AssertUnwindSafe(|| self.run_task(task, lane, &stats, &mut next));
            let crashed = |_| Err(Error::failed("a lane of the loader crashed"));
            let clips =
                catch_unwind(work).unwrap_or_else(crashed).unwrap_or_else(|error| vec![Err(error)]);
            let outcome = Outcome { place, file: self.order.file(place.visit), clips, stats };
            self.schedule.finish(place, outcome, next);

            if place.clip == 0 && (place.visit + 1).is_multiple_of(VISITS_PER_TRIM) {
                framestay_av::trim_heap();
            }
        }
    }

    /// Makes the task's clips. If the file has more, they become the `next` task.
    fn run_task(
        &self,
        Task { place, file }: Task<Arc<OpenFile>>,
        lane: usize,
        stats: &JobStats,
        next: &mut Place,
    ) -> Result<Vec<Result<Made>>> {
        let number = self.order.file(place.visit);
        let file = file.map_or_else(|| self.open(number, stats), Ok)?;
        let framing = self.options.reader.framing(&file.input.input.video.source);
        let sampler = Sampler { options: &self.options, frames: &file.frames, framing };
        let end = sampler.count().min(place.clip + CLIPS_PER_TASK);
        if end < sampler.count() {
            *next = Place { clip: end, ..place };
            self.schedule.add(*next, Arc::clone(&file));
        }

        let mut options = self.options.reader.clone();
        if self.machine.prefers_software(lane, &file.input)
            && self.can_be_helped(&file.input, stats)
        {
            options.hwaccel = Some(Hwaccel::Off);
            options.filters = Some(FilterChoice::Gpu);
        }
        let mut visit = Visit { work: self, file: &file, number, options, stats, lane: None };
        let mut clips = Vec::new();
        for clip in place.clip..end {
            let sample = sampler.sample(clip, self.order.random(place.visit, clip));
            clips.push(visit.make(sample, clip + 1 < end));
        }
        Ok(clips)
    }

    fn open(&self, number: usize, stats: &JobStats) -> Result<Arc<OpenFile>> {
        let location = &self.sources[number].0;
        let options = &self.options.reader;
        let survey = self.surveys.of(number, location);
        let opened =
            ReaderInput::new(location, options, &self.backends, survey.as_ref(), &self.cancel);
        // The options have been checked, so it is the file that does not suit them.
        let (input, mut reader) = opened.map_err(|error| match error.kind() {
            ErrorKind::Usage => Error::input(location.name(), error),
            _ => error,
        })?;
        self.surveys.note(number, &input.input);
        for assumption in input.input.assumptions() {
            stats.warn(assumption);
        }

        let index = match FrameIndex::of_container(&input.input, &mut reader) {
            Some(index) => index,
            None => FrameIndex::of(&input.input, &self.cancel)?,
        };
        let frames = FrameList::new(index, options.fps);
        Ok(Arc::new(OpenFile { input, frames, reader: Mutex::new(Some(reader)) }))
    }

    /// Whether software and the GPU's filters would make the very pictures that the file's best route does.
    fn can_be_helped(&self, file: &ReaderInput, stats: &JobStats) -> bool {
        let builder = self.machine.builder_for(file, stats);
        let constraints = builder.job.outputs[0].constraints.clone();
        let best = builder.plan_with(&file.input.video_info(), 0, constraints);
        EXACT_CODECS.contains(&file.input.video.stream.codec.as_str())
            && best.is_ok_and(|plan| plan.route.filter_gpu().is_some())
    }
}

/// One lane's work on one file.
struct Visit<'a> {
    work: &'a Work,
    file: &'a OpenFile,
    number: usize,
    options: ReaderOptions,
    stats: &'a JobStats,
    /// The last clip's lane, with that clip's augmentation.
    lane: Option<(Lane, Augmentation)>,
}

impl Visit<'_> {
    /// Makes a clip. Where `more_follow`, the lane stays where the clip ends.
    fn make(&mut self, sample: Sample, more_follow: bool) -> Result<Made> {
        let Work { options, heap, cancel, .. } = self.work;
        let frame_index = &self.file.frames.stored;
        if options.padding == Padding::Refuse && sample.length < options.frames {
            let cause = format!("it has {} of the clip's {} frames", sample.length, options.frames);
            return Err(self.file.input.input.error(cause));
        }

        // A clip that loops has frames that fall, and each is decoded once for all its places.
        let mut places: Vec<_> = (0..sample.frames.len()).collect();
        places.sort_by_key(|&place| sample.frames[place]);
        let frames: Vec<_> = places.iter().map(|&place| sample.frames[place]).collect();

        let mut lane = self.lane_for(sample.augmentation, frames[0])?;
        let (block, parts) =
            heap.take(frames.len(), self.file.input.picture.bytes()).map_err(Error::failed)?;
        let parts = Mutex::new(parts.into_iter().map(Some).collect::<Vec<_>>());
        let claim = |turn: usize| {
            Ok(parts.lock()[places[turn]].take().expect("each place is claimed once"))
        };
        let decode_run =
            DecodeRun { frames: &frames, reads_ahead: more_follow, frame_index, cancel };
        lane.run(decode_run, claim, |_, part| drop(part))?;

        let decoder =
            lane.route().decoder.map(|setup| setup.decoder.to_string()).unwrap_or_default();
        self.lane = Some((lane, sample.augmentation));
        let times =
            sample.frames.iter().map(|&frame| frame_index.time(frame).to_duration()).collect();
        let Sample { frames: indices, length, augmentation: Augmentation { crop, is_flipped } } =
            sample;
        Ok(Made {
            clip: Clip { file: self.number, indices, times, length, crop, is_flipped },
            block: block.finish().expect("the run has dropped every part"),
            decoder,
        })
    }

    /// The last clip's lane if it has this `augmentation`, or else a new one for a clip that begins at the `first` frame.
    fn lane_for(&mut self, augmentation: Augmentation, first: usize) -> Result<Lane> {
        let source = match self.lane.take() {
            Some((lane, last)) if last == augmentation => return Ok(lane),
            Some((lane, _)) => lane.into_source(),
            None => self.source_at(first)?,
        };

        let mut options = self.options.clone();
        if let Some(area) = augmentation.crop {
            options.crop = Some(Crop::Area(area));
            options.fit = Fit::Stretch;
        }
        let mut input = self.file.input.with_options(&options)?;
        input.packing.is_flipped = augmentation.is_flipped;
        let machine = &self.work.machine;
        Lane::open(&input, machine.builder_for(&input, self.stats), machine.cuda, source)
    }

    /// A source at the keyframe before a `frame`, so that a hardware decoder proves itself on frames that are needed.
    fn source_at(&self, frame: usize) -> Result<FileSource> {
        let input = &self.file.input.input;
        let first_reader = self.file.reader.lock().take();
        let reader = first_reader.map_or_else(|| Reader::open(&input.location), Ok)?;
        let mut source = FileSource::new(input.clone(), reader);

        let frame_index = &self.file.frames.stored;
        let start = frame_index.time(frame).on(input.video.stream.time_base);
        let span = Span { start: Some(start), ..Span::default() };
        source.seek(&frame_index.seeker, span, &self.work.cancel)?;
        Ok(source)
    }
}
