//! The course of one conversion: going on from an earlier run or beginning anew, in segments or whole.

mod opening;
mod place;
mod remux;
mod split;

pub use split::{SegmentReport, Split};

use crate::capacity::Permit;
use crate::disk::Disk;
use crate::open_job::OpenJob;
use crate::reporter::{Observer, ProgressReporter};
use crate::segments::{self, Joiner, Lanes, Schedule, ScheduleError, SegmentScheduler};
use crate::store::{Identity, Journal, Record, SegmentBoundary, SegmentStore, Workspace};
use crate::{CancelToken, Codec, LoadControl, Result, Route, Segments, VideoFormat};
use framestay_av::Location;
use framestay_core::codec::Container;
use framestay_core::plan::{SinkKind, SizeSearch};
use framestay_engine::pipeline::{JobSpec, Remux};
use framestay_engine::runtime::{Done, JobStats};
use place::OutputPlace;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A run that has taken this long is not begun anew on another route unasked.
const REAL_WORK: Duration = Duration::from_secs(60);

const INTO_A_PIPE: &str = "its output is passed on as it is made";
const CHANGING_EXTRADATA: &str = "the encoder has other headers each time it is opened";

pub struct Export<'job> {
    pub input: &'job Location,
    pub job: JobSpec,
    /// Absent in a job without an output, and in one that writes to standard output.
    pub workspace: Option<&'job Arc<Workspace>>,
    /// Whether an earlier run's work is given up.
    pub restart: bool,
    pub cancel: CancelToken,
    pub control: &'job LoadControl,
    pub permit: &'job Permit,
    pub stats: &'job JobStats,
    /// The search for a target size that this is an attempt of.
    pub size_search: Option<SizeSearch>,
}

pub struct Exported {
    pub input: VideoFormat,
    /// The video of each rendition.
    pub outputs: Vec<VideoFormat>,
    pub frames: u64,
    pub route: Route,
    /// What was done to the pictures.
    pub steps: Vec<String>,
    pub segments: Segments,
    /// The output's files under their temporary names, the one that has its own first.
    pub files: Vec<PathBuf>,
}

impl Exported {
    pub fn bytes(&self) -> u64 {
        self.files.iter().filter_map(|file| file.metadata().ok()).map(|facts| facts.len()).sum()
    }
}

