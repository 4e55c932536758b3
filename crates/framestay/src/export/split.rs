//! A job whose segments are made by other processes, which share nothing but the folder beside the output.
//!
//! They take no lock. Each writes its packets under a name of its own, and then gives the segment's record its
//! name in one step. So any may run twice, at once, or be killed, and the last record that is named wins.

use super::Export;
use crate::open_job::OpenJob;
use crate::report::fallbacks;
use crate::reporter::{Observer, ProgressReporter};
use crate::segments::{self, Lanes, Made, Schedule, SegmentTask};
use crate::store::{Journal, Record, SegmentStore, SplitPlan, Workspace};
use crate::{Error, ErrorKind, Fallback, Result, Route};
use framestay_engine::runtime::{Share, Warning};
use serde::Serialize;
use std::path::PathBuf;
use std::sync::Arc;

/// How a job has been split.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Split {
    /// The version of this format.
    pub version: u32,
    /// Where the plan and the segments are kept until they are joined.
    pub folder: PathBuf,
    /// How many segments there are. They are numbered from 0.
    pub segments: usize,
    /// The segments that are still to be made.
    pub missing: Vec<usize>,
    /// The route on this machine. Every segment must have its encoder and its kind of filters.
    #[serde(flatten)]
    pub route: Route,
    /// What the user should know about the result.
    pub warnings: Vec<String>,
}

/// What making one segment did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SegmentReport {
    /// The version of this format.
    pub version: u32,
    /// The segment's number.
    pub segment: usize,
    /// The number of frames in the segment.
    pub frames: u64,
    /// The way that they took, unless it was finished already.
    pub route: Option<Route>,
    /// Each step down, in order.
    pub fallbacks: Vec<Fallback>,
}

impl Export<'_> {
    fn folder(&self) -> Result<&Arc<Workspace>> {
        self.workspace
            .ok_or_else(|| Error::new(ErrorKind::Usage, "a job without an output cannot be split"))
    }

    /// What the same job has already, split or not, is kept.
    pub fn split(&self, split_plan: &SplitPlan, observer: &mut Observer) -> Result<Split> {
        let workspace = self.folder()?;
        let earlier = self.earlier_work()?;
        if earlier.as_ref().is_some_and(|journal| journal.in_place) {
            return Err(self
                .cannot_go_on(&"they lie inside the output, where only convert can add to them"));
        }
        let job = self.open(earlier.as_ref())?;
        job.input().check_unchanged()?;
        let journal = match earlier {
            Some(journal) => journal,
            None => self.begin_split(workspace, &job)?,
        };
        split_plan.write(workspace)?;

        ProgressReporter::new(observer, self.stats, None).report();
        Ok(Split {
            version: crate::FORMAT_VERSION,
            folder: workspace.folder.clone(),
            segments: journal.cuts.len() + 1,
            missing: workspace.missing(journal.cuts.len() + 1),
            route: Route::from(&job.pipeline.route_info(0)),
            warnings: self.stats.diagnostics().messages(),
        })
    }

    fn begin_split(&self, workspace: &Workspace, job: &OpenJob) -> Result<Journal> {
        let lanes = Lanes::new(job.builder(), job.input(), &job.routes());
        let cuts = segments::cuts(job, lanes.count())?.unwrap_or_else(|reason| {
            self.stats.warn(Warning::OneSegment { reason });
            Vec::new()
        });
        let journal = self.new_journal(job, cuts)?;
        workspace.clear()?;
        journal.write(workspace)?;
        Ok(journal)
    }

    /// Fails unless every segment has been made.
    pub fn check_complete(&self) -> Result<()> {
        const NAMED: usize = 20;
        let workspace = self.folder()?;
        let missing = workspace.missing(self.journal_of_split()?.cuts.len() + 1);
        let numbers: Vec<_> = missing.iter().take(NAMED).map(usize::to_string).collect();
        let more = if missing.len() > NAMED {
            format!(" and {} more", missing.len() - NAMED)
        } else {
            String::new()
        };
        if missing.is_empty() {
            Ok(())
        } else {
            Err(workspace.error(format_args!(
                "these segments have not been made: {}{more}",
                numbers.join(", ")
            )))
        }
    }

    pub fn run_segment(&self, segment: usize, observer: &mut Observer) -> Result<SegmentReport> {
        let workspace = self.folder()?;
        let made =
            self.journal_of_split().and_then(|journal| self.make(&journal, segment, observer));
        // One that was run twice may come after the join, which takes the folder away.
        if workspace.is_given_up() {
            workspace.forget(segment);
            return Err(SplitPlan::absence(workspace));
        }
        made
    }

    fn make(
        &self,
        journal: &Journal,
        segment: usize,
        observer: &mut Observer,
    ) -> Result<SegmentReport> {
        let count = journal.cuts.len() + 1;
        let store = Arc::new(SegmentStore::new(self.folder()?, journal));
        if segment >= count {
            let message =
                format!("there is no segment {segment}; they run from 0 to {}", count - 1);
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let report = |record: Record, route| SegmentReport {
            version: crate::FORMAT_VERSION,
            segment,
            frames: record.done.frames,
            route,
            fallbacks: fallbacks(&record.diagnostics),
        };
        if let Some(record) = store.load(segment, &self.cancel)? {
            return Ok(report(record, None));
        }

        let job = self.open_for_segment(journal)?;
        let lanes = Lanes::new(job.builder(), job.input(), &job.routes());
        let time_base = job.input().video.stream.time_base;
        drop(job);
        let segment_task = SegmentTask {
            task: Schedule::new(journal.cuts.clone(), time_base, Vec::new()).task(segment),
            place: lanes.places[0],
            share: Share::at(lanes.load),
            cancel: self.cancel.clone(),
            stats: self.stats.clone(),
            source: None,
        };

        let mut reporter = ProgressReporter::new(observer, self.stats, None);
        let made = lanes.make(segment_task, Some(&store), || reporter.beat());
        reporter.report();
        let Made { record, route_info } = made.map_err(|failed| failed.error)?;
        Ok(report(record, Some(Route::from(&route_info))))
    }

    /// Other machines may be at work on a job that is split, and no lock shows that.
    pub(super) fn spare_other_split(&self) -> Result<()> {
        let is_in_the_way = |folder: &&Arc<Workspace>| folder.is_split() && folder.has_work();
        match self.workspace.filter(is_in_the_way) {
            Some(workspace) if !self.restart && self.journal_of_split().is_err() => Err(workspace
                .error("another job has been split for it; join that, or give it up (--restart)")),
            _ => Ok(()),
        }
    }

    /// Unlike a conversion, a part of a job cannot begin anew when the input has changed.
    fn journal_of_split(&self) -> Result<Journal> {
        let workspace = self.folder()?;
        if !workspace.is_split() {
            return Err(SplitPlan::absence(workspace));
        }
        let again = |cause: &str| {
            workspace.error(format_args!("{cause} since the job was split; split it again"))
        };
        let journal =
            Journal::read(workspace)?.ok_or_else(|| again("its journal has been damaged"))?;
        self.identity()?.difference(&journal.job).map_or(Ok(journal), |change| Err(again(&change)))
    }
}