impl Export<'_> {
    pub fn run(&self, observer: &mut Observer) -> Result<Exported> {
        self.spare_other_split()?;
        let earlier = self.earlier_work()?;
        let container = self.job.request().sink.container();
        if let Some(container) = container
            && Remux::suits(self.job.request())
        {
            return self.remux(container, observer);
        }
        let mut job = self.open(earlier.as_ref())?;

        let started = Instant::now();
        let mut uncut = (container.is_some() && self.workspace.is_none()).then_some(INTO_A_PIPE);
        let mut reporter = ProgressReporter::new(observer, self.stats, job.input().length);
        loop {
            let lanes = self.lanes(job.builder(), job.input(), &job.routes());
            let cuts = match (&earlier, uncut) {
                (Some(journal), _) => Ok(journal.cuts.clone()),
                (None, Some(reason)) => Err(reason),
                (None, None) => segments::cuts(&job, lanes.count())?,
            };
            if earlier.is_none()
                && let Some(workspace) = self.workspace
            {
                workspace.clear()?;
            }
            let cuts = match cuts {
                Ok(cuts) => cuts,
                Err(reason) => return self.whole(job, &lanes, reason, &mut reporter),
            };

            let mut builder = job.builder().clone();
            let input = job.input().clone();
            let outcome = self.in_segments(job, lanes, cuts, earlier.as_ref(), &mut reporter);
            let has_work = self.workspace.is_some_and(|workspace| workspace.has_work());
            let is_precious = earlier.is_some() || (has_work && started.elapsed() >= REAL_WORK);
            match outcome {
                Ok(exported) => return Ok(exported),
                Err(ScheduleError::Stop(error)) => return Err(error),
                Err(ScheduleError::Parts(_, error) | ScheduleError::Extradata(error))
                    if is_precious =>
                {
                    return Err(self.cannot_go_on(&error));
                }
                Err(ScheduleError::Parts(failures, _)) => {
                    for failure in failures {
                        builder.resources.rule_out(failure);
                    }
                }
                Err(ScheduleError::Extradata(_)) => uncut = Some(CHANGING_EXTRADATA),
            }
            job = self.open_again(builder, input)?;
        }
    }

    /// Runs the job as one segment, for this `reason`.
    fn whole(
        &self,
        mut job: OpenJob,
        lanes: &Lanes,
        reason: &'static str,
        reporter: &mut ProgressReporter,
    ) -> Result<Exported> {
        if let Some(gpu) = lanes.elsewhere(self.permit.number())
            && job.input().can_be_read_again()
        {
            job = self.move_to(gpu, job)?;
        }
        self.wait_for_room(lanes.count(), reporter)?;

        let (input, outputs) = job.formats();
        if let Some(workspace) = self.workspace {
            Disk::check(&job, workspace, false, Done::default());
        }
        let place = self.output_place()?;
        if let Some(place) = &place {
            for (rendition, streams) in job.take_streams().into_iter().enumerate() {
                let file = job.pipeline.output_file(place.file.clone());
                job.pipeline.write_to_file(rendition, file, streams)?;
            }
        }
        job.pipeline.run(|| reporter.beat())?;
        reporter.report();

        let route_info = job.pipeline.route_info(0);
        Ok(Exported {
            input,
            outputs,
            frames: job.pipeline.frames_written(0),
            route: Route::from(&route_info),
            steps: route_info.steps,
            segments: Segments { total: 1, reused: 0, lanes: 1, uncut: Some(reason) },
            files: place.map_or(Ok(Vec::new()), OutputPlace::finish)?,
        })
    }

    /// In a batch, waits until the job may take one of so many `lanes`.
    fn wait_for_room(&self, lanes: usize, reporter: &mut ProgressReporter) -> Result<()> {
        self.permit.tell(0, lanes, true);
        while !self.permit.has_room() {
            reporter.beat()?;
            _ = self.permit.wakeup.recv_timeout(reporter.until_next_beat());
        }
        self.permit.take_one_of(lanes);
        Ok(())
    }

    fn in_segments(
        &self,
        mut job: OpenJob,
        lanes: Lanes,
        cuts: Vec<SegmentBoundary>,
        earlier: Option<&Journal>,
        reporter: &mut ProgressReporter,
    ) -> Result<Exported, ScheduleError> {
        let mut store = None;
        let mut records = Vec::new();
        if let Some(workspace) = self.workspace {
            let (opened, found) = match earlier {
                Some(journal) => SegmentStore::open(workspace, journal, &self.cancel)?,
                None => self.begin_store(workspace, &job, &cuts)?,
            };
            store = Some(Arc::new(opened));
            records = found;
        }

        let schedule = Schedule::new(cuts, job.input().video.stream.time_base, records);
        let mut place = self.output_place()?;
        let mut disk = None;
        let mut joined_output = None;
        if let Some((store, place)) = store.zip(place.as_mut()) {
            store.share_with(&mut place.file);
            let holds_twice = store.space.is_none();
            disk = Disk::check(&job, &store.workspace, holds_twice, schedule.progress_state().done);
            let joiner = Joiner::start(&mut job, &place.file, &store, lanes.count())?;
            joined_output = Some((store, joiner));
        }

        let (input, outputs) = job.formats();
        let mut scheduler = SegmentScheduler {
            schedule,
            lanes,
            output: joined_output,
            disk,
            control: self.control,
            permit: self.permit,
            stats: self.stats,
            route_info: job.pipeline.route_info(0),
            // The job's encoder has only described the track. Each lane opens its own, once this one's session is free.
            first_source: Some(job.pipeline.into_source()),
        };
        let (frames, segments) = scheduler.run(reporter)?;
        let route = Route::from(&scheduler.route_info);
        let files = place.map_or(Ok(Vec::new()), OutputPlace::finish)?;
        Ok(Exported {
            input,
            outputs,
            frames,
            route,
            steps: scheduler.route_info.steps,
            segments,
            files,
        })
    }

    /// Writes the journal of a job that begins anew, and opens its store.
    fn begin_store(
        &self,
        workspace: &Arc<Workspace>,
        job: &OpenJob,
        cuts: &[SegmentBoundary],
    ) -> Result<(SegmentStore, Vec<Option<Record>>)> {
        let mut journal = self.new_journal(job, cuts.to_vec())?;
        journal.in_place = self.job.request().sink == SinkKind::File(Container::Mov)
            && job.route().target.codec == Codec::Prores;
        journal.write(workspace)?;
        SegmentStore::open(workspace, &journal, &self.cancel)
    }

    fn new_journal(&self, job: &OpenJob, cuts: Vec<SegmentBoundary>) -> Result<Journal> {
        let journal = Journal::new(self.identity()?, job.pins(), cuts, &job.input().video.survey);
        Ok(Journal { size_search: self.size_search.clone(), ..journal })
    }

    fn identity(&self) -> Result<Identity> {
        Identity::of(self.input, self.job.request().settings, &self.job.models)
    }
}
